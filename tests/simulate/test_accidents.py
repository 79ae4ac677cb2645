"""Which errors and debris are the script's own, though its data is a guess."""
# ruff: noqa: E501

import pytest

from simulate.simulating import ISSUE, findings, only_finding, script, simulated

LEAD = '{ lead: "${trigger.lead}" }'
PARSED = "const lead = JSON.parse(input.lead);\n"
FILES = 'const { emitFile, readArtifact } = await import("../artifacts.mjs");\n'
POST = "- integration.invoke: { path: slack.post_message, input: { channel: C1, text: '${steps.s.text}' } }\n"
THROWS = [("script_throws", "warning")]


@pytest.mark.parametrize(
    "line",
    [
        'return new Date(lead.at).toLocaleString("en", { timeZone: "Europe/Londen" });',
        'return new URL("crm.example.com/leads") + lead.id;',
        'return (await import("node:crypto")).createHash("sha265").update(lead.id);',
        'return new Intl.NumberFormat("en", { style: "currency" }).format(lead.price);',
        "const reply = new Response(lead.id); await reply.text(); return await reply.text();",
        "return lead.createdAt.getTime();",
        "return { n: 1n, id: lead.id };",
    ],
)
def test_an_error_that_no_data_explains_is_blamed(line):
    found, marked, run = only_finding(script("s", PARSED + line, LEAD))
    assert (found["code"], run["status"]) == ("script_throws", "failed")
    assert marked in (line, "source: |")


@pytest.mark.parametrize(
    "body",
    [
        'return new Date().toLocaleString("en", { timeZone: lead.zone });',
        'const url = new URL(lead.site); return lead.site === "none" ? null : url;',
        'const at = typeof lead.count === "string" ? new Date(lead.count) : lead.count; return at.getTime();',
        "return lead.count.padStart(9);",
        'class Refusal extends TypeError {}\nthrow new Refusal("no");',
        'class Refusal extends TypeError { constructor() {\nsuper("no");\n} }\nthrow new Refusal();',
        'void state.set("last", lead.id);',
    ],
)
def test_an_error_that_is_meant_or_that_a_guess_may_cause_is_not(body):
    assert findings(script("s", PARSED + body, LEAD)) == []


@pytest.mark.parametrize(
    ("ref", "expected"), [("input.file", THROWS), ("JSON.parse(input.file)", [])]
)
def test_an_artifacts_ref_arrives_as_text(ref, expected):
    make = script("make", FILES + 'return { file: await emitFile("a.txt", input.lead) };', LEAD)
    read = f"{FILES}return (await readArtifact({ref})).text();"
    assert findings(make + script("use", read, '{ file: "${steps.make.file}" }')) == expected


def test_a_file_for_each_item_passes_the_limit_of_a_run():
    body = FILES + 'for (const each of JSON.parse(input.all)) await emitFile(each.id, "a");'
    steps = script("s", body, '{ all: "${trigger.payload.commits}" }')
    found, _, _ = only_finding(
        steps, "on: { provider_event: { connection: github, event: push } }\n"
    )
    assert found["message"].endswith("20 artifacts, when `trigger.payload.commits` has 25 items")


def test_a_script_that_never_returns_is_told():
    result = simulated(script("s", 'throw new Error("not today");'))
    assert result["diagnostics"] == []
    told = "`s` failed in every trial, first with: Error: not today"
    assert result["workflows"][0]["notJudged"] == [told]


@pytest.mark.parametrize(
    ("path", "body", "problem"),
    [
        ('"a"', """'{"title":"' + input.title + '"}'""", "is not valid JSON, when"),
        ('JSON.parse("{}").id', '"a"', "is sent with `undefined` in it"),
        ('"a"', "JSON.stringify({ title: input.title })", None),
        ('"a"', 'JSON.stringify({ a: 1 }) + "\\n" + JSON.stringify({ title: input.title })', None),
    ],
)
def test_what_a_script_posts(path, body, problem):
    post = f'await fetch("https://api.example.com/" + {path}, {{ method: "POST", body: {body} }});'
    step = script("s", post, '{ title: "${trigger.payload.issue.title}" }')
    step = step.replace("    input", "    egress: { allowDomains: [api.example.com] }\n    input")
    messages = [each["message"] for each in simulated(step, ISSUE)["diagnostics"]]
    assert [problem in each for each in messages] == [True] * bool(problem)


def test_a_map_in_a_message_is_never_the_datas_fault():
    body = PARSED + 'const all = [new Map([[lead.id, 1]])];\nreturn { text: all.join(", ") };'
    assert findings(script("s", body, LEAD) + POST) == [("bad_write", "warning")]
