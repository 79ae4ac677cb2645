"""The requests that an action yields for whatever lies outside the run, and the host that answers.

A host answers at once, and says how long the work takes. The action then sleeps for that long, so
the order of a run depends on the virtual clock alone.
"""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from tangle_lang.base.times import duration_text
from tangle_lang.base.values import Json
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.runtime.engine.context import ActionContext
from tangle_lang.runtime.engine.events import RunEvent
from tangle_lang.runtime.engine.inbox import Arrival
from tangle_lang.runtime.results import Call, Failure, Origin
from tangle_lang.runtime.scenario import Answer
from tangle_lang.semantic.tree import Action

_T = TypeVar("_T")


class Reply(NamedTuple):
    """How a call ends. With no `origin` the host has no answer, and a placeholder stands in."""

    origin: Origin | None = None
    output: Json = None
    error: Failure | None = None
    takes: int = 0
    cost: float | None = None
    """What the call cost in dollars. A failed one has no output to say so."""
    not_sent: str | None = None
    """Why a live run did not send the call."""

    @property
    def marks(self) -> dict[str, Json]:
        """Return the fields that a live run adds to the call's record."""
        if self.not_sent:
            return {"live": False, "notSent": self.not_sent}
        return {"live": True} if self.origin == "live" else {}


class Sleep(NamedTuple):
    """Resumes the action at a time on the virtual clock. The engine answers this one itself."""

    until: int


class Perform(NamedTuple):
    """Asks for the `Reply` to a call. `call.input` is its expanded config.

    A reply whose origin is `script` tells a `script.run` to run its code.
    """

    action: Action
    call: Call
    context: ActionContext
    time_limit: int | None = None


class Invoke(NamedTuple):
    """Asks for the `Reply` of a Hub tool, on behalf of a step, a decision's post or a script."""

    tool: str
    input: Json
    context: ActionContext
    id: CallId | None = None
    """The id under which it can be mocked. A script's calls are mocked only by tool."""
    as_app: bool = False
    connection: str | None = None
    line: int | None = None
    """For a script's call, its line in the expanded source."""


class UseState(NamedTuple):
    """Asks for the `Reply` to a script's call of `../state.mjs`."""

    operation: str
    """`get`, `getEntry`, `set`, `cas` or `delete`."""
    key: str
    arguments: list[Json]
    context: ActionContext
    line: int | None = None


class Fetch(NamedTuple):
    """Asks for the `Reply` to a script's `fetch`, with its `status`, `headers` and `body`."""

    method: str
    url: str
    headers: dict[str, str]
    body: str | None
    context: ActionContext
    line: int | None = None


class Ask(NamedTuple):
    """Asks for the `Answer` to a decision, or None if nobody gives one."""

    call: Call
    context: ActionContext


class Await(NamedTuple):
    """Asks for the next `Arrival` between now and `until`, or None if no event comes."""

    call: Call
    context: ActionContext
    until: int
    after: Arrival | None = None
    """The last event that this call has turned down."""


Request = Perform | Invoke | UseState | Fetch | Ask | Await
Process = Generator[Sleep | Request, Any, _T]
"""Yields requests, is sent their answers, and returns its result."""


@dataclass(slots=True)
class RequestAnswered(RunEvent):
    request: Request
    answer: Reply | Answer | Arrival | None


class Host:
    """The world outside a run. This base class has no answer to anything."""

    def perform(self, request: Perform) -> Reply:
        """Answer an action's request; by default, with an empty reply."""
        return Reply()

    def invoke(self, request: Invoke) -> Reply:
        """Answer a Hub tool call; by default, with an empty reply."""
        return Reply()

    def use_state(self, request: UseState) -> Reply:
        """Answer a script's operation on state; by default, with an empty reply."""
        return Reply()

    def fetch(self, request: Fetch) -> Reply:
        """Answer a script's HTTP request; by default, with an empty reply."""
        return Reply()

    def ask(self, request: Ask) -> Answer | None:
        """Return the answer to a decision; by default, None."""
        return None

    def receive(self, request: Await) -> Arrival | None:
        """Return the next event for a waiting step; by default, None."""
        return None


def answer(host: Host, request: Request) -> Any:
    """Put a request to a host, and let the run's listeners hear the answer."""
    given: Reply | Answer | Arrival | None
    match request:
        case Perform():
            given = host.perform(request)
        case Invoke():
            given = host.invoke(request)
        case UseState():
            given = host.use_state(request)
        case Fetch():
            given = host.fetch(request)
        case Ask():
            given = host.ask(request)
        case Await():
            given = host.receive(request)
    request.context.run.emit(RequestAnswered(request, given))
    return given


def timed_out(time_limit: int) -> Failure:
    """Build the failure for a step that exceeded its time limit."""
    return Failure("STEP_TIMEOUT", f"timed out after {duration_text(time_limit)}")
