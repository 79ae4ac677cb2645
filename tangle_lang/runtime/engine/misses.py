"""Finds the call whose output a path reads, and where that output came from."""

from tangle_lang.expressions.tree import Path, Segment
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.runtime.results import Call, Origin, Run, StepResult, Visit
from tangle_lang.semantic.tree import IntegrationInvoke

_Segments = tuple[Segment, ...]


def source_of(path: Path, run: Run) -> tuple[CallId, Origin | None] | None:
    """Return the id and origin of the successful call whose output a path reads, or None."""
    if path.root not in ("steps", "history") or not path.segments:
        return None
    if not (step := _step(run, path.segments[0])):
        return None
    rest = path.segments[1:]
    visits = [visit for visit in step.timeline if visit.ended is not None]
    if path.root == "steps":
        return _source_in(visits[-1], rest) if visits else None
    visits = [visit for visit in visits if visit.ran]
    if rest and isinstance(rest[0], int) and rest[0] < len(visits):
        return _source_in(visits[rest[0]], rest[1:])
    return None


def _step(run: Run, name: Segment) -> StepResult | None:
    """Look up a step's result by id or index, or return None."""
    if isinstance(name, int):
        return list(run.steps.values())[name] if name < len(run.steps) else None
    return run.steps.get(name) if name else None


def _source_in(visit: Visit, rest: _Segments) -> tuple[CallId, Origin | None] | None:
    """Return the id and origin of the successful call behind a path into a visit's output."""
    calls = visit.calls
    if calls and calls[0].id.part is not None:  # It is a fan-out, read as `branches[1].output`.
        calls = [call for call in calls if rest[1:3] == (call.id.part, "output")]
    if not calls or calls[-1].status != "succeeded":
        return None
    call = calls[-1]
    return call.id, "placeholder" if _reads_unmocked_tool(call, rest) else call.origin


def _reads_unmocked_tool(call: Call, rest: _Segments) -> bool:
    """Tell whether a path reads the output of an unmocked tool inside a child.

    Nothing is known of such an output, so the child is not to blame.
    """
    step = call.child and rest[:1] == ("steps",) and rest[1:] and _step(call.child, rest[1])
    inner = step.calls[-1:] if step else []
    return any(
        each.origin == "placeholder" and each.kind == IntegrationInvoke.kind for each in inner
    )
