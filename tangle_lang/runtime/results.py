"""What a run leaves behind. Times are milliseconds from the start of the first run."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal, NamedTuple

from tangle_lang.base.redaction import redact
from tangle_lang.base.times import duration_text
from tangle_lang.base.values import Json, compact_json
from tangle_lang.expressions.conditions import Comparison, Condition, negation
from tangle_lang.expressions.evaluator import MISSING
from tangle_lang.expressions.tree import Expression, Path
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.runtime.scenario import Delivery

RunStatus = Literal["succeeded", "failed", "waiting", "not_triggered"]
StepStatus = Literal["succeeded", "failed", "skipped", "waiting", "cancelled", "pending"]
EdgeState = Literal["pending", "satisfied", "dead", "failed"]
Origin = Literal["mock", "placeholder", "script", "child", "live"]

_LONGEST_VALUE = 120
_AROUND_A_MATCH = 40


class Failure(Exception):  # noqa: N818  (it is also a record)
    """Why a call, a step or a run failed."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message

    @property
    def as_output(self) -> Json:
        """Return the failure as the output of a failed step."""
        return {"status": "failed", "error": self.message}


class RunAbortedError(Exception):
    """Fails the whole run at once. No `retry`, `onError` or edge can absorb it."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.failure = Failure(code, message)


class WholeRunAbortedError(RunAbortedError):
    """Also fails the runs above, if it is raised in a child."""


class ScriptsUnavailableError(Exception):
    """No script can run on this machine. It is no fault of the workflow, so nothing absorbs it."""


class Clause(NamedTuple):
    """A comparison that was judged, with the value that its path had."""

    comparison: Comparison
    found: Json
    is_negated: bool = False

    @property
    def holds(self) -> bool:
        """Tell whether the clause is true of the value found, allowing for negation."""
        return self.comparison.holds_for(self.found) != self.is_negated

    @property
    def condition(self) -> Condition:
        """Return the clause's comparison, negated if the clause is."""
        return negation(self.comparison) if self.is_negated else self.comparison

    @property
    def matched(self) -> str | None:
        """Return the words that `contains` found in a text, with those around them."""
        _, op, words = self.comparison
        is_search = op == "contains" and isinstance(self.found, str)
        if is_search and self.comparison.holds_for(self.found):
            return _excerpt(self.found, words)
        return None

    def __str__(self) -> str:
        matched = self.matched
        value = f"says {compact_json(matched)}" if matched else f"is {brief(self.found)}"
        return f"`{self.condition}` is {str(self.holds).lower()} ({self.comparison.path} {value})"


class Verdict(NamedTuple):
    """A condition that was judged, with the value that each of its paths had."""

    holds: bool
    condition: Condition
    readings: list[tuple[Path, Json]]

    @property
    def deciding(self) -> list[Clause]:
        """List the clauses that decide the verdict: the first that does so alone, or else all."""
        return _decide(self.condition, dict(self.readings), is_negated=False)[1]

    def __str__(self) -> str:
        return ", and ".join(dict.fromkeys(map(str, self.deciding)))


def _decide(
    condition: Condition, values: dict[Path, Json], is_negated: bool
) -> tuple[bool, list[Clause]]:
    """Tell whether a condition holds once it is negated or not, and the clauses that say so."""
    if isinstance(condition, Comparison):
        clause = Clause(condition, values[condition.path], is_negated)
        return clause.holds, [clause]
    if condition.combinator == "not":
        return _decide(condition.conditions[0], values, not is_negated)
    settling = (condition.combinator == "any") != is_negated
    parts = [_decide(part, values, is_negated) for part in condition.conditions]
    every = [clause for _, clauses in parts for clause in clauses]
    return next((part for part in parts if part[0] == settling), (not settling, every))


class Reason(NamedTuple):
    """Why a step was skipped. The sentence is put together only if someone reads it."""

    text: str
    verdict: Verdict | None = None

    def __str__(self) -> str:
        return f"{self.text}: {self.verdict}" if self.verdict else self.text


@dataclass(slots=True)
class Call:
    """One attempt, branch, item, fallback or pause."""

    id: CallId
    kind: str
    input: Json
    at: int
    attempt: int = 1
    status: StepStatus = "waiting"
    output: Json = None
    error: str | None = None
    origin: Origin | None = None
    """Where its result came from. Timers, answers and delivered events have no origin."""
    cost: float | None = None
    """What it cost in dollars, if that is known."""
    details: dict[str, Json] = field(default_factory=dict)
    """What only some kinds have, such as a script's `logs` or a notify's `request`."""
    child: "Run | None" = None
    lacks_a_reply: bool = False
    """Whether a placeholder answered one of a script's Hub calls."""


class Miss(NamedTuple):
    """A path that read nothing, and had no `default` to fall back on."""

    reader: CallId
    """The action whose `if`, config or outgoing guard holds the path."""
    path: Path
    source: CallId | None = None
    """The successful call whose output the path reads, if there is one."""
    origin: Origin | None = None
    """Where that output came from."""

    @property
    def step(self) -> str:
        """Return the id of the step whose path read nothing."""
        return self.reader.step


@dataclass(slots=True)
class Visit:
    """One turn of one step. A skip is a visit too."""

    step: str
    kind: str
    at: int
    round: int | None = None
    """For the head of a loop, the round that this visit starts, counted from 1."""
    status: StepStatus = "waiting"
    ended: int | None = None
    output: Json = None
    calls: list[Call] = field(default_factory=list)
    skipped_because: list[Reason] = field(default_factory=list)
    misses: list[Miss] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    values: list[tuple[CallId, Expression, Json]] = field(default_factory=list)
    """What each `${…}` of its actions gave."""
    verdicts: list[tuple[CallId, Verdict]] = field(default_factory=list)
    """How each of its `if`s came out, and each guard on an edge that leaves it."""
    state: Mapping[str, Json] | None = None
    """The workflow's state when the visit ended."""

    @property
    def ran(self) -> bool:
        """Tell whether the step was neither skipped nor cancelled before its first call."""
        return self.status != "skipped" and (self.status != "cancelled" or bool(self.calls))


@dataclass(slots=True)
class StepResult:
    """All the visits of one step."""

    timeline: list[Visit] = field(default_factory=list)

    @property
    def status(self) -> StepStatus:
        """Return the status of the step's last visit, or `pending` if it has none."""
        return self.timeline[-1].status if self.timeline else "pending"

    @property
    def output(self) -> Json:
        """Return the output of the step's last visit, or None."""
        return self.timeline[-1].output if self.timeline else None

    @property
    def visits(self) -> int:
        """Count the times that the step ran. Skips do not count."""
        return sum(visit.ran for visit in self.timeline)

    @property
    def calls(self) -> list[Call]:
        """List the calls of all the step's visits."""
        return [call for visit in self.timeline for call in visit.calls]


class Transition(NamedTuple):
    """How an edge settled, once."""

    source: str
    target: str
    position: int
    """The edge's place in the target's `needs`."""
    state: EdgeState
    guard: bool | None
    """Whether its guard held. It is None if there is no guard, or the guard was not read."""


class EventResult(NamedTuple):
    """What became of one of a scenario's events."""

    delivery: Delivery
    taken_by: str | None
    """The step that took it."""
    reason: str | None = None
    """Why no step took it."""
    starts_run: bool = False
    """Whether it then fires a trigger, so that the platform would start another run."""
    is_played: bool = False
    """Whether the scenario asks for that run."""

    def __str__(self) -> str:
        event = f"{self.delivery} at {duration_text(self.delivery.at)}"
        if self.taken_by:
            return f"{event} was taken by `{self.taken_by}`"
        starts = "started" if self.is_played else "would start"
        another = f"; it fires a trigger, so it {starts} another run" if self.starts_run else ""
        return f"{event} was not taken: {self.reason}{another}"


class MockKey(NamedTuple):
    """Names one list of a scenario's mocks or answers."""

    table: Literal["mocks", "hub", "fetch", "answers"]
    key: str
    workflow: str | None = None
    """The id of the child that the list belongs to. The `hub` table belongs to none."""


class Turn(NamedTuple):
    """Something that one of several overlapping runs did."""

    at: int
    run: int
    """The run's number. The first is 1, and those of `meanwhile` follow as they are written."""
    text: str


@dataclass(slots=True)
class Run:
    run_id: str
    workflow_id: str
    trigger: Delivery
    steps: dict[str, StepResult]
    status: RunStatus = "waiting"
    error: Failure | None = None
    failed_step: str | None = None
    """The step at which the run failed. One that has spent its visits has no failed visit."""
    elapsed: int = 0
    timeline: list[Visit] = field(default_factory=list)
    transitions: list[Transition] = field(default_factory=list)
    verdicts: set[tuple[str, int | None, bool]] = field(default_factory=set)
    """How each `if` came out, by step and by branch or item."""
    history: dict[str, list[Json]] = field(default_factory=dict)
    state_before: Mapping[str, Json] = field(default_factory=dict)
    state: dict[str, Json] = field(default_factory=dict)
    snapshots: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    cost: Decimal = Decimal(0)
    """The dollars that its calls have cost. A child's run has its own sum."""
    events: list[EventResult] = field(default_factory=list)
    """The scenario's events, in their written order. Only the outermost run has them."""
    used_mocks: Counter[MockKey] = field(default_factory=Counter)
    """How many entries each list has served. Only the outermost run has the counts."""
    started: int = 0
    meanwhile: "list[Run]" = field(default_factory=list)
    """The runs that shared its clock and store. Only the first run has them."""
    turns: list[Turn] = field(default_factory=list)
    """What it and those runs did, in order."""

    @property
    def misses(self) -> list[Miss]:
        """List every read in the run that found no value."""
        return [miss for visit in self.timeline for miss in visit.misses]

    @property
    def with_meanwhile(self) -> "list[Run]":
        """List this run and the runs that overlapped it."""
        return [self, *self.meanwhile]

    def walk(self) -> "Iterator[Run]":
        """Yield this run and the runs of all the workflows below it."""
        yield self
        for visit in self.timeline:
            for call in visit.calls:
                yield from call.child.walk() if call.child else ()


def brief(value: Json) -> str:
    """Write a value as short JSON. It keeps the end of a text, where an agent's verdict is."""
    if value is MISSING:
        return "missing"
    text, half = compact_json(value), _LONGEST_VALUE // 2
    if len(text) <= _LONGEST_VALUE:
        return text
    # A word that is cut in two could be a credential that nothing would recognise any more.
    head, tail = re.sub(r'[^\s"]*$', "", text[:half]), re.sub(r'^[^\s"]*', "", text[-half:])
    return f"{head}...{tail}"


def _excerpt(text: str, words: str) -> str:
    """Cut a text down to the first place that has some words, without cutting a word in two."""
    start = text.index(words)
    end, text = start + len(words), redact(text)
    head, tail = text[:start], text[end:]
    if len(head) > _AROUND_A_MATCH:
        head = "..." + re.sub(r"^\S*", "", head[-_AROUND_A_MATCH:])
    if len(tail) > _AROUND_A_MATCH:
        tail = re.sub(r"\S*\Z", "", tail[:_AROUND_A_MATCH]) + "..."
    if "..." in (head, tail):  # The match is inside a long word, which may be a credential.
        head, tail = re.sub(r"\S+\Z", "...", head), re.sub(r"^\S+", "...", tail)
    return head + text[start:end] + tail


def dollars(amount: Decimal | float) -> str:
    """Write an amount in cents, or with as many as six decimals if it needs them."""
    whole, _, fraction = f"{amount:.6f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"
