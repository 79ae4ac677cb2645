"""Whether a comparison can hold, given only the type of what it reads."""

from tangle_lang.base.types import Type
from tangle_lang.base.values import KIND_OF, Json

ORDERINGS = ("gt", "gte", "lt", "lte")
ORDERED = ("number", "string")


def may_hold(op: str, found: Type, value: Json) -> bool:
    """Whether some value of a type meets `value`. `neq` and `in` are judged as `eq` is."""
    kind = KIND_OF[type(value)]
    if op in ORDERINGS:
        return kind in ORDERED and kind in found.kinds
    if op == "contains":
        element = found.element()
        return _may_be_substring(found, value) or bool(element and may_equal(element, value))
    return op not in ("eq", "neq", "in") or may_equal(found, value)


def may_equal(found: Type, value: Json) -> bool:
    if isinstance(value, str) and found.values and "${" not in value:
        return value in found.values
    return value is None or KIND_OF[type(value)] in found.kinds


def _may_be_substring(found: Type, value: Json) -> bool:
    if not isinstance(value, str) or "string" not in found.kinds:
        return False
    return not found.values or "${" in value or any(value in each for each in found.values)
