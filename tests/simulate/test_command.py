"""`tangle-lang simulate`, as a user runs it."""
# ruff: noqa: E501

import json

import pytest

from simulate.simulating import ISSUE, script, whole
from support import EXAMPLES, run
from tangle_lang import api
from tangle_lang.runtime.sandbox.jobs import Job
from tangle_lang.runtime.sandbox.lines import marked_lines
from tangle_lang.runtime.sandbox.process import execute

THROWS = whole(
    script("s", "return btoa(input.t);", '{ t: "${trigger.payload.issue.title}" }'), ISSUE
)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_finding_has_a_scenario_that_run_plays(tmp_path, newline):
    (tmp_path / "w.yml").write_text(THROWS, newline=newline)
    done = run("simulate", "w.yml", "--dependents", "--format", "json", cwd=tmp_path)
    (found,) = json.loads(done.stdout)["diagnostics"]
    assert (done.returncode, THROWS.split("\n")[found["line"] - 1].strip()) == (
        0,
        "return btoa(input.t);",
    )
    (tmp_path / "s.json").write_text(json.dumps(found["scenario"]))
    played = run("run", "w.yml", "--scenario", "s.json", cwd=tmp_path)
    assert (played.returncode, f"w.yml:{found['line']}" in played.stdout) == (1, True)
    assert run("simulate", "--strict", "w.yml", cwd=tmp_path).returncode == 1


def test_one_seed_gives_one_result_in_any_process():
    arguments = "simulate", *EXAMPLES, "--seed", "7", "--trials", "30", "--format", "json"
    first, second = (run(*arguments, env={"PYTHONHASHSEED": each}).stdout for each in "12")
    assert first == second
    result = json.loads(first)
    assert result["diagnostics"] == []
    assert max(each["trials"] for each in result["workflows"]) == 30


def test_people_are_told_what_was_reached_and_that_it_proves_nothing(tmp_path):
    (tmp_path / "w.yml").write_text(
        whole(script("s", "if (Date.now() < 0)\n  return 1;\nreturn 2;"))
    )
    done = run("simulate", cwd=tmp_path)
    assert "Script lines  2 of 3 ran; not 11" in done.stdout
    assert "Trials say nothing of the runs that they did not play" in done.stderr


def test_a_comment_silences_a_finding_and_validate_leaves_it_alone():
    text = THROWS.replace(
        "      source:", "      # tangle-lang: ignore[script_throws]\n      source:"
    )
    assert api.simulate(text)["diagnostics"] == []
    assert [each for each in api.validate(text) if each.severity != "hint"] == []


def test_a_workflow_with_errors_gives_its_errors():
    result = api.simulate(whole("- wait.timr: { seconds: 1 }\n"))
    assert (result["workflows"][0]["trials"], result["diagnostics"][0]["severity"]) == (0, "error")


@pytest.mark.parametrize(
    "body",
    [
        "let n = 0\nif (n) n = 1\nelse if (!n) n = 2\nelse n = 3\nreturn n",
        "let n = 0\nouter: for (const a of [1, 2]) for (const b of [1, 2]) { if (b > a) continue outer; n++ }\nreturn n",
        "let n = 0\ndo n++; while (n < 2)\nswitch (n) { case 2: n = 5; default: n++ }\nreturn n",
        "const f = (a: number): number => { type T = 1; return a }\nif (!f(1)) if (f(0)) return 1; else return 2\nreturn 3",
    ],
)
def test_marking_lines_does_not_change_what_a_script_does(body):
    job = Job(f"export default function run() {{\n{body}\n}}", 30_000, settings={"now": 0})
    plain, marked = execute(job, None), execute(job._replace(tracks_lines=True), None)
    assert (marked.error, marked.output) == (None, plain.output)
    assert set() < marked.lines <= marked_lines(job.source)


def in_project(folder, sample, steps):
    (folder / "tangle-lang.toml").write_text(
        '[[payloads]]\ntrigger = "webhook"\nsample = "body.json"\n[workflows]\nwf_child = "child.yml"\n'
    )
    (folder / "body.json").write_text(json.dumps(sample))
    (folder / "child.yml").write_text(whole(script("inner", "return { rows: [] };")))
    (folder / "w.yml").write_text(whole(steps))
    return [each["message"] for each in api.simulate(folder / "w.yml")["diagnostics"]]


POST = "- integration.invoke: { path: slack.post_message, input: { channel: C1, text: '%s' } }\n"


def test_a_sample_is_no_guess(tmp_path):
    step = script("s", 'return input.ref.split("/")[3].trim();', '{ ref: "${trigger.ticket}" }')
    (message,) = in_project(tmp_path, {"ticket": "a/b"}, step)
    assert message.startswith("this throws TypeError")
    assert in_project(tmp_path, {"ticket": "a/b/c/d"}, step) == []


def test_a_word_of_the_sample_is_not_taken_for_a_missing_value(tmp_path):
    assert in_project(tmp_path, {"title": "x is undefined"}, POST % "${trigger.title}") == []


def test_a_list_that_a_field_counts_keeps_its_length(tmp_path):
    body = "return Number(input.n) ? JSON.parse(input.all)[0].name : null;"
    step = script("s", body, '{ n: "${trigger.count}", all: "${trigger.rows}" }')
    assert in_project(tmp_path, {"count": 1, "rows": [{"name": "a"}]}, step) == []


def test_a_mapped_child_really_runs(tmp_path):
    child = "- id: call\n  workflow.run: { workflow: wf_child }\n"
    step = script(
        "s", "return JSON.parse(input.rows)[0].id;", '{ rows: "${steps.call.steps[0].rows}" }'
    )
    (message,) = in_project(tmp_path, {"id": 1}, child + step)
    assert "Cannot read properties of undefined" in message
