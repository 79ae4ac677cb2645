"""Comparisons whose verdict is known before the run."""

from collections.abc import Iterator

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.types import Type
from tangle_lang.base.values import KIND_NAMES, KIND_OF, Json
from tangle_lang.base.wording import listing, quote, suggest
from tangle_lang.checks.aliases import used_in
from tangle_lang.checks.preconditions import has_condition, when
from tangle_lang.checks.suggestions import offer, over_value, parsing_advice, resting_on
from tangle_lang.diagnostics.findings import Diagnostic, Fix, Related, Rule, replace
from tangle_lang.expressions.conditions import ORDERINGS
from tangle_lang.expressions.parser import parse_path
from tangle_lang.expressions.tree import Path
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.facts import exclusive_pair, facts_of
from tangle_lang.semantic.operands import suits
from tangle_lang.semantic.sites import Predicate, Read, Test
from tangle_lang.semantic.tree import WaitEvent, is_known
from tangle_lang.syntax.nodes import Node
from tangle_lang.syntax.scalars import quoted, resolve

IMPOSSIBLE = Rule(
    "impossible_comparison",
    "warning",
    "data",
    """A comparison in a condition, a `match` or a script always gives the same verdict. The value
    is never of that type or spelling, or two comparisons exclude each other. Nothing is coerced:
    `"200"` is not `200`, and `"false"` is not `false`. A `value` that looks like a path is literal
    text, a wait that times out has the `status` `failed`, and Slack's events hold ids and not
    names. Ids with no comma between them are one text, and a filter's command must be the one that
    a script parses. Words such as `high` are ordered by the alphabet.""",
    """
    - decision: { title: Ship it?, options: [ship, hold] }
    - if: { path: "steps[0].choice", op: eq, value: [-shipped-]{+ship+} }
      wait.timer: { seconds: 60 }
    """,
    needs="tool types",
    explains=["fixed outcome"],
)
GUESSED_STATUS = IMPOSSIBLE.formerly("guessed_status")

_WORD = lazy_pattern(r"[A-Za-z]{3,}")
_TIMED_OUT = lazy_pattern(r"(?i)timed?[-_ ]?out")


@when(has_condition)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report comparisons and conditions whose result never varies."""
    for predicate in analysis.predicates.values():
        for test in predicate.tests:
            if node := test.node.find("value"):
                faults = _comparison(analysis, test, test.read, node)
                yield from used_in(analysis, test.read.site.path[:-1], faults)
        if len(predicate.tests) > 1 and is_known(predicate.condition):
            yield from _contradiction(predicate)


def _contradiction(predicate: Predicate) -> Iterator[Diagnostic]:
    """Report a condition with two comparisons that cannot both hold."""
    if pair := exclusive_pair(facts_of(predicate).values()):
        first, second = sorted(fact.span for fact in pair)
        yield IMPOSSIBLE.formerly("contradictory_condition").at(
            second,
            "this excludes another comparison that must hold too, so the condition never holds",
            "use `any`, or `op: in` with a list",
            related=[Related(first, "the other comparison")],
        )


def _comparison(analysis: Analysis, test: Test, read: Read, whole: Node) -> Iterator[Diagnostic]:
    """Report each operand of a comparison that the value at its path can never match."""
    in_match = read.site.scope.place == "delivery"
    if _looks_like_path(test.value):
        expression = quote(quoted("${" + test.value + "}"))
        advice = f"write {expression}" if in_match else "compare two paths in a `script.run`"
        message = "this is compared as text, and not read as a path"
        yield IMPOSSIBLE.formerly("path_as_value").at(whole.span, message, advice)
        return
    if not in_match and "${" in str(test.value):
        return  # That is reported as unexpanded.
    for value, node in test.operands:
        if value is None and node in analysis.document.numbers:
            continue  # `.inf` or `.nan`, which is reported as a mangled number.
        if (text := node.text()) and _guesses_at_a_timeout(test, value):
            message = f"a wait that times out has the status `failed`, not {quote(value)}"
            fix = over_value(text)("failed")
            yield GUESSED_STATUS.at(text.span, message, "write `failed`", fix)
        elif not suits(test.op, read.resolution.result, value):
            yield _impossible(analysis, test, value, node)
        elif test.op == "in" and (finding := missing_comma(node)):
            yield finding
        elif test.op in ORDERINGS and isinstance(value, str) and _WORD.fullmatch(value):
            message = f"`{test.op}` orders text by the alphabet, and not by what the words mean"
            yield IMPOSSIBLE.at(node.span, message, "list the words that count, with `op: in`")


def missing_comma(item: Node) -> Diagnostic | None:
    """Report an item of a list that is several ids in one text, and so equals none of them."""
    if not (text := item.text()) or " " not in text.value:
        return None
    from tangle_lang.syntax.flow import run_together

    message = "with no comma, this is one text, which equals none of its parts"
    fix = run_together(text)
    return IMPOSSIBLE.at(item.span, message, "put commas between them", fix) if fix else None


def _guesses_at_a_timeout(test: Test, value: str) -> bool:
    """Tell whether a wait's `status` is compared with a word such as `timeout`."""
    read, wait = test.read, test.read.step and test.read.step.action
    if read.fields != ("status",) or not isinstance(wait, WaitEvent):
        return False
    is_typed = read.resolution.types[1].coverage != "open"
    if is_typed and suits(test.op, read.resolution.result, value):
        return False  # The event's own `status` may be that word.
    goes_on = "timeoutSeconds" in wait.config and wait.on_error == "continue"
    return goes_on and bool(_TIMED_OUT.fullmatch(value))


def _looks_like_path(value: Json) -> bool:
    """Tell whether a value is a string that parses as a `steps` or `trigger` path."""
    has_root = isinstance(value, str) and value.startswith(("steps.", "steps[", "trigger."))
    return has_root and isinstance(parse_path(value), Path)


def _impossible(analysis: Analysis, test: Test, value: Json, node: Node) -> Diagnostic:
    """Report a comparison with a value of the wrong type or spelling, and say what to write."""
    read, found = test.read, test.read.resolution.result
    compared = found.element() if test.op == "contains" and "string" not in found.kinds else found
    verdict = {"neq": "holds whenever the path is there", "in": "never matches"}.get(
        test.op, "never holds"
    )
    kind = KIND_NAMES[KIND_OF[type(value)]]
    if test.op in ORDERINGS and KIND_OF[type(value)] not in ("number", "string"):
        message = f"`{test.op}` orders two numbers or two strings, so with {kind} it never holds"
        return IMPOSSIBLE.at(node.span, message, "compare with a number or a string")
    message = f"{quote(read.path)} is of type {quote(found)}, so comparing it with {kind} {verdict}"
    basis = resting_on(found, lambda sure: suits(test.op, sure, value))
    message += basis
    if compared and compared.values and (text := node.text()):
        message = f"{quote(read.path)} is never {quote(value)}, so this {verdict}{basis}"
        if not _is_other_kind_in_quotes(value, compared):
            finding = IMPOSSIBLE.at(
                node.span, message, f"it can be {listing(compared.values, 'or')}"
            )
            meant = suggest(value, compared.values)
            return offer(finding, meant, compared.values, over_value(text))
    advice, fix = _remedy(analysis, test, compared or found, value, node)
    if test.op in ORDERINGS:
        advice = parsing_advice(analysis, found) or advice
    return IMPOSSIBLE.at(node.span, message, advice, fix)


def _is_other_kind_in_quotes(value: Json, wanted: Type) -> bool:
    """Tell whether a value is text that, unquoted, would be a number or a boolean that fits."""
    is_text = isinstance(value, str)
    return is_text and KIND_OF[type(resolve(value))] in wanted.kinds - {"string", "null"}


def _remedy(
    analysis: Analysis, test: Test, wanted: Type, value: Json, node: Node
) -> tuple[str | None, Fix | None]:
    """Return advice, and perhaps a fix, for a comparison with a value of the wrong type."""
    if isinstance(value, list | dict):
        if test.op in ("eq", "neq") and isinstance(value, list):
            return "to accept any of several values, use `op: in`", None
        return "put text in quotes", None
    if test.read.fields[-2:] == ("output", "status") and isinstance(value, str):
        return "to test how the action ended, leave out `.output`", None
    if _is_other_kind_in_quotes(value, wanted):
        return "remove the quotes", replace(node.span, value, "Remove the quotes", safe=False)
    raw = analysis.source[node.span]
    if "string" in wanted.kinds and suits("eq", wanted, raw) and test.op not in ORDERINGS:
        return "put it in quotes", replace(node.span, quoted(raw), "Add quotes", safe=False)
    if wanted.kinds == {"string"} and test.op in ORDERINGS:
        return "text is never read as a number, so convert it in a `script.run`", None
    if "array" in wanted.kinds:
        return "test a list with `op: contains`", None
    if "object" in wanted.kinds:
        return "compare one of its fields; in a list, reach it with `[].name`", None
    return f"compare it with a value of type {quote(wanted)}", None
