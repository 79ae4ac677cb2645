"""Decides a condition exactly, with decision diagrams. Importing it is slow and starts threads."""

from tangle_lang.base.types import ANY, Type
from tangle_lang.base.values import Json
from tangle_lang.expressions.conditions import Condition, comparisons_in, with_paths
from tangle_lang.solver import logic
from tangle_lang.solver.examples import TypeBounds, example
from tangle_lang.solver.logic import Formula
from tangle_lang.solver.values import SymbolicValue, rooted, standalone


def solution(condition: Condition, shape: Type, start: dict[str, Json]) -> dict[str, Json] | None:
    """Find roots of some type that satisfy a condition, or None if none can."""
    roots, possible = _encoded(condition, shape, start)
    likely = possible & roots.within(shape, likely=True)
    assignment = logic.pick(likely) or logic.pick(possible)
    logic.collect_garbage()
    return example(roots, assignment, TypeBounds(shape, ANY), start) if assignment else None


def never_holds(condition: Condition, shape: Type) -> bool:
    """Tell whether it can be proved that no roots of some type satisfy a condition."""
    try:
        return not _encoded(condition, shape, {})[1].satisfiable()
    except logic.TooComplexError:
        return False
    finally:
        logic.collect_garbage()


def _encoded(
    condition: Condition, shape: Type, start: dict[str, Json]
) -> tuple[SymbolicValue, Formula]:
    """Return the symbolic roots, and the formula that they have the type and meet the condition."""
    whole = with_paths(condition, lambda path: rooted((path.root, *path.segments)))
    roots = standalone(comparisons_in(whole), start)
    return roots, roots.holds(whole) & roots.within(shape)
