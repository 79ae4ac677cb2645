"""Writes the fixes to a file as a unified diff that `git apply` and `patch -p1` accept."""

import os
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from tangle_lang.base.redaction import Secrets
from tangle_lang.base.source import Source
from tangle_lang.workspace.files import STDIN_NAME
from tangle_lang.workspace.secrets import hide_in_source


class Patch(NamedTuple):
    text: str
    applies: bool
    """False if a line that the patch needs had a credential starred out."""


class _Line(NamedTuple):
    sign: str
    text: str
    has_secret: bool


def patch_for(old: Source, new: Source, secrets: Secrets) -> Patch:
    """A patch ends up in build logs, so it has less context where that would show a credential."""
    before, after = _lines(old, secrets), _lines(new, secrets)
    matcher = SequenceMatcher(None, _split(old), _split(new))
    for context in (3, 2, 1):
        hunks = []
        for group in matcher.get_grouped_opcodes(context):
            # Both tools need a line of context after a change, but none before it.
            if context == 1 and group[0][0] == "equal" and before[group[0][1]].has_secret:
                del group[0]
            hunks += _hunk(group, before, after)
        if applies := not any(line.has_secret for line in hunks):
            break
    body = "".join(line.sign + _ended(line.text) for line in hunks)
    header = f"--- {_file_name('a', old.name)}\n+++ {_file_name('b', old.name)}\n"
    return Patch(header + body if body else "", applies)


def _hunk(
    group: Sequence[tuple[str, int, int, int, int]], before: list[_Line], after: list[_Line]
) -> Iterator[_Line]:
    first, last = group[0], group[-1]
    yield _Line("@@", f" -{_range(first[1], last[2])} +{_range(first[3], last[4])} @@\n", False)
    for tag, old_start, old_end, new_start, new_end in group:
        if tag == "equal":
            yield from before[old_start:old_end]
        else:
            yield from (line._replace(sign="-") for line in before[old_start:old_end])
            yield from (line._replace(sign="+") for line in after[new_start:new_end])


def _lines(source: Source, secrets: Secrets) -> list[_Line]:
    pairs = zip(_split(source), _split(hide_in_source(source, secrets)), strict=True)
    return [_Line(" ", shown, shown != written) for written, shown in pairs]


def _split(source: Source) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", source.bom + source.text)


def _ended(line: str) -> str:
    return line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def _file_name(side: str, name: str) -> str:
    """Spell a name as git does. Neither tool writes through a link, so its target is named."""
    path = name if name == STDIN_NAME else os.path.relpath(os.path.realpath(name))
    path = f"{side}/{path.replace(os.sep, '/')}"
    if path.isprintable() and not re.search(r'["\\]|\s$', path):
        return path + "\t" * (" " in path)  # the tab tells `patch` where the name ends
    plain = set(range(32, 127)) - set(b'"\\')
    return '"' + "".join(chr(b) if b in plain else f"\\{b:03o}" for b in os.fsencode(path)) + '"'
