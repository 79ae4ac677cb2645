"""The examples that `explain` and docs/rules.md show are run here."""

import runpy

import pytest

from support import ROOT, compiled, workflow
from tangle_lang.cli.manual import example_of
from tangle_lang.diagnostics.findings import apply_edits
from tangle_lang.diagnostics.registry import codes_in, rule_named
from tangle_lang.diagnostics.table import RULES

# The tests of `explore`, of `simulate` and of TypeScript run the examples of their own rules.
WITH_EXAMPLE = [
    code
    for code in RULES
    if rule_named(code).example
    and code not in codes_in("explore") | codes_in("simulate") | codes_in("typescript")
]


def findings(text, code):
    """The errors and warnings, and the hints of one rule."""
    result = compiled(text, rejudge_guards=code != "guarded_loop_exit")
    return [each for each in result.diagnostics if each.severity != "hint" or each.code == code]


@pytest.mark.parametrize("code", WITH_EXAMPLE)
def test_the_faulty_example_has_this_finding_alone(code):
    example = example_of(rule_named(code))
    assert [each.code for each in findings(example.faulty, code)] == [code]
    assert findings(example.fixed, code) == []


@pytest.mark.parametrize("code", WITH_EXAMPLE)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_finding_says_what_to_write_and_its_fix_settles(code, newline):
    text = workflow(example_of(rule_named(code)).faulty).replace("\n", newline)
    (finding,) = findings(text, code)
    assert finding.help
    if finding.fix:
        fixed = apply_edits(text, finding.fix.edits)
        assert findings(fixed, code) == []
        assert fixed.count("\n") == fixed.count(newline)


def test_generated_files_are_fresh():
    for path, text in runpy.run_path(str(ROOT / "scripts/generate.py"))["generated"]():
        assert (ROOT / path).read_text(encoding="utf-8") == text, "run `make generate`"
