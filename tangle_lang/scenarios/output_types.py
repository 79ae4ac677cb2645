"""Looks up the types that the checker gives to a workflow's trigger and outputs."""

from tangle_lang.base.types import ANY, Type
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.call_ids import CallId, caller_of
from tangle_lang.semantic.tree import Action


def trigger_type(workflow: LoadedWorkflow) -> Type:
    """Return the type of a workflow's `trigger`, or any type if it has no compilation."""
    if not workflow.compilation:
        return ANY
    return workflow.compilation.analysis.typer.trigger


def step_type(workflow: LoadedWorkflow, step: str) -> Type:
    """Return the type of `steps.ID`, whether the step succeeds, fails or falls back."""
    if not workflow.compilation:
        return ANY
    analysis = workflow.compilation.analysis
    return analysis.typer.output(analysis.program.step_at[step].action)


def call_type(workflow: LoadedWorkflow, call_id: CallId) -> Type:
    """Return the type of a call's output when it succeeds."""
    action = action_of(workflow, call_id)
    if not action or not workflow.compilation:
        return ANY
    return workflow.compilation.analysis.typer.success(action)


def action_of(workflow: LoadedWorkflow, call_id: CallId) -> Action | None:
    """Find the action that makes a call. There is none for an IR, or for a decision's post."""
    if not workflow.compilation:
        return None
    return caller_of(workflow.compilation.analysis.program.step_at[call_id.step], call_id)
