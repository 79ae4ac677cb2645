"""Runs a workflow on a scenario as it is written."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from tangle_lang.base.source import Source
from tangle_lang.base.times import instant, milliseconds
from tangle_lang.base.values import Json
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.runtime.engine.clock import Clock
from tangle_lang.runtime.engine.events import Listener
from tangle_lang.runtime.engine.requests import Host
from tangle_lang.runtime.interpreter import interpret
from tangle_lang.runtime.results import Run
from tangle_lang.runtime.scenario import Delivery, Options, Overlap, Scenario
from tangle_lang.runtime.storage import Memory
from tangle_lang.scenarios import records
from tangle_lang.scenarios.children import Children
from tangle_lang.scenarios.default_trigger import default_trigger, trigger_with_payload
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.scenarios.placeholders import Placeholders
from tangle_lang.scenarios.script_errors import locate_script_errors
from tangle_lang.semantic.tree import Program

_DEFAULTS = Options()


class RunOf(NamedTuple):
    """A run, with the workflow that it is a run of."""

    workflow: LoadedWorkflow
    run: Run


class Runner:
    """A runner of one workflow on the scenarios of one file, which is the `holder` of their paths.

    Raises `RefusedError` if the workflow has errors.
    """

    def __init__(
        self,
        workflow: LoadedWorkflow,
        holder: Source,
        loader: WorkflowLoader,
        options: Options = _DEFAULTS,
    ) -> None:
        self.workflow = workflow
        self.program = workflow.runnable()
        self._holder = holder
        self._loader = loader
        self._default_triggers: dict[tuple[datetime, bool], Delivery] = {}
        self._placeholders: dict[LoadedWorkflow, Placeholders] = {}
        self._warnings: list[str] = []
        environment = workflow.environment
        self._options = options._replace(catalog=environment.catalog, effects=environment.effects)

    def read_scenario(self) -> Json:
        """Read the holder as one scenario, whose warnings become notes. Raises `RefusedError`."""
        from tangle_lang.scenarios.checking import check_scenario  # only this needs pydantic

        checked = check_scenario(self._holder, self.workflow, self._loader)
        checked.require_valid()
        self._warnings = [
            f"{each.message}; {each.help}" if each.help else each.message
            for each in checked.diagnostics
        ]
        return checked.document.root.value

    def run(
        self,
        data: Json,
        now: datetime,
        memory: Memory | None = None,
        host: Host | None = None,
        listeners: Sequence[Listener] = (),
    ) -> Run:
        """Run the workflow once.

        `data` is a scenario that has passed its checks, and `now` is when the run starts.
        """
        return self.run_with_children(data, now, memory, host, listeners)[0].run

    def run_with_children(
        self,
        data: Json,
        now: datetime,
        memory: Memory | None = None,
        host: Host | None = None,
        listeners: Sequence[Listener] = (),
    ) -> list[RunOf]:
        """Return the first run, and then the runs of all the children that it started."""
        return self.play(data, now, memory, host, listeners)[0]

    def play(
        self,
        data: Json,
        now: datetime,
        memory: Memory | None = None,
        host: Host | None = None,
        listeners: Sequence[Listener] = (),
    ) -> list[list[RunOf]]:
        """Return a list for the first run and for each overlapping one: it, and its children."""
        overlaps = records.overlaps_of(data)
        written = [data, *(each for _, each in overlaps)]
        families = [
            Children(self.workflow, each.get("workflows", {}), self._holder, self._loader)
            for each in written
        ]
        scenario, *others = map(partial(self._scenario, now), written, families)
        events = (int(index) if key == "events" else None for (key, index), _ in overlaps)
        scenario = scenario._replace(meanwhile=list(map(Overlap, others, events)))
        options = self._options._replace(fill_placeholder=partial(self._fill, families))
        run = interpret(self.program, scenario, options, memory, host, listeners)
        run.notes += self._warnings
        played = [
            [RunOf(*pair) for pair in children.paired_with(each)]
            for children, each in zip(families, run.with_meanwhile, strict=True)
        ]
        for workflow, each in chain.from_iterable(played):
            locate_script_errors(each, workflow)
        return played

    def play_in_turn(
        self, case: Json, now: datetime, host: Host | None = None
    ) -> list[list[RunOf]]:
        """Return what `play` does for a case's first scenario and for each of its `then`."""
        memory, played = Memory(), []
        for data in [case, *(records.following(case, each) for each in case.get("then", ()))]:
            clock = Clock(start_of(data, now))
            world = self.play(data, clock.start, memory, host)
            played += world
            now = clock.moment_at(max(runs[0].run.started + runs[0].run.elapsed for runs in world))
        return played

    def family_of(self, run: Run, data: Json) -> list[RunOf]:
        """Pair a run of a scenario, and the runs of all its children, with their workflows."""
        children = Children(self.workflow, data.get("workflows", {}), self._holder, self._loader)
        for each in islice(run.walk(), 1, None):
            children.get(each.workflow_id)  # This loads a mapped child.
        return [RunOf(*pair) for pair in children.paired_with(run)]

    def _scenario(self, now: datetime, data: Json, children: Children) -> Scenario:
        """Convert a written scenario to the interpreter's record."""
        keys = data.get("signingKeys", {})
        trigger = self._trigger(data.get("trigger"), now)
        return Scenario(
            now=now,
            trigger=trigger._replace(at=milliseconds(data.get("at")) or 0),
            fixtures=records.fixtures_from(data),
            events=[records.delivery_from(event) for event in data.get("events", ())],
            hub=records.mocks_from(data.get("hub", {})),
            children=children,
            signing_keys={name: records.signing_key_from(key) for name, key in keys.items()},
            run_id=data.get("runId"),
            fetch=records.responses_from(data.get("fetch", {})),
            is_trigger_made_up=not data.get("trigger"),
            is_made_up=bool(data.get("madeUp")),
        )

    def _trigger(self, written: Json, now: datetime) -> Delivery:
        """Return the delivery that starts a run, made up where the scenario leaves it out."""
        if not written:
            key = now, written is not None
            if key not in self._default_triggers:
                trigger = default_trigger(self.program, self.workflow.environment, *key)
                self._default_triggers[key] = trigger
            return self._default_triggers[key]
        if written.keys() <= {"event", "payload"}:
            payload = records.body_of(written, "payload")
            return trigger_with_payload(payload, written.get("event"), self.program, now)
        return records.delivery_from(written)

    def _fill(
        self, families: list[Children], program: Program, call_id: CallId, plain: Json
    ) -> Json:
        """Fill a placeholder with what its workflow, and that workflow's parents, read of it."""
        loaded = [pair for children in families for pair in children.loaded.items()]
        family = [self.workflow, *(child for _, child in loaded)]
        workflow = next(
            each for each in family if each.program and each.program.steps is program.steps
        )
        if workflow not in self._placeholders:
            ids = [name for name, child in loaded if child is workflow]
            parents = [Placeholders(each) for each in family if ids and not each.errors]
            outside = [use for each in parents for name in ids for use in each.reads_of_child(name)]
            self._placeholders[workflow] = Placeholders(workflow, outside)
        return self._placeholders[workflow].fill(call_id, plain)


def start_of(data: Json, otherwise: datetime) -> datetime:
    """Return a scenario's `now`, or `otherwise` if it gives none."""
    return instant(data.get("now", "")) or otherwise


def run_scenario(
    workflow: LoadedWorkflow,
    scenario: Source,
    loader: WorkflowLoader,
    now: datetime,
    options: Options = _DEFAULTS,
) -> Run:
    """Run a workflow once. `now` serves a scenario that gives none. Raises `RefusedError`."""
    runner = Runner(workflow, scenario, loader, options)
    data = runner.read_scenario()
    return runner.run(data, start_of(data, now))
