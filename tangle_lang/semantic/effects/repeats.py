"""Tells which writes do harm when they are sent again."""

from tangle_lang.base.values import Json
from tangle_lang.catalog.event_facts import event_facts
from tangle_lang.catalog.keys import words
from tangle_lang.catalog.tool_facts import tool_facts
from tangle_lang.semantic.effects.calls import plain_name
from tangle_lang.semantic.effects.records import Effect


def adds_each_time(effect: Effect) -> bool:
    """Tell whether a second, equal call has an effect of its own, unless it has a key."""
    if effect.via not in ("tool", "network") or not effect.is_outside_write:
        return False
    harmless = {*event_facts().idempotent_verbs, *tool_facts().words.marker}
    named = set(words((effect.tool or "").partition(".")[2]))
    if "removal" in effect.traits or named & harmless:
        return False
    return bool(effect.traits & {"message", "creates", "commitment"})


def without_keys(given: Json) -> Json:
    """Copy a call's input without the keys by which a provider recognises a repeat."""
    if not isinstance(given, dict):
        return given
    endings = tuple(event_facts().idempotency_inputs)
    return {k: without_keys(v) for k, v in given.items() if not plain_name(k).endswith(endings)}
