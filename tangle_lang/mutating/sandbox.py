"""Runs scripts for mutants: notes the lines that ran, and cuts off a script that does not end."""

from collections import defaultdict
from contextlib import closing
from time import monotonic

from tangle_lang.base.values import Json
from tangle_lang.runtime.results import Failure
from tangle_lang.runtime.sandbox.caching import DialogueCache
from tangle_lang.runtime.sandbox.jobs import Dialogue, Job, ScriptEnding
from tangle_lang.runtime.sandbox.lines import marked_lines
from tangle_lang.runtime.sandbox.process import converse
from tangle_lang.runtime.sandbox.protocol import MAX_NOTED

_LEAST_SECONDS = 3
_LEAST_CALLS = 10_000
_SLACK = 10
"""How many times the slowest unchanged script's time, or its calls, a mutant's may take."""


class WatchedSandbox:
    """A sandbox that learns what is usual until `enforce` is called.

    From then on, a script that far outlasts the usual times out early, and the case judges that.
    """

    def __init__(self) -> None:
        self.timeouts = 0
        """How many calls have timed out since `enforce`."""
        self._lines: dict[str, set[int]] = defaultdict(set)
        self._cache = DialogueCache(self._run)
        self._is_enforcing = False
        self._slowest = 0.0
        self._most_calls = 0

    def take_lines(self) -> dict[str, set[int]]:
        """Return the lines that have run since the last call, by the expanded source."""
        lines, self._lines = self._lines, defaultdict(set)
        return dict(lines)

    def enforce(self) -> None:
        """Start applying the time and call limits learnt from the unmutated runs."""
        self._is_enforcing = True

    def converse(self, job: Job) -> Dialogue:
        """Run a script, recording the lines it covers, or counting timeouts once enforcing."""
        if self._is_enforcing:
            ending = yield from self._cache.converse(job)
            self.timeouts += ending.timed_out
            return ending
        lines = marked_lines(job.source)  # Any may have run, unless the script ends and says which.
        try:
            ending = yield from self._cache.converse(job._replace(tracks_lines=True))
            if not ending.timed_out and len(ending.lines) < MAX_NOTED:
                lines = ending.lines
        finally:
            self._lines[job.source] |= lines
        return ending

    def _run(self, job: Job) -> Dialogue:
        """Run a script, measuring its time and calls, or limiting them once enforcing."""
        if self._is_enforcing:
            seconds = max(_LEAST_SECONDS, _SLACK * self._slowest)
            job = job._replace(timeout_ms=min(job.timeout_ms, int(seconds * 1000)))
        started, calls = monotonic(), 0
        answer: Json | Failure = None
        with closing(converse(job)) as dialogue:
            while not self._is_enforcing or calls <= max(_LEAST_CALLS, _SLACK * self._most_calls):
                try:
                    call = dialogue.send(answer)
                except StopIteration as stop:
                    self._learn(monotonic() - started, calls)
                    ending: ScriptEnding = stop.value
                    return ending
                calls += 1
                answer = yield call
        return ScriptEnding(timed_out=True)

    def _learn(self, seconds: float, calls: int) -> None:
        """Track the longest script time and the most calls, until limits are enforced."""
        if not self._is_enforcing:
            self._slowest = max(self._slowest, seconds)
            self._most_calls = max(self._most_calls, calls)
