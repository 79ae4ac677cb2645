"""The clean workflows get no finding, and the planted bugs get those that found.json records."""

import json
from collections import Counter

import pytest

from corpus.measure import BUGS, COMMANDS, PROJECT, RESULTS, findings, measure, plant
from tangle_lang import api


@pytest.mark.parametrize("command", COMMANDS)
def test_the_clean_workflows_get_no_finding(command):
    assert findings(command, ["."], PROJECT) == []


def test_the_planted_bugs_are_found_as_recorded():
    """After a change that finds more, run `python tests/corpus/measure.py --update`."""
    assert measure() == json.loads(RESULTS.read_text(encoding="utf-8"))


def test_each_fix_removes_its_finding_and_raises_no_other(tmp_path):
    fixed = 0
    for name, bug in BUGS.items():
        plant(name, PROJECT, tmp_path)
        path = tmp_path / name / bug["file"]
        before = [each for each in api.validate(path) if each.severity != "hint"]
        if not (finding := next((each for each in before if each.fix), None)):
            continue
        lines = path.read_text(encoding="utf-8").splitlines(keepends=True)
        text = "".join(lines)
        for (line, column, end_line, end_column), new in sorted(finding.fix.edits, reverse=True):
            start, end = (len("".join(lines[: at - 1])) - 1 for at in (line, end_line))
            text = text[: start + column] + new + text[end + end_column :]
        path.write_text(text, encoding="utf-8")
        after = Counter(each.code for each in api.validate(path) if each.severity != "hint")
        assert after < Counter(each.code for each in before), name
        fixed += 1
    assert fixed > 30
