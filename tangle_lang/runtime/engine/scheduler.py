"""Gives each released step its turn: four at once, in list order, and one pause at a time."""

import heapq
from collections import Counter, deque
from collections.abc import Callable

from tangle_lang.model.kinds import KINDS
from tangle_lang.runtime import meter
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.runtime.engine.context import ActionContext, RunContext
from tangle_lang.runtime.engine.events import StepEnded, StepStarted
from tangle_lang.runtime.engine.outcomes import ActionOutcome, stopped_by_if
from tangle_lang.runtime.engine.processes import Pool
from tangle_lang.runtime.engine.requests import Process
from tangle_lang.runtime.engine.rounds import Rounds
from tangle_lang.runtime.results import Failure, RunAbortedError, Visit, WholeRunAbortedError
from tangle_lang.semantic.tree import Action

MOST_AT_ONCE = 4

ActionRunner = Callable[[Action, ActionContext], Process[ActionOutcome]]


def is_pause(action: Action) -> bool:
    """Tell whether an action parks its run, and so holds none of the four slots."""
    return KINDS[action.kind].family in ("decision", "wait")


class Scheduler:
    def __init__(self, run: RunContext, run_action: ActionRunner) -> None:
        self._run = run
        self._run_action = run_action
        self._result = run.result
        self._steps = run.program.steps
        self._rounds = Rounds(run)
        self._pool = Pool(run.clock)
        self._outputs: dict[str, object] = {}
        self._roots = {
            "trigger": run.result.trigger.as_trigger,
            "steps": self._outputs,
            "history": {} if run.program.is_chain else run.result.history,
            "state": run.store.values,
        }
        self._dispatches: Counter[int] = Counter()
        self._round_of: dict[int, int] = {}
        """The current round of each loop, by its head."""
        self._busy: set[int] = set()
        """The steps that are ready, running or parked."""
        self._ready: list[int] = []
        self._running = 0
        self._pauses: deque[ActionContext] = deque()
        """The pauses that wait for their turn to park."""
        self._parked: ActionContext | None = None

    def process(self) -> Process[None]:
        """Run the workflow's steps until all end or one fails the run, and set its status."""
        result, started = self._result, self._run.clock.now
        result.state_before = self._run.store.as_of_now()
        try:
            yield from self._dispatch()
            while self._pool and not result.error:
                yield from self._pool.advance()
                yield from self._dispatch()
            result.status = "failed" if result.error else "succeeded"
        except RunAbortedError as error:
            result.status, result.error = "failed", result.error or error.failure
            if isinstance(error, WholeRunAbortedError) and self._run.child_id:
                raise
        finally:  # A run that waits for ever is closed, and never ends.
            self._pool.close()
            self._finish(started)

    def _dispatch(self) -> Process[None]:
        """Start every round, pause and step that can start at this instant."""
        while True:
            self._decide()
            if self._result.error:
                return
            if (head := self._rounds.next_round(self._busy)) is not None:
                self._release(head, self._round_of.get(head, 0) + 1)
            elif self._pauses and not self._parked:
                self._parked = self._pauses.popleft()
                yield from self._pool.start(self._visit(self._parked))
            elif self._ready and self._running < MOST_AT_ONCE:
                yield from self._begin(heapq.heappop(self._ready))
            else:
                return

    def _decide(self) -> None:
        """Release or skip each step whose incoming edges have decided it."""
        for step, fate in self._rounds.decide():
            if fate == "release":
                self._release(step, 1)
            else:
                visit = self._start_visit(step, None)
                visit.skipped_because = self._rounds.why_skipped(step)
                self._end_visit(visit, ActionOutcome("skipped"))

    def _release(self, step: int, loop_round: int) -> None:
        """Queue a step as ready to run, noting its round if it starts a loop."""
        if any(need.back for need in self._steps[step].needs):
            self._round_of[step] = loop_round
        self._busy.add(step)
        heapq.heappush(self._ready, step)

    def _begin(self, index: int) -> Process[None]:
        """Start a visit of a step, or abort the run if it exceeds `maxNodeVisits`."""
        step, budget = self._steps[index], self._run.program.max_node_visits
        self._dispatches[index] += 1
        if self._dispatches[index] > budget:
            message = f"step `{step.id}` needs more visits than `maxNodeVisits`, which is {budget}"
            self._result.failed_step = step.id
            raise RunAbortedError("CYCLE_BUDGET_EXCEEDED", message)
        visit = self._start_visit(index, self._round_of.get(index))
        context = ActionContext(self._run, visit, CallId(step.id), index, self._roots)
        if outcome := stopped_by_if(step.action, context):
            self._end(context, outcome)
        elif is_pause(step.action):
            self._pauses.append(context)
        else:
            self._running += 1
            yield from self._pool.start(self._visit(context))

    def _visit(self, context: ActionContext) -> Process[None]:
        """Run a step's action, then free its slot and end the visit."""
        outcome = yield from self._run_action(self._steps[context.step_index].action, context)
        if context is self._parked:
            self._parked = None
        else:
            self._running -= 1
        self._end(context, outcome)

    def _end(self, context: ActionContext, outcome: ActionOutcome) -> None:
        """End a step's visit and settle its outgoing edges, or fail the run."""
        self._end_visit(context.visit, outcome)
        self._busy.discard(context.step_index)
        if self._result.error:  # Another step has failed the run at this same instant.
            return
        if not outcome.failure:
            try:
                self._rounds.complete(context.step_index, context.judge)
            except Failure as failure:
                self._fail("a guard after step", context.visit.step, failure)
        elif not self._rounds.fail(context.step_index):
            self._fail("step", context.visit.step, outcome.failure)

    def _fail(self, subject: str, step: str, cause: Failure) -> None:
        """Record the run's error and the step that caused it."""
        self._result.error = Failure(cause.code, f"{subject} `{step}` failed: {cause}")
        self._result.failed_step = step

    def _start_visit(self, index: int, loop_round: int | None) -> Visit:
        """Create a step's visit, and emit the event that it started."""
        step = self._steps[index]
        self._run.meter.spend(meter.VISIT + meter.ROW * len(step.needs), step.id)
        visit = Visit(step.id, step.action.kind, self._run.clock.now, loop_round)
        self._run.emit(StepStarted(visit))
        return visit

    def _end_visit(self, visit: Visit, outcome: ActionOutcome) -> None:
        """Record a visit's outcome, and emit the event that it ended."""
        visit.status, visit.output = outcome.status, outcome.output
        visit.ended, visit.state = self._run.clock.now, self._run.store.as_of_now()
        if outcome.status == "skipped":
            self._outputs.pop(visit.step, None)
        else:
            self._outputs[visit.step] = outcome.output
        self._run.emit(StepEnded(visit))

    def _finish(self, started: int) -> None:
        """Record the run's duration and final state, and cancel what a failure left open."""
        result, store = self._result, self._run.store
        result.elapsed = self._run.clock.now - started
        result.state, result.snapshots = dict(store.values), dict(store.snapshots)
        for visit in result.timeline:
            if result.error and visit.ended is None:
                visit.status = "cancelled"
                result.failed_step = result.failed_step or visit.step
                for call in visit.calls:
                    call.status = "cancelled" if call.status == "waiting" else call.status
