"""Whether a delivery starts a run, and if not, why not."""

from collections.abc import Mapping
from datetime import datetime
from itertools import groupby

from tangle_lang.base.times import instant
from tangle_lang.base.values import Json, as_text, compact_json, utf8_length
from tangle_lang.base.wording import listing
from tangle_lang.expressions.evaluator import MISSING, Evaluator
from tangle_lang.expressions.tree import Path
from tangle_lang.runtime.conditions import judge
from tangle_lang.runtime.meter import size_of
from tangle_lang.runtime.results import Failure, brief
from tangle_lang.runtime.scenario import Delivery
from tangle_lang.semantic.tree import Program, Schedule, TriggerRow, Webhook

ACTION_PATH = Path("trigger", ("payload", "action"))
_REPOSITORY = Path("trigger", ("payload", "repository", "full_name"))
SCOPE_PATHS = {
    "repository": [_REPOSITORY],
    "channel": [
        Path("trigger", ("payload", *envelope, *place))
        for envelope in ((), ("event",))
        for place in (("channel", "id"), ("channel",), ("channel_id",), ("item", "channel"))
    ],
}
"""Where a payload may hold each dimension of a trigger's `scope`. The first that exists counts."""

MAX_INPUT_DOTS = 32
"""In the key of a manual input, any further dot is a part of the last name."""
MAX_WEBHOOK_BYTES = 256 * 1024
_LONGEST_ESCAPE = len("\\u0000")


def why_not_fired(program: Program, delivery: Delivery, now: datetime) -> list[str]:
    """List why each entry of `on` does not fire, or nothing if one does. Raises `Failure`."""
    if delivery.passes_triggers_by:
        return []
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


def manual_trigger(inputs: Mapping[str, Json]) -> dict[str, Json]:
    """Build the `trigger` of a manual run, whose inputs are text at dotted paths."""
    trigger: dict[str, Json] = {}
    for key, value in inputs.items():
        *outer, name = key.split(".", MAX_INPUT_DOTS)
        owner = trigger
        for each in outer:
            if not isinstance(owner.get(each), dict):
                owner[each] = {}
            owner = owner[each]
        owner[name] = manual_trigger(value) if isinstance(value, dict) else as_text(value)
    return trigger


def unapplied_scopes(program: Program, delivery: Delivery) -> list[str]:
    """Return a note for each dimension of a `scope` whose place in the payload is not known."""
    scopes = (row.scope or {} for row in program.triggers if row.event == delivery.event)
    unknown = dict.fromkeys(name for each in scopes for name in each if name not in SCOPE_PATHS)
    return [f"the `scope` of `{name}` is not applied, as it is undocumented" for name in unknown]


def hook_refusal(delivery: Delivery) -> str | None:
    """Explain why the workflow's own hook turns a body away, if it does."""
    if not isinstance(delivery.body, dict):
        return "a webhook's body must be a JSON object"
    if size_of(delivery.body) * _LONGEST_ESCAPE <= MAX_WEBHOOK_BYTES:  # Writing it out is slower.
        return None
    if (size := utf8_length(compact_json(delivery.body))) > MAX_WEBHOOK_BYTES:
        return f"a webhook's body may hold 256 KiB, and this has {size:,} bytes"
    return None


def _refusal(rows: list[TriggerRow], delivery: Delivery, now: datetime) -> str | None:
    """Return why one entry of `on` does not fire for a delivery, or None if it does."""
    row = rows[0]
    if (row.kind, row.provider, row.event) != (delivery.kind, delivery.provider, delivery.event):
        wanted = delivery._replace(kind=row.kind, provider=row.provider, event=row.event)  # type: ignore[arg-type]
        return f"it takes {wanted}, not {delivery}"
    if not row.enabled:
        return "it has `enabled: false`"
    if row.kind == Webhook.kind:
        return hook_refusal(delivery)
    if row.kind == Schedule.kind:
        until = instant(row.until or "")
        return f"its `until`, {row.until}, has passed" if until and now >= until else None
    return _filtered(rows, Evaluator({"trigger": delivery.as_trigger}))


def _filtered(rows: list[TriggerRow], evaluator: Evaluator) -> str | None:
    """Return why a provider trigger's filters reject an event, or None if they accept it."""
    row, actions = rows[0], [each.action for each in rows]
    if row.action and (action := evaluator.read(ACTION_PATH)) not in actions:
        return f"it takes the action {listing(actions, 'or')}, and this is {brief(action)}"
    repository = evaluator.read(_REPOSITORY)
    if row.repo and (repository is MISSING or str(repository).lower() != row.repo.lower()):
        return f"it takes the repository `{row.repo}`, and this is {brief(repository)}"
    for dimension, rule in (row.scope or {}).items():
        if reason := _out_of_scope(dimension, rule, evaluator):
            return reason
    if row.when and not (verdict := judge(row.when, evaluator)).holds:
        return f"its `when`: {verdict}"
    return None


def _out_of_scope(dimension: str, rule: Json, evaluator: Evaluator) -> str | None:
    """Return why one dimension of a `scope` rejects an event, or None.

    `exclude` fires only on the entries of `except`, and `include` on all but them.
    """
    if dimension not in SCOPE_PATHS:
        return None
    found = (evaluator.read(path) for path in SCOPE_PATHS[dimension])
    value = next((each for each in found if each is not MISSING), MISSING)
    exceptions = [each.lower() for each in rule.get("except", ())]
    is_exception = value is not MISSING and as_text(value).lower() in exceptions
    if is_exception == (rule.get("default") == "exclude"):
        return None
    return f"its `scope` leaves out the {dimension} {brief(value)}"
