"""Sample values, one for each class of values that some comparisons cannot tell apart."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf, nextafter

from tangle_lang.base.values import KIND_NAMES, KIND_OF, Json, Kind
from tangle_lang.expressions.conditions import OPERATORS, ORDERINGS, Comparison
from tangle_lang.expressions.evaluator import MISSING

OTHER_TEXT = "something else"
_RARE_TEXT = "\N{SECTION SIGN}"


def exact_samples(comparisons: Sequence[Comparison]) -> list[Json]:
    """List the constants of comparisons on one value, and a sample of each scalar between them.

    Other texts, objects and lists are left out, since those have parts that vary.
    """
    constants = _constants(comparisons)
    numbers = [value for value in constants if KIND_OF[type(value)] == "number"]
    return [*constants, *_numbers_around(numbers), True, False, "", [], None, MISSING]


def text_samples(comparisons: Sequence[Comparison]) -> Iterator[str]:
    """Yield texts that equal no constant, with some in each gap between the bounds of orderings."""
    constants = _constants(comparisons)
    bounds = [c.value for c in comparisons if c.op in ORDERINGS and isinstance(c.value, str)]
    following = [bound + end for end in "\t\0" for bound in ["", *bounds] if bounds]
    for start in (OTHER_TEXT, _RARE_TEXT, *following):
        while start in constants:
            start += "\0"
        yield start


def expected_kinds(comparisons: Sequence[Comparison]) -> list[Kind]:
    """List every kind, starting with those that some comparisons at or below a value expect."""
    firsts = (each.path.segments[0] for each in comparisons if each.path.segments)
    own = [each for each in comparisons if not each.path.segments]
    expected: list[Kind] = ["object" if isinstance(first, str) else "array" for first in firsts]
    expected += (KIND_OF[type(value)] for value in _constants(own))
    expected += ("string" for each in own if each.op == "contains")
    expected += ("boolean" for each in own if each.op == "truthy")
    return list(dict.fromkeys([*expected, *KIND_NAMES]))


def _constants(comparisons: Sequence[Comparison]) -> list[Json]:
    """List what a whole value is compared with. `contains` compares only a part of it."""
    found: list[Json] = []
    for _, op, value in comparisons:
        if OPERATORS[op].takes_value and op != "contains":
            found += value if op == "in" and isinstance(value, list) else [value]
    return found


def _numbers_around(constants: list[float]) -> Iterator[float]:
    """Yield numbers below, above and between the constants."""
    ordered = sorted(set(constants))
    yield from (value + step for step in (1, -1) for value in ordered)
    yield from (1, 0, -1)
    yield from (low / 2 + high / 2 for low, high in pairwise(sorted({*ordered, 0})))
    # Adding 1 does not change a very large number.
    yield from (
        nextafter(value, way) for value in ordered for way in (inf, -inf) if value + 1 == value
    )
