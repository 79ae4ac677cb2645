"""Parses expressions and condition paths with the Lark grammar."""

import json
import math
import re
from functools import cache, lru_cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken

from tangle_grammar import GRAMMAR, tables_cache
from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Span
from tangle_lang.base.values import join_surrogates, number, utf16_length
from tangle_lang.expressions.faults import Fault, explain
from tangle_lang.expressions.tree import Call, Expression, Literal, Path, Segment

MAX_LENGTH = 1024
_KEYWORDS = {"true": True, "false": False, "null": None}
_ESCAPE = lazy_pattern(r'\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt]|(.))', re.DOTALL)


@lru_cache(maxsize=4096)
def parse_expression(text: str) -> Expression | Fault:
    """What stands between `${` and `}`. Equal texts share one tree, so never change it."""
    if utf16_length(text) > MAX_LENGTH:
        message = f"an expression may hold at most {MAX_LENGTH:,} characters"
        return Fault((0, len(text)), message, "shorten it")
    try:
        expression: Expression = _parser().parse(text)  # type: ignore[assignment]
    except UnexpectedInput as error:
        at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        return explain(text, len(text) if at_end else error.pos_in_stream or 0)
    for part in (expression,) if isinstance(expression, Path) else expression.arguments:
        if isinstance(part, Call):
            advice = 'project with `[]`, as in `join(labels[].name, ", ")`, or use a `script.run`'
            return Fault(part.span, "calls cannot be nested", advice)
        if isinstance(part, Literal) and part.value in (math.inf, -math.inf):
            return Fault(part.span, "this number is too large for JSON", "put it in double quotes")
        if isinstance(part, Path) and part.segments.count(None) > 1:
            second = part.segments.index(None, part.segments.index(None) + 1)
            message = "a path may hold only one `[]`"
            return Fault(part.spans[second + 1], message, "flatten the lists in a `script.run`")
    return expression


def parse_path(text: str) -> Path | Fault:
    """The bare path of a condition."""
    expression = parse_expression(text)
    if isinstance(expression, Call):
        message = "a condition reads a path, and cannot call a function"
        return Fault(expression.span, message, "compare the path itself")
    return expression


@cache
def _parser() -> Lark:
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
    def path(self, tokens: list[Token]) -> Path:
        segments: list[Segment] = []
        spans = [_span(tokens[0])]
        for token in tokens[1:]:
            if token.type != "FIELDS":
                segments.append(_bracketed(token))
                spans.append(_span(token))
                continue
            end = token.start_pos or 0
            for name in token.value[1:].split("."):
                segments.append(name)
                spans.append((end, end := end + len(name) + 1))
        return Path(tokens[0].value, tuple(segments), tuple(spans))

    def call(self, children: list[Any]) -> Call:
        name, *arguments = children
        return Call(name.value, (*map(_keyword_or_argument, arguments),), _span(name))

    def literal(self, tokens: list[Token]) -> Literal:
        (token,) = tokens
        value = _unquote(token) if token.type == "STRING" else number(float(token))
        return Literal(value, _span(token))


def _bracketed(token: Token) -> Segment:
    inside = token[1:-1].strip()
    return _unquote(inside) if token.type == "KEY" else int(inside) if inside else None


def _keyword_or_argument(argument: Path | Literal | Call) -> Path | Literal | Call:
    if isinstance(argument, Path) and argument.root in _KEYWORDS and not argument.segments:
        return Literal(_KEYWORDS[argument.root], argument.span)
    return argument


def _unquote(literal: str) -> str:
    """JSON's escapes have their meaning, and any other escaped character is itself."""
    text: str = json.loads(_ESCAPE.sub(lambda found: found[1] or found[0], literal), strict=False)
    return join_surrogates(text)


def _span(token: Token) -> Span:
    return token.start_pos or 0, token.end_pos or 0
