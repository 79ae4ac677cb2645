import json
import sys

import pytest

from lsp.project import Project, write
from lsp.session import LITERALS, Session
from support import run

WORKFLOW = """\
name: merge
on: { webhook: {} }
do:
  - id: gate
    decision: { title: Merge?, options: [approve, reject], timeout: 1d, onTimeout: fail }
  - id: merge
    integration.invoke:
      path: github.pulls.merge
      input: { owner: a, repo: b, pull_number: 1 }
"""
CASES = """\
defaults: { mocks: { merge: { error: down } } }
cases:
- { name: down, answers: { gate: { choice: approve } }, expect: { error: down } }
"""
CLIENT = {
    **LITERALS,
    "workspace": {"workspaceEdit": {"resourceOperations": ["create"]}},
    "window": {"showDocument": {"support": True}},
}


@pytest.fixture
def project(tmp_path):
    write(tmp_path, {"a.yml": WORKFLOW, "pickle.py": "raise SystemExit('imported')"})
    options = {"clientCommands": ["tangle.showRun"]}
    with Session(tmp_path, CLIENT, initializationOptions=options) as server:
        yield Project(tmp_path, server)
    assert server.log.read_text() == ""


def explored(project, is_saved=True):
    """The finding that the command gives a run for, as the server publishes it."""
    server, uri = project.server, project.uri("a.yml")
    project.open("a.yml")
    first = server.published(uri)["diagnostics"]
    if is_saved:
        server.notify("textDocument/didSave", {"textDocument": {"uri": uri}})
    output = run("explore", "a.yml", "--format", "json", cwd=project.root).stdout
    wanted = next(each for each in json.loads(output)["diagnostics"] if "scenario" in each)
    later = server.published(uri)["diagnostics"]
    [found] = [each for each in later if each["code"] == wanted["code"]]
    assert later[: len(first)] == first
    actions = server.ask("codeAction", uri, range=found["range"], context={"diagnostics": [found]})
    return wanted, {each["title"]: each for each in actions}


def test_findings_come_after_a_pause_with_their_run_and_go_with_an_edit(project):
    wanted, actions = explored(project, is_saved=False)
    show = actions["Show the run that shows this"]["command"]
    assert show["command"] == "tangle.showRun"
    assert show["arguments"] == [
        {"uri": project.uri("a.yml"), "scenario": wanted["scenario"], "title": wanted["code"]}
    ]
    project.apply(actions[f"Ignore `{wanted['code']}` here"]["edit"])
    assert wanted["code"] not in project.server.codes(project.uri("a.yml"))


@pytest.mark.parametrize(
    ("tests", "saved_in"),
    [
        ({}, "a.test.yml"),
        ({"t/b.test.yml": "workflow: ../a.yml\n" + CASES}, "t/b.test.yml"),
        ({"a.test.yml": "workflow: a.yml\n" + CASES}, "a.test.yml"),
    ],
)
def test_a_run_is_saved_as_a_case_that_passes(project, tests, saved_in):
    write(project.root, tests)
    _, actions = explored(project)
    assert project.apply(actions["Save the run as a test case"]["edit"]) == [saved_in]
    done = run("test", ".", "--format", "json", cwd=project.root)
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(json.loads(done.stdout)["cases"]) == len(tests) + 1


def test_a_saved_case_is_opened_at_what_to_change_and_never_added_twice(project):
    write(project.root, {"a.test.yml": "workflow: a.yml\n" + CASES})
    server = project.server
    saving = explored(project)[1]["Save the run as a test case"]
    project.apply(saving["edit"])
    server.request("workspace/executeCommand", saving["command"])
    shown = server.next(lambda message: message.get("method") == "window/showDocument")["params"]
    assert project.place({"uri": shown["uri"], "range": shown["selection"]})[::2] == (
        "a.test.yml",
        "expect",
    )
    assert "change its `expect`" in server.shown()
    [found] = saving["diagnostics"]
    context = {"diagnostics": [found]}
    actions = server.ask("codeAction", project.uri("a.yml"), range=found["range"], context=context)
    [again] = [each for each in actions if "test case" in each["title"]]
    assert "edit" not in again
    assert again["command"]["arguments"][:2] == [shown["uri"], shown["selection"]]


def test_a_search_that_fails_is_not_taken_for_a_clean_one(tmp_path):
    program = (
        "from tangle_lsp import exploring, main\n"
        "exploring._WORKER[1:] = '-c', 'raise SystemExit(1)'\n"
        "main.serve()"
    )
    with Session(tmp_path, command=[sys.executable, "-c", program]) as server:
        server.open("untitled:a", WORKFLOW)
        assert "incomplete_search" not in server.codes("untitled:a")
        assert "incomplete_search" in server.codes("untitled:a")
