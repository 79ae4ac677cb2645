"""Where a workspace gets its files: the disk, or the disk with an editor's text laid over it."""

import os
import stat
from collections.abc import Collection, Mapping
from typing import Protocol

from tangle_lang.workspace.entries import FolderEntry, Status


class FileSystem(Protocol):
    """The operations that a workspace reads files with.

    Paths are absolute, or count from the current folder. Links are followed.
    """

    def read(self, path: str, limit: int) -> bytes:
        """Return the content, which may be cut off anywhere past `limit`. Raises `OSError`."""

    def entries(self, folder: str) -> list[FolderEntry]:
        """List a folder, in any order. Raises `OSError`."""

    def status(self, path: str) -> Status | None:
        """Return the kind and stamp of what is at a path, or None if nothing is."""

    def is_link(self, path: str) -> bool:
        """Tell whether there is a symbolic link at the path, even one that leads to nothing."""

    def real_path(self, path: str) -> str:
        """Return the one absolute name that all the names of a file share."""

    def ignored(self, folder: str) -> Collection[str]:
        """Return the absolute paths of the files and folders below a folder that git ignores."""


class Disk:
    """The real file system."""

    def read(self, path: str, limit: int) -> bytes:
        """Read a file's bytes, stopping once they pass the limit."""
        with open(path, "rb", buffering=0) as stream:
            return read_up_to(stream, limit)

    def entries(self, folder: str) -> list[FolderEntry]:
        """List a folder's entries."""
        with os.scandir(folder) as found:
            return [_entry(each) for each in found]

    def status(self, path: str) -> Status | None:
        """Return a path's kind and change stamp, or None if it cannot be examined."""
        try:
            found = os.stat(path)
        except (OSError, ValueError):
            return None
        stamp = stamp_of(found)
        if stat.S_ISDIR(found.st_mode):
            return Status("folder", stamp)
        return Status("file" if stat.S_ISREG(found.st_mode) else "other", stamp)

    def is_link(self, path: str) -> bool:
        return os.path.islink(path)

    def real_path(self, path: str) -> str:
        """Resolve a path's symbolic links, leaving a path with a NUL as it is."""
        return path if "\0" in path else os.path.realpath(path)  # a test file may name anything

    def ignored(self, folder: str) -> Collection[str]:
        """Return the paths that git ignores in a folder."""
        from tangle_lang.workspace.git import ignored_paths

        return ignored_paths(folder)


class Overlay:
    """A file system in which some files hold text that has not been saved."""

    def __init__(self, below: FileSystem) -> None:
        self._below = below
        self._texts: dict[str, str] = {}
        self.is_link = below.is_link
        self.real_path = below.real_path
        self.ignored = below.ignored

    @property
    def texts(self) -> Mapping[str, str]:
        """Return a live view of the unsaved texts, by real path."""
        return self._texts

    def set_text(self, path: str, text: str | None) -> None:
        """Lay a text over a file, or take it away again with None."""
        if text is None:
            self._texts.pop(self.real_path(path), None)
        else:
            self._texts[self.real_path(path)] = text

    def read(self, path: str, limit: int) -> bytes:
        """Read a file's unsaved text, or else the file underneath."""
        text = self._text(path)
        return self._below.read(path, limit) if text is None else text.encode(errors="replace")

    def entries(self, folder: str) -> list[FolderEntry]:
        """List a folder's entries, including files that exist only as unsaved text."""
        entries = {entry.name: entry for entry in self._below.entries(folder)}
        real = self.real_path(folder) if self._texts else None
        for parent, name in map(os.path.split, self._texts):
            if parent == real:
                entries.setdefault(name, FolderEntry(name, False, False))
        return list(entries.values())

    def status(self, path: str) -> Status | None:
        """Return a path's status, counting unsaved text as a file."""
        text = self._text(path)
        return self._below.status(path) if text is None else Status("file", text)

    def _text(self, path: str) -> str | None:
        """Return the unsaved text of a file, if it has one."""
        return self._texts.get(self.real_path(path)) if self._texts else None


class ByteStream(Protocol):
    def read(self, size: int, /) -> bytes: ...


def read_up_to(stream: ByteStream, limit: int) -> bytes:
    """Read a stream until it ends or passes `limit`.

    It reads in pieces, because one read of `limit` bytes would set that much memory aside.
    """
    pieces, size = [], 0
    while size <= limit and (piece := stream.read(1 << 16)):
        pieces.append(piece)
        size += len(piece)
    return b"".join(pieces)


def _entry(found: os.DirEntry[str]) -> FolderEntry:
    """Convert an `os.scandir` entry to a `FolderEntry`."""
    if found.is_symlink():  # `is_dir` would raise on a link that leads back to itself
        return FolderEntry(found.name, os.path.isdir(found.path), True)
    return FolderEntry(found.name, found.is_dir(), False)


def stamp_of(found: os.stat_result) -> tuple[int, ...]:
    """Return the part of a file's status that changes with its content."""
    return found.st_mtime_ns, found.st_ctime_ns, found.st_size, found.st_ino
