"""Holds the shortcuts to what really writing each mutant and running the tests gives."""

import shutil

import pytest

from mutating.slow_way import disagreements
from support import ROOT, run
from tangle_lang import api


@pytest.mark.parametrize("name", ["dependency-watch", "invoice-follow-up"])
@pytest.mark.parametrize("is_generated", [False, True], ids=["written", "generated"])
def test_each_status_is_what_a_real_test_run_gives(name, is_generated, tmp_path):
    file = tmp_path / f"{name}.yml"
    shutil.copy(ROOT / "examples" / file.name, file)
    if is_generated:
        assert run("test", "--init", file).returncode == 0
    else:
        shutil.copy(ROOT / f"examples/{name}.test.yml", tmp_path)
    report = api.test(file, mutate=True)
    assert report["mutation"]["killed"] > 5
    assert list(disagreements(file, report)) == []
