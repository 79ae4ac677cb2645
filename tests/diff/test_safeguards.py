"""`diff --base` reports what makes a project check less."""

import json
import subprocess

import pytest

from support import run, workflow

STEPS = """
- { id: gate, decision: { title: Go?, options: [go, stop] } }
- id: merge
  if: { path: steps.gate.choice, op: eq, value: go }
  integration.invoke: { path: github.pulls.merge, input: { owner: a, repo: b, pull_number: 1 } }
"""
TESTS = """\
workflow: w.yml
cases:
  - name: a refusal
    answers: { gate: [{ choice: stop }] }
    expect: { steps: { merge: { calls: 0 } }, status: succeeded }
  - { name: a yes, pinned: true, expect: { elapsed: 0 } }
  - name: a quick answer
    expect:
      that:
        - { path: steps.gate.note, op: eq, value: fine }
        - { path: elapsedSeconds, op: lt, value: 60 }
properties:
  - name: once
    step: merge
    atMost: 1
  - name: approved
    before: merge
    that: [{ path: steps.gate.choice, op: in, value: [go] }]
"""
SETTINGS = """\
exclude = ["old/"]
[severity]
unknown_field = "error"
[[effects]]
tool = "acme.*"
kind = "critical"
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "w.yml").write_text(workflow(STEPS))
    (tmp_path / "w.test.yml").write_text(TESTS)
    (tmp_path / "tangle-lang.toml").write_text(SETTINGS)
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"]
    for arguments in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "first"]):
        subprocess.run(["git", *arguments], cwd=tmp_path, check=True)
    return tmp_path


def edit(path, before, after):
    assert before in path.read_text()
    path.write_text(path.read_text().replace(before, after))


def flagged(folder, *paths):
    done = run("diff", "--base", "HEAD", "--format", "json", *paths, cwd=folder)
    assert (done.returncode, done.stderr) == (0, "")
    files = json.loads(done.stdout)["files"]
    return [f"{f['file']}: {c['message']}" for f in files for c in f["changes"] if c["attention"]]


@pytest.mark.parametrize(
    ("name", "before", "after", "expected"),
    [
        ("tangle-lang.toml", '"error"', '"off"', "is lowered from error to off"),
        ("tangle-lang.toml", "[severity]", '[severity]\nscript_enum = "off"', "from error to off"),
        ("tangle-lang.toml", '"old/"', '"old/", "w.yml"', "passes over more, through `w.yml`"),
        ("tangle-lang.toml", '"critical"', '"read"', "`acme.*` now counts as `read`"),
        ("w.test.yml", "atMost: 1", "atMost: 2", "the property `once` is loosened"),
        ("w.test.yml", "[go]", "[go, stop]", "the property `approved` is loosened"),
        (
            "w.test.yml",
            "atMost: 1",
            "atMost: 1\n    given: [{ path: trigger.x, op: truthy }]",
            "the property `once` is loosened",
        ),
        (
            "w.test.yml",
            "  - name: once\n    step: merge\n    atMost: 1\n",
            "",
            "the property `once` is removed",
        ),
        ("w.test.yml", "steps: { merge: { calls: 0 } }, ", "", "the case `a refusal` is loosened"),
        ("w.test.yml", "pinned: true, ", "", "the case `a yes` is loosened"),
        ("w.test.yml", "eq, value: fine", "exists", "the case `a quick answer` is loosened"),
        ("w.test.yml", "value: 60", "value: 600", "the case `a quick answer` is loosened"),
        ("w.test.yml", "cases:", "cases: [", "it has errors, so it was not compared"),
        (
            "w.yml",
            "- id: merge\n",
            "- id: merge # tangle-lang: ignore[unapproved_write]\n",
            "has a new comment that ignores `unapproved_write`",
        ),
    ],
)
def test_a_weakening_needs_attention(project, name, before, after, expected):
    edit(project / name, before, after)
    [message] = flagged(project)
    assert (message.startswith(name), message.endswith(expected)) == (True, True), message


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("tangle-lang.toml", '"old/"', ""),
        ("tangle-lang.toml", "[severity]", '[severity]\nrace = "error"'),
        ("w.test.yml", "atMost: 1", "atMost: 0"),
        ("w.test.yml", "value: fine", "value: good"),
        ("w.test.yml", "value: 60", "value: 6"),
        ("w.test.yml", "name: once", "name: merges once"),
        ("w.test.yml", "op: in, value: [go]", "op: eq, value: go"),
        ("w.test.yml", "status: succeeded", "status: succeeded, ran: [gate]"),
    ],
)
def test_an_edit_that_checks_as_much_needs_none(project, name, before, after):
    edit(project / name, before, after)
    assert flagged(project) == []


def test_a_step_that_is_renamed_in_both_files_loosens_nothing(project):
    for name in ("w.yml", "w.test.yml"):
        edit(project / name, "gate", "sign_off")
    assert flagged(project) == []


def test_a_test_file_may_move_but_not_go(project):
    (project / "w.test.yml").rename(project / "other.test.yml")
    assert flagged(project) == []
    (project / "other.test.yml").unlink()
    assert len(flagged(project)) == len(flagged(project, "w.yml")) == 5
