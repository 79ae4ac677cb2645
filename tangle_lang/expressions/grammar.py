"""Runs the Lark grammar, and turns what it matches into expression trees."""

import json
import re
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken

from tangle_grammar import GRAMMAR, tables_cache
from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Span
from tangle_lang.base.values import join_surrogates, number
from tangle_lang.expressions.faults import ExpressionFault, explain
from tangle_lang.expressions.tree import Call, Expression, Literal, Path, Segment, dotted_path

_KEYWORDS = {"true": True, "false": False, "null": None}
_ESCAPE = lazy_pattern(r'\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt]|(.))', re.DOTALL)


def parse(text: str) -> Expression | ExpressionFault:
    """Parse an expression with Lark, or return the fault that says why it is not one."""
    try:
        return _parser().parse(text)  # type: ignore[return-value]
    except UnexpectedInput as error:
        at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        return explain(text, len(text) if at_end else error.pos_in_stream or 0)


@cache
def _parser() -> Lark:
    """Build the Lark parser for expressions."""
    return Lark(
        GRAMMAR,
        start="expression",
        parser="lalr",
        lexer="basic",
        transformer=_ToTree(),
        maybe_placeholders=False,
        cache=tables_cache(),
    )


class _ToTree(Transformer[Token, Any]):
    """Lark's callbacks, which build an expression's tree during the parse."""

    def path(self, tokens: list[Token]) -> Path:
        """Build a `Path` node from its tokens."""
        segments: list[Segment] = []
        spans = [_span(tokens[0])]
        for token in tokens[1:]:
            if token.type == "FIELDS":
                fields = dotted_path(token.value, token.start_pos or 0)
                segments += fields.segments
                spans += fields.spans[1:]
            else:
                segments.append(_bracketed(token))
                spans.append(_span(token))
        return Path(tokens[0].value, tuple(segments), tuple(spans))

    def call(self, children: list[Any]) -> Call:
        """Build a `Call` node from a function's name and arguments."""
        name, *arguments = children
        return Call(name.value, (*map(_keyword_or_argument, arguments),), _span(name))

    def literal(self, tokens: list[Token]) -> Literal:
        """Build a `Literal` node from a string or number token."""
        (token,) = tokens
        value = _unquote(token) if token.type == "STRING" else number(float(token))
        return Literal(value, _span(token))


def _bracketed(token: Token) -> Segment:
    """Turn `["key"]`, `[0]` or `[]` into a segment."""
    inside = token[1:-1].strip()
    return _unquote(inside) if token.type == "KEY" else int(inside) if inside else None


def _keyword_or_argument(argument: Path | Literal | Call) -> Path | Literal | Call:
    """Turn a bare `true`, `false` or `null`, which parses as a path, into a literal."""
    if isinstance(argument, Path) and argument.root in _KEYWORDS and not argument.segments:
        return Literal(_KEYWORDS[argument.root], argument.span)
    return argument


def _unquote(literal: str) -> str:
    """Return a string literal's text.

    JSON's escapes have their meaning, and any other escaped character is itself.
    """
    text: str = json.loads(_ESCAPE.sub(lambda found: found[1] or found[0], literal), strict=False)
    return join_surrogates(text)


def _span(token: Token) -> Span:
    """Return a token's start and end offsets."""
    return token.start_pos or 0, token.end_pos or 0
