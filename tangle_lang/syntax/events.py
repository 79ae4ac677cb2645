"""Turns the events of ruamel.yaml's C parser into nodes, finished where that is quick."""

from collections.abc import Callable, Iterator
from typing import Any

from ruamel.yaml.cyaml import CParser  # type: ignore[attr-defined]
from ruamel.yaml.events import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from tangle_lang.syntax.nodes import Broken, Mapping, Node, Scalar, Sequence

Mark = Any
"""A position of the parser's, with `index`, `line` and `column`."""

Draft = tuple[Node, str | None, Any]
"""A node that needs more work, its anchor, and a scalar's tag or the mark after an opening.

An alias is a `Broken` node with the name of its anchor.
"""

ParseEvent = Any
"""A finished `Scalar`, a `Draft`, the offset at which a collection ends, or a document's event."""

plain_words: set[str] = set()
"""Plain scalars that the builder has found to be their own value. Most recur as keys."""

_new = object.__new__


def parser_events(masked: str) -> Iterator[Any]:
    """Yield the parser's own events for a text that `masking.mask` has prepared."""
    return iter(CParser(masked).get_event, None)


def events_of(masked: str, move: Callable[[Mark], Mark] | None) -> Iterator[ParseEvent]:
    """Yield the events that the builder reads. `move` corrects each position."""
    may_have_tags = "!" in masked  # `tag` is a property, and so is slow to read.
    for event in parser_events(masked):
        start, end, kind = event.start_mark, event.end_mark, type(event)
        if move:
            start, end = move(start), move(end)
        if kind is ScalarEvent:
            node = _new(Scalar)  # Calling `__init__` for each would cost a tenth of all reading.
            node.start = start.index
            node.end = end.index
            node.value = text = event.value
            node.style = style = event.style
            node.flow = False
            if style:
                is_finished = style in "'\"" and start.line == end.line and text.isascii()
            else:
                is_finished = text in plain_words
            anchor, tag = event.anchor, event.tag if may_have_tags else None
            yield node if is_finished and anchor is None and tag is None else (node, anchor, tag)
        elif kind is MappingEndEvent or kind is SequenceEndEvent:
            yield end.index
        elif kind is MappingStartEvent:
            yield Mapping(start.index, event.flow_style is True), event.anchor, end
        elif kind is SequenceStartEvent:
            yield Sequence(start.index, event.flow_style is True), event.anchor, end
        elif kind is AliasEvent:
            yield Broken(start.index, end.index), event.anchor, None
        else:
            yield event
