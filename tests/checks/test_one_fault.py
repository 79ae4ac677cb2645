"""One fault gives one finding, and a fault in one step hides nothing in another."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import EXAMPLES, NOW, compiled, found
from tangle_lang.base.source import Source, dotted
from tangle_lang.diagnostics.fixing import fix_all
from tangle_lang.ir.compiler import Compilation
from tangle_lang.semantic.environment import Environment

LATER = """
- needs: [first]
  agent.run: { profile: p, prompt: "${steps.first.text}" }
- wait.timer: { seconds: 0 }
"""


@pytest.mark.parametrize(
    ("first", "code", "marked"),
    [
        ("- id: first\n  agent.rn: { profile: p, prompt: p }", "unknown_key", "agent.rn"),
        ("- id: first\n  agent.run: { profile: p, promt: p }", "unknown_key", "promt"),
        ("- id: first\n  agent.run: { profle: p, prompt: p }", "unknown_key", "profle"),
        ("- idd: first\n  agent.run: { profile: p, prompt: p }", "unknown_key", "idd"),
        ("- id: first\n  agent.run:\n  profile: p\n  prompt: p", "unknown_key", "profile"),
        ("- agent.run:\n    id: first\n    profile: p\n    prompt: p", "unknown_key", "id"),
        ("- id: first\n  agent.run: { profile: p, prompt: One, two, three }", "unknown_key", "two"),
        (
            "- id: first\n  agent.run: { profile: p, prompt: ${trigger.a} }",
            "yaml_syntax",
            "${trigger.a}",
        ),
        ('- id: first\n  agent.run:\n    prompt: "open\n    profile: p', "yaml_syntax", '"'),
        ("- id: first\n  foreach: { items: [], notify: {} }", "unknown_key", "notify"),
        ("- id: first\n  line.send: {}\n  onError: { notify: {} }", "unknown_key", "notify"),
        ("- id: first\n  agent.run: { profile: p, message: p }", "unknown_key", "message"),
        (
            "- id: zero\n  notify: { url: 'https://a.com' }\n  id: first\n  line.send: {}",
            "duplicate_key",
            "id",
        ),
        ("- id: first\n  agent.run: *nothing", "invalid_alias", "*nothing"),
        ("- id: zero\n  agent.run: { profile: p, prompt: p }\n  id: first", "duplicate_key", "id"),
    ],
)
def test_a_broken_step_stays_in_its_place(first, code, marked):
    assert found(first + LATER) == [(code, marked), ("invalid_value", "0")]


def test_one_step_may_have_several_faults():
    text = "- agent.run: { size: small, resources: {}, timeout: 2h, prompt: '${a.b}' }"
    codes = [code for code, _ in found(text)]
    assert codes == ["missing_key", "conflicting_keys", "invalid_value", "unknown_root"]


def test_too_many_steps_hide_no_fault_in_them():
    text = "- wait.timer: { seconds: 1 }\n" * 50 + "- wait.timer: { second: 1 }\n"
    assert found(text) == [("invalid_value", "do"), ("unknown_key", "second")]


def test_a_fault_in_an_anchor_is_reported_once():
    text = "- agent.run: &a { profile: p, prompt: '${a b}', timout: 1m }\n- agent.run: *a\n"
    assert found(text) == [("invalid_expression", "b"), ("unknown_key", "timout")]


def test_paths_are_dotted_as_the_platform_writes_them():
    result = compiled("- agent.run: { profile: p }\n- needs: [x]\n  wait.timer: { secs: 1 }")
    paths = {dotted(each.path) for each in result.diagnostics}
    assert paths >= {"do.0.agent.run.prompt", "do.1.needs.0", "do.1.wait.timer.secs"}


def test_a_cycle_is_shown():
    (cycle,) = compiled("""
        - { id: a, needs: [c], wait.timer: { seconds: 1 } }
        - { id: b, wait.timer: { seconds: 1 } }
        - { id: c, wait.timer: { seconds: 1 } }
    """).diagnostics
    assert "a -> b -> c -> a" in cycle.message
    assert len(cycle.related) == 2


def diagnose(source):
    return Compilation(source, Environment(NOW)).diagnostics


@given(
    st.sampled_from(EXAMPLES),
    st.lists(
        st.tuples(
            st.floats(0, 1),
            st.integers(0, 30),
            st.sampled_from(
                ["", "\n", ": ", "- ", '"', "${", "}", "[]", "{}", " #", "1", "*a", "\t", "null"]
            ),
        ),
        min_size=1,
        max_size=3,
    ),
)
def test_a_damaged_example_is_judged_and_its_fixes_settle(path, damage):
    text = path.read_text(encoding="utf-8")
    for place, removed, inserted in damage:
        at = int(place * len(text))
        text = text[:at] + inserted + text[at + removed :]
    result = Compilation(Source(text), Environment(NOW))
    assert all(0 <= each.span[0] <= each.span[1] <= len(text) for each in result.diagnostics)
    assert result.errors or result.program
    fixed = fix_all(result.source, diagnose, unsafe=True)
    assert fix_all(fixed.source, diagnose, unsafe=True).applied == 0


def test_a_flood_of_hints_hides_no_error():
    push = "provider_event: { connection: github, event: push }"
    reads = "${trigger.payload.ref} " * 300
    triggers = f"[{push}, schedule: {{ cron: 0 9 * * *, timezone: UTC }}]"
    step = f"  - agent.run: {{ profile: p, prompt: '{reads}' }}\n"
    text = f"on: {triggers}\ndo:\n" + step * 4 + "  - workflow.run: { workflow: '${a b}' }"
    assert len(found(text, hints=True)) > 1000
    assert found(text) == [("invalid_expression", "b")]
    assert compiled(text).diagnostics[-1].code == "invalid_expression"


def test_too_many_expressions_are_refused():
    text = (
        "- script.run: { source: export default JSON.parse, input: '"
        + "${state.a}" * 200_001
        + "' }"
    )
    assert found(text) == [("input_limit", "")]


@pytest.mark.parametrize(
    "step",
    [
        "{ wait.timer: { seconds: 1 }, if: { path: trigger.a, op: nin, value: [1] } }",
        "{ wait.timer: { seconds: 1 }, needs: [], join: all_failed }",
        "agent.run: { profile: p, prompt: '${list(trigger.a)} ${{ secrets.KEY }}' }",
        "agent.run: { profile: p, prompt: p, mode: fast, task: fast }",
    ],
)
def test_a_name_that_may_be_meant_is_not_fixed_unasked(step):
    result = compiled(f"- {step}")
    assert result.diagnostics
    assert "misspelt_name" not in [each.code for each in result.diagnostics]
    assert fix_all(result.source, diagnose, unsafe=False).applied == 0


def test_a_github_expression_is_translated():
    text = """
        on: { provider_event: { connection: github, event: issues } }
        do:
          - agent.run: { profile: p, prompt: '@' }
    """
    theirs = compiled(text.replace("@", "${{ github.event.issue.number }}")).source
    ours = compiled(text.replace("@", "${trigger.payload.issue.number}")).source
    assert fix_all(theirs, diagnose, unsafe=False).source.text == theirs.text
    assert fix_all(theirs, diagnose, unsafe=True).source.text == ours.text


def test_a_faulty_condition_hides_nothing_in_its_action():
    text = """
        - if: { path: trigger.a, op: equals, value: 1 }
          decision: { title: t, options: [a, b], timeout: 2h }
    """
    assert found(text) == [("misspelt_name", "equals"), ("timeout_never_applies", "timeout")]
