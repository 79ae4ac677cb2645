"""The examples that `explain` and docs/rules.md show are run here."""

import runpy

import pytest

from support import NOW, ROOT, compiled
from tangle_lang.base.source import Source
from tangle_lang.cli.manual import example_of, rule_named
from tangle_lang.diagnostics.findings import apply_edits
from tangle_lang.diagnostics.table import RULES
from tangle_lang.ir.compiler import Compilation
from tangle_lang.semantic.environment import Environment

WITH_EXAMPLE = [code for code in RULES if rule_named(code).example]


def codes(compilation, rule):
    shown = (
        each for each in compilation.diagnostics if each.severity != "hint" or each.code == rule
    )
    return [each.code for each in shown]


@pytest.mark.parametrize("code", WITH_EXAMPLE)
def test_the_faulty_example_has_this_finding_alone(code):
    example = example_of(rule_named(code))
    assert codes(compiled(example.faulty), code) == [code]
    assert codes(compiled(example.fixed), code) == []


@pytest.mark.parametrize("code", WITH_EXAMPLE)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_finding_says_what_to_write_and_its_fix_settles(code, newline):
    text = compiled(example_of(rule_named(code)).faulty).source.text.replace("\n", newline)
    (finding,) = [
        each
        for each in Compilation(Source(text), Environment(NOW)).diagnostics
        if each.code == code
    ]
    assert finding.help
    if finding.fix:
        fixed = apply_edits(text, finding.fix.edits)
        assert codes(Compilation(Source(fixed), Environment(NOW)), code) == []
        assert fixed.count("\n") == fixed.count(newline)


def test_generated_files_are_fresh():
    for path, text in runpy.run_path(str(ROOT / "scripts/generate_docs.py"))["generated"]():
        assert (ROOT / path).read_text(encoding="utf-8") == text, "run `make generate`"
