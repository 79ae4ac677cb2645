"""Virtual time. Whatever takes time is a generator that yields when it wants to go on."""

import heapq
from collections.abc import Generator
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import TypeVar

_T = TypeVar("_T")

Process = Generator[int, None, _T]
"""Yields times on the clock, and returns its result."""

NEVER = 1 << 256
"""Later than any time that a workflow or a scenario can name."""

_LAST_DAY = datetime(9999, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


class Clock:
    def __init__(self, start: datetime) -> None:
        self.start = start.astimezone(UTC)
        self.now = 0
        """Milliseconds since `start`."""

    @property
    def moment(self) -> datetime:
        return self.start + min(self.now, (_LAST_DAY - self.start) // _MILLISECOND) * _MILLISECOND

    @property
    def timestamp(self) -> str:
        """As JavaScript's `toISOString` writes it."""
        return self.moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def drive(self, process: Process[None]) -> None:
        """Runs a process until it ends, or waits for something that never comes."""
        for wake in process:
            if wake >= NEVER:
                break
            self.now = wake
        process.close()


class Pool:
    """Processes that run side by side. Those due at one instant go in the order of their asking."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._sleeping: list[tuple[int, int, Process[None]]] = []
        self._tickets = count()

    def __len__(self) -> int:
        return len(self._sleeping)

    def start(self, process: Process[None]) -> None:
        """Runs it as far as it goes without waiting."""
        if (wake := next(process, None)) is not None:
            heapq.heappush(self._sleeping, (wake, next(self._tickets), process))

    def advance(self) -> Process[None]:
        """Waits until the first of them is due, and resumes all that are."""
        yield self._sleeping[0][0]
        due = []
        while self._sleeping and self._sleeping[0][0] <= self._clock.now:
            due.append(heapq.heappop(self._sleeping)[2])
        for process in due:
            self.start(process)

    def stop(self) -> None:
        while self._sleeping:
            self._sleeping.pop()[2].close()
