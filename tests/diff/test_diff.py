"""What `diff` says of each kind of revision."""

import io
import json
import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from diff.comparing import changes, diff, loaded, said
from support import EXAMPLES, ROOT
from tangle_lang.base.redaction import Secrets
from tangle_lang.diff.formats import Formatter
from tangle_lang.diff.sides import Version

FORMATTER = Formatter(Secrets())

CHAIN = """
- agent.run: { profile: writer, prompt: Write a poem. }
- agent.run: { profile: critic, prompt: "Judge ${steps[0].text}" }
"""
NAMED = """
- id: draft
  agent.run: { profile: writer, prompt: Write a poem., timeout: 20m }
- id: judge
  agent.run: { profile: critic, prompt: "Judge ${steps.draft.text}", connections: [github, slack] }
- id: post
  needs: [{ id: judge, when: { path: steps.judge.text, op: contains, value: good } }]
  notify: { url: "https://a.example.com/x", payload: { n: 1 } }
"""
FAN = """
- id: fan
  parallel:
    branches:
      - agent.run: { profile: a, prompt: first thing }
      - agent.run: { profile: b, prompt: second matter }
- id: use
  agent.run: { profile: c, prompt: "${steps.fan.branches[0].output.text}" }
"""


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_reformatting_is_no_change(path):
    text = path.read_text()
    data = YAML(typ="safe", pure=True).load(text)
    sorted_block = io.StringIO()
    YAML(typ="safe", pure=True).dump(data, sorted_block)
    forms = ["\ufeff" + text.replace("\n", "\r\n"), json.dumps(data), sorted_block.getvalue()]
    for form in forms:
        assert diff(*(Version(each.program, each) for each in map(loaded, (text, form)))) == []


@pytest.mark.parametrize(
    "edits",
    [
        {"20m": "1200000"},
        {"${steps.draft.text}": "${ steps[0].text }"},
        {"steps.judge.text": "'steps[\"judge\"].text'"},
        {"- id: judge\n": "- id: judge\n  needs: [draft]\n  join: all\n  onError: fail\n"},
        {"[github, slack]": "[slack, github]"},
        {"n: 1": "n: 1.0"},
        {"profile: writer": "profile: writer, harness: opencode"},
    ],
)
def test_another_spelling_is_no_change(edits):
    assert said(NAMED, edits) == []


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({"n: 1": "n: true"}, ["~ `post` `payload.n`: `1` -> `true`"]),
        ({"20m": "30m"}, ['~ `draft` `timeout`: `"20m"` -> `"30m"`']),
        ({"draft": "poem"}, ["~ `draft` is renamed to `poem`"]),
        ({"- id: judge\n": "- id: judge\n  needs: []\n"}, ["- `draft` -> `judge` (implicit)"]),
        ({"- id: post\n": "- id: post\n  join: any\n"}, ['~ `post` `join`: `"all"` -> `"any"`']),
        (
            {"good": "ok"},
            [
                '~ `judge` -> `post` `when`: `steps.judge.text contains "good"`'
                ' -> `steps.judge.text contains "ok"`'
            ],
        ),
        (
            {"- id: judge\n": "- id: judge\n  if: { path: trigger.go, op: truthy }\n"},
            ["+ `judge` `if`: `trigger.go is truthy`"],
        ),
    ],
)
def test_one_edit_is_one_change(edits, expected):
    assert said(NAMED, edits) == expected


def test_an_inserted_step_shifts_an_index():
    assert said(CHAIN, "- wait.timer: { seconds: 60 }" + CHAIN) == [
        "! `step-3` `prompt`: `steps[0]` now names `step-1`,"
        " not the step that is now at position 2",
        "+ `step-1` (`wait.timer · 1m`)",
        "+ `step-1` -> `step-2` (implicit)",
    ]


def test_an_index_that_was_corrected_is_no_change():
    old = CHAIN + '- agent.run: { profile: c, prompt: "Merge ${steps[0].text} ${steps[1].text}" }'
    new = "- wait.timer: { seconds: 60 }" + old.replace("[1]", "[2]").replace("[0]", "[1]")
    assert [line[0] for line in said(old, new)] == ["+", "+"]


def test_a_guard_that_reads_a_shifted_index():
    old = """
- { id: a, agent.run: { profile: a, prompt: x } }
- { id: c, if: { path: "steps[0].text", op: truthy }, wait.timer: { seconds: 1 } }"""
    new = "- { id: b, agent.run: { profile: b, prompt: y } }" + old
    assert "! `c` `if`: `steps[0]` now names `b`, not `a`" in said(old, new)


def test_an_inserted_branch_shifts_an_index():
    added = "branches:\n      - sandbox.spawn: { template: node-22 }\n"
    assert said(FAN, {"branches:\n": added}) == [
        "! `use` `prompt`: `steps.fan.branches[0]` now names"
        " `fan: sandbox.spawn · node-22`, not `fan: agent.run · a`",
        "+ `fan` `branches[0]` (`sandbox.spawn · node-22`)",
    ]


def test_a_change_inside_a_branch():
    assert said(FAN, {"second matter": "other"}) == [
        '~ `fan` `branches[1].prompt`: `"second matter"` -> `"other"`'
    ]


def test_a_renamed_step_loses_its_snapshot():
    old = """
- { id: box, sandbox.spawn: { template: node-22, resume: true } }
- { id: save, sandbox.snapshot: { sandbox: "${steps.box.sandboxId}" } }"""
    assert said(old, {"id: box": "id: home", "steps.box": "steps.home"}) == [
        "! `home` starts cold: its snapshot is kept under `box`",
        "~ `box` is renamed to `home`",
    ]


def test_a_default_id_that_shifts_loses_its_snapshot():
    old = "\n- sandbox.spawn: { template: node-22, resume: true }"
    first = said(old, "- wait.timer: { seconds: 1 }" + old)[0]
    assert first == "! `step-2` starts cold: its snapshot is kept under `step-1`"


def test_steps_that_change_places():
    a, b = (f"- {{ id: {n}, needs: [], wait.timer: {{ seconds: 1 }} }}\n" for n in "ab")
    assert said(a + b, b + a) == ["~ `b` moved from position 2 to 1"]


@pytest.mark.parametrize(
    ("action", "powers"),
    [
        (
            "agent.run: { profile: p, prompt: x, source: { repo: a/b, push: true } }",
            ["push to `a/b`"],
        ),
        ("agent.run: { profile: p, prompt: x, source: { repo: a/b } }", []),
        (
            "agent.run: { profile: p, prompt: x, http: { hosts: [a.io] } }",
            ["reach the host `a.io`"],
        ),
        (
            "script.run: { source: x, egress: { allowDomains: [a.io] } }",
            ["reach the host `a.io`"],
        ),
        (
            'script.run: { connections: [gmail], source: \'import { HubClient } from "../hub.mjs";'
            ' export default () => HubClient.fromEnv().tools.invoke("gmail.send")\' }',
            ["use the connection `gmail`", "call the write tool `gmail.send`"],
        ),
        (
            "script.run: { connections: [gmail], source: '(h) => h.tools.invoke(`gmail.send`)' }",
            ["use the connection `gmail`", "call the write tool `gmail.send`"],
        ),
        ("integration.invoke: { path: github.pulls.get }", ["use the connection `github`"]),
        (
            "integration.invoke: { path: crm.frobnicate }",
            ["use the connection `crm`", "call `crm.frobnicate`, which may write"],
        ),
        (
            "decision: { title: t, options: [a, b], notify: [{ path: slack.post_message }] }",
            ["use the connection `slack`", "call the write tool `slack.post_message`"],
        ),
        (
            "foreach: { items: [1], do: { sandbox.spawn: { template: t },"
            " onError: { do: { notify: { url: 'https://a.io/x' } } } } }",
            ["post to `https://a.io/x`"],
        ),
    ],
)
def test_new_powers(action, powers):
    old = "- { id: a, wait.timer: { seconds: 1 } }\n"
    new = f"{old}- {{ id: b, {action} }}"
    assert re.findall("! `b` can now (.*)", "\n".join(said(old, new))) == powers
    assert re.findall("- `b` can no longer (.*)", "\n".join(said(new, old))) == powers


def test_triggers():
    old = f"""
name: t
on:
  - provider_event: {{ connection: github, event: issues, actions: [opened, closed] }}
  - schedule: {{ cron: "0 9 * * 1", timezone: UTC, until: "2030-01-01T00:00:00Z" }}
do:{textwrap.indent(CHAIN, "  ")}"""
    assert said(old, {"opened, closed": "closed, opened", "00:00:00Z": "01:00:00+01:00"}) == []
    assert said(old, {"closed": "edited", "UTC": "UTC, enabled: false"}) == [
        "- `github issues closed`",
        "+ `github issues edited`",
        "~ `schedule 0 9 * * 1 UTC` `enabled`: `true` -> `false`",
    ]


def test_the_worst_case_multiplies_loops_items_tries_and_rounds():
    looping = textwrap.dedent("""
        - { id: once, agent.run: { profile: p, prompt: x } }
        - id: head
          needs: [once, { id: tail, when: { path: steps.tail.items, op: truthy } }]
          agent.run: { profile: p, prompt: x, source: { repo: a/b } }
        - id: tail
          foreach:
            items: [1, 2, 3]
            do:
              agent.run: { profile: p, prompt: x }
              retry: { maxAttempts: 2 }
              onError: { do: { agent.run: { profile: p, prompt: x } } }
        """)
    [cost] = [each for each in changes(CHAIN, looping) if each.topic == "cost"]
    assert cost.new == {"calls": 1 + 25 + 25 * 3 * 3, "rounds": 1 + 75 + 25 * 3 * 3}


def test_the_worst_case_counts_one_of_two_branches_that_exclude_each_other():
    old = """
- { id: gate, decision: { title: Which?, options: [a, b] } }
- id: a
  needs: [{ id: gate, when: { path: steps.gate.choice, op: eq, value: a } }]
  agent.run: { profile: p, prompt: x }
"""
    other = old.partition("- id: a")[2].replace("value: a", "value: b")
    assert [each.topic for each in changes(old, f"{old}- id: b{other}")] == ["step", "edge"]


def test_only_a_higher_cost_needs_attention():
    more = CHAIN + "  retry: { maxAttempts: 3 }"
    assert said(CHAIN, more)[0] == "! worst-case agent calls in a run: 2 -> 4"
    assert said(more, CHAIN)[0] == "~ worst-case agent calls in a run: 4 -> 2"


def test_a_long_prompt_shows_only_the_lines_that_differ():
    old = '- agent.run: { profile: p, prompt: "one line of the prompt\\ntwo\\nanother long line" }'
    assert said(old, {"two": "2"}) == ["~ `step-1` `prompt`", "- two", "+ 2"]


def test_a_long_line_shows_only_the_part_that_differs():
    old = f"- agent.run: {{ profile: p, prompt: {'a' * 500}OLD{'z' * 500} }}"
    assert said(old, {"OLD": "NEW"})[1:] == [
        f"- …{'a' * 40}OLD{'z' * 40}…",
        f"+ …{'a' * 40}NEW{'z' * 40}…",
    ]


def test_credentials_are_never_printed():
    token = "ghp_" + "a1" * 18
    found = changes(NAMED, {"/x": f"/{token}"})
    text = [*FORMATTER.text(found), *FORMATTER.markdown(found, "n")]
    assert "a1a1a1" not in "".join(text) + json.dumps(FORMATTER.json(found))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("`@<>[]()\n\r\x1b *_ax", min_size=1, max_size=60))
def test_users_text_stays_inside_code_in_markdown(text):
    new = NAMED.replace("n: 1", f"{json.dumps(text)}: {json.dumps(text)}")
    markdown = "\n".join(FORMATTER.markdown(changes(NAMED, new), text))
    prose = re.sub(r"(?s)  ```diff\n(  [-+] [^\n]*\n)+  ```|`[^`\n]+`", "", markdown)
    assert not set(prose) & set("`@<[\r\x1b")


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.data())
def test_any_changed_value_is_reported(data):
    path = data.draw(st.sampled_from(EXAMPLES))
    old = loaded(path.read_text())
    text = json.dumps(YAML(typ="safe", pure=True).load(path.read_text()))
    word = data.draw(st.sampled_from(list(re.finditer(r"\w(?=\"[,}\]])", text))))
    new = loaded(text[: word.end()] + "x" + text[word.end() :])
    assert not new.program or diff(Version(old.program, old), Version(new.program, new))


def test_the_example_in_the_manual():
    old = """
- { id: draft, agent.run: { profile: p, prompt: x } }
- { id: post, notify: { url: "https://a.io", payload: { text: "${steps[0].text}" } } }"""
    new = "- { id: fetch, integration.invoke: { path: github.pulls.get } }" + old
    printed = "\n".join(FORMATTER.text(changes(old, new)))
    assert f"```\n{printed}\n```" in (ROOT / "docs/review.md").read_text(encoding="utf-8")


def test_a_path_that_is_left_naming_nothing():
    assert said(NAMED, {"id: draft": "id: poem"})[0] == (
        "! `judge` `prompt`: `steps.draft` now names nothing, not `draft`"
    )
    second = FAN.replace("branches[0]", "branches[1]")
    assert said(second, {"      - agent.run: { profile: b, prompt: second matter }\n": ""})[0] == (
        "! `use` `prompt`: `steps.fan.branches[1]` now names nothing, not `fan: agent.run · b`"
    )


def test_a_fallback_is_compared_when_its_step_changes_kind():
    old = (
        "- id: a\n  trace.analyze: { trace: t }\n  onError: { do: { trace.analyze: { trace: x } } }"
    )
    edits = {
        "trace.analyze: { trace: t }": "sandbox.spawn: { template: t }",
        "trace: x": "trace: y",
    }
    assert '~ `a` `onError.do.trace`: `"x"` -> `"y"`' in said(old, edits)


def test_a_change_of_blanks_can_be_seen():
    long = "Write a poem about the sea, and make it rhyme"
    old = f'- agent.run: {{ profile: p, prompt: "{long}" }}'
    assert said(old, {"rhyme": "rhyme "})[1:] == [f'- "{long}"', f'+ "{long} "']
