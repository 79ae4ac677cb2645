"""The keys that a mapping may still take, and skeletons for what they hold."""

import re
from collections.abc import Iterator
from itertools import count

from tangle_lang.base.source import Span
from tangle_lang.base.values import Json
from tangle_lang.ide.completion.items import Completion
from tangle_lang.ide.completion.scenarios import steps_under
from tangle_lang.ide.cursor import MARK, Cursor
from tangle_lang.ide.hover import describe_field
from tangle_lang.ide.markdown import prose
from tangle_lang.ide.steps import describe_step
from tangle_lang.ide.tools import input_at
from tangle_lang.schema.language import STEP, WORKFLOW
from tangle_lang.schema.shape import Field, ModelInfo, Shape, shape_at
from tangle_lang.syntax.nodes import Node
from tangle_lang.syntax.scalars import as_scalar

_KEY = r"[\w.$-]*"
_ANY_VALUES: tuple[Json, ...] = (None, [])
_WORKFLOW = "name: ${1:name}\non:\n  ${2:webhook: {\\}}\ndo:\n  - $0"


class _Place:
    """How a key is written at the cursor."""

    def __init__(self, cursor: Cursor, lead: str) -> None:
        self.lead = lead
        self.flow = cursor.scalar.flow
        self.span: Span = cursor.start, cursor.reach(_KEY)
        rest = cursor.rest_of_line[self.span[1] - cursor.offset :]
        self.is_name_only = bool(cursor.scalar.style or re.match(r"\s*:", rest))
        """Whether the colon is there already, or must come after a quote."""
        self.has_room = not self.is_name_only and (self.flow or not rest.partition("#")[0].strip())
        before = cursor.source[cursor.source.line_at(cursor.start)[0], cursor.start]
        self.newline = "\n" + " " * len(before.lstrip(" ") + lead)
        """Leads to the column of this key."""

    def text(self, key: str, holds_lines: bool) -> str:
        if self.is_name_only:
            return key
        return f"{self.lead}{as_scalar(key, self.flow)}:" + ("" if holds_lines else " ")


def key_completions(cursor: Cursor) -> Iterator[Completion]:
    if cursor.key_in is None or not re.fullmatch(_KEY, cursor.typed):
        return
    given = _given(cursor.file.document.root.find(*cursor.key_in))
    shape, lead = shape_at(cursor.file.shape, cursor.key_in), cursor.lead
    if shape and shape.kind == "array" and not cursor.scalar.flow and not given:
        shape, lead = shape.item, "- "
    place = _Place(cursor, lead)
    if shape and (model := shape.choose({}).model):
        yield from _of_model(shape.choose({}), model, given, place)
    elif cursor.file.kind == "test":
        for step in steps_under(cursor.file, cursor.key_in) if lead != "- " else ():
            if step.id not in given:
                text, doc = place.text(step.id, holds_lines=False), describe_step(step)
                yield Completion(step.id, "step", place.span, text, step.action.kind, doc)
    elif tool_input := input_at(cursor.file, cursor.key_in):
        fields, required = tool_input.type.fields, tool_input.required
        for key in sorted((k for k in fields if k not in given), key=lambda k: k not in required):
            detail = f"{fields[key]}{', required' * (key in required)}"
            text = place.text(key, holds_lines=False)
            yield Completion(key, "key", place.span, text, detail, prose(fields[key].doc))


def _given(mapping: Node | None) -> dict[str, Json]:
    """Without the key that is being typed. In `{ a b: 1 }`, YAML reads it and the next as one."""
    entries = mapping.value.items() if mapping else ()
    parted = ((key.rpartition(f"{MARK} ")[2].strip(), value) for key, value in entries)
    return {key: value for key, value in parted if MARK not in key}


def _of_model(
    shape: Shape, model: ModelInfo, given: dict[str, Json], place: _Place
) -> Iterator[Completion]:
    fields = [field for field in shape.fields.values() if _may_add(model, field.key, given)]
    for field in sorted(fields, key=lambda each: not each.required):
        holds_lines = bool(field.shape.model) and not place.flow
        yield Completion(
            field.key,
            "key",
            place.span,
            place.text(field.key, holds_lines),
            "required" * field.required,
            describe_field(field),
            _snippet(field, place, count(1), place.lead) if place.has_room else None,
        )
    if given or not place.has_room or place.flow:
        return
    if model is WORKFLOW:
        yield Completion("workflow", "skeleton", place.span, None, snippet=_WORKFLOW)
    for field in (shape.fields[kind] for kind in model.one_of) if model is STEP else ():
        snippet = _snippet(field, place, count(2), f"{place.lead}id: ${{1:name}}{place.newline}")
        label = f"{field.key} step"
        yield Completion(label, "skeleton", place.span, None, doc=field.doc, snippet=snippet)


def _may_add(model: ModelInfo, key: str, given: dict[str, Json]) -> bool:
    """A rule bars a key only when keys that are already there break it, whatever its value."""
    if key in given or (key in model.one_of and not given.keys().isdisjoint(model.one_of)):
        return False
    return not any(
        rule.key
        and not given.keys().isdisjoint(rule.keys)
        and not rule.applies_to(given)
        and all(rule.applies_to({**given, key: value}) for value in _ANY_VALUES)
        and _is_settled(model, rule.keys - {key}, given)
        for rule in model.rules
    )


def _is_settled(model: ModelInfo, keys: set[str], given: dict[str, Json]) -> bool:
    """Whether the other keys that a rule reads are there, or are choices of which one is made."""
    return all(key in given or key in model.one_of for key in keys)


def _snippet(field: Field, place: _Place, stops: Iterator[int], lead: str) -> str | None:
    if not field.shape.model:
        return None
    return lead + _entry(field, None if place.flow else place.newline, stops)


def _entry(field: Field, newline: str | None, stops: Iterator[int]) -> str:
    """A key with the keys that it must hold, in flow style if there is no `newline`."""
    shape = field.shape
    if not shape.model:
        brackets = shape.kind == "array" and not (newline and shape.item.choose({}).model)
        if shape.kind == "array" and not brackets:
            return f"{field.key}:{newline}  - ${next(stops)}"
        return f"{field.key}: [${next(stops)}]" if brackets else f"{field.key}: ${next(stops)}"
    inner = newline and newline + "  "
    entries = [_entry(each, inner, stops) for each in _needed(shape, shape.model)]
    if not entries and not shape.model.one_of and len(shape.fields) < 2:
        return f"{field.key}: {{}}"
    entries = entries or [f"${next(stops)}"]
    if inner:
        return f"{field.key}:{inner}{inner.join(entries)}"
    return f"{field.key}: {{ {', '.join(entries)} }}"


def _needed(shape: Shape, model: ModelInfo) -> list[Field]:
    """The required keys, and the first of those that a rule asks for one of."""
    keys = [field.key for field in shape.fields.values() if field.required]
    for rule in model.rules:
        if rule.key is None and rule.applies_to(dict.fromkeys(keys)):
            keys.append(rule.facts[0].keys[0])
    return [shape.fields[key] for key in keys]
