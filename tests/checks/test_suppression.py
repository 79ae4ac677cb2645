import re

import pytest

from support import ROOT, compiled, found
from tangle_lang.diagnostics.findings import apply_edits
from tangle_lang.diagnostics.ignores import ignore_edit
from tangle_lang.diagnostics.retired import MERGED
from tangle_lang.diagnostics.table import RULES

IGNORE = "# tangle-lang: ignore[unknown_step]"
STEP = """\
do:
  {0}
  - agent.run: {1}
      profile: p
      {2}
      prompt: | {3}
        ${{steps.nothing}} {4}
      image: "${{steps.nothing}}" {5}
"""


@pytest.mark.parametrize(("slot", "left"), [(0, 0), (2, 1), (3, 1), (4, 2), (5, 1)])
def test_a_comment_covers_its_line_or_the_node_below(slot, left):
    text = STEP.format(*(IGNORE if at == slot else "" for at in range(6)))
    assert found(text) == [("unknown_step", "nothing")] * left


@pytest.mark.parametrize(
    ("comment", "marked"),
    [
        (IGNORE, "unknown_step"),
        ("# tangle-lang: ignore[unknown_stpe]", "unknown_stpe"),
        ("# tangle-lang: ignore", "# tangle-lang: "),
    ],
)
def test_a_useless_comment_is_reported(comment, marked):
    assert found(f"- wait.timer: {{ seconds: 1 }} {comment}") == [("unused_ignore", marked)]


def test_an_unused_code_is_removed_from_its_list():
    step = "- agent.run: {{ profile: p, prompt: '${{steps.x}}' }} # tangle-lang: ignore[{}]\n"
    result = compiled(step.format("yaml_tag, unknown_step"))
    fixed = apply_edits(result.source.text, result.diagnostics[0].fix.edits)
    assert fixed == compiled(step.format("unknown_step")).source.text


def test_the_comment_that_we_offer_silences_its_finding():
    result = compiled(STEP.format(*[""] * 6))
    edits = [ignore_edit(result.analysis.document, each) for each in result.diagnostics]
    silenced = compiled(apply_edits(result.source.text, edits))
    assert silenced.diagnostics == []
    assert silenced.program == result.program


def test_a_silenced_malformed_step_still_gives_no_program():
    result = compiled("- wait.timer: {} # tangle-lang: ignore[missing_key]")
    assert result.diagnostics == []
    assert result.program is None
    assert [each.code for each in result.errors] == ["missing_key"]


def test_a_comment_that_names_a_merged_code_still_silences_its_finding():
    step = '- agent.run: { profile: writer, prompt: "Sum up ${trigger.payload.brief}" }'
    assert found(step) == [("unknown_field", "payload")]
    assert found(f"{step} # tangle-lang: ignore[payload_of_webhook]", hints=True) == []


def test_each_merged_code_leads_to_a_rule():
    assert set(MERGED.values()) <= RULES.keys()
    assert MERGED.keys().isdisjoint(RULES)


def test_each_merged_code_marks_its_findings():
    code = "".join(each.read_text("utf-8") for each in (ROOT / "tangle_lang").rglob("*.py"))
    assert set(re.findall(r'\.formerly\(\s*"(\w+)"', code)) == MERGED.keys()


def test_a_guess_at_a_timeout_is_told_the_real_status():
    text = """
    - wait.event:
        source: { provider: stripe, event: invoice.paid }
        match: { path: trigger.payload.id, op: eq, value: "${trigger.invoice}" }
        timeoutSeconds: 86400
      onError: continue
    - if: { path: "steps[0].status", op: eq, value: timeout }
      wait.timer: { seconds: 60 }
    """
    assert [each.help for each in compiled(text).diagnostics] == ["write `failed`"]
    assert found(text, severities={"guessed_status": "off"}) == []
