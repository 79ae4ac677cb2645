"""`meanwhile`, `total` and `then` in a test file."""

import pytest

from support import run
from testing.one_case import errors, failures, outcome, write

REFUND = """
- id: check
  script.run:
    source: |
      import * as state from "../state.mjs";
      export default async function run() { return { todo: !(await state.get("done")) }; }
- id: gate
  needs: [{ id: check, when: { path: steps.check.todo, op: truthy } }]
  decision: { title: Refund?, options: [approve, reject] }
- id: refund
  needs: [{ id: gate, when: { path: steps.gate.choice, op: eq, value: approve } }]
  notify: { url: "https://example.com/refund" }
- id: mark
  needs: [refund]
  script.run:
    source: |
      import * as state from "../state.mjs";
      export default async function run() { await state.set("done", true); return {}; }
"""
SLOW = "now: 2027-01-04T09:00:00Z\nanswers: { gate: { choice: approve, after: 3d } }\n"
ONCE = "\nexpect: { total: { refund: 1 } }"


@pytest.mark.parametrize(
    ("more", "found"),
    [
        ("meanwhile: [{ at: 1d }]", ["`refund` had 2 calls in 2 runs"]),
        ("events: [{ at: 1d, webhook: {}, startsRun: true }]", ["`refund` had 2 calls in 2 runs"]),
        ("meanwhile: [{ at: 4d, expect: { ran: [check] } }]", []),
        ("meanwhile: [{ at: 1d, answers: { gate: { choice: reject } } }]", []),
        ("then: [{ state: { done: false } }]", ["`refund` had 2 calls in 2 runs"]),
    ],
)
def test_total_counts_over_all_runs(tmp_path, more, found):
    assert failures(write(tmp_path, REFUND, SLOW + more + ONCE)) == found


def test_an_overlapping_run_is_judged_at_its_own_line(tmp_path):
    path = write(tmp_path, REFUND, SLOW + "meanwhile:\n  - at: 4d\n    expect: { elapsed: 3d }")
    ((message, line),) = [(each["message"], each["line"]) for each in outcome(path)["failures"]]
    assert (message, line) == ("the run took another time", 8)


@pytest.mark.parametrize(("more", "end"), [("", "07T09"), ("meanwhile: [{ at: 2d }]\n", "09T09")])
def test_a_later_run_cannot_start_before_those_above_have_ended(tmp_path, more, end):
    then = "then: [{ now: '2027-01-07T08:00:00Z', expect: { ran: [check] } }]"
    (failure,) = outcome(write(tmp_path, REFUND, SLOW + more + then))["failures"]
    assert f"has ended, at 2027-01-{end}" in failure["message"]
    assert "`meanwhile`" in failure["help"]


def test_names_are_checked_in_overlapping_runs_and_totals(tmp_path):
    case = (
        "meanwhile: [{ mocks: { refnd: {} }, fetch: { '*': {} } }]\nexpect: { total: { gat: 1 } }"
    )
    found = errors(write(tmp_path, REFUND, case))
    assert found == [
        ("unknown_test_step", "refnd"),
        ("unused_mock", "'*'"),
        ("unknown_test_step", "gat"),
    ]


def test_the_timeline_shows_runs_side_by_side(tmp_path):
    write(tmp_path, REFUND, SLOW + "meanwhile: [{ at: 1d }]" + ONCE)
    shown = run("run", "w.yml", "--case", "a", cwd=tmp_path).stdout
    head, *rows = shown.partition("Side by side\n")[2].splitlines()
    columns = [row.index("refund starts") for row in rows if "refund starts" in row]
    assert columns == [head.index("run 1"), head.index("run 2")]
    assert [row.split()[0] for row in rows if row[0] == "["] == ["[0s]", "[1d]", "[3d]", "[4d]"]
