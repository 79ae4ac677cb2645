"""The clean workflows get no finding, and the planted bugs get those that found.json records."""

import json

import pytest

from corpus.measure import COMMANDS, PROJECT, RESULTS, findings, measure


@pytest.mark.parametrize("command", COMMANDS)
def test_the_clean_workflows_get_no_finding(command):
    assert findings(command, ["."], PROJECT) == []


def test_the_planted_bugs_are_found_as_recorded():
    """After a change that finds more, run `python tests/corpus/measure.py --update`."""
    assert measure() == json.loads(RESULTS.read_text(encoding="utf-8"))
