"""What the edges alone say about the order of a workflow's steps. Sets of steps are bit sets."""

from collections.abc import Iterable
from functools import reduce
from operator import and_, or_

from tangle_lang.base.graphs import Reach
from tangle_lang.runtime.engine.graph_rules import JOINS, GraphRules, indices
from tangle_lang.runtime.engine.scheduler import MOST_AT_ONCE


def bit_set(members: Iterable[int]) -> int:
    """Return a bit mask with these positions set."""
    return union(1 << each for each in members)


def union(sets: Iterable[int]) -> int:
    """Return the bitwise OR of the masks."""
    return reduce(or_, sets, 0)


class Precedence:
    def __init__(self, rules: GraphRules) -> None:
        self._rules = rules
        self.count = len(rules.joins)
        forward = [(edge.source, edge.target) for edge in rules.edges if not edge.back]
        reach, steps = Reach(self.count, forward), range(self.count)
        self.above = [bit_set(s for s in steps if reach.leads(s, step)) for step in steps]
        """For each step, those that lead to it within a round."""
        self.in_order = sorted(steps, key=lambda step: self.above[step].bit_count())
        self.certain = self._certain()
        """For each step, those that have surely ended in this round whenever it is released."""
        self.bodies = {head: bit_set(body) for head, body in rules.bodies.items()}

    def leads(self, source: int, target: int) -> bool:
        """Tell whether one step is upstream of another."""
        return bool(self.above[target] >> source & 1)

    def awaits(self, step: int, other: int) -> bool:
        """Tell whether `other` has surely ended whenever `step` is released."""
        return bool(self.certain[step] >> other & 1)

    def with_all_above(self, steps: int) -> int:
        """Add all the upstream steps to a bit mask of steps."""
        return steps | union(self.above[step] for step in indices(steps))

    def may_lack_a_slot(self, step: int, pauses: int) -> bool:
        """Tell whether enough other steps can be running or ahead of it to hold it up."""
        sources = bit_set(edge.source for edge in self._rules.edges if edge.target == step)
        rivals = [
            other
            for other in range(self.count)
            if other != step and not (pauses | self.certain[step]) >> other & 1
            if not self.awaits(other, step) and (other < step or sources & ~self.certain[other])
        ]
        return len(rivals) >= MOST_AT_ONCE

    def _certain(self) -> list[int]:
        """Compute, for each step, the steps that have surely ended when it is released."""
        everything = (1 << self.count) - 1
        released, ended = [everything] * self.count, [everything] * self.count
        while True:
            before = released.copy(), ended.copy()
            for step in self.in_order:
                released[step], ended[step] = self._certain_for(step, released, ended)
            if not self._rules.back_edges or before == (released, ended):
                return released

    def _certain_for(self, step: int, released: list[int], ended: list[int]) -> tuple[int, int]:
        """Return what has surely ended when a step is released, and when it has itself ended."""
        sources = [edge.source for edge in self._rules.joining[step]]
        ran = [released[source] | 1 << source for source in sources] or [0]
        settled = [ended[source] | 1 << source for source in sources] or [0]
        join = self._rules.joins[step]
        if join is JOINS["all"]:
            on_release, on_skip = union(ran), reduce(and_, settled)
        elif join.decisive:
            on_release, on_skip = reduce(and_, ran), union(settled)
        else:
            on_release = on_skip = union(settled)
        for edge in self._rules.back_edges:
            if edge.target == step:
                on_release &= released[edge.source] | 1 << edge.source
        return on_release, on_release & on_skip
