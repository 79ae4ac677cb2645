"""Visits every state of a machine once, and keeps the graph of the moves between them."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from tangle_lang.explore.limits import Budget
from tangle_lang.explore.machine import Ending, Event, Machine, Run, State
from tangle_lang.explore.ordering import union
from tangle_lang.explore.outcomes import Outcome

_REPORT_EVERY = 32


class LimitError(Exception):
    """A workflow cannot be searched at all. The message says why."""


class Move(NamedTuple):
    """One choice, and all that follows from it until there is a choice again."""

    events: tuple[Event, ...]
    target: int
    """The next state's number. It is -1 if the run ends."""
    ending: Ending | None
    cost: int
    """Short and ordinary runs cost least."""


class Space:
    """The states are numbered, and a run starts at 0."""

    def __init__(self, machine: Machine, budget: Budget) -> None:
        self.machine = machine
        self.model = machine.model
        self.moves: list[list[Move]] = [[]]
        self.states = [machine.start]
        self._numbers = {machine.start: 0}
        self._unvisited = [0]
        self.budget = budget
        self._events_left = budget.most_events
        self._weight = 1 + len(self.model.rules.back_edges) // 70
        """Many back-edges make each event slower."""
        self._events: dict[Event, Event] = {}
        self._visit_all()
        while self.complete and not machine.is_exact and self._hold_endless_steps():
            self._visit_all()
        del self._numbers, self._events

    @property
    def complete(self) -> bool:
        return not self._unvisited

    @property
    def unfinished_steps(self) -> int:
        """The steps that were under way where the limit cut the search short."""
        machine, latest = self.machine, (self.states[number] for number in self._unvisited[-1:])
        tasks = (task for state in latest for task in machine.tasks(Run(state)))
        return union(map(machine.steps_of, tasks))

    def all_moves(self) -> Iterator[Move]:
        return (move for moves in self.moves for move in moves)

    @cached_property
    def components(self) -> list[list[int]]:
        """The strongly connected sets of states, each after all that it leads to."""
        return _components(self.moves)

    def _visit_all(self) -> None:
        machine, visited = self.machine, 0
        most_states = self.budget.most_states
        while self._unvisited and len(self.states) <= most_states and self._events_left > 0:
            number = self._unvisited.pop()
            state, first_new = self.states[number], len(self._unvisited)
            moves: dict[object, Move] = {}
            for event in machine.events(Run(state)):
                move = self._move(state, event)
                # Of the triggers that have the same effect, the first is enough.
                is_trigger = event.kind == "trigger"
                moves.setdefault((move.target, move.events[1:]) if is_trigger else event, move)
            self.moves[number] = list(moves.values())
            self._unvisited[first_new:] = reversed(self._unvisited[first_new:])
            visited += 1
            if visited % _REPORT_EVERY == 0:
                self.budget.progress(_REPORT_EVERY)

    def _move(self, state: State, first: Event) -> Move:
        machine, run, events = self.machine, Run(state), [first]
        ending = machine.ending(first)
        while not ending:
            machine.apply(run, events[-1])
            following = machine.events(run)
            # A state is kept before each new round, so that every cycle has one.
            if len(following) != 1 or following[0].kind == "round":
                break
            if (then := machine.ending(following[0])) in ("failed", "waiting"):
                break
            events.append(following[0])
            ending = then
        parts = len(first.value.parts) if first.kind == "finish" else 0
        self._events_left -= (len(events) + 2 * parts) * self._weight
        target = -1 if ending else self._number(machine.state_of(run))
        shared = tuple(self._events.setdefault(event, event) for event in events)
        return Move(shared, target, ending, sum(map(_cost, events)))

    def _number(self, state: State) -> int:
        number = self._numbers.setdefault(state, len(self.states))
        if number == len(self.states):
            self.states.append(state)
            self.moves.append([])
            self._unvisited.append(number)
        return number

    def _hold_endless_steps(self) -> bool:
        """Where the steps that go first can only loop or end the run, the others get their turn."""
        machine = self.machine
        self.__dict__.pop("components", None)
        held_any = False
        for members in self.components:
            inside, number = {*members, -1}, min(members)
            moves = [move for member in members for move in self.moves[member]]
            if number and all(m.target in inside and m.ending != "succeeded" for m in moves):
                state = self.states[number]
                if steps := union(map(machine.steps_of, machine.tasks(Run(state)))):
                    self.moves[number].append(self._move(state, Event("hold", steps)))
                    held_any = True
        if held_any:
            del self.components
        return held_any


def _cost(event: Event) -> int:
    if event.kind == "finish":
        outcome: Outcome = event.value
        is_unusual = outcome.way in ("default", "silence")
        is_unusual |= outcome.is_empty
        return 35 * outcome.has_failure + 5 * is_unusual + 200 * event.at_once + outcome.items
    return {"call": 10, "round": 10, "hold": 100}.get(event.kind, 50 * event.is_far_fetched)


def _components(moves: list[list[Move]]) -> list[list[int]]:
    """Tarjan's algorithm. Importing networkx would take longer than most searches do."""
    count = len(moves)
    found: list[list[int]] = []
    order, lowest, stack = [0] * count, [0] * count, [0]
    path, clock = [(0, iter(moves[0]))], 1
    order[0] = lowest[0] = clock
    while path:
        state, remaining = path[-1]
        for move in remaining:
            if move.target >= 0 and not order[move.target]:
                order[move.target] = lowest[move.target] = clock = clock + 1
                stack.append(move.target)
                path.append((move.target, iter(moves[move.target])))
                break
            if move.target >= 0:
                lowest[state] = min(lowest[state], lowest[move.target])
        else:
            path.pop()
            if lowest[state] == order[state]:
                found.append([])
                while state not in found[-1][-1:]:
                    found[-1].append(stack.pop())
                    lowest[found[-1][-1]] = count + 1
            elif path:
                lowest[path[-1][0]] = min(lowest[path[-1][0]], lowest[state])
    return found
