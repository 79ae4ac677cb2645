"""Reading from an agent's instructions which verdicts it is asked to write, and how."""

import re
from itertools import islice

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.wording import near_miss

_LETTERS = lazy_pattern(r"[^\W\d]+")
_PIECES = lazy_pattern(r"[^\W\d_]+|\d+")
_LABELLED = lazy_pattern(r"\W*([^\W\d][\w ]{1,30}):(?!//)[ \t]*(\S.*)", re.DOTALL)
_VERDICT = lazy_pattern(
    r"[A-Z][A-Z_ -]{2,}(:?\d?|=\w+)|(?i:approved?|reject(ed)?|revise|lgtm|pass|fail)"
)
_APPROVAL = lazy_pattern(r"APPROVED?|ACCEPT(ED)?|LGTM|PASS(ED)?|SHIP|DONE|READY")
_LOG_MARK = lazy_pattern(r"(ERROR|FATAL|WARN|WARNING|TODO|FIXME|CVE|BREAKING[ A-Z]*)\W*")
_SETS_CASE = lazy_pattern(r"(?i)\b(capitals|capital letters|(all|in) caps|(upper|lower)[ -]?case)")
_ONE_FOR_EACH = r"(?i:\b(?:each|every|per)\b)[^.\n]{0,80}"
_NEGATION = r"(?i:(?:do[ _-]not|don't|not|non|no)[ _-]|un|in|im|ir|il|dis|non)"
_OBJECT = lazy_pattern(r" (?!(?:if|when|or|and|otherwise|with|plus|followed|for|on)\b)[a-z]")
"""A verb's object, which shows that `DO NOT PASS untested code` is no verdict."""
_QUOTES = "\"'`"
_OR = r"""["'`*]{0,3}(?:,? or |, ?| ?[|/] ?)["'`*]{0,3}"""
"""What stands between two alternatives."""
_NEARBY = 200
_MOST_RIVALS = 50


def is_labelled(text: str) -> bool:
    """Tell whether text has the form `VERDICT: approve`."""
    return bool(_LABELLED.fullmatch(text))


def looks_like_a_verdict(text: str) -> bool:
    """Tell whether text looks like a verdict, such as `APPROVED` or `VERDICT: pass`.

    Log marks such as `ERROR` do not: they come from what the agent reads.
    """
    return is_labelled(text) or bool(_VERDICT.fullmatch(text) and not _LOG_MARK.fullmatch(text))


def is_no_scan(text: str, told: str) -> bool:
    """Tell whether text that a negated test seeks is a verdict, and not a search for trouble.

    It is if it is labelled, approves, or nearly spells a word in capitals in the instructions.
    """
    capitals = dict.fromkeys(re.findall(r"\b[A-Z][A-Z_]{3,}\b", told))
    return bool(is_labelled(text) or _APPROVAL.fullmatch(text) or near_miss(text, capitals))


def is_asked_in_other_case(verdict: str, told: str) -> bool:
    """Tell whether the instructions have a verdict's words, and say what case to use."""
    return bool(_SETS_CASE.search(told)) and not absent_words(verdict.lower(), told.lower())


def alternatives_to(word: str, told: str) -> list[str]:
    """Return a list of words that includes this one, as in `bug, feature or question`."""
    for found in re.finditer(rf"(?<![\w-])[\w-]{{1,40}}(?:{_OR}[\w-]{{1,40}}){{1,20}}", told):
        if word in (words := re.split(_OR, found[0])):
            return words
    return []


def has_words(text: str) -> bool:
    """Tell whether a text contains letters."""
    return bool(_LETTERS.search(text))


def absent_words(verdict: str, told: str) -> list[str]:
    """List the words of a verdict that the instructions lack."""
    return [word for word in _LETTERS.findall(verdict) if word not in told]


def has_some_word(verdict: str, told: str) -> bool:
    """Tell whether the instructions contain any word of a verdict."""
    return any(word in told for word in _LETTERS.findall(verdict))


def with_nearest_word(verdict: str, word: str, told: str) -> str | None:
    """Return the verdict with one word changed to the word that it nearly spells."""
    close = near_miss(word, dict.fromkeys(_LETTERS.findall(told)))
    return verdict.replace(word, close) if close else None


def other_spelling(verdict: str, told: str) -> str | None:
    """Return how the instructions write a verdict, if only its case or punctuation differs."""
    pieces = [re.escape(piece) for piece in _PIECES.findall(verdict)]
    if not pieces or verdict.strip() in told:
        return None
    pattern = r"(?<![^\W_])" + r"[ \t:=_*\"'`-]{0,4}".join(pieces) + r"(?![^\W_])"
    spellings = [found[0] for found in re.finditer(pattern, told, re.IGNORECASE)]
    # In a sentence, the same words are just prose.
    marked = (each for each in spellings if _is_marked(each) or looks_like_a_verdict(verdict))
    return max(marked, key=_is_marked, default=None) or _under_label(verdict, told)


def _is_marked(text: str) -> bool:
    """Tell whether text stands out from prose, by capitals, a colon or an underscore."""
    return text.isupper() or ":" in text or "_" in text


def _under_label(verdict: str, told: str) -> str | None:
    """Return a verdict as `LABEL: value`, if that is how the instructions write it.

    For example, `SEV2` becomes `SEV: 2` if they say `SEV: 1, 2 or 3`.
    """
    parts = re.fullmatch(r"([A-Z]{2,})(:?\s?)(\d+|(?<=[:\s])\w+)", verdict)
    if not parts or parts[1] + parts[2] in told.replace(f"{parts[1]}: ", ""):
        return None
    is_label = parts[2] != ": " and re.search(rf"\b{parts[1]}: ", told)
    return f"{parts[1]}: {parts[3]}" if is_label else None


def offered_under(label: str, told: str) -> list[str]:
    """Return the values that follow a label, as in `VERDICT: pass or fail`."""
    if re.search(rf"{_ONE_FOR_EACH}\b{re.escape(label)}:", told):
        return []  # It labels the items of a list, which may be empty.
    choices = rf"\b{re.escape(label)}: ?[<(\[]?((?:[\w-]+{_OR}){{0,20}}[\w-]+)(?![\w:-])"
    listed = (each for found in re.findall(choices, told) for each in re.split(_OR, found))
    return list(dict.fromkeys(listed))


def unoffered(verdict: str, told: str) -> list[str]:
    """Return the spelt-out verdicts with the same label, if this is not one of them."""
    parts = _LABELLED.fullmatch(verdict)
    if not parts or verdict.strip() in told:
        return []
    label, value = re.escape(parts[1]), parts[2].strip()
    spelt = dict.fromkeys(re.findall(rf"\b{label}: ?[^\W_][\w-]*", told))
    lines = re.findall(rf"\b{label}:[^\n.]*", told)
    numbers = [int(each) for each in re.findall(rf"\b{label}: ?(\d{{1,9}})\b", told)]
    if len(numbers) == 2 and value.isdecimal() and min(numbers) < int(value) < max(numbers):
        return []  # They are the ends of a range.
    return list(spelt) if len(spelt) > 1 and not any(value in line for line in lines) else []


def longer_verdicts(verdict: str, told: str) -> list[str]:
    """Return the other verdicts that contain this one, as `NOT APPROVED` does `APPROVED`."""
    word = re.escape(verdict)
    if not re.search(rf"(?i:(?<!not )(?<!no ))(?<![\w-]){word}(?![\w-])", told):
        return []  # It is no verdict of its own, but a part that several share on purpose.
    pattern = rf"(?<![\w-])(?P<no>{_NEGATION})?(?P<more>[\w-]{{0,40}}?){word}(?P<end>[\w-]{{0,40}})"
    candidates = (found for found in re.finditer(pattern, told) if found[0] != verdict)
    longer = (found[0] for found in islice(candidates, _MOST_RIVALS) if _is_rival(verdict, found))
    return list(dict.fromkeys(longer))


def _is_rival(verdict: str, found: re.Match[str]) -> bool:
    """Tell whether a longer word is a verdict too, and not prose like PASSWORD beside PASS."""
    text, told, (start, end) = found[0], found.string, found.span()
    is_order = text.lower().startswith("do not ") and _OBJECT.match(told, end)
    is_negation = found["no"] and not found["more"] and not found["end"] and not is_order
    is_compound = "_" in text.replace(verdict, "")
    stands_out = (
        text.isupper() or (start > 0 and told[start - 1] in _QUOTES) or is_labelled(verdict)
    )
    if (is_negation or is_compound) and stands_out:
        return True
    return _are_alternatives(verdict, text, told[max(0, start - _NEARBY) : end + _NEARBY])


def _are_alternatives(short: str, long: str, told: str) -> bool:
    """Tell whether the instructions list two words as alternatives, as in `A, B or C`."""
    between = rf"(?:{_OR}(?:\w+: )?[\w-]+){{0,4}}{_OR}(?:\w+: )?"
    short, long = rf"(?<![\w-]){re.escape(short)}(?![\w-])", re.escape(long)
    return bool(re.search(f"{short}{between}{long}|{long}{between}{short}", told))
