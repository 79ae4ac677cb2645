"""Follows a path to the action that gives its value: into branches, items and child workflows."""

from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.expressions.tree import Segment
from tangle_lang.ide.file import File
from tangle_lang.ide.inputs import child_of
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import Action, Foreach, Parallel


class Origin(NamedTuple):
    workflow: File
    action: Action
    start: int
    """The position of the path's first segment that lies inside the action's output."""


def origins(file: File, read: Read) -> Iterator[Origin]:
    """Yield the step that a path reads, and then each action whose output it goes on into."""
    workflow, first = file.subject or file, read.first_field
    if not read.step or first is None or read.path.root == "calls":
        return
    origin: Origin | None = Origin(workflow, read.step.action, first)
    while origin:
        yield origin
        origin = _inner(origin, read.path.segments[origin.start :])


def origin_of(file: File, read: Read, position: int) -> Origin | None:
    """Return the innermost action whose output holds the segment at a position."""
    holders = [each for each in origins(file, read) if each.start <= position]
    return holders[-1] if holders else None


def _inner(origin: Origin, segments: tuple[Segment, ...]) -> Origin | None:
    """Follow a path into a child workflow, branch or loop body, to the action behind it."""
    workflow, action, start = origin
    children = action.children
    match segments:
        case ("steps", int(index), *_) if child := child_of(workflow, action):
            if step := child.program.step_at.get(index):
                return Origin(child, step.action, start + 2)
        case ("branches", int(index), "output", *_) if action.is_written_as(Parallel):
            return Origin(workflow, children[index], start + 3) if index < len(children) else None
        case ("items", _, "output", *_) if action.is_written_as(Foreach) and children:
            return Origin(workflow, children[0], start + 3)
    return None
