"""Keeps credentials out of what we print and write.

`redact` knows a credential by its look alone. `Secrets` also remembers the values that a user's
files hold under names such as `DB_PASSWORD`, and hides them wherever they turn up. Commands pass
data through it before they format it, since escaping or cutting would disguise a credential.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import takewhile

from tangle_lang.base.credential_names import (
    Suspicion,
    has_stem,
    may_be_credential,
    members,
    scalars_in,
    suspicion_of,
)
from tangle_lang.base.credentials import spans_to_hide
from tangle_lang.base.source import Span
from tangle_lang.base.values import Json, parse_json

HIDDEN = "********"
HIDDEN_NUMBER = 99_999_000
STAND_IN = r"\*{8}\d*|99999\d{3}"
"""Matches what `Secrets.disguise` puts in the place of a text or a number."""

_STATUSES = ("succeeded", "failed", "skipped", "waiting", "passed")
_IN_QUOTES = r"""(?<=[`"']){}(?=[`"'])"""
_WHOLE_WORD = r"(?<![\w-]){}(?![\w-])"
_SHORTEST = 4
"""A shorter value is hidden only under its own name."""
_CUT_SHORT = 16
"""A long credential is recognised by this many characters, in case a message cut it short."""

_is_revealing = ContextVar("is_revealing", default=False)


def redact(text: str) -> str:
    """Star out whatever looks like a credential. The text keeps its length."""
    return text if _is_revealing.get() else _replaced(text, spans_to_hide(text), _stars)


@contextmanager
def revealing() -> Iterator[None]:
    """Turn `redact` off within the block, for `--show-secrets` and the Python API.

    Messages are worded far below those two, and pass through `redact` before they are cut short.
    """
    token = _is_revealing.set(True)
    try:
        yield
    finally:
        _is_revealing.reset(token)


class Secrets:
    """The credentials met so far. With `show`, it hides nothing."""

    def __init__(self, *, show: bool = False) -> None:
        self.show = show
        self._values: set[str] = set()
        self._public = set(_STATUSES)
        """Words that reports must spell out. They are hidden only under a credential's name."""
        self._by_start: dict[str, set[str]] = {}
        """The spellings that are hidden anywhere in a text, by their first characters."""
        self._pattern: re.Pattern[str] | None = None
        self._stand_ins: dict[str, str] = {}
        self._last_stand_in = 0

    def learn(self, value: Json, key: str = "") -> None:
        """Remember the credentials in a workflow, a scenario or any other JSON value."""
        if self.show:
            return
        for place, each, is_named in scalars_in(value, key):
            if is_named:
                self.add(str(each)[_scheme_length(str(each)) :])
            elif place[-3::2] == ("do", "id") and _is_word(str(each)):
                self._make_public(each)
            if isinstance(each, str):
                for start, end in spans_to_hide(each):
                    self.add(each[start:end])
                if each.startswith(("{", "[")) and has_stem(each):  # as a reply's `body` may be
                    with suppress(ValueError):
                        self.learn(parse_json(each))

    def add(self, secret: str) -> None:
        """Remember one credential, also as JSON and URLs spell it."""
        from urllib.parse import quote

        if secret in self._values or secret in self._public or len(secret.strip("* ")) < _SHORTEST:
            return
        self._values.add(secret)
        self._pattern = None
        escaped = json.dumps(secret, ensure_ascii=False)[1:-1]
        parts = [part for part in secret.split() if len(part) >= 8]  # YAML may fold its lines
        for spelling in (secret, escaped, quote(secret, "", errors="replace"), *parts):
            if _is_distinctive(spelling):
                self._by_start.setdefault(spelling[:_CUT_SHORT], set()).add(spelling)

    def merge(self, other: "Secrets") -> None:
        """Remember all that another has learnt."""
        for word in other._public - self._public:
            self._make_public(word)
        for secret in other._values - self._values:
            self.add(secret)

    def hide(self, value: Json, key: str = "") -> Json:
        """Copy a JSON value without credentials, to print it. `key` is the name that it has."""
        if self.show:
            return value
        self.learn(value, key)
        return _mapped(value, key, suspicion_of(key), self._hidden, redact)

    def disguise(self, value: Json) -> Json:
        """Copy a JSON value without credentials, to play it again.

        Each credential gets a numbered stand-in of its own type, the same wherever it turns up. So
        equal values stay equal, others stay apart, and a text still contains what it did.
        """
        if self.show:
            return value
        self.learn(value)
        scalars = list(scalars_in(value))
        taken = (n for _, each, _ in scalars for n in re.findall(r"\*{8}(\d{1,3})", str(each)))
        self._last_stand_in = max([self._last_stand_in, *map(int, taken)])
        named = {each for _, each, is_named in scalars if is_named}
        for number in sorted(each for each in named if type(each) is int):
            self._stand_in(number)  # before a text that spells the number asks for one

        def disguised(each: Json, _suspicion: Suspicion) -> Json:
            """Replace the secrets in a string or integer with stand-ins."""
            if type(each) is int:
                return int(self._stand_in(each)) if each in named or self.knows(each) else each
            if each in named or self.knows(each):
                return _replaced(each, [(_scheme_length(each), len(each))], self._stand_in)
            return _replaced(each, self._spans(each), self._stand_in)

        def disguised_key(key: str) -> str:
            """Replace the secrets in a key with stand-ins, if the key is distinctive."""
            return str(disguised(key, Suspicion.NONE)) if _is_distinctive(key) else key

        return _mapped(value, "", Suspicion.NONE, disguised, disguised_key)

    def hide_text(self, text: str, also: Iterable[Span] = ()) -> str:
        """Star out the credentials in a text, which keeps its length and its line breaks."""
        return text if self.show else _replaced(text, [*self._spans(text), *also], _stars)

    def knows(self, value: Json) -> bool:
        """Tell whether all of a value is a credential that has been learnt."""
        return (isinstance(value, str) or type(value) is int) and str(value) in self._values

    def _make_public(self, word: str) -> None:
        """Stop hiding a word, since reports must spell it out."""
        self._public.add(word)
        self._values.discard(word)
        self._pattern = None

    def _hidden(self, value: Json, suspicion: Suspicion) -> Json:
        """Return a text or number with its credentials hidden, for printing."""
        if may_be_credential(value, suspicion) or self.knows(value):
            return HIDDEN if isinstance(value, str) else HIDDEN_NUMBER
        return self.hide_text(value) if isinstance(value, str) else value

    def _stand_in(self, secret: str | int) -> str:
        """Return the numbered stand-in for a credential, the same each time."""
        if re.fullmatch(STAND_IN, text := str(secret)):
            return text
        if text not in self._stand_ins:
            number = self._last_stand_in = self._last_stand_in + 1
            is_text = isinstance(secret, str)
            self._stand_ins[text] = f"{HIDDEN}{number}" if is_text else str(HIDDEN_NUMBER + number)
        stand_in = self._stand_ins[text]
        if isinstance(secret, int) and stand_in.startswith(HIDDEN):
            return str(HIDDEN_NUMBER + int(stand_in.removeprefix(HIDDEN)))
        return stand_in

    def _spans(self, text: str) -> list[Span]:
        """Return the spans of a text that look like a credential or hold a remembered one."""
        spans = list(spans_to_hide(text))
        if not self._values:
            return spans
        self._pattern = self._pattern or self._compile()
        end = 0
        while found := self._pattern.search(text, end):
            start, end = found.span()
            for secret in self._by_start.get(found[0], ()):
                pairs = zip(secret, text[start : start + len(secret)], strict=False)
                shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
                end = max(end, start + shared)
            spans.append((start, end))
        return spans

    def _compile(self) -> re.Pattern[str]:
        """Compile the pattern that finds the remembered credentials.

        A short value counts only as a whole word, and an ordinary word only in quotes.
        """
        starts = [re.escape(each) for each in sorted(self._by_start, key=len, reverse=True)]
        others = [
            (_IN_QUOTES if _is_word(each) else _WHOLE_WORD).format(re.escape(each))
            for each in self._values
            if not _is_distinctive(each)
        ]
        return re.compile("|".join(starts + others))


def _mapped(
    value: Json,
    name: str,
    suspicion: Suspicion,
    scalar: Callable[[Json, Suspicion], Json],
    key: Callable[[str], str],
) -> Json:
    """Copy a value, with each text and whole number put through `scalar`, and each key too."""
    if not isinstance(value, dict | list | tuple):
        return scalar(value, suspicion) if isinstance(value, str) or type(value) is int else value
    copies = {
        at: _mapped(inner, inner_name, inner_suspicion, scalar, key)
        for at, inner, inner_name, inner_suspicion in members(value, name, suspicion)
    }
    if isinstance(value, dict):
        return {key(str(at)): copy for at, copy in copies.items()}
    return list(copies.values())


def _scheme_length(secret: str) -> int:
    """Measure the `Bearer ` or the like before a header's credential, which is no secret."""
    found = re.match(r"(?i)(?:bearer|basic|token|bot|apikey) (?=\S{8,}$)", secret)
    return found.end() if found else 0


def _is_distinctive(secret: str) -> bool:
    """Tell whether a value is unlikely to be a part of ordinary text by chance."""
    return len(secret) >= 6 and not _is_word(secret)


def _is_word(secret: str) -> bool:
    """Tell whether a secret looks like a plain word: under 12 lower-case letters."""
    return secret.isalpha() and secret.islower() and len(secret) < 12


def _stars(secret: str) -> str:
    """Replace every character but whitespace with an asterisk."""
    return re.sub(r"\S", "*", secret)


def _replaced(text: str, spans: Sequence[Span], replacement: Callable[[str], str]) -> str:
    """Replace each span of a text. Spans that overlap count as one."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    pieces, done = [], 0
    for start, end in merged:
        pieces += [text[done:start], replacement(text[start:end])]
        done = end
    return "".join([*pieces, text[done:]])
