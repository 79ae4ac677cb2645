"""Plays a script's dialogue from memory, if it has been seen before."""

import json
import re
from collections.abc import Callable
from contextlib import closing

from tangle_lang.base.values import Json
from tangle_lang.runtime.results import Failure
from tangle_lang.runtime.sandbox.jobs import Dialogue, Job, ModuleCall, ScriptEnding

_READS_THE_CLOCK = re.compile("Date|Intl|performance")
_IS_RANDOM = re.compile("(?i)random")


class _Moment:
    """A node in the tree of cached dialogues: a script's next move, and where each answer led."""

    def __init__(self, move: ModuleCall | ScriptEnding) -> None:
        self.move = move
        self.after: dict[str, _Moment] = {}


class DialogueCache:
    """The dialogues seen so far. `run` really runs a script when it leaves the known ones."""

    def __init__(self, run: Callable[[Job], Dialogue]) -> None:
        self._run = run
        self._starts: dict[str, _Moment] = {}

    def converse(self, job: Job) -> Dialogue:
        """Play a script's dialogue from the cache, and run the script only for what is
        not in it.
        """
        known, key = self._starts, _key_of(job)
        with closing(self._run(job)) as real:  # It starts no process until it is first asked.
            unsent: list[Json | Failure] = [None]
            while True:
                if key not in known:
                    known[key] = _Moment(_catch_up(real, unsent))
                moment = known[key]
                if isinstance(moment.move, ScriptEnding):
                    return moment.move
                unsent.append(answer := (yield moment.move))
                known, key = moment.after, _text_of(answer)


def _catch_up(real: Dialogue, unsent: list[Json | Failure]) -> ModuleCall | ScriptEnding:
    """Send a script the answers that were given from memory, and return its next move."""
    try:
        moves = [real.send(answer) for answer in unsent]
    except StopIteration as stop:
        ending: ScriptEnding = stop.value
        return ending
    unsent.clear()
    return moves[-1]


def _key_of(job: Job) -> str:
    """Build a script job's cache key, with the time and seed only if the script uses them."""
    settings = job.settings if _READS_THE_CLOCK.search(job.source) else job.settings | {"now": 0}
    seed = _IS_RANDOM.search(job.source) and job.seed
    return json.dumps([job.source, job.timeout_ms, job.hosts, settings, seed])


def _text_of(answer: Json | Failure) -> str:
    """Serialise a failure or a JSON answer as text."""
    return f"{answer.code}: {answer}" if isinstance(answer, Failure) else json.dumps(answer)
