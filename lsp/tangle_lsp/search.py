"""Workspace symbols: those of the open documents, and of the files on disk."""

from collections.abc import Collection, Generator, Iterator
from itertools import chain, islice
from pathlib import Path
from threading import Lock
from time import monotonic
from typing import Any

from lsprotocol import types as lsp

from tangle_lang.base.source import Source
from tangle_lang.ide.index import Index, Query, searchable
from tangle_lang.workspace.workspace import Workspace
from tangle_lsp.convert import Converter
from tangle_lsp.server import Server

_MOST_RESULTS = 1000
_REUSE = 10
"""A scan serves for this many times as long as it took, unless the client tells of a change."""

Found = list[lsp.SymbolInformation]


class _DiskSearch:
    """A search of the files on disk. It runs off the loop's thread, so it has its own workspace."""

    def __init__(self) -> None:
        self._index = Index(Workspace(forgiving=True))
        self._lock = Lock()
        self._scanned: object = None
        self._expiry = 0.0

    def search(
        self, query: Query, folders: list[str], version: int, opened: Collection[str], encoding: str
    ) -> Found:
        """Return the symbols on disk that match a query, rescanning if the index is stale."""
        with self._lock:
            if self._scanned != (folders, version) or monotonic() > self._expiry:
                start = monotonic()
                self._index.scan(folders)
                self._scanned = folders, version
                self._expiry = monotonic() + (monotonic() - start) * _REUSE
            return list(islice(self._matches(query, opened, encoding), _MOST_RESULTS))

    def _matches(
        self, query: Query, opened: Collection[str], encoding: str
    ) -> Iterator[lsp.SymbolInformation]:
        """Yield the indexed symbols that match a query, in LSP form, skipping open files."""
        for source, found in self._index.search(query, opened):
            path = Path(source.name)
            convert = Converter(path.as_uri(), Source(source.text), encoding)  # with no BOM
            yield from convert.symbol_list(found, path.name)


def register(server: Server) -> None:
    """Register the handler for workspace symbol search."""
    disk = _DiskSearch()

    @server.thread()
    def search_disk(*arguments: Any) -> Found:
        """Search the files on disk for symbols, on a worker thread."""
        return disk.search(*arguments)

    @server.feature(lsp.WORKSPACE_SYMBOL)
    def search(params: lsp.WorkspaceSymbolParams) -> Generator[Any, Found, Found]:
        """Find symbols in the open documents and on disk.

        pygls runs what this yields on another thread, so other requests are not held up.
        """
        query, documents = Query(params.query), server.ours
        near = [
            symbol
            for each in documents
            for symbol in each.convert.symbol_list(
                query.among(searchable(each.file)), each.path.name
            )
        ]
        folders, opened = list(map(str, server.folders)), {str(each.path) for each in documents}
        job = query, folders, server.disk_version, opened, server.encoding
        far = yield search_disk, job, None
        return list(islice(chain(near, far), _MOST_RESULTS))
