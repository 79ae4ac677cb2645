"""Runs workflows for the interpreter's tests."""

import textwrap

from support import NOW, workflow
from tangle_lang import api

AGENT = "agent.run: { profile: p, prompt: go }"
POST = 'notify: { url: "https://example.com/hook" }'
FAILS = [{"error": "down"}]


def play(fragment, rejudge_guards=True, **scenario):
    """The run's JSON. `AGENT` and `POST` in the steps stand for those two actions."""
    text = workflow(fragment.replace("AGENT", AGENT).replace("POST", POST))
    scenario.setdefault("trigger", {"webhook": {}})
    return api.run(text, scenario, now=NOW, rejudge_guards=rejudge_guards)


def script(source, settings="", **scenario):
    """The run of a workflow whose one step, `s`, is this script."""
    body = textwrap.indent(textwrap.dedent(source).strip(), " " * 6)
    extra = f"    {settings}\n" if settings else ""
    return play(f"- id: s\n  script.run:\n{extra}    source: |\n{body}\n", **scenario)


def says(*texts, takes=0):
    return [{"output": {"text": text}, "takes": takes} for text in texts]


def calls(run):
    return {name: len(step["calls"]) for name, step in run["steps"].items() if step["calls"]}


def statuses(run):
    return {name: step["status"] for name, step in run["steps"].items()}


def starts(run, step):
    return [call["atSeconds"] for call in run["steps"][step]["calls"]]


def inputs(run, step, key="prompt"):
    return [call["input"][key] for call in run["steps"][step]["calls"]]


def output(run, step="s"):
    return run["steps"][step]["output"]
