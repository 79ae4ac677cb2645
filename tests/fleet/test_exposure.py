"""`outside-text = false` fails on each way by which outside text can reach a call."""

import pytest

from fleet.fleets import HOOK, MEMBERS, call, comment, flow, github, on, project, says, script
from tangle_lang import api

RULE = '[[require]]\nname = "clean"\npush = true\noutside-text = false\nfiles = ["fix.yml"]\n'
DAILY = "schedule: { cron: '0 6 * * *', timezone: UTC }"
BODY = "${trigger.payload.issue.body}"
OPENED = on("issues", "actions: [opened]")
COMMENTERS = MEMBERS.replace("issue.", "comment.")
ADA = "{ path: trigger.payload.sender.login, op: eq, value: ada }"
BUGS = says("bug", "issue.labels[].name").replace("'bug'", "bug")
OURS = on("issues", "actions: [opened]", f"when: {MEMBERS}")
GATE = "id: gate, decision: { title: '" + BODY + "', options: [go, stop], timeout: 1d }"
HISTORY = "id: s, " + call("slack.conversations.history", channel="C1")
CHILD = "id: s, workflow.run: { workflow: wf_child }"


def push(prompt="Tidy up", also="", source=""):
    where = f"source: {{ repo: acme/api, {source}push: true }}"
    return f"agent.run: {{ profile: p, {also}{where}, prompt: '{prompt}' }}"


def reads(path):
    return push(f"${{trigger.payload.{path}}}")


def stores(key, text=BODY):
    code = f'await state.set("{key}", input.text);'
    return script(code, f"{{ text: '{text}' }}").replace(
        "import {", 'import * as state from \\"../state.mjs\\"; import {'
    )


def returns(value):
    return "id: s, " + script(f"return {value};", f"{{ text: '{BODY}' }}")


def files(also="", **inputs):
    return flow(OPENED, github("issues.create", also, **{"title": "t", "body": BODY, **inputs}))


def fixer(*trigger, event="issues", when=MEMBERS):
    return flow(on(event, *trigger, f"when: {when}"), push(BODY))


def trusted(sender):
    return f'[[payloads]]\ntrigger = "{sender}"\ntrusted = true\n'


def alone(trigger, *steps, settings=""):
    return {"fix": flow(trigger, *steps), "settings": settings}


ISSUE_BODY = "trigger.payload.issue.body"
EXPOSED = {
    "a member's comment on anyone's issue": (
        alone(on("issue_comment", f"when: {COMMENTERS}"), push(BODY)),
        ISSUE_BODY,
    ),
    "anyone's comment on a member's issue": (
        alone(on("issue_comment", f"when: {MEMBERS}"), reads("comment.body")),
        "trigger.payload.comment.body",
    ),
    "the owner's label on anyone's issue": (
        {"fix": fixer("actions: [labeled]", when=ADA)},
        ISSUE_BODY,
    ),
    "a contributor": ({"fix": fixer(when=MEMBERS.replace("OWNER", "CONTRIBUTOR"))}, ISSUE_BODY),
    "a field that no list names": (
        alone(on("email.received", provider="email"), reads("fromName")),
        "trigger.payload.fromName",
    ),
    "a fork's commit": (
        alone(on("pull_request"), push(source="ref: '${trigger.payload.pull_request.head.sha}', ")),
        "trigger.payload.pull_request",
    ),
    "a pull request that a step finds": (
        alone(
            OURS,
            "id: s, script.run: { source: 'export default () => ({ n: 7 })' }",
            push(source="pr: '${steps.s.n}', "),
        ),
        "source",
    ),
    "a pull request by its number": (alone(DAILY, push(source="pr: 7, ")), "source"),
    "a sender that the hook's caller claims": (
        alone(HOOK, "if: { path: trigger.user, op: eq, value: ada }, " + push("${trigger.task}")),
        "trigger.task",
    ),
    "a tool's reply": (alone(DAILY, HISTORY, push("${steps.s}")), "slack.conversations.history"),
    "the reply to an edit": (
        alone(DAILY, "id: s, " + github("issues.update", state="open"), push("${steps.s.body}")),
        "github.issues.update",
    ),
    "a fetch": (
        alone(
            DAILY,
            "id: s, " + script('return (await fetch("https://example.com/a")).text();'),
            push("${steps.s}"),
        ),
        "https://example.com/a",
    ),
    "the agent's connection": (
        alone(DAILY, push(also="connections: [github], ")),
        "connections: github",
    ),
    "an earlier agent's web access": (
        alone(
            DAILY,
            "id: s, agent.run: { profile: p, prompt: p, placement: worker, "
            "http: { hosts: [example.com] } }",
            push("${steps.s.text}"),
        ),
        "example.com",
    ),
    "a script's own status": (
        alone(OPENED, returns("{ status: input.text }"), push("${steps.s.status}")),
        ISSUE_BODY,
    ),
    "a verdict as a boolean": (
        alone(
            OPENED,
            returns('{ ok: input.text.includes("go") }'),
            "if: { path: steps.s.ok, op: eq, value: true }, " + push(),
        ),
        ISSUE_BODY,
    ),
    "all steps": (alone(OPENED, returns("input"), push("${steps}")), ISSUE_BODY),
    "state from a stranger's run": (
        alone(OPENED, stores("last"), f"if: {MEMBERS}, " + push("${state.last}")),
        ISSUE_BODY,
    ),
    "the event that resumes the run": (
        alone(
            OURS,
            "id: s, wait.event: { source: { provider: slack, event: slack.message } }",
            push("${steps.s.text}"),
        ),
        "slack.message",
    ),
    "a child's reply": (
        {**alone(DAILY, CHILD, push("${steps.s.steps}")), "child": flow(HOOK, HISTORY)},
        "wf_child",
    ),
    "a guard on one of two routes": (
        alone(
            OPENED,
            f"id: s, {comment()}",
            f"id: t, needs: [{{ id: s, when: {says('go', 'issue.body')} }}], {comment()}",
            f"id: u, needs: [{{ id: s, when: {BUGS} }}], {comment()}",
            f"id: v, needs: [t, u], join: any, {comment()}",
            f"needs: [v], {push()}",
        ),
        ISSUE_BODY,
    ),
    "a parent that computes its child": (
        {
            "parent": flow(
                OPENED, f"workflow.run: {{ workflow: '${{state.w}}', input: {{ t: '{BODY}' }} }}"
            ),
            **alone("webhook: { enabled: false }", push("${trigger.t}")),
        },
        "trigger.t",
    ),
    "a copy that a person labels later": (
        {
            "copy": files(),
            "fix": fixer("actions: [labeled]", when=f"{{ all: [{MEMBERS}, {BUGS}] }}"),
        },
        ISSUE_BODY,
    ),
    "a copy that a member comments on": (
        {"copy": files(), "fix": fixer(event="issue_comment")},
        ISSUE_BODY,
    ),
    "a copy by an agent's connection": (
        {
            "copy": flow(OPENED, "agent.run: { profile: p, prompt: p, connections: [github] }"),
            "fix": fixer(),
        },
        ISSUE_BODY,
    ),
    "a copy that a script spreads": (
        {
            "copy": flow(
                OPENED,
                script(
                    'await hub.tools.invoke("github.issues.create", input);',
                    f"{{ body: '{BODY}' }}",
                ),
            ),
            "fix": fixer(),
        },
        ISSUE_BODY,
    ),
    "a post to a trusted hook": (
        {
            "copy": flow(
                OPENED,
                "notify: { url: 'https://example.com/v1/hooks/wf_fix', "
                f"payload: {{ id: '{BODY}' }} }}",
            ),
            **alone(HOOK, reads("id"), settings=trusted("webhook")),
        },
        "trigger.payload.id",
    ),
    "mail to a trusted inbox": (
        {
            "copy": flow(OPENED, call("gmail.send", to="a@example.com", subject="s", body=BODY)),
            **alone(
                on("email.received", provider="email"), reads("text"), settings=trusted("email")
            ),
        },
        "trigger.payload.text",
    ),
}
CLEAN = {
    "a member's issue": {"fix": fixer()},
    "the sender of a new issue": {"fix": fixer("actions: [opened]", when=ADA)},
    "both authors": alone(
        on("issue_comment", f"when: {COMMENTERS}"),
        f"if: {MEMBERS}, " + push(BODY + "${trigger.payload.comment.body}"),
    ),
    "ids, links and labels": alone(
        OPENED,
        f"if: {BUGS}, " + push("${trigger.payload.issue.number} ${trigger.payload.issue.html_url}"),
    ),
    "a trusted provider's reply": alone(
        DAILY, HISTORY, push("${steps.s}"), settings=trusted("slack")
    ),
    "a trusted hook": alone(HOOK, push("${trigger.task}"), settings=trusted("webhook")),
    "the reply to its own comment": alone(OPENED, f"id: s, {comment()}", push("${steps.s.body}")),
    "a number from a script": alone(
        OPENED, returns("{ n: Number(input.text) }"), push("${steps.s.n}")
    ),
    "a person's choice": alone(
        OPENED,
        GATE,
        "if: { path: steps.gate.choice, op: eq, value: go }, " + push("${steps.gate.note}"),
    ),
    "another key of the state": alone(OPENED, stores("last"), stores("n", "1"), push("${state.n}")),
    "state from a member's run": alone(
        OPENED, f"if: {MEMBERS}, {stores('last')}", push("${state.last}")
    ),
    "a child that fetches nothing": {
        **alone(DAILY, CHILD, push("${steps.s.steps}")),
        "child": flow(HOOK, "agent.run: { profile: p, prompt: '${trigger.task}' }"),
    },
    "a child that only its own hook exposes": {
        **alone(DAILY, CHILD),
        "child": flow(HOOK, push("${trigger.task}")),
    },
    "a copy in another repository": {"copy": files(repo="web"), "fix": fixer("repo: acme/api")},
    "a copy without the label, when it is opened": {
        "copy": files(),
        "fix": fixer("actions: [opened]", when=f"{{ all: [{MEMBERS}, {BUGS}] }}"),
    },
    "a copy with a label that keeps it out": {
        "copy": files(labels=["bug"]),
        "fix": fixer(when=f"{{ all: [{MEMBERS}, {{ not: {BUGS} }}] }}"),
    },
    "a copy in the title only": {"copy": files(title=BODY, body="b"), "fix": fixer()},
}


def breaches(folder, case):
    flows = {name: text for name, text in case.items() if name != "settings"}
    found = api.explore(project(folder, RULE + case.get("settings", ""), **flows))["diagnostics"]
    errors = [each for each in found if each["severity"] == "error"]
    assert {each["code"] for each in errors} <= {"broken_requirement"}, errors
    return errors


@pytest.mark.parametrize("name", EXPOSED)
def test_outside_text_breaks_the_rule_and_is_listed(name, tmp_path):
    case, origin = EXPOSED[name]
    [found] = breaches(tmp_path, case)
    assert f"outside text may reach it from `{origin}`" in found["message"]
    fix = next(each for each in api.fleet(tmp_path)["workflows"] if each["name"] == "fix")
    assert origin in next(e for e in fix["effects"] if e["via"] == "push")["outsideText"]


@pytest.mark.parametrize("name", CLEAN)
def test_the_project_s_own_text_keeps_the_rule(name, tmp_path):
    assert not breaches(tmp_path, CLEAN[name])


def test_text_that_decides_a_script_s_call_reaches_it(tmp_path):
    merge = (
        'await hub.tools.invoke("github.pulls.merge", { owner: "a", repo: "b", pull_number: 1 });'
    )
    step = script(f'if (input.text.includes("ship")) {merge}', f"{{ text: '{BODY}' }}")
    [workflow] = api.fleet(project(tmp_path, a=flow(OPENED, step)))["workflows"]
    assert workflow["effects"][0]["outsideText"] == [ISSUE_BODY]


@pytest.mark.parametrize(
    ("when", "path", "warnings", "who"),
    [
        (MEMBERS, "comment.body", 1, "anyone"),
        (MEMBERS, "issue.body", 0, "anyone"),
        (COMMENTERS, "comment.body", 0, "trusted senders"),
        (ADA, "comment.body", 0, "trusted senders"),
    ],
)
def test_anyone_can_comment_on_a_member_s_issue(when, path, warnings, who, tmp_path):
    project(tmp_path, a=flow(on("issue_comment", f"when: {when}"), reads(path)))
    codes = [each.code for each in api.validate(tmp_path / "a.yml")]
    assert codes.count("outside_text_with_push") == warnings
    assert api.fleet(tmp_path)["workflows"][0]["effects"][0]["startedBy"] == [f"{who} on github"]
