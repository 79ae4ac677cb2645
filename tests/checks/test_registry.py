"""The registry of rules and checks."""

from support import ROOT, compiled
from tangle_lang.checks import preconditions
from tangle_lang.cli.manual import example_of
from tangle_lang.diagnostics.registry import checks_in, rule_named, same_fault
from tangle_lang.diagnostics.table import CHECKS, RULES
from tangle_lang.ir.compiler import Compilation

EVERY_PRECONDITION = frozenset(name for *_, names in CHECKS for name in names)


def test_every_check_is_declared():
    folder = ROOT / "tangle_lang/checks"
    written = {
        ".".join(("checks", *path.relative_to(folder).with_suffix("").parts))
        for path in folder.rglob("*.py")
        if "\ndef check(" in path.read_text(encoding="utf-8")
    }
    assert written <= {module for module, *_ in CHECKS}


def test_no_precondition_hides_a_finding():
    examples = filter(None, (example_of(rule_named(code)) for code in RULES))
    for example in examples:
        analysis = compiled(example.faulty).analysis
        run = checks_in("checks", preconditions.met_by(analysis))
        skipped = [each for each in checks_in("checks", EVERY_PRECONDITION) if each not in run]
        assert [found for check in skipped for found in check(analysis)] == []


def test_a_compilation_for_errors_alone_misses_none():
    saved = 0
    for code in RULES:
        if example := example_of(rule_named(code)):
            whole = compiled(example.faulty)
            for severities in ({}, {code: "error"}):
                environment = whole.analysis.environment._replace(severities=severities)
                quick = Compilation(whole.source, environment, errors_only=True)
                assert quick.errors == Compilation(whole.source, environment).errors
                saved += len(quick.findings) < len(whole.findings)
    assert saved


def at(code, start):
    return rule_named(code).at((start, start + 1), "")


def test_a_fault_is_the_same_only_in_kind_and_place():
    finding = at("impossible_comparison", 10)
    other_kind, elsewhere = at("step_not_awaited", 12), at("unknown_field", 30)
    same = at("unknown_field", 15)
    assert same_fault(finding, (5, 20), [other_kind, elsewhere]) is None
    assert same_fault(finding, (5, 20), [other_kind, elsewhere, same]) is same


def test_a_fault_of_the_whole_workflow_is_the_same_anywhere():
    budget = at("loop_cannot_repeat", 0)
    assert same_fault(at("loop_cannot_repeat", 50), (40, 60), [budget]) is budget


def test_rules_that_explain_no_kind_of_fault_never_overlap():
    assert same_fault(at("unknown_key", 1), (0, 9), [at("unknown_key", 1)]) is None
