"""The Python API is safe to call from several threads, and changes nothing for the others."""

import subprocess
import sys
from pathlib import Path


def test_threads_get_what_a_lone_caller_gets(tmp_path):
    program = Path(__file__).with_name("api_in_threads.py")
    ended = subprocess.run([sys.executable, program], cwd=tmp_path, capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")
