"""Follows a path to the action that gives its value: into branches, items and child workflows."""

from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.expressions.tree import Segment
from tangle_lang.ide.file import File
from tangle_lang.ide.inputs import child_of
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import Action, Foreach, Parallel, Step


class Origin(NamedTuple):
    workflow: File
    action: Action
    start: int
    """The position of the path's first segment that lies inside the action's output."""


def origins(file: File, read: Read) -> Iterator[Origin]:
    """Yield the step that a path reads, and then each action whose output it goes on into."""
    if read.step and read.first_field is not None and read.path.root != "calls":
        first = Origin(file.subject or file, read.step.action, read.first_field)
        yield from followed(first, read.path.segments)


def followed(first: Origin, segments: tuple[Segment, ...]) -> Iterator[Origin]:
    """Yield an origin, and then each action whose output the rest of a path goes on into."""
    origin: Origin | None = first
    while origin:
        yield origin
        origin = _inner(origin, segments[origin.start :])


def outputs_read(file: File, read: Read) -> list[Origin]:
    """List the outputs that a path may enter first. A step's call may be of any of its actions."""
    if not read.step or read.path.root != "calls":
        return list(origins(file, read))[:1]
    segments, found = read.path.segments, []
    calls = [(file.subject or file, read.step, 2)]
    for child, step, at in steps_of_child_runs(file, read):
        if segments[at + 1 : at + 2] == ("output",):
            found.append(Origin(child, step.action, at + 2))
        calls.append((child, step, at + 3))
    for workflow, step, at in calls:
        if segments[at : at + 1] == ("output",):
            callers = (each for each in step.action.walk() if not each.children)
            found += (Origin(workflow, each, at + 1) for each in callers)
    return found


def steps_of_child_runs(file: File, read: Read) -> Iterator[tuple[File, Step, int]]:
    """Yield each STEP of `calls.ID[0].run.steps.STEP`, with its workflow and its position."""
    segments = read.path.segments
    step, at = read.step if read.path.root == "calls" else None, 2
    while step:
        match segments[at:]:
            case ("run", "steps", str(name), *rest) if step.action.child_id:
                child = file.child_at(read.site.path, step.action.child_id)
            case _:
                return
        if not child or not (step := child.program.step_at.get(name)):
            return
        yield child, step, at + 2
        step, at = step if rest[:1] == ["calls"] else None, at + 5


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
