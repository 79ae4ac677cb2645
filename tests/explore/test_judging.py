"""Properties are judged over every run."""

import pytest

from explore.exploring import explored
from tangle_lang.explore.properties import judge_property

LOOP = """
maxNodeVisits: 4
do:
  - id: draft
    needs: [{ id: gate, when: { path: steps.gate.choice, op: eq, value: hold } }]
    AGENT
  - { id: gate, ASK }
  - { id: redo, if: { path: steps.gate.choice, op: eq, value: hold }, POST }
  - { id: merge, needs: [gate], if: { path: steps.gate.choice, op: eq, value: ship }, MERGE }
  - { id: never, needs: [{ id: merge, when: { path: steps.draft.error, op: exists } }], POST }
"""


def before(step, path, op, value=None):
    return {"before": step, "that": [{"path": path, "op": op, "value": value}]}


@pytest.mark.parametrize(
    ("written", "status"),
    [
        (before("merge", "steps.gate.choice", "eq", "ship"), "holds"),
        (before("merge", "steps.draft.text", "contains", "YES"), "broken"),
        (before("draft", "steps.gate.choice", "exists"), "broken"),
        (before("merge", "history.gate", "truthy"), "undecided"),
        ({"step": "merge", "atMost": 1}, "holds"),
        ({"step": "redo", "atMost": 3}, "broken"),
        ({"step": "redo", "atMost": 4}, "holds"),
        ({"step": "merge", "possible": True}, "holds"),
        ({"step": "never", "possible": True}, "broken"),
        ({"step": "never", "possible": False}, "holds"),
        ({"ends": ["succeeded", "failed"]}, "broken"),
        ({"ends": ["succeeded", "failed", "waiting"]}, "holds"),
    ],
)
def test_each_kind_of_property(written, status):
    assert judge_property(explored(LOOP), written).status == status


def test_a_broken_property_comes_with_its_shortest_run():
    judgement = judge_property(explored(LOOP), {"step": "draft", "atMost": 1})
    assert judgement.scenario["answers"] == {"gate": [{"choice": "hold"}, {"choice": "ship"}]}
    assert judgement.run.steps["draft"].visits == 2


def test_a_count_that_only_the_budget_of_another_step_limits_is_decided():
    fragment = """
    maxNodeVisits: 3
    do:
      - id: a
        needs: [{ id: b, when: { path: steps.a.text, op: contains, value: 'NO' } }]
        AGENT
      - { id: later, needs: [{ id: a, when: { path: steps.b.status, op: exists } }], POST }
      - { id: b, needs: [a], POST }
    """
    judged = [judge_property(explored(fragment), {"step": "later", "atMost": n}) for n in (1, 2)]
    assert [each.status for each in judged] == ["broken", "holds"]


def test_one_pause_at_a_time_and_four_steps_at_once_are_known():
    pauses = "- { id: first, ASK }\n- { id: second, needs: [], ASK }"
    steps = "\n".join(f"- {{ id: s{at}, needs: [], AGENT }}" for at in range(5))
    one_ended = {"any": [{"path": f"steps.s{at}.text", "op": "exists"} for at in range(4)]}
    asked_in_turn = before("second", "steps.first.choice", "exists")
    assert judge_property(explored(pauses), asked_in_turn).status == "holds"
    assert judge_property(explored(steps), {"before": "s4", "that": [one_ended]}).status == "holds"
    assert (
        judge_property(explored(steps), before("s4", "steps.s0.text", "exists")).status == "broken"
    )


def test_a_property_does_not_pass_when_the_search_is_cut_short():
    judgement = judge_property(explored(LOOP, most_states=1), {"step": "merge", "atMost": 1})
    assert judgement.status == "undecided"
    assert "it stopped at " in judgement.message


def test_a_round_waits_for_a_step_that_a_guard_before_the_loop_releases():
    exploration = explored("""
    - { id: plan, AGENT }
    - id: draft
      needs: [plan, { id: review, when: { path: steps.review.text, op: contains, value: "NO" } }]
      AGENT
    - id: post
      needs: [draft, { id: plan, when: { path: steps.plan.text, op: contains, value: "YES" } }]
      POST
    - { id: review, needs: [draft], AGENT }
    """)
    assert judge_property(exploration, {"step": "post", "atMost": 1}).status == "broken"
