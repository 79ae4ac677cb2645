"""Reading JSON Schemas that anyone may have written. What is malformed counts as absent."""

from typing import TypeVar

from tangle_lang.base.values import KIND_NAMES, KIND_OF, Json, Kind

_T = TypeVar("_T")

UNKNOWN: Json = object()
"""Stands in an input for a value that only a run can tell. It satisfies any schema."""


def keyword(schema: Json, name: str, expected: type[_T]) -> _T:
    """Return the value of a schema's keyword, or an empty one if it is absent or mistyped."""
    value = schema.get(name) if isinstance(schema, dict) else None
    return value if isinstance(value, expected) else expected()


def type_names(schema: Json) -> list[str]:
    """Return the names that a schema's `type` allows, or none if it allows anything.

    OpenAPI's `nullable` adds null.
    """
    names = keyword(schema, "type", list) or [keyword(schema, "type", str)]
    if not all(name in (*KIND_NAMES, "integer") for name in names):
        return []
    return [*names, "null"] if keyword(schema, "nullable", bool) else names


def has_type(names: list[str], value: Json) -> bool:
    """Tell whether a value has one of these JSON Schema types."""
    is_whole = type(value) is int or (type(value) is float and value.is_integer())
    return KIND_OF[type(value)] in names or (is_whole and "integer" in names)


def kinds_of(schema: Json) -> frozenset[Kind]:
    """Return the JSON kinds that a schema allows, counting integers as numbers."""
    names = {"number" if name == "integer" else name for name in type_names(schema)}
    return frozenset(kind for kind in KIND_NAMES if kind in names or not names)


def referenced(root: Json, reference: str) -> Json:
    """Resolve a `$ref` within `root`. Any other reference is never fetched, and allows anything."""
    # Imported here because few schemas have a reference, and the import is slow.
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable

    resolver = Registry[Json]().resolver_with_root(Resource.opaque(root))
    try:
        return resolver.lookup(reference).contents
    except (Unresolvable, TypeError, ValueError):
        return True
