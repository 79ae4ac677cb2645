"""Answers whether a condition can hold, and finds the values on which it does."""

from collections.abc import Mapping

from tangle_lang.base.types import ANY, Type, record
from tangle_lang.base.values import Json
from tangle_lang.expressions.conditions import Condition, comparisons_in, with_paths
from tangle_lang.solver import logic
from tangle_lang.solver.examples import Bounds, example
from tangle_lang.solver.values import rooted, standalone

_UNTYPED: Mapping[str, Type] = {}


def solve(
    condition: Condition, types: Mapping[str, Type] = _UNTYPED, start: Json = None
) -> dict[str, Json] | None:
    """Find values for the roots of a condition that make it hold, or None if none can.

    `types` has the types of the roots, and the result stays as close to `start` as it can. None is
    a proof. Values are not: for a few tangled conditions on one list, they do not satisfy it.
    """
    whole = with_paths(condition, lambda path: rooted((path.root, *path.segments)))
    roots = standalone(comparisons_in(whole), start or {})
    shape = record(types, "open", required=types)
    possible = roots.holds(whole) & roots.within(shape)
    likely = possible & roots.within(shape, likely=True)
    assignment = logic.pick(likely) or logic.pick(possible)
    logic.collect_garbage()
    return example(roots, assignment, Bounds(shape, ANY), start or {}) if assignment else None


def can_hold(condition: Condition, types: Mapping[str, Type] = _UNTYPED) -> bool:
    """Tell whether some values of the roots satisfy a condition. If in doubt, it says yes."""
    try:
        return solve(condition, types) is not None
    except logic.TooComplexError:
        return True
