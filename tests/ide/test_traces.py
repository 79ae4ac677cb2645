"""The trace that `run` and `test` write for an editor's inspector."""

import json

import pytest

from lsp.project import write
from support import run

LOOP = """\
name: loop
maxNodeVisits: 2
on: { webhook: {} }
do:
  - id: draft
    needs:
      - id: review
        when: { path: steps.review.text, op: contains, value: REVISE }
    agent.run: { profile: p, prompt: "Write.\\nNotes: ${steps.review.text}" }
  - id: review
    agent.run: { profile: p, prompt: "Review ${steps.draft.text} with ${trigger.token}" }
  - id: publish
    needs: [review]
    if: { path: steps.review.text, op: contains, value: APPROVE }
    notify: { url: "https://example.com/hook" }
  - id: announce
    if: { path: steps.review.text, op: contains, value: APPROVE }
    notify: { url: "https://example.com/news" }
"""
TOKEN = "correct-horse-battery-9"
TESTS = f"""\
workflow: loop.yml
defaults:
  trigger: {{ webhook: {{ token: {TOKEN} }} }}
cases:
  - name: approved
    mocks: {{ review: {{ output: {{ text: APPROVE }} }} }}
    expect: {{ status: succeeded }}
  - name: never approved
    mocks: {{ review: {{ output: {{ text: APPROVE }} }} }}
    expect: {{ status: succeeded }}
    then:
      - mocks:
          review: [{{ output: {{ text: REVISE a }} }}, {{ output: {{ text: REVISE b }} }}]
        expect: {{ status: succeeded }}
properties:
  - {{ name: it never fails, ends: [succeeded] }}
"""
PARENT = """\
name: parent
on: { webhook: {} }
do:
  - id: count
    script.run:
      source: |
        import * as state from "../state.mjs";
        export default async () => { console.log("one\\ntwo"); await state.set("n", 1); };
  - id: child
    workflow.run: { workflow: wf_child }
"""
CHILD = 'name: child\non: { webhook: {} }\ndo:\n  - notify: { url: "https://example.com/a" }\n'


def traced(folder, *arguments):
    done = run(*arguments, "--trace", "trace.json", cwd=folder)
    assert done.returncode in (0, 1), done.stderr
    return done, json.loads((folder / "trace.json").read_text())["traces"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("loop")
    write(folder, {"loop.yml": LOOP, "loop.test.yml": TESTS})
    return folder


@pytest.fixture(scope="module")
def tested(folder):
    done, traces = traced(folder, "test", "--format=json")
    return json.loads(done.stdout), {each["case"]: each for each in traces}


@pytest.fixture
def spent(tested):
    trace = tested[1]["never approved"]
    return trace["runs"][trace["start"]]


def visit(run, step, number):
    return next(each for each in run["visits"] if (each["step"], each["round"]) == (step, number))


def text_at(reading):
    place = reading["range"]
    return LOOP.split("\n")[place["line"] - 1][place["column"] - 1 : place["endColumn"] - 1]


def test_only_failures_are_traced_and_each_starts_at_the_run_that_failed(tested, spent):
    assert list(tested[1]) == ["never approved", "it never fails"]
    assert spent["label"] == "then.0"
    assert "maxNodeVisits" in spent["ending"]
    assert spent["visits"][spent["start"]]["step"] == "draft"


def test_the_only_case_is_traced_although_it_passes(folder):
    [trace] = traced(folder, "test", "--case=approved")[1]
    assert trace["runs"][0]["status"] == "succeeded"


def test_each_round_has_its_own_input_and_values(spent):
    second = visit(spent, "draft", 2)
    assert second["calls"][0]["input"]["prompt"] == "Write.\nNotes: REVISE a"
    assert [(text_at(each), each["value"]) for each in second["readings"]] == [
        ("${steps.review.text}", "REVISE a")
    ]
    assert visit(spent, "draft", 1)["readings"][0]["isMissing"]
    [guard] = visit(spent, "review", 2)["guards"]
    assert (guard["target"], guard["holds"], "REVISE b" in guard["why"]) == ("draft", True, True)


def test_a_spent_budget_fails_its_step_and_no_edge_leads_to_a_skipped_one(spent):
    marks = {key: (state, gist) for key, state, _, _, gist in spent["path"]["marks"]}
    assert marks["s0"] == ("failed", "\u00d72 out of visits")
    assert marks["s1"] == ("succeeded", "\u00d72")
    assert marks["s2"][0] == marks["s3"][0] == "idle"
    assert sum(spent["path"]["taken"]) == 3  # from the trigger, to `review`, and back


def test_credentials_are_hidden_unless_they_are_asked_for(folder, tested):
    assert TOKEN not in json.dumps(tested)
    assert TOKEN not in json.dumps(traced(folder, "run", "loop.yml", "--case=approved")[1])
    shown = traced(folder, "run", "loop.yml", "--case=approved", "--show-secrets")[1]
    assert TOKEN in json.dumps(shown)


def test_the_json_report_explains_as_the_terminal_does(folder, tested):
    passed, failed, broken = tested[0]["cases"]
    terminal = run("test", cwd=folder).stdout
    assert "explanation" not in passed
    assert "The run failed" in failed["explanation"]
    assert failed["explanation"] in terminal
    assert broken["explanation"].startswith("A run that breaks it")


def test_logs_state_children_and_overlapping_runs(tmp_path):
    scenario = "trigger: { webhook: {} }\nmeanwhile: [{ at: 1h }]\n"
    mapping = '[workflows]\nwf_child = "child.yml"\n'
    files = {"p.yml": PARENT, "child.yml": CHILD, "s.yml": scenario, "tangle-lang.toml": mapping}
    write(tmp_path, files)
    [trace] = traced(tmp_path, "run", "p.yml", "--scenario=s.yml")[1]
    first, child, *_ = runs = trace["runs"]
    assert [each["label"] for each in runs] == ["first run", "wf_child", "meanwhile.0", "wf_child"]
    count, starter = first["visits"]
    assert count["calls"][0]["logs"].strip() == "one\ntwo"
    assert first["states"][count["state"]] == {"n": 1}
    assert first["states"][0] == {}
    assert runs[starter["calls"][0]["child"]] is child
    assert child["workflow"] in trace["digests"]


def test_a_trace_never_replaces_the_workflow(folder):
    assert run("run", "loop.yml", "--trace", "loop.yml", cwd=folder).returncode == 2
    assert (folder / "loop.yml").read_text() == LOOP


def test_items_and_fallbacks_have_readings_at_their_own_text(tmp_path):
    text = """\
name: w
on: { webhook: {} }
do:
  - id: each
    foreach:
      items: ${trigger.names}
      do: { agent.run: { profile: p, prompt: "${item}" } }
  - id: post
    agent.run: { profile: p, prompt: "${trigger.names}" }
    onError:
      do: { agent.run: { profile: p, prompt: "${trigger.names}" } }
"""
    scenario = "trigger: { webhook: { names: [a, b] } }\nmocks: { post: { error: down } }\n"
    write(tmp_path, {"w.yml": text, "s.yml": scenario})
    [trace] = traced(tmp_path, "run", "w.yml", "--scenario=s.yml")[1]
    readings = [each for visit in trace["runs"][0]["visits"] for each in visit["readings"]]
    assert [(each["range"]["line"], each.get("reader"), each["value"]) for each in readings] == [
        (6, None, ["a", "b"]),
        (7, "each.0", "a"),
        (7, "each.1", "b"),
        (9, None, ["a", "b"]),
        (11, "post.onError", ["a", "b"]),
    ]
