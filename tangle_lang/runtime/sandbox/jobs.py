"""What the sandbox is asked to run, and how that ended."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

from tangle_lang.base.values import Json
from tangle_lang.runtime.results import Failure


class Job(NamedTuple):
    source: str
    timeout_ms: int
    hosts: Sequence[str] = ()
    """The hosts that the script can really reach."""
    seed: int = 0
    settings: dict[str, Json] = {}  # noqa: RUF012
    """The runner and the bundled modules read these."""
    tracks_lines: bool = False
    """Whether its ending lists the lines that ran."""


class ModuleCall(NamedTuple):
    """What a script asks of a bundled module or of `fetch`, such as `state.set`."""

    name: str
    arguments: list[Json]
    line: int | None = None


@dataclass
class ScriptEnding:
    """How a script ended, and what it left behind."""

    output: Json = None
    error: str | None = None
    line: int | None = None
    """The line of the source where the error arose."""
    timed_out: bool = False
    logs: bytes = b""
    floating: list[ModuleCall] = field(default_factory=list)
    """The calls that were still under way when the script returned."""
    lines: set[int] = field(default_factory=set)


Dialogue = Generator[ModuleCall, Json | Failure, ScriptEnding]
"""A running script. It waits at each call that it yields, until it is sent the result."""

Server = Callable[[str, list[Json]], Json]
"""Answers one request of a bundled module, or raises `Failure`."""


def limited(dialogue: Dialogue, most_calls: int, error: str) -> Dialogue:
    """Pass on a script's calls, and end it with an error if it makes too many."""
    with closing(dialogue):
        answer = None
        for _ in range(most_calls):
            try:
                call = dialogue.send(answer)
            except StopIteration as stop:
                ending: ScriptEnding = stop.value
                return ending
            answer = yield call
    return ScriptEnding(error=error)
