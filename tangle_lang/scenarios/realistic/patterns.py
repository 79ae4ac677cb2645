"""Writes plain texts that a JavaScript regular expression is likely to match."""

import re
from collections.abc import Iterator

_TOKEN = re.compile(
    r"(?P<open>\((?:\?(?:[:=!]|<[=!]|<\w+>))?)|(?P<atom>\[(?:\\.|[^\]\\])*\]|\\.|[^|)])|[|)]", re.S
)
_REPEAT = re.compile(r"(?:([*+?])|\{(\d{1,3})(?:,\d*)?\})\??")
_SILENT = ("^", "$", r"\b", r"\B")
_SAMPLES = "x7X _-./\n"
_MOST_EXAMPLES = 6


def examples_of(pattern: str, capture: str | None = None) -> list[str]:
    """List a text for each of the first few alternatives. `capture` fills the first group."""
    return list(dict.fromkeys(_Parser(pattern, capture).alternatives()))[:_MOST_EXAMPLES]


class _Parser:
    def __init__(self, pattern: str, capture: str | None) -> None:
        self._pattern = pattern
        self._capture = capture
        self._at = 0

    def alternatives(self) -> Iterator[str]:
        """Yield an example of each alternative, up to the end of the current group."""
        texts = [""]
        while token := _TOKEN.match(self._pattern, self._at):
            self._at = token.end()
            if token[0] == ")":
                break
            if token[0] == "|":
                yield from texts
                texts = [""]
                continue
            options = self._group(token["open"]) if token["open"] else [_character(token["atom"])]
            count = self._count(token[0])
            if count > 1 and options == ["7"]:  # It may be a month or an hour.
                options = ["1"]
            first, *others = (each * count for each in options)
            texts = [*(each + first for each in texts), *(texts[0] + each for each in others)]
        yield from texts

    def _group(self, opening: str) -> list[str]:
        """Read a group, and return examples of what it matches."""
        capture = self._capture if opening == "(" or opening.endswith(">") else None
        if capture is not None:
            self._capture = None
        inner = list(self.alternatives())[:_MOST_EXAMPLES]
        if opening.endswith(("=", "!")):
            return [""]
        return inner if capture is None else [capture]

    def _count(self, token: str) -> int:
        """Read any quantifier after a token, and return how often to repeat the token."""
        if not (repeat := _REPEAT.match(self._pattern, self._at)):
            return 1
        self._at = repeat.end()
        if repeat[2]:
            return max(int(repeat[2]), 1)
        return int(repeat[1] == "+" or token.startswith("(") or token in (r"\s", " "))


def _character(atom: str) -> str:
    """Return a character that one atom of a pattern matches."""
    if atom in _SILENT:
        return ""
    if len(atom) == 1 and atom != ".":
        return atom
    try:
        return next(each for each in _SAMPLES + atom if re.fullmatch(_plain(atom), each))
    except (re.error, StopIteration):
        return "x"


def _plain(atom: str) -> str:
    """Escape the `[` in a class, which Python would warn of."""
    return atom[0] + re.sub(r"(?<!\\)\[", r"\\[", atom[1:]) if atom[0] == "[" else atom
