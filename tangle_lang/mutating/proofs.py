"""Proves that a mutant changes nothing, or finds a run in which it may."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from tangle_lang.explore.events import ModelEvent, call_of, ends_of
from tangle_lang.explore.exploration import Exploration
from tangle_lang.explore.goals import Goal, On
from tangle_lang.explore.replay import Witness
from tangle_lang.expressions.conditions import Condition, comparisons_in, conjunction, negation
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.mutating.conditions import disagreement
from tangle_lang.mutating.mutants import Mutant, MutationSite
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.semantic.endings import FAILURES
from tangle_lang.semantic.tree import Need, Program, Step
from tangle_lang.solver.solving import can_hold


class Inquiry(NamedTuple):
    is_equivalent: bool = False
    witness: Witness | None = None
    """A run of the unchanged workflow that comes to where the mutant acts differently."""


class _Passing(Goal):
    """A run that comes to a moment. To plan the rest of it would double the search."""

    runs_on = True


class Prover:
    """A search of the unchanged workflow, whose runs a mutant shares until it acts differently."""

    def __init__(self, workflow: LoadedWorkflow, loader: WorkflowLoader, most_states: int) -> None:
        self._workflow = workflow
        self._program = workflow.runnable()
        self._loader = loader
        self._most_states = most_states

    def inquire(self, mutant: Mutant, changed: Program) -> Inquiry:
        """Prove that a mutant changes nothing, or else look for a run in which it may."""
        site = mutant.site
        if changed == self._program:
            return Inquiry(True)
        if _back_edges(changed) != _back_edges(self._program):  # A guard may decide which they are.
            return Inquiry()
        if mutant.kind == "edge" and site.need:
            return Inquiry(_is_implied(site.need))
        if mutant.conditions and not can_hold(disagreement(*mutant.conditions)):
            return Inquiry(True)
        moments = list(self._moments(mutant))
        is_never = bool(moments)
        for moment in moments:
            answer = self._exploration.example(_Passing(moment))
            if answer.witness:
                return Inquiry(witness=answer.witness)
            is_never &= answer.is_never
        return Inquiry(is_never)

    @cached_property
    def _exploration(self) -> Exploration:
        """Return the search over all runs of the workflow."""
        return Exploration(self._workflow, self._loader, self._most_states)

    def _moments(self, mutant: Mutant) -> Iterator[On]:
        """Yield every moment at which a mutant can first act differently, or none if unsure."""
        site, action = mutant.site, mutant.site.action
        if not action:
            return
        if site.stage in ("call", "code"):
            yield On([call_of(action)])
        elif site.stage == "failure" and not (action.parent or action.retry or action.fallback):
            yield On(ends_of(action.step, FAILURES))
        elif mutant.conditions and not action.parent:
            old, new = mutant.conditions
            if site.need or not self._reads(new, action.step):  # Its `if` sees its last round.
                for holds, was, now in ((True, old, negation(new)), (False, negation(old), new)):
                    if can_hold(conjunction(was, now)):
                        yield On([self._judgement(site, holds)], when=now)

    def _judgement(self, site: MutationSite, holds: bool) -> ModelEvent:
        """Build the model event in which an `if` or a guard holds or does not."""
        if not site.need:
            assert site.action
            return ModelEvent("if", site.action.step.index, holds)
        edges = [need for step in self._program.steps for need in step.needs]
        return ModelEvent("guard", edges.index(site.need), holds)

    def _reads(self, condition: Condition, step: Step) -> bool:
        """Tell whether a condition reads from a step."""
        paths = (each.path for each in comparisons_in(condition))
        return step in map(self._program.step_read_by, paths)


def _back_edges(program: Program) -> list[tuple[str, str]]:
    """List the source and target ids of the edges that loop back."""
    return [(need.id, step.id) for step in program.steps for need in step.needs if need.back]


def _is_implied(need: Need) -> bool:
    """Tell whether another way to an edge's target already waits for its source to complete."""
    if need.when or need.back or need.target.join != "all":
        return False
    waiting = [each.source for each in need.target.needs if each is not need and not each.back]
    seen = set(waiting)
    while waiting:
        step = waiting.pop()
        if step.join == "all" and not any(each.back for each in step.needs):
            sources = {each.source for each in step.needs} - seen
            seen |= sources
            waiting += sources
    return need.source in seen
