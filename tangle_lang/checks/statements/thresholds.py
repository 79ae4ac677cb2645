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

_THRESHOLD = lazy_pattern(
    r"(?i)(?:\b(?:(?P<low>at most|no more than|more than|above)"
    r"|(?P<high>at least|no (?:less|fewer) than|(?:less|fewer) than|below)) )?"
    rf"(?P<count>{COUNT})(?![\w-])"
    r"(?! (?:second|minute|hour|day|week|month|time|tries|attempt|round))"
    r"(?: \w+)??(?: or (?:(?P<less>less|fewer|lower|below)|(?P<more>more|higher|above))\b"
    r"|(?!\w| \w+ or ))"
)
_AFTER_A_VERB = lazy_pattern(r"(?:^|[.,;] | and | then )(?!for |if |when |with )\w+ $")
"""Where a number limits the workflow's own work, as in "post at most 10 items"."""
_KEEPS_LOW = ("lte", "gt")
"""The operators that put the number itself with the lower values."""
_OTHER_SIDE = {"lt": "lte", "lte": "lt", "gt": "gte", "gte": "gt"}


@when(may_state_a_threshold)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report the comparison with a stated threshold, if it puts that number on the other side."""
    if not (text := prose.description(analysis)):
        return
    stated = list(_THRESHOLD.finditer(text.text))
    counts = [prose.count_of(each["count"]) for each in stated]
    ordered = [
        t for each in analysis.predicates.values() for t in each.tests if t.op in _OTHER_SIDE
    ]
    for found, count in zip(stated, counts, strict=True):
        is_low, is_high = bool(found["low"] or found["less"]), bool(found["high"] or found["more"])
        tests = [each for each in ordered if each.value == count]
        if is_low == is_high or counts.count(count) > 1 or len({t.read.path for t in tests}) != 1:
            continue
        if _AFTER_A_VERB.search(prose.words_before(found)):
            continue
        test, operator = tests[0], tests[0].node.text("op")
        is_counter = test.read.path.root == "state" or (
            test.read.step and test.read.step.may_repeat
        )
        if operator and not is_counter and all((t.op in _KEEPS_LOW) != is_low for t in tests):
            meant = _OTHER_SIDE[test.op]
            yield CONTRADICTS_ITSELF.at(
                operator.span,
                f"this puts {count:g} itself on the other side than {quote(found[0])} does",
                f"write `{meant}`, or correct the words",
                respell(operator, meant, safe=False),
                text.cite(found.span()),
            )
