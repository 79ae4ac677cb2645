"""What must be true for a step to run, and when such facts cannot all be true."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import islice
from typing import NamedTuple

from tangle_lang.base.source import Span
from tangle_lang.base.values import Json
from tangle_lang.expressions.conditions import (
    Comparison,
    Condition,
    UnknownCondition,
    negation,
)
from tangle_lang.expressions.tree import Path
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.sites import Predicate, Read, Test
from tangle_lang.semantic.tree import Action, AgentRun, Need, Step

_MOST_FACTS = 100  # Forgetting a fact can hide a finding, but never cause one.


class ConditionFact(NamedTuple):
    """A comparison that must hold, or must not, for a step to run."""

    comparison: Comparison
    """Each step is a root of its own in this, whether it is read by id or by index."""
    negated: bool
    span: Span
    step: Step | None

    @property
    def condition(self) -> Condition:
        """Return the comparison, under `not` if it is negated."""
        return negation(self.comparison) if self.negated else self.comparison


ConditionFacts = dict[Hashable, ConditionFact]
"""Facts are keyed by what they say, so two places that say the same give one."""


def subject_of(read: Read) -> Hashable:
    """Return a key that is equal for reads of one value, by a step's id or by its index."""
    return (read.step, read.fields) if read.step else (read.path.root, read.path.segments)


def _is_fact(test: Test) -> bool:
    """Tell whether a test must hold for its condition to, and has a plain value."""
    return test.decisive and _is_plain(test.value)


def facts_of(predicate: Predicate | None) -> ConditionFacts:
    """Return the comparisons that a condition cannot hold without.

    `neq` stays apart from a negated `eq`: on a missing path, only the second holds.
    """
    return _keyed(
        ConditionFact(_rooted_at_step(test), test.negated, test.node.span, test.read.step)
        for test in (predicate.tests if predicate else ())
        if _is_fact(test)
    )


def requirements(analysis: Analysis) -> dict[Step, ConditionFacts]:
    """Return what must hold for the graph to release each step. An `if` plays no part."""
    needed: dict[Step, ConditionFacts] = {}
    for step in analysis.graph.in_order:
        edges = [edge for edge in step.needs if not edge.back]
        routes = [needed[edge.source] | _passing(analysis, edge) for edge in edges]
        if not routes or step.join not in ("all", "any", "any_failed"):
            needed[step] = {}
        elif step.join == "all":
            merged = {key: fact for route in routes for key, fact in route.items()}
            needed[step] = dict(islice(merged.items(), _MOST_FACTS))
        else:
            shared = set(routes[0]).intersection(*routes)
            needed[step] = {key: fact for key, fact in routes[0].items() if key in shared}
    return needed


def conditions_before(analysis: Analysis, action: Action) -> list[Predicate]:
    """Return an action's `if`, its step's guards, and the guards above that no route avoids."""
    conditions = [analysis.if_of(action), analysis.if_of(action.step.action)]
    steps = [action.step]
    for step in steps:  # The list grows on the way.
        edges = [edge for edge in step.needs if not edge.back]
        needs_each = step.join == "all" or (step.join != "all_done" and len(edges) == 1)
        if needs_each or step is action.step:
            conditions += map(analysis.guard_of, edges)
        if needs_each:
            steps += {edge.source for edge in edges}.difference(steps)
    return [each for each in conditions if each]


def always_passes(
    analysis: Analysis, action: Action, is_check: Callable[[Predicate], bool]
) -> bool:
    """Tell whether every route to an action has an `if` or a guard for which `is_check` holds."""
    ifs = analysis.if_of(action), analysis.if_of(action.step.action)
    if any(each and is_check(each) for each in ifs):
        return True
    checked: set[Step] = set()

    def is_checked(edge: Need) -> bool:
        guard = analysis.guard_of(edge) if edge.target.join != "any_failed" else None
        return edge.source in checked or bool(guard and is_check(guard))

    for step in analysis.graph.in_order:
        routes = [is_checked(edge) for edge in step.needs if not edge.back]
        # `all_done` also releases a step whose guards are false.
        if step.join != "all_done" and any(routes) and (step.join == "all" or all(routes)):
            checked.add(step)
        if step is action.step:
            break
    return action.step in checked


def lists_values(predicate: Predicate, is_subject: Callable[[Read], bool]) -> bool:
    """Tell whether a condition holds only if a subject has one of some spelt-out values."""
    tested = {test.comparison.path for test in predicate.tests if is_subject(test.read)}

    def lists(condition: Condition, negated: bool) -> bool:
        """Tell whether one part of the condition limits the subject to listed values."""
        if isinstance(condition, Comparison):
            is_equality = condition.op == "neq" if negated else condition.op in ("eq", "in")
            return is_equality and condition.path in tested
        if isinstance(condition, UnknownCondition):
            return True  # It may, and its fault is reported already.
        combinator, members = condition
        parts = [lists(part, negated != (combinator == "not")) for part in members]
        needs_each = (combinator == "all") != negated
        return any(parts) and (needs_each or all(parts))

    return lists(predicate.condition, False)


def exclusive_pair(facts: Iterable[ConditionFact]) -> tuple[ConditionFact, ConditionFact] | None:
    """Find two of the facts that exclude each other."""
    by_root: dict[str, list[ConditionFact]] = defaultdict(list)
    for fact in facts:
        by_root[fact.comparison.path.root].append(fact)
    for group in by_root.values():
        if len(group) < 2:
            continue
        from tangle_lang.solver.solving import find_conflict

        if pair := find_conflict([each.condition for each in group]):
            return group[pair[0]], group[pair[1]]
    return next(filter(None, map(_rival_verdicts, by_root.values())), None)


def _rival_verdicts(facts: list[ConditionFact]) -> tuple[ConditionFact, ConditionFact] | None:
    """Find two values under one label, such as `VERDICT:`, of which an agent gives only one."""
    first: dict[Hashable, ConditionFact] = {}
    for fact in facts:
        path, op, sought = fact.comparison
        label, colon, _ = str(sought).partition(":")
        is_of_agent = fact.step and isinstance(fact.step.action, AgentRun) and type(sought) is str
        if is_of_agent and op == "contains" and not fact.negated and colon and label.isupper():
            rival = first.setdefault((path, label), fact)
            if sought not in rival.comparison.value and rival.comparison.value not in sought:
                return rival, fact
    return None


def _rooted_at_step(test: Test) -> Comparison:
    """Return a comparison with its step as the root, so that ids and indices compare equal."""
    path, step = test.comparison.path, test.read.step
    if not step:
        return test.comparison
    return test.comparison._replace(path=Path(f"{path.root} {step.index}", path.segments[1:]))


def _is_plain(value: Json) -> bool:
    """Tell whether a value holds no expression, and is not a very long list."""
    is_long = isinstance(value, list) and len(value) > _MOST_FACTS
    return not is_long and "${" not in str(value)


def _keyed(facts: Iterable[ConditionFact]) -> ConditionFacts:
    """Key facts by what they say, so that repeats collapse."""
    return {
        (each.comparison[:2], repr(each.comparison.value), each.negated): each for each in facts
    }


def _passing(analysis: Analysis, edge: Need) -> ConditionFacts:
    """Return what holds when an edge counts toward its join."""
    must_fail = edge.target.join == "any_failed"
    span = analysis.source_map.need(edge)
    fails = Comparison(Path(f"fails {edge.source.index}", ()), "truthy")
    outcome = ConditionFact(fails, not must_fail, span, edge.source)
    return _keyed([outcome]) | ({} if must_fail else facts_of(analysis.guard_of(edge)))
