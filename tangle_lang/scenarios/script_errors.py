"""Turns the line of a script's error into a line of the workflow's file."""

from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.results import Call, Run
from tangle_lang.scenarios.output_types import action_of
from tangle_lang.syntax.offsets import span_in


def locate_script_errors(run: Run, workflow: LoadedWorkflow) -> None:
    """Adds `file` and `line` to the failed calls of one run, and to its error."""
    for visit in run.timeline:
        for call in visit.calls:
            if "sourceLine" in call.details and (line := _line_of(call, workflow)):
                call.details |= {"file": workflow.source.name, "line": line}
                if run.error and call.error and run.error.message.endswith(call.error):
                    run.error.message += f" ({workflow.source.name}:{line})"


def _line_of(call: Call, workflow: LoadedWorkflow) -> int | None:
    action = action_of(workflow, call.id)
    source_map = workflow.compilation and workflow.compilation.analysis.source_map
    if not action or not source_map or not (script := source_map.text(action, "source")):
        return None
    lines = script.value.rstrip().split("\n")[: call.details["sourceLine"]]
    start = len("\n".join(lines)) - len(lines[-1].lstrip())
    return workflow.source.position(span_in(workflow.source, script, start, start + 1)[0]).line
