import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from catalog.json_strategies import QUICK, malformed_schemas, schemas, values
from tangle_lang.base.types import ANY
from tangle_lang.base.values import KIND_OF
from tangle_lang.catalog.inference import type_of_schema, type_of_value

TEXT = {"type": "string"}


def holds(type_, value):
    if type_ is None or KIND_OF[type(value)] not in type_.kinds:
        return False
    if isinstance(value, dict):
        return all(holds(type_.field(key), item) for key, item in value.items())
    if isinstance(value, list):
        return all(holds(type_.element(), item) for item in value)
    return not isinstance(value, str) or type_.values is None or value in type_.values


def test_a_sample():
    found = type_of_value({"id": "a", "gone": None, "meta": {}, "tags": [], "n": [1, "x"]})
    assert found.field("other") is None
    assert found.field("id").values is None
    assert found.field("gone") is found.field("tags").element() is ANY
    assert found.field("meta").coverage == "open"
    assert str(found.field("n").element()) == "string | number"


def test_the_objects_of_a_sample_list_are_united():
    item = type_of_value([{"a": 1, "c": None}, {"b": "x", "c": True}]).element()
    fields = {name: str(field) for name, field in item.fields.items()}
    assert fields == {"a": "number", "b": "string", "c": "boolean | null"}


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ({"type": ["integer", "null"]}, "number | null"),
        ({"type": "string", "nullable": True}, "string | null"),
        ({"type": "string", "enum": ["a", "b"]}, '"a" | "b"'),
        ({"oneOf": [{"const": "a"}, {"const": 1}]}, '"a" | number'),
        ({"anyOf": [{"const": "a"}, TEXT]}, "string"),
        ({"type": "array", "items": TEXT}, "string[]"),
        ({"$ref": "#/$defs/a~1b", "$defs": {"a/b": TEXT}}, "string"),
        ({"$ref": "#/components/schemas/Issue"}, "any"),
        ({"$ref": "other.json#/a", "a": TEXT}, "any"),
        ({"$ref": "#"}, "any"),
        ({"type": "text"}, "any"),
        (True, "any"),
        (False, "nothing"),
    ],
)
def test_schemas(schema, expected):
    assert str(type_of_schema(schema, closed=True)) == expected


@pytest.mark.parametrize(
    ("extra", "closed", "expected"),
    [
        ({}, True, "complete"),
        ({}, False, "partial"),
        ({"additionalProperties": False}, False, "complete"),
        ({"additionalProperties": TEXT}, True, "open"),
        ({"patternProperties": {"^x": TEXT}}, True, "open"),
        ({"properties": {}}, True, "open"),
        ({"then": {"properties": {"b": TEXT}}}, True, "partial"),
        ({"$ref": "#/gone"}, True, "partial"),
        ({"allOf": [{"$ref": "#/gone"}]}, True, "partial"),
        ({"oneOf": [{"$ref": "#/gone"}, {"properties": {"b": TEXT}}]}, True, "open"),
    ],
)
def test_coverage(extra, closed, expected):
    schema = {"type": "object", "properties": {"a": TEXT}, **extra}
    assert type_of_schema(schema, closed=closed).coverage == expected


def test_all_of_pools_fields():
    parts = [{"properties": {"a": {**TEXT, "description": "An a"}}}, {"properties": {"b": TEXT}}]
    found = type_of_schema({"allOf": parts}, closed=True)
    assert (list(found.fields), found.field("c")) == (["a", "b"], None)
    assert found.field("a").doc == "An a"


def test_a_recursive_schema():
    replies = {"type": "array", "items": {"$ref": "#"}}
    found = type_of_schema({"properties": {"text": TEXT, "replies": replies}}, closed=True)
    assert (
        str(found.field("replies").element().field("replies").element().field("text")) == "string"
    )


def test_deep_nesting_ends_in_any():
    schema, value = TEXT, "x"
    for _ in range(5000):
        schema, value = {"anyOf": [schema]}, [value]
    assert type_of_schema(schema, closed=True) is ANY
    assert str(type_of_value(value)) == "array[]"


@QUICK
@given(values)
def test_a_sample_has_its_own_type(value):
    assert holds(type_of_value(value), value)


@QUICK
@given(schemas, st.lists(values, max_size=6))
def test_a_type_holds_whatever_its_schema_allows(schema, samples):
    found = type_of_schema(schema, closed=False)
    assert all(holds(found, v) for v in samples if Draft202012Validator(schema).is_valid(v))


@QUICK
@given(malformed_schemas)
def test_malformed_schemas_never_raise(schema):
    found = type_of_schema(schema, closed=True)
    assert all(str(each) for each in [found, *found.fields.values()])
