import json
from pathlib import Path

import pytest

from support import EXAMPLES, NOW, ROOT, compiled, run, workflow
from tangle_lang import api
from tangle_lang.ir.encoding import to_workflow

LOOP = """
on: { provider_event: { connection: github, event: issues, actions: [opened, edited] } }
do:
  - id: draft
    needs: [{ id: step-2, when: { path: "steps[1].status", op: eq, value: 202 } }]
    agent.run: { profile: p, prompt: "Fix ${truncate(trigger.payload.issue.title, 9)}!" }
  - notify: { url: "https://example.com" }
    retry: { maxAttempts: 2 }
"""


def test_everything_implicit_is_explicit():
    ir = api.to_json(api.compile(workflow(LOOP)))
    draft, post = ir["steps"]
    assert (ir["irVersion"], ir["enabled"], ir["maxNodeVisits"]) == (1, True, 25)
    assert [row["action"] for row in ir["triggers"]] == ["opened", "edited"]
    guard = {"path": {"root": "steps", "segments": [1, "status"]}, "op": "eq", "value": 202}
    assert draft["needs"] == [{"id": "step-2", "when": guard, "back": True, "implicit": False}]
    assert (draft["join"], draft["config"]["timeout"]) == ("all", "10m")
    title = {"root": "trigger", "segments": ["payload", "issue", "title"]}
    call = {"function": "truncate", "arguments": [title, {"literal": 9}]}
    assert draft["templates"] == [{"at": ["prompt"], "parts": ["Fix ", call, "!"]}]
    assert post["needs"] == [{"id": "draft", "when": None, "back": False, "implicit": True}]
    assert post["retry"] == {"maxAttempts": 2, "backoff": "fixed", "delayMs": 1000}


def test_a_guarded_edge_down_the_list_closes_a_cycle_that_has_no_other():
    program = compiled("""
        - { id: a, needs: [b], wait.timer: { seconds: 1 } }
        - id: b
          needs: [{ id: a, when: { path: trigger.x, op: truthy } }]
          wait.timer: { seconds: 1 }
    """).program
    assert [step.needs[0].back for step in program.steps] == [False, True]


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_examples_load_back_and_survive_other_ways_of_saving(path):
    program = api.compile(path, now=NOW)
    assert api.load_program(json.dumps(api.to_json(program))) == program
    text = path.read_text(encoding="utf-8")
    assert api.compile("\ufeff" + text.replace("\n", "\r\n"), now=NOW) == program


def test_a_stored_version_1_ir_loads():
    stored = (ROOT / "tests" / "ir" / "ir-version-1.json").read_text(encoding="utf-8")
    assert api.load_program(stored) == api.compile(workflow(LOOP))


def test_a_stored_ir_opens_whole_though_the_platform_now_refuses_parts_of_it():
    path = ROOT / "tests" / "ir" / "ir-version-1-since-refused.json"
    stored = json.loads(path.read_text(encoding="utf-8"))
    assert api.to_json(api.load_program(stored)) == stored
    assert "polish" in run("graph", path).stdout
    assert "there is no function `count`" in api.run(path)["error"]["message"]


STORED = json.loads((Path(__file__).with_name("irs-since-refused.json")).read_text("utf-8"))
"""Earlier releases compiled these. Never edit them."""


@pytest.mark.parametrize("name", STORED)
def test_what_an_earlier_release_allowed_opens_whole(name):
    assert api.to_json(api.load_program(STORED[name])) == STORED[name]
    with pytest.raises(api.CompileError):
        api.compile(json.dumps(to_workflow(STORED[name])))


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"irVersion": 1', '"irVersion": 2', "version 2"),
        ('"steps"', '"stops"', "not the output"),
        ('"10m"', '"10h"', "must be 1s to 1h"),
        ('"back": true', '"back": false', "contradicts itself"),
    ],
)
def test_a_damaged_ir_is_refused(old, new, complaint):
    text = json.dumps(api.to_json(api.compile(workflow(LOOP))))
    with pytest.raises(api.InvalidIRError, match=complaint):
        api.load_program(text.replace(old, new))


def test_the_api_reports_findings_in_lines_and_columns():
    text = workflow("- wait.timer: { secnds: 1 }")
    (finding,) = api.validate(text)
    assert (finding.code, finding.path, finding.range) == (
        "unknown_key",
        "do.0.wait.timer.secnds",
        (4, 19, 4, 25),
    )
    with pytest.raises(api.CompileError) as refusal:
        api.compile(text)
    assert refusal.value.findings == [finding]


def test_a_literal_that_json_cannot_hold_is_an_error():
    step = "- workflow.run: { workflow: '${default(state.next, @)}' }"
    assert compiled(step.replace("@", "9" * 308)).program
    errors = compiled(step.replace("@", "9" * 309)).errors
    assert [each.code for each in errors] == ["invalid_expression"]
