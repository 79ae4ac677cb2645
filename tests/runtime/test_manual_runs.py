import json

import pytest

from cli.folders import write
from support import run, workflow

DIGEST = workflow("""
    on: { schedule: { cron: "0 9 * * *", timezone: UTC } }
    do:
      - id: write
        if: { path: trigger.force, op: eq, value: "true" }
        agent.run: { profile: writer, prompt: "On ${trigger.about.topic}" }
""")
DECLARED = '[[payloads]]\ntrigger = "manual"\n'
SAMPLED = DECLARED + 'sample = "inputs.json"\n'


@pytest.fixture
def command(tmp_path):
    def command(*arguments, files=None, settings=""):
        sample = json.dumps({"force": True, "about": {"topic": "cats"}})
        given = {"w.yml": DIGEST, "tangle-lang.toml": settings, "inputs.json": sample}
        write(tmp_path, given | (files or {}))
        return run(*arguments, cwd=tmp_path)

    return command


def test_inputs_are_text_at_dotted_paths_and_a_recording_replays_them(command):
    inputs = ["--input", "force=true", "--input", "about.topic=a=b"]
    assert "On a=b" in command("run", "w.yml", *inputs, "--record", "r.yml").stdout
    replay = command("run", "w.yml", "--scenario", "r.yml").stdout
    assert "Trigger: a manual run\n" in replay
    assert "On a=b" in replay


def test_a_case_gives_its_inputs_as_text(command):
    cases = """workflow: w.yml
cases:
  - { name: a, trigger: { manual: { force: true, about.topic: 7 } }, expect: { ran: [write] } }
"""
    assert command("test", files={"w.test.yml": cases}).returncode == 0
    assert "On 7" in command("run", "w.yml", "--case", "a").stdout


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--input", "force"], "write KEY=VALUE"),
        (["--input", "a..b=1"], "write KEY=VALUE"),
        (["--input", "a." * 3000 + "a=1"], "a key may have 32 dots"),
        (["--input", "a=1", "--input", "a.b=2"], "`a.b` would replace `a`"),
        (["--input", "a=1", "--payload", "inputs.json"], "drop --payload"),
    ],
)
def test_unclear_inputs_are_refused(command, options, said):
    done = command("run", "w.yml", *options)
    assert (done.returncode, said in done.stderr) == (2, True)


def test_undeclared_manual_runs_are_said_to_be_left_out(command):
    shown = command("explore", "w.yml").stdout
    assert "Left out      manual runs" in shown
    assert 'add `trigger = "manual"`' in shown


@pytest.mark.parametrize("settings", [DECLARED, SAMPLED])
def test_declared_inputs_are_clean_and_searched(command, settings):
    done = command("explore", "w.yml", "--strict", settings=settings)
    assert (done.returncode, "Left out" in done.stdout) == (0, False)
    found = command("run", "w.yml", "--to", "write", settings=settings).stdout
    assert "Trigger: a manual run" in found


def test_a_sample_finds_a_misspelt_input(command):
    files = {"w.yml": DIGEST.replace("about.topic", "about.topik")}
    assert "did you mean `topic`?" in command("validate", files=files, settings=SAMPLED).stdout


def test_a_manual_run_skips_the_filter_that_a_proof_would_rest_on(command):
    filtered = workflow("""
        on: { provider_event: { connection: github, event: issues, actions: [opened] } }
        do:
          - id: late
            if: { path: trigger.payload.action, op: neq, value: opened }
            wait.timer: { seconds: 1 }
    """)
    files = {"w.yml": filtered}
    assert "Never called" in command("explore", "w.yml", files=files).stdout
    found = command("run", "w.yml", "--to", "late", files=files, settings=DECLARED).stdout
    assert "Trigger: a manual run" in found
