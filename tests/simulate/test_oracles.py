"""What `simulate` reports, and what it must not blame on the workflow."""
# ruff: noqa: E501

import pytest

from simulate.simulating import ISSUE, MAIL, findings, only_finding, script, simulated
from support import workflow
from tangle_lang import api
from tangle_lang.cli.manual import example_of
from tangle_lang.diagnostics.registry import codes_in, rule_named

TITLE = '{ title: "${trigger.payload.issue.title}" }'
LABELS = '{ labels: "${trigger.payload.issue.labels}" }'
BODY = '{ issue: "${trigger.payload.issue}" }'
AGENT = "- id: ask\n  agent.run: { profile: p, prompt: Answer in JSON with a category. }\n"
ANSWER = '{ text: "${steps.ask.text}" }'
LIST = "- id: list\n  onError: continue\n  integration.invoke: { path: acme.orders.list }\n"
POST = "- integration.invoke: { path: slack.post_message, input: { channel: C1, text: '%s' } }\n"


@pytest.mark.parametrize("code", sorted(codes_in("simulate")))
def test_a_rules_example_has_its_finding_until_it_is_fixed(code):
    faulty, fixed = map(workflow, example_of(rule_named(code)))
    (found,) = api.simulate(faulty)["diagnostics"]
    assert (found["code"], bool(found["help"]), "scenario" in found) == (code, True, True)
    assert api.simulate(fixed)["diagnostics"] == []
    assert [each for each in api.validate(fixed) if each.severity != "hint"] == []


@pytest.mark.parametrize(
    ("before", "given", "line", "cause"),
    [
        (
            "",
            TITLE,
            "return new RegExp(input.title).source;",
            "`trigger.payload.issue.title` holds",
        ),
        ("", TITLE, "return btoa(input.title);", "holds letters of other alphabets"),
        ("", LABELS, "return JSON.parse(input.labels)[0].name;", "issue.labels` is empty"),
        ("", BODY, "return JSON.parse(input.issue).body.trim();", "issue.body` is null"),
        (AGENT, ANSWER, "return JSON.parse(input.text).category;", "its JSON"),
        (LIST, '{ a: "${steps.list.rows}" }', "return JSON.parse(input.a).length;", "`list` fails"),
    ],
)
def test_a_throw_is_shrunk_to_its_one_cause(before, given, line, cause):
    found, marked, run = only_finding(before + script("s", line, given), ISSUE)
    assert (found["code"], marked) == ("script_throws", line)
    assert cause in found["message"].partition(", when ")[2]
    assert " and " not in found["message"].partition(", when ")[2].replace("sign and", "")
    assert run["error"]["code"] == "SCRIPT_FAILED"


def test_a_throw_behind_a_threshold_is_reached():
    body = "if (Number(input.n) === 4096) {\n  const all = {};\n  return all.rows.length;\n}"
    steps = script("s", body + "\nreturn 0;", '{ n: "${trigger.payload.issue.comments}" }')
    result = simulated(steps, ISSUE)
    assert result["workflows"][0]["scriptLines"] == {"total": 4, "missed": []}


@pytest.mark.parametrize(
    ("before", "given", "body"),
    [
        ("", TITLE, 'if (input.title.includes(\'"\')) throw new TypeError("no quotes");'),
        ("", LABELS, "return JSON.parse(input.labels)[0]?.name ?? null;"),
        (AGENT, ANSWER, "try { return JSON.parse(input.text).a; } catch { return null; }"),
        (AGENT, ANSWER, r"return JSON.parse(input.text.match(/\{[\s\S]*\}/)[0]).category;"),
        ("", "{}", 'await Promise.all(["a", "b"].map((key) => state.set(key, 1)));'),
    ],
)
def test_sound_scripts_raise_nothing(before, given, body):
    assert findings(before + script("s", body, given), ISSUE) == []


def test_an_answer_that_lacks_what_a_pattern_looks_for_is_tried():
    step = script("s", r"return Number(/SCORE: (\d+)/.exec(input.text)[1]);", ANSWER)
    assert "lacks what the script looks for" in only_finding(AGENT + step)[0]["message"]


def test_a_failure_that_the_workflow_handles_is_left_alone():
    step = script("s", "return JSON.parse(input.text).a;", ANSWER, "  onError: continue\n")
    assert findings(AGENT + step) == []


@pytest.mark.parametrize(
    ("given", "body"),
    [
        ('{ ref: "${trigger.ticket}" }', 'return input.ref.split("/")[3].trim();'),
        (
            "{}",
            'const r = await HubClient.fromEnv().tools.invoke("github.repos.get", { owner: "a", repo: "b" });\nreturn r.result.name.split("/")[3].trim();',
        ),
    ],
)
def test_a_throw_on_guessed_data_is_told_and_not_blamed(given, body):
    result = simulated(script("s", body, given) + f"- {MAIL}\n")
    (summary,) = result["workflows"]
    assert result["diagnostics"] == []
    assert summary["notJudged"][0].startswith("`s`, on data that is only a guess: this throws")
    assert all(each["reached"] for each in summary["steps"].values())


def test_a_script_that_cannot_run_is_told():
    source = 'import { Sandbox } from "../sdk.mjs"; export default () => new Sandbox().create();'
    result = simulated(f"- id: s\n  script.run: {{ source: '{source}' }}\n")
    assert result["workflows"][0]["notRun"] == ["`s`: it starts real sandboxes"]


def test_an_average_of_no_items_is_sent_as_nan():
    body = "const all = JSON.parse(input.labels);\nreturn { text: 'Mean ' + all.reduce((n, each) => n + each.name.length, 0) / all.length };"
    found, _, run = only_finding(script("s", body, LABELS) + POST % "${steps.s.text}", ISSUE)
    assert (found["code"], "is empty" in found["message"]) == ("bad_write", True)
    assert list(run["steps"].values())[1]["calls"][0]["input"]["input"]["text"] == "Mean NaN"


def test_a_field_that_is_empty_in_every_trial_is_reported_and_one_that_is_sometimes_is_not():
    always = script("s", "const all = { a: 'x' };\nreturn { text: all['b' + 1] ?? '' };")
    assert findings(always + POST % "${steps.s.text}") == [("bad_write", "warning")]
    body = "return { text: input.title.includes('urgent') ? '' : 'calm' };"
    assert findings(script("s", body, TITLE) + POST % "${steps.s.text}", ISSUE) == []


@pytest.mark.parametrize(("key", "count"), [('"a"', 0), ("String(Math.random())", 1)])
def test_a_repeat_is_safe_only_with_the_same_key(key, count):
    body = f"""const send = () => HubClient.fromEnv().tools.invoke("gmail.send",
      {{ to: "a@example.com", subject: "s", body: "b", idempotencyKey: {key} }});
    await send().catch(send);"""
    assert findings(script("s", body)) == [("sent_twice", "warning")] * count


def test_a_script_that_fetches_runs_on_a_made_up_response():
    body = 'const rates = await (await fetch("https://api.example.com/rates")).json();\nreturn rates.usd > 2;'
    step = script("s", body).replace(
        "    input", "    egress: { allowDomains: [api.example.com] }\n    input"
    )
    (summary,) = simulated(step)["workflows"]
    assert (summary["scriptLines"], summary["notRun"]) == ({"total": 2, "missed": []}, [])


@pytest.mark.parametrize(
    ("when", "throws"),
    [
        ("{ path: trigger.payload.issue.state, op: eq, value: open }", True),
        ("{ path: trigger.payload.sender.login, op: eq, value: importer }", False),
    ],
)
def test_a_title_that_anyone_writes_need_not_match(when, throws):
    given = '{ title: "${trigger.payload.issue.title}", n: "${trigger.payload.issue.number}" }'
    steps = script("s", "return { key: input.title.match(/ABC-(\\d+)/)[1], n: input.n };", given)
    head = ISSUE.replace("[opened]", f"[opened], when: {when}")
    assert findings(steps, head) == [("script_throws", "warning")] * throws


@pytest.mark.parametrize(
    ("tool", "sum", "is_bad"),
    [
        ("stripe.refunds.create", "500 - 900", True),
        ("stripe.refunds.create", "900 - 500", False),
        ("stripe.invoice_items.create", "500 - 900", False),
        ("stripe.refunds.create", "Number(input.paid) - 1e9", False),  # We made `paid` up.
    ],
)
def test_a_negative_payment(tool, sum, is_bad):
    given = '{ paid: "${trigger.paid}" }' if "input" in sum else "{}"
    pay = f'- integration.invoke: {{ path: {tool}, input: {{ amount: "${{steps.s.cents}}" }} }}\n'
    steps = script("s", f"return {{ cents: {sum} }};", given) + pay
    assert findings(steps) == [("bad_write", "warning")] * is_bad
