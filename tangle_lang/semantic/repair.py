"""Gives a config that has faults the types that its model promises, so that it can be read."""

from tangle_lang.base.values import KIND_OF, Json
from tangle_lang.schema import language
from tangle_lang.schema.shape import Shape

_EMPTY = {"string": str, "number": int, "boolean": bool, "array": list, "object": dict}


def repaired_config(kind: str, config: Json) -> Json:
    """Return a copy in which every value has its type, and every required key is there.

    An optional value of the wrong type is left out or takes its default. Any other becomes the
    empty value of its type, so the elements of a list keep their positions.
    """
    field = language.STEP.fields.get(kind) or language.TRIGGER.fields[kind]
    return _repaired(field.shape, config)


def _repaired(shape: Shape, value: Json) -> Json:
    """Return a value that fits a shape, with each part that does not replaced or left out."""
    if shape.is_anything:
        return value
    if not _fits(shape, value):
        value = _empty(shape)
    shape = shape.choose(value)
    if isinstance(value, list):
        return [_repaired(shape.item, each) for each in value]
    return _repaired_mapping(shape, value) if isinstance(value, dict) else value


def _repaired_mapping(shape: Shape, mapping: dict[str, Json]) -> dict[str, Json]:
    """Drop the entries that do not fit a shape, and add those required or with a default."""
    kept = {
        key: _repaired(inner, value)
        for key, value in mapping.items()
        if (inner := shape.child(key)) and _fits(inner, value)
    }
    for key, field in shape.fields.items():
        if key not in kept and (field.required or field.default is not None):
            kept[key] = _repaired(field.shape, field.default)
    return kept


def _fits(shape: Shape, value: Json) -> bool:
    """Tell whether a value has a shape's type, without looking inside it."""
    shape = shape.choose(value)
    if shape.values:
        return value in shape.values
    if shape.is_integer:
        return type(value) is int
    return shape.is_anything or shape.kind == KIND_OF[type(value)]


def _empty(shape: Shape) -> Json:
    """Return the empty value of a shape's type, or its first choice."""
    shape = next(iter(shape.options.values()), shape)
    return shape.values[0] if shape.values else _EMPTY[str(shape.kind)]()
