import json
import os
import pty
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest

from cli.folders import git, write
from support import COMMAND

# It waits to be told that the line has shown, so nothing depends on the machine's speed.
WORK = """
import sys
from tangle_lang.cli import common, searching

with searching.counting("Trying", 2, "file") as advance:
    advance(1)
    with searching.progress("a\\x1b.yml") as count:
        count(1200)
        sys.stdin.readline()
        common.warn("careful")
print("{}")
"""
LINE = "Trying 2 files: 1 done; Exploring a\ufffd.yml: 1,200 states".encode()
CLEAR = b"\r\x1b[K"


def work_until_shown(ours, theirs):
    environment = os.environ | {"TANGLE_LANG_NO_PROGRESS": "", "PYTHONUTF8": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": theirs}
    with subprocess.Popen([sys.executable, "-c", WORK], env=environment, **pipes) as process:
        os.close(theirs)
        shown = b""
        with open(ours, "rb", buffering=0) as stream:
            while LINE not in shown and (more := stream.read(4096)):
                shown += more
            assert process.communicate(b"\n")[0] == b"{}\n"
            with suppress(OSError):  # That is how a terminal ends.
                while more := stream.read(4096):
                    shown += more
    return shown


def test_a_log_gets_whole_lines_while_the_work_reports_nothing():
    shown = work_until_shown(*os.pipe())
    assert shown.endswith(LINE + b"\nwarning: careful\n")
    assert b"\r" not in shown


def test_a_terminal_gets_one_line_that_makes_way_and_is_cleared():
    shown = work_until_shown(*pty.openpty())
    assert LINE + b"\x1b[K" + CLEAR + b"warning: careful\r\n" in shown
    assert shown.endswith(CLEAR)


SECRET = "hunter2-hunter2"
FLOW = """
name: NAME
on: { webhook: {} }
do:
  - id: size
    script.run:
      input: { n: "${trigger.n}" }
      source: |
        export default ({ n }) => ({ big: n.items.length > 3 });
  - id: tell
    needs: [{ id: size, when: { path: steps.size.big, op: eq, value: true } }]
    notify: { url: "https://example.com/NAME", payload: { text: said } }
"""
CORES = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []


def session(folder, cores):
    """Run each command that spreads its work, and return all that it printed, wrote and left."""
    temporary = folder.parent / "temporary"
    temporary.mkdir(exist_ok=True)

    def run(*arguments):
        done = subprocess.run(
            [COMMAND, *arguments],
            cwd=folder,
            env=os.environ | {"TMPDIR": str(temporary)},
            preexec_fn=lambda: os.sched_setaffinity(0, cores),
            capture_output=True,
            text=True,
        )
        assert list(temporary.iterdir()) == []
        return done.returncode, done.stdout, done.stderr

    write(folder, {f"{name}.yml": FLOW.replace("NAME", name) for name in "abcde"})
    write(folder, {"f.yml": FLOW.replace("NAME", "f").replace("notify", "notfy")})
    seen = [run("simulate"), run("test", "--init", ".", "--now", "2027-01-04T09:00:00Z")]
    # Only the worker that compares b.yml reads its tests, and so learns of the credential.
    tests = folder / "b.test.yml"
    case = {"name": f"with {SECRET}", "trigger": {"webhook": {"n": {"items": []}}}}
    case["trigger"]["webhook"]["password"] = SECRET
    case["expect"] = {"status": "succeeded"}
    tests.write_text(json.dumps({"workflow": "b.yml", "cases": [case]}))
    for command in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Start"]):
        git(folder, *command)
    for path in folder.glob("?.yml"):
        path.write_text(path.read_text().replace("op: eq", "op: neq").replace("said", SECRET))
    seen.append(run("diff", "--base", "main", "--format", "json"))
    written = {each.name: each.read_text() for each in folder.glob("*.test.*")}
    shutil.rmtree(folder)
    return seen, written


@pytest.mark.skipif(len(CORES) < 2, reason="needs two cores of Linux")
def test_two_cores_give_what_one_gives(tmp_path):
    seen, written = session(tmp_path / "project", CORES[:2])
    assert (seen, written) == session(tmp_path / "project", CORES[:1])
    assert len(written) == 10
    assert "f.yml got no tests" in seen[1][2]
    assert len(json.loads(seen[2][1])["files"]) >= 5
    assert SECRET not in seen[2][1]
