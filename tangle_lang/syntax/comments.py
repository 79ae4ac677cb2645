"""Where comments stand in a document, and which part of it each one is about."""

from collections.abc import Iterator

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Source, Span
from tangle_lang.syntax.nodes import Mapping, Node, Scalar, children_within, locate

_NEXT_CONTENT = lazy_pattern(r"(?:\s|#.*)*+")
_LONGEST_GAP = 10_000  # of other comments, between one and the node that it is about


def is_outside_values(source: Source, root: Node, offset: int) -> bool:
    """Tell whether a `#` at this offset would start a comment, and not be part of a string."""
    _, node = locate(root, offset)
    if not isinstance(node, Scalar) or not node.start < offset < node.end:
        return True
    return node.style in ("|", ">") and source.text.find("\n", node.start, offset) < 0


def subject_of(source: Source, root: Node, comment: int) -> Span:
    """Return the span that a comment is about: its own line, or else the next one.

    The span takes in the whole of each value on that line.
    """
    line = source.line_at(comment)
    is_trailing = bool(source[line[0], comment].strip())
    if not is_trailing:
        following = _NEXT_CONTENT.match(source.text, comment, comment + _LONGEST_GAP)
        line = source.line_at(following.end() if following else comment)
    spans = [line, *_entries_on(root, line, is_trailing)]
    return min(start for start, _ in spans), max(end for _, end in spans)


def _entries_on(node: Node, line: Span, is_trailing: bool) -> Iterator[Span]:
    """Yield the span of each entry that a comment on a line is about."""
    for name, child in children_within(node, line):
        key = node.keys[str(name)].start if isinstance(node, Mapping) else None
        start = child.start if key is None else key
        is_one_value = isinstance(child, Scalar) or child.flow
        # After `- id: a`, a comment is about that line, and not about the whole list entry.
        opens_here = line[0] <= start <= line[1] and (
            key is not None or is_one_value or not is_trailing
        )
        # A formatter may move a value below its key, and leave a comment at either end of it.
        ends = (child.start, child.end) if is_trailing else (child.start,)
        if opens_here or (is_one_value and any(line[0] <= end <= line[1] for end in ends)):
            yield start, child.end
        elif start <= line[1] and line[0] <= child.end:
            yield from _entries_on(child, line, is_trailing)
