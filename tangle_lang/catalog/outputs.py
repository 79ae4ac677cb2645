"""The shapes of the outputs that tools gave in recorded runs.

A shape is an output with each value blanked and each list reduced to one item. The catalog is
meant to be committed, so a shape keeps nothing but field names and kinds.
"""

import json
from collections.abc import Collection

from tangle_lang.base.values import KIND_OF, Json
from tangle_lang.catalog.field_names import field_names_among
from tangle_lang.catalog.hub import provider_of
from tangle_lang.catalog.store import StoredCatalog, parse_stored, stored_provider

_BLANKS: dict[str, Json] = {"string": "", "number": 0, "boolean": False}
_MOST_FIELDS = 300
_DEEPEST = 12


def record_output(
    document: StoredCatalog, path: str, output: Json, read: Collection[str] = ()
) -> bool:
    """Pool the output's shape with the tool's earlier ones, and tell whether that changed it.

    `read` has the names that the workflow spells out, which are no secret.
    """
    shapes = stored_provider(document, provider_of(path)).setdefault("outputs", {})
    earlier = shapes.get(path, "null")
    shape = _shape([parse_stored(earlier), output], read, 0)
    shapes[path] = json.dumps(shape, separators=(",", ":"), sort_keys=True)
    return shapes[path] != earlier


def _shape(samples: list[Json], read: Collection[str], depth: int) -> Json:
    """Return the shape that the samples share.

    Null stands for a value whose kind is unknown or varies.
    """
    samples = [sample for sample in samples if sample is not None]
    kinds = {KIND_OF[type(sample)] for sample in samples}
    if len(kinds) != 1 or depth > _DEEPEST:
        return None
    if kinds == {"array"}:
        return [_shape([item for sample in samples for item in sample], read, depth + 1)]
    if kinds != {"object"}:
        return _BLANKS[kinds.pop()]
    names = {name for sample in samples for name in sample}
    fields = field_names_among(names, read) if len(names) <= _MOST_FIELDS else ()
    return {name: _shape([each.get(name) for each in samples], read, depth + 1) for name in fields}
