"""Applies the graph's rules to one run, reports each edge, and keeps the reason for each skip."""

from collections import deque
from collections.abc import Callable, Iterator

from tangle_lang.expressions.conditions import Condition
from tangle_lang.runtime.engine.context import RunContext
from tangle_lang.runtime.engine.events import EdgeSettled, RoundStarted
from tangle_lang.runtime.engine.graph_rules import JOINS, Edge, Fate, GraphRules, Settled, Table
from tangle_lang.runtime.results import Reason, Transition, Verdict


class Rounds:
    def __init__(self, run: RunContext) -> None:
        self._run = run
        self._ids = run.step_ids
        self._rules = GraphRules(run.program)
        self._table = Table()
        self._to_decide = deque(range(len(self._ids)))
        self._latest: dict[int, tuple[Settled, Verdict | None]] = {}
        """How each edge last settled, by its number."""
        self._first_false: dict[int, Verdict] = {}

    def complete(self, step: int, judge: Callable[[Condition], Verdict]) -> None:
        """Settle the edges that leave a step that has completed."""
        for edge in self._rules.leaving[step]:
            if edge.guard is None:
                self._settle(edge, "satisfied")
            else:
                self._judge(edge, judge(edge.guard))

    def fail(self, step: int) -> bool:
        """Mark a step's edges as failed, and tell whether some step consumes the failure.

        If none does, it fails the run.
        """
        for edge in self._rules.leaving[step]:
            self._settle(edge, "failed")
        return self._rules.consumes_failure(step)

    def decide(self) -> Iterator[tuple[int, Fate]]:
        """Yield the steps whose fate the edges have settled since the last call, once a round."""
        while self._to_decide:
            step = self._to_decide.popleft()
            if fate := self._rules.fate(self._table, step):
                self._table = self._rules.decide(self._table, step)
                yield step, fate
                for edge in self._rules.leaving[step] if fate == "skip" else ():
                    self._settle(edge, "dead")

    def next_round(self, busy: set[int]) -> int | None:
        """Start a round at a satisfied back-edge whose loop is at rest, and return its head."""
        if not self._rules.back_edges:
            return None
        for edge in self._rules.due_rounds(self._table, sum(1 << step for step in busy)):
            self._table = self._rules.start_round(self._table, edge)
            self._to_decide.extend(self._rules.bodies[edge.target])
            self._run.emit(RoundStarted(edge.number))
            return edge.target
        return None

    def why_skipped(self, step: int) -> list[Reason]:
        """List the reasons why a step's incoming edges did not let it run."""
        if self._rules.joins[step] is JOINS["any_failed"]:
            return [Reason("none of the steps that it needs failed")]
        settled = (e for e in self._rules.joining[step] if self._table.settled >> e.number & 1)
        return [self._why_shut(e) for e in settled if self._latest[e.number][0] != "satisfied"]

    def _why_shut(self, edge: Edge) -> Reason:
        """Explain why an edge was not satisfied."""
        source, (state, verdict) = self._ids[edge.source], self._latest[edge.number]
        if verdict is None:
            return Reason(f"`{source}` {'failed' if state == 'failed' else 'was skipped'}")
        if verdict.holds:
            message = f"the edge from `{source}` is dead since an earlier round"
            return Reason(message, self._first_false[edge.number])
        return Reason(f"the guard on the edge from `{source}`", verdict)

    def _judge(self, edge: Edge, verdict: Verdict) -> None:
        """Settle an edge by its guard's verdict, and record the result."""
        self._table, state = self._rules.judge(self._table, edge, verdict.holds)
        if not verdict.holds:
            self._first_false.setdefault(edge.number, verdict)
        elif state == "dead":
            self._note_dead_guard(edge)
        self._record(edge, state, verdict)

    def _note_dead_guard(self, edge: Edge) -> None:
        """Note once that a guard held but its edge stays dead from an earlier round."""
        note = (
            f"the guard on `{self._ids[edge.source]}` -> `{self._ids[edge.target]}` held after it "
            "was false in an earlier round, and it stays dead; with --rejudge-guards it would be "
            "taken"
        )
        if note not in self._run.result.notes:
            self._run.result.notes.append(note)

    def _settle(self, edge: Edge, state: Settled) -> None:
        """Set an edge's state without a guard's verdict, and record it."""
        self._table = self._rules.settle(self._table, 1 << edge.number, state)
        self._record(edge, state, None)

    def _record(self, edge: Edge, state: Settled, verdict: Verdict | None) -> None:
        """Store and emit an edge's new state, and queue its target unless it loops back."""
        self._latest[edge.number] = state, verdict
        source, target = self._ids[edge.source], self._ids[edge.target]
        held = verdict and state == "satisfied"
        self._run.emit(EdgeSettled(Transition(source, target, edge.position, state, held)))
        if not edge.back:
            self._to_decide.append(edge.target)
