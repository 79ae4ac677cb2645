"""The shapes of the outputs that tools gave in recorded runs.

A shape is an output with each value blanked and each list reduced to one item. The catalog is
meant to be committed, so a shape keeps nothing but field names and kinds.
"""

import json
import re

from tangle_lang.base.values import KIND_OF, Json
from tangle_lang.catalog.hub import provider_of
from tangle_lang.catalog.store import Document, parse_stored, stored_provider

_BLANKS: dict[str, Json] = {"string": "", "number": 0, "boolean": False}
_FIELD_NAME = re.compile(r"[$@_+-]?[A-Za-z_-]{0,40}\d{0,3}[A-Za-z_-]{0,20}")
"""Other keys, such as ids, addresses and file names, are data."""
_MOST_FIELDS = 300
_DEEPEST = 12


def record_output(document: Document, path: str, output: Json) -> bool:
    """Pools the output's shape with the tool's earlier ones, and says whether that changed it."""
    shapes = stored_provider(document, provider_of(path)).setdefault("outputs", {})
    earlier = shapes.get(path, "null")
    shape = _shape([parse_stored(earlier), output], 0)
    shapes[path] = json.dumps(shape, separators=(",", ":"), sort_keys=True)
    return shapes[path] != earlier


def _shape(samples: list[Json], depth: int) -> Json:
    """Null stands for a value whose kind is unknown or varies."""
    samples = [sample for sample in samples if sample is not None]
    kinds = {KIND_OF[type(sample)] for sample in samples}
    if len(kinds) != 1 or depth > _DEEPEST:
        return None
    if kinds == {"array"}:
        return [_shape([item for sample in samples for item in sample], depth + 1)]
    if kinds != {"object"}:
        return _BLANKS[kinds.pop()]
    names = {name for sample in samples for name in sample}
    if len(names) > _MOST_FIELDS or not all(map(_FIELD_NAME.fullmatch, names)):
        return {}
    return {name: _shape([sample.get(name) for sample in samples], depth + 1) for name in names}
