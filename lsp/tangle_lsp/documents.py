"""The documents that the editor has open."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pygls.uris import to_fs_path

from tangle_lang.base.source import Source
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.ide.file import File
from tangle_lang.ir.compiler import Compilation
from tangle_lang.workspace.discovery import (
    FileKind,
    has_test_shape,
    has_workflow_shape,
    kind_by_name,
)
from tangle_lang.workspace.files import FileError, read_source
from tangle_lang.workspace.project import Project, Projects
from tangle_lsp.convert import Converter


def key_of(uri: str) -> str:
    """The same for all spellings of a URI, such as `file:///c%3A/a.yml` and `file:///C:/a.yml`."""
    return to_fs_path(uri) or unquote(uri)


def path_of(uri: str, home: Path) -> Path:
    """A document that is not on disk counts as lying in the workspace."""
    return Path(to_fs_path(uri) or home / unquote(urlsplit(uri).path).lstrip("/"))


def _read_beside(holder: Path, name: str) -> Source | None:
    path = holder.parent / name
    with suppress(FileError):
        if os.path.isfile(path):  # reading a pipe would block
            return read_source(path)
    return None


class OpenDocument:
    def __init__(self, uri: str, path: Path, projects: Projects, encoding: str) -> None:
        self.uri = uri
        """As the client spelt it when it opened the document."""
        self.path = path
        self._named = kind_by_name(path)
        self.kind: FileKind | None = "workflow" if self._named == "workflow" else None
        """None while it is not ours. Once ours it stays so, however an edit mangles it."""
        self.project: Project = projects.of_file(path)
        self._encoding = encoding
        self.update("", 0)

    def update(self, text: str, version: int) -> None:
        self.version = version
        self.source = Source(text, str(self.path))
        self.convert = Converter(self.uri, self.source, self._encoding)
        has_our_shape = has_test_shape if self._named == "test" else has_workflow_shape
        if not self.kind and has_our_shape(self.source):
            self.kind = self._named or "workflow"
        self.invalidate()

    def invalidate(self) -> None:
        self.is_checked = False
        """Whether the client has the diagnostics of this version."""
        self._file: File | None = None

    @property
    def file(self) -> File:
        if self._file is None:
            environment = self.project.environment(self.path, datetime.now(UTC))
            reader = partial(_read_beside, self.path)
            self._file = File(self.source, environment, self._named or "workflow", reader)
        return self._file

    @property
    def compilation(self) -> Compilation:
        """Of a workflow. It is made once for each version."""
        return self.file.compilation

    def check(self, source: Source) -> list[Diagnostic]:
        """What `tangle-lang validate` would say if the file held this text."""
        if self.project.excludes(self.path):
            return []
        if source is self.source and self.kind == "workflow":
            return self.compilation.diagnostics
        return self.project.check(source, self.path, self.file.environment.now)
