"""Keeps tests, scenarios and the configuration with their workflows when files or folders move."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from tangle_lang.base.errors import FileError
from tangle_lang.base.paths import relative
from tangle_lang.base.source import Source
from tangle_lang.base.values import compact_json
from tangle_lang.diagnostics.findings import Edit
from tangle_lang.ide.rename import FileEdits
from tangle_lang.syntax.editing import set_text
from tangle_lang.syntax.loader import load
from tangle_lang.syntax.nodes import Scalar
from tangle_lang.workspace.dependencies import path_from, workflow_names
from tangle_lang.workspace.discovery import kind_at, namesake_workflow
from tangle_lang.workspace.project import upward
from tangle_lang.workspace.workspace import Workspace

Moves = Mapping[str, str]
"""The new absolute path of each file or folder, by its old one."""


def companions(workspace: Workspace, moves: Moves) -> dict[str, str]:
    """Return the moves of what belongs to a moving file by its name alone: scenarios and pins."""
    from tangle_lang.testing.pins.storing import pins_path

    found = {}
    for old, new in moves.items():
        if kind_at(old, workspace.files) == "test" and workspace.files.status(pins_path(old)):
            found[pins_path(old)] = pins_path(new)
        for path in _scenarios_of(workspace, old):
            name = os.path.basename(path)
            stem = _stem(old) + ".tangle" * name.startswith(f"{_stem(old)}.tangle.")
            found[path] = os.path.join(os.path.dirname(new), _stem(new) + name.removeprefix(stem))
    return {old: new for old, new in found.items() if old not in moves and old != new}


def follow_moves(workspace: Workspace, moves: Moves) -> list[FileEdits]:
    """Return the edits to make just before the files move, under their old names."""
    found = workspace.find(list(moves), only_ours=True, dependents=True).found
    changes = []
    for path, kind in found:
        with suppress(FileError):
            if kind in ("test", "scenario"):
                source = workspace.read(path)
                # An editor also asks about a companion's move, when its paths are already new.
                names = workflow_names(load(source).root)
                names = [n for n in names if workspace.files.status(path_from(source, n.value))]
                changes.append(
                    FileEdits(source, [set_text(*e) for e in _stale(source, names, moves)])
                )
    folders = {os.path.dirname(path) for path in [*moves, *(each.path for each in found)]}
    for project in {each for at in folders for each in workspace.projects.configured_above(at)}:
        stale = _stale(project.configuration, (name for name, _ in project.named_files), moves)
        edits = [Edit(name.span, compact_json(path)) for name, path in stale]
        changes.append(FileEdits(project.configuration, edits))
    return [each for each in changes if each.edits]


def _scenarios_of(workspace: Workspace, workflow: str) -> Iterator[str]:
    """Yield the scenario files that lie beside a workflow and are named after it."""
    files, folder = workspace.files, os.path.dirname(workflow)
    for entry in files.entries(folder) if kind_at(workflow, files) == "workflow" else ():
        path = os.path.join(folder, entry.name)
        if (
            entry.name.startswith(f"{_stem(workflow)}.")
            and kind_at(path, files) == "scenario"
            and namesake_workflow(path, files) == workflow
        ):
            yield path


def _stem(workflow: str) -> str:
    """Return a workflow's file name without its extension or `.tangle`."""
    return os.path.splitext(os.path.basename(workflow))[0].removesuffix(".tangle")


def _stale(holder: Source, names: Iterable[Scalar], moves: Moves) -> Iterator[tuple[Scalar, str]]:
    """Yield each name that would no longer lead to its file, with the one that would."""
    folder = os.path.dirname(_moved(holder.name, moves))
    for name in dict.fromkeys(names):  # an alias repeats its anchor
        target = _moved(path_from(holder, name.value), moves)
        if os.path.normpath(os.path.join(folder, name.value)) != target:
            path = target if os.path.isabs(name.value) else relative(target, folder)
            yield name, path.replace(os.sep, "/")


def _moved(path: str, moves: Moves) -> str:
    """Return a path's absolute location after the given files and folders have moved."""
    path = os.path.abspath(path)
    old = next((each for each in upward(path) if each in moves), None)
    return moves[old] + path[len(old) :] if old else path
