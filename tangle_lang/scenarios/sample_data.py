"""Grows made-up data until it holds what a workflow reads of it."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tangle_lang.base.types import ANY, NUMBER, STRING, Type, array
from tangle_lang.base.values import Json
from tangle_lang.catalog.inference import type_of_value
from tangle_lang.expressions.evaluator import MISSING
from tangle_lang.expressions.functions import FUNCTIONS
from tangle_lang.expressions.tree import Literal, Path, Segment, accessor
from tangle_lang.runtime.placeholders import sample
from tangle_lang.semantic.script_outputs import script_of
from tangle_lang.semantic.tree import Action, Foreach, Program, Reference
from tangle_lang.solver.guesses import with_value

_LONGEST_LIST = 50
_TAKE_KEYS = ("pick", "pluck", "sortBy")

Segments = tuple[Segment, ...]


class Use(NamedTuple):
    """A path that a workflow reads."""

    root: str
    segments: Segments
    hint: Type = STRING
    """The type that the workflow takes it for, which serves where no type is known."""

    def below(self, count: int) -> "Use":
        """Return the use without the first segments of its path."""
        return self._replace(segments=self.segments[count:])


def uses_in(program: Program) -> list[Use]:
    """List the paths that the steps read.

    An `item` counts as an element of the list that it comes from.
    """
    uses: list[Use] = []
    for step in program.steps:
        uses += (use for need in step.needs for each in need.references for use in _uses_of(each))
    for action in program.actions:
        elements = _elements_of(action.loop) if action.loop else None
        for use in _uses_by(action):
            if use.root == "item" and elements:
                uses.append(Use(elements.root, elements.segments + use.segments, use.hint))
            else:
                uses.append(use)
        if isinstance(action, Foreach) and (own := _elements_of(action)):
            uses.append(own)
    return uses


def _uses_by(action: Action) -> Iterator[Use]:
    """Yield the paths that an action reads.

    What a script gives to `JSON.parse` is taken for a list, since a placeholder is no JSON.
    """
    script = script_of(action)
    inputs = script.input_uses if script else ()
    parsed = {("input", *each.path) for each in inputs if each.how == "parsed"}
    for reference in action.references:
        for use in _uses_of(reference):
            is_parsed = reference.at in parsed and not reference.call
            yield use._replace(hint=array()) if is_parsed else use


def _uses_of(reference: Reference) -> Iterator[Use]:
    """Yield the paths that one reference reads, with the type that it takes them for."""
    path, call, comparison = reference.path, reference.call, reference.comparison
    if reference.place == "delivery" or path.segments[:2] == ("transport", "handle"):
        return
    if comparison:
        is_list = comparison.op == "in" and comparison.value
        example = comparison.value[0] if is_list else comparison.value
        yield Use(path.root, path.segments, STRING if example is None else type_of_value(example))
    elif call and call.name in FUNCTIONS:  # a stored IR may call one that is gone
        is_of_list = FUNCTIONS[call.name].works_on == ("array",)
        segments = _each(path) if is_of_list else path.segments
        keys = [each.value for each in call.arguments if isinstance(each, Literal)]
        for extra in [(key,) for key in keys] if call.name in _TAKE_KEYS else [()]:
            yield Use(path.root, segments + extra)
    else:
        yield Use(path.root, path.segments)


def _elements_of(loop: Action) -> Use | None:
    """Return the path of a `foreach`'s elements, or None if its list is written out."""
    for reference in loop.references:
        if reference.at == ("items",):
            path, call = reference.path, reference.call
            key = call.arguments[1] if call and call.name == "pluck" else None
            return Use(path.root, _each(path) + ((key.value,) if isinstance(key, Literal) else ()))
    return None


def _each(path: Path) -> Segments:
    """Return a path's segments, with a wildcard appended unless it has one."""
    return path.segments if None in path.segments else (*path.segments, None)


def filled(value: Json, shape: Type, name: str, uses: Iterable[Use]) -> Json:
    """Return a value with something added at each used path that it lacks and its type allows."""
    for use in sorted(uses, key=lambda use: (-len(use.segments), use.hint is STRING)):
        label = (name + "".join(map(accessor, use.segments))).lstrip(".")

        def leaf(old: Json, own: Type, use: Use = use, label: str = label) -> Json:
            """Keep an existing value, or make up a sample of the type that is wanted."""
            if old is not MISSING:
                return old
            wanted = use.hint if own.kinds == ANY.kinds else own
            return 1 if wanted.kinds - {"null"} == NUMBER.kinds else sample(wanted, label, depth=1)

        value = with_leaf(value, shape, use.segments, leaf)
    return value


def with_leaf(
    value: Json, shape: Type, segments: Segments, leaf: Callable[[Json, Type], Json]
) -> Json:
    """Copy a value with what `leaf` gives at a path, unless the type rules that path out."""
    found = value
    for segment in segments:
        inner = shape.field(segment) if isinstance(segment, str) else shape.element(segment)
        if inner is None or (isinstance(segment, int) and segment >= _LONGEST_LIST):
            return value
        shape, found = inner, _part(found, segment)
    made = leaf(found, shape)
    return value if segments and made is MISSING else with_value(value, segments, made)


def _part(value: Json, segment: Segment) -> Json:
    """Return a value's field or item, or `MISSING`. `[]` counts as `[0]`."""
    if isinstance(segment, str):
        return value.get(segment, MISSING) if isinstance(value, dict) else MISSING
    index = segment or 0
    return value[index] if isinstance(value, list) and index < len(value) else MISSING
