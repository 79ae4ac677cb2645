"""What the search varies, and what it then says can and cannot happen."""

import re

import pytest

from explore.exploring import Children, explored, loaded, unreachable
from support import NOW
from tangle_lang.explore.exploration import Exploration
from tangle_lang.scenarios.running import Runner

TWO_VERDICTS = """
- { id: a, AGENT }
- { id: both, if: { all: [SAYS_YES, SAYS_NO] }, POST }
- { id: neither, if: { not: { any: [SAYS_YES, SAYS_NO] } }, POST }
"""


def with_verdicts(fragment):
    for word in ("YES", "NO"):
        test = f"{{ path: steps.a.text, op: contains, value: '{word}' }}"
        fragment = fragment.replace(f"SAYS_{word}", test)
    return fragment


def gated_by(*conditions):
    """Steps that each need the guard of the one before, and are named by their position."""
    steps = ["- { id: s0, POST }"]
    for at, each in enumerate(conditions, 1):
        steps.append(f"- {{ id: s{at}, needs: [{{ id: s{at - 1}, when: {each} }}], POST }}")
    return "\n".join(steps)


def test_an_agent_may_give_both_verdicts_or_neither():
    assert unreachable(with_verdicts(TWO_VERDICTS)) == []


@pytest.mark.parametrize(
    ("first", "second", "can_both_hold"),
    [
        ("op: gt, value: 1", "op: lt, value: 2", True),
        ("op: gt, value: 2", "op: lte, value: 2", False),
        ("op: in, value: [a, b]", "op: neq, value: a", True),
        ("op: in, value: [a, b]", "op: eq, value: c", False),
        ("op: contains, value: ab", "op: eq, value: cab", True),
        ("op: contains, value: ab", "op: lt, value: a", True),
        ("op: contains, value: 1", "op: contains, value: a", True),
        ("op: truthy", "op: eq, value: 0", False),
        ("op: exists", "op: eq, value: null", False),
    ],
)
def test_conditions_on_one_value_are_judged_together(first, second, can_both_hold):
    fragment = gated_by(*(f"{{ path: trigger.x, {each} }}" for each in (first, second)))
    assert unreachable(fragment) == ([] if can_both_hold else ["s2"])


def test_a_list_can_hold_several_things_and_a_missing_parent_holds_none():
    has = '{ path: "trigger.labels[].name", op: contains, value: %s }'
    assert unreachable(gated_by(*(has % name for name in "abcdef"))) == []
    assert unreachable(gated_by("{ not: { path: trigger.labels, op: exists } }", has % "a")) == [
        "s2"
    ]


def test_only_what_fires_a_trigger_starts_a_run():
    fragment = """
    on:
      - provider_event:
          connection: github
          event: issues
          actions: [opened, labeled]
          when: { path: trigger.payload.issue.number, op: gt, value: 10 }
    do:
      - { id: labeled, if: { path: trigger.payload.action, op: eq, value: labeled }, POST }
      - { id: small, if: { path: trigger.payload.issue.number, op: lt, value: 5 }, POST }
    """
    assert unreachable(fragment) == ["small"]


def test_a_wait_gives_only_what_its_match_takes():
    fragment = """
    - id: w
      wait.event: { match: { path: trigger.kind, op: in, value: [a, b] }, timeoutSeconds: 5 }
    - { id: b, if: { path: steps.w.kind, op: eq, value: b }, POST }
    - { id: c, if: { path: steps.w.kind, op: eq, value: c }, POST }
    - { id: says-so, if: { path: steps.w.status, op: eq, value: failed }, POST }
    """
    assert unreachable(fragment) == ["c"]


def test_a_fan_out_may_be_empty_or_fail_in_part_or_in_whole():
    fragment = """
    - { id: each, foreach: { items: "${trigger.items}", do: { AGENT } } }
    - { id: empty, needs: [each], if: { not: { path: "steps.each.items[]", op: exists } }, POST }
    - id: part
      needs: [each]
      if: { path: "steps.each.items[].status", op: contains, value: failed }
      POST
    - id: third
      needs: [each]
      if: { path: "steps.each.items[2].output.text", op: contains, value: 'YES' }
      POST
    - { id: whole, needs: [each], join: any_failed, POST }
    """
    assert unreachable(fragment) == []


def test_retries_and_fallbacks_are_replayed():
    fragment = """
    - { id: a, retry: { maxAttempts: 3 }, onError: { do: { POST } }, AGENT }
    - { id: fell-back, needs: [a], if: { path: steps.a.status, op: eq, value: 204 }, POST }
    - { id: handler, needs: [a], join: any_failed, POST }
    """
    assert unreachable(fragment) == []
    assert explored(fragment).bounds().calls == 5


@pytest.mark.parametrize(("budget", "never"), [(1, ["again"]), (2, [])])
def test_the_budget_of_visits_counts(budget, never):
    fragment = f"""
    maxNodeVisits: {budget}
    do:
      - id: a
        needs: [{{ id: b, when: {{ path: steps.a.text, op: contains, value: 'NO' }} }}]
        AGENT
      - {{ id: again, needs: [{{ id: a, when: {{ path: steps.b.status, op: exists }} }}], POST }}
      - {{ id: b, needs: [a], POST }}
    """
    assert unreachable(fragment) == never


def test_the_order_of_concurrent_steps_is_tried_where_a_guard_can_tell():
    fragment = """
    - { id: a, AGENT }
    - { id: b, needs: [], AGENT }
    - { id: b-first, needs: [{ id: a, when: { path: steps.b.text, op: exists } }], POST }
    - { id: a-first, needs: [{ id: a, when: { not: { path: steps.b.text, op: exists } } }], POST }
    """
    assert unreachable(fragment) == []


def test_a_loop_that_never_ends_does_not_hide_another_branch():
    fragment = """
    - { id: a, needs: [{ id: a, when: { path: steps.a.waited, op: truthy } }], wait.timer: { seconds: 1 } }
    - { id: b, needs: [], AGENT }
    - { id: c, POST }
    """  # noqa: E501
    assert unreachable(fragment) == []
    assert explored(fragment).endings() == ["failed"]


@pytest.mark.parametrize(
    ("fragment", "endings"),
    [
        ("- wait.timer: { seconds: 5 }", ["succeeded"]),
        ("- ASK", ["succeeded", "waiting"]),
        ("- { onError: continue, AGENT }\n- { onError: continue, AGENT }", ["succeeded"]),
        (
            "maxRunCostUsd: 1\ndo: [{ onError: continue, AGENT }, { onError: continue, AGENT }]",
            ["succeeded", "failed"],
        ),
        ("maxRunCostUsd: 1\ndo: [{ onError: continue, AGENT }]", ["succeeded"]),
    ],
)
def test_how_runs_can_end(fragment, endings):
    exploration = explored(fragment)
    assert (exploration.endings(), exploration.why_incomplete) == (endings, None)


PARENT = """
- { id: child, workflow.run: { workflow: wf_child, input: { mode: fast, who: "${trigger.who}" } } }
- { id: fast, if: { path: "steps.child.steps[0].status", op: exists }, POST }
- { id: slow, if: { path: "steps.child.steps[1].status", op: exists }, POST }
- { id: shipped, if: { path: "steps.child.steps[2].choice", op: eq, value: ship }, POST }
"""
CHILD = """
- { if: { path: trigger.mode, op: eq, value: fast }, POST }
- { if: { path: trigger.mode, op: eq, value: slow }, POST }
- { if: { path: trigger.who, op: eq, value: ada }, ASK }
"""


def test_a_mapped_child_is_followed_with_what_its_parent_passes():
    assert unreachable(PARENT, wf_child=CHILD) == ["slow"]
    exploration = explored(PARENT, wf_child=CHILD)
    assert exploration.waits_for_ever() == ["child"]
    assert exploration.bounds().calls == 5
    scenario = exploration.reaching("shipped").witness.scenario
    assert scenario["trigger"] == {"webhook": {"who": "ada"}}
    assert scenario["workflows"]["wf_child"] == {"answers": {"step-3": [{"choice": "ship"}]}}


def test_a_child_that_is_not_mapped_may_give_anything():
    assert unreachable(PARENT) == []
    assert explored(PARENT).unfollowed_children() == ["child"]


def test_a_child_with_errors_makes_the_search_incomplete():
    exploration = explored(PARENT, wf_child="- nonsense: 1")
    assert exploration.why_incomplete == "the child `wf_child` has errors"
    assert set(exploration.reachable().values()) == {None}


def test_an_option_with_an_expression_is_answered_as_it_expands():
    fragment = '- { id: d, decision: { title: Who?, options: ["${trigger.who}", nobody] } }'
    assert explored(fragment).complete


def pairs(count):
    guard = "{ path: steps.a%d.text, op: contains, value: 'YES' }"
    return "\n".join(
        f"- {{ id: a{at}, needs: [], AGENT }}\n"
        f"- {{ id: b{at}, needs: [{{ id: a{at}, when: {guard % at} }}], POST }}"
        for at in range(count)
    )


def test_independent_branches_add_up_and_do_not_multiply():
    exploration = explored(pairs(25))
    assert exploration.complete
    assert exploration.states <= 6 * explored(pairs(5)).states
    assert len(exploration.witnesses) == 3


def test_past_its_limit_the_search_says_where_it_stopped_and_rules_nothing_out():
    exploration = explored(pairs(25), most_states=1000)
    assert re.fullmatch(r"it stopped at 1,\d+ states, near `\w+`", exploration.why_incomplete)
    assert False not in exploration.reachable().values()
    assert exploration.bounds() is None
    assert exploration.requirements(exploration.program.steps[0]) is None


def test_a_search_can_be_cancelled():
    def cancel(_):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        Exploration(loaded(pairs(2)), Children(), progress=cancel).reachable()


def test_the_scenario_that_reaches_a_step_holds_only_what_it_needs():
    exploration = explored(pairs(5))
    scenario = exploration.reaching("b3").witness.scenario
    mocks = {"a3": [{"output": {"text": "YES"}}]}
    assert scenario == {"madeUp": True, "trigger": {"webhook": {}}, "mocks": mocks}
    workflow = exploration.workflow
    assert Runner(workflow, workflow.source, Children()).run(scenario, NOW).steps["b3"].visits == 1


def test_what_a_write_requires():
    fragment = """
    - { id: a, AGENT }
    - id: gate
      if: SAYS_YES
      decision: { title: Go?, options: [ship, hold, drop], timeout: 1h, onTimeout: default, default: hold }
    - { id: merge, if: { path: steps.gate.choice, op: eq, value: ship }, MERGE }
    - { id: tell, if: { path: steps.gate.choice, op: neq, value: drop }, POST }
    - { id: log, POST }
    """  # noqa: E501
    exploration = explored(with_verdicts(fragment))
    required = {step.id: exploration.requirements(step) for step in exploration.program.steps}
    assert required["merge"][:2] == ({"gate": {"ship"}}, {"gate"})
    assert [str(each) for each in required["merge"].conditions] == ['steps.a.text contains "YES"']
    assert required["tell"][:2] == ({"gate": {"ship", "hold"}}, set())
    assert required["log"] == ({}, set(), (), {"a"})


def test_the_bounds_take_the_worse_of_two_routes_and_overlap_branches():
    fragment = """
    - { id: a, AGENT }
    - { id: short, needs: [{ id: a, when: SAYS_YES }], wait.timer: { seconds: 60 } }
    - { id: b, needs: [{ id: a, when: { not: SAYS_YES } }], AGENT }
    - { id: c, needs: [{ id: a, when: { not: SAYS_YES } }], AGENT }
    """
    assert explored(with_verdicts(fragment)).bounds() == (3, 3, 3, 20 * 60_000)


@pytest.mark.parametrize(
    ("body", "never"),
    [
        ("return x ? { way: 'a' } : { way: 'b' }", ["other"]),
        ("return x ? { way: 'a' } : x.y ? { way: 'b' } : {}", []),
        ("const r = {}; if (x) r.way = x.y ? 'a' : 'b'; return r", []),
    ],
)
def test_a_script_gives_only_what_its_returns_allow(body, never):
    fragment = f"""
    - {{ id: s, script.run: {{ source: "export default (x) => {{ {body} }}" }} }}
    - {{ id: other, if: {{ not: {{ path: steps.s.way, op: in, value: [a, b] }} }}, POST }}
    """
    assert unreachable(fragment) == never


def test_a_text_that_is_searched_for_many_words_is_not_multiplied():
    tests = [f"op: contains, value: word-{at}." for at in range(30)] + ["op: truthy"]
    steps = [f"- {{ if: {{ path: steps.a.text, {each} }}, POST }}" for each in tests]
    assert unreachable("\n".join(["- { id: a, AGENT }", *steps])) == []


def test_triggers_that_end_alike_may_still_take_other_steps():
    fragment = """
    on:
      - provider_event: { connection: github, event: push }
      - schedule: { cron: "0 9 * * *", timezone: UTC }
    do:
      - { if: { path: trigger.event, op: eq, value: push }, wait.timer: { seconds: 1 } }
    """
    exploration = explored(fragment)
    assert len({each.run.trigger.kind for each in exploration.witnesses}) == 2


def test_a_list_can_be_too_long_for_a_foreach():
    fragment = """
    - { id: s, script.run: { source: "export default (x) => ({ all: [x] })" } }
    - { id: each, foreach: { items: "${steps.s.all}", do: { onError: continue, AGENT } } }
    - { id: handler, join: any_failed, POST }
    """
    run = explored(fragment).reaching("handler").witness.run
    assert "has 51" in run.steps["each"].output["error"]


@pytest.mark.parametrize(
    ("source", "test"),
    [
        ("wait.event: {}", "path: steps.a.amount, op: gt, value: 5"),
        ("POST", "path: steps.a.status, op: eq, value: 200"),
        ("AGENT", "path: steps.a.costUsd, op: gt, value: 0.5"),
    ],
)
def test_a_guard_on_an_output_is_replayed_both_ways(source, test):
    steps = f"[{{ id: a, {source} }}, {{ id: b, if: {{ {test} }}, AGENT }}]"
    assert unreachable(f"maxRunCostUsd: 1\ndo: {steps}") == []


def test_the_shortest_run_gives_a_foreach_an_item():
    exploration = explored('- { id: a, foreach: { items: "${trigger.list}", do: { POST } } }')
    assert len(exploration.reaching("a").witness.run.steps["a"].calls) == 1


@pytest.mark.parametrize(
    "items",
    ["steps.a.items", "first(trigger.other, 3)", 'sortBy(trigger.other, "n")', "state.list"],
)
def test_a_foreach_can_partly_fail_wherever_its_list_comes_from(items):
    fragment = f"""
    - {{ id: a, foreach: {{ items: "${{trigger.list}}", do: {{ AGENT }} }} }}
    - {{ id: b, foreach: {{ items: '${{{items}}}', do: {{ POST }} }} }}
    - {{ id: c, if: {{ path: "steps.b.items[].status", op: contains, value: failed }}, POST }}
    """
    assert unreachable(fragment) == []


def test_a_scope_limits_the_channel():
    fragment = """
    on:
      provider_event:
        connection: slack
        event: slack.message
        scope: { channel: { default: exclude, except: [C1, C2] } }
    do:
      - { id: a, if: { path: trigger.payload.channel, op: eq, value: C2 }, POST }
      - { id: b, if: { path: trigger.payload.channel, op: eq, value: C3 }, POST }
    """
    assert unreachable(fragment) == ["b"]
