"""Parses expressions and condition paths, and applies the limits that the grammar leaves out."""

import math
from functools import lru_cache

from tangle_lang.base.values import utf16_length
from tangle_lang.expressions.faults import ExpressionFault
from tangle_lang.expressions.tree import Call, Expression, Literal, Path, dotted_path

MAX_LENGTH = 1024


@lru_cache(maxsize=4096)
def parse_expression(text: str) -> Expression | ExpressionFault:
    """Parse what stands between `${` and `}`, or return its fault.

    Equal texts share one tree, so never change it.
    """
    if utf16_length(text) > MAX_LENGTH:
        message = f"an expression may hold at most {MAX_LENGTH:,} characters"
        return ExpressionFault((0, len(text)), message, "shorten it")
    if text.isascii() and all(map(str.isidentifier, text.split("."))):
        return dotted_path(text)  # Most files have nothing else, and so need not import Lark.
    from tangle_lang.expressions.grammar import parse

    expression = parse(text)
    if isinstance(expression, ExpressionFault):
        return expression
    for part in (expression,) if isinstance(expression, Path) else expression.arguments:
        if isinstance(part, Call):
            advice = 'project with `[]`, as in `join(labels[].name, ", ")`, or use a `script.run`'
            return ExpressionFault(part.span, "calls cannot be nested", advice)
        if isinstance(part, Literal) and part.value in (math.inf, -math.inf):
            return ExpressionFault(
                part.span, "this number is too large for JSON", "put it in double quotes"
            )
        if isinstance(part, Path) and part.segments.count(None) > 1:
            second = part.segments.index(None, part.segments.index(None) + 1)
            message = "a path may hold only one `[]`"
            return ExpressionFault(
                part.spans[second + 1], message, "flatten the lists in a `script.run`"
            )
    return expression


def parse_path(text: str) -> Path | ExpressionFault:
    """Parse the bare path of a condition, or return its fault."""
    expression = parse_expression(text)
    if isinstance(expression, Call):
        message = "a condition reads a path, and cannot call a function"
        return ExpressionFault(expression.span, message, "compare the path itself")
    return expression
