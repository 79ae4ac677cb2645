"""Listens to a run, and notes each feature of it that is worth a test case."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from tangle_lang.base.values import Json, as_text
from tangle_lang.expressions.conditions import (
    MISSING,
    Combination,
    Comparison,
    Condition,
    comparisons_in,
)
from tangle_lang.expressions.evaluator import Evaluator
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.call_ids import CallId, caller_of
from tangle_lang.runtime.conditions import evaluating
from tangle_lang.runtime.engine import events
from tangle_lang.runtime.results import Call, Failure, Run, Visit
from tangle_lang.scenarios.running import RunOf
from tangle_lang.semantic import tree
from tangle_lang.semantic.tree import Action
from tangle_lang.testing.coverage import Coverage
from tangle_lang.testing.generating.tracing import Probe, probes_in

Feature = tuple[object, ...]
"""Something that a run shows, such as one side of a threshold. A case must add one to be kept."""

_SYMBOLS: Json = {"gt": ">", "gte": ">=", "lt": "<", "lte": "<=", "eq": "=", "neq": "="}
_MILLISECONDS = 1e7
"""A threshold above this is taken for a time, whose step is a second."""


class Observer:
    """A listener that collects the features and probes of one scenario's runs."""

    def __init__(self, family: Mapping[str | None, LoadedWorkflow]) -> None:
        programs = {name: each.runnable() for name, each in family.items()}
        self._programs = {name: (e, [step.id for step in e.steps]) for name, e in programs.items()}
        self.probes: list[Probe] = []
        self.features: set[Feature] = set()
        self.progress: set[Feature] = set()
        """How many parts of each condition held. A run that adds to this may lead to a case."""
        self._judged: set[Feature] = set()

    def __call__(self, run: Run, event: events.RunEvent) -> None:
        name = run.workflow_id if run.workflow_id in self._programs else None
        program, ids = self._programs[name]
        if list(run.steps) != ids:
            return  # It is a child that only the scenario names.
        match event:
            case events.RunStarted() if name is None:
                self._trigger(run, program.triggers)
            case events.IfJudged(call_id):
                self._if(run, (name, call_id.step), program.step_at[call_id.step].action, call_id)
            case events.EdgeSettled(edge) if edge.guard is not None:
                guard = program.step_at[edge.target].needs[edge.position].when
                self._condition((name, edge.target, "guard", edge.position), guard, _roots(run))
            case events.CallStarted(_, call, roots):
                self._defaults(name, caller_of(program.step_at[call.id.step], call.id), run, roots)
            case events.ScriptEnded(action, call, ending):
                for probe in probes_in(ending.logs, call.input["source"], (name, action.path)):
                    self._add(probe)

    def finish(self, runs: Sequence[RunOf]) -> None:
        """Add what the records of a run and its children show."""
        for workflow, run in runs:
            coverage = Coverage(workflow.source.name, workflow.runnable())
            coverage.add(run)
            self.features.update((workflow, goal) for goal in coverage.reached)
            self.features.update((workflow, *each) for each in _endings(run))

    def _trigger(self, run: Run, rows: Sequence[tree.TriggerRow]) -> None:
        """Record which triggers match a run's delivery, and how their conditions fare."""
        delivery, roots = run.trigger, _roots(run)
        action = delivery.body.get("action") if isinstance(delivery.body, dict) else None
        for row in rows:
            if (row.kind, row.event) == (delivery.kind, delivery.event) and (
                row.action in (None, action)
            ):
                self.features.add(("trigger", row.entry, row.action))
                self._condition((None, "trigger", row.entry), row.when, roots)

    def _if(self, run: Run, site: Feature, action: Action, call_id: CallId) -> None:
        """Record how the `if` of an action, or of one of its parts, fares in a run."""
        part = call_id.part and min(call_id.part, len(action.children) - 1)
        owner = action if part is None else action.children[part]
        if owner.condition:
            self._condition((*site, "if", part), owner.condition, _roots(run), list(run.steps))

    def _condition(
        self, site: Feature, condition: Condition | None, roots: Json, steps: Sequence[str] = ()
    ) -> None:
        """Note each comparison that decides a condition by itself."""
        if not condition:
            return
        evaluator, comparisons = Evaluator(roots, steps), list(comparisons_in(condition))
        with suppress(Failure), evaluating():
            found = [evaluator.read(each.path) for each in comparisons]
            if (seen := (site, repr(found))) in self._judged:
                return  # A loop asks the same again.
            self._judged.add(seen)
            truths = [each.holds_for(value) for each, value in zip(comparisons, found, strict=True)]
            whole = _holds(condition, iter(truths))
            self.progress.add((site, sum(truths)))
            for at, comparison in enumerate(comparisons):
                flipped = (truth != (index == at) for index, truth in enumerate(truths))
                probe = _probe((*site, at), comparison, found[at], truths[at])
                self._add(probe, is_deciding=_holds(condition, flipped) != whole)

    def _add(self, probe: Probe, is_deciding: bool = True) -> None:
        """Store a probe, and count its outcomes as features if it decides, or as progress."""
        self.probes.append(probe)
        (self.features if is_deciding else self.progress).update(sides_of(probe))

    def _defaults(self, name: str | None, action: Action | None, run: Run, roots: Json) -> None:
        """Record whether each `default()` in an action fell back to its default."""
        for at, reference in enumerate(action.references if action else ()):
            if action and reference.call and reference.call.name == "default":
                with suppress(Failure), evaluating():
                    value = Evaluator(roots, list(run.steps)).read(reference.path)
                    self.features.add((name, action.path, at, value in (MISSING, None, "")))


def sides_of(probe: Probe) -> Iterator[Feature]:
    """Yield the side that a test took, and whether that was at its threshold or just past it."""
    yield probe.site, probe.holds
    if probe.how == "test" and probe.holds and probe.left is not None:
        yield probe.site, as_text(probe.left)
    if (distance := probe.distance) is None:
        return
    size = max(abs(each) for each in (probe.left, probe.right, 0) if not isinstance(each, str))
    is_time = size >= _MILLISECONDS or (isinstance(probe.left, str) and "-" in probe.left[1:])
    step = 1000 if is_time else 0.011 if 0 < size < 1 else 1
    if abs(distance) < 1e-9:
        yield probe.site, "at"
    elif abs(distance) <= step and (distance > 0) == (probe.how in (">", "<=")):
        yield probe.site, "past"


def _probe(site: Feature, comparison: Comparison, found: Json, holds: bool) -> Probe:
    """Build the probe that records a comparison's outcome and operands."""
    if comparison.op in _SYMBOLS and found is not MISSING:
        return Probe(site, holds, _SYMBOLS[comparison.op], found, comparison.value)
    return Probe(site, holds, left=found if comparison.op == "in" and holds else None)


def _holds(condition: Condition, truths: Iterator[bool]) -> bool:
    """Judge a condition by the truth of each of its comparisons, in their order."""
    if not isinstance(condition, Combination):
        return next(truths)
    parts = [_holds(each, truths) for each in condition.conditions]
    return {"all": all(parts), "any": any(parts), "not": not any(parts)}[condition.combinator]


def _roots(run: Run) -> dict[str, Json]:
    """Return the values of `trigger`, `steps`, `history` and `state` at a run's end."""
    ended = {name: visits[-1] for name, visits in run.history.items()}
    steps = {name: each for name, each in ended.items() if run.steps[name].status != "skipped"}
    trigger = run.trigger.as_trigger
    return {"trigger": trigger, "steps": steps, "history": run.history, "state": run.state}


def _endings(run: Run) -> Iterator[Feature]:
    """Yield a run's features: why it was not triggered, visit counts and call endings."""
    if run.status == "not_triggered":  # A note says what the trigger takes, and then what came.
        yield "refused", *(re.split(', and this is|, not |"|: `', each)[0] for each in run.notes)
    for name, step in run.steps.items():
        if step.visits:
            yield name, "visits", min(step.visits, 3)
    for visit in run.timeline:
        yield from ((visit.step, *each) for each in _call_endings(visit))


def _call_endings(visit: Visit) -> Iterator[Feature]:
    """Yield a feature for how each call of a visit ended, and for a loop's items."""
    is_loop = visit.kind == tree.Foreach.kind
    if is_loop and visit.ran:
        last = {call.id.part: call.status for call in visit.calls}
        yield "items", *sorted(Counter(last.values()))
    for call in visit.calls:
        part = None if is_loop else call.id.part
        yield part, call.id.is_fallback, call.status, call.attempt > 1, _way(call)


def _way(call: Call) -> object:
    """Return a decision call's choice and whether it timed out, or else None."""
    if call.kind == tree.Decision.kind and call.output:
        return call.output["choice"], call.output["timedOut"]
    return None
