"""The server says why a file is not checked, and leaves nothing behind."""

import sys
import time
from pathlib import Path

import pytest

from lsp.project import FILES, Project, write
from lsp.session import PATIENCE, Session

SHIP, PARENT, TOML = "flows/ship.yml", "flows/parent.yml", "tangle-lang.toml"


@pytest.fixture
def project(tmp_path):
    write(tmp_path, FILES)
    with Session(tmp_path) as server:
        yield Project(tmp_path, server)
    assert server.log.read_text() == ""


def messages(project, name):
    return [each["message"] for each in project.server.published(project.uri(name))["diagnostics"]]


@pytest.mark.parametrize("opened", [[PARENT], [PARENT, SHIP]])
def test_a_deleted_child_is_a_problem_until_it_is_back(project, opened):
    for name in opened:
        project.open(name)
        messages(project, name)
    (project.root / SHIP).unlink()
    assert "there is no file flows/ship.yml" in project.server.shown()
    assert "there is no file flows/ship.yml" in messages(project, TOML)[0]
    write(project.root, {SHIP: FILES[SHIP]})
    while messages(project, TOML):
        pass


def test_a_search_that_lacks_a_child_says_so(project):
    (project.root / SHIP).unlink()
    project.open(PARENT)
    while not (found := [each for each in messages(project, PARENT) if "not searched" in each]):
        pass
    assert found[0].startswith("its runs were not searched: there is no file flows/ship.yml")


def test_an_excluded_file_says_so(project):
    write(project.root, {TOML: 'exclude = ["flows/ship.yml"]\n'})
    project.open(SHIP)
    [found] = project.server.published(project.uri(SHIP))["diagnostics"]
    assert (found["severity"], found["range"]["start"]["line"]) == (3, 0)
    assert "`exclude` in tangle-lang.toml" in found["message"]


def test_messages_name_files_from_the_project(project):
    project.open("tests/a.test.yml", "workflow: ../flows/gone.yml\ncases: [{ name: a }]\n")
    found = messages(project, "tests/a.test.yml")[0]
    assert " flows/gone.yml" in found
    assert str(project.root) not in found


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_worker_ends_with_a_server_that_is_killed(tmp_path):
    worker = (
        "import os, pathlib, time; from tangle_lang.ide import exploring;"
        "from tangle_lsp import explore_worker;"
        "exploring.explore_file = lambda *_: (os.mkdir(f'pid-{os.getpid()}'), time.sleep(900));"
        "explore_worker.main()"
    )
    program = "from tangle_lsp import exploring, main\n"
    program += f"exploring._WORKER[1:] = '-c', {worker!r}\nmain.serve()"
    with Session(tmp_path, command=[sys.executable, "-c", program]) as server:
        server.open("untitled:a", FILES[SHIP])
        [mark] = soon(lambda: list(tmp_path.glob("pid-*")))
    soon(lambda: not is_running(mark.name.removeprefix("pid-")))


def soon(look):
    for _ in range(20 * PATIENCE):
        if found := look():
            return found
        time.sleep(0.05)
    return pytest.fail("it never came to pass")


def is_running(process_id):
    try:
        return Path(f"/proc/{process_id}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False
