"""`test --init`: what it writes passes and covers the workflow, but broken code does not pass."""

import json
import shutil

import pytest

from support import EXAMPLES, ROOT, run, workflow
from tangle_lang import api

STEERED = """
- { id: ask, agent.run: { profile: p, prompt: go } }
- id: parse
  script.run: { input: { text: "${steps.ask.text}" }, source: "export default (input) => (%s)" }
  onError: %s
- id: page
  if: { path: steps.parse.level, op: gt, value: 3 }
  notify: { url: "https://example.com/page", secret: wns_a }
"""


def init(folder, steps, *options):
    (folder / "w.yml").write_text(workflow(steps))
    done = run("test", "--init", "w.yml", *options, cwd=folder)
    assert done.returncode == 0, done.stderr
    return done, (folder / "w.test.yml").read_text()


def gaps(result):
    return [
        goal
        for each in result["coverage"]
        for topic in ("steps", "guards", "options")
        for goal in each[topic]["missing"]
    ]


def test_the_cases_of_each_example_pass_and_cover_it(tmp_path):
    for example in EXAMPLES:
        shutil.copy(example, tmp_path)
        assert run("test", "--init", example.name, cwd=tmp_path).returncode == 0
    result = api.test(tmp_path)
    assert (result["failed"], result["diagnostics"], gaps(result)) == (0, [], [])
    assert len(result["files"]) == len(EXAMPLES)


def test_a_child_is_covered_and_gets_the_fields_that_its_parent_reads(tmp_path):
    project = shutil.copytree(ROOT / "tests/corpus/project", tmp_path / "project")
    assert run("test", "--init", "release/release.yml", cwd=project).stderr.count("warning") == 0
    assert run("test", "release/release.test.yml", "--fail-under=100", cwd=project).returncode == 0


def test_cases_are_named_by_what_sets_them_apart(tmp_path):
    steps = """
    - id: gate
      if: { path: trigger.mode, op: neq, value: dry }
      decision: { title: t, options: [ship, drop] }
    - id: merge
      if: { path: steps.gate.choice, op: eq, value: ship }
      notify: { url: "https://example.com/merge", secret: wns_a }
    """
    init(tmp_path, steps)
    assert [each["name"] for each in api.test(tmp_path)["cases"]] == [
        "the ordinary run",
        "merge does not run when gate is answered drop",
        "the run waits when gate is not answered",
        "gate does not run when mode is dry",
        "the run fails when merge fails",
    ]


def test_a_script_that_parses_a_field_of_the_trigger_gets_json(tmp_path):
    script = "export default (input) => ({ rows: JSON.parse(input.rows).length })"
    init(
        tmp_path, f'- script.run: {{ input: {{ rows: "${{trigger.rows}}" }}, source: "{script}" }}'
    )
    assert run("test", cwd=tmp_path).returncode == 0


def test_the_mock_of_a_fanout_may_give_its_models(tmp_path):
    steps = """
    - { id: ask, agent.run: { profile: p, prompt: go, topology: { fanout: { models: [a, b] } } } }
    - if: { path: "steps.ask.models[1].text", op: contains, value: go }
      wait.timer: { seconds: 1 }
    """
    assert "models:" in init(tmp_path, steps)[1]
    assert run("test", cwd=tmp_path).returncode == 0


def test_it_never_overwrites(tmp_path):
    (tmp_path / "w.yml").write_text(workflow(""))
    (tmp_path / "w.test.yml").write_text("mine")
    assert run("test", "--init", "w.yml", cwd=tmp_path).returncode == 2
    assert (tmp_path / "w.test.yml").read_text() == "mine"


@pytest.mark.parametrize(
    ("body", "needs_a_mock"),
    [
        ("{ level: Math.min(1, input.text.length) }", True),
        ("{ level: Number(JSON.parse(input.text).n ?? 0) }", False),
    ],
)
def test_only_the_path_that_needs_it_mocks_the_script(tmp_path, body, needs_a_mock):
    done, text = init(tmp_path, STEERED % (body, "fail"))
    result = api.test(tmp_path)
    assert (result["failed"], gaps(result), result["coverage"][0]["onlyMocked"]) == (0, [], [])
    assert ("# This path needs a script's mock, for `parse`." in text) == needs_a_mock
    assert "warning" not in done.stderr


@pytest.mark.parametrize("handling", ["fail", "continue"])
def test_a_script_that_is_broken_already_or_later_fails_the_tests(tmp_path, handling):
    broken = STEERED % ("{ level: Number(input.text.nothing.length) }", handling)
    done, _ = init(tmp_path, broken)
    assert "does not pass yet: the script `parse` fails: TypeError" in done.stderr
    assert api.test(tmp_path)["failed"] == 1

    (tmp_path / "w.test.yml").unlink()
    init(tmp_path, STEERED % ("{ level: Number(1) }", handling))
    (tmp_path / "w.yml").write_text(workflow(broken))
    assert api.test(tmp_path)["failed"] == 1


def test_an_incomplete_search_is_said(tmp_path):
    done, _ = init(tmp_path, STEERED % ("{ level: Number(1) }", "fail"), "--max-states=1")
    assert "the search is incomplete" in done.stderr
    assert json.loads(run("test", "--format=json", cwd=tmp_path).stdout)["passed"]
