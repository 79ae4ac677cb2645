"""Plays the trials of one workflow."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import Protocol

from tangle_lang.base import cron
from tangle_lang.base.source import Source
from tangle_lang.base.types import record
from tangle_lang.base.values import Json
from tangle_lang.catalog.event_facts import event_facts
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.engine.clock import timestamp
from tangle_lang.runtime.results import Run
from tangle_lang.runtime.scenario import Delivery, Options
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.scenarios.realistic.ordinary import Ordinary, Samples
from tangle_lang.scenarios.running import Runner, RunOf
from tangle_lang.semantic.environment import WEBHOOK
from tangle_lang.semantic.tree import Program
from tangle_lang.simulate.changes import ScenarioChange, changed
from tangle_lang.simulate.guesses import MadeUp
from tangle_lang.simulate.observing import TrialObserver
from tangle_lang.simulate.sandbox import CachingSandbox

_START = datetime(2027, 1, 4, 9, tzinfo=UTC)
"""The day is fixed, so that one seed always gives the same trials."""


class Loader(WorkflowLoader, Protocol):
    """What trials need of a project. A `Workspace` is one."""

    def samples(self, workflow: LoadedWorkflow) -> Samples:
        """Return the sample data that is configured for a workflow."""


class Trial:
    """One scenario, with what came of it."""

    def __init__(
        self,
        changes: Sequence[ScenarioChange],
        scenario: Json,
        families: list[list[RunOf]],
        seen: TrialObserver,
    ) -> None:
        self.changes = tuple(changes)
        self.scenario = scenario
        self.families = families
        """Each run, with the runs of its children."""
        self.first = families[0][0].run
        self.runs = self.first.with_meanwhile
        self.used = {key for run in self.runs for key in run.used_mocks}
        self.guesses = seen.guesses
        self.scripts = seen.scripts
        self.writes = seen.writes
        self.state = seen.state

    @property
    def is_ordinary(self) -> bool:
        """Tell whether it has nothing awkward, whichever route it takes."""
        return all(each.kind == "route" for each in self.changes)

    @cached_property
    def features(self) -> set[Hashable]:
        """Return the triggers, errors, visits, edges and script lines that it reached.

        A trial that reaches something new is varied further.
        """
        return set(self._features())

    def _features(self) -> Iterator[Hashable]:
        """Yield what the trial covered: trigger, error, step statuses, edges and lines."""
        yield self.first.trigger.kind, self.first.trigger.event
        yield self.first.error and self.first.error.code
        for run in (each for outermost in self.runs for each in outermost.walk()):
            yield from ((run.workflow_id, visit.step, visit.status) for visit in run.timeline)
            yield from ((run.workflow_id, edge) for edge in run.transitions)
        for script in self.scripts:
            yield from ((script.action, line) for line in script.ending.lines)


class TrialPlayer:
    """A runner of one workflow's trials."""

    def __init__(
        self,
        workflow: LoadedWorkflow,
        loader: Loader,
        progress: Callable[[int], None] | None,
    ) -> None:
        self.workflow = workflow
        self.program = workflow.runnable()
        self._now = _first_tick(self.program)
        self._samples = loader.samples(workflow)
        self.data = Ordinary(workflow, loader, self._now, self._samples)
        self._ordinary = self.ordinary(0)
        self.sandbox = CachingSandbox()
        options = Options(sandbox=self.sandbox.converse)
        self._runner = Runner(workflow, Source("", workflow.source.name), loader, options)
        self._progress = progress

    def ordinary(self, seed: int) -> Json:
        """Make up an ordinary scenario from a seed."""
        return {"now": timestamp(self._now), **self.data.scenario(seed)}

    def play(self, changes: Sequence[ScenarioChange]) -> Trial:
        """Run a trial of the ordinary scenario with these changes applied."""
        return self.play_scenario(changed(self._ordinary, changes), changes)

    def play_scenario(
        self, scenario: Json, changes: Sequence[ScenarioChange] = (), most_visits: int | None = None
    ) -> Trial:
        """Play a scenario that `changes` led to. `most_visits` replaces `maxNodeVisits`."""
        seen, visits = TrialObserver(self.data, self._samples, self._trigger_of), most_visits
        self._runner.program = (
            self.program._replace(max_node_visits=visits) if visits else self.program
        )
        families = self._runner.play(scenario, self._now, listeners=[seen.listen])
        if self._progress:
            self._progress(1)
        return Trial(changes, scenario, families, seen)

    def trigger_sample(self, trigger: Delivery) -> Json:
        """Return the sample payload for a trigger's event or else its source, or None."""
        source, samples = trigger.provider or WEBHOOK, self._samples.payloads
        return samples.get((source, trigger.event), samples.get((source, None)))

    def _trigger_of(self, run: Run) -> MadeUp:
        """Return a run's trigger, with what is known of its type and its sample."""
        trigger = run.trigger
        shape = self.workflow.environment.payload_type(trigger.provider or WEBHOOK, trigger.event)
        if not trigger.provider:
            return MadeUp(trigger.body, shape, self.trigger_sample(trigger))
        # Behind a filter, the text may be that of one bot, or of one command.
        is_filtered = any(row.when for row in self.program.triggers)
        is_open = not is_filtered and trigger.event not in event_facts().openings
        sample = trigger.as_trigger | {"payload": self.trigger_sample(trigger)}
        return MadeUp(trigger.as_trigger, record({"payload": shape}), sample, is_open)


def one_of_each(
    trials: Iterable[Trial], actions: Callable[[Trial], Iterable[Hashable]]
) -> list[Trial]:
    """Keep, of the ordinary trials that have one run, the first for each set of `actions`."""
    firsts: dict[frozenset[Hashable], Trial] = {}
    for trial in trials:
        if trial.is_ordinary and not trial.first.meanwhile:
            firsts.setdefault(frozenset(actions(trial)), trial)
    return list(firsts.values())


def _first_tick(program: Program) -> datetime:
    """Return when the workflow's schedule first fires, or a fixed time if it has none."""
    rows = (row for row in program.triggers if row.cron)
    ticks = (cron.fire_times(row.cron or "", row.timezone or "UTC", _START) for row in rows)
    return next((tick for each in ticks for tick in each), _START).astimezone(UTC)
