"""A JSON value as variables: just enough of them to decide some comparisons on it.

The value is in exactly one *class*. A class is a set of samples that the comparisons cannot tell
apart, or a text that equals no constant, or an object, or a list with elements. The fields and
elements that the comparisons read are symbolic values in turn, so independent parts add variables
and never multiply cases. Each real value has an assignment under which every comparison comes out
as it does on that value. A few assignments stand for no real value.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

from tangle_lang.base.types import ANY, Type, union
from tangle_lang.base.values import KIND_OF, Json, Kind, compact_json, same
from tangle_lang.expressions.conditions import (
    Combination,
    Comparison,
    Condition,
    comparisons_in,
    negation,
)
from tangle_lang.expressions.evaluator import MISSING, Evaluator
from tangle_lang.expressions.tree import Path, Segment
from tangle_lang.solver import logic
from tangle_lang.solver.logic import FALSE, TRUE, Formula, Variable, all_of, any_of, constant
from tangle_lang.solver.ordering import Link
from tangle_lang.solver.samples import exact_samples, expected_kinds, text_samples

_ROOT = "value"
_SOME_OBJECT, _SOME_LIST = {"\0": None}, [{"\0": None}]
"""They equal no constant, so a comparison on one comes out as on any other object or list."""


def rooted(segments: Iterable[Segment]) -> Path:
    """Make a path that counts from a symbolic value, or from the value that `holds_on` is given."""
    return Path(_ROOT, tuple(segments))


def holds_on(condition: Condition, value: Json) -> bool:
    """Tell whether a condition with `rooted` paths holds on a value."""
    return Evaluator({_ROOT: value}).holds(condition)


def key_of(comparison: Comparison) -> Hashable:
    """Return a hashable key for a comparison. Its value may be a list, which has no hash."""
    return comparison.path, comparison.op, compact_json(comparison.value)


class ValueClass(NamedTuple):
    """A set of values that the comparisons cannot tell apart, with the flag that selects it."""

    flag: Variable
    samples: list[Json]
    kind: Kind | None = None
    """Set for a text, an object or a list whose parts vary. Its samples only stand in for it."""


class Containment(NamedTuple):
    """A search for a part of a text or an element of a list, such as `contains` makes."""

    flag: Variable
    """Whether a text has the part, or a list has such an element among those that no path names."""
    element: Condition
    needle: str | None


class SymbolicValue:
    """A JSON value as solver variables, made for some comparisons with `rooted` paths.

    Its variables must be allocated before use.
    """

    def __init__(self, comparisons: Iterable[Comparison]) -> None:
        self.comparisons = list({key_of(each): each for each in comparisons}.values())
        self.may_be_absent = False
        """Whether it is likely to be missing at times, though a likely type lists it."""
        self.searches = {key_of(c): s for c in self.comparisons if (s := _search_of(c))}
        tests = (each.element for each in self.searches.values())
        self._of_any_element = [each for test in tests for each in comparisons_in(test)]
        below: dict[Segment, list[Comparison]] = defaultdict(list)
        for each in self.comparisons:
            if each.path.segments:
                below[each.path.segments[0]].append(_below(each))
            for at, test in enumerate(_spelt_out(each)):
                below[at] += comparisons_in(test)
                below.setdefault(at + 1, [])
        self.fields = {k: SymbolicValue(own) for k, own in below.items() if isinstance(k, str)}
        self.elements = {
            at: SymbolicValue([*below[at], *self._of_any_element])
            for at in sorted(key for key in below if isinstance(key, int))
        }
        self.lengths = sorted({1, *(at + 1 for at in self.elements)})
        """The least length of each class of lists. `length` is a position in this."""
        self.length = Variable(len(self.lengths))
        self._exact: dict[Hashable, ValueClass] = {}
        self._texts: dict[Hashable, ValueClass] = {}
        self._object = ValueClass(Variable(), [_SOME_OBJECT], "object")
        self._list = ValueClass(Variable(), [_SOME_LIST], "array")
        self.classes = self._classes()
        """The plainest come first."""
        self._formulas: dict[Hashable, Formula] = {}

    def links(self) -> Iterator[Link]:
        """Yield the pairs of parts and variables that should stand close in a diagram."""
        flags = [each.flag for each in reversed(self.classes)]
        flags += (each.flag for each in self.searches.values())
        yield from (Link(self, each) for each in (*flags, self.length))
        for part in (*self.fields.values(), *self.elements.values()):
            yield Link(self, part)
            yield from part.links()

    def lists(self) -> Iterator["SymbolicValue"]:
        """Yield the value and its parts that have elements which are read, the innermost first."""
        for part in (*self.fields.values(), *self.elements.values()):
            yield from part.lists()
        if self.elements:
            yield self

    def variables(self) -> list[Variable]:
        """List the solver variables that encode this value."""
        return [each for _, each, _ in self.links() if isinstance(each, Variable)]

    def anchors(self, comparison: Comparison) -> list[Hashable]:
        """Find the variables that only such a comparison needs, or else the part that it reads."""
        if part := self._part_read_by(comparison):
            return part.anchors(_below(comparison))
        if search := self.searches.get(key_of(comparison)):
            return [search.flag]
        passing = [c.flag for c in self._exact.values() if holds_on(comparison, c.samples[0])]
        return [*passing] if comparison.op in ("eq", "in") and passing else [self]

    def at(self, segments: Sequence[Segment]) -> "SymbolicValue | None":
        """Find the part at a path, if some comparison reads it or a part of it."""
        if not segments:
            return self
        part = self._part(segments[0])
        return part and part.at(segments[1:])

    def holds(self, condition: Condition) -> Formula:
        """Make the formula of a condition whose comparisons this value was made for."""
        if isinstance(condition, Combination):
            parts = [self.holds(each) for each in condition.conditions]
            if condition.combinator == "not":
                return ~parts[0]
            return all_of(parts) if condition.combinator == "all" else any_of(parts)
        if (key := key_of(condition)) not in self._formulas:
            self._formulas[key] = any_of(
                each.flag.is_set & self._holds_in(each, condition) for each in self.classes
            )
        return self._formulas[key]

    def encode(self, value: Json) -> dict[Variable, int]:
        """Return the values that the variables take for a JSON value, or for `MISSING`."""
        found = self.class_of(value)
        known = {each.flag: int(each is found) for each in self.classes}
        if found.kind == "object":
            for name, part in self.fields.items():
                known |= part.encode(value.get(name, MISSING))
        elif found.kind == "array":
            known |= self._encode_list(value)
        elif found.kind == "string":
            needles = (each for each in self.searches.values() if each.needle is not None)
            known |= {each.flag: int(each.needle in value) for each in needles}
        return known

    def class_of(self, value: Json) -> ValueClass:
        """Return the class that a JSON value, or `MISSING`, belongs to."""
        kind = None if value is MISSING else KIND_OF[type(value)]
        if kind not in ("string", "object", "array") or self._is_sample(value):
            return self._exact[self._signature(value)]
        if kind == "string":
            return self._texts[self._text_signature(value)]
        return self._object if kind == "object" else self._list

    def prefer(self, value: Json) -> None:
        """Make `pick` stay as close to a value as it can. This must come before any formula."""
        for variable, usual in self.encode(value).items():
            variable.usual = usual

    def within(self, shape: Type | None, optional: bool = False, likely: bool = False) -> Formula:
        """Make the formula for having a type, or being missing if that is `optional`.

        With `likely`, each field that the type lists is there, unless it `may_be_absent`.
        """
        absent = self.equal_to(MISSING) if optional or shape is None else FALSE
        if shape is None:
            return absent
        if shape.constants is not None:
            return absent | any_of(map(self.equal_to, shape.constants))
        fitting = any_of(
            each.flag.is_set & self._fits(each, shape, likely) for each in self.classes
        )
        listed = map(self.equal_to, shape.values or ())
        return absent | any_of(listed) | self._is_in_one_class & fitting

    def equal_to(self, value: Json) -> Formula:
        """Return the formula that holds when this value equals a concrete one."""
        return logic.having(self.encode(value))

    def is_optional(self, name: str, shape: Type, likely: bool) -> bool:
        """Tell whether an object of some type can lack one of the fields that are read."""
        if likely and name in shape.fields and name not in shape.required:
            return self.fields[name].may_be_absent or "null" in shape.fields[name].kinds
        return name not in shape.required

    @cached_property
    def any_element(self) -> "SymbolicValue":
        """Return a value of its own, with its own bits, for one element that no path names."""
        return standalone(self._of_any_element)

    def other_elements(self, shape: Type) -> Type:
        """Return the type of the elements that no path names."""
        if shape.positions is None:
            return shape.element() or ANY
        return union(each for at, each in enumerate(shape.positions) if at not in self.elements)

    def _classes(self) -> list[ValueClass]:
        """Sort the sample values into classes, and return them with the plainest first."""
        own = [each for each in self.comparisons if not each.path.segments]
        kinds = expected_kinds(self.comparisons)

        def rank(sample: Json) -> int:
            """Return a sort key that orders samples by JSON kind, with a missing value last."""
            return len(kinds) if sample is MISSING else kinds.index(KIND_OF[type(sample)])

        self._samples = sorted(exact_samples(own), key=rank)
        for sample in self._samples:
            found = self._exact.setdefault(self._signature(sample), ValueClass(Variable(), []))
            found.samples.append(sample)
        for text in text_samples(own):
            new = ValueClass(Variable(), [], "string")
            self._texts.setdefault(self._text_signature(text), new).samples.append(text)
        every = [*self._texts.values(), self._object, self._list, *self._exact.values()]
        return sorted(every, key=lambda each: rank(each.samples[0]))

    def _signature(self, value: Json) -> Hashable:
        """Return how each comparison comes out on a value."""
        return tuple(map(Evaluator({_ROOT: value}).holds, self.comparisons))

    def _text_signature(self, text: str) -> Hashable:
        """Return how each comparison of the whole value, except `contains`, comes out on a text."""
        own = (each for each in self.comparisons if not each.path.segments)
        return tuple(each.holds_for(text) for each in own if each.op != "contains")

    def _is_sample(self, value: Json) -> bool:
        """Tell whether a value equals one of the samples, and has the same type."""
        return any(type(each) is type(value) and same(each, value) for each in self._samples)

    def _part(self, segment: Segment) -> "SymbolicValue | None":
        """Return the symbolic field or element for a path segment, or None."""
        if segment is None:
            return None
        return self.fields.get(segment) if isinstance(segment, str) else self.elements.get(segment)

    def _part_read_by(self, comparison: Comparison) -> "SymbolicValue | None":
        """Return the field or element at which a comparison's path starts, or None."""
        return self._part(comparison.path.segments[0]) if comparison.path.segments else None

    def _holds_in(self, own: ValueClass, comparison: Comparison) -> Formula:
        """Make the formula of a comparison, given that the value is in some class."""
        first, search = comparison.path.segments[:1], self.searches.get(key_of(comparison))
        if own.kind == "object" and first and isinstance(first[0], str):
            return self.fields[first[0]].holds(_below(comparison))
        if own.kind == "array" and first and isinstance(first[0], int):
            return self._element_holds(first[0], _below(comparison))
        if own.kind == "array" and search:
            named = (self._element_holds(at, search.element) for at in self.elements)
            return search.flag.is_set | any_of(named)
        if own.kind == "array" and (tests := _spelt_out(comparison)):
            is_equal = all_of(self._element_holds(*each) for each in enumerate(tests))
            return (is_equal & ~self._has_element(len(tests))) ^ constant(comparison.op == "neq")
        if own.kind == "string" and search and search.needle is not None:
            return search.flag.is_set
        return constant(holds_on(comparison, own.samples[0]))

    def _element_holds(self, at: int, condition: Condition) -> Formula:
        """Return the formula that the element at an index exists and meets a condition."""
        return self._has_element(at) & self.elements[at].holds(condition)

    def _has_element(self, at: int) -> Formula:
        """Return the formula that the list is long enough to have an index."""
        return self.length.among(n for n, least in enumerate(self.lengths) if least > at)

    def _length_class(self, length: int) -> int:
        """Return the index of the range of lengths that a length falls in."""
        return sum(least <= length for least in self.lengths) - 1

    def _encode_list(self, values: list[Json]) -> dict[Variable, int]:
        """Return the values that the variables take for a list."""
        known = {self.length: self._length_class(len(values))}
        for at, part in self.elements.items():
            known |= part.encode(values[at]) if at < len(values) else {}
        others = [each for at, each in enumerate(values) if at not in self.elements]
        for search in self.searches.values():
            known[search.flag] = int(any(holds_on(search.element, each) for each in others))
        return known

    @cached_property
    def _is_in_one_class(self) -> Formula:
        """Return the formula that the value belongs to exactly one equivalence class."""
        return logic.exactly_one([each.flag.is_set for each in self.classes])

    def _fits(self, own: ValueClass, shape: Type, likely: bool) -> Formula:
        """Make the formula for having a type, given that the value is in some class."""
        if own.kind is None:
            return constant(any(s is not MISSING and shape.admits(s) for s in own.samples))
        if own.kind not in shape.kinds:
            return FALSE
        if own.kind == "string":
            return FALSE if shape.values else self._consistent_needles
        if own.kind == "array":
            return self._fits_as_list(shape, likely)
        return all_of(
            part.within(shape.field(name), self.is_optional(name, shape, likely), likely)
            for name, part in self.fields.items()
        )

    @cached_property
    def _consistent_needles(self) -> Formula:
        """Make the formula that a text which holds a phrase also holds each part of that phrase."""
        flags = {s.needle: s.flag.is_set for s in self.searches.values() if s.needle is not None}
        pairs = ((phrase, part) for phrase, part in permutations(flags, 2) if part in phrase)
        return flags.get("", TRUE) & all_of(
            flags[phrase].imp(flags[part]) for phrase, part in pairs
        )

    def _fits_as_list(self, shape: Type, likely: bool) -> Formula:
        """Make the formula for having a type, given that the value is a list."""
        if shape.positions is None:
            lengths = list(range(len(self.lengths)))
            longest = [*(each - 1 for each in self.lengths[1:]), self.lengths[-1] + 1]
            roomy = [
                n for n in lengths if longest[n] > sum(at < longest[n] for at in self.elements)
            ]
        else:
            lengths = roomy = [self._length_class(len(shape.positions))] if shape.positions else []
        named = (
            self._has_element(at).imp(part.within(shape.element(at), likely=likely))
            for at, part in self.elements.items()
        )
        others = self._fits_in_others(self.other_elements(shape), self.length.among(roomy), likely)
        return self.length.among(lengths) & all_of(named) & others

    def _fits_in_others(self, shape: Type, has_room: Formula, likely: bool) -> Formula:
        """Make the formula for which searches of a list can match an element that no path reads."""
        tests = [(each.flag.is_set, each.element) for each in self.searches.values()]
        if not tests:
            return TRUE
        typed = self.any_element.within(shape, likely=likely)
        found = [(flag, typed & self.any_element.holds(test)) for flag, test in tests]
        return all_of(
            flag.imp(has_room if passing.satisfiable() else FALSE)
            & all_of(flag.imp(other) for other, wider in found if passing.imp(wider).valid())
            for flag, passing in found
        )


def standalone(comparisons: Iterable[Comparison], usual: Json = MISSING) -> SymbolicValue:
    """Make a symbolic value that is a whole problem, and allocate its variables."""
    value = SymbolicValue(comparisons)
    if usual is not MISSING:
        value.prefer(usual)
    logic.allocate(value.variables())
    return value


def _below(comparison: Comparison) -> Comparison:
    """Return a comparison without the first segment of its path."""
    return comparison._replace(path=rooted(comparison.path.segments[1:]))


def _search_of(comparison: Comparison) -> Containment | None:
    """Return the search in a text or list that a comparison makes, or None."""
    segments, op, value = comparison.path.segments, comparison.op, comparison.value
    if segments[:1] not in ((), (None,)):
        return None
    rest = rooted(segments[1:])
    if op == "contains":
        needle = value if not segments and isinstance(value, str) else None
        return Containment(Variable(), _projects_to(rest, value), needle)
    if segments and op == "truthy":
        return Containment(
            Variable(), Comparison(rest, "exists" if None in rest.segments else op), None
        )
    return None


def _spelt_out(comparison: Comparison) -> list[Condition]:
    """Return a test for each element, if a comparison equates a projection with a list."""
    path, op, values = comparison
    if path.segments[:1] != (None,) or op not in ("eq", "neq") or not isinstance(values, list):
        return []
    return [_projects_to(rooted(path.segments[1:]), each) for each in values]


def _projects_to(rest: Path, value: Json) -> Condition:
    """Make the test that an element gives a value. A projection turns a miss into null."""
    if value is None:
        return negation(Comparison(rest, "neq", None))
    return Comparison(rest, "eq", value)
