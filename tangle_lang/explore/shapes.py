"""What the trigger and each call can give. It is their type, and what is sure to be there."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tangle_lang.base.types import ANY, STRING, Type, record, union
from tangle_lang.explore.classes import exactly, present, with_fields
from tangle_lang.expressions.conditions import Comparison
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.scenarios.output_types import call_type
from tangle_lang.semantic import tree
from tangle_lang.semantic.environment import WEBHOOK, Environment
from tangle_lang.semantic.script_outputs import script_of

if TYPE_CHECKING:
    from tangle_lang.scripts.records import Places

FAILED = with_fields(record({}), {"status": exactly("failed"), "error": present(STRING)})


def trigger_shape(
    row: tree.TriggerRow, environment: Environment, comparisons: Sequence[Comparison]
) -> Type:
    """`comparisons` are all those that read the trigger."""
    if row.kind == "schedule":
        return exactly({})
    if row.kind == "webhook":
        return with_fields(environment.payload_type(WEBHOOK, None), {})
    actions = [row.action] if row.action else []
    payload = environment.payload_type(row.provider or "", row.event, actions)
    fixed = {"action": exactly(row.action)} if row.action else {}
    scope = (row.scope or {}).get("repository", {})
    listed = scope.get("except", []) if scope.get("default") == "exclude" else []
    if repositories := [row.repo] if row.repo else listed:
        spellings = (each for one in repositories for each in _spellings(one, comparisons))
        name = {"full_name": exactly(*spellings)}
        fixed["repository"] = with_fields(payload.field("repository") or ANY, name)
    channels = (row.scope or {}).get("channel", {})
    is_read_whole = any(each.path.segments == ("payload", "channel") for each in comparisons)
    if is_read_whole and channels.get("default") == "exclude" and channels.get("except"):
        spellings = (each for one in channels["except"] for each in _spellings(one, comparisons))
        fixed["channel"] = exactly(*spellings)
    fields = {"event": exactly(row.event), "provider": exactly(row.provider)}
    return with_fields(record({}), {**fields, "payload": with_fields(payload, fixed)})


def choice_shape(option: str, timed_out: bool) -> Type:
    choice = present(STRING) if "${" in option else exactly(option)
    note = {} if timed_out else {"note": STRING}
    return with_fields(record({}), {"choice": choice, "timedOut": exactly(timed_out), **note})


def success_shape(workflow: LoadedWorkflow, action: tree.Action, call_id: CallId) -> Type:
    shape = call_type(workflow, call_id)
    match action:
        case tree.WaitTimer():
            return exactly({"waited": True, "seconds": action.config["seconds"]})
        case tree.Notify():
            return with_fields(shape, {"status": exactly(*range(200, 300))})
        case tree.AgentRun():
            return with_fields(shape, {"text": present(STRING)})
        case tree.WorkflowRun():
            return with_fields(shape, {"status": exactly("succeeded")})
        case tree.WaitEvent():
            return with_fields(shape, {})
        case tree.ScriptRun() if script := script_of(action):
            return _returned(shape, [script.returns], script.places, action.config["source"])
    return present(shape)


def _spellings(name: str, comparisons: Sequence[Comparison]) -> list[str]:
    """A trigger's `repo` or `scope` matches in any case, and a condition does not."""
    values = (each.value if isinstance(each.value, list) else [each.value] for each in comparisons)
    texts = (each for listed in values for each in listed if isinstance(each, str))
    return [name, *(each for each in texts if each.lower() == name.lower())]


def _returned(shape: Type, types: list[Type], places: "Places", source: str) -> Type:
    """A field is sure to be there if every `return` spells it out, and it is never null."""
    options = [option for each in types for option in places.options(each)]
    if not options or any(o.kinds != {"object"} or o.coverage != "complete" for o in options):
        return present(shape)

    def is_spelt_out(option: Type, name: str) -> bool:
        span = places.fields.get(option, {}).get(name)
        # A field that is assigned later, as in `result.name = …`, may be assigned only sometimes.
        return bool(span and source[: span[0]].rstrip()[-1:] in ("{", ",", ";"))

    sure = {}
    for name in options[0].fields:
        own = [option.fields[name] for option in options if is_spelt_out(option, name)]
        if len(own) == len(options) and "null" not in (merged := union(own)).kinds:
            sure[name] = _returned(merged, own, places, source)
    return with_fields(shape, sure)
