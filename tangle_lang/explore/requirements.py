"""What is true each time that a step is called, whatever the run."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from tangle_lang.explore.machine import Event
from tangle_lang.explore.ordering import union
from tangle_lang.explore.space import Space
from tangle_lang.expressions.conditions import Combination, Condition, comparisons_in
from tangle_lang.semantic.tree import Decision


class Requirements(NamedTuple):
    choices: dict[str, frozenset[str]]
    """The decisions that have a choice by then, each with the options that it can be."""
    answered: frozenset[str]
    """Those of them whose choice never comes from a timeout."""
    conditions: tuple[Condition, ...]
    """The other guards on the way to it that always held, and its own `if`."""


def requirements_in(space: Space) -> dict[str, Requirements]:
    """Finds what each called step requires. That holds of every run if the space is complete."""
    analysis = _Analysis(space)
    steps = space.model.program.steps
    return {steps[at].id: analysis.read(at, known) for at, known in sorted(analysis.run().items())}


class _Analysis:
    """Finds the claims that hold on every path, as a compiler finds available expressions."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._model = space.model
        self._bits: dict[Hashable, int] = {}
        self._effects: dict[Event, tuple[int, int]] = {}

    def run(self) -> dict[int, int]:
        at_state, at_call, pending = {0: 0}, dict[int, int](), {0: None}
        while pending:
            state, _ = pending.popitem()
            for move in self._space.moves[state]:
                known = at_state[state]
                for event in move.events:
                    if event.kind == "call":
                        at_call[event.subject] = at_call.get(event.subject, known) & known
                    if event not in self._effects:
                        self._effects[event] = self._effect(event)
                    lost, gained = self._effects[event]
                    known = known & ~lost | gained
                known &= at_state.get(move.target, known)
                if move.target >= 0 and at_state.get(move.target) != known:
                    at_state[move.target], pending[move.target] = known, None
        return at_call

    def read(self, step: int, known: int) -> Requirements:
        order, choices, answered = self._model.order, {}, set()
        for at, action in enumerate(self._model.actions):
            if isinstance(action, Decision) and known & self._bit("chosen", at):
                every = action.config["options"]
                options = frozenset(o for o in every if not known & self._bit("not", at, o))
                # The search may have put a decision first that a run need not wait for.
                is_needed = order.leads(at, step) and options != frozenset(every)
                if is_needed or order.awaits(step, at):
                    choices[action.step.id] = options
                    answered |= {action.step.id} if known & self._bit("answered", at) else set()
        held = {str(each): each for each in self._conditions(step, known)}
        return Requirements(choices, frozenset(answered), tuple(held.values()))

    def _conditions(self, step: int, known: int) -> Iterator[Condition]:
        model = self._model
        for at in model.order.in_order:
            if at == step or model.order.leads(at, step):
                held = [e.guard for e in model.rules.joining[at] if known & self._bit(e.number)]
                held += [model.actions[at].condition] if known & self._bit("if", at) else []
                parts = (part for each in held if each for part in _parts(each))
                yield from (part for part in parts if not self._is_of_choices(part))

    def _is_of_choices(self, condition: Condition) -> bool:
        paths = [each.path for each in comparisons_in(condition)]
        steps = [self._model.program.step_read_by(path) for path in paths]
        is_choice = all(path.segments[1:] in (("choice",), ("timedOut",)) for path in paths)
        return is_choice and all(step and isinstance(step.action, Decision) for step in steps)

    def _effect(self, event: Event) -> tuple[int, int]:
        """The claims that an event ends, and those that it makes."""
        kind, at, value, _ = event
        if kind == "judge":
            return self._bit(at), self._bit(at) if value else 0
        if kind not in ("begin", "skip", "finish"):
            return 0, 0
        action = self._model.actions[at]
        options = action.config["options"] if isinstance(action, Decision) else []
        of_choice = self._bit("chosen", at) | self._bit("answered", at)
        of_choice |= union(self._bit("not", at, option) for option in options)
        if kind == "skip" or (kind == "begin" and not value):
            return of_choice | self._bit("if", at), 0
        if kind == "begin":
            return 0, self._bit("if", at)
        if value.choice is None:
            return of_choice, 0
        timed_out = self._bit("answered", at) if value.way == "default" else 0
        return of_choice, of_choice & ~self._bit("not", at, value.choice) & ~timed_out

    def _bit(self, *claim: Hashable) -> int:
        return self._bits.setdefault(claim, 1 << len(self._bits))


def _parts(condition: Condition) -> Iterator[Condition]:
    if isinstance(condition, Combination) and condition.combinator == "all":
        for part in condition.conditions:
            yield from _parts(part)
    else:
        yield condition
