"""Which steps can race, so that the search tries their orders and takes all others in one order.

The order of two concurrent steps matters in only two ways: a condition of one reads the other, or
a loop can start its next round either before or after an edge from outside enters it. Each such
race has *members*: the steps whose ending can tip it. All sets of steps here are bit sets.
"""

from collections.abc import Iterable
from functools import reduce
from operator import and_, or_

from tangle_lang.base.graphs import Reach
from tangle_lang.runtime.engine.graph_rules import JOINS, GraphRules, indices
from tangle_lang.runtime.engine.scheduler import MOST_AT_ONCE


def bit_set(members: Iterable[int]) -> int:
    return union(1 << each for each in members)


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


class Precedence:
    """What the edges alone say about the order of the steps."""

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
        return bool(self.above[target] >> source & 1)

    def awaits(self, step: int, other: int) -> bool:
        return bool(self.certain[step] >> other & 1)

    def with_all_above(self, steps: int) -> int:
        return steps | union(self.above[step] for step in indices(steps))

    def depth_first(self) -> list[int]:
        """An order that finishes one branch before it starts the next, which keeps states few."""
        sources = [[edge.source for edge in edges] for edges in self._rules.joining]
        depth = [0] * self.count
        for step in self.in_order:
            depth[step] = max((depth[source] + 1 for source in sources[step]), default=0)
        met: dict[int, int] = {}

        def visit(steps: Iterable[int]) -> None:
            for step in sorted(steps, key=lambda step: -depth[step]):
                if step not in met:
                    visit(sources[step])
                    met[step] = len(met)

        visit(range(self.count))
        return sorted(met, key=lambda step: (-depth[step], met[step]))

    def may_lack_a_slot(self, step: int, pauses: int) -> bool:
        """Whether enough other steps can be running or ahead of it to hold it up."""
        sources = bit_set(edge.source for edge in self._rules.edges if edge.target == step)
        rivals = [
            other
            for other in range(self.count)
            if other != step and not (pauses | self.certain[step]) >> other & 1
            if not self.awaits(other, step) and (other < step or sources & ~self.certain[other])
        ]
        return len(rivals) >= MOST_AT_ONCE

    def _certain(self) -> list[int]:
        everything = (1 << self.count) - 1
        released, ended = [everything] * self.count, [everything] * self.count
        while True:
            before = released.copy(), ended.copy()
            for step in self.in_order:
                released[step], ended[step] = self._certain_for(step, released, ended)
            if not self._rules.back_edges or before == (released, ended):
                return released

    def _certain_for(self, step: int, released: list[int], ended: list[int]) -> tuple[int, int]:
        """What has surely ended when the step is released, and when it is released or skipped."""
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


class Races:
    def __init__(
        self, rules: GraphRules, order: Precedence, reads: Iterable[tuple[int, int]]
    ) -> None:
        """`reads` holds each step that has a condition, with a step that the condition reads."""
        self._order = order
        self.members = 0
        self.heads = 0
        """The loops whose next round takes part in a race."""
        self.contested = 0
        """The steps that are read, or that read, in a race."""
        self.near = 0
        """The members and all that lead to them. What these do at once must be done at once."""
        self.groups: list[int] = []
        """Races that share no step are in different groups, whose orders are not multiplied."""
        for reader, read in set(reads):
            if reader != read and not order.awaits(reader, read):
                self._add_read(1 << reader | 1 << read)
        for edge in rules.back_edges:
            body, done = order.bodies[edge.target], order.certain[edge.source]
            entering = (e.source for e in rules.edges if not e.back and body >> e.target & 1)
            late = order.with_all_above(bit_set(entering) & ~body & ~done) & ~done
            overlapping = bit_set(head for head, other in order.bodies.items() if other & body)
            if late or overlapping != 1 << edge.target:
                self._add(late, overlapping)

    def _add_read(self, pair: int) -> None:
        """The steps that surely end before all the others take no part."""
        self.contested |= pair
        order, members, previous = self._order, pair, 0
        while members != previous:
            common = reduce(and_, (order.certain[step] for step in indices(members)))
            previous, members = members, order.with_all_above(pair) & ~common
        self._add(members, 0)

    def _add(self, members: int, heads: int) -> None:
        heads |= members & bit_set(self._order.bodies)
        scope = members | union(self._order.bodies[head] for head in indices(heads))
        self.members |= members
        self.heads |= heads
        self.near |= self._order.with_all_above(scope)
        merged = scope | union(group for group in self.groups if group & scope)
        self.groups = [*(group for group in self.groups if not group & scope), merged]
