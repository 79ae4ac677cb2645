"""The types of Slack's and Stripe's payloads, which `scripts/provider_payloads.py` generates.

A file maps each event to its record, or to the name of one. All of it is only likely: the platform
shows that a payload is the inner event or object, and promises nothing of its fields.
"""

import json
import os
from functools import cache

from tangle_lang.base.types import OPEN_OBJECT, Type
from tangle_lang.base.values import Json
from tangle_lang.catalog.spelt_types import spelt_record, spelt_type

DATA = os.path.join(os.path.dirname(__file__), "provider_data")


@cache
def payload_type(provider: str, event: str) -> Type | None:
    """Return the type of a Slack or Stripe event's payload, or None if it is not described."""
    if "/" in event or not (entry := _load(provider).get(event)):
        return None
    likely = _record(provider, entry if isinstance(entry, str) else event)
    return likely.with_sure(OPEN_OBJECT, f"{provider.title()}'s description")


@cache
def _record(provider: str, name: str) -> Type:
    """Build a named object type from a provider's payload data."""
    fields = _load(provider)[name]
    return spelt_record(fields, lambda each: spelt_type(each, lambda n: _record(provider, n)))


@cache
def _load(provider: str) -> dict[str, Json]:
    """Read a provider's JSON file of payloads."""
    with open(os.path.join(DATA, f"{provider}.json"), "rb") as file:
        entries: dict[str, Json] = json.load(file)
    return entries
