"""Tests in a script of one number against two bounds, where the first settles the second."""

from math import inf
from typing import NamedTuple

from tangle_lang.base.wording import quote
from tangle_lang.checks.scripts.code import ScriptCode, Spots
from tangle_lang.scripts.tree import ScriptNode

_ORDERINGS = ("<", "<=", ">", ">=")


class _Range(NamedTuple):
    """The numbers for which a comparison holds. An end that is left out is nudged inwards."""

    subject: str
    low: tuple[float, int]
    high: tuple[float, int]


def settled_ranges(code: ScriptCode) -> Spots:
    """Find `n < 1 && n > 5`, `n > 1 || n < 5`, and a threshold behind a wider one."""
    for node in code.tree.all("binary_expression"):
        left, right = node["left"].inner(), node["right"]
        if node.operator not in ("&&", "||"):
            continue
        is_chained = left.type == node.type and left.operator == node.operator
        one, other = _range(code, left["right"] if is_chained else left), _range(code, right)
        if not (one and other and one.subject == other.subject):
            continue
        overlaps = max(one.low, other.low) <= min(one.high, other.high)
        is_opposed = (one.low[0] == -inf) != (other.low[0] == -inf)
        if node.operator == "&&" and not overlaps:
            yield (
                node,
                f"{quote(one.subject)} cannot be both, so this never holds",
                "join the two with `||`",
            )
        elif node.operator == "||" and overlaps and is_opposed:
            yield node, "one of these holds for every number", "join the two with `&&`"
    for node in code.tree.all("if_statement", "ternary_expression"):
        later = _next_test(node)
        first, second = _range(code, node["condition"]), later and _range(code, later)
        if not (later and first and second and first.subject == second.subject):
            continue
        if first.low <= second.low and second.high <= first.high:
            message = f"{quote(node['condition'].inner().text)} has taken every such value"
            yield later.inner(), message, "test the narrower range first"


def _next_test(choice: ScriptNode) -> ScriptNode | None:
    """Return the condition that is tried at once if, and only if, that of a choice is false."""
    if after := choice.get("alternative"):
        after = after.children[0] if after.type == "else_clause" else after.inner()
    else:
        taken, siblings = choice["consequence"], choice.parent.children
        last = taken.children[-1] if taken.type == "statement_block" and taken.children else taken
        if last.type in ("return_statement", "throw_statement") and choice.role is None:
            after = next(iter(siblings[siblings.index(choice) + 1 :]), None)
    return after["condition"] if after and after.type == choice.type else None


def _range(code: ScriptCode, written: ScriptNode) -> _Range | None:
    """Return the range that a comparison with a number asks for, or None for another test."""
    node = written.inner()
    if node.type != "binary_expression" or node.operator not in _ORDERINGS:
        return None
    subject, bound = node["left"].text, code.number(node["right"])
    if bound is None or "()" in subject or "++" in subject:
        return None
    nudge = 0 if "=" in node.operator else 1
    if node.operator[0] == "<":
        return _Range(subject, (-inf, 0), (bound, -nudge))
    return _Range(subject, (bound, nudge), (inf, 0))
