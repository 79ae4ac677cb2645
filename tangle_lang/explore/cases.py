"""A small set of named scenarios that together reach every step, guard outcome and option."""

from collections import Counter
from typing import NamedTuple

from tangle_lang.base.values import Json
from tangle_lang.explore.events import ModelEvent
from tangle_lang.explore.exploration import Exploration
from tangle_lang.explore.naming import names_of
from tangle_lang.explore.replay import Witness
from tangle_lang.explore.survey import is_surveyed
from tangle_lang.runtime.call_ids import CallId, served_actions
from tangle_lang.runtime.results import Run, ScriptsUnavailableError
from tangle_lang.semantic.tree import ScriptRun


class CoveringCase(NamedTuple):
    name: str
    """It says what sets the case apart. Seldom, two cases share one."""
    scenario: Json
    """The scenario as users write it. It mocks only the scripts that its path needs a mock for."""


def covering_cases(exploration: Exploration) -> list[CoveringCase]:
    """Pick cases that cover all that is reachable, if the exploration is complete.

    Each script is really run, to see whether its path can do without a mock.
    """
    if not exploration.finder:
        return []
    covered = [(witness, _covered(witness)) for witness in exploration.witnesses]
    counts = Counter(event for _, events in covered for event in events)
    for entry in reversed(covered[1:]):
        if all(counts[event] > 1 for event in entry[1]):
            covered = [each for each in covered if each is not entry]
            counts.subtract(entry[1])
    witnesses = sorted((witness for witness, _ in covered), key=_fullest_success_first)
    names = names_of(witnesses, exploration.outline)
    played = (_with_real_scripts(exploration, each).scenario for each in witnesses)
    return list(map(CoveringCase, names, played))


def _surveyed(witness: Witness) -> set[ModelEvent]:
    """Return the events of a run that the survey tracks."""
    return set(filter(is_surveyed, witness.events))


def _covered(witness: Witness) -> set[ModelEvent]:
    """Return the events of a run that count towards coverage."""
    return {each for each in _surveyed(witness) if each.kind not in ("wait", "stop")}


def _fullest_success_first(witness: Witness) -> tuple[bool, int]:
    """Return a sort key that puts first the successful runs with the most steps."""
    run = witness.run
    steps = sum(bool(step.visits) for step in run.steps.values())
    return run.status != "succeeded" or bool(_failed(run)), -steps


def _with_real_scripts(exploration: Exploration, witness: Witness) -> Witness:
    """Return a witness without each script's mock that its path can do without."""
    assert exploration.finder
    replayer = exploration.finder.replayer
    events, scripts = _surveyed(witness), _script_mocks(exploration, witness.scenario)
    attempts = [scripts, *([each] for each in scripts if len(scripts) > 1)] if scripts else []
    for dropped in attempts:
        try:
            other = replayer.play(_without(witness.scenario, dropped), run_scripts=True)
        except ScriptsUnavailableError:
            break
        if _surveyed(other) == events and _failed(other.run) == _failed(witness.run):
            witness = other
            if dropped is scripts:
                break
    return witness


def _script_mocks(exploration: Exploration, scenario: Json) -> list[tuple[str | None, str]]:
    """List each key that mocks a script, with the id of the child that it belongs to."""
    assert exploration.finder
    found = []
    for child, tables in [(None, scenario), *scenario.get("workflows", {}).items()]:
        program = exploration.finder.replayer.programs[child]
        for key in tables.get("mocks", ()):
            call_id = CallId.parse(key)
            actions = served_actions(program.step_at[call_id.step], call_id) if call_id else []
            found += [(child, key)] if any(isinstance(a, ScriptRun) for a in actions) else []
    return found


def _without(scenario: Json, dropped: list[tuple[str | None, str]]) -> Json:
    """Copy a scenario without some mocks."""

    def kept(tables: Json, child: str | None) -> Json:
        """Return a workflow's scenario tables without the dropped mocks."""
        mocks = tables.get("mocks", {}).items()
        return {**tables, "mocks": {k: v for k, v in mocks if (child, k) not in dropped}}

    children = {name: kept(each, name) for name, each in scenario.get("workflows", {}).items()}
    return {**kept(scenario, None), "workflows": children}


def _failed(run: Run) -> list[str]:
    """List the ids of the failed calls in a run and its children."""
    calls = (call for each in run.walk() for visit in each.timeline for call in visit.calls)
    return [str(call.id) for call in calls if call.status == "failed"]
