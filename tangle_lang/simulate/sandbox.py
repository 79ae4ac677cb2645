"""Runs scripts for trials, and plays a dialogue that it has seen before from memory."""

import json
import re
from contextlib import closing

from tangle_lang.base.values import Json
from tangle_lang.runtime.results import Failure
from tangle_lang.runtime.sandbox.jobs import Dialogue, Ending, Job, ModuleCall
from tangle_lang.runtime.sandbox.process import converse
from tangle_lang.scripts.analysis import analyze_script

MOST_SECONDS = 5
"""The real time that one call of a script gets, whatever its `timeoutMs`."""

_WORK_OF_A_WORKER = 6
_READS_THE_CLOCK = re.compile("Date|Intl|performance")
_IS_RANDOM = re.compile("(?i)random")


class _Moment:
    """What a script does next, and where each answer to that has led."""

    def __init__(self, move: ModuleCall | Ending) -> None:
        self.move = move
        self.after: dict[str, _Moment] = {}


class CachingSandbox:
    """Most trials differ in data that a given script never sees, so its dialogue repeats."""

    def __init__(self) -> None:
        self.work = 0
        """The cost of the scripts that really ran, in calls of a plain one."""
        self._starts: dict[str, _Moment] = {}
        self._too_slow: set[str] = set()

    def converse(self, job: Job) -> Dialogue:
        if job.source in self._too_slow:
            return Ending(timed_out=True)
        job = job._replace(timeout_ms=MOST_SECONDS * 1000, tracks_lines=True)
        known, key = self._starts, _key_of(job)
        with closing(converse(job)) as real:  # It starts no process until it is first asked.
            unsent: list[Json | Failure] = [None]
            while True:
                if key not in known:
                    known[key] = _Moment(_catch_up(real, unsent))
                    self._note(job, known[key].move)
                moment = known[key]
                if isinstance(moment.move, Ending):
                    return moment.move
                unsent.append(answer := (yield moment.move))
                known, key = moment.after, _text_of(answer)

    def _note(self, job: Job, move: ModuleCall | Ending) -> None:
        if isinstance(move, Ending):
            self.work += 1 if analyze_script(job.source).is_plain else _WORK_OF_A_WORKER
            if move.timed_out:
                self._too_slow.add(job.source)


def _catch_up(real: Dialogue, unsent: list[Json | Failure]) -> ModuleCall | Ending:
    """Send a script the answers that were given from memory, and return its next move."""
    try:
        moves = [real.send(answer) for answer in unsent]
    except StopIteration as stop:
        ending: Ending = stop.value
        return ending
    unsent.clear()
    return moves[-1]


def _key_of(job: Job) -> str:
    settings = job.settings if _READS_THE_CLOCK.search(job.source) else job.settings | {"now": 0}
    return json.dumps([job.source, settings, _IS_RANDOM.search(job.source) and job.seed])


def _text_of(answer: Json | Failure) -> str:
    return f"{answer.code}: {answer}" if isinstance(answer, Failure) else json.dumps(answer)
