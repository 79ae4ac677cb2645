"""The rules of the graph: outcomes in, decisions out. It knows no action and no clock.

Every edge is pending until its source ends, and then settles:

    the source                                     its edges
    succeeds, is skipped by `if`, or has its       satisfied, or dead if the guard is false
        failure absorbed by `onError`
    fails                                          failed
    can be released by no edge, so is skipped      dead, with their guards unread

`JOINS` turns the states of a step's forward edges into its fate for the round.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tangle_lang.base.graphs import Reach
from tangle_lang.expressions.conditions import Condition
from tangle_lang.ir.program import Program
from tangle_lang.runtime.results import Crossing, EdgeState, Reason, Verdict

Fate = Literal["release", "skip"]


class Join(NamedTuple):
    releases: Callable[[set[EdgeState]], bool]
    gives_up: Callable[[set[EdgeState]], bool]
    consumes_failure: bool = False


def _settled(states: set[EdgeState]) -> bool:
    return "pending" not in states


JOINS = {
    "all": Join(lambda s: s == {"satisfied"}, lambda s: "dead" in s or "failed" in s),
    "any": Join(lambda s: "satisfied" in s, _settled),
    "any_failed": Join(lambda s: "failed" in s, _settled, consumes_failure=True),
    "all_done": Join(_settled, lambda _: False, consumes_failure=True),
}
_UNKNOWN_JOIN = Join(_settled, lambda _: False)
"""Releases its step, so that the step can fail and say why."""


@dataclass(slots=True, eq=False)
class Edge:
    source: int
    target: int
    position: int
    guard: Condition | None
    back: bool
    state: EdgeState = "pending"
    verdict: Verdict | None = None
    """The guard's, if that is why the edge is dead."""
    was_false: Verdict | None = None
    """The first time that the guard did not hold."""


class Rounds:
    def __init__(self, program: Program, rejudge_guards: bool) -> None:
        self._ids = [step.id for step in program.steps]
        self._joins = [JOINS.get(step.join, _UNKNOWN_JOIN) for step in program.steps]
        self._rejudge = rejudge_guards
        index = {name: at for at, name in enumerate(self._ids)}
        self._edges = [
            Edge(index[need.id], target, position, need.when, need.back)
            for target, step in enumerate(program.steps)
            for position, need in enumerate(step.needs)
        ]
        self._leaving: list[list[Edge]] = [[] for _ in self._ids]
        self._joining: list[list[Edge]] = [[] for _ in self._ids]
        for edge in self._edges:
            self._leaving[edge.source].append(edge)
            if not edge.back:
                self._joining[edge.target].append(edge)
        self._back = [edge for edge in self._edges if edge.back]
        self._bodies = self._loop_bodies()
        self._decided: set[int] = set()
        """The steps that were released or skipped in their current round."""
        self._to_decide = deque(range(len(self._ids)))
        self.crossings: list[Crossing] = []
        self.notes: list[str] = []

    def complete(self, step: int, judge: Callable[[Condition], Verdict]) -> None:
        for edge in self._leaving[step]:
            if edge.guard is None:
                self._settle(edge, "satisfied")
            else:
                self._judge(edge, judge(edge.guard))

    def fail(self, step: int) -> bool:
        """Whether some step consumes the failure. If none does, it fails the run."""
        for edge in self._leaving[step]:
            self._settle(edge, "failed")
        return any(
            self._joins[e.target].consumes_failure for e in self._leaving[step] if not e.back
        )

    def decide(self) -> Iterator[tuple[int, Fate]]:
        """The steps whose fate the edges have settled since the last call. Each, once a round."""
        while self._to_decide:
            step = self._to_decide.popleft()
            if step in self._decided:
                continue
            join, states = self._joins[step], {edge.state for edge in self._joining[step]}
            if not states or join.releases(states):
                self._decided.add(step)
                yield step, "release"
            elif join.gives_up(states):
                self._decided.add(step)
                yield step, "skip"
                for edge in self._leaving[step]:
                    self._settle(edge, "dead")

    def next_round(self, busy: set[int]) -> int | None:
        """Starts a round at a satisfied back-edge whose loop is at rest, and gives its head."""
        for edge in self._back:
            if edge.state == "satisfied" and busy.isdisjoint(body := self._bodies[edge.target]):
                edge.state = "pending"
                for step in body:
                    for leaving in self._leaving[step]:
                        leaving.state = "pending"
                self._decided.difference_update(body)
                self._decided.add(edge.target)
                self._to_decide.extend(body)
                return edge.target
        return None

    def why_skipped(self, step: int) -> list[Reason]:
        if self._joins[step] is JOINS["any_failed"]:
            return [Reason("none of the steps that it needs failed")]
        spoilt = (edge for edge in self._joining[step] if edge.state in ("dead", "failed"))
        return [self._why_spoilt(edge) for edge in spoilt]

    def _why_spoilt(self, edge: Edge) -> Reason:
        source = self._ids[edge.source]
        if edge.verdict is None:
            return Reason(f"`{source}` {'failed' if edge.state == 'failed' else 'was skipped'}")
        if edge.verdict.holds:
            return Reason(
                f"the edge from `{source}` is dead since an earlier round", edge.was_false
            )
        return Reason(f"the guard on the edge from `{source}`", edge.verdict)

    def _judge(self, edge: Edge, verdict: Verdict) -> None:
        """A guard that was once false stays dead for the run, unless guards are rejudged."""
        revived = verdict.holds and edge.was_false is not None
        if revived:
            self._note_choice(edge)
        elif not verdict.holds:
            edge.was_false = edge.was_false or verdict
        is_open = verdict.holds and (self._rejudge or not revived)
        self._settle(edge, "satisfied" if is_open else "dead", verdict)

    def _note_choice(self, edge: Edge) -> None:
        name = f"the guard on `{self._ids[edge.source]}` -> `{self._ids[edge.target]}`"
        outcome = (
            "it was judged afresh and taken; without --rejudge-guards it would stay dead"
            if self._rejudge
            else "it stays dead; with --rejudge-guards it would be taken"
        )
        note = f"{name} held after it was false in an earlier round, and {outcome}"
        if note not in self.notes:
            self.notes.append(note)

    def _settle(self, edge: Edge, state: EdgeState, verdict: Verdict | None = None) -> None:
        edge.state, edge.verdict = state, verdict
        source, target = self._ids[edge.source], self._ids[edge.target]
        held = verdict and state == "satisfied"
        self.crossings.append(Crossing(source, target, edge.position, state, held))
        if not edge.back:
            self._to_decide.append(edge.target)

    def _loop_bodies(self) -> dict[int, list[int]]:
        """Each loop's head, with the steps downstream of it along forward edges."""
        if not self._back:
            return {}
        reach = Reach(len(self._ids), ((e.source, e.target) for e in self._edges if not e.back))
        heads = {edge.target for edge in self._back}
        return {head: [head, *reach.downstream(head)] for head in heads}
