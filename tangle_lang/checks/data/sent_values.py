"""Comparisons with a value that the sender never writes so, though its type allows any."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.catalog.event_facts import event_facts
from tangle_lang.checks.data.comparisons import IMPOSSIBLE
from tangle_lang.checks.preconditions import tests_a_spelling, when
from tangle_lang.checks.spellings import misspelling
from tangle_lang.checks.suggestions import offer, over_value
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.event_fields import EventField, event_field
from tangle_lang.semantic.operands import suits
from tangle_lang.semantic.sites import Predicate, Test


@when(tests_a_spelling)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report comparisons with a value that a provider's events, or a sample, spell otherwise."""
    for predicate in analysis.predicates.values():
        for test in predicate.tests:
            yield from _spellings(analysis, predicate, test)
            field = event_field(analysis, test.read)
            if field and field.provider == "github":
                yield from _not_yet_set(test, field)
                yield from _name_among_objects(test)


def _spellings(analysis: Analysis, predicate: Predicate, test: Test) -> Iterator[Diagnostic]:
    """Report compared values that the sender spells in another way."""
    found = test.read.resolution.result
    is_member = test.op == "contains" and found.kinds - {"null"} == {"array"}
    for value, node in test.operands if test.op in ("eq", "neq", "in") or is_member else ():
        if not (text := node.text()) or "${" in value or not suits(test.op, found, value):
            continue
        wrong = misspelling(analysis, test.read, value)
        siblings = (each for each in predicate.tests if each.read.path == test.read.path)
        # A condition may take either spelling.
        if wrong and not any(wrong.meant == v for each in siblings for v, _ in each.operands):
            finding = IMPOSSIBLE.at(text.span, wrong.message, wrong.advice)
            yield offer(finding, wrong.meant, (), over_value(text))


def _not_yet_set(test: Test, field: EventField) -> Iterator[Diagnostic]:
    """Report a test for an outcome under triggers that fire only before there is one."""
    outcome = event_facts().set_later.get(field.name)
    is_wanted = test.op == "truthy" or (test.op in ("eq", "in") and test.value)
    if not outcome or not is_wanted or test.negated or not field.triggers:
        return
    if all(each.actions and {*outcome.unset_in} >= {*each.actions} for each in field.triggers):
        message = f"these triggers fire before {quote(field.name)} is set, so this never holds"
        yield IMPOSSIBLE.at(test.read.span, message, f"it is set by the action `{outcome.set_by}`")


def _name_among_objects(test: Test) -> Iterator[Diagnostic]:
    """Report a search for a name in a list of objects, such as labels, whose type allows text."""
    read, found = test.read, test.read.resolution.result
    element = found.element() if test.op == "contains" else None
    names = [each for each in ("login", "name") if element and each in element.fields]
    if names and isinstance(test.value, str) and suits(test.op, found, test.value):
        end, count = f"[].{names[0]}", len(read.path.segments)
        better = quote(f"{read.path}{end}")
        fix = read.site.fix(f"Write {better}", read.edit(count, count, end), safe=False)
        message = f"{quote(read.path)} holds objects, so it never contains {quote(test.value)}"
        yield IMPOSSIBLE.at(read.span, message, f"write {better}", fix)
