import json
import os
import pty
import subprocess

import pytest

from support import COMMAND, EXAMPLES, run, workflow

GATE = workflow("""
    - { id: draft, agent.run: { profile: p, prompt: "Say ${trigger.topic}${trigger.tone}" } }
    - { id: gate, decision: { title: "Go?", options: [ship, hold] } }
    - id: post
      if: { path: "steps[1].choice", op: eq, value: ship }
      notify: { url: "https://example.com/hook", payload: { note: "${steps.gate.note}" } }
    """)
SCENARIO = """\
now: 2027-01-04T09:00:00Z
trigger: { webhook: { topic: hi } }
mocks:
  draft: [{ output: { text: Hello }, takes: 2m }]
answers:
  gate: [{ choice: hold, after: 1h }]
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "w.yml").write_text(GATE)
    (tmp_path / "s.yml").write_text(SCENARIO)
    return tmp_path


def test_the_timeline(folder):
    done = run("run", "w.yml", "--scenario", "s.yml", cwd=folder)
    assert (done.returncode, done.stdout) == (
        0,
        """\
Trigger: a webhook
    body    {"topic":"hi"}

[0s] draft (agent.run) succeeded after 2m
    input   {"prompt":"Say hi"}
    output  {"text":"Hello"}
    missed  trigger.tone
[2m] gate (decision) succeeded after 1h
    input   {"title":"Go?","options":["ship","hold"]}
    output  {"choice":"hold","timedOut":false}
[1h 2m] post (notify) skipped
    because its `if`: `steps[1].choice = "ship"` is false (steps[1].choice is "hold")

The run succeeded after 1h 2m and 2 calls.
""",
    )


def test_ir_and_a_scenario_as_windows_saves_it_run_the_same(folder):
    (folder / "w.json").write_text(run("compile", "w.yml", cwd=folder).stdout)
    (folder / "t.yml").write_text("\ufeff" + SCENARIO, newline="\r\n", encoding="utf-8")
    first, second = (
        run("run", file, "--scenario", scenario, "--format", "json", cwd=folder).stdout
        for file, scenario in (("w.yml", "s.yml"), ("w.json", "t.yml"))
    )
    assert first == second
    assert json.loads(first)["elapsedSeconds"] == 3720


def test_with_no_terminal_a_decision_waits(folder):
    done = run("run", "w.yml", "--payload", "-", cwd=folder, stdin='{"topic": "cats"}')
    assert (done.returncode, "Say cats" in done.stdout) == (0, True)
    assert done.stdout.endswith("The run is waiting at `gate` after 0s and 2 calls.\n")


def at_terminal(folder, typed, *options):
    ours, theirs = pty.openpty()
    os.write(ours, typed.encode())
    streams = {"stdin": theirs, "stdout": theirs, "env": os.environ | {"NO_COLOR": "1"}}
    subprocess.run(
        [COMMAND, "run", "w.yml", *options], cwd=folder, timeout=60, check=True, **streams
    )
    shown = ""
    while "The run" not in shown:
        shown += os.read(ours, 4096).decode()
    os.close(ours), os.close(theirs)
    return shown


def test_a_terminal_is_asked(folder):
    shown = at_terminal(folder, "maybe\n1\ntag it\n")
    assert shown.index("draft (agent.run)") < shown.index("1) ship  2) hold")
    assert "Type an option" in shown
    assert '"note":"tag it"' in shown


def test_data_cannot_drive_the_terminal_or_show_a_token(folder):
    token = "ghp_" + "a1" * 18
    scenario = {"mocks": {"draft": {"error": f"\x1b[2J {token}"}}}
    done = run("run", "w.yml", "--scenario", "-", cwd=folder, stdin=json.dumps(scenario))
    assert (done.returncode, "\x1b" in done.stdout, token in done.stdout) == (1, False, False)


def test_errors_are_refused_at_their_place(folder):
    done = run("run", "w.yml", "--scenario", "-", cwd=folder, stdin="mocks: { darft: [] }")
    assert (done.returncode, done.stdout) == (1, "")
    assert "<stdin>:1:10" in done.stderr
    done = run("run", "-", stdin=GATE.replace("title", "titel"))
    assert (done.returncode, "unknown_key" in done.stderr) == (1, True)
    assert run("run", "w.yml", "--scenario", "absent.yml", cwd=folder).returncode == 2


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_every_example_runs_with_no_scenario(example):
    done = run("run", example, "--verbose")
    assert (done.returncode, done.stderr) == (0, "")
    assert ", made up" in done.stdout
    assert "not triggered" not in done.stdout


def test_a_closed_standard_input_is_no_terminal(folder):
    command = ["sh", "-c", '"$0" run w.yml <&-', COMMAND]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")


def test_long_json_is_whole(folder):
    (folder / "p.json").write_text(json.dumps(body := {"list": list(range(30_000))}))
    done = run("run", "w.yml", "--payload", "p.json", "--format", "json", cwd=folder)
    assert json.loads(done.stdout)["trigger"] == body


LOOP = workflow("""
    - id: draft
      needs: [{ id: review, when: { path: steps.review.text, op: contains, value: REVISE } }]
      agent.run: { profile: p, prompt: Write }
    - { id: review, agent.run: { profile: p, prompt: Say REVISE or APPROVE } }
    - id: post
      needs: [{ id: review, when: { path: steps.review.text, op: contains, value: APPROVE } }]
      notify: { url: "https://example.com/hook" }
    """)


def test_a_terminal_is_asked_for_verdicts_and_the_rounds_are_marked(folder):
    (folder / "w.yml").write_text(LOOP)
    shown = at_terminal(folder, "revise\n2\n", "--record", "r.yml")
    assert shown.count("What does the agent `review` say?") == 2
    assert "1) REVISE  2) APPROVE" in shown
    assert "agent `draft`" not in shown
    replayed = run("run", "w.yml", "--scenario", "r.yml", cwd=folder).stdout.splitlines()
    assert [line for line in replayed if line.startswith(("--", "["))] == [
        "-- round 1 of the loop at draft",
        "[0s] draft (agent.run) succeeded",
        "[0s] review (agent.run) succeeded",
        "[0s] post (notify) skipped",
        "-- round 2 of the loop at draft",
        "[0s] draft (agent.run) succeeded",
        "[0s] review (agent.run) succeeded",
        "[0s] post (notify) succeeded",
    ]
    old_rule = run("run", "w.yml", "--scenario", "r.yml", "--no-rejudge-guards", cwd=folder)
    assert "post (notify) succeeded" not in old_rule.stdout


def test_a_case_is_played_by_its_name(folder):
    case = "cases: [{ name: held, answers: { gate: { choice: hold } }, expect: { elapsed: 0 } }]"
    (folder / "w.test.yml").write_text(f"workflow: w.yml\n{case}")
    for file in ("w.yml", "w.test.yml"):
        assert '"choice":"hold"' in run("run", file, "--case", "held", cwd=folder).stdout
    done = run("run", "w.yml", "--case", "hold", cwd=folder)
    assert (done.returncode, "`held`" in done.stderr) == (2, True)
    assert "--case" in run("run", "w.test.yml", cwd=folder).stderr
    (folder / "more.test.yml").write_text(f"workflow: w.yml\n{case}")
    assert "each have a case" in run("run", "w.yml", "--case", "held", cwd=folder).stderr


@pytest.mark.parametrize("style", ["timeline", "json"])
def test_credentials_are_hidden_unless_asked_for(folder, style):
    password = "made-up-" + "Pa55word" * 4
    text = f"{'x ' * 20}{password} {'y ' * 80}"  # The reason for a skip shortens it in mid-word.
    mocks = {"review": {"output": {"text": text}}}
    (folder / "s.yml").write_text(json.dumps({"state": {"password": password}, "mocks": mocks}))
    (folder / "w.yml").write_text(LOOP)
    arguments = ["run", "w.yml", "--scenario", "s.yml", "--format", style, "-v"]
    assert "Pa55" not in run(*arguments, cwd=folder).stdout
    assert password in run(*arguments, "--show-secrets", cwd=folder).stdout


def test_a_mapped_child_needs_no_scenario(folder):
    (folder / "tangle-lang.toml").write_text('[workflows]\nwf_gate = "w.yml"\n')
    (folder / "p.yml").write_text(workflow("- workflow.run: { workflow: wf_gate }"))
    assert "gate (decision) waiting" in run("run", "p.yml", cwd=folder).stdout


def test_exit_zero(folder):
    arguments, scenario = ["run", "w.yml", "--scenario", "-"], "mocks: { draft: { error: down } }"
    assert run(*arguments, cwd=folder, stdin=scenario).returncode == 1
    assert run(*arguments, "--exit-zero", cwd=folder, stdin=scenario).returncode == 0


def test_a_run_to_a_step_is_found(folder):
    done = run("run", "w.yml", "--to", "post", "--record", "r.yml", cwd=folder)
    assert (done.returncode, "post (notify) succeeded" in done.stdout) == (0, True)
    assert (
        "post (notify) succeeded" in run("run", "w.yml", "--scenario", "r.yml", cwd=folder).stdout
    )
    done = run("run", "w.yml", "--to", "psot", cwd=folder)
    assert (done.returncode, "`post`" in done.stderr) == (2, True)


def test_no_run_reaches_a_step(folder):
    steps = """
        - { id: a, if: { path: trigger.n, op: gt, value: 2 }, agent.run: { profile: p, prompt: a } }
        - id: b
          if: { all: [{ path: steps.a, op: exists }, { path: trigger.n, op: lt, value: 1 }] }
          wait.timer: { seconds: 1 }
        """
    done = run("run", "-", "--to", "b", stdin=workflow(steps))
    assert (done.returncode, done.stdout, "no run reaches `b`" in done.stderr) == (1, "", True)
