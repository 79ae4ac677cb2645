"""Picks the cases that reach a mutant, and puts the likeliest killer first."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from tangle_lang.base.values import Json
from tangle_lang.expressions.conditions import Condition
from tangle_lang.expressions.evaluator import Evaluator
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.mutating.mutants import Mutant, MutationSite
from tangle_lang.runtime.call_ids import caller_of
from tangle_lang.runtime.conditions import judge
from tangle_lang.runtime.engine.graph_rules import JOINS
from tangle_lang.runtime.results import Failure, Run
from tangle_lang.scenarios.running import RunOf
from tangle_lang.semantic.tree import Action, Step
from tangle_lang.testing.results import Case
from tangle_lang.testing.suites import Suite


class UnmutatedCase:
    """What one case does before any change. `lines` has the lines that ran of each script."""

    def __init__(
        self, suite: Suite, case: Case, runs: list[RunOf], lines: Mapping[str, set[int]]
    ) -> None:
        self.suite = suite
        self.case = case
        self.runs = runs
        self.is_pinned = bool(suite.scenario_of(case).get("pinned"))
        self._lines = lines

    @cached_property
    def size(self) -> int:
        """Count the calls made in all of the case's runs."""
        return sum(len(visit.calls) for _, run in self.runs for visit in run.timeline)

    def runs_of(self, workflow: LoadedWorkflow) -> list[Run]:
        """Return the case's runs of one workflow."""
        return [run for own, run in self.runs if own is workflow]

    def reaches(self, site: MutationSite, workflow: LoadedWorkflow) -> bool:
        """Tell whether the case executes a mutation site, down to its script line."""
        if not any(_comes_to(site, run) for run in self.runs_of(workflow)):
            return False
        if not (site.action and site.script_line):
            return True
        # An expression in a source may shift its lines, and such a source is not among these.
        lines = self._lines.get(site.action.config["source"])
        return lines is None or site.script_line in lines


def reaching(
    mutant: Mutant, workflow: LoadedWorkflow, cases: Sequence[UnmutatedCase]
) -> list[UnmutatedCase]:
    """List the cases that reach a mutant. Those that look alike at its step come last."""
    seen: Counter[Hashable] = Counter()
    ranks = {}
    for case in sorted(cases, key=lambda each: (not each.is_pinned, each.size)):
        if case.reaches(mutant.site, workflow):
            runs = case.runs_of(workflow)
            is_promising = any(_is_promising(mutant, run) for run in runs)
            look = is_promising, *(_look(mutant.site.action, run) for run in runs)
            ranks[case] = not is_promising, seen[look]
            seen[look] += 1
    return sorted(ranks, key=ranks.__getitem__)


def _comes_to(site: MutationSite, run: Run) -> bool:
    """Tell whether a run gets as far as a mutation site."""
    if not site.action or site.stage == "graph":
        return site.stage == "trigger" or run.status != "not_triggered"
    if site.stage == "guard" and site.need:
        return _was_released(site.need.source, run)
    step = site.action.step
    result = run.steps[step.id]
    if site.stage == "if":
        return bool(result.visits) if site.action.parent else _was_released(step, run)
    if site.stage == "failure":
        return _has_failed(step, run)
    calls = [call for call in result.calls if caller_of(step, call.id) is site.action]
    if site.stage == "code":
        return any(call.origin == "script" for call in calls)
    # A config that does not expand fails before there is a call to record.
    return bool(calls or (_has_failed(step, run) if site.action.parent else result.visits))


def _was_released(step: Step, run: Run) -> bool:
    """Tell whether a step was visited, or was skipped only by its own `if`."""
    return bool(run.steps[step.id].visits) or (step.id, None, False) in run.verdicts


def _has_failed(step: Step, run: Run) -> bool:
    """Tell whether a step or one of its calls failed, even if that was absorbed."""
    result = run.steps[step.id]
    ends = [*(each.status for each in result.timeline), *(each.status for each in result.calls)]
    has_no_call = any(visit.ran and not visit.calls for visit in result.timeline)
    return "failed" in ends or has_no_call


def telling_data(mutant: Mutant, run: Run) -> Json:
    """Return what a run could read when the mutant's `hint` held there, or None."""
    found = _data_at(mutant.site, run)
    return next((each for each in found if mutant.hint and _holds(mutant.hint, each, run)), None)


def _is_promising(mutant: Mutant, run: Run) -> bool:
    """Tell whether a run has data, or an edge's state, that is likely to show a mutant."""
    site = mutant.site
    if mutant.hint:
        return telling_data(mutant, run) is not None
    if site.stage == "graph" and site.need:
        need = site.need
        states = {
            t.state for t in run.transitions if (t.source, t.target) == (need.id, need.target.id)
        }
        return not states.isdisjoint(JOINS[need.target.join].decisive)
    return False


def _data_at(site: MutationSite, run: Run) -> Iterator[Json]:
    """Yield roughly what could be read each time that a run came to a site."""
    outputs: dict[str, Json] = {}
    roots = {"trigger": run.trigger.as_trigger, "history": run.history, "state": run.state}
    roots["steps"] = outputs
    if not site.action:
        yield roots
        return
    for visit in run.timeline:
        if not site.need and visit.step == site.action.step.id:
            yield roots
        outputs[visit.step] = visit.output
        if site.need and visit.step == site.need.id and visit.ran:
            yield roots


def _holds(condition: Condition, roots: Json, run: Run) -> bool:
    """Evaluate a condition on the given roots, counting a failure as false."""
    with suppress(Failure):
        return judge(condition, Evaluator(roots, list(run.steps))).holds
    return False


def _look(action: Action | None, run: Run) -> Hashable:
    """Sum up how a step, and those that it needs, went in a run."""
    ids = [action.step.id, *(need.id for need in action.step.needs)] if action else []
    return run.status, *((run.steps[each].status, run.steps[each].visits) for each in ids)
