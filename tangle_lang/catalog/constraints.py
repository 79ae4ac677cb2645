"""What each JSON Schema keyword demands, in our words, and a quick test for plain inputs.

jsonschema has the last word on every fault. It takes longer to import than a workflow takes to
check, so an input that plainly fits its schema never reaches it.
"""

from collections.abc import Callable

from tangle_lang.base.values import KIND_NAMES, Json, compact_json
from tangle_lang.base.wording import listing, plural, quote, series
from tangle_lang.catalog.schemas import UNKNOWN, has_type, keyword, type_names

_TYPE_NAMES = {"integer": "a whole number", **{str(k): name for k, name in KIND_NAMES.items()}}


def type_phrase(names: list[str]) -> str:
    """Return JSON Schema type names as prose, such as "text or a whole number"."""
    return series([_TYPE_NAMES[name] for name in names], "or")


def _shown(value: Json) -> str:
    """Return a string as it is, or any other value as compact JSON."""
    return value if isinstance(value, str) else compact_json(value)


_DEMANDS: dict[str, Callable[[Json], str]] = {
    "enum": lambda options: f"be {listing(map(_shown, options), 'or')}",
    "const": lambda only: f"be {quote(_shown(only))}",
    "minimum": lambda n: f"be at least {n}",
    "maximum": lambda n: f"be at most {n}",
    "exclusiveMinimum": lambda n: f"be more than {n}",
    "exclusiveMaximum": lambda n: f"be less than {n}",
    "multipleOf": lambda n: f"be a multiple of {n}",
    "minLength": lambda n: f"have at least {plural(n, 'character')}",
    "maxLength": lambda n: f"have at most {plural(n, 'character')}",
    "minItems": lambda n: f"have at least {plural(n, 'item')}",
    "maxItems": lambda n: f"have at most {plural(n, 'item')}",
    "minProperties": lambda n: f"have at least {plural(n, 'key')}",
    "maxProperties": lambda n: f"have at most {plural(n, 'key')}",
    "pattern": lambda pattern: f"match the pattern {quote(pattern)}",
    "uniqueItems": lambda _: "not repeat an item",
    "not": lambda ruled_out: (
        "not be a value that the tool rules out" if ruled_out else "be left out"
    ),
}


def demand(name: str, argument: Json) -> str:
    """Return the words that follow "must" in the message for a value that breaks a keyword."""
    if name in _DEMANDS:
        return _DEMANDS[name](argument)
    return "meet a further rule of the tool's schema"


def plainly_fits(schema: Json, value: Json) -> bool:
    """Tell whether a value surely fits a schema, by a quick test.

    False means only that jsonschema must be asked.
    """
    if value is UNKNOWN or schema is None or schema is True:
        return True
    try:
        return all(
            _has_no_extra_key(schema, value)
            if name == "additionalProperties"
            else _PLAINLY_MET[name](argument, value)
            for name, argument in schema.items()
        )
    except (AttributeError, KeyError, TypeError, RecursionError):
        return False


def _has_no_extra_key(schema: Json, value: Json) -> bool:
    """Tell whether an object has only the schema's keys, or the schema allows others."""
    listed = keyword(schema, "properties", dict)
    return schema["additionalProperties"] is True or value.keys() <= listed.keys()


def _fits_by_type(options: Json, value: Json) -> bool:
    """Tell whether the value's type leaves exactly one alternative, and the value fits it."""
    left = [each for each in options if has_type(type_names(each) or [*KIND_NAMES], value)]
    return len(left) == 1 and plainly_fits(left[0], value)


def _always(_argument: Json, _value: Json) -> bool:
    """Return True for any arguments."""
    return True


_PLAINLY_MET: dict[str, Callable[[Json, Json], bool]] = {
    **dict.fromkeys(["$schema", "default", "description", "examples", "format", "title"], _always),
    "type": lambda name, value: has_type(name if isinstance(name, list) else [name], value),
    "enum": lambda options, value: isinstance(value, str) and value in options,
    "minimum": lambda n, value: value >= n,
    "maximum": lambda n, value: value <= n,
    "minLength": lambda n, value: len(value) >= n,
    "maxLength": lambda n, value: len(value) <= n,
    "minItems": lambda n, value: len(value) >= n,
    "maxItems": lambda n, value: len(value) <= n,
    "required": lambda names, value: all(name in value for name in names),
    "properties": lambda of, value: all(plainly_fits(of.get(k), v) for k, v in value.items()),
    "items": lambda schema, value: all(plainly_fits(schema, item) for item in value),
    "anyOf": _fits_by_type,
    "oneOf": _fits_by_type,
}
