"""How an action ends, and the `if` that can end it before it starts."""

from typing import NamedTuple

from tangle_lang.base.values import Json
from tangle_lang.runtime.engine.context import ActionContext
from tangle_lang.runtime.engine.events import IfJudged
from tangle_lang.runtime.results import Failure, Reason, StepStatus
from tangle_lang.semantic.tree import Action


class ActionOutcome(NamedTuple):
    status: StepStatus
    output: Json = None
    failure: Failure | None = None
    """The failure that leaves the action. One that `onError` absorbed is only in the output."""

    @staticmethod
    def of(failure: Failure, absorbed: bool = False) -> "ActionOutcome":
        """Build a failed outcome, which passes its failure on unless that is absorbed."""
        return ActionOutcome("failed", failure.as_output, None if absorbed else failure)


def stopped_by_if(action: Action, context: ActionContext) -> ActionOutcome | None:
    """Judge an action's `if`, and return the skip or failure that it causes, or None to go on."""
    if action.condition is None:
        return None
    try:
        verdict = context.judge(action.condition)
    except Failure as failure:
        return ActionOutcome.of(failure)
    context.run.emit(IfJudged(context.id, verdict.holds))
    if verdict.holds:
        return None
    if context.id.part is None:
        context.visit.skipped_because.append(Reason("its `if`", verdict))
    else:
        context.note(f"`{context.id}` was skipped by its `if`: {verdict}")
    return ActionOutcome("skipped")
