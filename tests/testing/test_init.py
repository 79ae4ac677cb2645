"""`test --init`: what it writes passes and covers the workflow, but broken code does not pass."""

import json
import shutil

import pytest

from support import EXAMPLES, NOW, ROOT, run, workflow
from tangle_lang import api
from tangle_lang.base.source import Source
from tangle_lang.scenarios.running import Runner
from tangle_lang.syntax.loader import load
from tangle_lang.workspace.pinning import TestsOf
from tangle_lang.workspace.workspace import Workspace

STEERED = """
- { id: ask, agent.run: { profile: p, prompt: go } }
- id: parse
  script.run: { input: { text: "${steps.ask.text}" }, source: "export default (input) => (%s)" }
  onError: %s
- id: page
  if: { path: steps.parse.level, op: gt, value: 3 }
  notify: { url: "https://example.com/page", secret: wns_a }
"""


def init(folder, steps, *options):
    (folder / "w.yml").write_text(workflow(steps))
    done = run("test", "--init", "w.yml", *options, cwd=folder)
    assert done.returncode == 0, done.stderr
    return done, (folder / "w.test.yml").read_text()


def gaps(result):
    return [
        goal
        for each in result["coverage"]
        for topic in ("steps", "guards", "options")
        for goal in each[topic]["missing"]
    ]


def test_the_cases_of_each_example_pass_and_cover_it(tmp_path):
    for example in EXAMPLES:
        shutil.copy(example, tmp_path)
        assert run("test", "--init", example.name, cwd=tmp_path).returncode == 0
    result = api.test(tmp_path)
    assert (result["failed"], result["diagnostics"], gaps(result)) == (0, [], [])
    assert len(result["files"]) == len(EXAMPLES)


def test_a_child_is_covered_and_gets_the_fields_that_its_parent_reads(tmp_path):
    project = shutil.copytree(ROOT / "tests/corpus/project", tmp_path / "project")
    assert run("test", "--init", "release/release.yml", cwd=project).stderr.count("warning") == 0
    assert run("test", "release/release.test.yml", "--fail-under=100", cwd=project).returncode == 0


def test_cases_are_named_by_what_sets_them_apart(tmp_path):
    steps = """
    - id: gate
      if: { path: trigger.mode, op: neq, value: dry }
      decision: { title: t, options: [ship, drop] }
    - id: merge
      if: { path: steps.gate.choice, op: eq, value: ship }
      notify: { url: "https://example.com/merge", secret: wns_a }
    """
    init(tmp_path, steps)
    assert [each["name"] for each in api.test(tmp_path)["cases"]] == [
        "the ordinary run",
        "merge does not run when gate is answered drop",
        "the run waits when gate is not answered",
        "gate does not run when mode is dry",
        "the run fails when merge fails",
    ]


def test_a_script_that_parses_a_field_of_the_trigger_gets_json(tmp_path):
    script = "export default (input) => ({ rows: JSON.parse(input.rows).length })"
    init(
        tmp_path, f'- script.run: {{ input: {{ rows: "${{trigger.rows}}" }}, source: "{script}" }}'
    )
    assert run("test", cwd=tmp_path).returncode == 0


def test_the_mock_of_a_fanout_may_give_its_models(tmp_path):
    steps = """
    - { id: ask, agent.run: { profile: p, prompt: go, topology: { fanout: { models: [a, b] } } } }
    - if: { path: "steps.ask.models[1].text", op: contains, value: go }
      wait.timer: { seconds: 1 }
    """
    assert "models:" in init(tmp_path, steps)[1]
    assert run("test", cwd=tmp_path).returncode == 0


def test_it_never_overwrites(tmp_path):
    (tmp_path / "w.yml").write_text(workflow(""))
    (tmp_path / "w.test.yml").write_text("mine")
    assert run("test", "--init", "w.yml", cwd=tmp_path).returncode == 2
    assert (tmp_path / "w.test.yml").read_text() == "mine"


@pytest.mark.parametrize(
    ("body", "needs_a_mock"),
    [
        ("{ level: Math.min(1, input.text.length) }", True),
        ("{ level: Number(JSON.parse(input.text).n ?? 0) }", False),
    ],
)
def test_only_the_path_that_needs_it_mocks_the_script(tmp_path, body, needs_a_mock):
    done, text = init(tmp_path, STEERED % (body, "fail"))
    result = api.test(tmp_path)
    assert (result["failed"], gaps(result), result["coverage"][0]["onlyMocked"]) == (0, [], [])
    assert ("# This path needs a script's mock, for `parse`." in text) == needs_a_mock
    assert "warning" not in done.stderr


@pytest.mark.parametrize("handling", ["fail", "continue"])
def test_a_script_that_is_broken_already_or_later_fails_the_tests(tmp_path, handling):
    broken = STEERED % ("{ level: Number(input.text.nothing.length) }", handling)
    done, _ = init(tmp_path, broken)
    assert "does not pass yet: the script `parse` fails: TypeError" in done.stderr
    assert api.test(tmp_path)["failed"] == 1

    (tmp_path / "w.test.yml").unlink()
    init(tmp_path, STEERED % ("{ level: Number(1) }", handling))
    (tmp_path / "w.yml").write_text(workflow(broken))
    assert api.test(tmp_path)["failed"] == 1


def test_rounds_differ_so_that_sending_the_first_draft_shows(tmp_path):
    steps = """
    - id: draft
      needs: [{ id: ask, when: { path: steps.ask.choice, op: eq, value: again } }]
      agent.run: { profile: writer, prompt: Draft it. }
    - id: ask
      needs: [draft]
      decision: { title: Send it?, options: [send, again] }
    - needs: [{ id: ask, when: { path: steps.ask.choice, op: eq, value: send } }]
      notify: { url: "https://example.com/a", payload: { text: "${steps.draft.text}" } }
    """
    (made := tmp_path / "made").mkdir()
    init(made, steps)
    assert failures_after(made, tmp_path / "copy", "steps.draft.text", "history.draft[0].text")


def test_an_answer_with_both_verdicts_is_tried(tmp_path):
    refusal = "- not: { path: steps.review.text, op: contains, value: BLOCK }"
    steps = f"""
    - id: review
      agent.run: {{ profile: reviewer, prompt: End with SHIP or BLOCK. }}
    - if:
        all:
          - {{ path: steps.review.text, op: contains, value: SHIP }}
          {refusal}
      notify: {{ url: "https://example.com/a" }}
    """
    (made := tmp_path / "made").mkdir()
    _, text = init(made, steps)
    assert "review.text also holds BLOCK" in text
    assert failures_after(made, tmp_path / "copy", refusal, "")


def test_an_incomplete_search_is_said(tmp_path):
    done, _ = init(tmp_path, STEERED % ("{ level: Number(1) }", "fail"), "--max-states=1")
    assert "the search is incomplete" in done.stderr
    assert json.loads(run("test", "--format=json", cwd=tmp_path).stdout)["passed"]


STALE = """
- id: scan
  script.run:
    connections: [github]
    egress: { allowDomains: [rates.example] }
    input: { days: 14, limit: "${trigger.limit_cents}", who: "${trigger.email}" }
    source: |
      import { HubClient } from "../hub.mjs";
      import * as state from "../state.mjs";
      export default async function run({ days, limit, who }) {
        const { result } = await HubClient.fromEnv().tools.invoke("github.pulls.list", {});
        const { rate } = await (await fetch("https://rates.example/eur")).json();
        const seen = (await state.get("seen")) ?? [];
        const age = (pull) => (Date.now() - Date.parse(pull.updated_at)) / 86400000;
        const stale = result.filter((p) => !p.draft && age(p) > days && !seen.includes(p.number));
        stale.sort((a, b) => age(b) - age(a));
        await state.set("seen", [...seen, ...stale.map((pull) => pull.number)]);
        return { stale, rate, who: who.toLowerCase(), large: Number(limit) / 100 >= 50 };
      }
- id: each
  foreach:
    items: "${steps.scan.stale}"
    do:
      notify:
        url: https://example.com/stale
        secret: wns_a
        payload: { n: "${item.number}", t: "${item.title}", to: "${steps.scan.who}", i: "${index}" }
      retry: { maxAttempts: 3 }
- id: both
  parallel:
    branches:
      - notify: { url: "https://example.com/a/${steps.scan.rate}" }
      - notify: { url: "https://example.com/b" }
        if: { path: steps.scan.large, op: eq, value: true }
"""


@pytest.fixture(scope="module")
def stale(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stale")
    done, text = init(folder, STALE)
    assert "mock" not in done.stdout
    assert "placeholder" not in text
    assert run("test", "--strict", "--fail-under=100", cwd=folder).returncode == 0
    return folder


def failures_after(folder, copy, old, new):
    shutil.copytree(folder, copy, dirs_exist_ok=True)
    text = (copy / "w.yml").read_text()
    assert old in text
    (copy / "w.yml").write_text(text.replace(old, new))
    result = api.test(copy)
    assert result["diagnostics"] == []
    return result["failed"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (">= 50", "> 50"),
        ("> days", ">= days"),
        ("days: 14", "days: 15"),
        ("!p.draft && ", ""),
        (" && !seen.includes(p.number)", ""),
        ("age(b) - age(a)", "age(a) - age(b)"),
        ("who.toLowerCase()", "who"),
        ("${item.title}", "${item.number}"),
        ("maxAttempts: 3", "maxAttempts: 2"),
        ("value: true", "value: false"),
        ("/eur", "/usd"),
        ("[github]", "[github, stripe]"),
    ],
)
def test_generated_cases_notice(stale, tmp_path, old, new):
    assert failures_after(stale, tmp_path, old, new)


def test_a_reformatted_script_and_a_new_read_disturb_no_case(stale, tmp_path):
    read = "{ id: me, needs: [], integration.invoke: { path: github.users.getAuthenticated } }"
    assert not failures_after(stale, tmp_path, "  - id: scan", f"  - {read}\n  - id: scan")
    assert not failures_after(stale, tmp_path, "const seen =", "/* old */ const  seen =")


def test_a_second_init_adds_nothing(stale, tmp_path):
    shutil.copytree(stale, tmp_path, dirs_exist_ok=True)
    assert "no case to add" in run("test", "--init", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    "mine",
    [
        "workflow: w.yml # mine\r\ncases:\r\n- name: x\r\n  expect: {status: succeeded}\r\n#\r\n",
        "\ufeffworkflow: w.yml\ncases: [{ name: x, expect: { status: succeeded } }] # mine",
        "workflow: w.yml # mine\ndefaults: { mocks: { ask: { output: { text: hello } } } }\n"
        "properties:\n  - { name: x, ends: [succeeded, failed] }",
        "workflow: w.yml # mine\n",
        "workflow: w.yml\ncases: # soon\r\n  # later\r\ndefaults: {}\r\n",
        "workflow: w.yml\ncases:\n  - # a - b\n    name: x\n    expect: { status: succeeded }\n",
    ],
)
def test_it_adds_to_a_file_and_keeps_all_that_is_there(tmp_path, mine):
    (tmp_path / "w.test.yml").write_bytes(mine.encode())
    done, _ = init(tmp_path, STEERED % ("{ level: input.text.length }", "fail"))
    assert "Added" in done.stdout
    rest = iter((tmp_path / "w.test.yml").read_bytes().decode())
    assert all(character in rest for character in mine)
    assert run("test", "--fail-under=100", cwd=tmp_path).returncode == 0


def test_each_trigger_filter_gets_a_delivery_to_refuse(tmp_path):
    text = """\
name: w
on:
  provider_event:
    connection: github
    event: issues
    actions: [opened]
    repo: acme/api
    when: { path: trigger.payload.issue.user.type, op: neq, value: Bot }
do:
  - notify: { url: "https://example.com/a", secret: wns_a }
"""
    (sound := tmp_path / "sound").mkdir()
    (sound / "w.yml").write_text(text)
    assert run("test", "--init", "sound", cwd=tmp_path).returncode == 0
    names = [each["name"] for each in api.test(sound)["cases"]]
    assert sum(each.startswith("nothing runs") for each in names) == 3
    assert failures_after(sound, tmp_path / "copy", "value: Bot", "value: Organization")


def test_samples_and_recordings_are_used(tmp_path):
    (tmp_path / "tangle-lang.toml").write_text('[[payloads]]\ntrigger="webhook"\nsample="s.json"\n')
    (tmp_path / "s.json").write_text('{"order": "NW-1", "password": "hunter2hunter2"}')
    (tmp_path / "w.scenario.yml").write_text("trigger: { webhook: { order: NW-2 } }\n")
    _, text = init(tmp_path, '- notify: { url: "https://example.com/${trigger.order}" }')
    pins = (tmp_path / "w.test.pins").read_text()
    assert "example.com/NW-1" in pins
    assert "example.com/NW-2" in pins
    assert "hunter2" not in text


def test_a_run_can_be_added_as_a_pinned_case(tmp_path):
    (tmp_path / "w.yml").write_text(workflow('- notify: { url: "https://a.example/${trigger.n}" }'))
    for count in (1, 2):
        workspace, scenario = Workspace(), {"trigger": {"webhook": {"n": count}}}
        loaded = workspace.workflow(str(tmp_path / "w.yml"))
        played = Runner(loaded, loaded.source, workspace).run(scenario, NOW)
        TestsOf(loaded, workspace).add_run("recorded", scenario, played)
    result = api.test(tmp_path)
    assert [(each["name"], each["status"]) for each in result["cases"]] == [
        ("recorded", "passed"),
        ("recorded (2)", "passed"),
    ]
    assert "a.example/2" in (tmp_path / "w.test.pins").read_text()


CAPPED = """
- id: pay
  if: { path: trigger.amount, op: lte, value: 100 }
  notify: { url: "https://example.com/pay", secret: wns_a }
"""


def test_an_empty_list_of_cases_is_filled_but_another_error_is_told(tmp_path):
    (tmp_path / "w.test.yml").write_text("workflow: w.yml\ncases: [] # mine\n")
    _, text = init(tmp_path, CAPPED)
    assert text.startswith("workflow: w.yml\ncases: # mine\n  - name: ")
    (tmp_path / "w.test.yml").write_text("workflow: w.yml\ndefaults: { mock: {} }\n")
    done = run("test", "--init", "w.yml", cwd=tmp_path)
    assert (done.returncode, "`mock`" in done.stderr) == (1, True)


def test_a_comment_stays_with_the_last_case(tmp_path):
    mine = "workflow: w.yml\ncases:\n  - name: x\n    pinned: true\n\n    # expect: later\n"
    (tmp_path / "w.test.yml").write_text(mine + "# The end.\n")
    _, text = init(tmp_path, CAPPED)
    assert text.startswith(mine + "\n  - name: ")
    assert text.endswith("\n# The end.\n")


def test_no_two_cases_differ_only_in_their_name(tmp_path):
    _, text = init(tmp_path, CAPPED)
    cases = [repr(each | {"name": ""}) for each in load(Source(text)).root.value["cases"]]
    assert len(set(cases)) == len(cases) > 3
    assert "no case to add" in run("test", "--init", cwd=tmp_path).stdout
