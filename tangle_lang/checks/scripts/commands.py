"""The command that a trigger's filter lets through, against the one that a script parses."""

import re
from collections.abc import Iterator

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.wording import quote
from tangle_lang.checks.preconditions import parses_filtered_text, when
from tangle_lang.checks.scripts.parsed import parsed_scripts
from tangle_lang.diagnostics.findings import Diagnostic, Related
from tangle_lang.diagnostics.registry import rule_named
from tangle_lang.scripts.records import Arrived, Assumption
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.sites import Test

_COMMAND = lazy_pattern(r"([/!.]?)([A-Za-z][\w-]*)")


@when(parses_filtered_text)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report a filter's command, if each script that parses the text expects another."""
    triggers = analysis.program.on
    predicate = analysis.filter_of(triggers[0]) if len(triggers) == 1 else None
    for test in predicate.tests if predicate else ():
        is_required = test.decisive and not test.negated and test.op in ("contains", "eq")
        if not is_required or not isinstance(test.value, str):
            continue
        starts = list(_starts(analysis, test))
        if starts and all(_is_other_command(test.value, each) for each, _ in starts):
            expected, place = starts[0]
            yield rule_named("impossible_comparison").at(
                test.operands[0][1].span,
                f"a script takes only text that begins with {quote(expected.value.strip())}",
                "spell the command alike in both places",
                related=[place],
            )


def _starts(analysis: Analysis, test: Test) -> Iterator[tuple[Assumption, Related]]:
    """Yield how scripts expect the text that a comparison reads to begin, and where they do."""
    for parsed in parsed_scripts(analysis, faultless=True):
        typed = analysis.typer.typed_script(parsed.action)
        for each in typed.assumptions if typed else ():
            if each.how == "begins" and isinstance(each.type, Arrived) and each.type.is_whole:
                site = analysis.template_at(parsed.action, "input", *each.type.keys)
                if site and site.is_one_expression and site.reads[0].path == test.read.path:
                    yield each, Related(parsed.in_file(each.span), "the script's test")


def _is_other_command(passed: str, expected: Assumption) -> bool:
    """Tell whether a script's prefix is a command, or the same word, that the filter's is not."""
    ours, theirs = _COMMAND.match(passed.strip()), _COMMAND.match(expected.value)
    if not ours or not theirs:
        return False
    flags = re.IGNORECASE if expected.is_tolerant else 0
    if re.search(re.escape(ours[0]), expected.value, flags):
        return False
    if re.match(re.escape(theirs[0]), ours[0], flags):
        return False
    return bool(ours[1] and theirs[1]) or ours[2].lower() == theirs[2].lower()
