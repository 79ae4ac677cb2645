"""Searches the workflows, steps and cases on disk by name."""

import re
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.ide.file import File
from tangle_lang.ide.symbols import Symbol, symbols
from tangle_lang.semantic.environment import Environment
from tangle_lang.syntax.loader import load
from tangle_lang.workspace.kinds import FileKind
from tangle_lang.workspace.workspace import Workspace

_NAME = re.compile(r"""(?:id|name)["']?[ \t]*:\s*(?:[|>][-+]?\s+)?([^\r\n]*)""")
_DEFAULT_ID = re.compile(r"s?t?e?p?-?\d*")
"""This matches each query that the id of a step with no `id` may match."""


class Query:
    """A search that matches a name if that holds its letters in order, in any case."""

    def __init__(self, text: str) -> None:
        self._text = text.casefold()
        letters = [re.escape(each) for each in self._text]
        self._pattern = re.compile("^" + "".join(f"[^{x}\n]*+{x}" for x in letters), re.MULTILINE)

    def matches(self, lines: str) -> bool:
        """Tell whether the query's pattern occurs in the text, ignoring case."""
        return bool(self._pattern.search(lines.casefold()))

    @property
    def takes_default_ids(self) -> bool:
        """Tell whether the query could match a step's default id."""
        return bool(_DEFAULT_ID.fullmatch(self._text))

    def among(self, found: Sequence[Symbol]) -> list[Symbol]:
        """Keep the symbols whose names match the query."""
        return [each for each in found if self.matches(each.name)]


class _Entry:
    """One file, which is parsed only once a query matches the lines that hold its names."""

    def __init__(self, source: Source, kind: FileKind) -> None:
        self.source = source
        self.kind = kind
        self.names = "\n".join(_NAME.findall(source.text))

    @cached_property
    def symbols(self) -> list[Symbol]:
        """Parse the file, and return its symbols for workspace search."""
        return searchable(File(self.source, Environment(), self.kind).reading(load(self.source)))


class Index:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._entries: dict[str, _Entry] = {}

    def scan(self, folders: Sequence[str]) -> None:
        """Read the folders again. What was parsed of an unchanged file is kept."""
        self._workspace.refresh()
        known, self._entries = self._entries, {}
        for path, kind in self._workspace.find(folders).found:
            if kind in ("workflow", "test"):
                with suppress(FileError):
                    source, old = self._workspace.read(path), known.get(path)
                    is_same = old and old.source.text == source.text
                    self._entries[path] = old if old and is_same else _Entry(source, kind)

    def search(
        self, query: Query, skipped: Container[str]
    ) -> Iterator[tuple[Source, list[Symbol]]]:
        """Yield each indexed file's source with its symbols that match a query."""
        takes_all = query.takes_default_ids
        for path, entry in self._entries.items():
            may_match = takes_all or query.matches(entry.names)
            if may_match and path not in skipped and (found := query.among(entry.symbols)):
                yield entry.source, found


def searchable(file: File) -> list[Symbol]:
    """Return a file's top-level symbols for workspace search, without triggers or children."""
    return [each._replace(children=()) for each in symbols(file) if each.kind != "trigger"]
