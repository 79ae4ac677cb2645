"""Finds a few real runs that together do all that any run can do."""

from collections.abc import Hashable, Sequence
from functools import partial

from tangle_lang.explore.facts import Fact, facts_of_event, facts_of_run
from tangle_lang.explore.failing import Failing
from tangle_lang.explore.machine import Event
from tangle_lang.explore.model import Model
from tangle_lang.explore.ordering import union
from tangle_lang.explore.paths import FOUND, REFUSED
from tangle_lang.explore.replay import Witness
from tangle_lang.explore.search import Doing, Goal, Search
from tangle_lang.explore.space import Move
from tangle_lang.runtime.engine.graph_rules import indices

FAILS = Fact("end", 0, "failed")


class Survey:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._space = search.first.space
        self._bits: dict[Fact, int] = {}
        self._of_event: dict[Event, int] = {}
        self._of_move = {id(move): self._facts_of(move) for move in self._space.all_moves()}
        self._facts = list(self._bits)
        self.witnesses: list[Witness] = []
        self.shown: dict[Fact, Witness] = {}
        """Each fact that a real run has shown, with the first such run."""
        self.undecided: set[Fact] = set()
        """The facts that the search found, and that it could neither replay nor rule out."""
        self._cover()
        for fact in dict.fromkeys([*self._facts, FAILS]):
            if fact not in self.shown:
                self._decide(fact)

    def can(self, fact: Fact) -> bool | None:
        """Whether some run does this. It is None if the search could not tell."""
        if fact in self.shown:
            return True
        return False if self._space.complete and fact not in self.undecided else None

    @staticmethod
    def goal_of(fact: Fact, model: Model) -> Goal:
        return Failing(model) if fact == FAILS else Doing(fact, model)

    def _cover(self) -> None:
        """Each run goes to the nearest fact that is left, and then on to all that lie ahead."""
        layer, left = self._search.first, (1 << len(self._facts)) - 1
        while left and not self._search.budget.is_spent and (moves := self._route(left)):
            planned = union(self._of_move[id(move)] for move in moves) & left
            goal = Doing(self._facts[next(indices(planned))], self._search.model)
            if witness := self._search.replayed(layer, moves, goal):
                self._add(witness)
            left &= ~planned & ~union(self._bits.get(fact, 0) for fact in self.shown)

    def _route(self, left: int) -> list[Move]:
        """A run takes a new round or a failure only if there is no other way to what is left."""
        paths = self._search.first.paths
        plainly = partial(self._plain_monitor, left)
        route = paths.shortest(plainly) or paths.shortest(partial(self._monitor, left)) or []
        onward: Sequence[Move] = route
        while onward and onward[-1].target >= 0:
            left &= ~union(self._of_move[id(move)] for move in onward)
            onward = paths.shortest(partial(self._plain_monitor, left), onward[-1].target) or []
            route += onward
        return route

    def _monitor(self, left: int, _: Hashable, move: Move) -> Hashable:
        return FOUND if self._of_move[id(move)] & left else None

    def _plain_monitor(self, left: int, memory: Hashable, move: Move) -> Hashable:
        first = move.events[0]
        is_failure = first.kind == "finish" and first.value.has_failure
        is_plain = not is_failure and first.kind != "round" and move.ending in (None, "succeeded")
        return self._monitor(left, memory, move) if is_plain else REFUSED

    def _decide(self, fact: Fact) -> None:
        answer = self._search.find(self.goal_of(fact, self._search.model))
        if answer.witness:
            self._add(answer.witness)
        elif not answer.is_never:
            self.undecided.add(fact)

    def _add(self, witness: Witness) -> None:
        if new := facts_of_run(witness.run, self._search.model) - self.shown.keys():
            self.witnesses.append(witness)
            self.shown |= dict.fromkeys(new, witness)
            self.undecided -= new

    def _facts_of(self, move: Move) -> int:
        for event in move.events:
            if event not in self._of_event:
                facts = facts_of_event(event, self._space.machine)
                bits = (self._bits.setdefault(fact, 1 << len(self._bits)) for fact in facts)
                self._of_event[event] = union(bits)
        return union(map(self._of_event.__getitem__, move.events))
