import pytest

from running import FAILS, calls, inputs, output, play, says, starts, statuses

NEVER = "{ path: trigger.absent, op: exists }"
LOOP = """
maxNodeVisits: 3
do:
  - id: draft
    needs: [{ id: review, when: { path: steps.review.text, op: eq, value: again } }]
    agent.run: { profile: p, prompt: "last=${steps.review.text} all=${history.review[].text}" }
  - { id: review, AGENT }
  - id: publish
    needs: [{ id: review, when: { path: steps.review.text, op: eq, value: done } }]
    AGENT
"""


@pytest.mark.parametrize(
    ("join", "sources", "started"),
    [
        ("all", "quick, slow", [5]),
        ("all", "quick, dead", []),
        ("all", "quick, broken", []),
        ("any", "slow, quick", [1]),
        ("any", "dead, broken, slow", [5]),
        ("any", "dead, broken", []),
        ("any_failed", "slow, broken", [2]),
        ("any_failed", "quick, dead", []),
        ("all_done", "slow, dead, broken", [5]),
    ],
)
def test_joins(join, sources, started):
    run = play(
        f"""
        - {{ id: quick, AGENT }}
        - {{ id: slow, needs: [], AGENT }}
        - {{ id: broken, needs: [], AGENT }}
        - {{ id: dead, needs: [{{ id: quick, when: {NEVER} }}], AGENT }}
        - {{ id: handler, needs: [broken], join: any_failed, AGENT }}
        - {{ id: joined, needs: [{sources}], join: {join}, AGENT }}
        """,
        mocks={
            "quick": {"takes": "1s"},
            "slow": {"takes": "5s"},
            "broken": {"error": "down", "takes": "2s"},
        },
    )
    assert (run["status"], starts(run, "joined")) == ("succeeded", started)
    assert statuses(run)["joined"] == ("succeeded" if started else "skipped")


def test_an_if_skip_lets_the_chain_go_on_but_a_dead_edge_does_not():
    run = play(f"""
        - {{ id: a, if: {NEVER}, AGENT }}
        - {{ id: b, agent.run: {{ profile: p, prompt: "[${{steps.a.text}}]" }} }}
        - {{ id: c, needs: [{{ id: b, when: {NEVER} }}], AGENT }}
        - {{ id: d, AGENT }}
        """)
    assert (calls(run), inputs(run, "b")) == ({"b": 1}, ["[]"])
    a, b, c, d = run["timeline"]
    assert a["skippedBecause"] == [
        "its `if`: `trigger.absent exists` is false (trigger.absent is missing)"
    ]
    assert b["missed"] == ["steps.a.text"]
    assert c["skippedBecause"][0].startswith("the guard on the edge from `b`")
    assert d["skippedBecause"] == ["`c` was skipped"]


def test_a_failure_that_nothing_consumes_ends_the_run_at_once():
    run = play(
        """
        - { id: a, AGENT }
        - { id: after-a, AGENT }
        - { id: b, needs: [], AGENT }
        - { id: after-b, AGENT }
        """,
        mocks={"a": {"error": "down", "takes": "1s"}, "b": {"takes": "9s"}},
    )
    assert run["error"] == {"code": "STEP_FAILED", "message": "step `a` failed: down"}
    assert list(statuses(run).values()) == ["failed", "skipped", "cancelled", "pending"]
    assert (run["elapsedSeconds"], output(run, "a")) == (1, {"status": "failed", "error": "down"})


def test_an_absorbed_failure_does_not_reach_a_handler():
    run = play(
        """
        - { id: a, AGENT, onError: continue }
        - { id: next, AGENT }
        - { id: handler, needs: [a], join: any_failed, AGENT }
        """,
        mocks={"a": FAILS},
    )
    assert (run["status"], calls(run)) == ("succeeded", {"a": 1, "next": 1})


def test_four_steps_run_at_once_in_list_order():
    names = "abcdef"
    steps = "".join(f"- {{ id: {name}, needs: [], AGENT }}\n" for name in names)
    run = play(steps, mocks={name: {"takes": f"{9 - at}s"} for at, name in enumerate(names)})
    assert [starts(run, name)[0] for name in names] == [0, 0, 0, 0, 6, 7]


def test_one_pause_at_a_time_while_other_branches_go_on():
    run = play(
        """
        - { id: first, wait.timer: { seconds: 10 } }
        - { id: second, needs: [], wait.timer: { seconds: 5 } }
        - { id: work, needs: [], AGENT }
        - { id: more, AGENT }
        """,
        mocks={"work": {"takes": "1s"}},
    )
    assert (starts(run, "second"), starts(run, "more"), run["elapsedSeconds"]) == ([10], [1], 15)


def test_steps_is_the_latest_visit_and_history_all_of_them():
    run = play(LOOP, mocks={"review": says("again", "again", "done")})
    assert inputs(run, "draft") == [
        "last= all=",
        'last=again all=["again"]',
        'last=again all=["again","again"]',
    ]


@pytest.mark.parametrize(("rejudge", "published"), [(False, []), (True, [0])])
def test_a_guard_that_was_false_stays_dead_unless_rejudged(rejudge, published):
    run = play(LOOP, rejudge, mocks={"review": says("again", "done")})
    assert starts(run, "publish") == published
    assert ["`review` -> `publish`" in note for note in run["notes"]] == ([] if rejudge else [True])
    assert play(LOOP, rejudge, mocks={"review": says("done")})["notes"] == []


def test_the_budget_counts_visits_that_an_if_skips():
    run = play(f"""
        maxNodeVisits: 3
        do:
          - id: a
            needs: [{{ id: b, when: {{ not: {NEVER} }} }}]
            if: {NEVER}
            AGENT
          - {{ id: b, AGENT }}
        """)
    assert (run["error"]["code"], calls(run)) == ("CYCLE_BUDGET_EXCEEDED", {"b": 3})


def test_a_round_waits_for_its_slow_branch_and_keeps_outside_edges():
    run = play(
        """
        - { id: setup, AGENT }
        - id: head
          needs: [setup, { id: check, when: { path: steps.check.text, op: eq, value: again } }]
          AGENT
        - { id: check, AGENT }
        - { id: slow, needs: [head, setup], AGENT }
        """,
        mocks={"check": says("again", "done"), "slow": {"takes": "7s"}},
    )
    assert (starts(run, "head"), starts(run, "slow"), calls(run)["setup"]) == ([0, 7], [0, 7], 1)


def test_a_skipped_visit_empties_the_slot_and_adds_no_history():
    run = play(
        """
        - id: head
          needs: [{ id: tail, when: { path: steps.head.text, op: eq, value: again } }]
          AGENT
        - { id: once, if: { path: "steps[0].text", op: eq, value: again }, AGENT }
        - id: tail
          agent.run: { profile: p, prompt: "${steps.once.text}/${history.once}" }
        """,
        mocks={"head": says("again", "done"), "once": says("x")},
    )
    assert (inputs(run, "tail"), output(run, "once")) == (
        ['x/[{"text":"x"}]', '/[{"text":"x"}]'],
        None,
    )


def test_an_inner_loop_leaves_the_outer_head_alone():
    run = play(
        """
        - id: outer
          needs: [{ id: last, when: { path: steps.last.text, op: eq, value: again } }]
          AGENT
        - id: inner
          needs: [outer, { id: inner, when: { path: steps.inner.text, op: eq, value: again } }]
          AGENT
        - { id: last, needs: [outer, inner], AGENT }
        """,
        mocks={"inner": says("again", "done"), "last": says("done")},
    )
    assert calls(run) == {"outer": 1, "inner": 2, "last": 2}


def test_no_edge_is_taken_once_the_run_has_failed():
    steps = "- { id: a, AGENT }\n- { id: b, needs: [], AGENT }\n- { id: c, AGENT }"
    run = play(steps, mocks={"a": {"error": "down"}})
    assert (statuses(run)["b"], run["edges"]) == ("succeeded", [])
