"""The conditions that a model must be able to judge, besides the workflow's guards and `if`s."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from tangle_lang.expressions.conditions import (
    UNDECIDABLE,
    Combination,
    Comparison,
    Condition,
    comparisons_in,
    negation,
)
from tangle_lang.expressions.tree import Path, Segment
from tangle_lang.model.limits import MAX_ITEMS
from tangle_lang.semantic.attempts import allowance_of
from tangle_lang.semantic.endings import Ending
from tangle_lang.semantic.lists import has_items
from tangle_lang.semantic.tree import Action, Foreach, Program, WaitEvent

Segments = tuple[Segment, ...]


class DataPlace(NamedTuple):
    """Where a path leads."""

    step: int | None
    """None for the trigger."""
    segments: Segments


def place_of(path: Path, program: Program) -> DataPlace | None:
    """Return where a path leads, or None if the search does not follow it, as with `state`."""
    if path.root == "trigger":
        return DataPlace(None, path.segments)
    step = program.step_read_by(path) if path.root == "steps" else None
    return DataPlace(step.index, path.segments[1:]) if step else None


def items_to_tell_apart(program: Program, tests: Sequence[Comparison]) -> dict[int, int]:
    """Count, for the step of each `foreach`, the items that show all that any number of them can.

    Loops get the same number if they go over one list, or one goes over the results of another.
    """
    quoted = (
        Comparison(each.path, "exists") for each in program.references() if not each.comparison
    )
    reads: dict[int, list[Comparison]] = defaultdict(list)
    for test in (*tests, *quoted):
        if step := program.step_read_by(test.path):
            reads[step.index].append(test)
    loops = [step.action for step in program.steps if isinstance(step.action, Foreach)]
    counts = {loop.step.index: _items_needed(loop, reads[loop.step.index]) for loop in loops}
    groups: list[set[Hashable]] = []
    for loop in loops:
        own = {loop.step.index, *_lists_of(loop, program)}
        tied = (each for each in groups if each & own)
        groups = [own.union(*tied), *(each for each in groups if not each & own)]
    members = ([at for at in counts if at in group] for group in groups)
    return {at: max(counts[each] for each in own) for own in members for at in own}


def _items_needed(loop: Foreach, reads: Sequence[Comparison]) -> int:
    """Count the items that paths name, and one to pass each search, to succeed and to fall back."""
    named, searches = 0, set()
    for test in reads:
        index = test.path.segments[2] if len(test.path.segments) > 2 else None
        if isinstance(index, int):
            named = max(named, (index + 1) * (index < MAX_ITEMS))
        elif isinstance(test.value, list | dict) and test.op in ("eq", "neq"):
            named = max(named, len(test.value) if isinstance(test.value, list) else MAX_ITEMS)
        elif test.op in ("contains", "truthy"):
            searches.add(str(test))
    falls_back = any(each.fallback for each in loop.children)
    return min(named + len(searches) + 1 + falls_back, MAX_ITEMS)


def _lists_of(loop: Foreach, program: Program) -> Iterator[Hashable]:
    """Yield the place of each list that a loop may go over, or the step if that is a loop too."""
    for test in comparisons_in(has_items(loop, range(1))):
        if place := place_of(test.path, program):
            keys = tuple(takewhile(lambda each: isinstance(each, str), place.segments))
            yield place.step if _reads_a_loop(test.path, program) else (place.step, keys)


def item_counts(loop: Foreach, most: int, program: Program) -> list[Condition]:
    """Make the condition for each number of items up to `most`, which stands for any more too."""
    counts = [*(range(each, each + 1) for each in range(most)), range(most, MAX_ITEMS + 1)]
    conditions = [has_items(loop, each) for each in counts]
    paths = (test.path for each in conditions for test in comparisons_in(each))
    indices = (path.segments[-1] for path in paths if _reads_a_loop(path, program))
    if any(isinstance(each, int) and most <= each < MAX_ITEMS for each in indices):
        return [UNDECIDABLE] * len(counts)  # It skips some results, of which the model has few.
    return conditions


def awaited(action: Action) -> Condition | None:
    """Turn a wait's `match` into a condition on the output that it gives, or return None."""
    if not isinstance(action, WaitEvent) or not action.match:
        return None
    envelope = ("payload",) if "source" in action.config else ()

    def on_output(condition: Condition) -> Condition:
        """Rewrite a condition on an awaited event as one on the waiting step's output."""
        if isinstance(condition, Combination):
            return condition._replace(conditions=tuple(map(on_output, condition.conditions)))
        segments = condition.path.segments
        if segments[: len(envelope)] != envelope or "${" in str(condition.value):
            return UNDECIDABLE
        path = Path("steps", (action.step.index, *segments[len(envelope) :]))
        return condition._replace(path=path)

    return on_output(action.match)


def expectations(
    action: Action, endings: Sequence[Ending], read: set[Segments], program: Program
) -> Iterator[Condition]:
    """Yield what is likely of an action's output beyond its type, for fields that are `read`."""
    step, cap = action.step.index, program.max_run_cost_usd
    if ("status",) in read and "status" not in endings[0].output.fields:
        yield negation(Comparison(Path("steps", (step, "status")), "eq", "failed"))
    if ("costUsd",) in read and cap and allowance_of(action).reports_cost:
        yield negation(Comparison(Path("steps", (step, "costUsd")), "gte", cap))


def _reads_a_loop(path: Path, program: Program) -> bool:
    """Tell whether a path reads a `foreach` step."""
    step = program.step_read_by(path)
    return bool(step and isinstance(step.action, Foreach))
