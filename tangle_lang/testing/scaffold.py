"""Writes a first test for a workflow, with mocks that hold what its steps read."""

import os
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from tangle_lang.base.values import Json
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.call_ids import CallId, mockable_calls
from tangle_lang.runtime.placeholders import stand_in
from tangle_lang.runtime.results import Run, ScriptsUnavailableError
from tangle_lang.scenarios.default_trigger import default_trigger
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.scenarios.placeholders import Placeholders
from tangle_lang.scenarios.records import written_delivery
from tangle_lang.scenarios.running import Runner
from tangle_lang.semantic.tree import Action, Decision, ScriptRun, WorkflowRun
from tangle_lang.syntax.dumping import to_yaml
from tangle_lang.testing.misses import sort_misses

_HEADER = """\
# Replace each <placeholder> with a likely value, and add a case for each path that matters.
# `tangle-lang test --coverage` lists what no case reaches.
"""
_ALWAYS_SHOWN = ("text", "sandboxId", "snapshotId", "status", "findings")


class FirstTest(NamedTuple):
    text: str
    obstacle: str | None
    """Why its case does not pass yet."""


def first_test(workflow: LoadedWorkflow, loader: WorkflowLoader, now: datetime) -> FirstTest:
    """Writes a test to lie beside the workflow. It expects what happens, but never a crash."""
    program = workflow.runnable()
    decisions = [each for each in program.actions if isinstance(each, Decision)]
    scenario = {
        "trigger": written_delivery(default_trigger(program, workflow.environment, now)),
        "mocks": dict(_mocks(workflow, loader)),
        "answers": {each.step.id: [{"choice": each.config["options"][0]}] for each in decisions},
    }
    case = {"name": "a first run"} | {key: value for key, value in scenario.items() if value}
    case["expect"], obstacle = _expectation(Runner(workflow, workflow.source, loader), case, now)
    data = {"workflow": os.path.basename(workflow.source.name), "cases": [case]}
    return FirstTest(_HEADER + to_yaml(data), obstacle)


def _expectation(runner: Runner, scenario: Json, now: datetime) -> tuple[Json, str | None]:
    try:
        runs = runner.run_with_children(scenario, now)
    except ScriptsUnavailableError as error:
        return {"status": "succeeded"}, str(error)
    run = runs[0].run
    if crashes := dict(_crashes(run)):
        step, cause = next(iter(crashes.items()))
        steps = {name: {"status": "succeeded"} for name in crashes}
        return {"status": "succeeded", "steps": steps}, f"step `{step}` fails: {cause}"
    ran = [name for name, step in run.steps.items() if step.visits]
    misses = sort_misses({}, runs).failures
    return {"status": run.status, "ran": ran}, misses[0].message if misses else None


def _crashes(run: Run) -> Iterator[tuple[str, str]]:
    """Yields each step in which a script failed, also inside a child, with the error."""
    for visit in run.timeline:
        for call in visit.calls:
            if call.origin == "script" and call.error is not None:
                yield visit.step, call.error
            elif call.child:
                yield from ((visit.step, error) for _, error in _crashes(call.child))


def _mocks(workflow: LoadedWorkflow, loader: WorkflowLoader) -> Iterator[tuple[str, Json]]:
    placeholders = Placeholders(workflow)
    for step in workflow.runnable().steps:
        for call_id, action in mockable_calls(step):
            if not call_id.is_fallback and _needs_mock(action, workflow, loader):
                output = _output(call_id, action, workflow, placeholders)
                yield str(call_id), [{"output": output}]


def _needs_mock(action: Action, workflow: LoadedWorkflow, loader: WorkflowLoader) -> bool:
    """Scripts and mapped children really run, so that broken code cannot pass."""
    if isinstance(action, WorkflowRun):
        return not loader.child_workflow(workflow, action.config["workflow"])
    return not isinstance(action, ScriptRun | Decision)


def _output(
    call_id: CallId, action: Action, workflow: LoadedWorkflow, placeholders: Placeholders
) -> Json:
    output = stand_in(action.kind, action.config, str(call_id), workflow.environment.catalog)
    if isinstance(output, dict):
        shown = {*_ALWAYS_SHOWN, *(use.segments[0] for use in placeholders.reads_of(call_id))}
        output = {name: each for name, each in output.items() if name in shown}
    return placeholders.fill(call_id, output)
