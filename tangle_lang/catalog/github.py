"""GitHub's webhook events and the types of their payloads.

`scripts/github_payloads.py` generates `github_data/`. Each file under `events/` holds the records
that one event alone uses, and `shared.json` the rest. A record maps field names to alternatives
joined by `|`: a primitive, a record's name, `=text` for one string, or any of these with `[]` for
a list. The record `EVENT/ACTION` is a whole payload.

`sure.json` has the same format, and lists only the fields that GitHub's description requires. Its
records are open and have no enums, since GitHub adds fields and values without notice.
"""

import json
import os
from collections.abc import Mapping
from functools import cache

from tangle_lang.base.types import (
    ANY,
    BOOLEAN,
    NULL,
    NUMBER,
    OPEN_OBJECT,
    STRING,
    LazyFields,
    Type,
    array,
    one_of,
    record,
    union,
)
from tangle_lang.base.values import Json

DATA = os.path.join(os.path.dirname(__file__), "github_data")  # pathlib is slow to import.
SURE = "sure"
NO_ACTION = ""
MORE_FIELDS = "*"
"""A record with this field may have others than it lists."""
PRIMITIVES = {
    "any": ANY,
    "boolean": BOOLEAN,
    "null": NULL,
    "number": NUMBER,
    "object": OPEN_OBJECT,
    "string": STRING,
}


@cache
def events() -> Mapping[str, tuple[str, ...]]:
    """Each event's sub-actions: none if it has none, or if its sender chooses them."""
    return {event: tuple(actions) for event, actions in _load("index").items()}


def payload_type(event: str, actions: tuple[str, ...] = ()) -> Type | None:
    """The payload of an event with any of these sub-actions, or None for an unknown event.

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
    likely = union(_record(event, f"{event}/{action}") for action in actions)
    filter = actions if is_filtered else ()
    return likely.with_sure(lambda: _sure_payload(event, filter), "GitHub's description")


def _sure_payload(event: str, filter: tuple[str, ...]) -> Type:
    """Type what is sure of a payload. Only a filter keeps out sub-actions that GitHub adds."""
    actions = filter or events()[event] or (NO_ACTION,)
    found = union(_record(SURE, f"{event}/{action}") for action in actions)
    if not filter:
        return found
    return record({**found.fields, "action": one_of(*filter)}, "open", {*found.required, "action"})


@cache
def _record(event: str, name: str) -> Type:
    if event == SURE:
        required = _load(SURE)[name]
        return record(
            LazyFields(required, lambda field: _type(SURE, required[field])), "open", required
        )
    fields = _load(f"events/{event}").get(name) or _load("shared")[name]
    names = dict.fromkeys(field for field in fields if field != MORE_FIELDS)
    return record(
        LazyFields(names, lambda field: _type(event, fields[field])),
        "partial" if MORE_FIELDS in fields else "complete",
    )


@cache
def _type(event: str, spelling: str) -> Type:
    if "|" in spelling:
        return union(_type(event, term) for term in spelling.split("|"))
    if spelling.endswith("[]"):
        return array(_type(event, spelling.removesuffix("[]")))
    if spelling.startswith("="):
        return one_of(spelling[1:])
    return PRIMITIVES.get(spelling) or _record(event, spelling)


@cache
def _load(name: str) -> dict[str, Json]:
    with open(os.path.join(DATA, f"{name}.json"), "rb") as file:
        entries: dict[str, Json] = json.load(file)
    return entries
