"""The command and the Python API give the same answers, also across nested projects."""

import json
import re
from pathlib import Path

import pytest

from cli.folders import HINTED, TYPO, as_json, cases_for, write
from support import NOW, run, workflow
from tangle_lang import api

LOOP = workflow("""
    - id: review
      needs: [{ id: revise, when: { path: steps.revise.text, op: exists } }]
      agent.run: { profile: p, prompt: Review }
    - id: revise
      needs: [{ id: review, when: { path: steps.review.text, op: contains, value: again } }]
      agent.run: { profile: p, prompt: Revise }
    - id: publish
      needs: [{ id: review, when: { path: steps.review.text, op: contains, value: done } }]
      wait.timer: { seconds: 1 }
""")
MOCKS = "{ review: [{ output: { text: again } }, { output: { text: done } }] }"
CASE = f"cases: [{{ name: a, mocks: {MOCKS}, expect: {{ ran: [review, revise, publish] }} }}]\n"
FILES = {
    "tangle-lang.toml": '[workflows]\nwf_inner = "inner/loop.yml"\n',
    "inner/tangle-lang.toml": 'rejudge-guards = false\n[severity]\nunsigned_notify = "error"\n',
    "inner/loop.yml": LOOP,
    "inner/hinted.yml": HINTED,
    "hinted.yml": HINTED,
    "loop.yml": LOOP,
    "loop.scenario.yml": f"mocks: {MOCKS}\n",
    "parent.yml": workflow("- workflow.run: { workflow: wf_inner }\n"),
    "typo.yml": TYPO,
    "typo.scenario.yml": "now: 5\n",
    "loop.test.yml": "workflow: loop.yml\n" + CASE,
    "nested.test.yml": "workflow: inner/loop.yml\n" + CASE,
    "refused.test.yml": cases_for("inner/hinted.yml"),
    "mistaken.test.yml": cases_for("inner/loop.yml", "nothing"),
    "smoke.test.yml": TYPO,
}
CLOCK = ["--now", NOW.isoformat()]
FLAGS = {None: [], True: ["--rejudge-guards"], False: ["--no-rejudge-guards"]}


@pytest.fixture(autouse=True)
def _inside(tmp_path, monkeypatch):
    write(tmp_path, FILES)
    monkeypatch.chdir(tmp_path)


def printed(*arguments):
    return json.loads(run(*arguments, "--format", "json", *CLOCK).stdout)


def untimed(results):
    return re.sub(r'"duration": [\d.e-]+', "", json.dumps(results))


@pytest.mark.parametrize("rejudge", FLAGS)
def test_validate(rejudge):
    names = [name for name in FILES if name.endswith(".yml")]
    found = [api.validate(Path(name), now=NOW, rejudge_guards=rejudge) for name in names]
    by_command = printed("validate", *names, *FLAGS[rejudge])["diagnostics"]
    assert by_command == [each.to_json() for findings in found for each in findings]
    assert len({each["file"] for each in by_command}) >= 6


@pytest.mark.parametrize(("rejudge", "passed"), [(None, 1), (True, 2), (False, 0)])
def test_test(rejudge, passed):
    results = api.test(Path("."), now=NOW, rejudge_guards=rejudge)
    by_command = printed("test", *FLAGS[rejudge])
    for case in by_command["cases"]:
        assert bool(case.pop("explanation", None)) == (case["status"] == "failed")
    assert untimed(by_command) == untimed(results)
    assert (results["passed"], results["failed"]) == (passed, 2 - passed)


def test_test_of_a_workflow():
    results = api.test(Path("inner/hinted.yml"), now=NOW)
    assert untimed(printed("test", "inner/hinted.yml")) == untimed(results)
    assert [each["code"] for each in results["diagnostics"]] == ["unsigned_notify"]


@pytest.mark.parametrize("name", ["loop.yml", "inner/loop.yml"])
def test_run(name):
    by_command = printed("run", name, "--scenario", "loop.scenario.yml")
    assert by_command == api.run(Path(name), Path("loop.scenario.yml"), now=NOW)


def test_run_of_a_parent():
    assert printed("run", "parent.yml") == api.run(Path("parent.yml"), now=NOW)


@pytest.mark.parametrize("path", [".", "inner/loop.yml"])
def test_explore(path):
    results = api.explore(Path(path))
    assert json.loads(run("explore", path, "--format", "json").stdout) == results
    searched = {each["file"]: each["complete"] for each in results["workflows"]}
    assert searched["inner/loop.yml"]
    assert not searched.get("typo.yml")


def test_compile():
    assert json.loads(run("compile", "hinted.yml").stdout) == api.to_json(
        api.compile(Path("hinted.yml"))
    )
    assert run("compile", "inner/hinted.yml").returncode == 1
    with pytest.raises(api.CompileError) as refusal:
        api.compile(Path("inner/hinted.yml"))
    findings = [each.to_json() for each in refusal.value.findings]
    assert findings == as_json("inner/hinted.yml")["diagnostics"]


@pytest.mark.parametrize("name", ["hinted.yml", "nested.test.yml"])
def test_a_configuration_that_breaks_between_calls(tmp_path, name):
    assert not any(each.severity == "error" for each in api.validate(Path(name)))
    write(tmp_path, {"tangle-lang.toml": 'catalog = "gone.json"'})
    assert run("validate", name).returncode == 2
    with pytest.raises(api.ConfigurationError, match="no catalog"):
        api.validate(Path(name))
