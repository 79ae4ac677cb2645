"""Writes a workflow with one test case, and tells what became of that case."""

import textwrap

from support import NOW, workflow
from tangle_lang import api

AGENT = "agent.run: { profile: p, prompt: go }"


def write(folder, steps, case, name="w"):
    (folder / f"{name}.yml").write_text(workflow(steps))
    body = textwrap.indent(textwrap.dedent(case).strip(), "    ")
    path = folder / f"{name}.test.yml"
    path.write_text(f"workflow: {name}.yml\ncases:\n  - name: a\n{body}\n")
    return path


def errors(path):
    """Each error of a test file, as its code and the characters that it marks."""
    lines = path.read_text().splitlines()
    found = (each.to_json() for each in api.validate(path) if each.severity == "error")
    return [(f["code"], lines[f["line"] - 1][f["column"] - 1 : f["endColumn"] - 1]) for f in found]


def outcome(path):
    result = api.test(path, now=NOW)
    assert result["diagnostics"] == []
    return result["cases"][0]


def failures(path):
    return [each["message"] for each in outcome(path)["failures"]]
