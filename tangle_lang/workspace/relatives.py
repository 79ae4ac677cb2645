"""Finds the parents and children of a workflow, through `[workflows]` in the configuration."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.diagnostics.findings import FaultyFileError
from tangle_lang.semantic.environment import Environment, Relative
from tangle_lang.workspace.dependencies import mentioned_ids
from tangle_lang.workspace.discovery import FileSearch, is_file
from tangle_lang.workspace.file_systems import FileSystem
from tangle_lang.workspace.files import read_source, spelt_like
from tangle_lang.workspace.project import Project, ProjectFinder

if TYPE_CHECKING:
    from tangle_lang.workspace.text_index import TextIndex


class RelativeFinder:
    """The parents and children of a workspace's workflows.

    It reads each once, and searches a project for parents only when one is asked for.
    """

    def __init__(
        self,
        files: FileSystem,
        projects: ProjectFinder,
        environment_of: Callable[[str], Environment],
        index: "TextIndex | None" = None,
    ) -> None:
        self._index = index
        self._files = files
        self._projects = projects
        self._environment_of = environment_of
        self._names: dict[str, str] = {}
        """The one name that each real path goes by, since analysis finds cycles by name."""
        self._relatives: dict[str, Relative | None] = {}
        self._mentions: dict[Project, dict[str, set[str]]] = {}
        """The files of a project that mention each of its workflow ids."""

    def around(self, path: str) -> "RelativesOf | None":
        """Return the finder of a workflow's relatives, or None if no configuration maps any."""
        above = self._projects.configured_above(os.path.dirname(path))
        if not (mapping := [project for project in above if project.workflows]):
            return None
        real = self._files.real_path(path)
        self._names[real] = path
        ids = {project: project.ids_by_file.get(real, []) for project in mapping}
        return RelativesOf(self, path, above[0], ids)

    def relative(self, path: str, like: str) -> Relative | None:
        """Load a related workflow once, with its path spelt like another, or return None."""
        name = self._names.get(self._files.real_path(path)) or spelt_like(path, like)
        if name not in self._relatives:
            self._relatives[name] = None
            with suppress(FileError, FaultyFileError):  # the file's own check reports these
                if source := self._read(name):
                    self._relatives[name] = Relative(source, self._environment_of(name))
        return self._relatives[name]

    def mentioning(self, project: Project, workflow_id: str) -> list[str]:
        """List a project's workflows whose text mentions an id."""
        mentions = self._mentions.setdefault(project, {})
        if workflow_id not in mentions:
            ids = [workflow_id] if self._index else project.workflows
            mentions.update((each, set()) for each in ids)
            for path in self._possible_parents(project, workflow_id):
                if self._projects.of_file(path) is project:
                    self._note_mentions(project, path)
        return sorted(mentions[workflow_id])

    def _possible_parents(self, project: Project, workflow_id: str) -> set[str]:
        """List the project's workflows, or with an index only those that hold an id."""
        search, mapped = FileSearch(self._files, self._projects), set(project.workflows.values())
        if self._index:
            holders = self._index.holding(project.root, [workflow_id])
            mapped.intersection_update(holders)
            for path in holders:
                search.add_file(path)
        else:
            search.add_folder(project.root)
        return mapped | {path for path, kind in search.found if kind == "workflow"}

    def forget(self, path: str) -> None:
        """Update what is known after an edit of one workflow, without a new search."""
        self._relatives.clear()
        if (project := self._projects.of_file(path)) in self._mentions:
            for paths in self._mentions[project].values():
                paths.discard(os.path.abspath(path))
            self._note_mentions(project, os.path.abspath(path))

    def _note_mentions(self, project: Project, path: str) -> None:
        """Record which of a project's workflow ids a file mentions."""
        with suppress(FileError):
            if source := self._read(path):
                for workflow_id in mentioned_ids(source, project):
                    self._mentions[project].get(workflow_id, set()).add(path)

    def _read(self, path: str) -> Source | None:
        """Read a file's source, or return None if it is not a file."""
        return read_source(path, files=self._files) if is_file(path, self._files) else None


class RelativesOf:
    """The `Relatives` of one workflow. `ids` has its ids in each project that could run it."""

    def __init__(
        self, family: RelativeFinder, path: str, project: Project, ids: dict[Project, list[str]]
    ) -> None:
        self._family = family
        self._path = path
        self._project = project
        self._ids = ids

    def ids(self) -> Collection[str]:
        """List the ids under which projects map this workflow."""
        return [each for ids in self._ids.values() for each in ids]

    def child(self, workflow_id: str) -> Relative | None:
        """Return the child workflow that is mapped to an id, or None."""
        path = self._project.workflows.get(workflow_id)
        return self._family.relative(path, self._path) if path else None

    def parents(self) -> Sequence[Relative]:
        """List the workflows that mention one of this workflow's ids."""
        paths = dict.fromkeys(
            path
            for project, ids in self._ids.items()
            for workflow_id in ids
            for path in self._family.mentioning(project, workflow_id)
        )
        return list(filter(None, (self._family.relative(path, self._path) for path in paths)))
