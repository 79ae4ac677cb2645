# ruff: noqa: E501
import pytest

from running import inputs, play
from support import NOW, workflow
from tangle_lang import api

ON = """
enabled: false
on:
  - provider_event:
      connection: github
      event: pull_request
      actions: [opened, reopened]
      repo: acme/shop
      when: { path: trigger.payload.pull_request.draft, op: eq, value: false }
  - provider_event: { connection: github, event: push, enabled: false }
  - schedule: { cron: "0 9 * * *", timezone: UTC, until: "2027-02-01T00:00:00Z" }
  - webhook: {}
do:
  - { id: s, agent.run: { profile: p, prompt: "${trigger.provider}/${trigger.event}" } }
"""


def pull(action="reopened", repo="acme/shop", draft=False):
    payload = {
        "action": action,
        "repository": {"full_name": repo},
        "pull_request": {"draft": draft},
    }
    return {"provider": "github", "event": "pull_request", "payload": payload}


@pytest.mark.parametrize(
    ("trigger", "prompt"),
    [
        (pull(), "github/pull_request"),
        ({"schedule": {}}, "/"),
        ({"webhook": {"event": "mine"}}, "/mine"),
        ({"webhook": {"a": "x" * (256 * 1024 - 8)}}, "/"),
    ],
    ids=range(4),
)
def test_a_delivery_fires_a_disabled_workflow_with_a_note(trigger, prompt):
    run = play(ON, trigger=trigger)
    assert inputs(run, "s") == [prompt]
    assert "`enabled: false`" in run["notes"][0]


@pytest.mark.parametrize(
    ("trigger", "reason"),
    [
        (pull(action="closed"), 'the action `opened` or `reopened`, and this is "closed"'),
        (pull(repo="acme/site"), 'the repository `acme/shop`, and this is "acme/site"'),
        (pull(draft=0), "is false (trigger.payload.pull_request.draft is 0)"),
        (
            {"provider": "github", "event": "push"},
            "trigger 2 did not fire: it has `enabled: false`",
        ),
        ({"provider": "slack", "event": "push"}, "not slack's `push` event"),
        ({"schedule": {}}, "its `until`, 2027-02-01T00:00:00Z, has passed"),
        ({"webhook": [1]}, "must be a JSON object"),
        ({"webhook": {"a": "x" * (256 * 1024 - 7)}}, "this has 262,145 bytes"),
    ],
    ids=range(8),
)
def test_a_run_says_why_it_did_not_fire(trigger, reason):
    run = play(ON, trigger=trigger, now="2027-02-01T00:00:00Z")
    assert (run["status"], run["steps"]["s"]["calls"]) == ("not_triggered", [])
    assert reason in "\n".join(run["notes"])


@pytest.mark.parametrize(
    "when",
    [
        "{ path: P.title, op: contains, value: '[agent]' }",
        "{ all: [{ path: P.title, op: contains, value: a1 }, { path: P.title, op: contains, value: b2 }] }",
        "{ all: [{ path: 'P.labels[].name', op: contains, value: a }, { path: 'P.labels[].name', op: contains, value: b }] }",
        "{ all: [{ path: P.number, op: gt, value: 5 }, { path: P.number, op: lte, value: 9 }] }",
        "{ path: P.state, op: in, value: [closed] }",
        "{ not: { any: [{ path: P.title, op: truthy }, { path: P.number, op: eq, value: 1 }] } }",
        "{ path: P.draft, op: neq, value: false }",
        "{ path: P.milestone, op: exists }",
    ],
)
def test_a_made_up_trigger_satisfies_its_when(when):
    text = workflow(f"""
        on:
          provider_event:
            connection: github
            event: pull_request
            repo: acme/shop
            when: {when.replace("P.", "trigger.payload.pull_request.")}
        do:
          - id: s
            agent.run:
              profile: p
              prompt: ${{pick(trigger.payload.pull_request, "title", "number", "draft")}}
        """)
    assert api.run(text, now=NOW)["status"] == "succeeded"


def test_a_made_up_webhook_holds_what_is_read():
    text = workflow("""
        - foreach:
            items: ${trigger.files}
            do: { agent.run: { profile: p, prompt: "${item.path} ${trigger.who.name}" } }
          if: { path: trigger.size, op: gt, value: 0 }
        """)
    assert api.run(text, now=NOW)["trigger"] == {
        "files": [{"path": "<placeholder files[].path>"}],
        "who": {"name": "<placeholder who.name>"},
        "size": 1,
    }
