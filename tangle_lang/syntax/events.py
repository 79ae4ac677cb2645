"""Events from ruamel.yaml's parsers, for text that `masking.mask` has prepared."""

from collections.abc import Callable
from typing import Any

from _ruamel_yaml import CParser
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError

Event = Any
NextEvent = Callable[[], Event]

_LARGEST_FOR_PURE_PARSER = 200_000


def fast_events(masked: str) -> NextEvent:
    next_event: NextEvent = CParser(masked).get_event
    return next_event


def thorough_events(masked: str) -> NextEvent:
    """From the pure-Python parser, which is thirty times slower."""
    events = YAML(typ="safe", pure=True).parse(masked)
    return lambda: next(events, None)


def needs_thorough_parser(error: MarkedYAMLError, masked: str) -> bool:
    """Whether the C parser may have stopped at legal YAML that no mask can hide.

    That is a colon right before a bracket or comma (`{ a:[1] }`), or an anchor with
    punctuation in its name.
    """
    suspect = error.problem == "found unexpected ':'" or error.context == "while scanning an anchor"
    return suspect and len(masked) <= _LARGEST_FOR_PURE_PARSER
