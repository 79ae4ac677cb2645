"""What must be true for a step to run, and when such facts cannot all be true."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import islice
from typing import NamedTuple

from tangle_lang.base.values import KIND_OF, Json
from tangle_lang.expressions.conditions import OPERATORS
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.old_sites import Predicate, Read, Test
from tangle_lang.semantic.outline import Action, Edge, Step
from tangle_lang.syntax.nodes import Node

_MOST_FACTS = 100  # forgetting a fact can only hide a finding, never cause one
_LOWER_BOUNDS, _UPPER_BOUNDS = ("gt", "gte"), ("lt", "lte")


class Fact(NamedTuple):
    subject: Hashable
    """What is tested. The same step by id and by index is one subject."""
    op: str
    value: Json
    negated: bool
    node: Node
    step: Step | None

    def allows(self, value: Json) -> bool:
        return OPERATORS[self.op].test(value, self.value) != self.negated


Facts = dict[Hashable, Fact]
"""By what each fact says, so that two places which say the same give one fact."""


def subject_of(read: Read) -> Hashable:
    return (read.step, read.fields) if read.step else (read.path.root, read.path.segments)


def is_fact(test: Test) -> bool:
    """Whether its condition cannot hold without it, and we can reason about it."""
    return bool(test.decisive and test.read and test.op in OPERATORS and _is_plain(test.value))


def facts_of(predicate: Predicate | None) -> Facts:
    """The comparisons that a condition cannot hold without."""
    facts = []
    for test in predicate.tests if predicate else ():
        if test.read and is_fact(test):
            op, negated = ("eq", not test.negated) if test.op == "neq" else (test.op, test.negated)
            subject = subject_of(test.read)
            facts.append(Fact(subject, op, test.value, negated, test.node, test.read.step))
    return _keyed(facts)


def requirements(analysis: Analysis) -> dict[Step, Facts]:
    """What must hold for the graph to release each step. An `if` stops nothing downstream."""
    needed: dict[Step, Facts] = {}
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
    """An action's `if`, its step's guards, and the guards above that no route avoids."""
    conditions = [analysis.if_of(action), analysis.if_of(action.step.action)]
    steps = [action.step]
    for step in steps:  # it grows on the way
        edges = [edge for edge in step.needs if not edge.back]
        needs_each = step.join == "all" or (step.join != "all_done" and len(edges) == 1)
        if needs_each or step is action.step:
            conditions += map(analysis.guard_of, edges)
        if needs_each:
            steps += {edge.source for edge in edges}.difference(steps)
    return [each for each in conditions if each]


def lists_values(predicate: Predicate, is_subject: Callable[[Read], bool]) -> bool:
    """Whether a condition holds only if a subject has one of the values that it spells out."""
    tests: dict[Node, Test] = {test.node: test for test in predicate.tests}

    def lists(node: Node, negated: bool) -> bool:
        if test := tests.get(node):
            is_equality = test.op == "neq" if negated else test.op in ("eq", "in")
            return is_equality and test.read is not None and is_subject(test.read)
        if inner := node.get("not"):
            return lists(inner, not negated)
        parts = [lists(part, negated) for part in node.elements("all") or node.elements("any")]
        needs_each = bool(node.get("all")) != negated
        return any(parts) and (needs_each or all(parts))

    return lists(predicate.node, False)


def conflict(facts: Iterable[Fact]) -> tuple[Fact, Fact] | None:
    """Two of the facts that exclude each other."""
    by_subject: dict[Hashable, list[Fact]] = defaultdict(list)
    for fact in facts:
        by_subject[fact.subject].append(fact)
    groups = (group for group in by_subject.values() if len(group) > 1)
    found = (_opposites(group) or _no_value_fits(group) or _empty_range(group) for group in groups)
    return next(filter(None, found), None)


def _is_plain(value: Json) -> bool:
    is_long = isinstance(value, list) and len(value) > _MOST_FACTS
    return not is_long and "${" not in str(value)


def _keyed(facts: Iterable[Fact]) -> Facts:
    return {(each.subject, each.op, repr(each.value), each.negated): each for each in facts}


def _passing(analysis: Analysis, edge: Edge) -> Facts:
    """What holds when an edge counts toward its join."""
    must_fail = edge.target.join == "any_failed"
    place = edge.name or edge.target.action.key
    outcome = Fact((edge.source, "fails"), "truthy", None, not must_fail, place, edge.source)
    return _keyed([outcome]) | ({} if must_fail else facts_of(analysis.guard_of(edge)))


def _opposites(facts: list[Fact]) -> tuple[Fact, Fact] | None:
    seen: dict[tuple[str, str], Fact] = {}
    for fact in facts:
        first = seen.setdefault((fact.op, repr(fact.value)), fact)
        if first.negated != fact.negated:
            return first, fact
    return None


def _no_value_fits(facts: list[Fact]) -> tuple[Fact, Fact] | None:
    pin = next((each for each in facts if each.op in ("eq", "in") and not each.negated), None)
    if pin is None:
        return None
    candidates = pin.value if pin.op == "in" and isinstance(pin.value, list) else [pin.value]
    for fact in facts:
        candidates = [value for value in candidates if fact is pin or fact.allows(value)]
        if not candidates and fact is not pin:
            return pin, fact
    return None


def _empty_range(facts: list[Fact]) -> tuple[Fact, Fact] | None:
    bounds = [each for each in facts if not each.negated and KIND_OF[type(each.value)] == "number"]
    lowers = [each for each in bounds if each.op in _LOWER_BOUNDS]
    uppers = [each for each in bounds if each.op in _UPPER_BOUNDS]
    if not lowers or not uppers:
        return None
    low, high = max(lowers, key=lambda each: each.value), min(uppers, key=lambda each: each.value)
    fits = low.value < high.value or (low.allows(high.value) and high.allows(low.value))
    return None if fits else (low, high)
