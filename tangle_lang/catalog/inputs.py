"""What is wrong with the input that a step gives a Hub tool."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from tangle_lang.base.source import KeyPath, dotted
from tangle_lang.base.values import KIND_NAMES, KIND_OF, Json, compact_json
from tangle_lang.base.wording import did_you_mean, listing, near_miss, quote, series, suggest
from tangle_lang.catalog.constraints import broken_demand, has_type, is_refused, type_phrase
from tangle_lang.catalog.hub import Tool
from tangle_lang.catalog.schemas import keyword, referenced, type_names

_MOST_ALTERNATIVES = 20_000
"""Past this many tries of alternatives, nothing is proved."""


class InputFault(NamedTuple):
    path: KeyPath
    """From the top of the input. For a missing key, the path that it would have."""
    kind: Literal["missing", "unknown", "invalid"]
    message: str
    help: str | None = None
    meant: str | None = None
    """The key, or the value of an enum, that was probably intended."""
    certain: bool = True
    """Whether the Hub is sure to refuse the call."""
    mistyped: bool = False
    """Whether the value is of the wrong type, and not merely a wrong value of the right one."""


def input_faults(
    tool: Tool, value: Json, *, templated: bool, unchecked: Collection[KeyPath] = ()
) -> list[InputFault]:
    """One fault for each cause.

    Any value satisfies the schema at the `unchecked` paths, and so, if `templated`, does any
    string that holds an expression.
    """
    faults: list[InputFault] = []
    with suppress(RecursionError, _TooHardError):
        faults += _Checker(tool, templated, unchecked).check([tool.input_schema], value, ())
    return [fault._replace(certain=False) for fault in faults] if tool.builtin else faults


class _TooHardError(Exception):
    pass


class _Checker:
    """Walks the input beside the schemas that apply to each part of it."""

    def __init__(self, tool: Tool, templated: bool, unchecked: Collection[KeyPath]) -> None:
        self._tool = tool
        self._templated = templated
        self._unchecked = unchecked
        self._tries = 0
        self._outcomes: dict[tuple[int, KeyPath], list[InputFault]] = {}

    def check(self, schemas: list[Json], value: Json, path: KeyPath) -> Iterator[InputFault]:
        if self._is_unknown(value, path):
            return
        if any(schema is False for schema in schemas):
            yield InputFault(path, "invalid", f"{self._subject(path)} must be left out")
            return
        parts = self._parts(schemas)
        if fault := next(self._value_faults(parts, value, path), None):
            yield fault
            return
        faults = list(self._inner_faults(parts, value, path))
        yield from faults
        # A fault found so far would fail the alternatives too, for the same cause.
        if not any(fault.certain for fault in faults):
            explained = {fault.path for fault in faults}
            for part in parts:
                found = self._alternative_faults(part, value, path)
                yield from (fault for fault in found if fault.path not in explained)

    def _parts(self, schemas: list[Json]) -> list[dict[str, Json]]:
        """The schemas, with all that they take in by `$ref` and `allOf`."""
        found: dict[int, dict[str, Json]] = {}
        waiting = list(schemas)
        for schema in waiting:
            if isinstance(schema, dict) and id(schema) not in found:
                found[id(schema)] = schema
                waiting += keyword(schema, "allOf", list)
                waiting.append(referenced(self._tool.input_schema, keyword(schema, "$ref", str)))
        return list(found.values())

    def _value_faults(self, parts: list[Json], value: Json, path: KeyPath) -> Iterator[InputFault]:
        wholly_known = self._is_wholly_known(value, path)
        for part in parts:
            if demand := broken_demand(part, value, wholly_known=wholly_known):
                yield self._invalid(part, value, path, demand)

    def _invalid(self, schema: Json, value: Json, path: KeyPath, demand: str) -> InputFault:
        message = f"{self._subject(path)} must {demand}"
        names = type_names(schema)
        if names and not has_type(names, value):
            message += f", but it is {_described(value)}"
            if _spells_one_of(names, value):
                # Expanded expressions are text too, and the Hub takes those.
                return InputFault(path, "invalid", message, "remove the quotes", certain=False)
            is_bare = "string" in names and isinstance(value, int | float)
            advice = "put it in quotes" if is_bare else None
            return InputFault(path, "invalid", message, advice, mistyped=True)
        options = [option for option in keyword(schema, "enum", list) if isinstance(option, str)]
        meant = suggest(value, options) if isinstance(value, str) and value not in options else None
        return InputFault(path, "invalid", message, did_you_mean(meant), meant)

    def _inner_faults(self, parts: list[Json], value: Json, path: KeyPath) -> Iterator[InputFault]:
        if isinstance(value, dict):
            yield from self._key_faults(parts, value, path)
            for key, item in value.items():
                yield from self.check([_of_key(part, key) for part in parts], item, (*path, key))
        elif isinstance(value, list):
            for at, item in enumerate(value):
                yield from self.check([_of_item(part, at) for part in parts], item, (*path, at))

    def _key_faults(
        self, parts: list[Json], value: dict[str, Json], path: KeyPath
    ) -> Iterator[InputFault]:
        listed = {name: of for part in parts for name, of in _properties(part).items()}
        required = [name for part in parts for name in keyword(part, "required", list)]
        missing = {name: None for name in required if isinstance(name, str) and name not in value}
        absent = [name for name in listed if name not in value]
        for key in value:
            is_refused_key = any(_refuses_key(part, key) for part in parts)
            if not is_refused_key and (key in listed or key in required):
                continue
            meant = suggest(key, missing) if missing else None
            certain = is_refused_key or meant is not None
            if absent and not meant:
                meant = (suggest if is_refused_key else near_miss)(key, absent)
            if certain or meant:
                missing.pop(meant or "", None)
                takes = f"it takes {listing(listed)}" if listed else None
                message = f"{quote(self._tool.path)} has no input {quote(dotted((*path, key)))}"
                yield InputFault(
                    (*path, key), "unknown", message, did_you_mean(meant, takes), meant, certain
                )
        for name in missing:
            message = f"{quote(self._tool.path)} needs the input {quote(dotted((*path, name)))}"
            yield InputFault((*path, name), "missing", message, _advice(name, listed.get(name)))

    def _alternative_faults(self, schema: Json, value: Json, path: KeyPath) -> Iterator[InputFault]:
        for name in ("anyOf", "oneOf"):
            options = keyword(schema, name, list)
            self._tries += len(options)
            if self._tries > _MOST_ALTERNATIVES:
                raise _TooHardError
            outcomes = [self._outcome(option, value, path) for option in options]
            fitting = sum(not any(fault.certain for fault in faults) for faults in outcomes)
            if options and not fitting:
                yield from self._closest(options, outcomes, value, path)
            elif name == "oneOf" and fitting > 1 and self._fits_several(options, value, path):
                message = f"{self._subject(path)} fits several forms, and must fit only one"
                yield InputFault(path, "invalid", message)

    def _outcome(self, option: Json, value: Json, path: KeyPath) -> list[InputFault]:
        """Remembered, since `$ref`s can lead to one alternative by very many routes."""
        if (key := (id(option), path)) not in self._outcomes:
            self._outcomes[key] = list(self.check([option], value, path))
        return self._outcomes[key]

    def _fits_several(self, options: list[Json], value: Json, path: KeyPath) -> bool:
        return self._is_wholly_known(value, path) and is_refused({"oneOf": options}, value)

    def _closest(
        self, options: list[Json], outcomes: list[list[InputFault]], value: Json, path: KeyPath
    ) -> list[InputFault]:
        """What to say of a value that fits none of its alternatives."""
        types = [type_names(option) for option in options]
        near = [
            faults
            for names, faults in zip(types, outcomes, strict=True)
            if not names or has_type(names, value)
        ]
        if len(near) == 1:
            return near[0]
        if not near:
            names = list(dict.fromkeys(name for names in types for name in names))
            return [self._invalid({"type": names}, value, path, f"be {type_phrase(names)}")]
        if misspelt := [faults for faults in near if all(fault.meant for fault in faults)]:
            return misspelt[0]
        message = f"{self._subject(path)} fits none of the forms that the tool takes"
        reasons = dict.fromkeys(faults[0].message for faults in near[:3])
        return [InputFault(path, "invalid", message, series(list(reasons), "or"))]

    def _is_unknown(self, value: Json, path: KeyPath) -> bool:
        is_template = self._templated and isinstance(value, str) and "${" in value
        return is_template or path in self._unchecked

    def _is_wholly_known(self, value: Json, path: KeyPath) -> bool:
        if isinstance(value, dict | list):
            members = value.items() if isinstance(value, dict) else enumerate(value)
            if not all(self._is_wholly_known(item, (*path, key)) for key, item in members):
                return False
        return not self._is_unknown(value, path)

    def _subject(self, path: KeyPath) -> str:
        name = f" {quote(dotted(path))}" if path else ""
        return f"the input{name} of {quote(self._tool.path)}"


def _properties(schema: Json) -> dict[str, Json]:
    properties: dict[str, Json] = keyword(schema, "properties", dict)
    return properties


def _is_extra(schema: Json, key: str) -> bool:
    return key not in _properties(schema) and "patternProperties" not in schema


def _refuses_key(schema: Json, key: str) -> bool:
    return schema.get("additionalProperties") is False and _is_extra(schema, key)


def _of_key(schema: Json, key: str) -> Json:
    if _is_extra(schema, key):
        return keyword(schema, "additionalProperties", dict)
    return _properties(schema).get(key)


def _of_item(schema: Json, index: int) -> Json:
    leading = keyword(schema, "prefixItems", list) or keyword(schema, "items", list)
    return leading[index] if index < len(leading) else keyword(schema, "items", dict)


def _spells_one_of(names: list[str], value: Json) -> bool:
    """Whether the value is a number or boolean of an allowed type, written in quotes."""
    if not isinstance(value, str):
        return False
    digits = value.removeprefix("-")
    return (
        ("boolean" in names and value in ("true", "false"))
        or ("integer" in names and digits.isdecimal())
        or ("number" in names and digits.replace(".", "", 1).isdecimal())
    )


def _described(value: Json) -> str:
    if KIND_OF[type(value)] in ("number", "boolean"):
        return quote(compact_json(value))
    return KIND_NAMES[KIND_OF[type(value)]]


def _advice(name: str, schema: Json) -> str:
    names, description = type_names(schema), keyword(schema, "description", str).strip()
    advice = f"add {quote(name)}" + (f" ({type_phrase(names)})" if names else "")
    return f"{advice}: {description.splitlines()[0][:160]}" if description else advice
