"""Judges a name that is not on the list of known ones."""

import re
from collections.abc import Callable

from tangle_lang.base.source import Span
from tangle_lang.base.wording import (
    did_you_mean,
    is_certain_typo,
    listing,
    near_miss,
    quote,
    suggest,
)
from tangle_lang.diagnostics.findings import Diagnostic, Fix
from tangle_lang.model.markers import Vocabulary
from tangle_lang.schema.rules import INVALID_VALUE, MISSPELT_NAME, UNKNOWN_NAME

_NEGATION = r"(?:!|n|no|non|not|un|isnot|doesnot|doesnt)[-_ ]?"
_OPPOSITES = {"falsy": "truthy", "empty": "truthy", "missing": "exists", "excludes": "contains"}
# Each of these may also mean `not: eq`, which differs from `neq` on a missing path.
_DOUBTFUL = ("neq",)


def unknown_name(
    name: str, vocabulary: Vocabulary, span: Span, fix_with: Callable[[str, bool], Fix | None]
) -> Diagnostic:
    """Report a name that a vocabulary lacks.

    It is an error, unless the list may be incomplete and the name is near none on it. `fix_with`
    takes the name that was meant, and whether writing it is safe.
    """
    message = f"there is no {vocabulary.noun} {quote(name)}"
    if advice := vocabulary.refused.get(name) or _negation_advice(name, vocabulary):
        return INVALID_VALUE.at(span, message, advice)
    if meant := near_miss(name, vocabulary.names, vocabulary.synonyms):
        is_synonym = name.casefold() in vocabulary.synonyms and meant not in _DOUBTFUL
        safe = is_synonym or is_certain_typo(name, meant, vocabulary.names)
        return MISSPELT_NAME.at(span, message, did_you_mean(meant), fix_with(meant, safe))
    if not vocabulary.is_closed:
        message = f"tangle-lang does not know the {vocabulary.noun} {quote(name)}"
        return UNKNOWN_NAME.at(span, message, f"it knows {listing(vocabulary.names)}")
    candidates = [meant] if (meant := suggest(name, vocabulary.names)) else vocabulary.names
    advice = did_you_mean(meant, f"write {listing(candidates, 'or')}")
    fixes = filter(None, (fix_with(each, False) for each in candidates))
    return INVALID_VALUE.at(span, message, advice, alternatives=fixes)


def _negation_advice(name: str, vocabulary: Vocabulary) -> str | None:
    """Advise `not:` for a name that negates a known operator, such as `notContains`."""
    plain = name.casefold()
    if not vocabulary.is_negatable or plain in vocabulary.synonyms or plain in vocabulary.names:
        return None
    negated = (
        each for each in vocabulary.names if re.fullmatch(f"{_NEGATION}{each.rstrip('s')}s?", plain)
    )
    opposite = _OPPOSITES.get(plain) or next(negated, None)
    return opposite and f"put the comparison under `not:`, as in `not: {{ …, op: {opposite} }}`"
