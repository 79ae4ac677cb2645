import textwrap

import pytest

from catalog.checking import FULL, diagnostics, findings, workflow
from tangle_lang.catalog.hub import BUILTIN
from tangle_lang.diagnostics.findings import apply_edits


def script(call, provider="desk"):
    code = f"""\
        import {{ HubClient }} from "../hub.mjs";
        export default async function run(input: any) {{
          const hub = HubClient.fromEnv();
          const {{ seats, saets }} = input;
          return await hub.tools.invoke({call});
        }}"""
    source = textwrap.indent(textwrap.dedent(code), " " * 6)
    return workflow(f"- script.run:\n    connections: [{provider}]\n    source: |\n{source}")


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ('"desk.tickets.add", { seats: 2, level: "low" }', []),
        ('"desk.tickets.add", { seats, level: input.level }', []),
        ('"desk.tickets.add", input', []),
        ('"desk.tickets.add", { ...input, level: "low" }', []),
        ('"desk.tickets." + input.verb, {}', []),
        ('"desk.tickets.add", { ...input, level: "mid" }', [("invalid_tool_input", '"mid"')]),
        ('"desk.tickets.add", { seats: 2 }', [("invalid_tool_input", "desk.tickets.add")]),
        ('"desk.tickets.add"', [("invalid_tool_input", "desk.tickets.add")]),
        ('"desk.orders.add", { lines: "a" }', [("invalid_tool_input", '"a"')]),
        ('"desk.tickets.burn", {}', [("unknown_tool", "desk.tickets.burn")]),
        ('"desk.tickets.drop", {}', [("denied_tool", "desk.tickets.drop")]),
        ('"desk.tickets.close", {}', [("tool_needs_approval", "desk.tickets.close")]),
    ],
)
def test_a_literal_call_is_checked_against_the_catalog(call, expected):
    assert findings(script(call)) == expected


def test_a_missing_connection_is_reported_once_at_the_grant():
    text = script('"slack.post_message", { channel: "C" }', "slack")
    assert [each for each in findings(text) if each[0] != "unsynced_tool"] == [
        ("missing_connection", "slack")
    ]


def test_the_built_in_tools_serve_without_a_catalog():
    text = script('"slack.post_message", { channel: "C", message: "m" }', "slack")
    assert findings(text, BUILTIN) == [("suspect_tool_input", "message")]


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ('"desk.tikets.add", input', '"desk.tickets.add", input'),
        ('"desk.tickets.add", { saets: 1, level: "low" }', "seats: 1"),
        ('"desk.tickets.add", { "saets": 1, level: "low" }', "seats"),
        ('"desk.tickets.add", { saets, level: "low" }', "seats: saets,"),
        ("'desk.tickets.add', { seats, level: 'Low' }", 'level: "low"'),
    ],
)
def test_a_fix_leaves_a_sound_script(wrong, right):
    [found] = diagnostics(script(wrong), FULL)
    fixed = apply_edits(script(wrong), found.fix.edits)
    assert (right in fixed, findings(fixed), found.fix.safe) == (True, [], False)


def test_an_agent_that_is_told_to_write_waits_for_approval():
    step = "- agent.run: { profile: p, prompt: Call desk.tickets.close now., connections: [%s] }"
    assert findings(workflow(step % "desk")) == [("tool_needs_approval", "desk.tickets.close")]
    assert findings(workflow(step % "")) == []
