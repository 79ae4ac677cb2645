"""One value for each class of values that some comparisons tell apart and a type allows."""

from collections import ChainMap, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, combinations, pairwise, product
from typing import TypeVar

from tangle_lang.base.types import ANY, Type
from tangle_lang.base.values import KIND_NAMES, KIND_OF, Json, Kind
from tangle_lang.explore.limits import MOST_CANDIDATES
from tangle_lang.expressions.conditions import OPERATORS, Comparison, Condition
from tangle_lang.expressions.evaluator import MISSING, Evaluator
from tangle_lang.expressions.tree import Path, Segment

_T = TypeVar("_T")

OTHER_TEXT = "something else"

_ORDERINGS = ("gt", "gte", "lt", "lte")
_ROOT = "value"


class TooManyClassesError(Exception):
    """The conditions on one value tell apart more cases than the search takes."""


class Present(Type):
    """The type of a value that is never missing. With `constants`, it is one of those."""

    __slots__ = ()

    def __init__(self, base: Type, constants: Sequence[Json] = ()) -> None:
        super().__init__(
            base.kinds,
            fields=base.fields,
            coverage=base.coverage,
            item=base.item,
            positions=base.positions,
            values=base.values,
        )
        self.constants = tuple(constants) or None


def present(shape: Type) -> Type:
    return shape if isinstance(shape, Present) else Present(shape)


def exactly(*constants: Json) -> Type:
    """The type that holds only these values, all of one kind."""
    first = constants[0]
    if isinstance(first, dict):
        fields = {key: exactly(value) for key, value in first.items()}
        return Present(Type(["object"], fields=fields), constants)
    return Present(Type([KIND_OF[type(first)]]), constants)


def with_fields(base: Type, fields: Mapping[str, Type]) -> Type:
    """An object that is present, with these fields laid over those of `base`."""
    merged = ChainMap(dict(fields), base.fields)  # type: ignore[arg-type]
    return Present(Type(["object"], fields=merged, coverage=base.coverage))


def rooted(segments: Iterable[Segment]) -> Path:
    """A path that counts from the value which `holds_on` is given."""
    return Path(_ROOT, tuple(segments))


def holds_on(condition: Condition, value: Json) -> bool:
    return Evaluator({_ROOT: value}).holds(condition)


def value_classes(comparisons: Sequence[Comparison], shape: Type = ANY) -> list[Json]:
    """For comparisons that all read one path, a value of that path (or `MISSING`) per class."""
    if comparisons and None in comparisons[0].path.segments:
        whole = classes_below([each._replace(path=rooted([None])) for each in comparisons], shape)
        return [value if isinstance(value, list) else MISSING for value in whole]
    return classes_below([each._replace(path=rooted(())) for each in comparisons], shape)


def classes_below(comparisons: Sequence[Comparison], shape: Type | None) -> list[Json]:
    """The same for comparisons with `rooted` paths. The plainest value of a class stands for it."""
    found: dict[tuple[bool, ...], Json] = {}
    for count, value in enumerate(_candidates(comparisons, shape)):
        if count > MOST_CANDIDATES:
            raise TooManyClassesError
        found.setdefault(signature(comparisons, value), value)
        if len(found) == 1 << len(comparisons):
            break
    return list(found.values())


def signature(comparisons: Iterable[Comparison], value: Json) -> tuple[bool, ...]:
    return tuple(map(Evaluator({_ROOT: value}).holds, comparisons))


def element_comparisons(comparisons: Iterable[Comparison], position: int) -> list[Comparison]:
    """What some comparisons on a list need to know of its element at one position."""
    asked = []
    for each in comparisons:
        segments = each.path.segments
        path = rooted(segments[1:])
        if segments[:1] == (position,):
            asked.append(each._replace(path=path))
        elif segments[:1] not in ((), (None,)):
            continue
        elif each.op == "contains":
            asked += [Comparison(path, "eq", each.value), Comparison(path, "exists")]
        elif segments and each.op == "truthy":
            asked.append(Comparison(path, "truthy"))
        elif segments and each.op in ("eq", "neq") and isinstance(each.value, list):
            asked += [Comparison(path, "eq", value) for value in each.value]
    return asked


def list_key(comparisons: Sequence[Comparison]) -> Callable[[list[Json]], Hashable]:
    """Two lists with one key pass the same comparisons, whatever is appended to both."""
    firsts = [each.path.segments[0] for each in comparisons if each.path.segments]
    indexed = max((first + 1 for first in firsts if isinstance(first, int)), default=1)
    spelt = max((len(c.value) for c in comparisons if _spells_a_projection(c)), default=-1)

    def key(values: list[Json]) -> Hashable:
        whole = repr(values) if len(values) <= spelt else None
        return min(len(values), indexed), signature(comparisons, values), whole

    return key


def sequences(
    choices_at: Callable[[int], Sequence[_T]], key: Callable[[list[_T]], Hashable]
) -> Iterator[list[_T]]:
    """The first sequence of choices for each key, shortest first."""
    found: list[list[_T]] = [[]]
    seen = {key([])}
    for prefix in found:  # It grows on the way.
        yield prefix
        for choice in choices_at(len(prefix)):
            longer = [*prefix, choice]
            if (name := key(longer)) not in seen:
                seen.add(name)
                found.append(longer)
        if len(found) > MOST_CANDIDATES:
            raise TooManyClassesError


def _spells_a_projection(comparison: Comparison) -> bool:
    is_projection = comparison.path.segments[:1] == (None,)
    return is_projection and comparison.op != "in" and isinstance(comparison.value, list)


def _candidates(comparisons: Sequence[Comparison], shape: Type | None) -> Iterator[Json]:
    """At least one value of each class."""
    if isinstance(shape, Present) and shape.constants:
        yield from shape.constants
        return
    own = [each for each in comparisons if not each.path.segments]
    constants = [value for each in own for value in _constants_of(each)]
    for kind in _likeliest_kinds(comparisons, constants, shape) if shape else ():
        assert shape
        alike = [value for value in constants if KIND_OF[type(value)] == kind]
        if kind == "string":
            yield from shape.values or _texts(own, alike)
        elif kind == "number":
            yield from _numbers(alike)
        elif kind == "object":
            yield from chain(_objects(comparisons, shape), alike, [{"other": 1}] if alike else [])
        elif kind == "array":
            yield from chain(_lists(comparisons, shape), alike)
        else:
            yield from (True, False) if kind == "boolean" else (None,)
    if not isinstance(shape, Present):
        yield MISSING


def _constants_of(comparison: Comparison) -> list[Json]:
    if not OPERATORS[comparison.op].takes_value:
        return []
    return comparison.value if comparison.op == "in" else [comparison.value]


def _likeliest_kinds(
    comparisons: Sequence[Comparison], constants: list[Json], shape: Type
) -> Iterable[Kind]:
    """The kinds that the type allows, starting with those that the comparisons seem to expect."""
    firsts = (each.path.segments[0] for each in comparisons if each.path.segments)
    expected: list[Kind] = ["object" if isinstance(first, str) else "array" for first in firsts]
    expected += (KIND_OF[type(value)] for value in constants)
    expected += ("boolean" for each in comparisons if each.op == "truthy")
    return (kind for kind in dict.fromkeys([*expected, *KIND_NAMES]) if kind in shape.kinds)


def _texts(comparisons: list[Comparison], constants: list[str]) -> Iterator[str]:
    def operands(*ops: str) -> list[str]:
        values = (each.value for each in comparisons if each.op in ops)
        return list(dict.fromkeys(value for value in values if isinstance(value, str)))

    needles, bounds = operands("contains"), operands(*_ORDERINGS)
    yield from (*constants, OTHER_TEXT, "", "\N{SECTION SIGN}")
    # A text is ordered by how it starts, so each start stands in one gap between the bounds.
    starts = [OTHER_TEXT, "\N{SECTION SIGN}", *(["\t"] if bounds else [])]
    starts += [f"{bound}\t" for bound in bounds]
    for count in range(len(needles) + 1):
        for chosen in combinations(needles, count):
            yield "\n".join(chosen)
            if bounds or constants != needles:
                yield from ("\n".join((start, *chosen)) for start in starts)


def _numbers(constants: list[float]) -> Iterator[float]:
    ordered = sorted(set(constants))
    yield from (*constants, *(value + 1 for value in ordered), *(value - 1 for value in ordered))
    yield from (1, 0, -1)
    yield from ((low + high) / 2 for low, high in pairwise(sorted({*ordered, 0})))


def _objects(comparisons: Sequence[Comparison], shape: Type) -> Iterator[Json]:
    by_key = defaultdict(list)
    for each in comparisons:
        if each.path.segments and isinstance(key := each.path.segments[0], str):
            by_key[key].append(each._replace(path=rooted(each.path.segments[1:])))
    columns = [classes_below(asked, shape.field(key)) for key, asked in by_key.items()]
    for values in product(*columns):
        yield {key: each for key, each in zip(by_key, values, strict=True) if each is not MISSING}


def _lists(comparisons: Sequence[Comparison], shape: Type) -> Iterator[list[Json]]:
    known: dict[int, list[Json]] = {}

    def elements(position: int) -> list[Json]:
        if position not in known:
            element = shape.element(position)
            asked = element_comparisons(comparisons, position)
            known[position] = classes_below(asked, present(element)) if element else []
        return known[position]

    return sequences(elements, list_key(comparisons))
