"""Sums in cents that a text shows as whole units of a currency."""

from collections.abc import Iterator

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.wording import quote
from tangle_lang.catalog.formats import format_named, format_of_field
from tangle_lang.catalog.keys import words
from tangle_lang.checks.catalog.expressions import MISMATCHED_INPUT
from tangle_lang.checks.preconditions import may_show_money, when
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.event_fields import event_field
from tangle_lang.semantic.sites import Read

_CURRENCY_BEFORE = lazy_pattern(r"(?:[$€£]|\b(?:USD|EUR|GBP)) ?$")
_CURRENCY_AFTER = lazy_pattern(r" ?(?:[€£]|(?:USD|EUR|GBP|dollars|euros)\b)")
_UNIT_AFTER = lazy_pattern(r"(?i).{0,12}(?:cent|pence|minor|smallest|/ ?100)")


@when(may_show_money)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report a number of cents that a text shows as whole units of a currency."""
    for site in (each for each in analysis.sites.values() if not each.is_script):
        reads, text = {read.offset: read for read in site.reads if not read.call}, site.node.value
        for hole in site.holes:
            read = reads.get(hole.inner)
            has_currency = _CURRENCY_AFTER.match(text, hole.end) or _CURRENCY_BEFORE.search(
                text, max(0, hole.start - 4), hole.start
            )
            is_said = _UNIT_AFTER.match(text, hole.end)
            if read and has_currency and not is_said and _is_in_cents(analysis, read):
                message = f"{quote(read.path)} is in cents, so this shows a hundred times the sum"
                advice = "divide it by 100 in a `script.run`, and show that"
                yield MISMATCHED_INPUT.at(read.span, message, advice)


def _is_in_cents(analysis: Analysis, read: Read) -> bool:
    """Tell whether a path reads cents, by its name or by what is known of its event."""
    field, found = event_field(analysis, read), read.resolution.result
    if field and format_of_field(field.provider, field.name) == format_named("cents"):
        return read.resolution.missing is None
    return "number" in found.kinds and words(str(read.path))[-1:] == ["cents"]
