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


def test_a_terminal_is_asked(folder):
    ours, theirs = pty.openpty()
    os.write(ours, b"maybe\n1\ntag it\n")
    streams = {"stdin": theirs, "stdout": theirs, "env": os.environ | {"NO_COLOR": "1"}}
    subprocess.run([COMMAND, "run", "w.yml"], cwd=folder, timeout=60, check=True, **streams)
    shown = ""
    while "The run" not in shown:
        shown += os.read(ours, 4096).decode()
    os.close(ours), os.close(theirs)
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
