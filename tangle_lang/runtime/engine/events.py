"""What happens in a run, as it happens. The `Run` record is built by applying these events."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING

from tangle_lang.base.values import Json
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.runtime.results import Call, Run, Transition, Visit
from tangle_lang.semantic.tree import Action

if TYPE_CHECKING:
    from tangle_lang.runtime.sandbox.jobs import ScriptEnding


class RunEvent:
    """Something that happened in a run."""

    __slots__ = ()

    def apply(self, run: Run) -> None:
        """Add the event to the record of its run."""


Listener = Callable[[Run, RunEvent], None]
"""Hears each event of a run and of its children, once the event is in that run's record."""


class RunStarted(RunEvent):
    """The trigger has arrived, whether or not it will fire."""


class RunEnded(RunEvent):
    """An outermost run has succeeded, failed or not been triggered."""


@dataclass(slots=True)
class StepStarted(RunEvent):
    visit: Visit

    def apply(self, run: Run) -> None:
        """Add the visit to the timelines of the run and of its step."""
        run.timeline.append(self.visit)
        run.steps[self.visit.step].timeline.append(self.visit)


@dataclass(slots=True)
class StepEnded(RunEvent):
    visit: Visit

    def apply(self, run: Run) -> None:
        """Add the visit's output to the run's history, unless it was skipped."""
        if self.visit.status != "skipped":
            # It is a new list, since earlier verdicts may hold the old one.
            step = self.visit.step
            run.history[step] = [*run.history.get(step, ()), self.visit.output]


@dataclass(slots=True)
class IfJudged(RunEvent):
    call_id: CallId
    holds: bool

    def apply(self, run: Run) -> None:
        """Record on the run whether the `if` held."""
        run.verdicts.add((self.call_id.step, self.call_id.part, self.holds))


@dataclass(slots=True)
class CallStarted(RunEvent):
    visit: Visit
    call: Call
    roots: Mapping[str, Json]
    """What expressions read at this instant. The values change as the run goes on."""

    def apply(self, run: Run) -> None:
        """Add the call to its visit."""
        self.visit.calls.append(self.call)


@dataclass(slots=True)
class CallEnded(RunEvent):
    call: Call

    def apply(self, run: Run) -> None:
        """Add the call's cost to the run's total."""
        if self.call.cost:  # Decimals add up exactly: ten calls at 0.1 reach a cap of 1.
            run.cost += Decimal(str(self.call.cost))


@dataclass(slots=True)
class ScriptEnded(RunEvent):
    """A script's code has run. Its call may still have time to spend."""

    action: Action
    call: Call
    ending: "ScriptEnding"


@dataclass(slots=True)
class RoundStarted(RunEvent):
    edge: int
    """The number of the back-edge that starts it."""


@dataclass(slots=True)
class EdgeSettled(RunEvent):
    transition: Transition

    def apply(self, run: Run) -> None:
        """Add the edge's transition to the run."""
        run.transitions.append(self.transition)
