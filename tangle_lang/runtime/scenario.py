"""What a run is given besides its program. Times are milliseconds."""

from collections.abc import Callable, Generator, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

from tangle_lang.base.values import Json
from tangle_lang.catalog.conduct import Declaration
from tangle_lang.catalog.hub import BUILTIN, Catalog
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.semantic.tree import Program


class Delivery(NamedTuple):
    """A trigger, or an event that arrives later."""

    kind: Literal["provider_event", "webhook", "schedule", "parent", "manual", "line"]
    body: Json = None
    provider: str | None = None
    event: str | None = None
    at: int = 0

    @property
    def as_trigger(self) -> Json:
        """Return the value of the root `trigger` for this delivery."""
        if self.kind == "provider_event":
            return {"payload": self.body, "event": self.event, "provider": self.provider}
        return self.body

    @property
    def passes_triggers_by(self) -> bool:
        """Tell whether it starts a run whatever the workflow's triggers and their filters are."""
        return self.kind in ("parent", "manual")

    def __str__(self) -> str:
        names = {"webhook": "a webhook", "schedule": "the schedule", "line": "a text on the line"}
        names |= {"parent": "a parent's call", "manual": "a manual run"}
        return names.get(self.kind) or f"{self.provider}'s `{self.event}` event"


class Mock(NamedTuple):
    """How one call ends. With neither an output nor an error, it only takes time."""

    has_output: bool = False
    output: Json = None
    error: str | None = None
    takes: int = 0
    code: str | None = None
    """The code of the error, if it is not `STEP_FAILED`."""
    cost: float | None = None
    """What a call that fails has cost, in dollars."""
    request: Json = None
    """What the call asked when it was recorded."""


class Answer(NamedTuple):
    """An answer to a decision. With no choice, nobody answers."""

    choice: str | None = None
    note: str | None = None
    after: int = 0


class SigningKey(NamedTuple):
    value: str
    previous: str | None = None
    rotated_at: datetime | None = None


class Fixtures(NamedTuple):
    """The part of a scenario that belongs to one workflow."""

    mocks: Mapping[str, Sequence[Mock]] = {}
    answers: Mapping[str, Sequence[Answer]] = {}
    state: Mapping[str, Json] = {}
    snapshots: Mapping[str, str] = {}


class Child(NamedTuple):
    """A workflow that `workflow.run` can start."""

    program: Program
    fixtures: Fixtures = Fixtures()
    is_root: bool = False
    """Whether this id names the workflow that the scenario is for."""


class Scenario(NamedTuple):
    now: datetime
    trigger: Delivery
    fixtures: Fixtures = Fixtures()
    events: Sequence[Delivery] = ()
    hub: Mapping[str, Sequence[Mock]] = {}
    children: Mapping[str, Child] = {}
    signing_keys: Mapping[str, SigningKey] = {}
    run_id: str | None = None
    fetch: Mapping[str, Sequence[Mock]] = {}
    """By URL pattern. An output has `status`, `headers` and `body`."""
    meanwhile: "Sequence[Overlap]" = ()
    is_trigger_made_up: bool = False
    is_made_up: bool = False
    """Whether a program made up all of it, its answers too."""


class Overlap(NamedTuple):
    """A delivery that starts another run of the workflow, unless a parked step takes it."""

    scenario: Scenario
    """Its trigger's `at` says when it arrives, and its events count from then."""
    event: int | None = None
    """If the delivery is one of the first scenario's `events`, its index there."""


class Options(NamedTuple):
    catalog: Catalog = BUILTIN
    effects: Sequence[Declaration] = ()
    allow_egress: bool = False
    is_mutating: bool = False
    """Whether the run serves `test --mutate`, so that nothing it sends can be trusted."""
    fill_placeholder: Callable[[Program, CallId, Json], Json] | None = None
    """Adds to a call's plain placeholder the fields that the workflow reads from it."""
    sandbox: Callable[[Any], Generator[Any, Any, Any]] | None = None
    """Runs each script, in place of `sandbox.process.converse`."""
