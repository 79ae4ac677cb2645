"""Comparisons with a value that GitHub spells differently, though its description allows any."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.catalog.event_facts import as_github_sends, event_facts
from tangle_lang.checks.data.comparisons import IMPOSSIBLE
from tangle_lang.checks.preconditions import tests_a_ref_or_state, when
from tangle_lang.checks.suggestions import offer, over_value
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.sites import Test
from tangle_lang.semantic.tree import Trigger


@when(tests_a_ref_or_state)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report comparisons with a value that GitHub's events never hold."""
    for predicate in analysis.predicates.values():
        for test in predicate.tests:
            scope = test.read.site.scope
            triggers = [scope.trigger] if scope.trigger else list(analysis.program.on)
            is_of_github = all(each.provider == "github" for each in triggers)
            if is_of_github and scope.place != "delivery" and test.read.path.root == "trigger":
                field = str(test.read.path).removeprefix("trigger.payload.")
                yield from _spellings(test, field, triggers)
                yield from _merged(test, field, triggers)


def _spellings(test: Test, field: str, triggers: list[Trigger]) -> Iterator[Diagnostic]:
    """Report compared values that GitHub spells in another way."""
    for value, node in test.operands if test.op in ("eq", "neq", "in") else ():
        if not (text := node.text()):
            continue
        meant = as_github_sends(field, value, [each.event for each in triggers])
        is_tolerant = test.op == "in" and meant in test.value  # It takes either spelling.
        if meant != value and not is_tolerant and "${" not in meant:
            message = f"{quote(test.read.path)} is never {quote(value)}"
            yield offer(IMPOSSIBLE.at(text.span, message), meant, (), over_value(text))


def _merged(test: Test, field: str, triggers: list[Trigger]) -> Iterator[Diagnostic]:
    """Report a test for `merged` under triggers that fire only while a pull request is open."""
    is_wanted = test.op == "truthy" or (test.op == "eq" and test.value is True)
    while_open = set(event_facts().while_open)
    is_open = (each.actions and while_open.issuperset(each.actions) for each in triggers)
    if field == "pull_request.merged" and is_wanted and not test.negated and all(is_open):
        message = "these triggers fire only while a pull request is open, so it is never merged"
        yield IMPOSSIBLE.at(test.read.span, message, "a merge is the action `closed`")
