"""Keeps tests, scenarios and the configuration with their workflows when files or folders move."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from tangle_lang.base.errors import FileError
from tangle_lang.base.paths import relative
from tangle_lang.base.source import Source
from tangle_lang.base.values import compact_json
from tangle_lang.diagnostics.findings import Edit
from tangle_lang.ide.rename import FileEdits
from tangle_lang.syntax.editing import set_text
from tangle_lang.syntax.loader import load
from tangle_lang.workspace.dependencies import path_from, workflow_names
from tangle_lang.workspace.discovery import kind_at, namesake_workflow
from tangle_lang.workspace.patterns import matcher
from tangle_lang.workspace.project import Project, upward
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
    kinds = {each.path: each.kind for each in found}
    for folder in (path for path in moves if _is_folder(workspace, path)):  # it may hold scripts
        kinds |= dict.fromkeys(workspace.dependencies.workflows_around(folder), "workflow")
    changes = []
    for path, kind in kinds.items():
        with suppress(FileError):
            source = workspace.read(path)
            edits = _in_comments if kind == "workflow" else _in_fixture
            changes.append(FileEdits(source, list(edits(workspace, source, moves))))
    folders = {os.path.dirname(path) for path in [*moves, *(each.path for each in found)]}
    for project in {each for at in folders for each in workspace.projects.configured_above(at)}:
        settings = [*_in_settings(project, moves), *_in_patterns(workspace, project, moves)]
        changes.append(FileEdits(project.configuration, sorted(settings)))
    return [each for each in changes if each.edits]


def _in_fixture(workspace: Workspace, source: Source, moves: Moves) -> Iterator[Edit]:
    """Yield the edits of the paths in a test file or a scenario."""
    for name in dict.fromkeys(workflow_names(load(source).root)):  # an alias repeats its anchor
        # An editor also asks about a companion's move, when its paths are already new.
        exists = workspace.files.status(path_from(source, name.value))
        if exists and (path := _respelt(source, name.value, moves)):
            yield set_text(name, path)


def _in_comments(workspace: Workspace, source: Source, moves: Moves) -> Iterator[Edit]:
    """Yield the edits of the comments that name a script's file."""
    from tangle_lang.typescript.script_files import file_comments

    for comment in file_comments(source):
        exists = workspace.files.status(path_from(source, comment[1]))
        if exists and (path := _respelt(source, comment[1], moves)):
            yield Edit(comment.span(1), path)


def _in_settings(project: Project, moves: Moves) -> Iterator[Edit]:
    """Yield the edits of the paths in a configuration."""
    for name, _ in project.named_files:
        if path := _respelt(project.configuration, name.value, moves):
            yield Edit(name.span, compact_json(path))


def _in_patterns(workspace: Workspace, project: Project, moves: Moves) -> Iterator[Edit]:
    """Yield the edits of the patterns that spell out a moving file or folder."""
    for pattern in project.patterns:
        for old, new in moves.items():
            if not (text := _moved_pattern(pattern.value, project, old, new)):
                continue
            # A bare name matches at any depth, and those other files must stay matched.
            matches = matcher([pattern.value.removeprefix("!")])
            others = workspace.dependencies.workflows_around(project.configuration.name)
            staying = (project.relative(each) for each in others if _moved(each, moves) == each)
            kept = [pattern.value] if matches and any(map(matches, staying)) else []
            yield Edit(pattern.span, ", ".join(map(compact_json, [*kept, text])))
            break


def _moved_pattern(pattern: str, project: Project, old: str, new: str) -> str | None:
    """Rewrite a pattern that starts with a moving path, or that is only its name."""
    if not all(project.root in upward(os.path.dirname(each)) for each in (old, new)):
        return None
    before, after = project.relative(old), project.relative(new)
    if "/" not in pattern.rstrip("/"):
        before, after = os.path.basename(before), os.path.basename(after)
    found = re.fullmatch(rf"(!?/?){re.escape(before)}(/.*)?", pattern)
    if not found or before == after:
        return None
    is_anchored = "/" in before and "/" not in after and not found[1].endswith("/")
    escaped = re.sub(r"[][*?\\]|^[!#]", r"\\\g<0>", after)
    return found[1] + "/" * is_anchored + escaped + (found[2] or "")


def _is_folder(workspace: Workspace, path: str) -> bool:
    status = workspace.files.status(path)
    return status is not None and status.kind == "folder"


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


def _respelt(holder: Source, name: str, moves: Moves) -> str | None:
    """Return the path to write in place of one that would no longer lead to its file."""
    folder = os.path.dirname(_moved(holder.name, moves))
    target = _moved(path_from(holder, name), moves)
    if os.path.normpath(os.path.join(folder, name)) == target:
        return None
    return (target if os.path.isabs(name) else relative(target, folder)).replace(os.sep, "/")


def _moved(path: str, moves: Moves) -> str:
    """Return a path's absolute location after the given files and folders have moved."""
    path = os.path.abspath(path)
    old = next((each for each in upward(path) if each in moves), None)
    return moves[old] + path[len(old) :] if old else path
