"""What the sandbox is asked to run, and how that ended."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tangle_lang.base.values import Json


class Job(NamedTuple):
    source: str
    timeout_ms: int
    hosts: Sequence[str] = ()
    """The hosts that the script can really reach."""
    seed: int = 0
    settings: dict[str, Json] = {}  # noqa: RUF012
    """The runner and the bundled modules read these."""
    declared_hosts: Sequence[str] = ()
    """The hosts that the platform would let it reach."""


@dataclass
class Ending:
    output: Json = None
    error: str | None = None
    line: int | None = None
    """The line of the source where the error arose."""
    timed_out: bool = False
    logs: bytes = b""
    refused_hosts: list[str] = field(default_factory=list)
    """The hosts for which `fetch` was answered with 403."""


Server = Callable[[str, list[Json]], Json]
"""Answers one request of a bundled module, or raises `Failure`."""
