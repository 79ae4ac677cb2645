"""Applies fixes to a text until none is left."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from tangle_lang.base.source import Source, spans_touch
from tangle_lang.diagnostics.findings import Diagnostic, Edit, Fix, apply_edits

_MOST_ROUNDS = 25


class Fixed(NamedTuple):
    source: Source
    applied: int
    diagnostics: list[Diagnostic]
    """What remains."""


def fix_all(source: Source, check: Callable[[Source], list[Diagnostic]], *, unsafe: bool) -> Fixed:
    """Apply every automatic fix, and return the new text with the diagnostics that remain.

    It works in rounds, since a fix may uncover another fault or overlap with another fix.
    """
    diagnostics, applied = check(source), 0
    for _ in range(_MOST_ROUNDS):
        offered = (automatic_fix(each, unsafe=unsafe) for each in diagnostics)
        fixes = _disjoint(filter(None, offered))
        text = apply_edits(source.text, (edit for fix in fixes for edit in fix.edits))
        if text == source.text:
            break
        changed = Source(source.bom + text, source.name)
        remaining = check(changed)
        if _harms_syntax(fixes, diagnostics, remaining):
            break
        source, diagnostics, applied = changed, remaining, applied + len(fixes)
    return Fixed(source, applied, diagnostics)


def automatic_fix(diagnostic: Diagnostic, *, unsafe: bool) -> Fix | None:
    """Return a diagnostic's fix if it may be applied unasked, or None.

    A hint's fix is a matter of taste, so it is applied only when someone picks it.
    """
    fix = diagnostic.fix
    return fix if fix and (fix.safe or unsafe) and diagnostic.severity != "hint" else None


def _harms_syntax(fixes: list[Fix], before: list[Diagnostic], after: list[Diagnostic]) -> bool:
    """Tell whether a round of fixes broke the syntax, or changed broken text to no avail."""
    old, new = _syntax_errors(before), _syntax_errors(after)
    is_futile = old == new and any(each.fix in fixes for each in _unreadable(before))
    return bool(new) and (not old or is_futile)


def _disjoint(fixes: Iterable[Fix]) -> list[Fix]:
    """Pick, in order, the fixes whose edits touch none that was picked before."""
    chosen: list[Fix] = []
    taken: list[Edit] = []
    for fix in fixes:
        if not any(spans_touch(edit.span, other.span) for edit in fix.edits for other in taken):
            chosen.append(fix)
            taken += fix.edits
    return chosen


def _syntax_errors(diagnostics: list[Diagnostic]) -> set[tuple[int, str]]:
    """Return the offset and message of each diagnostic that makes the file unreadable."""
    return {(each.span[0], each.message) for each in _unreadable(diagnostics)}


def _unreadable(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """Return the syntax errors among the diagnostics."""
    return [each for each in diagnostics if each.category == "syntax" and each.severity == "error"]
