"""Plays deliveries in a row, and finds state that each of them makes larger."""

import re
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import pairwise

from tangle_lang.base.times import UNITS
from tangle_lang.base.values import Json, compact_json, utf8_length
from tangle_lang.base.wording import quote
from tangle_lang.runtime.storage import MAX_KEYS, MAX_VALUE_BYTES
from tangle_lang.scenarios.realistic.places import places_in
from tangle_lang.semantic.effects import effects_of
from tangle_lang.semantic.tree import ScriptRun
from tangle_lang.simulate import rules
from tangle_lang.simulate.blame import shortened
from tangle_lang.simulate.changes import later_trigger, tick_length
from tangle_lang.simulate.observing import StateCall
from tangle_lang.simulate.symptoms import Fault, Symptom
from tangle_lang.simulate.trials import Trial, TrialPlayer, one_of_each

_MOST_TRIALS = 4
_IN_A_ROW = 4
_DAYS_APART = 400
"""Whatever is dropped for its age is gone by the next delivery."""
_RESET = re.compile(r"\b(?:set|cas)\([^()]*,\s*(?:\[\]|\{\}|null)\s*\)|\bstate\.delete\(")
_A_LIFETIME = 3 * 365 * UNITS["d"]


def overflows(trials: Sequence[Trial], player: TrialPlayer) -> Iterator[Fault]:
    """Yield the faults for state that grows with each delivery until it hits a limit."""
    stateful = (each for each in trials if each.first.state)
    for trial in one_of_each(stateful, _writes_and_filled_keys)[:_MOST_TRIALS]:
        later = [
            {
                "at": f"{serial * _DAYS_APART}d",
                "trigger": later_trigger(trial.scenario, player.data, serial),
            }
            for serial in range(1, _IN_A_ROW)
        ]
        row = player.play_scenario(trial.scenario | {"meanwhile": later}, trial.changes)
        yield from _growing_values(row, trials, player)
        yield from _growing_keys(row, player)


def _growing_values(row: Trial, trials: Sequence[Trial], player: TrialPlayer) -> Iterator[Fault]:
    """Yield a fault for each value of the state that grows until it is too large."""
    for key in row.first.state:
        if not (growth := _growth(row, key)) or _outlasts(MAX_VALUE_BYTES // growth, row, player):
            continue
        if _is_emptied(key, row, trials, player):
            continue
        # The script may keep only the latest entries, which shows when there are many.
        first, *later = row.scenario["meanwhile"]
        state = row.first.state | {key: _nearly_full(row.first.state[key])}
        full = row.scenario | {"state": state, "trigger": first["trigger"], "meanwhile": later}
        uses = player.play_scenario(full).state
        if refused := next((each for each in uses if each.error == "KV_VALUE_TOO_LARGE"), None):
            runs = round(MAX_VALUE_BYTES // growth, -1) or 1
            message = f"each run adds to {quote(key)}, so this throws at 64 KiB, near run {runs:,}"
            advice = "keep only the latest entries, as with `.slice(-500)`, or drop the old ones"
            scenario = shortened(row, player, partial(_grows, key))
            yield Fault(_symptom(refused, message, advice), scenario)


def _is_emptied(key: str, row: Trial, trials: Sequence[Trial], player: TrialPlayer) -> bool:
    """Tell whether a script may reset a key, or some other route takes entries out of it."""
    scripts = (each for each in player.program.actions if isinstance(each, ScriptRun))
    if any(_RESET.search(each.config["source"]) for each in scripts):
        return True
    state = row.runs[-1].state
    routes = (each for each in trials if each.is_ordinary and any(_writes(each)))
    ends = (player.play_scenario(each.scenario | {"state": state}).first.state for each in routes)
    return any(_size(end.get(key)) < _size(state[key]) - _growth(row, key) // 2 for end in ends)


def _growing_keys(row: Trial, player: TrialPlayer) -> Iterator[Fault]:
    """Yield a fault if each run adds a key to the state, and none deletes any."""

    def adds_keys(trial: Trial) -> bool:
        """Tell whether each run of a trial keeps the state's keys and adds more."""
        return all(a.state.keys() < b.state.keys() for a, b in pairwise(trial.runs))

    environment = player.workflow.environment
    effects = (e for each in player.program.actions for e in effects_of(each, environment))
    may_delete = any(each.via == "state" and "removal" in each.traits for each in effects)
    if may_delete or not adds_keys(row) or _outlasts(MAX_KEYS, row, player):
        return
    before, last = row.runs[-2].state, row.scenario["meanwhile"][-1]
    for use in row.state:
        key = use.request.key
        if key not in before and not use.reads and _names_the_delivery(key, last, row, player):
            message = f"each run adds a key such as {quote(key)}, so this throws at {MAX_KEYS:,}"
            advice = "delete each key once it is done with, or keep the latest under one key"
            yield Fault(_symptom(use, message, advice), shortened(row, player, adds_keys))
            return


def _names_the_delivery(key: str, later: Json, row: Trial, player: TrialPlayer) -> bool:
    """Tell whether a key holds an id that only this delivery has. A ring of slots does not."""
    first = compact_json(row.scenario["trigger"])
    places = places_in({"trigger": later["trigger"]}, player.data)
    values = (str(each.value) for each in places if isinstance(each.value, str | int))
    return any(each in key and each not in first for each in values)


def _grows(key: str, row: Trial) -> bool:
    """Tell whether the value under a state key grows over a series of runs."""
    return _growth(row, key) > 0


def _growth(row: Trial, key: str) -> int:
    """Return the fewest bytes that a run adds to a list or a mapping, or 0 if one adds no entry."""
    values = [run.state.get(key) for run in row.runs]
    if not all(each and isinstance(each, list | dict) for each in values):
        return 0
    pairs = list(pairwise(values))
    if not all(len(a or ()) < len(b or ()) for a, b in pairs):
        return 0
    return max(min(_size(b) - _size(a) for a, b in pairs), 0)


def _nearly_full(value: Json) -> Json:
    """Repeat the first entry of a list or a mapping, until one more would not fit in the state."""
    if isinstance(value, list):
        return value[:1] * (MAX_VALUE_BYTES // (_size(value[0]) + 1) - 1)
    key, entry = next(iter(value.items()))
    count = MAX_VALUE_BYTES // (_size({f"{key}00000": entry}) - 1) - 1
    return {f"{key}{at:05}": entry for at in range(count)}


def _outlasts(runs: int, row: Trial, player: TrialPlayer) -> bool:
    """Tell whether a schedule takes years for so many runs."""
    tick = row.first.trigger.kind == "schedule" and tick_length(player.program, player.data.now)
    return runs * (tick or 0) > _A_LIFETIME


def _writes(trial: Trial) -> Iterator[Hashable]:
    """Yield the action and script line of each write to the state in a trial."""
    return ((use.action, use.request.line) for use in trial.state if not use.reads)


def _writes_and_filled_keys(trial: Trial) -> Iterator[Hashable]:
    """Yield what tells apart the routes that treat the state differently."""
    yield from _writes(trial)
    yield from (key for key, value in trial.first.state.items() if value)


def _symptom(use: StateCall, message: str, advice: str) -> Symptom:
    """Make the symptom that a use of the state fills it up."""
    return Symptom(
        rules.STATE_FILLS_UP, use.action, use.request.line or ("source",), message, advice
    )


def _size(value: Json) -> int:
    """Return a value's size in bytes as compact JSON."""
    return utf8_length(compact_json(value))
