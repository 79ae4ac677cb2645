"""On which side of a threshold the description puts the number itself, against the conditions."""

from collections.abc import Iterator

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.wording import quote
from tangle_lang.checks.preconditions import may_state_a_threshold, when
from tangle_lang.checks.statements import prose
from tangle_lang.checks.statements.prose import CONTRADICTS_ITSELF, COUNT
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.syntax.editing import respell

_OPERATORS = {
    "gte": ("at least #", "# or more", "# or higher", "# or above"),
    "lte": ("at most #", "no more than #", "# or less", "# or fewer", "# or lower", "# or below"),
    "gt": ("more than #", "above #"),
    "lt": ("less than #", "fewer than #", "below #"),
}
_OPERATOR_OF = {phrase: op for op, phrases in _OPERATORS.items() for phrase in phrases}
_THRESHOLD = lazy_pattern(
    r"(?i)(?P<before>\b(?:at \w+|(?:not? )?\w+ than|above|below) )?"
    rf"(?P<count>{COUNT})(?![\w-])"
    r"(?! (?:second|minute|hour|day|week|month|time|tries|attempt|round))"
    r"(?:(?: \w+)?(?P<after> or \w+))?"
)
_OTHER_SIDE = {"lt": "lte", "lte": "lt", "gt": "gte", "gte": "gt"}


@when(may_state_a_threshold)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report a comparison such as `gt 4` where the description says "at least 4"."""
    if not (text := prose.description(analysis)):
        return
    stated = list(_THRESHOLD.finditer(text.text))
    counts = [prose.count_of(each["count"]) for each in stated]
    ordered = [t for e in analysis.predicates.values() for t in e.tests if t.op in _OTHER_SIDE]
    for found, count in zip(stated, counts, strict=True):
        meant = _OPERATOR_OF.get(f"{found['before'] or ''}#{found['after'] or ''}".lower())
        tests = [each for each in ordered if each.value == count]
        if not meant or counts.count(count) > 1 or len({each.read.path for each in tests}) != 1:
            continue
        read, operator = tests[0].read, tests[0].node.text("op")
        is_counter = read.path.root == "state" or (read.step and read.step.may_repeat)
        if operator and not is_counter and all(each.op == _OTHER_SIDE[meant] for each in tests):
            yield CONTRADICTS_ITSELF.at(
                operator.span,
                f"this puts {count:g} itself on the other side than {quote(found[0])} does",
                f"write `{meant}`, or correct the words",
                respell(operator, meant, safe=False),
                text.cite(found.span()),
            )
