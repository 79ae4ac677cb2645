"""One way in which a run falls short of what its case expects."""

from typing import NamedTuple

from tangle_lang.base.source import KeyPath
from tangle_lang.base.values import Json, compact_json
from tangle_lang.expressions.conditions import MISSING


class Mismatch(NamedTuple):
    path: KeyPath
    """The place to point at, counted from the case or from its later run."""
    message: str
    expected: Json = MISSING
    """This is `MISSING` if there are no two values to compare."""
    actual: Json = MISSING
    help: str | None = None
    names: tuple[str, str] = ("", "")
    """The keys of the expected and the actual value, which may show them to be credentials."""


def shown(value: Json) -> str:
    """Format a value as compact JSON, or as "nothing" if it is missing."""
    return "nothing" if value is MISSING else compact_json(value)


def as_case(case: Json) -> str:
    """Write a case as an entry to put under `cases`."""
    from tangle_lang.syntax.dumping import to_yaml  # its library is slow to load

    return to_yaml([case])
