"""The server's state, and what a feature module needs of it.

A feature module has a `register(server)` function and is listed in `main.FEATURES`. Its handlers
are plain functions, not coroutines, and run one at a time on the server's `Loop`.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException, JsonRpcInternalError
from pygls.lsp.server import LanguageServer

from tangle_lang import __version__
from tangle_lang.base.source import Source
from tangle_lang.ide.moves import Moves
from tangle_lang.ide.rename import FileEdits
from tangle_lang.workspace.file_systems import Overlay
from tangle_lang.workspace.text_index import TextIndex
from tangle_lang.workspace.workspace import Workspace
from tangle_lsp.convert import Converter
from tangle_lsp.documents import OpenDocument, key_of
from tangle_lsp.loop import Loop, log
from tangle_lsp.protocol import declared, tolerant_converter
from tangle_lsp.watching import WatchedDisk

Handler = TypeVar("Handler", bound=Callable[..., Any])


class Server(LanguageServer):
    def __init__(self) -> None:
        # A client may hold whole texts back, and send a newer one than a request's position is for.
        sync = lsp.TextDocumentSyncKind.Incremental
        super().__init__("tangle-lang", __version__, sync, converter_factory=tolerant_converter)
        self.loop = Loop()
        self.client_commands: list[str] = []
        """The commands that the client says it implements, in its `initializationOptions`."""
        self.disk = WatchedDisk()
        self.disk_version = 0
        """This grows whenever files are known to have changed on disk."""
        self.unsaved = Overlay(self.disk)
        self.index = TextIndex(self.unsaved.texts)
        self.files = Workspace(self.unsaved, forgiving=True, index=self.index)
        """Our workspace. pygls has taken the name `workspace` for its own."""
        self.documents: dict[str, OpenDocument] = {}
        """The open documents by `key_of` their URI, whether or not they are ours."""

    @property
    def ours(self) -> list[OpenDocument]:
        """Return the open documents that are recognised as Tangle files."""
        return [each for each in self.documents.values() if each.kind]

    def document(self, uri: str) -> OpenDocument | None:
        """Return an open workflow, test file or scenario."""
        found = self.documents.get(key_of(uri))
        return found if found and found.kind else None

    def workflow(self, uri: str) -> OpenDocument | None:
        """Return the open document at a URI if it is a workflow, or else None."""
        found = self.document(uri)
        return found if found and found.kind == "workflow" else None

    @property
    def folders(self) -> list[Path]:
        """Return the local paths of the editor's workspace folders."""
        uris = list(self.workspace.folders) or filter(None, [self.workspace.root_uri])
        return [Path(key_of(uri)) for uri in uris if uri.startswith("file:")]

    @property
    def encoding(self) -> str:
        """Return the position encoding agreed with the client."""
        chosen = self.workspace.position_encoding
        return lsp.PositionEncodingKind(chosen).value

    def capability(self, path: str) -> Any:
        """Return the client's declared capability at a dotted path."""
        return declared(self, path)

    def converter(self, source: Source) -> Converter:
        """Return the converter of any file, under the client's own URI if it has the file open."""
        if document := self._opened(source):
            return document.convert
        without_bom = Source(source.text)  # an editor drops it when it opens the file
        path = Path(source.name).absolute()
        return Converter(path.as_uri(), without_bom, self.encoding, self.root_of(path))

    def _opened(self, source: Source) -> OpenDocument | None:
        """Return the open document for the same file as a source, or None."""
        real_path = self.unsaved.real_path
        real = real_path(source.name)
        for document in self.documents.values():
            is_same_file = document.is_on_disk and real_path(document.source.name) == real
            if document.source is source or is_same_file:
                return document
        return None

    def root_of(self, path: Path) -> str:
        """Return the top of a file's project, or else the workspace folder around it."""
        root = self.files.projects.of_file(str(path)).root
        around = (str(each) for each in self.folders if path.is_relative_to(each))
        return root if self.files.projects.is_root(root) else next(around, root)

    def workspace_edit(
        self, changes: Iterable[FileEdits], moves: Moves | None = None
    ) -> lsp.WorkspaceEdit:
        """Convert edits, and the moves of files that follow them if the client takes such."""
        converted = [(source, self.converter(source), edits) for source, edits in changes]
        if not moves and not self.capability("workspace.workspace_edit.document_changes"):
            return lsp.WorkspaceEdit({each.uri: each.edits(edits) for _, each, edits in converted})
        steps: list[lsp.TextDocumentEdit | lsp.RenameFile] = []
        for source, convert, edits in converted:
            document = self._opened(source)  # with its version, a client can refuse a stale edit
            file = lsp.OptionalVersionedTextDocumentIdentifier(
                convert.uri, document.version if document else None
            )
            steps.append(lsp.TextDocumentEdit(file, convert.edits(edits)))
        for old, new in (moves or {}).items():
            steps.append(lsp.RenameFile(Path(old).as_uri(), Path(new).as_uri()))
        return lsp.WorkspaceEdit(document_changes=steps)

    def tell(self, message: str, kind: lsp.MessageType = lsp.MessageType.Error) -> None:
        """Show a message to the user in the editor."""
        self.window_show_message(lsp.ShowMessageParams(kind, f"tangle-lang: {message}"))

    def on(self, method: str, options: Any = None) -> Callable[[Handler], Handler]:
        """Register `handler(params)`. If it fails, the log has the traceback and the user none."""

        def register(handler: Handler) -> Handler:
            """Register a handler for the method, wrapped to log unexpected errors."""

            def guarded(params: Any) -> Any:
                """Call the handler, turning an unexpected exception into a JSON-RPC error."""
                self.index.expire()
                try:
                    return handler(params)
                except (JsonRpcException, BrokenPipeError):
                    raise
                except Exception:
                    log.exception("%s failed", method)
                    raise JsonRpcInternalError(f"{method} failed; see the server's log") from None

            self.feature(method, options)(guarded)
            return handler

        return register

    def on_document(
        self, method: str, options: Any = None, *, tests_too: bool = False
    ) -> Callable[[Handler], Handler]:
        """Register `handler(document, params)`. Any other document gets null."""
        find = self.document if tests_too else self.workflow

        def register(handler: Handler) -> Handler:
            """Register a handler that is passed the request's open document."""

            @self.on(method, options)
            def with_document(params: Any) -> Any:
                """Call the handler with the request's document, if it is found."""
                document = find(params.text_document.uri)
                return document and handler(document, params)

            return handler

        return register

    def report_server_error(self, error: Exception, source: Any) -> None:
        """Do nothing, since the error is in the log already. pygls would also show a pop-up."""
