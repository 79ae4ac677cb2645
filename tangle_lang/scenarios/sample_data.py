"""Grows made-up data until it holds what a workflow reads of it."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tangle_lang.base.types import ANY, NUMBER, STRING, Type
from tangle_lang.base.values import Json
from tangle_lang.catalog.inference import type_of_value
from tangle_lang.expressions.conditions import Condition, comparisons_in
from tangle_lang.expressions.evaluator import MISSING
from tangle_lang.expressions.functions import FUNCTIONS
from tangle_lang.expressions.tree import Call, Literal, Path, Segment, accessor, paths_in
from tangle_lang.ir.program import Action, Program
from tangle_lang.runtime.placeholders import sample

_LONGEST_LIST = 50

Segments = tuple[Segment, ...]


class Use(NamedTuple):
    """A path that a workflow reads."""

    root: str
    segments: Segments
    hint: Type = STRING
    """What it is taken for, where no type says."""

    def below(self, count: int) -> "Use":
        """The same read, without its first segments."""
        return self._replace(segments=self.segments[count:])


def uses_in(program: Program) -> list[Use]:
    uses: list[Use] = []
    for step in program.steps:
        for need in step.needs:
            uses += _compared(need.when)
        for action in step.action.walk():
            uses += _compared(action.condition)
            uses += _expanded(action)
    return uses


def _compared(condition: Condition | None) -> Iterator[Use]:
    for path, op, value in comparisons_in(condition) if condition else ():
        example = value[0] if op == "in" and value else value
        yield Use(path.root, path.segments, STRING if example is None else type_of_value(example))


def _expanded(action: Action) -> Iterator[Use]:
    for at, parts in action.templates:
        for part in parts:
            if isinstance(part, Call):
                yield from _arguments(part)
            elif isinstance(part, Path) and action.kind == "foreach" and at == ("items",):
                yield from _elements(part, action.children[0])
            elif isinstance(part, Path) and part.segments[:2] != ("transport", "handle"):
                yield Use(part.root, part.segments)


def _elements(items: Path, child: Action) -> Iterator[Use]:
    each = items.segments if None in items.segments else (*items.segments, None)
    yield Use(items.root, each)
    for action in child.walk():
        reads = (use for use in _expanded(action) if use.root == "item")
        yield from (Use(items.root, each + use.segments, use.hint) for use in reads)


def _arguments(call: Call) -> Iterator[Use]:
    function = FUNCTIONS.get(call.name)
    keys = [each.value for each in call.arguments if isinstance(each, Literal)]
    for path in paths_in(call):
        segments = path.segments
        if function and function.works_on == ("array",) and None not in segments:
            segments += (None,)
        for extra in [(key,) for key in keys] if call.name in ("pick", "pluck", "sortBy") else [()]:
            yield Use(path.root, segments + extra)


def filled(value: Json, shape: Type, name: str, uses: Iterable[Use]) -> Json:
    """The value, with something at each path that its type allows and that it lacks."""
    for use in sorted(uses, key=lambda use: (-len(use.segments), use.hint is STRING)):
        label = (name + "".join(map(accessor, use.segments))).lstrip(".")

        def leaf(old: Json, own: Type, use: Use = use, label: str = label) -> Json:
            if old is not MISSING:
                return old
            wanted = use.hint if own.kinds == ANY.kinds else own
            return 1 if wanted.kinds - {"null"} == NUMBER.kinds else sample(wanted, label, depth=1)

        value = with_leaf(value, shape, use.segments, leaf)
    return value


def with_leaf(
    value: Json, shape: Type, segments: Segments, leaf: Callable[[Json, Type], Json]
) -> Json:
    """A copy with `leaf`'s value at a path. A path that the type rules out changes nothing."""
    if not segments:
        return leaf(value, shape)
    segment, rest = segments[0], segments[1:]
    inner = shape.field(segment) if isinstance(segment, str) else shape.element(segment)
    if inner is None or (isinstance(segment, int) and segment >= _LONGEST_LIST):
        return value
    if isinstance(segment, str):
        fields = value if isinstance(value, dict) else {}
        child = with_leaf(fields.get(segment, MISSING), inner, rest, leaf)
        return value if child is MISSING else {**fields, segment: child}
    items, index = list(value) if isinstance(value, list) else [], segment or 0
    child = with_leaf(items[index] if index < len(items) else MISSING, inner, rest, leaf)
    if child is MISSING:
        return value
    items += [child] * (index + 1 - len(items))
    items[index] = child
    return items
