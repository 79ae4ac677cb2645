"""The states of a run, and the events that lead from one to the next.

A `Machine` cuts the scheduler's work into small events, and applies the interpreter's graph rules
to each. A subclass says which of the pending tasks may come next.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from tangle_lang.explore.liveness import Liveness
from tangle_lang.explore.model import Model
from tangle_lang.explore.outcomes import Outcome
from tangle_lang.explore.variables import Domain
from tangle_lang.expressions.conditions import Condition
from tangle_lang.runtime.engine.graph_rules import Settled, Table, edge_bits

Ending = Literal["succeeded", "failed", "waiting"]
Kind = Literal[
    "trigger", "choose", "begin", "call", "finish", "skip", "judge", "round", "hold", "over", "end"
]


class Event(NamedTuple):
    """One thing that happens in a run.

    | `kind`  | `subject`     | `value`                                                       |
    |---------|---------------|---------------------------------------------------------------|
    | trigger | the trigger   | its `Outcome`                                                 |
    | choose  | none          | a `Domain`, and the tests of its variable that hold           |
    | begin   | a step        | whether its `if` holds                                        |
    | call    | a step        | whether the model's watch holds                               |
    | finish  | a step        | its `Outcome`                                                 |
    | skip    | a step        | none: no edge can release it                                  |
    | judge   | an edge       | whether it is satisfied                                       |
    | round   | a back-edge   | none: it starts a new round                                   |
    | hold    | a set of steps| none: they make no more progress, so that the others can      |
    | over    | a step        | none: it needs more visits than `maxNodeVisits`               |
    | end     | none          | how a parent's questions come out                             |
    """

    kind: Kind
    subject: int = 0
    value: Any = None
    at_once: bool = False
    """Whether a step finishes in the same instant as the one before it."""

    @property
    def is_far_fetched(self) -> bool:
        return self.kind == "choose" and self.value[1] == self.value[0].far_fetched


class Task(NamedTuple):
    """Work that is pending. It becomes an event, or one of several."""

    kind: Kind
    subject: int = 0
    at_once: bool = False


class State(NamedTuple):
    """Each number is a bit set: of steps, unless its name says otherwise."""

    table: Table
    ready: int
    skipping: int
    judging: int
    """The guarded edges whose source has completed."""
    queue: tuple[int, ...]
    """The steps whose `if` has held, and that are not called yet."""
    running: int
    held: int
    truth: int
    open: int
    visits: tuple[int, ...]
    """How often each step has begun. It is empty unless the machine counts."""
    just_finished: bool


class Run:
    """A `State` that can be changed."""

    __slots__ = State._fields

    def __init__(self, state: State) -> None:
        self.table, self.ready, self.skipping, self.judging, self.queue, self.running = state[:6]
        self.held, self.truth, self.open, self.visits, self.just_finished = state[6:]


class Machine(ABC):
    is_exact = False
    """Whether it allows only the orders that the scheduler can take."""

    def __init__(self, model: Model, counts_visits: bool = False) -> None:
        self.model = model
        self.counts_visits = counts_visits
        self._rules = rules = model.rules
        self._variables = model.variables
        self._liveness = Liveness(model)
        self._bits = [model.variables.bits_of(at) for at in range(len(model.actions) + 1)]
        self._leaving = [edge_bits(edges) for edges in rules.leaving]
        self._guarded = [edge_bits([e for e in edges if e.guard]) for edges in rules.leaving]
        self._targets = [[e.target for e in edges if not e.back] for edges in rules.leaving]
        self._is_fatal = [not rules.consumes_failure(at) for at in range(len(model.actions))]

    @abstractmethod
    def tasks(self, run: Run) -> list[Task]:
        """The tasks of which one comes next."""

    @property
    def start(self) -> State:
        visits = (0,) * len(self.model.actions) if self.counts_visits else ()
        absent, unfollowed = sum(self.model.when_absent), self._variables.unfollowed.open
        return State(Table(), 0, 0, 0, (), 0, 0, absent, unfollowed, visits, False)

    def events(self, run: Run) -> list[Event]:
        """All that can happen next. A value that some task needs is chosen first."""
        if not run.table.decided:
            return [Event("trigger", self._variables.trigger, each) for each in self.model.triggers]
        found: list[Event] = []
        try:
            for task in self.tasks(run) or ([] if run.held else [Task("end")]):
                found += self._events_of(task, run)
        except _UndecidedError as needed:
            return [Event("choose", 0, (needed.domain, truth)) for truth in needed.domain.truths]
        return found

    def ending(self, event: Event) -> Ending | None:
        """How the run ends, if this event ends it."""
        if event.kind == "finish":
            status = event.value.status
            if status == "waiting":
                return "waiting"
            return "failed" if status == "failed" and self._is_fatal[event.subject] else None
        return "succeeded" if event.kind == "end" else "failed" if event.kind == "over" else None

    def steps_of(self, task: Task) -> int:
        if task.kind == "judge":
            return 1 << self._rules.edges[task.subject].source
        return 1 << (self._rules.edges[task.subject].target if task.kind == "round" else task[1])

    def judges(self, run: Run) -> int:
        """The steps whose guards are still to be judged."""
        steps, edges = 0, run.judging
        while edges:
            source = self._rules.edges[edges.bit_length() - 1].source
            steps, edges = steps | 1 << source, edges & ~self._guarded[source]
        return steps

    def apply(self, run: Run, event: Event) -> None:
        kind, subject, value, _ = event
        if kind == "choose":
            run.truth, run.open = run.truth | value[1], run.open & ~value[0].bit
            return
        run.just_finished = self.is_exact and (
            kind == "finish" or (kind == "judge" and run.just_finished)
        )
        if kind == "begin":
            self._begin(run, subject, value)
        elif kind == "call":
            run.queue = tuple(step for step in run.queue if step != subject)
            run.running |= 1 << subject
        elif kind == "finish":
            self._finish(run, subject, value)
        elif kind == "judge":
            self._judge(run, subject, value)
        elif kind == "skip":
            run.skipping &= ~(1 << subject)
            self._store(run, subject, self.model.when_absent[subject], 0)
            self._settle(run, subject, self._leaving[subject], "dead")
        elif kind == "round":
            self._start_round(run, subject)
        elif kind == "trigger":
            self._store(run, subject, *value.knowledge)
            self._decide(run, range(subject))
        else:
            run.held |= subject
        truth, still_open = self._variables.unfollowed
        run.truth, run.open = run.truth & ~truth, run.open | still_open

    def state_of(self, run: Run) -> State:
        """The state without all that nothing will read, so that equal futures are one state."""
        active = run.running
        for step in run.queue:
            active |= 1 << step
        live = self._liveness.of(run.table, run.ready, active)
        settled, decisive, closed, decided = run.table
        return State(
            Table(settled, decisive & live.joins, closed & live.guards, decided),
            run.ready,
            run.skipping,
            run.judging,
            run.queue,
            run.running,
            run.held,
            run.truth & live.tests,
            run.open & live.domains,
            tuple(n if live.visits >> at & 1 else 0 for at, n in enumerate(run.visits)),
            run.just_finished,
        )

    def _events_of(self, task: Task, run: Run) -> Iterator[Event]:
        kind, subject, at_once = task
        model = self.model
        if kind == "finish":
            verdicts = tuple(self._holds(each, run) for each in model.inner[subject])
            for outcome in model.outcomes_of(subject, verdicts):
                # A run waits for ever only once all else is done.
                is_early = self.is_exact and (at_once or run.running != 1 << subject)
                if not (is_early and outcome.status == "waiting"):
                    yield Event(kind, subject, outcome, at_once)
        elif kind == "begin":
            if run.visits and run.visits[subject] >= model.program.max_node_visits:
                yield Event("over", subject)
            else:
                yield Event(kind, subject, self._holds(model.actions[subject].condition, run))
        elif kind == "call":
            watched = model.watch if model.watch and model.watch.step == subject else None
            yield Event(kind, subject, self._holds(watched and watched.condition, run))
        elif kind == "judge":
            edge = self._rules.edges[subject]
            _, state = self._rules.judge(run.table, edge, self._holds(edge.guard, run))
            yield Event(kind, subject, state == "satisfied")
        elif kind == "end":
            yield Event(kind, 0, tuple(self._holds(each, run) for each in model.questions))
        else:
            yield Event(kind, subject)

    def _holds(self, condition: Condition | None, run: Run) -> bool:
        verdict = condition is None or self._variables.verdict(condition, run.truth, run.open)
        if isinstance(verdict, bool):
            return verdict
        raise _UndecidedError(verdict)

    def _begin(self, run: Run, step: int, holds: bool) -> None:
        run.ready &= ~(1 << step)
        if run.visits:
            run.visits = (*run.visits[:step], run.visits[step] + 1, *run.visits[step + 1 :])
        if holds:
            run.queue += (step,)
        else:
            self._store(run, step, self.model.when_absent[step], 0)
            self._complete(run, step)

    def _finish(self, run: Run, step: int, outcome: Outcome) -> None:
        run.running &= ~(1 << step)
        self._store(run, step, *outcome.knowledge)
        if outcome.status == "failed":
            self._settle(run, step, self._leaving[step], "failed")
        else:
            self._complete(run, step)

    def _complete(self, run: Run, step: int) -> None:
        run.judging |= self._guarded[step]
        self._settle(run, step, self._leaving[step] & ~self._guarded[step], "satisfied")

    def _judge(self, run: Run, number: int, holds: bool) -> None:
        edge = self._rules.edges[number]
        run.judging &= ~(1 << number)
        run.table, _ = self._rules.judge(run.table, edge, holds)
        self._decide(run, [] if edge.back else [edge.target])

    def _start_round(self, run: Run, number: int) -> None:
        edge = self._rules.edges[number]
        run.table = self._rules.start_round(run.table, edge)
        run.ready |= 1 << edge.target
        self._decide(run, self._rules.bodies[edge.target])

    def _settle(self, run: Run, step: int, edges: int, state: Settled) -> None:
        if edges:
            run.table = self._rules.settle(run.table, edges, state)
            self._decide(run, self._targets[step])

    def _decide(self, run: Run, steps: range | list[int]) -> None:
        for step in steps:
            if fate := self._rules.fate(run.table, step):
                run.table = self._rules.decide(run.table, step)
                if fate == "release":
                    run.ready |= 1 << step
                else:
                    run.skipping |= 1 << step

    def _store(self, run: Run, source: int, truth: int, still_open: int) -> None:
        tests, domains = self._bits[source]
        run.truth = run.truth & ~tests | truth
        run.open = run.open & ~domains | still_open


class _UndecidedError(Exception):
    def __init__(self, domain: Domain) -> None:
        self.domain = domain
