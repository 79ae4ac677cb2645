"""Completion of what a test gives its workflow, and of the blocks that keys open."""

import pytest

from lsp.project import FILES, Project, write
from lsp.session import Session

TRIAGE = """\
name: triage
on:
  provider_event: { connection: github, event: issues }
do:
  - id: label
    agent.run: { profile: a, prompt: "${trigger.payload.issue.title}" }
  - id: wait
    wait.event: { source: { provider: github, event: pull_request }, timeoutSeconds: 60 }
  - id: merge
    integration.invoke:
      path: github.pulls.merge
      input: { owner: a, repo: b, pull_number: 1 }
  - agent.run: { profile: a, prompt: "${steps.merge.merged}" }
"""
HOOK = FILES["flows/ship.yml"].replace("Ship $", "${trigger.to.name} ${trigger.rows[0].id} $")
CLIENT = {"textDocument": {"completion": {"completionItem": {"snippetSupport": True}}}}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    write(root, {**FILES, "triage.yml": TRIAGE, "flows/ship.yml": HOOK})
    options = {"clientCommands": ["editor.action.triggerSuggest"]}
    with Session(root, CLIENT, initializationOptions=options) as server:
        yield Project(root, server)
    assert server.log.read_text() == ""


def offered(project, text, name="tests/triage.test.yml"):
    project.open(name, text.replace("|", ""))
    return {each["label"]: each for each in project.ask("completion", name, text)["items"]}


def case(lines, workflow="../triage.yml"):
    return f"workflow: {workflow}\ncases:\n  - name: a\n    {lines}\n"


@pytest.mark.parametrize(
    "text", ["workflow: |", "workflow: ../fl|\ncases: []", case("workflows: { wf_a: | }")]
)
def test_the_file_of_a_workflow(project, text):
    assert list(offered(project, text)) == [
        *("../triage.yml", "../flows/parent.yml", "../flows/ship.yml")
    ]


@pytest.mark.parametrize(
    ("lines", "label"),
    [
        ("trigger:\n      payload:\n        |", "issue"),
        ("trigger: { payload: { issue: { | } } }", "title"),
        ("trigger: { payload: { issue: { labels: [{ | }] } } }", "name"),
        ("trigger: { payload: { action: | } }", "opened"),
        ("events: [{ payload: { | } }]", "pull_request"),
        ("mocks: { label: { output: { | } } }", "text"),
        ("mocks:\n      label:\n        - output:\n            |", "text"),
        ("mocks: { merge: { output: { | } } }", "merged"),
        ("hub: { github.pulls.merge: { output: { | } } }", "merged"),
        ("expect: { steps: { merge: { input: { input: { | } } } } }", "owner"),
        ("expect: { steps: { label: { inputs: [{ | }] } } }", "prompt"),
        ("then: [{ expect: { steps: { label: { output: { | } } } } }]", "text"),
        ("meanwhile: [{ trigger: { payload: { | } } }]", "issue"),
        ("expect: { total: { | } }", "merge"),
    ],
)
def test_the_keys_of_data(project, lines, label):
    assert label in offered(project, case(lines))


@pytest.mark.parametrize("key", ["webhook", "manual", "parent"])
def test_a_body_has_the_keys_that_the_workflow_reads(project, key):
    def keys(inner):
        return list(offered(project, case(f"trigger: {{ {key}: {inner} }}", "../flows/ship.yml")))

    assert keys("{ | }") == ["to", "rows"]
    assert keys("{ to: { | } }") == ["name"]
    assert keys("{ rows: [{ | }] }") == ["id"]


@pytest.mark.parametrize(
    ("lines", "label", "written"),
    [
        ("|", "mocks", "mocks:\n  $0"),
        ("|", "events", "events:\n  - $0"),
        ("|", "expect", "expect:\n  $0"),
        ("mocks:\n      |", "label", "label:\n  $0"),
        ("mocks: { | }", "label", "label: { $0 }"),
        ("mocks:\n      label:\n        |", "output", "output:\n  $0"),
        ("trigger:\n      |", "payload", "payload:\n  $0"),
        ("trigger:\n      payload:\n        |", "issue", "issue:\n  $0"),
        ("expect:\n      steps:\n        label:\n          |", "inputs", "inputs:\n  - $0"),
        ("expect:\n      |", "status", "status: "),
    ],
)
def test_a_key_opens_its_block_and_the_next_list(project, lines, label, written):
    item = offered(project, case(lines))[label]
    assert item["textEdit"]["newText"] == written
    assert item["command"]["command"] == "editor.action.triggerSuggest"


def test_no_list_opens_for_free_text(project):
    assert "command" not in offered(project, case("mocks:\n      label:\n        |"))["error"]


def test_a_parents_input_key_has_hover_and_definition(project):
    name = "flows/parent.yml"
    project.open(name, FILES[name].replace("wf_ship", "wf_ship, input: { to: { name: a }, x: 1 }"))
    found = project.ask("hover", name, "{ na|me: a")["contents"]["value"]
    assert found == "trigger.to.name in the child, ship.yml.\n\nRead by gate."
    place = project.place(project.ask("definition", name, "{ na|me: a"))
    assert place == ("flows/ship.yml", 11, "name")
    assert "does not read it" in project.ask("hover", name, "|x: 1")["contents"]["value"]
