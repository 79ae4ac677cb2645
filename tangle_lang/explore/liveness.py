"""What a run may still read. The search forgets the rest, so that more of its states are equal."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from tangle_lang.explore.model import Model, Read
from tangle_lang.explore.ordering import union
from tangle_lang.runtime.engine.graph_rules import Table, edge_bits, indices

_MOST_REMEMBERED = 10_000


class Live(NamedTuple):
    """Each field is a bit set."""

    tests: int
    domains: int
    joins: int
    """The edges whose state can still decide a step."""
    guards: int
    """The edges whose guard may be judged again."""
    visits: int
    """The steps that may begin again."""


class _Needs(NamedTuple):
    """The tests that some conditions read, and the domains of their variables."""

    tests: int
    domains: int


class Liveness:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._rules = rules = model.rules
        self._back = edge_bits(rules.back_edges)
        self._joining = [edge_bits(edges) for edges in rules.joining]
        self._every_step = (1 << len(model.actions)) - 1
        self._reads: dict[tuple[str, int], list[Read]] = defaultdict(list)
        for read in model.reads:
            self._reads[read.when, read.step].append(read)
        self._of_step = {key: self._needs(reads) for key, reads in self._reads.items()}
        self._of_edge = {read.edge: self._needs([read]) for read in model.reads}
        self._guarded = [edge_bits([e for e in edges if e.guard]) for edges in rules.leaving]
        asked = self._needs([Read(0, "run", each) for each in model.questions])
        unfollowed = model.variables.unfollowed.open
        self._always = Live(asked.tests, asked.domains | unfollowed, self._back, 0, 0)
        self._of_loops = {head: self._of_loop(head) for head in model.order.bodies}
        self._back_into = {
            head: edge_bits([edge for edge in rules.back_edges if edge.target == head])
            for head in model.order.bodies
        }
        self.of = lru_cache(_MOST_REMEMBERED)(self._compute)
        """Takes a table, the steps that are ready, and those that have begun and not ended."""
        self._of_later_rounds = lru_cache(_MOST_REMEMBERED)(self._compute_for_later_rounds)

    def _compute(self, table: Table, ready: int, active: int) -> Live:
        open_back_edges = (table.decisive | ~table.settled) & self._back
        tests, domains, joins, guards, visits = self._of_later_rounds(open_back_edges)
        undecided = self._every_step & ~table.decided
        pending = {"begin": undecided | ready, "run": undecided | ready | active}
        for (when, step), needs in self._of_step.items():
            if when != "end":
                still = [needs] if pending[when] >> step & 1 else []
            elif (edges := self._guarded[step] & ~table.settled) == self._guarded[step]:
                still = [needs]
            else:
                still = [self._of_edge[edge] for edge in indices(edges)] if edges else []
            for each in still:
                tests, domains = tests | each.tests, domains | each.domains
        for step in indices(undecided):
            joins |= self._joining[step]
        return Live(tests, domains, joins, guards | ~table.settled, visits | undecided | ready)

    def _compute_for_later_rounds(self, open_back_edges: int) -> Live:
        """What the loops will read, given the back-edges that are satisfied or still pending."""
        live, waiting = self._always, dict(self._back_into)
        while heads := [head for head, edges in waiting.items() if edges & open_back_edges]:
            live = Live(
                *map(union, zip(live, *map(self._of_loops.__getitem__, heads), strict=True))
            )
            open_back_edges |= live.guards  # A new round judges these edges again.
            waiting = {head: edges for head, edges in waiting.items() if head not in heads}
        return live

    def _of_loop(self, head: int) -> Live:
        body, edges = self._model.order.bodies[head], self._rules.edges
        reads = [read for read in self._model.reads if body >> read.step & 1]
        return Live(
            *self._needs(reads, renewed=body),
            edge_bits([e for e in edges if body >> e.target & 1 and not body >> e.source & 1]),
            edge_bits([e for e in edges if body >> e.source & 1]),
            body,
        )

    def _needs(self, reads: list[Read], renewed: int = 0) -> _Needs:
        """It leaves out each `renewed` step that surely ends before it is read."""
        tests = domains = 0
        for read in reads:
            first = self._model.order.certain[read.step] | (read.when == "end") << read.step
            for bit, variable in self._model.variables.tests_in(read.condition):
                if variable.source is None or not (renewed & first) >> variable.source & 1:
                    tests, domains = tests | bit, domains | variable.domain_bits
        return _Needs(tests, domains)
