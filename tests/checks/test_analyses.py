"""The general analyses of `validate`: scripts' values, state, repeats, events and limits."""

import json

import pytest

from support import compiled, found

POST = "integration.invoke: { path: slack.post_message, input: { channel: C1, text: %s } }"
DEPLOY = 'notify: { url: "https://ci.example.com/deploy", secret: wns_ci }'
ROWS = "export default () => ({ rows: [{ key: 'a', size: 1, level: 1 ? 'low' : 'high' }], n: 2 })"
STATE = 'import * as state from "../state.mjs"; export default async (input: any) => { %s }'


def steps(*entries, on=None):
    trigger = f"on: {{ provider_event: {{ {on} }} }}\n" if on else ""
    return trigger + "do:\n" + "\n".join(f"- {{ {each} }}" for each in entries)


def script(source, given=None, **keys):
    return "script.run: " + json.dumps(
        {"source": source, **({"input": given} if given else {}), **keys}
    )


def codes(text, **settings):
    return [code for code, _ in found(text, **settings)]


def fed(body):
    reader = f"export default (input: any) => {{ const rows = JSON.parse(input.rows); {body} }}"
    given = {"rows": "${steps.a.rows}", "n": "${steps.a.n}", "m": "${steps.a.rows[0].size}"}
    return f"id: a, {script(ROWS)}", f"id: b, {script(reader, given)}"


@pytest.mark.parametrize(
    ("body", "code", "marked"),
    [
        ("return rows.map((r) => r.name)", "unknown_field", "name"),
        ("for (const { kee } of rows) console.log(kee)", "unknown_field", "kee"),
        ("return rows.filter((r) => r.size).lenght", "unknown_field", "lenght"),
        ("const f = (r) => r.name; return rows.map(f)", "unknown_field", "name"),
        ("return rows[0].level === 'hi'", "impossible_comparison", "'hi'"),
        ("return rows.some((r) => r.size === '1')", "impossible_comparison", "'1'"),
        ("switch (rows[0].level) { case 'mid': return 1 }", "impossible_comparison", "'mid'"),
        ("return input.n > input.m", "wrong_input_type", "input.n > input.m"),
    ],
)
def test_a_value_is_checked_inside_the_script_that_gets_it(body, code, marked):
    assert found(steps(*fed(body))) == [(code, marked)]


@pytest.mark.parametrize(
    "body",
    [
        "return rows.map((r) => r.key + r.size)",
        "for (const r of rows) r.name = r.key; return rows[0].name",
        "rows.push({ name: 1 }); return rows[0].name",
        "return rows.map((r) => r.name ?? r.key)",
        "return rows.map((r) => ({ name: r.key })).map((r) => r.name)",
        "return rows.reduce((sum, r) => sum.total + r.size, { total: 0 })",
        "return rows[0].level === 'hi' || rows[0].level === 'high'",
        "return Number(input.n) > Number(input.m)",
    ],
)
def test_sound_uses_of_a_value(body):
    assert found(steps(*fed(body))) == []


@pytest.mark.parametrize(("field", "wrong"), [("key", False), ("name", True)])
def test_a_type_is_carried_through_a_script_into_item(field, wrong):
    each = POST % f'"${{item.{field}}}"'
    loop = f'foreach: {{ items: "${{steps.b.big}}", do: {{ {each} }} }}'
    text = steps(*fed("return { big: rows.filter((r) => r.size > 1) }"), loop)
    assert found(text) == [("unknown_field", field)] * wrong


@pytest.mark.parametrize(
    ("prompt", "code", "expected"),
    [
        ("End with VERDICT: pass or VERDICT: fail.", "t.includes('VERDICT: pass')", []),
        (
            "End with VERDICT: pass or VERDICT: fail.",
            "t.includes('VERDICT: ok')",
            ["unasked_verdict"],
        ),
        ("End with SCORE: and a number.", "t.match(/RATING: (.)/)", ["unasked_verdict"]),
        ("End with SCORE: and a number.", "t.match(/SCORE: (.)/)", []),
        ("End with SAFE or UNSAFE.", "t.includes('SAFE')", ["ambiguous_verdict"]),
        ('Reply {"kind": "bug" | "idea"}', "JSON.parse(t).kind === 'bug'", []),
        ('Reply {"kind": "bug" | "idea"}', "JSON.parse(t.slice(1)).category", ["unasked_verdict"]),
        ('Reply {"kind": "bug" | "idea"}', "JSON.parse(t).kind === 'defect'", ["unasked_verdict"]),
    ],
)
def test_a_script_looks_for_what_the_prompt_asks_for(prompt, code, expected):
    agent = f"id: a, agent.run: {{ profile: p, prompt: {json.dumps(prompt)} }}"
    reader = script(f"export default ({{ t }}: any) => {code}", {"t": "${steps.a.text}"})
    assert codes(steps(agent, reader)) == expected


@pytest.mark.parametrize(("value", "wrong"), [("'#' + 7", True), ("'' + 7", False)])
def test_text_with_signs_in_it_is_no_number(value, wrong):
    call = '{ path: github.pulls.get, input: { owner: a, repo: b, pull_number: "${steps.a.n}" } }'
    source = script(f"export default () => ({{ n: {value} }})")
    assert (
        codes(steps(f"id: a, {source}", f"integration.invoke: {call}"))
        == ["mismatched_input"] * wrong
    )


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("await state.set('a', 1); return { x: await state.get('a') }", []),
        ("await state.set('b', 1); return { x: await state.get('a') }", ["state_never_written"]),
        ("return { x: await state.get('cursor') }", ["state_never_written"]),
        ("return { x: await state.get('paused') }", []),
        ("const k = 'seen:' + input.id; return { x: await state.set(k, 1) }", ["state_only_grows"]),
        ("return { x: await state.set('n:' + input.repo, 1) }", []),
        (
            "await state.delete('s:0'); await state.set('s:' + input.id, 1); return {x:1}",
            [],
        ),
    ],
)
def test_the_table_of_state_keys(body, expected):
    source = script(STATE % body, {"id": "${trigger.id}", "repo": "${trigger.repo}"})
    assert codes(steps(f"id: a, {source}", POST % '"${steps.a.x}"')) == expected


@pytest.mark.parametrize(
    ("tool", "given", "repeats"),
    [
        ("stripe.refunds.create", "chargeId: c", True),
        ("stripe.refunds.create", "chargeId: c, idempotencyKey: k", False),
        ("gmail.send", "to: a@example.com, subject: s, body: b", True),
        ("github.issues.create", "owner: a, repo: b, title: t", True),
        ("github.pulls.merge", "owner: a, repo: b, pull_number: 1", False),
        ("github.pulls.get", "owner: a, repo: b, pull_number: 1", False),
        ("slack.post_message", "channel: C1, text: t", False),
    ],
)
def test_what_a_retry_repeats(tool, given, repeats):
    call = (
        f"retry: {{ maxAttempts: 2 }}, integration.invoke: {{ path: {tool}, input: {{ {given} }} }}"
    )
    assert found(steps(call)) == [("repeated_write", "retry")] * repeats


@pytest.mark.parametrize(
    ("event", "step"),
    [
        ("pull_request, actions: [closed]", DEPLOY),
        ("pull_request, actions: [closed]", POST % "Merged!"),
        ("workflow_run, actions: [completed]", POST % "The build failed"),
        ("pull_request_review, actions: [submitted]", DEPLOY),
        ("push", DEPLOY),
        (
            "issue_comment",
            "agent.run: { profile: p, prompt: Go, connections: [github], "
            'source: { repo: a/b, pr: "${trigger.payload.issue.number}" } }',
        ),
    ],
)
def test_an_event_with_several_outcomes_until_its_help_is_followed(event, step):
    on = f"connection: github, event: {event}"
    (finding,) = compiled(steps(step, on=on)).problems
    assert finding.code == "misread_event"
    assert found(steps(step, on=f"{on}, when: {finding.help.split('`')[-2]}")) == []


def test_an_event_may_be_wanted_for_all_of_its_outcomes():
    on = "connection: github, event: pull_request, actions: [closed]"
    assert found(steps(POST % "One fewer is open", on=on)) == []
    assert found(steps(POST % '"Merged: ${trigger.payload.pull_request.merged}"', on=on)) == []


def test_a_field_that_is_often_absent():
    on = "connection: slack, event: slack.message, when: %s"
    test = "{ path: trigger.payload.bot_id, op: %s, value: B1 }"
    assert found(steps(DEPLOY, on=on % (test % "neq"))) == [("misread_event", "neq")]
    assert found(steps(DEPLOY, on=on % f"{{ not: {test % 'eq'} }}")) == []
    on = "connection: github, event: issues"
    assert codes(steps(POST % '"${trigger.payload.issue.body}"', on=on)) == ["misread_event"]
    assert codes(steps(POST % '"New: ${trigger.payload.issue.body}"', on=on)) == []


def test_a_field_of_one_sub_action_in_a_write():
    on = "connection: github, event: issues, actions: [opened, labeled]"
    post = POST % '"Now ${trigger.payload.label.name}"'
    assert codes(steps(post, on=on)) == ["not_in_every_trigger"]
    guard = "if: { path: trigger.payload.action, op: eq, value: labeled }"
    assert found(steps(f"{guard}, {post}", on=on), hints=True) == []


@pytest.mark.parametrize(("more", "expected"), [("", ["tool_limit"]), (", page: 2", [])])
def test_searching_one_page(more, expected):
    source = f"""import {{ HubClient }} from "../hub.mjs"; export default async () => {{
        const {{ result }} = await HubClient.fromEnv().tools.invoke("github.pulls.listFiles",
            {{ owner: "a", repo: "b", pull_number: 1{more} }});
        return result.some((file) => file.filename === "NEWS.md") }}"""
    assert codes(steps(script(source, connections=["github"]))) == expected


@pytest.mark.parametrize(("length", "expected"), [(300, ["tool_limit"]), (200, [])])
def test_a_text_that_may_be_too_long(length, expected):
    given = f'owner: a, repo: b, title: "${{truncate(trigger.title, {length})}}"'
    assert (
        codes(steps(f"integration.invoke: {{ path: github.issues.create, input: {{ {given} }} }}"))
        == expected
    )


@pytest.mark.parametrize(
    ("event", "right", "wrong", "origin"),
    [
        ("stripe, event: invoice.paid", "amount_paid", "amount", "Stripe's description"),
        ("slack, event: slack.reaction_added", "item.channel", "channel", "Slack's description"),
        ("github, event: push", "ref", "branch", "GitHub's description"),
    ],
)
def test_a_miss_in_a_payload_says_what_it_rests_on(event, right, wrong, origin):
    step = 'agent.run: { profile: p, prompt: "Of ${trigger.payload.%s}" }'
    assert found(steps(step % right, on=f"connection: {event}")) == []
    (finding,) = compiled(steps(step % wrong, on=f"connection: {event}")).problems
    assert finding.message.endswith(f", according to {origin}")


def test_a_miss_that_is_sure_names_no_origin():
    text = steps("id: a, decision: { title: T, options: [x, y] }", POST % '"${steps.a.text}"')
    assert "according to" not in compiled(text).problems[0].message


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("const a = i.map((x) => ({ id: x.id })); return a.map((x) => x.key)", ["unknown_field"]),
        ("let t = 'low'; if (i) t = 'high'; return t === 'hi'", ["impossible_comparison"]),
        ("const MODE = 'prod'; return MODE === 'dev'", []),
        ("const o = { a: 1 }; const f = (x, k) => { x[k] = 1 }; f(o, 'b'); return o.b", []),
        ("const o = { a: 1 }; o[i.k] = 2; return o.b", []),
        ("const o = { a: 1, ...i }; return o.b", []),
        ("const m = 'a b'.split(' '); return m.at(0).trim().length", []),
    ],
)
def test_the_values_that_a_script_makes(body, expected):
    assert codes(steps(script(f"export default (i?: any) => {{ {body} }}"))) == expected


@pytest.mark.parametrize(("more", "expected"), [("", ["work_not_pushed"]), (", push: true", [])])
def test_a_pull_request_needs_a_push_whatever_the_prompt_says(more, expected):
    agent = f"agent.run: {{ profile: p, prompt: Fix it on fix/a, source: {{ repo: a/b{more} }} }}"
    given = "{ owner: a, repo: b, title: t, head: fix/a, base: main }"
    call = f"integration.invoke: {{ path: github.pulls.create, input: {given} }}"
    assert codes(steps(agent, call)) == expected


@pytest.mark.parametrize(("more", "expected"), [("", ["not_checked_out"]), (", ref: x", [])])
def test_a_verdict_on_a_pull_request_needs_its_code(more, expected):
    agent = f"id: a, agent.run: {{ profile: p, prompt: Say OK., source: {{ repo: a/b{more} }} }}"
    post = "if: { path: steps.a.text, op: contains, value: OK }, " + POST % "Fine"
    on = "connection: github, event: pull_request, actions: [opened]"
    assert codes(steps(agent, post, on=on)) == expected
