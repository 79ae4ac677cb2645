"""Reads a user's file as text, within a limit of size."""

import json
import os
import sys

from tangle_lang.base.errors import FileError
from tangle_lang.base.paths import relative
from tangle_lang.base.source import BOM, Source
from tangle_lang.workspace.file_systems import ByteStream, Disk, FileSystem, read_up_to

MAX_BYTES = 16 * 1024 * 1024
STDIN = "-"
STDIN_NAME = "<stdin>"
YAML_SUFFIXES = (".yml", ".yaml")

_DISK = Disk()


def is_yaml(path: str) -> bool:
    """Tell whether a path has a YAML extension."""
    return path.lower().endswith(YAML_SUFFIXES)


def read_input(name: str, files: FileSystem = _DISK) -> Source:
    """Read what a user named on the command line, where `-` is standard input."""
    if name == STDIN:
        return Source(read_stream(sys.stdin.buffer, STDIN_NAME), STDIN_NAME)
    return read_source(name, files=files)


def read_source(
    path: str | os.PathLike[str], limit: int = MAX_BYTES, files: FileSystem = _DISK
) -> Source:
    """Read a file. It is named as the caller spelt it, since findings show that name."""
    return Source(read_text(path, limit, files), os.fspath(path))


def read_text(
    path: str | os.PathLike[str], limit: int = MAX_BYTES, files: FileSystem = _DISK
) -> str:
    """Return a file's text, with its BOM and line breaks as they are."""
    name = os.fspath(path)
    try:
        return _decode(files.read(name, limit), name, limit)
    except OSError as error:
        is_dangling = isinstance(error, FileNotFoundError) and files.is_link(name)
        reason = "it is a link to nothing" if is_dangling else error.strerror
        raise FileError(f"cannot read {name}: {reason}") from None


def read_stream(stream: ByteStream, name: str, limit: int = MAX_BYTES) -> str:
    """Read a byte stream and decode it as text, within a size limit."""
    return _decode(read_up_to(stream, limit), name, limit)


def spelt_like(path: str, other: str) -> str:
    """Spell an absolute path from the current folder, unless the other path is absolute too."""
    return path if os.path.isabs(other) else relative(path)


def encoded(text: str) -> bytes:
    """Encode text as UTF-8, escaping any lone surrogate that a file's name brings."""
    return text.encode(errors="backslashreplace")


def _decode(data: bytes, name: str, limit: int) -> str:
    """Decode a file's bytes, or raise `FileError` if it is too large or wrongly encoded.

    YAML is UTF-8, as on the platform. JSON may also be UTF-16, as PowerShell saves it.
    """
    if len(data) > limit:
        size = f"{limit >> 20} MiB" if limit >> 20 else f"{limit >> 10} KiB"
        raise FileError(f"{name} is larger than the limit of {size}")
    encoding = json.detect_encoding(data).removesuffix("-sig")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FileError(f"{name} is not UTF-8 (see line {line}); save it as UTF-8") from None
    is_json = not is_yaml(name) and text.lstrip(BOM + " \t\r\n").startswith(("{", "["))
    if encoding != "utf-8" and not is_json:
        raise FileError(f"{name} is not UTF-8 (it looks like {encoding.upper()}); save it as UTF-8")
    return text
