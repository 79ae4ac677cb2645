"""The entry point: a program and a scenario give a run, and the runs that overlap it."""

from collections.abc import Sequence
from contextlib import closing
from datetime import datetime

from tangle_lang.runtime.actions.control import run_action
from tangle_lang.runtime.engine.context import RunContext
from tangle_lang.runtime.engine.events import Listener, RunEnded, RunStarted
from tangle_lang.runtime.engine.inbox import Arrival, Taker
from tangle_lang.runtime.engine.processes import Pool, drive
from tangle_lang.runtime.engine.requests import Host, Process, Sleep
from tangle_lang.runtime.engine.scheduler import Scheduler
from tangle_lang.runtime.engine.world import World
from tangle_lang.runtime.hosts.scenario import ScenarioHost
from tangle_lang.runtime.results import EventResult, Failure, Run
from tangle_lang.runtime.scenario import Delivery, Options, Scenario
from tangle_lang.runtime.storage import Memory
from tangle_lang.runtime.triggers import unapplied_scopes, why_not_fired
from tangle_lang.runtime.turns import TurnLog
from tangle_lang.semantic.tree import Program

_DEFAULTS = Options()
_FOR_WAITS = ("webhook", "provider_event")
"""The kinds of trigger that a parked step can take."""


def interpret(
    program: Program,
    scenario: Scenario,
    options: Options = _DEFAULTS,
    memory: Memory | None = None,
    host: Host | None = None,
    listeners: Sequence[Listener] = (),
) -> Run:
    """Play a scenario, and return its first run. `host` gets what the scenario does not answer."""
    world = World(scenario.now, memory or Memory(), listeners)
    runs = _Runs(program, scenario, options, world)
    drive(runs.play(), ScenarioHost(host or Host()), world.clock)
    return runs.first_run()


class _Runs:
    """The runs of one scenario, by index. The first is 0, and those of `meanwhile` follow."""

    def __init__(self, program: Program, first: Scenario, options: Options, world: World) -> None:
        self._program = program
        self._options = options
        self._world = world
        self._scenarios = [first, *(each.scenario for each in first.meanwhile)]
        self._runs: dict[int, Run] = {}
        self._events = [list(map(world.inbox.add, first.events))]
        self._triggers: dict[int, Arrival] = {}
        for index, (scenario, event) in enumerate(first.meanwhile, 1):
            if event is not None:
                self._triggers[index] = self._events[0][event]
            elif scenario.trigger.kind in _FOR_WAITS:
                self._triggers[index] = world.inbox.add(scenario.trigger)
            later = (each._replace(at=scenario.trigger.at + each.at) for each in scenario.events)
            self._events.append(list(map(world.inbox.add, later)))
        self._log = TurnLog(world.clock)
        if first.meanwhile:
            world.listeners.append(self._log.listen)

    def play(self) -> Process[None]:
        """Run all the scenarios concurrently on the shared clock."""
        with closing(Pool(self._world.clock)) as pool:
            for index in range(len(self._scenarios)):
                yield from pool.start(self._play(index))
            yield from pool.finish()

    def first_run(self) -> Run:
        """Complete the records of the runs, and return the first with the others in it."""
        first, *others = runs = [self._runs[index] for index in range(len(self._scenarios))]
        for run, arrivals in zip(runs, self._events, strict=True):
            run.events += map(self._result_of, arrivals)
            run.notes += (str(event) for event in run.events if not event.taken_by)
        first.meanwhile, first.turns = others, self._log.turns
        return first

    def _play(self, index: int) -> Process[None]:
        """Wait for one scenario's trigger time, then run the workflow if the trigger fires."""
        scenario, world = self._scenarios[index], self._world
        if scenario.trigger.at:
            yield Sleep(scenario.trigger.at)
        arrival = self._triggers.get(index)
        while arrival and world.inbox.may_be_taken(arrival):
            yield Sleep(world.clock.now)
        context = RunContext(self._program, scenario, self._options, world)
        run = self._runs[index] = context.result
        run.state, run.snapshots = dict(context.store.values), dict(context.store.snapshots)
        self._log.number(run, index + 1)
        context.emit(RunStarted())
        if self._reaches_triggers(arrival, run) and _is_triggered(
            self._program, run, world.clock.moment
        ):
            yield from Scheduler(context, run_action).process()
        context.emit(RunEnded())

    def _reaches_triggers(self, arrival: Arrival | None, run: Run) -> bool:
        """Tell whether no parked step took a run's delivery. If one did, the run's notes say so."""
        if not arrival:
            return True
        taker = self._world.inbox.taken_by.setdefault(arrival.position, Taker(run.run_id))
        if taker.step:
            number = next(at + 1 for at, each in self._runs.items() if each.run_id == taker.run_id)
            run.status = "not_triggered"
            run.notes.append(f"`{taker.step}` of run {number} was parked, and took the delivery")
        return not taker.step

    def _result_of(self, arrival: Arrival) -> EventResult:
        """Report which step consumed an event, or why none did and whether it starts a run."""
        inbox, event = self._world.inbox, arrival.delivery
        taker = inbox.taken_by.get(arrival.position)
        if taker and taker.step:
            return EventResult(event, taker.step)
        starts_run = _starts_run(self._program, event, self._world.clock.moment_at(event.at))
        return EventResult(event, None, inbox.why_not_taken(arrival), starts_run, bool(taker))


def _is_triggered(program: Program, run: Run, now: datetime) -> bool:
    """Tell whether the trigger starts the run. If it does not, the run's record says why."""
    try:
        refusals = why_not_fired(program, run.trigger, now)
    except Failure as failure:
        run.status, run.error = "failed", failure
        return False
    if refusals:
        run.status, run.notes = "not_triggered", refusals
    elif not program.enabled:
        run.notes.append("the workflow has `enabled: false`, so the platform would not start it")
    if not refusals:
        run.notes += unapplied_scopes(program, run.trigger)
    return not refusals


def _starts_run(program: Program, event: Delivery, now: datetime) -> bool:
    """Tell whether an event would trigger the workflow."""
    try:
        return program.enabled and not why_not_fired(program, event, now)
    except Failure:
        return False
