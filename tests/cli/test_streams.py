"""Closed streams, an ASCII locale and Windows's drives give no traceback."""

import ntpath
import os
import subprocess
from types import SimpleNamespace

import pytest

from support import COMMAND, run, workflow
from tangle_lang.base import paths

ASCII = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}


def shell(line, folder):
    command = ["sh", "-c", f'"$0" {line}', COMMAND]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("closed", [">&-", "2>&-", "<&- >&- 2>&-"])
@pytest.mark.parametrize("command", ["validate --format json", "explore", "run", "graph"])
def test_a_closed_stream_changes_no_verdict(tmp_path, command, closed):
    (tmp_path / "w.yml").write_text(workflow(""))
    done = shell(f"{command} w.yml {closed}", tmp_path)
    assert (done.returncode, "Traceback" in done.stdout + done.stderr) == (0, False)


@pytest.mark.parametrize("line", ["validate - <&-", "--help >/dev/full"])
def test_a_stream_that_is_needed_fails_plainly(tmp_path, line):
    done = shell(line, tmp_path)
    assert (done.returncode in (1, 2), "Traceback" in done.stderr) == (True, False)


def test_an_ascii_locale_opens_any_file(tmp_path):
    (tmp_path / "é.yml").write_text(workflow("name: é\n"), encoding="utf-8")
    cases = "workflow: é.yml\ncases: [{ name: 猫, expect: { status: succeeded } }]\n"
    (tmp_path / "w.test.yml").write_text(cases, encoding="utf-8")
    done = run("run", "w.test.yml", "--case", "猫", cwd=tmp_path, env=ASCII)
    assert done.returncode == 0, done.stderr


def test_paths_on_windows(monkeypatch):
    monkeypatch.setattr(paths, "os", SimpleNamespace(path=ntpath, sep="\\", curdir=os.curdir))
    assert paths.relative("D:\\flows\\a.yml", "C:\\project") == "D:\\flows\\a.yml"
    assert paths.portable("C:\\project\\kids\\a.yml", "C:\\project\\runs") == "../kids/a.yml"
