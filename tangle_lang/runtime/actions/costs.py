"""`maxRunCostUsd`: what a call has cost, and the check that comes before each billed one."""

from decimal import Decimal

from tangle_lang.base.values import KIND_OF, Json
from tangle_lang.runtime.engine.context import ActionContext
from tangle_lang.runtime.results import RunAbortedError, dollars
from tangle_lang.semantic.attempts import allowance_of
from tangle_lang.semantic.tree import Action


def cost_in(action: Action, output: Json) -> float | None:
    """Read `costUsd` from the output of a call that reports its cost."""
    if not allowance_of(action).reports_cost or not isinstance(output, dict):
        return None
    cost = output.get("costUsd")
    return cost if KIND_OF[type(cost)] == "number" and cost and cost > 0 else None


def check_cap(action: Action, context: ActionContext) -> None:
    """Abort the run before a billed call if it has already spent `maxRunCostUsd`."""
    cap, spent = context.run.program.max_run_cost_usd, context.run.result.cost
    if cap is not None and allowance_of(action).is_billed and spent >= Decimal(str(cap)):
        message = (
            f"`{context.id}` was not started: the run has spent {dollars(spent)}, "
            f"and `maxRunCostUsd` is {cap}"
        )
        raise RunAbortedError("RUN_COST_CAP_EXCEEDED", message)
