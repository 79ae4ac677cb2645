"""Finds every state of a model, and paths through it that meet a goal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from tangle_lang.explore.events import ModelEvent, ends_of
from tangle_lang.explore.goals import On
from tangle_lang.explore.limits import Budget, LimitError
from tangle_lang.explore.model import StateModel
from tangle_lang.explore.reach import Move, Point, Reachable, point_in
from tangle_lang.explore.transitions import ModelTransition
from tangle_lang.semantic.endings import FAILURES
from tangle_lang.solver.logic import TRUE, Formula, all_of, any_of, can_both_hold


class Trace(NamedTuple):
    moves: list[Move]
    end: Point | None
    """The state from which the run goes on, unless it is over."""


class _Leg(NamedTuple):
    """The states on the way to one moment of a goal, and the transitions that are that moment."""

    reach: Reachable
    sweeps: Sequence[Formula]
    arrivals: Sequence[ModelTransition]


class Search:
    """The reachable states of a model, without the runs that have a `forbidden` moment."""

    def __init__(self, model: StateModel, budget: Budget, forbidden: Sequence[On] = ()) -> None:
        self.model = model
        self.budget = budget
        self.transitions = [self._without(each, forbidden) for each in model.transitions]
        self.reach = Reachable(model.blank, budget)
        self.limit: LimitError | None = None
        """What cut it short. The states that it has found by then are still real."""
        self.likely_sweeps: list[Formula] = []
        try:
            try:
                self.reach.grow(self.moving(likely=True))
            finally:
                self.likely_sweeps = list(self.reach.sweeps)
            self.reach.grow(self.moving(likely=False))
        except LimitError as limit:
            self.limit = limit
        self._completions: list[Reachable] = []

    def states(self, likely: bool = False) -> Formula:
        """Return the formula of the reachable states, or of only the likely ones."""
        return self.likely_sweeps[-1] if likely else self.reach.states

    def states_after(self, event: ModelEvent) -> Formula:
        """Return all the states just after an event."""
        arrivals = self._arrivals(On([event]), False, TRUE)
        return any_of(each.forward(self.reach.states) for each in arrivals)

    def has_path(self, stages: Sequence[On], likely: bool) -> bool:
        """Tell whether the model has a path through all the stages of a goal."""
        leg = self._legs(stages, likely, TRUE)[-1]
        return any(each.forward(leg.sweeps[-1]).satisfiable() for each in leg.arrivals)

    def path(self, stages: Sequence[On], likely: bool, among: Formula = TRUE) -> Trace | None:
        """Find a path with few rounds that has some moments in order, all `among` some states."""
        *earlier, last = self._legs(stages, likely, among)
        arrivals = [each for each in last.arrivals if each.forward(last.sweeps[-1]).satisfiable()]
        for states in last.sweeps if arrivals else ():
            for transition in arrivals:
                if (after := transition.forward(states)).satisfiable():
                    end = point_in(after, self.model.state.bits)
                    moves = self._moves_to(
                        end, [*earlier, last._replace(sweeps=[states], arrivals=[transition])]
                    )
                    return Trace(
                        moves, None if transition.is_last and transition.kind != "wait" else end
                    )
        return None

    def path_into(self, states: Formula) -> Trace:
        """Find a path with few rounds to the most usual of some states that can be reached."""
        nearest = next(each & states for each in self.reach.sweeps if can_both_hold(each, states))
        end = point_in(nearest, self.model.state.bits)
        return Trace(self.reach.path(end)[1], end)

    def completed(self, path: Trace) -> list[Move]:
        """Return a path's moves, followed by the plainest way for the run to succeed, if it can.

        A step that waits for ever goes on here as if it had ended, so that the other branches do.
        """
        if not path.end:
            return path.moves
        if not self.limit and (moves := self._straight_to_the_end(path.end)) is not None:
            return [*path.moves, *moves]
        for reach in self.completions():
            if can_both_hold(reach.states, path.end.formula):
                return [*path.moves, *reach.path(path.end)[1]]
        return path.moves

    def _straight_to_the_end(self, point: Point) -> list[Move] | None:
        """Take the plainest move of each step in turn, until the run succeeds or else is stuck.

        This follows a single state, so it is much quicker than `completions`.
        """
        moves: list[Move] = []
        while not can_both_hold(point.formula, self.model.turns.is_over):
            made = len(moves)
            for transition in self._straight_transitions:
                if (after := transition.forward(point.formula)).satisfiable():
                    point = point_in(after, transition.bits)
                    moves.append(Move(transition, point.values))
            if len(moves) == made:
                return None
        return moves

    @cached_property
    def _straight_transitions(self) -> list[ModelTransition]:
        """List the likely transitions in which no step fails and no loop asks for another round."""
        back_edges = self.model.outline.rules.back_edges
        repeats = [ModelEvent("guard", edge.number, True) for edge in back_edges]
        return self.moving(True, frozenset([*self._failures, *repeats]))

    def completions(self) -> Iterator[Reachable]:
        """Yield the states from which a run can succeed: first with no failure, then at all."""
        for at, is_plain in enumerate((True, False)):
            if at == len(self._completions):
                moving = self.moving(is_plain, self._failures if is_plain else ())
                self._completions.append(self.leading_to(self.model.turns.is_over, moving))
            yield self._completions[at]

    def leading_to(self, states: Formula, transitions: Sequence[ModelTransition]) -> Reachable:
        """Find the states of runs from which some transitions can lead to some states."""
        within = self.reach.states
        reach = Reachable(states & within, self.budget, is_backward=True, within=within)
        reach.grow(transitions)
        return reach

    def moving(
        self, likely: bool, avoided: Sequence[ModelEvent] | frozenset[ModelEvent] = ()
    ) -> list[ModelTransition]:
        """List the transitions after which a run goes on."""
        own = (each for each in self._allowed(likely) if not each.is_last)
        moving = [each.only_into(~each.being(each.events.keys() & avoided)) for each in own]
        ordered = [each for each in moving if each.kind != "round"]
        bodies = self.model.outline.rules.bodies
        loops = Counter(step for body in bodies.values() for step in body)
        skips = [each for each in ordered if each.kind == "skip" and loops[each.step or 0] > 1]
        for each in (each for each in moving if each.kind == "round"):
            # A step below several loops holds up the next one's round until it is skipped again.
            ordered += (each, *(skip for skip in skips if skip.step in bodies[each.step or 0]))
        return ordered

    @cached_property
    def _failures(self) -> list[ModelEvent]:
        """List the events in which any step fails."""
        steps = self.model.outline.program.steps
        return [event for step in steps for event in ends_of(step, FAILURES)]

    def _allowed(self, likely: bool) -> list[ModelTransition]:
        """List the transitions to search: all, or only the likely ones."""
        return [each for each in self.transitions if each.is_likely or not likely]

    def _legs(self, stages: Sequence[On], likely: bool, among: Formula) -> list[_Leg]:
        """Search the states on the way to each of a goal's moments in turn."""
        legs: list[_Leg] = []
        known: dict[tuple[Formula, frozenset[ModelEvent]], Reachable] = {}
        for stage in stages:
            arrivals = self._arrivals(stage, likely, among)
            if not legs and not stage.avoiding:
                sweeps = self.likely_sweeps if likely else self.reach.sweeps
                legs.append(_Leg(self.reach, sweeps, arrivals))
                continue
            start, avoided = (
                self._after(legs[-1]) if legs else self.model.blank,
                frozenset(stage.avoiding),
            )
            if (start, avoided) not in known:
                known[start, avoided] = Reachable(start, self.budget)
                known[start, avoided].grow(self.moving(likely, avoided))
            legs.append(_Leg(known[start, avoided], known[start, avoided].sweeps, arrivals))
        return legs

    def _after(self, leg: _Leg) -> Formula:
        """Return the states just after a leg's arrivals, except those that end the run."""
        return any_of(each.forward(leg.sweeps[-1]) for each in leg.arrivals if not each.is_last)

    def _moves_to(self, point: Point, legs: Sequence[_Leg]) -> list[Move]:
        """Trace a state back through each leg of a goal, and return the moves in order."""
        moves: list[Move] = []
        for leg in reversed(legs):
            origins = (
                (transition, before)
                for states in leg.sweeps
                for transition in leg.arrivals
                if (before := transition.backward(point.formula) & states).satisfiable()
            )
            transition, before = next(origins)
            arrival = Move(transition, point.values)
            point, earlier = leg.reach.path(point_in(before, transition.bits))
            moves = [*earlier, arrival, *moves]
        return moves

    def _arrivals(self, stage: On, likely: bool, among: Formula) -> list[ModelTransition]:
        """List the transitions that can be a moment, narrowed to the states in which they are."""
        wanted = self._circumstances(stage) & self.model.state.may_hold(stage.when)
        own = ((each, each.being(stage.events)) for each in self._allowed(likely))
        return [
            each.only_into(mark & among).only_at(wanted) for each, mark in own if mark.satisfiable()
        ]

    def _without(self, transition: ModelTransition, forbidden: Sequence[On]) -> ModelTransition:
        """Restrict a transition so that it leads to no forbidden moment."""
        state = self.model.state
        marks = ((each, transition.being(each.events)) for each in forbidden)
        ruled_out = any_of(
            mark & self._circumstances(each) & ~state.may_fail(each.when)
            for each, mark in marks
            if mark.satisfiable()
        )
        return transition.only_into(~ruled_out)

    def _circumstances(self, moment: On) -> Formula:
        """Make the formula for a moment's `after` and `unless`."""
        mark = self.model.state.mark
        after = all_of(any_of(map(mark, group)) for group in moment.after)
        return after & ~any_of(map(mark, moment.unless))
