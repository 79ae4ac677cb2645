"""Plays a second run while the first is under way, and compares that with both serial orders."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tangle_lang.base.times import UNITS, duration_text, written_duration
from tangle_lang.base.values import Json, compact_json
from tangle_lang.base.wording import quote
from tangle_lang.runtime.outcome import outcome_of
from tangle_lang.semantic.attempts import allowance_of
from tangle_lang.simulate import rules
from tangle_lang.simulate.blame import shortened
from tangle_lang.simulate.changes import ScenarioChange, later_trigger, tick_length
from tangle_lang.simulate.observing import StateCall
from tangle_lang.simulate.symptoms import Fault, Symptom
from tangle_lang.simulate.trials import Trial, TrialPlayer, one_of_each

_MOST_TRIALS = 6
_AN_INSTANT = 10 * UNITS["s"]
_A_LONG_WEEKEND = 3 * UNITS["d"]
_A_TIME = 10**9
_ADVICE = (
    "claim the work here, before the write: `state.cas(key, entry?.version ?? 0, value)` "
    "succeeds in only one run, and the other can stop at its `KV_VERSION_CONFLICT`"
)


class _Window(NamedTuple):
    """The time for which a run relies on a key that it has read and not yet written."""

    read: StateCall
    length: int


def races(trials: Sequence[Trial], player: TrialPlayer) -> Iterator[Fault]:
    """Yield the races of the trials that send something, those with a long window first."""
    stateful = [each for each in trials if each.writes and _window(each)]
    stateful.sort(key=lambda each: -max(use.at for use in each.state))
    for trial in one_of_each(stateful, _sent)[:_MOST_TRIALS]:
        if trial.first.trigger.kind == "schedule":
            yield from _at_the_next_tick(trial, player)
        else:
            yield from _at_another_delivery(trial, player)


def lost_updates(trials: Sequence[Trial], player: TrialPlayer) -> Iterator[Fault]:
    """Yield a fault for a script that reads a key's version, and then writes without it.

    Two deliveries at once must leave another state than they do in turn.
    """
    unchecked = (each for each in trials if any(_unchecked_writes(each)))
    for trial in one_of_each(unchecked, lambda t: [compact_json(t.first.state)])[:_MOST_TRIALS]:
        if trial.first.trigger.kind == "schedule":
            continue
        trigger = later_trigger(trial.scenario, player.data, 1)
        second = {"at": written_duration(0), "trigger": trigger}
        scenario = trial.scenario | {"state": trial.first.state, "meanwhile": [second]}
        together = player.play_scenario(scenario, trial.changes)
        if use := _lost(together, player):
            message = (
                f"when two deliveries come at once, both read {quote(use.request.key)} "
                "before either sets it, and one update is lost"
            )
            advice = (
                "write with `state.cas(key, entry.version, value)`, and read again if it throws"
            )
            at = use.request.line or ("source",)
            symptom = Symptom(rules.STATE_RACE, use.action, at, message, advice)
            yield Fault(symptom, shortened(together, player, lambda t: bool(_lost(t, player))))


def _unchecked_writes(trial: Trial) -> Iterator[StateCall]:
    """Yield each `set` that follows a `getEntry` of its key, in a script that has no `cas`."""
    entries = set()
    for use in trial.state:
        operation, place = use.request.operation, (use.action, use.request.key)
        if operation == "getEntry" and "cas(" not in use.action.config["source"]:
            entries.add(place)
        elif operation == "set" and place in entries:
            yield use


def _lost(together: Trial, player: TrialPlayer) -> StateCall | None:
    """Return a write whose key holds less after two runs at once than after the two in turn."""
    (second,) = together.scenario["meanwhile"]
    later = second | {"at": max(run.started + run.elapsed for run in together.runs) + UNITS["s"]}
    in_turn = player.play_scenario(together.scenario | {"meanwhile": [later]})
    ends = [run.state for run in together.runs]
    for use in _unchecked_writes(together):
        key = use.request.key
        first, last = (run.state.get(key) for run in (in_turn.runs[0], in_turn.runs[-1]))
        if _amount(first) < _amount(last) and all(
            _amount(e.get(key)) < _amount(last) for e in ends
        ):
            return use
    return None


def _amount(value: Json) -> float:
    """Measure a value that runs add to: a count, a list, or a table of those. A time is none."""
    if isinstance(value, dict):
        return len(value) + sum(map(_amount, value.values()))
    if isinstance(value, list):
        return len(value)
    return value if isinstance(value, int | float) and value < _A_TIME else 0


def _at_the_next_tick(trial: Trial, player: TrialPlayer) -> Iterator[Fault]:
    """Yield the race with a schedule's next run, if that starts before the state is written."""
    tick = tick_length(player.program, player.data.now) or 0
    trial = player.play([*trial.changes, *_slow_answers(trial, player)])
    if (window := _window(trial)) and 0 < tick < window.length:
        cause = f"the schedule's next run, {duration_text(tick)} later,"
        yield from _compared(trial, player, window, {"at": written_duration(tick)}, cause, False)


def _slow_answers(trial: Trial, player: TrialPlayer) -> Iterator[ScenarioChange]:
    """Yield the changes that make each decision be answered as late as is plausible."""
    for step in trial.scenario.get("answers", {}):
        limit = allowance_of(player.program.step_at[step].action).time_limit or _A_LONG_WEEKEND
        yield ScenarioChange(
            ("answers", step, 0, "after"), written_duration(min(limit, _A_LONG_WEEKEND))
        )


def _at_another_delivery(trial: Trial, player: TrialPlayer) -> Iterator[Fault]:
    """Yield the races with another delivery, and with the same one sent again."""
    if not (window := _window(trial)):
        return
    at = 0 if window.length < _AN_INSTANT else window.length // 2000 * 1000
    when = f"{duration_text(at)} later" if at else "at the same instant"
    second = {"at": written_duration(at)}
    if (other := later_trigger(trial.scenario, player.data, 1)) != trial.scenario["trigger"]:
        cause = f"another delivery, {when},"
        yield from _compared(trial, player, window, second | {"trigger": other}, cause, False)
    yield from _compared(trial, player, window, second, f"the same delivery, {when},", True)


def _compared(
    trial: Trial, player: TrialPlayer, window: _Window, second: Json, cause: str, is_repeat: bool
) -> Iterator[Fault]:
    """Yield a fault if a second, overlapping run causes more writes than running in turn."""
    scenario = trial.scenario | {"meanwhile": [second]}
    together = player.play_scenario(scenario, trial.changes)
    if not (surplus := _surplus(together, player)):
        return
    (step, target), count = next(iter(surplus.items()))
    request, rule = window.read.request, rules.STATE_RACE
    times = "once" if count == 1 else f"{count} times"
    message = (
        f"{cause} reads {quote(request.key)} before the first run has written it, so "
        f"{quote(step)} calls {quote(target)} {times} more than if they ran in turn"
    )
    is_critical = any(w.target == target and w.effect.kind == "critical" for w in together.writes)
    if window.length < _AN_INSTANT or (is_repeat and not is_critical):
        rule = rule.with_severity("hint")
    symptom = Symptom(rule, window.read.action, request.line or ("source",), message, _ADVICE)
    yield Fault(symptom, shortened(together, player, lambda t: _surplus(t, player) == surplus))


def _surplus(together: Trial, player: TrialPlayer) -> Counter[tuple[str, str]]:
    """Count the writes of two overlapping runs beyond those of either serial order."""
    scenario, (second,) = together.scenario, together.scenario["meanwhile"]
    ended = max(run.started + run.elapsed for run in together.runs) + UNITS["s"]
    triggers = [scenario["trigger"], second.get("trigger", scenario["trigger"])]
    surplus = sent = _sent(together)
    for one, other in [triggers, triggers[::-1]][: 1 + ("trigger" in second)]:
        in_turn = scenario | {"trigger": one, "meanwhile": [{"at": ended, "trigger": other}]}
        surplus = surplus & (sent - _sent(player.play_scenario(in_turn)))
    return surplus


def _sent(trial: Trial) -> Counter[tuple[str, str]]:
    """Count a trial's writes by step and target. The most serious come first."""
    writes = [act for runs in trial.families for act in outcome_of(runs).writes]
    writes.sort(key=lambda act: act.effect != "critical")
    return Counter((act.step.partition(".")[0], act.target) for act in writes)


def _window(trial: Trial) -> _Window | None:
    """Return the longest window of a trial's run."""
    reads: dict[str, StateCall] = {}
    windows = []
    for use in trial.state:
        if use.reads:
            reads.setdefault(use.request.key, use)
        elif read := reads.pop(use.request.key, None):
            windows.append(_Window(read, use.at - read.at))
    return max(windows, key=lambda each: each.length, default=None)
