"""Workflows that mistake who sent an event, where it is from, or how often it comes."""

import pytest

from support import found

NUMBER = "${trigger.payload.issue.number}"
OWNER, NAME = "${trigger.payload.repository.owner.login}", "${trigger.payload.repository.name}"
AGENT = "- { id: a, agent.run: { profile: writer, prompt: Answer YES or NO. } }\n"
IF_YES = "  if: { path: steps.a.text, op: contains, value: 'YES' }\n"


def codes(text, **settings):
    return [code for code, _ in found(text, **settings)]


def on(provider, rest):
    return f"on: {{ provider_event: {{ connection: {provider}, event: {rest} }} }}\ndo:\n"


def call(path, **inputs):
    written = ", ".join(f'{key}: "{value}"' for key, value in inputs.items())
    return f"- integration.invoke: {{ path: {path}, input: {{ {written} }} }}\n"


def comment(owner=OWNER, repo=NAME, number=NUMBER, body="Hello"):
    return call(
        "github.issues.createComment", owner=owner, repo=repo, issue_number=number, body=body
    )


def reply(thread, shape="trigger.payload"):
    thread = "${" + thread.replace("@", shape) + "}"
    return call(
        "slack.post_in_thread", channel=f"${{{shape}.channel}}", thread_ts=thread, text="Hi"
    )


@pytest.mark.parametrize("shape", ["trigger.payload", "trigger.payload.event"])
@pytest.mark.parametrize(
    ("when", "thread", "is_wrong"),
    [
        ("{ path: @.text, op: truthy }", "@.thread_ts", True),
        ("{ path: @.text, op: truthy }", "default(@.thread_ts, @.ts)", False),
        ("{ path: @.thread_ts, op: exists }", "@.thread_ts", False),
        ("{ not: { path: @.thread_ts, op: exists } }", "@.thread_ts", True),
    ],
)
def test_a_message_need_not_be_in_a_thread(shape, when, thread, is_wrong):
    text = on("slack", f"slack.app_mention, when: {when.replace('@', shape)}")
    assert codes(text + AGENT + reply(thread, shape) + IF_YES) == ["misread_event"] * is_wrong


@pytest.mark.parametrize(
    ("right", "wrong"), [("payload.user", "payload.item_user"), ("item.ts", "event_ts")]
)
def test_a_reaction_has_two_people_and_two_times(right, wrong):
    text = """
    - decision:
        title: Go?
        options: [go, stop]
        notify:
          - { path: slack.post_message, input: { channel: C01, text: "Go?" }, handle: { ts: ts } }
        resolve:
          provider: slack
          event: slack.reaction_added
          match: { path: trigger.payload.item.ts, op: eq, value: "${trigger.transport.handle.ts}" }
          answer: { from: trigger.payload.reaction, map: { rocket: go, x: stop } }
          actor: trigger.payload.user
          approvers: [U01]
    """
    assert codes(text) == []
    assert codes(text.replace(right, wrong)) == ["misread_event"]


@pytest.mark.parametrize(
    ("name", "event", "body", "is_wrong"),
    [
        ("greet-new-issues", "issues", "Hello", True),
        ("greet-new-issues", "issues, actions: [opened]", "Hello", False),
        ("greet-new-issues", "issues", "Now ${trigger.payload.action}", False),
        ("issue-activity", "issues", "Hello", False),
        ("tell", "release, actions: [created, published]", "Out", True),
        ("tell", "release, actions: [prereleased, released]", "Out", False),
        (
            "tell",
            "release, actions: [published, prereleased],"
            " when: { not: { path: trigger.payload.release.prerelease, op: truthy } }",
            "Out",
            False,
        ),
    ],
)
def test_one_happening_starts_one_run(name, event, body, is_wrong):
    text = (
        f"name: {name}\n"
        + on("github", event)
        + call("slack.post_message", channel="C1", text=body)
    )
    assert codes(text) == ["misread_event"] * is_wrong


@pytest.mark.parametrize(
    ("limit", "steps", "is_wrong"),
    [
        (", repo: O/Api", comment("o", "api"), False),
        (", repo: o/api", comment("o", "web"), True),
        (", repo: o/api", comment("o", "web", "7"), False),
        ("", comment("o", "api"), False),
        (
            "",
            call("github.issues.update", owner="o", repo="a", issue_number=NUMBER, state="closed"),
            True,
        ),
        ("", comment() + comment("o", "api"), True),
        ("", comment("${trigger.payload.issue.user.login}"), True),
    ],
)
def test_a_number_stays_in_its_repository(limit, steps, is_wrong):
    text = on("github", f"issues, actions: [opened]{limit}") + steps
    assert codes(text).count("mismatched_input") == is_wrong


@pytest.mark.parametrize(("repo", "is_wrong"), [("api", False), ("web", True)])
def test_so_does_one_from_a_step(repo, is_wrong):
    text = call("github.issues.create", owner="o", repo="api", title="t") + "  id: made\n"
    text += comment("o", repo, "${steps.made.number}")
    assert codes(text) == ["mismatched_input"] * is_wrong


IS_PULL = "{ path: trigger.payload.issue.pull_request, op: exists }"
STANDING = "{ path: trigger.payload.comment.author_association, op: in, value: [OWNER] }"
MERGE = call("github.pulls.merge", owner=OWNER, repo=NAME, pull_number=NUMBER)
LOOK_UP = """\
- script.run:
    input: { who: "${trigger.payload.sender.login}" }
    source: "export default (i) => { if (i.who !== 'ana') throw new Error('no'); return {} }"
"""


@pytest.mark.parametrize(
    ("when", "before", "is_open"),
    [
        (IS_PULL, "", True),
        (f"{{ all: [{IS_PULL}, {STANDING}] }}", "", False),
        (f"{{ any: [{IS_PULL}, {STANDING}] }}", "", True),
        (f"{{ all: [{IS_PULL}, {STANDING.replace('comment', 'issue')}] }}", "", True),
        ("{ path: trigger.payload.repository.private, op: eq, value: true }", "", False),
        ("{ path: trigger.payload.repository.private, op: eq, value: false }", "", True),
        (f"{{ not: {STANDING.replace('OWNER', 'NONE, CONTRIBUTOR')} }}", "", False),
        (f"{{ not: {STANDING} }}", "", True),
        (IS_PULL, LOOK_UP, False),
        (IS_PULL, "- decision: { title: Merge it, options: [go, stop] }\n", False),
        (
            IS_PULL,
            call("slack.post_message", channel="C1", text="${trigger.payload.sender.login}"),
            True,
        ),
    ],
)
def test_a_command_checks_who_gave_it(when, before, is_open):
    text = on("github", f"issue_comment, actions: [created], when: {when}") + before + MERGE
    assert codes(text).count("anyone_can_command") == is_open
    assert "anyone_can_command" not in codes(text, trusted={("github", None)})


READS_THE_TEXT = """\
- id: a
  script.run:
    input: { text: "${trigger.payload.text}" }
    source: "export default (i) => ({ text: i.text.startsWith('!') ? 'YES' : 'NO' })"
"""


@pytest.mark.parametrize(
    ("when", "gate", "loops"),
    [
        ("", AGENT, True),
        ("", READS_THE_TEXT, False),
        (", when: { not: { path: trigger.payload.bot_id, op: exists } }", AGENT, False),
    ],
)
def test_an_agent_does_not_keep_a_workflow_from_answering_itself(when, gate, loops):
    text = on("slack", f"slack.message{when}") + gate + reply("@.ts") + IF_YES
    assert codes(text) == ["triggers_itself"] * loops


@pytest.mark.parametrize(("field", "is_wrong"), [("cover_letter", True), ("language", False)])
def test_prose_stays_out_of_a_system_prompt(field, is_wrong):
    profile = f'{{ prompt: {{ systemPrompt: "Mind ${{trigger.{field}}}" }} }}'
    text = f"- agent.run: {{ profile: {profile}, prompt: Go. }}"
    assert codes(text) == ["outside_text_in_system_prompt"] * is_wrong


@pytest.mark.parametrize(("told", "loops"), [("text", True), ("bot_id", False)])
def test_an_agent_may_tell_the_workflow_s_own_message(told, loops):
    text = on("slack", "slack.message") + (
        f"- id: a\n  agent.run: {{ profile: p, prompt: 'YES? ${{trigger.payload.{told}}}' }}\n"
        "- if: { path: steps.a.text, op: contains, value: 'YES' }\n"
        "  integration.invoke: { path: slack.post_message, input: { channel: C1, text: Noted } }\n"
    )
    assert ("triggers_itself" in codes(text)) == loops
