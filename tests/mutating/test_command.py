"""`test --mutate`, as a user runs it."""

import json
from typing import get_args

import pytest

from support import run, workflow
from tangle_lang import api
from tangle_lang.mutating import bench
from tangle_lang.mutating.listing import mutants_of
from tangle_lang.mutating.mutants import Kind
from tangle_lang.syntax.dumping import to_yaml
from tangle_lang.workspace.workspace import Workspace

PAY = """
- id: pay
  if: { path: trigger.amount, op: lte, value: 100 }
  integration.invoke:
    path: stripe.refunds.create
    input: { charge: "${trigger.charge}", reason: "déjà vu 🙂" }
"""
PAID = {
    "name": "paid",
    "trigger": {"webhook": {"charge": "ch_1", "amount": 100}},
    "expect": {"steps": {"pay": {"status": "succeeded"}}},
}
COUNT = """
- id: count
  script.run:
    source: |
      export default function run() {
        let n = 0;
        while (n < 3) n += 1;
        if (n > 50) {
          return { n: 77 };
        }
        return {
          n: n * 2,
        };
      }
"""
COUNTED = {"name": "counts", "expect": {"steps": {"count": {"output": {"n": 6}}}}}


def project(folder, fragment, *cases, **more):
    (folder / "a.yml").write_text(workflow(fragment), "utf-8")
    tests = {"workflow": "a.yml", "cases": list(cases), **more}
    (folder / "a.test.yml").write_text(to_yaml(tests), "utf-8")
    return folder


def by_change(folder):
    return {each["change"]: each for each in api.test(folder, mutate=True)["mutants"]}


def test_a_survivor_has_its_range_and_no_file_is_written(tmp_path):
    project(tmp_path, PAY, PAID)
    before = {each: each.read_bytes() for each in tmp_path.iterdir()}
    done = run("test", "--mutate", "--format", "json", cwd=tmp_path)
    assert done.returncode == 0
    (mutant,) = (m for m in json.loads(done.stdout)["mutants"] if "`100` → `101`" in m["change"])
    line = workflow(PAY).split("\n")[mutant["line"] - 1]
    assert line[mutant["column"] - 1 : mutant["endColumn"] - 1] == "100"
    assert (mutant["file"], mutant["status"]) == ("a.yml", "survived")
    assert "`trigger.amount` is `101`" in mutant["help"]
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == before


def test_following_the_advice_kills_every_survivor(tmp_path):
    left = [m for m in by_change(project(tmp_path, PAY, PAID)).values() if m["status"] != "killed"]
    assert len(left) > 4
    cases = [
        each["case"] or PAID | {"name": f"expects {at}", "expect": each["expect"]}
        for at, each in enumerate(left)
    ]
    project(tmp_path, PAY, PAID, *cases)
    assert run("test", "--update", cwd=tmp_path).returncode == 0
    assert api.test(tmp_path, mutate=True)["mutation"]["score"] == 100


@pytest.mark.parametrize(("least", "status"), [(10, 0), (90, 1)])
def test_fail_under_applies_to_the_score(tmp_path, least, status):
    done = run("test", "--mutate", "--fail-under", least, cwd=project(tmp_path, PAY, PAID))
    assert done.returncode == status
    assert ("the mutation score is" in done.stderr) == bool(status)


def test_a_failing_suite_is_not_mutated(tmp_path):
    project(tmp_path, PAY, PAID | {"expect": {"status": "failed"}})
    done = run("test", "--mutate", "--format", "json", cwd=tmp_path)
    assert (done.returncode, json.loads(done.stdout)["mutants"]) == (1, None)
    assert "no mutant was tried" in done.stderr


def test_a_missing_deno_is_no_success(tmp_path):
    (tmp_path / "deno.py").write_text("raise ImportError")
    env = {"PYTHONPATH": str(tmp_path)}
    done = run("test", "--mutate", cwd=project(tmp_path, COUNT, COUNTED), env=env)
    assert done.returncode == 2
    assert "needs Deno" in done.stderr


@pytest.mark.parametrize("option", ["--update", "--list", "--init"])
def test_options_that_run_no_plain_tests_are_refused(tmp_path, option):
    assert run("test", "--mutate", option, cwd=project(tmp_path, PAY, PAID)).returncode == 2


def test_scripts_are_judged_by_statement_and_an_endless_one_is_cut_off(tmp_path):
    found = by_change(project(tmp_path, COUNT, COUNTED))
    of = {change.removeprefix("the script of `count`: "): each for change, each in found.items()}
    assert (of["`77` → `78`"]["status"], of["`77` → `78`"]["casesRun"]) == ("uncovered", 0)
    assert of["`n * 2` → `n / 2`"]["status"] == "killed"
    assert of["`50` → `51`"]["status"] == "survived"
    endless = of["`n += 1` → `n -= 1`"]
    assert (endless["status"], endless["cutOff"]) == ("killed", True)


def test_the_code_of_a_mocked_script_is_uncovered(tmp_path):
    project(tmp_path, COUNT, COUNTED | {"mocks": {"count": [{"output": {"n": 6}}]}})
    code = [m for m in by_change(tmp_path).values() if m["kind"] in ("operator", "constant")]
    assert {each["status"] for each in code} == {"uncovered"}


def test_an_implied_edge_is_left_out(tmp_path):
    steps = """
    - { id: a, wait.timer: { seconds: 60 } }
    - { id: b, needs: [a], integration.invoke: { path: acme.pay } }
    - { id: c, needs: [a, b], wait.timer: { seconds: 60 } }
    """
    case = {"name": "waits", "mocks": {"b": [{"takes": "1m"}]}, "expect": {"elapsed": "3m"}}
    found = by_change(project(tmp_path, steps, case))
    assert found["`c` no longer needs `b`"]["status"] == "killed"
    assert "`c` no longer needs `a`" not in found


def test_a_property_kills_and_an_undecided_one_does_not(tmp_path, monkeypatch):
    given = [{"path": "trigger.amount", "op": "gt", "value": 100}]
    rule = {"name": "no large refund", "step": "pay", "possible": False, "given": given}
    project(tmp_path, PAY, PAID, properties=[rule])
    assert by_change(tmp_path)["the `if` of `pay`: removed"]["killedBy"] == "no large refund"

    searcher = bench.Searcher
    monkeypatch.setattr(bench, "Searcher", lambda loader, _: searcher(loader, 1))
    report = api.test(tmp_path, mutate=True)
    assert "is undecided" in report["unjudgedMutants"][0]["help"]
    assert report["mutation"]["survived"] == 0


def test_several_processes_agree_with_one(tmp_path):
    fields = {f"field{n}": n for n in range(60)}
    steps = (
        f"- {{ id: pay, integration.invoke: {{ path: acme.pay, input: {json.dumps(fields)} }} }}"
    )
    expect = {"steps": {"pay": {"input": {"input": {"field7": 7}}}}}
    project(tmp_path, steps, {"name": "pays", "expect": expect})
    many = json.loads(run("test", "--mutate", "--format", "json", tmp_path).stdout)["mutants"]
    assert len(many) > 100
    assert many == api.test(tmp_path, mutate=True)["mutants"]


def test_every_kind_of_mutant_is_made(tmp_path):
    text = """
    on: { provider_event: { connection: github, event: issues, actions: [opened] } }
    do:
      - { id: a, script.run: { source: "export default () => ({ n: 1 + 2 })" } }
      - { id: b, needs: [], wait.timer: { seconds: 60 } }
      - id: c
        needs: [b, { id: a, when: { path: steps.a.n, op: gt, value: 2 } }]
        notify: { url: "https://example.com/hook", payload: { to: x, from: y } }
    """
    (tmp_path / "a.yml").write_text(workflow(text))
    mutants = mutants_of(Workspace().workflow(str(tmp_path / "a.yml")))
    assert {each.kind for each in mutants} == set(get_args(Kind))
