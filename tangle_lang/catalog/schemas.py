"""Reading JSON Schemas that anyone may have written. What is malformed counts as absent."""

from typing import TypeVar
from urllib.parse import unquote

from tangle_lang.base.values import KIND_NAMES, Json, Kind

_T = TypeVar("_T")


def keyword(schema: Json, name: str, expected: type[_T]) -> _T:
    """A keyword's value, or an empty one when it is absent or of the wrong type."""
    value = schema.get(name) if isinstance(schema, dict) else None
    return value if isinstance(value, expected) else expected()


def type_names(schema: Json) -> list[str]:
    """What `type` allows, with OpenAPI's `nullable`. Empty when it allows anything."""
    names = keyword(schema, "type", list) or [keyword(schema, "type", str)]
    if not all(name in (*KIND_NAMES, "integer") for name in names):
        return []
    return [*names, "null"] if keyword(schema, "nullable", bool) else names


def kinds_of(schema: Json) -> frozenset[Kind]:
    names = {"number" if name == "integer" else name for name in type_names(schema)}
    return frozenset(kind for kind in KIND_NAMES if kind in names or not names)


def referenced(root: Json, reference: str) -> Json:
    """What a `$ref` within `root` points at. Any other is never fetched, and allows anything."""
    document, *steps = unquote(reference).split("/")
    if document != "#":
        return True
    found = root
    for step in steps:
        name = step.replace("~1", "/").replace("~0", "~")
        if isinstance(found, list):
            found = {str(index): item for index, item in enumerate(found)}
        if not isinstance(found, dict) or name not in found:
            return True
        found = found[name]
    return found
