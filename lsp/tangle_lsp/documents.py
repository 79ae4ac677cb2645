"""The documents that the editor has open."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pygls.uris import to_fs_path

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.ide.file import File
from tangle_lang.ir.compiler import Compilation
from tangle_lang.workspace.kinds import FileKind
from tangle_lang.workspace.project import Project
from tangle_lang.workspace.workspace import Workspace
from tangle_lsp.convert import Converter


def key_of(uri: str) -> str:
    """The same for all spellings of a URI, such as `file:///c%3A/a.yml` and `file:///C:/a.yml`."""
    return to_fs_path(uri) or unquote(uri)


def path_of(uri: str, home: Path) -> Path:
    """A document that is not on disk counts as lying in the workspace."""
    return Path(to_fs_path(uri) or home / unquote(urlsplit(uri).path).lstrip("/"))


class OpenDocument:
    def __init__(self, uri: str, path: Path, workspace: Workspace, encoding: str) -> None:
        self.uri = uri
        """This is spelt as the client spelt it when it opened the document."""
        self.path = path
        self.kind: FileKind | None = None
        """None while it is not ours. Once ours it stays so, however an edit mangles it."""
        self.project: Project = workspace.project(str(path))
        self._workspace = workspace
        self._encoding = encoding

    def update(self, text: str, version: int) -> None:
        self.version = version
        self.source = Source(text, str(self.path))
        self.convert = Converter(self.uri, self.source, self._encoding)
        self.kind = self._workspace.recognise(self.source) or self.kind
        self._dependencies: set[str] | None = None
        self.invalidate()

    def invalidate(self) -> None:
        self.is_checked = False
        """Whether the client has the diagnostics of this version."""
        self._file: File | None = None

    def depends_on(self, other: "OpenDocument") -> bool:
        """Tell whether this names or runs another document."""
        if self._dependencies is None:
            self._dependencies = self._workspace.dependencies.of(
                self.source, self.kind or "workflow"
            )
        return bool(self._dependencies) and (
            self._workspace.files.real_path(str(other.path)) in self._dependencies
        )

    @property
    def file(self) -> File:
        if self._file is None:
            environment = self._workspace.environment(str(self.path), datetime.now(UTC))
            self._file = File(self.source, environment, self.kind or "workflow", self._read_beside)
        return self._file

    @property
    def compilation(self) -> Compilation:
        """A workflow is compiled once for each version."""
        return self.file.compilation

    def check(self, source: Source) -> list[Diagnostic]:
        """Return what `tangle-lang validate` would say if the file held this text."""
        if self._workspace.projects.excludes(str(self.path)):
            return []
        if source is self.source and self.kind == "workflow":
            return self.compilation.diagnostics
        return self._workspace.check(source, self.file.environment.now, self.kind)

    def _read_beside(self, name: str) -> Source | None:
        with suppress(FileError):
            return self._workspace.workflow_named(self.source, name).source
        return None
