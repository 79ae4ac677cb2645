"""Orders variables so that few links cross any one place, which keeps decision diagrams small.

A diagram must remember something for each link that crosses a place. All the links of a *hub*, a
vertex with many, count as one: what many parts read or add to is remembered only once.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

_MOST_LINKS_OF_A_PART = 5

_Graph = dict[Hashable, dict[Hashable, int]]


class Link(NamedTuple):
    one: Hashable
    other: Hashable
    weight: int = 3
    """How much a diagram must remember if the two are far apart."""


class _Bundle:
    """One link, or all those of a hub."""

    def __init__(self, members: Iterable[Hashable], weight: int, is_hub: bool) -> None:
        self.left = dict.fromkeys(members)
        """The members that are not placed yet."""
        self.weight = weight
        self.is_hub = is_hub
        self.is_open = False

    def growth(self) -> int:
        """Return how much heavier the crossing links get if one more member is placed."""
        return self.weight * ((len(self.left) > 1) - self.is_open)


def arranged(links: Iterable[Link], clusters: Iterable[Sequence[Link]] = ()) -> list[Hashable]:
    """Order the linked vertices, so that few links cross any one place.

    A cluster is some of the links. Its vertices stay together if few others are linked to them, so
    that its inner links do not make it pass for a hub.
    """
    graph: _Graph = defaultdict(dict)
    for one, other, weight in links:
        graph[one][other] = graph[other][one] = weight
    merged: dict[Hashable, list[Hashable]] = {}

    def expanded(order: Iterable[Hashable]) -> list[Hashable]:
        """Put the vertices of each merged cluster in the place of the one that stands for them."""
        return [each for vertex in order for each in merged.pop(vertex, [vertex])]

    for cluster in clusters:
        ends = (vertex for link in cluster for vertex in link[:2] if vertex in graph)
        members = dict.fromkeys(ends)
        outside = {o: w for each in members for o, w in graph[each].items() if o not in members}
        if members and len(outside) <= _MOST_LINKS_OF_A_PART:
            inner = {v: {o: w for o, w in graph[v].items() if o in members} for v in members}
            merged[_merge(graph, list(members), outside)] = expanded(_greedy_order(inner))
    return expanded(_greedy_order(graph))


def _merge(graph: _Graph, members: list[Hashable], outside: dict[Hashable, int]) -> Hashable:
    """Replace some vertices with the first of them, linked to `outside`, and return that one."""
    head, *others = members
    for member in others:
        for neighbour in graph.pop(member).keys() & outside.keys():
            del graph[neighbour][member]
    graph[head] = outside
    for neighbour, weight in outside.items():
        graph[neighbour][head] = weight
    return head


def _greedy_order(graph: _Graph) -> list[Hashable]:
    """Order a graph's vertices, and finish each part before a hub is crossed to the next."""
    leaves = _split_off_leaves(graph)
    bundles = _bundles(graph)
    opened: list[_Bundle] = []
    placed: list[Hashable] = []
    while bundles:
        opened = [each for each in opened if each.left]
        near = [each for each in reversed(opened) if not each.is_hub] or opened[-1:]
        candidates = [member for each in near for member in each.left] or [next(iter(bundles))]
        best = min(candidates, key=lambda vertex: sum(each.growth() for each in bundles[vertex]))
        for bundle in bundles.pop(best):
            del bundle.left[best]
            opened += [] if bundle.is_open else [bundle]
            bundle.is_open = True
        placed += (best, *leaves[best])
    return placed


def _split_off_leaves(graph: _Graph) -> dict[Hashable, list[Hashable]]:
    """Remove the vertices that have one neighbour, and return them listed by that neighbour."""
    leaves: dict[Hashable, list[Hashable]] = defaultdict(list)
    for vertex, neighbours in graph.items():
        neighbours.pop(vertex, None)
    for vertex in [each for each, neighbours in graph.items() if len(neighbours) == 1]:
        if owner := next(iter(graph[vertex]), None):
            del graph[owner][vertex], graph[vertex]
            leaves[owner].append(vertex)
    return leaves


def _bundles(graph: _Graph) -> dict[Hashable, list[_Bundle]]:
    """Return each vertex's links as bundles, with all the links of a hub in one."""
    rank = {vertex: (len(graph[vertex]), at) for at, vertex in enumerate(graph)}
    found: dict[Hashable, list[_Bundle]] = {vertex: [] for vertex in graph}
    for vertex, neighbours in graph.items():
        own = {other: weight for other, weight in neighbours.items() if rank[other] < rank[vertex]}
        if len(own) > _MOST_LINKS_OF_A_PART:
            bundles = [_Bundle([vertex, *own], max(own.values()), is_hub=True)]
        else:
            bundles = [_Bundle([vertex, other], own[other], is_hub=False) for other in own]
        for bundle in bundles:
            for member in bundle.left:
                found[member].append(bundle)
    return found
