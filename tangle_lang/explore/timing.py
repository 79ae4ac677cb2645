"""How long each call must take for a real run to end its steps in the order of a path."""

from collections.abc import Sequence

from tangle_lang.explore.reach import Move
from tangle_lang.explore.state import State
from tangle_lang.semantic.endings import Ending
from tangle_lang.semantic.tree import WaitTimer

TICK = 1000


def durations(moves: Sequence[Move], state: State, waits_for_timers: bool) -> dict[int, int]:
    """Return the milliseconds that each call takes, by the position of the move that ends it.

    Without `waits_for_timers`, a timer or a timeout ends when it will, and holds up nothing else.
    """
    times: list[int] = []
    called: dict[int | None, int] = {}
    found, now = {}, 0
    for position, (transition, values) in enumerate(moves):
        if transition.kind != "finish" or transition.step is None:
            times.append(times[cause] if (cause := _cause(moves, position)) >= 0 else 0)
            called |= {transition.step: times[-1]} if transition.kind == "call" else {}
            continue
        own = state.steps[transition.step]
        ending = own.stages[values[own.stage]]
        assert isinstance(ending, Ending)
        earliest = called[transition.step] + ending.takes
        is_fixed = isinstance(own.action, WaitTimer) or ending.way in (
            "default",
            "timeout",
            "refused",
        )
        times.append(earliest if is_fixed else max(earliest, now + TICK))
        found[position] = times[-1] - earliest
        now = max(now, times[-1]) if waits_for_timers or not is_fixed else now
    return found


def _cause(moves: Sequence[Move], position: int) -> int:
    """Find the move that made another possible. The scheduler makes that one at once."""
    guard, cause = moves[position].transition.guard, position - 1
    while cause > 0 and moves[cause - 1].state.satisfies(guard):
        cause -= 1
    return cause
