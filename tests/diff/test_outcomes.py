"""`diff` plays cases on both sides, and reports where the outcomes differ."""

import json
from unittest.mock import Mock

import pytest

from diff.comparing import edited, version
from support import run, workflow
from tangle_lang.diff import cases, outcomes, playing
from tangle_lang.diff.review import review
from tangle_lang.diff.scripts import has_same_logic
from tangle_lang.runtime.results import ScriptsUnavailableError

INVOICE = """
- id: total
  script.run:
    input: { cents: "${trigger.cents}" }
    source: |
      export default function (input: { cents: string }) {
        const cents = Number(input.cents);
        return { due: cents / 100, text: "Your invoice is for " + cents };
      }
- id: ask
  decision: { title: Send it?, options: [send, drop], timeout: 7d, onTimeout: default, default: drop }
- id: post
  if: { path: steps.ask.choice, op: eq, value: send }
  notify:
    url: https://books.example.com/
    secret: wns_1
    payload: { due: "${steps.total.due}", text: "Invoice for ${trigger.name}" }
"""  # noqa: E501


def reviewed(old, edits):
    return review(version(old), version(edited(old, edits)))


def loud(old, edits):
    return [each.message for each in reviewed(old, edits) if each.needs_attention]


def test_an_edited_script_shows_in_what_is_sent():
    [change] = (each for each in reviewed(INVOICE, {"/ 100": "/ 10"}) if each.needs_attention)
    assert (change.topic, change.step) == ("outcome", "post")
    assert change.message.endswith("`post.payload.due`")
    assert float(change.new) == pytest.approx(float(change.old) * 10)
    assert change.example["answers"]["ask"][0]["choice"] == "send"


def test_a_very_different_time_needs_attention():
    assert any(each.endswith("`elapsed`") for each in loud(INVOICE, {"7d": "7m"}))
    assert loud(INVOICE, {"7d": "5d"}) == []


@pytest.mark.parametrize(
    "edits",
    [
        {"Invoice for": "Here is the bill of"},
        {"Send it?": "May this go out?"},
        {"        const cents": "        // In cents.\n        const cents"},
        {"total": "sum"},
        {"total": "sum", "Invoice for": "Bill for"},
        {"send": "go"},
    ],
)
def test_a_harmless_edit_needs_none(edits):
    assert reviewed(INVOICE, edits)
    assert loud(INVOICE, edits) == []


def test_prose_that_loses_its_data_marks_the_edit_itself():
    assert loud(INVOICE, {"${trigger.name}": "${trigger.team}"}) == ["`post` `payload.text`"]


def test_a_guard_that_lets_less_through_is_shown_by_a_run():
    old = """
- id: post
  if: { path: trigger.kind, op: in, value: [bug, outage, other] }
  notify: { url: "https://a.example.com/", secret: wns_1 }
"""
    [change] = (each for each in reviewed(old, {", other": ""}) if each.needs_attention)
    assert "`post` no longer calls" in change.message
    assert change.example["trigger"]["webhook"]["kind"] == "other"


MERGE = """
- id: merge
  if: { path: trigger.size, op: lt, value: 100 }
  integration.invoke: { path: github.pulls.merge, input: { owner: a, repo: b, pull_number: 1 } }
"""
ASKING = """
- { id: gate, decision: { title: Merge?, options: [merge, reject] } }
- id: merge
  needs: [{ id: gate, when: { path: steps.gate.choice, op: eq, value: merge } }]
"""
READ = "- { id: me, needs: [], integration.invoke: { path: github.users.getAuthenticated } }\n"


@pytest.mark.parametrize(
    "edits", [{"100": "10"}, {"\n- id: merge\n": ASKING}, {"1 } }\n": f"1 }} }}\n{READ}"}]
)
def test_a_stricter_gate_or_one_more_read_needs_none(edits):
    assert reviewed(MERGE, edits)
    assert loud(MERGE, edits) == []


def test_a_missing_deno_is_said(monkeypatch):
    def refuse(*_):
        raise ScriptsUnavailableError("there is no Deno")

    monkeypatch.setattr(playing.Runner, "play_in_turn", refuse)
    monkeypatch.setattr(outcomes, "find_deno", lambda: None)
    [message] = loud(INVOICE, {"/ 100": "/ 10"})
    assert "Deno is missing" in message
    assert loud(INVOICE, {"Invoice for": "Bill for"}) == []


def test_the_cases_of_a_test_file_are_played(tmp_path):
    rare = {"due: cents / 100": 'due: input.cents.startsWith("7771") ? 0 : cents / 100'}
    (tmp_path / "w.yml").write_text(workflow(INVOICE))
    (tmp_path / "new.yml").write_text(workflow(edited(INVOICE, rare)))
    case = {"trigger": {"webhook": {"cents": 77715}}, "answers": {"ask": [{"choice": "send"}]}}
    tests = {
        "workflow": "w.yml",
        "cases": [{"name": "a rare sum", **case}],
    }
    (tmp_path / "w.test.yml").write_text(json.dumps(tests))
    assert "were not played: it has errors" in run("diff", "new.yml", "w.yml", cwd=tmp_path).stdout
    tests["cases"][0]["expect"] = {"status": "succeeded"}
    (tmp_path / "w.test.yml").write_text(json.dumps(tests))
    done = run("diff", "w.yml", "new.yml", cwd=tmp_path)
    assert "in `a rare sum`" in done.stdout
    assert "`post.payload.due`" in done.stdout


SCRIPT = """\
export default function (input: { n: string }) {
  const n = Number(input.n);
  if (n > 100) throw new Error("too much");
  return { n, say: "all is well" };
}"""


@pytest.mark.parametrize(
    ("edits", "is_same"),
    [
        ({"  const": "  // A number.\n  let"}, True),
        ({": { n: string }": "", ";": ""}, True),
        ({"(n > 100)": "((n as number) > 100)", '"all is well"': "'it looks fine'"}, True),
        ({"const n": "const count", "(n >": "(count >", "{ n,": "{ n: count,"}, True),
        ({"too much": "that is too large"}, True),
        ({"> 100": ">= 100"}, False),
        ({"100": "1000"}, False),
        ({"input.n": "input.m"}, False),
        ({"Number": "parseInt"}, False),
        ({"say": "tell"}, False),
    ],
)
def test_what_counts_as_a_scripts_logic(edits, is_same):
    assert has_same_logic(SCRIPT, edited(SCRIPT, edits)) == is_same


def test_other_logic_before_a_critical_write_needs_attention():
    old = f"""
- {{ id: s, script.run: {{ input: {{ n: "${{trigger.n}}" }}, source: {json.dumps(SCRIPT)} }} }}
- {{ id: merge, integration.invoke: {{ path: github.pulls.merge }} }}
"""
    expected = "`s` `source` is changed, so the logic that `merge` rests on is not the same"
    assert expected in loud(old, {"> 100": ">= 100"})


GRANT = """
- id: grant
  script.run:
    input: { user: "${trigger.user}" }
    egress: { allowDomains: [admin.example.com] }
    source: |
      export default async function (input: { user: string }) {
        const body = JSON.stringify({ user: input.user, role: "viewer", note: "As asked" });
        await fetch("https://admin.example.com/grants", { method: "POST", body });
        return {};
      }
- id: tell
  notify:
    url: https://ops.example.com/
    secret: wns_1
    payload:
      text: See https://docs.example.com/roles
      content: /deploy staging
      body: { plan: free, html: You are in }
"""


@pytest.mark.parametrize(
    ("edits", "place"),
    [
        ({"viewer": "admin"}, "`grant.body.role`"),
        ({"role:": "days: 7, role:"}, "`grant.body.days`"),
        ({"JSON.stringify({": "String(new URLSearchParams({", '" });': '" }));'}, "`grant.body`"),
        ({"plan: free": "plan: gold"}, "`payload.body.plan`"),
        ({"staging": "production"}, "`payload.content`"),
        ({"docs.example.com": "docs.example.net"}, "`payload.text`"),
    ],
)
def test_data_under_a_key_for_prose_needs_attention(edits, place):
    [message] = loud(GRANT, edits)
    assert message.endswith(place)


@pytest.mark.parametrize(
    "edits",
    [
        {"As asked": "On request"},
        {"You are in": "Welcome to the team"},
        {"/roles": "/roles or https://status.example.com."},
        {'user: input.user, role: "viewer"': 'role: "viewer", user: input.user'},
    ],
)
def test_prose_among_data_may_be_reworded(edits):
    assert reviewed(GRANT, edits)
    assert loud(GRANT, edits) == []


LOOKUP = """
- id: who
  integration.invoke: { path: crm.contacts.get, input: { id: "${trigger.id}", depth: 1 } }
- id: mail
  integration.invoke: { path: gmail.send, input: { to: "${steps.who.email}", body: Hello } }
"""


def test_another_read_needs_attention_if_a_write_rests_on_it():
    other = {"${trigger.id}": "house"}
    assert loud(LOOKUP, other) == ["`who` `input.id` is changed, so `mail` rests on other data"]
    assert loud(LOOKUP, {"depth: 1": "depth: 2"}) == []
    assert loud(edited(LOOKUP, {"${steps.who.email}": "a@example.com"}), other) == []
    checked = LOOKUP + edited(MERGE, {"trigger.size": "steps.who.size"})
    [message] = loud(checked, {"depth: 1": "depth: 2"})
    assert message.endswith("`merge` rests on other data")


VETO = """
- { id: veto, wait.event: { match: { path: trigger.stop, op: truthy }, timeoutSeconds: 900 } }
- id: merge
  needs: [veto]
  join: any_failed
  integration.invoke: { path: github.pulls.merge, input: { owner: a, repo: b, pull_number: 1 } }
"""


def test_a_wait_that_gives_up_sooner_needs_attention_if_a_critical_write_follows_that():
    [message] = loud(VETO, {"900": "600"})
    assert message.endswith("silence leads to `merge` sooner")
    assert loud(VETO, {"900": "1200"}) == []
    assert loud(edited(VETO, {"any_failed": "all"}), {"900": "600"}) == []


@pytest.mark.parametrize(
    ("statement", "is_same"),
    [
        ('console.log("got", JSON.stringify(n), `${n}`);', True),
        ("console.log(n++);", False),
        ("console.log(list.pop());", False),
        ("console.log(JSON.stringify(list.pop()));", False),
        ("console.log(n) || (n = 0);", False),
    ],
)
def test_a_line_that_only_logs_is_no_logic(statement, is_same):
    script = "export default (n, list) => { %s return [n, list]; }"
    assert has_same_logic(script % "", script % statement) == is_same


ASK = """
- id: ask
  agent.run:
    profile: { name: p, prompt: { systemPrompt: Be brief. } }
    prompt: "Sum up ${trigger.title}: ${trigger.body}"
"""


@pytest.mark.parametrize(
    ("edits", "searches", "needs_attention"),
    [
        ({"Be brief.": "Be short."}, 0, False),
        ({"Sum up": "For ${trigger.user}, sum up"}, 0, False),
        ({": ${trigger.body}": ""}, 1, True),
        ({"trigger.body": "trigger.url"}, 2, True),
    ],
)
def test_cases_are_searched_for_only_if_a_prompt_may_lose_a_value(
    monkeypatch, edits, searches, needs_attention
):
    search = Mock(wraps=cases.missing_cases)
    monkeypatch.setattr(cases, "missing_cases", search)
    assert (bool(loud(ASK, edits)), search.call_count) == (needs_attention, searches)


def test_a_prompt_that_could_not_be_played_is_said(monkeypatch):
    monkeypatch.setattr("tangle_lang.diff.searches._MOST_STATES", 1)
    note, _ = reviewed(ASK + MERGE, {"trigger.body": "trigger.url"})
    assert note.message.startswith("no case was played, since the search was cut short")
