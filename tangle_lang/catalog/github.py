"""GitHub's webhook events and the types of their payloads.

`scripts/github_payloads.py` generates `github_data/`. Each file under `events/` holds the records
that one event alone uses, and `shared.json` the rest. `spelt_types` explains their format.
The record `EVENT/ACTION` is a whole payload.

`sure.json` has the same format, and lists only the fields that GitHub's description requires. Its
records are open and have no enums, since GitHub adds fields and values without notice.
"""

import json
import os
from collections.abc import Mapping
from functools import cache, lru_cache

from tangle_lang.base.types import (
    LazyFields,
    Type,
    one_of,
    record,
    union,
)
from tangle_lang.base.values import Json
from tangle_lang.catalog.spelt_types import spelt_record, spelt_type

DATA = os.path.join(os.path.dirname(__file__), "github_data")  # pathlib is slow to import.
SURE = "sure"
NO_ACTION = ""


@cache
def events() -> Mapping[str, tuple[str, ...]]:
    """Return each event's sub-actions: none if it has none, or if its sender chooses them."""
    return {event: tuple(actions) for event, actions in _load("index").items()}


@lru_cache(maxsize=256)
def payload_type(event: str, actions: tuple[str, ...] = ()) -> Type | None:
    """Return the type of an event's payload with any of these sub-actions, or None if unknown.

    Unknown sub-actions are passed over. With none left, all of the event's count.
    """
    if event not in events():
        return None
    listed = events()[event]
    chosen = tuple(action for action in listed if action in actions)
    is_filtered = bool(chosen) and len(chosen) == len(set(actions))
    return _payload(event, chosen or listed or (NO_ACTION,), is_filtered)


@cache
def _payload(event: str, actions: tuple[str, ...], is_filtered: bool) -> Type:
    """Return the type of an event's payload for some of its sub-actions."""
    likely = union(_record(event, f"{event}/{action}") for action in actions)
    filter = actions if is_filtered else ()
    return likely.with_sure(lambda: _sure_payload(event, filter), "GitHub's description")


def _sure_payload(event: str, filter: tuple[str, ...]) -> Type:
    """Return the type that GitHub guarantees of a payload.

    Only a filter keeps out sub-actions that GitHub adds later.
    """
    actions = filter or events()[event] or (NO_ACTION,)
    found = union(_record(SURE, f"{event}/{action}") for action in actions)
    if not filter:
        return found
    return record({**found.fields, "action": one_of(*filter)}, "open", {*found.required, "action"})


@cache
def _record(event: str, name: str) -> Type:
    """Return the type of a named record in an event's data file."""
    if event == SURE:
        required = _load(SURE)[name]
        return record(
            LazyFields(required, lambda field: _type(SURE, required[field])), "open", required
        )
    fields = _load(f"events/{event}").get(name) or _load("shared")[name]
    return spelt_record(fields, lambda spelling: _type(event, spelling))


@cache
def _type(event: str, spelling: str) -> Type:
    """Return the type that a spelling in an event's data file stands for."""
    return spelt_type(spelling, lambda name: _record(event, name))


@cache
def _load(name: str) -> dict[str, Json]:
    """Read one of the JSON files of GitHub's data."""
    with open(os.path.join(DATA, f"{name}.json"), "rb") as file:
        entries: dict[str, Json] = json.load(file)
    return entries
