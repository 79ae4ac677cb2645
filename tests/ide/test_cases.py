import pytest

from tangle_lang.base.source import Source
from tangle_lang.diagnostics.findings import apply_edits
from tangle_lang.ide.cases import Draft, append_case
from tangle_lang.syntax.loader import load

CASE = {"name": "a", "mocks": {"draft": {"output": {"text": "one\n\n  two\n"}}}, "expect": {}}
DRAFT = Draft("a.test.yml", {}, CASE)


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize(
    "rest",
    [
        "",
        "cases:\n",
        "cases: []\n",
        "cases: [{ name: b }, ] # kept\n",
        "cases:\n- name: b # kept",
        "cases:\n      - name: |\n          b\n\n",
        "cases:\n  - &b { name: b }\n  - *b\n",
        "cases:\n  - name: b\n\n# kept\nproperties: []\n",
        "properties:\n  - name: b\n",
    ],
)
def test_a_case_is_added_in_any_layout(rest, newline):
    text = f"workflow: a.yml\n{rest}".replace("\n", newline)
    edit = append_case(Source(text), DRAFT)
    result = apply_edits(text, [edit])
    before, after = (load(Source(each)).root.value for each in (text, result))
    assert after == {**before, "cases": [*(before.get("cases") or ()), CASE]}
    assert edit.span[0] == edit.span[1]
    assert result.count("\n") == result.count(newline)


def test_its_name_is_new():
    text = "cases: [{ name: a }]\nproperties: [{ name: a (2) }]\n"
    assert '"a (3)"' in append_case(Source(text), DRAFT).text


@pytest.mark.parametrize(
    "text",
    [
        "cases: [",
        "cases: 1",
        "[]",
        "cases:\n- name: |+\n    b\n\n",
        "defaults: { state: { a: 1 } }",
    ],
)
def test_a_file_that_could_spoil_the_case_or_be_spoilt_is_left_alone(text):
    assert append_case(Source(text), DRAFT) is None
