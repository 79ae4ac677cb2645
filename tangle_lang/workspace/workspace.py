"""The one way to a user's files, for the command, the Python API and the language server."""

import os
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from tangle_lang.base.errors import FileError
from tangle_lang.base.redaction import Secrets
from tangle_lang.base.source import Source
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.ir.compiler import Compilation
from tangle_lang.semantic.environment import Environment
from tangle_lang.workspace import kinds
from tangle_lang.workspace.dependencies import Dependencies, names_script_files, path_from
from tangle_lang.workspace.discovery import (
    FileSearch,
    is_file,
    kind_at,
    namesake_workflow,
    recognise,
)
from tangle_lang.workspace.file_systems import Disk, FileSystem
from tangle_lang.workspace.files import STDIN, read_input, spelt_like
from tangle_lang.workspace.kinds import FileKind
from tangle_lang.workspace.project import Project, ProjectFinder
from tangle_lang.workspace.relatives import RelativeFinder
from tangle_lang.workspace.script_files import is_script_file, read_script
from tangle_lang.workspace.secrets import learn_from

if TYPE_CHECKING:
    from tangle_lang.ir.loaded import LoadedWorkflow
    from tangle_lang.scenarios.realistic.ordinary import Samples
    from tangle_lang.semantic.tree import Program
    from tangle_lang.workspace.outputs import Destination
    from tangle_lang.workspace.text_index import TextIndex

TEXT_NAME = "<text>"
"""Text under this name lies in no folder, so no project's settings apply to it."""


class Workspace:
    """Loads files with their projects' settings, and knows which files depend on which.

    `rejudge_guards` beats the projects' setting. `secrets` learns from every file that is read.
    Settings that cannot be used raise `ConfigurationError` or `FileError`, unless the workspace
    is `forgiving`: it then does without them, and the project lists them in `faults`. With an
    `index`, a search for a workflow's dependents reads only the files that may name it.
    """

    def __init__(
        self,
        files: FileSystem | None = None,
        *,
        rejudge_guards: bool | None = None,
        secrets: Secrets | None = None,
        forgiving: bool = False,
        index: "TextIndex | None" = None,
    ) -> None:
        self.files = files or Disk()
        self.secrets = secrets or Secrets(show=True)
        self.projects = ProjectFinder(self.files)
        self.dependencies = Dependencies(self.files, self.projects, index)
        self.rejudge_guards = rejudge_guards
        self._forgiving = forgiving
        self._inputs: set[str] = set()
        self._used: dict[str, Project] = {}
        """By root, the projects whose settings applied to a file. A search meets others too."""
        self._relayed_warnings: dict[str, None] = {}
        self._unreadable: dict[str, str] = {}
        self._workflows: dict[str, LoadedWorkflow] = {}
        self._real_paths: dict[str, str] = {}
        self._index = index
        self._family = RelativeFinder(self.files, self.projects, self.environment, index)

    def refresh(self) -> None:
        """Forget what may have changed. A process that lives long calls this between jobs."""
        self.projects.refresh()
        for known in (
            self._inputs,
            self._used,
            self._relayed_warnings,
            self._unreadable,
            self._workflows,
            self._real_paths,
        ):
            known.clear()
        if self._index:
            self._index.expire()
        self._family = RelativeFinder(self.files, self.projects, self.environment, self._index)

    def forget(self, workflow: str) -> None:
        """Drop what an edit of one workflow may have changed, cheaply enough for each keystroke."""
        self._workflows.clear()
        self._family.forget(workflow)

    # Settings

    def project(self, path: str) -> Project:
        """Return the project of a file, or raise if its settings cannot be used."""
        return self._vetted(self.projects.of_file(path))

    def project_of_folder(self, folder: str) -> Project:
        """Return the project without reading its catalog, which need not exist yet."""
        return self._vetted(self.projects.of_folder(folder))

    def environment(self, path: str, now: datetime | None = None) -> Environment:
        """Return the settings, catalog and relatives of the workflow at a path."""
        if path == TEXT_NAME:
            environment = Environment(now)
        else:
            project = self.project(path)
            environment = project.environment(path, now)
            self._vetted(project)
            if relatives := self._family.around(path):
                environment = environment._replace(relatives=relatives)
        if self.rejudge_guards is None:
            return environment
        return environment._replace(rejudge_guards=self.rejudge_guards)

    def preload(self, folder: str) -> None:
        """Read the settings of a folder whose files will be checked, without raising its faults."""
        project = self.projects.of_folder(folder)
        self._used[project.root] = project

    def warnings(self) -> Iterator[str]:
        """Say what is amiss, though harmless, in the configurations that have been used."""
        yield from self._relayed_warnings
        yield from (each for each in self._own_warnings() if each not in self._relayed_warnings)

    def catch_up(self, secrets: Secrets, warnings: list[str]) -> None:
        """Take over the credentials and warnings that a copy met in another process."""
        self.secrets.merge(secrets)
        self._relayed_warnings |= dict.fromkeys(warnings)

    def _own_warnings(self) -> Iterator[str]:
        for project in self._used.values():
            source = project.configuration
            for each in project.warnings:
                line = source.position(each.span[0]).line
                yield f"{source.name}:{line}: {each.message}; {each.help}"

    # Loading and checking

    def read(self, name: str) -> Source:
        """Read a file, or standard input for `-`. Raises `FileError`."""
        if reason := self._unreadable.get(name):
            raise FileError(f"cannot read {name}: {reason}")
        source = read_input(name, self.files)
        self._inputs.add(name)
        learn_from(source, self.secrets)
        return source

    def compile(self, source: Source, now: datetime | None = None) -> Compilation:
        """Compile a source in its project's environment."""
        return Compilation(source, self.environment(source.name, now))

    def program(self, source: Source, now: datetime | None = None) -> "Program":
        """Compile a workflow that has no error of any kind, or raise `RefusedError`."""
        from tangle_lang.ir.loaded import RefusedError

        compilation = self.compile(source, now)
        if compilation.errors or not compilation.program:
            raise RefusedError(source, compilation.errors)
        return compilation.program

    def check(
        self,
        source: Source,
        now: datetime | None = None,
        kind: FileKind | None = None,
        hints: bool = True,
    ) -> list[Diagnostic]:
        """Return what `validate` and the editor show for a file of any kind."""
        kind = kind or kinds.kind_of(source)
        if kind == "workflow":
            return self.diagnostics(self.compile(source, now), hints)
        found = self._check_against_workflow(source, kind)
        return [each for each in found if hints or each.severity != "hint"]

    def diagnostics(self, compilation: Compilation, hints: bool = True) -> list[Diagnostic]:
        """Return a workflow's findings, with those on the files that its scripts come from."""
        found = compilation.diagnostics if hints else compilation.problems
        if not names_script_files(compilation.source):
            return found
        from tangle_lang.typescript.script_files import drift

        more = drift(compilation, partial(read_script, compilation.source, self.files))
        more = [each for each in more if hints or each.severity != "hint"]
        return sorted([*found, *more], key=lambda each: each.span)

    def _check_against_workflow(self, source: Source, kind: FileKind) -> list[Diagnostic]:
        """Check a test file or a scenario against the workflow that it is for."""
        self.environment(source.name)  # nothing is checked under a faulty configuration
        if kind == "test":
            from tangle_lang.testing.checks import check_tests

            return check_tests(source, self).diagnostics
        from tangle_lang.scenarios.checking import check_scenario

        path = namesake_workflow(source.name, self.files)
        return check_scenario(source, self.workflow(path) if path else None, self).diagnostics

    def workflow(self, name: str) -> "LoadedWorkflow":
        """Load a workflow or its IR, once however it is spelt. Raises `FileError`."""
        real = self._real_path(name)
        if real not in self._workflows:
            self._workflows[real] = self.load(self.read(name))
        return self._workflows[real]

    def load(self, source: Source) -> "LoadedWorkflow":
        """Load a workflow with no clock, so that a schedule's `until` is left to the run."""
        from tangle_lang.ir.loaded import LoadedWorkflow

        return LoadedWorkflow(source, self.environment(source.name))

    def workflow_named(self, holder: Source, name: str) -> "LoadedWorkflow":
        """Load the workflow that a test file or a scenario names. Raises `FileError`."""
        return self._workflow_at(path_from(holder, name))

    def child_workflow(self, parent: "LoadedWorkflow", workflow_id: str) -> "LoadedWorkflow | None":
        """Load the workflow that `[workflows]` maps an id to, if it does. Raises `FileError`."""
        if parent.source.name == TEXT_NAME:
            return None
        path = self.project(parent.source.name).workflows.get(workflow_id)
        return self._workflow_at(spelt_like(path, parent.source.name)) if path else None

    def samples(self, workflow: "LoadedWorkflow") -> "Samples":
        """Read the project's samples of a workflow's payloads and of tools' outputs."""
        from tangle_lang.scenarios.realistic.ordinary import Samples
        from tangle_lang.workspace.samples import read_samples

        if workflow.source.name == TEXT_NAME:
            return Samples()
        return read_samples(self.project(workflow.source.name), workflow.source.name, self.files)

    # Finding files

    def find(
        self, paths: Sequence[str], only_ours: bool = False, dependents: bool = False
    ) -> FileSearch:
        """Search folders, and take files as they are, unless `only_ours` asks to judge them too.

        `dependents` adds the files that depend on these, and those that a named configuration,
        catalog or sample applies to. A script's file then stands for the workflows that name it.
        """
        search = FileSearch(self.files, self.projects)
        scripts = []
        for path in paths:
            status = self.files.status(path)
            if status and status.kind == "folder":
                search.add_folder(path)
            elif dependents and is_script_file(path):
                scripts.append(path)
            elif only_ours and path != STDIN:
                search.add_file(path)
            else:
                search.add_named(path)
        if dependents:
            for path in filter(self._holds_settings, paths):
                search.add_folder(spelt_like(self.projects.of_file(path).root, path))
            for path in self.dependents(*(each.path for each in search.found), *scripts):
                search.add_file(path)
        self._unreadable |= search.unreadable
        return search

    def recognise(self, source: Source) -> FileKind | None:
        """Return the kind of a file, or None if nothing shows that it is ours."""
        return recognise(source, self.files)

    def workflows_named_in(self, source: Source) -> list[Source]:
        """Read the workflows that a test file or a scenario names, as far as they can be read."""
        kind = kinds.kind_of(source)
        paths = () if kind == "workflow" else self.dependencies.of(source, kind)
        return [self.read(path) for path in paths if kind_at(path, self.files)]

    def dependents(self, *paths: str) -> list[str]:
        """List the tests, scenarios and parents that depend on workflows, at any remove."""
        return self.dependencies.on(paths)

    def test_files(self, search: FileSearch) -> list[str]:
        """List the test files of a search. A workflow that was named stands for its tests.

        Any other named file, and one that cannot be read, is listed for the caller to report.
        """
        paths = [path for path, kind in search.found if kind in ("test", None)]
        named = [path for path, kind in search.found if not kind and self._is_workflow(path)]
        tests = self.dependencies.tests_by_workflow(named)
        if name := next((name for name in named if not tests[name]), None):
            raise FileError(f"{name} has no tests yet; `tangle-lang test --init {name}` writes one")
        found = [test for path in paths for test in tests.get(path, [path])]
        return list({self._real_path(name): name for name in found}.values())

    # Writing

    def output(self, name: str, replaces: FileKind | None = None) -> "Destination":
        """Return the place for a command's result, or raise `FileError` if a file would be lost."""
        from tangle_lang.workspace.outputs import Destination

        def inputs() -> list[str]:
            """List the input files of the workspace and of its projects."""
            projects = [self.projects.of_file(name), *self.projects]
            return [*self._inputs, *(path for project in projects for path in project.inputs)]

        return Destination(name, inputs, replaces)

    def _is_workflow(self, path: str) -> bool:
        """Tell whether the file at a path is a workflow, and is not named as a test."""
        return kinds.kind_by_ending(path) != "test" and kind_at(path, self.files) == "workflow"

    def _holds_settings(self, path: str) -> bool:
        """Tell whether a path is a project's configuration, catalog or sample."""
        return os.path.abspath(path) in self.projects.of_file(path).inputs

    def _vetted(self, project: Project) -> Project:
        """Return a project, after raising its first fault unless the workspace is forgiving."""
        self._used[project.root] = project
        if not self._forgiving:
            project.require_valid()
        return project

    def _real_path(self, path: str) -> str:
        """Resolve a path's symbolic links, and cache the result."""
        if path not in self._real_paths:
            self._real_paths[path] = self.files.real_path(path)
        return self._real_paths[path]

    def _workflow_at(self, path: str) -> "LoadedWorkflow":
        """Load the workflow in a regular file, or raise `FileError`."""
        # Only a regular file will do, since reading a pipe could wait for ever.
        if self._real_path(path) not in self._workflows and not is_file(path, self.files):
            raise FileError(f"there is no file {path}")
        return self.workflow(os.path.join(os.curdir, path) if path == STDIN else path)
