"""A repeated search for a step's mentions reads only what has changed, and misses nothing."""

import subprocess

import pytest

from lsp.project import FILES, Project, write
from lsp.session import Session
from tangle_lang.workspace import text_index
from tangle_lang.workspace.file_systems import Disk
from tangle_lang.workspace.workspace import Workspace

SHIP = "flows/ship.yml"
TEST = "workflow: ../flows/ship.yml\ncases: [{ name: a, expect: { ran: [gate] } }]\n"
OTHER = TEST.replace("ship.yml", "none.yml")


@pytest.fixture
def project(tmp_path):
    write(tmp_path, {**FILES, "tests/other.test.yml": OTHER})
    with Session(tmp_path) as server:
        yield Project(tmp_path, server)
    assert server.log.read_text() == ""


def files_naming_the_gate(project):
    found = project.ask("references", SHIP, "id: ga|te", context={"includeDeclaration": True})
    return {project.name(each["uri"]) for each in found}


def test_changes_on_disk_are_seen_with_no_word_from_the_client(project):
    before = files_naming_the_gate(project)
    added = {"tests/other.test.yml": TEST, "new/b.test.yml": TEST}
    write(project.root, added)
    assert files_naming_the_gate(project) == before | set(added)
    (project.root / "new/b.test.yml").unlink()
    write(project.root, {"tests/other.test.yml": OTHER})
    assert files_naming_the_gate(project) == before


def test_unsaved_text_counts_instead_of_the_saved(project):
    before = files_naming_the_gate(project)
    project.open("tests/other.test.yml", TEST)
    project.open("tests/unsaved.test.yml", TEST)
    project.open("tests/shipping.test.yml", OTHER)
    changed = {"tests/other.test.yml", "tests/unsaved.test.yml", "tests/shipping.test.yml"}
    assert files_naming_the_gate(project) == before ^ changed


def test_a_folder_is_searched_once_git_stops_ignoring_it(project):
    subprocess.run(["git", "init", "-q"], cwd=project.root, check=True)
    write(project.root, {".gitignore": "out/\n", "out/a.test.yml": TEST})
    assert "out/a.test.yml" not in files_naming_the_gate(project)
    write(project.root, {".gitignore": ""})
    assert "out/a.test.yml" in files_naming_the_gate(project)


def test_a_repeat_reads_no_unrelated_file_and_agrees_with_a_full_search(tmp_path, monkeypatch):
    write(tmp_path, {**FILES, **{f"many/{number}.test.yml": OTHER for number in range(20)}})
    ship, workspace = str(tmp_path / SHIP), Workspace(index=text_index.TextIndex({}))
    assert workspace.dependents(ship) == Workspace().dependents(ship)
    reads, read = [], Disk.read
    monkeypatch.setattr(Disk, "read", lambda *given: reads.append(given[1]) or read(*given))
    workspace.refresh()
    assert len(workspace.dependents(ship)) == 4
    assert reads
    assert not [path for path in reads if "many" in path]
