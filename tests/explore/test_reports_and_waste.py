"""False reports, work that is thrown away and early joins, each beside its sound twin."""

import pytest

from explore.test_routes_and_gates import HI, SAY, TICKET, ask, check, chose, codes, findings

THINK = "agent.run: { topology: { inference: {} }, profile: p, prompt: '%s' }"
SCRIPT = "script.run: { source: '%s' }"
STATE = 'import * as state from "../state.mjs"; export default async () => '
BIG = check("trigger.big", "truthy")
TIMER = "wait.timer: { seconds: 60 }"


def say(text):
    return SAY % f'"{text}"'


def edge(source, test):
    return f"{{ id: {source}, when: {test} }}"


@pytest.mark.parametrize(
    ("text", "is_wrong"),
    [
        ("An issue was opened.", True),
        ("An issue was opened if it was big.", False),
        ("The request is handled.", False),
        ("An issue may have been opened.", False),
        ("New issue reported by ${trigger.who}.", False),
        ("Filed an issue.", True),
        ("Thanks! You can open an issue here.", False),
    ],
)
def test_a_message_about_something_that_was_not_created(text, is_wrong):
    assert codes(f"id: a, if: {BIG}, {TICKET}", say(text)) == ["false_report"] * is_wrong
    assert codes(f"id: a, if: {BIG}, {TICKET}", f"if: {BIG}, {say(text)}") == []


@pytest.mark.parametrize(
    ("test", "text", "is_wrong"),
    [
        (check("trigger.level", "eq", "urgent"), "An urgent call came in.", True),
        (check("trigger.level", "eq", "urgent"), "A call came in.", False),
        (check("trigger.level", "eq", "urgent"), "Thanks. For urgent matters, call us.", False),
        (check("trigger.failed", "truthy"), "Done: ${trigger.n} failed tests.", False),
        (check("trigger.docs", "truthy"), "It is out, docs at example.com", False),
        (check("trigger.changed", "truthy"), "${trigger.n} rows changed.", False),
    ],
)
def test_a_message_that_states_a_false_if(test, text, is_wrong):
    assert codes(f"if: {test}, AGENT", say(text)) == ["false_report"] * is_wrong


@pytest.mark.parametrize(
    ("edges", "text", "is_wrong"),
    [
        ("needs: [upload]", "The upload failed.", True),
        ("needs: [a, upload]", "We could not finish.", True),
        ("needs: [upload], join: all_done", "We could not finish.", True),
        ("needs: [upload], join: any_failed", "The upload failed.", False),
        ("needs: [upload]", "The check or upload failed.", True),
        ("needs: [upload], join: all_done", "The upload succeeded or failed.", False),
        ("needs: [upload]", "The payment failed.", False),
        ("needs: [a, upload]", "The nightly build failed.", False),
        ("needs: [a, upload]", "The run failed.", True),
        ("needs: [upload]", "Sorry, I could not find that command.", False),
        ("needs: [upload]", "Your upload failed, so try again.", False),
        ("needs: [a, upload]", "We could not deliver your parcel.", False),
    ],
)
def test_an_alarm_after_a_success(edges, text, is_wrong):
    steps = "id: a, AGENT", "id: upload, POST", f"{edges}, {say(text)}"
    assert codes(*steps) == ["false_report"] * is_wrong


def test_a_failed_write_that_is_stored_as_done():
    look = "id: a, " + SCRIPT % (STATE + '({ fresh: !(await state.get("k")) })')
    tell = f"id: b, needs: [{edge('a', check('steps.a.fresh', 'truthy'))}], onError: continue, {HI}"
    store = SCRIPT % (STATE + '{ await state.set("k", 1); return {} }')
    assert codes(look, tell, store) == ["false_report"]
    guard = f"if: {{ not: {check('steps.b.status', 'eq', 'failed')} }}"
    assert codes(look, tell, f"{guard}, {store}") == []
    assert codes(look, tell, TICKET, store) == []


@pytest.mark.parametrize(
    "idle", [TIMER, "integration.invoke: { path: github.users.getAuthenticated }"]
)
def test_a_step_that_nothing_waits_for(idle):
    first = "id: a, AGENT", f"id: b, {idle}"
    assert codes(*first, f"needs: [a], {HI}") == ["unused_result"]
    assert codes(*first, f"needs: [b], {HI}") == []
    assert codes(*first) == []


def test_an_answer_that_nothing_reads():
    assert codes("id: a, " + THINK % "Sum it up.", HI) == ["unused_result"]
    assert codes("id: a, " + THINK % "Sum it up.", say("${steps.a.text}")) == []


def revising(again="revise"):
    back = edge("d", chose(again))
    return f"id: w, needs: [{back}], {THINK % 'Write.'}", ask("send, revise").replace(
        "title: T", 'title: T, prompt: "${steps.w.text}"'
    )


@pytest.mark.parametrize(
    ("text", "is_wrong"),
    [
        ("${history.w[0].text}", True),
        ("${steps.w.text}", False),
        ("${history.w[0].text} became ${steps.w.text}", False),
        ("The first draft: ${history.w[0].text}", False),
    ],
)
def test_a_fixed_round_of_a_revised_text(text, is_wrong):
    assert codes(*revising(), f"if: {chose('send')}, {say(text)}") == ["unused_result"] * is_wrong


def test_a_loop_that_goes_round_on_a_yes():
    assert codes(*revising("send"), f"if: {chose('send')}, {HI}") == ["overlapping_routes"]
    told = f"if: {chose('revise')}, {say('${steps.d.choice}')}"
    assert codes(*revising(), f"if: {chose('send')}, {HI}", told) == []


def test_giving_up_too_soon():
    flags = "{ ok: Math.random() > 0.5, again: Math.random() > 0.5, why: String(Date.now()) }"
    again = check("steps.a.again", "truthy")
    loop = f"id: a, needs: [{edge('a', again)}], " + SCRIPT % f"export default () => ({flags})"
    bad, end = check("steps.a.ok", "eq", "false"), say("We gave up: ${steps.a.why}")
    assert codes(loop, f"if: {bad}, {end}") == ["writes_every_round"]
    assert codes(loop, f"if: {{ all: [{bad}, {{ not: {again} }}] }}, {end}") == []


@pytest.mark.parametrize(("sent", "expected"), [("r", ["unapproved_write"]), ("w", [])])
def test_a_review_that_is_sent_in_place_of_the_text(sent, expected):
    review = THINK % "End with VERDICT: pass or VERDICT: block. ${steps.w.text}"
    passed = check("steps.r.text", "contains", "'VERDICT: pass'")
    gate = f"if: {passed}, " + revising()[1].replace("revise", "hold")
    send = f"if: {chose('send')}, " + say(f"${{steps.{sent}.text}}")
    assert codes(f"id: w, {THINK % 'Write.'}", f"id: r, {review}", gate, send) == expected


@pytest.mark.parametrize(("flag", "expected"), [("passed", ["unapproved_write"]), ("risky", [])])
def test_a_write_that_only_rules_out_a_refusal(flag, expected):
    gate = f"if: {check(f'trigger.{flag}', 'truthy')}, {ask('send, discard')}"
    assert codes(gate, f"if: {{ not: {chose('discard')} }}, POST") == expected


@pytest.mark.parametrize(
    ("text", "is_wrong"),
    [
        ("One: ${steps.a.text} Two: ${steps.b.text}", True),
        ("Both are done.", True),
        ("${steps.a.text}${steps.b.text}", False),
        ("${default(steps.a.text, steps.b.text)}", False),
    ],
)
def test_a_join_of_two_steps_that_both_run(text, is_wrong):
    both = "id: a, AGENT", "id: b, needs: [], AGENT"
    assert codes(*both, f"needs: [a, b], join: any, {say(text)}") == ["race"] * is_wrong


def test_an_edge_around_a_decision():
    first = "id: a, AGENT", f"needs: [{edge('a', BIG)}], {ask('ship, hold')}"
    after = edge("d", chose("ship"))
    assert codes(*first, f"needs: [a, {after}], join: any, POST") == ["race"]
    small = edge("a", f"{{ not: {BIG} }}")
    assert codes(*first, f"needs: [{small}, {after}], join: any, POST") == []


def test_an_else_that_takes_more_than_it_is_named_for():
    def steps(id):
        no = f"id: {id}, if: {check('steps.d.choice', 'neq', 'hire')}, {HI}"
        return (
            ask("hire, reject, later"),
            f"if: {chose('hire')}, {HI}",
            no,
            f"if: {chose('later')}, {HI}",
        )

    assert codes(*steps("tell-rejected")) == ["overlapping_routes"]
    assert codes(*steps("log")) == []


@pytest.mark.parametrize(
    ("text", "is_wrong"),
    [("It failed.", True), ("Have a look.", False), ("The broken link is gone.", False)],
)
def test_opposite_messages_under_one_guard(text, is_wrong):
    guard = f"if: {check('trigger.state', 'eq', 'healthy')}"
    found = codes(f"{guard}, {say('It is live.')}", f"{guard}, {say(text)}")
    assert found == ["overlapping_routes"] * is_wrong


def test_good_news_may_follow_bad():
    guard = f"if: {check('trigger.state', 'eq', 'failed')}"
    assert codes(f"{guard}, {say('It failed.')}", f"{guard}, {say('The rollback is done.')}") == []


@pytest.mark.parametrize(("branch", "expected"), [(0, ["empty_input"]), (1, [])])
def test_a_guard_on_another_branch(branch, expected):
    guard = check(f"'steps.p.branches[{branch}].status'", "eq", "succeeded")
    payload = "{ kind: post, text: '${steps.p.branches[1].output.text}' }"
    post = f"notify: {{ url: 'https://example.com/a', secret: wns_a, payload: {payload} }}"
    assert (
        codes("id: p, parallel: { branches: [{ AGENT }, { AGENT }] }", f"if: {guard}, {post}")
        == expected
    )


@pytest.mark.parametrize(
    ("value", "op", "is_wrong"),
    [
        ("x.rows.length", "gte", True),
        ("x.rows.length", "gt", False),
        ("x.rows.length }; return { ok: false", "gte", False),
        ("9 - x.rows.length", "gte", False),
    ],
)
def test_a_count_that_is_at_least_zero(value, op, is_wrong):
    source = (
        f"export default (i) => {{ const x = JSON.parse(i.x); if (x) return {{ n: {value} }} }}"
    )
    script = f"id: a, script.run: {{ input: {{ x: '${{trigger.x}}' }}, source: '{source}' }}"
    found = codes(script, f"if: {check('steps.a.n', op, 0)}, {HI}")
    assert found == ["guard_always_holds"] * is_wrong


REQUEST = (
    "notify: { url: 'https://example.com/a', secret: wns_a, payload: { job: '${trigger.job}' } }"
)
MINE = check("trigger.job", "eq", "'${trigger.job}'")


def test_a_wait_for_the_reply_to_a_skipped_request():
    wait = f"wait.event: {{ match: {MINE}, timeoutSeconds: 60 }}"
    assert codes("id: a, AGENT", f"if: {BIG}, {REQUEST}", wait) == ["missed_event"]
    assert codes("id: a, AGENT", f"needs: [{edge('a', BIG)}], {REQUEST}", wait) == []


def test_a_reply_that_starts_a_run():
    reply = check("trigger.kind", "eq", "reply")
    wait = f"wait.event: {{ match: {{ all: [{MINE}, {reply}] }}, timeoutSeconds: 60 }}"
    assert codes("id: a, AGENT", REQUEST, wait) == ["missed_event"]
    for more, severity in (("", "hint"), ("onError: continue, ", "warning")):
        found = findings("id: a, AGENT", REQUEST, more + wait)
        assert [each.severity for each in found if each.code == "missed_event"] == [severity]
    asked = edge("a", check("trigger.kind", "eq", "request"))
    assert codes("id: a, AGENT", f"needs: [{asked}], {REQUEST}", wait) == []


@pytest.mark.parametrize(
    ("option", "text", "is_wrong"),
    [
        ("approve", "It was not approved.", True),
        ("approve", "It was approved.", False),
        ("reject", "It was approved.", True),
        ("reject", "It was declined.", False),
        ("reject", "Try again when it is approved.", False),
        ("reject", "We have accepted another offer.", False),
        ("reject", "Only new receipts are accepted.", False),
        ("reject", "Sorry. Returns are accepted within 30 days.", False),
        ("approve", "Your request was declined.", True),
        ("approve", "Your card was declined. We extended the trial.", False),
    ],
)
def test_the_wrong_outcome_of_a_decision(option, text, is_wrong):
    found = codes(ask("approve, reject"), f"if: {chose(option)}, {say(text)}")
    assert found == ["false_report"] * is_wrong


@pytest.mark.parametrize(
    ("join", "text", "is_wrong"),
    [
        ("all", "It is paid.", False),
        ("all", "It is unpaid.", True),
        ("all", "You have two unpaid invoices left.", False),
        ("all", "Don't worry, it is paid.", False),
        ("all_done", "It is paid.", True),
        ("any_failed", "It was not paid.", False),
        ("all_done", "See the list of your paid invoices.", False),
        ("all_done", "Your invoice was paid.", True),
        ("any_failed", "Invoices are paid by card.", False),
    ],
)
def test_the_wrong_outcome_of_a_wait(join, text, is_wrong):
    match = check("trigger.payload.id", "eq", "'${trigger.id}'")
    source = "{ provider: stripe, event: invoice.paid }"
    wait = f"id: w, wait.event: {{ source: {source}, match: {match}, timeoutSeconds: 60 }}"
    assert codes(wait, f"needs: [w], join: {join}, {say(text)}") == ["false_report"] * is_wrong


def test_a_message_may_tell_of_something_else_than_its_guard():
    guard = f"if: {check('trigger.healthy', 'eq', 'false')}"
    assert codes(f"{guard}, {say('Switching over. The replica is healthy.')}") == []


@pytest.mark.parametrize(
    ("text", "is_wrong"),
    [
        ("Merged PR ${trigger.n}.", True),
        ("PR ${trigger.n} merged.", True),
        ("We have merged the fix.", True),
        ("It was merged into main.", True),
        ("It wasn't merged automatically.", False),
        ("PRs are merged on Fridays.", False),
        ("See all merged pull requests.", False),
        ("Merged PRs: ${trigger.n}", False),
        ("Total merged this month ${trigger.n}", False),
    ],
)
def test_only_a_statement_tells_of_a_write(text, is_wrong):
    assert codes(f"if: {BIG}, MERGE", say(text)) == ["false_report"] * is_wrong


def test_unlike_steps_may_have_thresholds_of_their_own():
    large = f"if: {check('trigger.n', 'gte', 50)}, {HI}"
    assert codes(large, f"if: {check('trigger.n', 'lt', 1000)}, {TICKET}") == []
    assert codes(large, f"if: {check('trigger.n', 'lte', 50)}, {TICKET}") == ["overlapping_routes"]


def test_an_id_that_only_begins_like_an_option():
    guard = f"if: {chose('ship')}"
    assert codes(ask("ship, hold"), f"{guard}, MERGE", f"id: tell-holders, {guard}, {HI}") == []


@pytest.mark.parametrize(("yes", "expected"), [("order", ["unrouted_value"]), ("approve", [])])
def test_a_deed_that_only_its_refusal_leads_to(yes, expected):
    assert codes(ask(f"{yes}, skip"), f"if: {chose('skip')}, POST") == expected


FLAG = "id: a, " + SCRIPT % "export default () => ({ ok: Math.random() > 0.5 })"


def test_a_merge_on_bad_news():
    bad = f"if: {check('steps.a.ok', 'eq', 'false')}"
    assert codes(FLAG, f"{bad}, MERGE") == ["gate_fails_open"]
    assert codes(FLAG, f"{bad}, {TICKET}") == []
    assert codes(FLAG.replace("ok", "done"), f"{bad.replace('ok', 'done')}, MERGE") == []


def test_a_message_may_just_report_a_check():
    assert codes(FLAG, HI) == []
    assert codes(FLAG, "MERGE") == ["choice_gates_nothing"]


def test_a_label_that_is_no_verdict():
    prompt = "Start with TYPE: feat or TYPE: fix."
    assert codes(f"agent.run: {{ profile: p, prompt: '{prompt}' }}", "MERGE") == []


@pytest.mark.parametrize(("value", "expected"), [("true", ["gate_fails_open"]), ("false", [])])
def test_a_loop_that_repeats_good_work(value, expected):
    back = edge("a", check("steps.a.ok", "eq", value))
    assert codes(f"id: w, needs: [{back}], AGENT", FLAG) == expected


def test_a_message_beside_the_write_that_it_tells_of():
    first = "id: a, AGENT", "id: m, MERGE"
    assert codes(*first, f"needs: [a], {say('It is merged.')}") == ["false_report"]
    assert codes(*first, f"needs: [m], {say('It is merged.')}") == []
    assert codes(*first, f"needs: [a], {say('It is being merged.')}") == []


def test_a_cursor_that_moves_beside_the_write():
    look = "id: a, " + SCRIPT % (STATE + '({ next: await state.get("k") })')
    send = f"id: b, needs: [{edge('a', check('steps.a.next', 'truthy'))}], POST"
    code = STATE.replace("()", "(i)") + '{ await state.set("k", i.next); return {} }'
    store = f"script.run: {{ input: {{ next: '${{steps.a.next}}' }}, source: '{code}' }}"
    assert codes(look, send, f"needs: [a], {store}") == ["false_report"]
    assert codes(look, send, f"needs: [b], {store}") == []


def test_a_query_that_nothing_reads():
    query = "id: a, integration.invoke: { path: github.issues.search, input: { q: bug } }"
    assert codes(query, HI) == ["unused_result"]
    assert codes(query, HI, f"needs: [a], join: any_failed, {HI}") == []
    assert codes(query, say("${steps.a.total_count}")) == []
