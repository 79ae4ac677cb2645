"""Ctrl-C stops a command cleanly, wherever it arrives."""

import os
import subprocess
import sys

from cli.folders import TYPO, write

PROGRAM = """
import os, signal, time
from tangle_lang.cli import batch, main

signal.signal(signal.SIGINT, signal.default_int_handler)
{change}
main.main()
"""
IN_A_FINALIZER = """
class Interrupting:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

def check(*_, **__):
    Interrupting()
    for _ in range(3000):
        time.sleep(0.01)

batch._check = check
"""
IN_A_WRITE = "os.fsync = lambda _: signal.raise_signal(signal.SIGINT)"


def fix(folder, change):
    write(folder, {"a.yml": TYPO, "b.yml": TYPO})
    command = [sys.executable, "-c", PROGRAM.format(change=change), "validate", "--fix"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return done.returncode, done.stderr.strip()


def test_an_interrupt_in_a_finalizer_is_not_lost(tmp_path):
    assert fix(tmp_path, IN_A_FINALIZER) == (1, "Aborted!")


def test_an_interrupt_lets_the_file_being_written_finish(tmp_path):
    assert fix(tmp_path, IN_A_WRITE) == (1, "Aborted!")
    texts = {name: (tmp_path / name).read_text(encoding="utf-8") for name in os.listdir(tmp_path)}
    assert texts == {"a.yml": TYPO.replace("promt", "prompt"), "b.yml": TYPO}
