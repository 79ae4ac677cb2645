"""Converts between our offsets and plain records, and the protocol's types."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import get_args

from lsprotocol import types as lsp

from tangle_lang.base.source import Source, Span
from tangle_lang.diagnostics.findings import Diagnostic, Edit
from tangle_lang.ide.actions import CodeAction
from tangle_lang.ide.completion import Completion
from tangle_lang.ide.hints import Hint
from tangle_lang.ide.markdown import as_plain_text
from tangle_lang.ide.signature import Signature
from tangle_lang.ide.symbols import Symbol
from tangle_lang.ide.tokens import Token, TokenKind

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_SEVERITIES = {
    "error": lsp.DiagnosticSeverity.Error,
    "warning": lsp.DiagnosticSeverity.Warning,
    "hint": lsp.DiagnosticSeverity.Hint,
}
_COMPLETION_KINDS = {
    "key": lsp.CompletionItemKind.Property,
    "value": lsp.CompletionItemKind.Value,
    "step": lsp.CompletionItemKind.Reference,
    "root": lsp.CompletionItemKind.Variable,
    "field": lsp.CompletionItemKind.Field,
    "function": lsp.CompletionItemKind.Function,
    "skeleton": lsp.CompletionItemKind.Snippet,
}
# All are of the protocol's first 18 kinds, which every client knows.
_SYMBOL_KINDS = {
    "workflow": lsp.SymbolKind.Module,
    "trigger": lsp.SymbolKind.Interface,
    "step": lsp.SymbolKind.Function,
    "action": lsp.SymbolKind.Method,
    "case": lsp.SymbolKind.Function,
}
TOKEN_KINDS = list(get_args(TokenKind))

Formats = Sequence[lsp.MarkupKind] | None
"""The kinds of markup that a client takes in some place, the best first."""


def relative_to(root: str, message: str) -> str:
    """Shorten the absolute paths in a message to count from a folder."""
    if os.path.dirname(root) == root:
        return message
    return re.sub(rf"(?<![\w./\\-]){re.escape(root + os.sep)}", "", message)


def markup(markdown: str, formats: Formats) -> lsp.MarkupContent:
    """Wrap Markdown as LSP markup, or as plain text unless the client prefers Markdown."""
    known = (each for each in formats or () if isinstance(each, lsp.MarkupKind))
    if next(known, None) is lsp.MarkupKind.Markdown:
        return lsp.MarkupContent(lsp.MarkupKind.Markdown, markdown)
    return lsp.MarkupContent(lsp.MarkupKind.PlainText, as_plain_text(markdown))


def documentation(markdown: str, formats: Formats) -> lsp.MarkupContent | str | None:
    """Convert Markdown to documentation in the client's format, or None if it is empty."""
    if not markdown:
        return None
    return markup(markdown, formats) if formats else as_plain_text(markdown)


def signature_help(found: Signature, formats: Formats) -> lsp.SignatureHelp:
    """Convert a function's signature to LSP signature help."""
    parameters = [lsp.ParameterInformation(label) for label in found.parameters]
    information = lsp.SignatureInformation(
        found.label, documentation(found.doc, formats), parameters
    )
    return lsp.SignatureHelp([information], 0, found.active)


class Converter:
    """A converter for one version of one file. A BOM that the client sent takes a column."""

    def __init__(self, uri: str, source: Source, encoding: str, root: str = "") -> None:
        self.uri = uri
        self.root = root
        """Messages name files from this folder."""
        self._source = source
        self._encoding = encoding
        self._codec, self._unit = _CODECS[encoding]
        self._last = 0, self._margin(0)

    def offset(self, position: lsp.Position) -> int:
        """Convert a position to an offset.

        One past the end of its line, or of the text, means that end.
        """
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
        """Convert an LSP range to start and end offsets."""
        return self.offset(range_.start), self.offset(range_.end)

    def position(self, offset: int) -> lsp.Position:
        """Convert an offset to an LSP position."""
        return lsp.Position(*self._line_and_column(offset))

    def range(self, span: Span) -> lsp.Range:
        """Convert a span of offsets to an LSP range."""
        return lsp.Range(self.position(span[0]), self.position(span[1]))

    def location(self, span: Span) -> lsp.Location:
        """Convert a span to an LSP location in this document."""
        return lsp.Location(self.uri, self.range(span))

    def edits(self, edits: Iterable[Edit]) -> list[lsp.TextEdit]:
        """Convert edits to LSP text edits."""
        return [lsp.TextEdit(self.range(span), text) for span, text in edits]

    def diagnostic(self, found: Diagnostic) -> lsp.Diagnostic:
        """Convert a diagnostic to its LSP form, with its help in the message."""
        related = [
            lsp.DiagnosticRelatedInformation(
                self._of(source).location(span), relative_to(self.root, message)
            )
            for span, message, source in found.related
        ]
        text = f"{found.message}\nhelp: {found.help}" if found.help else found.message
        return lsp.Diagnostic(
            self.range(found.span),
            relative_to(self.root, text),
            _SEVERITIES[found.severity],
            found.code,
            source="tangle-lang",
            related_information=related or None,
        )

    def _of(self, other: Source | None) -> "Converter":
        """Return the converter for the file that a note points into."""
        if not other:
            return self
        uri = Path(other.name).absolute().as_uri()
        return Converter(uri, Source(other.text, other.name), self._encoding)

    def completions(
        self,
        items: list[Completion],
        takes_snippets: bool,
        formats: Formats,
        go_on: lsp.Command | None,
        cursor: int | None = None,
    ) -> Iterator[lsp.CompletionItem]:
        """Convert items. `go_on` asks the client to complete again, after one that opens a block.

        With a `cursor`, the client chooses whether an item also replaces the rest of the word.
        """
        ranges = {span: self.range(span) for span in {item.span for item in items}}
        for rank, item in enumerate(items):
            snippet = item.snippet if takes_snippets else None
            if text := snippet or item.text:
                whole = ranges[item.span]
                edit: lsp.TextEdit | lsp.InsertReplaceEdit = lsp.TextEdit(whole, text)
                if cursor is not None and cursor < item.span[1] and not item.rewrites_rest:
                    edit = lsp.InsertReplaceEdit(text, self.range((item.span[0], cursor)), whole)
                yield lsp.CompletionItem(
                    item.label,
                    kind=_COMPLETION_KINDS[item.kind],
                    detail=item.detail or None,
                    documentation=documentation(item.doc, formats),
                    sort_text=f"{rank:05}",
                    filter_text=item.match,
                    insert_text_format=lsp.InsertTextFormat.Snippet if snippet else None,
                    insert_text_mode=lsp.InsertTextMode.AdjustIndentation if snippet else None,
                    text_edit=edit,
                    command=go_on if item.opens_block and snippet == item.snippet else None,
                )

    def code_action(self, action: CodeAction) -> lsp.CodeAction:
        """Convert a code action to its LSP form."""
        return lsp.CodeAction(
            action.title,
            action.kind,
            diagnostics=[self.diagnostic(action.diagnostic)] if action.diagnostic else None,
            is_preferred=action.is_preferred or None,
            edit=lsp.WorkspaceEdit({self.uri: self.edits(action.edits)}),
        )

    def hint(self, hint: Hint) -> lsp.InlayHint:
        """Convert a hint to an LSP inlay hint."""
        return lsp.InlayHint(self.position(hint.offset), hint.label, padding_left=True)

    def symbol_tree(self, symbol: Symbol) -> lsp.DocumentSymbol:
        """Convert a symbol and its children to a nested LSP document symbol."""
        return lsp.DocumentSymbol(
            symbol.name,
            _SYMBOL_KINDS[symbol.kind],
            self.range(symbol.span),
            self.range(symbol.name_span),
            symbol.detail,
            children=[self.symbol_tree(child) for child in symbol.children],
        )

    def symbol_list(
        self, symbols: Iterable[Symbol], container: str | None = None
    ) -> Iterator[lsp.SymbolInformation]:
        """Flatten symbols and their children into LSP symbol information."""
        for symbol in symbols:
            yield lsp.SymbolInformation(
                location=self.location(symbol.span),
                name=symbol.name,
                kind=_SYMBOL_KINDS[symbol.kind],
                container_name=container,
            )
            yield from self.symbol_list(symbol.children, symbol.name)

    def fold(self, span: Span) -> lsp.FoldingRange:
        """Convert a span to an LSP folding range."""
        first, last = (self._source.position(offset).line - 1 for offset in span)
        return lsp.FoldingRange(first, last)

    def semantic_tokens(self, tokens: Iterable[Token]) -> lsp.SemanticTokens:
        """Encode tokens in LSP's relative format for semantic tokens."""
        data: list[int] = []
        last_line = last_column = 0
        for span, kind in tokens:
            line, column = self._line_and_column(span[0])
            step = column - last_column if line == last_line else column
            width = self._width(self._source[span])
            data += [line - last_line, step, width, TOKEN_KINDS.index(kind), 0]
            last_line, last_column = line, column
        return lsp.SemanticTokens(data)

    def _line_and_column(self, offset: int) -> tuple[int, int]:
        """Convert an offset to the client's line and column.

        It measures on from the last answer if it can, so that a long line is read once.
        """
        line, characters = self._source.position(offset)
        start, column = self._last
        if not offset - characters < start <= offset:
            start, column = offset - characters + 1, self._margin(line - 1)
        column += self._width(self._source[start, offset])
        self._last = offset, column
        return line - 1, column

    def _margin(self, line: int) -> int:
        """Return the width of the byte order mark on the first line, and 0 on the others."""
        return 0 if line else self._width(self._source.bom)

    def _width(self, text: str) -> int:
        """Return the text's length in code units of the client's position encoding."""
        if text.isascii():
            return len(text)
        return len(text.encode(self._codec, "surrogatepass")) // self._unit
