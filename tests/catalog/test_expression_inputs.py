import pytest

from catalog.checking import catalog
from catalog.hub_replies import described
from support import compiled, found
from tangle_lang.catalog.inference import type_of_value
from tangle_lang.catalog.outputs import record_output
from tangle_lang.catalog.store import catalog_of, empty_document
from tangle_lang.diagnostics.findings import apply_edits

PULL = "trigger.payload.pull_request"
REPO = "trigger.payload.repository"
SOUND = {"owner": "acme", "repo": "api", "pull_number": "7", "title": "t", "channel": "C"}
NEEDS = {
    "github.pulls.get": ("owner", "repo", "pull_number"),
    "github.issues.create": ("owner", "repo", "title"),
    "slack.post_message": ("channel",),
}


def call(path, name, value, event="pull_request", prompt="Name it."):
    given = {key: SOUND[key] for key in NEEDS.get(path, ())} | {name: f"'{value}'"}
    entries = ", ".join(f"{key}: {text}" for key, text in given.items())
    return f"""
on: {{ provider_event: {{ connection: github, event: {event}, actions: [edited] }} }}
do:
  - {{ id: ask, agent.run: {{ profile: p, prompt: {prompt} }} }}
  - id: pr
    integration.invoke: {{ path: github.pulls.list, input: {{ owner: acme, repo: api }} }}
  - integration.invoke: {{ path: {path}, input: {{ {entries} }} }}
"""


def mismatches(text, **settings):
    return [
        each for each in compiled(text, **settings).diagnostics if each.code == "mismatched_input"
    ]


@pytest.mark.parametrize(
    ("path", "name", "wrong", "right"),
    [
        ("github.pulls.get", "owner", f"{REPO}.owner", f"{REPO}.owner.login"),
        ("github.pulls.get", "owner", f"{REPO}.name", f"{REPO}.owner.login"),
        ("github.pulls.get", "owner", f"{REPO}.owner.id", f"{REPO}.owner.login"),
        ("github.pulls.get", "repo", f"{REPO}.full_name", f"{REPO}.name"),
        ("github.pulls.get", "repo", REPO, f"{REPO}.name"),
        ("github.pulls.get", "pull_number", f"{PULL}.id", f"{PULL}.number"),
        ("github.pulls.get", "pull_number", f"{PULL}.title", f"{PULL}.number"),
        ("github.pulls.get", "pull_number", PULL, f"{PULL}.number"),
        ("github.pulls.get", "pull_number", "steps.pr[0].html_url", "steps.pr[0].number"),
        ("slack.post_message", "text", "steps.ask", "steps.ask.text"),
    ],
)
def test_the_fix_reads_the_right_field(path, name, wrong, right):
    result = compiled(call(path, name, f"${{{wrong}}}"))
    [finding] = [each for each in result.diagnostics if each.severity != "hint"]
    assert (finding.code, result.source[finding.span]) == ("mismatched_input", wrong)
    fixed = apply_edits(result.source.text, finding.fix.edits)
    assert (f"${{{right}}}" in fixed, found(fixed), finding.fix.safe) == (True, [], False)


@pytest.mark.parametrize(
    ("path", "name", "value", "is_wrong"),
    [
        ("github.issues.create", "labels", "${steps.ask.text}", True),
        ("github.issues.create", "labels", f'${{join({PULL}.labels[].name, ",")}}', True),
        ("github.issues.create", "labels", f"bug, ${{{PULL}.state}}", True),
        ("github.issues.create", "labels", f"${{{PULL}.labels[].name}}", False),
        ("github.issues.create", "labels", f'["bug", "${{{PULL}.state}}"]', False),
        ("github.issues.create", "labels", "${steps.pr[0].labels}", False),
        ("github.issues.create", "title", f"${{{PULL}.labels}}", True),
        ("github.issues.create", "body", f"${{{PULL}.labels}}", False),
        ("github.issues.create", "title", f"${{{PULL}.number}}", False),
        ("github.pulls.get", "pull_number", f"#${{{PULL}.number}}", True),
        ("github.pulls.get", "pull_number", f"${{{PULL}.state}}", True),
        ("github.pulls.get", "pull_number", "${steps.ask.text}", False),
        ("github.pulls.get", "pull_number", f"${{default({PULL}.number, 1)}}", False),
        ("github.pulls.get", "repo", f"acme/${{{REPO}.name}}", True),
        ("github.pulls.get", "repo", f"${{{REPO}.name}}-docs", False),
        ("github.pulls.get", "repo", "acme/api", True),
        ("github.pulls.get", "pull_number", "${steps.pr}", True),
        ("slack.post_message", "channel", "${steps.pr}", True),
        ("slack.post_message", "text", "${steps.pr}", False),
        ("slack.post_message", "blocks", "${steps.pr}", False),
        ("gmail.send", "html", "${steps.ask.text}", True),
        ("gmail.send", "to", f"${{{PULL}.user.login}}", True),
        ("gmail.send", "to", f"${{{PULL}.user.login}}@example.com", False),
        ("other.tool", "owner", f"${{{REPO}.owner}}", False),
    ],
)
def test_only_what_cannot_fit_is_reported(path, name, value, is_wrong):
    assert len(mismatches(call(path, name, value))) == is_wrong


def test_an_answer_in_json_may_be_a_list():
    text = call("slack.post_message", "blocks", "${steps.ask.text}", prompt="Answer in JSON.")
    assert mismatches(text) == []


@pytest.mark.parametrize(("event", "count"), [("issues", 1), ("issue_comment", 0)])
def test_an_issue_is_a_pull_request_only_in_a_comment(event, count):
    text = call("github.pulls.get", "pull_number", "${trigger.payload.issue.number}", event)
    assert len(mismatches(text)) == count


def test_the_id_in_a_webhook_may_be_the_number():
    given = '{ owner: o, repo: r, pull_number: "${trigger.pr.id}" }'
    assert found(f"- integration.invoke: {{ path: github.pulls.get, input: {given} }}") == []


def test_a_catalog_types_nested_inputs_and_each_candidate_is_a_fix():
    ticket = {"properties": {"requesterUser": {"type": "string"}}}
    tools = catalog({"tools": [described("desk.add", ticket=ticket)]})
    given = '{ ticket: { requesterUser: "${trigger.by}" } }'
    step = f"- integration.invoke: {{ path: desk.add, input: {given} }}"
    body = type_of_value({"by": {"id": "u1", "email": "e", "age": 3}})
    [finding] = mismatches(step, catalog=tools, payloads={("webhook", None): body})
    titles = [fix.title for fix in finding.alternatives]
    assert titles == ["Write `trigger.by.id`", "Write `trigger.by.email`"]


@pytest.mark.parametrize(
    ("source", "count"),
    [
        (f"repo: '${{{REPO}.full_name}}', pr: '${{{PULL}.number}}'", 0),
        (f"repo: '${{{REPO}.html_url}}'", 0),
        (f"repo: 'acme/${{{REPO}.name}}'", 0),
        (f"repo: '${{{REPO}.name}}'", 1),
        (f"repo: acme/api, pr: '${{{PULL}.id}}'", 1),
    ],
)
def test_an_agents_source(source, count):
    text = f"""
on: {{ provider_event: {{ connection: github, event: pull_request }} }}
do: [agent.run: {{ profile: p, prompt: Go., source: {{ {source} }} }}]
"""
    assert len(mismatches(text)) == count


def reading(field):
    return f"""
    - {{ id: get, integration.invoke: {{ path: desk.get }} }}
    - agent.run: {{ profile: p, prompt: "Sum up ${{steps.get.{field}}}" }}
    """


def test_a_sample_shows_every_field_of_an_output():
    outputs = {"desk.get": type_of_value({"title": "t"})}
    assert found(reading("title"), outputs=outputs) == []
    assert found(reading("body"), outputs=outputs) == [("unknown_field", "body")]


def test_a_recording_may_lack_optional_fields():
    document = empty_document()
    record_output(document, "desk.get", {"title": "t"})
    recorded = catalog_of(document)
    assert found(reading("body"), catalog=recorded) == []
    assert found(reading("titel"), catalog=recorded) == [("unknown_field", "titel")]


@pytest.mark.parametrize(
    ("path", "wrapper", "is_false"),
    [
        ("stripe.invoices.create", "result", True),
        ("github.search.users", "data", True),
        ("stripe.invoices.find", "data", False),
        ("telegram.sendMessage", "result", False),
    ],
)
def test_the_platform_puts_no_wrapper_around_a_response(path, wrapper, is_false):
    text = reading(f"{wrapper}.id").replace("desk.get", path)
    assert found(text) == [("unknown_field", wrapper)] * is_false


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("steps.ask", "steps.ask.text"),
        (f"{PULL}.user", f"{PULL}.user.login"),
        (f'join({PULL}.labels, " ")', f'join({PULL}.labels[].name, " ")'),
    ],
)
def test_an_object_in_a_sentence_shows_as_json(wrong, right):
    assert len(mismatches(call("slack.post_message", "text", f"See ${{{wrong}}}"))) == 1
    assert mismatches(call("slack.post_message", "text", f"See ${{{right}}}")) == []
    assert mismatches(call("slack.post_message", "text", f"See ```${{{wrong}}}```")) == []


@pytest.mark.parametrize(("field", "is_wrong"), [("id", True), ("number", False)])
def test_an_item_of_github_s_list_is_github_s(field, is_wrong):
    given = f"{{ owner: o, repo: r, pull_number: '${{item.{field}}}' }}"
    text = f"""
    - id: all
      integration.invoke: {{ path: github.pulls.list, input: {{ owner: o, repo: r }} }}
    - foreach:
        items: ${{steps.all}}
        do: {{ integration.invoke: {{ path: github.pulls.get, input: {given} }} }}
    """
    assert len(mismatches(text)) == is_wrong


@pytest.mark.parametrize(
    ("path", "given", "code"),
    [
        ("github.pulls.reviews.create", "pull_number: 1, event: APPROVED", "suspect_tool_input"),
        ("github.pulls.reviews.create", "pull_number: 1, event: APPROVE", None),
        (
            "github.pulls.reviews.create",
            "pull_number: 1, event: ${steps[0].choice}",
            "mismatched_input",
        ),
        ("github.pulls.merge", "pull_number: 1, merge_method: ${steps[0].choice}", None),
        ("github.issues.create", "title: t, labels: bug", "suspect_tool_input"),
        ("github.issues.list", "labels: bug", None),
        ("github.issues.addLabels", "issue_number: ${steps[0]}", "mismatched_input"),
        ("slack.chat.postMessage", "channel: C, message: Hi", "suspect_tool_input"),
        ("desk.refund", "chargeId: ${steps[0]}", "mismatched_input"),
        ("desk.refund", "chargeId: ${steps[0].note}, details: ${steps[0]}", None),
        ("slack.chat.postMessage", "channel: C, text: Hi", None),
        ("gmail.send", "subject: s, body: b, to: ${state.user.name}", "mismatched_input"),
    ],
)
def test_values_are_judged_without_a_catalog(path, given, code):
    given = given.replace("${", "'${").replace("}", "}'")
    given += ", owner: o, repo: r" * path.startswith("github")
    text = f"""
    - decision: {{ title: How?, options: [squash, hold] }}
    - integration.invoke: {{ path: {path}, input: {{ {given} }} }}
    """
    assert [each for each, _ in found(text)] == ([code] if code else [])


def test_a_dispatch_s_inputs_mean_what_their_author_likes():
    text = call("github.pulls.get", "pull_number", "${trigger.payload.inputs.id}")
    assert mismatches(text.replace("pull_request, actions: [edited]", "workflow_dispatch")) == []
