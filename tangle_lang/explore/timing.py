"""How long each call must take for a real run to do things in the order of a search's events."""

from collections.abc import Sequence

from tangle_lang.explore.machine import Event, Machine
from tangle_lang.explore.outcomes import Outcome
from tangle_lang.runtime.actions.decisions import timeout_of
from tangle_lang.semantic.tree import Action, Decision, WaitEvent, WaitTimer

TICK = 1000


def durations(events: Sequence[Event], machine: Machine) -> dict[int, int]:
    """Milliseconds, by the position of each `finish`. A step that races with none takes no time."""
    races, now, called = machine.model.races, 0, {}
    found = {}
    for position, event in enumerate(events):
        step = event.subject
        if event.kind == "call":
            called[step] = now
        elif event.kind == "finish":
            is_timed = machine.is_exact or machine.ending(event) or races.members >> step & 1
            if is_timed and not event.at_once:
                now += TICK
            action = machine.model.actions[step]
            if is_timed or races.near >> step & 1:
                least = called[step] + least_duration(action, event.value)
                now = max(now, least)
                found[position] = now - least if is_timed else 0
    return found


def least_duration(action: Action, outcome: Outcome) -> int:
    """The time that an outcome takes whatever its mocks say: a timer, a timeout or retries."""
    if isinstance(action, WaitTimer) or outcome.way in ("default", "timeout"):
        return longest_pause(action) or 0
    return retry_delays(action) if outcome.way in ("error", "fallback") else 0


def longest_pause(action: Action) -> int | None:
    """None if a timer, wait or decision can last for ever."""
    if isinstance(action, Decision):
        return timeout_of(action.config)
    assert isinstance(action, WaitTimer | WaitEvent)
    seconds = action.get("seconds") or action.get("timeoutSeconds")
    return seconds * 1000 if seconds else None


def retry_delays(action: Action) -> int:
    attempts, backoff, delay = action.retry or (1, "fixed", 0)
    return delay * (2 ** (attempts - 1) - 1 if backoff == "exponential" else attempts - 1)
