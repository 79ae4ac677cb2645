"""Between offsets and plain records on one side, and the protocol's types on the other."""

from collections.abc import Iterable

from lsprotocol import types as lsp

from tangle_lang.diagnostics import Diagnostic, Edit
from tangle_lang.source import Source, Span

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_SEVERITIES = {
    "error": lsp.DiagnosticSeverity.Error,
    "warning": lsp.DiagnosticSeverity.Warning,
    "hint": lsp.DiagnosticSeverity.Hint,
}


class Converter:
    """For one version of one document. A BOM that the client sent takes a column of its own."""

    def __init__(self, uri: str, source: Source, encoding: str) -> None:
        self.uri = uri
        self._source = source
        self._codec, self._unit = _CODECS[encoding]

    def offset(self, position: lsp.Position) -> int:
        """A position past the end of its line, or of the text, means that end."""
        if position.line >= len(self._source.line_starts):
            return len(self._source.text)
        start, end = self._source.line_span(position.line + 1)
        column = max(0, position.character - self._margin(position.line))
        low, high = start, min(end, start + column)
        while low < high:  # a character is at least one unit wide
            middle = (low + high + 1) // 2
            fits = self._width(self._source[start, middle]) <= column
            low, high = (middle, high) if fits else (low, middle - 1)
        return low

    def span(self, range_: lsp.Range) -> Span:
        return self.offset(range_.start), self.offset(range_.end)

    def position(self, offset: int) -> lsp.Position:
        return lsp.Position(*self._line_and_column(offset))

    def range(self, span: Span) -> lsp.Range:
        return lsp.Range(self.position(span[0]), self.position(span[1]))

    def location(self, span: Span) -> lsp.Location:
        return lsp.Location(self.uri, self.range(span))

    def workspace_edit(self, edits: Iterable[Edit]) -> lsp.WorkspaceEdit:
        changes = [lsp.TextEdit(self.range(span), text) for span, text in edits]
        return lsp.WorkspaceEdit(changes={self.uri: changes})

    def diagnostic(self, found: Diagnostic) -> lsp.Diagnostic:
        related = [
            lsp.DiagnosticRelatedInformation(self.location(span), message)
            for span, message in found.related
        ]
        return lsp.Diagnostic(
            self.range(found.span),
            f"{found.message}\nhelp: {found.help}" if found.help else found.message,
            _SEVERITIES[found.severity],
            found.code,
            source="tangle-lang",
            related_information=related or None,
        )

    def _line_and_column(self, offset: int) -> tuple[int, int]:
        line, column = self._source.position(offset)
        before = self._source[offset - column + 1, offset]
        return line - 1, self._margin(line - 1) + self._width(before)

    def _margin(self, line: int) -> int:
        return 0 if line else self._width(self._source.bom)

    def _width(self, text: str) -> int:
        if text.isascii():
            return len(text)
        return len(text.encode(self._codec, "surrogatepass")) // self._unit
