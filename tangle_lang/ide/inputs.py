"""Joins the `input` of a `workflow.run` to the `trigger` that its child reads."""

from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.source import KeyPath, Span
from tangle_lang.ide.file import File
from tangle_lang.semantic.scope import action_at
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import Action, WorkflowRun
from tangle_lang.syntax.nodes import key_at, locate


class Passed(NamedTuple):
    """A place in a call's `input`."""

    child: File
    keys: KeyPath
    """Its path below `input`."""

    @property
    def reads(self) -> list[Read]:
        """List the child's reads of it, and of what it holds."""
        return [
            read
            for read in trigger_reads(self.child)
            if tuple(each or 0 for each in read.path.segments[: len(self.keys)]) == self.keys
        ]


def trigger_reads(workflow: File) -> Iterator[Read]:
    """Yield the reads of what starts a workflow, and not of a delivery that it waits for."""
    for read in workflow.reads:
        if read.path.root == "trigger" and read.site.scope.place != "delivery":
            yield read


def input_key_at(file: File, offset: int) -> Passed | None:
    """Return the key at an offset, if it is one that a parent passes to a known child."""
    path, node = locate(file.document.root, offset)
    is_key = file.kind == "workflow" and path and node is key_at(file.document.root, path)
    passed = passed_at(file, path) if is_key else None
    return passed if passed and passed.keys else None


def passed_at(file: File, path: KeyPath) -> Passed | None:
    """Return the child workflow and the input keys passed to it at a path, or None."""
    if WorkflowRun.kind not in path or not (call := action_at(file.program.steps, path)):
        return None
    below = path[len(call.path) :]
    if below[:2] != (WorkflowRun.kind, "input") or not (child := child_of(file, call)):
        return None
    return Passed(child, below[2:])


def passed_inputs(child: File, keys: KeyPath) -> Iterator[tuple[File, Span]]:
    """Yield each place where a parent passes what the child reads as `trigger` and these keys."""
    for parent in child.dependents() if child.typer.inputs else ():
        for call in parent.program.actions if parent.kind == "workflow" else ():
            called = child_of(parent, call)
            config = parent.analysis.source_map[call].config
            if (
                called
                and called.identity == child.identity
                and (key := key_at(config, ("input", *keys)))
            ):
                yield parent, key.span


def child_of(file: File, call: Action) -> File | None:
    """Return the file of the child workflow that an action runs, or None."""
    return file.child(call.child_id) if call.child_id else None
