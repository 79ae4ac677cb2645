"""Translates a real run into the search's events."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tangle_lang.base.values import Json
from tangle_lang.explore.events import START, ModelEvent
from tangle_lang.expressions.evaluator import Evaluator
from tangle_lang.runtime.engine import events as real
from tangle_lang.runtime.engine.graph_rules import GraphRules
from tangle_lang.runtime.results import Call, Run, Visit
from tangle_lang.semantic.tree import Action, Decision, Foreach, Listener, Program

_OF_A_VISIT = ("if", "call", "fallback", "option", "end")


class Moment(NamedTuple):
    """An event of a real run, with what was true just after it."""

    event: ModelEvent
    roots: Mapping[str, Json]
    latest: Mapping[int, tuple[ModelEvent, ...]]
    """The events of each step's visit in the current round."""
    step_ids: Sequence[str]

    def is_current(self, event: ModelEvent) -> bool:
        """Tell whether an event is among the latest ones of its subject."""
        return event in self.latest.get(event.subject, ())

    def evaluator(self) -> Evaluator:
        """Create an expression evaluator over the run's values at this moment."""
        return Evaluator(self.roots, self.step_ids)


class RunObserver:
    """A listener to one run of a program, which leaves out the runs of its children."""

    def __init__(self, program: Program, rules: GraphRules) -> None:
        self._program = program
        self._rules = rules
        self._ids = [step.id for step in program.steps]
        self._edges = {(self._ids[e.target], e.position): e.number for e in rules.edges}
        self._run: Run | None = None
        self._roots: dict[str, Json] = {"steps": {}}
        self._latest: dict[int, tuple[ModelEvent, ...]] = {}
        self._moments: list[Moment] = []
        self.heard = 0
        """How many of the interpreter's events there were, those of children included."""

    def __call__(self, run: Run, event: real.RunEvent) -> None:
        self.heard += 1
        if self._run is None:
            self._run, self._roots["trigger"] = run, run.trigger.as_trigger
            self._add(START)
        if run is self._run:
            self._note_data(event)
            for each in self._translated(event):
                self._add(each)
            if isinstance(event, real.RoundStarted):
                body = self._rules.bodies[self._rules.edges[event.edge].target]
                self._latest = {at: own for at, own in self._latest.items() if at not in body}

    def moments(self, run: Run) -> list[Moment]:
        """Return all the moments of the run, once it is over."""
        if run.status in ("succeeded", "failed"):
            self._add(ModelEvent("stop", value=run.status))
        for visit in run.timeline if run.status == "waiting" else ():
            if visit.status == "waiting" and visit.calls:
                self._add(ModelEvent("wait", self._index(visit.step)))
        return [] if run.status == "not_triggered" else self._moments

    def _add(self, event: ModelEvent) -> None:
        """Record an event as a moment, unless the step's visit has had it already."""
        if event.kind in _OF_A_VISIT:
            earlier = self._latest.get(event.subject, ())
            if event in earlier:  # A retry, or another item.
                return
            self._latest = {**self._latest, event.subject: (*earlier, event)}
        self._moments.append(Moment(event, self._roots, self._latest, self._ids))

    def _note_data(self, event: real.RunEvent) -> None:
        """Keep the outputs, the history and the state up to date with one of the run's events."""
        if isinstance(event, real.CallStarted):
            stored = {name: dict(event.roots[name]) for name in ("history", "state")}
            self._roots = self._roots | stored
        elif isinstance(event, real.StepEnded):
            outputs = {**self._roots["steps"], event.visit.step: event.visit.output}
            if event.visit.status == "skipped":
                del outputs[event.visit.step]
            self._roots = self._roots | {"steps": outputs}

    def _translated(self, event: real.RunEvent) -> Iterator[ModelEvent]:
        """Translate one of the interpreter's events into the search's."""
        match event:
            case real.IfJudged(call_id, holds):
                step = self._index(call_id.step)
                if call_id.part is not None:
                    yield ModelEvent("call", step)
                yield ModelEvent("if", step, holds, self._part(step, call_id.part))
            case real.CallStarted(_, Call(call_id)):
                step = self._index(call_id.step)
                part = self._part(step, call_id.part)
                yield from (ModelEvent("call", step), ModelEvent("call", step, part=part))
                yield from [ModelEvent("fallback", step, part=part)] * call_id.is_fallback
            case real.StepEnded(visit):
                yield from _ends(self._program.step_at[visit.step].action, visit)
            case real.EdgeSettled(edge) if edge.guard is not None:
                yield ModelEvent("guard", self._edges[edge.target, edge.position], edge.guard)
            case real.RoundStarted(number):
                yield ModelEvent("round", number)

    def _index(self, step: str) -> int:
        """Return the index of the step with this id."""
        return self._program.step_at[step].index

    def _part(self, step: int, part: int | None) -> int | None:
        """Return a part's index in the model, where all `foreach` items count as part 0."""
        return 0 if part and isinstance(self._program.steps[step].action, Foreach) else part


def _ends(action: Action, visit: Visit) -> Iterator[ModelEvent]:
    """Yield the events with which a real visit ends."""
    step = action.step.index
    if visit.status == "skipped":
        yield ModelEvent("end", step, "skipped")
        return
    yield ModelEvent("call", step)  # It counts as called even if it could not start.
    way = _way(action, visit)
    if action.children and way != "refused":
        yield from _ends_of_parts(action, visit)
    if way == "answer":
        position = visit.calls[0].input["options"].index(visit.output["choice"])
        yield ModelEvent("option", step, action.config["options"][position])
    yield ModelEvent("end", step, way)


def _way(action: Action, visit: Visit) -> str:
    """Return the way in which a visit ended, as the model names it."""
    if visit.status == "succeeded" and isinstance(action, Decision):
        return "default" if visit.output["timedOut"] else "answer"
    if visit.status == "succeeded":
        return "fallback" if action.fallback and visit.calls[-1].id.is_fallback else "output"
    if isinstance(action, Listener):
        has_waited = visit.calls and (visit.ended != visit.calls[0].at or visit.calls[0].origin)
        return "timeout" if has_waited else "refused"
    return "refused" if isinstance(action, Foreach) and not visit.calls else "error"


def _ends_of_parts(action: Action, visit: Visit) -> Iterator[ModelEvent]:
    """Yield the event for how each branch or item of a visit ended."""
    step, last_calls = action.step.index, {call.id.part: call for call in visit.calls}
    if visit.status == "failed":
        yield from (ModelEvent("end", step, "error", part) for part in last_calls)
        return
    (results,) = visit.output.values()
    for part, result in enumerate(results):
        way = {"succeeded": "output", "failed": "error"}.get(result["status"], "skipped")
        has_fallen_back = way == "output" and last_calls[part].id.is_fallback
        yield ModelEvent("end", step, "fallback" if has_fallen_back else way, part)
    if not results:
        yield ModelEvent("end", step, "empty")
