"""Events from ruamel.yaml's C parser, for text that `masking.mask` has prepared."""

import re
from bisect import bisect_left
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from _ruamel_yaml import CParser
from ruamel.yaml.error import MarkedYAMLError

Event = Any
NextEvent = Callable[[], Event]

_REPAIR_BUDGET = 4_000_000  # characters, over all the parses that repairs cause
_LEAST_COST = 10_000
_ANCHOR_NAME = re.compile(r"[^\s,\[\]{}]+")
_NOT_IN_OLD_NAMES = re.compile(r"[^A-Za-z0-9_-]")


def fast_events(masked: str) -> NextEvent:
    next_event: NextEvent = CParser(masked).get_event
    return next_event


class Stream:
    """A text to parse, mended where the parser stops at legal YAML that no mask can hide.

    That is a colon right before a bracket or comma, as in `{ a:[1] }`, and an anchor with
    punctuation in its name. Only the parser can tell those from the same characters in a string.
    """

    def __init__(self, masked: str) -> None:
        self._text = masked
        self._inserted: list[int] = []
        self._budget = _REPAIR_BUDGET

    def events(self) -> NextEvent:
        next_event = fast_events(self._text)
        return (lambda: self._moved(next_event())) if self._inserted else next_event

    def offset(self, index: int) -> int:
        """Where an index of the parser's lies in the user's text."""
        return index - bisect_left(self._inserted, index)

    def repair(self, error: MarkedYAMLError) -> bool:
        """Whether it is worth parsing again."""
        text, at = self._text, error.problem_mark.index
        self._budget -= max(len(text), _LEAST_COST)
        if self._budget < 0:
            return False
        if error.problem == "found unexpected ':'":
            self._text = f"{text[: at + 1]} {text[at + 1 :]}"
            self._inserted.append(at + 1)
        elif error.context in ("while scanning an anchor", "while scanning an alias") and (
            name := _ANCHOR_NAME.match(text, error.context_mark.index + 1)
        ):
            plain = _NOT_IN_OLD_NAMES.sub("_", name[0])
            self._text = text[: name.start()] + plain + text[name.end() :]
        return self._text != text

    def _moved(self, event: Event) -> Event:
        if event is not None:
            event.start_mark, event.end_mark = (
                SimpleNamespace(index=self.offset(mark.index), line=mark.line, column=mark.column)
                for mark in (event.start_mark, event.end_mark)
            )
        return event
