"""`eval` asks one agent again, through a stand-in router, and sends nothing else."""

import json

import pytest

from support import workflow

STEPS = """
- { id: read, integration.invoke: { path: github.users.getAuthenticated } }
- id: judge
  agent.run: { profile: p, model: a/b, topology: { inference: {} }, prompt: "Rate ${trigger.text}" }
- id: page
  if: { path: steps.judge.text, op: contains, value: HIGH }
  integration.invoke:
    path: slack.post_message
    input: { channel: c, text: "${steps.judge.text}" }
- { id: sum, agent.run: { profile: p, model: a/b, topology: { inference: {} }, prompt: Sum up } }
"""
TESTS = """
workflow: w.yml
cases:
  - name: fire
    trigger: { webhook: { text: fire } }
    mocks: { judge: { output: { text: HIGH } } }
    expect: { status: succeeded }
  - name: typo
    trigger: { webhook: { text: typo } }
    mocks: { judge: { output: { text: LOW } } }
    expect: { status: succeeded }
  - name: outage
    mocks: { judge: { error: down } }
    expect: { status: failed }
"""


def says(text):
    choice = {
        "index": 0,
        "finish_reason": "stop",
        "message": {"role": "assistant", "content": text},
    }
    return 200, {"X-Tangle-Cost-USD": "0.01"}, {"model": "a/b", "choices": [choice]}


@pytest.fixture
def evaluate(platform):
    (platform.folder / "w.yml").write_text(workflow(STEPS))
    (platform.folder / "w.test.yml").write_text(TESTS)

    def run(replies, *options, step="judge"):
        platform.server.replies = replies
        router = ["--router-url", f"{platform.server.url}/v1"]
        done = platform.command("eval", "w.yml", "--step", step, *router, *options)
        done.sent = [json.loads(body) for _, _, body in platform.server.requests]
        assert platform.commands == []
        return done

    return run


def test_other_words_on_the_same_route_are_no_change(evaluate):
    done = evaluate([says("It is HIGH."), says("low")], "--model", "c/d")
    assert (done.returncode, done.stderr.startswith("2 requests of `judge` will")) == (0, True)
    assert [(each["model"], each["messages"][-1]["content"]) for each in done.sent] == [
        ("c/d", "Rate fire"),
        ("c/d", "Rate typo"),
    ]
    assert "not asked outage" in done.stdout
    assert "0 of 2 cases changed route. 2 requests cost $0.02." in done.stdout


def test_changes_and_stability_under_repeat(evaluate):
    replies = [says(each) for each in ("HIGH", "LOW", "High", "LOW")]
    done = evaluate(replies, "--repeat", "2", "--format", "json")
    cases = [(each["name"], each["changed"], each["stability"]) for each in done.json["cases"]]
    assert cases == [("fire", True, 0.5), ("typo", False, 1), ("outage", False, None)]
    assert (done.returncode, done.json["requests"], done.json["costUsd"]) == (1, 4, 0.04)
    assert "before: `page` calls `slack.post_message`" in json.dumps(done.json)


def test_a_recording_is_a_case_whose_later_requests_may_change(evaluate, platform):
    (platform.folder / "w.test.yml").unlink()
    given = "mocks: { judge: { output: { text: HIGH } }, page: { output: { ts: '1' } } }"
    (platform.folder / "given.yml").write_text(given)
    platform.command("run", "w.yml", "--scenario", "given.yml", "--record", "w.scenario.yml")
    done = evaluate([says("Still HIGH")], "--format", "json")
    assert [(each["name"], each["changed"]) for each in done.json["cases"]] == [
        ("w.scenario.yml", False)
    ]
    assert (done.returncode, len(done.sent)) == (0, 1)


def test_a_refusal_stops_it_and_is_no_change(evaluate):
    done = evaluate([(402, {}, {"error": {"message": "no credit"}})], "--repeat", "5")
    assert (done.returncode, len(done.sent), "CHANGED" in done.stdout) == (1, 1, False)
    assert "stopped early" in done.stderr


def test_nothing_is_sent_on_a_dry_run_or_for_a_step_that_is_no_agent(evaluate):
    assert "6 requests of `judge` would" in evaluate([], "--dry-run", "--repeat", "3").stderr
    done = evaluate([], step="page")
    assert (done.returncode, done.sent, "`judge`" in done.stderr) == (2, [], True)


def test_a_grant_is_withheld_with_no_advice_of_a_flag_that_eval_lacks(platform, evaluate):
    settings = "placement: worker, connections: [github]"
    granted = STEPS.replace("topology: { inference: {} }", settings, 1)
    (platform.folder / "w.yml").write_text(workflow(granted))
    platform.server.replies = [says("LOW")]
    live = "--router-url", platform.server.url
    said = platform.command("eval", "w.yml", "--step", "judge", *live).stderr
    assert ("runs without `github`" in said, "--allow-grant" in said) == (True, False)
    assert platform.commands == []
