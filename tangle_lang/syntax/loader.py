"""Reads a YAML file into a `Document`. It never raises on what the file holds."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ruamel.yaml.error import MarkedYAMLError

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import MAX_LINES, KeyPath, Source, Span
from tangle_lang.diagnostics import limits
from tangle_lang.diagnostics.findings import Diagnostic, Edit, Fix
from tangle_lang.syntax import comments, rules
from tangle_lang.syntax.builder import Builder
from tangle_lang.syntax.masking import mask
from tangle_lang.syntax.nodes import Broken, Node, Scalar, locate
from tangle_lang.syntax.stream import Stream
from tangle_lang.syntax.strictness import tight_comments

_LONE_RETURN = lazy_pattern(r"\r(?!\n)")
_NO_BREAK_INDENT = lazy_pattern(r"^(?:\xa0[ \xa0]+| \xa0(?:[ \xa0]+|(?=[\w.]+:|- )))", re.MULTILINE)
_LONE_SURROGATE = lazy_pattern("[\ud800-\udfff]")
_MOST_RECOVERIES = 20
_RECOVERY_BUDGET = 1_000_000  # characters, over all attempts


class Document(NamedTuple):
    """A YAML file as nodes, with its syntax errors."""

    source: Source
    root: Node
    """`Broken` when nothing could be read, and a null scalar when the file is empty."""
    diagnostics: list[Diagnostic]
    blanked: list[Span]
    """What was left out after syntax errors. Each is a `Broken` node in the tree."""
    numbers: list[Scalar]
    """The unquoted keys and values that were read as numbers."""
    aliased: Sequence[Span] = ()
    """The outermost values that an alias repeats, in the order of the text."""

    aliases: Mapping[tuple[Node, str | int], Span] = {}
    """Where each alias is written, by the collection and the key that hold it."""

    def path_at(self, offset: int) -> KeyPath:
        """Return the key path of the innermost node at an offset."""
        return locate(self.root, offset)[0]

    def can_hold_comment(self, offset: int) -> bool:
        """Tell whether a `#` at an offset would start a comment."""
        return comments.is_outside_values(self.source, self.root, offset)

    def subject_of_comment(self, offset: int) -> Span:
        """Return the span that the comment at an offset is about."""
        return comments.subject_of(self.source, self.root, offset)

    def alias_on(self, path: KeyPath) -> Span | None:
        """Return the first alias that a path goes through."""
        node: Node | None = self.root
        for key in path:
            if node and (alias := self.aliases.get((node, key))):
                return alias
            node = node and node.get(key)
        return None

    def is_aliased(self, span: Span) -> bool:
        """Tell whether a change here would also change the value at some alias."""
        before = bisect_right(self.aliased, span[1], key=lambda value: value[0])
        return before > 0 and span[0] <= self.aliased[before - 1][1]


def load(source: Source) -> Document:
    """Parse a YAML file, leaving out each step that has a syntax error and reading on."""
    if refusal := _refusal(source):
        return _unread(source, [refusal])
    # npm `yaml` ends the last line of a block scalar even where the file does not.
    masked = mask(source.text + "\n" if source.text.rpartition("\n")[2].strip(" ") else source.text)
    faults: list[Diagnostic] = []
    blanked: list[Span] = []
    while True:
        try:
            document = _read(source, masked, blanked)
        except rules.UnreadableError as error:
            fault = error.diagnostic
        else:
            document.diagnostics.extend(faults)
            return document
        from tangle_lang.syntax.recovery import blank_out, region_around

        region = region_around(source.text, fault.span[0])
        if region not in blanked:
            faults.append(fault)
        if region is None or region in blanked or not _worth_recovering(source, faults):
            return _unread(source, faults)
        blanked.append(region)
        masked = blank_out(masked, region)


def _read(source: Source, masked: str, blanked: list[Span]) -> Document:
    """Parse masked text once, or raise `UnreadableError` at its first syntax error."""
    stream = Stream(masked)
    while True:
        try:
            builder = Builder(source, stream.events(), blanked)
            root = builder.document() or Scalar(0, 0, None, "", False)
            break
        except MarkedYAMLError as error:
            if not stream.repair(error):
                from tangle_lang.syntax.errors import explain

                raise rules.UnreadableError(explain(error, source, stream)) from None
    faults = builder.diagnostics
    if "#" in source.text:
        found = tight_comments(source, root)
        faults += (each for each in found if not any(a <= each.span[0] <= b for a, b in blanked))
    aliased = _outermost(builder.aliased)
    return Document(source, root, faults, blanked, builder.numbers, aliased, builder.aliases)


def _outermost(spans: Iterable[Span]) -> list[Span]:
    """Sort spans, and drop those that lie inside an earlier one."""
    kept: list[Span] = []
    for span in sorted(spans):
        if not kept or span[1] > kept[-1][1]:
            kept.append(span)
    return kept


def _worth_recovering(source: Source, faults: list[Diagnostic]) -> bool:
    """Tell whether to parse again after a syntax error, within the budget."""
    last = faults[-1]
    spans_the_file = last.code == limits.INPUT_LIMIT.code or (last.fix and len(last.fix.edits) > 1)
    affordable = len(faults) <= min(_MOST_RECOVERIES, _RECOVERY_BUDGET // len(source.text))
    return affordable and not spans_the_file


def _refusal(source: Source) -> Diagnostic | None:
    """Report a file that is too large, or whose characters rule out parsing it."""
    text = source.text
    if len(text) > limits.MAX_CHARACTERS:
        message = f"the file is larger than the limit of {limits.MAX_CHARACTERS >> 20} MiB"
        return limits.INPUT_LIMIT.at((0, 0), message, "split the file")
    if len(text) > MAX_LINES and text.count("\n") > MAX_LINES:
        message = f"the file has more than {MAX_LINES:,} lines"
        return limits.INPUT_LIMIT.at((0, 0), message, "split the file")
    if (at := text.find("\0")) >= 0:
        message = "the file holds a NUL character, so it is binary or UTF-16"
        return rules.YAML_SYNTAX.at((at, at + 1), message, "save it as UTF-8")
    if "\r" in text and (found := _LONE_RETURN.search(text)):
        message = "this line ends in a carriage return alone, which the platform does not split at"
        return rules.YAML_SYNTAX.at(found.span(), message, "save the file with LF or CRLF")
    if text.isascii():
        return None
    if found := _NO_BREAK_INDENT.search(text):
        edits = (Edit(each.span(), " " * len(each[0])) for each in _NO_BREAK_INDENT.finditer(text))
        fix = Fix("Indent with spaces", tuple(edits), safe=True)
        message = "this line is indented with no-break spaces, which YAML reads as text"
        return rules.YAML_SYNTAX.at(found.span(), message, "indent with plain spaces", fix)
    if found := _LONE_SURROGATE.search(text):
        return rules.YAML_SYNTAX.at(found.span(), "this is half of a character", "remove it")
    return None


def _unread(source: Source, faults: list[Diagnostic]) -> Document:
    """Return the document of a file of which nothing could be read."""
    whole = (0, len(source.text))
    return Document(source, Broken(*whole), faults, [whole], [])
