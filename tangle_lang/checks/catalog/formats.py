"""Expressions whose type suits an input, and whose format does not."""

from collections.abc import Iterator

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.types import Type
from tangle_lang.base.wording import quote
from tangle_lang.catalog.formats import Format, format_named, format_of_field, thing_named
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


def misfit(analysis: Analysis, format: Format, actual: Type, read: Read | None) -> str | None:
    """Say what shows that a value is not of a format, in words that can follow its name."""
    if actual.values and all(map(format.refuses, actual.values)):
        return f"is {quote(actual.values[0])}"
    if actual.examples:
        wrong = next(filter(format.refuses, actual.examples), None)
        return wrong and f"is text such as {quote(wrong)}"  # A sample outweighs a name.
    name = f" {_name_of(analysis, read)}" if read else ""
    other = next((each for each in format.other_names if name.endswith(f" {each}")), None)
    return other and f"is named for the {other}"


def _name_of(analysis: Analysis, read: Read) -> str:
    """Return the words that say what a path reads. An event's own `id` is named by the event."""
    field = event_field(analysis, read)
    if field and field.name == "id" and len(field.events) == 1:
        return thing_named(*field.events[0].split(".")[:-1])
    return thing_named(*(read.fields if read.step else read.path.segments))
