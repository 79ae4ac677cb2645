"""Code actions: fixes, rewrites, and what can be done with a run that `explore` has found."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from lsprotocol import types as lsp

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source, Span, spans_touch
from tangle_lang.diagnostics.findings import apply_edits
from tangle_lang.ide.actions import CodeAction, fix_everything, quick_fixes, rewrites
from tangle_lang.ide.cases import Draft, append_case, new_test_file, saved_case
from tangle_lang.ide.rename import FileEdits
from tangle_lsp.convert import Converter
from tangle_lsp.documents import OpenDocument, key_of
from tangle_lsp.server import Server

_QUICK_FIX, _FIX_ALL, _REWRITE = _KINDS = ["quickfix", "source.fixAll", "refactor.rewrite"]
_SHOW_RUN = "tangle.showRun"
_APPLY_EDIT = "tangle.applyEdit"
_OPEN_CASE = "tangle.openCase"
_SAVE = "Save the run as a test case"
_ADVICE = "this case expects what happens today; change its `expect` to what should happen"
_LITERALS = "text_document.code_action.code_action_literal_support"


def register(server: Server) -> None:
    """Register the server's handler for code action requests."""

    @server.on_document(
        lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions(_KINDS), tests_too=True
    )
    def code_actions(
        document: OpenDocument, params: lsp.CodeActionParams
    ) -> list[lsp.CodeAction] | list[lsp.Command]:
        """Return the code actions for a range, as commands if the client needs that."""
        actions = list(_actions(server, document, params))
        if server.capability(_LITERALS):
            return actions
        return [
            (not each.edit and each.command)
            or lsp.Command(each.title, _APPLY_EDIT, arguments=[each.edit])
            for each in actions
        ]


def register_commands(server: Server) -> None:
    """Register the commands that actions name. Call this once the client is known."""

    def open_case(uri: str, place: lsp.Range, is_new: bool) -> None:
        """Show a test case in the editor, or say where it is."""
        if server.capability("window.show_document.support"):
            server.window_show_document(lsp.ShowDocumentParams(uri, None, True, place))
        elif not is_new:
            line = place.start.line + 1
            server.tell(f"the case is at {key_of(uri)}:{line}", lsp.MessageType.Info)
        if is_new:
            server.tell(_ADVICE, lsp.MessageType.Info)

    def apply_edit(edit: lsp.WorkspaceEdit) -> None:
        server.workspace_apply_edit(lsp.ApplyWorkspaceEditParams(edit))

    server.command(_OPEN_CASE)(open_case)
    if not server.capability(_LITERALS):  # It takes only commands as actions.
        server.command(_APPLY_EDIT)(apply_edit)


def _actions(
    server: Server, document: OpenDocument, params: lsp.CodeActionParams
) -> Iterator[lsp.CodeAction]:
    """Yield the requested kinds of code action for a range of the document."""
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
    """Yield the code actions that show the run behind a finding, or save it as a test case."""
    for diagnostic, scenario, drafts in document.explored or ():
        if scenario is None or not spans_touch(diagnostic.span, span):
            continue
        about = [document.convert.diagnostic(diagnostic)]
        if _SHOW_RUN in server.client_commands:
            run = {"uri": document.uri, "scenario": scenario, "title": diagnostic.code}
            show = lsp.Command("Show the run that shows this", _SHOW_RUN, arguments=[run])
            yield lsp.CodeAction(show.title, _QUICK_FIX, about, command=show)
        if document.is_on_disk and (saving := _saving(server, document, drafts)):
            saving.diagnostics = about
            yield saving


def _saving(
    server: Server, document: OpenDocument, drafts: Sequence[Draft]
) -> lsp.CodeAction | None:
    """Open the case that has the run, or add one to the first test file that can take it."""
    sources = {}
    for draft in drafts:
        with suppress(FileError):
            sources[draft.path] = source = server.files.read(draft.path)
            if saved_case(source, draft):
                title = "Open the test case that plays this run"
                return _opening(server, title, source, draft, None)
    operations = server.capability("workspace.workspace_edit.resource_operations") or ()
    for draft in drafts:
        if (old := sources.get(draft.path)) and (edit := append_case(old, draft)):
            new = Source(apply_edits(old.text, [edit]), old.name)
            return _opening(
                server, _SAVE, new, draft, server.workspace_edit([FileEdits(old, [edit])])
            )
        if "create" in operations and not (draft.defaults or server.unsaved.status(draft.path)):
            new = Source(new_test_file(draft, document.source.name), draft.path)
            creating = _creating(Path(draft.path).as_uri(), new.text)
            return _opening(server, _SAVE, new, draft, creating)
    return None


def _opening(
    server: Server, title: str, source: Source, draft: Draft, edit: lsp.WorkspaceEdit | None
) -> lsp.CodeAction:
    """Make the action that shows a case. `source` is its file as `edit` leaves it."""
    uri = server.converter(source).uri
    convert = Converter(uri, Source(source.text), server.encoding, "")
    place = convert.range(saved_case(source, draft) or (0, 0))
    command = lsp.Command(title, _OPEN_CASE, arguments=[uri, place, edit is not None])
    return lsp.CodeAction(title, _QUICK_FIX, edit=edit, command=command)


def _creating(uri: str, text: str) -> lsp.WorkspaceEdit:
    """Return a workspace edit that creates a file with the given text."""
    start, file = lsp.Position(0, 0), lsp.OptionalVersionedTextDocumentIdentifier(uri)
    write = lsp.TextDocumentEdit(file, [lsp.TextEdit(lsp.Range(start, start), text)])
    return lsp.WorkspaceEdit(document_changes=[lsp.CreateFile(uri), write])
