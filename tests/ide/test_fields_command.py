import json

import pytest

from ide.cursors import steps
from support import run

WORKFLOW = steps("""
- id: each
  foreach:
    items: [{ size: 1 }]
    do: { notify: { url: "https://example.com/a", secret: wns_a } }
- { id: later, wait.timer: { seconds: 5 } }
""")


def fields(folder, *arguments, text=WORKFLOW):
    (folder / "a.yml").write_bytes(text.encode())
    return run("fields", "a.yml", *arguments, cwd=folder)


def types(done):
    assert done.returncode == 0, done.stderr
    return {each["path"]: each["type"] for each in json.loads(done.stdout)["fields"]}


def test_it_lists_what_has_run_and_the_roots_of_nested_actions(tmp_path):
    found = types(fields(tmp_path, "each", "--format", "json"))
    assert found["trigger.payload.pull_request.number"] == "number"
    assert found["steps.draft.text"] == "string"
    assert found['steps["sign-off"].choice'] == '"ship" | "hold" | "yes, later"'
    assert (found["item.size"], found["index"]) == ("number", "number")
    assert not {"steps.each", "steps.later"} & found.keys()
    saved = "\ufeff" + WORKFLOW.replace("\n", "\r\n")
    assert types(fields(tmp_path, "2", "--format", "json", text=saved)) == found


def test_a_path_lists_what_lies_below_it(tmp_path):
    lines = fields(tmp_path, "each", "trigger.payload.pull_request.head", "--depth", "1").stdout
    rows = {line.split()[0]: line.split()[1:] for line in lines.splitlines() if line}
    assert rows["trigger.payload.pull_request.head.ref"][0] == "string"
    assert "…" in rows["trigger.payload.pull_request.head.repo"]


def test_a_half_written_step_can_be_asked_about(tmp_path):
    done = fields(tmp_path, "new", "--format", "json", text=steps("- id: new"))
    assert "steps.draft.text" in types(done)
    assert "has errors" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["eahc"], "did you mean `each`?"),
        (["each", "steps.later"], "finds nothing at `steps.later`"),
        (["each", "steps.draft.txet"], "finds nothing at"),
        (["each", "steps["], "PATH"),
    ],
)
def test_mistakes_are_named(tmp_path, arguments, words):
    done = fields(tmp_path, *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
