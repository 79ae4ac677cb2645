import pytest

from catalog.checking import FULL, TOOLS_ONLY, diagnostics, findings, invoke, workflow
from tangle_lang.catalog.hub import BUILTIN
from tangle_lang.diagnostics.findings import apply_edits


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("desk", None),
        ("hubconn_d1", None),
        ("'${trigger.provider}'", None),
        ("hubconn_d0", "missing_connection"),
        ("slack", "missing_connection"),
        ("github", "missing_connection"),
        ("stripe", "missing_connection"),
    ],
)
def test_granted_connections(name, expected):
    text = workflow(f"- agent.run: {{ prompt: Go, connections: [{name}] }}")
    assert findings(text) == ([(expected, name)] if expected else [])
    assert findings(text, TOOLS_ONLY) == findings(text, BUILTIN) == []


def test_a_trigger_needs_its_connection_even_when_switched_off():
    on = "{ provider_event: { connection: github, event: push, enabled: false } }"
    [found] = diagnostics(workflow("- wait.timer: { seconds: 5 }", on), FULL)
    assert found.message == "your catalog has no connection `github`"
    assert found.help == "run `tangle hub connect github`, then `tangle-lang catalog sync`"


@pytest.mark.parametrize(
    ("pinned", "expected"),
    [("hubconn_d1", []), ("hubconn_d0", ["was revoked"]), ("hubconn_s1", ["no desk connection"])],
)
def test_a_wait_may_pin_a_connection(pinned, expected):
    text = workflow(
        f"- wait.event: {{ source: {{ provider: desk, event: x, connection: {pinned} }} }}"
    )
    found = diagnostics(text, FULL)
    assert len(found) == len(expected)
    assert all(said in each.message for each, said in zip(found, expected, strict=True))


@pytest.mark.parametrize(
    ("path", "rest", "catalog", "expected"),
    [
        ("desk.tickets.add", "input: { seats: '${trigger.n}', level: low }", FULL, []),
        ("desk.tickets.burn", "", FULL, ["unknown_tool"]),
        ("desk.tickets.burn", "", TOOLS_ONLY, ["unsynced_tool"]),
        ("desk.tickets.list", "", FULL, ["unsynced_tool"]),
        ("desk.tikets.drop", "", TOOLS_ONLY, ["suspect_tool"]),
        ("desk.tickets.create", "", TOOLS_ONLY, ["suspect_tool"]),
        ("slack.send_message", "", BUILTIN, []),
        ("desk.tickets.clone2", "", TOOLS_ONLY, ["unsynced_tool"]),
        ("dsek.tickets.drop", "", FULL, ["missing_connection"]),
        ("desk.tickets.drop", "", FULL, ["denied_tool"]),
        ("desk.tickets.close", "", FULL, []),
        ("clock.now", "", FULL, []),
        ("github.pulls.get", "identity: app", FULL, []),
        ("github.pulls.get", "", FULL, ["missing_connection", "denied_tool"]),
        ("'desk.${trigger.tool}'", "", FULL, []),
        ("slack.chat.postMessage", "", BUILTIN, []),
        ("gitlab.issues.create", "", BUILTIN, []),
        ("email.send", "", BUILTIN, []),
        ("githb.issues.create", "", BUILTIN, ["suspect_provider"]),
        ("github.issues.create_comment", "", BUILTIN, ["suspect_tool"]),
        ("gmail.read_message", "", BUILTIN, ["suspect_tool_input"]),
        ("gmail.read_message", "input: { id: 7, format: full }", BUILTIN, []),
    ],
)
def test_tool_calls(path, rest, catalog, expected):
    assert [code for code, _ in findings(invoke(path, rest), catalog)] == expected


@pytest.mark.parametrize(
    ("path", "given", "code", "marked"),
    [
        ("desk.tickets.add", "{ level: low }", "invalid_tool_input", "input"),
        ("desk.tickets.add", "{ saets: 1, level: low }", "invalid_tool_input", "saets"),
        ("desk.tickets.add", "{ seats: many, level: low }", "invalid_tool_input", "many"),
        ("desk.tickets.add", "{ seats: , level: low }", "invalid_tool_input", "seats"),
        ("desk.tickets.add", "{ seats: '2', level: low }", "suspect_tool_input", "'2'"),
        ("desk.orders.add", "{ lines: [{ count: 1 }] }", "invalid_tool_input", "count"),
    ],
)
def test_where_an_input_fault_is_marked(path, given, code, marked):
    assert findings(invoke(path, f"input: {given}")) == [(code, marked)]


@pytest.mark.parametrize("rest", ["inputs: { seats: 1, level: low }", "input: [1]"])
def test_a_malformed_input_is_not_reported_again(rest):
    assert findings(invoke("desk.tickets.add", rest)) == []


def test_decisions_and_nested_actions_call_tools_too():
    text = workflow("""
        - decision:
            title: Ship?
            options: [ship, hold]
            notify: [{ path: desk.tickets.drop }]
        - foreach:
            items: "${trigger.rows}"
            do: { integration.invoke: { path: desk.tickets.burn } }
    """)
    assert findings(text) == [
        ("denied_tool", "desk.tickets.drop"),
        ("unknown_tool", "desk.tickets.burn"),
    ]


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("desk.", "dsek."), ("tickets", "tikets"), ("seats", "saets"), ("high", "High")],
)
def test_a_fix_restores_the_spelling(right, wrong):
    sound = invoke("desk.tickets.add", "input: { seats: 1, level: high }")
    faulty = sound.replace(right, wrong)
    [found] = diagnostics(faulty, FULL)
    assert apply_edits(faulty, found.fix.edits) == sound


@pytest.mark.parametrize("provider", ["stripe", "slack"])
def test_a_trigger_needs_an_active_connection(provider):
    on = f"{{ provider_event: {{ connection: {provider}, event: x }} }}"
    [found] = diagnostics(workflow("- wait.timer: { seconds: 5 }", on), FULL)
    assert (found.code, found.severity) == ("missing_connection", "error")


@pytest.mark.parametrize(
    ("path", "rest", "titles"),
    [
        ("desk.tickets.add", "input: { seats: 1, level: medium }", ["low", "high"]),
        ("desk.add", "", ["desk.orders.add", "desk.tickets.add"]),
    ],
)
def test_each_candidate_is_a_fix(path, rest, titles):
    [found] = diagnostics(invoke(path, rest), FULL)
    assert [fix.title for fix in found.alternatives] == [f"Write `{each}`" for each in titles]
    assert not any(fix.safe for fix in found.alternatives)


def test_an_input_that_only_one_tool_refuses_is_marked_at_its_alias():
    text = workflow("""
        - integration.invoke: { path: desk.tickets.close, input: &it { seats: many, level: low } }
        - integration.invoke: { path: desk.tickets.add, input: *it }
    """)
    assert findings(text) == [("invalid_tool_input", "*it")]
