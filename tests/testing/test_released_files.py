"""The files in `released/` were written for, or by, the first release. Never edit them."""

from pathlib import Path

from support import NOW
from tangle_lang import api

RELEASED = Path(__file__).with_name("released")


def test_its_test_files_open_and_run():
    results = [api.test(path, now=NOW) for path in sorted(RELEASED.glob("*.test.yml"))]
    assert [each["diagnostics"] for each in results] == [[]] * 4
    cases = [case for each in results for case in each["cases"]]
    # One case sends an event that is meant to be ignored, and must now say so.
    advice = [failure["help"] for case in cases for failure in case["failures"]]
    assert advice == ["if that is meant, give it `taken: false`"]


def test_its_scenario_opens_and_runs():
    run = api.run(RELEASED / "triage.yml", RELEASED / "outage.yml")
    assert (run["status"], run["state"], run["elapsedSeconds"]) == (
        "succeeded",
        {"issues": 42},
        721,
    )
