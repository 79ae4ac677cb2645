"""What is wrong with the input that a step gives a Hub tool."""

from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING, Literal, NamedTuple

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import KeyPath, dotted
from tangle_lang.base.types import ANY, Type
from tangle_lang.base.values import KIND_NAMES, KIND_OF, Json, compact_json
from tangle_lang.base.wording import did_you_mean, listing, quote, series, suggest
from tangle_lang.catalog.constraints import demand, plainly_fits, type_phrase
from tangle_lang.catalog.formats import format_of_input
from tangle_lang.catalog.hub import Tool
from tangle_lang.catalog.inference import type_of_schema
from tangle_lang.catalog.keys import meant_input
from tangle_lang.catalog.schemas import UNKNOWN, keyword, type_names

if TYPE_CHECKING:
    from jsonschema import ValidationError

_HTML = lazy_pattern(r"(?is)\s*<(?:!doctype|html|body|div|p|h[1-6]|table|ul)\b.*</")


class InputFault(NamedTuple):
    path: KeyPath
    """The keys from the top of the input. A missing key has the path that it would have."""
    kind: Literal["missing", "unknown", "invalid"]
    message: str
    help: str | None = None
    meant: str | None = None
    """The key, or the value of an enum, that was probably intended."""
    certain: bool = True
    """Whether the Hub is sure to refuse the call."""
    mistyped: bool = False
    """Whether the value is of the wrong type, and not merely a wrong value of the right one."""
    candidates: tuple[str, ...] = ()
    """The keys or values that could stand in its place."""


def input_faults(
    tool: Tool, value: Json, *, templated: bool, unchecked: Collection[KeyPath] = ()
) -> list[InputFault]:
    """Check a tool's input against its schema, and return one fault for each cause.

    Any value satisfies the schema at the `unchecked` paths, and so, if `templated`, does any
    string that holds an expression.
    """
    if tool.builtin and isinstance(value, dict):
        unsure = {(key,) for key, each in value.items() if not _is_judged(tool, key, each)}
        unchecked = {*unchecked, *unsure}
    try:
        faults = _faults(tool, _masked(value, (), templated, unchecked))
    except RecursionError:
        return []
    faults += _markup_as_text(tool, value) if not faults else []
    if tool.builtin:
        return [fault._replace(certain=False) for fault in faults]
    return faults


def _markup_as_text(tool: Tool, given: Json) -> list[InputFault]:
    """Return a fault for a message in HTML, if the tool's `html` switch is off."""
    switch = input_type(tool).fields.get("html")
    if (
        not switch
        or switch.kinds != {"boolean"}
        or not isinstance(given, dict)
        or given.get("html")
    ):
        return []
    message = f"{quote(tool.path)} sends this as plain text, so its reader sees the tags"
    return [
        InputFault((key,), "invalid", message, "give it `html: true`", certain=False)
        for key in ("body", "message")
        if isinstance(given.get(key), str) and _HTML.match(given[key])
    ]


def _is_judged(builtin: Tool, key: str, value: Json) -> bool:
    """Tell whether to check a value against the schema of a built-in tool.

    Our own list is sure enough only for text in place of a list, of fixed choices or of an id.
    """
    wanted = input_type(builtin, (key,))
    is_plain_text = isinstance(value, str) and not value.lstrip().startswith("[")
    has_format = "string" in wanted.kinds and format_of_input(builtin.path, (key,))
    return is_plain_text and bool(wanted.values or wanted.kinds == {"array"} or has_format)


def input_type(tool: Tool, path: KeyPath = ()) -> Type:
    """Return the type that a tool takes at a path of its input."""
    found = _type_of_input(_ByIdentity(tool.input_schema))
    for step in path:
        found = (found.element(step) if isinstance(step, int) else found.field(step)) or ANY
    return found


class _ByIdentity:
    """A schema wrapped as a cache key, since many steps call the same tool."""

    def __init__(self, schema: Json) -> None:
        self.schema = schema

    def __hash__(self) -> int:
        return id(self.schema)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ByIdentity) and other.schema is self.schema


@lru_cache(maxsize=512)
def _type_of_input(key: _ByIdentity) -> Type:
    """Convert the JSON Schema of a tool's input key to a type."""
    return type_of_schema(key.schema, closed=False)


def _masked(value: Json, path: KeyPath, templated: bool, unchecked: Collection[KeyPath]) -> Json:
    """Copy a value, with `UNKNOWN` for each part that only a run can tell."""
    if path in unchecked or (templated and isinstance(value, str) and "${" in value):
        return UNKNOWN
    if isinstance(value, dict):
        return {k: _masked(item, (*path, k), templated, unchecked) for k, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, (*path, i), templated, unchecked) for i, item in enumerate(value)]
    return value


def _faults(tool: Tool, value: Json) -> list[InputFault]:
    """Return the faults that the schema proves, and the keys that look misspelt."""
    proven: list[InputFault] = []
    if not plainly_fits(tool.input_schema, value):
        from tangle_lang.catalog.validator import proven_errors

        proven = _explained(tool, proven_errors(tool.input_schema, value))
    suspected = list(_suspect_keys(tool, input_type(tool), value, ()))
    return _first_at_each_path([*proven, *suspected, *_misformatted(tool, value)])


def _misformatted(tool: Tool, given: Json) -> Iterator[InputFault]:
    """Yield a fault for each text that the schema allows, and the provider does not."""
    for key, value in given.items() if isinstance(given, dict) else ():
        format = format_of_input(tool.path, (key,)) if type(value) is str else None
        if format and format.refuses(value):
            message, meant = (
                f"{_subject(tool, (key,))} takes {format.wants}",
                format.meant_by(value),
            )
            yield InputFault((key,), "invalid", message, format.advice, meant, certain=False)


def _first_at_each_path(faults: Iterable[InputFault]) -> list[InputFault]:
    """Keep only the first fault at each path."""
    first: dict[KeyPath, InputFault] = {}
    for fault in faults:
        first.setdefault(fault.path, fault)
    return list(first.values())


def _suspect_keys(tool: Tool, wanted: Type, value: Json, path: KeyPath) -> Iterator[InputFault]:
    """Yield a fault for each key that the schema allows, but that seems meant as a listed input."""
    if isinstance(value, list) and wanted.item:
        for index, item in enumerate(value):
            yield from _suspect_keys(tool, wanted.item, item, (*path, index))
    for key, item in value.items() if isinstance(value, dict) and wanted.fields else ():
        if key not in wanted.fields:
            if meant := meant_input(key, wanted.fields, value):
                yield _unknown_key(tool, (*path, key), meant)._replace(certain=False)
        elif isinstance(item, dict | list):
            yield from _suspect_keys(tool, wanted.fields[key], item, (*path, key))


def _explained(tool: Tool, errors: Iterable["ValidationError"]) -> list[InputFault]:
    """Turn jsonschema's errors into faults, without those that repeat another's cause."""
    by_path: dict[KeyPath, list[ValidationError]] = {}
    for error in errors:
        by_path.setdefault(tuple(error.absolute_path), []).append(error)
    faults = [each for path, at in by_path.items() for each in _own_faults(tool, path, at)]
    for path, at in by_path.items():
        unfitting = [error for error in at if error.context]
        if unfitting and not any(f.certain and f.path[: len(path)] == path for f in faults):
            faults += _closest_alternative(tool, path, unfitting[0])
    return _first_at_each_path(faults)


def _own_faults(tool: Tool, path: KeyPath, errors: list["ValidationError"]) -> list[InputFault]:
    """Return the faults of one value, apart from those of its alternatives.

    A wrong type hides all other faults.
    """
    errors = [error for error in errors if not error.context]
    of_keys = [each for each in errors if each.validator in ("required", "additionalProperties")]
    of_value = [each for each in errors if each not in of_keys]
    if mistyped := next((error for error in errors if error.validator == "type"), None):
        return [_mistyped(tool, path, type_names(mistyped.schema), mistyped.instance)]
    if of_value:
        return [_invalid(tool, path, of_value[0])]
    return list(_key_faults(tool, path, of_keys)) if of_keys else []


def _invalid(tool: Tool, path: KeyPath, error: "ValidationError") -> InputFault:
    """Make the fault for a value that breaks a keyword such as `enum` or `minimum`."""
    name, value = error.validator, error.instance
    if name == "oneOf":
        message = f"{_subject(tool, path)} fits several forms, and must fit only one"
        return InputFault(path, "invalid", message)
    message = f"{_subject(tool, path)} must {demand(str(name), error.validator_value)}"
    listed = keyword(error.schema, "enum", list) if name == "enum" else []
    options = tuple(option for option in listed if isinstance(option, str))
    meant = suggest(value, options) if isinstance(value, str) else None
    return InputFault(path, "invalid", message, did_you_mean(meant), meant, candidates=options)


def _mistyped(tool: Tool, path: KeyPath, names: list[str], value: Json) -> InputFault:
    """Make the fault for a value of the wrong type."""
    message = f"{_subject(tool, path)} must be {type_phrase(names)}, but it is {_described(value)}"
    if _spells_one_of(names, value):
        # Expanded expressions are text too, and the Hub takes those.
        return InputFault(path, "invalid", message, "remove the quotes", certain=False)
    advice = None
    if "string" in names and isinstance(value, int | float):
        advice = "put it in quotes"
    elif "array" in names and isinstance(value, str):
        advice = "put it in a list, between `[` and `]`"
    return InputFault(path, "invalid", message, advice, mistyped=True)


def _key_faults(tool: Tool, path: KeyPath, errors: list["ValidationError"]) -> Iterator[InputFault]:
    """Yield the faults for missing and unknown keys.

    A misspelling of a missing key is one fault, and not two.
    """
    given: Json = errors[0].instance
    listed = input_type(tool, path).fields
    missing = {
        name: error.schema
        for error in errors
        if error.validator == "required"
        for name in keyword(error.schema, "required", list)
        if name not in given
    }
    closed = [error.schema for error in errors if error.validator == "additionalProperties"]
    for key in given:
        is_refused = any(key not in keyword(schema, "properties", dict) for schema in closed)
        if key in listed and not is_refused:
            continue
        meant = (suggest(key, missing) or meant_input(key, missing, given)) if missing else None
        if meant:
            del missing[meant]
            yield _unknown_key(tool, (*path, key), meant)
        elif is_refused:
            absent = tuple(name for name in listed if name not in given)
            meant = suggest(key, absent) or meant_input(key, listed, given)
            yield _unknown_key(tool, (*path, key), meant, absent)
    for name, schema in missing.items():
        message = f"{quote(tool.path)} needs the input {quote(dotted((*path, name)))}"
        advice = _advice(name, keyword(schema, "properties", dict).get(name))
        yield InputFault((*path, name), "missing", message, advice)


def _unknown_key(
    tool: Tool, path: KeyPath, meant: str | None, absent: tuple[str, ...] = ()
) -> InputFault:
    """Make the fault for a key that the tool does not take."""
    message = f"{quote(tool.path)} has no input {quote(dotted(path))}"
    advice = did_you_mean(meant, f"it also takes {listing(absent)}" if absent else "remove it")
    return InputFault(path, "unknown", message, advice, meant, candidates=() if meant else absent)


def _closest_alternative(tool: Tool, path: KeyPath, error: "ValidationError") -> list[InputFault]:
    """Return the faults of a value that fits no alternative, by the closest one if there is one."""
    possible = [each for each in error.context or () if each.relative_schema_path]
    outcomes: list[list[InputFault]] = []
    other_types: dict[str, None] = {}
    for _, group in groupby(possible, lambda each: each.relative_schema_path[0]):
        errors = list(group)
        wrong = [each for each in errors if each.validator == "type" and not each.relative_path]
        if wrong:
            other_types |= dict.fromkeys(type_names(wrong[0].schema))
        else:
            outcomes.append(_explained(tool, errors))
    if other_types and not outcomes:
        return [_mistyped(tool, path, list(other_types), error.instance)]
    telling = [each for each in outcomes if all(f.meant or not f.certain for f in each)]
    if len(outcomes) == 1 or telling:
        return (telling or outcomes)[0]
    message = f"{_subject(tool, path)} fits none of the forms that the tool takes"
    reasons = dict.fromkeys(faults[0].message for faults in outcomes[:3])
    return [InputFault(path, "invalid", message, series(list(reasons), "or") or None)]


def _subject(tool: Tool, path: KeyPath) -> str:
    """Name an input for a message, as in "the input `a.b` of `tool`"."""
    name = f" {quote(dotted(path))}" if path else ""
    return f"the input{name} of {quote(tool.path)}"


def _spells_one_of(names: list[str], value: Json) -> bool:
    """Tell whether the value is a number or boolean of an allowed type, written in quotes."""
    if not isinstance(value, str):
        return False
    digits = value.removeprefix("-")
    return (
        ("boolean" in names and value in ("true", "false"))
        or ("integer" in names and digits.isdecimal())
        or ("number" in names and digits.replace(".", "", 1).isdecimal())
    )


def _described(value: Json) -> str:
    """Describe a value for a message: a number or boolean as itself, any other by its kind."""
    if KIND_OF[type(value)] in ("number", "boolean"):
        return quote(compact_json(value))
    return KIND_NAMES[KIND_OF[type(value)]]


def _advice(name: str, schema: Json) -> str:
    """Word the help for a missing input, with its type and description."""
    names, description = type_names(schema), keyword(schema, "description", str).strip()
    advice = f"add {quote(name)}" + (f" ({type_phrase(names)})" if names else "")
    return f"{advice}: {description.splitlines()[0][:160]}" if description else advice
