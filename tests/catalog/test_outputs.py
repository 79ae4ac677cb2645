import pytest

from tangle_lang.catalog.outputs import record_output
from tangle_lang.catalog.store import empty_document, parse_catalog, render_document


def recorded(*outputs):
    document = empty_document()
    for output in outputs:
        record_output(document, "desk.get", output)
    return parse_catalog(render_document(document)).recorded_output("desk.get")


def test_only_names_and_kinds_are_kept():
    output = {"id": 7, "token": "private", "tags": [{"name": "a"}, {"open": True}], "due": None}
    assert recorded(output) == {
        "id": 0,
        "token": "",
        "tags": [{"name": "", "open": False}],
        "due": None,
    }


@pytest.mark.parametrize("key", ["a@example.com", "U01ABC23DE", "src/main.py", "12345", "A Name"])
def test_keys_that_are_data_are_not_kept(key):
    assert recorded({"by": {key: 1}}) == {"by": {}}


def test_recordings_are_pooled():
    assert recorded({"a": None, "b": 1}, {"a": "x", "c": []}) == {"a": "", "b": 0, "c": [None]}
    assert recorded({"a": 1}, {"a": "x"}) == {"a": None}


def test_the_same_shape_changes_nothing():
    document = empty_document()
    assert record_output(document, "desk.get", {"a": 1})
    assert not record_output(document, "desk.get", {"a": 2})


@pytest.mark.parametrize("logins", [["octocat"], ["alice", "bob-smith", "page"], ["jane_doe"]])
def test_logins_are_not_kept(logins):
    output = {"total": 1, "members": {login: {"role": "admin"} for login in logins}}
    assert recorded(output) == {"total": 0, "members": {}}
    assert recorded({"total": 1, "ok": True, logins[0]: 2}) == {"total": 0, "ok": False}


def test_an_unusual_field_is_kept_if_the_workflow_reads_it():
    document = empty_document()
    record_output(document, "desk.get", {"flavour": "x", "threadId": "y"}, read={"flavour"})
    shape = parse_catalog(render_document(document)).recorded_output("desk.get")
    assert shape == {"flavour": "", "threadId": ""}
