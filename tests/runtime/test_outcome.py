"""What a run did, and how two runs differ."""

import json
import pickle

from support import NOW, workflow
from tangle_lang.base.source import Source
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.outcome import ABSENT, Outcome, differences, outcome_of
from tangle_lang.scenarios.running import Runner
from tangle_lang.semantic.environment import Environment

MERGE = """
- id: merge
  integration.invoke: { path: github.pulls.merge, input: { owner: acme, repo: api } }
"""
READ = """
- id: look
  integration.invoke: { path: github.pulls.get, input: { owner: acme, repo: api } }
"""
GATE = """
- id: gate
  decision: { title: Ship?, options: [go, stop], timeout: 7d, onTimeout: default, default: stop }
"""


def outcome(steps, **scenario):
    source = Source(workflow(steps), "w.yml")
    runner = Runner(LoadedWorkflow(source, Environment()), source, None)
    return outcome_of(runner.run_with_children({"trigger": {"webhook": {}}, **scenario}, NOW))


def told(old, new):
    return [(each.kind, str(each)) for each in differences(old, new)]


def test_a_changed_input_is_named_by_its_path():
    [found] = differences(outcome(MERGE), outcome(MERGE.replace("api", "web")))
    assert (found.kind, found.effect) == ("write", "critical")
    assert str(found) == "`merge.input.repo`: `api` → `web`"


def test_a_read_and_a_rename_make_no_difference():
    agent = "- id: ask\n  agent.run: { profile: p, prompt: go }\n"
    post = "- { id: p, needs: [ask], notify: { url: 'https://a.example/${steps.ask.text}' } }\n"
    renamed = (agent + post + MERGE + READ).replace("id: merge", "id: m").replace("ask", "a")
    assert told(outcome(agent + post + MERGE), outcome(renamed)) == []


def test_a_shift_in_time_is_told_once():
    later = MERGE + MERGE.replace("id: merge", "id: again").replace("api", "web")
    assert told(outcome(GATE + later), outcome(GATE.replace("7d", "7m") + later)) == [
        ("question", "`gate.timeout`: `7d` → `7m`"),
        ("time", "`merge.at`: `7d` → `7m`"),
        ("time", "`elapsed`: `7d` → `7m`"),
    ]


def test_a_lost_write_and_another_ending():
    failed = outcome(READ + MERGE, mocks={"look": [{"error": "down"}]})
    assert told(outcome(READ + MERGE), failed) == [
        ("ending", "`ending`: `succeeded` → `failed (STEP_FAILED)`"),
        ("write", "`merge` no longer calls `github.pulls.merge`"),
    ]


def test_a_script_counts_by_its_writes_and_its_state():
    made = outcome("""
- id: s
  script.run:
    connections: [github]
    source: |
      import { HubClient } from "../hub.mjs";
      import * as state from "../state.mjs";
      export default async function run() {
        const hub = HubClient.fromEnv();
        await hub.tools.invoke("github.issues.get", { issue_number: 1 });
        await hub.tools.invoke("github.issues.create", { title: "t" });
        await state.set("seen", 1);
      }
""")
    assert [each.target for each in made.acts] == ["github.issues.create"]
    assert made.state == {"seen": 1}


def test_it_survives_json_and_pickling():
    made = outcome(GATE + MERGE)
    assert Outcome.from_json(json.loads(json.dumps(made.to_json()))) == made
    assert pickle.loads(pickle.dumps(ABSENT)) is ABSENT
