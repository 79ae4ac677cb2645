"""Reading and replacing users' files. Only the command, the server and `project` call this."""

import os
from pathlib import Path
from typing import IO

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source

MAX_BYTES = 16 * 1024 * 1024


def read_source(path: str | os.PathLike[str], limit: int = MAX_BYTES) -> Source:
    """Named as the caller spelt it, since that is the name that findings show."""
    return Source(read_text(Path(path), limit), os.fspath(path))


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    """A UTF-8 file's text, with its BOM and line breaks as they are."""
    try:
        with open(path, "rb") as stream:
            return read_stream(stream, str(path), limit)
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}") from None


def read_stream(stream: IO[bytes], name: str, limit: int = MAX_BYTES) -> str:
    # In pieces, because one read of `limit` bytes would set that much memory aside.
    data = bytearray()
    while piece := stream.read(1 << 16):
        data += piece
        if len(data) > limit:
            raise FileError(f"{name} is larger than the limit of {_size(limit)}")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FileError(f"{name} is not UTF-8 (see line {line}); save it as UTF-8") from None


def replace_text(path: Path, text: str) -> None:
    """Write a file so that an interrupt or a full disk leaves the old content whole."""
    target = path.resolve()  # a symbolic link stays one
    draft = target.with_name(f".tangle-lang-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as stream:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            stream.write(text.encode())
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)


def create_text(path: Path, text: str) -> None:
    """Write a new file. One that exists is never touched."""
    try:
        open(path, "xb").close()  # claims the name
    except FileExistsError:
        raise FileError(f"{path} already exists, and was left as it is") from None
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror}") from None
    try:
        replace_text(path, text)
    except BaseException:
        path.unlink()
        raise


def _size(limit: int) -> str:
    return f"{limit >> 20} MiB" if limit >> 20 else f"{limit >> 10} KiB"
