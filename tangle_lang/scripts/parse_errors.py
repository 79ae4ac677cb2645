"""Explains why a script does not parse, unless the fault may be the grammar's."""

import re
from collections.abc import Iterator

import tree_sitter

from tangle_lang.base.source import Span
from tangle_lang.base.wording import quote
from tangle_lang.scripts.grammar_gaps import may_explain_error
from tangle_lang.scripts.records import Problem
from tangle_lang.scripts.tree import Tree, new_parser

_CLOSERS = {"(": ")", "[": "]", "{": "}", "${": "}"}
_QUOTES = ("'", '"', "`")
_POSITION = re.compile(r"process version.*row:(\d+), col:(\d+)")
_TOKEN = re.compile(r"(?:\s+|//.*|/\*[\s\S]*?\*/)*+([\w$]+|[=<>&|?.+*-]+|.|\Z)")


def parse_error(tree: Tree, holes: list[Span]) -> Problem:
    """Describe a script's first syntax error. Any later one would be the parser's guess."""
    start, end = span = _unexpected_token(tree)
    code = tree.code
    line_start = code.rfind("\n", 0, len(code[:start].rstrip())) + 1
    line_end = len(code) if (found := code.find("\n", end)) < 0 else found
    if any(line_start < stop and begin < line_end for begin, stop in holes):
        message = "whether this parses depends on what `${…}` gives, so the script is not checked"
        return Problem("not_checked", span, message, "pass the value through `input`")
    if may_explain_error(code, start):
        message = "the checker cannot parse this syntax, so the script is not checked"
        return Problem("not_checked", span, message, "Node may accept it: run the script in a test")
    return _unclosed(tree, start) or _unexpected(tree, span)


def _unexpected_token(tree: Tree) -> Span:
    """Return the first token that no reading of the script can take.

    The tree only shows how the parser recovered, which may start many lines earlier. Its log tells
    how far it had come when it first had to.
    """
    furthest, is_stuck = (0, 0), False

    def log(_: tree_sitter.LogType, message: str) -> None:
        """Track the furthest position in the parser's log before error recovery starts."""
        nonlocal furthest, is_stuck
        is_stuck = is_stuck or message.startswith("resume version")
        if not is_stuck and (found := _POSITION.match(message)):
            furthest = max(furthest, (int(found[1]), int(found[2])))

    parser = new_parser()
    parser.logger = log
    parser.parse(tree.data)
    row, column = furthest
    line_start = sum(len(line) + 1 for line in tree.data.split(b"\n")[:row])
    token = _TOKEN.match(tree.code, tree.offset_of(line_start + column))
    assert token
    return token.span(1)


def _unclosed(tree: Tree, stuck_at: int) -> Problem | None:
    """Report a string that is open where the parser stopped, or a bracket open at the end."""
    opened: list[tuple[str, Span]] = []
    for token in _tokens(tree):
        text, span = token.type, tree.span_of(token)
        if span[0] >= stuck_at:
            break
        if opened and text == _CLOSERS.get(opened[-1][0], opened[-1][0]):
            opened.pop()
        elif text in _CLOSERS or text in _QUOTES:
            opened.append((text, span))
    if not opened:
        return None
    text, span = opened[-1]
    if text in _QUOTES:
        return Problem("syntax", span, "this string is never closed", f"end it with {text}")
    if stuck_at == len(tree.code):
        advice = f"add the missing `{_CLOSERS[text]}`"
        return Problem("syntax", span, f"this `{text}` is never closed", advice)
    return None


def _unexpected(tree: Tree, span: Span) -> Problem:
    """Report an unexpected token, or a script that ends in the middle of a statement."""
    if text := tree.code[span[0] : span[1]]:
        advice = "look for a missing value, comma or bracket before it"
        return Problem(
            "syntax", span, f"the script does not parse: unexpected {quote(text)}", advice
        )
    end = len(tree.code.rstrip())
    message = "the script ends in the middle of a statement"
    return Problem("syntax", (max(end - 1, 0), end), message, "finish the statement")


def _tokens(tree: Tree) -> Iterator[tree_sitter.Node]:
    """Yield the punctuation and keywords that are in the text."""
    pending = [tree.raw]
    while pending:
        node = pending.pop()
        pending += reversed(node.children)
        if not node.is_named and not node.is_missing:
            yield node
