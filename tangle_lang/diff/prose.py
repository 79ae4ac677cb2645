"""Tells text that people read, which may be reworded, from data that a program acts on."""

import re
from collections.abc import Sequence

from tangle_lang.base.values import Json
from tangle_lang.runtime.outcome import ABSENT
from tangle_lang.semantic.effects.calls import is_prose_input

_PROSE_KEYS = ("prompt", "systemPrompt", "description")
_FOR_A_PROGRAM = re.compile(r'\s*(?:/[a-z][\w-]*(?:\s|$)|\[?\s*\{\s*")')
"""How a slash command or a JSON object starts."""
_SENTENCE = re.compile(r"[^<>={}\s]+\s+[^<>={}\s][^<>={}]*")
_LINKED_HOST = re.compile(r"https?://([\w-]+(?:\.[\w-]+)*)", re.IGNORECASE)


def is_prose(field: Sequence[str | int], *values: Json) -> bool:
    """Tell whether the values at a field of a request are all text for people, or absent.

    A key such as `body` may also hold a mapping, in which only a text of several words is prose.
    """
    given = [each for each in values if each is not None and each is not ABSENT]
    texts = [item for each in given for item in (each if isinstance(each, list) else [each])]
    if not all(isinstance(each, str) and not _FOR_A_PROGRAM.match(each) for each in texts):
        return False
    named = [is_prose_input(key) or key in _PROSE_KEYS for key in field if isinstance(key, str)]
    return any(named) and (named[-1] or all(each.split()[1:] for each in texts))


def is_prose_in_fetch(field: Sequence[str | int], *values: Json) -> bool:
    """Tell the same of a script's `fetch`, whose `body` is all that it sends."""
    if tuple(field) == ("body",):
        return all(isinstance(each, str) and _SENTENCE.fullmatch(each) for each in values)
    return is_prose(field[1:], *values)


def links_elsewhere(old: Json, new: Json) -> bool:
    """Tell whether a link to one host has given way to a link to another."""
    before, after = (set(_LINKED_HOST.findall(str(each).lower())) for each in (old, new))
    return bool(before - after and after - before)
