"""What a run may still read. The search forgets the rest, so that more of its states are equal."""

from typing import NamedTuple

from tangle_lang.explore.model import Model, Read
from tangle_lang.explore.ordering import indices, union
from tangle_lang.runtime.engine.graph_rules import Table, edge_bits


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


class Liveness:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._rules = rules = model.rules
        self._back = edge_bits(rules.back_edges)
        self._joining = [edge_bits(edges) for edges in rules.joining]
        self._every_step = (1 << len(model.actions)) - 1
        self._needs = [(read, *self._needed_by(read, 0)) for read in model.reads]
        questions = [each for q in model.questions for each in model.variables.tests_in(q)]
        self._always = Live(
            union(bit for bit, _ in questions),
            union(each.domain_bits for _, each in questions) | model.variables.unfollowed.open,
            self._back,
            0,
            0,
        )
        self._for_loops: dict[tuple[int, int], Live] = {}
        self._known: dict[tuple[int, ...], Live] = {}

    def of(self, table: Table, ready: int, active: int) -> Live:
        """`active` holds the steps that have begun and not ended."""
        key = table.settled, table.decisive & self._back, table.decided, ready, active
        if key not in self._known:
            self._known[key] = self._compute(table, ready, active)
        return self._known[key]

    def _compute(self, table: Table, ready: int, active: int) -> Live:
        tests, domains, joins, guards, visits = self._of_later_rounds(table)
        undecided = self._every_step & ~table.decided
        pending = {"begin": undecided | ready, "run": undecided | ready | active}
        for read, own_tests, own_domains in self._needs:
            if read.when == "end":
                is_pending = not table.settled >> read.edge & 1
            else:
                is_pending = bool(pending[read.when] >> read.step & 1)
            if is_pending:
                tests, domains = tests | own_tests, domains | own_domains
        for step in indices(undecided):
            joins |= self._joining[step]
        return Live(tests, domains, joins, guards | ~table.settled, visits | undecided | ready)

    def _of_later_rounds(self, table: Table) -> Live:
        """What the loops that can still repeat will read, apart from what they first renew."""
        key = table.settled & self._back, table.decisive & self._back
        if key not in self._for_loops:
            found = [self._always, *map(self._of_loop, self._repeatable(table))]
            self._for_loops[key] = Live(*map(union, zip(*found, strict=True)))
        return self._for_loops[key]

    def _repeatable(self, table: Table) -> set[int]:
        """The heads of the loops that can still start a round."""
        hopeful = table.decisive | ~table.settled
        heads = {edge.target for edge in self._rules.back_edges if hopeful >> edge.number & 1}
        while True:
            steps = union(self._model.order.bodies[head] for head in heads)
            more = {edge.target for edge in self._rules.back_edges if steps >> edge.source & 1}
            if more <= heads:
                return heads
            heads |= more

    def _of_loop(self, head: int) -> Live:
        body, edges = self._model.order.bodies[head], self._rules.edges
        needs = [self._needed_by(read, body) for read in self._model.reads if body >> read.step & 1]
        return Live(
            union(tests for tests, _ in needs),
            union(domains for _, domains in needs),
            edge_bits([e for e in edges if body >> e.target & 1 and not body >> e.source & 1]),
            edge_bits([e for e in edges if body >> e.source & 1]),
            body,
        )

    def _needed_by(self, read: Read, renewed: int) -> tuple[int, int]:
        """Its tests and their domains, but for the `renewed` steps that surely end before it."""
        first = self._model.order.certain[read.step] | (read.when == "end") << read.step
        tests = domains = 0
        for bit, variable in self._model.variables.tests_in(read.condition):
            if variable.source is None or not (renewed & first) >> variable.source & 1:
                tests, domains = tests | bit, domains | variable.domain_bits
        return tests, domains
