"""The `properties` of a test file, through the installed command and the API."""

import json
import textwrap
from xml.etree import ElementTree

import jsonschema
import pytest

from support import NOW, run, workflow
from tangle_lang import api
from tangle_lang.base.source import Source
from tangle_lang.syntax.loader import load
from testing.one_case import errors

STEPS = """
- { id: draft, agent.run: { profile: p, prompt: go } }
- id: gate
  decision: { title: Ship?, options: [ship, drop], timeout: 1h, onTimeout: default, default: drop }
- id: merge
  if: { path: steps.gate.choice, op: %s }
  notify: { url: "https://example.com/merge", secret: wns_a }
"""
GUARDED, UNGUARDED = STEPS % "eq, value: ship", STEPS % "exists"
APPROVED = "before: merge, that: [{ path: steps.gate.choice, op: eq, value: ship }]"


def write(folder, steps, *properties, more=""):
    (folder / "w.yml").write_text(workflow(steps))
    entries = "".join(f"  - {{ name: p{n}, {each} }}\n" for n, each in enumerate(properties))
    path = folder / "w.test.yml"
    path.write_text(f"workflow: w.yml\nproperties:\n{entries}{textwrap.dedent(more)}")
    return path


@pytest.mark.parametrize(
    ("steps", "written", "message"),
    [
        (GUARDED, APPROVED, None),
        (UNGUARDED, APPROVED, "`merge` can be called when"),
        (GUARDED, "step: merge, atMost: 1", None),
        (GUARDED, "step: merge, atMost: 0", "1 visit of `merge`"),
        (GUARDED, "step: merge, possible: true", None),
        (GUARDED, "step: merge, possible: false", "1 visit of `merge`"),
        (GUARDED, "ends: [succeeded, failed]", None),
        (GUARDED, "ends: [succeeded]", "a run can fail"),
        (
            "- decision: { title: t, options: [a, b] }",
            "ends: [succeeded, failed]",
            "a run can wait",
        ),
    ],
)
def test_each_kind_holds_or_comes_with_a_scenario(tmp_path, steps, written, message):
    (entry,) = api.test(write(tmp_path, steps, written), now=NOW)["cases"]
    assert (entry["kind"], entry["status"]) == ("property", "failed" if message else "passed")
    assert ("scenario" in entry) == bool(message)
    assert all(each["message"].startswith(message) for each in entry["failures"])


def test_the_scenario_and_the_name_both_play_the_run_that_breaks_it(tmp_path):
    write(tmp_path, UNGUARDED, APPROVED)
    done = run("test", "--format", "json", "--junit", "out.xml", cwd=tmp_path)
    (tmp_path / "s.json").write_text(json.dumps(json.loads(done.stdout)["cases"][0]["scenario"]))
    assert done.returncode == 1
    for choice in (["--scenario", "s.json"], ["--case", "p0"]):
        steps = json.loads(run("run", "w.yml", *choice, "--format=json", cwd=tmp_path).stdout)[
            "steps"
        ]
        assert (steps["gate"]["output"]["choice"], steps["merge"]["visits"]) == ("drop", 1)
    failure = ElementTree.parse(tmp_path / "out.xml").find("*/testcase[@name='p0']/failure")
    assert "- name:" in failure.text


def test_the_pasted_case_fails_until_the_workflow_is_fixed_whatever_the_defaults(tmp_path):
    defaults = "defaults: { answers: { gate: { choice: ship } }, mocks: { draft: { error: x } } }\n"
    path = write(tmp_path, UNGUARDED, APPROVED, more=defaults)
    shown = run("test", cwd=tmp_path).stdout
    assert "] merge (notify) succeeded" in shown
    case = shown.partition("under `cases`:\n")[2].partition("Ran 1 property")[0]
    path.write_text(f"{path.read_text()}cases:{case}")
    _, pasted = api.test(path, now=NOW)["cases"]
    assert [each["message"] for each in pasted["failures"]] == ["`steps.merge.visits` differs"]
    (tmp_path / "w.yml").write_text(workflow(GUARDED))
    assert run("test", cwd=tmp_path).stdout == "Ran 1 case and 1 property: 2 passed.\n"


def test_an_incomplete_search_does_not_pass(tmp_path):
    write(tmp_path, GUARDED, APPROVED)
    done = run("test", "--max-states=2", "--format=json", cwd=tmp_path)
    (entry,) = json.loads(done.stdout)["cases"]
    assert done.returncode == 1
    assert (entry["status"], "scenario" in entry) == ("failed", False)
    assert "the search is incomplete" in entry["failures"][0]["message"]


def test_a_property_of_a_step_that_never_runs_says_so(tmp_path):
    dropped = "{ path: steps.gate.choice, op: eq, value: drop }"
    steps = f"{GUARDED}  needs: [{{ id: gate, when: {dropped} }}]"
    write(tmp_path, steps, APPROVED, "step: merge, possible: true")
    done = run("test", "--case", "p0", cwd=tmp_path)
    assert (done.returncode, "only because no run calls `merge`" in done.stdout) == (0, True)
    assert run("test", "--case", "p0", "--strict", cwd=tmp_path).returncode == 1
    assert run("test", "--case", "p1", cwd=tmp_path).returncode == 1


@pytest.mark.parametrize(
    ("written", "code", "marked"),
    [
        ("step: merg, atMost: 1", "unknown_test_step", "merg"),
        (APPROVED.replace("merge", "merg"), "unknown_test_step", "merg"),
        (APPROVED.replace("gate", "gat"), "unknown_test_step", ".gat"),
        (APPROVED.replace("choice", "chocie"), "invalid_expectation", ".chocie"),
        (APPROVED.replace("ship", "shop"), "invalid_expectation", "shop"),
        (APPROVED.replace("steps.gate", "state"), "invalid_expectation", "state"),
        (APPROVED.replace("steps.gate", "calls.gate"), "invalid_expectation", "calls"),
        ("before: merge", "missing_key", None),
        ("step: merge", "missing_key", None),
        ("atMost: 1", "missing_key", None),
        ("ends: [failed], atMost: 1", "conflicting_keys", "atMost"),
        ("ends: [done]", "invalid_value", "done"),
        ("ends: [failed], mocks: {}", "unknown_key", "mocks"),
    ],
)
def test_a_faulty_property_is_reported_once(tmp_path, written, code, marked):
    ((found, text),) = errors(write(tmp_path, GUARDED, written))
    assert (found, text) == (code, marked or text)


def test_a_property_may_not_share_a_name_with_a_case(tmp_path):
    more = "cases: [{ name: p0, expect: { status: succeeded } }]"
    assert errors(write(tmp_path, GUARDED, APPROVED, more=more)) == [("duplicate_case", "p0")]


def test_the_schema_takes_properties_alone_but_not_an_empty_file(tmp_path):
    schema = jsonschema.Draft202012Validator(json.loads(run("schema", "--tests").stdout))
    path = write(tmp_path, GUARDED, APPROVED)
    assert schema.is_valid(load(Source(path.read_text())).root.value)
    assert not schema.is_valid({"workflow": "w.yml"})
    path.write_text("workflow: w.yml\n")
    assert [code for code, _ in errors(path)] == ["missing_key"]


def test_the_errors_of_a_child_are_shown(tmp_path):
    (tmp_path / "tangle-lang.toml").write_text('[workflows]\nwf_kid = "kid.yml"')
    (tmp_path / "kid.yml").write_text(workflow("- wait.timer: { secnds: 60 }"))
    path = write(tmp_path, "- workflow.run: { workflow: wf_kid }", "ends: [succeeded, failed]")
    assert [each["code"] for each in api.test(path)["diagnostics"]] == ["unknown_key"]
