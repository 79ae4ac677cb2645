import pytest

from support import found

SOUND = """
- decision:
    title: Ship it?
    options: [ship, hold]
    notify:
      - path: slack.post_message
        input: { channel: C0123, text: "${decision.title}" }
        handle: { ts: ts }
    resolve:
      provider: slack
      event: slack.reaction_added
      match: { path: trigger.payload.item.ts, op: eq, value: "${trigger.transport.handle.ts}" }
      answer:
        from: trigger.payload.reaction
        map: { "rocket": ship, x: hold }
      actor: trigger.payload.user
      approvers: [U0123ABCDEF]
"""


@pytest.mark.parametrize(
    ("old", "new", "is_wrong"),
    [
        ('"rocket"', '"🚀"', True),
        ('"rocket"', '"+1::skin-tone-2"', False),
        ("U0123ABCDEF", '"@alice"', True),
        ("U0123ABCDEF", "alice", True),
        ("U0123ABCDEF", "W0456", False),
    ],
)
def test_reactions_and_members_are_spelt_as_slack_does(old, new, is_wrong):
    assert found(SOUND.replace(old, new)) == [("impossible_comparison", new)] * is_wrong
