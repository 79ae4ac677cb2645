"""`workflow.run`: a child workflow is a whole run, on the same clock as its parent."""

from tangle_lang.base.values import Json
from tangle_lang.runtime import meter
from tangle_lang.runtime.actions.replies import placeholder_for, wait_out
from tangle_lang.runtime.engine.context import ActionContext, RunContext
from tangle_lang.runtime.engine.events import RunStarted
from tangle_lang.runtime.engine.requests import Perform, Process, Reply
from tangle_lang.runtime.engine.scheduler import ActionRunner, Scheduler
from tangle_lang.runtime.results import Call, Failure
from tangle_lang.runtime.scenario import Delivery
from tangle_lang.semantic.tree import MAX_CHILD_DEPTH, Action


def run_child(
    run_action: ActionRunner, action: Action, call: Call, context: ActionContext
) -> Process[Json]:
    """Run a child workflow, or use its mock, and return its steps' outputs."""
    run, name = context.run, call.input["workflow"]
    reply: Reply = yield Perform(action, call, context)
    if reply.origin is None or reply.error:
        _refuse_cycle(name, run)
    if len(run.lineage) > MAX_CHILD_DEPTH:
        raise Failure("WORKFLOW_TOO_DEEP", f"child workflows may go {MAX_CHILD_DEPTH} deep")
    if (yield from wait_out(reply, call, context)):
        return reply.output
    if run.scenario.children.get(name) is None:
        return placeholder_for(call, context)
    child = run.start_child(name, Delivery("webhook", call.input.get("input", {})), context)
    run.meter.spend(meter.ROW * len(child.step_ids), context.id.step)
    call.origin, call.child = "child", child.result
    child.emit(RunStarted())
    yield from Scheduler(child, run_action).process()
    if error := child.result.error:
        raise Failure(error.code, f"the child workflow `{name}` failed: {error}")
    return {"status": "succeeded", "steps": [step.output for step in child.result.steps.values()]}


def _refuse_cycle(name: str, run: RunContext) -> None:
    """Fail if starting this child workflow would start one of its own ancestors."""
    known = run.scenario.children.get(name)
    if name in run.lineage or (known and known.is_root):
        chain = " -> ".join((*run.lineage, name))
        raise Failure("WORKFLOW_CYCLE", f"a workflow may not start its own ancestor: {chain}")
