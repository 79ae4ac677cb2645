"""One step of the scheduler, as it moves a whole set of states at once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from tangle_lang.explore.events import ModelEvent
from tangle_lang.solver import logic
from tangle_lang.solver.logic import TRUE, Formula, Variable

Kind = Literal["start", "skip", "queue", "call", "finish", "round", "wait", "stop"]


class Assign:
    """An update that gives some variables any values which satisfy a formula.

    The formula may read all the other variables.
    """

    def __init__(self, variables: Iterable[Variable], result: Formula) -> None:
        self.bits = logic.bits_of(variables)
        self.result = result
        self._forgotten = logic.bit_set(self.bits)

    def forward(self, states: Formula, guard: Formula) -> Formula:
        """Return the states that result from this assignment where the guard holds."""
        return logic.exists_in_both(states, guard, self._forgotten) & self.result

    def backward(self, states: Formula) -> Formula:
        """Return the states from which this assignment leads into the given ones."""
        return logic.exists_in_both(states, self.result, self._forgotten)


class Increment:
    """An update that adds 1 to a counter."""

    def __init__(self, counter: Variable) -> None:
        self.bits = list(counter.bits)
        self._previous = logic.neighbour_of(counter, is_next=False)
        self._next = logic.neighbour_of(counter, is_next=True)

    def forward(self, states: Formula, guard: Formula) -> Formula:
        """Return the states that result from this increment where the guard holds."""
        return logic.substituted(states & guard, self._previous)

    def backward(self, states: Formula) -> Formula:
        """Return the states from which this increment leads into the given ones."""
        return logic.substituted(states, self._next)


Update = Assign | Increment


@dataclass(frozen=True, eq=False)
class ModelTransition:
    kind: Kind
    step: int | None
    guard: Formula
    updates: Sequence[Update] = ()
    events: Mapping[ModelEvent, Formula] = field(default_factory=dict)
    """Each event that it may be, with what is true afterwards if it is."""
    is_likely: bool = True
    """Whether the likely facts allow it. The sure facts allow every transition."""
    is_last: bool = False
    """Whether the run is over after it."""
    outcome: Formula = TRUE
    """What must be true afterwards."""

    @property
    def bits(self) -> list[int]:
        """Return the bits that it may change."""
        return sorted(bit for update in self.updates for bit in update.bits)

    def forward(self, states: Formula) -> Formula:
        """Return the states that it leads to from some states."""
        guard = self.guard
        for update in self.updates:
            states, guard = update.forward(states, guard), TRUE
        return states & guard & self.outcome

    def backward(self, states: Formula) -> Formula:
        """Return the states from which it can lead to some states."""
        states &= self.outcome
        for update in reversed(self.updates):
            states = update.backward(states)
        return states & self.guard

    def being(self, events: Iterable[ModelEvent]) -> Formula:
        """Make the formula that the transition, once made, was one of some events."""
        return logic.any_of(self.events[each] for each in events if each in self.events)

    def only_into(self, states: Formula) -> "ModelTransition":
        """Restrict the transition to those of its results that lie in some states."""
        return self if states == TRUE else replace(self, outcome=self.outcome & states)

    def only_at(self, states: Formula) -> "ModelTransition":
        """Restrict it to a moment in some states. That of a round is before it clears its loop."""
        if self.kind == "round":
            return replace(self, guard=self.guard & states)
        return self.only_into(states)
