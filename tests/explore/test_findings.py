"""What `explore` reports, and what it leaves alone."""

import pytest

from explore.exploring import Children, loaded
from support import EXAMPLES, NOW
from tangle_lang.cli.manual import example_of
from tangle_lang.diagnostics.registry import codes_in, rule_named
from tangle_lang.explore.report import explore
from tangle_lang.scenarios.running import Runner

WITH_EXAMPLE = sorted(code for code in codes_in("explore") if rule_named(code).example)
SHIPS = "{ path: steps.gate.choice, op: eq, value: ship }"
HOLDS = "{ path: steps.gate.choice, op: eq, value: hold }"
MAIL = "integration.invoke: { path: gmail.send, input: { to: %s, subject: Hi, body: %s } }"
PAID = (
    "wait.event: { source: { provider: stripe, event: invoice.paid }, timeoutSeconds: 600,"
    ' match: { path: trigger.payload.id, op: eq, value: "${trigger.id}" } }'
)
AGAIN = "needs: [{ id: b, when: { path: steps.b.text, op: contains, value: 'NO' } }]"


def found(*steps):
    """Each finding's code and step."""
    explored = explore(loaded("do:\n" + "\n".join(f"- {{ {s} }}" for s in steps)), Children())
    assert explored.exploration, explored.diagnostics
    ids = [step.id for step in explored.workflow.program.steps]
    return [(each.code, ids[each.path[1]]) for each in explored.diagnostics if each.path[1:]]


@pytest.mark.parametrize("code", WITH_EXAMPLE)
def test_the_example_of_each_rule(code):
    example = example_of(rule_named(code))
    faulty, fixed = (explore(loaded(each), Children()) for each in (example.faulty, example.fixed))
    assert [(each.code, bool(each.help)) for each in faulty.diagnostics] == [(code, True)]
    assert fixed.diagnostics == []
    if witness := faulty.witness_of(faulty.diagnostics[0]):
        run = Runner(faulty.workflow, faulty.workflow.source, Children()).run(witness.scenario, NOW)
        assert [each.status for each in run.timeline] == [e.status for e in witness.run.timeline]


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_the_examples_stay_quiet(path):
    assert explore(loaded(path.read_text(encoding="utf-8")), Children()).diagnostics == []


def test_a_handler_behind_a_timeout_that_ends_the_run_never_runs():
    handler = "id: remind, if: { path: steps.paid.status, op: eq, value: failed }, POST"
    assert found(f"id: paid, {PAID}", handler) == [("error_of_success", "remind")]
    assert found(f"id: paid, onError: continue, {PAID}", handler) == []


def test_the_guards_of_a_stub_are_left_alone():
    stub = "id: s, script.run: { source: \"export default () => ({ verdict: 'approve' })\" }"
    guard = "if: { path: steps.s.verdict, op: %s, value: approve }, POST"
    assert found(stub, f"id: a, {guard % 'eq'}", f"id: b, {guard % 'neq'}") == []


def test_only_the_first_unreachable_step_is_reported():
    steps = (
        "id: a, wait.timer: { seconds: 1 }",
        "id: b, join: any_failed, POST",
        "id: c, needs: [b], POST",
    )
    assert found(*steps) == [("unreachable_step", "b")]


def test_what_validate_proves_is_shown_in_its_words():
    never = (
        "{ all: [{ path: trigger.n, op: gt, value: 2 }, { path: trigger.n, op: lt, value: 1 }] }"
    )
    assert found(f"id: a, if: {never}, POST") == [("impossible_comparison", "a")]


LOG = MAIL % ("a@example.com", '"Chosen: ${steps.gate.choice}"')
CLOSE = "integration.invoke: { path: github.issues.update, input: { owner: a, repo: b, issue_number: 1, state: closed } }"  # noqa: E501


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["id: m, MERGE", f"id: log, {LOG}"], [("unapproved_write", "m")]),
        ([f"id: m, if: {SHIPS}, MERGE", f"id: log, {LOG}"], []),
        ([f"id: m, if: {SHIPS}, MERGE", f"id: c, {CLOSE}"], [("unapproved_write", "c")]),
        ([f"id: m, if: {SHIPS}, MERGE", f"id: c, if: {HOLDS}, {CLOSE}"], []),
        ([f"id: t, if: {HOLDS}, POST", "id: m, MERGE"], [("unapproved_write", "m")]),
        (["id: m, needs: [], MERGE"], [("unapproved_write", "m")]),
        ([f"id: log, {LOG}", "id: p, POST"], [("choice_gates_nothing", "gate")]),
        ([f"id: log, {LOG}"], [("choice_gates_nothing", "gate")]),
        ([f"id: m, if: {HOLDS}, MERGE"], [("unapproved_write", "m")]),
        (
            [
                'id: s, script.run: { input: "${steps.gate.choice}", source: '
                "\"export default (c) => { if (c !== 'ship') throw new Error('no') }\" }",
                "id: m, MERGE",
            ],
            [],
        ),
        (
            [
                f"id: boss, if: {HOLDS}, ASK",
                f"id: m, if: {{ any: [{SHIPS}, {SHIPS.replace('gate', 'boss')}] }}, MERGE",
            ],
            [],
        ),
    ],
)
def test_a_decision_must_be_obeyed(steps, expected):
    assert found("id: gate, ASK", *steps) == expected


def test_an_option_that_names_the_write_is_its_yes():
    gate = "id: gate, decision: { title: T, options: [cancel, extend] }"
    cancel = "integration.invoke: { path: stripe.subscriptions.cancel, input: { id: s } }"
    guarded = "id: c, if: { path: steps.gate.choice, op: %s, value: cancel }, "
    assert found(gate, guarded % "eq" + cancel) == []
    assert found(gate, guarded % "neq" + cancel) == [("unapproved_write", "c")]


def test_a_poll_may_only_be_announced():
    assert found("id: gate, decision: { title: T, options: [tea, rum] }", f"id: log, {LOG}") == []


def test_a_skipped_decision_passes_unless_the_author_says_that_it_may():
    large = "{ path: trigger.amount, op: gt, value: 100 }"
    gate = f"id: gate, if: {large}, ASK"
    assert found(gate, f"id: m, if: {{ not: {HOLDS} }}, MERGE") == [("unapproved_write", "m")]
    assert found(gate, f"id: m, if: {{ any: [{SHIPS}, {{ not: {large} }}] }}, MERGE") == []


def test_silence_must_not_merge():
    gate = "id: gate, decision: { title: T, options: [ship, hold], timeout: 1h, onTimeout: default, default: %s }"  # noqa: E501
    assert found(gate % "ship", f"id: m, if: {SHIPS}, MERGE") == [("unapproved_write", "m")]
    assert found(gate % "hold", f"id: m, if: {SHIPS}, MERGE") == []


@pytest.mark.parametrize(
    ("source", "reader", "is_empty"),
    [
        ("onError: continue", MAIL % ('"${steps.a.text}"', "x"), True),
        ("if: { path: trigger.x, op: truthy }", MAIL % ("a@b.c", '"${upper(steps.a.text)}"'), True),
        ("onError: continue", MAIL % ("a@b.c", '"Notes: ${steps.a.text}"'), False),
        ("onError: continue", MAIL % ("a@b.c", '"${steps.a.text}${steps.a.error}"'), False),
        ("onError: continue", MAIL % ("'${default(steps.a.text, \"a@b.c\")}'", "x"), False),
        ("onError: continue", 'agent.run: { profile: p, prompt: "${steps.a.text}" }', False),
        ("onError: fail", MAIL % ('"${steps.a.text}"', "x"), False),
    ],
)
def test_an_input_that_goes_out_empty(source, reader, is_empty):
    expected = [("empty_input", "b")] if is_empty else []
    assert found(f"id: a, {source}, AGENT", f"id: b, {reader}") == expected


def test_one_failed_branch_empties_what_quotes_it():
    mail = MAIL % ("a@b.c", '"${steps.a.branches[1].output.text}"')
    fan_out = "id: a, parallel: { branches: [{ AGENT }, { AGENT }] }"
    assert found(fan_out, f"id: b, {mail}") == [("empty_input", "b")]


@pytest.mark.parametrize(
    ("write", "repeats"),
    [
        (MAIL % ("a@b.c", '"${steps.a.text}"'), True),
        (MAIL % ("a@b.c", '"The verdict of this round: ${steps.b.text}"'), False),
        ("if: { path: steps.b.text, op: contains, value: 'YES' }, POST", False),
        ("if: { path: steps.b.text, op: contains, value: 'NO' }, POST", False),
    ],
)
def test_a_write_after_a_loop(write, repeats):
    expected = [("writes_every_round", "w")] if repeats else []
    assert found(f"id: a, {AGAIN}, AGENT", "id: b, AGENT", f"id: w, {write}") == expected


def test_a_message_inside_a_loop_is_meant_only_where_the_loop_waits():
    steps = f"id: a, {AGAIN}, AGENT", f"id: w, {MAIL % ('a@b.c', 'Hello')}"
    assert found(*steps, "id: b, AGENT") == [("writes_every_round", "w")]
    assert found(*steps, "wait.timer: { seconds: 60 }", "id: b, AGENT") == []


def test_a_budget_of_one_visit_is_reported_once():
    explored = explore(
        loaded(f"maxNodeVisits: 1\ndo: [{{ id: a, {AGAIN}, AGENT }}, {{ id: b, AGENT }}]"),
        Children(),
    )
    assert [each.code for each in explored.diagnostics] == ["loop_cannot_repeat"]


@pytest.mark.parametrize(
    ("steps", "is_missed"),
    [
        (["id: ask, POST", "id: gate, ASK", f"id: w, {PAID}"], True),
        (["id: ask, POST", "id: a, AGENT", f"id: w, {PAID}"], True),
        (["id: a, AGENT", "id: ask, POST", f"id: w, {PAID}"], False),
        (["id: a, AGENT", f"id: w, {PAID}"], False),
        (["id: gate, ASK", f"id: ask, if: {SHIPS}, POST", f"id: w, {PAID}"], False),
        (["id: t, wait.timer: { seconds: 60 }", f"id: w, needs: [], {PAID}"], True),
    ],
)
def test_an_event_that_nothing_waits_for(steps, is_missed):
    assert found(*steps) == ([("missed_event", "w")] if is_missed else [])


def test_pauses_on_routes_that_exclude_each_other_do_not_overlap():
    route = "needs: [{ id: gate, when: %s }], wait.timer: { seconds: 5 }"
    assert found("id: gate, ASK", f"id: a, {route % SHIPS}", f"id: b, {route % HOLDS}") == []


def test_a_guard_that_races_is_reported_and_a_first_answer_is_not():
    guard = "{ id: a, when: { path: steps.b.text, op: contains, value: 'YES' } }"
    roots = "id: a, AGENT", "id: b, needs: [], AGENT"
    [(code, step)] = found(*roots, f"id: w, needs: [{guard}], POST")
    assert (code in ("race", "step_not_awaited"), step) == (True, "w")
    either = MAIL % ("a@b.c", '"${steps.a.text}${steps.b.text}"')
    assert found(*roots, f"id: w, needs: [a, b], join: any, {either}") == []


def test_no_finding_rests_on_the_absence_of_a_field_that_github_lists():
    fragment = f"""
    on: {{ provider_event: {{ connection: github, event: push }} }}
    do:
      - {{ id: a, if: {{ path: trigger.payload.forced, op: eq, value: true }}, AGENT }}
      - {{ id: b, if: {{ path: trigger.payload.forced, op: eq, value: false }}, AGENT }}
      - {{ id: c, {MAIL % ("a@b.c", '"${steps.a.text}${steps.b.text}"')} }}
    """
    assert explore(loaded(fragment), Children()).diagnostics == []


def test_a_long_chain_of_approvals_stays_quiet_and_complete():
    steps = []
    for at in range(25):
        steps += [f"id: g{at}, ASK", f"id: m{at}, if: {SHIPS.replace('gate', f'g{at}')}, MERGE"]
    explored = explore(loaded("\n".join(f"- {{ {each} }}" for each in steps)), Children(), 3000)
    assert explored.diagnostics == []


def test_a_handler_must_not_merge_what_nobody_answered():
    gate = "id: gate, decision: { title: T, options: [ship, hold], timeout: 1h, onTimeout: fail }"
    steps = gate, f"id: p, if: {SHIPS}, POST"
    handler = "id: m, needs: [gate], join: any_failed, "
    assert found(*steps, handler + "MERGE") == [("unapproved_write", "m")]
    assert found(*steps, handler + CLOSE) == []


def test_a_join_must_not_release_a_merge_before_its_decision():
    merge = f"id: m, needs: [a, {{ id: gate, when: {SHIPS} }}], join: %s, MERGE"
    steps = "id: a, AGENT", "id: gate, ASK"
    assert found(*steps, merge % "any") == [("unapproved_write", "m")]
    assert found(*steps, merge % "all") == []


def test_a_mail_must_obey_a_decision_that_is_about_nothing_else():
    mail = f"id: m, {MAIL % ('a@b.c', 'Offer')}"
    notice = f"id: n, if: {HOLDS}, {MAIL % ('team@b.c', 'Held')}"
    assert found("id: gate, ASK", notice, mail) == [("unapproved_write", "m")]
    assert found("id: gate, ASK", notice, f"id: m, {LOG}") == []
    assert found("id: gate, ASK", f"id: n, if: {SHIPS}, MERGE", mail) == []


@pytest.mark.parametrize(
    ("child", "expected"),
    [("- MERGE", ["unapproved_write"]), ("- POST", []), ("- ASK\n- MERGE", [])],
)
def test_a_child_is_as_critical_as_its_writes(child, expected):
    parent = f"""
    - {{ id: gate, ASK }}
    - {{ if: {SHIPS}, POST }}
    - workflow.run: {{ workflow: wf_child }}
    """
    children = Children(wf_child=child)
    explored = explore(loaded(parent, relatives=children), children)
    assert [each.code for each in explored.diagnostics] == expected


def test_a_write_may_be_tried_again_after_it_failed():
    again = "needs: [{ id: w, when: { path: steps.w.status, op: eq, value: failed } }]"
    charge = "integration.invoke: { path: stripe.charges.create, input: { amount: 5 } }"
    assert found(f"id: w, {again}, onError: continue, {charge}") == []


@pytest.mark.parametrize("items", ['"${trigger.list}"', "[a, b]"])
def test_a_missing_or_failed_item_empties_what_quotes_it(items):
    each = f"id: a, foreach: {{ items: {items}, do: {{ AGENT }} }}"
    mail = MAIL % ("a@b.c", '"${steps.a.items[0].output.text}"')
    guard = "if: { path: 'steps.a.items[0].status', op: eq, value: succeeded }"
    assert found(each, f"id: b, {mail}") == [("empty_input", "b")]
    assert found(each, f"id: b, {guard}, {mail}") == []


def test_a_wait_that_a_decision_gates_misses_only_what_was_asked_for_earlier():
    steps = "id: gate, ASK", f"id: w, if: {SHIPS}, {PAID}"
    assert found("id: ask, POST", *steps) == [("missed_event", "w")]
    assert found(*steps) == []


def test_an_endless_loop_is_reported_once_for_all_its_back_edges():
    edges = (f"{{ id: {each}, when: {{ path: trigger.again, op: truthy }} }}" for each in "bc")
    steps = f"id: a, needs: [{', '.join(edges)}], AGENT", "id: b, AGENT", "id: c, AGENT"
    assert found(*steps) == [("endless_loop", "a")]


@pytest.mark.parametrize(
    ("child", "later", "expected"),
    [
        ("- ASK", "MERGE", ["unapproved_write"]),
        ("- ASK", "if: { path: 'steps.c.steps[0].choice', op: eq, value: ship }, MERGE", []),
        (f"- {{ id: gate, ASK }}\n- {{ if: {SHIPS}, POST }}", "MERGE", []),
        (
            "- { if: { path: trigger.x, op: eq, value: go }, AGENT }",
            MAIL % ('"${steps.c.steps[0].text}"', "x"),
            ["empty_input"],
        ),
        ("- AGENT", MAIL % ('"${steps.c.steps[0].text}"', "x"), []),
    ],
)
def test_what_happens_in_a_child_counts_for_its_parent(child, later, expected):
    parent = f"""
    - {{ id: c, workflow.run: {{ workflow: wf_child, input: {{ x: "${{trigger.x}}" }} }} }}
    - {{ {later} }}
    """
    explored = explore(loaded(parent), Children(wf_child=child))
    assert [each.code for each in explored.diagnostics] == expected
