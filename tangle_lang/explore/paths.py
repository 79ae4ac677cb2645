"""Shortest paths through a space."""

import heapq
from collections.abc import Callable, Hashable, Sequence
from typing import Final

from tangle_lang.explore.limits import Budget
from tangle_lang.explore.machine import Event
from tangle_lang.explore.space import Move, Space

FOUND: Final = object()
"""What a monitor gives once it has seen what it looks for."""

Monitor = Callable[[Hashable, Move], Hashable]
"""Takes what it remembers of a path and the path's next move, and gives what it remembers then.

It starts with None, and may give `REFUSED` for a move that the path must not take.
"""
REFUSED: Final = object()

_ENDING_COSTS = {"succeeded": 0, "failed": 100_000, "waiting": 200_000}
_DEAD_END_COST = 300_000


class Paths:
    def __init__(self, space: Space, budget: Budget) -> None:
        self._budget = budget
        self._moves = space.moves
        self._onward: list[Move | None] = []

    def shortest(self, monitor: Monitor, start: int = 0) -> list[Move] | None:
        """The cheapest moves from a state that make the monitor give `FOUND`.

        It also gives None once the budget is spent.
        """
        came_by: dict[tuple[int, Hashable], tuple[tuple[int, Hashable], Move] | None] = {}
        queue: list[tuple[int, int, tuple[int, Hashable], Move | None, tuple[int, Hashable]]]
        queue, ticket = [(0, 0, (start, None), None, (start, None))], 0
        while queue and not self._budget.is_spent:
            cost, _, node, last, previous = heapq.heappop(queue)
            if node in came_by:
                continue
            came_by[node] = last and (previous, last)
            if node[1] is FOUND:
                moves = []
                while link := came_by[node]:
                    node, move = link
                    moves.append(move)
                return moves[::-1]
            self._budget.spend(len(self._moves[node[0]]))
            for move in self._moves[node[0]]:
                memory = monitor(node[1], move)
                if memory is FOUND or (memory is not REFUSED and move.target >= 0):
                    ticket += 1
                    entry = cost + move.cost, ticket, (move.target, memory), move, node
                    heapq.heappush(queue, entry)
        return None

    def whole_run(self, moves: Sequence[Move]) -> list[Event]:
        """The events of some first moves, and then of the best way to end."""
        if not self._onward:
            self._onward = self._best_moves()
        state = moves[-1].target
        if moves[-1].ending == "waiting":  # The other branches still have to end.
            state = moves[-2].target
        events = [event for move in moves for event in move.events]
        while state >= 0 and (move := self._onward[state]):
            events += move.events
            state = move.target
        return events

    def _best_moves(self) -> list[Move | None]:
        """For each state, the first move of the cheapest way to succeed, or else to end at all."""
        best: list[Move | None] = [None] * len(self._moves)
        arriving: list[list[tuple[int, int]]] = [[] for _ in self._moves]
        queue = []
        for state, moves in enumerate(self._moves):
            queue += [] if moves else [(_DEAD_END_COST, state, -1)]
            for at, move in enumerate(moves):
                if move.ending:
                    queue.append((move.cost + _ENDING_COSTS[move.ending], state, at))
                else:
                    arriving[move.target].append((state, at))
        heapq.heapify(queue)
        done = set()
        while queue:
            cost, state, at = heapq.heappop(queue)
            if state not in done:
                done.add(state)
                best[state] = self._moves[state][at] if at >= 0 else None
                for source, position in arriving[state]:
                    step = self._moves[source][position].cost
                    heapq.heappush(queue, (cost + step, source, position))
        return best


def watching(advance: Callable[[Hashable, Event], Hashable]) -> Monitor:
    """A monitor that looks at each event in turn."""

    def monitor(memory: Hashable, move: Move) -> Hashable:
        for event in move.events:
            memory = advance(memory, event)
            if memory is FOUND or memory is REFUSED:
                break
        return memory

    return monitor
