"""How far a search goes. The command's help imports this, and nothing else of the search."""

from collections.abc import Callable

MOST_STATES = 100_000
MOST_CANDIDATES = 10_000
"""How many values are tried for one variable."""

REPLAYED_EVENT = 8
"""The work of one event of a replay. Trying one move on the way to a path is 1."""
OVERSIZED_REPLAY = 1_000_000
"""The further work of a replay that goes on until the interpreter's limit on size stops it."""

_EVENTS_PER_STATE = 6
_LEAST_EVENTS = 20_000
_WORK_PER_STATE = 40
_LEAST_WORK = 1_000_000
_REPORT_EVERY = 256

Progress = Callable[[int], None]
"""Hears now and then how many more states were visited. It may raise to cancel the search."""


class Budget:
    """The limit on states also limits the work, since one state or one replay can take long."""

    def __init__(self, most_states: int = MOST_STATES, progress: Progress | None = None) -> None:
        self.most_states = most_states
        self.most_events = max(most_states * _EVENTS_PER_STATE, _LEAST_EVENTS)
        """How many events the moves of one space may hold."""
        self.progress = progress or (lambda _: None)
        self._left = 0
        self.for_a_new_question()

    @property
    def is_spent(self) -> bool:
        return self._left <= 0

    def spend(self, work: int) -> None:
        before, self._left = self._left, self._left - work
        if before // _REPORT_EVERY != self._left // _REPORT_EVERY:
            self.progress(0)

    def for_a_new_question(self) -> None:
        self._left = max(self.most_states * _WORK_PER_STATE, _LEAST_WORK)

    def at_most(self, most_states: int) -> "Budget":
        return Budget(min(most_states, self.most_states), self.progress)
