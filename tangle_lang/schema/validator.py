"""Has pydantic's compiled validator judge keys, types and limits, by a schema made from shapes."""

import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, Literal

from tangle_lang.base.source import KeyPath
from tangle_lang.base.values import KIND_OF, Json
from tangle_lang.model.markers import Between, Length, Limit
from tangle_lang.schema.shape import ModelInfo, Shape, models_in

Problem = Literal["unknown key", "missing", "limit", "wrong value"]
CoreSchema = dict[str, Any]

_EXTENSION = "pydantic_core._pydantic_core"
_PROBLEMS: dict[str, Problem] = {
    "extra_forbidden": "unknown key",
    "missing": "missing",
    "value_error": "limit",
    "string_too_short": "limit",
    "greater_than_equal": "limit",
    "less_than_equal": "limit",
}
_TYPES = {"string": "str", "number": "float", "boolean": "bool", "null": "none", None: "any"}


def problems_in(value: Json, shape: Shape, most: int) -> list[tuple[Problem, KeyPath]]:
    """List what is wrong with a value, and where, apart from the sizes of collections.

    Pydantic would report a list's length or its entries, never both, so our own walk counts them.
    """
    try:
        _validator(shape)(value)
    except _core().ValidationError as failure:
        errors = failure.errors(include_url=False, include_context=False, include_input=False)
        return [
            (_PROBLEMS.get(error["type"], "wrong value"), _path(error["loc"], value, shape))
            for error in errors[:most]
        ]
    return []


@cache
def _core() -> Any:
    """Return `pydantic_core`, or its compiled half if the command has loaded that alone."""
    extension = sys.modules.get(_EXTENSION)
    if extension and "pydantic_core" not in sys.modules:
        return extension
    return import_module("pydantic_core")


@cache
def _validator(shape: Shape) -> Callable[[Json], object]:
    """Build pydantic's validation function for a shape."""
    definitions = [_mapping(model) for model in models_in(shape)]
    schema = {"type": "definitions", "schema": _schema(shape), "definitions": definitions}
    validate: Callable[[Json], object] = _core().SchemaValidator(schema).validate_python
    return validate


def _mapping(model: ModelInfo) -> CoreSchema:
    """Convert a model to a pydantic core schema."""
    fields = {
        key: {
            "type": "typed-dict-field",
            "schema": _schema(field.shape),
            "required": field.required,
        }
        for key, field in model.fields.items()
    }
    return {
        "type": "typed-dict",
        "ref": model.name,
        "fields": fields,
        "extra_behavior": "ignore" if model.is_open else "forbid",
        "strict": True,
    }


def _schema(shape: Shape) -> CoreSchema:
    """Convert a shape to a pydantic core schema."""
    if shape.options:  # A union is chosen by the value's type, so that one fault gives one error.
        options = ((python, shape.options.get(kind)) for python, kind in KIND_OF.items())
        choices = {python: _schema(option) for python, option in options if option}
        return {"type": "tagged-union", "discriminator": type, "choices": choices}
    if shape.model:
        return {"type": "definition-ref", "schema_ref": shape.model.name}
    if shape.kind == "array":
        return {"type": "list", "items_schema": _schema(shape.item), "strict": True}
    if shape.kind == "object":
        return {"type": "dict", "values_schema": _schema(shape.item), "strict": True}
    if shape.values:
        return {"type": "literal", "expected": list(shape.values)}
    schema: CoreSchema = {"type": "int" if shape.is_integer else _TYPES[shape.kind], "strict": True}
    for limit in shape.limits:
        schema = _limited(schema, limit)
    return schema


def _limited(schema: CoreSchema, limit: Limit) -> CoreSchema:
    """Add a limit to a core schema. The commonest need no call back into Python."""
    if schema["type"] == "str" and type(limit) is Length and limit.most is None:
        return schema | {"min_length": limit.least}
    if type(limit) is Between and schema["type"] == "int":
        return schema | {"ge": limit.least} | ({} if limit.most is None else {"le": limit.most})

    def check(value: Json) -> Json:
        """Return the value, or raise `ValueError` if it breaks the limit."""
        if not limit.allows(value):
            raise ValueError
        return value

    function = {"type": "no-info", "function": check}
    return {"type": "function-after", "function": function, "schema": schema}


def _path(location: KeyPath, value: Json, shape: Shape) -> KeyPath:
    """Convert pydantic's location to a key path, by dropping the tags of unions."""
    path: list[str | int] = []
    for key in location:
        if shape.options:
            shape = shape.choose(value)
        else:
            path.append(key)
            value = value.get(key) if isinstance(value, dict) else value[key]
            shape = shape.child(key) or shape.item
    return tuple(path)
