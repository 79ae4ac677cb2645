"""The order that edges put on steps."""

from functools import cached_property

from tangle_lang.base.graphs import Reach, back_edges
from tangle_lang.semantic.outline import Edge, Outline, Step


class Graph:
    def __init__(self, outline: Outline) -> None:
        self._steps = outline.steps
        self.edges = [edge for step in outline.steps for edge in step.needs]
        numbered = [(e.source.index, e.target.index, e.when is not None) for e in self.edges]
        back = back_edges(len(outline.steps), numbered)
        for position in back:
            self.edges[position].back = True
        self.has_loops = bool(back)
        self.reach = self._reach(self.edges)
        self.forward = self._reach([e for e in self.edges if not e.back]) if back else self.reach
        """Within one round: without the back-edges."""
        needy = {step for step, _ in outline.unknown_needs}
        self._unsure = [s for s in outline.steps if s in needy or self._in_doubt(s, outline)]

    def leads(self, source: Step, target: Step) -> bool:
        """Whether `source` can have run before `target`, in this round or an earlier one."""
        return self.reach.leads(source.index, target.index)

    def is_sure_of(self, step: Step) -> bool:
        """Whether every edge that leads to a step is known, and none forms an unguarded cycle."""
        return not any(other is step or self.leads(other, step) for other in self._unsure)

    @property
    def is_sure(self) -> bool:
        return not self._unsure

    def downstream(self, step: Step) -> list[Step]:
        """The steps that follow in the same round."""
        return [self._steps[index] for index in self.forward.downstream(step.index)]

    def route_to(self, step: Step) -> list[Step]:
        """A step and all that lead to it."""
        return [other for other in self._steps if other is step or self.leads(other, step)]

    def may_repeat(self, step: Step) -> bool:
        """Whether a loop can come back to a step."""
        return any(head is step or self.leads(head, step) for head in self._heads)

    @cached_property
    def in_order(self) -> list[Step]:
        """Each step after all that it waits for. Meaningful only while `is_sure`."""
        indices = range(len(self._steps))
        return sorted(
            self._steps, key=lambda step: sum(self.forward.leads(i, step.index) for i in indices)
        )

    @cached_property
    def _heads(self) -> list[Step]:
        return list(dict.fromkeys(edge.target for edge in self.edges if edge.back))

    def _in_doubt(self, step: Step, outline: Outline) -> bool:
        repeats_an_id = outline.by_id[step.id] is not step
        return step.unsure or repeats_an_id or self.forward.on_cycle(step.index)

    def _reach(self, edges: list[Edge]) -> Reach:
        return Reach(len(self._steps), {(edge.source.index, edge.target.index) for edge in edges})
