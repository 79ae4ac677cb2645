"""Comparisons whose verdict is known before the run."""

from collections.abc import Iterator

from tangle_lang.base.types import Type
from tangle_lang.base.values import KIND_NAMES, KIND_OF, Json
from tangle_lang.base.wording import did_you_mean, listing, quote, suggest
from tangle_lang.diagnostics.findings import Diagnostic, Fix, Related, Rule, replace
from tangle_lang.expressions.parser import parse_path
from tangle_lang.expressions.tree import Path
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.facts import conflict, facts_of
from tangle_lang.semantic.old_sites import Read, Test
from tangle_lang.syntax.editing import respell
from tangle_lang.syntax.nodes import Broken, Node, Scalar
from tangle_lang.syntax.scalars import quoted, resolve

IMPOSSIBLE = Rule(
    "impossible_comparison",
    "warning",
    "data",
    """The path never holds such a value, so the comparison always gives the same verdict. Nothing
    is coerced: `"200"` is not `200`, and `"false"` is not `false`.""",
    """
    - decision: { title: Ship it?, options: [ship, hold] }
    - if: { path: "steps[0].choice", op: eq, value: [-shipped-]{+ship+} }
      wait.timer: { seconds: 60 }
    """,
)
CONTRADICTION = Rule(
    "contradictory_condition",
    "warning",
    "logic",
    """A condition needs two comparisons that exclude each other, so it never holds.""",
    """
    - wait.timer: { seconds: 60 }
      if:
        [-all-]{+any+}:
          - { path: trigger.tier, op: eq, value: gold }
          - { path: trigger.tier, op: eq, value: silver }
    """,
)
PATH_AS_VALUE = Rule(
    "path_as_value",
    "warning",
    "data",
    """A comparison's `value` looks like a path, but it is compared as literal text. Only a `match`
    expands `${…}` in its values. Elsewhere, compare two paths in a `script.run`.""",
    """
    - wait.timer: { seconds: 60 }
      if: { path: trigger.tier, op: eq, value: [-trigger.wanted-]{+gold+} }
    """,
)

_ORDERINGS = ("gt", "gte", "lt", "lte")
_ORDERED = ("number", "string")


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    for predicate in analysis.predicates.values():
        for test in predicate.tests:
            value = test.node.get("value")
            if test.read and value and not isinstance(value, Broken):
                yield from _comparison(analysis, test, test.read, value)
        is_compound = len(predicate.tests) > 1 and not analysis.has_fault_within(predicate.path)
        if is_compound and (pair := conflict(facts_of(predicate).values())):
            first, second = sorted((fact.node for fact in pair), key=lambda node: node.start)
            yield CONTRADICTION.at(
                second.span,
                "this excludes another comparison that must hold too, so the condition never holds",
                "use `any`, or `op: in` with a list",
                related=[Related(first.span, "the other comparison")],
            )


def _comparison(analysis: Analysis, test: Test, read: Read, value: Node) -> Iterator[Diagnostic]:
    in_match = read.site.scope.place == "delivery"
    if _looks_like_path(value.value):
        expression = quote(quoted("${" + value.value + "}"))
        advice = f"write {expression}" if in_match else "compare two paths in a `script.run`"
        message = "this is compared as text, and not read as a path"
        yield PATH_AS_VALUE.at(value.span, message, advice)
        return
    if "${" in str(value.value) and not in_match:
        return  # reported as unexpanded
    for candidate in value.elements() if test.op == "in" else [value]:
        if not _may_hold(test.op, read.resolution.result, candidate.value):
            yield _impossible(analysis, test, read, candidate)


def _looks_like_path(value: Json) -> bool:
    has_root = isinstance(value, str) and value.startswith(("steps.", "steps[", "trigger."))
    return has_root and isinstance(parse_path(value), Path)


def _may_hold(op: str, found: Type, value: Json) -> bool:
    kind = KIND_OF[type(value)]
    if op in _ORDERINGS:
        return kind in _ORDERED and kind in found.kinds
    if op == "contains":
        element = found.element()
        return _may_be_substring(found, value) or bool(element and _may_equal(element, value))
    return op not in ("eq", "neq", "in") or _may_equal(found, value)


def _may_be_substring(found: Type, value: Json) -> bool:
    if not isinstance(value, str) or "string" not in found.kinds:
        return False
    return not found.values or "${" in value or any(value in each for each in found.values)


def _may_equal(found: Type, value: Json) -> bool:
    if isinstance(value, str) and found.values and "${" not in value:
        return value in found.values
    return value is None or KIND_OF[type(value)] in found.kinds


def _impossible(analysis: Analysis, test: Test, read: Read, value: Node) -> Diagnostic:
    found = read.resolution.result
    compared = found.element() if test.op == "contains" and "string" not in found.kinds else found
    verdict = {"neq": "always holds", "in": "never matches"}.get(test.op, "never holds")
    kind = KIND_NAMES[KIND_OF[type(value.value)]]
    if test.op in _ORDERINGS and KIND_OF[type(value.value)] not in _ORDERED:
        message = f"`{test.op}` orders two numbers or two strings, so with {kind} it never holds"
        return IMPOSSIBLE.at(value.span, message, "compare with a number or a string")
    message = f"{quote(read.path)} is of type {quote(found)}, so comparing it with {kind} {verdict}"
    if compared and compared.values and isinstance(value.value, str):
        message = f"{quote(read.path)} is never {quote(value.value)}, so this {verdict}"
    advice, fix = _remedy(analysis, test, compared or found, value)
    return IMPOSSIBLE.at(value.span, message, advice, fix)


def _remedy(
    analysis: Analysis, test: Test, wanted: Type, value: Node
) -> tuple[str | None, Fix | None]:
    if not isinstance(value, Scalar):
        if test.op in ("eq", "neq") and isinstance(value.value, list):
            return "to accept any of several values, use `op: in`", None
        return "put text in quotes", None
    if isinstance(value.value, str):
        if KIND_OF[type(resolve(value.value))] in wanted.kinds - {"string", "null"}:
            fix = replace(value.span, value.value, "Remove the quotes", safe=False)
            return "remove the quotes", fix
        if wanted.values:
            meant = suggest(value.value, wanted.values)
            advice = did_you_mean(meant, f"it can be {listing(wanted.values, 'or')}")
            return advice, respell(value, meant, safe=False)
    raw = analysis.source[value.span]
    if "string" in wanted.kinds and _may_equal(wanted, raw):
        return "put it in quotes", replace(value.span, quoted(raw), "Add quotes", safe=False)
    if "array" in wanted.kinds:
        return "test a list with `op: contains`", None
    if "object" in wanted.kinds:
        return "compare one of its fields; in a list, reach it with `[].name`", None
    return f"compare it with a value of type {quote(wanted)}", None
