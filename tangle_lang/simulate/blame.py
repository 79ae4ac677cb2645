"""Shrinks a failing trial, and decides whether the workflow or our own data is at fault."""

from collections.abc import Callable

from tangle_lang.base.values import Json
from tangle_lang.base.wording import series
from tangle_lang.expressions.conditions import MISSING
from tangle_lang.scenarios.realistic.places import Keys, path_of, value_at, with_value
from tangle_lang.simulate.changes import ScenarioChange, mock_keys
from tangle_lang.simulate.oracles import symptoms_in
from tangle_lang.simulate.symptoms import Fault, Symptom
from tangle_lang.simulate.trials import Trial, TrialPlayer


def blame(symptom: Symptom, trial: Trial, player: TrialPlayer) -> Fault | None:
    """Return the fault that a symptom shows, or None if it may be ours."""

    def seen_in(other: Trial) -> Symptom | None:
        """Return the symptom at the same place in another trial, or None."""
        return next((s for s in symptoms_in(other, player) if s.place == symptom.place), None)

    def shows_it(other: Trial) -> bool:
        """Tell whether another trial shows the symptom, with no more guesswork."""
        found = seen_in(other)
        return bool(found and found.is_guessed <= symptom.is_guessed)

    trial = shrunk(trial, player, shows_it)
    found = seen_in(trial) or symptom
    causes = [each for each in trial.changes if each.kind != "route"]
    if found.is_handled and causes:
        return None
    if found.is_guessed and not any(_passes_without(each, found, trial, player) for each in causes):
        return None

    def is_the_same(other: Trial) -> bool:
        """Tell whether another trial shows the symptom with the same message."""
        return (again := seen_in(other)) is not None and again.message == found.message

    when = f", when {series([each.cause for each in causes])}" if causes else ""
    return Fault(
        found._replace(message=found.message + when), shortened(trial, player, is_the_same)
    )


def shrunk(trial: Trial, player: TrialPlayer, holds: Callable[[Trial], bool]) -> Trial:
    """Shrink a trial: undo each change, or else make it milder, as long as `holds` stays true."""
    for change in reversed(trial.changes):
        for others in ([], *filter(None, [change.undone]), *([each] for each in change.milder)):
            if holds(simpler := player.play(_replaced(trial, change, others))):
                trial = simpler
                break
    return trial


def _replaced(
    trial: Trial, change: ScenarioChange, others: list[ScenarioChange]
) -> list[ScenarioChange]:
    """List a trial's changes, with one of them replaced by others."""
    return [kept for each in trial.changes for kept in (others if each is change else [each])]


def _passes_without(
    cause: ScenarioChange, symptom: Symptom, trial: Trial, player: TrialPlayer
) -> bool:
    """Tell whether the same code succeeds on the same guesses, once one cause is undone."""
    other = player.play(_replaced(trial, cause, cause.undone))
    scripts = [each for each in other.scripts if each.action is symptom.action]
    if not scripts:
        return any(each.action is symptom.action for each in other.writes)
    begun = _statement_of(symptom, trial)
    return any(not each.has_failed and begun <= each.ending.lines for each in scripts)


def _statement_of(symptom: Symptom, trial: Trial) -> set[int]:
    """Return the first line of the statement that a symptom is in, if it is in one."""
    line = symptom.at if isinstance(symptom.at, int) else 0
    own = (each.ending.lines for each in trial.scripts if each.action is symptom.action)
    return set(sorted(each for lines in own for each in lines if each <= line)[-1:])


def shortened(trial: Trial, player: TrialPlayer, holds: Callable[[Trial], bool]) -> Json:
    """Return a trial's scenario without the mocks and times that it can do without."""
    scenario, needed = trial.scenario, [each.path for each in trial.changes]
    spare: list[Keys] = []
    for key in mock_keys(trial.scenario):
        path = path_of(key)
        if key not in trial.used:
            scenario = with_value(scenario, path, MISSING)
        else:
            is_needed = any(each[: len(path)] == path for each in needed)
            spare += [*([] if is_needed else [path]), (*path, 0, "takes"), (*path, 0, "note")]
    for path in spare:
        if value_at(scenario, path) is not MISSING:
            shorter = with_value(scenario, path, MISSING)
            scenario = shorter if holds(player.play_scenario(shorter)) else scenario
    return _without_empty_tables(scenario)


def _without_empty_tables(scenario: Json) -> Json:
    """Remove the empty tables from a scenario and from its child workflows."""
    children = {
        name: {key: table for key, table in child.items() if table}
        for name, child in scenario.get("workflows", {}).items()
    }
    scenario = scenario | {"workflows": {name: each for name, each in children.items() if each}}
    return {key: value for key, value in scenario.items() if value}
