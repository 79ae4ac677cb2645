"""What the checks of a search share."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from tangle_lang.base.source import Span
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.explore.exploration import Exploration
from tangle_lang.explore.facts import Fact
from tangle_lang.explore.machine import Event
from tangle_lang.explore.paths import watching
from tangle_lang.explore.replay import Witness
from tangle_lang.explore.search import Goal
from tangle_lang.runtime.engine.graph_rules import indices
from tangle_lang.semantic.source_map import SourceMap
from tangle_lang.semantic.tree import Action, Need, Step
from tangle_lang.syntax.nodes import key_at


class Finding(NamedTuple):
    step: Step
    diagnostic: Diagnostic
    witness: Witness | None = None
    """The run that shows it. A finding about all runs has none."""
    same_as: tuple[str, ...] = ()
    """The codes under which `validate` may have reported the same fault in this step."""


class Inspection:
    """An exploration that has a search, with the places of its workflow's parts."""

    def __init__(self, exploration: Exploration, source_map: SourceMap) -> None:
        assert exploration.search
        self.exploration = exploration
        self.source_map = source_map
        self.program = exploration.program
        self.model = exploration.model
        self.order = self.model.order
        self.space = exploration.search.first.space
        self.replayer = exploration.search.replayer
        self.requirements = exploration.requirements() or {}
        self.called = [s for s in self.program.steps if exploration.can(Fact("call", s.index))]
        self.reported: list[Finding] = []
        """What earlier checks have found."""
        self._paths = exploration.search.first.paths

    def example(self, goal: Goal) -> Witness | None:
        """A short real run that meets a goal, if one is soon found."""
        return self.exploration.example(goal, thorough=False).witness

    def has_path(self, advance: Callable[[Hashable, Event], Hashable]) -> bool:
        """Whether the search met events that make `advance` give `FOUND`. They are not replayed."""
        return not self.space.budget.is_spent and bool(self._paths.shortest(watching(advance)))

    def rules_out(self, advance: Callable[[Hashable, Event], Hashable]) -> bool:
        """Whether no run has such events."""
        return self.space.complete and not self.has_path(advance) and not self.space.budget.is_spent

    def leads(self, source: Step, target: Step) -> bool:
        return self.order.leads(source.index, target.index)

    def are_concurrent(self, one: Step, other: Step) -> bool:
        return one is not other and not self.leads(one, other) and not self.leads(other, one)

    def between(self, first: Step, last: Step) -> list[Step]:
        above = indices(self.order.above[last.index])
        return [self.program.steps[at] for at in above if self.order.leads(first.index, at)]

    def kind_of(self, action: Action) -> Span:
        return self.source_map[action].key.span

    def key_of(self, action: Action, *keys: str | int) -> Span | None:
        """Where a key beside the action's kind is, such as its `if`."""
        found = key_at(self.source_map[action].node, keys)
        return found.span if found else None

    def guard_of(self, need: Need) -> Span:
        return self.key_of(need.target.action, *need.path[-2:], "when") or self.source_map.need(
            need
        )


def runs_in(action: Action, event: Event) -> bool:
    """Whether an event shows that an action of its step is called."""
    if event.subject != action.step.index:
        return False
    if action.placement == "step":
        return event.kind == "call"
    if event.kind != "finish":
        return False
    owner = action.parent if action.placement == "fallback" else action
    assert owner
    ways = [part.way for part in event.value.parts] if owner.parent else [event.value.way]
    if owner.parent and owner.placement == "branch":
        ways = [ways[owner.parent.children.index(owner)]]
    wanted = ("fallback", "error") if owner is not action else ("output", "fallback", "error")
    return any(way in wanted for way in ways)


def makes_call(action: Action, part: int | None, is_fallback: bool) -> bool:
    """Whether a call of the action's step, with this part, is one of the action's own."""
    owner = action.parent if action.placement == "fallback" else action
    assert owner
    if owner.parent and owner.placement == "branch" and owner.parent.children.index(owner) != part:
        return False
    return is_fallback == (owner is not action)


def is_error(event: Event) -> bool:
    """Whether a call fails with nothing to absorb that. A timeout of a pause is no error."""
    return event.kind == "finish" and event.value.status == "failed" and event.value.way == "error"


def handles_failure(step: Step) -> bool:
    return step.join == "any_failed"
