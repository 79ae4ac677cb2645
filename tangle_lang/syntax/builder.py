"""Builds nodes from parser events, and finds the faults that a parser lets pass."""

import re
from collections import Counter
from typing import NamedTuple

from ruamel.yaml.events import (
    AliasEvent,
    DocumentStartEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
)

from tangle_lang.base.source import Source, Span
from tangle_lang.base.values import KIND_OF, Json, as_text
from tangle_lang.base.wording import did_you_mean, quote, suggest
from tangle_lang.diagnostics.findings import Diagnostic, Related
from tangle_lang.syntax import rules
from tangle_lang.syntax.events import Event, NextEvent
from tangle_lang.syntax.masking import BROKEN, unmask
from tangle_lang.syntax.nodes import Broken, Mapping, Node, Scalar, Sequence
from tangle_lang.syntax.scalars import resolve
from tangle_lang.syntax.strictness import check_continuation, tight_comment

_PROPERTIES = re.compile(r"(?:[&!][^\s,\[\]{}]*(?:\s+#.*|\s)*)*", re.ASCII)
_CORE_TAG = "tag:yaml.org,2002:"
_TAGGED_KINDS = {"int": "number", "float": "number", "bool": "boolean", "null": "null"}
_MOST_FAULTS = 100


class _Anchor(NamedTuple):
    node: Node
    nodes: int
    characters: int
    height: int


class Builder:
    """Reads one document. `blanked` holds the spans that were left out after syntax errors."""

    def __init__(self, source: Source, next_event: NextEvent, blanked: list[Span]) -> None:
        self.source = source
        self.diagnostics: list[Diagnostic] = []
        self.numbers: list[Scalar] = []
        self.aliased: set[Span] = set()
        self._next = next_event
        self._blanked = blanked
        self._anchors: dict[str, _Anchor | None] = {}  # None while its value is being read
        self._uses: Counter[str] = Counter()
        self._words: set[str] = set()  # plain scalars that are their own value; most recur as keys
        self._nodes = 0
        self._aliased_nodes = 0
        self._aliased_characters = 0
        self._deepest = 0

    def document(self) -> Node | None:
        self._next()  # the start of the stream
        opening = self._next()
        if not isinstance(opening, DocumentStartEvent):
            return None
        if opening.version == (1, 1):
            message = "`%YAML 1.1` would make `on` a boolean"
            directive = self.source.line_at(opening.start_mark.index)
            self._report(rules.YAML_SYNTAX.at(directive, message, "remove it"))
        root = self._node(self._next(), depth=0, indent=-1, flow=False)
        self._next()  # the end of the document
        if isinstance(second := self._next(), DocumentStartEvent):
            span = second.start_mark.index, second.end_mark.index
            advice = "remove the `---`, or move what follows it to a file of its own"
            self._report(rules.MULTIPLE_DOCUMENTS.at(span, "a file holds one document", advice))
        return root

    def _node(self, event: Event, depth: int, indent: int, flow: bool) -> Node:
        """`indent` is the column of the block mapping or list that holds the node."""
        if event.anchor is not None:
            if type(event) is AliasEvent:
                return self._alias(event, depth)
            return self._anchored(event, depth, indent, flow)
        if type(event) is not ScalarEvent:
            return self._collection(event, depth + 1, indent, flow)
        if event.style or event.ctag or event.value not in self._words:
            return self._scalar(event, indent, flow)
        self._nodes += 1
        return Scalar(event.start_mark.index, event.end_mark.index, event.value, "", flow)

    def _scalar(self, event: Event, indent: int, flow: bool) -> Node:
        self._nodes += 1
        text, style = event.value, event.style or ""
        start, end = event.start_mark.index, event.end_mark.index
        if not text.isascii():
            if text == BROKEN:
                return Broken(*next((s for s in self._blanked if s[0] <= start < s[1]), (0, 0)))
            text = unmask(text, style)
        if style == "|" or style == ">":
            end = start + len(self.source.text[start:end].rstrip(" \t\r\n"))
        elif style:
            self._check_enclosed((start, end), indent, flow)
        if event.ctag is not None or event.anchor is not None:
            return self._scalar_with_properties(event, text, (start, end), flow)
        if style:
            return Scalar(start, end, text, style, flow)
        scalar = Scalar(start, end, value := resolve(text), style, flow)
        if value is event.value:
            self._words.add(text)
        elif KIND_OF[type(value)] == "number":
            self.numbers.append(scalar)
        return scalar

    def _scalar_with_properties(self, event: Event, text: str, span: Span, flow: bool) -> Scalar:
        properties = _PROPERTIES.match(self.source.text, *span)
        start = properties.end() if properties else span[0]
        value: Json = text if event.style else resolve(text)
        if event.tag is not None:
            name = event.tag.removeprefix(_CORE_TAG)
            value = resolve(text)
            if _TAGGED_KINDS.get(name) != KIND_OF[type(value)]:
                value = text
            if not event.tag.startswith(_CORE_TAG) and event.tag != "!":
                tag = self.source.text[span[0] : start].rstrip()
                message = f"YAML reads {quote(tag)} as a tag and leaves it out of the value"
                where = span[0], span[0] + len(tag)
                self._report(rules.YAML_TAG.at(where, message, "put the value in quotes"))
        return Scalar(start, span[1], value, event.style or "", flow)

    def _collection(self, event: Event, depth: int, indent: int, flow: bool) -> Node:
        self._nodes += 1
        if depth > self._deepest:
            self._reach(depth, event)
        if type(event) is MappingStartEvent:
            node = self._mapping(event, depth)
        else:
            node = self._sequence(event, depth)
        if event.flow_style:
            self._check_enclosed((node.start, node.end), indent, flow)
        return node

    def _check_enclosed(self, span: Span, indent: int, flow: bool) -> None:
        """For a value in quotes or brackets."""
        text = self.source.text
        if not flow and text.find("\n", *span) >= 0:
            check_continuation(self.source, span, indent)
        if text.startswith("#", span[1]):
            self._report(tight_comment(span[1]))

    def _mapping(self, opening: Event, depth: int) -> Node:
        flow = bool(opening.flow_style)
        mapping = Mapping(opening.start_mark.index, flow)
        keys, entries, values = mapping.keys, mapping.entries, mapping.value
        readable = True
        while type(event := self._next()) is not MappingEndEvent:
            indent = event.start_mark.column
            key = self._node(event, depth, indent, flow)
            value = self._node(last := self._next(), depth, indent, flow)
            if type(key) is not Scalar:
                self._refuse_key(key)
                readable = False
            elif (name := key.value if type(key.value) is str else as_text(key.value)) in keys:
                self._duplicate(key, name, keys[name])
            else:
                keys[name], entries[name], values[name] = key, value, value.value
            if self._nodes > rules.MAX_NODES:
                raise _too_large(event)
        mapping.end = event.end_mark.index if flow else _end(last, value)
        return mapping if readable else Broken(*mapping.span)

    def _sequence(self, opening: Event, depth: int) -> Node:
        flow = bool(opening.flow_style)
        sequence = Sequence(opening.start_mark.index, flow)
        # The event ends before the first `-`, unless that `-` is level with its key.
        dash = opening.end_mark
        indent = dash.column - (self.source.text[dash.index - 1 : dash.index] == "-")
        while type(event := self._next()) is not SequenceEndEvent:
            item = self._node(event, depth, indent, flow)
            sequence.items.append(item)
            sequence.value.append(item.value)
            sequence.end = _end(event, item)
            if self._nodes > rules.MAX_NODES:
                raise _too_large(event)
        if flow:
            sequence.end = event.end_mark.index
        return sequence

    def _anchored(self, event: Event, depth: int, indent: int, flow: bool) -> Node:
        nodes, characters, deepest = self._nodes, self._aliased_characters, self._deepest
        self._anchors[event.anchor], self._deepest = None, depth
        self._uses[event.anchor] = 0
        if type(event) is ScalarEvent:
            node = self._scalar(event, indent, flow)
        else:
            node = self._collection(event, depth + 1, indent, flow)
        size = node.end - node.start + self._aliased_characters - characters
        height = self._deepest - depth
        self._anchors[event.anchor] = _Anchor(node, self._nodes - nodes, size, height)
        self._deepest = max(deepest, self._deepest)
        return node

    def _alias(self, event: Event, depth: int) -> Node:
        span = event.start_mark.index, event.end_mark.index
        anchor = self._anchors.get(event.anchor)
        if anchor is None:
            self._nodes += 1
            self._dangling(event.anchor, span)
            return Broken(*span)
        self._nodes += anchor.nodes
        self._aliased_characters += anchor.characters
        self._aliased_nodes += anchor.nodes
        characters = len(self.source.text) + self._aliased_characters
        if characters > rules.MAX_CHARACTERS or self._aliased_nodes > rules.MAX_ALIASED_NODES:
            raise _repeats_too_much(span)
        self._reach(depth + anchor.height, event)
        self.aliased.add(anchor.node.span)
        self._uses[event.anchor] += 1
        if self._uses[event.anchor] == rules.MOST_ALIAS_USES + 1:
            message = f"{quote(self.source[span])} is used more than {rules.MOST_ALIAS_USES} times"
            self._report(rules.OVERUSED_ALIAS.at(span, message, "define the anchor again here"))
        return anchor.node

    def _reach(self, depth: int, event: Event) -> None:
        self._deepest = max(self._deepest, depth)
        if depth > rules.MAX_DEPTH:
            span = event.start_mark.index, event.end_mark.index
            message = f"values are nested more than {rules.MAX_DEPTH} deep"
            raise rules.UnreadableError(rules.INPUT_LIMIT.at(span, message, "flatten the data"))

    def _dangling(self, name: str, span: Span) -> None:
        alias = quote(self.source[span])
        if len(self.diagnostics) >= _MOST_FAULTS:
            return
        if name in self._anchors:
            message = f"{alias} stands inside the value that it names, and JSON cannot be circular"
            self._report(rules.INVALID_ALIAS.at(span, message, "write the value out"))
        elif not any(f"&{name}" in self.source[region] for region in self._blanked):
            advice = did_you_mean(suggest(name, self._anchors), "if this is text, put it in quotes")
            self._report(rules.INVALID_ALIAS.at(span, f"{alias} names no anchor above it", advice))

    def _refuse_key(self, key: Node) -> None:
        if not isinstance(key, Broken):
            advice = 'for an expression write `"${…}"`; for text, put the value in quotes'
            message = "YAML reads this as a mapping or list used as a key, but keys are text"
            self._report(rules.YAML_SYNTAX.at(key.span, message, advice))

    def _duplicate(self, key: Scalar, name: str, first: Scalar) -> None:
        self._report(
            rules.DUPLICATE_KEY.at(
                key.span,
                f"{quote(name)} is already a key of this mapping",
                "remove one, or put `- ` before this one if it starts a new list entry",
                related=[Related(first.span, "first given here")],
            )
        )

    def _report(self, diagnostic: Diagnostic) -> None:
        if len(self.diagnostics) < _MOST_FAULTS:
            self.diagnostics.append(diagnostic)


def _end(event: Event, node: Node) -> int:
    """An alias ends where it is written, not where its anchor's value does."""
    return int(event.end_mark.index) if type(event) is AliasEvent else node.end


def _too_large(event: Event) -> rules.UnreadableError:
    span = event.start_mark.index, event.end_mark.index
    message = f"the file holds more than {rules.MAX_NODES:,} keys and values"
    return rules.UnreadableError(rules.INPUT_LIMIT.at(span, message, "split the file"))


def _repeats_too_much(alias: Span) -> rules.UnreadableError:
    message = (
        f"the aliases of this file repeat more than {rules.MAX_ALIASED_NODES:,} keys and values,"
        f" or expand it past {rules.MAX_CHARACTERS >> 20} MiB"
    )
    return rules.UnreadableError(rules.INPUT_LIMIT.at(alias, message, "split the file"))
