"""Conditions: `all`, `any` and `not` over comparisons, and the table of operators."""

import operator
from collections.abc import Callable, Iterator
from typing import Final, NamedTuple

from tangle_lang.base.values import KIND_OF, Json, compact_json, same, utf16_order
from tangle_lang.expressions.parser import parse_path
from tangle_lang.expressions.tree import Path

MAX_NODES = 40
MAX_DEPTH = 6
COMBINATORS = ("all", "any", "not")
ORDERINGS = ("gt", "gte", "lt", "lte")

MISSING: Final = object()
"""What a path reads when it misses. Unlike null, it passes no comparison."""


class Comparison(NamedTuple):
    """A test of the value at one path."""

    path: Path
    op: str
    value: Json = None

    def holds_for(self, found: Json) -> bool:
        """Tell whether the comparison holds when its path reads `found`, which may be `MISSING`."""
        if found is MISSING:
            return False
        known = OPERATORS[self.op]
        if known.test_projection and None in self.path.segments and isinstance(found, list):
            return known.test_projection(found)
        return known.test(found, self.value)

    def __str__(self) -> str:
        known = OPERATORS.get(self.op)
        if known and not known.takes_value:
            return f"{self.path} {known.symbol}"
        return f"{self.path} {known.symbol if known else self.op} {compact_json(self.value)}"


class Combination(NamedTuple):
    """An `all`, `any` or `not` over other conditions."""

    combinator: str
    conditions: "tuple[Condition, ...]"
    """Under `not` there is exactly one."""

    def __str__(self) -> str:
        if self.combinator == "not":
            return f"not ({self.conditions[0]})"
        parts = (
            f"({part})" if isinstance(part, Combination) and part.combinator != "not" else str(part)
            for part in self.conditions
        )
        return (" and " if self.combinator == "all" else " or ").join(parts)


class UnknownCondition(Combination):
    """A condition with a fault. `conditions` holds the parts of it that can still be read."""

    __slots__ = ()

    def __str__(self) -> str:
        return "?"


Condition = Comparison | Combination

UNDECIDABLE = Comparison(Path("?", ()), "truthy")
"""Stands for a condition that no comparison can express, and so may come out either way."""


class Operator(NamedTuple):
    """What a comparison's `op` means, and how it is shown."""

    symbol: str
    doc: str
    test: Callable[[Json, Json], bool]
    """Takes the value that the path reads, and the condition's `value`."""
    takes_value: bool = True
    test_projection: Callable[[list[Json]], bool] | None = None
    """Stands in for `test` on a path with `[]`."""


def _ordering(compare: Callable[[Json, Json], bool]) -> Callable[[Json, Json], bool]:
    """Make an operator's test that orders two numbers or two strings, and else fails."""

    def test(left: Json, right: Json) -> bool:
        """Compare two strings or two numbers, and return False for any other pair."""
        kinds = {KIND_OF[type(left)], KIND_OF[type(right)]}
        if kinds == {"string"}:
            return compare(utf16_order(left), utf16_order(right))
        return kinds == {"number"} and compare(left, right)

    return test


def _is_in(value: Json, options: Json) -> bool:
    """Tell whether the options are a list that contains the value."""
    return isinstance(options, list) and any(same(value, option) for option in options)


def _contains(whole: Json, part: Json) -> bool:
    """Tell whether text holds a substring, or a list an element."""
    if isinstance(whole, str) and isinstance(part, str):
        return part in whole
    return _is_in(part, whole)


def _is_truthy(value: Json) -> bool:
    """Tell whether a value counts as true in a condition, as an empty object does."""
    return bool(value) or value == {}


OPERATORS = {
    "eq": Operator("=", 'Equals `value`. Nothing is coerced: `"1"` is not `1`.', same),
    "neq": Operator("!=", "Is there, and differs from `value`.", lambda a, b: not same(a, b)),
    "gt": Operator(
        ">", "Is greater than `value`: two numbers or two strings.", _ordering(operator.gt)
    ),
    "gte": Operator(
        ">=", "Is at least `value`: two numbers or two strings.", _ordering(operator.ge)
    ),
    "lt": Operator(
        "<", "Is less than `value`: two numbers or two strings.", _ordering(operator.lt)
    ),
    "lte": Operator(
        "<=", "Is at most `value`: two numbers or two strings.", _ordering(operator.le)
    ),
    "in": Operator("in", "Equals one of the up to 100 scalars in `value`.", _is_in),
    "contains": Operator(
        "contains", "Is text that holds `value`, or a list with it as an element.", _contains
    ),
    "exists": Operator(
        "exists",
        "Is neither missing nor null. A path with `[]` needs at least one element.",
        lambda value, _: value is not None,
        takes_value=False,
        test_projection=bool,
    ),
    "truthy": Operator(
        "is truthy",
        'Is not missing, null, `false`, `0`, `""` or `[]`. With `[]`, one such element will do.',
        lambda value, _: _is_truthy(value),
        takes_value=False,
        test_projection=lambda elements: any(map(_is_truthy, elements)),
    ),
}


def conjunction(*conditions: Condition | None) -> Condition:
    """Make the condition that all of some hold. One that is absent always holds."""
    return Combination("all", tuple(each for each in conditions if each))


def disjunction(*conditions: Condition) -> Condition:
    """Make the condition that at least one of some holds."""
    return Combination("any", conditions)


def negation(condition: Condition) -> Condition:
    """Wrap a condition in `not`."""
    return Combination("not", (condition,))


def with_paths(condition: Condition, change: Callable[[Path], Path]) -> Condition:
    """Copy a condition with another path in each comparison."""
    if isinstance(condition, Comparison):
        return condition._replace(path=change(condition.path))
    parts = tuple(with_paths(part, change) for part in condition.conditions)
    return Combination(condition.combinator, parts)


def condition_from(data: Json) -> Condition:
    """Parse a condition as it is written in YAML. It must have passed validation."""
    if "not" in data:
        return Combination("not", (condition_from(data["not"]),))
    for combinator in ("all", "any"):
        if combinator in data:
            return Combination(combinator, tuple(map(condition_from, data[combinator])))
    path = parse_path(data["path"])
    if not isinstance(path, Path):
        raise ValueError(path.message)
    return Comparison(path, data["op"], data.get("value"))


class Term(NamedTuple):
    """A comparison, with what it means to the whole condition."""

    comparison: Comparison
    negated: bool
    """Whether it stands under an odd number of `not`."""
    decisive: bool
    """Whether the whole condition fails when this comparison, with its negation, does."""


def terms_in(
    condition: Condition | None, negated: bool = False, decisive: bool = True
) -> Iterator[Term]:
    """Yield each comparison of a condition, in the order in which they are written."""
    if isinstance(condition, Comparison):
        yield Term(condition, negated, decisive)
    elif condition:
        combinator, parts = condition
        needs_each = len(parts) == 1 or (combinator == "all") != negated
        decisive = decisive and needs_each and not isinstance(condition, UnknownCondition)
        for part in parts:
            yield from terms_in(part, negated != (combinator == "not"), decisive)


def comparisons_in(condition: Condition | None) -> Iterator[Comparison]:
    """Yield every comparison within a condition."""
    return (term.comparison for term in terms_in(condition))
