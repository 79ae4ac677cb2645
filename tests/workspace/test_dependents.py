"""The workspace knows which files depend on which, on disk, in an editor and in git."""

import os
import shlex

import pytest
from ruamel.yaml import YAML

from cli.folders import CLEAN, WARNED, cases_for, git, write
from support import ROOT, run, workflow
from tangle_lang.base.errors import FileError
from tangle_lang.workspace.commits import Revision
from tangle_lang.workspace.file_systems import Disk, Overlay
from tangle_lang.workspace.workspace import Workspace


def running(workflow_id):
    return workflow(f"name: to-{workflow_id}\ndo: [workflow.run: {{ workflow: {workflow_id} }}]\n")


PROJECT = {
    "tangle-lang.toml": '[workflows]\nwf_child = "child.yml"\nwf_parent = "parent.yml"\n',
    "child.yml": CLEAN,
    "child.scenario.yml": "now: 2027-01-04T09:00:00Z\n",
    "parent.yml": running("wf_child"),
    "top.yml": running("wf_parent"),
    "other.yml": running("wf_child2"),
    "tests/first.test.yml": cases_for("../child.yml"),
    "tests/other.test.yml": cases_for("../other.yml")
    + "defaults: { workflows: { wf_child2: { file: ../child.yml } } }\n",
    "tests/top.test.yml": cases_for("../top.yml"),
}


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    write(tmp_path, PROJECT)
    monkeypatch.chdir(tmp_path)


def parents(workspace, name):
    return [each.source.name for each in workspace.environment(name).relatives.parents()]


def test_dependents_at_any_remove():
    assert set(Workspace().dependents("child.yml")) == set(PROJECT) - {
        "tangle-lang.toml",
        "child.yml",
        "other.yml",
    }
    assert Workspace().dependents("top.yml") == ["tests/top.test.yml"]


def test_a_workflow_stands_for_the_tests_that_name_it(tmp_path):
    write(tmp_path, {"child.test.yml": "cases: ["})
    workspace = Workspace()
    tests = workspace.test_files(workspace.find(["child.yml"]))
    assert tests == ["child.test.yml", "tests/first.test.yml"]
    with pytest.raises(FileError, match="has no tests yet"):
        workspace.test_files(workspace.find(["parent.yml"]))


def test_relatives_keep_the_name_that_a_workflow_was_given():
    relatives = Workspace().environment("./child.yml").relatives
    (parent,) = relatives.parents()
    assert (relatives.ids(), parent.source.name) == (["wf_child"], "parent.yml")
    assert parent.environment.relatives.child("wf_child").source.name == "./child.yml"
    assert relatives.child("wf_unmapped") is None


def test_unsaved_text_counts_in_place_of_the_file():
    unsaved = Overlay(Disk())
    workspace = Workspace(unsaved)
    test = workspace.read("tests/first.test.yml")
    assert (workspace.check(test), parents(workspace, "child.yml")) == ([], ["parent.yml"])
    edits = {"child.yml": CLEAN.replace("- ", "- id: x\n    "), "new.yml": running("wf_child")}
    for name, text in edits.items():
        unsaved.set_text(name, text)
        workspace.forget(name)
    assert [each.code for each in workspace.check(test)] == ["unknown_test_step"]
    assert parents(workspace, "child.yml") == ["new.yml", "parent.yml"]
    assert ("new.yml", "workflow") in workspace.find(["."]).found


def test_a_revision_has_its_own_files_and_settings(tmp_path):
    os.symlink("tests", "linked")
    for command in (["init"], ["add", "."], ["commit", "-m", "first"]):
        git(tmp_path, *command)
    before = Workspace().find(["."]).found
    write(tmp_path, {"tangle-lang.toml": "", "child.yml": WARNED, "new.yml": CLEAN})
    os.remove("top.yml")
    workspace = Workspace(Revision("HEAD", "tests"))
    assert workspace.find(["."]).found == before
    assert (
        workspace.child_workflow(workspace.workflow("parent.yml"), "wf_child").source.text == CLEAN
    )
    assert workspace.read("linked/top.test.yml").text == PROJECT["tests/top.test.yml"]
    with pytest.raises(FileError, match="git says"):
        Revision("no-such-branch")


def hook(*changed, name="tangle-lang"):
    hooks = YAML(typ="safe").load(ROOT / ".pre-commit-hooks.yaml")
    (entry,) = [each["entry"] for each in hooks if each["id"] == name]
    return run(*shlex.split(entry)[1:], "--format", "concise", *changed)


def test_the_explore_hook_takes_the_parents_of_a_changed_workflow():
    done = hook("child.yml", "package.json", name="tangle-lang-explore")
    assert (done.returncode, done.stderr) == (0, "Explored 3 files: no problems.\n")


def test_the_hook_checks_the_tests_of_a_changed_workflow(tmp_path):
    assert hook("child.yml", "package.json").returncode == 0
    write(tmp_path, {"child.yml": CLEAN.replace("- ", "- id: x\n    ")})
    done = hook("child.yml")
    assert (done.returncode, done.stdout.split(":")[0]) == (1, "tests/first.test.yml")


def test_the_hook_is_strict_and_follows_the_configuration(tmp_path):
    write(tmp_path, {"warned.yml": WARNED, "pyproject.toml": ""})
    assert hook("warned.yml").returncode == hook("tangle-lang.toml").returncode == 1
    assert hook("warned.yml", "--no-strict").returncode == hook("pyproject.toml").returncode == 0


@pytest.mark.parametrize("name", ["tangle-lang", "tangle-lang-check"])
def test_the_hooks_lead_from_a_script_file_to_its_workflow(tmp_path, name):
    code = "export default () => ({ n: 1 });\n"
    step = f"- script.run:\n    # tangle-lang: file[src/n.ts]\n    source: |\n      {code}"
    write(
        tmp_path,
        {
            "counts.yml": workflow(step).replace("example", "counts"),
            "src/n.ts": code,
            "src/other.ts": "1",
        },
    )
    assert hook("src/n.ts", name=name).returncode == 0
    write(tmp_path, {"src/n.ts": code.replace("1", "2")})
    assert "script_file_drift" in hook("src/n.ts", name=name).stdout
    assert hook("src/other.ts", name=name).returncode == 0
    assert run("validate", "--dependents", "src/n.ts").returncode == 1
