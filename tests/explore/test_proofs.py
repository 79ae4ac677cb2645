"""A claim about every run rests on sure facts alone, and each way to end is part of it."""

import json

import pytest

from explore.exploring import explored
from support import run, workflow
from tangle_lang.explore.properties import judge_property

MERGE = (
    "integration.invoke: { path: github.pulls.merge, input: { owner: a, repo: b, pull_number: 1 } }"
)


def on(path, op, value=None):
    return {"path": path, "op": op, **({} if value is None else {"value": value})}


def status(fragment, **written):
    return judge_property(explored(fragment), written).status


def parsing(body, guard):
    source = json.dumps(f"export default (input: {{ text: string }}) => {body}")
    return f"""
    - {{ id: s, script.run: {{ input: {{ text: "${{trigger.text}}" }}, source: {source} }} }}
    - {{ id: m, if: {json.dumps(guard)}, {MERGE} }}
    """


@pytest.mark.parametrize(
    ("body", "guard", "claim"),
    [
        (
            "({ n: Number(input.text) })",
            {"not": on("steps.s.n", "gt", 9)},
            on("steps.s.n", "lte", 9),
        ),
        (
            "({ risk: input.text as 'low' | 'high' })",
            on("steps.s.risk", "neq", "high"),
            on("steps.s.risk", "eq", "low"),
        ),
    ],
)
def test_an_unlikely_value_breaks_a_property_until_it_is_assumed_away(body, guard, claim):
    exploration, written = explored(parsing(body, guard)), {"before": "m", "that": [claim]}
    broken = judge_property(exploration, written)
    assert (broken.status, str(broken.surprises[0].path)) == ("broken", claim["path"])
    assert judge_property(exploration, {**written, "given": broken.given}).status == "holds"


def test_the_command_prints_a_given_that_can_be_pasted(tmp_path):
    steps = parsing("({ n: Number(input.text) })", {"not": on("steps.s.n", "gt", 9)})
    tests = "workflow: w.yml\nproperties:\n  - name: small\n    before: m\n"
    tests += "    that: [{ path: steps.s.n, op: lte, value: 9 }]\n"
    (tmp_path / "w.yml").write_text(workflow(steps))
    (tmp_path / "w.test.yml").write_text(tests)
    done = run("test", cwd=tmp_path)
    assert (done.returncode, "`steps.s.n` is null" in done.stdout) == (1, True)
    given = done.stdout.partition("`given: ")[2].partition("`")[0]
    (tmp_path / "w.test.yml").write_text(f"{tests}    given: {given}\n")
    assert run("test", "--strict", cwd=tmp_path).returncode == 0


def test_an_assumption_hides_no_failure_that_it_does_not_name():
    steps = "- { id: a, onError: continue, AGENT }\n- { id: m, MERGE }"
    claim = {"before": "m", "that": [on("steps.a.text", "contains", "YES")]}
    assert status(steps, **claim, given=claim["that"]) == "broken"
    never_fails = {"not": on("steps.a.status", "eq", "failed")}
    assert status(steps, **claim, given=[*claim["that"], never_fails]) == "holds"


def test_an_assumption_that_no_run_meets_does_not_pass():
    never = [on("trigger.n", "gt", 2), on("trigger.n", "lt", 1)]
    assert status("- { id: m, MERGE }", step="m", possible=False, given=never) == "vacuous"


ALERTS = """
- { id: classify, AGENT }
- { id: page, if: { path: steps.classify.text, op: contains, value: "SEV: high" }, POST }
- { id: ticket, if: %s, POST }
"""


@pytest.mark.parametrize(
    ("otherwise", "expected"),
    [
        (on("steps.classify.text", "contains", "SEV: low"), "broken"),
        ({"not": on("steps.classify.text", "contains", "SEV: high")}, "holds"),
    ],
)
def test_something_must_follow(otherwise, expected):
    steps = ALERTS % json.dumps(otherwise)
    assert status(steps, after="classify", eventually=["page", "ticket"]) == expected


@pytest.mark.parametrize(
    ("step", "most", "expected"),
    [
        ("retry: { maxAttempts: 3 }, MERGE", 2, "broken"),
        ("retry: { maxAttempts: 3 }, MERGE", 3, "holds"),
        ("retry: { maxAttempts: 3 }, AGENT", 1, "holds"),
        ("foreach: { items: [a, b, c], do: { POST } }", 1, "holds"),
        ("foreach: { items: [a, b], do: { retry: { maxAttempts: 2 }, POST } }", 1, "broken"),
        ("MERGE, onError: { do: { MERGE } }", 1, "broken"),
        ("MERGE, onError: { do: { MERGE } }", 2, "holds"),
        ("MERGE, onError: { do: { POST } }", 1, "holds"),
        ("MERGE, retry: { maxAttempts: 2 }, onError: { do: { MERGE } }", 2, "broken"),
        ("MERGE, retry: { maxAttempts: 2 }, onError: { do: { POST } }", 2, "holds"),
        ("foreach: { items: [a, b], do: { POST, onError: { do: { POST } } } }", 1, "broken"),
    ],
)
def test_at_most_counts_the_attempts_of_a_write(step, most, expected):
    assert status(f"- {{ id: s, {step} }}", step="s", atMost=most) == expected


REDO = "{ id: r, when: { path: steps.r.text, op: contains, value: REDO } }"
DONE = "{ id: r, when: { not: { path: steps.r.text, op: contains, value: REDO } } }"


@pytest.mark.parametrize(
    ("child", "most", "expected"),
    [
        ("- { MERGE }", 1, "holds"),
        ("- { MERGE, retry: { maxAttempts: 3 } }", 2, "undecided"),
        ("- { MERGE, retry: { maxAttempts: 3 } }", 3, "holds"),
        ("- { AGENT, retry: { maxAttempts: 3 } }", 1, "holds"),
        ("- workflow.run: { workflow: wf_inner }", 1, "undecided"),
        (f"[{{ needs: [{REDO}], POST }}, {{ id: r, AGENT }}]", 1, "undecided"),
        (
            f"[{{ needs: [{REDO}], AGENT }}, {{ id: r, AGENT }}, {{ needs: [{DONE}], POST }}]",
            1,
            "holds",
        ),
    ],
)
def test_at_most_counts_the_attempts_of_a_child(child, most, expected):
    child = child if child.startswith("-") else f"do: {child}"
    inner = "- { MERGE, retry: { maxAttempts: 2 } }"
    steps = "- { id: s, workflow.run: { workflow: wf_child } }"
    exploration = explored(steps, wf_child=child, wf_inner=inner)
    assert judge_property(exploration, {"step": "s", "atMost": most}).status == expected


def test_a_computed_answer_may_be_no_option():
    steps = """
    - id: g
      decision:
        title: Ship?
        options: [ship, hold]
        notify:
          - path: slack.chat.postMessage
            input: { channel: C1, text: Ship? }
            handle: { ts: "${result.ts}" }
        resolve:
          provider: slack
          event: slack.reaction_added
          match: { path: trigger.payload.item.ts, op: eq, value: "${trigger.transport.handle.ts}" }
          actor: trigger.payload.user
          approvers: [U1]
          answer: { from: trigger.payload.reaction, map: { "+1": "%s", x: hold } }
    - { id: m, if: { path: steps.g.choice, op: neq, value: hold }, MERGE }
    """
    claim = {"before": "m", "that": [on("steps.g.choice", "eq", "ship")]}
    assert status(steps % "ship", **claim) == "holds"
    assert status(steps % "${trigger.meaning}", **claim) == "undecided"


def test_a_repository_passes_its_filter_in_any_case():
    steps = """
    on: { provider_event: { connection: github, event: push, repo: acme/api } }
    do: [{ id: m, MERGE }]
    """
    name = on("trigger.payload.repository.full_name", "in", ["acme/api", "ACME/API"])
    assert status(steps, before="m", that=[name]) == "broken"
    assert status(steps, before="m", that=[{**name, "op": "neq", "value": "acme/web"}]) == "holds"


ASKS = "decision: { title: '%s', options: [a, b], timeout: 1h, onTimeout: default, default: b }"


@pytest.mark.parametrize(
    ("fragment", "expected"),
    [
        ("- " + ASKS % "Go?", "holds"),
        ("- " + ASKS % '${join(trigger.files, " ")}', "broken"),
        ('- foreach: { items: "${trigger.files}", do: { onError: continue, POST } }', "broken"),
        ("- foreach: { items: [a], do: { onError: continue, POST } }", "holds"),
        (
            "maxRunCostUsd: 1\ndo: [{ retry: { maxAttempts: 2 }, onError: continue, AGENT }]",
            "broken",
        ),
        ("- { onError: continue, workflow.run: { workflow: wf_unknown } }", "broken"),
    ],
)
def test_each_way_to_end_counts(fragment, expected):
    assert status(fragment, ends=["succeeded"]) == expected


def test_an_empty_fan_out_ends_at_once():
    steps = f"""
    - {{ id: scan, foreach: {{ items: "${{trigger.files}}", do: {{ POST }} }} }}
    - {{ id: second, {ASKS % "Pay?"} }}
    - {{ id: first, needs: [], {ASKS % "Legal?"} }}
    """
    assert status(steps, before="second", that=[on("steps.first.choice", "exists")]) == "broken"


def test_a_later_round_still_holds_the_outputs_of_the_last():
    unpaid = {"not": on("steps.nap.waited", "truthy")}
    answered = json.dumps(on("steps.m.status", "truthy"))
    steps = f"""
    - {{ id: again, needs: [{{ id: m, when: {answered} }}], POST }}
    - {{ id: m, needs: [again, {{ id: nap, when: {json.dumps(unpaid)} }}], POST }}
    - {{ id: nap, wait.timer: {{ seconds: 1 }} }}
    """
    assert status(steps, before="m", that=[unpaid]) == "broken"


@pytest.mark.parametrize(
    ("written", "may_start"),
    [
        ("wf_child", True),
        ("${trigger.to}", True),
        ("wf_c${trigger.to}", True),
        ("wf_x${trigger.to}", False),
    ],
)
def test_a_parent_starts_its_child_past_the_filter(tmp_path, written, may_start):
    child = f"""
    on:
      provider_event:
        connection: github
        event: push
        when: {{ path: trigger.payload.ref, op: eq, value: refs/heads/main }}
    do: [{{ id: m, {MERGE} }}]
    """
    claim = {
        "name": "p",
        "before": "m",
        "that": [on("trigger.payload.ref", "eq", "refs/heads/main")],
    }
    (tmp_path / "child.yml").write_text(workflow(child))
    (tmp_path / "child.test.yml").write_text(
        json.dumps({"workflow": "child.yml", "properties": [claim]})
    )
    (tmp_path / "tangle-lang.toml").write_text('[workflows]\nwf_child = "child.yml"\n')
    assert run("test", cwd=tmp_path).returncode == 0
    call = f'- workflow.run: {{ workflow: "{written}", input: {{ payload: {{ ref: dev }} }} }}'
    (tmp_path / "parent.yml").write_text(workflow(call))
    done = run("test", cwd=tmp_path)
    assert (done.returncode, "parent:" in done.stdout) == (int(may_start), may_start)


@pytest.mark.parametrize(
    ("post", "is_broken"),
    [
        ("path: slack.chat.postMessage, input: { channel: C1, text: Go }", False),
        ('path: "${trigger.tool}", input: {}', True),
        (
            "path: github.issues.update, "
            'input: { owner: a, repo: b, issue_number: 1, state: "${trigger.state}" }',
            True,
        ),
    ],
)
def test_a_post_that_may_be_critical_is_more_than_a_question(tmp_path, post, is_broken):
    steps = f"- decision: {{ title: Go?, options: [ship, hold], notify: [{{ {post} }}] }}"
    (tmp_path / "w.yml").write_text(workflow(steps))
    rule = '[[require]]\nname = "asked"\nkind = "critical"\nafter = "decision"\n'
    (tmp_path / "tangle-lang.toml").write_text(rule)
    done = run("explore", cwd=tmp_path)
    assert (done.returncode, "broken_requirement" in done.stdout) == (int(is_broken), is_broken)


def test_the_summary_names_each_write_of_a_script():
    sent = "{ owner: 'a', repo: 'b', pull_number: 1 }"
    call = f"new HubClient().tools.invoke('github.pulls.merge', {sent})"
    source = f"import {{ HubClient }} from '../hub.mjs'; export default async () => await {call};"
    steps = f"""
    - {{ id: gate, decision: {{ title: Go?, options: [ship, hold] }} }}
    - {{ id: s, script.run: {{ connections: [github], source: "{source}" }} }}
    """
    said = run("explore", "-", stdin=workflow(steps)).stdout
    assert "`s` can call `github.pulls.merge` though `gate` was answered `hold`" in said
    assert "calls github.pulls.merge on a/b (critical)" in said
