"""`run --from-run`, and `run` on a revision."""

import json
import subprocess

import pytest

from support import run, workflow

STEPS = """
- { id: ask, agent.run: { profile: p, prompt: "Price ${trigger.item}" } }
- id: cents
  script.run:
    input: { text: "${steps.ask.text}" }
    source: "export default async (input) => ({ cents: Number(input.text) * 100 })"
- { id: gate, decision: { title: Pay?, options: [pay, drop] } }
- id: each
  if: { path: steps.gate.choice, op: eq, value: pay }
  foreach: { items: [1, 2], do: { integration.invoke: { path: desk.pay } } }
"""
PARTS = [{"status": "succeeded", "output": {"id": 1}}, {"status": "failed", "error": "no funds"}]
ROWS = {
    "ask": ("agent.run", {"text": "12"}),
    "cents": ("script.run", {"cents": 1200}),
    "gate": ("decision", {"choice": "pay", "timedOut": False}),
    "each": ("foreach", {"items": PARTS}),
}


def detail(status="succeeded", **changes):
    rows = [
        {"index": at, "kind": kind, "nodeId": name, "status": "succeeded", "output": output}
        | changes.get(name, {})
        for at, (name, (kind, output)) in enumerate(ROWS.items())
    ]
    return {"status": status, "actionResults": rows}


def play(folder, record, *options, steps=STEPS):
    (folder / "w.yml").write_text(workflow(steps))
    (folder / "p.json").write_text('{"item": "tea"}')
    (folder / "d.json").write_text(record if isinstance(record, str) else json.dumps(record))
    return run("run", "w.yml", "--from-run", "d.json", "--payload", "p.json", *options, cwd=folder)


@pytest.mark.parametrize("record", [detail(), {"success": True, "data": detail()}])
def test_a_record_plays_with_its_scripts_really_run(tmp_path, record):
    done = play(tmp_path, record, "--format", "json")
    got = json.loads(done.stdout)
    assert (done.returncode, got["fromRun"]["differs"]) == (0, False)
    assert got["steps"]["cents"]["output"] == {"cents": 1200}
    assert got["steps"]["each"]["output"] == {"items": PARTS}


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("* 100", "* 10", "`cents` gives 120 as `output.cents` here, and 1200 in the record"),
        ("Number(input.text)", "input.a.b", "`cents` failed here"),
        ("value: pay", "value: drop", "`each` did not run here, and succeeded in the record"),
    ],
)
def test_the_first_step_that_differs_is_named(tmp_path, old, new, said):
    done = play(tmp_path, detail(), steps=STEPS.replace(old, new))
    assert (done.returncode, f"first difference from the record: {said}" in done.stdout) == (
        1,
        True,
    )


def test_failed_and_waiting_runs_play(tmp_path):
    failed = detail("failed", ask={"status": "failed", "error": "no credit"})
    del failed["actionResults"][1:]
    waiting = detail("waiting", gate={"status": "waiting", "output": None})
    del waiting["actionResults"][3:]
    said = [play(tmp_path, each).stdout for each in (failed, waiting)]
    assert all("No step differs" in each for each in said)
    assert "no credit" in said[0]


@pytest.mark.parametrize(
    ("record", "said"),
    [
        ("Run succeeded", "it is not JSON"),
        ([], "no list of `actionResults`"),
        ({"error": {"code": "NOT_FOUND"}}, "it holds an error"),
        (detail("done"), "its `status`"),
        (detail(ask={"status": []}), "`actionResults[0]` has no `status`"),
        (detail(ask={"nodeId": "other"}), "`other`, which the workflow lacks"),
        (detail(ask={"kind": "notify"}), "`agent.run` here"),
        (detail(gate={"output": {"choice": "maybe"}}), "no `choice`"),
        (detail(each={"output": {"items": [1]}}), "has no `items`"),
    ],
)
def test_what_cannot_be_read_is_refused(tmp_path, record, said):
    done = play(tmp_path, record)
    assert (done.returncode, said in done.stderr) == (2, True), done.stderr


def test_a_revision_runs_with_its_own_children(tmp_path):
    (tmp_path / "w.yml").write_text(workflow("- workflow.run: { workflow: wf_c }"))
    (tmp_path / "c.yml").write_text(workflow("- { id: old, agent.run: { profile: p, prompt: a } }"))
    (tmp_path / "w.test.yml").write_text(
        "workflow: w.yml\ncases: [{ name: a, expect: { ran: [] } }]"
    )
    (tmp_path / "tangle-lang.toml").write_text('[workflows]\nwf_c = "c.yml"\n')
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"]
    for arguments in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "first"]):
        subprocess.run(["git", *arguments], cwd=tmp_path, check=True)
    (tmp_path / "c.yml").write_text((tmp_path / "c.yml").read_text().replace("old", "new"))
    for options in ([], ["--case", "a"]):
        assert "old (agent.run)" in run("run", "HEAD:w.yml", *options, cwd=tmp_path).stdout
    assert "cannot read HEAD:x.yml" in run("run", "HEAD:x.yml", cwd=tmp_path).stderr
