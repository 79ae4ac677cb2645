"""Reachability among a workflow's steps, which are numbered by their place in the list.

Every file needs this, and importing networkx costs more than checking one. Rarer questions, such
as which cycle to show, go to networkx.
"""

from collections.abc import Iterable, Sequence


class Reach:
    """Which steps can be reached from which, along one or more edges."""

    def __init__(self, count: int, edges: Iterable[tuple[int, int]]) -> None:
        above = [0] * count  # for each step, a bit set of those that lead to it
        ordered = sorted(edges)
        for source, target in ordered:
            above[target] |= above[source] | 1 << source
        if any(source >= target for source, target in ordered):  # else one pass was enough
            for middle in range(count):
                for step in range(count):
                    if above[step] >> middle & 1:
                        above[step] |= above[middle]
        self._above = above

    def leads(self, source: int, target: int) -> bool:
        """Tell whether a path of one or more edges leads from `source` to `target`."""
        return bool(self._above[target] >> source & 1)

    def on_cycle(self, step: int) -> bool:
        """Tell whether a step can reach itself."""
        return self.leads(step, step)

    def downstream(self, source: int) -> list[int]:
        """Return the steps that are reachable from a step."""
        return [step for step in range(len(self._above)) if self.leads(source, step)]


def back_edges(count: int, edges: Sequence[tuple[int, int, bool]]) -> set[int]:
    """Return the indices of the edges that restart a loop. Each edge is (source, target, guarded).

    They are the guarded edges on a cycle that point up the list, and then the guarded edges of
    any cycle that remains without those.
    """
    back: set[int] = set()
    if all(source < target for source, target, _ in edges):
        return back
    for only_upward in (True, False):
        reach = Reach(count, (edge[:2] for at, edge in enumerate(edges) if at not in back))
        back |= {
            at
            for at, (source, target, guarded) in enumerate(edges)
            if guarded and reach.leads(target, source) and (target <= source or not only_upward)
        }
    return back
