"""Help with writing: completion, signatures and code actions."""

from lsprotocol import types as lsp

from tangle_lang.ide.actions import CodeAction, fix_everything, quick_fixes, rewrites
from tangle_lang.ide.completion import complete, may_become_ours
from tangle_lang.ide.signature import signature_at
from tangle_lsp.convert import signature_help
from tangle_lsp.documents import OpenDocument, key_of
from tangle_lsp.server import Server

_QUICK_FIX, _FIX_ALL, _REWRITE = _KINDS = ["quickfix", "source.fixAll", "refactor.rewrite"]


def register(server: Server) -> None:
    @server.on(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(list('.{[("')))
    def completion(params: lsp.CompletionParams) -> lsp.CompletionList:
        document = server.documents.get(key_of(params.text_document.uri))
        if not document or not (document.kind or _is_new(document)):
            return lsp.CompletionList(False, [])
        found = complete(document.file, document.convert.offset(params.position))
        takes = "text_document.completion.completion_item"
        items = document.convert.completions(
            found.items,
            server.capability(f"{takes}.snippet_support"),
            server.capability(f"{takes}.documentation_format"),
        )
        return lsp.CompletionList(found.is_partial, list(items))

    @server.on_document(lsp.TEXT_DOCUMENT_SIGNATURE_HELP, lsp.SignatureHelpOptions(["(", ","]))
    def signature(
        document: OpenDocument, params: lsp.SignatureHelpParams
    ) -> lsp.SignatureHelp | None:
        found = signature_at(document.file, document.convert.offset(params.position))
        takes = "text_document.signature_help.signature_information.documentation_format"
        return found and signature_help(found, server.capability(takes))

    @server.on_document(
        lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions(_KINDS), tests_too=True
    )
    def code_actions(document: OpenDocument, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
        return [document.convert.code_action(each) for each in _actions(document, params)]


def _is_new(document: OpenDocument) -> bool:
    """GitHub's workflows also start with `name` and `on`."""
    return ".github" not in document.path.parts and may_become_ours(document.file)


def _actions(document: OpenDocument, params: lsp.CodeActionParams) -> list[CodeAction]:
    only = [str(getattr(kind, "value", kind)) for kind in params.context.only or _KINDS]
    wanted = [kind for kind in _KINDS if any(f"{kind}.".startswith(f"{each}.") for each in only)]
    file, span = document.file, document.convert.span(params.range)
    found: list[CodeAction] = []
    if _QUICK_FIX in wanted:
        found += quick_fixes(file, span, document.check(document.source))
    if _REWRITE in wanted and file.kind == "workflow":
        found += rewrites(file, span)
    if _FIX_ALL in wanted:
        found += fix_everything(file, document.check)
    return found
