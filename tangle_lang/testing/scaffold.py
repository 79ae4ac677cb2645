"""A first test for a workflow, with mocks that hold what its steps read."""

import io
import os
from collections.abc import Iterator
from datetime import datetime

from ruamel.yaml import YAML

from tangle_lang.base.types import ANY
from tangle_lang.base.values import Json
from tangle_lang.catalog.hub import Catalog
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.ir.program import Action, Program
from tangle_lang.model.kinds import KINDS
from tangle_lang.runtime.placeholders import stand_in
from tangle_lang.runtime.scenario import Delivery
from tangle_lang.scenarios.default_trigger import make_up
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.scenarios.running import Runner
from tangle_lang.scenarios.sample_data import Use, filled, uses_in

_HEADER = """\
# Replace each <placeholder> with a likely value, and add a case for each path that matters.
# `tangle-lang test --coverage` lists what no case reaches.
"""
_ALWAYS_SHOWN = ("text", "sandboxId", "status", "findings")


def first_test(workflow: LoadedWorkflow, loader: WorkflowLoader, now: datetime) -> str:
    """The text of a test file that lies beside the workflow. It expects what happens today."""
    program, environment = workflow.runnable(), workflow.environment
    decisions = [step for step in program.steps if step.action.kind == "decision"]
    scenario = {
        "trigger": _written(make_up(program, environment, now)),
        "mocks": dict(_mocks(program, environment.catalog)),
        "answers": {step.id: [{"choice": step.action.config["options"][0]}] for step in decisions},
    }
    run = Runner(workflow, workflow.source, loader).run(scenario, now)
    ran = [name for name, step in run.steps.items() if step.visits]
    case = {"name": "a first run"} | {key: value for key, value in scenario.items() if value}
    case["expect"] = {"status": run.status, "ran": ran}
    return _HEADER + _as_yaml({"workflow": os.path.basename(workflow.source.name), "cases": [case]})


def _written(delivery: Delivery) -> Json:
    if delivery.kind != "provider_event":
        return {delivery.kind: delivery.body}
    return {"provider": delivery.provider, "event": delivery.event, "payload": delivery.body}


def _mocks(program: Program, catalog: Catalog) -> Iterator[tuple[str, Json]]:
    uses = uses_in(program)
    for index, step in enumerate(program.steps):
        own = list(_reads_of(uses, step.id, index))
        if step.action.kind == "parallel":
            served = [
                (f"{step.id}.{at}", branch, _below(own, "branches", at))
                for at, branch in enumerate(step.action.children)
            ]
        elif step.action.kind == "foreach":
            served = [(step.id, step.action.children[0], _below(own, "items", None))]
        else:
            served = [(step.id, step.action, own)]
        for key, action, reads in served:
            if action.kind not in ("decision", "wait.timer"):
                yield key, [{"output": _output(action, key, reads, catalog)}]


def _reads_of(uses: list[Use], step: str, index: int) -> Iterator[Use]:
    for use in uses:
        if use.root in ("steps", "history") and use.segments[:1] in ((step,), (index,)):
            fields = use.segments[2 if use.root == "history" else 1 :]
            if fields and fields != ("error",):
                yield use._replace(segments=fields)


def _below(uses: list[Use], results: str, part: int | None) -> list[Use]:
    """The reads of one child's output. With no `part`, of any child's."""
    return [
        use._replace(segments=use.segments[3:])
        for use in uses
        if use.segments[:3:2] == (results, "output")
        and (part is None or use.segments[1] in (part, None))
    ]


def _output(action: Action, key: str, reads: list[Use], catalog: Catalog) -> Json:
    output = stand_in(action.kind, action.config, key, catalog)
    if isinstance(output, dict):
        read = {use.segments[0] for use in reads if use.segments}
        output = {name: each for name, each in output.items() if name in (*read, *_ALWAYS_SHOWN)}
    declared = KINDS[action.kind].output
    return filled(output, ANY if declared.coverage != "complete" else declared, key, reads)


def _as_yaml(data: Json) -> str:
    yaml, stream = YAML(), io.StringIO()
    yaml.width = 1000
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.ignore_aliases = lambda _: True
    yaml.dump(data, stream)
    return stream.getvalue()
