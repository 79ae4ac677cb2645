"""Helpers for messages: quoting, listing, and finding the name that was meant."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Mapping

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.redaction import redact

_LONGEST_QUOTE = 60
_LONGEST_LIST = 12
_LENGTH_FOR_EDITS = (2, 5, 11)  # a name this long may be one, two or three edits off
_DOUBLED = lazy_pattern(r"(.)(?=\1)")
_UNITS = frozenset(
    "ms millis s sec secs seconds min mins minutes hours days kb mb gb mib gib cents".split()  # noqa: SIM905
)
_SEPARATORS = str.maketrans("", "", "-_. ")


def quote(value: object) -> str:
    """Put a name or value in backticks, cut to one short line and with credentials hidden."""
    text = redact(str(value)[: _LONGEST_QUOTE * 5])  # before it is cut past recognition
    if len(text) > _LONGEST_QUOTE:
        text = text[: _LONGEST_QUOTE - 3] + "..."
    return "`" + text.replace("\n", "\\n") + "`"


def listing(names: Iterable[object], joiner: str = "and") -> str:
    """Quote names and join them as prose: `a`, `b` and `c`. A long list is cut short."""
    quoted = [quote(name) for name in names]
    if len(quoted) > _LONGEST_LIST + 2:
        quoted[_LONGEST_LIST:] = [f"{len(quoted) - _LONGEST_LIST} more"]
    return series(quoted, joiner)


def series(phrases: list[str], joiner: str = "and") -> str:
    """Join phrases as prose: "a, b and c"."""
    return f" {joiner} ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def plural(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 step" or "2 steps"."""
    if count == 1:
        return f"1 {noun}"
    if noun.endswith(("ry", "ty")):
        return f"{count:,} {noun[:-1]}ies"
    return f"{count:,} {noun}{'es' if noun.endswith(('x', 'ch')) else 's'}"


def near_miss(
    name: str, known: Collection[str], synonyms: Mapping[str, str] | None = None
) -> str | None:
    """Return the known name that `name` almost surely misspells, or None.

    It is strict enough to report a fault on.
    """
    if synonyms and synonyms.get(name.casefold()) in known:
        return synonyms[name.casefold()]
    plain = _plain(name)
    alike = [other for other in known if _could_be_typo(plain, _plain(other))]
    return _closest(name, alike, 1 if len(plain) < 14 else 2)


def is_certain_typo(name: str, meant: str, known: Iterable[str] = ()) -> bool:
    """Tell whether `name` can be read as nothing but `meant`, so that it may be fixed unasked.

    Being near is not enough: `memoryGB`, `delayS`, `xlarge` and `nexists` are each one letter from
    a name that means something else. So it must differ in case and separators alone, or by a typo
    inside one long word, and be close to no other known name.
    """
    if not name[:1].isalpha() or not name[-1:].isalnum():
        return False
    rivals = [other for other in known if other != meant]
    if _plain(name) == _plain(meant):
        return _plain(name) not in map(_plain, rivals)
    typed, wanted = _words(name), _words(meant)
    differing = [pair for pair in zip(typed, wanted, strict=False) if pair[0] != pair[1]]
    is_typo = len(typed) == len(wanted) and len(differing) == 1 and _is_typo(*differing[0])
    return is_typo and not _closest(name, rivals, 2)


def changes_unit(name: str, meant: str) -> bool:
    """Tell whether the names end in different units, so that the value would have to change too."""
    typed, wanted = _words(name)[-1:], _words(meant)[-1:]
    return typed != wanted and _UNITS.issuperset(typed) and bool(typed)


def _words(name: str) -> list[str]:
    """Split a camelCase or punctuated name into lower-case words."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^-_. ]", name)]


def _is_typo(typed: str, word: str) -> bool:
    """Tell whether two letters of a word are swapped, or an inner one is doubled or left out."""
    inner = range(1, len(word) - 1)
    typos = [word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in inner]
    if len(word) > 5:  # A shorter word soon becomes another: `draft`, `daft`.
        typos += [word[:at] + word[at + 1 :] for at in inner]
    typos += [word[: at + 1] + word[at:] for at in inner]
    return len(word) > 3 and typed in typos


def _could_be_typo(typed: str, known: str) -> bool:
    """Tell whether two names are alike enough for one to be a typo of the other.

    Small changes often give another real name: `nin`, `list` for `last`, `file_unshared`.
    """
    if sorted(typed) == sorted(known) or _DOUBLED.sub("", typed) == known:
        return True
    shortest, growth = min(len(typed), len(known)), abs(len(typed) - len(known))
    return (growth == 1 and shortest > 2) or (growth == 0 and shortest > 4)


def suggest(name: str, known: Collection[str]) -> str | None:
    """Return the known name most like one that is already proved wrong, or None.

    It is looser than `near_miss`.
    """
    plain = _plain(name)
    if found := _closest(name, known, bisect_right(_LENGTH_FOR_EDITS, len(plain))):
        return found
    extended = [
        other
        for other in known
        if min(len(plain), len(_plain(other))) >= 4
        and (_plain(other).startswith(plain) or plain.startswith(_plain(other)))
    ]
    return extended[0] if len(extended) == 1 else None


def did_you_mean(meant: str | None, otherwise: str | None = None) -> str | None:
    """Return a "did you mean" question, or the fallback text if there is no suggestion."""
    return f"did you mean {quote(meant)}?" if meant else otherwise


def _plain(name: str) -> str:
    """Return a name without case or separators."""
    return name.casefold().translate(_SEPARATORS)


def _closest(name: str, known: Collection[str], most_edits: int) -> str | None:
    """Return the other known name that is the fewest edits away, within `most_edits`, or None."""
    others = [other for other in known if other != name]
    if not others:
        return None
    # Imported here because a clean file never needs it.
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    found = process.extract(
        name, others, scorer=OSA.distance, processor=_plain, score_cutoff=most_edits, limit=None
    )
    # The order of `known` must not break a tie, since it may be a set.
    ranked = ((edits, OSA.distance(name, other), other) for other, edits, _ in found)
    return min(ranked)[-1] if found else None
