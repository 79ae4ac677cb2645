"""No flag sends made-up data to a real service, however it reaches the write."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from stand_ins import call_of, result
from support import workflow
from tangle_lang.base.source import Source
from tangle_lang.cli.main import cli
from tangle_lang.runtime.actions import scripts
from tangle_lang.runtime.hosts import consent
from tangle_lang.runtime.sandbox.jobs import ModuleCall, ScriptEnding
from tangle_lang.syntax.loader import load

WRITE = "shop.orders.cancel"
READ = "integration.invoke: { path: github.issues.get, input: { issue_number: '${trigger.n}' } }"
UNSENT = "- { id: a, sandbox.spawn: { template: node-22 } }\n"
REAL = {"webhook": {"n": 7}}


def call(value):
    return f"integration.invoke: {{ path: {WRITE}, input: {{ order: '{value}' }} }}"


def write(value):
    return f"- {{ id: s, {call(value)} }}\n"


def script(name, body, given="x"):
    return f"""\
- id: {name}
  script.run:
    connections: [shop]
    input: {{ given: '{given}' }}
    source: |
      import * as state from "../state.mjs";
      import {{ HubClient }} from "../hub.mjs";
      export default async ({{ given }}) => {{ {body} }};
"""


def writes(platform):
    return [each for each in platform.commands if each[2] == WRITE]


@pytest.fixture(autouse=True)
def _hub(platform):
    platform.answer({"hub exec": result({"number": 7})})


@pytest.mark.parametrize(
    "steps",
    [
        write("${trigger.n}"),
        f"- {{ id: a, {READ} }}\n" + write("${steps.a.number}"),
        script("a", "return { n: given.length };", "${trigger.n}") + write("${steps.a.n}"),
        script("a", "await state.set('n', given.length);", "${trigger.n}") + write("${state.n}"),
        f"- foreach: {{ items: '${{trigger.rows}}', do: {{ {call('${item.n}')} }} }}",
    ],
    ids=["directly", "read", "script", "state", "items"],
)
def test_a_made_up_trigger_is_followed_to_the_write(platform, steps):
    (platform.folder / "w.yml").write_text(workflow(steps))
    live = "--live", "--router-url", platform.server.url
    done = platform.command("run", "w.yml", *live, "--allow-write", WRITE)
    assert (writes(platform), "depends on the made-up trigger" in done.stderr) == ([], True)
    platform.run(steps, "--allow-write", WRITE, trigger={"webhook": {"n": 7, "rows": [{"n": 1}]}})
    assert len(writes(platform)) == 1


@pytest.mark.parametrize(("typed", "sent"), [(None, 0), ("n\n", 0), ("y\n", 1)])
def test_only_a_person_can_send_a_placeholder(platform, typed, sent):
    steps = UNSENT + write("${truncate(steps.a.sandboxId, 3)}")
    done = platform.run(steps, "--allow-write", WRITE, typed=typed)
    assert (len(writes(platform)), "placeholder output of `a`" in done.stderr) == (sent, True)


@pytest.mark.parametrize(
    "steps",
    [
        UNSENT + write("fixed"),
        f"- {{ id: a, {READ} }}\n" + write("${steps.a.number}"),
        f"- parallel: {{ branches: [{{ {READ} }}, {{ {call('fixed')} }}] }}",
    ],
    ids=["constant", "mocked", "sibling"],
)
def test_a_write_that_reads_none_of_it_is_sent(platform, steps):
    mocks = {"a": {"output": {"number": 7}}} if "steps.a" in steps else {}
    platform.run(steps, "--allow-write", WRITE, trigger={}, mocks=mocks)
    assert len(writes(platform)) == 1


PASSED = "{ path: steps.a.sandboxId, op: neq, value: bad }"
PAUSE = "wait.timer: { seconds: 1 }"


@pytest.mark.parametrize(
    "steps",
    [
        f"- {{ if: {PASSED}, {call('fixed')} }}",
        f"- {{ id: b, needs: [{{ id: a, when: {PASSED} }}], {PAUSE} }}\n" + write("fixed"),
        script("b", "throw new Error(given);", "${steps.a.sandboxId}")
        + f"- {{ needs: [b], join: any_failed, {call('fixed')} }}",
        f"- {{ if: {PASSED}, workflow.run: {{ workflow: wf_child }} }}",
    ],
    ids=["if", "guard", "failure", "child"],
)
def test_a_placeholder_does_not_decide_that_a_write_is_sent(platform, steps):
    (platform.folder / "child.yml").write_text(workflow(write("fixed")))
    (platform.folder / "tangle-lang.toml").write_text('[workflows]\nwf_child = "child.yml"')
    done = platform.run(UNSENT + steps, "--allow-write", WRITE)
    assert (writes(platform), "placeholder output of `a`" in done.stderr) == ([], True)
    platform.run(
        UNSENT + steps, "--allow-write", WRITE, mocks={"a": {"output": {"sandboxId": "s"}}}
    )
    assert len(writes(platform)) == 1


@pytest.mark.parametrize("value", ["<placeholder a.id>", "********1"])
def test_what_a_recording_made_up_is_not_sent(platform, value):
    done = platform.run(
        write("${trigger.n}"), "--allow-write", WRITE, trigger={"webhook": {"n": value}}
    )
    assert (writes(platform), "made-up" in call_of(done)["notSent"]) == ([], True)


def test_a_script_does_not_go_on_from_a_write_that_was_withheld(platform):
    body = (
        "const { tools } = HubClient.fromEnv(), made = await tools.invoke('shop.orders.add', {});"
        f"await tools.invoke('{WRITE}', {{ order: made.result.id ?? 0 }});"
    )
    done = platform.run(script("s", body), "--allow-write", WRITE)
    assert (platform.commands, "earlier call of this script" in done.stderr) == ([], True)


@pytest.mark.parametrize(("trigger", "sent"), [({}, 0), (REAL, 1)])
def test_it_is_followed_into_a_child(platform, trigger, sent):
    (platform.folder / "child.yml").write_text(workflow(write("${trigger.m}")))
    (platform.folder / "tangle-lang.toml").write_text('[workflows]\nwf_child = "child.yml"')
    steps = "- workflow.run: { workflow: wf_child, input: { m: '${truncate(trigger.n, 1)}' } }"
    done = platform.run(steps, "--allow-write", WRITE, trigger=trigger)
    assert (done.json["status"], len(writes(platform))) == ("succeeded", sent)


def test_a_flag_grants_nothing_to_an_agent_with_a_made_up_prompt(platform):
    steps = "- agent.run: { profile: p, prompt: 'Close ${trigger.n}', connections: [github] }"
    done = platform.run(steps, "--allow-grant", "github", trigger={})
    assert "runs without `github`: it depends on the made-up trigger" in done.stderr


def test_a_recording_of_a_made_up_trigger_stays_made_up(platform):
    (platform.folder / "w.yml").write_text(workflow(write("${truncate(trigger.n, 1)}")))
    live = "--live", "--router-url", platform.server.url, "--allow-write", WRITE
    platform.command("run", "w.yml", "--record", "r.yml")
    done = platform.command("run", "w.yml", "--scenario", "r.yml", *live)
    assert (writes(platform), "`madeUp: true`" in done.stderr) == ([], True)


@pytest.mark.parametrize(("given", "marked"), [("${steps.a.sandboxId}", True), ("7", False)])
def test_a_recorded_answer_to_a_placeholder_stays_made_up(platform, given, marked):
    read = READ.replace("${trigger.n}", given)
    platform.run(f"{UNSENT}- {{ id: b, {read} }}", "--record", "r.yml")
    assert ("madeUp: true" in (platform.folder / "r.yml").read_text()) == marked


@pytest.mark.parametrize("has_tests", [False, True])
def test_generated_cases_are_made_up_and_a_recorded_one_is_not(platform, has_tests):
    tests = platform.folder / "w.test.yml"
    (platform.folder / "w.yml").write_text(workflow(write("${trigger.n}")))
    if has_tests:
        tests.write_text("workflow: w.yml\ncases: [{ name: own, expect: { status: succeeded } }]")
    platform.command("test", "--init", "w.yml")
    platform.run(write("${trigger.n}"), "--record", "r.yml", "--add-case", "real", trigger=REAL)
    written = load(Source(tests.read_text())).root.value
    cases = {each["name"]: written.get("defaults", {}) | each for each in written["cases"]}
    real = {name for name, each in cases.items() if not each.get("madeUp")}
    assert real == ({"own", "real"} if has_tests else {"real"}) != cases.keys()


def test_a_findings_scenario_sends_no_write(platform):
    gate = "- { id: gate, decision: { title: Cancel it?, options: [approve, reject] } }\n"
    (platform.folder / "w.yml").write_text(workflow(gate + write("fixed")))
    found = platform.command("explore", "w.yml", "--format", "json").json["diagnostics"]
    scenario = next(each["scenario"] for each in found if "scenario" in each)
    done = platform.run(gate + write("fixed"), "--allow-write", WRITE, **scenario)
    assert (writes(platform), "made-up" in call_of(done)["notSent"]) == ([], True)


@pytest.fixture
def elsewhere(platform, monkeypatch):
    """Has the loopback server count as another machine, for commands in this process."""
    monkeypatch.setattr(consent, "is_loopback", lambda _: False)
    platform.server.replies = [(200, {}, "{}")]
    return platform.server


def run_here(steps, *options, **scenario):
    Path("w.yml").write_text(workflow(steps))
    Path("s.yml").write_text(json.dumps(scenario))
    return CliRunner().invoke(cli, ["run", "w.yml", "--scenario", "s.yml", *options]).output


NOTIFY = "- notify: { url: 'https://receiver.invalid/', payload: { n: '${trigger.n}' } }"


@pytest.mark.parametrize(("trigger", "sent"), [({}, 0), (REAL, 1)])
def test_a_delivery_to_another_machine_holds_real_data(elsewhere, trigger, sent):
    live = "--live", "--router-url", elsewhere.url, "--deliver-to", elsewhere.url
    said = run_here(NOTIFY, *live, trigger=trigger)
    assert (len(elsewhere.requests), "made-up trigger" in said) == (sent, not sent)


def test_a_receiver_on_this_machine_gets_made_up_data(platform):
    platform.run(NOTIFY, "--deliver-to", platform.server.url, trigger={})
    assert len(platform.server.requests) == 1


HOST = "api.example.com"


def online(body=""):
    return script("s", body, "${trigger.n}") + f"    egress: {{ allowDomains: [{HOST}] }}\n"


@pytest.fixture
def sandbox(monkeypatch):
    """Stands in for the sandbox, so that nothing is sent. It makes `calls`, and then a `fetch`."""
    seen = SimpleNamespace(calls=[], method="POST", sent=0, hosts=None)

    def converse(job):
        seen.hosts = job.hosts
        for call in seen.calls:
            _ = yield call
        answer = yield ModuleCall("fetch", [seen.method, f"https://{HOST}/orders", {}, "7"])
        seen.sent += answer is None
        return ScriptEnding(error=answer and answer.message)

    monkeypatch.setattr(scripts, "converse", converse)
    return seen


@pytest.mark.parametrize(
    ("method", "trigger", "sent"), [("POST", {}, 0), ("GET", {}, 1), ("POST", REAL, 1)]
)
def test_a_fetch_writes_only_real_data(sandbox, method, trigger, sent):
    sandbox.method = method
    said = run_here(online(), "--allow-egress", trigger=trigger)
    assert (sandbox.sent, "made-up trigger" in said) == (sent, not sent)


@pytest.mark.parametrize(("trigger", "hosts"), [({}, []), (REAL, [HOST])])
def test_made_up_data_closes_the_hosts_of_other_traffic(sandbox, trigger, hosts):
    said = run_here(online("await import('node:https');"), "--allow-egress", trigger=trigger)
    assert (sandbox.hosts, "stayed closed" in said) == (hosts, not hosts)


def test_a_script_does_not_post_what_an_unmocked_tool_gave(sandbox):
    sandbox.calls = [ModuleCall("hub.invoke", ["shop.orders.get", {}])]
    said = run_here(online(), "--allow-egress", trigger=REAL)
    assert (sandbox.sent, "earlier call of this script" in said) == (0, True)


def test_a_declared_read_goes_out_with_made_up_data(sandbox):
    Path("tangle-lang.toml").write_text(f'[[effects]]\nurl = "https://{HOST}/*"\nkind = "read"')
    run_here(online(), "--allow-egress")
    assert sandbox.sent == 1


def test_no_mutant_posts(sandbox):
    Path("w.yml").write_text(workflow(online()))
    case = {"name": "real", "trigger": REAL, "expect": {"status": "succeeded"}}
    Path("w.test.yml").write_text(json.dumps({"workflow": "w.yml", "cases": [case]}))
    done = CliRunner().invoke(cli, ["test", "--mutate", "--allow-egress"])
    assert (sandbox.sent, "depends on a mutant" in done.output) == (0, True)
