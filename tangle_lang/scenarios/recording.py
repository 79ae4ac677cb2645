"""Builds, from the events of a run, a scenario that replays it offline."""

from collections import defaultdict

from tangle_lang.base.values import Json
from tangle_lang.runtime.engine.events import RunEvent, ScriptEnded
from tangle_lang.runtime.engine.made_up import made_up_source
from tangle_lang.runtime.engine.requests import Ask, Invoke, Perform, Reply, RequestAnswered
from tangle_lang.runtime.hosts.recorded_requests import written_request
from tangle_lang.runtime.results import MockKey, Run
from tangle_lang.runtime.sandbox.jobs import ScriptEnding
from tangle_lang.runtime.scenario import Answer
from tangle_lang.scenarios.records import written_delivery, written_events
from tangle_lang.semantic.tree import AgentRun, LineSend, Notify

_SENDS = (AgentRun, Notify, LineSend)
"""These calls keep their request even if nothing answered it."""
_REPLACED = ("mocks", "answers", "hub")
_OF_A_CASE = ("name", "expect", "then", "pinned")


class Recorder:
    """A listener that records a run as a scenario.

    Scripts and children are not mocked, so a replay runs them again.
    """

    def __init__(self) -> None:
        self.tool_outputs: list[tuple[str, Json]] = []
        """What each tool that was really called returned."""
        self._run: Run | None = None
        self._holds_made_up_data = False
        """Whether a replay could take made-up data for the user's own trigger or mocks."""
        self._log: list[tuple[Run, MockKey, Json]] = []
        self._scripts: dict[tuple[int, str], Json] = {}
        """The latest entry of each call, by its run and its id, for a script's tools to join."""
        self._online_scripts: dict[int, Json] = {}
        """The entries of running scripts that may use the network, by the id of their call."""

    @property
    def has_started(self) -> bool:
        return self._run is not None

    def listen(self, run: Run, event: RunEvent) -> None:
        """Record the call, script's ending or answer that one of the run's events tells of."""
        self._run = self._run or run
        if isinstance(event, RequestAnswered) and not self._holds_made_up_data:
            self._holds_made_up_data = _answers_made_up_data(event)
        match event:
            case RequestAnswered(Perform() as request, Reply() as reply):
                self._record_call(request, reply)
            case RequestAnswered(Invoke() as request, Reply() as reply):
                self._record_tool(request, reply)
            case ScriptEnded(_, call, ending) if id(call) in self._online_scripts:
                self._online_scripts.pop(id(call)).update(_written_ending(ending))
            case RequestAnswered(Ask(call, context), Answer() | None as answer):
                key = MockKey("answers", call.id.step, context.run.child_id)
                given = (answer or Answer())._asdict()
                self._log.append((run, key, {k: value for k, value in given.items() if value}))

    def scenario(self, given: Json, now: str) -> Json:
        """Return the scenario that the run was `given`, with all that happened filled in."""
        assert self._run, "nothing has been recorded"
        trigger = self._run.trigger
        is_made_up = not given.get("trigger") and trigger.kind != "schedule"
        written: Json = {"madeUp": True} if is_made_up or self._holds_made_up_data else {}
        written |= {"now": now, "trigger": written_delivery(trigger)}
        written |= {k: v for k, v in _kept(given).items() if k not in written}
        if self._run.events:
            written["events"] = written_events(given["events"], self._run)
        pairs = zip(given.get("meanwhile", ()), self._run.with_meanwhile[1:], strict=False)
        if others := [self._filled(_kept(own), run) for own, run in pairs]:
            written["meanwhile"] = others
        written = self._filled(written, self._run)
        # A run that an event starts shares the first one's mocks, though it asks for other things.
        is_shared = any(event.get("startsRun") for event in given.get("events", ()))
        return without_requests(written) if is_shared else written

    def _filled(self, written: Json, outermost: Run) -> Json:
        """Add the mocks and answers of one run and its children to its part of the scenario."""
        family, tables = set(map(id, outermost.walk())), defaultdict(list)
        for run, key, entry in self._log:
            if id(run) in family:
                tables[key].append(entry)
        children: Json = {
            name: {"file": child} if isinstance(child, str) else _kept(child)
            for name, child in written.pop("workflows", {}).items()
        }
        for key, entries in tables.items():
            if any(entries):
                owner = children.setdefault(key.workflow, {}) if key.workflow else written
                owner.setdefault(key.table, {})[key.key] = entries
        children = {name: child for name, child in children.items() if child}
        return written | ({"workflows": children} if children else {})

    def _record_call(self, request: Perform, reply: Reply) -> None:
        """Log an action's reply as a mock, with its request where that matters."""
        call, run = request.call, request.context.run
        entry = _written_mock(Reply(takes=reply.takes) if reply.origin == "script" else reply)
        if reply.origin not in (None, "script") or isinstance(request.action, _SENDS):
            entry = {"request": written_request(request)} | entry
        if reply.origin == "script" and run.options.allow_egress and "egress" in call.input:
            self._online_scripts[id(call)] = entry
        self._scripts[id(run.result), str(call.id)] = entry
        self._log.append((run.result, MockKey("mocks", str(call.id), run.child_id), entry))

    def _record_tool(self, request: Invoke, reply: Reply) -> None:
        """Log a tool call's request and reply as a mock, and keep its live output."""
        context = request.context
        key = MockKey("mocks", str(request.id or context.id), context.run.child_id)
        if not request.id:
            script = self._scripts[id(context.run.result), key.key].setdefault(
                "request", {"tools": []}
            )
            script["tools"] = list(dict.fromkeys([*script["tools"], request.tool]))
            key = MockKey("hub", request.tool)
        entry = {"request": written_request(request)} | _written_mock(reply)
        self._log.append((context.run.result, key, entry))
        if reply.origin == "live" and not reply.error:
            self.tool_outputs.append((request.tool, reply.output))


def without_requests(scenario: Json) -> Json:
    """Copy a scenario so that its mocks answer whatever they are asked."""

    def bare(entries: Json) -> Json:
        """Remove the `request` key from a mock, or from each of a list of mocks."""
        if isinstance(entries, list):
            return list(map(bare, entries))
        return {key: value for key, value in entries.items() if key != "request"}

    if not isinstance(scenario, dict):  # a child that is only a file's name
        return scenario
    copy = dict(scenario)
    for key in scenario.keys() & {"mocks", "hub", "workflows"}:
        strip = without_requests if key == "workflows" else bare
        copy[key] = {name: strip(each) for name, each in scenario[key].items()}
    for key in scenario.keys() & {"meanwhile", "then"}:
        copy[key] = list(map(without_requests, scenario[key]))
    return copy


def _answers_made_up_data(event: RequestAnswered) -> bool:
    """Tell whether a real service has answered a request that depends on made-up data."""
    is_live = isinstance(event.answer, Reply) and event.answer.origin == "live"
    return is_live and bool(made_up_source(event.request.context))


def _kept(written: Json) -> Json:
    """Return the keys of a scenario that a recording keeps as they are."""
    return {
        key: value for key, value in written.items() if key not in _REPLACED + _OF_A_CASE and value
    }


def _written_ending(ending: ScriptEnding) -> Json:
    """Write how a script ended, as a mock."""
    if ending.timed_out:
        return {"error": "timed out", "code": "STEP_TIMEOUT"}
    if ending.error is None:
        return {"output": ending.output}
    return {"error": ending.error, "code": "SCRIPT_FAILED"}


def _written_mock(reply: Reply) -> Json:
    """Write a call's reply as a mock."""
    takes = {"takes": reply.takes} if reply.takes else {}
    if reply.error:
        code = {} if reply.error.code == "STEP_FAILED" else {"code": reply.error.code}
        cost = {"costUsd": reply.cost} if reply.cost else {}
        return {"error": reply.error.message, **code, **cost, **takes}
    return {"output": reply.output, **takes} if reply.origin else takes
