"""`# tangle-lang: ignore[code]` comments."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Source, Span
from tangle_lang.base.wording import did_you_mean, quote, suggest
from tangle_lang.diagnostics.findings import Diagnostic, Edit, Fix, Rule, replace
from tangle_lang.diagnostics.layout import Layout
from tangle_lang.diagnostics.retired import MERGED, RETIRED
from tangle_lang.diagnostics.table import RULES

UNUSED_IGNORE = Rule(
    "unused_ignore",
    "warning",
    "tooling",
    """A `# tangle-lang: ignore[code]` comment is malformed, or silences nothing. After a value it
    covers its own line, and all of a value that starts or ends there. On a line of its own it
    covers the key, list entry or value below, with all that is nested in it. A comment is left
    alone while its rule cannot run, as for want of a catalog.""",
    """
    [-# tangle-lang: ignore[unknown_field]
    -]- wait.timer: { seconds: 60 }
    """,
)

_MARK = "tangle-lang:"
_COMMENT = lazy_pattern(r"(?<!\S)#[ \t]*tangle-lang:[ \t]*+(?!file\[.*\])(?:ignore\[([^\]\n]*)\])?")
_CODE = lazy_pattern(r"[^,\s]+")
_MOST_COMMENTS = 2000


class Ignore(NamedTuple):
    code: str
    span: Span
    comment: re.Match[str]
    covers: Span


def suppress(
    document: Layout, diagnostics: list[Diagnostic], ran_fully: Callable[[str], bool]
) -> list[Diagnostic]:
    """Drop the diagnostics that ignore comments silence, and add one for each useless comment.

    `ran_fully` tells whether the rule with a code could find all of its faults. If it could not,
    its comments may yet be of use.
    """
    if _MARK not in document.source.text:
        return diagnostics
    comments = _comments(document)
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
    # A faulty step is not fully checked, so its comments may be needed again once it is fixed.
    if not any(each.severity == "error" for each in kept):
        idle = (each for each in ignores if each not in used)
        codes = ((each, MERGED.get(each.code, each.code)) for each in idle)
        unused = (each for each, code in codes if code not in RULES or ran_fully(code))
        kept += [_unused(document.source, each) for each in unused]
    return kept


def ignore_edit(document: Layout, diagnostic: Diagnostic) -> Edit:
    """Return the edit that adds an ignore comment for a diagnostic.

    It goes on a line above that is not inside a value.
    """
    source = document.source
    start = source.line_at(diagnostic.span[0])[0]
    while not document.can_hold_comment(start) and start > 0:
        start = source.line_at(start - 1)[0]
    line = source[source.line_at(start)]
    indent = line[: len(line) - len(line.lstrip(" "))]
    return Edit((start, start), f"{indent}# {_MARK} ignore[{diagnostic.code}]{source.newline}")


def ignores_in(document: Layout) -> list[Ignore]:
    """List each code that a comment names, with what it covers."""
    return [each for comment in _comments(document) for each in _ignores(document, comment)]


def _comments(document: Layout) -> list[re.Match[str]]:
    """Find the ignore comments in a document, skipping matches where no comment can be."""
    found = islice(_COMMENT.finditer(document.source.text), _MOST_COMMENTS)
    return [each for each in found if document.can_hold_comment(each.start())]


def _ignores(document: Layout, comment: re.Match[str]) -> Iterator[Ignore]:
    """Yield an `Ignore` for each rule code that a comment names."""
    for code in _CODE.finditer(document.source.text, *comment.span(1)) if comment[1] else ():
        yield Ignore(code[0], code.span(), comment, document.subject_of_comment(comment.start()))


def _silences(ignore: Ignore, diagnostic: Diagnostic) -> bool:
    """Tell whether an ignore comment covers a diagnostic's code and position."""
    start, end = ignore.covers
    return (
        MERGED.get(ignore.code, ignore.code) == diagnostic.code
        and start <= diagnostic.span[0] <= end
    )


def _unused(source: Source, ignore: Ignore) -> Diagnostic:
    """Make the diagnostic for an ignored code that is retired, unknown or not needed."""
    if reason := RETIRED.get(ignore.code):
        message = f"the code {quote(ignore.code)} is retired: {reason}"
        found = UNUSED_IGNORE.at(ignore.span, message, "remove it", _removal(source, ignore))
        return found._replace(severity="hint")  # An upgrade alone should fail no strict check.
    if ignore.code not in RULES:
        advice = did_you_mean(suggest(ignore.code, RULES), "`tangle-lang explain` lists the codes")
        return UNUSED_IGNORE.at(ignore.span, f"there is no code {quote(ignore.code)}", advice)
    message = f"there is no {quote(ignore.code)} to ignore here"
    return UNUSED_IGNORE.at(ignore.span, message, "remove it", _removal(source, ignore))


def _removal(source: Source, ignore: Ignore) -> Fix:
    """Make the fix that removes a code from its comment, or the comment if it names no other."""
    codes = [code for code in _CODE.findall(ignore.comment[1]) if code != ignore.code]
    if codes:
        return replace(ignore.comment.span(1), ", ".join(codes), "Remove the code", safe=True)
    start, end = source.line_at(ignore.comment.start())
    before = source[start, ignore.comment.start()].rstrip()
    whole_line = start, min(end + len(source.newline), len(source.text))
    span = (start + len(before), end) if before else whole_line
    has_reason = bool(source[ignore.comment.end(), end].strip())
    return replace(span, "", "Remove the comment", safe=not has_reason)
