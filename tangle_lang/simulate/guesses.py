"""Tracks how much of what each call reads is only our guess."""

from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from tangle_lang.base.types import ANY, Type
from tangle_lang.base.values import Json
from tangle_lang.expressions.conditions import MISSING
from tangle_lang.expressions.tree import Segment
from tangle_lang.runtime.results import Run
from tangle_lang.scenarios.realistic.awkward import is_free_text
from tangle_lang.scenarios.realistic.places import value_at
from tangle_lang.semantic.tree import Action, Reference


class Guess(IntEnum):
    NONE = 0
    CONTENT = 1
    """The types are right, but a text or a number may be of a form that never comes."""
    SHAPE = 2
    """Even the fields and their types may be wrong."""


class MadeUp(NamedTuple):
    """A value that we made up, with what we knew of it."""

    value: Json
    shape: Type = ANY
    sample: Json = None
    """The project's own example of it."""
    takes_any_text: bool = False
    """Whether strangers write its free text, so that whatever we put there could come."""

    def guess_at(self, segments: Sequence[Segment] = (), name: str = "") -> Guess:
        """Rate how much of the part that a path reads is a guess."""
        if segments:
            key, rest = segments[0], segments[1:]
            parts = [self._part(each) for each in self._keys() if key in (each, None)]
            name = key if isinstance(key, str) else name
            return max((each.guess_at(rest, name) for each in parts), default=self._of_a_gap())
        if self.sample is not None and self.value == self.sample:
            return Guess.NONE
        if isinstance(self.value, dict | list):  # It has only the fields that we saw being read.
            return max([self._of_a_gap(), *(self._part(key).guess_at() for key in self._keys())])
        is_free = self.takes_any_text and is_free_text(name)
        is_known = self.shape.values or isinstance(self.value, bool) or is_free
        return Guess.NONE if is_known and self.shape.kinds != ANY.kinds else Guess.CONTENT

    def _of_a_gap(self) -> Guess:
        """Rate how much of a guess it is that the value lacks a field or an element."""
        return Guess.CONTENT if self.shape.fields or self.shape.item else Guess.SHAPE

    def _keys(self) -> list[str] | range:
        """Return the value's keys or indices, or none for a scalar."""
        if isinstance(self.value, dict):
            return list(self.value)
        return range(len(self.value) if isinstance(self.value, list) else 0)

    def _part(self, key: str | int) -> "MadeUp":
        """Return the made-up value under a key, with its type and sample."""
        shape = self.shape.field(key) if isinstance(key, str) else self.shape.element(key)
        sample = value_at(self.sample, (key,))
        known = None if sample is MISSING else sample
        return MadeUp(self.value[key], shape or ANY, known, self.takes_any_text)


class Guesses:
    """A record of how guesses flow through one trial: from made-up data to steps and the state."""

    def __init__(self) -> None:
        self.state = Guess.NONE
        self._triggers: dict[int, MadeUp] = {}
        self._outputs: dict[tuple[int, str], MadeUp] = {}
        self._of_steps: dict[tuple[int, str], Guess] = defaultdict(lambda: Guess.NONE)
        self._of_runs: dict[int, Guess] = defaultdict(lambda: Guess.NONE)

    def set_trigger(self, run: Run, trigger: MadeUp) -> None:
        """Record a run's made-up trigger."""
        self._triggers[id(run)] = trigger

    def set_output(self, run: Run, action: Action, output: MadeUp) -> None:
        """Record an action's made-up output, and how much of a guess it is."""
        if action.placement == "step":
            self._outputs[id(run), action.step.id] = output
            self._of_runs[id(run)] = max(self._of_runs[id(run)], output.guess_at())
        else:
            self.add(run, action, output.guess_at())

    def add(self, run: Run, action: Action, guess: Guess) -> None:
        """Record that a guess went into the whole output of an action's step."""
        key = id(run), action.step.id
        self._of_steps[key] = max(self._of_steps[key], guess)
        self._of_runs[id(run)] = max(self._of_runs[id(run)], guess)

    def of_step(self, run: Run, action: Action) -> Guess:
        """Return how much of a guess the data of an action's step is in a run."""
        return self._of_steps[id(run), action.step.id]

    def within(self, run: Run) -> Guess:
        """Return how much of a guess the least certain data in a run is."""
        return self._of_runs[id(run)]

    def read_by(self, run: Run, action: Action, at: Sequence[Segment] = ()) -> Guess:
        """Return the worst guess that an action's config reads, at or below one of its keys."""
        own = (each for each in action.references if each.place == "config")
        below = (each for each in own if each.at[: len(at)] == tuple(at))
        return max((self._behind(run, action, each) for each in below), default=Guess.NONE)

    def _behind(self, run: Run, action: Action, reference: Reference) -> Guess:
        """Return how much of the value that a reference reads is a guess."""
        root, trigger = reference.path.root, self._triggers.get(id(run))
        if root == "trigger":
            return trigger.guess_at(reference.path.segments) if trigger else Guess.NONE
        if root == "item" and action.loop:
            return self.read_by(run, action.loop, ("items",))
        if root == "state":
            return self.state
        if not reference.step:
            return self.within(run) if root in ("steps", "history") else Guess.NONE
        key = id(run), reference.step.id
        output = self._outputs.get(key)
        return max(self._of_steps[key], output.guess_at(reference.fields) if output else Guess.NONE)
