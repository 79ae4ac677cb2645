"""What fails a case although its `expect` does not say so."""

import json

import pytest

from support import run
from testing.one_case import AGENT, failures, outcome, write

QUIET = "expect: { steps: { s: { visits: 1 } } }"
WAITS = "- { id: s, wait.event: { match: { path: trigger.id, op: eq, value: 1 } } }"
SCRIPT = """
    - { id: s, script.run: { source: "export default x => JSON.parse(x)", input: '{"total": 1}' } }
    - { id: post, notify: { url: "https://example.com/h", payload: { n: "${%s}", k: k } } }
    """
MISSED = "`steps.s.totl` read nothing in step `post`, since the script that ran gave no such value"


@pytest.mark.parametrize(
    ("steps", "scenario", "status"),
    [
        (f"- {{ id: s, {AGENT} }}", "mocks: { s: { error: down } }", "failed"),
        (WAITS, "", "waiting"),
        (f"- {{ id: s, {AGENT} }}", "trigger: { schedule: {} }", "not_triggered"),
    ],
)
def test_a_case_expects_success_unless_it_says_otherwise(tmp_path, steps, scenario, status):
    silent = write(tmp_path, steps, f"{scenario}\nexpect: {{ elapsed: 0 }}")
    assert [(f["expected"], f["actual"]) for f in outcome(silent)["failures"]] == [
        ("succeeded", status)
    ]
    assert failures(write(tmp_path, steps, f"{scenario}\nexpect: {{ status: {status} }}")) == []


def test_an_expected_error_needs_no_status_and_a_later_run_is_judged_too(tmp_path):
    steps, down = f"- {{ id: s, {AGENT} }}", "mocks: { s: { error: down, code: BUSY } }"
    assert failures(write(tmp_path, steps, f"{down}\nexpect: {{ error: BUSY }}")) == []
    later = write(tmp_path, steps, f"{QUIET}\nthen: [{{ {down} }}]")
    assert failures(later) == ["the run did not succeed"]


@pytest.mark.parametrize(
    ("first", "second", "found"),
    [
        ("", "", ["a webhook at 1m was not taken"]),
        (", taken: false", "", []),
        (", taken: false", ", taken: false", ["a webhook at 2m was taken by `s`"]),
    ],
)
def test_an_event_must_be_taken_unless_it_says_that_it_is_not(tmp_path, first, second, found):
    events = (
        f"[{{ at: 1m, webhook: {{ id: 2 }}{first} }}, {{ at: 2m, webhook: {{ id: 1 }}{second} }}]"
    )
    path = write(tmp_path, WAITS, f"events: {events}\n{QUIET}")
    assert [each.partition(":")[0] for each in failures(path)] == found
    assert outcome(path)["notes"] == []


@pytest.mark.parametrize(
    ("read", "case", "found"),
    [
        ("steps.s.total", QUIET, []),
        ("steps.s.totl", QUIET, [MISSED]),
        ("steps.s.totl", "expect: { steps: { post: { input: { payload: { k: k } } } } }", [MISSED]),
        ("default(steps.s.totl, 0)", QUIET, []),
        ("steps.s.totl", "mocks: { s: { output: {} } }\n" + QUIET, []),
        ("steps.s.totl", "expect: { missed: ['steps[0].totl'] }", []),
        ("steps.s.totl", "expect: { steps: { s: { output: { totl: null } } } }", []),
        ("steps.s.totl", "expect: { that: [not: { path: steps.s.totl, op: exists }] }", []),
        ("steps.s.totl", "expect: { steps: { post: { input: { payload: { n: '' } } } } }", []),
        (
            "steps.s.total",
            "expect: { missed: [steps.s.total] }",
            ["no step read `steps.s.total` and found nothing"],
        ),
        (
            "steps.s.total",
            "expect: { that: [not: { path: steps.s.sum, op: eq, value: 1 }] }",
            [MISSED.replace("totl", "sum").replace("step `post`", "this condition")],
        ),
        (
            "steps.s.total",
            "expect: { that: [not: { path: steps.s.total, op: contains, value: 1 }] }",
            ["`contains` looks in a text or a list, and `steps.s.total` is a number"],
        ),
    ],
)
def test_a_miss_in_what_a_script_really_gave(tmp_path, read, case, found):
    assert failures(write(tmp_path, SCRIPT % read, case)) == found


@pytest.mark.parametrize(("handling", "count"), [("continue", 0), ("fail", 1)])
def test_asking_how_a_script_failed_is_no_mistake_if_it_can_fail_and_go_on(
    tmp_path, handling, count
):
    steps = SCRIPT.replace("id: s,", f"id: s, onError: {handling},") % "steps.s.status"
    assert len(failures(write(tmp_path, steps, QUIET))) == count


@pytest.mark.parametrize(
    ("expect", "count"),
    [
        ("state: { isues: null }", 1),
        ("that: [not: { path: state.isues, op: gt, value: 1 }]", 1),
        ("state: { other: null, 'seen:2': null }", 0),
    ],
)
def test_a_misspelt_key_of_the_state(tmp_path, expect, count):
    case = f"state: {{ issues: 3, 'seen:1': true }}\nexpect: {{ {expect} }}"
    found = failures(write(tmp_path, f"- {{ id: s, {AGENT} }}", case))
    assert found == ["nothing in the workflow or the case is named `isues`"] * count


@pytest.mark.parametrize(
    "expect",
    [
        "steps: { s: { output: { totl: null } } }",
        "that: [not: { path: steps.s.totl, op: exists }]",
    ],
)
def test_a_miss_may_be_expected_although_the_scripts_type_rules_the_field_out(tmp_path, expect):
    steps = SCRIPT.replace("JSON.parse(x)", "({ total: 1 })") % "steps.s.totl"
    assert failures(write(tmp_path, steps, f"expect: {{ {expect} }}")) == []


def test_a_cases_own_tool_mock_that_served_no_call_is_noted(tmp_path):
    steps = "- { id: s, integration.invoke: { path: 'gmail.${trigger.tool}' } }"
    case = "trigger: { webhook: { tool: send } }\nhub: { gmail.sned: { error: down } }\n" + QUIET
    assert outcome(write(tmp_path, steps, case))["notes"] == [
        "the mock of `gmail.sned` served no call"
    ]


def test_other_misses_and_notes_are_shown_and_fail_a_strict_run(tmp_path):
    steps = "enabled: false\ndo: [{ id: s, agent.run: { profile: p, prompt: '${trigger.x}' } }]"
    write(tmp_path, steps, "trigger: { webhook: {} }\n" + QUIET)
    missed = "`trigger.x` read nothing in step `s`"
    assert run("test", cwd=tmp_path).stdout == "Ran 1 case: 1 passed.\n"
    assert f"note: {missed}" in run("test", "-v", cwd=tmp_path).stdout
    done = run("test", "--strict", "--format", "json", cwd=tmp_path)
    (case,) = json.loads(done.stdout)["cases"]
    assert (done.returncode, case["missed"], len(case["notes"])) == (1, [missed], 1)
    assert [each["message"] for each in case["failures"]] == case["missed"] + case["notes"]
