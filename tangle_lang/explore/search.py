"""Looks for a run that meets a goal, and answers with a replayed run, with never, or not at all.

The first space is the smallest: it counts no visits and tries only the orders that matter. Every
real run is in it, so a goal that it lacks is never met. It may also hold paths that no run takes.
If the replay of a path fails, the search goes on in a space that counts visits, and then in one
that also gives turns exactly as the scheduler does.
"""

from collections.abc import Hashable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from tangle_lang.base.values import Json
from tangle_lang.explore.facts import Fact, facts_of_event, facts_of_run
from tangle_lang.explore.limits import Budget
from tangle_lang.explore.machine import Event, Machine
from tangle_lang.explore.model import Model
from tangle_lang.explore.paths import FOUND, REFUSED, Monitor, Paths, watching
from tangle_lang.explore.replay import Replayer, Witness
from tangle_lang.explore.schedules import ExactMachine, ReducedMachine
from tangle_lang.explore.space import Move, Space
from tangle_lang.explore.writing import Writer

_MOST_STATES_FOR_A_GLANCE = 1000


class Goal:
    """Something that a run may do."""

    runs_on = False
    """Whether the scenario stops at the goal, so that its last mocks repeat."""

    def monitor(self, machine: Machine) -> Monitor:
        return watching(lambda memory, event: self.advance(memory, event, machine))

    def advance(self, memory: Hashable, event: Event, machine: Machine) -> Hashable:
        """Gives `FOUND` or `REFUSED`, or else what to remember of the events so far."""
        raise NotImplementedError

    def is_shown_by(self, witness: Witness) -> bool:
        raise NotImplementedError

    def can_be_ruled_out_by(self, space: Space) -> bool:
        """Whether a complete space that lacks the goal proves that no run meets it."""
        return True

    def variants(self, witness: Witness) -> Iterator[Json]:
        """Scenarios that add what a search's events cannot say, to try if `witness` fails."""
        return iter(())


class Doing(Goal):
    def __init__(self, fact: Fact, model: Model) -> None:
        self._fact = fact
        self._model = model

    def advance(self, memory: Hashable, event: Event, machine: Machine) -> Hashable:
        return FOUND if self._fact in facts_of_event(event, machine) else None

    def is_shown_by(self, witness: Witness) -> bool:
        return self._fact in facts_of_run(witness.run, self._model)


class Answer(NamedTuple):
    witness: Witness | None
    is_never: bool = False
    """With neither this nor a witness, the search could not decide."""


class Layer:
    """One space, with the means to turn its paths into scenarios."""

    def __init__(self, space: Space, now: datetime, budget: Budget) -> None:
        self.space = space
        self.paths = Paths(space, budget)
        self.writer = Writer(space.machine, now)


class Search:
    def __init__(self, model: Model, replayer: Replayer, now: datetime, budget: Budget) -> None:
        self.model = model
        self.replayer = replayer
        self.budget = budget
        self._now = now
        self._layers: dict[tuple[type[Machine], bool], Layer] = {}
        self.first = self._layer(ReducedMachine, False, budget)

    def find(self, goal: Goal, thorough: bool = True) -> Answer:
        """Without `thorough`, larger spaces get only a glance, and no path is far-fetched."""
        for layer in self._each_layer(thorough):
            monitor = goal.monitor(layer.space.machine)
            moves = layer.paths.shortest(monitor if thorough else _plausibly(monitor))
            if moves and (witness := self.replayed(layer, moves, goal)):
                return Answer(witness)
            if not layer.space.complete or self.budget.is_spent:
                break
            if not moves and goal.can_be_ruled_out_by(layer.space):
                return Answer(None, is_never=True)
        return Answer(None)

    def example(self, goal: Goal, thorough: bool = True) -> Answer:
        """Finds a run as `find` does, and cuts its scenario down for people to read."""
        answer = self.find(goal, thorough)
        if not answer.witness:
            return answer
        return Answer(self.replayer.shortened(answer.witness, goal.is_shown_by))

    def replayed(self, layer: Layer, moves: Sequence[Move], goal: Goal) -> Witness | None:
        """The real run that follows some moves, if it meets the goal."""
        events = [event for move in moves for event in move.events]
        events = events if goal.runs_on else layer.paths.whole_run(moves)
        plain = layer.writer.scenario(events)
        if witness := self._meeting(plain, goal):
            return witness
        timed = layer.writer.scenario(events, timed=True)
        return self._meeting(timed, goal) if timed != plain else None

    def _meeting(self, scenario: Json, goal: Goal) -> Witness | None:
        first = self.replayer.play(scenario)
        if goal.is_shown_by(first):
            return first
        others = map(self.replayer.play, goal.variants(first))
        return next(filter(goal.is_shown_by, others), None)

    def _each_layer(self, thorough: bool) -> Iterator[Layer]:
        budget = self.budget if thorough else self.budget.at_most(_MOST_STATES_FOR_A_GLANCE)
        has_loops = bool(self.model.rules.back_edges)
        ladder: list[tuple[type[Machine], bool]] = [(ReducedMachine, False)]
        ladder += [(ReducedMachine, True)] if has_loops else []
        ladder.append((ExactMachine, has_loops))
        for kind, counts_visits in ladder:
            if not self.budget.is_spent:
                yield self._layer(kind, counts_visits, budget)

    def _layer(self, kind: type[Machine], counts_visits: bool, budget: Budget) -> Layer:
        layer = self._layers.get((kind, counts_visits))
        is_cut = layer and not layer.space.complete
        if not layer or (is_cut and layer.space.budget.most_states < budget.most_states):
            layer = Layer(Space(kind(self.model, counts_visits), budget), self._now, self.budget)
            self._layers[kind, counts_visits] = layer
        return layer


def _plausibly(monitor: Monitor) -> Monitor:
    return lambda memory, move: REFUSED if move.events[0].is_far_fetched else monitor(memory, move)
