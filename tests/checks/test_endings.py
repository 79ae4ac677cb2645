"""Paths and comparisons that look for a step's result where it is not."""

import pytest

from support import found

MERGE = """
- id: merge
  integration.invoke: { path: github.pulls.merge, input: { owner: o, repo: r, pull_number: 1 } }
- needs: [merge]
  join: JOIN
  notify: { url: "https://example.com/log", payload: { why: "${steps.merge.error.message}" } }
"""


def test_the_error_of_a_failed_step_is_text():
    assert found(MERGE.replace("JOIN", "any_failed")) == [("unknown_field", "message")]
    assert found(MERGE.replace("JOIN", "any_failed").replace(".message", "")) == []
    assert found(MERGE.replace("JOIN", "all")) == []  # A reply may have an `error` of its own.


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("timedOut, op: truthy", [("unknown_field", "timedOut")]),
        ("status, op: eq, value: failed", []),
    ],
)
def test_a_wait_has_no_timed_out(test, expected):
    text = f"""
    - id: paid
      onError: continue
      wait.event: {{ timeoutSeconds: 60, match: {{ path: trigger.paid, op: truthy }} }}
    - if: {{ path: steps.paid.{test} }}
      wait.timer: {{ seconds: 1 }}
    """
    assert found(text) == expected


@pytest.mark.parametrize(("path", "is_wrong"), [("output.status", True), ("status", False)])
def test_a_branch_fails_beside_its_output(path, is_wrong):
    text = f"""
    - id: both
      parallel:
        branches:
          - notify: {{ url: "https://example.com/a" }}
          - notify: {{ url: "https://example.com/b" }}
    - if: {{ path: "steps.both.branches[1].{path}", op: eq, value: failed }}
      wait.timer: {{ seconds: 1 }}
    """
    assert found(text) == [("impossible_comparison", "failed")] * is_wrong


@pytest.mark.parametrize(("sum", "is_number"), [("JSON.parse(i.a) + 1", True), ("i.a + 1", False)])
def test_a_sum_with_a_number_is_no_text(sum, is_number):
    text = f"""
    - id: count
      script.run:
        input: {{ a: "${{trigger.a}}" }}
        source: "export default (i) => ({{ n: {sum} }})"
    - if: {{ path: steps.count.n, op: eq, value: "31" }}
      wait.timer: {{ seconds: 1 }}
    """
    assert (("impossible_comparison", '"31"') in found(text)) == is_number
