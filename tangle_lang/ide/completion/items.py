"""What completion gives."""

from typing import Literal, NamedTuple

from tangle_lang.base.source import Span

CompletionKind = Literal["key", "value", "step", "root", "field", "function", "skeleton"]


class Completion(NamedTuple):
    label: str
    kind: CompletionKind
    span: Span
    """What it replaces. It is on one line, and holds the cursor."""
    text: str | None
    """None when it is of use only as a snippet."""
    detail: str = ""
    doc: str = ""
    """Markdown."""
    snippet: str | None = None
    """With tab stops. Its later lines are indented relative to the cursor's line."""
    match: str | None = None
    """What the typed part of `span` is matched against, if not the label."""


class Completions(NamedTuple):
    items: list[Completion]
    """The likeliest first."""
    is_partial: bool = False
    """Whether typing on may bring others."""
