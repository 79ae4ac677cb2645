"""Runs processes on the virtual clock: several side by side, and the outermost against a host."""

import heapq
from contextlib import closing
from itertools import count

from tangle_lang.runtime.engine.clock import NEVER, Clock
from tangle_lang.runtime.engine.requests import Host, Process, Request, Sleep, answer
from tangle_lang.runtime.results import RunAbortedError


def drive(process: Process[None], host: Host, clock: Clock) -> None:
    """Run a process until it ends, or until it waits for something that never comes."""
    with closing(process):
        given = None
        while request := _resume(process, given):
            if not isinstance(request, Sleep):
                try:
                    given = answer(host, request)
                except RunAbortedError as error:
                    given = error
            elif request.until < NEVER:
                clock.now, given = request.until, None
            else:
                return


class Pool:
    """Processes that run side by side. Those due at once wake in the order that they slept."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._sleeping: list[tuple[int, int, Process[None]]] = []
        self._tickets = count()

    def __len__(self) -> int:
        return len(self._sleeping)

    def start(self, process: Process[None]) -> Process[None]:
        """Run a process until it sleeps or ends, and pass its other requests on."""
        given = None
        while request := _resume(process, given):
            if isinstance(request, Sleep):
                heapq.heappush(self._sleeping, (request.until, next(self._tickets), process))
                return
            try:
                given = yield request
            except RunAbortedError as error:
                given = error
            except GeneratorExit:
                process.close()
                raise

    def advance(self) -> Process[None]:
        """Sleep until the first process is due, and resume all that are."""
        yield Sleep(self._sleeping[0][0])
        due = sum(wake <= self._clock.now for wake, _, _ in self._sleeping)
        for _ in range(due):  # One that sleeps again goes behind these, as its ticket is later.
            yield from self.start(heapq.heappop(self._sleeping)[2])

    def finish(self) -> Process[None]:
        """Run until every process has ended."""
        while self._sleeping:
            yield from self.advance()

    def close(self) -> None:
        """Close every process that is still sleeping."""
        while self._sleeping:
            self._sleeping.pop()[2].close()


def _resume(process: Process[None], given: object) -> Sleep | Request | None:
    """Send a process its answer. If the host ended the run instead, raise that inside it."""
    try:
        return process.throw(given) if isinstance(given, RunAbortedError) else process.send(given)
    except StopIteration:
        return None
