"""Lists the values in a scenario that the workflow reads, and changes them one at a time."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.types import ANY, Type
from tangle_lang.base.values import Json, compact_json
from tangle_lang.expressions.conditions import MISSING
from tangle_lang.runtime.results import MockKey
from tangle_lang.scenarios.output_types import call_type
from tangle_lang.scenarios.realistic.demand import Demand
from tangle_lang.scenarios.realistic.ordinary import Ordinary, calls_of
from tangle_lang.solver import guesses

Keys = tuple[str | int | None, ...]
"""A path into a scenario. None steps into the JSON that a text holds."""

_JSON = re.compile(r"[{\[].*[}\]]", re.S)
_DEEPEST = 16


class Place(NamedTuple):
    """One value of a scenario. It is `MISSING` for a field that is read, and not there."""

    path: Keys
    label: str
    """How people would name it, such as `classify.text.category`."""
    value: Json
    demand: Demand
    shape: Type = ANY
    mock: MockKey | None = None
    """The list of mocks that holds it."""

    @property
    def is_root(self) -> bool:
        """Tell whether it is a whole output, body or state."""
        depth = len(path_of(self.mock)) + 2 if self.mock else 1 + (self.path[0] == "trigger")
        return len(self.path) == depth

    @property
    def name(self) -> str:
        """Return the last string key in the path, or an empty string."""
        return next((each for each in reversed(self.path) if isinstance(each, str)), "")


def places_in(scenario: Json, data: Ordinary) -> Iterator[Place]:
    """Yield the places in the trigger, the state and each first mock. Of a list, only its first."""
    for root in _roots(scenario, data):
        yield from _within(root)


def _roots(scenario: Json, data: Ordinary) -> Iterator[Place]:
    """Yield the places of the whole trigger, the state and each mock's output."""
    demands, trigger = data.demands, scenario.get("trigger", {})
    for row in data.workflow.runnable().triggers:
        key = "payload" if row.provider else row.kind
        if key in trigger and trigger.get("event") == row.event and key != "schedule":
            yield Place(("trigger", key), "", trigger[key], *data.body_of(row))
            break
    if "state" in scenario:
        yield Place(("state",), "state", scenario["state"], demands.states[data.workflow])
    for child, workflow in demands.family.items():
        for call_id, action in calls_of(workflow):
            mock, shape = MockKey("mocks", str(call_id), child), call_type(workflow, call_id)
            yield from _in_mock(scenario, mock, "output", demands.outputs[action], shape)
    for tool, demand in demands.tools.items():
        yield from _in_mock(scenario, MockKey("hub", tool), "output", demand, data.tool_type(tool))
    for url, demand in demands.urls.items():
        yield from _in_mock(scenario, MockKey("fetch", url), "body", demand, ANY)


def path_of(key: MockKey) -> Keys:
    """Return the path of a list of mocks in a scenario."""
    return (*(("workflows", key.workflow) if key.workflow else ()), key.table, key.key)


def _in_mock(
    scenario: Json, key: MockKey, field: str, demand: Demand, shape: Type
) -> Iterator[Place]:
    """Yield the place of a field in the first of a list of mocks, if it is there."""
    path = (*path_of(key), 0, field)
    if (value := value_at(scenario, path)) is not MISSING:
        label = key.key.removesuffix("*") or "the response"
        yield Place(
            path, f"{key.workflow}/{label}" if key.workflow else label, value, demand, shape, key
        )


def _within(place: Place) -> Iterator[Place]:
    """Yield a place, and those inside it that the workflow reads."""
    path, label, value, demand, shape, mock = place
    yield place
    if len(path) > _DEEPEST:
        return
    if isinstance(value, dict):
        for key, inner in demand.root.fields.items():
            if own := shape.field(key):
                name = f"{label}.{key}".lstrip(".")
                yield from _within(
                    Place((*path, key), name, value.get(key, MISSING), inner, own, mock)
                )
    elif isinstance(value, list) and value and (item := demand.root.item):
        own = shape.element(0) or ANY
        yield from _within(Place((*path, 0), f"{label}[0]", value[0], item, own, mock))
    elif isinstance(value, str) and (parsed := _json_in(value)) is not MISSING:
        for inner in (demand, *(captures for _, captures in demand.root.patterns)):
            if inner.is_structured:
                yield from list(_within(Place((*path, None), label, parsed, inner, ANY, mock)))[1:]


def _json_in(text: str) -> Json:
    """Parse the JSON that a text holds, or return `MISSING`."""
    try:
        return json.loads(found[0]) if (found := _JSON.search(text)) else MISSING
    except ValueError:
        return MISSING


def value_at(value: Json, path: Keys) -> Json:
    """Return the nested value at a path, or `MISSING`; a None key parses JSON text."""
    try:
        for key in path:
            value = _json_in(value) if key is None else value[key]
    except (LookupError, TypeError):
        return MISSING
    return value


def with_value(whole: Json, path: Keys, value: Json) -> Json:
    """Copy a scenario with another value, or `MISSING`, at a path that may lead into JSON text."""
    if None not in path:
        return guesses.with_value(whole, path, value)
    at = path.index(None)
    text = value_at(whole, path[:at])
    inner = compact_json(with_value(_json_in(text), path[at + 1 :], value))
    return guesses.with_value(whole, path[:at], _JSON.sub(lambda _: inner, text, count=1))
