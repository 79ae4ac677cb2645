"""Hides from the C parser the legal YAML 1.2 that it, being a YAML 1.1 parser, would misread.

Each such character is swapped for one other, so offsets stay true, and is put back in the
scalars that come out.
"""

import re

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.values import join_surrogates
from tangle_lang.syntax.tabs import untabbed

_SHIFT = 0xD0000  # plane 13 of Unicode is unassigned, so no text holds these
BROKEN = chr(_SHIFT)
"""Stands in for text that was blanked to read on after a syntax error."""
_HIDDEN_COLON = chr(_SHIFT + ord(":"))

# YAML 1.1 refuses these or takes them for line breaks.
_UNUSUAL = lazy_pattern("[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
# Inside `{…}` and `[…]`, YAML 1.1 ends a plain scalar at these: `{ url: https://x/?y }`.
# A colon after a quote or a bracket, as in JSON, and a `?` that opens an entry do mark a key.
_INNER_COLON = lazy_pattern(r""":(?<![ \t"'\]}]:)(?=[^ \t\r\n,\[\]{}])""")
_LEADING_COLON = lazy_pattern(r"(?<=[^ \t\"'\]}])[ \t]++:(?=[^ \t\r\n,\[\]{}])")
_INNER_QUESTION_MARK = lazy_pattern(r"\?(?:(?![ \t\r\n])|(?<=[^ \t\n,\[{]\?))")
_LONE_QUESTION_MARK = lazy_pattern(r"(?<=[^ \t\n,\[{?:-])[ \t]++\?")
_SURROGATE_ESCAPE = lazy_pattern(r"\\\\|\\(?=u[dD][89a-fA-F][0-9a-fA-F]{2})")
_MASKED_ESCAPE = lazy_pattern(chr(_SHIFT + ord("\\")) + "u([0-9a-fA-F]{4})")
_MASKED = lazy_pattern(f"[{chr(_SHIFT + 1)}-{chr(_SHIFT + 0xFFFF)}]")
_CONTROLS = bytes([*range(1, 9), 11, 12, *range(14, 32), 127])


def mask(text: str) -> str:
    """Swap each character that the C parser would misread for one that it accepts."""
    if "\t" in text:
        text = "\n".join(untabbed(text.split("\n"), _hidden("\t")))
    # The test of the bytes takes a tenth of the time of the search.
    if not text.isascii() or len(text.encode().translate(None, _CONTROLS)) < len(text):
        text = _UNUSUAL.sub(_hide, text)
    if "\\" in text:
        text = _SURROGATE_ESCAPE.sub(
            lambda found: _hide(found) if found[0] == "\\" else found[0], text
        )
    text = _INNER_COLON.sub(_HIDDEN_COLON, text)
    if " :" in text:
        text = _LEADING_COLON.sub(_hide, text)
    if "?" in text:
        text = _INNER_QUESTION_MARK.sub(_hidden("?"), text)
    if "?" in text:  # Few are left, and this pattern is slow.
        text = _LONE_QUESTION_MARK.sub(_hide, text)
    return text


def unmask(value: str, style: str) -> str:
    """Put the masked characters back in a scalar's value."""
    value = value.replace(_HIDDEN_COLON, ":")  # Most often that is all, as in a URL.
    if value.isascii():
        return value
    if style == '"':
        value, escapes = _MASKED_ESCAPE.subn(lambda found: chr(int(found[1], 16)), value)
        if escapes:
            value = join_surrogates(value)
    return _MASKED.sub(lambda found: chr(ord(found[0]) - _SHIFT), value)


def unfold_first_line(value: str, written: str) -> str:
    """Put back the line break that a `>` block loses when its first line starts with a tab.

    With that tab hidden, the parser does not see that the line is indented further.
    """
    start = len(value) - len(value.lstrip("\n"))
    if not value.startswith(_hidden("\t"), start):
        return value
    first_line = re.search(r"\n *(\t[^\r\n]*)", written)
    end = start + (len(first_line[1]) if first_line else 0)
    following = value[end:].lstrip("\n")
    if value.startswith(" ", end):
        return f"{value[:end]}\n{value[end + 1 :]}"
    return value if following[:1] in ("", " ", "\t") else f"{value[:end]}\n{value[end:]}"


def _hidden(character: str) -> str:
    """Return the character that stands in for a masked one."""
    return chr(ord(character) + _SHIFT)


def _hide(found: re.Match[str]) -> str:
    """Return the match with its last character hidden."""
    return found[0][:-1] + _hidden(found[0][-1])
