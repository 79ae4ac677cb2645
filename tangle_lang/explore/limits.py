"""How far a search goes. The command's help imports this, and nothing else of the search."""

from collections.abc import Callable

MOST_STATES = 100_000
"""The most nodes that the diagram of one set of states may have."""

REPLAYED_EVENT = 100
"""The work of one event of a replay. Moving one node of a diagram through a transition is 1."""
OVERSIZED_REPLAY = 10_000_000
"""The further work of a replay that goes on until the interpreter's limit on size stops it."""

_WORK_PER_STATE = 500
_LEAST_WORK = 10_000_000
_REPORT_EVERY = 20_000

Progress = Callable[[int], None]
"""Hears now and then how many more states were found. It may raise to cancel the search."""


class LimitError(Exception):
    """A search cannot go on. The message says why."""


class Budget:
    """A limit on the size of a search and the work on each question, the same on every machine."""

    def __init__(self, most_states: int = MOST_STATES, progress: Progress | None = None) -> None:
        self.most_states = most_states
        self.progress = progress or (lambda _: None)
        self._left = 0
        self.renew()

    @property
    def is_spent(self) -> bool:
        """Tell whether the budget has run out."""
        return self._left <= 0

    def spend(self, work: int) -> None:
        """Deduct work from the budget, and report progress at intervals."""
        before, self._left = self._left, self._left - work
        if before // _REPORT_EVERY != self._left // _REPORT_EVERY:
            self.progress(0)

    def renew(self) -> None:
        """Allow the work for a new question."""
        self._left = max(self.most_states * _WORK_PER_STATE, _LEAST_WORK)

    def at_most(self, most_states: int) -> "Budget":
        """Return a fresh budget, capped at the given number of states."""
        return Budget(min(most_states, self.most_states), self.progress)
