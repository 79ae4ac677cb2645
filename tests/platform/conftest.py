import pytest

from stand_ins import Platform, Server


@pytest.fixture
def platform(tmp_path, monkeypatch):
    with Server() as server:
        stand_in = Platform(tmp_path, server)
        monkeypatch.setenv("PATH", stand_in.env["PATH"])
        monkeypatch.chdir(tmp_path)
        yield stand_in
