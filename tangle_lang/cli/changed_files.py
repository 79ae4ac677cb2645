"""Finds the workflows that `diff --base` compares."""

import os
from collections.abc import Collection, Iterator, Sequence

from tangle_lang.base.errors import FileError
from tangle_lang.base.paths import relative
from tangle_lang.cli import common
from tangle_lang.cli.versions import (
    ids_of,
    load,
    text_of,
    workflows_among,
    workspace_at,
)
from tangle_lang.diff.files import BrokenWorkflow
from tangle_lang.diff.sides import Version
from tangle_lang.semantic.tree import WorkflowRun
from tangle_lang.workspace.project import upward
from tangle_lang.workspace.workspace import Workspace


def open_base(commit: str, paths: Sequence[str], workspace: Workspace) -> Workspace:
    """Open the repository that holds some paths, as it was in a commit."""
    try:
        return workspace_at(commit, workspace, _existing_folder(paths[0]))
    except FileError as error:
        raise FileError(f"cannot read the revision {commit}: {error}") from None


def changed_workflows(
    commit: str, base: Workspace, paths: Sequence[str], workspace: Workspace
) -> tuple[dict[str, Version | BrokenWorkflow], dict[str, Version | BrokenWorkflow]]:
    """Load, as of a commit and as they are now, the workflows that may differ between the two."""
    if missing := [p for p in paths if not (base.files.status(p) or workspace.files.status(p))]:
        raise FileError(f"there is no {missing[0]}, neither here nor in {commit}")
    # What either side finds is read on both, so that a new `exclude` cannot hide a change.
    found = dict.fromkeys([*_found(workspace, paths, warns=True), *_found(base, paths)])
    if not found:
        raise FileError(f"no workflow was found, neither here nor in {commit}")
    edited = [path for path in found if text_of(base, path) != text_of(workspace, path)]
    parents = _parents(workspace, found, edited)
    names = dict.fromkeys(
        [*edited, *(p for p in parents if isinstance(load(workspace, p), Version))]
    )
    old, new = (
        {name: load(side, name) for name in names if side.files.status(name)}
        for side in (base, workspace)
    )
    return old, new


def _found(workspace: Workspace, paths: Sequence[str], warns: bool = False) -> list[str]:
    """Return the relative paths of the workflows under those paths that exist."""
    search = workspace.find([path for path in paths if workspace.files.status(path)])
    for sentence in search.skipped if warns else ():
        common.warn(sentence)
    named = workflows_among(workspace, [path for path, kind in search.found if not kind])
    searched = [path for path, kind in search.found if kind == "workflow"]
    return [relative(path) for path in (*searched, *named)]


def _parents(workspace: Workspace, found: Collection[str], edited: list[str]) -> Iterator[str]:
    """Yield the workflows whose children may differ, although their own text is the same."""
    for path in found:
        if workspace.project(path).workflows and WorkflowRun.kind in (
            text_of(workspace, path) or ""
        ):
            yield path
    if children := [path for path in edited if ids_of(path, workspace)]:
        yield from map(relative, workflows_among(workspace, workspace.dependents(*children)))


def _existing_folder(path: str) -> str:
    """Return the nearest existing folder at or above a path."""
    return next(folder for folder in upward(path) if os.path.isdir(folder))
