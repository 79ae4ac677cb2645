"""Places in a file: spans of characters, lines and columns, and paths through a document."""

from bisect import bisect_right
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from tangle_lang.base.patterns import lazy_pattern

Span = tuple[int, int]
"""Start and exclusive end, in code points from the start of `Source.text`."""

KeyPath = tuple[str | int, ...]
"""The keys and list indices that lead from the top of a document to one of its nodes."""

MAX_LINES = 1_000_000
"""A longer file is refused, and its further lines are never indexed."""

BOM = "\ufeff"
_LINE_BREAK = lazy_pattern(r"\r\n?|\n")


class Position(NamedTuple):
    """A line and a column. Both count from 1, and the column counts code points."""

    line: int
    column: int


class Source:
    """The text of one file. A leading BOM is set aside, so that it takes no column."""

    def __init__(self, text: str, name: str = "<text>") -> None:
        self.name = name
        self.text = text.removeprefix(BOM)
        self.bom = BOM if text.startswith(BOM) else ""

    @cached_property
    def line_starts(self) -> list[int]:
        """Return the offset at which each line starts."""
        breaks = islice(_LINE_BREAK.finditer(self.text), MAX_LINES)
        return [0, *(found.end() for found in breaks)]

    @cached_property
    def newline(self) -> str:
        """Return the line break that text inserted into this file should use."""
        found = _LINE_BREAK.search(self.text)
        return found[0] if found else "\n"

    def position(self, offset: int) -> Position:
        """Convert an offset to a line and column, both counted from 1."""
        line = bisect_right(self.line_starts, offset)
        return Position(line, offset - self.line_starts[line - 1] + 1)

    def line_span(self, line: int) -> Span:
        """Return the span of a line, counted from 1, without its line break."""
        start = self.line_starts[line - 1]
        if line == len(self.line_starts):
            return start, len(self.text)
        following = self.line_starts[line]
        return start, following - (2 if self.text.endswith("\r\n", start, following) else 1)

    def line_at(self, offset: int) -> Span:
        """Return the span of the line that holds an offset."""
        return self.line_span(self.position(offset).line)

    def __getitem__(self, span: Span) -> str:
        return self.text[span[0] : span[1]]


def spans_touch(one: Span, other: Span) -> bool:
    """Tell whether two spans overlap, or one ends where the other starts."""
    return one[0] <= other[1] and other[0] <= one[1]


def dotted(path: KeyPath) -> str:
    """Join a path with dots, as the platform writes it: `do.0.agent.run.prompt`."""
    return ".".join(map(str, path))
