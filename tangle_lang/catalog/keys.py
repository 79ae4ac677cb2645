"""Which of a tool's inputs an unlisted key was meant to be.

A tool may take keys that its schema omits, so an unlisted key alone proves nothing. It is suspect
only beside an absent input that it misspells, shortens, lengthens or renames.
"""

import re
from collections.abc import Collection
from functools import lru_cache

from tangle_lang.base.wording import near_miss

_SYNONYMS = (
    "text message body content msg comment description",
    "title subject summary",
    "to recipient recipients email",
    "q query search",
    "perpage limit maxresults pagesize",
    "labels tags",
    "channel channelid channelname",
    "repo repository reponame",
    "owner org organization",
    "pullnumber issuenumber prnumber number pr",
    "state status",
    "threadts threadid thread",
)


def words(name: str) -> list[str]:
    """Split a name in any style into lower-case words."""
    return list(_words(name))


@lru_cache(maxsize=1024)  # Many checks split the same few names of tools and inputs.
def _words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\WA-Z_]+", name))


def meant_input(key: str, listed: Collection[str], given: Collection[str]) -> str | None:
    """Return the absent input that an unlisted key was probably meant to be, or None."""
    absent = [name for name in listed if name not in given]
    if not absent:
        return None
    synonyms = _synonyms(key, listed)
    if synonyms and not any(name in given for name in synonyms):
        return synonyms[0]
    longer = [name for name in absent if _ends_with(name, key)]
    shorter = [name for name in absent if len(words(name)) > 1 and _ends_with(key, name)]
    alike = longer or shorter or [name for name in absent if _thing(name) == _thing(key)]
    return near_miss(key, absent) or (alike[0] if len(alike) == 1 else None)


def _thing(name: str) -> str:
    """Return what an input names, which is the same for `charge` and `chargeId`."""
    return " ".join(words(name)).removesuffix(" id")


def _synonyms(key: str, listed: Collection[str]) -> list[str]:
    """Return the listed inputs that are other usual names for a key."""
    plain = "".join(words(key))
    group = next((each.split() for each in _SYNONYMS if plain in each.split()), [])
    return [name for name in listed if "".join(words(name)) in group] if group else []


def _ends_with(name: str, key: str) -> bool:
    """Tell whether the words of a name end with those of a key."""
    ending = words(key)
    return ending != ["page"] and words(name)[-len(ending) :] == ending  # `page` is no `per_page`.
