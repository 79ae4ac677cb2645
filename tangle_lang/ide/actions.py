"""Code actions: the edits on offer for a part of a file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, takewhile
from typing import Literal, NamedTuple

from tangle_lang.base.source import Source, Span, spans_touch
from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.findings import Diagnostic, Edit
from tangle_lang.diagnostics.fixing import automatic_fix, fix_all
from tangle_lang.diagnostics.ignores import UNUSED_IGNORE, ignore_edit
from tangle_lang.ide.file import File
from tangle_lang.ide.rename import RenameError, give_id, respell
from tangle_lang.ide.scripts import input_fixes
from tangle_lang.ide.steps import mentions

Check = Callable[[Source], list[Diagnostic]]

_MOST_REWRITES = 50


class CodeAction(NamedTuple):
    title: str
    kind: Literal["quickfix", "source.fixAll", "refactor.rewrite"]
    edits: Sequence[Edit]
    diagnostic: Diagnostic | None = None
    is_preferred: bool = False


def quick_fixes(file: File, span: Span, diagnostics: list[Diagnostic]) -> Iterator[CodeAction]:
    """Offer each fix for the findings that touch a span, and then a way to ignore them."""
    near = [each for each in diagnostics if spans_touch(each.span, span)]
    for each in near:
        offered = (each.fix, *each.alternatives, *input_fixes(file, each.span))
        fixes = {fix.edits: fix for fix in offered if fix}
        for fix in fixes.values():
            yield CodeAction(fix.title, "quickfix", fix.edits, each, fix.safe and fix is each.fix)
    for each in near:
        is_unreadable = each.category == "syntax" and each.severity == "error"
        if not is_unreadable and each.code != UNUSED_IGNORE.code:
            edit = ignore_edit(file.document, each)
            yield CodeAction(f"Ignore {quote(each.code)} here", "quickfix", [edit], each)


def fix_everything(file: File, check: Check) -> Iterator[CodeAction]:
    """Offer what `validate --fix` does."""
    if any(automatic_fix(each, unsafe=False) for each in check(file.source)):
        fixed = fix_all(file.source, check, unsafe=False)
        if fixed.applied:
            edit = _difference(file.source.text, fixed.source.text)
            yield CodeAction("Apply all safe fixes", "source.fixAll", [edit])


def rewrites(file: File, span: Span) -> Iterator[CodeAction]:
    """Offer to read a step by its id, which survives a change of order."""
    indexed = (each for each in mentions(file, span) if each.is_index and not each.position)
    around = (each for each in indexed if spans_touch(each.node.span, span))
    near = ((each, each.read) for each in around if each.read and spans_touch(each.read.span, span))
    for mention, read in islice(near, _MOST_REWRITES):
        step = mention.target.step
        if file.is_as_written(mention.node.start) and file.program.step_at[step.id] is step:
            with suppress(RenameError):
                edits = [*give_id(file, step, step.id), *respell(file, [mention], step.id)]
                title = f"Read {quote(read.path.prefix(1))} by its id, {quote(step.id)}"
                yield CodeAction(title, "refactor.rewrite", sorted(edits))


def _difference(old: str, new: str) -> Edit:
    """Return one edit that turns the old text into the new.

    It takes whole lines, so that it never splits a CRLF.
    """
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    start = _shared_length(before, after)
    before, after = old[start:].splitlines(keepends=True), new[start:].splitlines(keepends=True)
    kept = _shared_length(before[::-1], after[::-1])
    return Edit((start, len(old) - kept), new[start : len(new) - kept])


def _shared_length(lines: list[str], others: list[str]) -> int:
    """Count the characters in the leading lines that two lists have in common."""
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(lines, others, strict=False))
    return sum(len(line) for line, _ in pairs)
