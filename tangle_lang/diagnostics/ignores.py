"""`# tangle-lang: ignore[code]` comments."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tangle_lang.base.source import Source, Span
from tangle_lang.base.wording import did_you_mean, quote, suggest
from tangle_lang.diagnostics.findings import Diagnostic, Edit, Fix, Rule, replace
from tangle_lang.diagnostics.table import RULES
from tangle_lang.syntax.loader import Document
from tangle_lang.syntax.nodes import Mapping, Node, Scalar, locate

UNUSED_IGNORE = Rule(
    "unused_ignore",
    "warning",
    "tooling",
    """A `# tangle-lang: ignore[code]` comment is malformed, or silences nothing. After a value it
    covers its own line. On a line of its own it covers the key or list entry below, with all that
    is nested in it.""",
    """
    [-# tangle-lang: ignore[unknown_field]
    -]- wait.timer: { seconds: 60 }
    """,
)

_MARK = "tangle-lang:"
_COMMENT = re.compile(r"(?<!\S)#[ \t]*tangle-lang:[ \t]*(?:ignore\[([^\]\n]*)\])?")
_CODE = re.compile(r"[^,\s]+")
_NEXT_CONTENT = re.compile(r"(?:\s|#.*)*+")
_MOST_COMMENTS = 2000
_LONGEST_GAP = 10_000  # of other comments, between one and the node that it covers


class _Ignore(NamedTuple):
    code: str
    span: Span
    comment: re.Match[str]
    covers: Span


def suppress(document: Document, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """The diagnostics that no comment silences, and one for each comment that is of no use."""
    if _MARK not in document.source.text:
        return diagnostics
    comments = list(islice(_COMMENT.finditer(document.source.text), _MOST_COMMENTS))
    comments = [found for found in comments if _is_comment(document, found.start())]
    ignores = [ignore for comment in comments for ignore in _ignores(document, comment)]
    kept, used = [], set()
    for diagnostic in diagnostics:
        silencers = [each for each in ignores if _silences(each, diagnostic)]
        used.update(silencers)
        if not silencers:
            kept.append(diagnostic)
    for comment in comments:
        if not _CODE.search(comment[1] or ""):
            advice = "write `# tangle-lang: ignore[code]`"
            kept.append(UNUSED_IGNORE.at(comment.span(), "this comment names no code", advice))
    # A faulty step is not fully checked, so its comments may be needed again once it is mended.
    if not any(each.severity == "error" for each in kept):
        kept += [_unused(document.source, each) for each in ignores if each not in used]
    return kept


def ignore_edit(document: Document, diagnostic: Diagnostic) -> Edit:
    """Adds a comment that silences a diagnostic, on a line above it that is not inside a value."""
    source = document.source
    start = source.line_at(diagnostic.span[0])[0]
    while not _is_comment(document, start) and start > 0:
        start = source.line_at(start - 1)[0]
    line = source[source.line_at(start)]
    indent = line[: len(line) - len(line.lstrip(" "))]
    return Edit((start, start), f"{indent}# {_MARK} ignore[{diagnostic.code}]{source.newline}")


def _is_comment(document: Document, offset: int) -> bool:
    """Whether a `#` at this offset would start a comment, and not be part of a string."""
    _, node = locate(document.root, offset)
    if not isinstance(node, Scalar) or not node.start < offset < node.end:
        return True
    return node.style in ("|", ">") and "\n" not in document.source[node.start, offset]


def _ignores(document: Document, comment: re.Match[str]) -> Iterator[_Ignore]:
    for code in _CODE.finditer(document.source.text, *comment.span(1)) if comment[1] else ():
        yield _Ignore(code[0], code.span(), comment, _covered(document, comment.start()))


def _covered(document: Document, comment: int) -> Span:
    source = document.source
    start, end = source.line_at(comment)
    if source[start, comment].strip():
        _, node = locate(document.root, comment)  # a block scalar's header speaks for its text
        return start, max(end, node.end) if isinstance(node, Scalar) else end
    following = _NEXT_CONTENT.match(source.text, comment, comment + _LONGEST_GAP)
    start, end = source.line_at(following.end() if following else comment)
    return start, max([end, *_ends_of_entries(document.root, (start, end))])


def _ends_of_entries(node: Node, line: Span) -> Iterator[int]:
    """Where each entry that starts on a line ends."""
    for name, child in node.children():
        start = node.keys[str(name)].start if isinstance(node, Mapping) else child.start
        if line[0] <= start <= line[1]:
            yield child.end
        elif start < line[0] <= child.end:
            yield from _ends_of_entries(child, line)


def _silences(ignore: _Ignore, diagnostic: Diagnostic) -> bool:
    start, end = ignore.covers
    return ignore.code == diagnostic.code and start <= diagnostic.span[0] <= end


def _unused(source: Source, ignore: _Ignore) -> Diagnostic:
    if ignore.code not in RULES:
        advice = did_you_mean(suggest(ignore.code, RULES), "`tangle-lang explain` lists the codes")
        return UNUSED_IGNORE.at(ignore.span, f"there is no code {quote(ignore.code)}", advice)
    message = f"there is no {quote(ignore.code)} to ignore here"
    return UNUSED_IGNORE.at(ignore.span, message, "remove it", _removal(source, ignore))


def _removal(source: Source, ignore: _Ignore) -> Fix:
    codes = [code for code in _CODE.findall(ignore.comment[1]) if code != ignore.code]
    if codes:
        return replace(ignore.comment.span(1), ", ".join(codes), "Remove the code", safe=True)
    start, end = source.line_at(ignore.comment.start())
    before = source[start, ignore.comment.start()].rstrip()
    whole_line = start, min(end + len(source.newline), len(source.text))
    span = (start + len(before), end) if before else whole_line
    has_reason = bool(source[ignore.comment.end(), end].strip())
    return replace(span, "", "Remove the comment", safe=not has_reason)
