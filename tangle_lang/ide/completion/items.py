"""The records that completion gives."""

from typing import Literal, NamedTuple

from tangle_lang.base.source import Span

CompletionKind = Literal["key", "value", "step", "root", "field", "function", "skeleton"]


class Completion(NamedTuple):
    label: str
    kind: CompletionKind
    span: Span
    """What it replaces. It is on one line, and holds the cursor."""
    text: str | None
    """This is None when the item is of use only as a snippet."""
    detail: str = ""
    doc: str = ""
    """This is Markdown."""
    snippet: str | None = None
    """The text with tab stops. Its later lines are indented relative to the cursor's line."""
    match: str | None = None
    """What the typed part of `span` is matched against, if not the label."""
    opens_block: bool = False
    """Whether it leaves the cursor where there is more to choose, so that completion may go on."""
    rewrites_rest: bool = False
    """Whether the text repeats what `span` holds past the cursor, which must then be replaced."""


class Name(NamedTuple):
    """A key or a value that a workflow decides, and not the language."""

    value: str
    detail: str = ""
    doc: str = ""
    opening: str | None = None
    """For a key that holds a block, how the first line below it starts."""


class Completions(NamedTuple):
    items: list[Completion]
    """The likeliest comes first."""
    is_partial: bool = False
    """Whether typing on may bring others."""
