import pytest

from running import calls, inputs, output, play
from support import NOW, workflow
from tangle_lang import api


def decision(settings="", **scenario):
    return play(
        f"- {{ id: s, decision: {{ title: Go?, options: [ship, hold], {settings} }} }}", **scenario
    )


@pytest.mark.parametrize(
    ("policy", "after", "status", "choice", "seconds"),
    [
        ("", None, "waiting", None, 0),
        ("timeout: 1h", None, "waiting", None, 0),
        ("timeout: 1h", "2h", "succeeded", "ship", 7200),
        ("timeout: 1h, onTimeout: fail", "2h", "failed", None, 3600),
        ("timeout: 1h, onTimeout: fail", "1h", "succeeded", "ship", 3600),
        ("timeout: 1500, onTimeout: default, default: hold", None, "succeeded", "hold", 1.5),
        ("onTimeout: default, default: hold", None, "waiting", None, 0),
    ],
)
def test_timeout_policies(policy, after, status, choice, seconds):
    run = decision(policy, answers={"s": [{"choice": "ship", "after": after}] if after else []})
    assert (run["status"], choice_of(run), run["elapsedSeconds"]) == (status, choice, seconds)
    assert calls(run) == {"s": 1}


def choice_of(run):
    return (output(run) or {}).get("choice")


CHANNEL = """
- id: s
  decision:
    title: Go?
    options: [ship, hold]
    notify:
      - path: slack.post_message
        input: { channel: "#ops", text: "${decision.title} ${decision.options}" }
        handle: { ts: message.ts }
    resolve:
      provider: slack
      event: slack.reaction_added
      match: { path: trigger.payload.ts, op: eq, value: "${trigger.transport.handle.ts}" }
      answer: { from: trigger.payload.reaction, map: { "+1": ship } }
      actor: trigger.payload.user
      approvers: [U1]
"""
POSTED = {"s": {"output": {"message": {"ts": "17.5"}}}}


def reaction(event="slack.reaction_added", **changes):
    payload = {"ts": "17.5", "reaction": "+1", "user": "U1"} | changes
    return {"at": "1m", "provider": "slack", "event": event, "payload": payload}


def test_an_approver_answers_in_the_channel():
    run = play(
        CHANNEL, mocks=POSTED, events=[reaction()], answers={"s": {"choice": "hold", "after": "2m"}}
    )
    (call,) = run["steps"]["s"]["calls"]
    assert (output(run), call["resolvedVia"]) == ({"choice": "ship", "timedOut": False}, "channel")
    assert call["posts"][0]["input"]["text"] == 'Go? ["ship","hold"]'
    assert call["input"]["resolve"]["match"]["value"] == "17.5"


@pytest.mark.parametrize(
    ("event", "reason"),
    [
        (reaction(ts="18"), '(trigger.payload.ts is "18")'),
        (reaction(user="U2"), 'its actor, "U2", is not an approver'),
        (reaction(reaction="eyes"), 'its answer, "eyes", is none of `+1`'),
        (reaction("slack.message"), "was waiting for slack's `slack.reaction_added` event"),
    ],
)
def test_other_events_do_not_answer(event, reason):
    run = play(CHANNEL, mocks=POSTED, events=[event])
    assert run["status"] == "waiting"
    assert reason in run["notes"][0]


def test_a_failed_post_leaves_the_question_open():
    scenario = {"mocks": {"s": {"error": "down"}}, "events": [reaction()]}
    assert play(CHANNEL, **scenario)["status"] == "waiting"
    assert choice_of(play(CHANNEL, **scenario, answers={"s": {"choice": "hold"}})) == "hold"


LINE = 'line: { id: lin_a, member: "+1555" }'


def text(at, words, **others):
    return {"at": at, "line": {"text": words, **others}}


def test_a_coded_text_answers():
    code = decision(LINE)["steps"]["s"]["calls"][0]["line"]["code"]
    events = [
        text("1m", "{code} hold", member="+1666"),
        text("2m", "ship"),
        text("3m", "{code} maybe"),
        text("4m", f"{code.lower()}  SHIP tag it first"),
        text("5m", "{code} hold"),
    ]
    run = decision(LINE, events=events)
    assert output(run) == {"choice": "ship", "note": "tag it first", "timedOut": False}
    assert run["steps"]["s"]["calls"][0]["line"]["replies"] == [
        f"{code}: reply {code} ship or {code} hold.",
        f"{code}: ship recorded.",
        f"{code}: already settled, so hold was not recorded.",
    ]


def test_the_text_is_cut_to_fit_and_its_code_lasts_a_week():
    run = decision(f"{LINE}, prompt: {'x' * 2000}", events=[text("8d", "{code} ship")])
    sent = run["steps"]["s"]["calls"][0]["line"]["text"]
    assert (run["status"], len(sent)) == ("waiting", 1500)
    assert sent.endswith("hold. Words after the option are a note.")


HOOK = """
- wait.timer: { seconds: 60 }
- id: s
  wait.event:
    match: { path: trigger.id, op: eq, value: "${trigger.id}" }
    timeoutSeconds: 600
  onError: continue
- { id: next, agent.run: { profile: p, prompt: "${trigger.id}" } }
"""


def hooked(*events):
    deliveries = [{"at": at, "webhook": body} for at, body in events]
    return play(HOOK, trigger={"webhook": {"id": "7"}}, events=deliveries)


def test_a_wait_takes_the_first_match_after_it_parks():
    run = hooked(("9m", {"id": "7", "n": 3}), ("1s", {"id": "7"}), ("2m", {"id": 7}))
    assert (output(run), run["elapsedSeconds"]) == ({"id": "7", "n": 3}, 540)
    assert "no step was parked" in run["notes"][0]
    assert "(trigger.id is 7)" in run["notes"][1]


def test_a_wait_times_out_from_when_it_parks():
    run = hooked(("12m", {"id": "7"}), ("2m", {"id": "7", "pad": "x" * 300_000}))
    assert (output(run)["status"], run["elapsedSeconds"]) == ("failed", 660)
    assert (run["status"], inputs(run, "next")) == ("succeeded", ["7"])


def test_a_mocked_wait_keeps_its_timeout():
    quick, slow = (play(HOOK, mocks={"s": {"output": 1, "takes": t}}) for t in ("10m", "11m"))
    assert (output(quick), output(slow)["status"], slow["elapsedSeconds"]) == (1, "failed", 660)


def test_an_event_is_consumed_once():
    run = play("- wait.event: {}\n- wait.event: {}", events=[{"webhook": {}}])
    assert [step["status"] for step in run["steps"].values()] == ["succeeded", "waiting"]


def starting(name, extra=""):
    return workflow(f'- {{ id: s, workflow.run: {{ workflow: "{name}" {extra} }} }}')


def family(folder, files, **scenario):
    for name, content in files.items():
        (folder / f"{name}.yml").write_text(content)
    known = {f"wf_{name}": str(folder / f"{name}.yml") for name in files}
    scenario["workflows"] = known | scenario.get("workflows", {})
    return api.run(folder / f"{next(iter(files))}.yml", scenario, now=NOW)


CHILD = workflow("""
    - wait.timer: { seconds: 5 }
    - { id: work, agent.run: { profile: p, prompt: "PR ${trigger.pr}" } }
    """)


def test_a_child_runs_on_its_parents_clock(tmp_path):
    files = {"a": starting("wf_b", ", input: { pr: 3 }"), "b": CHILD}
    child = {"file": str(tmp_path / "b.yml"), "mocks": {"work": {"output": {"text": "fine"}}}}
    run = family(tmp_path, files, workflows={"wf_b": child})
    steps = [{"waited": True, "seconds": 5}, {"text": "fine"}]
    assert (output(run), run["elapsedSeconds"]) == ({"status": "succeeded", "steps": steps}, 5)
    assert inputs(run["steps"]["s"]["calls"][0]["run"], "work") == ["PR 3"]
    child["mocks"] = {"work": {"error": "down"}}
    assert "`wf_b` failed" in family(tmp_path, files, workflows={"wf_b": child})["error"]["message"]


def test_a_parked_child_parks_its_parent(tmp_path):
    run = family(tmp_path, {"a": starting("wf_b"), "b": workflow("- wait.event: {}")})
    assert (run["status"], run["steps"]["s"]["calls"][0]["run"]["status"]) == ("waiting",) * 2


def test_a_workflow_may_not_start_an_ancestor(tmp_path):
    run = family(tmp_path, {"a": starting("wf_b"), "b": starting("wf_a")})
    assert run["error"]["code"] == "WORKFLOW_CYCLE"
    assert run["error"]["message"].endswith("wf_a -> wf_b -> wf_a")


@pytest.mark.parametrize(("depth", "code"), [(8, None), (9, "WORKFLOW_TOO_DEEP")])
def test_children_go_eight_deep(tmp_path, depth, code):
    files = {str(n): starting(f"wf_{n + 1}") for n in range(depth)} | {str(depth): CHILD}
    error = family(tmp_path, files)["error"]
    assert (error and error["code"]) == code
