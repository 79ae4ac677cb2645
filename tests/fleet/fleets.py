"""Small projects, and what the checks say of them."""

import json
import textwrap

from cli.folders import write
from tangle_lang import api

NO_BOTS = "{ path: trigger.payload.sender.type, op: neq, value: Bot }"
MEMBERS = "{ path: trigger.payload.issue.author_association, op: in, value: [OWNER, MEMBER] }"
HOOK = "webhook: {}"
NUMBER = "${trigger.payload.issue.number}"


def on(event, *more, provider="github"):
    return (
        f"provider_event: {{ {', '.join([f'connection: {provider}', f'event: {event}', *more])} }}"
    )


def says(words, path="comment.body"):
    return f"{{ path: 'trigger.payload.{path}', op: contains, value: '{words}' }}"


def call(tool, also="", **inputs):
    return f"integration.invoke: {{ path: {tool}, {also}input: {json.dumps(inputs)} }}"


def github(tool, also="", **inputs):
    return call(f"github.{tool}", also, **{"owner": "acme", "repo": "api", **inputs})


def comment(body="Done", app=False, **inputs):
    inputs = {"issue_number": NUMBER, "body": body, **inputs}
    return github("issues.createComment", "identity: app, " * app, **inputs)


def script(body, given="{}"):
    code = (
        'import { HubClient } from "../hub.mjs";'
        f"export default async (input) => {{ const hub = HubClient.fromEnv(); {body} }};"
    )
    return f"script.run: {{ connections: [github], input: {given}, source: {json.dumps(code)} }}"


def flow(trigger, *steps, top=""):
    """A workflow with no name yet."""
    return f"{top}on: {{ {trigger} }}\ndo:\n" + "".join(f"  - {{ {each} }}\n" for each in steps)


def project(folder, settings="", **flows):
    """Write workflows named after their keywords, and map each as `wf_NAME`."""
    mapped = "".join(f'wf_{name} = "{name}.yml"\n' for name in flows)
    files = {f"{name}.yml": f"name: {name}\n{text}" for name, text in flows.items()}
    toml = f"{textwrap.dedent(settings)}\n[workflows]\n{mapped}"
    write(folder, {**files, "tangle-lang.toml": toml})
    return folder


def findings(path, code):
    return [each for each in api.explore(path)["diagnostics"] if each["code"] == code]


def loops(folder):
    """Count the loops within one workflow and through several."""
    own = [each for path in folder.glob("*.yml") for each in api.validate(path)]
    assert not [each.message for each in own if each.severity == "error"]
    count = sum(each.code == "triggers_itself" for each in own)
    return count + len(findings(folder, "workflows_start_each_other"))
