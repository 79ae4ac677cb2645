"""Publishes diagnostics in the pauses between the client's messages."""

from pathlib import Path
from time import monotonic

from lsprotocol import types as lsp

from tangle_lang.workspace.project import ConfigurationError, Project
from tangle_lsp.convert import Converter
from tangle_lsp.documents import OpenDocument
from tangle_lsp.server import Server, log

_GRACE = 0.0004
"""Seconds in which a request that comes with an edit can get ahead of the edit's check."""
_POLL = 1.0
"""Seconds between looks at the configuration, since not every client watches files."""


class Publisher:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._due = monotonic() + _POLL
        self._faulty_projects: set[Project] = set()
        self._faulty_uris: set[str] = set()

    def schedule(self) -> None:
        self._due = monotonic() + _GRACE

    def patience(self) -> float:
        return max(0, self._due - monotonic())

    def work(self) -> None:
        """Checks one document at most, so that a request never waits for several."""
        documents = self._server.ours
        try:
            self._follow_settings(documents)
            if unchecked := next((each for each in documents if not each.is_checked), None):
                self._publish(unchecked)
            projects = {each.project for each in documents}
            self._show_faults({each for each in projects if each.faults or each.warnings})
        except Exception:
            log.exception("checking failed")
        else:
            if not all(each.is_checked for each in documents):
                return
        self._due = monotonic() + _POLL

    def clear(self, uri: str) -> None:
        self._send(uri, [])

    def _follow_settings(self, documents: list[OpenDocument]) -> None:
        workspace = self._server.files
        workspace.projects.refresh()
        moved = [
            each for each in documents if workspace.project(str(each.path)) is not each.project
        ]
        if moved:
            workspace.refresh()
        for document in moved:
            document.project = workspace.project(str(document.path))
            document.invalidate()

    def _publish(self, document: OpenDocument) -> None:
        document.is_checked = True
        found = []
        try:
            found = [document.convert.diagnostic(each) for each in document.check(document.source)]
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
