"""`maxRunCostUsd`: which calls are billed, and the check that comes before each of them."""

from decimal import Decimal
from typing import assert_never

from tangle_lang.base.values import KIND_OF, Json
from tangle_lang.runtime.engine.context import ActionContext
from tangle_lang.runtime.results import RunAbortedError, dollars
from tangle_lang.semantic import tree
from tangle_lang.semantic.tree import Action, ScriptRun


def is_billable(action: Action) -> bool:
    """The platform bills for models and for sandboxes."""
    match action.variant:
        case tree.AgentRun() | tree.ScriptRun() | tree.SandboxSpawn() | tree.TraceAnalyze():
            return True
        case (
            tree.SandboxSnapshot()
            | tree.IntegrationInvoke()
            | tree.Notify()
            | tree.LineSend()
            | tree.Decision()
            | tree.WaitTimer()
            | tree.WaitEvent()
            | tree.WorkflowRun()
            | tree.Parallel()
            | tree.Foreach()
            | tree.Unknown()
        ):
            return False
        case other:
            assert_never(other)


def cost_in(action: Action, output: Json) -> float | None:
    """Reads `costUsd` from a billable call's output. A script's output is only its own data."""
    if not is_billable(action) or isinstance(action, ScriptRun) or not isinstance(output, dict):
        return None
    cost = output.get("costUsd")
    return cost if KIND_OF[type(cost)] == "number" and cost and cost > 0 else None


def check_cap(action: Action, context: ActionContext) -> None:
    cap, spent = context.run.program.max_run_cost_usd, context.run.result.cost
    if cap is not None and is_billable(action) and spent >= Decimal(str(cap)):
        message = (
            f"`{context.id}` was not started: the run has spent {dollars(spent)}, "
            f"and `maxRunCostUsd` is {cap}"
        )
        raise RunAbortedError("RUN_COST_CAP_EXCEEDED", message)
