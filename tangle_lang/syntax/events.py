"""Has ruamel.yaml's C parser make our nodes, in place of its own events.

The parser spends a fifth of its time parsing, and the rest in the constructors of its events. It
finds those by name in its module, which is private, so we put ours there while we read.
"""

from _thread import RLock
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import _ruamel_yaml

from tangle_lang.syntax.nodes import Broken, Mapping, Node, Scalar, Sequence

Mark = Any
"""A position of the parser's, with `index`, `line` and `column`."""

Draft = tuple[Node, str | None, Any]
"""A node that needs more work, its anchor, and a scalar's tag or the mark after an opening.

An alias is a `Broken` node with the name of its anchor.
"""

Event = Any
"""A finished `Scalar`, a `Draft`, the offset at which a collection ends, or a document's event."""

plain_words: set[str] = set()
"""Plain scalars that the builder has found to be their own value. Most recur as keys."""

_lock = RLock()
_new = object.__new__


@contextmanager
def events_of(masked: str, move: Callable[[Mark], Mark] | None) -> Iterator[Iterator[Event]]:
    """The events of a text that `masking.mask` has prepared. `move` corrects each position."""
    names = vars(_ruamel_yaml)
    with _lock:
        theirs = {name: names[name] for name in _MAKERS}
        names.update({n: _moving(make, move) for n, make in _MAKERS.items()} if move else _MAKERS)
        try:
            yield iter(_ruamel_yaml.CParser(masked).get_event, None)
        finally:
            names.update(theirs)


def _scalar(
    anchor: str | None, tag: str | None, _: object, text: str, start: Mark, end: Mark, style: str
) -> Scalar | Draft:
    node = _new(Scalar)  # A call of `__init__` for each scalar would cost a tenth of all reading.
    node.start = start.index
    node.end = end.index
    node.value = text
    node.style = style
    node.flow = False
    if style:
        is_finished = style in "'\"" and start.line == end.line and text.isascii()
    else:
        is_finished = text in plain_words
    return node if is_finished and anchor is None and tag is None else (node, anchor, tag)


def _mapping(anchor: str | None, _tag: str, _: object, start: Mark, end: Mark, flow: bool) -> Draft:
    return Mapping(start.index, flow is True), anchor, end


def _list(anchor: str | None, _tag: str, _: object, start: Mark, end: Mark, flow: bool) -> Draft:
    return Sequence(start.index, flow is True), anchor, end


def _alias(anchor: str, start: Mark, end: Mark) -> Draft:
    return Broken(start.index, end.index), anchor, None


def _end(_start: Mark, end: Mark) -> Event:
    return end.index


def _moving(make: Callable[..., Event], move: Callable[[Mark], Mark]) -> Callable[..., Event]:
    return lambda *parts: make(*(move(each) if hasattr(each, "column") else each for each in parts))


_MAKERS: dict[str, Callable[..., Event]] = {
    "ScalarEvent": _scalar,
    "MappingStartEvent": _mapping,
    "SequenceStartEvent": _list,
    "AliasEvent": _alias,
    "MappingEndEvent": _end,
    "SequenceEndEvent": _end,
}
