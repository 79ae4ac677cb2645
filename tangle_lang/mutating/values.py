"""Makes a wrong value from a right one, and describes the change."""

from tangle_lang.base.values import Json, as_text
from tangle_lang.base.wording import quote
from tangle_lang.expressions.templates import is_one_expression


def another(value: Json) -> Json:
    """Return a different scalar, of the same type where that is known."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return round(value + 1, 10)
    if isinstance(value, str) and value and not is_one_expression(value):
        return f"{value}-other"
    return "other"


def replacement(old: Json, new: Json) -> str:
    """Describe the change of one value into another."""
    before, after = (" ".join(as_text(each).split()) or '""' for each in (old, new))
    if len(before) > 40 and after.startswith(before):
        return f"ends with an added {quote(after.removeprefix(before).strip())}"
    return f"{quote(before)} → {quote(after)}"
