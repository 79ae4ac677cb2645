"""Leaves out the step around a syntax error, so that the rest of the file can still be read."""

import re

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Span
from tangle_lang.syntax.masking import BROKEN

_TOP_KEY = lazy_pattern(r"""^(?:[\w$][\w.$-]*|"[^"\n]*"|'[^'\n]*'):(?=\s|\Z)""", re.MULTILINE)
_FIRST_CONTENT = lazy_pattern(r"(?:\s|#.*)*+")
_NOT_A_BREAK = lazy_pattern(r"[^\r\n]")


def region_around(text: str, offset: int) -> Span | None:
    """Return the span of the top-level list's entry at an offset, or else of the whole value."""
    start, end = None, len(text)
    for key in _TOP_KEY.finditer(text):
        if key.start() > offset:
            end = key.start()
            break
        start = key.end()
    if start is None or offset < start:
        return None
    start = _skip_blanks(text, start, end)
    lead = text[text.rfind("\n", 0, start) + 1 : start]
    if text.startswith("- ", start) and not lead.strip(" "):
        for dash in re.compile(f"^{lead}- ", re.MULTILINE).finditer(text, start - len(lead), end):
            if dash.start() > offset:
                end = dash.start()
                break
            start = dash.end()
    elif not lead:
        return None
    end = start + len(text[start:end].rstrip())
    return (start, end) if start < end and text[start] not in "\r\n" else None


def blank_out(text: str, region: Span) -> str:
    """Replace a region by one `BROKEN` mark and spaces, keeping its line breaks."""
    start, end = region
    return text[:start] + BROKEN + _NOT_A_BREAK.sub(" ", text[start + 1 : end]) + text[end:]


def _skip_blanks(text: str, start: int, end: int) -> int:
    """Return the offset of the first content after any blanks."""
    blanks = _FIRST_CONTENT.match(text, start, end)
    return blanks.end() if blanks else start
