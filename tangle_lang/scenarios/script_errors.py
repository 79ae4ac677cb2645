"""Turns the line of a script's error into a line of the workflow's file."""

from tangle_lang.base.source import Span
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.results import Call, Run
from tangle_lang.scenarios.output_types import action_of
from tangle_lang.semantic.tree import Action
from tangle_lang.syntax.offsets import span_in


def locate_script_errors(run: Run, workflow: LoadedWorkflow) -> None:
    """Add `file` and `line` to the failed calls of one run, and to its error."""
    for visit in run.timeline:
        for call in visit.calls:
            if "sourceLine" in call.details and (line := _line_of(call, workflow)):
                call.details |= {"file": workflow.source.name, "line": line}
                if run.error and call.error and run.error.message.endswith(call.error):
                    run.error.message += f" ({workflow.source.name}:{line})"


def span_of_line(workflow: LoadedWorkflow, action: Action, line: int) -> Span | None:
    """Return where a line of an action's script stands in the file, without its indentation."""
    source_map = workflow.compilation and workflow.compilation.analysis.source_map
    if not source_map or not (script := source_map.text(action, "source")):
        return None
    lines = script.value.rstrip().split("\n")[:line]
    end = len("\n".join(lines))
    return span_in(workflow.source, script, end - len(lines[-1].lstrip()), end)


def _line_of(call: Call, workflow: LoadedWorkflow) -> int | None:
    """Return the line of the workflow's file at which a script's call failed."""
    action = action_of(workflow, call.id)
    span = action and span_of_line(workflow, action, call.details["sourceLine"])
    return workflow.source.position(span[0]).line if span else None
