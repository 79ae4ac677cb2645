"""What reporting needs to know of a document, which a higher layer reads."""

from typing import Protocol

from tangle_lang.base.source import KeyPath, Source, Span


class Layout(Protocol):
    @property
    def source(self) -> Source:
        """Return the document's source text."""

    def path_at(self, offset: int) -> KeyPath:
        """Return the path of keys to the node at an offset."""

    def can_hold_comment(self, offset: int) -> bool:
        """Tell whether a `#` at this offset would start a comment, and not be part of a string."""

    def subject_of_comment(self, offset: int) -> Span:
        """Return the part of the text that the comment at this offset is about."""

    def alias_on(self, path: KeyPath) -> Span | None:
        """Return the first alias that a path goes through."""

    def is_aliased(self, span: Span) -> bool:
        """Tell whether a change here would also change the value at some alias."""
