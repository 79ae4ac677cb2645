"""Gives each released step its turn: four at once, in list order, and one pause at a time."""

import heapq
from collections import deque

from tangle_lang.runtime import meter
from tangle_lang.runtime.actions import PAUSES, Outcome, carry_out, stopped_by_guard
from tangle_lang.runtime.context import Context
from tangle_lang.runtime.engine.clock import Pool, Process
from tangle_lang.runtime.engine.rounds import JOINS, Rounds
from tangle_lang.runtime.results import Failure, Run, Visit
from tangle_lang.runtime.world import World

MOST_AT_ONCE = 4


class Scheduler:
    def __init__(self, world: World, run: Run) -> None:
        self._world = world
        self._run = run
        self._steps = world.program.steps
        self._rounds = Rounds(world.program, world.options.rejudge_guards)
        self._pool = Pool(world.clock)
        self._outputs: dict[str, object] = {}
        self._roots = {
            "trigger": run.trigger.as_trigger,
            "steps": self._outputs,
            "history": run.history,
            "state": world.store.values,
        }
        self._dispatches = [0] * len(self._steps)
        self._busy: set[int] = set()
        """The steps that are ready, running or parked."""
        self._ready: list[int] = []
        self._running = 0
        self._pauses: deque[Context] = deque()
        """Those that wait for their turn to park."""
        self._parked: Context | None = None

    def process(self) -> Process[None]:
        started = self._world.clock.now
        try:
            self._dispatch()
            while self._pool and not self._run.error:
                yield from self._pool.advance()
                self._dispatch()
            self._run.status = "failed" if self._run.error else "succeeded"
        except meter.TooLargeError as error:
            self._run.status, self._run.error = "failed", Failure("RUN_TOO_LARGE", str(error))
            raise  # it ends the parent's run too
        finally:  # a run that waits for ever is closed, not ended
            self._pool.stop()
            self._sum_up(started)

    def _dispatch(self) -> None:
        """Does all that can be done at this instant."""
        while True:
            for step, fate in self._rounds.decide():
                if fate == "release":
                    self._release(step)
                else:
                    self._skip(step)
            if self._run.error:
                return
            if (head := self._rounds.next_round(self._busy)) is not None:
                self._release(head)
            elif self._pauses and not self._parked:
                self._parked = self._pauses.popleft()
                self._pool.start(self._visit(self._parked))
            elif self._ready and self._running < MOST_AT_ONCE:
                self._begin(heapq.heappop(self._ready))
            else:
                return

    def _release(self, step: int) -> None:
        self._busy.add(step)
        heapq.heappush(self._ready, step)

    def _skip(self, step: int) -> None:
        visit = self._new_visit(step)
        visit.skipped_because = self._rounds.why_skipped(step)
        self._record(visit, Outcome("skipped"))

    def _begin(self, index: int) -> None:
        step, budget = self._steps[index], self._world.program.max_node_visits
        self._dispatches[index] += 1
        if self._dispatches[index] > budget:
            message = f"step `{step.id}` needs more visits than `maxNodeVisits`, which is {budget}"
            self._run.error = Failure("CYCLE_BUDGET_EXCEEDED", message)
            return
        context = Context(self._world, self._run, self._new_visit(index), index, self._roots)
        if step.join not in JOINS:
            unknown = Failure("UNKNOWN_NAME", f"tangle-lang does not know the join `{step.join}`")
            self._end(context, Outcome.of(unknown))
        elif outcome := stopped_by_guard(step.action, context):
            self._end(context, outcome)
        elif step.action.kind in PAUSES:
            self._pauses.append(context)
        else:
            self._running += 1
            self._pool.start(self._visit(context))

    def _visit(self, context: Context) -> Process[None]:
        outcome = yield from carry_out(self._steps[context.index].action, context)
        if context is self._parked:
            self._parked = None
        else:
            self._running -= 1
        self._end(context, outcome)

    def _end(self, context: Context, outcome: Outcome) -> None:
        self._record(context.visit, outcome)
        self._busy.discard(context.index)
        if not outcome.failure:
            try:
                self._rounds.complete(context.index, context.judge)
            except Failure as failure:
                self._fail(f"a guard after step `{context.key}`", failure)
        elif not self._rounds.fail(context.index):
            self._fail(f"step `{context.key}`", outcome.failure)

    def _fail(self, subject: str, cause: Failure) -> None:
        self._run.error = self._run.error or Failure(cause.code, f"{subject} failed: {cause}")

    def _new_visit(self, index: int) -> Visit:
        step = self._steps[index]
        self._world.meter.spend(meter.VISIT + meter.ROW * len(step.needs), step.id)
        self._run.timeline.append(Visit(step.id, step.action.kind, self._world.clock.now))
        return self._run.timeline[-1]

    def _record(self, visit: Visit, outcome: Outcome) -> None:
        visit.status, visit.output = outcome.status, outcome.output
        visit.ended = self._world.clock.now
        if outcome.status == "skipped":
            self._outputs.pop(visit.step, None)
        else:
            self._outputs[visit.step] = outcome.output
            # A new list, since earlier verdicts may hold the old one.
            self._run.history[visit.step] = [*self._run.history.get(visit.step, ()), outcome.output]

    def _sum_up(self, started: int) -> None:
        run, store = self._run, self._world.store
        run.elapsed = self._world.clock.now - started
        run.crossings = self._rounds.crossings
        run.notes += self._rounds.notes
        run.state, run.snapshots = dict(store.values), dict(store.snapshots)
        for visit in run.timeline:
            if run.error and visit.ended is None:
                visit.status = "cancelled"
                for call in visit.calls:
                    call.status = "cancelled" if call.status == "waiting" else call.status
            result = run.steps[visit.step]
            result.status, result.output = visit.status, visit.output
            result.visits += visit.status != "skipped"
            result.calls += visit.calls
