"""The queue of deliveries, and what became of each. One that no step takes goes to the triggers."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from tangle_lang.runtime.scenario import Delivery


class NotTakenError(Exception):
    """A parked step does not take an event. The message says why."""


class Arrival(NamedTuple):
    """A delivery, with its number in the inbox. Its `at` is a time on the shared clock."""

    position: int
    delivery: Delivery

    @property
    def order(self) -> tuple[int, int]:
        """Return the sort key: the time of delivery, then the position."""
        return self.delivery.at, self.position


class Taker(NamedTuple):
    """The step that took a delivery. With no step, the delivery went to the triggers."""

    run_id: str
    step: str | None = None


class Inbox:
    def __init__(self) -> None:
        self.taken_by: dict[int, Taker] = {}
        self.reasons: dict[int, str] = {}
        self.late_explainers: list[Callable[[Delivery], str | None]] = []
        """Each may explain an event that came after its step had gone on."""
        self._queue: list[Arrival] = []
        self._awaited: list[Arrival] = []

    def __len__(self) -> int:
        return len(self._queue)

    def add(self, delivery: Delivery) -> Arrival:
        """Queue a delivery in time order, and return its arrival."""
        arrival = Arrival(len(self._queue), delivery)
        insort(self._queue, arrival, key=_order)
        return arrival

    def next_free(self, now: int, until: int, after: Arrival | None) -> Arrival | None:
        """Return the first delivery from `now`, or past `after`, that nobody has taken."""
        if after:
            first = bisect_right(self._queue, after.order, key=_order)
        else:
            first = bisect_left(self._queue, (now, 0), key=_order)
        for at in range(first, len(self._queue)):
            if (arrival := self._queue[at]).delivery.at > until:
                break
            if arrival.position not in self.taken_by:
                return arrival
        return None

    @contextmanager
    def awaiting(self, arrival: Arrival) -> Iterator[None]:
        """Record that a parked step will look at this delivery next."""
        self._awaited.append(arrival)
        try:
            yield
        finally:
            self._awaited.remove(arrival)

    def may_be_taken(self, arrival: Arrival) -> bool:
        """Tell whether some parked step has yet to look at a delivery."""
        return any(each.order <= arrival.order for each in self._awaited)

    def why_not_taken(self, arrival: Arrival) -> str:
        """Explain why no step consumed an event."""
        late = next(filter(None, (each(arrival.delivery) for each in self.late_explainers)), None)
        return late or self.reasons.get(arrival.position) or "no step was parked on an event then"


def _order(arrival: Arrival) -> tuple[int, int]:
    """Return an arrival's sort key."""
    return arrival.order
