"""The rule for guards reaches every program: a workflow's, a stored IR's and a child's."""

import json

import pytest

from support import NOW, workflow
from tangle_lang import api

LOOP = """
- id: review
  needs: [{ id: review, when: { path: steps.review.text, op: eq, value: again } }]
  agent.run: { profile: p, prompt: Say again or done. }
- id: publish
  needs: [{ id: review, when: { path: steps.review.text, op: eq, value: done } }]
  agent.run: { profile: p, prompt: Publish it. }
"""
TWO_ROUNDS = {"mocks": {"review": [{"output": {"text": text}} for text in ("again", "done")]}}
CHOICES = [(None, None, True), ("false", None, False), ("false", True, True), (None, False, False)]


@pytest.fixture
def project(tmp_path, setting):
    rule = f"rejudge-guards = {setting}\n" if setting else ""
    (tmp_path / "tangle-lang.toml").write_text(f'{rule}[workflows]\nwf_loop = "loop.yml"\n')
    (tmp_path / "loop.yml").write_text(workflow(LOOP))
    (tmp_path / "parent.yml").write_text(
        workflow("- { id: child, workflow.run: { workflow: wf_loop } }")
    )
    return tmp_path


@pytest.mark.parametrize(("setting", "choice", "publishes"), CHOICES)
def test_a_stored_ir_follows_the_rule_of_the_run(project, choice, publishes):
    ir = api.to_json(api.compile(project / "loop.yml"))
    assert ir == api.to_json(api.compile(workflow(LOOP)))
    (project / "loop.json").write_text(json.dumps(ir))
    run = api.run(project / "loop.json", TWO_ROUNDS, now=NOW, rejudge_guards=choice)
    assert (run["steps"]["publish"]["status"] == "succeeded") is publishes


@pytest.mark.parametrize(("setting", "choice", "publishes"), CHOICES)
def test_a_child_follows_the_rule_too(project, choice, publishes):
    scenario = {"workflows": {"wf_loop": TWO_ROUNDS}}
    run = api.run(project / "parent.yml", scenario, now=NOW, rejudge_guards=choice)
    assert (run["steps"]["child"]["output"]["steps"][1] is not None) is publishes
