"""Simulates small workflows for the tests."""

import textwrap

from support import workflow
from tangle_lang import api

ISSUE = "on: { provider_event: { connection: github, event: issues, actions: [opened] } }\n"
IMPORTS = 'import * as state from "../state.mjs"; import { HubClient } from "../hub.mjs";'
MAIL = "integration.invoke: { path: gmail.send, input: { to: a@example.com, subject: s, body: b } }"


def script(name, body, given="{}", more=""):
    """A step whose script is a function with this body."""
    code = f"{IMPORTS}\nexport default async function run(input) {{\n{body}\n}}"
    grants = "    connections: [gmail, github]\n" if "HubClient" in body else ""
    source = textwrap.indent(code, " " * 6)
    return (
        f"- id: {name}\n{more}  script.run:\n{grants}    input: {given}\n    source: |\n{source}\n"
    )


def whole(steps, head=""):
    return workflow(head + "do:\n" + textwrap.indent(steps, "  "))


def simulated(steps, head="", **options):
    text = whole(steps, head)
    result = api.simulate(text, **options)
    assert result["workflows"][0]["trials"], result["diagnostics"]
    return result


def findings(steps, head=""):
    return [(each["code"], each["severity"]) for each in simulated(steps, head)["diagnostics"]]


def only_finding(steps, head=""):
    """The one finding, the text of its line, and the run that its scenario plays."""
    text = whole(steps, head)
    (found,) = simulated(steps, head)["diagnostics"]
    return found, text.split("\n")[found["line"] - 1].strip(), api.run(text, found["scenario"])
