"""Handlers that miss their failure, waits that take any delivery, and `index` for `item`."""

import textwrap

import pytest

from support import found

LOOSE = "uncorrelated_wait"
WORK = "agent.run: { profile: p, prompt: Go. }"
SAY = "integration.invoke: { path: slack.post_message, input: { channel: C1, text: '%s' } }"
MINE = "{ path: trigger.job, op: eq, value: '${trigger.job}' }"
DONE = "{ path: trigger.kind, op: eq, value: done }"


def codes(*steps):
    return [code for code, _ in found("do:\n" + "\n".join(f"- {{ {each} }}" for each in steps))]


def wait(match, more=""):
    return f"id: w, {more} wait.event: {{ match: {match}, timeoutSeconds: 60 }}"


@pytest.mark.parametrize(
    ("edges", "expected"),
    [
        ("needs: [a, b], join: any_failed", []),
        ("needs: [a, b]", ["error_of_success"]),
        ("needs: [b], join: any_failed", ["error_of_success"]),
    ],
)
def test_a_choice_between_errors(edges, expected):
    alarm = SAY % "${default(steps.a.error, steps.b.error)}"
    assert codes(f"id: a, {WORK}", f"id: b, {WORK}", f"{edges}, {alarm}") == expected


def test_a_handler_with_one_need_that_absorbs_its_failure():
    steps = f"id: a, {WORK}", f"id: b, onError: continue, {WORK}"
    assert codes(*steps, f"needs: [a, b], join: any_failed, {WORK}") == ["join_never_releases"]
    assert codes(*steps, f"needs: [a], join: any_failed, {WORK}") == []


def test_a_handler_may_watch_only_the_step_above_it():
    fork = f"id: a, {WORK}", f"id: b, needs: [a], {WORK}", f"id: c, needs: [a], {WORK}"
    assert codes(*fork, f"join: any_failed, {WORK}") == []


@pytest.mark.parametrize(
    ("kind", "more", "expected"),
    [
        ("form.signed", "", ["error_of_success"]),
        ("form.signed", "onError: continue,", []),
        ("result", "", []),
    ],
)
def test_a_test_for_a_timeout_that_fails_the_run(kind, more, expected):
    match = f"{{ all: [{MINE}, {DONE.replace('done', kind)}] }}"
    late = f"if: {{ path: steps.w.status, op: eq, value: failed }}, {WORK}"
    assert codes(wait(match, more), late) == expected


def test_a_report_of_a_timeout_that_fails_the_run():
    report = SAY % "${default(steps.w.error, steps.w.result)}"
    assert codes(wait(MINE), report) == ["error_of_success"]
    assert codes(wait(MINE, "onError: continue,"), report) == []
    assert codes(wait(MINE), report, f"needs: [w], join: any_failed, {WORK}") == []


@pytest.mark.parametrize(
    ("match", "is_wrong"),
    [
        (f"{{ all: [{MINE}, {DONE}] }}", False),
        (f"{{ any: [{MINE}, {MINE.replace('path: trigger.job', 'path: trigger.old')}] }}", False),
        (f"{{ any: [{MINE}, {DONE}] }}", True),
        (f"{{ any: [{MINE}, {DONE.replace('done', 'cancel_all')}] }}", False),
        (MINE.replace("eq", "neq"), True),
    ],
)
def test_a_match_must_need_the_value_of_its_run(match, is_wrong):
    assert codes(wait(match)) == ["uncorrelated_wait"] * is_wrong


@pytest.mark.parametrize(
    ("inputs", "is_wrong"),
    [
        ("ticketId: '${index}', note: '${item.note}'", True),
        ("note: 'About ${index}'", True),
        ("ticketId: '${item.id}', rank: '${index}'", False),
        ("page_number: '${index}'", False),
    ],
)
def test_a_position_in_place_of_the_element(inputs, is_wrong):
    call = f"integration.invoke: {{ path: desk.add, input: {{ {inputs} }} }}"
    loop = f"foreach: {{ items: '${{trigger.rows}}', do: {{ {call} }} }}"
    assert codes(loop) == ["unused_item"] * is_wrong


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        (f"if: {DONE}, {SAY % 'Hi'}", []),
        (SAY % "${trigger.job}", []),
        (f"if: {DONE}, agent.run: {{ profile: p, prompt: '${{trigger.job_id}}' }}", [LOOSE]),
        (f"if: {DONE}, agent.run: {{ profile: p, prompt: '${{trigger.reason}}' }}", []),
        ("agent.run: { profile: p, prompt: '${trigger.job_id}' }", []),
    ],
)
def test_a_fixed_match_on_a_body_that_has_an_id(before, expected):
    assert codes(before, wait(DONE)) == expected


@pytest.mark.parametrize(("combinator", "expected"), [("all", []), ("any", [LOOSE])])
def test_an_answer_in_the_same_channel(combinator, expected):
    tie = "{ path: trigger.payload.item.%s, op: eq, value: '${trigger.transport.handle.%s}' }"
    decision = f"""decision: {{
        title: Ship it?, options: [ship, hold],
        notify: [{{
          path: slack.post_message, input: {{ channel: C1, text: Ship it? }},
          handle: {{ ts: ts, channel: channel }} }}],
        resolve: {{
          provider: slack, event: slack.reaction_added,
          match: {{ {combinator}: [{tie % ("ts", "ts")}, {tie % ("channel", "channel")}] }},
          answer: {{ from: trigger.payload.reaction, map: {{ rocket: ship, x: hold }} }},
          actor: trigger.payload.user, approvers: [U01] }} }}"""
    ship = f"if: {{ path: steps.d.choice, op: eq, value: ship }}, {WORK}"
    assert codes(f"id: d, {decision}", ship) == expected


@pytest.mark.parametrize(
    ("delivered", "own", "expected"),
    [
        ("id", "id", []),
        ("customer", "customer", []),
        ("id", "metadata.original", []),
        ("id", "customer", ["impossible_comparison"]),
        ("customer", "id", ["impossible_comparison"]),
    ],
)
def test_a_match_of_two_kinds_of_id(delivered, own, expected):
    text = f"""
    on: {{ provider_event: {{ connection: stripe, event: invoice.payment_failed }} }}
    do:
      - wait.event:
          source: {{ provider: stripe, event: invoice.paid }}
          match:
            {{ path: trigger.payload.{delivered}, op: eq, value: "${{trigger.payload.{own}}}" }}
          timeoutSeconds: 60
    """
    assert [code for code, _ in found(textwrap.dedent(text))] == expected


@pytest.mark.parametrize(
    ("to", "text", "expected"),
    [
        ("item.phone", "item.time", []),
        ("item.phone", "trigger.rows[0].winner", []),
        ("trigger.others[0].phone", "item.time", []),
        ("trigger.rows[0].phone", "item.time", ["unused_item"]),
    ],
)
def test_one_element_for_each_item(to, text, expected):
    given = f"{{ to: '${{{to}}}', body: 'See ${{{text}}}' }}"
    send = f"integration.invoke: {{ path: sms.send, input: {given} }}"
    assert codes(f"foreach: {{ items: '${{trigger.rows}}', do: {{ {send} }} }}") == expected


def test_a_wait_may_match_its_own_tenant():
    tenant = "{ path: trigger.tenant_id, op: eq, value: '${trigger.tenant_id}' }"
    assert codes(wait(f"{{ any: [{MINE}, {tenant}] }}")) == []
