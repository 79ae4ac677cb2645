"""A text to parse, repaired where the parser stops at legal YAML that no mask can hide."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from types import SimpleNamespace

from ruamel.yaml.error import MarkedYAMLError

from tangle_lang.syntax.events import Mark, ParseEvent, events_of

_REPAIR_BUDGET = 4_000_000  # characters, over all the parses that repairs cause
_LEAST_COST = 10_000


class Stream:
    """A masked text, and the parser's events for it.

    It repairs a colon right before a bracket or comma, as in `{ a:[1] }`, and an anchor with
    punctuation in its name. Only the parser can tell those from the same characters in a string.
    """

    def __init__(self, masked: str) -> None:
        self._text = masked
        self._inserted: list[int] = []
        self._budget = _REPAIR_BUDGET

    def events(self) -> Iterator[ParseEvent]:
        """Return the text's YAML parser events, with offsets corrected for inserted text."""
        return events_of(self._text, self._moved if self._inserted else None)

    def offset(self, index: int) -> int:
        """Convert an index in the repaired text to one in the user's."""
        return index - bisect_left(self._inserted, index)

    def repair(self, error: MarkedYAMLError) -> bool:
        """Rewrite legal YAML that the parser stopped at, and tell whether to parse again."""
        text, at = self._text, error.problem_mark.index
        self._budget -= max(len(text), _LEAST_COST)
        if self._budget < 0:
            return False
        if error.problem == "found unexpected ':'":
            self._text = f"{text[: at + 1]} {text[at + 1 :]}"
            self._inserted.append(at + 1)
        elif error.context in ("while scanning an anchor", "while scanning an alias") and (
            name := re.compile(r"[^\s,\[\]{}]+").match(text, error.context_mark.index + 1)
        ):
            plain = re.sub(r"[^A-Za-z0-9_-]", "_", name[0])
            self._text = text[: name.start()] + plain + text[name.end() :]
        return self._text != text

    def _moved(self, mark: Mark) -> Mark:
        """Convert a mark in the repaired text to one in the user's."""
        return SimpleNamespace(index=self.offset(mark.index), line=mark.line, column=mark.column)
