"""Makes up a trigger for a scenario that gives none, or completes one that gives only a body."""

from collections.abc import Iterable
from datetime import datetime
from itertools import chain

from tangle_lang.base.types import OPEN_OBJECT, exactly, record
from tangle_lang.base.values import Json, compact_json
from tangle_lang.expressions.conditions import Condition, comparisons_in
from tangle_lang.expressions.evaluator import Evaluator
from tangle_lang.expressions.tree import Path
from tangle_lang.runtime.results import Failure
from tangle_lang.runtime.scenario import Delivery
from tangle_lang.runtime.triggers import SCOPE_PATHS, why_not_fired
from tangle_lang.scenarios.sample_data import filled, uses_in
from tangle_lang.semantic.environment import WEBHOOK, Environment
from tangle_lang.semantic.tree import Program, TriggerRow
from tangle_lang.solver.guesses import with_value
from tangle_lang.solver.solving import sample_for


def default_trigger(
    program: Program, environment: Environment, now: datetime, bare: bool = False
) -> Delivery:
    """Make a delivery that fires the workflow. With `bare`, it prefers an empty body."""
    empty = [_delivery(row, {}) for row in program.triggers if bare]
    fitting = (_for_row(row, program, environment) for row in program.triggers)
    return _first_to_fire(program, chain(empty, fitting), now)


def trigger_with_payload(
    payload: Json, event: str | None, program: Program, now: datetime
) -> Delivery:
    """Wrap a payload as a delivery for the first trigger that it fires."""
    own = [_delivery(row, payload) for row in program.triggers if row.kind != "schedule"]
    if event is None:
        return _first_to_fire(program, own or [Delivery("webhook", payload)], now)
    providers = [each.provider for each in own if each.provider] or ["some provider"]
    named = (Delivery("provider_event", payload, provider, event) for provider in providers)
    return _first_to_fire(program, named, now)


def _first_to_fire(program: Program, deliveries: Iterable[Delivery], now: datetime) -> Delivery:
    """Return the first delivery that fires the workflow.

    If none does, it is the first of all, so that the run can say why.
    """
    tried = []
    for delivery in deliveries:
        tried.append(delivery)
        try:
            if not why_not_fired(program, delivery, now):
                return delivery
        except Failure:
            continue
    return tried[0]


def _delivery(row: TriggerRow, body: Json) -> Delivery:
    """Wrap a body as a delivery of the kind that a trigger takes."""
    if row.kind == "provider_event":
        return Delivery("provider_event", body, row.provider, row.event)
    return Delivery("webhook", body) if row.kind == "webhook" else Delivery("schedule", {})


def _for_row(row: TriggerRow, program: Program, environment: Environment) -> Delivery:
    """Make a delivery for one trigger, with the fields that the workflow reads."""
    uses = [use for use in uses_in(program) if use.root == "trigger"]
    shape = environment.payload_type(row.provider or WEBHOOK, row.event, [row.action or ""])
    if row.kind != "provider_event":
        return _delivery(row, filled({}, shape, "", uses))
    inner = (use.below(1) for use in uses if use.segments[:1] == ("payload",))
    return firing(row, filled(_addressed(row, {}), shape, "", inner))


def _addressed(row: TriggerRow, payload: Json) -> Json:
    """Give a payload the action and the repository that a trigger takes."""
    payload = payload | ({"action": row.action} if row.action else {})
    repository = row.repo or _required_by_scope(row).get("repository")
    return in_repository(payload, repository) if repository else payload


def in_repository(payload: Json, repository: str) -> Json:
    """Return a payload with its `repository` fields set to an `owner/name`."""
    owner, _, name = repository.partition("/")
    for keys, value in (
        (("full_name",), repository),
        (("name",), name),
        (("owner", "login"), owner),
    ):
        payload = with_value(payload, ("repository", *keys), value)
    return payload


def firing(row: TriggerRow, body: Json) -> Delivery:
    """Wrap a body as a delivery, changed as little as it takes to fire a trigger."""
    if row.kind != "provider_event":
        return _delivery(row, body)
    required, delivery = _required_by_scope(row), _delivery(row, _addressed(row, body))
    if "channel" in required:
        delivery = delivery._replace(body=in_channel(delivery.as_trigger, required["channel"]))
    if not row.when:
        return delivery
    return delivery._replace(body=_passing(delivery.as_trigger, row.when))


def _required_by_scope(row: TriggerRow) -> dict[str, str]:
    """Pick a value for each scope dimension that lists what fires, preferring one in `when`."""
    compared = compact_json([each.value for each in comparisons_in(row.when)] if row.when else [])
    return {
        dimension: max(rule["except"], key=lambda entry: compact_json(entry) in compared)
        for dimension, rule in (row.scope or {}).items()
        if rule.get("default") == "exclude" and rule.get("except")
    }


def in_channel(trigger: Json, channel: str) -> Json:
    """Return a trigger's payload with a channel set wherever one is read, or as `channel`."""
    places = [path for path in SCOPE_PATHS["channel"] if _is_scalar(trigger, path)]
    if not places:
        is_nested = isinstance(trigger["payload"].get("channel"), dict)
        places = [Path("trigger", ("payload", "channel", *(["id"] if is_nested else [])))]
    for path in places:
        trigger = with_value(trigger, path.segments, channel)
    return trigger["payload"]


def _is_scalar(trigger: Json, path: Path) -> bool:
    """Tell whether a path into the trigger reads a string or an integer."""
    return isinstance(Evaluator({"trigger": trigger}).read(path), str | int)


def _passing(trigger: Json, condition: Condition) -> Json:
    """Return a trigger's payload, changed to pass a filter if any payload does."""
    fields = {k: OPEN_OBJECT if k == "payload" else exactly(v) for k, v in trigger.items()}
    types = {"trigger": record(fields, required=fields)}
    solved = sample_for(condition, types, {"trigger": trigger})
    return (solved["trigger"] if solved else trigger)["payload"]
