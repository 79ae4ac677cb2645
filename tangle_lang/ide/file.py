"""One version of one file, with all that is worked out about it. Each part is made on first use."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import KeyPath, Source, Span, spans_touch
from tangle_lang.ide.reads import reads_in, reads_in_tests, unchecked_sites
from tangle_lang.ide.recovery import recover
from tangle_lang.ir.compiler import Compilation
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.schema.language import SHAPE
from tangle_lang.schema.shape import Shape, field_at
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.sites import Read, Site
from tangle_lang.semantic.tree import Program
from tangle_lang.semantic.typer import Typer
from tangle_lang.syntax.loader import Document, load
from tangle_lang.workspace.discovery import kind_at, namesake_workflow
from tangle_lang.workspace.files import YAML_SUFFIXES
from tangle_lang.workspace.kinds import FileKind
from tangle_lang.workspace.workspace import Workspace


class File:
    """A workflow, test file or scenario. Without a workspace, it knows of no other file."""

    def __init__(
        self,
        source: Source,
        environment: Environment,
        kind: FileKind,
        workspace: Workspace | None = None,
    ) -> None:
        self.source = source
        self.environment = environment
        self.kind = kind
        self.loaded: LoadedWorkflow | None = None
        """The workspace's copy, if another file has led to this workflow."""
        self._workspace = workspace
        self._related: dict[LoadedWorkflow, File] = {}

    @staticmethod
    def open(
        workspace: Workspace, source: Source, kind: FileKind, now: datetime | None = None
    ) -> "File":
        """Create a `File` for a source, with its environment from the workspace."""
        return File(source, workspace.environment(source.name, now), kind, workspace)

    def reading(self, document: Document) -> "File":
        """Return the same file with other text, which is never checked."""
        source = Source(document.source.text, self.source.name)
        other = File(source, self.environment, self.kind, self._workspace)
        other.document, other.subject = document._replace(source=source), self.subject
        return other

    # Its own text

    @cached_property
    def compilation(self) -> Compilation:
        return Compilation(self.source, self.environment)

    @cached_property
    def document(self) -> Document:
        """Return the YAML without the parts that cannot be read. Offsets are those of `source`."""
        is_workflow = self.kind == "workflow"
        return recover(self.compilation.analysis.document if is_workflow else load(self.source))

    def is_as_written(self, offset: int) -> bool:
        """Tell whether `document` holds all of the line at an offset."""
        if self.document.source is not self.source:
            line = self.source.line_at(offset)
            if self.source[line] != self.document.source[line]:
                return False
        return not any(start <= offset < end for start, end in self.document.blanked)

    @cached_property
    def analysis(self) -> Analysis:
        """Return the analysis of a workflow's `document`."""
        if self.document.source is self.source and "compilation" in vars(self):
            return self.compilation.analysis
        return Analysis(self.document, self.environment)

    @property
    def program(self) -> Program:
        """Return the workflow's typed tree."""
        return self.analysis.program

    @cached_property
    def typer(self) -> Typer:
        """Return a lenient resolver of the types of the workflow's paths."""
        return Typer(self.program, self.environment, lenient=True)

    @cached_property
    def sites(self) -> list[Site]:
        """List a workflow's strings that read data, also those under a key that is at fault."""
        if self.kind != "workflow":
            return []  # a test file's strings are never expanded
        return [*self.analysis.sites.values(), *unchecked_sites(self.analysis)]

    @cached_property
    def reads(self) -> list[Read]:
        """List the paths that are read, also those in an expression that is at fault."""
        if self.kind != "workflow":
            return self._reads_in_tests(None)
        return [read for site in self.sites for read in reads_in(self.analysis, site)]

    def reads_near(self, span: Span) -> list[Read]:
        """List the reads whose strings touch a span, without walking all of a long test file."""
        reads = self.reads if self.kind == "workflow" else self._reads_in_tests(span)
        return [read for read in reads if spans_touch(read.site.node.span, span)]

    def _reads_in_tests(self, near: Span | None) -> list[Read]:
        """List the paths that a test file's expressions read near a span."""
        program = self.subject.program if self.subject else None
        return list(reads_in_tests(self.document, self.shape, program, near))

    @cached_property
    def shape(self) -> Shape:
        """Return the schema shape for this kind of file: workflow, test or scenario."""
        if self.kind == "workflow":
            return SHAPE
        from tangle_lang.scenarios.models import Scenario
        from tangle_lang.schema.derivation import shape_of
        from tangle_lang.testing.models import TestFile

        return shape_of(TestFile if self.kind == "test" else Scenario)

    # The files around it

    @cached_property
    def identity(self) -> str:
        """Return the file's real path, which is the same for all its names and versions."""
        name = self.source.name
        return self._workspace.files.real_path(name) if self._workspace else name

    @cached_property
    def subject(self) -> "File | None":
        """Return the workflow that a test file names, or that a scenario is named after."""
        if self.kind == "workflow" or not self._workspace:
            return None
        if self.kind == "test":
            name = self.document.root.text("workflow")
            return self.workflow_named(name.value) if name else None
        path = namesake_workflow(self.source.name, self._workspace.files)
        return self.workflow_named(os.path.basename(path)) if path else None

    def workflow_at(self, path: KeyPath) -> "File | None":
        """Return the workflow that a place is about. Under `workflows`, that is a child."""
        if self.kind == "workflow":
            return self
        for depth, key in enumerate(path[:-1], 1):
            if key == "workflows" and field_at(self.shape, path[:depth]):
                return self.child_at(path[: depth - 1], str(path[depth]))
        return self.subject

    def child_at(self, path: KeyPath, workflow_id: str) -> "File | None":
        """Return the child that an id stands for at a place. A case or `defaults` may map it."""
        for holder in [*(path[:depth] for depth in range(len(path), -1, -1)), ("defaults",)]:
            entry = self.document.root.find(*holder, "workflows", workflow_id)
            if name := entry and (entry.text() or entry.text("file")):
                return self.workflow_named(name.value)
        return self.child(workflow_id)

    def workflow_named(self, name: str) -> "File | None":
        """Return the workflow at a path from this file's folder, if it can be read."""
        with suppress(FileError):
            if self._workspace and name:
                return self._file_of(self._workspace.workflow_named(self.source, name))
        return None

    @property
    def workflow_ids(self) -> dict[str, str]:
        """Return the path of each workflow that the project maps an id to."""
        holder = (self.subject or self).source.name
        return self._workspace.project(holder).workflows if self._workspace else {}

    def child(self, workflow_id: str) -> "File | None":
        """Return the file of the child workflow with this id, or None."""
        return self.workflow_named(self.workflow_ids.get(workflow_id, ""))

    def dependents(self) -> Iterator["File"]:
        """Yield a workflow's tests, scenarios and parents. This searches its project."""
        if not (workspace := self._workspace):
            return
        # A test that is too broken to name its workflow still bears its name.
        namesakes = [self.test_path(suffix=suffix) for suffix in YAML_SUFFIXES]
        for path in [*workspace.dependents(self.source.name), *namesakes]:
            if kind := kind_at(path, workspace.files):
                with suppress(FileError):
                    yield File.open(workspace, workspace.read(path), kind)

    def pins(self) -> Source | None:
        """Read a test file's pins, if it has any."""
        from tangle_lang.testing.pins.storing import pins_path

        path = pins_path(self.source.name)
        with suppress(FileError):
            if self.kind == "test" and self._workspace and self._workspace.files.status(path):
                return self._workspace.read(path)
        return None

    def neighbours(self) -> list[str]:
        """List the workflows of this file's project."""
        return (
            self._workspace.dependencies.workflows_around(self.source.name)
            if self._workspace
            else []
        )

    def test_path(self, mark: str = "", suffix: str = ".yml") -> str:
        """Return the usual place of this workflow's tests."""
        stem = os.path.splitext(self.source.name)[0].removesuffix(".tangle")
        return f"{stem}{mark}.test{suffix}"

    def _file_of(self, loaded: LoadedWorkflow) -> "File":
        """Wrap a loaded workflow as a `File`, and cache it."""
        if loaded not in self._related:
            file = File(loaded.source, loaded.environment, "workflow", self._workspace)
            file.loaded = loaded
            if loaded.compilation:
                file.compilation = loaded.compilation
            self._related[loaded] = file
        return self._related[loaded]
