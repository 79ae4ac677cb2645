"""An edit that the server proposes keeps the text and the meaning, or is refused."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lsprotocol import types as lsp

from lsp.project import FILES, Project, write
from lsp.session import RefusedError, Session
from support import run
from tangle_lsp import sync

SHIP, TOML, PARENT_TESTS = "flows/ship.yml", "tangle-lang.toml", "tests/parent.test.yml"
CLIENT = {
    "workspace": {"workspaceEdit": {"documentChanges": True, "resourceOperations": ["rename"]}},
    "textDocument": {"completion": {"completionItem": {"insertReplaceSupport": True}}},
}
TEXTS = st.lists(st.sampled_from(["a", "é", "😀", "\u2028", "\n", "\r\n", "\r "])).map("".join)
READER = """\
  - id: read
    script.run:
      input: { some: '%s' }
      source: "export default (i) => ({ a: JSON.parse(i.some).gate })"
"""


@pytest.fixture
def project(tmp_path):
    write(tmp_path, FILES)
    with Session(tmp_path, CLIENT) as server:
        yield Project(tmp_path, server)
    assert server.log.read_text() == ""


def move(project, old, new):
    files = [{"oldUri": project.uri(old), "newUri": project.uri(new)}]
    project.apply(project.server.request("workspace/willRenameFiles", {"files": files}) or {})
    (project.root / new).parent.mkdir(exist_ok=True)
    (project.root / old).rename(project.root / new)


def assert_tests_pass(project):
    done = run("test", ".", cwd=project.root)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_move_edits_the_unsaved_configuration_again_and_again(project):
    project.open(TOML, "# not saved\n" + FILES[TOML])
    for old, new in [(SHIP, "flows/send.yml"), ("flows/send.yml", "flows/post.yml")]:
        move(project, old, new)
        assert project.text(TOML) == "# not saved\n" + FILES[TOML].replace(SHIP, new)
        write(project.root, {TOML: FILES[TOML]})  # the editor has not saved the edit
    assert project.ask("completion", TOML, "|# not")["items"] == []


def test_a_move_says_that_a_faulty_configuration_was_left(project):
    project.open(TOML, FILES[TOML] + "half")
    move(project, SHIP, "flows/send.yml")
    assert "its paths were not updated" in project.server.shown()


@pytest.mark.parametrize(
    "settings",
    [
        '[workflows]\nwf_a = "wf_ship.yml"\nwf_ship = %s\n',
        "exclude = ['''\nwf_ship = 'a'''']\nworkflows . 'wf_ship' = %s # it's here\n",
        '[workflows]\r\n"wf_\\u0073hip" = %s\r\n',
    ],
)
@pytest.mark.parametrize("quote", ['"', "'", '"""'])
def test_a_move_edits_the_right_value_however_the_toml_is_written(project, settings, quote):
    write(project.root, {TOML: settings % (quote + SHIP + quote), "wf_ship.yml": FILES[SHIP]})
    move(project, SHIP, "flows/send.yml")
    assert project.text(TOML) == settings % '"flows/send.yml"'


def test_a_rename_never_edits_an_open_file_by_its_saved_text(project):
    name = "tests/shipping.test.yml"
    project.open(name, "# started again\n" * 20)
    assert name not in project.apply(project.ask("rename", SHIP, "id: ga|te", newName="go"))


def test_scenarios_follow_their_workflow_unless_they_would_replace_a_file(project):
    late = "workflows: { wf_a: parent.yml }\n"
    others = {"flows/ship.two.yml": FILES[SHIP], "flows/ship.two.scenario.yml": "state: {}\n"}
    write(project.root, {"flows/ship.late.scenario.yml": late, **others})
    write(project.root, {"tests/send.scenario.yml": "mine"})
    move(project, SHIP, "tests/send.yml")
    assert project.text("tests/send.late.scenario.yml") == late.replace("par", "../flows/par")
    assert project.text("tests/send.scenario.yml") == "mine"
    assert project.server.shown().endswith("; tests/send.scenario.yml exists")
    assert all((project.root / name).exists() for name in others)


@pytest.mark.parametrize(
    ("old", "new", "before", "after"),
    [
        (SHIP, "flows/send.yml", '"flows/ship.yml"', '"flows/send.yml"'),
        (SHIP, "flows/send.yml", '"*.yml", "!ship.yml"', '"*.yml", "!send.yml"'),
        (SHIP, "send.yml", '"flows/ship.yml"', '"/send.yml"'),
        (SHIP, "flows/[a].yml", '"ship.yml"', r'"\\[a\\].yml"'),
        (SHIP, "tests/ship.yml", '"ship.yml", "flows/"', '"ship.yml", "flows/"'),
        ("flows", "live", '"flows/**", "flows-2/"', '"live/**", "flows-2/"'),
        ("flows/parent.yml", "flows/top.yml", '"parent.yml"', '"parent.yml", "top.yml"'),
    ],
)
def test_a_rule_still_covers_a_file_that_it_spells_out(project, old, new, before, after):
    rule = '[[require]]\nname = "cheap"\nmax-run-cost-usd = 1\nfiles = [%s]\n'
    write(project.root, {TOML: rule % before, "more/parent.yml": FILES["flows/parent.yml"]})
    move(project, old, new)
    assert project.text(TOML) == rule % after


def test_a_comment_follows_the_file_of_its_script(project):
    text = FILES[SHIP].replace("source: |", "source: | # tangle-lang: file[%s]")
    write(project.root, {SHIP: text % "count.ts", "flows/count.ts": ""})
    move(project, "flows/count.ts", "code/sum.ts")
    assert project.text(SHIP) == text % "../code/sum.ts"
    move(project, "code", "scripts")
    move(project, SHIP, "ship.yml")
    assert project.text("ship.yml") == text % "scripts/sum.ts"


def test_a_rename_reaches_the_ids_that_a_run_writes_into_expected_texts(project):
    name = "tests/shipping.test.yml"
    that = "{ path: state.a, op: eq, value: 'a count <placeholder ID.total>' }"
    case = f"  - {{ name: b, expect: {{ error: 'step `ID` failed', that: [{that}] }} }}\n"
    added = case.replace("ID", "count") + "properties:"
    project.open(name, FILES[name].replace("properties:", added))
    project.apply(project.ask("rename", SHIP, "id: co|unt", newName="sum"))
    assert case.replace("ID", "sum") in project.text(name)


def test_a_rename_follows_a_childs_step_into_the_runs_and_pins_of_its_parent(project):
    that = "that: [{ path: 'calls.gate[0].run.steps.gate.visits', op: eq, value: 1 }]"
    expect = f"expect: {{ total: {{ gate: 1 }}, {that} }}\n    pinned: true"
    text = FILES[PARENT_TESTS].replace("expect: { ran: [gate, tell] }", expect)
    write(project.root, {PARENT_TESTS: text, SHIP: FILES[SHIP].replace(', "gate")', ")")})
    assert run("test", "--update", ".", cwd=project.root).returncode == 0
    project.open("tests/parent.test.pins", "# not saved\n" + project.text("tests/parent.test.pins"))
    project.apply(project.ask("rename", SHIP, "id: ga|te", newName="sign-off"))
    project.apply(project.ask("rename", "flows/parent.yml", "id: ga|te", newName="child"))
    assert 'calls.child[0].run.steps["sign-off"].visits' in project.text(PARENT_TESTS)
    assert "total: { child: 1 }" in project.text(PARENT_TESTS)
    assert "child/sign-off" in project.text("tests/parent.test.pins")
    assert "gate/" not in project.text("tests/parent.test.pins")
    move(project, PARENT_TESTS, "tests/train.test.yml")
    assert (project.root / "tests/train.test.pins").exists()
    assert_tests_pass(project)


def test_a_rename_reaches_the_runs_of_meanwhile(project):
    meanwhile = "    meanwhile: [{ at: 1s, answers: { gate: { choice: hold } }, expect: %s }]\n"
    case = "  - name: twice\n" + meanwhile % "{ ran: [count, gate] }"
    name = "tests/shipping.test.yml"
    project.open(name, FILES[name].replace("properties:", case + "properties:"))
    project.apply(project.ask("rename", SHIP, "id: ga|te", newName="go"))
    assert case.replace("gate", "go") in project.text(name)


@pytest.mark.parametrize("sent", ['${pick(steps, "gate")}', "${steps}", "${history}"])
def test_a_rename_that_would_change_the_keys_of_a_script_is_refused(project, sent):
    project.open(SHIP, FILES[SHIP].replace("  - id: tell", READER % sent + "  - id: tell"))
    with pytest.raises(RefusedError, match=r"ship\.yml:14 hands a script the key `gate`"):
        project.ask("rename", SHIP, "id: ga|te", newName="go")
    assert project.ask("rename", SHIP, "id: te|ll", newName="say")


def test_a_rename_that_would_change_a_key_that_leaves_the_workflow_is_refused(project):
    project.open(SHIP, FILES[SHIP].replace('steps.gate, "choice"', 'steps, "gate"'))
    assert project.place(project.ask("definition", SHIP, 'steps, "ga|te"')) == (SHIP, 10, "gate")
    with pytest.raises(RefusedError, match=r"ship\.yml:18 sends the key `gate`"):
        project.ask("rename", SHIP, "id: ga|te", newName="go")


def test_an_edit_names_the_version_that_it_is_for(project):
    edit = project.ask("rename", SHIP, "id: te|ll", newName="say")
    assert edit["documentChanges"][0]["textDocument"] == {"uri": project.uri(SHIP), "version": 0}


def test_a_completion_is_for_the_version_before_it_and_need_not_reach_past_the_cursor(project):
    server, uri = project.server, project.uri(SHIP)
    assert server.capabilities["textDocumentSync"]["change"] == 2
    project.open(SHIP, FILES[SHIP].replace("count.total}", "count.}"))
    at = {"line": 10, "character": project.text(SHIP).split("\n")[10].index("}")}
    place = {"textDocument": {"uri": uri}, "position": at}
    typing = {"range": {"start": at, "end": at}, "text": "to"}
    changed = {"textDocument": {"uri": uri, "version": 1}, "contentChanges": [typing]}
    server.send(
        {"id": "first", "method": "textDocument/completion", "params": place},
        {"method": "textDocument/didChange", "params": changed},
    )
    first = server.next(lambda message: message.get("id") == "first")["result"]["items"][0]
    assert first["textEdit"]["range"]["end"] == at
    later = server.request("textDocument/completion", place)["items"][0]["textEdit"]
    assert later["insert"]["end"] == at
    assert later["replace"]["end"]["character"] == at["character"] + 2


@settings(max_examples=200, derandomize=True, deadline=None)
@given(TEXTS, TEXTS, TEXTS, TEXTS, st.sampled_from(["", "\ufeff"]))
def test_a_change_by_range_gives_the_text_that_the_client_has(before, old, new, after, bom):
    def position(text):
        lines = re.split(r"\r\n|\r|\n", text)
        return lsp.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)

    head = bom + before
    change = lsp.TextDocumentContentChangePartial(
        lsp.Range(position(head), position(head + old)), new
    )
    assert sync._after(head + old + after, change, "utf-16") == head + new + after
