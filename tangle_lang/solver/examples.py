"""Turns an assignment of a symbolic value back into JSON."""

from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.types import ANY, Type
from tangle_lang.base.values import Json
from tangle_lang.expressions.conditions import Condition, negation
from tangle_lang.expressions.evaluator import MISSING
from tangle_lang.expressions.tree import Segment
from tangle_lang.solver import logic
from tangle_lang.solver.logic import Assignment
from tangle_lang.solver.samples import OTHER_TEXT
from tangle_lang.solver.values import SymbolicValue, ValueClass


class TypeBounds(NamedTuple):
    """The type that a value should have, and the one that it must have."""

    likely: Type | None = ANY
    sure: Type | None = ANY

    def part(self, segment: str | int) -> "TypeBounds":
        """Return the types of a field or an element."""
        if isinstance(segment, str):
            return TypeBounds(*(each and each.field(segment) for each in self))
        return TypeBounds(*(each and each.element(segment) for each in self))

    def rank(self, value: Json) -> tuple[bool, ...]:
        """Return a sort key: first what both types admit, then what the sure one does."""
        if value is MISSING:
            return False, True
        return tuple(not (each and each.admits(value)) for each in (self.sure, self.likely))


def example(
    value: SymbolicValue, assignment: Assignment, bounds: TypeBounds, start: Json = MISSING
) -> Json:
    """Return a value that agrees with an assignment, changing `start` as little as possible.

    It may be `MISSING`.
    """
    if assignment.agrees_with(value.encode(start)):
        return start
    listed = (each for t in bounds if t for each in t.constants or t.values or ())
    own = next((c for c in value.classes if assignment[c.flag]), value.classes[0])
    candidates = [*listed, *_members(value, own, assignment, bounds, start)]
    agreeing = [each for each in candidates if assignment.agrees_with(value.encode(each))]
    return min(agreeing or candidates[-1:], key=bounds.rank)


def unlikely_parts(
    value: SymbolicValue, assignment: Assignment, shape: Type | None, optional: bool = False
) -> Iterator[tuple[tuple[Segment, ...], Type | None]]:
    """Yield the innermost paths at which an assignment breaks a likely type, with their types."""
    if assignment.satisfies(value.within(shape, optional, likely=True)):
        return
    kind = next((each.kind for each in value.classes if assignment[each.flag]), None)
    parts: list[tuple[Segment, SymbolicValue, Type | None, bool]] = []
    if shape and kind == "object" and kind in shape.kinds:
        fields = value.fields.items()
        parts += ((k, v, shape.field(k), value.is_optional(k, shape, True)) for k, v in fields)
    elif shape and kind == "array" and kind in shape.kinds:
        length = value.lengths[assignment[value.length]]
        parts += (
            (at, v, shape.element(at), False) for at, v in value.elements.items() if at < length
        )
    found = [
        ((segment, *path), inner)
        for segment, part, own, may_miss in parts
        for path, inner in unlikely_parts(part, assignment, own, may_miss)
    ]
    yield from found or [((), shape)]


def _members(
    value: SymbolicValue, own: ValueClass, assignment: Assignment, bounds: TypeBounds, start: Json
) -> list[Json]:
    """Return candidate values of one class that follow an assignment."""
    if own.kind == "object":
        fields = dict(start) if isinstance(start, dict) else {}
        for name, part in value.fields.items():
            fields[name] = example(part, assignment, bounds.part(name), fields.get(name, MISSING))
        kept = {name: each for name, each in fields.items() if each is not MISSING}
        return [kept, {**kept, "other": 1}] if value.class_of(kept) is not own else [kept]
    if own.kind == "array":
        return [_list(value, assignment, bounds, start if isinstance(start, list) else [])]
    if own.kind == "string":
        found = [s.needle for s in value.searches.values() if s.needle and assignment[s.flag]]
        longest = [each for each in found if not any(each in o and each != o for o in found)]
        alone = ["\n".join(longest)] if longest else []
        return [*alone, *("\n".join((each, *longest)) for each in own.samples)]
    return own.samples


def _list(
    value: SymbolicValue, assignment: Assignment, bounds: TypeBounds, start: list[Json]
) -> list[Json]:
    """Build a list with the length, elements and search results that an assignment gives."""
    tests = [(assignment[s.flag], s.element) for s in value.searches.values()]
    avoided = [negation(test) for is_found, test in tests if not is_found]
    inner = TypeBounds(*(each and value.other_elements(each) for each in bounds))
    model = start[-1] if start else MISSING
    sought = [_element(value, [test, *avoided], inner, model) for found, test in tests if found]
    filler = _element(value, avoided, inner, model)
    fixed = next((len(t.positions) for t in bounds if t and t.positions), 0)
    least = max(value.lengths[assignment[value.length]], fixed)
    values: list[Json] = []
    while len(values) < least or sought:
        at = len(values)
        if part := value.elements.get(at):
            old = start[at] if at < len(start) else model
            values.append(example(part, assignment, bounds.part(at), old))
        else:
            values.append(sought.pop(0) if sought else filler)
    return [None if each is MISSING else each for each in values]


def _element(value: SymbolicValue, tests: list[Condition], bounds: TypeBounds, start: Json) -> Json:
    """Make an element that passes some tests, or as many of the first ones as it can."""
    element = value.any_element
    allowed = element.within(bounds.sure if bounds.sure and bounds.sure.kinds else ANY)
    wishes = [*map(element.holds, tests), element.within(bounds.likely, likely=True)]
    for wish in [*wishes, element.equal_to(OTHER_TEXT if start is MISSING else start)]:
        allowed = allowed & wish if logic.can_both_hold(allowed, wish) else allowed
    assignment = logic.pick(allowed)
    assert assignment
    return example(element, assignment, bounds, start)
