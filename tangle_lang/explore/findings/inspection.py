"""What the checks of a search share."""

from collections.abc import Iterable
from typing import NamedTuple

from tangle_lang.base.source import Span
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.explore.events import ModelEvent
from tangle_lang.explore.exploration import Exploration
from tangle_lang.explore.goals import Goal
from tangle_lang.explore.replay import Witness
from tangle_lang.runtime.engine.graph_rules import Edge, indices
from tangle_lang.semantic.effects import Effect, outside_writes
from tangle_lang.semantic.source_map import SourceMap
from tangle_lang.semantic.tree import Action, Need, Step
from tangle_lang.syntax.nodes import key_at


class SearchFinding(NamedTuple):
    """A diagnostic of the search, with its step and the run that shows it."""

    step: Step
    diagnostic: Diagnostic
    witness: Witness | None = None
    """The run that shows it. A finding about all runs has none."""
    is_proved: bool = True
    """If it is only likely, it serves just to show a finding of `validate` on the same fault."""


class Inspection:
    """An exploration that has a search, with the places of its workflow's parts."""

    def __init__(self, exploration: Exploration, source_map: SourceMap) -> None:
        assert exploration.finder
        assert exploration.workflow.compilation
        self.analysis = exploration.workflow.compilation.analysis
        self.problems = exploration.workflow.compilation.problems
        """The errors and warnings of `validate`."""
        self.exploration = exploration
        self.finder = exploration.finder
        self.source_map = source_map
        self.program = exploration.program
        self.environment = exploration.workflow.environment
        self.rules = exploration.outline.rules
        self.order = exploration.outline.order
        self.called = [
            s for s in self.program.steps if exploration.can(ModelEvent("call", s.index))
        ]
        self.reported: list[SearchFinding] = []
        """What earlier checks have found."""
        self._writes = {a: outside_writes(a, self.environment) for a in self.program.actions}

    @property
    def blamed(self) -> set[Step]:
        """Return the steps at which earlier checks have proved a fault."""
        return {each.step for each in self.reported if each.is_proved}

    def example(self, goal: Goal) -> Witness | None:
        """Find a short real run with likely values that meets a goal, if one is soon found."""
        return self.exploration.example(goal, thorough=False).witness

    def is_likely(self, goal: Goal) -> bool:
        """Tell whether likely values allow a path that meets a goal. It is not replayed."""
        return bool(self.exploration.attempt(lambda: self.finder.has_path(goal, likely=True)))

    def rules_out(self, goal: Goal) -> bool:
        """Tell whether the search proves that no run meets a goal."""
        return self.exploration.attempt(lambda: self.finder.has_path(goal, likely=False)) is False

    def writes(self, action: Action) -> list[Effect]:
        """List what an action changes outside the workflow, apart from asking its question."""
        return [each for each in self._writes[action] if "question" not in each.traits]

    def writes_in(self, step: Step) -> list[Effect]:
        """List the writes of all the actions in a step."""
        return [each for action in step.action.walk() for each in self.writes(action)]

    def leads(self, source: Step, target: Step) -> bool:
        """Tell whether one step is upstream of another."""
        return self.order.leads(source.index, target.index)

    def follows(self, step: Step, others: Iterable[Step]) -> bool:
        """Tell whether a step is one of some others, or lies downstream of one."""
        return any(each is step or self.leads(each, step) for each in others)

    def before(self, step: Step) -> list[Step]:
        """List the steps upstream of a step that some run calls."""
        return [each for each in self.called if self.leads(each, step)]

    def after(self, step: Step) -> list[Step]:
        """List the steps downstream of a step that some run calls."""
        return [each for each in self.called if self.leads(step, each)]

    def are_concurrent(self, one: Step, other: Step) -> bool:
        """Tell whether two distinct steps are unordered, neither upstream of the other."""
        return one is not other and not self.leads(one, other) and not self.leads(other, one)

    def between(self, first: Step, last: Step) -> list[Step]:
        """List the steps that lie downstream of one step and upstream of another."""
        above = indices(self.order.above[last.index])
        return [self.program.steps[at] for at in above if self.order.leads(first.index, at)]

    def need_of(self, edge: Edge) -> Need:
        """Return the dependency, as written in the workflow, behind a graph edge."""
        return self.program.steps[edge.target].needs[edge.position]

    def rounds(self) -> list[ModelEvent]:
        """List, for each back edge, the event in which it starts another round."""
        return [ModelEvent("round", edge.number) for edge in self.rules.back_edges]

    def kind_of(self, action: Action) -> Span:
        """Return the span of the key that names an action's kind."""
        return self.source_map[action].key.span

    def key_of(self, action: Action, *keys: str | int) -> Span | None:
        """Find a key beside the action's kind, such as its `if`."""
        found = key_at(self.source_map[action].node, keys)
        return found.span if found else None

    def guard_of(self, need: Need) -> Span:
        """Return the span of an edge's `when`, or else of the edge."""
        when = self.key_of(need.target.action, *need.path[-2:], "when")
        return when or self.source_map.need(need)


def handles_failure(step: Step) -> bool:
    """Tell whether a step's join is `any_failed`."""
    return step.join == "any_failed"
