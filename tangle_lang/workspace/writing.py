"""Writes files so that none is lost, whether to an interrupt, a full disk or a mistyped name."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.workspace.files import MAX_BYTES, STDIN, encoded

_DESCRIPTORS = ("/dev/fd/", "/proc/self/fd/")


class _CannotKeepError(Exception):
    """A new file in the place of the old one would differ in more than its content."""


def is_stream(name: str) -> bool:
    """Tell whether writing to a name adds to something, and so can replace nothing."""
    path = os.path.abspath(name)
    if name == STDIN or path in ("/dev/stdout", "/dev/stderr") or path.startswith(_DESCRIPTORS):
        return True
    return os.path.exists(name) and not (os.path.isfile(name) or os.path.isdir(name))


@contextmanager
def locked(path: str, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Keep our other commands from changing a file while it is read and written again.

    `on_wait` is called if another holds the lock for two seconds. A lock's file can never be
    deleted safely, so it lies in the temporary folder and not in the user's project.
    """
    import hashlib
    import tempfile

    from filelock import FileLock, Timeout

    identity = os.path.expanduser("~") + os.path.normcase(os.path.realpath(path))
    name = f"tangle-lang-{hashlib.sha256(os.fsencode(identity)).hexdigest()[:32]}.lock"
    with reporting_failure(path):
        lock = FileLock(os.path.join(tempfile.gettempdir(), name))
        try:
            lock.acquire(timeout=2)
        except Timeout:
            on_wait()
            lock.acquire()
    try:
        yield
    finally:
        lock.release()


def create_file(path: str, text: str) -> None:
    """Write a new file, and any folders above it. A file that exists is never touched."""
    with reporting_failure(path):
        _make_folders(path)
        try:
            open(path, "xb").close()  # this claims the name
        except FileExistsError:
            raise FileError(f"{path} already exists, and was left as it is") from None
    try:
        replace_file(path, text)
    except BaseException:
        os.unlink(path)
        raise


def replace_file(path: str, text: str) -> None:
    """Write a file that we generate, and any folders above it."""
    with reporting_failure(path):
        _make_folders(path)
        if _is_read_only(path):
            raise FileError(f"cannot write {path}: it is read-only")
        try:
            with _draft_of(path, text):
                pass
        except _CannotKeepError:  # it can be made again, so its links and owner matter more
            with open(path, "wb") as stream:
                stream.write(encoded(text))


def require_writable(path: str) -> None:
    """Raise the `FileError` that `replace_file` would, before costly work that ends in it."""
    import tempfile

    if _is_read_only(path):
        raise FileError(f"cannot write {path}: it is read-only")
    if is_stream(path) or os.path.exists(path):
        return
    folder = os.path.dirname(os.path.realpath(path))
    while not os.path.lexists(folder) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    with reporting_failure(path):
        tempfile.TemporaryFile(dir=folder).close()


def rewrite_source(original: Source, text: str) -> None:
    """Change a user's file in its text alone, or raise `FileError` and leave it as it is."""
    path = original.name
    try:
        with reporting_failure(path):
            if is_stream(path):
                raise _CannotKeepError("it is not a regular file")
            if _is_read_only(path):
                raise _CannotKeepError("it is read-only")
            with locked(path), _draft_of(path, text), open(path, "rb") as stream:
                # This comes last, so that an editor has the least time to save in between.
                if (now := stream.read(MAX_BYTES + 1)) != encoded(original.bom + original.text):
                    is_wide = b"\0" in now[:4]
                    raise _CannotKeepError("it is not UTF-8" if is_wide else "it changed meanwhile")
    except _CannotKeepError as reason:
        raise FileError(f"{path} was not fixed, because {reason}") from None


@contextmanager
def _draft_of(path: str, text: str) -> Iterator[None]:
    """Write the text beside a file, and swap it in if the body raises nothing."""
    target = os.path.realpath(path)  # a symbolic link stays one
    old = os.stat(target) if os.path.isfile(target) else None
    if old and old.st_nlink > 1:
        raise _CannotKeepError("it has other hard links, which would keep the old text")
    if old and not os.access(os.path.dirname(target), os.W_OK):
        raise _CannotKeepError("its folder is read-only")
    draft = os.path.join(os.path.dirname(target), f".tangle-lang-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as stream:
            if old:
                _copy_attributes(target, old, draft)
            stream.write(encoded(text))
            stream.flush()
            os.fsync(stream.fileno())
        yield
        os.replace(draft, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def _copy_attributes(path: str, old: os.stat_result, draft: str) -> None:
    """Give a draft the owner, mode and extended attributes of the file it replaces."""
    import shutil

    new = os.stat(draft)
    if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
        try:
            os.chown(draft, old.st_uid, old.st_gid)
        except PermissionError:
            raise _CannotKeepError("it would lose its owner or group") from None
    shutil.copystat(path, draft)  # the mode, and extended attributes such as access lists


def _is_read_only(path: str) -> bool:
    """Tell whether a file exists and is not writable. The mode counts even for root."""
    if not os.path.exists(path):
        return False
    writable = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
    return not (os.stat(path).st_mode & writable and os.access(path, os.W_OK))


def _make_folders(path: str) -> None:
    """Create a file's parent folders, or raise `FileError`."""
    try:
        os.makedirs(folder := os.path.dirname(path) or ".", exist_ok=True)
    except OSError as error:
        raise FileError(f"cannot make the folder {folder}: {error.strerror}") from None


@contextmanager
def reporting_failure(path: str) -> Iterator[None]:
    """Turn an `OSError` in the body into a `FileError` that says the path cannot be written."""
    try:
        yield
    except BrokenPipeError:  # the reader has seen enough, and the command ends quietly
        raise
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror}") from None
