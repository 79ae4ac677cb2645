"""Turns a scenario into the keys of a test case that plays the same run."""

from tangle_lang.base.values import Json
from tangle_lang.runtime.call_ids import step_named_in
from tangle_lang.runtime.results import Run
from tangle_lang.scenarios.records import written_delivery, written_events


def replaying(scenario: Json, run: Run, defaults: Json) -> Json:
    """Return the keys of a test case that plays a scenario's run.

    `run` is what the scenario gives. `defaults` are those of the file that gets the case.
    """
    own = _apart_from(defaults, scenario, run)
    if "events" in scenario:
        own["events"] = written_events(scenario["events"], run)
    return own


def _apart_from(defaults: Json, scenario: Json, run: Run) -> Json:
    """Return a scenario with entries that cancel each default that would change the run."""
    own = dict(scenario)
    if "trigger" in defaults:
        own.setdefault("trigger", written_delivery(run.trigger))
    if defaults.get("madeUp"):
        own.setdefault("madeUp", False)
    if defaults.get("events"):
        own.setdefault("events", [])
    for table in ("mocks", "answers"):
        given = scenario.get(table, {})
        for key in defaults.get(table, ()):
            step = step_named_in(key)
            if key not in given and run.steps[step].calls:
                shared = [{}] if key.endswith(".onError") else given.get(step, [{}])
                own[table] = {**own.get(table, {}), key: shared}
    calls = (call for each in run.walk() for visit in each.timeline for call in visit.calls)
    tools = {call.input.get("path") for call in calls if call.origin == "placeholder"}
    if mocked := [tool for tool in defaults.get("hub", ()) if tool in tools]:
        own["hub"] = {tool: [{}] for tool in mocked}
    return own
