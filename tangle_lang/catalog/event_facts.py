"""What providers' events and tools mean beyond their types. The facts are in `event_facts.json`."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple, TypeVar

from tangle_lang.base.patterns import matches_wildcard
from tangle_lang.base.values import Json
from tangle_lang.catalog.fact_files import FactTable, as_fields, load_facts

_T = TypeVar("_T")


class MixedEvent(NamedTuple):
    """An event of GitHub that stands for several outcomes, which only a field tells apart."""

    event: str
    fields: Sequence[str]
    """Any of these tells them apart. The first is the usual one."""
    also: str
    """What else it fires for, in words that can follow "fires"."""
    action: str | None = None
    value: Json = None
    """The first field's value for the outcome that is usually meant. None: it only has to exist."""
    assumed_by: Sequence[str] = ()
    """Words by which a workflow shows that it has one outcome in mind."""
    assumed_by_inputs: Sequence[str] = ()
    """Inputs that only one outcome can fill."""


class Happening(FactTable):
    """An event of GitHub that comes again and again for one thing."""

    first: str
    """The sub-action that is usually meant."""
    also: str
    assumed_by: Sequence[str]
    """Words by which a workflow shows that it means that one."""
    together: Sequence[Mapping[str, Json]]
    """The `actions` that one deed sends, what they are `of`, and the fields they come `with`."""


class StandIn(FactTable):
    """Fields of some events that people take for another."""

    events: Sequence[str]
    fields: Sequence[str]
    uses: Sequence[str]
    """The keys that they are wrong for. `match` stands for an equality with the run's own value."""
    meant: str
    holds: str


class LateField(FactTable):
    """Fields that are null or false until something has ended."""

    fields: Sequence[str]
    unset_in: Sequence[str]
    """The sub-actions that come before that."""
    set_by: str


class Pages(NamedTuple):
    """How a tool splits a list."""

    size: str
    """The input that sets a page's length."""
    usual: int
    most: int
    next: str
    """The input that asks for a later page."""


class EventFacts(NamedTuple):
    """The whole file. Fields are dotted paths in a payload, and `*` in a tool is a wildcard."""

    outcomes: Sequence[MixedEvent]
    happenings: Mapping[str, Happening]
    of_one_action: Sequence[str]
    """The fields of a payload that tell its sub-actions apart."""
    stand_ins: Sequence[StandIn]
    prefixes: Mapping[str, Mapping[str, Sequence[str]]]
    """By event, the fields that hold a whole ref, each with how it can begin."""
    bare_branches: Sequence[str]
    lower_case: Sequence[str]
    """Fields that GitHub's REST API spells in capitals, and its events do not."""
    spellings: Mapping[str, Sequence[str]]
    """By the end of a field, values that people write in another case, or without `[bot]`."""
    set_later: Mapping[str, LateField]
    often_absent: Mapping[str, Mapping[str, str]]
    """By provider, the fields that really are null or missing, each with when."""
    present_after: Mapping[str, str]
    """By sub-action, the field that it fills."""
    openings: Mapping[str, str]
    """By event, an example of what its text always holds, and mostly begins with."""
    never_empty: Mapping[str, Sequence[str]]
    """By provider, patterns for the payloads' lists and the tools that always give an item."""
    replies: Mapping[str, str]
    """By tool, the field of a payload that holds the same thing as its reply or its items."""
    pages: Mapping[str, Pages]
    idempotent_verbs: Sequence[str]
    """Verbs whose second, equal call changes nothing more."""
    idempotency_inputs: Sequence[str]
    """How the names of inputs end by which a provider recognises a repeat."""
    longest_texts: Mapping[str, Mapping[str, int]]
    """By tool, the most characters that an input takes."""
    epoch_seconds: Mapping[str, Sequence[str]]
    """By provider, the names of fields that hold a time in seconds since 1970."""
    dates_as_text: Sequence[str]
    """The providers whose tools give each field that ends in `_at` as text."""


@cache
def event_facts() -> EventFacts:
    """Load the built-in facts about providers' events."""
    data = load_facts("event_facts.json")
    data["outcomes"] = [MixedEvent(**as_fields(each)) for each in data["outcomes"]]
    data["pages"] = {tool: Pages(**each) for tool, each in data["pages"].items()}
    data["happenings"] = {
        k: Happening(**{"together": (), **as_fields(v)}) for k, v in data["happenings"].items()
    }
    data["stand_ins"] = [StandIn(**each) for each in data["stand_ins"]]
    late = [LateField(**as_fields(each)) for each in data["set_later"]]
    data["set_later"] = {field: each for each in late for field in each.fields}
    return EventFacts(**data)


def for_tool(table: Mapping[str, _T], tool: str) -> _T | None:
    """Look a tool up in a table whose keys are patterns."""
    return next((each for key, each in table.items() if matches_wildcard(tool, key)), None)


def as_github_sends(field: str, value: str, events: Sequence[str | None]) -> str:
    """Respell a value as the payloads of these events hold it."""
    facts = event_facts()
    starts = [facts.prefixes.get(event or "", {}).get(field) for event in events]
    if all(starts) and starts[0]:
        return value if value.startswith("refs/") else starts[0][0] + value
    for end, spellings in facts.spellings.items():
        for each in spellings if f".{field}".endswith(f".{end}") else ():
            if value.lower() in (each.lower(), each.removesuffix("[bot]")):
                return each
    if field in facts.bare_branches:
        return value.removeprefix("refs/heads/")
    return value.lower() if field in facts.lower_case else value
