"""The bounds of a condition."""

from collections.abc import Iterator

from tangle_lang.checks.preconditions import combines_conditions, when
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.expressions.conditions import MAX_DEPTH, MAX_NODES, Comparison, Condition
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.syntax.nodes import key_at

CONDITION_TOO_LARGE = Rule(
    "condition_too_large",
    "error",
    "expression",
    f"""A condition has more than {MAX_NODES} nodes, counting comparisons and combinators, or is
    more than {MAX_DEPTH} deep, counting its root.""",
    """
    - wait.timer: { seconds: 60 }
      if: [-{ not: { not: { not: { not: { not: { not:
        -]{ path: trigger.slow, op: truthy }[- }}}}}}-]
    """,
)


@when(combines_conditions)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report conditions that have too many nodes, or are nested too deeply."""
    for path, predicate in analysis.predicates.items():
        if isinstance(predicate.condition, Comparison):
            continue
        size, depth = _measure(predicate.condition)
        if size > MAX_NODES:
            message = f"a condition may have {MAX_NODES} nodes, and this has {size}"
        elif depth > MAX_DEPTH:
            message = f"a condition may be {MAX_DEPTH} deep, and this is {depth}"
        else:
            continue
        place = key_at(analysis.root, path) or predicate.node
        advice = "join `eq` comparisons into one `in`, or decide in a `script.run`"
        yield CONDITION_TOO_LARGE.at(place.span, message, advice)


def _measure(condition: Condition) -> tuple[int, int]:
    """Return a condition's number of nodes and its depth."""
    parts = [] if isinstance(condition, Comparison) else list(map(_measure, condition.conditions))
    return 1 + sum(size for size, _ in parts), 1 + max((depth for _, depth in parts), default=0)
