"""Runs that need no decision, and are stopped by a guard that is meant to stop only a refusal."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.registry import declare_check
from tangle_lang.explore.events import call_of, ends_of
from tangle_lang.explore.findings.gates import choice_in_config
from tangle_lang.explore.findings.inspection import Inspection, SearchFinding
from tangle_lang.explore.findings.routes import UNROUTED_VALUE
from tangle_lang.explore.goals import Goal, On
from tangle_lang.expressions.conditions import conjunction
from tangle_lang.semantic.options import is_refusal
from tangle_lang.semantic.sites import Predicate, Test
from tangle_lang.semantic.tree import Decision, Step


@declare_check(rank=3)
def check(inspection: Inspection) -> Iterator[SearchFinding]:
    """Report a payment or the like that `neq` keeps from a refusal, and from unasked runs too."""
    for predicate in inspection.analysis.predicates.values():
        for test in filter(_rules_out_a_refusal, predicate.tests):
            gate, action = test.read.step, test.read.site.scope.action
            if gate and action and action.step not in inspection.blamed:
                yield from _left_out(inspection, gate, action.step, predicate, test)


def _rules_out_a_refusal(test: Test) -> bool:
    """Tell whether a comparison needs a decision's choice to be other than a refusal."""
    is_choice = test.read.step is not None and isinstance(test.read.step.action, Decision)
    is_needed = test.decisive and not test.negated
    return is_choice and is_needed and test.op == "neq" and is_refusal(str(test.value))


def _left_out(
    inspection: Inspection, gate: Step, step: Step, predicate: Predicate, test: Test
) -> Iterator[SearchFinding]:
    """Yield a finding if a run meets the rest of a step's condition, and skips the decision."""
    if not _asks_only_about_some(gate, predicate) or choice_in_config(step.action, gate):
        return
    if _has_another_route(inspection, gate, step):
        return
    rest = (each for each in predicate.tests if each.decisive and not each.negated)
    met = conjunction(*(each.comparison for each in rest if each is not test))
    if witness := inspection.example(Goal(On(ends_of(gate, ["skipped"]), met))):
        found = UNROUTED_VALUE.at(
            (test.node.find("op") or test.node).span,
            f"`neq` is false when {quote(gate.id)} is skipped, so those runs take no route",
            "under `any`, list the answer that agrees and the runs that need no decision",
        )
        yield SearchFinding(step, found, witness)


def _asks_only_about_some(gate: Step, predicate: Predicate) -> bool:
    """Tell whether a decision's `if` picks the large cases, or some that a step takes."""
    asked = [e.comparison for e in gate.references() if e.place == "if" and e.comparison]
    own = {each.comparison.path for each in predicate.tests}
    further = [each for each in asked if each.path not in own]
    is_narrower = 0 < len(further) < len(asked)
    return is_narrower or any(e.op in ("gt", "gte") and e.value not in (0, 1) for e in further)


def _has_another_route(inspection: Inspection, gate: Step, step: Step) -> bool:
    """Tell whether a step commits to nothing, or runs that skip the decision do so too."""
    wanted = {e.tool or e.via for e in inspection.writes_in(step) if "commitment" in e.traits}
    writes = (each for other in inspection.called for each in inspection.writes_in(other))
    calls = [call_of(each.action) for each in writes if (each.tool or each.via) in wanted]
    return not calls or inspection.is_likely(Goal(On(calls, after=[ends_of(gate, ["skipped"])])))
