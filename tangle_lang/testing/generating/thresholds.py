"""Finds the data that puts a comparison right at its threshold, and just past it.

It nudges one number, time or length, sees how far each comparison moves, and extrapolates. So it
works through a script's arithmetic, as long as that is linear.
"""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from tangle_lang.base.values import Json, as_text, number
from tangle_lang.expressions.conditions import MISSING
from tangle_lang.runtime.engine.clock import timestamp
from tangle_lang.scenarios.realistic.demand import Demand
from tangle_lang.scenarios.realistic.maker import LONGEST_LIST, LONGEST_TEXT
from tangle_lang.scenarios.realistic.ordinary import Ordinary
from tangle_lang.scenarios.realistic.places import Keys, Place, path_of, value_at
from tangle_lang.testing.generating.tracing import as_number
from tangle_lang.testing.generating.trials import Candidate
from tangle_lang.testing.generating.variations import Variation, live_places, setting

_LONGEST_PAGE = 100
_DAY = 86_400
_LATEST = 4_000_000_000
_LAST_NUMBER = re.compile(r"\d+(?:\.\d+)?(?=\D*$)")


class _Dial(NamedTuple):
    """A value of the scenario, seen as a number that can be turned."""

    place: Place
    position: float
    step: float
    nudge: float
    value_at: Callable[[float], Json]
    """It gives None for a position that is out of range."""


def at_thresholds(
    base: Candidate, data: Ordinary, sites: set[object], play: Callable[[Json], Candidate | None]
) -> Iterator[list[Variation]]:
    """Yield the variations around the threshold of each of some of a run's comparisons."""
    before, movers = _distances(base), dict.fromkeys(sites, 0)
    for dial in _dials(base, data):
        nudged = dial.value_at(dial.position + dial.nudge)
        trial = nudged is not None and play(setting(dial.place, nudged).applied_to(base.scenario))
        for site, distances in _distances(trial).items() if trial else ():
            gone = [each for each in before.get(site, ()) if each not in distances]
            come = [each for each in distances if each not in before.get(site, ())]
            if site in sites and gone and come and movers[site] < 2:
                movers[site] += 1
                target = dial.position - gone[0] * dial.nudge / (come[0] - gone[0])
                is_reply = dial.place.mock and dial.place.mock.table != "mocks"
                if is_reply and isinstance(nudged, list) and LONGEST_LIST < target <= _LONGEST_PAGE:
                    yield [_full_page(dial, base, data, round(target))]
                yield list(_around(dial, target))


def _full_page(dial: _Dial, base: Candidate, data: Ordinary, length: int) -> Variation:
    """Return a script one full page, and then the usual reply as the last one."""
    place = dial.place
    assert place.mock
    page = data.maker(seed=2).resized(place.name, place.value, length, place.demand, place.shape)
    variation, path = setting(place, page, is_kept=True), path_of(place.mock)
    pages = [value_at(each, path) for each in (variation.applied_to(base.scenario), base.scenario)]
    return variation._replace(edits=[(path, [pages[0][0], *pages[1]])])


def _around(dial: _Dial, target: float) -> Iterator[Variation]:
    """Yield variations that set a value at, just above and just below a target."""
    nearest = round(target / dial.step)
    for steps in (nearest, nearest + 1, nearest - 1):
        if (value := dial.value_at(round(steps * dial.step, 6))) is not None:
            yield setting(dial.place, value)


def _distances(trial: Candidate) -> dict[object, list[float]]:
    """Map each probed comparison to the distances between its operands in a trial."""
    found: dict[object, list[float]] = {}
    for probe in trial.probes:
        if probe.distance is not None:
            found.setdefault(probe.site, []).append(probe.distance)
    return found


def _dials(base: Candidate, data: Ordinary) -> Iterator[_Dial]:
    """Yield the values of a trial's scenario that can be adjusted by degrees."""
    places = [each for each in live_places(base, data) if each.path[0] != "state"]
    places += _leaves(base.scenario.get("state", {}), ("state",), "state")
    if later := base.scenario.get("then"):
        places = [
            Place(("then", 0, "now"), "the second run's start", later[0].get("now"), Demand())
        ]
    yield from filter(None, (_dial(each, data) for each in places))


def _leaves(value: Json, path: Keys, label: str) -> Iterator[Place]:
    """Yield the places of a nested value's leaves, taking up to four keys per mapping."""
    if isinstance(value, dict):
        for key in list(value)[:4]:
            yield from _leaves(value[key], (*path, key), f"{label}.{key}")
    else:
        yield Place(path, label, value, Demand("sized"))


def _dial(place: Place, data: Ordinary) -> _Dial | None:
    """Build a dial that adjusts a place's number, time or length, or return None."""
    value, demand = place.value, place.demand.root
    if isinstance(value, list):
        return _length(place, data) if value else None
    if (position := as_number(value)) is None:
        if not isinstance(value, str):
            return None
        if "sized" in demand.hints:
            return _length(place, data)
        return _number_in_text(place) if demand.patterns or "number" in demand.hints else None
    if isinstance(value, str) and "-" in value[1:]:
        is_day = "T" not in value
        return _Dial(
            place, position / 1000, _DAY if is_day else 1, _DAY, lambda at: _time(at, is_day)
        )
    step = 1 if position == int(position) else 0.01
    nudge = max(step, round(abs(position) / 100 / step) * step) if position < 1e9 else _DAY
    as_it_was = as_text if isinstance(value, str) else lambda each: each
    return _Dial(place, position, step, nudge, lambda at: as_it_was(number(float(at))))


def _time(seconds: float, is_day: bool) -> str | None:
    """Format Unix seconds as a timestamp or a date, or return None if out of range."""
    if not 0 <= seconds < _LATEST:
        return None
    text = timestamp(datetime.fromtimestamp(seconds, UTC))
    return text.partition("T")[0] if is_day else text.replace(".000", "")


def _length(place: Place, data: Ordinary) -> _Dial:
    """Build a dial that adjusts the length of a list or text."""
    most = LONGEST_LIST if isinstance(place.value, list) else LONGEST_TEXT

    def resized(length: float) -> Json:
        """Return the value resized to a length, or None if that is out of range."""
        if not 0 <= length <= most:
            return None
        return data.maker(seed=2).resized(
            place.name, place.value, int(length), place.demand, place.shape
        )

    return _Dial(place, len(place.value), 1, 1, resized)


def _number_in_text(place: Place) -> _Dial | None:
    """Build a dial that adjusts the last number in a text, or return None."""
    if not (found := _LAST_NUMBER.search(place.value)):
        return None
    step = 0.01 if "." in found[0] else 1

    def text(at: float) -> Json:
        """Return the text with its last number replaced, or None for a negative one."""
        return _LAST_NUMBER.sub(as_text(number(float(at))), place.value) if at >= 0 else None

    return _Dial(place, float(found[0]), step, step, text)


def in_more_items(base: Candidate) -> Iterator[Variation]:
    """Repeat in a list's second item what was changed in its first, so that their order shows.

    A number or a time goes further in the same direction, and so stays distinct.
    """
    first = base
    while first.base:
        first = first.base
    edits = []
    for path, value in base.edits:
        keys = [
            at for at, key in enumerate(path) if key in ("output", "body", "webhook", "payload")
        ]
        if keys and 0 in path[keys[0] :]:
            at = path.index(0, keys[0])
            second = (*path[:at], 1, *path[at + 1 :])
            if value_at(base.scenario, second[:-1]) is not MISSING:
                edits.append((second, _beyond(value_at(first.scenario, path), value)))
    if edits:
        yield Variation(f"{base.causes[-1]}, and a second item is alike", edits, is_kept=True)


def _beyond(old: Json, new: Json) -> Json:
    """Extend a change in a number or time by a further quarter, keeping its format."""
    start, end = as_number(old), as_number(new)
    if start is None or end is None:
        return new
    further = end + (end - start) / 4
    if isinstance(new, str) and "-" in new[1:]:
        return _time(further // 1000, "T" not in new) or new
    made = round(further) if end == int(end) else round(further, 2)
    return as_text(made) if isinstance(new, str) else made
