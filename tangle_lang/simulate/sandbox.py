"""Runs scripts for trials, and plays a dialogue that it has seen before from memory."""

from tangle_lang.runtime.sandbox.caching import DialogueCache
from tangle_lang.runtime.sandbox.jobs import Dialogue, Job, ScriptEnding, limited
from tangle_lang.runtime.sandbox.process import converse
from tangle_lang.scripts.analysis import analyze_script

MOST_SECONDS = 5
"""The real time that one call of a script gets, whatever its `timeoutMs`."""

MOST_CALLS = 500
ENDLESS = "the made-up replies never let it end"

_WORK_OF_A_WORKER = 6


class CachingSandbox:
    """A sandbox that replays a script's dialogue from memory when it can.

    Most trials differ in data that a given script never sees, so its dialogue repeats.
    """

    def __init__(self) -> None:
        self.work = 0
        """The cost of the scripts that really ran, in calls of a plain one."""
        self._cache = DialogueCache(self._run)
        self._too_slow: set[str] = set()

    def converse(self, job: Job) -> Dialogue:
        """Run a script, yielding its calls and taking their answers, from the cache if possible."""
        if job.source in self._too_slow:
            return ScriptEnding(timed_out=True)
        settings = job.settings | {"skippableMs": job.timeout_ms}
        job = job._replace(timeout_ms=MOST_SECONDS * 1000, tracks_lines=True, settings=settings)
        return (yield from limited(self._cache.converse(job), MOST_CALLS, ENDLESS))

    def _run(self, job: Job) -> Dialogue:
        """Run a script, counting its work and remembering it if it times out."""
        ending = yield from converse(job)
        self.work += 1 if analyze_script(job.source).is_plain else _WORK_OF_A_WORKER
        if ending.timed_out:
            self._too_slow.add(job.source)
        return ending
