import json
from xml.etree import ElementTree

import jsonschema
import pytest

from support import EXAMPLES, NOW, ROOT, run, workflow
from tangle_lang import api
from tangle_lang.base.source import Source
from tangle_lang.syntax.loader import load
from tangle_lang.workspace.workspace import Workspace

WORKFLOW = workflow("""
    - { id: draft, agent.run: { profile: p, prompt: "Say ${state.word}" } }
    - { id: gate, decision: { title: "Go?", options: [ship, hold] } }
    - id: fan
      if: { path: "steps[1].choice", op: eq, value: ship }
      parallel: { branches: [notify: { url: "https://example.com/hook" }] }
    """)
TESTS = """\
workflow: w.yml
defaults:
  state: { word: hi }
  answers: { gate: { choice: hold, after: 1m } }
cases:
  - name: held
    expect: { status: succeeded }
  - name: held <wrongly>
    expect:
      steps:
        draft:
          input: { prompt: Say bye }
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "w.yml").write_text(WORKFLOW)
    (tmp_path / "w.test.yml").write_text(TESTS)
    (tmp_path / "theirs.test.yml").write_text("suite: another tool's\n")
    return tmp_path


def test_a_failure_shows_expected_against_actual(folder):
    done = run("test", "--coverage", "--junit", "out.xml", cwd=folder)
    assert (done.returncode, done.stdout) == (
        1,
        """\
FAILED w.test.yml:8: held <wrongly>
error[expect]: `steps.draft.input.prompt` differs
  --> w.test.yml:12:28  (cases.1.expect.steps.draft.input.prompt)
   |
12 |           input: { prompt: Say bye }
   |                            ^^^^^^^
   = expected: "Say bye"
   = actual:   "Say hi"

The run succeeded after 1m and 2 calls.

w.yml: steps 2/3, guards 1/2, options 1/2
    `fan` never ran
    the `if` of `fan` was never true
    `gate` never chose `ship`
Ran 2 cases: 1 passed and 1 failed.
""",
    )
    report = ElementTree.parse(folder / "out.xml").getroot()
    assert (report.get("tests"), report.get("failures")) == ("2", "1")
    assert report.find(".//testcase[failure]").get("name") == "held <wrongly>"


def test_choosing_and_listing_cases(folder):
    def cases(*options):
        return json.loads(run("test", "--format", "json", *options, cwd=folder).stdout)["cases"]

    assert cases("--list")[0] == {"file": "w.test.yml", "name": "held", "line": 6, "kind": "case"}
    assert [case["status"] for case in cases("w.yml", "--case", "held")] == ["passed"]
    ((failure,),) = (case["failures"] for case in cases("-k", "WRONG"))
    assert (failure["actual"], failure["line"], failure["column"]) == ("Say hi", 12, 28)
    assert run("test", "-k", "none such", cwd=folder).returncode == 2


def case_file(folder, case):
    head = TESTS[: TESTS.index("  - name")]
    (folder / "w.test.yml").write_text(f"{head}  - {{ name: a, {case} }}\n")
    return folder / "w.test.yml"


@pytest.mark.parametrize(
    ("right", "wrong", "actual"),
    [
        ("status: succeeded", "status: failed", "succeeded"),
        ("ran: [gate, draft]", "ran: [draft]", ["draft", "gate"]),
        ("elapsed: 60s", "elapsed: 60", "1m"),
        ("state: { word: hi, other: null }", "state: {}", {"word": "hi"}),
        ("steps: { fan: { visits: 0 } }", "steps: { fan: { status: failed } }", "skipped"),
        ("steps: { gate: { calls: 1 } }", "steps: { gate: { output: { timedOut: 0 } } }", False),
        ("steps: { fan: { inputs: [] } }", "error: down", None),
        (
            "that: [{ path: steps.gate.choice, op: eq, value: hold }]",
            "that: [{ path: elapsedSeconds, op: lt, value: 60 }]",
            60,
        ),
    ],
)
def test_each_expectation_can_pass_and_fail(folder, right, wrong, actual):
    assert api.test(case_file(folder, f"expect: {{ {right} }}"))["passed"] == 1
    (case,) = api.test(case_file(folder, f"expect: {{ {wrong} }}"))["cases"]
    assert [failure["actual"] for failure in case["failures"]] == [actual]


OK = "expect: { status: failed }"


@pytest.mark.parametrize(
    ("case", "code", "marked"),
    [
        (f"mocks: {{ darft: [] }}, {OK}", "unknown_test_step", "darft"),
        (f"mocks: {{ fan.1: [] }}, {OK}", "unknown_test_step", "fan.1"),
        (f"mocks: {{ fan.0.onError: [] }}, {OK}", "unknown_test_step", "fan.0.onError"),
        (f"mocks: {{ gate: [] }}, {OK}", "unknown_test_step", "gate"),
        (f"mocks: {{ draft: {{ output: .inf }} }}, {OK}", "invalid_value", ".inf"),
        (f"mocks: {{ draft: {{ takes: soon }} }}, {OK}", "invalid_value", "soon"),
        (f"answers: {{ draft: [] }}, {OK}", "unknown_test_step", "draft"),
        (f"answers: {{ gate: [choice: shipp] }}, {OK}", "invalid_answer", "shipp"),
        (f"workflows: {{ wf_a: absent.yml }}, {OK}", "unusable_workflow", "absent.yml"),
        (f"now: today, {OK}", "invalid_value", "today"),
        ("expect: { ran: [gait] }", "unknown_test_step", "gait"),
        ("expect: { steps: { gait: { calls: 0 } } }", "unknown_test_step", "gait"),
        ("expect: { that: [{ path: calls.gait, op: exists }] }", "unknown_test_step", ".gait"),
        ("expect: { that: [{ path: step.gate, op: exists }] }", "invalid_expectation", "step"),
        ("expcet: { status: failed }", "unknown_key", "expcet"),
        ("state: {}", "empty_case", "a"),
        ("expect: { steps: { gate: {} }, that: [] }", "empty_case", "a"),
        (f"{OK} }}\n  - {{ name: 'a', {OK}", "duplicate_case", "'a'"),
    ],
)
def test_a_mistake_is_one_positioned_error(folder, case, code, marked):
    path = case_file(folder, case)
    source = Source(path.read_text(), str(path))
    found = Workspace().check(source, NOW)
    assert [(each.code, source[each.span]) for each in found] == [(code, marked)]
    result = api.test(path)
    assert (result["cases"], [each["code"] for each in result["diagnostics"]]) == ([], [code])


def test_validate_checks_our_test_files_alone(folder):
    case_file(folder, "state: {}")
    report = json.loads(run("validate", "--format", "json", cwd=folder).stdout)
    errors = [each["code"] for each in report["diagnostics"] if each["severity"] == "error"]
    assert (report["files"], errors) == (2, ["empty_case"])


def test_a_broken_workflow_is_shown_and_other_files_still_run(folder):
    (folder / "b.yml").write_text(WORKFLOW.replace("title", "titel"))
    (folder / "b.test.yml").write_text(TESTS.replace("w.yml", "b.yml"))
    done = run("test", "--case", "held", cwd=folder)
    assert (done.returncode, "--> b.yml:" in done.stdout) == (1, True)
    assert done.stdout.endswith("Ran 1 case: 1 passed. Could not run 1 file with errors.\n")


def test_every_example_has_passing_tests_that_fit_the_schema():
    schema = json.loads(run("schema", "--tests").stdout)
    for example in EXAMPLES:
        text = example.with_suffix(".test.yml").read_text()
        jsonschema.validate(load(Source(text)).root.value, schema)
    assert run("test", ROOT / "examples").returncode == 0
