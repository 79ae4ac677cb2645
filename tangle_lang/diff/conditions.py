"""Decides whether one condition lets through something that another stops."""

from collections.abc import Mapping

from tangle_lang.base.types import Type
from tangle_lang.expressions.conditions import Condition, conjunction, negation
from tangle_lang.solver.solving import can_hold

ALWAYS = conjunction()


def admits_more(
    new: Condition | None, old: Condition | None, types: Mapping[str, Type] | None = None
) -> bool:
    """Tell whether `new` can hold where `old` does not. A condition that is absent always holds."""
    if not old or new == old:
        return False
    return can_hold(conjunction(new, negation(old)), types or {})
