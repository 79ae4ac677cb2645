import hashlib
import hmac
import json

import pytest

from running import FAILS, calls, inputs, output, play, says, starts, statuses


@pytest.mark.parametrize(
    ("retry", "times"),
    [
        ("{ maxAttempts: 3 }", [0, 1, 2]),
        ("{ maxAttempts: 4, backoff: exponential, delayMs: 500 }", [0, 0.5, 1.5, 3.5]),
    ],
)
def test_retries_sleep_between_attempts(retry, times):
    run = play(f"- {{ id: s, AGENT, retry: {retry} }}", mocks={"s": FAILS})
    assert (run["status"], starts(run, "s"), run["elapsedSeconds"]) == ("failed", times, times[-1])


def test_the_timeout_is_for_each_attempt():
    steps = "- { id: s, AGENT, retry: { maxAttempts: 2, delayMs: 0 } }"
    run = play(steps, mocks={"s": [*says("late", takes="11m"), *says("in time", takes="10m")]})
    assert (output(run), run["elapsedSeconds"]) == ({"text": "in time"}, 1200)
    assert run["steps"]["s"]["calls"][0]["error"] == "timed out after 10m"


FALLBACK = """
- id: s
  AGENT
  retry: { maxAttempts: 2 }
  onError:
    do: { agent.run: { profile: p, prompt: "because ${steps.s.error}" } }
"""


def test_a_fallback_follows_the_retries_and_reads_the_error():
    run = play(FALLBACK, mocks={"s": FAILS, "s.onError": says("rescued")})
    assert inputs(run, "s") == ["go", "go", "because down"]
    assert (statuses(run), output(run)) == ({"s": "succeeded"}, {"text": "rescued"})


def test_a_failed_fallback_leaves_the_first_failure():
    run = play(FALLBACK, mocks={"s": FAILS, "s.onError": {"error": "also down"}})
    assert run["error"]["message"] == "step `s` failed: down"


def test_parallel_is_best_effort():
    steps = """
    - id: s
      parallel:
        maxConcurrency: 2
        branches:
          - AGENT
          - AGENT
          - { AGENT, if: { path: trigger.absent, op: exists } }
          - { AGENT, onError: { do: { POST } } }
    """
    mocks = {"s": says("a", takes="5s"), "s.1": {"error": "down", "takes": "2s"}, "s.3": FAILS}
    run = play(steps, mocks=mocks)
    assert output(run)["branches"] == [
        {"status": "succeeded", "output": {"text": "a"}},
        {"status": "failed", "error": "down"},
        {"status": "skipped"},
        {"status": "succeeded", "output": {"status": 200}},
    ]
    assert (starts(run, "s"), run["elapsedSeconds"]) == ([0, 0, 2, 2], 5)


EACH = """
- id: s
  foreach:
    items: "${trigger.list}"
    do: { agent.run: { profile: p, prompt: "${index}:${item.n}" } }
"""


def each(items, **scenario):
    return play(EACH, trigger={"webhook": {"list": items}}, **scenario)


def test_foreach_runs_four_at_a_time_and_keeps_the_order():
    run = each([{"n": n} for n in "abcde"], mocks={"s": says(*"vwxyz", takes="1s")})
    assert inputs(run, "s") == ["0:a", "1:b", "2:c", "3:d", "4:e"]
    assert [item["output"]["text"] for item in output(run)["items"]] == list("vwxyz")
    assert starts(run, "s") == [0, 0, 0, 0, 1]


def test_foreach_fails_only_when_every_item_does():
    assert output(each([], mocks={"s": FAILS})) == {"items": []}
    assert each([1, 2], mocks={"s.0": FAILS})["status"] == "succeeded"
    run = each([1, 2], mocks={"s": FAILS})
    assert (run["error"]["code"], calls(run)) == ("ALL_CHILDREN_FAILED", {"s": 2})
    assert each("text")["error"]["code"] == "ITEMS_NOT_A_LIST"


def test_values_become_text_and_are_expanded_once():
    run = play(
        """
        - id: s
          notify:
            url: https://example.com/hook
            payload: { n: "${trigger.n}", o: ["${trigger.o}"], t: "${trigger.t}", k: "${state.k}" }
        """,
        trigger={"webhook": {"n": 3.0, "o": {"a": [True]}, "t": "${state.k}"}},
        state={"k": 5},
    )
    expected = {"n": "3", "o": ['{"a":[true]}'], "t": "${state.k}", "k": "5"}
    assert (inputs(run, "s", "payload"), run["state"]) == ([expected], {"k": 5})


@pytest.mark.parametrize(
    ("prompt", "value", "code"),
    [
        ("${first(trigger.v)}", [0] * 1000, None),
        ("${first(trigger.v)}", [0] * 1001, "EXPRESSION_FAILED"),
        ("${trigger.v}", "x" * 100_000, None),
        ("${trigger.v}!", "x" * 100_000, "PROMPT_TOO_LONG"),
    ],
    ids=range(4),
)
def test_run_time_limits(prompt, value, code):
    steps = f'- agent.run: {{ profile: p, prompt: "{prompt}" }}'
    error = play(steps, trigger={"webhook": {"v": value}})["error"]
    assert (error and error["code"]) == code


def test_an_unknown_harness_needs_a_mock():
    steps = "- { id: s, agent.run: { profile: p, prompt: go, harness: brand-new } }"
    assert play(steps)["error"]["code"] == "UNKNOWN_NAME"
    assert play(steps, mocks={"s": says("a")})["status"] == "succeeded"


def test_placeholders_are_marked_and_of_the_right_shape():
    run = play("""
        - { id: a, agent.run: { profile: p, prompt: go, source: { repo: a/b } } }
        - { id: b, trace.analyze: { trace: "${steps.a.traceRef.stepsPath}" } }
        """)
    assert (output(run, "a")["topology"], output(run, "a")["gatePassed"]) == ("loop", True)
    assert inputs(run, "b", "trace") == ["<placeholder a.traceRef.stepsPath>"]
    assert (output(run, "b")["findings"], run["steps"]["b"]["calls"][0]["placeholder"]) == (
        [],
        True,
    )


SIGNED = """
- wait.timer: { seconds: 3600 }
- id: s
  notify: { url: "https://example.com/hook", secret: wns_a, payload: { text: "é" } }
  retry: { maxAttempts: 2 }
"""


def signature(key, seconds, body):
    return hmac.new(key.encode(), f"{seconds}.{body}".encode(), hashlib.sha256).hexdigest()


def test_notify_builds_the_true_request():
    run = play(SIGNED, mocks={"s": [{"output": {"status": 302}}, {"output": {"status": 204}}]})
    first, second = (call["request"] for call in run["steps"]["s"]["calls"])
    assert json.loads(first["body"]) == {
        "workflowId": "wf_local",
        "runId": "wfrun_local1",
        "deliveryId": "wf_wfrun_local1_a1",
        "payload": {"text": "é"},
        "firedAt": "2027-01-04T10:00:00.000Z",
    }
    digest = signature("tangle-lang-test-key", 1799056800, first["body"])
    assert first["headers"] == {
        "Content-Type": "application/json",
        "X-Tangle-Event": "workflow.notify",
        "X-Tangle-Signature": f"t=1799056800,v1={digest}",
        "Idempotency-Key": "wf_wfrun_local1_a1",
    }
    assert second["headers"]["Idempotency-Key"] == first["headers"]["Idempotency-Key"]
    assert output(run) == {"status": 204}


@pytest.mark.parametrize(
    ("rotated", "keys"),
    [("2027-01-03T10:00:01Z", ["new", "old"]), ("2027-01-03T10:00:00Z", ["new"])],
)
def test_the_old_key_signs_too_for_a_day(rotated, keys):
    key = {"value": "new", "previous": "old", "rotatedAt": rotated}
    request = play(SIGNED, signingKeys={"wns_a": key})["steps"]["s"]["calls"][0]["request"]
    expected = [f"v1={signature(each, 1799056800, request['body'])}" for each in keys]
    assert request["headers"]["X-Tangle-Signature"].split(",")[1:] == expected


def test_a_snapshot_is_recorded_under_the_step_that_made_the_sandbox():
    steps = """
    - { id: box, sandbox.spawn: { template: node-22, resume: true } }
    - { id: snap, sandbox.snapshot: { sandbox: "${steps[0].sandboxId}" } }
    """
    cold, warm = play(steps), play(steps, snapshots={"box": "snap_old"})
    assert [run["steps"]["box"]["calls"][0]["restored"] for run in (cold, warm)] == [
        None,
        "snap_old",
    ]
    assert warm["snapshots"] == {"box": "snap_wfrun_local1_snap"}
