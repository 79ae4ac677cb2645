"""The server's one loop. It takes the client's messages first, and does other work in the pauses.

All state belongs to this loop's thread. Other threads only `post` what they have for it.
"""

import logging
from collections import deque
from collections.abc import Callable
from queue import Empty, SimpleQueue
from time import monotonic

Job = Callable[[], object]
log = logging.getLogger("tangle_lsp")


class Loop:
    def __init__(self) -> None:
        self._posted: SimpleQueue[tuple[Job, ...]] = SimpleQueue()
        self._ready: deque[Job] = deque()
        self._due: dict[Job, float] = {}

    def post(self, *jobs: Job) -> None:
        """Run jobs in a row, after those that were posted before. Any thread may call this."""
        if jobs:
            self._posted.put(jobs)

    def after(self, seconds: float, job: Job) -> None:
        """Run a job once the time has passed and no message waits. A later call moves it."""
        self._due[job] = monotonic() + seconds

    def run(self) -> None:
        """Run jobs until one raises `SystemExit`."""
        while True:
            try:
                self._next()()
            except BrokenPipeError:
                return
            except Exception:
                log.exception("a job failed")

    def _next(self) -> Job:
        """Wait for the next posted or timed job, and return it."""
        if not self._ready:
            self._ready += self._wait()
        return self._ready.popleft()

    def _wait(self) -> tuple[Job, ...]:
        """Wait until jobs are posted or one is due, and return them."""
        if not self._due:
            return self._posted.get()
        job = min(self._due, key=self._due.__getitem__)
        try:
            return self._posted.get(timeout=max(0, self._due[job] - monotonic()))
        except Empty:
            del self._due[job]
            return (job,)
