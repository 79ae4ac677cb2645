"""A search finds all that is ours, however broken, and nothing of another tool's."""

import errno
import os

import pytest

from cli.folders import CLEAN, TYPO, as_json, cases_for, git, write
from support import run
from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.model.kinds import KINDS
from tangle_lang.scenarios.models import Scenario
from tangle_lang.schema.derivation import shape_of
from tangle_lang.workspace.file_systems import Disk
from tangle_lang.workspace.kinds import SCENARIO_KEYS
from tangle_lang.workspace.workspace import Workspace

OURS = ".tangle/workflows"
STEP = "\n  - wait.timer: { seconds: 1 }\n"


@pytest.fixture(autouse=True)
def _inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def found(*paths, files=None, **options):
    return dict(Workspace(files).find(paths or ["."], **options).found)


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        (f"{OURS}/a.YML", "x: 1", "workflow"),
        (f"{OURS}/node_modules/a.yml", "", "workflow"),
        (f"{OURS}/smoke.test.yml", CLEAN, "workflow"),
        (f"{OURS}/a.test.yml", "", "test"),
        ("a.yml", "name: a\non: { webhook: {} }\nsteps:" + STEP, "workflow"),
        ("a.yml", "name: a\non:\n  schedule: { cron: x }\nactions:" + STEP, "workflow"),
        ("a.yml", "name: a\non:\n  - webhook: {}\njobs: []", "workflow"),
        ("a.yml", "name a\non { webhook: {} }\ndo" + STEP, "workflow"),
        ("a.yml", "Name: a\nOn: {}\nDo: []", "workflow"),
        ("a.yml", "do:" + STEP, "workflow"),
        ("a.yml", '{"name": "a" "on": {"webhook": {}}, "do": []}', "workflow"),
        ("a.yml", "# indented\n  name: a\n  do: [", "workflow"),
        ("a.yml", CLEAN.replace("\n", "\r"), "workflow"),
        ("a.yml", CLEAN.encode("utf-16"), None),
        ("a.yml", (CLEAN + "description: café").encode("latin-1"), None),
        ("a.yml", '{"name": "a", "do": []}'.encode("utf-16"), None),
        ("a.yml", "name: a\n on:\n  webhook: {}\n do:" + STEP, "workflow"),
        ("a.yml", " " + CLEAN, "workflow"),
        ("a.yml", "\t" + CLEAN, "workflow"),
        ("a.yml", "- " + CLEAN.replace("\n", "\n  "), "workflow"),
        ("a.yml", "workflow:\n  " + CLEAN.replace("\n", "\n  "), "workflow"),
        ("a.yml", "name: a\ntrigger: { webhook: {} }\nsteps:\n  - notify: {}", "workflow"),
        ("a.yml", "name: a\non:\n  schedule: { cron: x }\njobs:" + STEP, "workflow"),
        ("a.scenario.yml", "mocsk: {}", "scenario"),
        ("a.scenario.yml", "name: a\nmocks: {}", "scenario"),
        ("a.test.yaml", cases_for("w.yml"), "test"),
        ("a.TEST.YML", "workflow w.yml\ncase: []", "test"),
        ("a.test.yml", cases_for("w.yml").replace("workflow", "workflw"), "test"),
        ("a.test.yml", '{"workflow": "w.yml" "cases": []}', "test"),
        ("a.test.yml", "workflow: w.yml\nproperties: []", "test"),
        ("a_test.yml", cases_for("w.yml"), "test"),
        ("a.scenario.yml", "mocks: {}\nanswers: {}\nevnts: []", "scenario"),
    ],
)
def test_ours(tmp_path, name, text, kind):
    write(tmp_path, {name: text})
    assert found() == found(name, only_ours=True) == {name: kind}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "ci.yml",
            "name: ci\non: push\njobs:\n  a:\n    steps:\n      - run: |\n          - agent.run: x",
        ),
        ("cron.yml", "name: a\non:\n  schedule:\n    cron: x\njobs:\n  a: { runs-on: b }"),
        ("values.yml", "example: |\n  " + CLEAN.replace("\n", "\n  ")),
        ("action.yml", "name: a\nruns:\n  steps: []"),
        ("map.yml", "apiVersion: v1\ndata:\n  w.yml: |\n    " + CLEAN.replace("\n", "\n    ")),
        ("azure.yml", "name: a\nsteps:\n  - script: make"),
        ("gitlab.yml", "workflow:\n  rules: []\nbuild:\n  script: make"),
        ("schema.yml", "type: object\nproperties:\n  workflow: { type: string }"),
        ("docker-compose.test.yml", "services:\n  sut: { image: a }"),
        ("rules.test.yml", "rule_files: [rules.yml]\ntests: []"),
        ("api.test.yml", "cases:\n  - name: get\n    expect: { status: 200 }"),
        ("flow.test.yml", "workflow: nightly\ntests: []"),
        ("load.scenario.yml", "config: { target: x }\nscenarios: []"),
        ("env/pyvenv.cfg", ""),
        ("empty.yml", ""),
    ],
)
def test_not_ours(tmp_path, name, text):
    write(tmp_path, {name: text, "env/pyvenv.cfg": "", "env/lib/a.yml": TYPO})
    search = Workspace().find(["."])
    assert (search.found, search.skipped) == ([], [])


def test_discovery_knows_the_whole_language():
    assert {key.lower() for key in shape_of(Scenario).fields} >= SCENARIO_KEYS
    assert {key.lower() for key in shape_of(Scenario).fields} <= SCENARIO_KEYS | {"workflow"}
    for kind in KINDS:
        text = f"name: a\non: {{}}\nsteps:\n  - {kind}: {{}}"
        assert Workspace().recognise(Source(text, "a.yml")) == "workflow", kind


def test_an_empty_test_or_scenario_beside_its_workflow_is_ours(tmp_path):
    write(tmp_path, {"a.yml": CLEAN, "a.test.yml": "", "a.slow.scenario.yml": "mock: {}"})
    assert found() == {"a.slow.scenario.yml": "scenario", "a.test.yml": "test", "a.yml": "workflow"}


def test_the_test_of_another_tool_beside_a_workflow_is_not_ours(tmp_path):
    write(tmp_path, {"a.yml": CLEAN, "a.test.yml": "rule_files: [rules.yml]\ntests: []"})
    write(tmp_path, {"b.yml": CLEAN, "b.test.yml": "wrkflow: b.yml\ntests: []"})
    assert found() == {"a.yml": "workflow", "b.test.yml": "test", "b.yml": "workflow"}


def test_a_named_scenario_is_one_whatever_it_is_called(tmp_path):
    write(tmp_path, dict.fromkeys(["slow.yml", f"{OURS}/slow.yml"], "mocks: {}\n"))
    assert as_json("slow.yml", cwd=tmp_path)["diagnostics"] == []
    assert run("validate", f"{OURS}/slow.yml", cwd=tmp_path).returncode == 1


@pytest.mark.parametrize("name", ["tangle-lang.toml", ".tangle/catalog.json"])
def test_settings_behind_a_dead_link_are_an_error(tmp_path, name):
    write(tmp_path, {f"{OURS}/a.yml": CLEAN})
    os.symlink("gone", name)
    done = run("validate", cwd=tmp_path)
    assert (done.returncode, "it is a link to nothing" in done.stderr) == (2, True)


def test_a_mistyped_name_is_an_error_even_under_only_ours(tmp_path):
    assert run("validate", "--only-ours", "gone.yml", cwd=tmp_path).returncode == 2


def test_a_pipe_among_the_workflows_is_an_error(tmp_path):
    write(tmp_path, {f"{OURS}/a.yml": CLEAN})
    os.mkfifo(f"{OURS}/pipe.yml")
    done = run("validate", cwd=tmp_path)
    assert (done.returncode, "pipe.yml: it is not a regular file" in done.stderr) == (2, True)


@pytest.mark.parametrize(("name", "status"), [(f"{OURS}/b.yml", 1), (".tangle/cache.yml", 0)])
def test_strict_fails_on_workflows_that_git_ignores(tmp_path, name, status):
    write(tmp_path, {".gitignore": ".tangle", "a.yml": CLEAN, name: CLEAN})
    git(tmp_path, "init")
    done = run("validate", "--strict", cwd=tmp_path)
    assert (done.returncode, "git ignores it" in done.stderr) == (status, bool(status))


def test_a_project_that_is_also_a_virtual_environment(tmp_path):
    files = {"pyvenv.cfg": "", f"{OURS}/a.yml": TYPO, "lib/site-packages/b.yml": TYPO}
    write(tmp_path / "app", files)
    assert found() == found("app") == {f"app/{OURS}/a.yml": "workflow"}


def test_links_among_the_workflows_are_followed_or_reported(tmp_path):
    write(tmp_path, {f"{OURS}/a.yml": CLEAN, "shared/b.yml": "x: 1"})
    links = {"linked": "../../shared", "loop": ".", "gone.yml": "x", "gone": "y", ".#a.yml": "lock"}
    for name, target in links.items():
        (tmp_path / OURS / name).symlink_to(target)
    expected = {"a.yml": "workflow", "gone": None, "gone.yml": None, "linked/b.yml": "workflow"}
    assert found() == {f"{OURS}/{name}": kind for name, kind in expected.items()}
    done = run("validate", cwd=tmp_path)
    assert done.returncode == 2
    assert f"cannot read {OURS}/gone.yml: it is a link to nothing" in done.stderr


def test_what_cannot_be_read_is_named(tmp_path):
    class Locked(Disk):  # permissions mean nothing to root, who may be running the tests
        def entries(self, folder):
            if folder.endswith("locked"):
                raise PermissionError(errno.EACCES, "Permission denied")
            return super().entries(folder)

    write(tmp_path, {f"{OURS}/locked/a.yml": "", "locked/a.yml": "", "latin.yml": b"caf\xe9: 1"})
    os.mkfifo("pipe.yml")
    workspace = Workspace(Locked())
    search = workspace.find(["."])
    assert search.found == [(f"{OURS}/locked", None), ("locked", None)]
    with pytest.raises(FileError, match="cannot read locked: Permission denied"):
        workspace.read("locked")
    named = zip(["latin.yml", "pipe.yml"], search.skipped, strict=True)
    assert all(name in sentence for name, sentence in named)


def test_what_git_ignores_is_passed_over_unless_it_is_tracked_or_named(tmp_path):
    files = ["a.yml", "build/b.yml", "tracked.gen.yml", "c.gen.yml", f"{OURS}/d.gen.yml"]
    write(tmp_path, {".gitignore": "build/\n*.gen.yml\n", **dict.fromkeys(files, TYPO)})
    write(tmp_path, {f"{OURS}/e.yml": TYPO})
    git(tmp_path, "init")
    git(tmp_path, "add", "--force", "tracked.gen.yml")
    kept = {"a.yml", "tracked.gen.yml"}
    assert set(found()) == {*kept, f"{OURS}/e.yml"}
    assert set(found(*files, only_ours=True)) == kept
    assert set(found("build")) == {"build/b.yml"}
    (sentence,) = Workspace().find(["."]).skipped
    assert sentence.startswith(f"{OURS}/d.gen.yml was passed over, because git ignores it")


def test_an_outer_exclude_covers_a_nested_project(tmp_path):
    nested = {"vendor/tangle-lang.toml": "not toml", "vendor/a.yml": TYPO}
    write(tmp_path, {"tangle-lang.toml": 'exclude = ["vendor/"]', "a.yml": CLEAN, **nested})
    assert as_json(cwd=tmp_path) == {"files": 1, "diagnostics": []}


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("w.test.yml", cases_for("w.yml", "nothing"), "unknown_test_step"),
        ("x.scenario.yml", "now: tomorrow\n", "invalid_value"),
    ],
)
def test_standard_input_gets_the_findings_that_a_name_gets(tmp_path, name, text, code):
    write(tmp_path, {"w.yml": CLEAN, name: text})
    (named,) = as_json(name, cwd=tmp_path)["diagnostics"]
    assert named["code"] == code
    assert as_json("-", cwd=tmp_path, stdin=text)["diagnostics"] == [named | {"file": "<stdin>"}]


def test_a_scenario_is_checked_against_the_workflow_that_it_is_named_after(tmp_path):
    write(tmp_path, {"w.yml": CLEAN, "w.slow.scenario.yml": "mocks: { nothing: { output: 1 } }"})
    (finding,) = as_json(cwd=tmp_path)["diagnostics"]
    assert (finding["file"], finding["path"]) == ("w.slow.scenario.yml", "mocks.nothing")
