import socket
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from catalog.json_strategies import QUICK, malformed_schemas, schemas, values
from tangle_lang.catalog.hub import BUILTIN, Tool
from tangle_lang.catalog.inputs import input_faults

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
REPO = {"owner": "o", "repo": "r"}
TICKET = {
    "type": "object",
    "required": ["title"],
    "properties": {
        "title": {**TEXT, "description": "The first line"},
        "labels": {"type": "array", "items": TEXT},
        "owner": {"properties": {"login": TEXT}, "additionalProperties": False},
    },
}


def faults(schema, value, templated=True, **options):
    tool = Tool("desk.add", "desk", input_schema=schema)
    return input_faults(tool, value, templated=templated, **options)


def field_faults(schema, value, **options):
    return faults({"properties": {"x": schema}}, {"x": value}, **options)


def brief(found):
    return [(fault.path, fault.kind, fault.meant, fault.certain) for fault in found]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"title": "t", "extra": 1}, []),
        ({}, [(("title",), "missing", None, True)]),
        ({"titel": "t"}, [(("titel",), "unknown", "title", True)]),
        ({"title": "t", "lables": []}, [(("lables",), "unknown", "labels", False)]),
        ({"title": "t", "labels": [], "label": 1}, []),
        ({"title": "t", "owner": {"id": 1}}, [(("owner", "id"), "unknown", None, True)]),
        (
            {"title": 1, "labels": ["a", []]},
            [(("title",), "invalid", None, True), (("labels", 1), "invalid", None, True)],
        ),
    ],
)
def test_one_fault_a_cause(value, expected):
    assert brief(faults(TICKET, value)) == expected


def test_a_missing_input_is_described():
    [fault] = faults(TICKET, {})
    assert fault.message == "`desk.add` needs the input `title`"
    assert fault.help == "add `title` (text): The first line"


@pytest.mark.parametrize(
    ("schema", "value", "said", "help"),
    [
        (WHOLE, "seven", "must be a whole number, but it is text", None),
        (WHOLE, True, "must be a whole number, but it is `true`", None),
        (TEXT, 1.5, "must be text, but it is `1.5`", "put it in quotes"),
        ({"enum": ["open", "shut"]}, "OPEN", "must be `open` or `shut`", "did you mean `open`?"),
        ({"maximum": 100}, 101, "must be at most 100", None),
        ({"minItems": 1}, [], "must have at least 1 item", None),
        ({"pattern": "^C"}, "x", "must match the pattern `^C`", None),
        ({"uniqueItems": True}, [[1], [1]], "must not repeat an item", None),
        ({"anyOf": [TEXT, WHOLE]}, [], "must be text or a whole number, but it is a list", None),
        ({"oneOf": [TEXT, {**WHOLE, "minimum": 1}]}, 0, "must be at least 1", None),
        ({"oneOf": [WHOLE, {"minimum": 0}]}, 1, "fits several forms, and must fit only one", None),
        (False, 1, "must be left out", None),
    ],
)
def test_wording(schema, value, said, help):
    [fault] = field_faults(schema, value)
    assert (fault.message, fault.help) == (f"the input `x` of `desk.add` {said}", help)


def test_a_quoted_number_is_not_certain_to_fail():
    [fault] = field_faults(WHOLE, "42")
    assert (fault.certain, fault.help) == (False, "remove the quotes")


def test_alternative_keys():
    schema = {"oneOf": [{"required": ["email"]}, {"required": ["phone"]}]}
    assert brief(faults(schema, {"emial": "x"})) == [(("emial",), "unknown", "email", True)]
    [fault] = faults(schema, {})
    assert fault.help == "`desk.add` needs the input `email` or `desk.add` needs the input `phone`"


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        (WHOLE, "${a}"),
        ({"enum": ["a"]}, "x-${a}"),
        ({"enum": [["a"]]}, ["${a}"]),
        ({"oneOf": [{"items": WHOLE}, {"items": {"type": "boolean"}}]}, ["${a}"]),
        ({"uniqueItems": True}, ["${a}", "${a}"]),
        ({"not": {"items": TEXT}}, ["${a}"]),
    ],
)
def test_an_expression_satisfies_anything(schema, value):
    assert field_faults(schema, value) == []
    assert field_faults(schema, value, templated=False)
    assert field_faults(schema, value, templated=False, unchecked={("x",), ("x", 0)}) == []


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "#/components/schemas/Issue"},
        {"$ref": "other.json"},
        {"not": {"$ref": "other.json"}},
        {"$ref": "#/properties/x"},
        {"anyOf": [{"$ref": "#/properties/x"}, {"$ref": "#/properties/x"}]},
        {"pattern": r"^\p{L}+$"},
        {"pattern": "[[:alpha:]]"},
        {"pattern": "^(?!a)"},
        {"pattern": r"\<x"},
        {"type": "text"},
        {"maxLength": "1"},
        {"format": "email"},
        {"not": {"format": "email"}},
        {"not": {"pattern": "^(?!a)"}},
        {"if": {"$ref": "other.json"}, "then": False},
        {"oneOf": [TEXT, {"$ref": "other.json"}]},
        {"$schema": "http://json-schema.org/draft-07/schema#", "pattern": "^(?!a)"},
    ],
)
def test_what_proves_nothing(schema):
    assert field_faults(schema, "abc") == []


@pytest.mark.parametrize(
    "schema", [{"pattern": "^(a+)+$"}, {"not": {"not": {"pattern": "^(a+)+$"}}}]
)
def test_a_pattern_cannot_backtrack_for_ever(schema):
    assert len(field_faults(schema, "a" * 80 + "!")) == 1
    assert field_faults(schema, "a" * 80) == []


def test_references_with_countless_routes_prove_nothing():
    levels = {
        str(n): {"anyOf": [{"$ref": f"#/$defs/{n + 1}"} for _ in range(9)]} for n in range(20)
    }
    schema = {"$ref": "#/$defs/0", "$defs": {**levels, "20": {"required": ["title"]}}}
    assert faults(schema, {}) == []


def test_references_and_all_of_are_followed():
    schema = {"allOf": [{"$ref": "#/$defs/ticket"}], "$defs": {"ticket": TICKET}}
    assert brief(faults(schema, {"titel": "t"})) == [(("titel",), "unknown", "title", True)]


def test_a_reference_to_a_server_is_not_fetched():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        schema = {"$ref": f"http://127.0.0.1:{server.getsockname()[1]}/schema.json"}
        assert field_faults(schema, "abc") == []
        with pytest.raises(BlockingIOError):
            server.accept()


def test_older_drafts_are_read():
    pair = {"items": [TEXT, WHOLE]}
    assert brief(field_faults(pair, ["a", []])) == [(("x", 1), "invalid", None, True)]
    assert field_faults({"minimum": 0, "exclusiveMinimum": True}, 0.5) == []
    assert field_faults({**TEXT, "nullable": True}, None) == []


@pytest.mark.parametrize(
    ("path", "value", "meant"),
    [
        ("slack.post_message", {"channel": "C", "message": "m"}, {"message": "text"}),
        ("slack.post_message", {"channel": "C", "text": "t", "message": "m"}, {}),
        ("slack.post_message", {"channel": "C", "unfurl_links": False}, {}),
        (
            "gmail.send",
            {"to": "a", "title": "t", "text": "b"},
            {"title": "subject", "text": "body"},
        ),
        (
            "github.pulls.merge",
            {**REPO, "pull_number": 1, "method": "x"},
            {"method": "merge_method"},
        ),
        ("github.pulls.merge", {**REPO, "pull_number": 1, "commit_message": "m"}, {}),
        ("github.pulls.list", {**REPO, "page": 2}, {}),
    ],
)
def test_a_key_is_suspect_where_the_real_one_is_absent(path, value, meant):
    found = input_faults(BUILTIN.tool(path), value, templated=True)
    assert {fault.path[0]: fault.meant for fault in found} == meant


def test_builtin_tools_make_nothing_certain():
    value = {"onwer": "o", "pull_number": [], "sha": "abc"}
    assert brief(input_faults(BUILTIN.tool("github.pulls.merge"), value, templated=True)) == [
        (("onwer",), "unknown", "owner", False),
        (("repo",), "missing", None, False),
    ]
    assert BUILTIN.tool("gmail.send").writes
    assert BUILTIN.tool("github.pulls.get").writes is False
    assert [len(BUILTIN.tool_paths(name)) for name in BUILTIN.providers()] == [25, 5, 9]
    assert not BUILTIN.lists_all_tools_of("github")


def test_a_sound_input_does_not_import_jsonschema():
    program = f"""
import sys
from tangle_lang.catalog.hub import BUILTIN, Tool
from tangle_lang.catalog.inputs import input_faults
tool = Tool("a.b", "a", input_schema={TICKET!r})
assert not input_faults(tool, dict(title="t", labels=["a"]), templated=True)
merge = dict(owner="o", repo="r", pull_number="7", sha="abc")
assert not input_faults(BUILTIN.tool("github.pulls.merge"), merge, templated=True)
assert not {{"jsonschema", "referencing"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@QUICK
@given(schemas, st.lists(values, max_size=6))
def test_we_agree_with_jsonschema(schema, samples):
    for value in samples:
        assert (not faults(schema, value)) == Draft202012Validator(schema).is_valid(value)


@QUICK
@given(malformed_schemas, values)
def test_malformed_schemas_never_raise(schema, value):
    assert all("`desk.add`" in fault.message for fault in faults(schema, value))
