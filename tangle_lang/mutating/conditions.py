"""Mutants of conditions: an `if`, an edge's guard, a trigger's filter and a wait's match."""

from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.source import KeyPath, Span
from tangle_lang.base.values import Json
from tangle_lang.base.wording import quote
from tangle_lang.expressions.conditions import (
    Condition,
    condition_from,
    conjunction,
    disjunction,
    negation,
)
from tangle_lang.mutating.mutants import REMOVED, Kind, Mutant, MutationSite
from tangle_lang.mutating.values import another, replacement
from tangle_lang.syntax.nodes import Node

_OTHER_OPERATORS = {
    "eq": ("neq",),
    "neq": ("eq",),
    "gt": ("gte", "lt"),
    "gte": ("gt", "lte"),
    "lt": ("lte", "gt"),
    "lte": ("lt", "gte"),
    "contains": ("eq",),
    "exists": ("truthy",),
    "truthy": ("exists",),
}


class _Variant(NamedTuple):
    written: Json
    span: Span
    change: str
    is_of_operand: bool = False


def condition_mutants(node: Node, path: KeyPath, site: MutationSite, name: str) -> Iterator[Mutant]:
    """Yield the mutants of the condition at a path. `name` is what messages call it."""
    old = condition_from(node.value)
    kind: Kind = "guard" if site.stage in ("guard", "if") else "filter"
    whole = [_Variant(REMOVED, node.span, "removed")]
    whole += [_Variant({"not": node.value}, node.span, "negated")] * ("not" not in node.value)
    for written, span, change, is_of_operand in (*whole, *_variants(node)):
        new = conjunction() if written is REMOVED else condition_from(written)
        edits = {path: written}
        if written is REMOVED and site.need:
            edits = {site.need.path: site.need.id}
        yield Mutant(
            "operand" if is_of_operand else kind,
            f"{name}: {change}",
            span,
            edits,
            site,
            "in which the changed condition comes out the other way",
            (old, new),
            disagreement(old, new),
        )


def disagreement(old: Condition, new: Condition) -> Condition:
    """Build the condition that holds when exactly one of two does."""
    return disjunction(conjunction(old, negation(new)), conjunction(negation(old), new))


def _variants(node: Node) -> Iterator[_Variant]:
    """Yield the mutated variants of a condition."""
    if inner := node.get("not"):
        yield _Variant(inner.value, node.span, "`not` removed")
        yield from (each._replace(written={"not": each.written}) for each in _variants(inner))
    elif "path" in node.value:
        yield from _of_comparison(node)
    else:
        yield from _of_list(node, *(("all", "any") if "all" in node.value else ("any", "all")))


def _of_list(node: Node, combinator: str, other: str) -> Iterator[_Variant]:
    """Yield variants of an `all` or `any`: swapped, with a part dropped or a part mutated."""
    parts = node.value[combinator]
    if parts[1:]:
        yield _Variant({other: parts}, node.span, replacement(combinator, other))
    for at, part in enumerate(node.elements(combinator)):
        before, after = parts[:at], parts[at + 1 :]
        if before or after:
            change = f"without {quote(condition_from(part.value))}"
            yield _Variant({combinator: [*before, *after]}, part.span, change)
        for each in _variants(part):
            yield each._replace(written={combinator: [*before, each.written, *after]})


def _of_comparison(node: Node) -> Iterator[_Variant]:
    """Yield variants of a comparison, with its operator or its value changed."""
    written, op = node.value, node.value["op"]
    for other in _OTHER_OPERATORS.get(op, ()):
        yield _Variant(
            written | {"op": other}, (node.get("op") or node).span, replacement(op, other)
        )
    if not (operand := node.get("value")):
        return
    value = operand.value
    if not isinstance(value, list | dict):
        change = replacement(value, another(value))
        yield _Variant(written | {"value": another(value)}, operand.span, change, True)
    for at, option in enumerate(operand.elements()):
        rest = written | {"value": [*value[:at], *value[at + 1 :]]}
        yield _Variant(rest, option.span, f"without {quote(option.value)}", True)
