"""Finds the `${…}` holes in a string."""

import re
from typing import NamedTuple

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Span
from tangle_lang.diagnostics.findings import Edit
from tangle_lang.expressions.faults import ExpressionFault, explain
from tangle_lang.expressions.parser import MAX_LENGTH, parse_expression
from tangle_lang.expressions.tree import Expression, paths_in

# A `}` inside a quoted argument does not close the hole, and a second `${` means that none did.
_HOLE = lazy_pattern(
    r"\$\{(?:"
    r"\{(?P<doubled>[^{}]*+)\}\}"
    rf'|(?P<body>(?:[^}}"$]++|"(?:[^"\\\n]|\\.){{0,{MAX_LENGTH}}}+"|\$(?!\{{))*+)\}}'
    r"|(?P<stray_quote>(?:[^}$\n]|\$(?!\{))*+)\}"
    r")?"
)
_NESTED = lazy_pattern(r"\$\{[^{}\s]{0,200}\$\{[^{}]{0,200}\}[^{}\s]{0,200}\}")
_STEP_OUTPUTS = lazy_pattern(r"(?<![\w.])(steps(?:\.\w+|\[[^\]]{1,200}\]))\.outputs\.")


class Hole(NamedTuple):
    """One `${…}`. The spans of `expression` count from `inner`, that of `fault` from 0."""

    start: int
    end: int
    inner: int
    expression: Expression | None
    fault: ExpressionFault | None


def holes_in(text: str) -> list[Hole]:
    """Find and parse each `${…}` in a string."""
    return [_hole(found) for found in _HOLE.finditer(text)]


def is_one_expression(text: str) -> bool:
    """Tell whether a string is a single `${…}` with nothing around it."""
    found = _HOLE.fullmatch(text)
    return bool(found and found.lastgroup)


def _hole(found: re.Match[str]) -> Hole:
    """Parse one matched `${…}`."""
    start, end = found.span()
    body = found["body"] or found["stray_quote"]
    parsed = parse_expression(body) if body and not body.isspace() else None
    if parsed is None:
        return Hole(start, end, start + 2, None, _malformed(found))
    if isinstance(parsed, ExpressionFault):
        return Hole(start, end, start + 2, None, parsed.moved(start + 2))
    return Hole(start, end, start + 2, parsed, None)


def _malformed(hole: re.Match[str]) -> ExpressionFault:
    """Say why a `${…}` has no expression in it."""
    if hole.lastgroup == "doubled":
        return _github_habit(hole.span(), hole["doubled"])
    if hole.lastgroup:
        return explain("", 0)._replace(span=hole.span())
    if _NESTED.match(hole.string, hole.start()):
        return ExpressionFault(
            hole.span(), "expressions cannot be nested", "look the key up in a script"
        )
    return ExpressionFault(hole.span(), "this expression is never closed", "end it with `}`")


def _github_habit(span: Span, body: str) -> ExpressionFault:
    """Explain GitHub's `${{ … }}`, with our spelling of it if there is one."""
    ours = _STEP_OUTPUTS.sub(r"\1.", body.strip().replace("github.event.", "trigger.payload."))
    message = "`${{ }}` is GitHub's syntax"
    parsed = parse_expression(ours)
    roots = (
        set() if isinstance(parsed, ExpressionFault) else {path.root for path in paths_in(parsed)}
    )
    if not roots or not roots <= {"trigger", "steps"}:
        return ExpressionFault(
            span, message, "write `${…}` around a path from `trigger`, `steps` or `state`"
        )
    meant = "${" + ours + "}"
    if ours == body.strip() and roots == {"trigger"}:
        return ExpressionFault(span, message, f"write `{meant}`", Edit(span, meant))
    # GitHub has these paths too, so the text may be about one of GitHub's own workflows.
    return ExpressionFault(span, message, f"write `{meant}`", guesses=(Edit(span, meant),))
