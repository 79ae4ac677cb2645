"""Finds the files that hold a word, for a process that asks again and again.

Each file's text is kept with its stamp. A later question compares the stamps and reads only what
has changed, so its answer never rests on a watcher that may be late or absent.
"""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

from tangle_lang.base.errors import FileError
from tangle_lang.workspace.discovery import FileSearch
from tangle_lang.workspace.entries import FolderEntry
from tangle_lang.workspace.file_systems import Disk, stamp_of
from tangle_lang.workspace.files import is_yaml, read_text
from tangle_lang.workspace.project import CONFIGURATION_FILE, ProjectFinder


class TextIndex:
    """The texts of the YAML files and configurations on disk.

    `unsaved` has texts by their real paths.
    """

    def __init__(self, unsaved: Mapping[str, str]) -> None:
        self._unsaved = unsaved
        self._trees: dict[str, _Tree] = {}
        self._current: set[str] = set()

    def expire(self) -> None:
        """Make the next question look at the disk again."""
        self._current.clear()

    def texts(self, folder: str) -> dict[str, str]:
        """Return the text of each file below a folder, by its absolute path."""
        return self._tree(folder).texts | dict(self._unsaved_below(folder))

    def holding(self, folder: str, words: Collection[str]) -> list[str]:
        """List the files below a folder whose text holds one of some whole words."""
        texts = self.texts(folder).items()
        found = set()
        for word in words:
            whole = re.compile(rf"(?<![\w-]){re.escape(word)}(?![\w-])")
            found |= {path for path, text in texts if word in text and whole.search(text)}
        return sorted(found)

    def starting_with(self, folder: str, prefix: str) -> list[str]:
        """List the files below a folder whose paths start with a prefix."""
        return sorted(path for path in self.texts(folder) if path.startswith(prefix))

    def covers(self, folder: str, inner: str) -> bool:
        """Tell whether a search of a folder enters another, which git may ignore."""
        return os.path.abspath(inner) in self._tree(folder).listing.stamps

    def _tree(self, folder: str) -> "_Tree":
        """Return the index of a folder, updated once since the last `expire`."""
        folder = os.path.abspath(folder)
        if folder not in self._trees:
            self._trees[folder] = _Tree(folder)
        if folder not in self._current:
            self._trees[folder].update()
            self._current.add(folder)
        return self._trees[folder]

    def _unsaved_below(self, folder: str) -> Iterator[tuple[str, str]]:
        """Yield the path and text of each unsaved file below a folder."""
        real = os.path.join(os.path.realpath(folder), "")
        for path, text in self._unsaved.items():
            if path.startswith(real):
                yield os.path.join(os.path.abspath(folder), path.removeprefix(real)), text


class _Listing(Disk):
    """Lists the files in the folders that a search enters. It hides them, so that none is read."""

    def __init__(self, root: str) -> None:
        self.paths: list[str] = []
        self.stamps: dict[str, object] = {}
        """Of the folders and `.gitignore` files, which decide what is listed."""
        FileSearch(self, ProjectFinder(self)).add_folder(root)

    def entries(self, folder: str) -> list[FolderEntry]:
        """Record a folder's stamp and files to index, and list its entries except YAML files."""
        self.stamps[folder] = _stamp(folder)
        entries = super().entries(folder)
        names = {each.name for each in entries if not each.is_folder}
        if ".gitignore" in names:
            rules = os.path.join(folder, ".gitignore")
            self.stamps[rules] = _stamp(rules)
        indexed = {name for name in names if is_yaml(name) or name == CONFIGURATION_FILE}
        self.paths += [os.path.join(folder, name) for name in indexed]
        return [each for each in entries if not (each.name in indexed and is_yaml(each.name))]


class _Tree:
    """The texts of the indexed files below one folder."""

    def __init__(self, root: str) -> None:
        self._root = root
        self.listing = _Listing(root)
        self.texts: dict[str, str] = {}
        self._stamps: dict[str, object] = {}

    def update(self) -> None:
        """Read the files that have changed, and list the folders again if they have."""
        if any(_stamp(path) != stamp for path, stamp in self.listing.stamps.items()):
            self.listing = _Listing(self._root)
            for path in self._stamps.keys() - set(self.listing.paths):
                del self._stamps[path], self.texts[path]
        for path in self.listing.paths:
            if (stamp := _stamp(path)) != self._stamps.get(path, ()):
                self._stamps[path], self.texts[path] = stamp, _text(path)


def _stamp(path: str) -> object:
    """Return what changes with a file's content. This does less work than `Disk.status`."""
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return None


def _text(path: str) -> str:
    """Return a file's text, or "" if it cannot be read."""
    with suppress(FileError):
        if os.path.isfile(path):  # reading a pipe could wait for ever
            return read_text(path)
    return ""
