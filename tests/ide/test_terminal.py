"""A run in an editor's terminal ends only once all of it has been read."""

import os
import pty
import subprocess

import pytest

from support import COMMAND, workflow


@pytest.mark.parametrize(
    ("step", "last"),
    [("wait.timer: { seconds: 1 }", b"The run succeeded"), ("wait.timer: { second: 1 }", b"error")],
)
def test_a_run_asks_the_terminal_last_and_ends_on_its_answer(tmp_path, step, last):
    (tmp_path / "a.yml").write_text(workflow(f"- {step}"))
    ours, theirs = pty.openpty()
    command = [COMMAND, "run", "a.yml", "--exit-zero", "--await-terminal"]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    environment = os.environ | {"NO_COLOR": "1"}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, **streams) as process:
        os.close(theirs)
        shown = b""
        while not shown.endswith(b"\x1b[5n"):
            shown += os.read(ours, 4096)
        os.write(ours, b"\x1b[0n")
    os.close(ours)
    assert last in shown
    assert process.returncode == 0
