"""The way in: a program and a scenario give a run."""

from contextlib import suppress

from tangle_lang.ir.program import Program
from tangle_lang.runtime.engine.scheduler import Scheduler
from tangle_lang.runtime.meter import TooLargeError
from tangle_lang.runtime.results import Failure, Run
from tangle_lang.runtime.scenario import Options, Scenario
from tangle_lang.runtime.storage import Memory
from tangle_lang.runtime.triggers import why_not_fired
from tangle_lang.runtime.world import World

_DEFAULTS = Options()


def interpret(
    program: Program, scenario: Scenario, options: Options = _DEFAULTS, memory: Memory | None = None
) -> Run:
    world = World(program, scenario, options, memory or Memory())
    run = world.outermost
    run.state, run.snapshots = dict(world.store.values), dict(world.store.snapshots)
    try:
        refusals = why_not_fired(program, scenario.trigger, scenario.now)
    except Failure as failure:
        run.status, run.error = "failed", failure
        return run
    if refusals:
        run.status, run.notes = "not_triggered", refusals
        return run
    if not program.enabled:
        run.notes.append("the workflow has `enabled: false`, so the platform would not start it")
    if any(row.scope and row.event == scenario.trigger.event for row in program.triggers):
        run.notes.append("a trigger's `scope` is not applied here, as its meaning is undocumented")
    with suppress(TooLargeError):  # the scheduler has made it the run's error
        world.clock.drive(Scheduler(world, run).process())
    run.notes += world.inbox.unused()
    return run
