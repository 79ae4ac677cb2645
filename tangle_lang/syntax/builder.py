"""Builds nodes from parser events, and finds the faults that a parser lets pass."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ruamel.yaml.events import DocumentStartEvent

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Source, Span
from tangle_lang.base.values import KIND_OF, as_text
from tangle_lang.base.wording import did_you_mean, quote, suggest
from tangle_lang.diagnostics import limits
from tangle_lang.diagnostics.findings import Diagnostic, Related
from tangle_lang.syntax import rules
from tangle_lang.syntax.events import Draft, Mark, ParseEvent, plain_words
from tangle_lang.syntax.masking import BROKEN, unfold_first_line, unmask
from tangle_lang.syntax.nodes import Broken, Mapping, Node, Scalar, Sequence
from tangle_lang.syntax.scalars import resolve
from tangle_lang.syntax.strictness import bare_dash, check_continuation

_PROPERTIES = lazy_pattern(r"(?:[&!][^\s,\[\]{}]*(?:\s+#.*|\s)*)*", re.ASCII)
_STRIPPING = lazy_pattern(r"^[^#]*[|>]\d?-")
_CORE_TAG = "tag:yaml.org,2002:"
_TAGGED_KINDS = {"int": "number", "float": "number", "bool": "boolean", "null": "null"}
_MOST_FAULTS = 100
_MOST_WORDS = 20_000
_LONGEST_WORD = 64


class _Anchor(NamedTuple):
    """An anchored node, with the size and depth that each alias of it adds."""

    node: Node
    nodes: int
    characters: int
    height: int


class Builder:
    """The reader of one document's events.

    `blanked` holds the spans that were left out after syntax errors.
    """

    def __init__(self, source: Source, events: Iterator[ParseEvent], blanked: list[Span]) -> None:
        self.source = source
        self.diagnostics: list[Diagnostic] = []
        self.numbers: list[Scalar] = []
        self.aliased: set[Span] = set()
        self.aliases: dict[tuple[Node, str | int], Span] = {}
        # A node has at most two events, so this cuts short only a file that is past the limit.
        self._events = islice(events, 2 * limits.MAX_NODES + 5)
        self._blanked = blanked
        self._anchors: dict[str, _Anchor | None] = {}  # None while its value is being read
        self._uses: dict[str, int] = {}
        self._nodes = 0
        self._aliased_nodes = 0
        self._aliased_characters = 0
        self._deepest = 0

    def document(self) -> Node | None:
        """Read the first document, and return its root, or None if the text is empty."""
        next(self._events)  # The stream starts.
        opening = next(self._events)
        if not isinstance(opening, DocumentStartEvent):
            return None
        if opening.version == (1, 1):
            message = "`%YAML 1.1` would make `on` a boolean"
            directive = self.source.line_at(opening.start_mark.index)
            self._report(rules.YAML_SYNTAX.at(directive, message, "remove it"))
        try:
            first = next(self._events)
            root = first if type(first) is Scalar else self._finish(first, 0, -1, False)
            next(self._events)  # The document ends.
            second = next(self._events)
        except StopIteration:
            raise _too_large(0) from None
        if isinstance(second, DocumentStartEvent):
            span = second.start_mark.index, second.end_mark.index
            advice = "remove the `---`, or move what follows it to a file of its own"
            self._report(rules.MULTIPLE_DOCUMENTS.at(span, "a file holds one document", advice))
        return root

    def _finish(self, draft: Draft, depth: int, indent: int, flow: bool) -> Node:
        """Turn a draft into a finished node, reading all that it contains.

        `indent` is the column of the block mapping or list that holds the node.
        """
        node, anchor, detail = draft
        if anchor is not None:
            if type(node) is Broken:
                return self._alias(anchor, node.span, depth)
            return self._anchored(anchor, draft, depth, indent, flow)
        if type(node) is Scalar:
            return self._scalar(node, detail, indent, flow, has_properties=detail is not None)
        if depth >= self._deepest:
            self._reach(depth + 1, (node.start, detail.index))
        if type(node) is Mapping:
            node = self._mapping(node, detail.column, depth + 1)
        elif type(node) is Sequence:
            self._sequence(node, detail, depth + 1)
        if self._nodes > limits.MAX_NODES:
            raise _too_large(node.start)
        if node.flow and not flow and "\n" in self.source.text[node.start : node.end]:
            check_continuation(self.source, node, indent)
        return node

    def _scalar(
        self, scalar: Scalar, tag: str | None, indent: int, flow: bool, has_properties: bool
    ) -> Node:
        """Finish a scalar: unmask its text, correct its span and resolve its value."""
        text, style = scalar.value, scalar.style
        scalar.flow = flow
        if is_masked := not text.isascii():
            if text == BROKEN:
                regions = (span for span in self._blanked if span[0] <= scalar.start < span[1])
                return Broken(*next(regions, (0, 0)))
            text = unfold_first_line(text, self.source[scalar.span]) if style == ">" else text
            scalar.value = text = unmask(text, style)
        if style == "|" or style == ">":
            written = self.source.text[scalar.start : scalar.end]
            scalar.end = scalar.start + len(written.rstrip(" \t\r\n"))
            if (
                text.endswith(" ")
                and not text.isspace()
                and not _STRIPPING.search(written.partition("\n")[0])
            ):
                scalar.value = text = f"{text}\n"  # The file ends in a line of spaces alone.
        elif style and not flow:
            check_continuation(self.source, scalar, indent)
        if has_properties:
            self._apply_properties(scalar, tag)
        elif not style:
            scalar.value = value = resolve(text)
            if value is not text:
                self.numbers += [scalar] if KIND_OF[type(value)] == "number" else []
            elif text == "-":
                if flow and self.source.text[scalar.end] in ",]}":
                    self._report(bare_dash(scalar))
            elif not is_masked and len(text) < _LONGEST_WORD and len(plain_words) < _MOST_WORDS:
                plain_words.add(text)
        return scalar

    def _apply_properties(self, scalar: Scalar, tag: str | None) -> None:
        """Move a scalar's start past its anchor and tag, and give it the value of that tag."""
        text, opening = scalar.value, scalar.start
        properties = _PROPERTIES.match(self.source.text, opening, scalar.end)
        scalar.start = properties.end() if properties else opening
        if tag is None:
            scalar.value = text if scalar.style else resolve(text)
            return
        if _TAGGED_KINDS.get(tag.removeprefix(_CORE_TAG)) == KIND_OF[type(resolve(text))]:
            scalar.value = resolve(text)
        if not tag.startswith(_CORE_TAG) and tag != "!":
            written = self.source.text[opening : scalar.start].rstrip()
            message = f"YAML reads {quote(written)} as a tag and leaves it out of the value"
            where = opening, opening + len(written)
            self._report(rules.YAML_TAG.at(where, message, "put the value in quotes"))

    def _mapping(self, mapping: Mapping, indent: int, depth: int) -> Node:
        """Read a mapping's entries up to its end. One with an unusable key becomes `Broken`."""
        keys, entries, values = mapping.keys, mapping.entries, mapping.value
        events, flow, is_readable = self._events, mapping.flow, True
        while type(key := next(events)) is not int:
            if type(key) is Scalar:
                key.flow, name = flow, key.value
            else:
                key = self._finish(key, depth, indent, flow)
                name = as_text(key.value) if type(key) is Scalar else None
            value = last = next(events)
            if type(value) is Scalar:
                value.flow = flow
            else:
                value = self._finish(last, depth, indent, flow)
                if self.aliased and name is not None:
                    self._note_alias(mapping, name, last)
            if name is None:
                self._refuse_key(key)
                is_readable = False
            elif name in keys:
                self._duplicate(key, name, keys[name])
            else:
                keys[name], entries[name], values[name] = key, value, value.value
        self._nodes += 2 * len(keys)
        mapping.end = key if flow else _end(last, value)
        return mapping if is_readable else Broken(*mapping.span)

    def _sequence(self, sequence: Sequence, dash: Mark, depth: int) -> None:
        """Read a list's items up to its end."""
        # The opening ends before the first `-`, unless that `-` is level with its key.
        indent = dash.column - (self.source.text[dash.index - 1 : dash.index] == "-")
        events, flow = self._events, sequence.flow
        while type(event := next(events)) is not int:
            if type(event) is Scalar:
                event.flow = flow
                item: Node = event
            else:
                item = self._finish(event, depth, indent, flow)
                if self.aliased:
                    self._note_alias(sequence, len(sequence.items), event)
            sequence.items.append(item)
            sequence.value.append(item.value)
            sequence.end = _end(event, item)
        self._nodes += len(sequence.items)
        if flow:
            sequence.end = event

    def _note_alias(self, owner: Node, key: str | int, draft: Draft) -> None:
        """Record where an entry is written, if it is an alias."""
        if type(draft[0]) is Broken:
            self.aliases[owner, key] = draft[0].span

    def _anchored(self, anchor: str, draft: Draft, depth: int, indent: int, flow: bool) -> Node:
        """Finish a node that has an anchor, and record it for later aliases."""
        nodes, characters, deepest = self._nodes, self._aliased_characters, self._deepest
        self._anchors[anchor], self._uses[anchor], self._deepest = None, 0, depth
        node, _, detail = draft
        if type(node) is Scalar:
            node = self._scalar(node, detail, indent, flow, has_properties=True)
        else:
            node = self._finish((node, None, detail), depth, indent, flow)
        size = node.end - node.start + self._aliased_characters - characters
        if not self._anchors[anchor]:  # An anchor of the same name inside it is the later one.
            self._anchors[anchor] = _Anchor(node, self._nodes - nodes, size, self._deepest - depth)
        self._deepest = max(deepest, self._deepest)
        return node

    def _alias(self, name: str, span: Span, depth: int) -> Node:
        """Return the node that an alias names, and count it against the limits."""
        anchor = self._anchors.get(name)
        if anchor is None:
            self._dangling(name, span)
            return Broken(*span)
        self._nodes += anchor.nodes
        self._aliased_characters += anchor.characters
        self._aliased_nodes += anchor.nodes
        characters = len(self.source.text) + self._aliased_characters
        if characters > limits.MAX_CHARACTERS or self._aliased_nodes > limits.MAX_ALIASED_NODES:
            raise _repeats_too_much(span)
        self._reach(depth + anchor.height, span)
        self.aliased.add(anchor.node.span)
        self._uses[name] += 1
        if self._uses[name] == rules.MOST_ALIAS_USES + 1:
            message = f"{quote(self.source[span])} is used more than {rules.MOST_ALIAS_USES} times"
            self._report(rules.OVERUSED_ALIAS.at(span, message, "define the anchor again here"))
        return anchor.node

    def _reach(self, depth: int, span: Span) -> None:
        """Record a depth of nesting, and raise if it is past the limit."""
        self._deepest = max(self._deepest, depth)
        if depth > limits.MAX_DEPTH:
            message = f"lists and mappings are nested more than {limits.MAX_DEPTH} deep"
            raise rules.UnreadableError(limits.INPUT_LIMIT.at(span, message, "flatten the data"))

    def _dangling(self, name: str, span: Span) -> None:
        """Report an alias that names no anchor, or stands inside its own."""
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
        """Report a key that is a mapping or a list."""
        if not isinstance(key, Broken):
            advice = 'for an expression write `"${…}"`; for text, put the value in quotes'
            message = "YAML reads this as a mapping or list used as a key, but keys are text"
            self._report(rules.YAML_SYNTAX.at(key.span, message, advice))

    def _duplicate(self, key: Scalar, name: str, first: Scalar) -> None:
        """Report a key that its mapping already has."""
        self._report(
            rules.DUPLICATE_KEY.at(
                key.span,
                f"{quote(name)} is already a key of this mapping",
                "remove one, or put `- ` before this one if it starts a new list entry",
                related=[Related(first.span, "first given here")],
            )
        )

    def _report(self, diagnostic: Diagnostic) -> None:
        """Record a diagnostic, unless the limit on their number is reached."""
        if len(self.diagnostics) < _MOST_FAULTS:
            self.diagnostics.append(diagnostic)


def _end(event: ParseEvent, node: Node) -> int:
    """Return where an entry ends in the text: for an alias, at the alias itself."""
    return int(event[0].end) if event is not node and type(event[0]) is Broken else node.end


def _too_large(at: int) -> rules.UnreadableError:
    """Make the error for a file with too many keys and values."""
    message = f"the file holds more than {limits.MAX_NODES:,} keys and values"
    return rules.UnreadableError(limits.INPUT_LIMIT.at((at, at), message, "split the file"))


def _repeats_too_much(alias: Span) -> rules.UnreadableError:
    """Make the error for aliases that expand past the limits."""
    message = (
        f"the aliases of this file repeat more than {limits.MAX_ALIASED_NODES:,} keys and values,"
        f" or expand it past {limits.MAX_CHARACTERS >> 20} MiB"
    )
    return rules.UnreadableError(limits.INPUT_LIMIT.at(alias, message, "split the file"))
