"""`--fix` leaves alone whatever could have been meant another way."""

import pytest

from support import NOW, compiled
from tangle_lang.diagnostics.fixing import fix_all
from tangle_lang.ir.compiler import Compilation
from tangle_lang.semantic.environment import Environment

DOUBTFUL = {
    "a value that an alias needs as it is": """
        - decision: { title: &limit "60", options: [a, b] }
        - wait.timer: { seconds: *limit }
    """,
    "a key that is data where it is anchored": """
        - notify: { url: "https://example.com", payload: &wait { secnds: 1 } }
        - wait.timer: *wait
    """,
    "an id that an alias gives as `needs`": """
        - { id: &first a, wait.timer: { seconds: 1 } }
        - { needs: *first, wait.timer: { seconds: 1 } }
    """,
    "a URL on a line of its own": """
        - notify:
            url: https://example.com
            payload:
              text: See
              https://example.com/docs
              more: text
    """,
    "a time after a comma": """
        - notify: { url: "https://example.com", payload: { text: Monday, 10:30 } }
    """,
    "a no-break space in text above a syntax error": """
        - decision:
            title: "Note:\xa0ship?"
             options: [a, b]
    """,
    "prose as `items`": """
        - foreach:
            items: steps to reproduce
            do: { agent.run: { profile: p, prompt: "${item}" } }
    """,
    "an expression in place of a list": """
        - agent.run: { prompt: p, skills: "${trigger.skills}" }
    """,
    "a subtraction": """
        - agent.run: { profile: p, prompt: "${trigger.end-trigger.start}" }
    """,
    "a function of GitHub's": """
        - agent.run: { profile: p, prompt: "${{ always() }}" }
    """,
    "a signed amount": """
        - wait.timer: { seconds: 1 }
          if: { path: trigger.change, op: gt, value: +1000000 }
    """,
}


def fixed(text):
    def diagnose(source):
        return Compilation(source, Environment(NOW)).diagnostics

    return fix_all(compiled(text).source, diagnose, unsafe=False).source.text


@pytest.mark.parametrize("text", DOUBTFUL.values(), ids=DOUBTFUL)
def test_reported_but_left_as_it_is(text):
    result = compiled(text)
    assert any(each.severity != "hint" for each in result.diagnostics)
    assert fixed(text) == result.source.text


def test_an_anchor_with_no_alias_is_fixed():
    assert "{ seconds: 1 }" in fixed("- wait.timer: &wait { secnds: 1 }")


def test_only_a_step_loses_github_s_outputs():
    text = """
        - { id: a, agent.run: { profile: p, prompt: "${{ trigger.outputs.brief }}" } }
        - agent.run: { profile: p, prompt: "${{ steps.a.outputs.text }}" }
    """
    assert "${trigger.outputs.brief}" in fixed(text)
    assert compiled(text).diagnostics[-1].help == "write `${steps.a.text}`"


def test_removing_a_last_comment_stays_inside_the_file():
    result = compiled("- wait.timer: { seconds: 1 }\n# tangle-lang: ignore[yaml_tag]")
    (edit,) = result.diagnostics[0].fix.edits
    assert edit.span[1] == len(result.source.text)
