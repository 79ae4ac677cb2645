"""Plays cases again with one agent really asked, to see whether its answers change their routes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from tangle_lang.base.errors import FileError
from tangle_lang.base.values import Json
from tangle_lang.base.wording import did_you_mean, listing, quote, suggest
from tangle_lang.runtime.call_ids import CallId, mockable_calls
from tangle_lang.runtime.engine.requests import Host, Perform, Reply
from tangle_lang.runtime.outcome import outcome_of
from tangle_lang.runtime.results import Call, Failure
from tangle_lang.scenarios.recording import without_requests
from tangle_lang.scenarios.running import Runner, RunOf
from tangle_lang.semantic.tree import AgentRun, Program

_FAILURES_IN_A_ROW = 2


class Agent:
    """The agents that one step calls, without its fallback. Raises `FileError` if it has none."""

    def __init__(self, program: Program, name: str) -> None:
        agents = {
            step.id: [
                call
                for call, action in mockable_calls(step)
                if isinstance(action, AgentRun) and not call.is_fallback
            ]
            for step in program.steps
        }
        if not agents.get(name):
            names = [each for each, calls in agents.items() if calls]
            others = f"these do: {listing(names)}" if names else "the workflow has none"
            advice = did_you_mean(suggest(name, names), others)
            raise FileError(f"there is no step {quote(name)} that runs an agent; {advice}")
        self.name = name
        self._ids = agents[name]
        step = next(each for each in program.steps if each.id == name)
        self._neighbours = [
            call for call, _ in mockable_calls(step) if not (call.is_fallback or call in self._ids)
        ]

    def makes(self, call: CallId) -> bool:
        """Tell whether a call belongs to this agent."""
        return any(each in self._ids for each in call.mock_ids)

    def unmocked(self, scenario: Json) -> Json:
        """Copy a scenario without the agent's answers. Its times and its failures stay."""
        mocks = dict(scenario.get("mocks", {}))
        if self.name in mocks:  # It may serve other branches too.
            mocks = {str(each): mocks[self.name] for each in self._neighbours} | mocks
        for key, entries in mocks.items():
            if key == self.name or ((call := CallId.parse(key)) and self.makes(call)):
                listed = entries if isinstance(entries, list) else [entries]
                mocks[key] = [{k: v for k, v in each.items() if k != "output"} for each in listed]
        others = scenario.keys() & {"meanwhile", "then"}
        inner = {key: list(map(self.unmocked, scenario[key])) for key in others}
        return scenario | {"mocks": mocks} | inner


class AgentHost(Host):
    """Passes one agent's requests to a live host, and nothing else. `model` replaces its own."""

    def __init__(self, agent: Agent, live: Host, model: str | None) -> None:
        self._agent, self._live, self._model = agent, live, model
        self.replies: list[Reply] = []
        self.requests = 0

    @property
    def obstacle(self) -> Failure | None:
        """Return the failure that stops all sending: the first reply's, or the second in a row."""
        last = [each.error for each in self.replies[-_FAILURES_IN_A_ROW:]]
        return last[-1] if last and all(last) else None

    def perform(self, request: Perform) -> Reply:
        """Run the evaluated agent's calls live, and give all other calls an empty reply."""
        call = request.call
        if request.context.run.child_id or not self._agent.makes(call.id):
            return Reply()
        if self.obstacle:
            return Reply("live", error=self.obstacle)
        if self._model:
            request = request._replace(
                call=replace(call, input=call.input | {"model": self._model})
            )
        self.requests += _requests_in(call)
        self.replies.append(self._live.perform(request))
        return self.replies[-1]


class EvalTrial(NamedTuple):
    """One play of a case with the real agent."""

    change: str | None
    """How its route differs from the case's own."""
    route: tuple[str, ...]
    answers: list[str]
    error: str | None
    """Why the agent gave no answer. The route then says nothing."""


class EvalCase:
    """A case or a scenario, which has been played once as it is written."""

    def __init__(
        self, name: str, file: str, runner: Runner, scenario: Json, now: datetime, agent: Agent
    ) -> None:
        self.name, self.file = name, file
        self._runner, self._now = runner, now
        scenario = without_requests(scenario)  # A new answer changes what later steps ask.
        self._unmocked = agent.unmocked(scenario)
        worlds = runner.play_in_turn(scenario, now, Host())
        self.route = _route(worlds)
        calls = (call for runs in worlds for v in runs[0].run.timeline for call in v.calls)
        answered = (call for call in calls if agent.makes(call.id) and call.status == "succeeded")
        self.requests = sum(map(_requests_in, answered))
        """How many requests one trial sends, if it keeps to the route."""
        self.trials: list[EvalTrial] = []

    def try_with(self, host: AgentHost) -> None:
        """Run the case once with a live agent, and record its answers and any route change."""
        before = len(host.replies)
        route = _route(self._runner.play_in_turn(self._unmocked, self._now, host))
        replies = host.replies[before:]
        error = next((each.error.message for each in replies if each.error), None)
        answers = [each.output["text"] for each in replies if not each.error]
        change = None if error else _change(self.route, route)
        self.trials.append(EvalTrial(change, route, answers, error))

    @property
    def is_changed(self) -> bool:
        """Tell whether any trial took a different route from the expected one."""
        return any(trial.change for trial in self.trials)

    @property
    def stability(self) -> float | None:
        """Return the share of the answered trials that took the commonest route."""
        routes = [trial.route for trial in self.trials if not trial.error]
        return max(map(routes.count, routes)) / len(routes) if routes else None

    def to_json(self) -> dict[str, Json]:
        return {
            "name": self.name,
            "file": self.file,
            "changed": self.is_changed,
            "stability": self.stability,
            "trials": [
                {"change": each.change, "answers": each.answers, "error": each.error}
                for each in self.trials
            ],
        }


def _requests_in(call: Call) -> int:
    """Count a call's model requests: one per fan-out model, or else one."""
    return len(call.input.get("topology", {}).get("fanout", {}).get("models", ())) or 1


def _route(worlds: Sequence[Sequence[RunOf]]) -> tuple[str, ...]:
    """List where some runs went, without the values that they sent."""

    def stops(runs: Sequence[RunOf]) -> Iterator[str]:
        """Yield phrases for the calls, tool writes and ending that make up a run's route."""
        outcome, found = outcome_of(runs), []
        for _, run in runs:
            prefix = "" if run is runs[0].run else f"{run.workflow_id}/"
            for call in (call for visit in run.timeline for call in visit.calls):
                found.append(f"`{prefix}{call.id}` {'fails' if call.error else 'runs'}")
        yield from sorted(found)
        tools = (act for act in outcome.writes if "path" in act.request)
        yield from sorted(f"`{act.step}` {act.text}" for act in tools)
        yield f"the run ends as {outcome.ending}"

    return tuple(stop for runs in worlds for stop in stops(runs))


def _change(old: Sequence[str], new: Sequence[str]) -> str | None:
    """Describe what one route gained and lost against another, or return None."""
    gained, lost = Counter(new) - Counter(old), Counter(old) - Counter(new)
    sides = {"now": gained, "before": lost}
    said = [f"{side}: {', '.join(_brief(stops))}" for side, stops in sides.items() if stops]
    return "; ".join(said) or None


def _brief(stops: Counter[str]) -> list[str]:
    """List a route's stops, without saying that a step runs where its tool call is listed too."""
    calling = {each.partition(" calls ")[0] + " runs" for each in stops if " calls " in each}
    return [each for each in stops if each not in calling]
