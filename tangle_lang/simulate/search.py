"""Picks the trials to play. It varies further those that reached something new."""

import random
from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice

from tangle_lang.simulate.changes import ScenarioChange
from tangle_lang.simulate.trials import Trial, TrialPlayer
from tangle_lang.simulate.variations import Variations

_MOST_AT_ONCE = 3
_MOST_REPEATS = 50
"""After this many draws in a row that were played before, there is taken to be nothing left."""


class TrialSearch:
    """A search over trials. It makes each change once on its own, and then draws combinations."""

    def __init__(self, player: TrialPlayer, seed: int) -> None:
        self.novel: list[Trial] = []
        """The trials that reached something new. The ordinary one is first."""
        self._player = player
        self._variations = Variations(player)
        self._random = random.Random(seed)
        self._options: list[list[ScenarioChange]] = []
        """The changes that can be made to each of `novel`."""
        self._reached: set[Hashable] = set()
        self._offered: set[Hashable] = set()
        self._played: set[Hashable] = set()
        self._routes: deque[tuple[ScenarioChange, ...]] = deque([()])
        self._others: deque[tuple[ScenarioChange, ...]] = deque()

    def trials(self, most: int) -> Iterator[Trial]:
        """Play and yield at most the given number of trials."""
        return map(self._play, islice(self._candidates(most), most))

    def _candidates(self, most_work: int) -> Iterator[tuple[ScenarioChange, ...]]:
        """Yield new sets of changes. Drawing stops early where the scripts are slow to run."""
        repeats = 0
        while repeats < _MOST_REPEATS:
            # The queues alternate, so that neither starves when there are more changes than trials.
            queues = [each for each in (self._routes, self._others) if each]
            if not queues and self._player.sandbox.work > most_work:
                return
            changes = queues[len(self._played) % len(queues)].popleft() if queues else self._draw()
            identity = frozenset(each.identity for each in changes)
            repeats = repeats + (not queues) if identity in self._played else 0
            if identity not in self._played:
                self._played.add(identity)
                yield changes

    def _play(self, changes: tuple[ScenarioChange, ...]) -> Trial:
        """Play a trial, and vary it further if it reached something new."""
        trial = self._player.play(changes)
        # What only awkward data has reached is still new when ordinary data gets there.
        features = trial.features | {("ordinary", e) for e in trial.features if trial.is_ordinary}
        if not features <= self._reached:
            self._reached |= features
            self._vary(trial)
        return trial

    def _vary(self, trial: Trial) -> None:
        """Keep a trial that reached something new, and queue the changes that can be made to it."""
        options = self._variations.of(trial)
        self._random.shuffle(options)
        self.novel.append(trial)
        self._options.append(options)
        odd = [each for each in options if each.kind == "odd text"]
        self._others.append(_extended(trial, odd))
        for change in options:
            if change.kind != "odd text" and change.identity not in self._offered:
                self._offered.add(change.identity)
                queue = self._routes if change.kind == "route" else self._others
                queue.append(_extended(trial, [change]))

    def _draw(self) -> tuple[ScenarioChange, ...]:
        """Draw a few random changes on top of a trial that reached something new."""
        at = self._random.randrange(len(self.novel))
        options, count = self._options[at], self._random.randint(1, _MOST_AT_ONCE)
        return _extended(self.novel[at], self._random.sample(options, min(count, len(options))))


def _extended(trial: Trial, more: Sequence[ScenarioChange]) -> tuple[ScenarioChange, ...]:
    """Add changes to a trial's. A later one at the same place replaces the earlier."""
    return tuple({each.path: each for each in (*trial.changes, *more)}.values())
