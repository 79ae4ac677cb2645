"""Makes the scenario of an ordinary run, in which each call succeeds with realistic data."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

from tangle_lang.base.times import UNITS, written_duration
from tangle_lang.base.types import ANY, Type
from tangle_lang.base.values import Json
from tangle_lang.expressions.conditions import MISSING
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.call_ids import CallId, mockable_calls
from tangle_lang.scenarios.default_trigger import firing
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.scenarios.output_types import call_type
from tangle_lang.scenarios.realistic.demand import Demand
from tangle_lang.scenarios.realistic.demands import Demands
from tangle_lang.scenarios.realistic.maker import Maker
from tangle_lang.scenarios.records import written_delivery
from tangle_lang.semantic import tree
from tangle_lang.semantic.attempts import allowance_of
from tangle_lang.semantic.environment import WEBHOOK
from tangle_lang.semantic.tool_outputs import output_type
from tangle_lang.semantic.tree import Action, TriggerRow

_TAKES = {
    tree.AgentRun.kind: 40 * UNITS["s"],
    tree.WaitEvent.kind: UNITS["h"],
    tree.Decision.kind: 10 * UNITS["m"],
}
"""Other calls take a second. The times show in which order the steps ran."""
_OF_A_FAILURE = ("failed", "succeeded", "skipped")


class Samples(NamedTuple):
    """Real values from the project."""

    payloads: Mapping[tuple[str, str | None], Json] = {}
    """By provider and event, as in `Environment.payloads`."""
    outputs: Mapping[str, Json] = {}
    """By tool."""


class Ordinary:
    """A maker of ordinary data for one workflow and its mapped children."""

    def __init__(
        self,
        workflow: LoadedWorkflow,
        loader: WorkflowLoader,
        now: datetime,
        samples: Samples | None = None,
    ) -> None:
        self.workflow = workflow
        self.demands = Demands(workflow, loader)
        self.now = now
        self._samples = samples or Samples()

    def maker(self, seed: int) -> Maker:
        """Create a seeded generator of made-up values."""
        return Maker(seed, self.now)

    def scenario(self, seed: int = 0) -> Json:
        """Make a scenario with a mock for every call but a script's. Seed 0 uses the samples."""
        maker, rows = self.maker(seed), self.workflow.runnable().triggers
        row = max(rows, key=lambda each: each.enabled)
        made = {"madeUp": True, "trigger": self.trigger(row, maker, with_sample=not seed)}
        made |= self._fixtures(self.workflow, maker, not seed)
        children = {name: each for name, each in self.demands.family.items() if name}
        fixtures = {name: self._fixtures(each, maker, not seed) for name, each in children.items()}
        tables = {
            "hub": {tool: self._replies(tool, maker, not seed) for tool in self.demands.tools},
            "fetch": {url: _responses(each, maker) for url, each in self.demands.urls.items()},
            "workflows": {name: own for name, own in fixtures.items() if own},
        }
        return made | {key: table for key, table in tables.items() if table}

    def trigger(self, row: TriggerRow, maker: Maker, with_sample: bool = True) -> Json:
        """Make a delivery that fires one of the workflow's triggers."""
        keys = [(row.provider or WEBHOOK, row.event), (row.provider or WEBHOOK, None)]
        samples = self._samples.payloads if with_sample else {}
        sample: Json = next((samples[key] for key in keys if key in samples), {})
        body = maker.value("", *self.body_of(row), sample)
        return written_delivery(firing(row, body))

    def body_of(self, row: TriggerRow) -> tuple[Demand, Type]:
        """Return what is asked of a trigger's body, with its type."""
        demand = self.demands.triggers[self.workflow]
        shape = self.workflow.environment.payload_type(
            row.provider or WEBHOOK, row.event, [row.action or ""]
        )
        return (demand.field("payload") if row.provider else demand), shape

    def output(
        self, workflow: LoadedWorkflow, call_id: CallId, action: Action, maker: Maker
    ) -> Json:
        """Make up the output of any call, even of a script."""
        return self._output(workflow, call_id, action, maker, MISSING)

    def tool_type(self, tool: str) -> Type:
        """Return a tool's output type, or any type if it is unknown."""
        return output_type(self.workflow.environment, tool) or ANY

    def _fixtures(self, workflow: LoadedWorkflow, maker: Maker, with_samples: bool) -> Json:
        """Make up the mocks and answers of one workflow."""
        steps = workflow.runnable().steps
        decisions = (step for step in steps if isinstance(step.action, tree.Decision))
        tables = {
            "mocks": dict(self._mocks(workflow, maker, with_samples)),
            "answers": {step.id: [_answer(step.action, maker)] for step in decisions},
        }
        return {key: table for key, table in tables.items() if table}

    def _mocks(
        self, workflow: LoadedWorkflow, maker: Maker, with_samples: bool
    ) -> Iterator[tuple[str, list[Json]]]:
        """Yield an ordinary mock for each call, but for scripts, decisions and mapped children."""
        samples = self._samples.outputs if with_samples else {}
        for call_id, action in calls_of(workflow):
            if isinstance(action, tree.ScriptRun | tree.Decision) or self.demands.child_of(action):
                continue
            demand, mock = self.demands.outputs[action].root, {"takes": _duration(action)}
            if isinstance(action, tree.AgentRun):
                demand.field("text")
            if isinstance(action, tree.SandboxSnapshot):
                demand.field("snapshotId")
            if demand.is_structured or demand.hints or isinstance(action, tree.WaitEvent):
                sample = samples.get(action.config.get("path", ""), MISSING)
                mock = {"output": self._output(workflow, call_id, action, maker, sample), **mock}
            yield str(call_id), [mock]

    def _output(
        self, workflow: LoadedWorkflow, call_id: CallId, action: Action, maker: Maker, sample: Json
    ) -> Json:
        """Make up the output of a call that succeeds."""
        demand = self.demands.outputs[action].root
        if sample is MISSING and not (demand.is_structured or "parsed" in demand.hints):
            sample = {}
        made = maker.value("", demand, call_type(workflow, call_id), sample)
        if not isinstance(made, dict):
            return made
        if made.get("status") in _OF_A_FAILURE:  # The workflow asks whether the step failed.
            made["status"] = "succeeded"
        fixed = {"status": 200} if isinstance(action, tree.Notify) else {}
        return made | fixed | ({"costUsd": 0.01} if "costUsd" in made else {})

    def _replies(self, tool: str, maker: Maker, with_sample: bool) -> list[Json]:
        """Make up the mocks of a Hub tool that a script calls."""
        demand = self.demands.tools[tool]
        plain = MISSING if demand.is_structured or demand.root.hints else {}
        sample = self._samples.outputs.get(tool, plain) if with_sample else plain
        name = "results" if "sized" in demand.root.hints else "result"
        first = maker.value(name, demand, self.tool_type(tool), sample)
        return [{"output": each} for each in _series(first, demand, maker)]


def calls_of(workflow: LoadedWorkflow) -> Iterator[tuple[CallId, Action]]:
    """Yield each call of a workflow that can be mocked, with its action."""
    return (each for step in workflow.runnable().steps for each in mockable_calls(step))


def _responses(demand: Demand, maker: Maker) -> list[Json]:
    """Make up the HTTP responses of one URL, whose bodies meet a demand."""
    return [{"body": each} for each in _series(maker.value("body", demand), demand, maker)]


def _series(first: Json, demand: Demand, maker: Maker) -> list[Json]:
    """List a call's replies. One that is asked for in a loop gets some that let the loop end."""
    if "polled" not in demand.root.hints:
        return [first]
    return [first, *(maker.last_replies("", first, demand) or [first])]


def _duration(action: Action) -> str:
    """Choose a plausible time for a call, well within its timeout."""
    usual, limit = _TAKES.get(action.kind, UNITS["s"]), allowance_of(action).time_limit
    return written_duration(usual if not limit or usual < limit else limit // 2)


def _answer(decision: Action, maker: Maker) -> Json:
    """Write an ordinary answer to a decision: its first fixed option."""
    if not (plain := [each for each in decision.config["options"] if "${" not in each]):
        return {}
    note = maker.value("reason", Demand())
    return {"choice": plain[0], "note": note, "after": _duration(decision)}
