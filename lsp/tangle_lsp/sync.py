"""Keeps the documents as the editor has them."""

from pathlib import Path

from lsprotocol import types as lsp

from tangle_lang.base.source import Source
from tangle_lsp.convert import Converter
from tangle_lsp.documents import OpenDocument, key_of, path_of
from tangle_lsp.publisher import Publisher
from tangle_lsp.server import Server

_WATCHED = ["**/tangle-lang.toml", "**/*.{yml,yaml}", "**/.tangle/*.json"]


def register(server: Server, publisher: Publisher) -> None:
    """Register the handlers that track documents and files as they open, change and close."""

    @server.on(lsp.INITIALIZED)
    def initialized(_: lsp.InitializedParams) -> None:
        """Ask the client to watch the relevant files, if it can."""
        if server.capability("workspace.did_change_watched_files.dynamic_registration"):
            watchers = [lsp.FileSystemWatcher(pattern) for pattern in _WATCHED]
            options = lsp.DidChangeWatchedFilesRegistrationOptions(watchers)
            watch = lsp.Registration("files", lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            server.client_register_capability(lsp.RegistrationParams([watch]))

    @server.on(lsp.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: lsp.DidOpenTextDocumentParams) -> None:
        """Start tracking a document that the editor opened, and schedule its check."""
        item = params.text_document
        path = path_of(item.uri, next(iter(server.folders), Path.cwd()))
        document = OpenDocument(item.uri, path, server.files, server.encoding, server.root_of(path))
        document.update(item.text, item.version)
        server.documents[key_of(item.uri)] = document
        _lay_over(server, document, item.text)
        publisher.edited(document)

    @server.on(lsp.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: lsp.DidChangeTextDocumentParams) -> None:
        """Apply the editor's changes to a document, and schedule its check."""
        if document := server.documents.get(key_of(params.text_document.uri)):
            text = document.source.bom + document.source.text
            for change in params.content_changes:
                text = _after(text, change, server.encoding)
            document.update(text, params.text_document.version)
            _lay_over(server, document, document.source.text)
            publisher.edited(document)

    @server.on(lsp.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: lsp.DidCloseTextDocumentParams) -> None:
        """Forget a document that the editor closed, and clear its diagnostics."""
        document = server.documents.pop(key_of(params.text_document.uri), None)
        if document and document.kind:
            publisher.clear(document.uri)
        if document:
            _lay_over(server, document, None)
        publisher.edited(None)

    @server.on(lsp.TEXT_DOCUMENT_DID_SAVE)
    def saved(_: object) -> None:
        """Tell the publisher that a file was saved."""
        publisher.disk_changed(is_save=True)

    @server.on(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    @server.on(lsp.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def changed_on_disk(_: object) -> None:
        """Tell the publisher that files or settings have changed."""
        publisher.disk_changed()


def _lay_over(server: Server, edited: OpenDocument, text: str | None) -> None:
    """Let other files see a document's unsaved text, and check again those that it bears on.

    This holds for a text that is not ours too, or an edit of its file would go by the saved one.
    """
    if not edited.is_on_disk:
        return
    edited.was_saved = bool(server.disk.status(str(edited.path)))
    server.unsaved.set_text(str(edited.path), text)
    if edited.kind != "workflow":
        return
    server.files.forget(str(edited.path))
    # A parent types its child's trigger, and a child's steps reach parents at any remove.
    has_family = not edited.stands_alone
    for other in server.ours:
        is_bound = other is not edited and not other.stands_alone
        if other.cites_others or (is_bound and (has_family or other.depends_on(edited))):
            other.invalidate()


def _after(text: str, change: lsp.TextDocumentContentChangeEvent, encoding: str) -> str:
    """Return a text after a change, which may give a range or the whole."""
    if isinstance(change, lsp.TextDocumentContentChangeWholeDocument):
        return change.text
    source = Source(text)
    convert = Converter("", source, encoding)
    start, end = (
        convert.offset(at) + len(source.bom) if at.line or at.character else 0
        for at in (change.range.start, change.range.end)
    )
    return text[:start] + change.text + text[end:]
