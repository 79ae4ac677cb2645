"""`init` writes starters that work, and overwrites nothing."""

import json

import pytest

from support import run

STARTERS = ["approval", "hello", "loop", "review"]


def test_every_starter_is_clean_and_passes_its_tests(tmp_path):
    assert [line.split()[0] for line in run("init", "--list").stdout.splitlines()] == STARTERS
    for starter in STARTERS:
        assert run("init", starter, cwd=tmp_path).returncode == 0
    assert run("init", "--name", "007", cwd=tmp_path).returncode == 0
    checked = json.loads(run("validate", ".", "--format", "json", cwd=tmp_path).stdout)
    assert checked["diagnostics"] == []
    tested = json.loads(run("test", "--format", "json", cwd=tmp_path).stdout)
    assert tested["failed"] == 0
    assert tested["passed"] >= 2 * len(STARTERS)
    assert (tmp_path / ".tangle/workflows/007.yml").read_text().startswith('name: "007"\n')


@pytest.mark.parametrize("existing", ["hello.yml", "hello.test.yml"])
def test_init_never_overwrites(tmp_path, existing):
    (tmp_path / existing).write_text("mine")
    done = run("init", "--dir", tmp_path)
    assert done.returncode == 2
    assert "already exists" in done.stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(existing, "mine")]


def test_a_name_cannot_lead_out_of_the_folder(tmp_path):
    assert run("init", "--name", "../x", cwd=tmp_path).returncode == 2
    assert list(tmp_path.iterdir()) == []
