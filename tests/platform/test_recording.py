import json
import signal
import textwrap

from hypothesis import given, settings
from hypothesis import strategies as st

from stand_ins import KEY, refusal, result
from support import workflow
from tangle_lang.base.source import Source
from tangle_lang.syntax.dumping import to_yaml
from tangle_lang.syntax.loader import load

GET = "github.users.getAuthenticated"
READ = f"integration.invoke: {{ path: {GET} }}"
STEPS = f"""
    - {{ id: read, {READ}, retry: {{ maxAttempts: 2 }} }}
    - {{ id: each, foreach: {{ items: [1, 2], do: {{ {READ} }} }} }}
    - id: script
      script.run:
        connections: [github]
        source: |
          import {{ HubClient }} from "../hub.mjs";
          export default async () => (await HubClient.fromEnv().tools.invoke("{GET}", {{}})).result;
    - {{ id: child, workflow.run: {{ workflow: wf_child }} }}
    - {{ id: gate, decision: {{ title: Go?, options: [ship, hold] }} }}
    - {{ id: write, integration.invoke: {{ path: slack.post_message, input: {{ channel: c }} }} }}
    - {{ id: slow, agent.run: {{ profile: p, prompt: "${{steps.write.ts}}" }} }}
    """


def outcome(run):
    steps = {
        name: (step["status"], step["output"], [call["error"] for call in step["calls"]])
        for name, step in run["steps"].items()
    }
    return run["status"], run["error"], run["elapsedSeconds"], steps


def test_a_recording_replays_offline_and_serves_as_a_case(platform):
    folder = platform.folder
    (folder / "child.yml").write_text(workflow(f"- {{ id: inner, {READ} }}"))
    replies = [refusal("HUB_PROVIDER_FAILURE"), *(result({"n": n}) for n in range(5))]
    platform.answer({"hub exec": replies})
    live = platform.run(
        STEPS,
        *["--record", "runs/one.yml"],
        typed="ship\nat once\nn\n",
        workflows={"wf_child": "child.yml"},
        mocks={"slow": {"output": {"text": "x"}, "takes": "1m"}},
        events=[{"webhook": {}}],
    )
    assert (live.json["status"], len(platform.commands)) == ("succeeded", 6)
    replay = platform.command("run", "w.yml", "--scenario", "runs/one.yml", "--format", "json")
    assert outcome(replay.json) == outcome(live.json)
    case = textwrap.indent((folder / "runs/one.yml").read_text(), "    ")
    head = "workflow: ../w.yml\ncases:\n  - name: one\n    expect: { status: succeeded }\n"
    (folder / "runs/w.test.yml").write_text(head + case)
    tested = platform.command("test", "runs/w.test.yml")
    assert (tested.returncode, len(platform.commands)) == (0, 6), tested.stdout + tested.stderr


def test_an_interrupted_run_keeps_its_recording_without_credentials(platform):
    token = "ghp_" + "a1" * 18
    secret = {"login": "octo", "note": f"{token} {KEY}", "password": "hunter2"}
    platform.answer({"hub exec": [result(secret), {"signal": signal.SIGINT, "sleep": 60}]})
    done = platform.run(f"- {{ id: a, {READ} }}\n- {{ id: b, {READ} }}", "--record", "r.yml")
    text = (platform.folder / "r.yml").read_text()
    mocks = load(Source(text)).root.value["mocks"]
    assert (done.returncode, list(mocks), mocks["a"][0]["output"]["login"]) == (1, ["a"], "octo")
    assert not any(each in text + done.stderr for each in (token, KEY, "hunter2"))


def test_a_recording_types_its_tools(platform):
    platform.answer({"hub exec": result({"login": "octo"})})
    steps = f'- {{ id: a, {READ} }}\n- agent.run: {{ profile: p, prompt: "${{steps.a.logn}}" }}'
    platform.run(steps, "--record", "r.yml", mocks={"step-2": {"output": {"text": ""}}})
    found = platform.command("validate", "w.yml", "--format", "json").json["diagnostics"]
    assert any("login" in json.dumps(each) for each in found)


def test_a_recording_replaces_no_workflow(platform):
    done = platform.run(f"- {READ}", "--record", "w.yml")
    assert (done.returncode, platform.commands) == (2, [])


ASSIGNED = st.characters(exclude_categories=["Cn", "Cs"])
TEXTS = (
    st.text(ASSIGNED)
    | st.text(" \n\t#:-|>'\"\\aeE01.~\x85\u2028")
    | st.sampled_from(["null", "1e3"])
)
SCALARS = st.none() | st.booleans() | st.integers(-(2**53), 2**53) | TEXTS
VALUES = st.recursive(
    SCALARS | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner),
    max_leaves=8,
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(VALUES)
def test_any_value_loads_back_as_it_was_written(value):
    document = load(Source(to_yaml({"value": value})))
    assert (document.diagnostics, document.root.value) == ([], {"value": value})


def test_a_failed_agent_costs_the_same_in_a_replay(platform):
    failed = {"json": {"success": False, "status": "failed", "costUsd": 2}, "status": 1}
    platform.answer({"sandbox": {"json": {"id": "sbx_1"}}, "agent prompt": failed})
    step = "- { agent.run: { profile: p, prompt: go }, onError: continue }\n"
    live = platform.run(f"maxRunCostUsd: 1\ndo:\n{step}{step}", "--record", "r.yml").json
    replay = platform.command("run", "w.yml", "--scenario", "r.yml", "--format", "json").json
    assert (replay["error"]["code"], replay["costUsd"]) == ("RUN_COST_CAP_EXCEEDED", 2)
    assert outcome(replay) == outcome(live)


def test_a_recording_does_not_share_standard_output_with_the_run(platform):
    done = platform.run(f"- {READ}", "--record", "-")
    assert (done.returncode, platform.commands) == (2, [])
