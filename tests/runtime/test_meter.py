import pytest

from running import calls, play, statuses
from tangle_lang.runtime import meter

AGAIN = "needs: [{ id: s, when: { path: trigger, op: exists } }]"


@pytest.mark.parametrize("text", ["${steps.s.model}" * 2, "${history.s}"])
def test_a_value_that_doubles_each_round_ends_the_run(text):
    run = play(f"""
        - id: s
          {AGAIN}
          agent.run: {{ profile: p, prompt: go, model: "{"x" * 100}{text}" }}
          retry: {{ maxAttempts: 2 }}
          onError: continue
        """)
    assert (run["status"], run["error"]["code"]) == ("failed", "RUN_TOO_LARGE")
    assert "16 MiB" in run["error"]["message"]
    assert 5 < calls(run)["s"] < 20


@pytest.mark.parametrize(
    ("child", "mock"),
    [('"${trigger.list}"', {}), ("go", {"output": "x" * 10_000}), ("go", {"error": "x" * 10_000})],
    ids=["input", "output", "error"],
)
def test_no_handler_absorbs_a_fan_out_that_grows_too_large(monkeypatch, child, mock):
    monkeypatch.setattr(meter, "MOST_IN_A_RUN", 300_000)
    steps = f"""
        - id: fan
          foreach:
            items: "${{trigger.list}}"
            do: {{ agent.run: {{ profile: p, prompt: {child} }}, onError: continue }}
        - {{ id: after, join: all_done, AGENT }}
        """
    run = play(steps, trigger={"webhook": {"list": ["x" * 200] * 50}}, mocks={"fan": mock})
    assert run["error"]["code"] == "RUN_TOO_LARGE"
    assert statuses(run) == {"fan": "cancelled", "after": "pending"}
    assert 20 < calls(run)["fan"] < 40


def test_children_share_their_parents_bound(monkeypatch, tmp_path):
    monkeypatch.setattr(meter, "MOST_IN_A_RUN", 1_000_000)
    child = tmp_path / "child.yml"
    child.write_text(
        "name: child\non: { webhook: {} }\nmaxNodeVisits: 100\n"
        f"do: [{{ id: s, {AGAIN}, wait.timer: {{ seconds: 1 }} }}]\n"
    )
    steps = f"- {{ id: s, {AGAIN}, workflow.run: {{ workflow: wf_1 }}, onError: continue }}"
    run = play(steps, workflows={"wf_1": str(child)})
    *earlier, last = (call["run"]["error"]["code"] for call in run["steps"]["s"]["calls"])
    assert (run["error"]["code"], last) == ("RUN_TOO_LARGE", "RUN_TOO_LARGE")
    assert set(earlier) == {"CYCLE_BUDGET_EXCEEDED"}
