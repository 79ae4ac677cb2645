"""One workflow as transitions between states. Every real run is a path through them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Protocol

from tangle_lang.explore import events as named
from tangle_lang.explore.events import FAILS, START, SUCCEEDS, ModelEvent
from tangle_lang.explore.outline import Outline
from tangle_lang.explore.outputs import output_of, typed
from tangle_lang.explore.state import IDLE, PART_WAYS, RELEASED, TAKEN, Precision, State, StepState
from tangle_lang.explore.transitions import Assign, Increment, Kind, ModelTransition, Update
from tangle_lang.explore.turns import ExactTurns, Turns
from tangle_lang.expressions.conditions import Condition
from tangle_lang.expressions.evaluator import MISSING
from tangle_lang.runtime.engine.graph_rules import Edge
from tangle_lang.runtime.engine.scheduler import is_pause
from tangle_lang.semantic.attempts import allowance_of, attempts_of
from tangle_lang.semantic.endings import Ending
from tangle_lang.semantic.tree import Action, WorkflowRun
from tangle_lang.solver.logic import FALSE, TRUE, Formula, Variable, all_of, any_of, constant


class ChildModel(Protocol):
    """What a mapped child can do, in terms of the variables of its parent's step."""

    def ends(self, way: str, likely: bool) -> Formula:
        """Make the formula that the child can end in some way."""


ChildFinder = Callable[[Outline, StepState], ChildModel | None]


class StateModel:
    """A workflow as a set of state variables and the transitions between their states."""

    def __init__(
        self,
        outline: Outline,
        find_child: ChildFinder,
        asked: Sequence[Condition] = (),
        precision: Precision = Precision.ANY_ORDER,
    ) -> None:
        self.outline = outline
        self.state = state = State(outline, asked, precision)
        self.turns = (ExactTurns if precision is Precision.EXACT_TURNS else Turns)(state)
        calls = (own for own in state.steps if isinstance(own.action, WorkflowRun))
        self.children = {own: child for own in calls if (child := find_child(outline, own))}
        self.blank = self._blank()
        """The one state before the trigger, apart from data that nothing has set."""
        self.transitions = list(self._starts())
        for step in outline.order.in_order:
            self.transitions += self._of_step(state.steps[step])
        resets = {head: self._reset(head) for head in outline.rules.bodies}
        self.transitions += (self._round(e, resets[e.target]) for e in outline.rules.back_edges)
        self.transitions = list(map(self._noting_ends, self.transitions))
        self.transitions.append(_last("stop", None, self.turns.is_over, SUCCEEDS))
        self.transitions += (_last("stop", *each, FAILS) for each in self._aborts())

    def _blank(self) -> Formula:
        """Make the formula for the state before the trigger arrives."""
        state = self.state
        flags = [
            state.start,
            state.has_spent,
            state.just_ended,
            *state.verdicts.values(),
            *state.closed.values(),
        ]
        for own in state.steps:
            flags += (own.turn, own.visits, *own.of_visit)
        values = (own.value.equal_to(MISSING) for own in state.steps)
        return _usual(flags) & all_of(values)

    def _noting_ends(self, transition: ModelTransition) -> ModelTransition:
        """Extend a transition to record whether a step has just ended."""
        flag = self.state.just_ended
        note = Assign([flag], flag.equals(int(transition.kind == "finish")))
        return replace(transition, updates=[*transition.updates, note]) if flag.bits else transition

    def _starts(self) -> Iterator[ModelTransition]:
        """Yield the transitions in which a trigger arrives."""
        state = self.state
        results = [
            any_of(
                state.start.equals(at + 1)
                & typed(state.trigger, start.shape, likely)
                & state.may_hold(state.filters[at][0] if likely else None)
                & state.may_hold(state.filters[at][1])
                for at, start in enumerate(state.outline.starts)
                if start.is_likely or not likely
            )
            for likely in (True, False)
        ]
        written, guard = [state.start, *state.trigger.variables()], state.start.equals(0)
        for result, is_likely in _by_likelihood(*results):
            yield ModelTransition(
                "start", None, guard, [Assign(written, result)], {START: TRUE}, is_likely
            )

    def _of_step(self, own: StepState) -> Iterator[ModelTransition]:
        """Yield the transitions of one step: its skips, its call, its endings and its waits."""
        state, index, condition = self.state, own.step.index, own.action.condition
        yield self._skip(own, "dead", self.turns.skipping[index])
        begins = self.turns.may_begin(index) & ~self._is_out_of_visits(own)
        if condition:
            yield self._skip(own, "skipped", begins & state.may_fail(condition))
        begins &= state.may_hold(condition)
        passes = [ModelEvent("if", index, True)] if condition else []
        if is_pause(own.action):
            queued = own.at("queued") & own.turn.equals(TAKEN) & own.called.equals(0)
            updates = [Assign([own.stage, own.turn, own.called], queued), *_counting(own)]
            yield ModelTransition("queue", index, begins, updates, self._marks(passes))
            yield self._call(own, self.turns.may_park(index), [], [])
        else:
            yield self._call(own, begins, passes, _counting(own))
        yield from self._finishes(own)
        yield from self._waits(own)

    def _is_out_of_visits(self, own: StepState) -> Formula:
        """Return the formula that a step has used all its visits."""
        return own.visits.equals(own.visits.size - 1) if own.visits.bits else FALSE

    def _skip(self, own: StepState, stage: str, guard: Formula) -> ModelTransition:
        """Make the transition that skips a step, since it is dead or its `if` is false."""
        index, is_completed = own.step.index, stage == "skipped"
        cleared = [*own.of_call, *own.parts]
        result = own.at(stage) & own.turn.equals(TAKEN) & _usual(cleared)
        written = [own.stage, own.turn, *cleared]
        updates = self._ending(own, written, result & own.value.equal_to(MISSING), is_completed)
        events = named.ends_of(own.step, ["skipped"])
        if is_completed:
            events += (ModelEvent("if", index, False), *self._guard_events(own))
            updates += _counting(own)
        return ModelTransition("skip", index, guard, updates, self._marks(events))

    def _call(
        self, own: StepState, guard: Formula, events: list[ModelEvent], counting: list[Update]
    ) -> ModelTransition:
        """Make the transition that starts a step's call."""
        state, index = self.state, own.step.index
        result = own.at("running") & own.turn.equals(TAKEN) & own.called.is_set
        if own.refusal:
            result &= state.decides(own.is_refused.is_set, own.refusal)
        counts = (own.count.equals(n) & state.may_hold(each) for n, each in enumerate(own.counts))
        result &= own.is_refused.equals(0).ite(
            any_of(counts) if own.counts else TRUE, _usual([own.count])
        )
        events = [*events, named.call_of(own.action)]
        # A part may start late, by when a step that is not awaited may have changed.
        unstable = [
            s.index
            for s in state.outline.program.steps
            if not state.outline.order.awaits(index, s.index)
        ]
        for part, (child, skips) in enumerate(zip(own.action.children, own.skips, strict=True)):
            events.append(named.call_of(child))
            if child.condition:
                fails, holds = (
                    f(child.condition, unstable) for f in (state.may_fail, state.may_hold)
                )
                result &= skips.is_set.ite(fails, holds)
                events += (ModelEvent("if", index, each, part) for each in (True, False))
        updates = [Assign([own.stage, own.turn, *own.of_call], result), *counting]
        return ModelTransition("call", index, guard, updates, self._marks(events))

    def _finishes(self, own: StepState) -> Iterator[ModelTransition]:
        """Yield the transitions that end a running step."""
        is_absorbed = own.action.on_error == "continue"
        for is_completed in (True, False):
            endings = [e for e in own.endings if (is_absorbed or not e.is_failure) == is_completed]
            results = [
                any_of(self._ends(own, e, likely) for e in endings) for likely in (True, False)
            ]
            is_last = not is_completed and not self.outline.rules.consumes_failure(own.step.index)
            events = self._marks(self._finish_events(own, endings))
            events |= self._marks(self._guard_events(own) if is_completed else ())
            events |= {FAILS: TRUE} if is_last else {}
            spent = [self.state.has_spent] if any(map(_is_billed, own.action.walk())) else []
            for result, is_likely in _by_likelihood(*results):
                result &= all_of(each.equals(each.size - 1) for each in spent)
                updates = self._ending(own, [own.stage, *own.parts, *spent], result, is_completed)
                # A failure can come at once, and one that is absorbed counts as completing.
                is_free = not is_completed or own.action.on_error != "fail"
                guard = own.at("running") & (
                    TRUE if is_free else self.turns.may_succeed(own.step.index)
                )
                yield ModelTransition(
                    "finish", own.step.index, guard, updates, events, is_likely, is_last
                )

    def _ends(self, own: StepState, ending: Ending, likely: bool) -> Formula:
        """Make the formula that a step has had some ending, with an output to match."""
        if likely and ending.way == "refused" and not own.counts:
            return FALSE  # Only a list of over a thousand elements does that.
        known = own.ended_as(ending) & own.is_refused.equals(int(ending.way == "refused"))
        if (child := self.children.get(own)) and ending.way != "refused":
            return (
                known & output_of(self.state, own, ending, False) & child.ends(ending.way, likely)
            )
        return known & output_of(self.state, own, ending, likely)

    def _finish_events(self, own: StepState, endings: Sequence[Ending]) -> Iterator[ModelEvent]:
        """Yield the events that can occur as a step finishes."""
        yield from named.ends_of(own.step, (each.way for each in endings))
        yield from (
            ModelEvent("option", own.step.index, e.choice) for e in endings if e.way == "answer"
        )
        yield from (
            named.call_of(each) for each in own.action.walk() if each.placement == "fallback"
        )
        yield from named.ends_of(own.step, ["empty"] if own.counts else [])
        for part in range(len(own.parts)):
            yield from named.ends_of(own.step, PART_WAYS, part)

    def _ending(
        self, own: StepState, written: list[Variable], result: Formula, is_completed: bool
    ) -> list[Update]:
        """Make the updates that store a step's output, and settle the edges that leave it."""
        state = self.state
        edges = list({state.verdicts[edge.number]: edge for edge in self._guarded(own)}.values())
        for edge in edges:
            verdict, closed = state.verdicts[edge.number].is_set, state.closed.get(edge.number)
            judged = state.decides(verdict, edge.guard) if is_completed else ~verdict
            result &= closed.is_set.ite(~verdict, judged) if closed else judged
        verdicts = [state.verdicts[edge.number] for edge in edges]
        updates: list[Update] = [Assign([*written, *own.value.variables(), *verdicts], result)]
        for edge, verdict_flag in zip(edges, verdicts, strict=True):
            if is_completed and (closed := state.closed.get(edge.number)):
                updates.append(Assign([closed], closed.is_set ^ verdict_flag.is_set))
        return updates

    def _waits(self, own: StepState) -> Iterator[ModelTransition]:
        """Yield the transitions in which a run waits at a step for ever.

        A child that is not followed may wait for ever, though that is not likely.
        """
        if all(each.way != "silence" for each in self.outline.endings[own.action]):
            return
        index, child = own.step.index, self.children.get(own)
        guard = own.at("running") & own.is_refused.equals(0)
        cases = [constant(not isinstance(own.action, WorkflowRun)), TRUE]
        cases = [child.ends("silence", likely) for likely in (True, False)] if child else cases
        for _, is_likely in _by_likelihood(*cases):
            yield _last("wait", index, guard, ModelEvent("wait", index), is_likely)

    def _round(self, edge: Edge, reset: Assign) -> ModelTransition:
        """Make the transition that starts a new round of a loop."""
        guard, event = self.turns.may_start_round(edge), ModelEvent("round", edge.number)
        verdict = self.state.verdicts[edge.number]  # Its source may lie outside the loop's body.
        updates = [reset, Assign([verdict], ~verdict.is_set)]
        return ModelTransition("round", edge.target, guard, updates, {event: TRUE})

    def _reset(self, head: int) -> Assign:
        """Make the update that releases a loop's head, and reopens all that is downstream of it."""
        state = self.state
        body = [state.steps[at] for at in self.outline.rules.bodies[head]]
        reopened = {each.number for own in body for each in self._guarded(own)}
        verdicts = [state.verdicts[number] for number in reopened]
        turns = (own.turn.equals(RELEASED if own is body[0] else IDLE) for own in body)
        # To forget what the new round cannot read makes it the same as other rounds.
        cleared = [*verdicts, *(each for own in body for each in own.of_visit)]
        stale = [own.value for own in body if own.step.index not in state.read_across_rounds]
        result = all_of(turns) & _usual(cleared) & all_of(each.equal_to(MISSING) for each in stale)
        data = (variable for each in stale for variable in each.variables())
        return Assign([*(own.turn for own in body), *cleared, *data], result)

    def _aborts(self) -> Iterator[tuple[int, Formula]]:
        """Yield each step with the states in which `maxRunCostUsd` or `maxNodeVisits` stops it."""
        state = self.state
        billed = [own for own in state.steps if any(map(_is_billed, own.action.walk()))]
        in_turn = {own: own.at("running") for own in billed if _calls_in_turn(own.action)}
        may_have_spent = state.has_spent.equals(1) | any_of(in_turn.values())
        for own in billed if state.has_spent.bits else ():
            begins = self.turns.may_begin(own.step.index) & state.may_hold(own.action.condition)
            yield own.step.index, (begins | in_turn.get(own, FALSE)) & may_have_spent
        for own in state.steps:
            if own.visits.bits:
                yield (
                    own.step.index,
                    self.turns.may_begin(own.step.index) & self._is_out_of_visits(own),
                )
            elif (
                own.turn.size > RELEASED
            ):  # Where visits are not counted, any round may be too many.
                yield own.step.index, own.turn.equals(RELEASED)

    def _guarded(self, own: StepState) -> list[Edge]:
        """List the edges out of a step that have a guard."""
        return [edge for edge in self.outline.rules.leaving[own.step.index] if edge.guard]

    def _guard_events(self, own: StepState) -> list[ModelEvent]:
        """List the true and false events of each guard on a step's outgoing edges."""
        return [
            ModelEvent("guard", e.number, each)
            for e in self._guarded(own)
            for each in (True, False)
        ]

    def _marks(self, events: Iterable[ModelEvent]) -> dict[ModelEvent, Formula]:
        """Map each event to the formula that holds once it has happened."""
        return {each: self.state.mark(each) for each in events}


def _by_likelihood(likely: Formula, sure: Formula) -> Iterator[tuple[Formula, bool]]:
    """Yield what the likely facts allow, and then what the sure ones do if that is more."""
    if likely.satisfiable():
        yield likely, True
    if sure != likely:
        yield sure, False


def _last(
    kind: Kind, step: int | None, guard: Formula, event: ModelEvent, is_likely: bool = True
) -> ModelTransition:
    """Make a transition that ends the run."""
    return ModelTransition(kind, step, guard, (), {event: TRUE}, is_likely, is_last=True)


def _usual(variables: Sequence[Variable]) -> Formula:
    """Return the formula that every variable has its usual value."""
    # From the bottom of the diagram up, each one adds a node and rebuilds none.
    upwards = sorted(variables, key=lambda each: max(each.bits, default=0), reverse=True)
    return all_of(each.equals(each.usual) for each in upwards)


def _counting(own: StepState) -> list[Update]:
    """Return the update that increments a step's visits, if they are counted."""
    return [Increment(own.visits)] if own.visits.bits else []


def _is_billed(action: Action) -> bool:
    """Tell whether an action costs money."""
    return allowance_of(action).is_billed


def _calls_in_turn(action: Action) -> bool:
    """Tell whether one visit can make a call after another of its calls has ended."""
    has_more_parts = len(action.children) > action.config.get("maxConcurrency", 0)
    is_loop = any(each.placement == "item" for each in action.children)
    return has_more_parts or is_loop or any(len(list(attempts_of(a))) > 1 for a in action.walk())
