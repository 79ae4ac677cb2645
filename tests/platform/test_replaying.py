"""What `--record` may replace, and what a replay makes of a workflow that has changed."""

import shutil
from pathlib import Path

import pytest

from stand_ins import refusal, result

ISSUE = "path: github.issues.get, input: { owner: a, repo: b, issue_number: 1 }"
GET = f"- {{ id: get, integration.invoke: {{ {ISSUE} }}, onError: continue }}\n"
POST = "notify: { url: 'https://a.test', secret: wns_a }"
SCRIPT = """
- id: script
  script.run:
    connections: [github]
    source: |
      import { HubClient } from "../hub.mjs";
      export default async () => {
        const input = { owner: "a", repo: "b", issue_number: 1 };
        return await HubClient.fromEnv().tools.invoke("github.issues.get", input).catch(() => 0);
      };
"""


def record(platform, steps, *options, reply=None, **scenario):
    platform.answer({"hub exec": reply or result({"title": "first"})})
    return platform.run(steps, "--record", "r.yml", *options, **scenario)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def replay(platform):
    return platform.command("run", "w.yml", "--scenario", "r.yml", "--format", "json")


@pytest.mark.parametrize("is_recorded", [False, True])
def test_the_users_own_text_is_replaced_only_by_force(platform, is_recorded):
    file = platform.folder / "r.yml"
    if is_recorded:
        record(platform, GET)
    with file.open("a") as stream:
        stream.write("# mine\nrunId: mine\n")
    calls = len(platform.commands)
    done = record(platform, GET)
    assert (done.returncode, len(platform.commands), "mine" in file.read_text()) == (2, calls, True)
    assert record(platform, GET, "--force").returncode == 0
    assert "mine" not in file.read_text()


def test_an_unedited_recording_is_replaced_whatever_its_line_endings(platform):
    record(platform, GET)
    file = platform.folder / "r.yml"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert record(platform, GET, reply=result({"title": "second"})).returncode == 0
    assert "second" in file.read_text()


@pytest.mark.parametrize("steps", [GET, GET.replace(", onError: continue", "")])
def test_a_run_that_got_less_far_goes_beside_the_recording(platform, steps):
    record(platform, steps)
    good = (platform.folder / "r.yml").read_text()
    done = record(platform, steps, reply=refusal("HUB_UNAUTHENTICATED", 77))
    assert (done.returncode, (platform.folder / "r.yml").read_text()) == (1, good)
    assert "no answer for `get`" in done.stderr
    assert "HUB_UNAUTHENTICATED" in (platform.folder / "r.yml.new").read_text()
    assert platform.command("run", "w.yml", "--record", "r.yml").returncode == 1  # placeholders


def test_another_route_is_not_less_far(platform):
    steps = GET.replace("id: get", "id: get, if: { path: trigger.go, op: eq, value: true }")
    record(platform, steps, trigger={"webhook": {"go": True}})
    assert record(platform, steps, trigger={"webhook": {"go": False}}).returncode == 0


def test_a_route_that_made_up_data_took_replaces_no_real_answer(platform):
    steps = GET.replace("id: get", "id: get, if: { path: trigger.go, op: eq, value: true }")
    record(platform, steps, trigger={"webhook": {"go": True}})
    done = record(platform, steps, trigger={"webhook": {"go": False}}, madeUp=True)
    assert (done.returncode, "first" in (platform.folder / "r.yml").read_text()) == (1, True)


def test_another_workflows_recording_is_replaced_only_by_force(platform):
    record(platform, GET)
    other = "name: other\ndo: [wait.timer: { seconds: 1 }]"
    done = record(platform, other)
    assert (done.returncode, "a recording of the workflow `example`" in done.stderr) == (2, True)
    assert "first" in (platform.folder / "r.yml").read_text()
    assert record(platform, other, "--force").returncode == 0


@pytest.mark.parametrize("file", ["w.yml/r.yml", "read-only.yml"])
def test_nothing_is_sent_for_a_recording_that_cannot_be_written(platform, file):
    (platform.folder / "read-only.yml").touch(0o444)
    done = platform.run(GET, "--record", file)
    assert (done.returncode, "cannot write" in done.stderr, platform.commands) == (2, True, [])


def test_a_catalog_that_cannot_be_written_costs_neither_the_run_nor_its_case(platform):
    (platform.folder / ".tangle").write_text("in the way")
    done = record(platform, GET, "--add-case", "real")
    assert (done.returncode, done.json["status"]) == (0, "succeeded")
    assert "the catalog did not get" in done.stderr
    assert "name: real" in (platform.folder / "w.test.yml").read_text()


@pytest.mark.parametrize("steps", [GET, SCRIPT])
@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("issue_number: 1", "issue_number: 2", "now sends 2 as `input.issue_number`"),
        ("issues.get", "issues.listComments", "now calls `github.issues.listComments`"),
    ],
)
def test_another_tool_or_input_is_stale_and_nothing_absorbs_that(platform, steps, old, new, said):
    assert "differs" not in record(platform, steps).stderr
    assert replay(platform).returncode == 0
    edit(platform.folder / "w.yml", old, new)
    edit(platform.folder / "r.yml", "checksum", "sum")  # An edited recording is checked too.
    done = replay(platform)
    assert (done.returncode, done.json["error"]["code"]) == (1, "STALE_RECORDING")
    assert said in done.json["error"]["message"]


def test_a_stale_child_fails_its_parent(platform):
    child = platform.folder / "child.yml"
    child.write_text(f"name: child\non: {{ webhook: {{}} }}\ndo:\n{GET}")
    steps = "- { workflow.run: { workflow: wf_c }, onError: continue }"
    record(platform, steps, workflows={"wf_c": "child.yml"})
    edit(child, "repo: b", "repo: c")
    assert replay(platform).json["error"]["code"] == "STALE_RECORDING"


@pytest.mark.parametrize(("old", "new", "key"), [("Hi", "Ho", "prompt"), ("a/b", "a/c", "model")])
def test_another_prompt_or_model_is_said(platform, old, new, key):
    steps = "- { id: ask, agent.run: { profile: p, model: a/b, prompt: Hi } }"
    record(platform, steps, mocks={"ask": {"output": {"text": "yes"}}})
    assert "another" not in replay(platform).stdout
    edit(platform.folder / "w.yml", old, new)
    done = replay(platform)
    assert (done.returncode, f"was to another `{key}`" in done.stdout) == (0, True)


def test_hidden_credentials_keep_the_route(platform):
    steps = f"""
    - {{ id: get, integration.invoke: {{ {ISSUE} }} }}
    - id: use
      if: {{ path: steps.get.token, op: contains, value: USD }}
      integration.invoke:
        path: desk.get
        input: {{ password: written4here, note: "with ${{steps.get.api_key}}" }}
    """
    reply = result({"token": "USDC", "api_key": "q7ZxK2mP9vLw"})
    done = record(platform, steps, reply=reply)
    text = (platform.folder / "r.yml").read_text()
    for each in ("q7Zx", "written4here", "differs"):
        assert each not in text + done.stderr
    assert replay(platform).json["steps"]["use"]["status"] == "succeeded"


def test_a_replay_that_differs_is_said(platform):
    steps = (
        f"{GET}- {{ id: use, if: {{ path: steps.get.secret, op: contains, value: q7 }}, {POST} }}"
    )
    done = record(platform, steps, reply=result({"secret": "q7ZxK2mP9vLw"}))
    assert "the replay of r.yml differs: `use`: succeeded → skipped" in done.stderr


def test_a_recording_of_the_last_release_plays_and_is_kept(platform):
    shutil.copytree(Path(__file__).with_name("last_release"), platform.folder, dirs_exist_ok=True)
    done = platform.command(
        "run", "greet.yml", "--scenario", "greet.scenario.yml", "--format", "json"
    )
    assert (done.json["status"], done.json["steps"]["post"]["output"]) == (
        "succeeded",
        {"ts": "1.2"},
    )
    assert done.json["steps"]["post"]["calls"][0]["input"]["input"]["text"] == "Hello, octo."
    assert platform.command("run", "greet.yml", "--record", "greet.scenario.yml").returncode == 2


def test_overlapping_runs_each_keep_their_own_replies(platform):
    steps = GET.replace("issue_number: 1", 'issue_number: "${trigger.n}"')
    replies = [result({"title": "first"}), result({"title": "second"})]
    later = [{"at": "1m", "trigger": {"webhook": {"n": 2}}}]
    record(platform, steps, reply=replies, trigger={"webhook": {"n": 1}}, meanwhile=later)
    played = replay(platform).json
    titles = [each["steps"]["get"]["output"]["title"] for each in [played, *played["meanwhile"]]]
    assert titles == ["first", "second"]


def test_a_recorded_run_becomes_a_pinned_case(platform):
    (platform.folder / "child.yml").write_text(f"name: c\non: {{ webhook: {{}} }}\ndo:\n{GET}")
    steps = f"{GET}- workflow.run: {{ workflow: wf_c }}"
    options = ["--record", "runs/r.yml", "--add-case", "real", "--show-secrets"]
    platform.answer({"hub exec": result({"title": "first", "api_key": "q7ZxK2mP9vLw"})})
    tests = platform.folder / "w.test.yml"
    assert platform.run(steps, *options, workflows={"wf_c": "child.yml"}).returncode == 0
    tests.write_text(before := "# mine\n" + tests.read_text())
    done = platform.run(steps, *options, workflows={"wf_c": "child.yml"})
    assert ("Added the pinned case" in done.stderr, "q7Zx" in tests.read_text()) == (True, False)
    assert tests.read_text().startswith(before)
    tested = platform.command("test", "--strict")
    assert (tested.returncode, "2 passed" in tested.stdout) == (0, True), tested.stdout
    edit(platform.folder / "w.yml", "repo: b", "repo: c")
    assert platform.command("test").returncode == 1
    platform.command("test", "--update")
    assert platform.command("test").returncode == 0


def test_a_broken_test_file_stops_the_run_before_it_sends(platform):
    (platform.folder / "w.test.yml").write_text("workflow: w.yml\ncases: 3\n")
    assert (record(platform, GET, "--add-case", "a").returncode, platform.commands) == (1, [])
