"""Publishes diagnostics in the pauses between the client's messages."""

from pathlib import Path
from time import monotonic

from lsprotocol import types as lsp

from tangle_lang.workspace.project import ConfigurationError, Project
from tangle_lsp.convert import Converter
from tangle_lsp.documents import OpenDocument
from tangle_lsp.exploring import Explorer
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
    def __init__(self, server: Server, explorer: Explorer) -> None:
        self._server = server
        self._explorer = explorer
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
        self._reread()
        self._server.loop.after(0, self._check_next)
        if is_save:
            self._quiet_from = 0.0

    def clear(self, uri: str) -> None:
        self._send(uri, [])

    def _check_edited(self) -> None:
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
        if monotonic() >= self._quiet_from:
            self._explorer.go_on(self._explored)

    def _explored(self, document: OpenDocument) -> None:
        if document.explored:
            self._publish(document)
        self._server.loop.after(0, self._check_next)

    def _look_at_disk(self) -> None:
        projects = self._server.files.projects
        if self._server.disk.has_changed() or any(each.is_stale for each in projects):
            self._reread()

    def _reread(self) -> None:
        self._server.disk_version += 1
        self._server.disk.has_changed()  # so that the same change is not taken in twice
        self._server.files.refresh()
        for document in self._server.ours:
            document.follow_disk()

    def _publish(self, document: OpenDocument) -> None:
        document.is_checked = True
        found = []
        try:
            found = [document.convert.diagnostic(each) for each in document.diagnostics]
        finally:  # none is better than those of an older version
            self._send(document.uri, found, document.version)

    def _show_faults(self, projects: set[Project]) -> None:
        """Tell of each new fault in the settings, and mark it where it has a place."""
        if projects == self._faulty_projects:
            return
        for project in projects - self._faulty_projects:
            for fault in project.faults:
                self._server.tell(f"{fault}. Files are checked without it until it is fixed.")
        found: dict[str, list[lsp.Diagnostic]] = {uri: [] for uri in self._faulty_uris}
        for project in projects:
            placed = [each for each in project.faults if isinstance(each, ConfigurationError)]
            errors = [error for fault in placed for error in fault.diagnostics]
            if marks := [*errors, *project.warnings]:
                uri = Path(project.configuration.name).as_uri()
                convert = Converter(uri, project.configuration, self._server.encoding)
                found[uri] = [convert.diagnostic(each) for each in marks]
        for uri, diagnostics in found.items():
            self._send(uri, diagnostics)
        self._faulty_projects = projects
        self._faulty_uris = {uri for uri in found if found[uri]}

    def _send(self, uri: str, found: list[lsp.Diagnostic], version: int | None = None) -> None:
        params = lsp.PublishDiagnosticsParams(uri, found, version)
        self._server.text_document_publish_diagnostics(params)
