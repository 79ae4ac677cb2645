"""Reads the compact form in which the generated data of providers spells its types.

A record maps field names to alternatives joined by `|`: a primitive, a record's name, `=text` for
one string, or any of these with `[]` for a list.
"""

from collections.abc import Callable, Mapping

from tangle_lang.base.types import (
    ANY,
    BOOLEAN,
    NULL,
    NUMBER,
    OPEN_OBJECT,
    STRING,
    LazyFields,
    Type,
    array,
    one_of,
    record,
    union,
)

MORE_FIELDS = "*"
"""A record with this field may have others than it lists."""
PRIMITIVES = {
    "any": ANY,
    "boolean": BOOLEAN,
    "null": NULL,
    "number": NUMBER,
    "object": OPEN_OBJECT,
    "string": STRING,
}


def spelt_type(spelling: str, record_named: Callable[[str], Type]) -> Type:
    """Parse a type from its compact spelling."""
    if "|" in spelling:
        return union(spelt_type(term, record_named) for term in spelling.split("|"))
    if spelling.endswith("[]"):
        return array(spelt_type(spelling.removesuffix("[]"), record_named))
    if spelling.startswith("="):
        return one_of(spelling[1:])
    return PRIMITIVES.get(spelling) or record_named(spelling)


def spelt_record(fields: Mapping[str, str], type_spelt: Callable[[str], Type]) -> Type:
    """Make a record's type from the compact spellings of its fields."""
    names = dict.fromkeys(field for field in fields if field != MORE_FIELDS)
    return record(
        LazyFields(names, lambda field: type_spelt(fields[field])),
        "partial" if MORE_FIELDS in fields else "complete",
    )
