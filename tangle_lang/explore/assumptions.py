"""Finds the runs that a property's `given` excludes, and suggests one for a rare value."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tangle_lang.base.types import Type
from tangle_lang.base.values import Json
from tangle_lang.explore.demands import place_of
from tangle_lang.explore.events import START, ModelEvent, ends_of
from tangle_lang.explore.finder import SearchResult
from tangle_lang.explore.goals import On
from tangle_lang.expressions.conditions import Condition, comparisons_in, negation
from tangle_lang.expressions.evaluator import MISSING, Evaluator
from tangle_lang.expressions.tree import Path
from tangle_lang.runtime.results import brief
from tangle_lang.semantic.endings import FAILURES, SUCCESSES
from tangle_lang.semantic.tree import Program
from tangle_lang.solver.examples import unlikely_parts

_OF_A_FAILURE = (("status",), ("error",))


class Surprise(NamedTuple):
    """A value that the sure facts allow, and the likely ones do not."""

    path: Path
    value: Json
    given: Json
    """A condition, as users write it, that rules the value out."""

    def __str__(self) -> str:
        return f"`{self.path}` is {brief(self.value)}"


def ruled_out_by(condition: Condition, program: Program) -> On:
    """Make the moment at which a run breaks an assumption.

    An assumption is judged whenever the trigger or a step that it reads gives its value, once all
    such steps have one. A failure counts only if the assumption reads its `status` or `error`.
    """
    groups = _groups_of(condition, program)
    events = [event for group in groups for event in group] or [START]
    return On(events, negation(condition), after=groups)


def meeting(condition: Condition, program: Program) -> On:
    """Make a moment at which an assumption is judged, and holds."""
    return ruled_out_by(condition, program)._replace(when=condition)


def _groups_of(condition: Condition, program: Program) -> list[list[ModelEvent]]:
    """List, for each step that a condition reads, the endings after which it has a value."""
    ways: dict[int, set[str]] = {}
    for each in comparisons_in(condition):
        if (place := place_of(each.path, program)) and place.step is not None:
            failures = FAILURES if place.segments in _OF_A_FAILURE else ()
            ways.setdefault(place.step, set()).update(SUCCESSES, failures)
    return [ends_of(program.steps[at], sorted(own)) for at, own in ways.items()]


def surprises_in(answer: SearchResult, program: Program) -> Iterator[Surprise]:
    """Yield the unlikely values of a run that was found, where a condition can rule them out."""
    for writer, move in answer.unlikely:
        if move.transition.kind not in ("start", "finish"):
            continue
        symbolic, shape, value = writer.value_after(move)
        step = move.transition.step
        root = Path("trigger", ()) if step is None else Path("steps", (program.steps[step].id,))
        for segments, likely in unlikely_parts(symbolic, move.state, shape):
            path = Path(root.root, (*root.segments, *segments))
            found = Evaluator({"value": value}).read(Path("value", segments))
            if given := _excluding(str(path), found, likely):
                yield Surprise(path, found, given)


def _excluding(path: str, found: Json, likely: Type | None) -> Json:
    """Write the plainest condition that holds of a likely type and not of a value, if one does."""
    if likely is None:
        return {"not": {"path": path, "op": "exists"}}
    if likely.values and likely.kinds == {"string"}:
        return {"path": path, "op": "in", "value": list(likely.values)}
    tests = [_kind_test(path, kind) for kind in sorted(likely.kinds - {"null"})]
    if tests and None not in tests and "null" not in likely.kinds:
        return tests[0] if len(tests) == 1 else {"any": tests}
    return {"path": path, "op": "exists"} if found is MISSING or found is None else None


def _kind_test(path: str, kind: str) -> Json:
    """Write a condition that only values of one kind meet. An ordering takes no other kind."""
    tests: dict[str, Sequence[tuple[str, Json]]] = {
        "string": [("gte", "")],
        "number": [("gte", 0), ("lt", 0)],
        "boolean": [("in", [True, False])],
    }
    written = [{"path": path, "op": op, "value": value} for op, value in tests.get(kind, ())]
    return {"any": written} if written[1:] else next(iter(written), None)
