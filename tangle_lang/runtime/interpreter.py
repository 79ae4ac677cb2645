"""The entry point: a program and a scenario give a run."""

from collections.abc import Sequence
from datetime import datetime

from tangle_lang.runtime.actions.control import run_action
from tangle_lang.runtime.engine.context import RunContext
from tangle_lang.runtime.engine.events import Listener, RunStarted
from tangle_lang.runtime.engine.processes import drive
from tangle_lang.runtime.engine.requests import Host
from tangle_lang.runtime.engine.scheduler import Scheduler
from tangle_lang.runtime.hosts.scenario import ScenarioHost
from tangle_lang.runtime.results import Failure, Run
from tangle_lang.runtime.scenario import Delivery, Options, Scenario
from tangle_lang.runtime.storage import Memory
from tangle_lang.runtime.triggers import unapplied_scopes, why_not_fired
from tangle_lang.semantic.tree import Program

_DEFAULTS = Options()


def interpret(
    program: Program,
    scenario: Scenario,
    options: Options = _DEFAULTS,
    memory: Memory | None = None,
    host: Host | None = None,
    listeners: Sequence[Listener] = (),
) -> Run:
    """Runs a workflow once. `host` gets the requests that the scenario does not answer."""
    context = RunContext(program, scenario, options, memory or Memory(), listeners)
    run, clock = context.result, context.clock
    run.state, run.snapshots = dict(context.store.values), dict(context.store.snapshots)
    context.emit(RunStarted())
    if _is_triggered(program, run, scenario.now):
        outer_host = ScenarioHost(scenario, run.used_mocks, host or Host())
        drive(Scheduler(context, run_action).process(), outer_host, clock)
    run.events += context.inbox.results(
        scenario.events, lambda event: _starts_run(program, event, clock.moment_at(event.at))
    )
    run.notes += (str(event) for event in run.events if not event.taken_by)
    return run


def _is_triggered(program: Program, run: Run, now: datetime) -> bool:
    """If the trigger does not start the run, this says why in the run's record."""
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
    try:
        return program.enabled and not why_not_fired(program, event, now)
    except Failure:
        return False
