"""Parsed expressions. Spans count from the start of the expression and never affect equality."""

import json
import re
from dataclasses import dataclass, field

from tangle_lang.base.source import Span
from tangle_lang.base.values import Json, compact_json

Segment = str | int | None
"""A key, an index, or None for the projection `[]`."""

_NAME = re.compile(r"(?:[^\W\d]|\$)[\w$]*")


@dataclass(slots=True, repr=False)
class Path:
    root: str
    segments: tuple[Segment, ...]
    spans: tuple[Span, ...] = field(default=(), compare=False)
    """Of the root and then of each segment, with its dot or brackets."""

    @property
    def span(self) -> Span:
        return self.spans[0][0], self.spans[-1][1]

    def prefix(self, count: int) -> str:
        """The root and the first `count` segments, as they are written."""
        return self.root + "".join(map(accessor, self.segments[:count]))

    def __repr__(self) -> str:
        return self.prefix(len(self.segments))


@dataclass(slots=True, repr=False)
class Literal:
    value: Json
    span: Span = field(default=(0, 0), compare=False)

    def __repr__(self) -> str:
        return compact_json(self.value)


@dataclass(slots=True, repr=False)
class Call:
    name: str
    arguments: "tuple[Path | Literal | Call, ...]"
    span: Span = field(default=(0, 0), compare=False)
    """Of the name."""

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.arguments))})"


Expression = Path | Call


def accessor(segment: Segment) -> str:
    """A segment as it is written after a path: `.text`, `["my-id"]`, `[0]` or `[]`."""
    if isinstance(segment, str):
        is_name = _NAME.fullmatch(segment)
        return f".{segment}" if is_name else f"[{json.dumps(segment, ensure_ascii=False)}]"
    return "[]" if segment is None else f"[{segment}]"


def paths_in(expression: Expression) -> list[Path]:
    if isinstance(expression, Path):
        return [expression]
    return [argument for argument in expression.arguments if isinstance(argument, Path)]
