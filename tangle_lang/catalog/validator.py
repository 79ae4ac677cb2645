"""jsonschema's validator, extended so that each error proves that the Hub refuses the input.

A keyword is in doubt when it meets an `UNKNOWN` value, is malformed, refers to another document or
has a pattern that we cannot match as the Hub would. It then passes. A keyword such as `not` would
turn that pass into an error, so it passes too when anything below it was in doubt.
"""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry

from tangle_lang.base.values import Json
from tangle_lang.catalog.patterns import matches
from tangle_lang.catalog.schemas import UNKNOWN, has_type, keyword, type_names

_Errors = Iterable[ValidationError]
_Keyword = Callable[[Any, Json, Json, Json], _Errors]
"""It takes the validator, the keyword's argument, the value and the schema."""

_STANDARD: dict[str, _Keyword] = Draft202012Validator.VALIDATORS
_MOST_REFERENCES = 5_000
"""References can lead to one schema by very many routes. Past this many, nothing is proved."""
_DEEPEST_REFERENCES = 40

_COMPARES_WHOLE_VALUES = {"const", "enum", "uniqueItems"}
_MAY_FAIL_ON_A_PASS = {"contains", "if", "not", "oneOf"}
_HOLDS_SCHEMAS = {
    *_MAY_FAIL_ON_A_PASS,
    *("$ref", "additionalProperties", "allOf", "anyOf", "dependentSchemas", "items"),
    *("prefixItems", "properties", "propertyNames"),
}


class _DoubtError(Exception):
    """The keyword cannot be judged."""


class _Progress:
    doubts = 0
    references = 0
    depth = 0


_progress: ContextVar[_Progress] = ContextVar("progress")


def proven_errors(schema: Json, value: Json) -> list[ValidationError]:
    """Return the errors which prove that a value breaks a schema."""
    if not isinstance(schema, dict | bool):
        return []
    progress = _Progress()
    _progress.set(progress)
    try:
        # An empty registry fetches nothing.
        validator = _Validator(_without_dialects(schema), registry=Registry())
    except (AttributeError, TypeError, ValueError):  # The schema's `$id` is malformed.
        return []
    errors = list(validator.iter_errors(value))
    return errors if progress.references <= _MOST_REFERENCES else []


def _without_dialects(schema: Json) -> Json:
    """Copy a schema without its `$schema` keywords.

    Under a `$schema`, jsonschema would go back to its own validator for that dialect.
    """
    if isinstance(schema, list):
        return [_without_dialects(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        name: _without_dialects(part)
        for name, part in schema.items()
        if name != "$schema" or not isinstance(part, str)
    }


def _cautious(name: str, judge: _Keyword) -> _Keyword:
    """Wrap a keyword's validator so that it passes whenever it is in doubt."""

    def judge_cautiously(validator: Any, argument: Json, value: Json, schema: Json) -> _Errors:
        """Validate one schema keyword, counting a doubt rather than an error when unsure."""
        progress = _progress.get()
        earlier_doubts = progress.doubts
        try:
            if value is UNKNOWN or (name in _COMPARES_WHOLE_VALUES and _holds_unknown(value)):
                raise _DoubtError
            errors = list(judge(validator, argument, value, schema) or ())
            if errors and name not in _HOLDS_SCHEMAS and not _is_well_formed(name, argument):
                raise _DoubtError
        except Exception:  # jsonschema raises errors of many kinds on a malformed schema.
            progress.doubts += 1
            return []
        if name in _MAY_FAIL_ON_A_PASS and progress.doubts > earlier_doubts:
            # That no alternative of a `oneOf` fits is proved all the same.
            return [error for error in errors if name == "oneOf" and error.context]
        return errors

    return judge_cautiously


def _holds_unknown(value: Json) -> bool:
    """Tell whether a value is unknown, or contains an unknown value at any depth."""
    if isinstance(value, dict | list):
        return any(map(_holds_unknown, value.values() if isinstance(value, dict) else value))
    return value is UNKNOWN


def _is_well_formed(name: str, argument: Json) -> bool:
    """Tell whether a keyword's argument is valid by the JSON Schema meta-schema."""
    return Draft202012Validator(Draft202012Validator.META_SCHEMA, registry=Registry()).is_valid(
        {name: argument}
    )


def _reference(validator: Any, target: Json, value: Json, schema: Json) -> _Errors:
    """Validate `$ref`, within our limits on the number and depth of references."""
    progress = _progress.get()
    progress.references += 1
    if progress.references > _MOST_REFERENCES or progress.depth >= _DEEPEST_REFERENCES:
        raise _DoubtError
    progress.depth += 1
    try:
        return list(_STANDARD["$ref"](validator, target, value, schema))
    finally:
        progress.depth -= 1


def _type(_validator: Any, _names: Json, value: Json, schema: Json) -> Iterator[ValidationError]:
    """Validate `type`, with OpenAPI's `nullable`."""
    if not (names := type_names(schema)):
        raise _DoubtError
    if not has_type(names, value):
        yield ValidationError("the value has the wrong type")


def _pattern(_validator: Any, regex: Json, value: Json, _schema: Json) -> Iterator[ValidationError]:
    """Validate the `pattern` keyword, yielding an error if a string does not match."""
    if isinstance(value, str) and not matches(regex, value):
        yield ValidationError("the text does not match")


def _properties(validator: Any, listed: Json, value: Json, schema: Json) -> _Errors:
    """Validate `properties`.

    jsonschema gives no path for the schema `false`, so we spell that another way.
    """
    listed = {name: {"not": {}} if each is False else each for name, each in listed.items()}
    return _STANDARD["properties"](validator, listed, value, schema)


def _additional_properties(validator: Any, extra: Json, value: Json, schema: Json) -> _Errors:
    """Validate `additionalProperties`, unless `patternProperties` puts it in doubt."""
    if "patternProperties" in schema or not isinstance(extra, dict | bool):
        raise _DoubtError
    return _STANDARD["additionalProperties"](validator, extra, value, schema)


def _items(validator: Any, items: Json, value: Json, schema: Json) -> _Errors:
    """Validate `items`. Older drafts write `prefixItems` as a list under `items`."""
    name = "prefixItems" if keyword(schema, "items", list) else "items"
    return _STANDARD[name](validator, items, value, schema)


def _unjudged(_validator: Any, _argument: Json, _value: Json, _schema: Json) -> _Errors:
    """Raise a doubt for a schema keyword that is not validated."""
    raise _DoubtError


_KEYWORDS: dict[str, _Keyword] = {
    **_STANDARD,
    "$ref": _reference,
    "additionalProperties": _additional_properties,
    "items": _items,
    "pattern": _pattern,
    "properties": _properties,
    "type": _type,
    # jsonschema would judge these without our limits, or with patterns that backtrack.
    **dict.fromkeys(["$dynamicRef", "format", "patternProperties"], _unjudged),
    **dict.fromkeys(["unevaluatedItems", "unevaluatedProperties"], _unjudged),
}
_Validator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator, {name: _cautious(name, judge) for name, judge in _KEYWORDS.items()}
)
