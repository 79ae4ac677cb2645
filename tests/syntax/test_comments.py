import pytest

from support import compiled, found
from tangle_lang.diagnostics.findings import apply_edits
from tangle_lang.diagnostics.ignores import ignore_edit

STEPS = """\
- { id: t, wait.timer: { seconds: 1 } }
- notify:
    url: https://example.com/h
    secret: wns_a
    payload:
      @
"""
IGNORE = "# tangle-lang: ignore[unknown_field]"
MISS = "${steps.t.gone}"


def steps(entry):
    return STEPS.replace("@", entry.replace("\n", "\n      "))


@pytest.mark.parametrize(
    "entry",
    [
        f'{IGNORE}\na:\n  "one\n  {MISS}"',
        f'a: {IGNORE}\n  "one\n  {MISS}"',
        f'a:\n  {IGNORE}\n  "one\n  {MISS}"',
        f'a: "{MISS}\n  two" {IGNORE}',
        f"a: | {IGNORE}\n  one\n  {MISS}",
        f'a: [\n  "{MISS}",\n  ] {IGNORE}',
        f'a: [ {IGNORE}\n  "{MISS}" ]',
    ],
)
def test_a_comment_covers_a_whole_value(entry):
    assert found(steps(entry)) == []


def test_a_comment_after_a_value_covers_no_other_key():
    codes = [code for code, _ in found(steps(f"a:\n  - b: c {IGNORE}\n    d: {MISS}"))]
    assert codes == ["unused_ignore", "unknown_field"]


@pytest.mark.parametrize(
    "entry",
    [f"a:\n  >\n    {MISS}", f'a:\n  "one\n  {MISS}"', f'a: [1,\n  "{MISS}"]', f"a: b\n  {MISS}"],
)
def test_the_editors_comment_silences_and_changes_no_value(entry):
    before = compiled(steps(entry))
    (finding,) = (each for each in before.diagnostics if each.code == "unknown_field")
    after = compiled(
        apply_edits(before.source.text, [ignore_edit(before.analysis.document, finding)])
    )
    assert found(after.source.text) == []
    assert after.program == before.program


def test_a_comment_for_a_retired_code_is_only_a_hint():
    fragment = "# tangle-lang: ignore[step_id_in_if]\n- wait.timer: { seconds: 1 }"
    assert found(fragment) == []
    assert found(fragment, hints=True) == [("unused_ignore", "step_id_in_if")]
