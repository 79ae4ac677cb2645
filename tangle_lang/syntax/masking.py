"""Hides from the C parser the legal YAML 1.2 that it, being a YAML 1.1 parser, would misread.

Each such character is swapped for one other, so offsets stay true, and is put back in the
scalars that come out.
"""

import re
from collections.abc import Iterator

from tangle_lang.base.values import join_surrogates

_SHIFT = 0xD0000  # plane 13 of Unicode is unassigned, so no text holds these
BROKEN = chr(_SHIFT)
"""Stands in for text that was blanked to read on after a syntax error."""

# YAML 1.1 refuses these or takes them for line breaks.
_UNUSUAL = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
# Inside `{…}` and `[…]`, YAML 1.1 ends a plain scalar at these: `{ url: https://x/?y }`.
# A colon after a quote or a bracket, as in JSON, and a `?` that opens an entry do mark a key.
_INNER_COLON = re.compile(r""":(?<![ \t"'\]}]:)(?=[^ \t\r\n,\[\]{}])""")
_LEADING_COLON = re.compile(r"(?<=[^ \t\"'\]}])[ \t]++:(?=[^ \t\r\n,\[\]{}])")
_INNER_QUESTION_MARK = re.compile(r"\?(?:(?![ \t\r\n])|(?<=[^ \t\n,\[{]\?))")
_LONE_QUESTION_MARK = re.compile(r"(?<=[^ \t\n,\[{?:-])[ \t]++\?")
_SURROGATE_ESCAPE = re.compile(r"\\\\|\\(?=u[dD][89a-fA-F][0-9a-fA-F]{2})")
_MASKED_ESCAPE = re.compile(chr(_SHIFT + ord("\\")) + "u([0-9a-fA-F]{4})")
_MASKED = re.compile(f"[{chr(_SHIFT + 1)}-{chr(_SHIFT + 0xFFFF)}]")
_LONGEST_HEADER = 240

_BLOCK_HEADER = re.compile(
    r"(?:^|[-:])[ \t]*(?:[&!]\S* +)*[|>](?P<indicators>[-+1-9]{0,2})(?:[ \t]+#.*)?\s*$"
)
# After `-`, a tab may precede a value but not a key, an anchor or another `-`.
_SEPARATION = re.compile(r"[ \t]*(?=#|\r?$)| *(?:[-?:] +)*[-?:][ \t]++(?![-?:]\s|&|[\w.-]+:\s)")


def mask(text: str) -> str:
    if "\t" in text:
        text = "\n".join(_without_separating_tabs(text.split("\n")))
    if "\\u" in text:
        text = _SURROGATE_ESCAPE.sub(
            lambda found: _hide(found) if found[0] == "\\" else found[0], text
        )
    text = _INNER_COLON.sub(_hidden(":"), text)
    if " :" in text:
        text = _LEADING_COLON.sub(_hide, text)
    if "?" in text:
        text = _LONE_QUESTION_MARK.sub(_hide, _INNER_QUESTION_MARK.sub(_hidden("?"), text))
    return _UNUSUAL.sub(_hide, text)


def unmask(value: str, style: str) -> str:
    if style == '"':
        value, escapes = _MASKED_ESCAPE.subn(lambda found: chr(int(found[1], 16)), value)
        if escapes:
            value = join_surrogates(value)
    return _MASKED.sub(lambda found: chr(ord(found[0]) - _SHIFT), value)


def _hidden(character: str) -> str:
    return chr(ord(character) + _SHIFT)


def _hide(found: re.Match[str]) -> str:
    """The match with its last character hidden."""
    return found[0][:-1] + _hidden(found[0][-1])


def _without_separating_tabs(lines: list[str]) -> Iterator[str]:
    """Tabs on blank lines, before comments and after `-` become spaces, except in block text."""
    header_indent = block_indent = None
    for line in lines:
        rest = line.lstrip(" ")
        indent = len(line) - len(rest)
        if not rest.strip("\r"):
            yield line
            continue
        follows_block = header_indent is not None or block_indent is not None
        if header_indent is not None and indent > header_indent:
            block_indent = indent
            if rest[0] == "\t":  # the parser would take it for indentation
                line = line.replace("\t", _hidden("\t"), 1)
        elif block_indent is None or indent < block_indent:
            block_indent = None
            # A tab cannot be what ends a block scalar.
            if (found := _SEPARATION.match(line)) and not (follows_block and rest[0] == "\t"):
                line = found[0].replace("\t", " ") + line[found.end() :]
        opens_block = block_indent is None and _BLOCK_HEADER.search(line[-_LONGEST_HEADER:])
        header_indent = indent if opens_block else None
        if opens_block and opens_block["indicators"].strip("+-"):  # it states its indentation
            header_indent, block_indent = None, indent + 1
        yield line
