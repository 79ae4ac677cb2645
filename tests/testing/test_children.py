"""Child workflows in tests, and their coverage."""

import json

import pytest

from support import run, workflow
from tangle_lang import api
from testing.one_case import AGENT, errors, failures, outcome, write

PARENT = """
    - { id: kid, workflow.run: { workflow: "%s" } }
    - { id: post, notify: { url: "https://example.com/h", payload: { n: "${%s}" } } }
    """
CHILD = f"""
    - {{ id: look, integration.invoke: {{ path: gmail.list_messages }} }}
    - {{ id: rare, if: {{ path: trigger.rare, op: exists }}, {AGENT} }}
    """
PLAIN = PARENT % ("wf_kid", "steps.kid.steps[0].next")
OK = "expect: { status: succeeded }"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "kid.yml").write_text(workflow(CHILD))
    (tmp_path / "tangle-lang.toml").write_text('[workflows]\nwf_kid = "kid.yml"\n')
    return tmp_path


@pytest.mark.parametrize("name", ["wf_kid", "wf_${trigger.which}"])
def test_a_mapped_child_runs_without_the_scenarios_help(folder, name):
    case = """
        trigger: { webhook: { which: kid } }
        hub: { gmail.list_messages: { error: down } }
        expect: { error: down }
        """
    if "$" in name:  # only the run can tell which child this is, so its mocks go under its id
        case = case.replace("hub: { gmail.list_messages:", "workflows: { wf_kid: { mocks: { look:")
        case = case.replace("down } }", "down } } } }")
    assert failures(write(folder, PARENT % (name, "steps.kid.status"), case)) == []


def test_a_childs_placeholder_holds_what_its_parent_reads(folder):
    case = "expect: { steps: { post: { input: { payload: { n: <placeholder look.next> } } } } }"
    assert (outcome(path := write(folder, PLAIN, case))["missed"], failures(path)) == ([], [])


def test_a_miss_in_what_a_child_really_gave_fails(folder):
    case = f"hub: {{ gmail.list_messages: {{ output: {{ page: 2 }} }} }}\n{OK}"
    (message,) = failures(write(folder, PLAIN, case))
    assert message.endswith("since the child that ran gave no such value")


def test_the_mocks_of_a_mapped_child_are_checked(folder):
    case = f"workflows: {{ wf_kid: {{ mocks: {{ lok: [] }} }} }}\n{OK}"
    assert errors(write(folder, PLAIN, case)) == [("unknown_test_step", "lok")]
    (folder / "tangle-lang.toml").unlink()
    assert errors(write(folder, PLAIN, case)) == [("unusable_workflow", "wf_kid")]


def test_a_broken_child_stops_only_the_cases_that_start_it(folder):
    (folder / "kid.yml").write_text(workflow("- agent.run: { profile: p }"))
    assert failures(write(folder, PLAIN, f"mocks: {{ kid: {{ output: {{}} }} }}\n{OK}")) == []
    result = api.test(write(folder, PLAIN, OK))
    assert [each["refused"] for each in result["files"]] == [True]
    assert result["diagnostics"][0]["file"].endswith("kid.yml")


def test_coverage_follows_children_and_has_a_floor(folder):
    write(folder, PLAIN, OK)
    done = run("test", "--fail-under", "70", cwd=folder)
    assert "w.yml: steps 2/2\nkid.yml: steps 1/2, guards 1/2\n" in done.stdout
    assert (done.returncode, done.stderr) == (
        1,
        "error: the coverage is 66.6%, and `--fail-under` is 70%\n",
    )
    assert run("test", "--fail-under", "66", cwd=folder).returncode == 0
    assert run("test", "--fail-under", "nan", cwd=folder).returncode == 2


def test_coverage_marks_what_was_only_mocked(folder):
    steps = PLAIN + '- { id: s, script.run: { source: "export default () => 1" } }'
    write(folder, steps, f"mocks: {{ kid: {{ output: {{}} }}, s: {{ output: 1 }} }}\n{OK}")
    parent, child = json.loads(run("test", "--format", "json", cwd=folder).stdout)["coverage"]
    assert (parent["onlyMocked"], child["steps"]["covered"]) == (["kid", "s"], 0)
    assert "`s` was only mocked" in run("test", "--coverage", cwd=folder).stdout
