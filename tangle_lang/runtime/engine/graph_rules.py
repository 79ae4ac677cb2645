"""The rules of the graph, as pure functions of a table of edges.

Every edge is pending until its source ends, and then settles:

    the source                                     its edges
    succeeds, is skipped by `if`, or has its       satisfied, or dead if the guard is false
        failure absorbed by `onError`
    fails                                          failed
    can be released by no edge, so is skipped      dead, with their guards unread

`JOINS` turns the states of a step's forward edges into its fate for the round. The scheduler
follows one table through a run, and the search follows every table that a run can have.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from tangle_lang.base.graphs import Reach
from tangle_lang.expressions.conditions import Condition
from tangle_lang.semantic.tree import Program

Fate = Literal["release", "skip"]
Settled = Literal["satisfied", "dead", "failed"]


class Join(NamedTuple):
    """One edge in a `decisive` state decides the step at once. Without one, it waits for all."""

    decisive: tuple[Settled, ...]
    at_once: Fate
    in_the_end: Fate
    consumes_failure: bool = False


JOINS = {
    "all": Join(("dead", "failed"), "skip", "release"),
    "any": Join(("satisfied",), "release", "skip"),
    "any_failed": Join(("failed",), "release", "skip", consumes_failure=True),
    "all_done": Join((), "release", "release", consumes_failure=True),
}


class Edge(NamedTuple):
    number: int
    """Its bit in a `Table`."""
    source: int
    target: int
    position: int
    """Its position in the target's `needs`."""
    guard: Condition | None
    back: bool


class Table(NamedTuple):
    """All that the rules remember of a run. Each field is a bit set, of edges or of steps."""

    settled: int = 0
    decisive: int = 0
    """The settled edges that decide their join at once, and the back-edges that are satisfied."""
    closed: int = 0
    """The edges whose guard was once false, where guards are not rejudged."""
    decided: int = 0
    """The steps that were released or skipped in their current round."""


class GraphRules:
    def __init__(self, program: Program) -> None:
        self.rejudges_guards = program.rejudges_guards
        self.joins = [JOINS[step.join] for step in program.steps]
        index = {step.id: at for at, step in enumerate(program.steps)}
        self.edges: list[Edge] = []
        self.leaving: list[list[Edge]] = [[] for _ in program.steps]
        self.joining: list[list[Edge]] = [[] for _ in program.steps]
        """The forward edges into each step."""
        for target, step in enumerate(program.steps):
            for position, need in enumerate(step.needs):
                edge = Edge(len(self.edges), index[need.id], target, position, need.when, need.back)
                self.edges.append(edge)
                self.leaving[edge.source].append(edge)
                if not edge.back:
                    self.joining[target].append(edge)
        self.back_edges = [edge for edge in self.edges if edge.back]
        self.bodies = self._loop_bodies()
        """Each loop's head, with the steps downstream of it along forward edges."""
        self._joining = [edge_bits(edges) for edges in self.joining]
        self._back_bits = edge_bits(self.back_edges)
        self._body_bits = {head: sum(1 << at for at in body) for head, body in self.bodies.items()}
        self._reopened = {
            head: edge_bits([edge for step in body for edge in self.leaving[step]])
            for head, body in self.bodies.items()
        }
        self._decisive = {
            state: edge_bits([edge for edge in self.edges if self._decides(edge, state)])
            for state in ("satisfied", "dead", "failed")
        }

    def settle(self, table: Table, edges: int, state: Settled) -> Table:
        """Put a bit set of edges in one state."""
        decisive = table.decisive & ~edges | edges & self._decisive[state]
        return Table(table.settled | edges, decisive, table.closed, table.decided)

    def judge(self, table: Table, edge: Edge, holds: bool) -> tuple[Table, Settled]:
        """Settle a guarded edge whose source has completed."""
        bit = 1 << edge.number
        state: Settled = "satisfied" if holds and not table.closed & bit else "dead"
        if not holds and not self.rejudges_guards:
            table = table._replace(closed=table.closed | bit)
        return self.settle(table, bit, state), state

    def fate(self, table: Table, step: int) -> Fate | None:
        """Tell whether to release or skip a step, or None if it must wait or is
        already decided.
        """
        if table.decided >> step & 1:
            return None
        edges = self._joining[step]
        if table.decisive & edges:
            return self.joins[step].at_once
        if edges & ~table.settled:
            return None
        return self.joins[step].in_the_end if edges else "release"

    def decide(self, table: Table, step: int) -> Table:
        """Return the table with a step marked as decided in this round."""
        return Table(table.settled, table.decisive, table.closed, table.decided | 1 << step)

    def consumes_failure(self, step: int) -> bool:
        """Tell whether some step consumes this one's failure. If none does, it fails the run."""
        forward = (edge for edge in self.leaving[step] if not edge.back)
        return any(self.joins[edge.target].consumes_failure for edge in forward)

    def due_rounds(self, table: Table, busy: int) -> list[Edge]:
        """List the satisfied back-edges whose loops hold no busy step.

        The first takes precedence.
        """
        satisfied = (self.edges[number] for number in indices(table.decisive & self._back_bits))
        return [edge for edge in satisfied if not busy & self._body_bits[edge.target]]

    def start_round(self, table: Table, edge: Edge) -> Table:
        """Release a back-edge's target, and reopens every edge that leaves a step of its loop."""
        kept = ~(self._reopened[edge.target] | 1 << edge.number)
        decided = table.decided & ~self._body_bits[edge.target] | 1 << edge.target
        return Table(table.settled & kept, table.decisive & kept, table.closed, decided)

    def _decides(self, edge: Edge, state: str) -> bool:
        """Tell whether an edge in this state is enough to decide its target's fate."""
        return state == "satisfied" if edge.back else state in self.joins[edge.target].decisive

    def _loop_bodies(self) -> dict[int, list[int]]:
        """Map each loop's first step to itself and the steps downstream of it."""
        if not self.back_edges:
            return {}
        reach = Reach(len(self.joins), ((e.source, e.target) for e in self.edges if not e.back))
        return {e.target: [e.target, *reach.downstream(e.target)] for e in self.back_edges}


def indices(bits: int) -> Iterator[int]:
    """Yield the members of a bit set, lowest first."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def edge_bits(edges: list[Edge]) -> int:
    """Return a bit mask of the edges' numbers."""
    return sum(1 << edge.number for edge in edges)
