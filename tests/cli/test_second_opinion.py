"""`validate --platform`, against a stand-in for the platform's command."""

import json
import sys

import pytest

from cli.folders import CLEAN, TYPO, cases_for, write
from support import run

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
REFUSAL = {"valid": False, "errors": [{"path": "do.0.wait.timer.seconds", "message": "too short"}]}


def validate(folder, reply, *arguments, status=0):
    script = f"#!/bin/sh\necho \"$@\" >> asked\necho '{json.dumps(reply)}'\nexit {status}\n"
    files = {"clean.yml": CLEAN, "typo.yml": TYPO, "clean.test.yml": cases_for("clean.yml")}
    write(folder, {"bin/tangle": script, "asked": "", **files})
    (folder / "bin/tangle").chmod(0o755)
    done = run("validate", *arguments, cwd=folder, env={"PATH": str(folder / "bin")})
    return done, (folder / "asked").read_text().splitlines()


def test_nothing_is_sent_without_the_flag(tmp_path):
    assert validate(tmp_path, REFUSAL)[1] == []


def test_the_platforms_errors_stand_at_our_positions(tmp_path):
    arguments = ["clean.yml", "clean.test.yml", "--platform", "--format", "concise"]
    done, asked = validate(tmp_path, REFUSAL, *arguments, status=1)
    assert asked == ["workflows validate clean.yml --structural --json"]
    assert done.returncode == 1
    assert done.stdout.startswith("clean.yml:4:28: error[platform_error]")
    assert done.stderr.startswith("Uploading clean.yml")
    assert (
        "differ on clean.yml: the platform reports 1 error, but tangle-lang accepts" in done.stderr
    )


def test_a_file_that_only_we_refuse(tmp_path):
    done, _ = validate(tmp_path, {"valid": True}, "--platform")
    assert done.returncode == 1
    assert "agrees: clean.yml is valid" in done.stderr
    assert "differ on typo.yml: the platform accepts it" in done.stderr


def test_no_verdict_is_no_success(tmp_path):
    done, asked = validate(tmp_path, "what?", "clean.yml", "typo.yml", "--platform")
    assert (done.returncode, len(asked)) == (2, 1)
    assert "the platform gave no verdict on clean.yml" in done.stderr
