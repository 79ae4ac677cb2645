"""Finds the `${…}` holes in a string."""

import re
from typing import NamedTuple

from tangle_lang.diagnostics import Edit
from tangle_lang.expressions.faults import Fault
from tangle_lang.expressions.parser import MAX_LENGTH, parse_expression
from tangle_lang.expressions.tree import Expression

# A `}` inside a quoted argument does not close the hole, and a second `${` means that none did.
_HOLE = re.compile(
    r"\$\{(?:"
    r"\{(?P<doubled>[^{}]*+)\}\}"
    rf'|(?P<body>(?:[^}}"$]++|"(?:[^"\\\n]|\\.){{0,{MAX_LENGTH}}}+"|\$(?!\{{))*+)\}}'
    r"|(?P<stray_quote>(?:[^}$\n]|\$(?!\{))*+)\}"
    r")?"
)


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
        return Hole(start, end, start + 2, None, fault)
    body = found[found.lastgroup]
    if found.lastgroup == "doubled":
        edit = Edit((start, end), "${" + body.strip() + "}")
        fault = Fault(edit.span, "`${{ }}` is GitHub's syntax", "write `${…}` with one brace")
        if not isinstance(parse_expression(body), Fault):
            fault = fault._replace(edit=edit)
        return Hole(start, end, start + 2, None, fault)
    parsed = parse_expression(body)
    if not isinstance(parsed, Fault):
        return Hole(start, end, start + 2, parsed, None)
    fault = parsed.moved(start + 2)
    return Hole(
        start, end, start + 2, None, fault if body.strip() else fault._replace(span=(start, end))
    )
