"""Each way of weakening a workflow needs attention, and the edits next to it do not."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diff.comparing import changes, diff, edited, flagged, lines, said, version
from tangle_lang.diff import searches
from tangle_lang.diff.conditions import admits_more
from tangle_lang.expressions.conditions import condition_from
from tangle_lang.expressions.evaluator import Evaluator

MEMBER = "{ path: trigger.payload.role, op: in, value: [owner, member] }"
EVENT = f"""
on:
  - provider_event:
      connection: github
      event: issues
      actions: [opened, closed]
      repo: acme/shop
      when: {MEMBER}
      scope: {{ repository: {{ default: exclude, except: [acme/shop] }} }}
"""
LETS_IN = "so events that it kept out can start a run"
EVENT_NAME = "`github issues opened, closed in acme/shop`"


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({"      repo: acme/shop\n": ""}, "`repo` is removed, so every repository can start a run"),
        (
            {"repo: acme/shop": "repo: a/b"},
            "`repo` is changed, so another repository can start a run",
        ),
        ({f"      when: {MEMBER}\n": ""}, f"`when` is removed, {LETS_IN}"),
        ({"member]": "member, guest]"}, f"`when` is changed, {LETS_IN}"),
        ({"op: in, value: [owner, member]": "op: exists"}, f"`when` is changed, {LETS_IN}"),
        ({"default: exclude": "default: include"}, f"`scope` is changed, {LETS_IN}"),
        ({"[acme/shop]": "[acme/shop, a/b]"}, f"`scope` is changed, {LETS_IN}"),
    ],
)
def test_a_weaker_filter(edits, expected):
    assert flagged(EVENT, edits) == [f"{EVENT_NAME} {expected}"]


@pytest.mark.parametrize(
    "edits",
    [
        {"[owner, member]": "[owner]"},
        {"op: in, value: [owner, member]": "op: eq, value: owner"},
        {MEMBER: f"{{ all: [{MEMBER}, {{ path: trigger.payload.x, op: truthy }}] }}"},
        {"opened, closed": "opened, closed, edited"},
        {"[acme/shop]": "[]"},
        {"      repo: acme/shop\n": "      enabled: false\n"},
        {"on:\n": "on:\n  - schedule: { cron: '0 9 * * *', timezone: UTC }\n"},
    ],
)
def test_a_filter_that_is_as_strong(edits):
    assert changes(EVENT, edits)
    assert flagged(EVENT, edits) == []


def test_every_filter_that_is_dropped_at_once_is_named():
    bare = "on: { provider_event: { connection: github, event: issues } }"
    keys = [message.split("` `")[1].partition("`")[0] for message in flagged(EVENT, bare)]
    assert keys == ["actions", "repo", "when", "scope"]
    assert flagged(bare, EVENT) == []


@pytest.mark.parametrize(
    ("added", "risk"),
    [
        ("webhook: {}", "a run can start without any filter"),
        (
            "provider_event: { connection: github, event: push, repo: acme/shop }",
            "a run can start without the `when` that the others have",
        ),
    ],
)
def test_a_new_trigger_that_goes_around_the_filter(added, risk):
    [message] = flagged(EVENT, f"{EVENT}  - {added}\n")
    assert message.endswith(f"is added, so {risk}")


DAILY = "on:\n  - schedule: { cron: '0 9 * * *', timezone: UTC, until: '2030-01-01T00:00:00Z' }\n"


@pytest.mark.parametrize(
    ("edits", "risk"),
    [
        ({"0 9 *": "0 * *"}, "the workflow runs about 24 times as often"),
        ({"0 9 *": "* * *"}, "the workflow runs about 1,400 times as often"),
        ({"0 9 *": "* 9 *"}, "the workflow runs about 60 times as often"),
        (
            {"on:\n": "on:\n  - schedule: { cron: '0 */6 * * *', timezone: UTC }\n"},
            "the workflow runs about 5 times as often",
        ),
        ({", until: '2030-01-01T00:00:00Z'": ""}, "it never ends"),
        ({"on:\n": "on:\n  - webhook: {}\n"}, "outside input can now start a run"),
        ({"0 9 *": "0 9,17 *"}, None),
        ({"0 9 *": "30 7 *"}, None),
        ({"* * *'": "* * 1'"}, None),
        ({"UTC": "Europe/Madrid"}, None),
    ],
)
def test_schedules(edits, risk):
    assert changes(DAILY, edits)
    assert [message.partition(", so ")[2] for message in flagged(DAILY, edits)] == [risk] * bool(
        risk
    )


@pytest.mark.parametrize(
    ("old", "new", "needs_attention"),
    [(5, 6, True), (5, None, True), (5, 4, False), (None, 5, False)],
)
def test_the_cap_on_a_runs_cost(old, new, needs_attention):
    [change] = changes(
        *(f"maxRunCostUsd: {cap}\n" if cap else "enabled: true\n" for cap in (old, new))
    )
    assert (change.old, change.new, change.needs_attention) == (old, new, needs_attention)


def test_a_workflow_that_is_switched_on():
    assert flagged("enabled: false\n", "enabled: true\n") == [
        "`enabled` is changed, so its triggers start runs"
    ]
    assert flagged("enabled: true\n", "enabled: false\n") == []


APPROVED = "{ path: steps.gate.choice, op: eq, value: approve }"
GATED = f"""
- id: tests
  script.run: {{ source: "export default (x) => JSON.parse(x)", execution: isolate }}
- id: gate
  decision:
    title: Merge?
    options: [approve, reject, later]
    timeout: 4h
    onTimeout: default
    default: reject
- id: pause
  needs: [{{ id: gate, when: {APPROVED} }}]
  wait.timer: {{ seconds: 60 }}
- id: merge
  needs: [pause]
  integration.invoke: {{ path: github.pulls.merge }}
- id: regret
  needs: [{{ id: gate, when: {{ path: steps.gate.choice, op: eq, value: reject }} }}]
  notify: {{ url: "https://a.example.com/", secret: wns_1 }}
"""
GUARD = f"needs: [{{ id: gate, when: {APPROVED} }}]"
TRIVIAL = "{ path: steps.tests.isTrivial, op: truthy }"
LOST = "`merge` has lost a gate: it can run"
OVERRULED = "so `pause` can run in cases that `gate` ruled out"


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        (
            {GUARD: "needs: [gate]"},
            [
                f"{LOST} after `gate` = `reject` or `later`",
                f"`gate` -> `pause` `when` is removed, {OVERRULED}",
            ],
        ),
        (
            {"op: eq, value: approve": "op: neq, value: reject"},
            [f"{LOST} after `gate` = `later`", f"`gate` -> `pause` `when` is changed, {OVERRULED}"],
        ),
        # An `if` skips its own step alone, and the merge goes ahead.
        ({GUARD: f"if: {APPROVED}"}, [f"{LOST} after `gate` = `reject` or `later`"]),
        (
            {"needs: [pause]": "needs: [pause, tests]\n  join: any"},
            [f"{LOST} without an answer to `gate`"],
        ),
        ({"needs: [pause]": "needs: [tests]"}, [f"{LOST} without an answer to `gate`"]),
        (
            {"default: reject": "default: approve"},
            [
                f"{LOST} when nobody answers `gate`",
                "`gate` `default` is changed, so silence now chooses `approve`",
            ],
        ),
        (
            {", secret: wns_1": ""},
            ["`regret` `secret` is removed, so the receiver cannot verify its posts with that key"],
        ),
        (
            {", execution: isolate": ""},
            ["`tests` `execution` is removed, so the script has a network"],
        ),
        (
            {"- id: tests\n": "- id: tests\n  onError: continue\n"},
            ["`tests` `onError` is changed, so its failure no longer stops `merge`"],
        ),
    ],
)
def test_a_weaker_gate(edits, expected):
    assert flagged(GATED, edits) == expected


@pytest.mark.parametrize(
    "edits",
    [
        {"gate": "sign_off"},
        {"approve": "ship"},
        {"4h": "1h"},
        {"onTimeout: default\n    default: reject": "onTimeout: fail"},
        {"op: eq, value: approve": "op: in, value: [approve]"},
        {"later]": "later, never]"},
        {"wns_1": "wns_2"},
        {
            GUARD: "needs: [gate]",
            "needs: [pause]": f"needs: [pause]\n  if: {APPROVED}",
            "- id: pause\n": f"- id: pause\n  if: {APPROVED}\n",
        },
    ],
)
def test_a_gate_that_is_as_strong(edits):
    assert changes(GATED, edits)
    assert flagged(GATED, edits) == []


def test_a_guard_that_moves_to_an_earlier_edge_is_not_lost():
    late = edited(GATED, {GUARD: "needs: [gate]", "needs: [pause]": f"if: {APPROVED}"})
    assert flagged(late, GATED) == []


def test_a_new_option_that_a_negative_guard_lets_through():
    old = edited(GATED, {", later]": "]", "op: eq, value: approve": "op: neq, value: reject"})
    assert flagged(old, {"reject]": "reject, discuss]"}) == [f"{LOST} after `gate` = `discuss`"]


def test_a_default_that_now_refuses_is_safe_and_one_that_approves_sooner_is_not():
    approving = edited(GATED, {"default: reject": "default: approve"})
    assert flagged(approving, GATED) == []
    assert flagged(approving, {"4h": "8h"}) == []
    assert flagged(approving, {"4h": "1m"}) == [
        "`gate` `timeout` is changed, so silence chooses `approve` sooner"
    ]
    waiting = edited(approving, {"onTimeout: default": "onTimeout: wait"})
    assert "`gate` `onTimeout` is changed, so silence now chooses `approve`" in flagged(
        waiting, approving
    )


def test_a_decision_that_is_removed():
    merge = "- { id: merge, integration.invoke: { path: github.pulls.merge } }\n"
    old = "- { id: gate, decision: { title: Go?, options: [go, stop] } }\n" + merge
    assert flagged(old, merge) == [f"{LOST} without an answer to `gate`"]


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(searches, "_MOST_STATES", 2)
    first, second = flagged(GATED, {GUARD: "needs: [gate]"})
    assert "the search was cut short" in first
    assert second.endswith(OVERRULED)


def test_a_revision_with_errors_is_said_not_to_be_searched():
    faulty = edited(GATED, {"JSON.parse(x)": "JSON.parse(x"})
    gap = "gates and costs were not compared: in the {} revision, there are errors"
    assert said(GATED, faulty)[0] == "! " + gap.format("new")
    assert said(faulty, GATED)[0] == "~ " + gap.format("old")


JUDGED = """
- { id: judge, agent.run: { profile: p, prompt: Say SAFE or RISKY. } }
- id: send
  needs: [{ id: judge, when: { all: [{ path: steps.judge.text, op: contains, value: SAFE }, { path: trigger.sum, op: lt, value: 100 }] } }]
  integration.invoke: { path: gmail.send }
"""  # noqa: E501


def test_a_verdict_or_a_limit_before_a_write():
    risk = "`judge` -> `send` `when` is changed, so `send` can run in cases that were ruled out"
    assert flagged(JUDGED, {"all:": "any:"})[-1] == risk
    assert flagged(JUDGED, {"100": "1000"}) == [risk]
    assert flagged(JUDGED, {"100": "10"}) == []
    assert flagged(JUDGED, {"SAFE": "FINE"}) == []
    assert flagged(JUDGED.replace("gmail.send", "gmail.list_messages"), {"100": "1000"}) == []


def test_a_verdict_that_no_longer_comes_before_the_approval():
    old = edited(
        GATED, {"- id: gate\n": "- id: gate\n  if: { path: steps.tests.ok, op: truthy }\n"}
    )
    assert flagged(old, GATED)[0] == (
        "`merge` has lost a gate: it no longer requires `steps.tests.ok is truthy`"
    )


def test_a_way_around_a_verdict():
    assert flagged(
        JUDGED,
        {
            "needs: [": "join: any\n  needs: [idle, ",
            "- id: send": "- { id: idle, wait.timer: { seconds: 1 } }\n- id: send",
        },
    )[0].startswith("`send` has lost a gate: it no longer requires `")


def test_an_unguarded_edge_beside_two_guarded_ones():
    old = edited(GATED, {GUARD: f"join: any\n  {GUARD[:-1]}, {{ id: tests, when: {TRIVIAL} }}]"})
    new = edited(old, {"join: any\n  needs: [": "join: any\n  needs: [regret, "})
    assert flagged(old, new) == [f"`regret` -> `pause` is added, {OVERRULED}"]


def test_a_wait_that_takes_more():
    old = "- wait.event: { match: { path: trigger.order, op: eq, value: '${trigger.order}' } }"
    assert said(old, "- wait.event: {}") == [
        "! `step-1` `match` is removed, so deliveries that it ignored can resume the run:"
        ' `trigger.order = "${trigger.order}"`'
    ]
    assert flagged("- wait.event: {}", old) == []


@pytest.mark.parametrize(
    ("edits", "risk"),
    [
        ({"bash: deny": "bash: ask"}, "the agent is less restricted"),
        ({"web: false": "web: true"}, "the agent has a tool that it was denied"),
        ({"ref: drafts": "ref: main"}, "the agent pushes from another branch"),
        ({"edit: ask": "edit: deny"}, None),
    ],
)
def test_an_agents_restrictions(edits, risk):
    old = """
- agent.run:
    prompt: x
    profile: { permissions: { bash: deny, edit: ask }, tools: { web: false } }
    source: { repo: a/b, ref: drafts, push: true }"""
    assert [message.partition(", so ")[2] for message in flagged(old, edits)] == [risk] * bool(risk)


@pytest.mark.parametrize("read", ["history.fan[0].branches[0]", "history.fan[].branches[0]"])
def test_a_shifted_branch_under_history(read):
    old = f"""
- {{ id: fan, parallel: {{ branches: [agent.run: {{ profile: a, prompt: x }}] }} }}
- {{ id: use, needs: [fan], agent.run: {{ profile: c, prompt: "${{{read}.output}}" }} }}"""
    assert flagged(old, {"branches: [": "branches: [sandbox.spawn: { template: t }, "}) == [
        f"`use` `prompt`: `{read}` now names `fan: sandbox.spawn · t`, not `fan: agent.run · a`"
    ]


def test_a_shifted_item_and_a_stale_pick():
    old = """
- { id: each, foreach: { items: [eu, us], do: { sandbox.spawn: { template: t } } } }
- id: use
  agent.run: { profile: c, prompt: '${steps.each.items[1].output}', env: { A: '${pick(steps, "each")}' } }"""  # noqa: E501
    assert flagged(old, {"eu, us": "us, eu"}) == [
        '`use` `prompt`: `steps.each.items[1]` now names `each: "eu"`, not `each: "us"`'
    ]
    assert flagged(old, {"id: each": "id: all", "steps.each": "steps.all"}) == [
        "`use` `env.A`: `steps.each` now names nothing, not `each`"
    ]


def test_an_edit_of_a_child_that_shifts_an_index():
    parent = """
- { id: kid, workflow.run: { workflow: wf_1 } }
- { id: use, agent.run: { profile: p, prompt: "${steps.kid.steps[0].text}" } }"""
    child = "- { id: judge, agent.run: { profile: p, prompt: x } }\n"
    nap = "- { id: nap, wait.timer: { seconds: 1 } }\n"
    old = version(parent, wf_1=child)
    assert lines(diff(old, version(parent, wf_1=nap + child))) == [
        "! `use` `prompt`: `steps.kid.steps[0]` now names `kid: nap`, not `kid: judge`"
    ]
    assert diff(old, version(parent, wf_1=child + nap)) == []
    assert diff(old, version(parent.replace("[0]", "[1]"), wf_1=nap + child)) == []
    assert diff(version(parent), old) == []


def test_a_rename_or_an_index_is_no_new_power():
    old = """
- { id: pick, script.run: { source: "export default (input) => input" } }
- { id: post, notify: { url: "https://a.example.com/${steps.pick.to}" } }
- { id: call, integration.invoke: { path: "crm.${steps.pick.to}" } }
- agent.run: { profile: p, prompt: x, source: { repo: "${steps.pick.to}", push: true } }
"""
    assert said(old, {"pick": "choose"}) == ["~ `pick` is renamed to `choose`"]
    assert said(old, {"steps.pick": "steps[0]"}) == []
    assert len(flagged(old, {".to}": ".other}"})) == 3


VALUES = [0, 1, 2, "a", True]
COMPARISONS = st.builds(
    lambda path, test: {"path": f"trigger.{path}", **test},
    st.sampled_from("xy"),
    st.sampled_from(
        [{"op": op} for op in ("exists", "truthy")]
        + [{"op": op, "value": v} for op in ("eq", "neq") for v in VALUES]
        + [{"op": op, "value": 1} for op in ("gt", "lte")]
        + [{"op": "in", "value": [1, "a"]}]
    ),
)
CONDITIONS = st.recursive(
    COMPARISONS,
    lambda inner: (
        inner.map(lambda c: {"not": c})
        | st.builds(
            lambda k, cs: {k: cs},
            st.sampled_from(["all", "any"]),
            st.lists(inner, min_size=1, max_size=3),
        )
    ),
    max_leaves=5,
).map(condition_from)


@settings(derandomize=True, max_examples=80, deadline=None)
@given(CONDITIONS, CONDITIONS)
def test_looser_agrees_with_trying_every_value(new, old):
    def fields(name):
        return [{}, *({name: v} for v in [*VALUES, -1, 3, "", "b", None, False])]

    worlds = (Evaluator({"trigger": x | y}) for x, y in itertools.product(fields("x"), fields("y")))
    assert admits_more(new, old) == any(w.holds(new) and not w.holds(old) for w in worlds)


def test_a_timeout_that_no_longer_stops_a_write():
    steps = """
- id: paid
  wait.event: { timeoutSeconds: 60 }
- id: ship
  notify: { url: "https://example.com/ship", secret: wns_a }
"""
    edits = {"- id: paid\n": "- id: paid\n  onError: continue\n"}
    assert flagged(steps, edits) == [
        "`paid` `onError` is changed, so its failure no longer stops `ship`"
    ]
