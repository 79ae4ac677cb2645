import pytest

from running import FAILS, calls, inputs, output, play
from support import NOW, workflow
from tangle_lang import api

ISSUES = """
on:
  - provider_event: { connection: github, event: push, repo: acme/shop }
  - provider_event: { connection: github, event: issues, actions: [opened] }
do:
  - { id: s, agent.run: { profile: p, prompt: "${trigger.event}" } }
"""
READS = '- { id: s, agent.run: { profile: p, prompt: "[${trigger.x}]" } }'


@pytest.mark.parametrize(
    ("trigger", "event"),
    [
        ({}, "push"),
        (None, "push"),
        ({"payload": {"action": "opened"}}, "issues"),
        ({"event": "issues", "payload": {"action": "opened"}}, "issues"),
    ],
)
def test_a_trigger_that_names_no_provider_is_completed(trigger, event):
    assert inputs(play(ISSUES, trigger=trigger), "s") == [event]


@pytest.mark.parametrize("trigger", [{"payload": {"action": "closed"}}, {"event": "release"}])
def test_what_a_trigger_does_say_is_kept(trigger):
    assert play(ISSUES, trigger=trigger)["status"] == "not_triggered"


@pytest.mark.parametrize("trigger", [{}, {"webhook": None}, {"payload": None}])
def test_a_bare_trigger_has_an_empty_body(trigger):
    assert inputs(play(READS, trigger=trigger), "s") == ["[]"]


def test_a_blank_schedule_is_still_a_schedule():
    assert play(READS, trigger={"schedule": None})["status"] == "not_triggered"


def test_two_kinds_of_trigger_are_refused():
    with pytest.raises(api.CompileError, match="only one of"):
        play(READS, trigger={"webhook": {}, "schedule": {}})


def test_a_key_with_no_value_is_left_out_but_null_data_stays():
    run = play(
        "- { id: s, AGENT }\n- { id: gate, decision: { title: t, options: [a, b] } }",
        events=None,
        state={"cursor": None},
        mocks={"s": [{"output": None, "error": None, "takes": None}], "gate": None},
        answers={"gate": [{"choice": "a", "note": None}]},
    )
    assert (run["state"], output(run)) == ({"cursor": None}, None)
    assert output(run, "gate") == {"choice": "a", "timedOut": False}


def test_a_blank_expectation_is_not_left_out(tmp_path):
    (tmp_path / "w.yml").write_text(workflow(READS))
    (path := tmp_path / "w.test.yml").write_text(
        "workflow: w.yml\ndefaults:\ncases:\n"
        "  - { name: a, mocks: , expect: { status: succeeded, error: } }\n"
    )
    assert [each["path"] for each in api.test(path)["diagnostics"]] == ["cases.0.expect.error"]


def test_a_run_notes_a_mock_that_serves_no_call():
    run = play("- { id: s, AGENT }", mocks={"s.onError": FAILS})
    assert (run["status"], calls(run)) == ("succeeded", {"s": 1})
    assert run["notes"][0].startswith("the mock `s.onError` serves no call")


def test_a_run_refuses_a_mock_of_no_step():
    with pytest.raises(api.CompileError, match="no step `t`"):
        api.run(workflow(READS), {"mocks": {"t": FAILS}}, now=NOW)


def test_a_run_notes_a_tool_that_no_step_calls():
    run = play("- { id: s, AGENT }", hub={"gmail.send": FAILS})
    assert run["notes"] == ["no step calls the tool `gmail.send`; remove it"]


def test_a_run_refuses_a_status_that_is_text():
    with pytest.raises(api.CompileError, match="`status` is a number"):
        play("- { id: s, POST }", mocks={"s": {"output": {"status": "500"}}})


def test_a_scenario_is_checked_on_its_own(tmp_path):
    path = tmp_path / "outage.scenario.yml"
    path.write_text("mocks: { any: { eror: down } }\nworkflows: { wf_a: absent.yml }\n")
    assert [each.code for each in api.validate(path)] == ["unknown_key", "unusable_workflow"]
