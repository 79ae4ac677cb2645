"""Takes from the symbolic search the routes that no variation found, and gives them real data."""

from collections.abc import Iterator

from tangle_lang.base.values import Json
from tangle_lang.runtime.call_ids import CallId, served_actions
from tangle_lang.runtime.placeholders import is_marked
from tangle_lang.scenarios.realistic.ordinary import Ordinary
from tangle_lang.scenarios.records import layered
from tangle_lang.semantic.tree import ScriptRun


def along_route(route: Json, usual: Json, data: Ordinary, child: str | None) -> Iterator[Json]:
    """Yield scenarios that may take a route of the search, the most realistic first.

    A child's route is grafted on `usual`, which must start that child.
    """
    if child:
        own = {key: route[key] for key in ("mocks", "answers") if key in route}
        route = {"workflows": route.get("workflows", {}) | {child: own}}
    yield _filled(_with_scripts(route, data, None, are_real=True), usual)
    yield _filled(_with_scripts(route, data, None, are_real=False), usual)
    if not child:
        yield layered(
            _unmocked(usual), _filled(route, {"workflows": _unmocked(usual).get("workflows", {})})
        )
    else:
        children = usual.get("workflows", {}) | route["workflows"]
        yield usual | {"workflows": children}


def _with_scripts(tables: Json, data: Ordinary, child: str | None, are_real: bool) -> Json:
    """Drop the outputs that a route gives scripts, or else put made-up data in them."""
    workflow, mocks = data.demands.family.get(child), dict(tables.get("mocks", {}))
    for key, entries in tables.get("mocks", {}).items() if workflow else ():
        call_id = CallId.parse(key)
        assert workflow
        assert call_id
        served = served_actions(workflow.runnable().step_at[call_id.step], call_id)
        if script := next((each for each in served if isinstance(each, ScriptRun)), None):
            made = {"output": data.output(workflow, call_id, script, data.maker(seed=3))}
            mocks[key] = [
                each if "output" not in each else {} if are_real else _filled(each, made)
                for each in entries
            ]
    children = tables.get("workflows", {}).items()
    inner = {name: _with_scripts(each, data, name, are_real) for name, each in children}
    return tables | ({"mocks": mocks} if mocks else {}) | ({"workflows": inner} if inner else {})


def _filled(value: Json, usual: Json) -> Json:
    """Lay a route's value over the usual one, which shows through its placeholders and gaps."""
    if isinstance(value, dict) and isinstance(usual, dict):
        is_other_kind = value.keys() & {"error", "hangs"} or _sender(value) != _sender(usual)
        if is_other_kind or ("choice" in usual and not value):
            return value
        return usual | {key: _filled(each, usual.get(key)) for key, each in value.items()}
    if isinstance(value, list) and isinstance(usual, list) and usual:
        return [_filled(each, usual[min(at, len(usual) - 1)]) for at, each in enumerate(value)]
    return usual if isinstance(value, str) and is_marked(value) and usual is not None else value


def _sender(trigger: Json) -> object:
    """Return the kind of a scenario's trigger, and its event if it is from a provider."""
    kinds = trigger.keys() & {"webhook", "schedule", "parent", "manual", "provider"}
    return kinds, trigger.get("event") if "provider" in kinds else None


def _unmocked(tables: Json) -> Json:
    """Replace each mock and answer by an empty one, as the search assumes."""
    blank: Json = {
        table: {key: [{}] for key in tables[table]}
        for table in ("mocks", "answers", "hub")
        if table in tables
    }
    children = {name: _unmocked(each) for name, each in tables.get("workflows", {}).items()}
    return tables | blank | ({"workflows": children} if children else {})
