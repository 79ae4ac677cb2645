"""Finds a few real runs that together do all that any run can do."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from tangle_lang.explore.events import FAILS, ModelEvent
from tangle_lang.explore.failing import Failing
from tangle_lang.explore.finder import Finder, SearchResult
from tangle_lang.explore.goals import Goal, doing
from tangle_lang.explore.limits import LimitError
from tangle_lang.explore.model import StateModel
from tangle_lang.explore.reach import memory_limit
from tangle_lang.explore.replay import Witness
from tangle_lang.semantic.endings import FAILURES
from tangle_lang.solver.logic import Formula, all_of, can_both_hold

_TIMEOUTS = ("default", "timeout")


def is_surveyed(event: ModelEvent) -> bool:
    """Tell whether an event is a call, a verdict, an option, a timeout or a run's ending."""
    if event.kind in ("call", "end"):
        return event.part is None and (event.kind == "call" or event.value in _TIMEOUTS)
    return event.kind in ("if", "guard", "option", "wait", "stop")


def goal_of(event: ModelEvent, model: StateModel) -> Goal:
    """Build the search goal that an event happens, or that the run fails."""
    return Failing(model.outline.program) if event == FAILS else doing(event)


class Survey:
    """A few real runs that together show each event that any run can have."""

    def __init__(self, finder: Finder) -> None:
        self._finder = finder
        self._search = search = finder.first
        self.witnesses: list[Witness] = []
        self.shown: dict[ModelEvent, Witness] = {}
        """Each event that a real run has shown, with the first such run."""
        self.undecided: set[ModelEvent] = set()
        """The events that the search could neither replay nor rule out."""
        self.limit: LimitError | None = None
        every = (event for each in search.transitions for event in each.events)
        events = list(dict.fromkeys(filter(is_surveyed, [*every, FAILS])))
        try:
            with memory_limit():
                self._cover([each for each in events if each.kind not in ("wait", "stop")])
        except LimitError as limit:
            self.limit = limit
        for event in events:
            if event not in self.shown:
                self._decide(event)

    def can(self, event: ModelEvent) -> bool | None:
        """Tell whether some run does this. It is None if the search could not tell."""
        if event in self.shown:
            return True
        return None if self._search.limit or event in self.undecided else False

    def _cover(self, events: Sequence[ModelEvent]) -> None:
        """Play runs that each show as many of the events as one state can."""
        search = self._search
        marks = {each: search.model.state.mark(each) for each in sorted(events, key=_calls_first)}
        for states in takewhile(lambda _: not self._finder.budget.is_spent, self._pools()):
            left = [e for e in marks if e not in self.shown and can_both_hold(states, marks[e])]
            while left and not self._finder.budget.is_spent:
                narrowed = states
                for event in left:
                    if (narrower := narrowed & marks[event]).satisfiable():
                        narrowed = narrower
                path = search.path_into(narrowed)
                if witness := self._finder.replayed(search, path, doing(left[0])):
                    self._add(witness)
                left = [each for each in left[1:] if each not in self.shown]

    def _pools(self) -> Iterator[Formula]:
        """Yield ever wider sets of states, starting with the ends of the plainest runs."""
        search, model = self._search, self._search.model
        is_plain = all_of(~own.at(*FAILURES, "fallback") for own in model.state.steps)
        first_round, likely = search.likely_sweeps[0], search.states(likely=True)
        yield first_round & is_plain & model.turns.is_over
        yield first_round & is_plain
        yield likely & is_plain
        yield likely

    def _decide(self, event: ModelEvent) -> None:
        """Find a run that has an event, or rule it out, or else note it as undecided."""
        goal = goal_of(event, self._search.model)
        answer = SearchResult(None) if self.limit else self._finder.find(goal)
        if answer.witness:
            self._add(answer.witness)
        elif not answer.is_never:
            self.undecided.add(event)
            self.limit = self.limit or (answer.limit if self._finder.budget.is_spent else None)

    def _add(self, witness: Witness) -> None:
        """Keep a run if it shows an event that no earlier one did."""
        if new := set(filter(is_surveyed, witness.events)) - self.shown.keys():
            self.witnesses.append(witness)
            self.shown |= dict.fromkeys(new, witness)
            self.undecided -= new


def _calls_first(event: ModelEvent) -> tuple[bool, bool]:
    """Return a sort key that puts calls first, and false outcomes after true ones."""
    return event.kind != "call", event.value is False
