"""Publishes diagnostics in the pauses between the client's messages."""

from time import monotonic

from lsprotocol import types as lsp

from tangle_lang.workspace.project import CONFIGURATION_FILE, ConfigurationError, Project
from tangle_lsp.convert import relative_to
from tangle_lsp.documents import OpenDocument
from tangle_lsp.exploring import Explorer
from tangle_lsp.scripting import Scripting
from tangle_lsp.server import Server

_GRACE = 0.0003
"""Seconds in which a request that comes with an edit can get ahead of the edit's check."""
_LULL = 0.15
"""Seconds after an edit until other documents are checked, so that they never hold up typing."""
_PAUSE = 1.0
"""Seconds after an edit until workflows are explored, unless a save comes first."""
_POLL = 1.0
"""Seconds between looks at the disk."""


class Publisher:
    def __init__(self, server: Server, explorer: Explorer, scripting: Scripting) -> None:
        self._server = server
        self._explorer = explorer
        self._scripting = scripting
        self._edited: OpenDocument | None = None
        self._quiet_from = 0.0
        self._faulty_projects: set[Project] = set()
        self._faulty_uris: set[str] = set()

    def edited(self, document: OpenDocument | None) -> None:
        """Check a document that was edited or opened at once, and the others after a lull."""
        self._edited = document
        self._server.loop.after(_GRACE, self._check_edited)
        self._server.loop.after(_LULL, self._check_next)
        self._quiet_from = monotonic() + _PAUSE
        self._explorer.stop_if_stale()

    def disk_changed(self, is_save: bool = False) -> None:
        """Reread the files on disk, and schedule new checks of the open documents."""
        self._reread()
        self._server.loop.after(0, self._check_next)
        if is_save:
            self._quiet_from = 0.0

    def clear(self, uri: str) -> None:
        """Remove a document's diagnostics from the editor."""
        self._send(uri, [])

    def _check_edited(self) -> None:
        """Publish diagnostics for the last edited document, if it is still unchecked."""
        self._look_at_disk()
        if self._edited and self._edited.kind and not self._edited.is_checked:
            self._publish(self._edited)

    def _check_next(self) -> None:
        """Check one document at most, so that a request never waits for several."""
        loop, documents = self._server.loop, self._server.ours
        loop.after(_POLL, self._check_next)
        self._look_at_disk()
        if unchecked := next((each for each in documents if not each.is_checked), None):
            loop.after(0, self._check_next)
            self._publish(unchecked)
            return
        projects = {each.project for each in documents}
        self._show_faults({each for each in projects if each.faults or each.warnings})
        self._scripting.go_on(self._publish)
        if monotonic() >= self._quiet_from:
            self._explorer.go_on(self._explored)

    def _explored(self, document: OpenDocument) -> None:
        """Publish a document's exploration findings, if any, and schedule the next check."""
        if document.explored:
            self._publish(document)
        self._server.loop.after(0, self._check_next)

    def _look_at_disk(self) -> None:
        """Reread the files if the disk or a project has changed."""
        projects = self._server.files.projects
        if self._server.disk.has_changed() or any(each.is_stale for each in projects):
            self._reread()

    def _reread(self) -> None:
        """Refresh the workspace and the open documents from disk."""
        self._server.disk_version += 1
        self._server.disk.has_changed()  # so that the same change is not taken in twice
        for document in self._server.documents.values():
            if document.is_on_disk:
                self._follow_deletion(document)
        self._server.files.refresh()
        for document in self._server.ours:
            document.follow_disk()

    def _follow_deletion(self, document: OpenDocument) -> None:
        """Hide an open file from the others once it is deleted, until it is edited or saved."""
        exists = bool(self._server.disk.status(str(document.path)))
        document.was_saved |= exists
        is_deleted = document.was_saved and not exists
        self._server.unsaved.set_text(
            str(document.path), None if is_deleted else document.source.text
        )

    def _publish(self, document: OpenDocument) -> None:
        """Compute a document's diagnostics and send them to the client."""
        document.is_checked = True
        found = []
        try:
            found = [document.convert.diagnostic(each) for each in document.diagnostics]
            if document.is_excluded:
                found.append(_exclusion(document))
        finally:  # none is better than those of an older version
            self._send(document.uri, found, document.version)

    def _show_faults(self, projects: set[Project]) -> None:
        """Tell of each new fault in the settings, and mark it where it has a place."""
        if projects == self._faulty_projects:
            return
        typed_in = self._edited and self._edited.source.name
        for project in projects - self._faulty_projects:
            # While the configuration is being typed, its marks say enough.
            for fault in project.faults if project.configuration.name != typed_in else ():
                message = relative_to(project.root, str(fault))
                self._server.tell(f"{message}. Files are checked without it until it is fixed.")
        found: dict[str, list[lsp.Diagnostic]] = {uri: [] for uri in self._faulty_uris}
        for project in projects:
            placed = [each for each in project.faults if isinstance(each, ConfigurationError)]
            errors = [error for fault in placed for error in fault.diagnostics]
            if marks := [*errors, *project.warnings]:
                convert = self._server.converter(project.configuration)
                found[convert.uri] = [convert.diagnostic(each) for each in marks]
        for uri, diagnostics in found.items():
            self._send(uri, diagnostics)
        self._faulty_projects = projects
        self._faulty_uris = {uri for uri in found if found[uri]}

    def _send(self, uri: str, found: list[lsp.Diagnostic], version: int | None = None) -> None:
        """Send a list of diagnostics to the client."""
        params = lsp.PublishDiagnosticsParams(uri, found, version)
        self._server.text_document_publish_diagnostics(params)


def _exclusion(document: OpenDocument) -> lsp.Diagnostic:
    """Mark the first line of an excluded file, so that no findings is not taken for no faults."""
    return lsp.Diagnostic(
        document.convert.range(document.source.line_at(0)),
        f"this file is not checked, because `exclude` in {CONFIGURATION_FILE} matches it",
        lsp.DiagnosticSeverity.Information,
        "excluded",
        source="tangle-lang",
    )
