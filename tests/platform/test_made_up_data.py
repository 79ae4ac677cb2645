"""No flag sends made-up data to a real service, however it reaches the write."""

import pytest

from stand_ins import call_of, result
from support import workflow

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
