"""What the search knows of a run's data: only how the conditions come out on it.

A *variable* is a part of the trigger or of a step's output that conditions read, and that is
independent of every other part. A *test* is a largest piece of a condition that reads only one
variable. A state keeps one bit for each test. A variable stays *open* until a condition first needs
it, and only then does the search branch over its classes.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tangle_lang.base.types import Type
from tangle_lang.base.values import Json
from tangle_lang.explore.classes import classes_below, holds_on, rooted
from tangle_lang.expressions.conditions import Combination, Comparison, Condition, comparisons_in
from tangle_lang.expressions.evaluator import MISSING, Evaluator
from tangle_lang.expressions.tree import Path, Segment

_MOST_JOINT_NEEDLES = 3
_MOST_NEEDLES_BESIDE_OTHERS = 7


class Place(NamedTuple):
    """Where a path leads. The trigger is the source after the last step."""

    source: int
    segments: tuple[Segment, ...]

    @property
    def stem(self) -> tuple[str, ...]:
        """The keys before the first index or projection."""
        keys = []
        for segment in self.segments:
            if not isinstance(segment, str):
                break
            keys.append(segment)
        return tuple(keys)


class Variable:
    def __init__(self, source: int | None, stem: tuple[str, ...]) -> None:
        self.source = source
        """None for what the search does not follow, such as `state`: that may test either way."""
        self.stem = stem
        self.tests: list[tuple[int, Condition]] = []
        """Each test's bit, and the test with its paths counted from the stem."""
        self.test_bits = 0
        self.domain_bits = 0

    def truth_for(self, value: Json) -> int:
        return sum(bit for bit, test in self.tests if holds_on(test, value))

    def is_expected_in(self, output: Type) -> bool:
        """Whether its type lists it, and neither that nor a test suggests that it may be absent."""
        for key in self.stem:
            if key not in output.fields or "null" in (output := output.fields[key]).kinds:
                return False
        ops = {each.op for _, test in self.tests for each in comparisons_in(test)}
        return ops.isdisjoint(("exists", "truthy"))

    def classes(self, output: Type) -> dict[int, Json]:
        """A value at the stem for each way in which its tests can come out."""
        shape: Type | None = output
        for key in self.stem:
            shape = shape and shape.field(key)
        asked = [each for _, test in self.tests for each in comparisons_in(test)]
        found: dict[int, Json] = {}
        for value in classes_below(asked, shape):
            found.setdefault(self.truth_for(value), value)
        return found


class Domain(NamedTuple):
    """The ways in which an open variable's tests can come out."""

    bit: int
    variable: Variable
    truths: tuple[int, ...]
    far_fetched: int | None = None
    """The way that needs a field to be missing which is expected to be there."""


class Knowledge(NamedTuple):
    truth: int = 0
    """The tests that hold."""
    open: int = 0
    """The domains of the variables that are still open."""

    def choosing(self, domain: Domain, truth: int) -> "Knowledge":
        return Knowledge(self.truth | truth, self.open & ~domain.bit)


class Variables:
    def __init__(self, step_ids: Sequence[str], conditions: Iterable[Condition]) -> None:
        self._indices = {name: at for at, name in enumerate(step_ids)}
        self.trigger = len(step_ids)
        self._conditions = list({id(each): each for each in conditions}.values())
        self.of_source: dict[int | None, list[Variable]] = defaultdict(list)
        self._variable_of = self._partition()
        self._tests: dict[int, tuple[int, Variable]] = {}
        """The bit and the variable of each test, by the identity of its condition."""
        self.test_conditions: dict[int, Condition] = {}
        for condition in self._conditions:
            self._find_tests(condition)
        self._domains: dict[tuple[Variable, frozenset[int], int | None], Domain] = {}
        self._by_bit: dict[int, Domain] = {}
        self._verdicts: dict[tuple[int, int, int], bool | Domain] = {}
        self._masks: dict[int, tuple[int, list[Variable]]] = {}
        unfollowed = self.of_source[None]
        self.unfollowed = Knowledge(
            sum(each.test_bits for each in unfollowed),
            sum(self._domain(each, (0, each.test_bits)).bit for each in unfollowed),
        )

    def place(self, path: Path) -> Place | None:
        if path.root == "trigger":
            return Place(self.trigger, path.segments)
        first = path.segments[0] if path.root == "steps" and path.segments else None
        index = self._indices.get(first) if isinstance(first, str) else first
        return None if index is None or index >= self.trigger else Place(index, path.segments[1:])

    def tests_in(self, condition: Condition) -> Iterator[tuple[int, Variable]]:
        if test := self._tests.get(id(condition)):
            yield test
        elif isinstance(condition, Combination):
            for part in condition.conditions:
                yield from self.tests_in(part)

    def comparisons_on(self, source: int) -> list[Comparison]:
        """Those that read a source, with their paths counted from its output."""
        every = (each for condition in self._conditions for each in comparisons_in(condition))
        places = ((each, self.place(each.path)) for each in every)
        return [c._replace(path=rooted(p.segments)) for c, p in places if p and p.source == source]

    def knowledge_of(
        self, classes: Mapping[Variable, Mapping[int, Json]], output: Type
    ) -> Knowledge:
        """A variable with one class is known at once, and the others are open."""
        known = still_open = 0
        for variable, values in classes.items():
            if len(values) == 1:
                known |= next(iter(values))
            else:
                missing = next((truth for truth, each in values.items() if each is MISSING), None)
                far_fetched = missing if variable.is_expected_in(output) else None
                still_open |= self._domain(variable, tuple(values), far_fetched).bit
        return Knowledge(known, still_open)

    def domains_in(self, knowledge: Knowledge) -> list[Domain]:
        return [each for bit, each in self._by_bit.items() if knowledge.open & bit]

    def truth_for(self, source: int, output: Json) -> int:
        """The tests of a source that hold for one output, which may be `MISSING`."""
        return sum(each.truth_for(value_at(output, each.stem)) for each in self.of_source[source])

    def bits_of(self, source: int) -> Knowledge:
        variables = self.of_source[source]
        return Knowledge(sum(v.test_bits for v in variables), sum(v.domain_bits for v in variables))

    def verdict(self, condition: Condition, truth: int, still_open: int) -> bool | Domain:
        """Whether a condition holds, or else the first open variable that it needs."""
        if id(condition) not in self._masks:
            tests = list(self.tests_in(condition))
            self._masks[id(condition)] = sum({bit for bit, _ in tests}), [v for _, v in tests]
        bits, variables = self._masks[id(condition)]
        domains = 0
        for variable in variables:
            domains |= variable.domain_bits
        key = id(condition), truth & bits, still_open & domains
        if key not in self._verdicts:
            try:
                self._verdicts[key] = _TestReader(self._tests, truth, still_open).holds(condition)
            except _StillOpenError as needed:
                self._verdicts[key] = self._by_bit[needed.bit]
        return self._verdicts[key]

    def _domain(
        self, variable: Variable, truths: tuple[int, ...], far_fetched: int | None = None
    ) -> Domain:
        key = variable, frozenset(truths), far_fetched
        if key not in self._domains:
            domain = Domain(1 << len(self._domains), variable, truths, far_fetched)
            self._domains[key] = self._by_bit[domain.bit] = domain
            variable.domain_bits |= domain.bit
        return self._domains[key]

    def _partition(self) -> dict[int, Variable]:
        """Gives each comparison a variable. Two share one if either path is inside the other."""
        variable_of: dict[int, Variable] = {}
        placed: list[tuple[Place, Comparison]] = []
        for each in (each for condition in self._conditions for each in comparisons_in(condition)):
            if place := self.place(each.path):
                placed.append((place, each))
            else:
                variable_of[id(each)] = self._new_variable(None, ())
        groups: dict[tuple[int, tuple[str, ...]], list[tuple[Place, Comparison]]] = {}
        for place, each in sorted(placed, key=lambda pair: len(pair[0].stem)):
            stem = place.stem
            keys = [(place.source, stem[:length]) for length in range(len(stem) + 1)]
            key = next((key for key in keys if key in groups), keys[-1])
            groups.setdefault(key, []).append((place, each))
        for (source, stem), members in groups.items():
            for part in _split_needles(members):
                variable_of |= dict.fromkeys(map(id, part), self._new_variable(source, stem))
        return variable_of

    def _new_variable(self, source: int | None, stem: tuple[str, ...]) -> Variable:
        self.of_source[source].append(Variable(source, stem))
        return self.of_source[source][-1]

    def _find_tests(self, condition: Condition) -> None:
        variables = {self._variable_of[id(each)] for each in comparisons_in(condition)}
        if isinstance(condition, Combination) and len(variables) > 1:
            for part in condition.conditions:
                self._find_tests(part)
        elif id(condition) not in self._tests:
            bit, variable = 1 << len(self._tests), variables.pop()
            self._tests[id(condition)] = bit, variable
            self.test_conditions[bit] = condition
            variable.test_bits |= bit
            if variable.source is not None:
                variable.tests.append((bit, self._from_stem(condition, len(variable.stem))))

    def _from_stem(self, condition: Condition, length: int) -> Condition:
        if isinstance(condition, Combination):
            parts = tuple(self._from_stem(part, length) for part in condition.conditions)
            return condition._replace(conditions=parts)
        place = self.place(condition.path)
        assert place
        return condition._replace(path=rooted(place.segments[length:]))


def value_at(value: Json, keys: Iterable[str]) -> Json:
    for key in keys:
        value = value.get(key, MISSING) if isinstance(value, dict) else MISSING
    return value


def _split_needles(members: list[tuple[Place, Comparison]]) -> Iterable[list[Comparison]]:
    """A text or list that is searched for many unrelated words is a variable for each word.

    Its other comparisons then make one more, so the search may combine what no value has at once.
    """
    comparisons, first = [each for _, each in members], members[0][0]
    by_needle: dict[str, list[Comparison]] = defaultdict(list)
    others: list[Comparison] = []
    for place, each in members:
        is_needle = place == first and each.op == "contains" and isinstance(each.value, str)
        (by_needle[each.value] if is_needle else others).append(each)
    if len(by_needle) <= (_MOST_NEEDLES_BESIDE_OTHERS if others else _MOST_JOINT_NEEDLES):
        return [comparisons]
    is_list = None in first.segments
    groups: list[set[str]] = []
    for needle in by_needle:
        related = [
            group
            for group in groups
            if not is_list and any(needle in other or other in needle for other in group)
        ]
        groups = [each for each in groups if each not in related] + [{needle}.union(*related)]
    parts = [[each for needle in sorted(group) for each in by_needle[needle]] for group in groups]
    return [*parts, others] if others else parts


class _StillOpenError(Exception):
    def __init__(self, bit: int) -> None:
        self.bit = bit


class _TestReader(Evaluator):
    """Judges a condition as a run does, but takes each test's verdict from its bit."""

    def __init__(
        self, tests: Mapping[int, tuple[int, Variable]], truth: int, still_open: int
    ) -> None:
        super().__init__({})
        self._tests = tests
        self._truth = truth
        self._open = still_open

    def holds(self, condition: Condition) -> bool:
        if id(condition) not in self._tests:
            return super().holds(condition)
        bit, variable = self._tests[id(condition)]
        if needed := self._open & variable.domain_bits:
            raise _StillOpenError(needed)
        return bool(self._truth & bit)
