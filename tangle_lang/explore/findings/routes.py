"""Checks that the guards on one result give each of its values exactly one route."""

import re
from collections.abc import Hashable, Iterator
from itertools import combinations, pairwise
from typing import NamedTuple

from tangle_lang.base.source import Span
from tangle_lang.base.values import Json, compact_json
from tangle_lang.base.wording import listing, quote
from tangle_lang.catalog.keys import words
from tangle_lang.checks.agents import spelling
from tangle_lang.checks.agents.prompts import told_to
from tangle_lang.diagnostics.findings import Related, Rule
from tangle_lang.diagnostics.registry import declare_check
from tangle_lang.explore.events import START, ModelEvent, call_of, ends_of
from tangle_lang.explore.findings.inspection import Inspection, SearchFinding
from tangle_lang.explore.findings.news import message_of, news_of, tone_of
from tangle_lang.explore.goals import Goal, On, both_called
from tangle_lang.expressions.conditions import ORDERINGS, Comparison, conjunction
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.effects.calls import is_prose_input
from tangle_lang.semantic.endings import FAILURES, SUCCESSES
from tangle_lang.semantic.facts import subject_of
from tangle_lang.semantic.options import asks_for_nothing, is_approval, is_good_news, is_refusal
from tangle_lang.semantic.sites import Predicate, Test
from tangle_lang.semantic.tree import AgentRun, Decision, ScriptRun, Step
from tangle_lang.solver.solving import can_hold

UNROUTED_VALUE = Rule(
    "unrouted_value",
    "warning",
    "logic",
    """Guards route a result by its value, and one value takes no route, so the run ends green with
    nothing done. The result is a decision's choice, a script's field, an agent's verdict or a
    number between two thresholds. Refusals, and values such as `none` or `low`, need no route.
    `neq` is false when its step was skipped or failed, which leaves those runs out too.""",
    """
    - id: ask
      decision: { title: Who takes it?, options: [sales, billing, legal] }
    - if: { path: steps.ask.choice, op: eq, value: sales }
      notify: { url: "https://example.com/sales", secret: wns_sales }
    - if: { path: steps.ask.choice, op: [-eq, value: billing-]{+in, value: [billing, legal]+} }
      notify: { url: "https://example.com/office", secret: wns_office }
    """,
)
OVERLAPPING_ROUTES = Rule(
    "overlapping_routes",
    "warning",
    "logic",
    """One value takes two routes that are meant as alternatives. They test opposite sides of a
    threshold, or make the same call with opposite inputs, or one has the other's guard though it is
    named for another value or says the opposite. Or a `neq` takes more than its step is named for,
    or a loop goes round on the very result that leaves it.""",
    """
    - if: { path: trigger.amount, op: lte, value: 100 }
      notify: { url: "https://example.com/small", secret: wns_small }
    - if: { path: trigger.amount, op: [-gte-]{+gt+}, value: 100 }
      notify: { url: "https://example.com/large", secret: wns_large }
    """,
)

_TOLD_NO = frozenset({"declined", "denied", "rejected", "refused", "denial", "rejection"})
_CONSENTS = frozenset(
    {"approve", "approved", "accept", "accepted", "allow", "confirm", "yes", "proceed", "go"}
)
"""Unlike `publish` or `order`, these options may just let things stand."""
_ENDINGS = ("", "e", "y", "ed", "ied", "ped", "ion", "al")
_MOST_ROUTES = 12
_MOST_VALUES = 12


class _Route(NamedTuple):
    """A condition on a result, and the step that it leads to."""

    step: Step
    predicate: Predicate
    tests: list[Test]
    """Its comparisons with that result."""

    @property
    def context(self) -> frozenset[str] | None:
        """Return the route's other comparisons, or None if it has an `any`.

        Routes are siblings if these are the same.
        """
        others = [each for each in self.predicate.tests if each not in self.tests]
        is_plain = all(each.decisive for each in others)
        return (
            frozenset(f"{each.negated} {each.comparison}" for each in others) if is_plain else None
        )

    @property
    def span(self) -> Span:
        """Return the span of the first comparison's value, or else of that comparison."""
        return (self.tests[0].node.find("value") or self.tests[0].node).span

    def takes(self, value: Json) -> bool:
        """Tell whether the route can be taken when the result has this value."""
        given = (Comparison(each.comparison.path, "eq", value) for each in self.tests)
        return can_hold(conjunction(self.predicate.condition, *given))


@declare_check(rank=2)
def check(inspection: Inspection) -> Iterator[SearchFinding]:
    """Report the values that take no route, and those that take two alternative ones."""
    for routes in _routes_by_result(inspection):
        if len(routes) <= _MOST_ROUTES and not _has_a_finding(inspection, routes):
            fork = _Fork(inspection, routes)
            if found := next(fork.overlaps(), None) or next(fork.gaps(), None):
                yield found


def _routes_by_result(inspection: Inspection) -> list[list[_Route]]:
    """Group the guards and `if`s by the result that they test."""
    found: dict[Hashable, list[_Route]] = {}
    for predicate in inspection.analysis.predicates.values():
        by_result: dict[Hashable, list[Test]] = {}
        for test in predicate.tests:
            by_result.setdefault(subject_of(test.read), []).append(test)
        for result, tests in by_result.items():
            scope, path = tests[0].read.site.scope, tests[0].read.path
            is_plain = path.root in ("steps", "trigger") and None not in path.segments
            if scope.action and scope.place in ("if", "guard") and is_plain:
                found.setdefault(result, []).append(_Route(scope.action.step, predicate, tests))
    return list(found.values())


def _has_a_finding(inspection: Inspection, routes: list[_Route]) -> bool:
    """Tell whether another finding already blames one of these guards, or the step behind it."""
    steps = {each.step for each in routes}
    if any(each.step in steps for each in inspection.reported):
        return True
    spans = [each.predicate.node.span for each in routes]
    return any(a <= each.span[0] <= b for each in inspection.problems for a, b in spans)


class _Fork:
    """All of the routes that leave one result."""

    def __init__(self, inspection: Inspection, routes: list[_Route]) -> None:
        self._inspection = inspection
        self._routes = routes
        self._read = routes[0].tests[0].read
        self._tests = [test for route in routes for test in route.tests]
        contexts = [each.context for each in routes if each.context is not None]
        usual = max(
            contexts, key=lambda each: (contexts.count(each), -len(each)), default=frozenset[str]()
        )
        self._siblings = [each for each in routes if each.context == usual]
        self._names = self._named_values()[:_MOST_VALUES]
        self._numbers = self._numbers_to_try()

    def _named_values(self) -> list[str]:
        """List the named values that the result can have: options, verdicts or a script's texts."""
        read = self._read
        action = read.step and read.step.action
        if isinstance(action, AgentRun) and read.fields in (("text",), ("finalMessage",)):
            labels = {str(each.value).partition(":")[0] for each in self._tests if each.value}
            offered = spelling.offered_under(min(labels), told_to(action)) if labels else []
            return [f"{min(labels)}: {each}" for each in offered] if len(labels) == 1 else []
        is_own = isinstance(action, Decision | ScriptRun) and read.fields != ("error",)
        if is_own or (not action and read.path.segments == ("payload", "action")):
            is_listed = action or all(each.actions for each in self._inspection.program.on)
            result = read.resolution.result
            values = (result.values or result.sure.values) if is_listed else None
            return [each for each in values or () if each != "failed"]
        return []

    def _numbers_to_try(self) -> list[float]:
        """List each threshold, and a number on each side of it. They are whole if it is."""
        ordered = (each.value for each in self._tests if each.op in ORDERINGS)
        limits = sorted({each for each in ordered if type(each) in (int, float)})
        is_whole = all(type(each) is int for each in limits)
        between = ((a + b) // 2 if is_whole else (a + b) / 2 for a, b in pairwise(limits))
        return sorted({limits[0] - 1, *limits, *between, limits[-1] + 1}) if limits else []

    def _is(self, value: Json) -> Comparison:
        """Build the comparison that the fork's path equals a value."""
        return Comparison(self._read.path, "eq", value)

    def _is_taken(self, value: Json) -> bool:
        """Tell whether any of the fork's routes accepts a value."""
        return any(each.takes(value) for each in self._routes)

    def _arrivals(self) -> list[ModelEvent]:
        """Return the events that reach the fork: its step's successes, or the run's start."""
        return ends_of(self._read.step, SUCCESSES) if self._read.step else [START]

    def gaps(self) -> Iterator[SearchFinding]:
        """Yield a finding for each value that no route takes, though its siblings have one."""
        for value in (*self._unrouted_names(), *self._unrouted_numbers()):
            goal = Goal(On(self._arrivals(), self._is(value)))
            if self._is_handled(value) or not (witness := self._inspection.example(goal)):
                continue
            last = self._routes[-1]
            found = UNROUTED_VALUE.at(
                last.span,
                f"no route is taken when {quote(self._read.path)} is {_shown(value)}",
                "let one of these guards take it, or give it a step of its own",
                related=[Related(each.span, "another route") for each in self._routes[:-1]],
            )
            yield SearchFinding(last.step, found, witness)
        yield from self._unrouted_failure()

    def _unrouted_failure(self) -> Iterator[SearchFinding]:
        """Find an else that is written with `neq`, and so misses a step that failed."""
        source, inspection = self._read.step, self._inspection
        if not source or source.action.on_error != "continue" or len(self._siblings) < 2:
            return
        reads = (each for each in inspection.program.references() if each.step is source)
        if any(each.fields[:1] in (("status",), ("error",)) for each in reads) or any(
            each.negated for each in self._tests
        ):
            return
        for route in (each for each in self._siblings if each.tests[0].op == "neq"):
            if witness := inspection.example(Goal(On(ends_of(source, FAILURES)))):
                message = (
                    f"no route is taken when {quote(source.id)} fails, since `neq` is then false"
                )
                advice = "write `op: eq`, and put the comparison under `not`"
                yield SearchFinding(
                    route.step, UNROUTED_VALUE.at(route.span, message, advice), witness
                )

    def _unrouted_names(self) -> list[str]:
        """List the named values that need a route and have none."""
        routed = [each for each in self._names if any(r.takes(each) for r in self._siblings)]
        left = [each for each in self._names if not self._is_taken(each)]
        wanted = [each for each in left if not asks_for_nothing(each.rpartition(":")[2])]
        action = self._read.step and self._read.step.action
        if isinstance(action, AgentRun):  # Nothing need follow a good review.
            wanted = [each for each in wanted if not is_approval(each)]
        elif isinstance(action, ScriptRun):  # Nor need anything follow a script's default.
            defaults = re.findall(r"""(?:\?\?|\|\|) *["'](\w+)""", action.config["source"])
            wanted = [each for each in wanted if each not in defaults]
        refusals = [each for each in left if isinstance(action, Decision) and is_refusal(each)]
        has_siblings = routed and len(routed) + len(refusals) > max(1, len(wanted))
        # A first option such as `ship` names an action, which a mere `approve` does not.
        only_refusal_is_routed = (
            isinstance(action, Decision)
            and wanted == self._names[:1]
            and _CONSENTS.isdisjoint(words(" ".join(wanted)))
            and any(map(is_refusal, routed))
        )
        return wanted if has_siblings or only_refusal_is_routed else []

    def _unrouted_numbers(self) -> list[float]:
        """List the numbers between two routes. A wide band may be meant, as between two alarms."""
        numbers = self._numbers
        if len(self._siblings) < 2 or not numbers:
            return []
        left = [each for each in numbers if not self._is_taken(each)]
        if numbers[0] in left or numbers[-1] in left or left == [0]:
            return []
        return left if len(left) == 1 or self._are_alternatives(self._siblings) else []

    def _are_alternatives(self, routes: list[_Route]) -> bool:
        """Tell whether routes should part all numbers: one asks a person, or they join again."""
        steps = [each.step for each in routes]
        return any(isinstance(each.action, Decision) for each in steps) or self._rejoin(*steps[:2])

    def _rejoin(self, one: Step, other: Step) -> bool:
        """Tell whether two steps are branches that a `join: any` brings together again."""
        inspection = self._inspection
        return inspection.are_concurrent(one, other) and any(
            step.join == "any" and inspection.leads(one, step) and inspection.leads(other, step)
            for step in inspection.called
        )

    def _is_handled(self, value: Json) -> bool:
        """Tell whether a step with no guard on the result acts on this value, as an else does."""
        inspection, source = self._inspection, self._read.step
        guarded = {each.step for each in self._routes}
        first = min(each.index for each in guarded)
        for step in inspection.called:
            is_later = inspection.leads(source, step) if source else step.index > first
            if not is_later or step in guarded or step.join in ("any_failed", "all_done"):
                continue
            acts = (e for e in inspection.writes_in(step) if "message" not in e.traits)
            mails = (e for e in inspection.writes_in(step) if "mail" in e.traits)
            goal = Goal(On([call_of(step.action)], self._is(value)))
            if (any(acts) or any(mails)) and inspection.is_likely(goal):
                return True
        return False

    def overlaps(self) -> Iterator[SearchFinding]:
        """Yield a finding for each pair of alternatives that one value takes both of."""
        for one, other in combinations(self._siblings, 2):
            if one.step is other.step:
                continue
            if bypass := self._around_a_decision(one, other) or self._around_a_decision(other, one):
                yield bypass
            if looping := self._round_on_the_way_out(one, other) or self._round_on_the_way_out(
                other, one
            ):
                yield looping
            ways = (self._across_a_threshold, self._with_one_guard, self._within_an_else)
            found = next(filter(None, (way(one, other) for way in ways)), None)
            if not found:
                continue
            blamed, condition, advice = found
            goal = Goal(both_called(one.step, other.step)._replace(when=condition))
            if witness := self._inspection.example(goal):
                names = listing([one.step.id, other.step.id])
                when = f"{quote(condition.path)} is {_shown(condition.value)}" if condition else ""
                message = f"{names} both run" + (f" when {when}" if when else " on the same result")
                rival = Related((one if blamed is other else other).span, "the other route")
                diagnostic = OVERLAPPING_ROUTES.at(blamed.span, message, advice, related=[rival])
                yield SearchFinding(blamed.step, diagnostic, witness)

    def _around_a_decision(self, asking: _Route, direct: _Route) -> SearchFinding | None:
        """Find a value that is put to a decision, and also goes straight to the step behind it."""
        gate, step, inspection = asking.step, direct.step, self._inspection
        is_shortcut = step.join == "any" and direct.predicate.path[-1] == "when"
        if not (isinstance(gate.action, Decision) and is_shortcut and inspection.leads(gate, step)):
            return None
        for value in (*self._names, *self._numbers):
            is_shared = asking.takes(value) and direct.takes(value)
            goal = Goal(both_called(gate, step)._replace(when=self._is(value)))
            if is_shared and (witness := inspection.example(goal)):
                found = OVERLAPPING_ROUTES.at(
                    direct.span,
                    f"when {quote(self._read.path)} is {_shown(value)}, "
                    f"{quote(step.id)} runs without waiting for the answer to {quote(gate.id)}",
                    "narrow this guard to the values that need no decision",
                    related=[Related(asking.span, "the route to the decision")],
                )
                return SearchFinding(step, found, witness)
        return None

    def _round_on_the_way_out(self, back: _Route, out: _Route) -> SearchFinding | None:
        """Find a back-edge that has the guard with which the loop's work is accepted."""
        inspection, edge = self._inspection, back.tests[0].read.site.scope.edge
        if not (edge and edge.back) or inspection.analysis.graph.leads(out.step, back.step):
            return None
        lacks_a_route = any(is_refusal(each) and not self._is_taken(each) for each in self._names)
        is_the_yes = lacks_a_route and back.takes(self._names[0]) and not is_refusal(self._names[0])
        is_good = news_of(back.predicate.condition) or (
            is_the_yes and "choice" in self._read.fields
        )
        if not (is_good and _are_equivalent(back, out, self._names)):
            return None
        if not (
            witness := inspection.example(
                Goal(On([call_of(out.step.action)]), On(inspection.rounds()))
            )
        ):
            return None
        found = OVERLAPPING_ROUTES.at(
            back.span,
            f"the loop goes round on the same result that leads out of it to {quote(out.step.id)}",
            "test here for the result that calls for another round",
            related=[Related(out.span, "the way out")],
        )
        return SearchFinding(back.step, found, witness)

    def _across_a_threshold(self, one: _Route, other: _Route) -> "_Overlap | None":
        """Find a number that two routes share, though each also has a side of its own."""
        first, second = ({n for n in self._numbers if each.takes(n)} for each in (one, other))
        if not (first & second and first - second and second - first):
            return None
        # Two unlike steps may each have a threshold of their own, with a wide band between.
        calls = [
            {(each.via, each.tool) for each in self._inspection.writes_in(route.step)}
            for route in (one, other)
        ]
        is_wide = len(first & second) > 1
        if is_wide and calls[0] != calls[1] and not self._are_alternatives([one, other]):
            return None
        advice = "test one threshold, with `gt` against `lte` or `gte` against `lt`"
        return _Overlap(other, self._is(min(first & second)), advice)

    def _with_one_guard(self, one: _Route, other: _Route) -> "_Overlap | None":
        """Find two alternatives whose guards are the same, as after a copy that was not changed."""
        if not _are_equivalent(one, other, self._names):
            return None
        for route in (other, one):
            if meant := self._name_in(route):
                advice = f"{quote(route.step.id)} is named for {quote(meant)}: test for that"
                return _Overlap(route, None, advice)
        writes = [self._inspection.writes(each.step.action) for each in (one, other)]
        are_opposite = any(_are_opposite(a, b) for a in writes[0] for b in writes[1])
        is_one_left = any(not self._is_taken(v) and not is_good_news(v) for v in self._names)
        lacks_an_else = is_one_left if self._names else len(self._routes) == 2
        tones = [tone_of(message_of(self._inspection, each.step)) for each in (one, other)]
        # Good news may follow bad, as "the rollback is done" does "the deploy failed".
        if lacks_an_else and set(tones) == {True, False} and news_of(one.predicate.condition):
            blamed = one if tones[1] else other
            return _Overlap(blamed, None, "their messages say opposite things: negate this guard")
        if are_opposite or (lacks_an_else and self._rejoin(one.step, other.step)):
            return _Overlap(
                other, None, "put one of the two guards under `not`, or change its value"
            )
        return None

    def _within_an_else(self, one: _Route, other: _Route) -> "_Overlap | None":
        """Find a value with a branch of its own that a `neq` or a `not` beside it takes too."""
        shared = [each for each in self._names if one.takes(each) and other.takes(each)]
        wide = [r for r in (one, other) if any(t.negated or t.op == "neq" for t in r.tests)]
        writes = (self._inspection.writes(each.step.action) for each in (one, other))
        are_critical = all(any(e.kind == "critical" for e in each) for each in writes)
        if not shared or len(wide) != 1:
            return None
        named = [each for each in self._names_in(wide[0]) if wide[0].takes(each)]
        is_for_another = named and shared[0] not in named and is_refusal(shared[0])
        is_for_another = is_for_another and "not" not in words(wide[0].step.id)
        if not (is_for_another or (are_critical and self._rejoin(one.step, other.step))):
            return None
        return _Overlap(wide[0], self._is(shared[0]), "list the values that this route is for")

    def _name_in(self, route: _Route) -> str | None:
        """Find a value with no route that a step's id names."""
        named = self._names_in(route)
        return named[0] if named and not any(map(self._is_taken, named)) else None

    def _names_in(self, route: _Route) -> list[str]:
        """List the values that a step's id names, as `tell-denied` does `deny`."""
        own = words(route.step.id)
        stems = ((each, words(each)[-1].rstrip("ey")) for each in self._names if words(each))
        named = [
            value
            for value, stem in stems
            if len(stem) > 2 and any(stem + ending in own for ending in _ENDINGS)
        ]
        if not named and not _TOLD_NO.isdisjoint(own):
            named += filter(is_refusal, self._names)
        return named


class _Overlap(NamedTuple):
    blamed: _Route
    shared: Comparison | None
    """A value that takes both routes. None if all that take one do."""
    advice: str


def _are_equivalent(one: _Route, other: _Route, values: list[str]) -> bool:
    """Tell whether two routes accept the same values, or else have the same condition."""
    if values:
        return all(one.takes(each) == other.takes(each) for each in values)
    return str(one.predicate.condition) == str(other.predicate.condition)


def _are_opposite(one: Effect, other: Effect) -> bool:
    """Tell whether two calls give one thing different outcomes, such as a review's `event`."""
    if one.via != "tool" or (one.tool, one.target) != (other.tool, other.target):
        return False
    differing = [key for key, value in one.inputs.items() if other.inputs.get(key, value) != value]
    outcomes = ("event", "state", "status", "conclusion")
    return any(each in outcomes for each in differing) and all(
        each in outcomes or is_prose_input(each) or each == "description" for each in differing
    )


def _shown(value: Json) -> str:
    """Quote a value for a message, as JSON unless it is a string."""
    return quote(value if isinstance(value, str) else compact_json(value))
