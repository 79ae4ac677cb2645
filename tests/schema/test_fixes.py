"""A fix is safe only if the faulty text has no other reading."""

import pytest

from support import compiled
from tangle_lang.diagnostics.fixing import fix_all
from tangle_lang.ir.compiler import Compilation

AGENT = "- agent.run: { profile: p, prompt: p, @ }"
IF = "- { if: { path: trigger.a, op: @, value: b }, wait.timer: { seconds: 1 } }"
RETRY = "- { retry: { maxAttempts: 2, @ }, agent.run: { profile: p, prompt: p } }"
PROMPT = "- id: my-id\n  wait.timer: { seconds: 1 }\n- agent.run: { profile: p, prompt: '@' }"


def fixed(fragment):
    source = compiled(fragment).source
    assert compiled(fragment).errors
    return fix_all(source, lambda each: Compilation(each).diagnostics, unsafe=False).source.text


@pytest.mark.parametrize(
    ("template", "written"),
    [
        *((IF, op) for op in ["'!contains'", "ncontains", "nin", "not_in", "ngt", "ne", "lge"]),
        (AGENT, "resources: { memoryGB: 8 }"),
        (AGENT, "resources: { diskMB: 8 }"),
        (AGENT, "size: xlarge"),
        (AGENT, "size: smaller"),
        (AGENT, "minRounds: 1"),
        (AGENT, "mode: fast"),
        (AGENT, "timeoutS: 1000"),
        (AGENT, "connections: github slack"),
        (AGENT, "connections: none"),
        (AGENT, "connections: github,slack"),
        (AGENT, "maxRounds: '1.000'"),
        (RETRY, "delayS: 30"),
        (PROMPT, "${trigger.total-discount}"),
        (PROMPT, "${trigger.codes.404}"),
        (PROMPT, "${steps.1.waited}"),
        (PROMPT, "${{ github.event.issue.title }}"),
        ("- agent.run:\n    profile: p\n    prompt: |\n      Reply:\n@", "```json\n      {}\n```"),
    ],
)
def test_left_alone(template, written):
    fragment = template.replace("@", written)
    assert fixed(fragment) == compiled(fragment).source.text


@pytest.mark.parametrize(
    ("template", "written", "meant"),
    [
        (IF, "equals", "eq"),
        (IF, "contians", "contains"),
        (AGENT, "timout: 5m", "timeout: 5m"),
        (AGENT, "size: Large", "size: large"),
        (AGENT, "connections: github", "connections: [github]"),
        (RETRY, "delay_ms: 30", "delayMs: 30"),
        (PROMPT, "${steps.my-id.waited}", '${steps["my-id"].waited}'),
    ],
)
def test_fixed(template, written, meant):
    assert (
        fixed(template.replace("@", written)) == compiled(template.replace("@", meant)).source.text
    )


@pytest.mark.parametrize("op", ["'!contains'", "ncontains", "not_contains", "doesNotContain"])
def test_a_negated_operator_is_shown_under_not(op):
    (error,) = compiled(IF.replace("@", op)).errors
    assert "not: { …, op: contains }" in error.help
    assert (error.fix, error.alternatives) == (None, ())
