"""What an editor shows beside the text: hovers, hints, colours, outlines and folds."""

from datetime import UTC, datetime

from lsprotocol import types as lsp

from tangle_lang.ide.hints import hints
from tangle_lang.ide.hover import hover
from tangle_lang.ide.symbols import folds, symbols
from tangle_lang.ide.tokens import tokens
from tangle_lsp.convert import TOKEN_KINDS, markup
from tangle_lsp.documents import OpenDocument
from tangle_lsp.server import Server


def register(server: Server) -> None:
    """Register the handlers for hover, inlay hints, semantic tokens, outline and folding."""

    @server.on_document(lsp.TEXT_DOCUMENT_HOVER, tests_too=True)
    def show_hover(document: OpenDocument, params: lsp.HoverParams) -> lsp.Hover | None:
        found = hover(document.file, document.convert.offset(params.position), datetime.now(UTC))
        formats = server.capability("text_document.hover.content_format")
        return found and lsp.Hover(
            markup(found.markdown, formats), document.convert.range(found.span)
        )

    @server.on_document(lsp.TEXT_DOCUMENT_INLAY_HINT)
    def inlay_hints(document: OpenDocument, params: lsp.InlayHintParams) -> list[lsp.InlayHint]:
        """Return the inlay hints within the requested range."""
        start, end = document.convert.span(params.range)
        shown = (hint for hint in hints(document.file) if start <= hint.offset <= end)
        return [document.convert.hint(hint) for hint in shown]

    @server.on_document(
        lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL,
        lsp.SemanticTokensLegend(TOKEN_KINDS, []),
        tests_too=True,
    )
    def semantic_tokens(document: OpenDocument, _: object) -> lsp.SemanticTokens:
        """Return the document's semantic tokens, for highlighting."""
        return document.convert.semantic_tokens(tokens(document.file))

    @server.on_document(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL, tests_too=True)
    def outline(
        document: OpenDocument, _: object
    ) -> list[lsp.DocumentSymbol] | list[lsp.SymbolInformation]:
        """Return the document's symbols, nested if the client supports that."""
        found = symbols(document.file)
        if server.capability("text_document.document_symbol.hierarchical_document_symbol_support"):
            return [document.convert.symbol_tree(symbol) for symbol in found]
        return list(document.convert.symbol_list(found))

    @server.on_document(lsp.TEXT_DOCUMENT_FOLDING_RANGE, tests_too=True)
    def folding_ranges(document: OpenDocument, _: object) -> list[lsp.FoldingRange]:
        return [document.convert.fold(span) for span in folds(document.file)]
