"""Keeps track of what became of each event. One that no parked step takes goes to the triggers."""

from collections.abc import Callable, Iterator, Sequence

from tangle_lang.runtime.results import EventResult
from tangle_lang.runtime.scenario import Delivery


class NotTakenError(Exception):
    """A parked step does not take an event. The message says why."""


class Inbox:
    """Events are known by their index in the scenario."""

    def __init__(self) -> None:
        self.taken_by: dict[int, str] = {}
        self.reasons: dict[int, str] = {}
        self.late_explainers: list[Callable[[Delivery], str | None]] = []
        """Each may explain an event that came after its step had gone on."""

    def results(
        self, events: Sequence[Delivery], starts_run: Callable[[Delivery], bool]
    ) -> Iterator[EventResult]:
        for index, event in enumerate(events):
            if index in self.taken_by:
                yield EventResult(event, self.taken_by[index])
                continue
            late = next(filter(None, (explain(event) for explain in self.late_explainers)), None)
            reason = late or self.reasons.get(index) or "no step was parked on an event then"
            yield EventResult(event, None, reason, starts_run(event))
