"""A model as a draft 2020-12 JSON Schema."""

from tangle_lang.base.values import Json
from tangle_lang.model.base import Model
from tangle_lang.schema.shape import Field, Shape, doc_of, shape_of

_NUMBER_KEYWORDS = {"minimum", "maximum"}


def json_schema(model: type[Model]) -> dict[str, Json]:
    definitions: dict[str, Json] = {}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": model.__name__,
        **_object(shape_of(model), model, definitions),
        "$defs": definitions,
    }


def _schema(shape: Shape, definitions: dict[str, Json]) -> dict[str, Json]:
    if shape.options:
        return {"anyOf": [_schema(option, definitions) for option in shape.options.values()]}
    if shape.model:
        name = shape.model.__name__
        if name not in definitions:
            definitions[name] = None  # so that a model may hold itself
            definitions[name] = _object(shape, shape.model, definitions)
        return {"$ref": f"#/$defs/{name}"}
    if shape.kind is None:
        return {}
    schema: dict[str, Json] = {"type": "integer" if shape.is_integer else shape.kind}
    if shape.values:
        schema["enum"] = list(shape.values)
    if shape.vocabulary:  # offered by editors, but not enforced, since the list may be incomplete
        schema["examples"] = list(shape.vocabulary.names)
    if shape.kind in ("array", "object") and (item := _schema(shape.item, definitions)):
        schema["items" if shape.kind == "array" else "additionalProperties"] = item
    for limit in shape.limits:
        for keyword, value in limit.clause().items():
            if (keyword in _NUMBER_KEYWORDS) == (shape.kind == "number"):
                is_mapping = shape.kind == "object"
                schema[keyword.replace("Items", "Properties") if is_mapping else keyword] = value
    return schema


def _object(shape: Shape, model: type[Model], definitions: dict[str, Json]) -> dict[str, Json]:
    schema: dict[str, Json] = {
        "description": doc_of(model),
        "type": "object",
        "properties": {key: _property(field, definitions) for key, field in shape.fields.items()},
        "additionalProperties": shape.is_open,
    }
    if required := [key for key, field in shape.fields.items() if field.required]:
        schema["required"] = required
    if model.other_keys:
        schema |= {"minProperties": 1, "maxProperties": 1}
    elif model.one_of:
        schema["oneOf"] = [{"required": [key]} for key in model.one_of]
    if model.rules:
        schema["allOf"] = [rule.clause for rule in model.rules]
    return schema


def _property(field: Field, definitions: dict[str, Json]) -> dict[str, Json]:
    default = {} if field.default is None else {"default": field.default}
    return {"description": field.doc, **_schema(field.shape, definitions), **default}
