"""What a revision changes in when a workflow starts. The order of `on` does not count."""

from collections.abc import Callable, Hashable, Iterator
from datetime import datetime, timedelta
from itertools import islice, takewhile
from typing import NamedTuple

from tangle_lang.base import cron
from tangle_lang.base.times import instant
from tangle_lang.base.values import Json
from tangle_lang.diff.changes import Change, code, value_change
from tangle_lang.diff.conditions import admits_more
from tangle_lang.diff.matching import pair_equal
from tangle_lang.diff.sides import Setting, Side, Sides
from tangle_lang.diff.writes import first_critical_step
from tangle_lang.graph.labels import trigger_name
from tangle_lang.semantic.tree import Schedule, TriggerRow

_FILTERS = ("repo", "when", "scope")
_MUCH_MORE_OFTEN = 3
"""A schedule needs attention when it fires more than this many times as often."""
_SAMPLE_START, _SAMPLE_SPAN, _SAMPLE_SIZE = datetime(2028, 1, 1), timedelta(days=366), 2000


class _Subscription(NamedTuple):
    """The trigger rows that differ in nothing but their sub-action."""

    row: TriggerRow
    settings: dict[str, Setting]
    actions: list[str]
    """An empty list stands for every action."""

    def name(self, actions: list[str] | None = None) -> str:
        """Describe the trigger by its event, actions, repository and schedule."""
        row, listed = self.row, ", ".join(self.actions if actions is None else actions)
        parts = trigger_name(row), listed, row.repo and f"in {row.repo}", row.cron, row.timezone
        return " ".join(filter(None, parts))

    def key(self, *settings: str) -> Hashable:
        """Return the trigger's source and the given settings, as a key for matching."""
        source = self.row.kind, self.row.provider, self.row.event
        return source, *(self.settings[each].meaning for each in settings)


def trigger_changes(sides: Sides) -> Iterator[Change]:
    """Yield the triggers that were removed, changed or added, each with its risk."""
    before, after = _subscriptions(sides.old), _subscriptions(sides.new)
    pairs, lost, found = _paired(before, after)
    frequency = _frequency_risk(before, after)
    write = first_critical_step(sides.new, list(sides.new.program.steps)) if before else None
    more_starts = f"other events can lead to {code(write.id)}" if write else None
    for each in lost:
        yield Change("trigger", "removed", code(each.name()), old=each.name())
    for old, new in pairs:
        yield from _action_changes(old, new, more_starts)
        for key, was in old.settings.items():
            if was.meaning != (now := new.settings[key]).meaning:
                place = f"{code(old.name())} {code(key)}"
                risk = frequency if key == "cron" else _risk(key, old.row, new.row)
                change = value_change("trigger", place, None, was.written, now.written)
                yield change._replace(key=key).with_risk(risk if new.row.enabled else None)
    for each in found:
        row = each.row
        notes = (f" when {code(row.when)}" if row.when else "") + ("" if row.enabled else " (off)")
        change = Change("trigger", "added", code(each.name()) + notes, new=each.name())
        risk = frequency if row.kind == Schedule.kind else _bypass_risk(each, before)
        yield change.with_risk(risk or more_starts if row.enabled else None)


def _subscriptions(side: Side) -> list[_Subscription]:
    """Group a revision's trigger rows that differ only in their sub-action."""
    merged: dict[Hashable, _Subscription] = {}
    for row in side.program.triggers:
        each = _Subscription(row, _settings(row, side), [])
        known = merged.setdefault((each.key(*each.settings), bool(row.action)), each)
        known.actions.extend([row.action] if row.action else [])
    return list(merged.values())


def _settings(row: TriggerRow, side: Side) -> dict[str, Setting]:
    """Return a trigger row's settings, by key."""
    scope = {name: (rule["default"], _exceptions(rule)) for name, rule in (row.scope or {}).items()}
    return {
        "enabled": Setting(row.enabled, row.enabled),
        "repo": Setting(row.repo, row.repo and row.repo.lower()),
        "when": side.condition(row.when) if row.when else Setting(None, None),
        "scope": Setting(row.scope, frozenset(scope.items())),
        "cron": Setting(row.cron, row.cron and tuple(row.cron.upper().split())),
        "timezone": Setting(row.timezone, row.timezone and row.timezone.lower()),
        "until": Setting(row.until, row.until and (instant(row.until) or row.until)),
    }


def _paired(
    before: list[_Subscription], after: list[_Subscription]
) -> tuple[list[tuple[_Subscription, _Subscription]], list[_Subscription], list[_Subscription]]:
    """Pair old and new triggers, the most alike first.

    Return the pairs, and what is left of each side.
    """
    keys: list[Callable[[_Subscription], Hashable]] = [
        lambda each: each.key(*each.settings),
        lambda each: (each.key("repo", "cron"), frozenset(each.actions)),
        lambda each: (each.key("cron"), frozenset(each.actions)),
        lambda each: each.key("repo"),
        lambda each: each.key(),
    ]
    pairs: dict[int, int] = {}
    for key in keys:
        pair_equal(list(map(key, before)), list(map(key, after)), pairs)
    lost = [each for at, each in enumerate(before) if at not in pairs]
    found = [each for at, each in enumerate(after) if at not in pairs.values()]
    return [(before[a], after[b]) for a, b in sorted(pairs.items())], lost, found


def _action_changes(old: _Subscription, new: _Subscription, risk: str | None) -> Iterator[Change]:
    """Yield the changes to a trigger's sub-actions."""
    if bool(old.actions) != bool(new.actions):
        place = f"{code(old.name([]))} {code('actions')}"
        change = value_change("trigger", place, None, old.actions or None, new.actions or None)
        yield change.with_risk("every action starts a run" if old.actions else None)
        return
    for name in (old.name([each]) for each in old.actions if each not in new.actions):
        yield Change("trigger", "removed", code(name), old=name)
    for name in (new.name([each]) for each in new.actions if each not in old.actions):
        yield Change("trigger", "added", code(name), new=name).with_risk(risk)


def _risk(key: str, old: TriggerRow, new: TriggerRow) -> str | None:
    """Say what follows from a change of a trigger's setting, if it lets more runs start."""
    match key:
        case "enabled":
            return "it starts runs again"
        case "repo" if old.repo:
            return f"{'another' if new.repo else 'every'} repository can start a run"
        case "when" if admits_more(new.when, old.when):
            return "events that it kept out can start a run"
        case "scope" if _is_wider(new.scope or {}, old.scope or {}):
            return "events that it kept out can start a run"
        case "until" if not new.until:
            return "it never ends"
    return None


def _bypass_risk(added: _Subscription, before: list[_Subscription]) -> str | None:
    """Say which filter of the old triggers a new trigger gets around, or return None."""
    active = [each.row for each in before if each.row.enabled]
    events = [row for row in active if row.kind != Schedule.kind]
    if active and not events:
        return "outside input can now start a run"
    alike = [row for row in events if row.provider == added.row.provider]
    if not alike:
        is_open = not any(getattr(added.row, key) for key in _FILTERS)
        were_filtered = all(any(getattr(row, key) for key in _FILTERS) for row in events)
        return (
            "a run can start without any filter" if events and is_open and were_filtered else None
        )
    for key in _FILTERS:
        if all(getattr(row, key) for row in alike) and not getattr(added.row, key):
            return f"a run can start without the {code(key)} that the others have"
    same_event = [
        row
        for row in alike
        if row.event == added.row.event and row.action in (None, *added.actions)
    ]
    if same_event and all(admits_more(added.row.when, row.when) for row in same_event):
        return "events that were kept out can start a run"
    return None


def _is_wider(new: Json, old: Json) -> bool:
    """Tell whether a scope lets in a value that the old one left out. None is any other value."""

    def lets_in(rule: Json, value: str | None) -> bool:
        """Tell whether an include or exclude rule admits a value."""
        return not rule or (value in _exceptions(rule)) == (rule["default"] == "exclude")

    return any(
        lets_in(new.get(dimension), value) and not lets_in(rule, value)
        for dimension, rule in old.items()
        for value in (None, *_exceptions(rule), *_exceptions(new.get(dimension, {})))
    )


def _exceptions(rule: Json) -> frozenset[str]:
    """Return a rule's `except` entries, in lower case."""
    return frozenset(each.lower() for each in rule.get("except", ()))


def _frequency_risk(before: list[_Subscription], after: list[_Subscription]) -> str | None:
    """Say how much more often the schedules fire, if that is much more."""
    old, new = (
        [s.row.cron for s in side if s.row.cron and s.row.enabled] for side in (before, after)
    )
    if not old or old == new:
        return None
    was, now = (sum(map(_runs_a_year, schedules)) for schedules in (old, new))
    if not was or now <= _MUCH_MORE_OFTEN * was:
        return None
    return f"the workflow runs about {float(f'{now / was:.2g}'):,.0f} times as often"


def _runs_a_year(schedule: str) -> float:
    """Count the times in one year. For a busy schedule, extrapolate from the first of them."""
    if cron.fault_in(schedule):
        return 0
    end = _SAMPLE_START + _SAMPLE_SPAN
    moments = cron.local_times(schedule, _SAMPLE_START - timedelta(seconds=1))
    sample = list(islice(takewhile(lambda moment: moment < end, moments), _SAMPLE_SIZE))
    if len(sample) < _SAMPLE_SIZE:
        return len(sample)
    return _SAMPLE_SIZE * (_SAMPLE_SPAN / (sample[-1] - _SAMPLE_START))
