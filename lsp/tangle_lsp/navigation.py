"""Finds and renames steps across files, and follows files that are renamed."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from tangle_lang.ide.moves import Moves, companions, follow_moves
from tangle_lang.ide.navigation import Location, definitions, highlights, references
from tangle_lang.ide.rename import RenameError, rename, rename_warning
from tangle_lang.ide.script_fields import field_at, rename_field
from tangle_lang.ide.steps import mention_at, step_at
from tangle_lang.workspace.project import CONFIGURATION_FILE, ConfigurationError
from tangle_lsp.convert import relative_to
from tangle_lsp.documents import OpenDocument, key_of
from tangle_lsp.server import Server

_HIGHLIGHTS = {True: lsp.DocumentHighlightKind.Write, False: lsp.DocumentHighlightKind.Read}
_WARNING = lsp.MessageType.Warning
_MOVABLE = [
    lsp.FileOperationFilter(lsp.FileOperationPattern(glob, kind), "file")
    for glob, kind in [
        ("**/*.{yml,yaml,json,ts,mts,js,mjs}", lsp.FileOperationPatternKind.File),
        ("**", lsp.FileOperationPatternKind.Folder),
    ]
]


def register(server: Server) -> None:
    """Register the handlers for navigation and renaming."""
    _register_finding(server)
    _register_renaming(server)


def _register_finding(server: Server) -> None:
    """Register the handlers for go to definition, find references and highlights."""

    @server.on_document(lsp.TEXT_DOCUMENT_DEFINITION, tests_too=True)
    def definition(
        document: OpenDocument, params: lsp.DefinitionParams
    ) -> lsp.Location | list[lsp.Location] | None:
        """Return where the name at the cursor is defined."""
        offset = document.convert.offset(params.position)
        found = _converted(server, definitions(document.file, offset))
        return found[0] if len(found) == 1 else found or None

    @server.on_document(lsp.TEXT_DOCUMENT_REFERENCES, tests_too=True)
    def find_references(document: OpenDocument, params: lsp.ReferenceParams) -> list[lsp.Location]:
        found = references(document.file, document.convert.offset(params.position))
        takes_all = params.context.include_declaration
        return _converted(server, (each for each in found if takes_all or not each.is_definition))

    @server.on_document(lsp.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT, tests_too=True)
    def highlight(
        document: OpenDocument, params: lsp.DocumentHighlightParams
    ) -> list[lsp.DocumentHighlight]:
        """Return the occurrences in this document of the name at the cursor."""
        found = highlights(document.file, document.convert.offset(params.position))
        return [
            lsp.DocumentHighlight(document.convert.range(span), _HIGHLIGHTS[is_definition])
            for _, span, is_definition in found
        ]


def _register_renaming(server: Server) -> None:
    """Register the handlers for renaming steps, fields and files."""

    @server.on_document(lsp.TEXT_DOCUMENT_PREPARE_RENAME, tests_too=True)
    def prepare_rename(
        document: OpenDocument, params: lsp.PrepareRenameParams
    ) -> lsp.PrepareRenamePlaceholder | None:
        """Return the range and name of the field or step to rename at the cursor."""
        file, offset = document.file, document.convert.offset(params.position)
        if field := field_at(file, offset):
            return lsp.PrepareRenamePlaceholder(document.convert.range(field.span), field.name)
        if not (target := step_at(file, offset)):
            return None
        mention = mention_at(file, offset)
        span = mention.span(file) if mention else target.span
        return lsp.PrepareRenamePlaceholder(document.convert.range(span), target.step.id)

    @server.on_document(lsp.TEXT_DOCUMENT_RENAME, tests_too=True)
    def rename_step(document: OpenDocument, params: lsp.RenameParams) -> lsp.WorkspaceEdit:
        """Return the edits that rename the step or field at the cursor."""
        file, offset = document.fresh_file(), document.convert.offset(params.position)
        field, name = field_at(file, offset), params.new_name
        try:
            changes = rename_field(file, field, name) if field else rename(file, offset, name)
        except RenameError as refusal:
            raise JsonRpcException(str(refusal), lsp.LSPErrorCodes.RequestFailed.value) from None
        if warning := rename_warning(file, offset):
            server.tell(warning, _WARNING)
        return server.workspace_edit(changes)

    @server.on(lsp.WORKSPACE_WILL_RENAME_FILES, lsp.FileOperationRegistrationOptions(_MOVABLE))
    def rename_files(params: lsp.RenameFilesParams) -> lsp.WorkspaceEdit | None:
        """Return the edits that update paths and move companions when files are renamed."""
        moves = {key_of(each.old_uri): key_of(each.new_uri) for each in params.files}
        server.files.refresh()
        following = _movable(server, companions(server.files, moves))
        changes = follow_moves(server.files, moves | following)
        for project in server.files.projects:
            if (
                any(isinstance(each, ConfigurationError) for each in project.faults)
                and not project.named_files
            ):
                server.tell(
                    f"{CONFIGURATION_FILE} has errors, so its paths were not updated", _WARNING
                )
        return server.workspace_edit(changes, following) if changes or following else None


def _movable(server: Server, moves: Moves) -> dict[str, str]:
    """Keep the moves that the client can make and that replace nothing, and tell of the others."""
    operations = server.capability("workspace.workspace_edit.resource_operations") or ()
    kept: dict[str, str] = {}
    for old, new in moves.items():
        is_taken = server.unsaved.status(new) or new in kept.values()
        if is_taken or "rename" not in operations:
            advice = f"{new} exists" if is_taken else f"rename it to {new}"
            message = f"{old} goes by the old name, and is no longer used; {advice}"
            server.tell(relative_to(server.root_of(Path(old)), message), _WARNING)
        else:
            kept[old] = new
    return kept


def _converted(server: Server, locations: Iterable[Location]) -> list[lsp.Location]:
    """Convert locations in any files to LSP locations."""
    found: list[lsp.Location] = []
    for source, places in groupby(locations, lambda each: each.source):
        convert = server.converter(source)
        found += [convert.location(each.span) for each in places]
    return found
