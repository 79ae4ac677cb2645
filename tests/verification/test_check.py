"""`check` runs every stage, tells each fault once, and says what it could not do."""

import json

import pytest

from cli.folders import CLEAN, TYPO, cases_for, write
from support import ROOT, run, workflow
from tangle_lang import api
from tangle_lang.explore.exploration import Exploration

SHIP = (ROOT / "examples/broken/ship.yml").read_text()
RULE = '[[require]]\nname = "approved"\ntool = "github.pulls.merge"\nafter = "decision"\n'
PROPERTY = "workflow: ship.yml\nproperties:\n  - { name: never, step: merge, atMost: 0 }\n"


def scripted(body):
    return workflow(f"- id: s\n  script.run:\n    source: |\n      export default () => {body};\n")


THROWS = scripted('({ n: JSON.parse("{").n })').replace("example", "throws")


def checked(folder, *arguments, **options):
    done = run("check", *arguments, "--format", "json", cwd=folder, **options)
    return done.returncode, json.loads(done.stdout)


def problems(result):
    found = (each for each in result["diagnostics"] if each["severity"] != "hint")
    return [(each["file"], each["stage"], each["code"]) for each in found]


def test_having_no_tests_is_no_error(tmp_path):
    write(tmp_path, {"a.yml": CLEAN})
    done = run("check", "--strict", cwd=tmp_path)
    assert done.returncode == 0
    assert "every run was searched in 1 workflow, apart from manual runs" in done.stdout
    assert "no tests for 1 workflow" in done.stdout
    assert "Could not run" not in done.stdout


def test_having_no_workflow_is_one(tmp_path):
    assert run("check", cwd=tmp_path).returncode == 2
    assert run("check", "--only-ours", cwd=tmp_path).returncode == 0


def test_each_stage_reports_its_fault_once(tmp_path):
    files = {"typo.yml": TYPO, "typo.test.yml": cases_for("typo.yml"), "ship.yml": SHIP}
    write(tmp_path, files | {"ship.test.yml": PROPERTY, "throws.yml": THROWS})
    status, result = checked(tmp_path)
    assert (status, result["passed"], result["files"]) == (1, False, 5)
    assert problems(result) == [
        ("ship.test.yml", "test", "failed_test"),
        ("ship.yml", "explore", "unapproved_write"),
        ("throws.yml", "simulate", "script_throws"),
        ("typo.yml", "validate", "unknown_key"),
    ]
    assert [each.split(":")[0] for each in result["verdict"]["notRun"]] == ["typo.yml"]
    (shown,) = (each for each in result["diagnostics"] if each["code"] == "unapproved_write")
    assert api.run(tmp_path / "ship.yml", shown["scenario"])["steps"]["merge"]["calls"]


def test_a_named_workflow_brings_its_tests(tmp_path):
    failing = "workflow: ../a.yml\ncases:\n  - { name: one, expect: { status: failed } }\n"
    write(tmp_path, {"tangle-lang.toml": "", "a.yml": CLEAN, "tests/x.test.yml": failing})
    for path in ("a.yml", "tests/x.test.yml"):
        done = run("check", path, "--format", "concise", cwd=tmp_path)
        assert done.returncode == 1
        assert done.stdout.startswith("tests/x.test.yml:3:")
        assert "`one` fails" in done.stdout


@pytest.mark.parametrize(
    "files",
    [
        {"a.yml": TYPO, "tangle-lang.toml": '[severity]\nunknown_key = "warning"'},
        {"a.yml": TYPO.replace("p }", "p } # tangle-lang: ignore[unknown_key]")},
    ],
)
def test_a_workflow_that_cannot_run_never_passes(tmp_path, files):
    write(tmp_path, files)
    status, result = checked(tmp_path)
    assert (status, problems(result)) == (1, [("a.yml", "validate", "unknown_key")])


def test_an_unreadable_file_does_not_stop_the_others(tmp_path):
    write(tmp_path, {"ship.yml": SHIP})
    status, result = checked(tmp_path, "absent.yml", "ship.yml")
    assert status == 2
    assert [code for *_, code in problems(result)] == ["unreadable_file", "unapproved_write"]


def test_one_search_serves_findings_properties_and_rules(tmp_path, monkeypatch):
    write(tmp_path, {"ship.yml": SHIP, "ship.test.yml": PROPERTY, "tangle-lang.toml": RULE})
    searches, start = [], Exploration.__init__
    monkeypatch.setattr(Exploration, "__init__", lambda *a: searches.append(a) or start(*a))
    result = api.check(tmp_path)
    assert {"failed_test", "broken_requirement"} <= {code for *_, code in problems(result)}
    assert (len(searches), result["workflows"][0]["keepsRules"]) == (1, False)


def test_the_typescript_setting_is_honoured_and_a_trial_does_not_repeat_it(tmp_path):
    write(tmp_path, {"a.yml": scripted('({ n: "a b".splitt(" ") })')})
    assert problems(checked(tmp_path)[1]) == [("a.yml", "simulate", "script_throws")]
    write(tmp_path, {"tangle-lang.toml": "typescript = true"})
    assert problems(checked(tmp_path)[1]) == [("a.yml", "validate", "script_type_error")]


def test_all_cores_one_core_and_the_api_agree(tmp_path, monkeypatch):
    texts = [SHIP, THROWS, CLEAN, TYPO, THROWS, SHIP]
    write(tmp_path, {f"{n}.yml": text for n, text in enumerate(texts)})
    monkeypatch.chdir(tmp_path)
    assert checked(tmp_path)[1] == api.check(tmp_path.relative_to(tmp_path))


def test_standard_input_and_text(tmp_path):
    status, result = checked(tmp_path, "-", "--strict", stdin=SHIP)
    assert (status, problems(result)) == (1, [("<stdin>", "explore", "unapproved_write")])
    assert (api.check(SHIP)["passed"], api.check(SHIP, strict=True)["passed"]) == (True, False)


def test_formats_for_code_hosts_hold_only_findings(tmp_path):
    write(tmp_path, {"ship.yml": SHIP, "ship.test.yml": PROPERTY})
    sarif = json.loads(run("check", "--format", "sarif", cwd=tmp_path).stdout)
    assert len(sarif["runs"][0]["results"]) == 2
    lines = run("check", "--format", "github", cwd=tmp_path).stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["::error", "::warning"]


def test_help_groups_every_command():
    text = run("--help").stdout
    modules = (ROOT / "tangle_lang/cli").glob("*.py")
    names = [
        each.stem
        for each in modules
        if f'("{each.stem}"' in each.read_text() and "\ndef command(" in each.read_text()
    ]
    assert len(names) > 10
    assert all(f"\n  {name} " in text for name in names)
    assert text.index("Start here:") < text.index("\n  check ") < text.index("\n  validate ")


GROWS = """
- id: s
  script.run:
    input: { id: "${trigger.id}" }
    source: |
      import * as state from "../state.mjs";
      export default async ({ id }) => { await state.set("seen:" + id, true); };
"""
REPEATS = """
- retry: { maxAttempts: 3 }
  integration.invoke:
    path: gmail.send
    input: { to: team@example.com, subject: Report, body: All is well. }
"""


@pytest.mark.parametrize(
    ("steps", "code"), [(GROWS, "state_only_grows"), (REPEATS, "repeated_write")]
)
def test_a_fault_that_a_trial_shows_too_is_told_once_with_its_scenario(steps, code):
    (found,) = (e for e in api.check(workflow(steps))["diagnostics"] if e["severity"] != "hint")
    assert (found["stage"], found["code"], "scenario" in found) == ("validate", code, True)


def test_without_deno_the_other_stages_run_and_nothing_passes(tmp_path):
    write(tmp_path, {"ship.yml": SHIP, "throws.yml": THROWS, "lib/deno.py": "raise ImportError"})
    status, result = checked(tmp_path, env={"PYTHONPATH": str(tmp_path / "lib")})
    assert (status, result["passed"]) == (2, False)
    assert ("ship.yml", "explore", "unapproved_write") in problems(result)
    assert result["verdict"]["notRun"] == [
        "throws.yml: it was not simulated, as scripts cannot run here"
    ]
