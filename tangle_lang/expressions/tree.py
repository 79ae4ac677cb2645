"""Parsed expressions. Spans count from the start of the expression and never affect equality."""

import json

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Span
from tangle_lang.base.values import Json, compact_json

Segment = str | int | None
"""A key, an index, or None for the projection `[]`."""

_NAME = lazy_pattern(r"(?:[^\W\d]|\$)[\w$]*")


class _Node:
    """Nodes that are written alike are equal, wherever they stand."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and repr(other) == repr(self)

    def __hash__(self) -> int:
        return hash(repr(self))


class Path(_Node):
    """A root and the keys below it, such as `steps.draft.text`."""

    __slots__ = ("root", "segments", "spans")

    def __init__(
        self, root: str, segments: tuple[Segment, ...], spans: tuple[Span, ...] = ()
    ) -> None:
        self.root = root
        self.segments = segments
        self.spans = spans
        """Where the root and then each segment stand, with their dots or brackets."""

    def __eq__(self, other: object) -> bool:
        """Compare by root and segments, which is quicker than by `repr`."""
        return type(other) is Path and (self.root, self.segments) == (other.root, other.segments)

    def __hash__(self) -> int:
        return hash((self.root, self.segments))

    @property
    def span(self) -> Span:
        """Return the offsets from the start of the path's root to the end of its last segment."""
        return self.spans[0][0], self.spans[-1][1]

    def prefix(self, count: int) -> str:
        """Return the root and the first `count` segments, as they are written."""
        return self.root + "".join(map(accessor, self.segments[:count]))

    def __repr__(self) -> str:
        return self.prefix(len(self.segments))


class Literal(_Node):
    """A constant argument of a function."""

    __slots__ = ("span", "value")

    def __init__(self, value: Json, span: Span = (0, 0)) -> None:
        self.value = value
        self.span = span

    def __repr__(self) -> str:
        return compact_json(self.value)


class Call(_Node):
    """A function with its arguments."""

    __slots__ = ("arguments", "name", "span")

    def __init__(
        self, name: str, arguments: "tuple[Path | Literal | Call, ...]", span: Span = (0, 0)
    ) -> None:
        self.name = name
        self.arguments = arguments
        self.span = span
        """Where the name stands."""

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.arguments))})"


Expression = Path | Call


def dotted_path(text: str, start: int = 0) -> Path:
    """Make a path from names that are joined by dots, in text that begins at `start`."""
    root, *names = text.split(".")
    spans = [(start, end := start + len(root))]
    for name in names:
        spans.append((end, end := end + len(name) + 1))
    return Path(root, tuple(names), tuple(spans))


def accessor(segment: Segment) -> str:
    """Spell a segment as it is written after a path: `.text`, `["my-id"]`, `[0]` or `[]`."""
    if isinstance(segment, str):
        is_name = _NAME.fullmatch(segment)
        return f".{segment}" if is_name else f"[{json.dumps(segment, ensure_ascii=False)}]"
    return "[]" if segment is None else f"[{segment}]"


def paths_in(expression: Expression) -> list[Path]:
    """List the paths that an expression reads."""
    if isinstance(expression, Path):
        return [expression]
    return [argument for argument in expression.arguments if isinstance(argument, Path)]
