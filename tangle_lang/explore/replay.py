"""Plays a scenario through the real interpreter, so that no claim rests on the search alone."""

from collections.abc import Callable
from copy import copy, deepcopy
from datetime import datetime
from typing import NamedTuple

from tangle_lang.base.values import Json
from tangle_lang.explore.events import ModelEvent
from tangle_lang.explore.limits import OVERSIZED_REPLAY, REPLAYED_EVENT, Budget
from tangle_lang.explore.observing import Moment, RunObserver
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.call_ids import CallId, mockable_calls
from tangle_lang.runtime.engine.graph_rules import GraphRules
from tangle_lang.runtime.results import MockKey, Run
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.scenarios.placeholders import Placeholders
from tangle_lang.scenarios.running import Runner, start_of
from tangle_lang.scenarios.usage import mapped_children, with_descendants
from tangle_lang.semantic.tree import ScriptRun


class Witness(NamedTuple):
    """A scenario as users write it, and the real run that it gives."""

    scenario: Json
    run: Run
    moments: list[Moment]

    @property
    def events(self) -> set[ModelEvent]:
        """Return the set of model events that occur in the run."""
        return {moment.event for moment in self.moments}


class Replayer:
    def __init__(
        self, workflow: LoadedWorkflow, loader: WorkflowLoader, now: datetime, budget: Budget
    ) -> None:
        self._budget = budget
        self._now = now
        self._runner = Runner(_switched_on(workflow), workflow.source, loader)
        self._rules = GraphRules(self._runner.program)
        members = [each for each in with_descendants([workflow], loader) if not each.errors]
        family: dict[str | None, LoadedWorkflow] = {
            name: child for name, child in mapped_children(members, loader) if not child.errors
        }
        family[None] = workflow
        self.programs = {name: each.runnable() for name, each in family.items()}
        """The workflow's under None, and each mapped child's under its id."""
        self._scripts = {name: _script_mocks(each) for name, each in family.items()}

    def play(self, scenario: Json, run_scripts: bool = False) -> Witness:
        """Run a scenario, and keep only what the run used of it. Scripts are mocked by default."""
        written = scenario.get("workflows", {})
        tables = {name: written.get(name, {}) if name else scenario for name in self.programs}
        if not run_scripts:
            tables = {name: _with_mocks(each, self._scripts[name]) for name, each in tables.items()}
        root = tables.pop(None)
        full = {**root, "answers": deepcopy(root.get("answers", {})), "workflows": tables}
        witness = self._play(full)
        while self._spell_an_option(full, witness.run):
            witness = self._play(full)
        return witness

    def shortened(self, witness: Witness, shows: Callable[[Witness], bool]) -> Witness:
        """Drop the mocks without which the run still shows the same, many at a time."""
        pending = [list(witness.scenario.get("mocks", ()))]
        while pending and not self._budget.is_spent and (keys := pending.pop()):
            mocks = {k: v for k, v in witness.scenario.get("mocks", {}).items() if k not in keys}
            other = self.play({**witness.scenario, "mocks": mocks})
            is_as_short = len(other.run.timeline) <= len(witness.run.timeline)
            if other.run.status == witness.run.status and is_as_short and shows(other):
                witness = other
            elif half := len(keys) // 2:
                pending += [keys[:half], keys[half:]]
        return witness

    def _play(self, scenario: Json) -> Witness:
        """Run a scenario, charge the budget, and return a witness without unused fixtures."""
        observer = RunObserver(self._runner.program, self._rules)
        run = self._runner.run(scenario, start_of(scenario, self._now), listeners=[observer])
        is_oversized = run.error is not None and run.error.code == "RUN_TOO_LARGE"
        self._budget.spend(observer.heard * REPLAYED_EVENT + is_oversized * OVERSIZED_REPLAY)
        children = scenario["workflows"].items()
        used = {name: own for name, each in children if (own := _used(each, run, name))}
        written = _used({**scenario, "workflows": used}, run, None)
        return Witness(written and {"madeUp": True, **written}, run, observer.moments(run))

    def _spell_an_option(self, scenario: Json, run: Run) -> bool:
        """Replace an answer that holds an expression by its value, and tell whether any did."""
        for step, entries in scenario["answers"].items():
            options = self._runner.program.step_at[step].action.config["options"]
            for entry, call in zip(entries, run.steps[step].calls, strict=False):
                if entry.get("choice") in options and entry["choice"] not in call.input["options"]:
                    entry["choice"] = call.input["options"][options.index(entry["choice"])]
                    return True
        return False


def says_something(key: str, table: Json) -> bool:
    """Tell whether a list of mocks changes a run. Empty entries only overrule a wider key's."""
    call_id = CallId.parse(key)
    return any(any(table.get(str(each), ())) for each in call_id.mock_ids) if call_id else True


def _with_mocks(tables: Json, defaults: dict[str, list[Json]]) -> Json:
    """Add default mocks to a scenario's tables, for the keys that have none."""
    mocks = tables.get("mocks", {})
    return {**tables, "mocks": mocks | {k: v for k, v in defaults.items() if k not in mocks}}


def _used(tables: Json, run: Run, workflow_id: str | None) -> Json:
    """Return a scenario's tables with only the mocks and answers that a run used."""
    kept = dict(tables)
    for table in ("mocks", "answers"):
        lists = tables.get(table, {}).items()
        cut = ((k, v[: run.used_mocks[MockKey(table, k, workflow_id)]]) for k, v in lists)
        used = {key: entries for key, entries in cut if entries}
        kept[table] = {key: each for key, each in used.items() if says_something(key, used)}
    order = ["now", "trigger", "state", "mocks", "answers", "events", "workflows"]
    return {key: kept[key] for key in order if kept.get(key)}


def _script_mocks(workflow: LoadedWorkflow) -> dict[str, list[Json]]:
    """Make a default mock for each of a workflow's scripts."""
    calls = (each for step in workflow.runnable().steps for each in mockable_calls(step))
    scripts = [call_id for call_id, action in calls if isinstance(action, ScriptRun)]
    placeholders = Placeholders(workflow) if scripts else None
    return {
        str(each): [{"output": placeholders and placeholders.fill(each, {})}] for each in scripts
    }


def _switched_on(workflow: LoadedWorkflow) -> LoadedWorkflow:
    """Switch a workflow's triggers on, if all are off."""
    program = workflow.runnable()
    if any(row.enabled for row in program.triggers):
        return workflow
    other = copy(workflow)
    rows = tuple(row._replace(enabled=True) for row in program.triggers)
    other.program = program._replace(triggers=rows)
    return other
