"""Answers requests from a scenario. This is the one place where mocks are used."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from tangle_lang.base.patterns import matches_wildcard
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.runtime.engine.context import RunContext
from tangle_lang.runtime.engine.inbox import Arrival
from tangle_lang.runtime.engine.requests import (
    Ask,
    Await,
    Fetch,
    Host,
    Invoke,
    Perform,
    Reply,
    UseState,
)
from tangle_lang.runtime.hosts.recorded_requests import check_request, check_script_tool
from tangle_lang.runtime.results import Failure, MockKey
from tangle_lang.runtime.scenario import Answer, Mock
from tangle_lang.semantic.tree import ScriptRun

_T = TypeVar("_T")


class ScenarioHost(Host):
    """A host that answers from mocks.

    Scripts with no mock really run. Whatever else a run's scenario lacks goes to `fallback`.
    """

    def __init__(self, fallback: Host) -> None:
        self._fallback = fallback

    def perform(self, request: Perform) -> Reply:
        """Answer an action from its mock, or else let its script run or ask the fallback."""
        mock = _step_mock(request.call.id, request.context.run)
        check_request(mock, request)
        if isinstance(request.action, ScriptRun):
            return _reply(mock, lambda: Reply("script"))
        return _reply(mock, lambda: self._fallback.perform(request))

    def invoke(self, request: Invoke) -> Reply:
        """Answer a tool call from the step's or the tool's mock, or else ask the fallback."""
        run = request.context.run
        own = request.id and _step_mock(request.id, run)
        mock = own or _next(run.scenario.hub, MockKey("hub", request.tool), run)
        check_request(mock, request)
        if not (mock or request.id):
            check_script_tool(request)
        return _reply(mock, lambda: self._fallback.invoke(request))

    def use_state(self, request: UseState) -> Reply:
        """Apply a script's operation to the run's state store, and reply with the result."""
        store = request.context.run.store
        try:
            return Reply("script", store.apply(request.operation, request.key, request.arguments))
        except Failure as failure:
            return Reply("script", error=failure)

    def fetch(self, request: Fetch) -> Reply:
        """Answer a `fetch` from the mock with the longest URL pattern that fits."""
        run = request.context.run
        fitting = (each for each in run.scenario.fetch if _fits(each, request))
        key = MockKey("fetch", max(fitting, key=len, default=""))
        return _reply(_next(run.scenario.fetch, key, run), lambda: self._fallback.fetch(request))

    def ask(self, request: Ask) -> Answer | None:
        """Return a decision's next answer from the scenario, or defer to events or fallback."""
        run, config = request.context.run, request.call.input
        key = MockKey("answers", request.call.id.step, run.child_id)
        if answer := _next(run.fixtures.answers, key, run):
            return answer
        events_may_answer = run.inbox and ("resolve" in config or "line" in config)
        return None if events_may_answer else self._fallback.ask(request)

    def receive(self, request: Await) -> Arrival | None:
        """Return the next free event in the run's inbox, or else ask the fallback host."""
        run = request.context.run
        arrival = run.inbox.next_free(run.clock.now, request.until, request.after)
        return arrival or self._fallback.receive(request)


def _fits(pattern: str, request: Fetch) -> bool:
    """Tell whether a mock's URL pattern fits a request.

    A pattern may begin with a method. One that has no query fits a URL with any.
    """
    method, _, wanted = pattern.rpartition(" ")
    address = request.url.partition("?")[0]
    urls = request.url, address, address.removesuffix("/")
    return method in ("", request.method) and any(matches_wildcard(url, wanted) for url in urls)


def _step_mock(call_id: CallId, run: RunContext) -> Mock | None:
    """Take the next mock for a call, or return None if it has none."""
    keys = (MockKey("mocks", str(each), run.child_id) for each in call_id.mock_ids)
    return next(filter(None, (_next(run.fixtures.mocks, key, run) for key in keys)), None)


def _next(table: Mapping[str, Sequence[_T]], key: MockKey, run: RunContext) -> _T | None:
    """Use up and return the next entry of a list of mocks or answers. The last one repeats."""
    if not (entries := table.get(key.key)):
        return None
    run.used_mocks[key] += 1
    return entries[min(run.used_mocks[key], len(entries)) - 1]


def _reply(mock: Mock | None, unmocked: Callable[[], Reply]) -> Reply:
    """Convert a mock to a reply, using the unmocked reply if it gives no output or error."""
    if mock is None:
        return unmocked()
    if mock.error is not None:
        error = Failure(mock.code or "STEP_FAILED", mock.error)
        return Reply("mock", error=error, takes=mock.takes, cost=mock.cost)
    if mock.has_output:
        return Reply("mock", mock.output, takes=mock.takes)
    reply = unmocked()
    return reply._replace(takes=mock.takes + reply.takes)
