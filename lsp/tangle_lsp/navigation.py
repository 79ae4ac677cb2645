"""Finding and renaming steps."""

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from tangle_lang.ide import steps
from tangle_lang.ide.rename import RenameError, rename, rename_warning
from tangle_lsp.documents import OpenDocument
from tangle_lsp.server import Server

_HIGHLIGHTS = {True: lsp.DocumentHighlightKind.Write, False: lsp.DocumentHighlightKind.Read}


def register(server: Server) -> None:
    @server.on_document(lsp.TEXT_DOCUMENT_DEFINITION)
    def definition(document: OpenDocument, params: lsp.DefinitionParams) -> lsp.Location | None:
        span = steps.definition(document.file, document.convert.offset(params.position))
        return span and document.convert.location(span)

    @server.on_document(lsp.TEXT_DOCUMENT_REFERENCES)
    def references(document: OpenDocument, params: lsp.ReferenceParams) -> list[lsp.Location]:
        return [
            document.convert.location(span)
            for span, is_definition in _occurrences(document, params.position)
            if params.context.include_declaration or not is_definition
        ]

    @server.on_document(lsp.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT)
    def highlight(
        document: OpenDocument, params: lsp.DocumentHighlightParams
    ) -> list[lsp.DocumentHighlight]:
        return [
            lsp.DocumentHighlight(document.convert.range(span), _HIGHLIGHTS[is_definition])
            for span, is_definition in _occurrences(document, params.position)
        ]

    @server.on_document(lsp.TEXT_DOCUMENT_PREPARE_RENAME)
    def prepare_rename(
        document: OpenDocument, params: lsp.PrepareRenameParams
    ) -> lsp.PrepareRenamePlaceholder | None:
        file, offset = document.file, document.convert.offset(params.position)
        if not (step := steps.step_at(file, offset)):
            return None
        mention = steps.mention_at(file, offset)
        span = mention.span(file) if mention else steps.name_span(file, step)
        return lsp.PrepareRenamePlaceholder(document.convert.range(span), step.id)

    @server.on_document(lsp.TEXT_DOCUMENT_RENAME)
    def rename_step(document: OpenDocument, params: lsp.RenameParams) -> lsp.WorkspaceEdit:
        offset = document.convert.offset(params.position)
        try:
            edits = rename(document.file, offset, params.new_name)
        except RenameError as refusal:
            raise JsonRpcException(str(refusal), lsp.LSPErrorCodes.RequestFailed.value) from None
        if warning := rename_warning(document.file, offset):
            server.tell(warning, lsp.MessageType.Warning)
        return document.convert.workspace_edit(edits)


def _occurrences(document: OpenDocument, position: lsp.Position) -> list[steps.Occurrence]:
    return steps.occurrences(document.file, document.convert.offset(position))
