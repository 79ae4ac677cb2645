"""Decides whether one condition lets through something that another stops."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from tangle_lang.base.values import Json
from tangle_lang.explore.classes import TooManyClassesError, value_classes
from tangle_lang.expressions.conditions import Combination, Comparison, Condition, comparisons_in
from tangle_lang.expressions.tree import Path

Domains = Mapping[Path, Sequence[Json]]
"""All the values that some paths can have, such as the options of a decision."""

ALWAYS = Combination("all", ())
_ANY_VALUES: Domains = {}
_MOST_TRIES = 2000


def all_of(*conditions: Condition | None) -> Condition:
    return Combination("all", tuple(each for each in conditions if each))


def admits_more(
    new: Condition | None, old: Condition | None, domains: Domains = _ANY_VALUES
) -> bool:
    """Tell whether `new` can hold where `old` does not. A condition that is absent always holds."""
    if not old or new == old:
        return False
    return can_hold(all_of(new, Combination("not", (old,))), domains)


def can_hold(condition: Condition, domains: Domains = _ANY_VALUES) -> bool:
    """Search for values that satisfy a condition. If that would take too long, assume some do."""
    tests: dict[Path, list[Comparison]] = {}
    for comparison in comparisons_in(condition):
        tests.setdefault(comparison.path, []).append(comparison)
    try:
        values = {path: domains.get(path) or value_classes(each) for path, each in tests.items()}
    except TooManyClassesError:
        return True
    return _search(condition, values, count())


def _search(condition: Condition | bool, values: Domains, tries: Iterator[int]) -> bool:
    if isinstance(condition, bool):
        return condition
    if next(tries) > _MOST_TRIES:
        return True
    if not (first := next(comparisons_in(condition), None)):
        return _given(condition, None, None) is True
    rest: list[Condition | bool] = []
    for value in values[first.path]:
        if (simpler := _given(condition, first.path, value)) not in rest:
            rest.append(simpler)
    return any(_search(each, values, tries) for each in rest)


def _given(condition: Condition, path: Path | None, value: Json) -> Condition | bool:
    """Return what is left of a condition once one path has a value."""
    if isinstance(condition, Comparison):
        return condition.holds_for(value) if condition.path == path else condition
    combinator = condition.combinator
    parts = [_given(part, path, value) for part in condition.conditions]
    open_parts = tuple(part for part in parts if not isinstance(part, bool))
    if combinator == "not":
        return Combination(combinator, open_parts) if open_parts else not parts[0]
    decisive = combinator == "any"
    if decisive in parts:
        return decisive
    return Combination(combinator, open_parts) if open_parts else not decisive
