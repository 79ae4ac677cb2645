"""Turns the line of a script's error into a line of the workflow's file."""

from collections.abc import Mapping

from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.runtime.results import Call, Run
from tangle_lang.scenarios.output_types import action_of
from tangle_lang.syntax.offsets import span_in


def locate_script_errors(
    run: Run, workflow: LoadedWorkflow, children: Mapping[str, LoadedWorkflow]
) -> None:
    for visit in run.timeline:
        for call in visit.calls:
            if call.child:
                locate_script_errors(call.child, children[call.input["workflow"]], children)
            elif line := _line_of(call, workflow):
                call.details |= {"file": workflow.source.name, "line": line}
                if run.error and call.error and run.error.message.endswith(call.error):
                    run.error.message += f" ({workflow.source.name}:{line})"


def _line_of(call: Call, workflow: LoadedWorkflow) -> int | None:
    if "sourceLine" not in call.details:
        return None
    call_id = CallId.parse(call.key)
    action = call_id and action_of(workflow, call_id)
    if not action or not (script := action.config.text("source")):
        return None
    lines = script.value.rstrip().split("\n")[: call.details["sourceLine"]]
    start = len("\n".join(lines)) - len(lines[-1].lstrip())
    return workflow.source.position(span_in(workflow.source, script, start, start + 1)[0]).line
