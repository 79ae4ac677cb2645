"""Answers requests from a scenario. This is the one place where mocks are used."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from tangle_lang.runtime.call_ids import CallId
from tangle_lang.runtime.engine.context import RunContext
from tangle_lang.runtime.engine.requests import Arrival, Ask, Await, Host, Invoke, Perform, Reply
from tangle_lang.runtime.results import Failure, MockKey
from tangle_lang.runtime.scenario import Answer, Mock, Scenario
from tangle_lang.semantic.tree import ScriptRun

_T = TypeVar("_T")


class ScenarioHost(Host):
    """Scripts with no mock really run. Whatever else the scenario lacks goes to `fallback`."""

    def __init__(self, scenario: Scenario, used: Counter[MockKey], fallback: Host) -> None:
        self._hub = scenario.hub
        self._arrivals = sorted(map(Arrival._make, enumerate(scenario.events)), key=_order)
        self._used = used
        self._fallback = fallback

    def perform(self, request: Perform) -> Reply:
        mock = self._step_mock(request.call.id, request.context.run)
        return _reply(mock, lambda: self._perform_unmocked(request))

    def invoke(self, request: Invoke) -> Reply:
        own = request.id and self._step_mock(request.id, request.context.run)
        mock = own or self._next(self._hub, MockKey("hub", request.tool))
        return _reply(mock, lambda: self._fallback.invoke(request))

    def ask(self, request: Ask) -> Answer | None:
        run, config = request.context.run, request.call.input
        key = MockKey("answers", request.call.id.step, run.child_id)
        if answer := self._next(run.fixtures.answers, key):
            return answer
        events_may_answer = self._arrivals and ("resolve" in config or "line" in config)
        return None if events_may_answer else self._fallback.ask(request)

    def receive(self, request: Await) -> Arrival | None:
        run, arrivals = request.context.run, self._arrivals
        if request.after:
            first = bisect_right(arrivals, _order(request.after), key=_order)
        else:
            first = bisect_left(arrivals, (run.clock.now, 0), key=_order)
        for at in range(first, len(arrivals)):
            if arrivals[at].delivery.at > request.until:
                break
            if arrivals[at].position not in run.inbox.taken_by:
                return arrivals[at]
        return self._fallback.receive(request)

    def _perform_unmocked(self, request: Perform) -> Reply:
        if not isinstance(request.action, ScriptRun):
            return self._fallback.perform(request)
        # Most runs have no script, and the sandbox is slow to import.
        from tangle_lang.runtime.hosts.scripts import run_script

        return run_script(request, self)

    def _step_mock(self, call_id: CallId, run: RunContext) -> Mock | None:
        keys = (MockKey("mocks", str(each), run.child_id) for each in call_id.mock_ids)
        return next(filter(None, (self._next(run.fixtures.mocks, key) for key in keys)), None)

    def _next(self, table: Mapping[str, Sequence[_T]], key: MockKey) -> _T | None:
        """Gives the next entry of a list. The last one repeats."""
        if not (entries := table.get(key.key)):
            return None
        self._used[key] += 1
        return entries[min(self._used[key], len(entries)) - 1]


def _reply(mock: Mock | None, unmocked: Callable[[], Reply]) -> Reply:
    if mock is None:
        return unmocked()
    if mock.error is not None:
        error = Failure(mock.code or "STEP_FAILED", mock.error)
        return Reply("mock", error=error, takes=mock.takes, cost=mock.cost)
    if mock.has_output:
        return Reply("mock", mock.output, takes=mock.takes)
    reply = unmocked()
    return reply._replace(takes=mock.takes + reply.takes)


def _order(arrival: Arrival) -> tuple[int, int]:
    return arrival.delivery.at, arrival.position
