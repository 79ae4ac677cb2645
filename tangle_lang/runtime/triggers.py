"""Whether a delivery starts a run, and if not, why not."""

from datetime import datetime
from itertools import groupby

from tangle_lang.base.times import instant
from tangle_lang.base.wording import listing
from tangle_lang.expressions.evaluator import MISSING, Evaluator
from tangle_lang.expressions.tree import Path
from tangle_lang.ir.program import Program, TriggerRow
from tangle_lang.runtime.context import judge
from tangle_lang.runtime.inbox import hook_refusal
from tangle_lang.runtime.results import Failure, brief
from tangle_lang.runtime.scenario import Delivery

_ACTION = Path("trigger", ("payload", "action"))
_REPOSITORY = Path("trigger", ("payload", "repository", "full_name"))


def why_not_fired(program: Program, delivery: Delivery, now: datetime) -> list[str]:
    """A reason for each entry of `on`, or none at all if some entry fires. Raises `Failure`."""
    reasons, unknown = [], None
    for entry, rows in groupby(program.triggers, key=lambda row: row.entry):
        try:
            reason = _refusal(list(rows), delivery, now)
        except Failure as failure:
            unknown = Failure(failure.code, f"the `when` of trigger {entry + 1} failed: {failure}")
            continue
        if reason is None:
            return []
        reasons.append(f"trigger {entry + 1} did not fire: {reason}")
    if unknown:
        raise unknown
    return reasons


def _refusal(rows: list[TriggerRow], delivery: Delivery, now: datetime) -> str | None:
    row = rows[0]
    if (row.kind, row.provider, row.event) != (delivery.kind, delivery.provider, delivery.event):
        wanted = delivery._replace(kind=row.kind, provider=row.provider, event=row.event)  # type: ignore[arg-type]
        return f"it takes {wanted}, not {delivery}"
    if not row.enabled:
        return "it has `enabled: false`"
    if row.kind == "webhook":
        return hook_refusal(delivery)
    if row.kind == "schedule":
        until = instant(row.until or "")
        return f"its `until`, {row.until}, has passed" if until and now >= until else None
    return _filtered(rows, Evaluator({"trigger": delivery.as_trigger}))


def _filtered(rows: list[TriggerRow], evaluator: Evaluator) -> str | None:
    row, actions = rows[0], [each.action for each in rows]
    if row.action and (action := evaluator.read(_ACTION)) not in actions:
        return f"it takes the action {listing(actions, 'or')}, and this is {brief(action)}"
    repository = evaluator.read(_REPOSITORY)
    if row.repo and (repository is MISSING or str(repository).lower() != row.repo.lower()):
        return f"it takes the repository `{row.repo}`, and this is {brief(repository)}"
    if row.when and not (verdict := judge(row.when, evaluator)).holds:
        return f"its `when`: {verdict}"
    return None
