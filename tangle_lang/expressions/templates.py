"""Finds the `${…}` holes in a string."""

import re
from typing import NamedTuple

from tangle_lang.diagnostics import Edit
from tangle_lang.expressions.faults import Fault
from tangle_lang.expressions.parser import MAX_LENGTH, parse_expression
from tangle_lang.expressions.tree import Expression, paths_in
from tangle_lang.source import Span

# A `}` inside a quoted argument does not close the hole, and a second `${` means that none did.
_HOLE = re.compile(
    r"\$\{(?:"
    r"\{(?P<doubled>[^{}]*+)\}\}"
    rf'|(?P<body>(?:[^}}"$]++|"(?:[^"\\\n]|\\.){{0,{MAX_LENGTH}}}+"|\$(?!\{{))*+)\}}'
    r"|(?P<stray_quote>(?:[^}$\n]|\$(?!\{))*+)\}"
    r")?"
)
_NESTED = re.compile(r"\$\{[^{}\s]{0,200}\$\{[^{}]{0,200}\}[^{}\s]{0,200}\}")


class Hole(NamedTuple):
    """One `${…}`. The spans of `expression` count from `inner`, that of `fault` from 0."""

    start: int
    end: int
    inner: int
    expression: Expression | None
    fault: Fault | None


def holes_in(text: str) -> list[Hole]:
    return [_hole(found) for found in _HOLE.finditer(text)]


def is_one_expression(text: str) -> bool:
    """Whether a string is a single `${…}` with nothing around it."""
    found = _HOLE.fullmatch(text)
    return bool(found and found.lastgroup)


def _hole(found: re.Match[str]) -> Hole:
    start, end = found.span()
    if found.lastgroup is None:
        fault = Fault((start, end), "this expression is never closed", "end it with `}`")
        if _NESTED.match(found.string, start):
            fault = Fault(
                (start, end), "expressions cannot be nested", "look the key up in a script"
            )
        return Hole(start, end, start + 2, None, fault)
    body = found[found.lastgroup]
    if found.lastgroup == "doubled":
        return Hole(start, end, start + 2, None, _github_habit((start, end), body))
    parsed = parse_expression(body)
    if not isinstance(parsed, Fault):
        return Hole(start, end, start + 2, parsed, None)
    fault = parsed.moved(start + 2)
    return Hole(
        start, end, start + 2, None, fault if body.strip() else fault._replace(span=(start, end))
    )


def _github_habit(span: Span, body: str) -> Fault:
    ours = body.strip().replace("github.event.", "trigger.payload.").replace(".outputs.", ".")
    message = "`${{ }}` is GitHub's syntax"
    parsed = parse_expression(ours)
    if isinstance(parsed, Fault) or not all(
        p.root in ("trigger", "steps") for p in paths_in(parsed)
    ):
        return Fault(span, message, "write `${…}` around a path from `trigger`, `steps` or `state`")
    return Fault(span, message, f"write `${{{ours}}}`", Edit(span, f"${{{ours}}}"))
