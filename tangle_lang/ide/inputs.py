"""Joins the `input` of a `workflow.run` to the `trigger` that its child reads."""

from collections.abc import Iterator

from tangle_lang.base.source import KeyPath, Span
from tangle_lang.ide.file import File
from tangle_lang.semantic.scope import action_at
from tangle_lang.semantic.tree import Action, WorkflowRun
from tangle_lang.syntax.nodes import key_at


def wanted_inputs(file: File, path: KeyPath) -> list[str]:
    """List the keys that the child reads, if a path leads to a mapping in a call's `input`."""
    if WorkflowRun.kind not in path or not (call := action_at(file.program.steps, path)):
        return []
    below = path[len(call.path) :]
    if below[:2] != (WorkflowRun.kind, "input") or not (child := child_of(file, call)):
        return []
    keys = below[2:]
    reads = (each.path for each in child.reads if each.site.scope.place != "delivery")
    near = (each.segments for each in reads if each.root == "trigger")
    following = (each[len(keys) :] for each in near if each[: len(keys)] == keys)
    return list(dict.fromkeys(each[0] for each in following if each and isinstance(each[0], str)))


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
    return file.child(call.child_id) if call.child_id else None
