"""`diff` judges an edit by what it does to writes, checks and findings."""

import pytest

from diff.comparing import changes, edited, flagged, version
from tangle_lang.diff.review import review

PAYMENT = """
- id: check
  script.run:
    input: { amount: "${trigger.amount}" }
    source: "export default (i) => { if (!(Number(i.amount) <= 9)) throw new Error('no'); return {}; }"
- id: nap
  wait.timer: { seconds: 600 }
- id: tell
  integration.invoke: { path: gmail.send, input: { to: [a@shop.example], subject: Hi, body: Soon } }
- id: pay
  if: { path: trigger.kind, op: eq, value: damaged }
  integration.invoke:
    path: stripe.refunds.create
    input: { amount: "${trigger.amount}", charge: ch_1, note: Sorry }
"""  # noqa: E501
NOT_THE_SAME = "so its critical write is not the same"
BEFORE = "`pay` has lost a gate: it can run before `{}` has succeeded"


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({"ch_1": "ch_2"}, [f"`pay` `input.charge` is changed, {NOT_THE_SAME}"]),
        (
            {'amount}", charge': 'total}", charge'},
            [f"`pay` `input.amount` is changed, {NOT_THE_SAME}"],
        ),
        (
            {"- id: pay\n": "- id: pay\n  retry: { maxAttempts: 3 }\n"},
            ["`pay` `retry` is added, so its critical write can be sent 3 times"],
        ),
        (
            {"value: damaged": "value: late"},
            ["`pay` `if` is changed, so `pay` can run in cases that were ruled out"],
        ),
        (
            {"path: trigger.kind": "path: trigger.cause"},
            ["`pay` `if` is changed, so `pay` can run in cases that were ruled out"],
        ),
        ({"seconds: 600": "seconds: 60"}, ["`pay` has lost a gate: it waits less in `nap`"]),
        ({"- id: nap\n  wait.timer: { seconds: 600 }\n": ""}, [BEFORE.format("nap")]),
        ({"- id: nap\n": "- id: nap\n  needs: []\n"}, [BEFORE.format("check")]),
        (
            {"- id: check\n": "- id: check\n  if: { path: trigger.big, op: truthy }\n"},
            [BEFORE.format("check")],
        ),
        (
            {"a@shop.example": "a@shop.example, b@far.example"},
            ["`tell` `input.to` is changed, so it writes to someone new"],
        ),
        (
            {"subject: Hi": "subject: Hi, bcc: b@far.example"},
            ["`tell` `input.bcc` is added, so it writes to someone new"],
        ),
    ],
)
def test_an_edit_that_bears_on_a_write(edits, expected):
    assert flagged(PAYMENT, edits) == expected


@pytest.mark.parametrize(
    "edits",
    [
        {"Sorry": "Our apologies"},
        {"Soon": "On its way"},
        {"seconds: 600": "seconds: 900"},
        {"check": "limit"},
        {"if: {": "if: { all: [{", "damaged }": "damaged }, { path: trigger.x, op: truthy }] }"},
    ],
)
def test_an_edit_that_is_harmless_or_stricter(edits):
    assert changes(PAYMENT, edits)
    assert flagged(PAYMENT, edits) == []


def test_a_recipient_who_is_dropped_needs_no_attention():
    assert flagged(edited(PAYMENT, {"a@shop": "b@shop.example, a@shop"}), PAYMENT) == []


def test_a_new_name():
    assert flagged("name: a\n", "name: b\n") == [
        "`name` is changed, so the platform takes it for another workflow"
    ]


def test_a_critical_write_that_can_now_repeat():
    once = """
- { id: ask, agent.run: { profile: p, prompt: x } }
- { id: merge, needs: [ask], integration.invoke: { path: github.pulls.merge } }
"""
    again = (
        "{ id: ask, needs: [{ id: merge, when: { path: steps.merge.merged, op: eq, value: 0 } }],"
    )
    new = edited(once, {"{ id: ask,": again})
    assert any(each.startswith("`merge` can run ") for each in flagged(once, new))


def test_a_script_that_names_another_target():
    call = "new HubClient().tools.invoke('github.pulls.merge', { owner: 'acme', repo: 'api' })"
    source = f"import {{ HubClient }} from '../hub.mjs'; export default async () => await {call};"
    old = f'- {{ id: s, script.run: {{ connections: [github], source: "{source}" }} }}'
    assert (
        flagged(old, {"'api'": "'web'"})[0] == "`s` now calls `github.pulls.merge` for `acme/web`"
    )


def test_a_further_event_before_a_critical_write():
    old = """
on: { provider_event: { connection: github, event: pull_request, actions: [labeled] } }
do: [{ id: merge, integration.invoke: { path: github.pulls.merge } }]
"""
    [message] = flagged(old, {"[labeled]": "[labeled, opened]"})
    assert message.endswith("is added, so other events can lead to `merge`")


def findings(old, new):
    found = review(version(old), version(new))
    return [(each.step, each.new) for each in found if each.topic == "finding"]


def test_only_findings_that_are_new_are_reported():
    sound = """
- { id: ask, agent.run: { profile: p, prompt: x } }
- { id: use, agent.run: { profile: p, prompt: "${steps.ask.text}" } }
"""
    faulty = edited(sound, {".text": ".txet"})
    assert findings(sound, faulty) == [("use", "unknown_field")]
    assert findings(faulty, sound) == []
    moved = "\n- { id: nap, wait.timer: { seconds: 1 } }" + edited(faulty, {"use": "read"})
    assert findings(faulty, moved) == []
