"""What a run leaves behind. Times are milliseconds from its start."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tangle_lang.base.values import Json, compact_json
from tangle_lang.expressions.conditions import Condition
from tangle_lang.expressions.evaluator import MISSING
from tangle_lang.expressions.tree import Path
from tangle_lang.runtime.scenario import Delivery

RunStatus = Literal["succeeded", "failed", "waiting", "not_triggered"]
StepStatus = Literal["succeeded", "failed", "skipped", "waiting", "cancelled", "pending"]
EdgeState = Literal["pending", "satisfied", "dead", "failed"]

_LONGEST_VALUE = 120


class Failure(Exception):  # noqa: N818  (it is also a record)
    """Why a call, a step or a run failed."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message

    @property
    def as_output(self) -> Json:
        return {"status": "failed", "error": self.message}


class ScriptsUnavailableError(Exception):
    """No script can run on this machine. It is no fault of the workflow, so nothing absorbs it."""


class Verdict(NamedTuple):
    """A condition that was judged, with the value that each of its paths had."""

    holds: bool
    condition: Condition
    readings: list[tuple[Path, Json]]

    def __str__(self) -> str:
        values = dict.fromkeys(f"{path} is {brief(value)}" for path, value in self.readings)
        return f"`{self.condition}` is {str(self.holds).lower()} ({'; '.join(values)})"


class Reason(NamedTuple):
    """A sentence that is put together only if someone reads it."""

    text: str
    verdict: Verdict | None = None

    def __str__(self) -> str:
        return f"{self.text}: {self.verdict}" if self.verdict else self.text


@dataclass(slots=True)
class Call:
    """One attempt, child, fallback or pause."""

    key: str
    """The name that a mock would give it: `post`, `fan.1` or `post.onError`."""
    kind: str
    input: Json
    at: int
    attempt: int = 1
    status: StepStatus = "waiting"
    output: Json = None
    error: str | None = None
    placeholder: bool = False
    details: dict[str, Json] = field(default_factory=dict)
    """What only some kinds have, such as a script's `logs` or a notify's `request`."""
    child: "Run | None" = None


@dataclass(slots=True)
class Visit:
    """One turn of one step. A skip is one too."""

    step: str
    kind: str
    at: int
    status: StepStatus = "waiting"
    ended: int | None = None
    output: Json = None
    calls: list[Call] = field(default_factory=list)
    skipped_because: list[Reason] = field(default_factory=list)
    missed: list[Path] = field(default_factory=list)
    """The paths that read nothing, in its `if`, its config and the guards that leave it."""
    notes: list[str] = field(default_factory=list)


@dataclass(slots=True)
class StepResult:
    status: StepStatus = "pending"
    output: Json = None
    visits: int = 0
    """How often it ran, without skips."""
    calls: list[Call] = field(default_factory=list)


class Crossing(NamedTuple):
    """How an edge settled, once."""

    source: str
    target: str
    position: int
    """In the target's `needs`."""
    state: EdgeState
    guard: bool | None
    """None if it has no guard, or that was not read."""


@dataclass(slots=True)
class Run:
    run_id: str
    trigger: Delivery
    steps: dict[str, StepResult]
    status: RunStatus = "waiting"
    error: Failure | None = None
    elapsed: int = 0
    timeline: list[Visit] = field(default_factory=list)
    crossings: list[Crossing] = field(default_factory=list)
    verdicts: set[tuple[str, int | None, bool]] = field(default_factory=set)
    """How each `if` came out, by step and branch or item."""
    history: dict[str, list[Json]] = field(default_factory=dict)
    state: dict[str, Json] = field(default_factory=dict)
    snapshots: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def brief(value: Json) -> str:
    """A value as short JSON. The end of a text stays, since that is where a verdict stands."""
    if value is MISSING:
        return "missing"
    text, half = compact_json(value), _LONGEST_VALUE // 2
    return text if len(text) <= _LONGEST_VALUE else f"{text[:half]}...{text[-half:]}"
