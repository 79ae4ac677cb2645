"""What is true of a step's output, and of its parts, once it has ended in some way."""

from tangle_lang.base.types import ANY, Type, exactly, record
from tangle_lang.explore import demands
from tangle_lang.explore.state import PART_WAYS, State, StepState
from tangle_lang.semantic.endings import Ending
from tangle_lang.solver.logic import TRUE, Formula, all_of, any_of
from tangle_lang.solver.values import SymbolicValue

_SKIPPED = exactly({"status": "skipped"})


def typed(value: SymbolicValue | None, shape: Type, likely: bool) -> Formula:
    """Make the formula that a value has a sure type, and with `likely` its likely type too."""
    if not value:
        return TRUE
    return value.within(shape.sure) & (value.within(shape, likely=True) if likely else TRUE)


def output_of(state: State, own: StepState, ending: Ending, likely: bool) -> Formula:
    """Make the formula for what is true of a step's output after some ending."""
    if own.parts and ending.way != "refused":
        return _fan_out(state, own, ending, likely)
    known = typed(own.value, ending.output, likely) & all_of(each.equals(0) for each in own.parts)
    if ending.way != "output":
        return known
    expected = state.expectations[own.step.index] if likely else None
    return known & state.may_hold(demands.awaited(own.action)) & state.may_hold(expected)


def result_of(ending: Ending) -> Type:
    """Return the type of the entry that a branch or an item leaves in its fan-out's output."""
    fields = {"status": exactly("succeeded"), "output": ending.output}
    return ending.output if ending.is_failure else record(fields, required=fields)


def _fan_out(state: State, own: StepState, ending: Ending, likely: bool) -> Formula:
    """Make the formula for a fan-out's parts and output after some ending.

    A fan-out fails only if it has parts, and all of them fail.
    """
    positions = range(len(own.parts))
    parts = all_of(_part(state, own, at, likely) for at in positions)
    all_fail = own.has_part(0) & all_of(own.has_part(at).imp(_fails(own, at)) for at in positions)
    if ending.is_failure:
        return parts & all_fail & typed(own.value, ending.output, likely)
    lengths = {n: own.count.equals(n) for n in range(len(own.counts))} or {len(own.parts): TRUE}
    shapes = (
        has_length & own.value.within(_results(own.results_key, length))
        for length, has_length in lengths.items()
    )
    return parts & ~all_fail & any_of(shapes)


def _results(key: str, length: int) -> Type:
    """Build an object type whose one required key holds a list of fixed length."""
    return record({key: Type(["array"], positions=(ANY,) * length)}, required=[key])


def _part(state: State, own: StepState, at: int, likely: bool) -> Formula:
    """Make the formula for how one branch or item has ended, and for its result."""
    child = min(at, len(own.skips) - 1)
    way, result = own.parts[at], own.value.at((own.results_key, at))
    ends = any_of(
        way.equals(PART_WAYS.index(each.way)) & typed(result, result_of(each), likely)
        for each in state.outline.endings[own.action.children[child]]
    )
    is_skipped = way.equals(PART_WAYS.index("skipped")) & typed(result, _SKIPPED, likely)
    return own.has_part(at).ite(own.skips[child].equals(0).ite(ends, is_skipped), way.equals(0))


def _fails(own: StepState, at: int) -> Formula:
    """Return the formula that a branch or item fails without its error being absorbed."""
    is_absorbed = own.action.children[min(at, len(own.skips) - 1)].on_error == "continue"
    return own.parts[at].among([] if is_absorbed else [PART_WAYS.index("error")])
