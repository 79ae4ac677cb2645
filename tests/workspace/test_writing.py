"""No output and no fix loses a file."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from cli.folders import CLEAN, TYPO, cases_for, git, write
from support import COMMAND, run, workflow
from tangle_lang.base.errors import FileError
from tangle_lang.workspace.workspace import Workspace
from tangle_lang.workspace.writing import rewrite_source

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs links, pipes and owners")
FIXED = TYPO.replace("promt", "prompt")


@pytest.fixture(autouse=True)
def _inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "name",
    ["w.yml", "w.txt", "w.test.yml", "run.yml", "compose.yml", "link.xml", "hard.xml", "s.json"],
)
def test_an_output_replaces_no_file_of_the_user(tmp_path, name):
    files = {
        "tangle-lang.toml": '[[payloads]]\ntrigger = "webhook"\nsample = "s.json"',
        "w.test.yml": cases_for("w.yml"),
        "run.yml": "mocks: {}",
        "compose.yml": "services: {}",
    }
    write(tmp_path, files | {"w.yml": CLEAN, "w.txt": CLEAN, "s.json": "{}", "input.json": "{}"})
    os.symlink("compose.yml", "link.xml")
    os.link("input.json", "hard.xml")
    workspace = Workspace()
    workspace.read("input.json")
    with pytest.raises(FileError, match="left as it is"):
        workspace.output(name)


def test_an_output_is_vetted_again_once_the_inputs_are_known(tmp_path):
    write(tmp_path, {"payload.json": "{}"})
    workspace = Workspace()
    output = workspace.output("payload.json")
    workspace.read("payload.json")
    with pytest.raises(FileError, match="left as it is"):
        output.write("lost")


def test_an_output_replaces_its_like_and_keeps_hard_links(tmp_path):
    write(tmp_path, {"run.yml": "mocks: {}", "old.xml": "old"})
    os.link("old.xml", "twin.xml")
    Workspace().output("run.yml", replaces="scenario").write("é")
    for name in ("old.xml", "new/report.xml"):
        Workspace().output(name).write("é")
    for name in ("run.yml", "twin.xml", "new/report.xml"):
        assert Path(name).read_bytes() == "é".encode()


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
@pytest.mark.parametrize("mode", ["a", "w"])
def test_standard_output_is_added_to(name, mode):
    program = f"""
from tangle_lang.workspace.workspace import Workspace
print("second")
Workspace().output({name!r}).write("third\\n")
print("fourth")
"""
    with open("summary.md", mode) as summary:
        print("first", file=summary, flush=True)
        subprocess.run([sys.executable, "-c", program], stdout=summary, check=True)
    assert Path("summary.md").read_text().split() == ["first", "second", "third", "fourth"]


def test_standard_input_is_no_way_around_the_vetting(tmp_path):
    write(tmp_path, {"a.yml": CLEAN})
    with open("a.yml") as stdin:
        command = [COMMAND, "graph", "-", "--format", "dot", "-o", "/dev/stdin"]
        done = subprocess.run(command, stdin=stdin, capture_output=True)
    assert (done.returncode, Path("a.yml").read_text()) == (2, CLEAN)


def test_a_named_pipe_stays_one():
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        Workspace().output("pipe").write("text")
        assert (reader.read(), Path("pipe").is_fifo()) == (b"text", True)


@pytest.mark.parametrize(
    ("prepare", "reason"),
    [
        (lambda: os.chmod("a.yml", 0o444), "read-only"),
        (lambda: os.link("a.yml", "b"), "hard links"),
    ],
)
def test_a_fix_that_cannot_keep_the_file_as_it_is_leaves_it_alone(tmp_path, prepare, reason):
    write(tmp_path, {"a.yml": TYPO})
    prepare()
    done = run("validate", "--fix", "a.yml")
    assert (done.returncode, Path("a.yml").read_bytes()) == (2, TYPO.encode())
    assert reason in done.stderr
    assert "unknown_key" in done.stdout


def test_a_fix_keeps_an_edit_that_was_saved_while_it_ran(tmp_path):
    write(tmp_path, {"a.yml": TYPO})
    source = Workspace().read("a.yml")
    write(tmp_path, {"a.yml": CLEAN})
    with pytest.raises(FileError, match="changed meanwhile"):
        rewrite_source(source, FIXED)
    assert (os.listdir(), Path("a.yml").read_text()) == (["a.yml"], CLEAN)


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid(), reason="only root gives files away")
def test_a_fix_keeps_the_owner(tmp_path):
    write(tmp_path, {"a.yml": TYPO})
    os.chown("a.yml", 1234, 5678)
    rewrite_source(Workspace().read("a.yml"), FIXED)
    status = os.stat("a.yml")
    assert (status.st_uid, status.st_gid, Path("a.yml").read_bytes()) == (
        1234,
        5678,
        FIXED.encode(),
    )


def test_a_test_file_is_judged_by_its_workflow_as_fixed(tmp_path):
    write(tmp_path, {"a.yml": TYPO, "a.test.yml": cases_for("a.yml", "nothing")})
    done = run("validate", "--fix", "--format", "concise")
    assert (done.returncode, done.stdout.split(":")[0]) == (1, "a.test.yml")


NEAR_A_SECRET = workflow("""
    - agent.run:
        env: { DB_PASSWORD: made-up-1 }
        promt: p
        profile: p
        model: m
    - agent.run: { profile: p, prompt: p, env: { DB_PASSWORD: made-up-2 } }
""")


@pytest.mark.parametrize("tool", ["git apply", "patch -p1"])
def test_the_diff_applies(tmp_path, tool):
    files = {
        "top.yml": TYPO,
        "my flows/a b.yml": TYPO.rstrip(),
        'odd/"é\t.yml': TYPO,
        ".tangle/workflows/windows.yml": "\ufeff" + TYPO.replace("\n", "\r\n"),
        "secret.yml": NEAR_A_SECRET,
    }
    write(tmp_path / "app", files)
    git(tmp_path, "init")
    patch = subprocess.run([COMMAND, "validate", "--diff"], cwd="app", capture_output=True).stdout
    assert b"made-up" not in patch
    subprocess.run(tool.split(), cwd="app", input=patch, check=True, capture_output=True)
    for name, text in files.items():
        assert Path("app", name).read_bytes() == text.replace("promt", "prompt").encode()


@pytest.mark.parametrize("tool", ["git apply --unidiff-zero", "patch -p1 --fuzz=0"])
def test_a_diff_leaves_out_a_credential_that_follows_a_fix(tmp_path, tool):
    text = NEAR_A_SECRET.replace("profile: p\n", "profile: a DB_PASSWORD=made-up-3\n")
    write(tmp_path, {"a.yml": text})
    done = run("validate", "--diff")
    assert ("made-up" in done.stdout, "--unidiff-zero" in done.stderr) == (False, True)
    subprocess.run(tool.split(), input=done.stdout, text=True, check=True, capture_output=True)
    assert Path("a.yml").read_text() == text.replace("promt", "prompt")


def test_a_diff_of_a_file_outside_the_current_folder_says_where_it_applies(tmp_path):
    write(tmp_path, {"a.yml": TYPO, "sub/b.yml": TYPO})
    done = run("validate", "--diff", "../a.yml", "b.yml", cwd=tmp_path / "sub")
    assert f"apply the patch in {tmp_path.resolve()}\n" in done.stderr
    subprocess.run(["git", "apply"], input=done.stdout.encode(), check=True)
    assert Path("a.yml").read_bytes() == Path("sub/b.yml").read_bytes() == FIXED.encode()


def test_a_diff_that_must_hide_a_line_says_so():
    text = workflow("- agent.run: { profile: p, promt: p, env: { DB_PASSWORD: made-up-1 } }\n")
    done = run("validate", "-", "--diff", stdin=text)
    assert "made-up" not in done.stdout
    assert "add --show-secrets" in done.stderr
    assert "made-up-1" in run("validate", "-", "--diff", "--show-secrets", stdin=text).stdout
