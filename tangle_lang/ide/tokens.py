"""The parts of expressions, for an editor to colour."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from tangle_lang.base.source import Span
from tangle_lang.expressions import tree
from tangle_lang.ide.file import File
from tangle_lang.ide.reads import CALL
from tangle_lang.semantic.sites import Read, Site

TokenKind = Literal[
    "operator", "variable", "class", "property", "function", "string", "number", "keyword"
]
"""`${` and `}` are operators, roots are variables, and steps are classes."""

_ONE_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")


class Token(NamedTuple):
    span: Span
    kind: TokenKind


def tokens(file: File) -> list[Token]:
    """List the tokens in the order of the text. None overlaps another or spans lines."""
    found = [token for site in file.sites for token in _around_paths(site)]
    found += [token for read in file.reads for token in _of_path(read)]
    kept: list[Token] = []
    for span, kind in sorted(found):
        if not kept or kept[-1].span[1] <= span[0]:
            kept += [Token(s.span(), kind) for s in _ONE_LINE.finditer(file.source.text, *span)]
    return kept


def function_names(site: Site) -> Iterator[tuple[str, Span]]:
    """Yield the name of each function that a string calls, even in an unfinished call."""
    for hole in site.holes:
        if called := CALL.match(site.node.value, hole.inner):
            yield called[1], site.span(called.span(1))


def _around_paths(site: Site) -> Iterator[Token]:
    """Yield the semantic tokens for a site's functions, `${ }` delimiters and literals."""
    yield from (Token(span, "function") for _, span in function_names(site))
    for hole in [] if site.is_bare else site.holes:
        yield Token(site.span((hole.start, hole.inner)), "operator")
        if hole.end > hole.inner:
            yield Token(site.span((hole.end - 1, hole.end)), "operator")
        for each in hole.expression.arguments if isinstance(hole.expression, tree.Call) else ():
            if isinstance(each, tree.Literal):
                yield Token(site.span(each.span, hole.inner), _kind_of_literal(each.value))


def _kind_of_literal(value: object) -> TokenKind:
    """Return a literal's semantic token kind: string, keyword or number."""
    if isinstance(value, str):
        return "string"
    return "keyword" if value is None or isinstance(value, bool) else "number"


def _of_path(read: Read) -> Iterator[Token]:
    """Yield the semantic tokens for a path's root and segments."""
    yield Token(read.root_span, "variable")
    for position, segment in enumerate(read.path.segments):
        if isinstance(segment, str):
            is_step = position == 0 and read.step
            yield Token(read.segment_span(position), "class" if is_step else "property")
        elif segment is not None:
            yield Token(read.segment_span(position), "number")
