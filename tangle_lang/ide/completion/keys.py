"""Completes the keys that a mapping may still take, with skeletons for what they hold."""

import re
from collections.abc import Iterator
from itertools import count

from tangle_lang.base.source import KeyPath, Span
from tangle_lang.base.values import Json
from tangle_lang.ide.completion.data import Data, data_at
from tangle_lang.ide.completion.items import Completion, Name
from tangle_lang.ide.completion.scenarios import keys_under
from tangle_lang.ide.cursor import MARK, Cursor
from tangle_lang.ide.file import File
from tangle_lang.ide.fixtures import names_steps
from tangle_lang.ide.hover import describe_field
from tangle_lang.ide.inputs import passed_at
from tangle_lang.ide.markdown import prose
from tangle_lang.ide.scripts import script_inputs
from tangle_lang.ide.tools import input_at
from tangle_lang.model.cross_field import Never
from tangle_lang.model.markers import Role
from tangle_lang.schema.language import STEP, WORKFLOW
from tangle_lang.schema.shape import Field, ModelInfo, Shape, shape_at
from tangle_lang.semantic.tree import ScriptRun
from tangle_lang.syntax.nodes import Node
from tangle_lang.syntax.scalars import as_scalar

_KEY = r"[\w.$-]*"
_ANY_VALUES: tuple[Json, ...] = (None, [])
_AT_A_NEW_KEY = re.compile(r"[^$]*(?:\n *(?:- )?|\{ )\$0(?: \}\]?)?")
_CHOSEN_ROLES = (Role.PATH, Role.STEP_REFERENCE, Role.PROVIDER, Role.EVENT, Role.TOOL, Role.OPTION)
_CHOSEN_KEYS = ("workflow", "file", "choice", "provider", "event")
_FREE_BLOCKS = {"input": "", "payload": "", "inputs": "- "}
"""Keys that may hold anything, and in practice hold a block."""
_WORKFLOW = "name: ${1:name}\non:\n  ${2:webhook: {\\}}\ndo:\n  - $0"


class _Place:
    """How a key is written at the cursor."""

    def __init__(self, cursor: Cursor, path: KeyPath, lead: str) -> None:
        self.file, self.path = cursor.file, path
        """The path is that of the mapping which takes the key."""
        self.lead = lead
        self.flow = cursor.scalar.flow
        self.span: Span = cursor.start, cursor.reach(_KEY)
        rest = cursor.rest_of_line[self.span[1] - cursor.offset :]
        self.is_name_only = bool(cursor.scalar.style or re.match(r"\s*:", rest))
        """Whether the colon is there already, or must come after a quote."""
        self.has_room = not self.is_name_only and (self.flow or not rest.partition("#")[0].strip())
        before = cursor.source[cursor.source.line_at(cursor.start)[0], cursor.start]
        self.newline = "\n" + " " * len(before.lstrip(" ") + lead)
        """This leads to the column of the key."""
        self.is_at_margin = not before and not lead

    def text(self, key: str, holds_lines: bool) -> str:
        """Return the text that completing a key inserts here."""
        if self.is_name_only:
            return key
        return f"{self.lead}{as_scalar(key, self.flow)}:" + ("" if holds_lines else " ")

    def completion(self, name: Name, snippet: str | None = None) -> Completion:
        """Write a key, and open its block unless a snippet does."""
        opening = name.opening if self.has_room else None
        text = self.text(name.value, holds_lines=opening is not None and not self.flow)
        if opening is not None and not snippet:
            head = re.sub(r"[$\\}]", r"\\\g<0>", text)
            if self.flow:
                snippet = head + ("[{ $0 }]" if opening else "{ $0 }")
            else:
                snippet = f"{head}{self.newline}  {opening}$0"
                if self.is_at_margin:  # elsewhere, editors disagree on how to indent plain text
                    text += f"{self.newline}  {opening}"
        opens = bool(snippet and _AT_A_NEW_KEY.fullmatch(snippet))
        return Completion(
            name.value, "key", self.span, text, name.detail, name.doc, snippet, None, opens
        )


def key_completions(cursor: Cursor) -> Iterator[Completion]:
    """Yield completions for the mapping keys that may be written at the cursor."""
    if cursor.key_in is None or not re.fullmatch(_KEY, cursor.typed):
        return
    given = _given(cursor.file.document.root.find(*cursor.key_in))
    shape, lead = shape_at(cursor.file.shape, cursor.key_in), cursor.lead
    path = cursor.key_in
    if shape and shape.kind == "array" and not cursor.scalar.flow and not given:
        shape, path, lead = shape.item, (*path, 0), "- "
    place = _Place(cursor, path, lead)
    if shape and (model := shape.choose({}).model):
        yield from _of_model(shape.choose({}), model, given, place)
    elif lead != "- " or path != cursor.key_in:
        for name in _free_keys(cursor.file, path):
            if name.value not in given:
                inner = shape and shape.child(name.value)
                opening = _opening(inner) if inner and name.opening is None else name.opening
                yield place.completion(name._replace(opening=opening))


def _free_keys(file: File, path: KeyPath) -> Iterator[Name]:
    """Yield the keys that a tool, a child or the tested workflow decides, and not the language."""
    if file.kind != "workflow":
        yield from keys_under(file, path)
    elif tool_input := input_at(file, path):
        fields, required = tool_input.type.fields, tool_input.required
        for key in sorted(fields, key=lambda each: each not in required):
            detail = f"{fields[key]}{', required' * (key in required)}"
            yield Name(key, detail, prose(fields[key].doc), Data(fields[key]).opening)
    elif passed := passed_at(file, path):
        reads = tuple(each.path.segments[len(passed.keys) :] for each in passed.reads)
        yield from (
            each._replace(detail="the child reads it") for each in Data(reads=reads).names()
        )
    else:
        yield from (Name(key, detail) for key, detail in script_inputs(file, path))


def _given(mapping: Node | None) -> dict[str, Json]:
    """Return a mapping's entries, without the key that is being typed.

    In `{ a b: 1 }`, YAML joins that key to the next.
    """
    entries = mapping.value.items() if mapping else ()
    parted = ((key.rpartition(f"{MARK} ")[2].strip(), value) for key, value in entries)
    return {key: value for key, value in parted if MARK not in key}


def _of_model(
    shape: Shape, model: ModelInfo, given: dict[str, Json], place: _Place
) -> Iterator[Completion]:
    """Yield completions for a model's allowed keys, required first, and for skeletons."""
    fields = [field for field in shape.fields.values() if _may_add(model, field.key, given)]
    for field in sorted(fields, key=lambda each: not each.required):
        yield _of_field(field, place)
    if given or not place.has_room or place.flow:
        return
    if model is WORKFLOW:
        yield Completion("workflow", "skeleton", place.span, None, snippet=_WORKFLOW)
    for field in (shape.fields[kind] for kind in model.one_of) if model is STEP else ():
        snippet = _snippet(field, place, count(2), f"{place.lead}id: ${{1:name}}{place.newline}")
        label = f"{field.key} step"
        yield Completion(label, "skeleton", place.span, None, doc=field.doc, snippet=snippet)


def _of_field(field: Field, place: _Place) -> Completion:
    """Build the completion for one field's key, with a snippet if there is room."""
    opening = _FREE_BLOCKS.get(field.key) if field.shape.item.is_anything else None
    opening = _opening(field.shape) if opening is None else opening
    if opening is None and field.shape.is_anything and place.file.kind != "workflow":
        opening = data_at(place.file, (*place.path, field.key)).opening
    name = Name(field.key, "required" * field.required, describe_field(field), opening)
    item = place.completion(
        name, _snippet(field, place, count(1), place.lead) if place.has_room else None
    )
    return item._replace(opens_block=True) if place.has_room and _has_choices(field) else item


def _has_choices(field: Field) -> bool:
    """Tell whether the first value that a key's snippet asks for is one of a known few."""
    shape = field.shape
    if shape.model:
        return any(map(_has_choices, _needed(shape, shape.model)[:1]))
    value = (shape.item if shape.kind == "array" else shape).choose("")
    is_listed = value.values or value.vocabulary or value.kind == "boolean"
    is_named = value.role in _CHOSEN_ROLES or field.key in _CHOSEN_KEYS or names_steps(field)
    return bool(is_listed or is_named)


def _opening(shape: Shape) -> str | None:
    """Return how the first line below a key starts, unless its value may stand beside it."""
    if shape.kind == "array":
        return "- " if _opening(shape.item) == "" else None
    return "" if shape.choose({}).kind == "object" and "string" not in shape.options else None


def _may_add(model: ModelInfo, key: str, given: dict[str, Json]) -> bool:
    """Tell whether a key may be added to a mapping.

    A rule bars a key only when keys that are already there break it, whatever its value.
    """
    if key in given or (key in model.one_of and not given.keys().isdisjoint(model.one_of)):
        return False
    return not any(
        rule.key
        and not given.keys().isdisjoint(rule.keys)
        and not _is_broken(rule, given)
        and all(_is_broken(rule, {**given, key: value}) for value in _ANY_VALUES)
        and _is_settled(model, rule.keys - {key}, given)
        for rule in model.rules
    )


def _is_broken(rule: Never, data: dict[str, Json]) -> bool:
    """Tell whether the data has a key that a cross-field rule forbids."""
    return rule.key in data and rule.applies_to(data)


def _is_settled(model: ModelInfo, keys: set[str], given: dict[str, Json]) -> bool:
    """Tell whether the other keys that a rule reads are there, or are choices already made."""
    return all(key in given or key in model.one_of for key in keys)


def _snippet(field: Field, place: _Place, stops: Iterator[int], lead: str) -> str | None:
    """Build the snippet for a field and its nested keys, or None if it has no model."""
    if not field.shape.model:
        return None
    snippet = lead + _entry(field, None if place.flow else place.newline, stops)
    # An editor stays in a snippet, even on later lines, until it has come to `$0`.
    return snippet.replace(f"${next(stops) - 1}", "$0")


def _entry(field: Field, newline: str | None, stops: Iterator[int]) -> str:
    """Write a key with the keys that it must hold, in flow style if there is no `newline`."""
    shape = field.shape
    if not shape.model:
        brackets = shape.kind == "array" and not (newline and shape.item.choose({}).model)
        if shape.kind == "array" and not brackets:
            return f"{field.key}:{newline}  - ${next(stops)}"
        return f"{field.key}: [${next(stops)}]" if brackets else f"{field.key}: ${next(stops)}"
    inner = newline and newline + "  "
    if field.key == ScriptRun.kind:
        return f"{field.key}:{_new_script(inner, next(stops))}"
    entries = [_entry(each, inner, stops) for each in _needed(shape, shape.model)]
    if not entries and not shape.model.one_of and len(shape.fields) < 2:
        return f"{field.key}: {{}}"
    entries = entries or [f"${next(stops)}"]
    if inner:
        return f"{field.key}:{inner}{inner.join(entries)}"
    return f"{field.key}: {{ {', '.join(entries)} }}"


def _new_script(newline: str | None, stop: int) -> str:
    """Write the config of a `script.run` as a whole function, with a stop in what it returns."""
    head, body = "export default async function run(input) {", f"return {{ ${stop} }};"
    if not newline:
        return f" {{ source: '{head} {body} }}' }}"
    return newline.join(["", "source: |", f"  {head}", f"    {body}", "  }"])


def _needed(shape: Shape, model: ModelInfo) -> list[Field]:
    """List the required keys, and the first of those that a rule asks for one of."""
    keys = [field.key for field in shape.fields.values() if field.required]
    for rule in model.rules:
        if rule.key is None and rule.applies_to(dict.fromkeys(keys)):
            keys.append(rule.predicates[0].keys[0])
    return [shape.fields[key] for key in keys]
