"""The variables of a run: where each step stands, how each guard came out, and the data."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from enum import IntEnum
from typing import Literal

from tangle_lang.explore import demands
from tangle_lang.explore.demands import place_of
from tangle_lang.explore.events import ModelEvent
from tangle_lang.explore.outline import Outline
from tangle_lang.expressions.conditions import (
    Combination,
    Comparison,
    Condition,
    comparisons_in,
    conjunction,
)
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.runtime.engine.graph_rules import Edge
from tangle_lang.semantic.endings import FAILURES, SUCCESSES, Ending
from tangle_lang.semantic.lists import refusal_of
from tangle_lang.semantic.tree import Foreach, Step
from tangle_lang.solver import logic
from tangle_lang.solver.logic import FALSE, TRUE, Formula, Variable, all_of, any_of
from tangle_lang.solver.ordering import Link, arranged
from tangle_lang.solver.values import SymbolicValue, key_of, rooted

Stage = Literal["unvisited", "dead", "skipped", "running", "queued"]
"""A step is `dead` when no edge released it, and `skipped` when its `if` was false."""
IDLE, TAKEN, RELEASED = range(3)
"""Where a step stands in the current round. Only a new round marks its head as released."""
PART_WAYS = ("output", "skipped", "fallback", "error")


class Precision(IntEnum):
    """How exact a model is. Each level has fewer paths that no run takes, and more states."""

    ANY_ORDER = 0
    COUNTS_VISITS = 1
    EXACT_TURNS = 2


class StepState:
    """The variables of one step. Most tell of its visit in the current round."""

    value: SymbolicValue

    def __init__(self, step: Step, outline: Outline, items: int, counts_visits: bool) -> None:
        self.step = step
        self.action = action = step.action
        self.endings = [each for each in outline.endings[action] if each.way != "silence"]
        ordinary = [each for each in self.endings if each.way in ("output", "answer")]
        between: list[Stage] = ["dead", "skipped", "running", "queued"]
        self.stages: list[Stage | Ending] = ["unvisited", *ordinary, *between]
        self.stages += self.endings[len(ordinary) :]
        self.stage = Variable(len(self.stages))
        self.turn = Variable(3 if any(need.back for need in step.needs) else 2)
        self.called = Variable()
        may_be_refused = any(each.way == "refused" for each in self.endings)
        self.refusal = refusal_of(action) if may_be_refused else None
        self.is_refused = Variable(1 + may_be_refused)
        is_loop = isinstance(action, Foreach)
        self.counts = (
            demands.item_counts(action, items, outline.program)
            if isinstance(action, Foreach)
            else []
        )
        self.count = Variable(items + 1 if is_loop else 1)
        self.count.usual = int(is_loop)
        self.skips = [Variable(2 if each.condition else 1) for each in action.children]
        """For each action in a fan-out, whether its `if` is false."""
        self.parts = [
            Variable(len(PART_WAYS)) for _ in range(items if is_loop else len(self.skips))
        ]
        self.results_key = "items" if is_loop else "branches"
        most_visits = outline.program.max_node_visits
        self.visits = Variable(most_visits + 1 if counts_visits and step.may_repeat else 1)

    @property
    def of_call(self) -> list[Variable]:
        """Return the variables that a call of the step sets, which say what it has to do."""
        return [self.called, self.is_refused, self.count, *self.skips]

    @property
    def of_visit(self) -> list[Variable]:
        """List the variables that describe the step's current visit."""
        return [self.stage, *self.of_call, *self.parts]

    def links(self) -> Iterator[Link]:
        """Yield the pairs of the step's variables that should stand close in a diagram."""
        variables = [self.turn, self.visits, *self.of_visit]
        yield from (Link(self, each) for each in (*variables, self.value))
        yield from self.value.links()
        for at, part in enumerate(self.parts):
            yield Link(part, self.skips[min(at, len(self.skips) - 1)])
            yield Link(part, self.value.at((self.results_key, at)) or self)

    def at(self, *wanted: str) -> Formula:
        """Make the formula for being at one of some stages, or having ended in one of some ways."""
        names = (each if isinstance(each, str) else each.way for each in self.stages)
        return self.stage.among(at for at, name in enumerate(names) if name in wanted)

    def ended_as(self, ending: Ending) -> Formula:
        """Return the formula that the step has ended in this way."""
        return self.stage.equals(self.stages.index(ending))

    @property
    def has_ended(self) -> Formula:
        """Make the formula that the step has ended in the current round."""
        return self.turn.equals(TAKEN) & ~self.at("running", "queued")

    @property
    def has_failed(self) -> Formula:
        """Make the formula that its latest visit failed, with no `onError` to absorb that."""
        return FALSE if self.action.on_error == "continue" else self.at(*FAILURES)

    @property
    def has_completed(self) -> Formula:
        """Return the formula that the step has ended or was skipped, and is not failed."""
        return self.at("skipped", *SUCCESSES, *FAILURES) & ~self.has_failed

    def has_part(self, part: int) -> Formula:
        """Make the formula that a fan-out has started, and has a branch or item at a position."""
        is_counted = self.count.among(range(part + 1, self.count.size)) if self.counts else TRUE
        return is_counted & self.is_refused.equals(0)

    def mark(self, event: ModelEvent) -> Formula:
        """Make the formula that an event belongs to the step's visit in the current round."""
        kind, _, value, part = event
        if part is not None:
            return self._mark_of_part(event, part)
        if kind == "if":
            return ~self.at("unvisited", "dead", "skipped") if value else self.at("skipped")
        if kind == "call":
            return self.called.is_set
        if kind == "fallback":
            return self.at("fallback", "error")
        if kind == "option":
            answers = (
                each for each in self.endings if (each.way, each.choice) == ("answer", value)
            )
            return any_of(map(self.ended_as, answers))
        if value == "empty":
            return self.at("output") & ~self.has_part(0)
        return self.at("dead", "skipped") if value == "skipped" else self.at(str(value))

    def _mark_of_part(self, event: ModelEvent, part: int) -> Formula:
        """Make the formula that an event of one branch or item belongs to the current visit."""
        if event.kind in ("if", "call"):
            is_skipped = self.skips[part].equals(int(event.value is False))
            return self.called.is_set & self.has_part(part) & is_skipped
        ways = ("fallback", "error") if event.kind == "fallback" else (event.value,)
        is_any_item = event.kind == "fallback" and self.counts
        positions = range(len(self.parts))[part : None if is_any_item else part + 1]
        wanted = [PART_WAYS.index(each) for each in PART_WAYS if each in ways]
        found = (self.has_part(at) & self.parts[at].among(wanted) for at in positions)
        return self.at("output", "error") & any_of(found)


class State:
    """The variables of one run.

    `asked` are the conditions that questions need, which the workflow itself may not have.
    """

    def __init__(self, outline: Outline, asked: Sequence[Condition], precision: Precision) -> None:
        self.outline = outline
        counts_visits = precision >= Precision.COUNTS_VISITS
        program, edges = outline.program, outline.rules.edges
        own = [*(edge.guard for edge in edges), *(each.condition for each in program.actions)]
        own += (each.row.when for each in outline.starts if each.row)
        tests = list(comparisons_in(conjunction(*own, *asked)))
        items = demands.items_to_tell_apart(program, tests)
        self.steps = [
            StepState(step, outline, items.get(step.index, 0), counts_visits)
            for step in program.steps
        ]
        self.start = Variable(len(outline.starts) + 1)
        """Which start the run had, counted from 1."""
        self.has_spent = Variable(2 if program.max_run_cost_usd else 1)
        self.just_ended = Variable(2 if precision is Precision.EXACT_TURNS else 1)
        """Whether a step has just ended, so that another may end before the scheduler acts."""
        guarded = [edge for edge in edges if edge.guard]
        self.verdicts = _flag_per_guard(guarded)
        """Whether each guarded edge is satisfied."""
        may_close = (edge for edge in guarded if program.steps[edge.source].may_repeat)
        self.closed = _flag_per_guard(() if program.rejudges_guards else may_close)
        self.answers = [Variable() for _ in asked]
        """A spare flag beside the data of each asked condition."""
        self.filters = [(s.filters(tests, True), s.filters(tests, False)) for s in outline.starts]
        """The likely and the sure condition of each start."""
        self.expectations = [self._expectations(each, tests) for each in self.steps]
        readers = [*self._readers(), *zip(self.answers, asked, strict=True)]
        self._make_values(condition for _, condition in readers)
        self.read_across_rounds = self._read_across_rounds(asked)
        """The steps whose output of an earlier round some condition may read."""
        self._note_doubts(conjunction(*own))
        vertices = arranged(self._links(readers), self._clusters())
        self.bits = logic.allocate(each for each in vertices if isinstance(each, Variable))

    def value_of(self, step: int | None) -> SymbolicValue:
        """Return the symbolic value of a step's output, or of the trigger for None."""
        return self.trigger if step is None else self.steps[step].value

    def can_judge(self, condition: Condition) -> bool:
        """Tell whether the state follows each comparison, and keeps what it reads across rounds."""
        read = {step for step, _ in self._located(condition)} - self.read_across_rounds
        if any(step is not None and self.steps[step].step.may_repeat for step in read):
            return False
        return all(self._key(each) in self._known for each in comparisons_in(condition))

    def may_hold(self, condition: Condition | None, ignored: Collection[int] = ()) -> Formula:
        """Make the formula that a condition holds, or would for some value that is not followed.

        The outputs of `ignored` steps count as not followed.
        """
        return self._may(condition, True, ignored) if condition else TRUE

    def may_fail(self, condition: Condition | None, ignored: Collection[int] = ()) -> Formula:
        """Make the formula that a condition is false, or would be for some value not followed."""
        return self._may(condition, False, ignored) if condition else FALSE

    def decides(self, flag: Formula, condition: Condition | None) -> Formula:
        """Make the formula that a flag tells whether a condition holds."""
        return flag.ite(self.may_hold(condition), self.may_fail(condition))

    def mark(self, event: ModelEvent) -> Formula:
        """Make the formula that an event belongs to its step's visit in the current round."""
        if event.kind != "guard":
            return self.steps[event.subject].mark(event)
        source = self.steps[self.outline.rules.edges[event.subject].source]
        verdict = self.verdicts[event.subject].equals(int(bool(event.value)))
        return source.has_ended & source.has_completed & verdict

    def _may(self, condition: Condition, holds: bool, ignored: Collection[int]) -> Formula:
        """Make the formula that a condition may come out as `holds`."""
        if isinstance(condition, Combination):
            if condition.combinator == "not":
                return self._may(condition.conditions[0], not holds, ignored)
            parts = (self._may(each, holds, ignored) for each in condition.conditions)
            return all_of(parts) if (condition.combinator == "all") == holds else any_of(parts)
        place = place_of(condition.path, self.outline.program)
        if not place or place.step in ignored:
            return TRUE
        formula = self.value_of(place.step).holds(condition._replace(path=rooted(place.segments)))
        return formula if holds else ~formula

    def _key(self, comparison: Comparison) -> Hashable:
        """Return a key for a comparison that does not depend on how its step is named."""
        place = place_of(comparison.path, self.outline.program)
        return place and (place.step, key_of(comparison._replace(path=rooted(place.segments))))

    def _located(self, condition: Condition | None) -> Iterator[tuple[int | None, Comparison]]:
        """Yield the comparisons that are followed, each with its step and a path from there."""
        for each in comparisons_in(condition) if condition else ():
            if place := place_of(each.path, self.outline.program):
                yield place.step, each._replace(path=rooted(place.segments))

    def _expectations(self, own: StepState, tests: Sequence[Comparison]) -> Condition:
        """Return the condition for what is likely of a step's output beyond its type."""
        located = self._located(conjunction(*tests))
        read = {each.path.segments for step, each in located if step == own.step.index}
        program = self.outline.program
        return conjunction(*demands.expectations(own.action, own.endings, read, program))

    def _readers(self) -> Iterator[tuple[Hashable, Condition | None]]:
        """Yield each condition of the model, with the variable that it decides, if any."""
        for edge in self.outline.rules.edges:
            yield self.verdicts.get(edge.number), edge.guard
        for own, expected in zip(self.steps, self.expectations, strict=True):
            yield from ((own, own.action.condition), (own.is_refused, own.refusal))
            yield from zip(own.skips, (each.condition for each in own.action.children), strict=True)
            yield from ((own.count, each) for each in own.counts)
            yield from ((None, demands.awaited(own.action)), (None, expected))
        yield from ((None, each) for pair in self.filters for each in pair)

    def _make_values(self, conditions: Iterable[Condition | None]) -> None:
        """Create the symbolic values of the trigger and the outputs, for the conditions on them."""
        tests: dict[int | None, list[Comparison]] = defaultdict(list)
        for step, each in self._located(conjunction(*conditions)):
            tests[step].append(each)
        self._known = {None, *((step, key_of(c)) for step, own in tests.items() for c in own)}
        self.trigger = SymbolicValue(tests[None])
        self.trigger.prefer(self.outline.usual_trigger(0))
        for own in self.steps:
            found = tests[own.step.index]
            if any(each.path.segments[:1] == (own.results_key,) for each in found):
                positions = (rooted((own.results_key, at)) for at in range(len(own.parts)))
                found += (Comparison(each, "exists") for each in positions)
            own.value = SymbolicValue(found)
            if found:
                own.value.prefer(self.outline.usual_output(own.action, CallId(own.step.id)))

    def _read_across_rounds(self, asked: Sequence[Condition]) -> set[int | None]:
        """Find the steps whose output of an earlier round some condition may read."""
        found = {step for step, _ in self._located(conjunction(*asked))}
        for at, own in enumerate(self.steps):
            guards = conjunction(*(edge.guard for edge in self.outline.rules.leaving[at]))
            ifs = (each.condition for each in own.action.walk())
            read = {step for step, _ in self._located(guards)} - {at}
            read |= {step for step, _ in self._located(conjunction(*ifs, own.refusal, *own.counts))}
            found |= {s for s in read if s is not None and not self.outline.order.awaits(at, s)}
        return found

    def _note_doubts(self, condition: Condition) -> None:
        """Mark a field as optional where the workflow itself asks whether it is there."""
        for step, each in self._located(condition):
            if each.op in ("exists", "truthy"):
                part = self.value_of(step).at(each.path.segments)
                if part:
                    part.may_be_absent = True

    def _links(self, readers: Sequence[tuple[Hashable, Condition | None]]) -> Iterator[Link]:
        """Yield the pairs of variables that should stand close in a diagram."""
        yield from (
            Link(self.start, each) for each in (self.has_spent, self.just_ended, self.trigger)
        )
        yield from self.trigger.links()
        for own in self.steps:
            yield from own.links()
        for edge in self.outline.rules.edges:
            source, target = self.steps[edge.source], self.steps[edge.target]
            if verdict := self.verdicts.get(edge.number):
                closed = self.closed.get(edge.number, verdict)
                yield from (
                    Link(source, verdict, 1),
                    Link(verdict, target, 2),
                    Link(verdict, closed),
                )
            else:
                yield Link(source, target, 1)
        for reader, condition in readers:
            for step, each in self._located(condition) if reader else ():
                yield from (Link(reader, anchor) for anchor in self.value_of(step).anchors(each))
        yield from (Link(each, each) for each in self.answers)

    def _clusters(self) -> Iterator[list[Link]]:
        """Yield the inner links of each list and each fan-out, which are best kept in one piece."""
        values = (self.trigger, *(own.value for own in self.steps if not own.parts))
        yield from (list(each.links()) for value in values for each in value.lists())
        yield from (list(own.links()) for own in self.steps if own.parts)


def _flag_per_guard(edges: Iterable[Edge]) -> dict[int, Variable]:
    """Give each edge a flag. Forward edges that leave a step under one guard share theirs."""
    flags: dict[Hashable, Variable] = defaultdict(Variable)
    return {e.number: flags[e.number if e.back else (e.source, str(e.guard))] for e in edges}
