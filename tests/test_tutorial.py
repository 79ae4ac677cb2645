"""Follows the tutorial from an empty folder, block by block."""

import os
import re
import subprocess
import sys
from pathlib import Path

from support import ROOT

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
ENVIRONMENT = {
    **os.environ,
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "PYTHONUTF8": "1",
    **dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"), "test"),
    **dict.fromkeys(("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"), "test@example.com"),
}


def shell(commands, folder):
    return subprocess.run(
        ["sh", "-e", "-c", commands],
        cwd=folder,
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )


def patch(path, lines):
    old, new = ("".join(each[1:] for each in lines if each[0] in kept) for kept in (" -", " +"))
    text = path.read_text(encoding="utf-8")
    assert text.count(old) == 1, old
    path.write_text(text.replace(old, new), encoding="utf-8")


def test_each_step_does_what_the_page_shows(tmp_path):
    blocks = BLOCK.findall((ROOT / "docs/tutorial.md").read_text(encoding="utf-8"))
    assert len(blocks) > 15
    for language, text in blocks:
        first, *rest = text.splitlines(keepends=True)
        if language == "sh":
            done = shell(text, tmp_path)
            assert done.returncode == 0, done.stdout
        elif language == "console":
            output = shell(first.removeprefix("$ "), tmp_path).stdout
            pieces = re.split(r"^\.\.\.\n|\.\.\.", "".join(rest), flags=re.MULTILINE)
            assert re.fullmatch(".*".join(map(re.escape, pieces)), output, re.DOTALL), output
        elif language == "diff":
            patch(tmp_path / first[2:].strip(), rest)
        else:
            (tmp_path / first[2:].strip()).write_text(text, encoding="utf-8")
