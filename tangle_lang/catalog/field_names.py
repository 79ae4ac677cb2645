"""Tells the names of fields from keys that are data, such as people's logins.

A login looks like any other word, so a key counts as a field only if its words are known from APIs.
"""

import json
import os
import re
from collections.abc import Collection
from functools import cache

from tangle_lang.catalog.github import DATA
from tangle_lang.catalog.keys import words

_WELL_FORMED = re.compile(r"[$@_+-]?[A-Za-z_-]{0,40}\d{0,3}[A-Za-z_-]{0,20}")
"""Other keys are ids, addresses, file names and the like."""
_COMMON = """
    address amount answer attachment attendee attribute balance bcc billing block calendar card cc
    channel charge city code column company contact country currency cursor customer data date day
    detail document due duration edge email end entry error estimate field file first folder found
    from has header history identifier image index info invoice item kind last limit line link list
    location meta metadata method mime more next node note object offset ok option order page part
    payload payment phone previous price priority product profile property properties quantity
    query range reason record refund region response result row score snippet stage start subject
    subscription success summary tax text thread ticket time timestamp to token total ts unit usage
    value version zone
"""


def field_names_among(keys: Collection[str], read: Collection[str] = ()) -> list[str]:
    """Pick the keys of one object that are fields. An object with mostly other keys has none."""
    if not all(map(_WELL_FORMED.fullmatch, keys)):
        return []
    known = [key for key in keys if key in read or all(map(_is_known, words(key)))]
    return known if 2 * len(known) >= len(keys) else []


def _is_known(word: str) -> bool:
    """Tell whether a word is one letter, or is in the vocabulary or a plural from it."""
    return len(word) == 1 or word in _vocabulary() or word.removesuffix("s") in _vocabulary()


@cache
def _vocabulary() -> set[str]:
    """Return the words that are known from the field names of APIs."""
    with open(os.path.join(DATA, "sure.json"), encoding="utf-8") as sure:
        records = [*json.load(sure).values()]
    with open(os.path.join(DATA, "shared.json"), encoding="utf-8") as shared:
        records += json.load(shared).values()
    names = {name for record in records if isinstance(record, dict) for name in record}
    return {word for name in names for word in words(name)} | {*_COMMON.split()}
