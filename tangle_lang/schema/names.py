"""Judges a name against a list that may be incomplete."""

from collections.abc import Callable

from tangle_lang.diagnostics import Diagnostic, Fix
from tangle_lang.model.markers import Vocabulary
from tangle_lang.schema.rules import MISSPELT_NAME, UNKNOWN_NAME
from tangle_lang.source import Span
from tangle_lang.wording import did_you_mean, listing, near_miss, quote


def unknown_name(
    name: str, vocabulary: Vocabulary, span: Span, fix_with: Callable[[str], Fix | None]
) -> Diagnostic:
    """An error for a near miss, which is surely a slip, and otherwise a warning."""
    if meant := near_miss(name, vocabulary.names, vocabulary.synonyms):
        message = f"there is no {vocabulary.noun} {quote(name)}"
        return MISSPELT_NAME.at(span, message, did_you_mean(meant), fix_with(meant))
    message = f"tangle-lang does not know the {vocabulary.noun} {quote(name)}"
    return UNKNOWN_NAME.at(span, message, f"it knows {listing(vocabulary.names)}")
