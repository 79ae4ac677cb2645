"""Positions inside a scalar of any style.

Folding and indentation change only blanks. So the runs of other characters, and the escapes,
appear in the value in the order of the raw text, and pairing them up places every character.
"""

from bisect import bisect_right
from typing import NamedTuple

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Source, Span
from tangle_lang.syntax.nodes import Scalar

_WORDS = r"[^ \t\r\n{0}]++(?: ++[^ \t\r\n{0}]++)*"  # spaces between words are never folded
_RUN = lazy_pattern(_WORDS.format(""))
_TOKENS = {
    "'": lazy_pattern("(?P<escape>'')|" + _WORDS.format("'")),
    '"': lazy_pattern(
        r"(?P<escape>\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\x..|\\u....|\\U........|\\[^\r\n])"
        + "|"
        + _WORDS.format(r"\\")
    ),
}
_BLANK_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\t": "\t", " ": " "}


class _Piece(NamedTuple):
    """The same characters, as a span of the value and as a span of the raw text."""

    start: int
    end: int
    raw_start: int
    raw_end: int


def span_in(source: Source, scalar: Scalar, start: int, end: int) -> Span:
    """Return where `scalar.value[start:end]` stands in the file."""
    if not isinstance(scalar.value, str):
        return scalar.span
    pieces = _pieces_of(source, scalar)
    first = _raw_index(pieces, scalar.value, start)
    last = _raw_index(pieces, scalar.value, end, is_end=True) if end > start else first
    return scalar.start + first, scalar.start + max(first, last)


def _raw_index(pieces: list[_Piece], value: str, index: int, is_end: bool = False) -> int:
    """Convert an index in a scalar's value to one in its raw text."""
    at = max(0, bisect_right(pieces, index - is_end, key=lambda piece: piece.start) - 1)
    piece = pieces[at]
    if index < piece.end:
        return piece.raw_start + index - piece.start
    if index == piece.end and is_end:
        return piece.raw_end
    following = pieces[min(at + 1, len(pieces) - 1)]
    if "\n" in value[piece.end : index]:  # a line's leading blanks count back from its text
        return max(piece.raw_end, following.raw_start - max(0, following.start - index))
    return min(piece.raw_end + index - piece.end, max(piece.raw_end, following.raw_start))


def _pieces_of(source: Source, scalar: Scalar) -> list[_Piece]:
    """Return a scalar's pieces, computing them once.

    They stay on the node, since a cache would hash a long text for each position.
    """
    if not hasattr(scalar, "pieces"):
        scalar.pieces = _pieces(source[scalar.span], scalar.value, scalar.style)
    return scalar.pieces


def _pieces(raw: str, value: str, style: str) -> list[_Piece]:
    """Pair each run of characters in a scalar's value with its place in the raw text."""
    if style in ("|", ">"):
        start, end = raw.find("\n") + 1 or len(raw), len(raw)
    else:
        start, end = len(style), len(raw) - len(style)
    pieces = [_Piece(0, 0, start, start)]
    for token in _TOKENS.get(style, _RUN).finditer(raw, start, end):
        done = pieces[-1].end
        is_escape = token.lastgroup is not None
        if is_escape and token[0][1:] in _BLANK_ESCAPES:
            found = value.find(_BLANK_ESCAPES[token[0][1:]], done)
        else:
            found = _next_token(value, done)
        found = max(found, done)
        pieces.append(_Piece(found, found + (1 if is_escape else len(token[0])), *token.span()))
    pieces.append(_Piece(len(value), len(value), end, end))
    return pieces


def _next_token(value: str, index: int) -> int:
    """Return the index of the next character that is not blank."""
    while index < len(value) and value[index] in " \t\n":
        index += 1
    return index
