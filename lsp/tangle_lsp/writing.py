"""Helps with writing: completion and signatures."""

from lsprotocol import types as lsp

from tangle_lang.ide.completion import complete, may_become_ours
from tangle_lang.ide.signature import signature_at
from tangle_lsp.convert import signature_help
from tangle_lsp.documents import OpenDocument, key_of
from tangle_lsp.server import Server

_SUGGEST = lsp.Command("Suggest", "editor.action.triggerSuggest")


def register(server: Server) -> None:
    """Register the handlers for completion and signature help."""

    @server.on(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(list('.{[("')))
    def completion(params: lsp.CompletionParams) -> lsp.CompletionList:
        """Return the completions at the cursor."""
        document = server.documents.get(key_of(params.text_document.uri))
        if not document or not (document.kind or _is_new(document)):
            return lsp.CompletionList(False, [])
        offset = document.convert.offset(params.position)
        found = complete(document.file, offset)
        takes = "text_document.completion.completion_item"
        items = document.convert.completions(
            found.items,
            server.capability(f"{takes}.snippet_support"),
            server.capability(f"{takes}.documentation_format"),
            _SUGGEST if _SUGGEST.command in server.client_commands else None,
            offset if server.capability(f"{takes}.insert_replace_support") else None,
        )
        return lsp.CompletionList(found.is_partial, list(items))

    @server.on_document(lsp.TEXT_DOCUMENT_SIGNATURE_HELP, lsp.SignatureHelpOptions(["(", ","]))
    def signature(
        document: OpenDocument, params: lsp.SignatureHelpParams
    ) -> lsp.SignatureHelp | None:
        """Return signature help for the function call at the cursor."""
        found = signature_at(document.file, document.convert.offset(params.position))
        takes = "text_document.signature_help.signature_information.documentation_format"
        return found and signature_help(found, server.capability(takes))


def _is_new(document: OpenDocument) -> bool:
    """Tell whether a document may become ours as it is typed.

    `.github` is left out, since GitHub's workflows also start with `name` and `on`.
    """
    is_foreign = document.is_auxiliary or ".github" in document.path.parts
    return not is_foreign and may_become_ours(document.file)
