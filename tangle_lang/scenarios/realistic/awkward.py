"""Awkward values that really come, and the values beside each threshold."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from tangle_lang.base.values import KIND_OF, Json, number
from tangle_lang.base.wording import quote
from tangle_lang.catalog.event_facts import event_facts
from tangle_lang.catalog.keys import words
from tangle_lang.scenarios.realistic.maker import matches
from tangle_lang.scenarios.realistic.names import sense_of
from tangle_lang.scenarios.realistic.places import Place

_ODDITIES = {
    "a quotation mark": ' "as is"',
    "an apostrophe": " isn't",
    "a backslash": " C:\\Users",
    "letters of other alphabets": " Zoë 報告 🙂",
    "a percent sign and an open bracket": " (100% [x",
}
_LINE_BREAK = {"a line break": "\nThanks"}
_LONG_LIST = 25
_LONGEST_TEXT = 5000
_COUNTING = ("count", "total", "size", "length")
_MOST_LIMITS = 4
_TIME = re.compile(r"\d{4}-\d\d-\d\d")
_DAYS_AWAY = (-400, -10, 3)
_IDENTIFYING = ("id", "number", "sha", "stamp")
_LASTING = frozenset(
    "account app author bot channel environment installation org organization owner project "  # noqa: SIM905
    "region repo repository sender service team user workspace".split()
)
"""Things that stay the same over many deliveries."""


class Awkward(NamedTuple):
    value: Json
    phrase: str
    """What is awkward, in words that can follow the place's label."""
    milder: "tuple[Awkward, ...]" = ()
    """Values that are each awkward in only one of its ways."""


def is_free_text(name: str) -> bool:
    """Tell whether a field's name suggests prose or a title."""
    return sense_of(name) in ("prose", "title")


def odd_text(place: Place, is_anyones: bool) -> Awkward | None:
    """Add to free text the characters that break hand-written JSON, URLs and patterns.

    Unless anyone may write it, the text keeps a format that a script expects of it.
    """
    text = place.value
    if not isinstance(text, str) or not is_free_text(place.name) or _is_json(text):
        return None
    if place.shape.values or text in place.demand.constants:
        return None
    oddities = _ODDITIES | (_LINE_BREAK if sense_of(place.name) == "prose" else {})
    if not is_anyones and not _keeps_format(place, text + "".join(oddities.values())):
        return None
    milder = tuple(Awkward(text + each, f"holds {name}") for name, each in oddities.items())
    return Awkward(text + "".join(oddities.values()), "holds odd characters", milder)


def _keeps_format(place: Place, other: str) -> bool:
    """Tell whether a place's text is not encoded, and another matches each pattern that it does."""
    demand = place.demand.root
    met = (pattern for pattern, _ in demand.patterns if matches(pattern, place.value))
    return "encoded" not in demand.hints and all(matches(each, other) for each in met)


def other_lengths(place: Place, owner: Json, is_a_listing: bool) -> Iterator[Awkward]:
    """Yield a list of another length, if it is known to be a list and no field counts it."""
    items, shape = place.value, place.shape
    is_known = is_a_listing or "string" not in shape.kinds
    siblings = owner.items() if isinstance(owner, dict) else ()
    if any(type(each) is int and name.lower().endswith(_COUNTING) for name, each in siblings):
        return
    if isinstance(items, list) and items and is_known and not shape.positions:
        yield Awkward([], "is empty")
        yield Awkward(items[:1], "has one item")
        yield Awkward((items * _LONG_LIST)[:_LONG_LIST], f"has {_LONG_LIST} items")


def really_null(place: Place, provider: str, field: str) -> Iterator[Awkward]:
    """Yield null, if the provider's field of this name often is null."""
    when = event_facts().often_absent.get(provider, {}).get(field)
    if when and "null" in place.shape.kinds:
        yield Awkward(None, f"is null, as when {when}")


def other_forms(place: Place) -> Iterator[Awkward]:
    """Yield an agent's answer as models also write it."""
    if not isinstance(answer := place.value, str):
        return
    if _is_json(answer):
        yield Awkward(f"```json\n{answer}\n```", "wraps its JSON in a code fence")
        yield Awkward(f"Here is the result:\n{answer}", "puts a sentence before its JSON")
    else:
        yield Awkward(f"Here is my answer.\n\n{answer}", "begins with a sentence of its own")
        if place.demand.is_searched and "{" not in answer:
            yield Awkward("I could not tell from this.", "lacks what the script looks for")


def unmatched(place: Place, event: str) -> Iterator[Awkward]:
    """Yield free text that lacks what a script takes out of it, also after a command's name."""
    if place.demand.is_searched and isinstance(place.value, str) and is_free_text(place.name):
        opening = event_facts().openings.get(event, "")
        yield Awkward(f"{opening}Question", "lacks what the script looks for")
        for method, piece in place.demand.sought:
            if method != "split":
                yield Awkward(opening + piece, f"is only {quote(piece)}")


def beside_limits(place: Place) -> Iterator[Json]:
    """Yield each number that a value is ordered against, and one on either side of it."""
    limits = [each for each in place.demand.limits if KIND_OF[type(each)] == "number"]
    if type(place.value) in (int, float):
        for limit in list(dict.fromkeys(limits))[:_MOST_LIMITS]:
            step = 1 if limit == int(limit) else 0.01
            yield from (number(round(float(limit + each), 6)) for each in (-step, 0, step))


def other_times(place: Place, now: datetime) -> Iterator[str]:
    """Yield times that are long past or yet to come, for a time that a script works with."""
    is_a_time = isinstance(place.value, str) and _TIME.match(place.value)
    if is_a_time and place.demand.root.hints & {"time", "ordered"}:
        has_happened = any(each.endswith("ed") for each in words(place.name))
        for days in (each for each in _DAYS_AWAY if each < 0 or not has_happened):
            yield f"{now + timedelta(days):%Y-%m-%d}{place.value[10:]}"


def beside_lengths(place: Place) -> Iterator[str]:
    """Yield a text on either side of each length that a script orders it against."""
    text, demand = place.value, place.demand.root
    if not isinstance(text, str) or not text or place.shape.values or demand.is_structured:
        return
    limits = [each for length in demand.lengths for each in length.limits if type(each) is int]
    for limit in list(dict.fromkeys(limits))[:_MOST_LIMITS]:
        for length in (limit - 1, limit + 1) if 1 < limit <= _LONGEST_TEXT else ():
            yield (f"{text} " * (length // len(text) + 1))[: length - 1] + "."


def next_identity(place: Place, serial: int) -> Json:
    """Return an identifying field's value `serial` deliveries later, or None for another field."""
    value, named = place.value, {word for key in place.path[2:] for word in words(str(key))}
    if sense_of(place.name) not in _IDENTIFYING or named & _LASTING or place.demand.constants:
        return None
    if type(value) is int:
        return value + serial
    if not isinstance(value, str) or place.shape.values:
        return None
    digits = int(value[-2:]) if value[-2:].isdecimal() else 0
    return f"{value[:-2]}{(digits + serial) % 100:02}"


def _is_json(text: str) -> bool:
    """Tell whether text looks like a JSON object or array, by its first and last character."""
    return text.startswith(("{", "[")) and text.endswith(("}", "]"))
