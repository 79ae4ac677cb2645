"""The server's one loop. It takes the client's messages first, and does other work in the pauses.

All state belongs to this loop's thread. Other threads only `post` what they have for it.
"""

import logging
from collections.abc import Callable
from queue import Empty, SimpleQueue
from time import monotonic

Job = Callable[[], object]
log = logging.getLogger("tangle_lsp")


class Loop:
    def __init__(self) -> None:
        self._posted: SimpleQueue[Job] = SimpleQueue()
        self._due: dict[Job, float] = {}

    def post(self, job: Job) -> None:
        """Run a job after those that were posted before it. Any thread may call this."""
        self._posted.put(job)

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
        if not self._due:
            return self._posted.get()
        job = min(self._due, key=self._due.__getitem__)
        try:
            return self._posted.get(timeout=max(0, self._due[job] - monotonic()))
        except Empty:
            del self._due[job]
            return job
