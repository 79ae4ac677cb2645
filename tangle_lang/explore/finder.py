"""Looks for a run that meets a goal, and answers with a replayed run, with never, or not at all.

The first model allows any order of concurrent steps and counts no visits. Every real run is in it,
so a goal that it lacks is never met. It may also hold paths that no run takes. When the replay of a
path fails, the search goes on in a more precise model.
"""

from collections.abc import Hashable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from tangle_lang.base.values import Json
from tangle_lang.explore.children import Family
from tangle_lang.explore.delays import slowed
from tangle_lang.explore.goals import Goal
from tangle_lang.explore.limits import Budget, LimitError
from tangle_lang.explore.model import StateModel
from tangle_lang.explore.outline import Outline
from tangle_lang.explore.reach import Move, memory_limit
from tangle_lang.explore.replay import Replayer, Witness
from tangle_lang.explore.search import Search, Trace
from tangle_lang.explore.state import Precision
from tangle_lang.explore.timing import TICK, durations
from tangle_lang.explore.writing import Writer
from tangle_lang.scenarios.loader import WorkflowLoader

_MOST_STATES_IF_QUICK = 5_000
_MOST_KEPT_SEARCHES = 4


class SearchResult(NamedTuple):
    witness: Witness | None
    is_never: bool = False
    """With neither this nor a witness, the search could not decide."""
    limit: LimitError | None = None
    """What stopped it, if anything did."""
    unlikely: Sequence[tuple[Writer, Move]] = ()
    """The moves of the witness that only the sure facts allow."""


class Finder:
    """A finder of real runs that meet a goal.

    Raises `LimitError` if not even the first model can be made.
    """

    def __init__(self, outline: Outline, loader: WorkflowLoader, budget: Budget) -> None:
        self.budget = budget
        self.family = Family(loader, budget)
        self.replayer = Replayer(outline.workflow, loader, outline.now, budget)
        self._outline = outline
        self._others: dict[Hashable, Search] = {}
        with memory_limit():
            self.first = Search(StateModel(outline, self.family.follow), budget)

    def find(self, goal: Goal, thorough: bool = True) -> SearchResult:
        """Find a replayed run that meets a goal, or prove that there is none.

        Without `thorough`, it tries only likely values, and searches few states of the larger
        models.
        """
        has_loops = bool(self._outline.rules.back_edges)
        for precision in (p for p in Precision if has_loops or p is not Precision.COUNTS_VISITS):
            try:
                with memory_limit():
                    answer = self._find(goal, precision, thorough)
            except LimitError as limit:
                return SearchResult(None, limit=limit if thorough or not precision else None)
            if answer:
                return answer
        return SearchResult(None)

    def has_path(self, goal: Goal, likely: bool) -> bool:
        """Tell whether the first model may have a path that meets a goal. It is not replayed."""
        search = self._search(goal, Precision.ANY_ORDER, self.budget)
        return bool(search.limit) or search.has_path(goal.stages, likely)

    def replayed(self, search: Search, path: Trace, goal: Goal) -> Witness | None:
        """Replay a path, and return the real run if that meets the goal."""
        moves = path.moves if goal.runs_on else search.completed(path)
        tried: list[Json] = []
        for scenario in _scenarios(search.model, moves, len(path.moves)):
            if scenario in tried:
                continue
            tried.append(scenario)
            first = self.replayer.play(scenario)
            if goal.is_shown_by(first):
                return first
            others = map(self.replayer.play, goal.variants(first))
            if witness := next(filter(goal.is_shown_by, others), None):
                return witness
        return None

    def _find(self, goal: Goal, precision: Precision, thorough: bool) -> SearchResult | None:
        """Look for a goal in one model. Return None if it has a path that no real run followed."""
        is_quick = precision and not thorough
        budget = self.budget.at_most(_MOST_STATES_IF_QUICK) if is_quick else self.budget
        search, has_path = self._search(goal, precision, budget), False
        for likely in (True, False) if thorough else (True,):
            if path := search.path(goal.stages, likely):
                has_path = True
                if witness := self.replayed(search, path, goal):
                    writer = Writer(search.model)
                    unlikely = [(writer, m) for m in path.moves if not m.transition.is_likely]
                    return SearchResult(witness, unlikely=unlikely)
        if search.limit:
            raise search.limit
        return None if has_path else SearchResult(None, is_never=thorough)

    def _search(self, goal: Goal, precision: Precision, budget: Budget) -> Search:
        """Return a search of a model that can judge a goal, from the cache if possible."""
        conditions = [each.when for each in (*goal.stages, *goal.forbidden) if each.when]
        asked = [each for each in conditions if not self.first.model.state.can_judge(each)]
        if not (asked or goal.forbidden or precision):
            return self.first
        key = repr(asked), repr(goal.forbidden), precision, budget.most_states
        if key not in self._others:
            if len(self._others) >= _MOST_KEPT_SEARCHES:
                del self._others[next(iter(self._others))]
            model = StateModel(self._outline, self.family.follow, asked, precision)
            self._others[key] = Search(model, budget, goal.forbidden)
        return self._others[key]


def _scenarios(model: StateModel, moves: Sequence[Move], needed: int) -> Iterator[Json]:
    """Yield scenarios for a path: first with instant calls, then with calls that end in its order.

    Only the first `needed` moves lead to the goal, so the last try holds all other steps back.
    """
    writer = Writer(model)
    yield writer.scenario(moves, {})
    for end, waits_for_timers in product((needed, None), (False, True)):
        yield writer.scenario(moves, durations(moves[:end], model.state, waits_for_timers))
    ended = {move.transition.step for move in moves[:needed] if move.transition.kind == "finish"}
    scenario = writer.scenario(moves, durations(moves[:needed], model.state, False))
    for step in (each for each in model.outline.program.steps if each.index not in ended):
        scenario = slowed(scenario, step, (needed + 1) * TICK)
    yield scenario
