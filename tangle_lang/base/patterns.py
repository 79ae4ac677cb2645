"""Regular expressions that are compiled on first use, since most files need few of them."""

import re
from collections.abc import Iterable
from typing import Any, cast


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self._arguments = pattern, flags

    def __getattr__(self, name: str) -> Any:
        found = getattr(re.compile(*self._arguments), name)
        setattr(self, name, found)  # Later uses then go straight to the compiled pattern.
        return found


def lazy_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Return a pattern that is compiled on first use.

    `re.compile` takes 0.1 to 1 ms of start-up a pattern.
    """
    return cast("re.Pattern[str]", _LazyPattern(pattern, flags))


def matches_any(text: str, patterns: Iterable[str]) -> bool:
    """Tell whether the text matches any of the wildcard patterns."""
    return any(matches_wildcard(text, each) for each in patterns)


def matches_wildcard(text: str, pattern: str) -> bool:
    """Tell whether a whole text fits a pattern in which `*` is the only special character."""
    if "*" not in pattern:
        return text == pattern
    from fnmatch import fnmatchcase

    return fnmatchcase(text, pattern.replace("[", "[[]").replace("?", "[?]"))


def patterns_overlap(one: str, other: str) -> bool:
    """Tell whether either of two wildcard patterns fits the other."""
    return matches_wildcard(one, other) or matches_wildcard(other, one)
