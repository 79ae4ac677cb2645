"""Works out which tests, scenarios and parents depend on which workflows."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.syntax.loader import load
from tangle_lang.syntax.nodes import Node, Scalar
from tangle_lang.workspace.discovery import (
    FileSearch,
    is_file,
    kind_at,
    namesake_workflow,
    recognise,
)
from tangle_lang.workspace.file_systems import FileSystem
from tangle_lang.workspace.files import is_yaml, read_source, spelt_like
from tangle_lang.workspace.kinds import FileKind, kind_by_ending
from tangle_lang.workspace.project import CONFIGURATION_FILE, Project, ProjectFinder, upward

if TYPE_CHECKING:
    from tangle_lang.workspace.text_index import TextIndex

_COMPUTED_ID = r"""workflow["']?\s*:[\s"'|>+-]*([\w-]*)\$\{"""
"""It captures what stands before the first expression in the value of a `workflow` key."""


class Dependencies:
    """The links between workflows and the files that name them.

    Each answer is true of the files as they are, or as they were when `index` last expired.
    """

    def __init__(
        self, files: FileSystem, projects: ProjectFinder, index: "TextIndex | None" = None
    ) -> None:
        self._index = index
        self._files = files
        self._projects = projects

    def of(self, source: Source, kind: FileKind) -> set[str]:
        """Return the real paths of the workflows and scripts that a file names or runs."""
        if kind == "workflow":
            project = self._projects.of_file(source.name)
            paths = [project.workflows[each] for each in mentioned_ids(source, project)]
            paths += _script_files(source)
        else:
            paths = [path_from(source, name.value) for name in workflow_names(load(source).root)]
        if kind == "scenario" and (namesake := namesake_workflow(source.name, self._files)):
            paths.append(namesake)
        return set(map(self._files.real_path, paths))

    def on(self, paths: Collection[str]) -> list[str]:
        """List the files that depend on some workflows or scripts, at any remove."""
        real_path = self._files.real_path
        targets = set(map(real_path, paths))
        seen = set(targets)
        found: list[str] = []
        everything = [] if self._index else list(self._files_around(paths))
        waiting = {real_path(each[0].name): each for each in everything}
        while targets:
            if self._index:
                near = self._files_naming(self._index, {*targets, *paths, *found}, paths)
                waiting = {real_path(each[0].name): each for each in near}
            names = set(map(os.path.basename, targets))
            targets = {
                real
                for real, (source, kind) in waiting.items()
                if real not in seen
                if kind != "test" or any(name in source.text for name in names)  # spares a parse
                if self.of(source, kind) & targets
            }
            seen |= targets
            found += [waiting[real][0].name for real in sorted(targets)]
        return found

    def workflows_around(self, path: str) -> list[str]:
        """List the workflows in the project of a file."""
        if not self._index:
            return [each.name for each, kind in self._files_around([path]) if kind == "workflow"]
        texts = self._index.texts(self._scope_of(path))
        return [
            name
            for name, text in texts.items()
            if is_yaml(name) and kind_by_ending(name) in (None, "workflow")
            if recognise(Source(text, name), self._files) == "workflow"
        ]

    def tests_of(self, workflow: str) -> list[str]:
        """List the test files that are for a workflow, wherever they lie."""
        return self.tests_by_workflow([workflow])[workflow]

    def tests_by_workflow(self, workflows: Collection[str]) -> dict[str, list[str]]:
        """Find the tests of many workflows in one search."""
        by_real_path: dict[str, list[str]] = {self._files.real_path(each): [] for each in workflows}
        names = set(map(os.path.basename, workflows))
        stems = {name.partition(".")[0] for name in names}
        for test, kind in self._files_around(workflows):
            is_namesake = os.path.basename(test.name).partition(".")[0] in stems
            may_be_for_one = kind == "test" and (is_namesake or any(n in test.text for n in names))
            if may_be_for_one and (tested := self._tested_by(test)):
                by_real_path.get(self._files.real_path(tested), []).append(test.name)
        return {each: by_real_path[self._files.real_path(each)] for each in workflows}

    def _tested_by(self, test: Source) -> str | None:
        """Return the workflow that a test file names, or else the one it is named after."""
        name = load(test).root.text("workflow")
        if name and is_file(path := path_from(test, name.value), self._files):
            return path
        return namesake_workflow(test.name, self._files)

    def _files_around(self, paths: Collection[str]) -> Iterator[tuple[Source, FileKind]]:
        """Yield each of our files in the projects and folders of some paths, with its kind."""
        search = FileSearch(self._files, self._projects)
        for folder in dict.fromkeys(spelt_like(self._scope_of(path), path) for path in paths):
            search.add_folder(folder)
        for folder in dict.fromkeys(os.path.dirname(path) or os.curdir for path in paths):
            search.add_folder(folder)  # git may ignore it
        for path, kind in search.found:
            if kind:
                with suppress(FileError):
                    yield read_source(path, files=self._files), kind

    def _files_naming(
        self, index: "TextIndex", workflows: Collection[str], around: Collection[str]
    ) -> Iterator[tuple[Source, FileKind]]:
        """Yield the files around some paths that hold a workflow's name or id, or bear its name."""
        scopes = set(map(self._scope_of, around))
        own = {os.path.dirname(os.path.abspath(path)) for path in around}
        scopes |= {each for each in own if not any(index.covers(top, each) for top in scopes)}
        paths = {path for top in scopes for path in self._indexed(index, top, workflows)}
        for path in sorted(filter(is_yaml, paths)):
            if not self._projects.excludes(path) and (kind := kind_at(path, self._files)):
                with suppress(FileError):
                    yield read_source(path, files=self._files), kind

    def _indexed(self, index: "TextIndex", top: str, workflows: Collection[str]) -> Iterator[str]:
        """Yield the indexed files that hold a workflow's name or id, or are named after it."""
        named = index.holding(top, set(map(os.path.basename, workflows)))
        settings = [path for path in named if os.path.basename(path) == CONFIGURATION_FILE]
        projects = set(map(self._projects.of_file, [*settings, *workflows]))
        ids = {
            workflow_id
            for project in projects
            for path in workflows
            for workflow_id in project.ids_by_file.get(path, ())
        }
        yield from [*named, *index.holding(top, ids)]
        for folder, name in map(os.path.split, map(os.path.abspath, workflows)):
            yield from index.starting_with(top, os.path.join(folder, name.partition(".")[0] + "."))

    def _scope_of(self, path: str) -> str:
        """Return where a file's dependents may be: its project, or the current one around it."""
        root = self._projects.of_file(path).root
        here = self._projects.of_folder(os.curdir).root
        return here if here in upward(root) and self._projects.is_root(here) else root


def path_from(holder: Source, name: str) -> str:
    """Resolve a name in a test file or a scenario, which counts from that file's folder."""
    return os.path.normpath(os.path.join(os.path.dirname(holder.name), name))


def names_script_files(source: Source) -> bool:
    """Tell cheaply whether a workflow may have a comment that names a script's file."""
    return "tangle-lang:" in source.text and "file[" in source.text


def _script_files(workflow: Source) -> list[str]:
    """List the files that a workflow's comments name as the sources of its scripts."""
    if not names_script_files(workflow):
        return []
    from tangle_lang.typescript.script_files import file_comments

    return [path_from(workflow, comment[1]) for comment in file_comments(workflow)]


def mentioned_ids(source: Source, project: Project) -> list[str]:
    """List the project's workflow ids that a text holds or may compute. This spares parsing it."""
    if not project.workflows:
        return []
    words = set(re.findall(r"[\w-]+", source.text))
    prefixes = tuple(re.findall(_COMPUTED_ID, source.text))
    return sorted(each for each in project.workflows if each in words or each.startswith(prefixes))


def workflow_names(root: Node) -> list[Scalar]:
    """List where a test file or a scenario names a file: its workflow, or a child that it maps."""
    cases = root.elements("cases")
    later = [run for case in cases for run in case.elements("then")]
    later += [run for each in [root, *cases, *later] for run in each.elements("meanwhile")]
    scenarios = filter(None, [root, root.get("defaults"), *cases, *later])
    names = [root.text("workflow"), *(child for each in scenarios for child in _children(each))]
    return [name for name in names if name and name.value]


def _children(scenario: Node) -> Iterator[Scalar | None]:
    """Yield the file name of each child workflow that a scenario maps."""
    workflows = scenario.get("workflows")
    for _, child in workflows.children() if workflows else ():
        yield child.text() or child.text("file")
