import json

import pytest
from jsonschema import Draft202012Validator

from model.cases import CASES
from support import EXAMPLES, compiled, found
from tangle_lang import api
from tangle_lang.base.source import Source
from tangle_lang.syntax.loader import load

SCHEMA = Draft202012Validator(api.schema())
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.faulty[-70:])


@each_case
def test_a_fault_gives_one_finding_and_its_boundary_none(case):
    assert [code for code, _ in found(case.faulty)] == [case.code]
    assert found(case.valid) == []


@each_case
def test_the_schema_agrees_with_the_compiler(case):
    faulty, valid = compiled(case.faulty), compiled(case.valid)
    assert SCHEMA.is_valid(valid.analysis.root.value)
    if case.in_schema or not faulty.errors:
        assert SCHEMA.is_valid(faulty.analysis.root.value) == (not faulty.errors)


@each_case
def test_the_ir_loads_back_equal(case):
    program = compiled(case.valid).program
    assert api.load_program(json.dumps(api.to_json(program))) == program


def test_the_schema_is_valid_and_documented():
    Draft202012Validator.check_schema(SCHEMA.schema)
    for definition in [SCHEMA.schema, *SCHEMA.schema["$defs"].values()]:
        assert definition["description"]
        assert all(each["description"] for each in definition["properties"].values())
    assert SCHEMA.schema["properties"]["maxNodeVisits"]["default"] == 25


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_the_schema_accepts_the_examples(path):
    SCHEMA.validate(load(Source(path.read_text(encoding="utf-8"))).root.value)
