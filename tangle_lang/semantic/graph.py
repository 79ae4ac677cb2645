"""The order that edges put on steps."""

from collections.abc import Sequence
from functools import cached_property

from tangle_lang.base.graphs import Reach, back_edges
from tangle_lang.semantic.tree import Need, Step, UnknownStep

_RELEASED_BY_ONE_EDGE = ("any", "any_failed")


def mark_loops(steps: Sequence[Step]) -> None:
    """Mark the back-edges, and the steps that may repeat. Lowering does this once."""
    edges = [need for step in steps for need in step.needs]
    numbered = [(each.source.index, each.target.index, each.when is not None) for each in edges]
    back = back_edges(len(steps), numbered)
    if not back:
        return
    reach = _reach(steps, edges)
    for position in back:
        edges[position].back = True
    for head in {edges[position].target.index for position in back}:
        for index in (head, *reach.downstream(head)):
            steps[index].may_repeat = True


class Graph:
    """Answers which steps run before which. It needs only `Program.steps`."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps = steps
        self.edges = [need for step in steps for need in step.needs]
        forward = [edge for edge in self.edges if not edge.back]
        self.has_loops = len(forward) < len(self.edges)
        self.reach = _reach(steps, self.edges)
        self.forward = _reach(steps, forward) if self.has_loops else self.reach
        """What can be reached within one round, that is, without the back-edges."""
        goes_upward = any(edge.source.index >= edge.target.index for edge in forward)
        self._unknown = [
            step
            for step in steps
            if step.has_unresolved_need
            or type(step) is UnknownStep
            or (goes_upward and self.forward.on_cycle(step.index))
        ]
        self.is_known = not self._unknown
        """Whether every edge is known, and every cycle has a guard."""

    def leads(self, source: Step, target: Step) -> bool:
        """Tell whether `source` can have run before `target`, in this round or an earlier one."""
        return self.reach.leads(source.index, target.index)

    def knows_route_to(self, step: Step) -> bool:
        """Tell whether the part of the graph that leads to a step has no fault."""
        return not any(other is step or self.leads(other, step) for other in self._unknown)

    def downstream(self, step: Step) -> list[Step]:
        """Return the steps that follow in the same round."""
        return [self._steps[index] for index in self.forward.downstream(step.index)]

    def route_to(self, step: Step) -> list[Step]:
        """Return a step and all that lead to it."""
        return [other for other in self._steps if other is step or self.leads(other, step)]

    def certainly_before(self, step: Step) -> set[Step]:
        """Return the steps that have settled whenever a step starts. Back-edges do not count."""
        return self._certain.get(step, set())

    @cached_property
    def in_order(self) -> list[Step]:
        """List the steps, each after all that it waits for, unless on an unguarded cycle."""
        if all(edge.back or edge.source.index < edge.target.index for edge in self.edges):
            return list(self._steps)
        indices = range(len(self._steps))
        return sorted(
            self._steps, key=lambda step: sum(self.forward.leads(i, step.index) for i in indices)
        )

    @cached_property
    def _certain(self) -> dict[Step, set[Step]]:
        """Map each step to the steps that have settled whenever it starts."""
        certain: dict[Step, set[Step]] = {}
        for step in self.in_order:
            sources = [need.source for need in step.needs if not need.back]
            routes = [{source, *certain.get(source, ())} for source in sources] or [set()]
            combine = set.intersection if step.join in _RELEASED_BY_ONE_EDGE else set.union
            certain[step] = combine(*routes)
        return certain


def _reach(steps: Sequence[Step], edges: list[Need]) -> Reach:
    """Compute which steps lead to which along some edges."""
    return Reach(len(steps), [(edge.source.index, edge.target.index) for edge in edges])
