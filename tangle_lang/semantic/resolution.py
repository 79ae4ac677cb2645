"""Follows a path through a type."""

from functools import lru_cache
from typing import NamedTuple

from tangle_lang.base.types import ANY, Type, array
from tangle_lang.expressions.tree import Segment


class Resolution(NamedTuple):
    """The types along a path."""

    types: tuple[Type, ...]
    """The type of the root and after each segment, up to the first that surely misses."""
    missing: int | None
    """The position of that segment."""
    result: Type
    """The type of the whole path. It is `ANY` after a miss, so that one fault causes no other."""


@lru_cache(maxsize=2048)
def follow(root: Type, segments: tuple[Segment, ...]) -> Resolution:
    """Follow a path's segments through a type, up to the first that surely misses."""
    types = [root]
    for position, segment in enumerate(segments):
        owner = types[-1]
        found = owner.field(segment) if isinstance(segment, str) else owner.element(segment)
        if found is None:
            return Resolution(tuple(types), position, ANY)
        types.append(found)
    return Resolution(tuple(types), None, array(types[-1]) if None in segments else types[-1])
