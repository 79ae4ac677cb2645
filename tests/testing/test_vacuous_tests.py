"""Mistakes that `validate` finds in a test file, each beside the form that is right."""

import pytest

from support import EXAMPLES, NOW
from tangle_lang.runtime.encoding import call_to_json
from tangle_lang.runtime.scenario import Options
from tangle_lang.testing.checks import check_tests
from tangle_lang.testing.result_types import ResultTypes
from tangle_lang.testing.suites import Suite
from tangle_lang.workspace.workspace import Workspace
from testing.one_case import AGENT, errors, outcome, write

STEPS = """
    - { id: draft, agent.run: { profile: p, prompt: "Say ${trigger.word}" } }
    - { id: gate, decision: { title: "Go?", options: [ship, hold] } }
    - id: post
      notify: { url: "https://example.com/h", secret: wns_a, payload: { n: "${trigger.n}" } }
      onError: { do: { agent.run: { profile: p, prompt: Sorry } } }
    - id: fan
      parallel:
        branches:
          - integration.invoke: { path: slack.post_message, input: { channel: c } }
    - { id: child, workflow.run: { workflow: wf_child } }
    """
OK = "\nexpect: { status: waiting }"


def never(path, op="contains", value="x"):
    return f"expect: {{ that: [not: {{ path: '{path}', op: {op}, value: {value} }}] }}"


@pytest.mark.parametrize(
    ("wrong", "marked", "right"),
    [
        (never("calls.draft[0].input.promt"), ".promt", never("calls.draft[0].input.prompt")),
        (never("calls.post.input.url"), ".input", never("calls.post[].input.url")),
        (never("calls[0][0].key"), "[0]", never("steps[0].text")),
        (never("calls.draft[0].input"), "contains", never("calls.post[1].input.prompt")),
        (never("calls.draft[0].request.url"), ".request", never("calls.post[0].request.url")),
        (never("steps.draft.output.text"), ".output", never("calls.draft[0].output.text")),
        (never("history.draft.text"), ".text", never("history.draft[0].text")),
        (never("steps.fan.branches[1].error"), "[1]", never("steps.fan.branches[0].error")),
        (
            never("steps.gate.choice", "eq", "shipp"),
            "shipp",
            never("steps.gate.choice", "eq", "ship"),
        ),
        (
            never("calls.post[0].input.payload.n", "eq", "7"),
            "7",
            never("calls.post[0].input.payload.n", "eq", '"7"'),
        ),
        (
            "expect: { steps: { post: { input: { paylod: } } } }",
            "paylod",
            "expect: { steps: { post: { input: { payload: } } } }",
        ),
        (
            "expect: { steps: { post: { inputs: [payload: { m: null }] } } }",
            "m",
            "expect: { steps: { post: { inputs: [payload: { n: null }] } } }",
        ),
        (
            "mocks: { post: { output: { mood: x } } }\n" + never("steps.draft.mood"),
            ".mood",
            "mocks: { draft: { output: { mood: x } } }\n" + never("steps.draft.mood"),
        ),
    ],
)
def test_an_expectation_that_can_look_at_nothing(tmp_path, wrong, marked, right):
    assert errors(write(tmp_path, STEPS, wrong)) == [("invalid_expectation", marked)]
    assert errors(write(tmp_path, STEPS, right)) == []


@pytest.mark.parametrize(
    ("case", "code", "wrong", "right"),
    [
        ("hub: { %s: { error: down } }", "unused_mock", "slack.post_mesage", "slack.post_message"),
        ("workflows: { %s: other.yml }", "unused_mock", "wf_chld", "wf_child"),
        ("signingKeys: { %s: { value: k } }", "unused_mock", "deployment", "wns_a"),
        ("mocks: { post: { output: { status: %s } } }", "invalid_mock", '"500"', "500"),
        ("mocks: { draft: { output: %s } }", "invalid_mock", "hello", "{ text: hello }"),
        ("mocks: { draft: { output: { %s: hi } } }", "invalid_mock", "txet", "mood"),
        ("mocks: { post.onError: { output: { text: %s } } }", "invalid_mock", "5", "null"),
    ],
)
def test_a_mock_that_would_have_no_effect(tmp_path, case, code, wrong, right):
    write(tmp_path, "- wait.timer: { seconds: 60 }", OK, "other")
    assert errors(write(tmp_path, STEPS, case % wrong + OK)) == [(code, wrong)]
    assert errors(write(tmp_path, STEPS, case % right + OK)) == []


def test_a_tool_that_only_a_child_or_an_expression_names_may_be_mocked(tmp_path):
    write(tmp_path, '- integration.invoke: { path: "gmail.${trigger.tool}" }', OK, "other")
    hub = "hub: { gmail.send: { error: down } }"
    assert errors(write(tmp_path, STEPS, hub + OK)) == [("unused_mock", "gmail.send")]
    assert errors(write(tmp_path, STEPS, hub + "\nworkflows: { wf_child: other.yml }" + OK)) == []


@pytest.mark.parametrize(
    ("tool", "found"),
    [("'gmail.list_messages'", [("unused_mock", "gmail.send")]), ("'gmail.send'", []), ("x", [])],
)
def test_a_script_uses_the_tools_that_it_names_or_may_work_out(tmp_path, tool, found):
    steps = f"""
        - script.run:
            connections: [gmail]
            input: gmail.send
            source: |
              import {{ HubClient }} from "../hub.mjs";
              export default (x) => HubClient.fromEnv().tools.invoke({tool}, {{}});
        """
    assert errors(write(tmp_path, steps, "hub: { gmail.send: { error: down } }" + OK)) == found


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_the_type_of_a_call_lists_all_that_real_calls_hold(example):
    workspace = Workspace()
    checked = check_tests(workspace.read(str(example.with_suffix(".test.yml"))), workspace)
    suite, types = Suite(checked, workspace, Options()), ResultTypes(checked.workflow)
    runs = [run for case in suite.cases for _, run in suite.run(case, NOW, strict=False)[1][:1]]
    calls = [call for run in runs for step in run.steps.values() for call in step.calls]
    assert calls
    for call in calls:
        listed = types.roots["calls"].fields[call.id.step].item.fields
        assert call_to_json(call).keys() <= listed.keys()
        assert call.input.keys() <= listed["input"].fields.keys()


def test_a_workflows_own_file_does_not_excuse_an_unused_id(tmp_path):
    case = "workflows: { wf_x: w.yml }\nexpect: { status: succeeded }"
    assert errors(write(tmp_path, f"- {AGENT}", case)) == [("unused_mock", "wf_x")]


def test_a_notify_cannot_give_its_status_under_another_name(tmp_path):
    step = "- { id: n, notify: { url: 'https://example.com', secret: wns_a } }"
    case = "mocks: { n: { output: { httpCode: 500 } } }\nexpect: { status: succeeded }"
    assert errors(write(tmp_path, step, case)) == [("invalid_mock", "httpCode")]


@pytest.mark.parametrize(
    ("later", "notes"),
    [("", ["the mock of `s` served no call"]), ("then: [{ trigger: { webhook: { go: 1 } } }]", [])],
)
def test_a_mock_that_no_run_of_its_case_used_is_noted(tmp_path, later, notes):
    step = f"- {{ id: s, if: {{ path: trigger.go, op: exists }}, {AGENT} }}"
    case = "trigger: { webhook: {} }\nmocks: { s: { output: { text: a } } }\nexpect: { ran: [] }\n"
    assert outcome(write(tmp_path, step, case + later))["notes"] == notes
