"""The ways in which a trial can depart from the ordinary scenario."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import Literal, NamedTuple

from tangle_lang.base import cron
from tangle_lang.base.values import Json, compact_json
from tangle_lang.base.wording import quote
from tangle_lang.expressions.conditions import MISSING
from tangle_lang.runtime.results import MockKey
from tangle_lang.scenarios.realistic import awkward
from tangle_lang.scenarios.realistic.ordinary import Ordinary
from tangle_lang.scenarios.realistic.places import Keys, Place, places_in, value_at, with_value
from tangle_lang.semantic.tree import Program

Kind = Literal[
    "route",  # Another ordinary value, which may lead elsewhere.
    "odd text",
    "awkward",  # A list's length, a null, or the form of an agent's answer.
    "failure",
    "later run",
]


class ScenarioChange(NamedTuple):
    """Another value at one place of a scenario."""

    path: Keys
    value: Json
    kind: Kind = "route"
    cause: str = ""
    """For all but a route, a clause that can follow "when"."""
    milder: "tuple[ScenarioChange, ...]" = ()
    """Changes that are each awkward in only one of its ways."""
    before: Json = MISSING
    """The value that it was made from, which may itself be that of a route."""

    @property
    def identity(self) -> tuple[Keys, Kind, str]:
        """Return the change's path, kind and serialised value, as a key for comparing changes."""
        return self.path, self.kind, "" if self.value is MISSING else compact_json(self.value)

    @property
    def undone(self) -> "list[ScenarioChange]":
        """Return the changes that replace it once its cause is taken away."""
        return [] if self.before is MISSING else [ScenarioChange(self.path, self.before)]

    @staticmethod
    def of(place: Place, found: awkward.Awkward, kind: Kind) -> "ScenarioChange":
        """Make the change that puts an awkward value at a place."""
        milder = tuple(ScenarioChange.of(place, each, kind) for each in found.milder)
        cause = f"{quote(place.label)} {found.phrase}"
        return ScenarioChange(place.path, found.value, kind, cause, milder, place.value)


def changed(scenario: Json, changes: Iterable[ScenarioChange]) -> Json:
    """Apply changes in order. One whose place an earlier change has removed does nothing."""
    for change in changes:
        *owner, _ = change.path
        is_in_a_table = owner[-1:] in ([], ["mocks"], ["answers"])
        if is_in_a_table or isinstance(value_at(scenario, tuple(owner)), dict | list | str):
            with suppress(TypeError):
                scenario = with_value(scenario, change.path, change.value)
    return scenario


def later_trigger(scenario: Json, data: Ordinary, serial: int) -> Json:
    """Make the trigger of a later delivery, which differs only in what identifies it."""
    own = {"trigger": scenario["trigger"]}
    for place in places_in(own, data):
        if (value := awkward.next_identity(place, serial)) is not None:
            own = with_value(own, place.path, value)
    return own["trigger"]


def tick_length(program: Program, now: datetime) -> int | None:
    """Return the shortest of the next few times between two ticks of a workflow's schedules."""
    rows = (row for row in program.triggers if row.cron and row.enabled)
    ticks = (islice(cron.fire_times(row.cron or "", row.timezone or "UTC", now), 8) for row in rows)
    gaps = (b - a for times in map(list, ticks) for a, b in zip(times, times[1:], strict=False))  # noqa: RUF007
    return min((int(gap.total_seconds() * 1000) for gap in gaps), default=None)


def mock_keys(scenario: Json) -> Iterator[MockKey]:
    """Yield the key of every mock and answer in a scenario and its child workflows."""
    for child, fixtures in [(None, scenario), *scenario.get("workflows", {}).items()]:
        for table in ("mocks", "hub", "fetch", "answers"):
            yield from (MockKey(table, key, child) for key in fixtures.get(table, {}))
