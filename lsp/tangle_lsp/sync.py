"""Keeps the documents as the editor has them."""

from pathlib import Path

from lsprotocol import types as lsp

from tangle_lang.diagnostics.findings import Edit, apply_edits
from tangle_lsp.documents import OpenDocument, key_of, path_of
from tangle_lsp.publisher import Publisher
from tangle_lsp.server import Server

_WATCHED = ["**/tangle-lang.toml", "**/*.{yml,yaml}", "**/.tangle/*.json"]


def register(server: Server, publisher: Publisher) -> None:
    @server.on(lsp.INITIALIZED)
    def initialized(_: lsp.InitializedParams) -> None:
        if server.capability("workspace.did_change_watched_files.dynamic_registration"):
            watchers = [lsp.FileSystemWatcher(pattern) for pattern in _WATCHED]
            options = lsp.DidChangeWatchedFilesRegistrationOptions(watchers)
            watch = lsp.Registration("files", lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            server.client_register_capability(lsp.RegistrationParams([watch]))

    @server.on(lsp.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: lsp.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        path = path_of(item.uri, next(iter(server.folders), Path.cwd()))
        document = OpenDocument(item.uri, path, server.projects, server.encoding)
        document.update(item.text, item.version)
        server.documents[key_of(item.uri)] = document
        publisher.schedule()

    @server.on(lsp.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: lsp.DidChangeTextDocumentParams) -> None:
        if document := server.documents.get(key_of(params.text_document.uri)):
            for change in params.content_changes:
                document.update(_after(change, document), params.text_document.version)
            publisher.schedule()

    @server.on(lsp.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: lsp.DidCloseTextDocumentParams) -> None:
        document = server.documents.pop(key_of(params.text_document.uri), None)
        if document and document.kind:
            publisher.clear(document.uri)
        publisher.schedule()

    @server.on(lsp.TEXT_DOCUMENT_DID_SAVE)
    @server.on(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    @server.on(lsp.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def changed_on_disk(_: object) -> None:
        for document in server.documents.values():
            if document.kind == "test":  # it is checked against its workflow
                document.invalidate()
        publisher.schedule()


def _after(change: lsp.TextDocumentContentChangeEvent, document: OpenDocument) -> str:
    """We ask for whole texts, but take ranges from a client that sends them all the same."""
    if isinstance(change, lsp.TextDocumentContentChangeWholeDocument):
        return change.text
    edit = Edit(document.convert.span(change.range), change.text)
    return document.source.bom + apply_edits(document.source.text, [edit])
