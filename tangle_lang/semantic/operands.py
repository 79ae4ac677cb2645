"""Asks the solver whether a comparison's value suits the type of what it reads."""

from tangle_lang.base.types import Type
from tangle_lang.base.values import Json
from tangle_lang.expressions.conditions import ORDERINGS, Comparison
from tangle_lang.expressions.tree import Path

_READ = Path("read", ())
_ASKED_AS = {"eq": "eq", "neq": "eq", "in": "eq", "contains": "contains"}
_ASKED_AS |= dict.fromkeys(ORDERINGS, "gte")


def suits(op: str, found: Type, value: Json) -> bool:
    """Tell whether `op` can find `value` in a type, or order the two. An `in` gives one value."""
    if op not in _ASKED_AS:
        return True
    is_exact = op not in ORDERINGS and "${" not in str(value)
    element = found.element() if op == "contains" else None
    shape = _outline(found, is_exact, element and _outline(element, is_exact))
    if _ASKED_AS[op] == "eq" and shape.admits(value):
        return True  # The value is its own example, so most files need no solver.
    from tangle_lang.solver.solving import can_hold

    return can_hold(Comparison(_READ, _ASKED_AS[op], value), {_READ.root: shape})


def _outline(found: Type, with_words: bool, item: Type | None = None) -> Type:
    """Reduce a type to its kinds and null, keeping its exact strings if `with_words`."""
    words = found.values if with_words and found.values else None
    return Type(found.kinds | {"null"}, coverage="open", item=item, values=words)
