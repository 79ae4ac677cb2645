"""Code actions: fixes, rewrites, and what can be done with a run that `explore` has found."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from lsprotocol import types as lsp

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Span, spans_touch
from tangle_lang.ide.actions import CodeAction, fix_everything, quick_fixes, rewrites
from tangle_lang.ide.cases import Draft, append_case, new_test_file
from tangle_lang.ide.rename import Change
from tangle_lsp.documents import OpenDocument
from tangle_lsp.server import Server

_QUICK_FIX, _FIX_ALL, _REWRITE = _KINDS = ["quickfix", "source.fixAll", "refactor.rewrite"]
_SHOW_RUN = "tangle.showRun"
_APPLY_EDIT = "tangle.applyEdit"
_LITERALS = "text_document.code_action.code_action_literal_support"


def register(server: Server) -> None:
    @server.on_document(
        lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions(_KINDS), tests_too=True
    )
    def code_actions(
        document: OpenDocument, params: lsp.CodeActionParams
    ) -> list[lsp.CodeAction] | list[lsp.Command]:
        actions = list(_actions(server, document, params))
        if server.capability(_LITERALS):
            return actions
        return [
            each.command or lsp.Command(each.title, _APPLY_EDIT, arguments=[each.edit])
            for each in actions
        ]


def register_command(server: Server) -> None:
    """Serve a client that takes only commands as actions. Call this once the client is known."""

    def apply_edit(edit: lsp.WorkspaceEdit) -> None:
        server.workspace_apply_edit(lsp.ApplyWorkspaceEditParams(edit))

    if not server.capability(_LITERALS):
        server.command(_APPLY_EDIT)(apply_edit)


def _actions(
    server: Server, document: OpenDocument, params: lsp.CodeActionParams
) -> Iterator[lsp.CodeAction]:
    only = [str(getattr(kind, "value", kind)) for kind in params.context.only or _KINDS]
    wanted = [kind for kind in _KINDS if any(f"{kind}.".startswith(f"{each}.") for each in only)]
    file, span = document.file, document.convert.span(params.range)
    found: list[CodeAction] = []
    if _QUICK_FIX in wanted:
        yield from _on_runs(server, document, span)
        found += quick_fixes(file, span, document.diagnostics)
    if _REWRITE in wanted and file.kind == "workflow":
        found += rewrites(file, span)
    if _FIX_ALL in wanted:
        found += fix_everything(file, document.check)
    yield from map(document.convert.code_action, found)


def _on_runs(server: Server, document: OpenDocument, span: Span) -> Iterator[lsp.CodeAction]:
    for diagnostic, scenario, drafts in document.explored or ():
        if scenario is None or not spans_touch(diagnostic.span, span):
            continue
        about = [document.convert.diagnostic(diagnostic)]
        if _SHOW_RUN in server.client_commands:
            run = {"uri": document.uri, "scenario": scenario, "title": diagnostic.code}
            show = lsp.Command("Show the run that shows this", _SHOW_RUN, arguments=[run])
            yield lsp.CodeAction(show.title, _QUICK_FIX, about, command=show)
        if document.is_on_disk and (edit := _saving(server, document, drafts)):
            yield lsp.CodeAction("Save the run as a test case", _QUICK_FIX, about, edit=edit)


def _saving(
    server: Server, document: OpenDocument, drafts: Sequence[Draft]
) -> lsp.WorkspaceEdit | None:
    """Add a case to the first test file that can take it, or else to a new one."""
    operations = server.capability("workspace.workspace_edit.resource_operations") or ()
    for draft in drafts:
        if server.unsaved.status(draft.path):
            with suppress(FileError):
                source = server.files.read(draft.path)
                if edit := append_case(source, draft):
                    return server.workspace_edit([Change(source, [edit])])
        elif "create" in operations and not draft.defaults:
            return _creating(Path(draft.path).as_uri(), new_test_file(draft, document.source.name))
    return None


def _creating(uri: str, text: str) -> lsp.WorkspaceEdit:
    start, file = lsp.Position(0, 0), lsp.OptionalVersionedTextDocumentIdentifier(uri)
    write = lsp.TextDocumentEdit(file, [lsp.TextEdit(lsp.Range(start, start), text)])
    return lsp.WorkspaceEdit(document_changes=[lsp.CreateFile(uri), write])
