"""Keeps the order in which overlapping runs did things, for the timeline."""

from tangle_lang.runtime.engine.clock import Clock
from tangle_lang.runtime.engine.events import RunEnded, RunEvent, RunStarted, StepEnded, StepStarted
from tangle_lang.runtime.engine.requests import Invoke, Reply, RequestAnswered, UseState
from tangle_lang.runtime.results import Run, Turn


class TurnLog:
    """A log of the turns of the runs that have been given a number, and of none of
    their children.
    """

    def __init__(self, clock: Clock) -> None:
        self.turns: list[Turn] = []
        self._clock = clock
        self._numbers: dict[int, int] = {}

    def number(self, run: Run, number: int) -> None:
        """Assign the number under which a run's events are logged."""
        self._numbers[id(run)] = number

    def listen(self, run: Run, event: RunEvent) -> None:
        """Log an event of a numbered run, with its time and description."""
        if (number := self._numbers.get(id(run))) and (text := _describe(run, event)):
            self.turns.append(Turn(self._clock.now, number, text))


def _describe(run: Run, event: RunEvent) -> str | None:
    """Describe a run's event in a short line, or return None if it is not one to log."""
    match event:
        case RunStarted():
            return f"{run.trigger} arrives"
        case RunEnded():
            return "no run starts" if run.status == "not_triggered" else f"the run {run.status}"
        case StepStarted(visit):
            return f"{visit.step} starts"
        case StepEnded(visit):
            return f"{visit.step} {visit.status}"
        case RequestAnswered(UseState() as request, Reply() as reply):
            return f"  state.{request.operation} {request.key}{_result(request, reply)}"
        case RequestAnswered(Invoke(tool)):
            return f"  {tool}"
    return None


def _result(request: UseState, reply: Reply) -> str:
    """Return the words for a state operation's result: it fails, or the key is set or not."""
    if reply.error:
        return " fails"
    if request.operation.startswith("get"):
        return " is set" if reply.output else " is not set"
    return ""
