"""Turns into spaces the tabs that YAML 1.2 allows and the C parser refuses."""

from collections.abc import Iterator

from tangle_lang.base.patterns import lazy_pattern

_LONGEST_HEADER = 240
_BLOCK_HEADER = lazy_pattern(
    r"(?:^|[-:])[ \t]*(?:[&!]\S* +)*[|>](?P<indicators>[-+1-9]{0,2})(?:[ \t]+#.*)?\s*$"
)
# After `-`, a tab may precede a value but not a key, an anchor or another `-`.
_SEPARATION = lazy_pattern(r"[ \t]*(?=#|\r?$)| *(?:[-?:] +)*[-?:][ \t]++(?![-?:]\s|&|[\w.-]+:\s)")
_BEFORE_VALUE = lazy_pattern(
    r""" *\t[ \t]*+(?![-?:]\s|&|(?:[^"'\[{#][^#]*?|"[^"]*"|'[^']*'):(?:\s|$))"""
)
_WITHOUT_VALUE = lazy_pattern(r"(?P<lead> *(?:- +)*)(?:-|[^#]*:)(?:[ \t]+&\S+)?(?:[ \t]+#.*)?\s*$")


def untabbed(lines: list[str], hidden_tab: str) -> Iterator[str]:
    """Yield lines with spaces for the tabs on blank lines, before comments and before values.

    Tabs in text stay. One that starts a block's text becomes `hidden_tab`, or the parser would take
    it for indentation.
    """
    header_indent = block_indent = None
    owner = None  # The column of the key or `-` above, while its value has yet to come.
    for line in lines:
        rest = line.lstrip(" ")
        indent = len(line) - len(rest)
        follows_block = header_indent is not None or block_indent is not None
        if not rest.strip("\r"):
            yield line
        elif header_indent is not None and indent > header_indent:
            header_indent, block_indent = None, indent
            yield line.replace("\t", hidden_tab, 1) if rest[0] == "\t" else line
        elif block_indent is not None and indent >= block_indent:
            yield line
        else:
            if not (follows_block and rest[0] == "\t"):  # A tab cannot end a block's text.
                line = _spaced(line, starts_value=owner is not None and indent > owner)
            header_indent, block_indent = _block_opened_by(line, indent, owner)
            if line.strip(" \t\r")[:1] not in ("", "#"):
                opener = _WITHOUT_VALUE.match(line[:_LONGEST_HEADER])
                owner = opener.end("lead") if opener else None
            yield line


def _spaced(line: str, starts_value: bool) -> str:
    """Turn into spaces the tabs that only separate the start of a line from its value."""
    found = _SEPARATION.match(line) or (starts_value and _BEFORE_VALUE.match(line))
    return found[0].replace("\t", " ") + line[found.end() :] if found else line


def _block_opened_by(line: str, indent: int, owner: int | None) -> tuple[int | None, int | None]:
    """Return the indentation that a line's `|` or `>` asks of its text, as a pair.

    The first is the column that the text must pass, and the second the one that the header states.
    At most one is set.
    """
    header = _BLOCK_HEADER.search(line[-_LONGEST_HEADER:])
    if not header:
        return None, None
    if owner is not None and line.lstrip(" ").startswith(("|", ">")):
        indent = owner
    return (None, indent + 1) if header["indicators"].strip("+-") else (indent, None)
