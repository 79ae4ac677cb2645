"""Runs that share a clock, a store and a queue of deliveries, and scripts that take turns."""

import pytest

from running import calls, output, play, script

CLAIM = """
- id: claim
  script.run:
    source: |
      import * as state from "../state.mjs";
      export default async function run() {
        %s
        return { first: true };
      }
- id: tell
  if: { path: steps.claim.first, op: truthy }
  POST
"""
GET_THEN_SET = 'if (await state.get("k")) return { first: false }; await state.set("k", 1);'
CAS = 'try { await state.cas("k", 0, 1); } catch { return { first: false }; }'
WAITS = """
- id: wait
  wait.event: { timeoutSeconds: 7200, match: { path: trigger.done, op: truthy } }
"""
FETCHES = """
export default async function run() {
  const response = await fetch("https://api.example.com/rates?day=1", { method: "PUT", body: "a" });
  return [response.status, response.headers.get("content-type"), await response.text()];
}
"""
EGRESS = "egress: { allowDomains: [api.example.com] }"


def all_runs(run):
    return [run, *run["meanwhile"]]


@pytest.mark.parametrize(
    ("code", "at", "posts"), [(GET_THEN_SET, 0, 2), (GET_THEN_SET, 1, 1), (CAS, 0, 1)]
)
def test_two_runs_interleave_at_their_state_calls(code, at, posts):
    run = play(CLAIM % code, meanwhile=[{"at": at}])
    assert sum(calls(each).get("tell", 0) for each in all_runs(run)) == posts


def test_more_runs_than_processes_still_end():
    run = play(CLAIM % CAS, meanwhile=[{}] * 20)
    assert [each["status"] for each in all_runs(run)] == ["succeeded"] * 21
    assert sum(calls(each).get("tell", 0) for each in all_runs(run)) == 1


def test_a_run_sees_the_state_as_it_is_during_a_slow_hub_call():
    source = """
    import * as state from "../state.mjs";
    import { HubClient } from "../hub.mjs";
    export default async function run() {
      const seen = (await state.get("stage")) ?? "new";
      await state.set("stage", "calling");
      await HubClient.fromEnv().tools.invoke("github.users.getAuthenticated");
      await state.set("stage", "done");
      return seen;
    }
    """
    hub = {"github.users.getAuthenticated": {"takes": "10s"}}
    run = script(source, "connections: [github]", hub=hub, meanwhile=[{"at": "5s"}, {"at": "20s"}])
    assert [output(each) for each in all_runs(run)] == ["new", "calling", "done"]
    assert [each["elapsedSeconds"] for each in all_runs(run)] == [10, 10, 10]

    hub = {"github.users.getAuthenticated": {"hangs": True}}
    run = script(source, "connections: [github]", hub=hub)
    assert (run["error"]["code"], run["state"]) == ("STEP_TIMEOUT", {"stage": "calling"})


def test_an_event_wakes_only_one_of_two_parked_runs():
    run = play(WAITS, meanwhile=[{"at": "1m"}], events=[{"at": "1h", "webhook": {"done": True}}])
    assert [each["status"] for each in all_runs(run)] == ["succeeded", "failed"]


def test_a_later_runs_events_count_from_its_own_start():
    later = {"at": "3h", "events": [{"at": "1h", "webhook": {"done": True}}]}
    (second,) = play(WAITS, meanwhile=[later])["meanwhile"]
    assert (second["atSeconds"], second["elapsedSeconds"]) == (3 * 3600, 3600)


def test_a_parked_step_takes_a_delivery_before_the_triggers_do():
    others = [{"at": "1m", "trigger": {"webhook": {"done": each}}} for each in (False, True)]
    run = play(WAITS, meanwhile=others)
    assert [each["status"] for each in all_runs(run)] == ["succeeded", "failed", "not_triggered"]
    assert run["meanwhile"][1]["notes"] == ["`wait` of run 1 was parked, and took the delivery"]


def test_an_event_that_no_step_takes_starts_its_run_if_asked():
    event = {"at": "1m", "webhook": {"id": 2}}
    assert "meanwhile" not in play(WAITS, events=[event])
    run = play(WAITS, events=[event | {"startsRun": True}])
    assert [(each["trigger"], each["atSeconds"]) for each in run["meanwhile"]] == [({"id": 2}, 60)]
    assert "so it started another run" in run["notes"][0]


@pytest.mark.parametrize("imports", ["", 'import "node:path";'])
@pytest.mark.parametrize(("word", "floating"), [("await", None), ("", ["state.set"])])
def test_a_call_that_is_not_awaited_is_recorded(imports, word, floating):
    source = f"""{imports} import * as state from "../state.mjs";
    export default async function run() {{ {word} state.set("a", 1); await null; return 1; }}"""
    assert script(source)["steps"]["s"]["calls"][0].get("notAwaited") == floating


@pytest.mark.parametrize(
    ("response", "seen"),
    [
        ({"body": {"usd": 1.1}}, [200, "application/json", '{"usd":1.1}']),
        ({"status": 503, "body": "x", "headers": {"Content-Type": "a/b"}}, [503, "a/b", "x"]),
        ({"status": 204}, [204, None, ""]),
    ],
)
def test_a_mock_answers_fetch(response, seen):
    mocks = {"*": {"status": 500}, "PUT https://api.example.com/rates": response}
    mocks["GET https://api.example.com/rates?day=1"] = {"status": 404}
    run = script(FETCHES, EGRESS, fetch=mocks)
    assert output(run) == seen
    sent = {"method": "PUT", "url": "https://api.example.com/rates?day=1", "body": "a"}
    assert run["steps"]["s"]["calls"][0]["fetch"] == [sent]


def test_a_mocked_fetch_can_fail_and_take_time():
    run = script(FETCHES, EGRESS, fetch={"*": {"error": "reset", "takes": "3s"}})
    assert ("TypeError: fetch failed" in run["error"]["message"], run["elapsedSeconds"]) == (
        True,
        3,
    )


def test_a_mock_does_not_open_a_host_that_the_platform_closes():
    source = "export default async (input) => (await fetch(input.url)).status"
    run = script(source, 'input: { url: "https://api.example.com/" }', fetch={"*": {}})
    assert output(run) == 403
