"""Which step or branch of the old revision is which of the new."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence

from tangle_lang.base.values import Json, as_text
from tangle_lang.ir.program import Action, Step
from tangle_lang.model.workflow import default_id

Pairs = dict[int, int]
"""From an old position to a new one."""

_LEAST_LIKENESS = 0.5
_WORD = re.compile(r"\w+")
_STEP_NAME = re.compile(r"""\b(steps|history)(\.[\w$]+|\[[^\]\s]{1,70}\])""")


def pair_steps(old: Sequence[Step], new: Sequence[Step]) -> Pairs:
    """By id where the author gave one. A default id moves with the list, and so proves nothing."""
    given = {step.id: at for at, step in enumerate(new) if not has_default_id(step, at)}
    pairs = {at: given[step.id] for at, step in enumerate(old) if step.id in given}
    matcher = _Matcher([step.action for step in old], [step.action for step in new], pairs)
    matcher.pair_by_content()
    matcher.pair_equal(
        lambda at: (old[at].id, old[at].action.kind), lambda at: (new[at].id, new[at].action.kind)
    )
    return pairs


def pair_children(old: Sequence[Action], new: Sequence[Action]) -> Pairs:
    if old == new:
        return {at: at for at in range(len(old))}
    matcher = _Matcher(old, new, {})
    matcher.pair_by_content()
    matcher.pair_equal(lambda at: (at, old[at].kind), lambda at: (at, new[at].kind))
    return matcher.pairs


def has_default_id(step: Step, index: int) -> bool:
    return step.id == default_id(index)


def moved(pairs: Pairs) -> list[int]:
    """The new positions of those that changed places, as opposed to being pushed along."""
    from rapidfuzz.distance import LCSseq

    before = [pairs[at] for at in sorted(pairs)]
    edits = LCSseq.editops(before, sorted(before))
    return sorted(before[edit.src_pos] for edit in edits if edit.tag == "delete")


class _Matcher:
    def __init__(self, old: Sequence[Action], new: Sequence[Action], pairs: Pairs) -> None:
        self._old, self._new, self.pairs = old, new, pairs

    def pair_equal(self, old: Callable[[int], Hashable], new: Callable[[int], Hashable]) -> None:
        """Those with equal keys, in order."""
        lost, found = self._unpaired()
        waiting: dict[Hashable, list[int]] = {}
        for at in found:
            waiting.setdefault(new(at), []).append(at)
        for at in lost:
            if twins := waiting.get(old(at)):
                self.pairs[at] = twins.pop(0)

    def pair_by_content(self) -> None:
        """The very same first, then the most alike."""
        lost, found = self._unpaired()
        old = {at: "\n".join(_texts(self._old[at])) for at in lost}
        new = {at: "\n".join(_texts(self._new[at])) for at in found}
        self.pair_equal(old.get, new.get)
        lost, found = self._unpaired()
        old_words, new_words = {a: _words(old[a]) for a in lost}, {b: _words(new[b]) for b in found}
        candidates = sorted(
            (-_likeness(old_words[a], new_words[b]), abs(a - b), a, b)
            for a in lost
            for b in found
            if self._old[a].kind == self._new[b].kind
        )
        for score, _, a, b in candidates:
            if -score >= _LEAST_LIKENESS and a not in self.pairs and b not in self.pairs.values():
                self.pairs[a] = b

    def _unpaired(self) -> tuple[list[int], list[int]]:
        taken = set(self.pairs.values())
        lost = [at for at in range(len(self._old)) if at not in self.pairs]
        return lost, [at for at in range(len(self._new)) if at not in taken]


def _texts(action: Action) -> Iterator[str]:
    """Its values, without the names of steps, which a rename or an insertion changes."""
    for each in action.walk():
        yield each.kind
        for value in (*_values(each.config), each.condition):
            yield _STEP_NAME.sub("", str(value or ""))


def _values(value: Json) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in map(value.get, sorted(value)) if isinstance(value, dict) else value:
            yield from _values(inner)
    else:
        yield as_text(value)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text))


def _likeness(old: set[str], new: set[str]) -> float:
    return len(old & new) / len(old | new)
