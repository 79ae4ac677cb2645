"""Answers whether a condition can hold, and finds the values on which it does.

Each question gets a guess first. `proofs` is imported only if that fails, since it is slow to load.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence

from tangle_lang.base.types import Type, record
from tangle_lang.base.values import Json
from tangle_lang.expressions.conditions import Condition, conjunction, with_paths
from tangle_lang.expressions.tree import Path
from tangle_lang.solver.guesses import guess, needs_a_long_list

_UNTYPED: Mapping[str, Type] = {}


def solve(
    condition: Condition, types: Mapping[str, Type] = _UNTYPED, start: Json = None
) -> dict[str, Json] | None:
    """Find values for the roots of a condition that make it hold, or None if none can.

    `types` has the types of the roots, and the result stays close to `start`. None is a proof.
    Values are not: for a few tangled conditions on one list, they do not satisfy it.
    """
    condition, shape = _problem(condition, types)
    if (guessed := guess(condition, shape, start or {})) is not None:
        return guessed
    from tangle_lang.solver.proofs import solution

    return solution(condition, shape, start or {})


def sample_for(
    condition: Condition, types: Mapping[str, Type], start: dict[str, Json]
) -> dict[str, Json] | None:
    """Solve a condition in order to make up data.

    It also returns None if the data would be huge.
    """
    return None if needs_a_long_list(condition) else solve(condition, types, start)


def can_hold(condition: Condition, types: Mapping[str, Type] = _UNTYPED) -> bool:
    """Tell whether some values of the roots satisfy a condition. If in doubt, it says yes."""
    condition, shape = _problem(condition, types)
    if guess(condition, shape, {}) is not None:
        return True
    from tangle_lang.solver.proofs import never_holds

    return not never_holds(condition, shape)


def find_conflict(conditions: Sequence[Condition]) -> tuple[int, int] | None:
    """Find the positions of two conditions that exclude each other.

    If it takes more than two, these are the first and the last of them. One that never holds even
    alone is passed over.
    """
    if can_hold(conjunction(*conditions)):
        return None
    places = [at for at, each in enumerate(conditions) if can_hold(each)]

    def clash(first: int, last: int) -> bool:
        """Tell whether the conditions in an inclusive range cannot all hold together."""
        return not can_hold(conjunction(*(conditions[at] for at in places[first : last + 1])))

    last = bisect_left(range(len(places)), True, key=lambda end: clash(0, end))
    if last == len(places):
        return None
    first = bisect_left(range(last), True, key=lambda begin: not clash(begin, last)) - 1
    return places[first], places[last]


def _problem(condition: Condition, types: Mapping[str, Type]) -> tuple[Condition, Type]:
    """Return a condition in the form that the solver takes, and the type of all its roots."""
    return with_paths(condition, _apart_by_position), record(types, "open", required=types)


def _apart_by_position(path: Path) -> Path:
    """Rename the root of `steps[0]` to `steps[]`, and likewise for `history`.

    No JSON value can be read both by id and by position.
    """
    by_position = path.segments and not isinstance(path.segments[0], str)
    is_steps = path.root in ("steps", "history")
    return Path(f"{path.root}[]", path.segments) if is_steps and by_position else path
