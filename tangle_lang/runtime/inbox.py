"""The events of a scenario. One that arrives while no step is parked on it is lost."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from tangle_lang.base.times import duration_text
from tangle_lang.base.values import compact_json, utf8_length
from tangle_lang.runtime.engine.clock import Clock, Process
from tangle_lang.runtime.scenario import Delivery

_T = TypeVar("_T")

MAX_WEBHOOK_BYTES = 256 * 1024


class PassedOver(Exception):  # noqa: N818  (it is no error)
    """A parked step does not take an event. The message says why."""


def hook_refusal(delivery: Delivery) -> str | None:
    """Why the workflow's hook turns a body away."""
    if not isinstance(delivery.body, dict):
        return "a webhook's body must be a JSON object"
    if (size := utf8_length(compact_json(delivery.body))) > MAX_WEBHOOK_BYTES:
        return f"a webhook's body may hold 256 KiB, and this has {size:,} bytes"
    return None


class Inbox:
    def __init__(self, events: Sequence[Delivery], clock: Clock) -> None:
        self._events = sorted(events, key=lambda event: event.at)
        self._clock = clock
        self._taken: set[int] = set()
        self._reasons: dict[int, str] = {}
        self.latecomers: list[Callable[[Delivery], str | None]] = []
        """Each may explain an event that came after its step had gone on."""

    def wait(self, until: int, take: Callable[[Delivery], _T]) -> Process[_T | None]:
        """What `take` makes of the first event that it accepts, or None at `until`."""
        first = bisect_left(self._events, self._clock.now, key=lambda event: event.at)
        for position in range(first, len(self._events)):
            event = self._events[position]
            if event.at > until:
                break
            if position in self._taken:
                continue
            yield event.at
            try:
                if event.kind == "webhook" and (refusal := hook_refusal(event)):
                    raise PassedOver(refusal)
                result = take(event)
            except PassedOver as reason:
                self._reasons[position] = str(reason)
            else:
                self._taken.add(position)
                return result
        yield until
        return None

    def unused(self) -> Iterator[str]:
        """Why each event that no step took was not taken."""
        for position, event in enumerate(self._events):
            if position not in self._taken:
                reason = self._reasons.get(position)
                late = next(filter(None, (explain(event) for explain in self.latecomers)), None)
                why = late or reason or "no step was parked on an event then"
                yield f"{event} at {duration_text(event.at)} was not taken: {why}"
