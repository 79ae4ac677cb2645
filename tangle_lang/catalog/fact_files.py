"""Reads the JSON files of facts that lie beside this module."""

import json
import os
from collections.abc import Mapping

from tangle_lang.base.values import Json


class FactTable:
    """A table of a file of facts, whose keys a subclass lists as annotations.

    A `NamedTuple` of so many fields takes longer to define than the file takes to read.
    """

    def __init__(self, **fields: object) -> None:
        if differing := fields.keys() ^ type(self).__annotations__.keys():
            raise TypeError(f"{type(self).__name__} and its file differ in {sorted(differing)}")
        vars(self).update(fields)


def load_facts(file_name: str) -> dict[str, Json]:
    """Read a file of facts, with its top-level keys spelt as the fields of a record."""
    with open(os.path.join(os.path.dirname(__file__), file_name), "rb") as file:
        return as_fields(json.load(file))


def as_fields(table: Mapping[str, Json]) -> dict[str, Json]:
    """Return a table with `-` in its keys changed to `_`."""
    return {key.replace("-", "_"): value for key, value in table.items()}
