import pytest

from lsp.project import FILES, Project, write
from lsp.session import RefusedError, Session
from support import run

SHIP, PARENT, SCENARIO = "flows/ship.yml", "flows/parent.yml", "flows/ship.scenario.yml"
TESTS, PARENT_TESTS = "tests/shipping.test.yml", "tests/parent.test.yml"
GATE = [
    (SHIP, "id: ga|te"),
    (SHIP, "pick(steps.ga|te"),
    (TESTS, "      ga|te: { choice"),
    (TESTS, "calls.ga|te"),
    (TESTS, "step: ga|te"),
    (SCENARIO, "ga|te"),
    (PARENT, "steps[|1]"),
    (PARENT_TESTS, "answers: { ga|te"),
]


def started(root, files=FILES):
    write(root, files)
    with Session(root) as server:
        yield Project(root, server)
    assert "Traceback" not in server.log.read_text()


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """For the tests that change nothing."""
    yield from started(tmp_path_factory.mktemp("shared"))


@pytest.fixture
def project(tmp_path):
    yield from started(tmp_path)


def passes(project):
    done = run("test", ".", cwd=project.root)
    return done.returncode == 0 or pytest.fail(done.stdout + done.stderr)


@pytest.mark.parametrize(("name", "around"), GATE)
def test_every_mention_leads_to_every_other(shared, name, around):
    assert shared.place(shared.ask("definition", name, around)) == (SHIP, 10, "gate")
    found = shared.ask("references", name, around, context={"includeDeclaration": True})
    assert sorted(shared.place(each)[:2] for each in found) == sorted(
        [
            *((SHIP, line) for line in (10, 13, 13, 18)),
            *((TESTS, line) for line in (8, 10, 11, 13, 14, 18, 19)),
            *((SCENARIO, 1), (PARENT, 11), (PARENT_TESTS, 7)),
        ]
    )
    assert "Step gate, which is steps[1]" in str(shared.ask("hover", name, around))


@pytest.mark.parametrize(("name", "around"), GATE)
def test_a_rename_is_the_same_from_every_side(shared, name, around):
    wanted = shared.ask("rename", *GATE[0], newName="go")
    assert shared.ask("prepareRename", name, around)["placeholder"] == "gate"
    assert shared.ask("rename", name, around, newName="go") == wanted


@pytest.mark.parametrize(
    ("name", "around", "place"),
    [
        (PARENT, "wf_|ship", (SHIP, 1, "")),
        (PARENT_TESTS, "wf_|ship", (SHIP, 1, "")),
        (TESTS, "flows/sh|ip.yml", (SHIP, 1, "")),
        (SHIP, "count.to|tal", (SHIP, 8, "total")),
        (SHIP, "stats.la|te}", (SHIP, 8, "late")),
        (PARENT, "steps[0].to|tal", (SHIP, 8, "total")),
        (PARENT, "steps[1].ch|oice", (SHIP, 10, "gate")),
        (PARENT, "steps.ga|te", (PARENT, 4, "gate")),
        (PARENT_TESTS, "ran: [ga|te", (PARENT, 4, "gate")),
    ],
)
def test_definition(shared, name, around, place):
    assert shared.place(shared.ask("definition", name, around)) == place


@pytest.mark.parametrize(
    ("name", "around", "labels"),
    [
        (SHIP, "count.stats.|late", ["late"]),
        (PARENT, "workflow: |wf_ship", ["wf_ship"]),
        (PARENT, "gate.steps[|1]", ["0", "1", "2"]),
        (SCENARIO, "{ |gate", ["gate"]),
        (SCENARIO, "choice: |hold", ["ship", "hold"]),
        (TESTS, "before: |tell", ["count", "gate", "tell"]),
        (TESTS, "that: [{ path: |steps", ["trigger", "steps"]),
        (TESTS, "that: [{ path: steps.|gate", ["count", "gate", "tell"]),
        (TESTS, "value: |ship }]", ["ship", "hold"]),
        (PARENT_TESTS, "|wf_ship", ["wf_ship"]),
        (PARENT_TESTS, "answers: { gate: { choice: |", ["ship", "hold"]),
    ],
)
def test_completion(shared, name, around, labels):
    assert [each["label"] for each in shared.ask("completion", name, around)["items"]] == labels


@pytest.mark.parametrize(
    ("name", "around", "words"),
    [
        (SHIP, "count.to|tal", "steps.count.total: number"),
        (PARENT, "steps[0].to|tal", "From the child's step count (script.run)"),
        (PARENT, "wf_|ship", "steps[1] is gate"),
        (TESTS, "steps.gate.ch|oice", '"ship" | "hold"'),
    ],
)
def test_hover(shared, name, around, words):
    assert words in shared.ask("hover", name, around)["contents"]["value"]


def test_properties_are_in_the_outline(shared):
    names = [each["name"] for each in shared.ask("documentSymbol", TESTS, "|cases")]
    assert names == ["the gate is open", "it asks first", "it asks once"]


def test_a_rename_works_on_unsaved_text_and_the_tests_still_pass(project):
    write(project.root, {SCENARIO: "\ufeff" + FILES[SCENARIO].replace("\n", "\r\n")})
    project.open(SHIP, "# unsaved\n" + FILES[SHIP])
    project.open(TESTS, FILES[TESTS] + "  - { name: unsaved, step: gate, possible: true }\n")
    edit = project.ask("rename", TESTS, "ran: [count, ga|te", newName="sign-off")
    assert project.apply(edit) == sorted([SHIP, SCENARIO, TESTS, PARENT_TESTS])
    assert '${pick(steps["sign-off"], "choice")}' in project.text(SHIP)
    assert project.text(SCENARIO) == "answers: { sign-off: { choice: hold } }\r\n"
    assert "state: { gate: gate }" in project.text(TESTS)
    assert "ran: [gate, tell]" in project.text(PARENT_TESTS)
    assert passes(project)


def test_a_rename_is_refused_rather_than_break_a_test(project):
    project.open(TESTS, FILES[TESTS].replace("      gate: { choice", "      gate: {{ choice"))
    with pytest.raises(RefusedError, match=r"in shipping\.test\.yml, fix line 8 first"):
        project.ask("rename", *GATE[0], newName="go")
    project.open(
        TESTS, FILES[TESTS].replace("step: gate", "step: *a").replace("gate: gate", "a: &a gate")
    )
    with pytest.raises(RefusedError, match="an alias shares this id"):
        project.ask("rename", *GATE[0], newName="go")


@pytest.mark.parametrize(
    ("old", "new", "edited"),
    [
        (SHIP, "flows/ship it.yml", ["tangle-lang.toml", TESTS]),
        (TESTS, "shipping.test.yml", [TESTS]),
        ("flows", "workflows", ["tangle-lang.toml", PARENT_TESTS, TESTS]),
        ("tests", "checks", []),
    ],
)
def test_paths_follow_a_file_or_folder_that_moves(project, old, new, edited):
    files = [{"oldUri": project.uri(old), "newUri": project.uri(new)}]
    edit = project.server.request("workspace/willRenameFiles", {"files": files})
    assert project.apply(edit or {}) == edited
    (project.root / old).rename(project.root / new)
    assert passes(project)


def test_a_parent_follows_its_child_whether_it_is_edited_or_changed_on_disk(project):
    server, changed = project.server, FILES[SHIP].replace("total", "sum")
    project.open(PARENT)
    assert "unknown_field" not in server.codes(project.uri(PARENT))
    project.open(SHIP, changed)
    assert "unknown_field" in server.codes(project.uri(PARENT))
    server.close(project.uri(SHIP))
    assert "unknown_field" not in server.codes(project.uri(PARENT))
    write(project.root, {SHIP: changed})
    assert "unknown_field" in server.codes(project.uri(PARENT))


def test_a_symbol_search_sees_files_that_change(project):
    def names(query):
        return [
            each["name"] for each in project.server.request("workspace/symbol", {"query": query})
        ]

    assert names("asks") == ["it asks first", "it asks once"]
    write(project.root, {"b.tangle.yml": "name: >\n  Tasks\ndo: [{ notify: {} }]\n"})
    project.server.notify("workspace/didChangeWatchedFiles", {"changes": []})
    assert names("TASKS") == ["Tasks", "it asks first", "it asks once"]
    assert names("step-1") == ["step-1"]
    assert names("]^\\") == []


def test_a_parents_input_and_its_childs_trigger_lead_to_each_other(project):
    project.open(SHIP, FILES[SHIP].replace("Ship $", "${trigger.to.name} ${trigger.size} $"))
    project.open(PARENT, FILES[PARENT].replace("wf_ship", "wf_ship, input: { to: { name: a } }"))
    for around, labels in [("input: { |to", ["to", "size"]), ("to: { |name", ["name"])]:
        items = project.ask("completion", PARENT, around)["items"]
        assert [each["label"] for each in items] == labels
    assert project.place(project.ask("definition", SHIP, "to.na|me")) == (PARENT, 5, "name")
    assert project.ask("definition", SHIP, "trigger.si|ze") is None
