"""`tangle-lang explore`, as a user runs it."""

import json

import pytest

from support import run

UNGATED = """\
name: ungated
on: { webhook: {} }
do:
  - id: check
    script.run: { source: "export default () => ({ size: Math.random() })" }
  - id: gate
    if: { path: steps.check.size, op: gt, value: 0.5 }
    decision: { title: Merge?, options: [merge, reject] }
  - id: merge
    integration.invoke: { path: github.pulls.merge, input: { owner: a, repo: b, pull_number: 7 } }
"""
GUARD = "    if: { path: steps.gate.choice, op: eq, value: merge }\n"
GATED = UNGATED.replace("ungated", "gated").replace("    integration", GUARD + "    integration")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "ungated.yml").write_text(UNGATED)
    (tmp_path / "gated.yml").write_text(GATED.replace("ungated", "gated"))
    return tmp_path


def test_json_has_a_summary_and_a_scenario_that_run_plays(folder):
    done = run("explore", "--format", "json", cwd=folder)
    result = json.loads(done.stdout)
    gated, ungated = result["workflows"]
    assert (done.returncode, gated["file"], gated["complete"]) == (0, "gated.yml", True)
    assert gated["endings"] == ["succeeded", "failed", "waiting"]
    assert gated["steps"]["merge"]["requires"]["choices"] == {"gate": ["merge"]}
    assert ungated["steps"]["gate"] == {"reachable": True}
    [found] = result["diagnostics"]
    assert (found["file"], found["code"], found["line"]) == ("ungated.yml", "unapproved_write", 10)
    (folder / "shown.json").write_text(json.dumps(found["scenario"]))
    played = run("run", "ungated.yml", "--scenario", "shown.json", "--format", "json", cwd=folder)
    steps = json.loads(played.stdout)["steps"]
    assert (steps["gate"]["output"]["choice"], steps["merge"]["status"]) == ("reject", "succeeded")


def test_people_get_the_scenario_and_what_each_write_requires(folder):
    done = run("explore", "--strict", cwd=folder)
    assert done.returncode == 1
    assert "`merge` only after `gate` = merge" in done.stdout
    assert "choice: reject" in done.stdout
    assert done.stderr == "Explored 2 files: 1 warning.\n"


def test_ignore_comments_and_severities_apply(folder):
    comment = "    # tangle-lang: ignore[unapproved_write]\n"
    ignored = UNGATED.replace("    integration", comment + "    integration")
    assert run("explore", "--strict", "-", stdin=ignored).returncode == 0
    assert "unused_ignore" not in run("validate", "--hints", "-", stdin=ignored).stdout
    (folder / "tangle-lang.toml").write_text('[severity]\nunapproved_write = "error"\n')
    assert run("explore", cwd=folder).returncode == 1


def test_a_search_that_is_cut_short_does_not_succeed(folder):
    done = run("explore", "gated.yml", "--max-states", "1", "--format", "json", cwd=folder)
    result = json.loads(done.stdout)
    assert (done.returncode, result["workflows"][0]["complete"]) == (1, False)
    assert result["workflows"][0]["steps"]["merge"]["reachable"] is None
    assert [each["code"] for each in result["diagnostics"]] == ["incomplete_search"]


def test_a_workflow_with_errors_is_not_searched(folder):
    done = run("explore", "-", "--format", "concise", stdin=GATED.replace("options", "option"))
    assert done.returncode == 1
    assert "error[" in done.stdout
    assert run("explore", "absent.yml", cwd=folder).returncode == 2
