"""The states that can be reached from some states, or that can reach them, and the paths there."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from tangle_lang.explore.limits import Budget, LimitError
from tangle_lang.explore.transitions import ModelTransition
from tangle_lang.solver import logic
from tangle_lang.solver.logic import TRUE, Assignment, Formula


class Point(NamedTuple):
    """One state, both as values and as the set that holds only it."""

    values: Assignment
    formula: Formula


class Move(NamedTuple):
    transition: ModelTransition
    state: Assignment
    """The state that it leads to."""


class TooManyStatesError(LimitError):
    def __init__(self, states: int, step: int | None) -> None:
        super().__init__(f"it stopped at {states:,} states")
        self.step = step


@contextmanager
def memory_limit() -> Iterator[None]:
    """Turn the solver's running out of room into a `LimitError`."""
    try:
        yield
    except logic.TooComplexError:
        raise LimitError("its conditions need more memory than the solver has") from None
    finally:
        logic.collect_garbage()


def point_in(states: Formula, bits: Sequence[int]) -> Point:
    """Pick the most usual of some states, which agree on all but some bits."""
    values = logic.pick(states)
    assert values
    return Point(values, states & values.fixing(bits))


class Reachable:
    """A set of states that grows one transition at a time, and remembers how it grew."""

    def __init__(
        self, start: Formula, budget: Budget, is_backward: bool = False, within: Formula = TRUE
    ) -> None:
        self._budget = budget
        self._is_backward = is_backward
        self._within = within
        self._layers = [start]
        self._causes: list[ModelTransition] = []
        """What led from each layer to the next."""
        self._applied_to: dict[ModelTransition, Formula] = {}
        self.size = start.node_count()
        self.sweeps: list[Formula] = []
        """The set as it was before each batch of new rounds, and in the end."""

    @property
    def states(self) -> Formula:
        """Return the formula of all the states reached."""
        return self._layers[-1]

    def grow(self, transitions: Sequence[ModelTransition]) -> None:
        """Add all that some transitions lead to. Raises `LimitError`, and keeps what it has.

        Those before the first round are one sweep through the steps.
        """
        first = next(
            (at for at, t in enumerate(transitions) if t.kind == "round"), len(transitions)
        )
        way = -1 if self._is_backward else 1
        others, rounds = transitions[:first][::way], transitions[first:][::way]
        while True:
            layers = len(self._layers)
            try:
                for transition in others:
                    self._apply(transition)
            finally:
                self.sweeps += [self.states] * (self.states not in self.sweeps[-1:])
            for transition in rounds:
                self._apply(transition)
            if len(self._layers) == layers:
                return

    def path(self, point: Point) -> tuple[Point, list[Move]]:
        """Trace a state back to one that the set started with, and return that and the moves."""
        moves, layer = [], len(self._layers)
        while layer := self._first_layer_with(point, layer):
            transition = self._causes[layer - 1]
            undo = transition.forward if self._is_backward else transition.backward
            other = point_in(undo(point.formula) & self._layers[layer - 1], transition.bits)
            moves.append(Move(transition, (other if self._is_backward else point).values))
            point = other
        logic.collect_garbage()
        return point, moves if self._is_backward else moves[::-1]

    def _first_layer_with(self, point: Point, below: int) -> int:
        """Return the index of the first search layer that contains a state."""

        def has_it(layer: Formula) -> bool:
            """Tell whether a search layer contains the state."""
            return logic.can_both_hold(layer, point.formula)

        return bisect_left(self._layers, True, hi=below, key=has_it)

    def _apply(self, transition: ModelTransition) -> None:
        """Add the states that one transition leads to. Raises `LimitError` past the budget."""
        before = self.states
        if self._applied_to.get(transition) == before:
            return
        self._budget.spend(self.size)
        if self._budget.is_spent:
            raise LimitError("it took too many steps")
        step = transition.backward if self._is_backward else transition.forward
        after = before | step(before) & self._within
        self._applied_to[transition] = before
        if after == before:
            return
        self._layers.append(after)
        self._causes.append(transition)
        size, self.size = self.size, after.node_count()
        self._budget.progress(max(0, self.size - size))
        logic.collect_garbage()
        if self.size > self._budget.most_states:
            raise TooManyStatesError(self.size, transition.step)
