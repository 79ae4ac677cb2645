"""Tries a few likely values on a condition, which settles most questions without a diagram.

A guess is checked before it is returned. Finding none proves nothing.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice, product

from tangle_lang.base.types import Type
from tangle_lang.base.values import Json
from tangle_lang.expressions.conditions import Comparison, Condition, Term, comparisons_in
from tangle_lang.expressions.evaluator import MISSING, Evaluator
from tangle_lang.expressions.tree import Path, Segment
from tangle_lang.solver.samples import exact_samples, text_samples

_MOST_WAYS = 32
_LONGEST_LIST = 1000
_FRACTION_STEP = 0.01

Roots = dict[str, Json]


def guess(condition: Condition, shape: Type, start: Roots) -> Roots | None:
    """Guess values that have a type and satisfy a condition, by changing a few of `start`.

    Return None if no guess works.
    """
    if needs_a_long_list(condition):
        return None
    ways = ways_to_hold(condition)
    if start and len(ways) > 1:
        ways.sort(key=lambda terms: sum(not _meets(start, [each]) for each in terms))
    for terms in ways:
        roots = _repaired(start, terms, shape)
        if roots is not None and _meets(roots, terms) and shape.admits(roots):
            return roots
    return None


def ways_to_hold(condition: Condition, negated: bool = False) -> list[list[Term]]:
    """List the first few sets of terms, each of which is enough for a condition to hold."""
    if isinstance(condition, Comparison):
        return [[Term(condition, negated, decisive=True)]]
    combinator, members = condition
    parts = [ways_to_hold(part, negated != (combinator == "not")) for part in members]
    if (combinator == "all") != negated:
        return [list(chain(*each)) for each in islice(product(*parts), _MOST_WAYS)]
    return list(islice(chain(*parts), _MOST_WAYS))


def needs_a_long_list(condition: Condition) -> bool:
    """Tell whether a path has an index so high that no example should be built for it."""
    segments = (segment for each in comparisons_in(condition) for segment in each.path.segments)
    return any(isinstance(each, int) and each >= _LONGEST_LIST for each in segments)


def with_value(owner: Json, segments: Sequence[Segment], value: Json) -> Json:
    """Copy `owner` with a value at a path, or with none for `MISSING`. `[]` counts as `[0]`."""
    if not segments:
        return value
    first, rest = segments[0], segments[1:]
    if isinstance(first, str):
        fields = owner if isinstance(owner, dict) else {}
        fields = fields | {first: with_value(fields.get(first), rest, value)}
        return {name: each for name, each in fields.items() if each is not MISSING}
    items, at = owner if isinstance(owner, list) else [], first or 0
    item = with_value(items[at] if at < len(items) else None, rest, value)
    if item is MISSING:
        return items[:at]
    return [*items[:at], *[item] * max(at + 1 - len(items), 1), *items[at + 1 :]]


def _meets(roots: Roots, terms: list[Term]) -> bool:
    """Tell whether the values satisfy every term."""
    holds = Evaluator(roots).holds
    return all(holds(each.comparison) != each.negated for each in terms)


def _repaired(roots: Roots, terms: list[Term], shape: Type) -> Roots | None:
    """Return the roots changed to satisfy the terms, or None.

    It changes one value at a time, inner values first, and never backtracks.
    """
    by_place: dict[tuple[Segment, ...], list[Term]] = defaultdict(list)
    for term in terms:
        by_place[_place(term.comparison.path)].append(term)
    for place in sorted(by_place, key=len, reverse=True):
        if _meets(roots, own := by_place[place]):
            continue
        if not (wanted := _type_at(shape, place)):
            return None
        old = Evaluator(roots).read(Path(str(place[0]), place[1:]))
        values = (v for v in _candidates(own, old, wanted) if v is MISSING or wanted.admits(v))
        changed = (with_value(roots, place, each) for each in values)
        if (found := next((each for each in changed if _meets(each, own)), None)) is None:
            return None
        roots = found
    return roots


def _place(path: Path) -> tuple[Segment, ...]:
    """Return a path's root and segments, up to the list that a projection goes through."""
    whole = (path.root, *path.segments)
    return whole[: whole.index(None)] if None in whole else whole


def _type_at(shape: Type | None, place: Sequence[Segment]) -> Type | None:
    """Return the type at a path within a type, or None."""
    for segment in place:
        shape = shape and (
            shape.field(segment) if isinstance(segment, str) else shape.element(segment)
        )
    return shape


def _candidates(terms: list[Term], old: Json, wanted: Type) -> Iterator[Json]:
    """Yield values for one place, starting with those that a person would pick."""
    asked = [each.comparison for each in terms if not each.negated]
    searches = [each for each in asked if each.op == "contains" or None in each.path.segments]
    if searches:
        yield from _holding(searches, old)
    for _, op, value in asked:
        if op == "truthy":
            yield True
        elif op in ("gt", "lt") and isinstance(value, float):
            yield round(value + (_FRACTION_STEP if op == "gt" else -_FRACTION_STEP), 10)
        elif op in ("eq", "gte", "lte"):
            yield value
    yield from wanted.constants or wanted.values or ()
    comparisons = [each.comparison for each in terms]
    if isinstance(old, str) and all(each.op != "in" for each in asked):
        yield from text_samples(comparisons)
    yield from exact_samples(comparisons)
    yield from text_samples(comparisons)


def _holding(searches: list[Comparison], old: Json) -> Iterator[Json]:
    """Yield texts and lists that hold all that is sought, with and without the old value."""
    elements = list(map(_sought, searches))
    if isinstance(old, list):
        yield [*old, *elements]
        yield elements
    if all(isinstance(each, str) for each in elements):
        if isinstance(old, str):
            yield " ".join([old, *elements])
        yield "\n".join(elements)
    yield elements


def _sought(search: Comparison) -> Json:
    """Return a list element or a part of a text that would satisfy a search."""
    below = search.path.segments[len(_place(search.path)) :]
    return with_value(None, below, search.value if search.op == "contains" else True)
