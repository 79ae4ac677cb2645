"""Judges a name against a list that may be incomplete."""

from collections.abc import Callable

from tangle_lang.base.source import Span
from tangle_lang.base.wording import did_you_mean, is_sure_slip, listing, near_miss, quote
from tangle_lang.diagnostics.findings import Diagnostic, Fix
from tangle_lang.model.markers import Vocabulary
from tangle_lang.schema.rules import MISSPELT_NAME, UNKNOWN_NAME


def unknown_name(
    name: str, vocabulary: Vocabulary, span: Span, fix_with: Callable[[str, bool], Fix | None]
) -> Diagnostic:
    """An error for a near miss, which is surely a slip, and otherwise a warning.

    `fix_with` takes the name that was meant, and whether writing it is safe.
    """
    if meant := near_miss(name, vocabulary.names, vocabulary.synonyms):
        message = f"there is no {vocabulary.noun} {quote(name)}"
        safe = name.casefold() in vocabulary.synonyms or is_sure_slip(name, meant)
        return MISSPELT_NAME.at(span, message, did_you_mean(meant), fix_with(meant, safe))
    message = f"tangle-lang does not know the {vocabulary.noun} {quote(name)}"
    return UNKNOWN_NAME.at(span, message, f"it knows {listing(vocabulary.names)}")
