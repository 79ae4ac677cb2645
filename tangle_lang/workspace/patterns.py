"""The patterns of a configuration, which are those of `.gitignore`."""

import re
from collections.abc import Callable

from tangle_lang.base.values import Json
from tangle_lang.model.markers import Limit

Matcher = Callable[[str], bool]

_MOST_WILDCARDS = 6
"""Matching a pattern takes time to the power of their number."""


def matcher(patterns: list[str] | None) -> Matcher | None:
    """Return a test for paths that count from the configuration's folder."""
    if not patterns:
        return None
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns).match_file


class GitIgnorePattern(Limit):
    """The limit that a string is a valid pattern, with few enough wildcards."""

    def allows(self, value: Json) -> bool:
        """Tell whether a value is a valid gitignore pattern without too many wildcards."""
        if _has_too_many_wildcards(value):
            return False
        try:
            matcher([value])
        except (ValueError, re.error):
            return False
        return True

    def complaint(self, value: Json) -> str:
        """Return the error message for an invalid pattern."""
        if _has_too_many_wildcards(value):
            return f"has more than {_MOST_WILDCARDS} wildcards"
        return "is not a valid pattern"


def _has_too_many_wildcards(pattern: str) -> bool:
    return len(re.findall(r"\*+", pattern)) > _MOST_WILDCARDS
