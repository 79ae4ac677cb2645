"""Workspace symbols: those of the open documents, and of the workflows on disk."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from lsprotocol import types as lsp

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.ide.file import File
from tangle_lang.ide.symbols import symbols
from tangle_lang.semantic.environment import Environment
from tangle_lang.syntax.loader import load
from tangle_lang.workspace.kinds import FileKind
from tangle_lsp.convert import Converter
from tangle_lsp.server import Server

_MOST_RESULTS = 1000


class _Index:
    """Reads a file again only when it has changed."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._on_disk: dict[str, tuple[object, list[lsp.SymbolInformation]]] = {}

    def symbols(self) -> Iterator[lsp.SymbolInformation]:
        documents = self._server.ours
        for document in documents:
            yield from _listed(document.file, document.convert)
        opened = {str(document.path) for document in documents}
        for path, kind in self._server.files.find([str(f) for f in self._server.folders]).found:
            if kind in ("workflow", "test") and path not in opened:
                with suppress(FileError):
                    yield from self._of_file(path, kind)

    def _of_file(self, path: str, kind: FileKind) -> list[lsp.SymbolInformation]:
        workspace = self._server.files
        stamp = workspace.files.status(path)
        if path not in self._on_disk or self._on_disk[path][0] != stamp:
            source = Source(workspace.read(path).text, path)  # an editor drops the BOM
            file = File(source, Environment(), kind).reading(load(source))
            convert = Converter(Path(path).absolute().as_uri(), source, self._server.encoding)
            self._on_disk[path] = stamp, _listed(file, convert)
        return self._on_disk[path][1]


def _listed(file: File, convert: Converter) -> list[lsp.SymbolInformation]:
    named = [each._replace(children=()) for each in symbols(file) if each.kind != "trigger"]
    return list(convert.symbol_list(named, Path(file.source.name).name))


def _matches(query: str, name: str) -> bool:
    """Whether the name holds the query's letters in order."""
    letters = iter(name.casefold())
    return all(letter in letters for letter in query.casefold())


def register(server: Server) -> None:
    index = _Index(server)

    @server.on(lsp.WORKSPACE_SYMBOL)
    def search(params: lsp.WorkspaceSymbolParams) -> list[lsp.SymbolInformation]:
        found = (each for each in index.symbols() if _matches(params.query, each.name))
        return list(islice(found, _MOST_RESULTS))
