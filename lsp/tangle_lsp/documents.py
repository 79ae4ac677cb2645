"""The documents that the editor has open."""

from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pygls.uris import to_fs_path

from tangle_lang.base.source import Source
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.ide.cases import ExploredFinding
from tangle_lang.ide.file import File
from tangle_lang.ir.compiler import Compilation
from tangle_lang.workspace.dependencies import names_script_files
from tangle_lang.workspace.kinds import FileKind, kind_by_ending
from tangle_lang.workspace.project import Project
from tangle_lang.workspace.workspace import Workspace
from tangle_lsp.convert import Converter


def key_of(uri: str) -> str:
    """Return one key for all spellings of a URI, such as `file:///c%3A/a` and `file:///C:/a`."""
    return to_fs_path(uri) or unquote(uri)


def path_of(uri: str, home: Path) -> Path:
    """Return a document's path. One that is not on disk counts as lying in the workspace."""
    return Path(to_fs_path(uri) or home / unquote(urlsplit(uri).path).lstrip("/"))


class OpenDocument:
    def __init__(
        self, uri: str, path: Path, workspace: Workspace, encoding: str, root: str
    ) -> None:
        self.uri = uri
        """This is spelt as the client spelt it when it opened the document."""
        self.path = path
        self.is_on_disk = uri.startswith("file:")
        self.kind: FileKind | None = None
        """This is None while it is not ours. Once ours it stays so, however an edit mangles it."""
        self._workspace = workspace
        self._encoding = encoding
        self._root = root
        self.is_auxiliary = path.suffix in (".toml", ".pins")
        """Whether it is followed only so that checks and renames see its unsaved text."""
        self.was_saved = False
        """Whether its file has been seen on disk. If that is gone, it was deleted."""
        self._projects = self._projects_now()

    @property
    def project(self) -> Project:
        """Return the project that the document belongs to."""
        return self._projects[0]

    def follow_disk(self) -> None:
        """Drop what was worked out, if a refresh of the workspace may have changed it."""
        before, self._projects = self._projects, self._projects_now()
        if self._projects != before or not self.stands_alone or self.cites_others:
            self.invalidate()

    def _projects_now(self) -> list[Project]:
        """List its own project, and those around it, which may exclude it or run it as a child."""
        finder = self._workspace.projects
        return [finder.of_file(str(self.path)), *finder.configured_above(str(self.path.parent))]

    def update(self, text: str, version: int) -> None:
        """Replace the document's text and version, and drop its cached results."""
        self.version = version
        self.source = Source(text, str(self.path))
        self.convert = Converter(self.uri, self.source, self._encoding, self._root)
        if not self.is_auxiliary:
            self.kind = self._workspace.recognise(self.source) or self.kind
        self._dependencies: set[str] | None = None
        self.invalidate()

    def invalidate(self) -> None:
        """Drop all that was worked out, because this file or one that bears on it has changed."""
        self.is_checked = False
        """Whether the client has the diagnostics of this version."""
        self.explored: list[ExploredFinding] | None = None
        """What `explore` has found in this version, once it has run."""
        self.type_errors: list[Diagnostic] | None = None
        """What TypeScript has found in this version's scripts, once it has been asked."""
        self._file: File | None = None
        self._checked: list[Diagnostic] | None = None

    def depends_on(self, other: "OpenDocument") -> bool:
        """Tell whether this names or runs another document."""
        if self._dependencies is None:
            kind = self.kind or "workflow"
            self._dependencies = self._workspace.dependencies.of(self.source, kind)
        return other.file.identity in self._dependencies

    @property
    def stands_alone(self) -> bool:
        """Tell whether nothing but its own text and its project's settings bears on it."""
        is_whole = self.kind == "workflow" and not names_script_files(self.source)
        return is_whole and not self.file.environment.relatives

    @property
    def cites_others(self) -> bool:
        """Tell whether a finding of `explore` points into another file, whose edit may
        settle it.
        """
        return any(note.source for each in self.explored or () for note in each.diagnostic.related)

    @property
    def is_excluded(self) -> bool:
        """Tell whether the project's configuration excludes this file."""
        return self._workspace.projects.excludes(str(self.path))

    @property
    def file(self) -> File:
        """Return the document as a `File` for editor features, opening it on first use."""
        if self._file is None:
            self._file = self._open()
        return self._file

    def fresh_file(self) -> File:
        """Open the document with the other files read again, so that no edit rests on old text."""
        self._workspace.refresh()
        return self._open()

    def _open(self) -> File:
        """Build a `File` from the current text, as a workflow if its kind is unknown."""
        kind = self.kind or kind_by_ending(self.source.name) or "workflow"
        return File.open(self._workspace, self.source, kind, datetime.now(UTC))

    @property
    def compilation(self) -> Compilation:
        """Return the workflow's compilation, which is made once for each version."""
        return self.file.compilation

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """List what `validate` finds in this version, and what `explore` has found so far."""
        if self._checked is None:
            self._checked = self.check(self.source)
        checked = [*self._checked, *(self.type_errors or ())]
        if not self.explored:
            return checked
        known = {(each.code, each.span) for each in self._checked}
        found = (each.diagnostic for each in self.explored)
        return [*checked, *(each for each in found if (each.code, each.span) not in known)]

    def check(self, source: Source) -> list[Diagnostic]:
        """Return what `tangle-lang validate` would say if the file held this text."""
        if self.is_excluded:
            return []
        if source is self.source and self._checked is not None:
            return self._checked
        if source is self.source and self.kind == "workflow":
            return self._workspace.diagnostics(self.compilation)
        return self._workspace.check(source, self.file.environment.now, self.kind)
