"""What a search looks for. A goal is written once, and judges both a model's runs and real ones."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from tangle_lang.base.values import Json
from tangle_lang.explore.events import ModelEvent
from tangle_lang.explore.observing import Moment
from tangle_lang.explore.replay import Witness
from tangle_lang.expressions.conditions import Condition
from tangle_lang.semantic.tree import Step


class On(NamedTuple):
    """A moment at which one of some events happens."""

    events: Collection[ModelEvent]
    when: Condition | None = None
    """What holds then of the trigger and the steps' outputs."""
    after: Sequence[Collection[ModelEvent]] = ()
    """Each group has an event that belongs to its step's visit in the current round."""
    unless: Collection[ModelEvent] = ()
    """None of these belongs to its step's visit in the current round."""
    avoiding: Collection[ModelEvent] = ()
    """None of these has happened since the goal's previous moment, or since the start."""

    def matches(self, moment: Moment) -> bool:
        """Tell whether a moment of a run has a wanted event and meets the conditions."""
        return (
            moment.event in self.events
            and all(any(map(moment.is_current, group)) for group in self.after)
            and not any(map(moment.is_current, self.unless))
            and (not self.when or moment.evaluator().holds(self.when))
        )


class Goal:
    """A run that has some moments in order, and never one that is `forbidden`."""

    runs_on = False
    """Whether the scenario stops at the goal, so that its last mocks repeat."""

    def __init__(self, *stages: On, forbidden: Sequence[On] = ()) -> None:
        self.stages = stages
        self.forbidden = forbidden

    def is_shown_by(self, witness: Witness) -> bool:
        """Tell whether a real run meets the goal.

        A subclass may ask for more than events tell, such as a text.
        """
        return next(self.moments_in(witness), None) is not None

    def variants(self, witness: Witness) -> Iterator[Json]:
        """Yield scenarios that add what events cannot say, to try if `witness` falls short."""
        return iter(())

    def moments_in(self, witness: Witness) -> Iterator[Moment]:
        """Yield each moment of a real run that completes the goal."""
        if any(each.matches(moment) for each in self.forbidden for moment in witness.moments):
            return
        awaited = {0}
        for moment in witness.moments:
            passed = {at + 1 for at in awaited if self.stages[at].matches(moment)}
            if len(self.stages) in passed:
                yield moment
            kept = {at for at in awaited if moment.event not in self.stages[at].avoiding}
            awaited = kept | (passed - {len(self.stages)})


def doing(*events: ModelEvent) -> Goal:
    """Make the goal that one of some events happens."""
    return Goal(On(events))


def both_called(one: Step, other: Step) -> On:
    """Make the moment at which the latest visits of two steps have both been calls."""
    calls = [ModelEvent("call", one.index), ModelEvent("call", other.index)]
    return On(calls, after=[[each] for each in calls])
