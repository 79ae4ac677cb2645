"""How a provider or a sample spells a value, for comparisons in conditions and in scripts."""

from typing import NamedTuple

from tangle_lang.base.wording import did_you_mean, quote
from tangle_lang.catalog.event_facts import as_github_sends
from tangle_lang.catalog.formats import format_of_field
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.event_fields import event_field
from tangle_lang.semantic.sites import Read


class Misspelling(NamedTuple):
    """Why a path never holds some text."""

    message: str
    meant: str | None
    advice: str | None = None

    @property
    def help(self) -> str | None:
        """Return a "did you mean" suggestion, or else the general advice."""
        return did_you_mean(self.meant) or self.advice


def misspelling(analysis: Analysis, read: Read, value: str) -> Misspelling | None:
    """Say why a path never holds some text, by its provider's habits or by the user's sample."""
    never = f"{quote(read.path)} is never {quote(value)}"
    if field := event_field(analysis, read):
        if field.provider == "github":
            meant = as_github_sends(field.name, value, field.events)
            if meant != value:
                return Misspelling(never, meant)
        format = format_of_field(field.provider, field.name)
        if format and format.refuses(value):
            message = f"{never}: it is {format.wants}"
            return Misspelling(message, format.meant_by(value), format.advice)
    found = read.resolution.types[-1]
    examples = (found.element() or found).examples
    alike = [each for each in examples if each.lower() == value.lower()]
    if alike and value not in alike and found.origin:
        return Misspelling(f"{found.origin} has {quote(alike[0])}, and case counts", alike[0])
    return None
