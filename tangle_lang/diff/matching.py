"""Works out which file, step or branch of the old revision is which of the new."""

import os
import re
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence

from tangle_lang.base.values import Json, as_text
from tangle_lang.model.limits import default_id
from tangle_lang.semantic.tree import Action, Program, Step

Pairs = dict[int, int]
"""Maps an old position to a new one."""

_LEAST_LIKENESS = 0.5
_WORD = re.compile(r"\w+")
_STEP_NAME = re.compile(r"""\b(steps|history)(\.[\w$]+|\[[^\]\s]{1,70}\])""")


def pair_steps(old: Sequence[Step], new: Sequence[Step]) -> Pairs:
    """Pair old and new steps: by the id that the author gave, and then by their content.

    A default id moves with the list, so it proves nothing.
    """
    given = {step.id: step.index for step in new if not has_default_id(step)}
    pairs = {step.index: given[step.id] for step in old if step.id in given}
    _pair_actions([step.action for step in old], [step.action for step in new], pairs)
    before, after = ([(step.id, step.action.kind) for step in steps] for steps in (old, new))
    return pair_equal(before, after, pairs)


def pair_branches(old: Sequence[Action], new: Sequence[Action]) -> Pairs:
    """Match old branches to new ones, by content first and then by kind."""
    before, after = (list(enumerate(each.kind for each in side)) for side in (old, new))
    return pair_equal(before, after, _pair_actions(old, new, {}))


def pair_values(old: Sequence[Hashable], new: Sequence[Hashable]) -> Pairs:
    """Pair equal values, and take any others at one position for an edit."""
    return pair_equal(range(len(old)), range(len(new)), pair_equal(old, new, {}))


def pair_workflows(old: Sequence[tuple[str, Program]], new: Sequence[tuple[str, Program]]) -> Pairs:
    """Pair files that have moved: by the workflow's name, the file's name, and then the content."""
    names = [[(os.path.basename(path), each.name) for path, each in side] for side in (old, new)]
    pairs = pair_equal(names[0], names[1], {})
    for part in (1, 0):
        pair_equal([each[part] for each in names[0]], [each[part] for each in names[1]], pairs)
    before, after = (
        [("", _content(step.action for step in each.steps)) for _, each in side]
        for side in (old, new)
    )
    return _pair_alike(before, after, pairs)


def pair_equal(old: Sequence[Hashable], new: Sequence[Hashable], pairs: Pairs) -> Pairs:
    """Add to `pairs` the positions that are still free and hold equal keys, in order."""
    waiting: dict[Hashable, deque[int]] = defaultdict(deque)
    lost, found = _unpaired(len(old), len(new), pairs)
    for at in found:
        waiting[new[at]].append(at)
    for at in lost:
        if twins := waiting.get(old[at]):
            pairs[at] = twins.popleft()
    return pairs


def has_default_id(step: Step) -> bool:
    return step.id == default_id(step.index)


def moved(pairs: Pairs) -> list[int]:
    """List the new positions of the entries that changed places, and were not just pushed along."""
    from rapidfuzz.distance import LCSseq

    before = [pairs[at] for at in sorted(pairs)]
    edits = LCSseq.editops(before, sorted(before))
    return sorted(before[edit.src_pos] for edit in edits if edit.tag == "delete")


def _pair_actions(old: Sequence[Action], new: Sequence[Action], pairs: Pairs) -> Pairs:
    """Match old actions to new ones that are alike in kind and content."""
    before, after = ([(each.kind, _content([each])) for each in side] for side in (old, new))
    return _pair_alike(before, after, pairs)


def _pair_alike(old: list[tuple[str, str]], new: list[tuple[str, str]], pairs: Pairs) -> Pairs:
    """Pair entries of one kind by their text: the very same first, and then the most alike."""
    lost, found = _unpaired(len(old), len(new), pair_equal(old, new, pairs))
    old_words = {a: set(_WORD.findall(old[a][1])) for a in lost}
    new_words = {b: set(_WORD.findall(new[b][1])) for b in found}
    scores = (
        (-_likeness(old_words[a], new_words[b]), abs(a - b), a, b)
        for a in lost
        for b in found
        if old[a][0] == new[b][0]
    )
    taken = set(pairs.values())
    for _, _, a, b in sorted(each for each in scores if -each[0] >= _LEAST_LIKENESS):
        if a not in pairs and b not in taken:
            pairs[a] = b
            taken.add(b)
    return pairs


def _unpaired(old_count: int, new_count: int, pairs: Pairs) -> tuple[list[int], list[int]]:
    """List the old positions and the new ones that have no pair yet."""
    taken = set(pairs.values())
    lost = [at for at in range(old_count) if at not in pairs]
    return lost, [at for at in range(new_count) if at not in taken]


def _content(actions: Iterable[Action]) -> str:
    """Join the values of some actions into one text, without the names of steps.

    A rename or an insertion changes those.
    """
    texts = []
    for each in (each for action in actions for each in action.walk()):
        texts += [each.kind, *_values(each.config), str(each.condition or "")]
    return _STEP_NAME.sub("", "\n".join(texts))


def _values(value: Json) -> Iterator[str]:
    """Yield each scalar in a JSON value as text, in the order of the keys."""
    if isinstance(value, dict | list):
        for inner in map(value.get, sorted(value)) if isinstance(value, dict) else value:
            yield from _values(inner)
    else:
        yield as_text(value)


def _likeness(old: set[str], new: set[str]) -> float:
    """Return the Jaccard similarity of two sets."""
    return len(old & new) / len(old | new)
