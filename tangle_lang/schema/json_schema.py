"""A model as a draft 2020-12 JSON Schema."""

from tangle_lang.base.values import Json
from tangle_lang.model.cross_field import Never
from tangle_lang.schema.shape import Field, ModelInfo, Shape

_NUMBER_KEYWORDS = {"minimum", "exclusiveMinimum", "maximum"}


def json_schema(shape: Shape) -> dict[str, Json]:
    """Convert a model's shape to a whole JSON Schema document."""
    assert shape.model
    definitions: dict[str, Json] = {}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": shape.model.name,
        **_object(shape, shape.model, definitions),
        "$defs": definitions,
    }


def _schema(shape: Shape, definitions: dict[str, Json]) -> dict[str, Json]:
    """Convert a shape to a subschema, adding the models in it to `definitions`."""
    if shape.options:
        return {"anyOf": [_schema(option, definitions) for option in shape.options.values()]}
    if shape.model:
        name = shape.model.name
        if name not in definitions:
            definitions[name] = None  # so that a model may hold itself
            definitions[name] = _object(shape, shape.model, definitions)
        return {"$ref": f"#/$defs/{name}"}
    if shape.kind is None:
        return {}
    schema: dict[str, Json] = {"type": "integer" if shape.is_integer else shape.kind}
    if shape.values:
        schema["enum"] = list(shape.values)
    if shape.vocabulary:  # Editors offer `examples`, and do not enforce them.
        schema["enum" if shape.vocabulary.is_closed else "examples"] = list(shape.vocabulary.names)
    if shape.kind in ("array", "object") and (item := _schema(shape.item, definitions)):
        schema["items" if shape.kind == "array" else "additionalProperties"] = item
    for limit in shape.limits:
        for keyword, value in limit.clause().items():
            if (keyword in _NUMBER_KEYWORDS) == (shape.kind == "number"):
                is_mapping = shape.kind == "object"
                schema[keyword.replace("Items", "Properties") if is_mapping else keyword] = value
    return schema


def _object(shape: Shape, model: ModelInfo, definitions: dict[str, Json]) -> dict[str, Json]:
    """Convert a model to the schema of an object."""
    schema: dict[str, Json] = {
        "description": model.doc,
        "type": "object",
        "properties": {key: _property(field, definitions) for key, field in shape.fields.items()},
        "additionalProperties": shape.is_open,
    }
    if required := [key for key, field in shape.fields.items() if field.required]:
        schema["required"] = required
    if model.one_of:
        schema["oneOf"] = [{"required": [key]} for key in model.one_of]
    if model.rules:
        schema["allOf"] = [_clause(rule) for rule in model.rules]
    return schema


def _clause(rule: Never) -> dict[str, Json]:
    """Convert a cross-field rule to an `if` and a `then` that carries its message.

    Editors show `errorMessage` for a wrong `type` but not for a `not`, so this uses both. It has no
    `description`, which would replace the hover of the key.
    """
    message = f"{rule.message}: {rule.help}"
    refusal = {"type": "null", "not": {"type": "null"}, "errorMessage": message}
    return {
        "if": {"allOf": [each.schema for each in rule.predicates]},
        "then": {"properties": {rule.key: refusal}} if rule.key else refusal,
    }


def _property(field: Field, definitions: dict[str, Json]) -> dict[str, Json]:
    """Convert a field to the schema of a property, with its description and default."""
    default = {} if field.default is None else {"default": field.default}
    return {"description": field.doc, **_schema(field.shape, definitions), **default}
