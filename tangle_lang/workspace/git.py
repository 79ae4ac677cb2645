"""Asks git what it ignores, and what a revision holds."""

import errno
import io
import os
import subprocess
from collections.abc import Collection, Iterator
from typing import NamedTuple

from tangle_lang.base.errors import FileError
from tangle_lang.workspace.entries import Entry, Status

_LINK_MODE = "120000"
_MOST_LINKS = 40
_READS_BEFORE_BATCH = 4
_BATCH_BYTES = 32 * 1024 * 1024


def git(folder: str, *arguments: str, stdin: bytes = b"") -> bytes:
    """Run git in a folder and return its output. Raises `FileError` with git's complaint."""
    # A repository's own settings could otherwise name a program for git to start.
    command = [_program(), "-C", folder, "-c", "core.fsmonitor=false", *arguments]
    # A git hook gets these as paths from its own folder, which is not always the one we ask about.
    environment = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_INDEX_FILE")}
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, env=environment)
    except OSError:
        raise FileError("git is not installed") from None
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())
        raise FileError(f"git says: {said.removeprefix('fatal: ')}")
    return done.stdout


def ignored_paths(folder: str) -> set[str]:
    """Return what git ignores below a folder. Outside a repository, that is nothing."""
    options = ["--others", "--ignored", "--exclude-standard", "--directory", "-z"]
    try:
        listed = git(folder, "ls-files", *options)
    except FileError:
        return set()
    return {os.path.abspath(os.path.join(folder, name)) for name in _names(listed)}


class _Blob(NamedTuple):
    id: str
    size: int
    is_link: bool


class Revision:
    """A repository as it was in a commit, as a file system under the paths that it has on disk.

    `folder` is any folder of the repository. Raises `FileError` if git has no such revision.
    """

    def __init__(self, revision: str, folder: str = ".") -> None:
        if revision.startswith("-"):
            raise FileError("a revision cannot start with `-`")
        climb = os.fsdecode(git(folder, "rev-parse", "--show-cdup")).strip()
        self.root = os.path.abspath(os.path.join(folder, climb))
        self._blobs: dict[str, _Blob] = {}
        self._folders: dict[str, set[str]] = {self.root: set()}
        self._contents: dict[str, bytes] = {}
        for line in _names(git(self.root, "ls-tree", "-r", "-t", "-l", "-z", revision)):
            details, _, name = line.partition("\t")
            mode, kind, object_id, size = details.split()
            path = os.path.normpath(os.path.join(self.root, name))
            self._folders[os.path.dirname(path)].add(os.path.basename(path))
            if kind == "blob":
                self._blobs[path] = _Blob(object_id, int(size), mode == _LINK_MODE)
            else:
                self._folders[path] = set()

    def read(self, path: str, limit: int) -> bytes:
        if not (blob := self._blobs.get(real := self.real_path(path))):
            raise _error(errno.EISDIR if real in self._folders else errno.ENOENT)
        return bytes(limit + 1) if blob.size > limit else self._content(blob)

    def entries(self, folder: str) -> list[Entry]:
        if (real := self.real_path(folder)) not in self._folders:
            raise _error(errno.ENOENT)
        paths = {name: os.path.join(real, name) for name in self._folders[real]}
        targets = {name: self.real_path(path) for name, path in paths.items()}
        return [Entry(n, targets[n] in self._folders, targets[n] != paths[n]) for n in paths]

    def status(self, path: str) -> Status | None:
        real = self.real_path(path)
        if real in self._folders or real == os.path.join(self.root, ".git"):
            return Status("folder", None)
        return Status("file", self._blobs[real].id) if real in self._blobs else None

    def is_link(self, path: str) -> bool:
        blob = self._blobs.get(os.path.abspath(path))
        return bool(blob and blob.is_link)

    def real_path(self, path: str) -> str:
        path = os.path.abspath(path)
        for _ in range(_MOST_LINKS):
            link = path
            while link not in self._blobs and link != os.path.dirname(link):
                link = os.path.dirname(link)
            if link not in self._blobs or not self._blobs[link].is_link:
                break
            target = os.fsdecode(self._content(self._blobs[link]))
            path = os.path.normpath(os.path.join(os.path.dirname(link), target) + path[len(link) :])
        return path

    def ignored(self, folder: str) -> Collection[str]:
        return ()

    def _content(self, blob: _Blob) -> bytes:
        if blob.id not in self._contents:
            is_searching = len(self._contents) >= _READS_BEFORE_BATCH
            self._fetch([blob.id, *self._companions(blob)] if is_searching else [blob.id])
        return self._contents[blob.id]

    def _companions(self, blob: _Blob) -> Iterator[str]:
        """Choose other YAML to fetch along with a file, since each start of git costs time."""
        room = _BATCH_BYTES - blob.size
        for path, other in self._blobs.items():
            is_wanted = path.lower().endswith((".yml", ".yaml")) and other.id not in self._contents
            if is_wanted and other.size <= room:
                room -= other.size
                yield other.id

    def _fetch(self, ids: list[str]) -> None:
        replies = io.BytesIO(git(self.root, "cat-file", "--batch", stdin="\n".join(ids).encode()))
        for object_id in ids:
            size = replies.readline().split()[-1]
            if not size.isdigit():
                raise FileError(f"git cannot find the object {object_id}")
            self._contents[object_id] = replies.read(int(size) + 1)[:-1]


def _program() -> str:
    """Find git on the search path. Windows would look in the current folder first."""
    name = "git.exe" if os.name == "nt" else "git"
    for folder in filter(os.path.isabs, os.get_exec_path()):
        if os.access(path := os.path.join(folder, name), os.X_OK):
            return path
    raise FileError("git is not installed")


def _names(listed: bytes) -> list[str]:
    return [os.fsdecode(name) for name in listed.split(b"\0") if name]


def _error(code: int) -> OSError:
    return OSError(code, os.strerror(code))
