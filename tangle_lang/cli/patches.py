"""Writes the fixes to a file as a unified diff that `git apply` and `patch -p1` accept."""

import os
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from tangle_lang.base.errors import FileError
from tangle_lang.base.redaction import Secrets
from tangle_lang.base.source import Source
from tangle_lang.cli import common
from tangle_lang.cli.batch import CheckedFile
from tangle_lang.workspace.files import STDIN_NAME
from tangle_lang.workspace.secrets import hide_in_source


class _Line(NamedTuple):
    sign: str
    text: str
    has_secret: bool


def print_patches(outcomes: Sequence[CheckedFile], show_secrets: bool) -> None:
    """Print one patch for all the files, and warn of whatever applying it takes."""
    changes = [
        (each.original, each.source)
        for each in outcomes
        if each.fixes and each.original and each.source
    ]
    folder = _folder_for([old.name for old, _ in changes])
    for old, new in changes:
        if body := _hunks(old, new, Secrets(show=show_secrets)):
            header = "".join(
                f"{mark} {_file_name(side, old.name, folder)}\n"
                for mark, side in (("---", "a"), ("+++", "b"))
            )
            common.print_utf8(header + body)
    if folder != os.path.realpath(os.curdir):
        common.warn(f"a fix lies outside the current folder, so apply the patch in {folder}")


def _folder_for(names: list[str]) -> str:
    """Return the nearest folder that holds the current one and every file.

    Names in the patch count from there, since neither tool writes above its folder.
    """
    paths = [os.path.realpath(name) for name in names if name != STDIN_NAME]
    folders = [os.path.realpath(os.curdir), *map(os.path.dirname, paths)]
    if len({os.path.splitdrive(each)[0].lower() for each in folders}) > 1:
        raise FileError("one patch cannot name files on another drive; run this from their folder")
    return os.path.commonpath(folders)


def _hunks(old: Source, new: Source, secrets: Secrets) -> str:
    """Write the hunks of one file's patch.

    A patch ends up in build logs, so it has less context where that would show a credential.
    """
    before, after = _lines(old, secrets), _lines(new, secrets)
    matcher = SequenceMatcher(None, _split(old), _split(new))
    for context in (3, 2, 1, 0):
        lines: list[_Line] = []
        # This method trims the matcher's own list of changes, which suits ever less context.
        for group in matcher.get_grouped_opcodes(context):
            # Both tools need a line of context after a change, but none before it.
            if context == 1 and group[0][0] == "equal" and before[group[0][1]].has_secret:
                del group[0]
            lines += _hunk(group, before, after)
        if not (has_secret := any(line.has_secret for line in lines)):
            break
    if has_secret:
        advice = "for a patch that applies, add --show-secrets"
        common.warn(f"a credential on a line to be fixed in {old.name} is starred out; {advice}")
    elif not context:
        advice = "give `git apply` the option --unidiff-zero, or use `patch -p1`"
        common.warn(f"the patch for {old.name} has no context, which holds a credential; {advice}")
    return "".join(line.sign + _ended(line.text) for line in lines)


def _hunk(
    group: Sequence[tuple[str, int, int, int, int]], before: list[_Line], after: list[_Line]
) -> Iterator[_Line]:
    """Yield the header and lines of one hunk of a unified diff."""
    first, last = group[0], group[-1]
    yield _Line("@@", f" -{_range(first[1], last[2])} +{_range(first[3], last[4])} @@\n", False)
    for tag, old_start, old_end, new_start, new_end in group:
        if tag == "equal":
            yield from before[old_start:old_end]
        else:
            yield from (line._replace(sign="-") for line in before[old_start:old_end])
            yield from (line._replace(sign="+") for line in after[new_start:new_end])


def _lines(source: Source, secrets: Secrets) -> list[_Line]:
    """Split a source into diff lines with secrets hidden, marking the lines that had any."""
    pairs = zip(_split(source), _split(hide_in_source(source, secrets)), strict=True)
    return [_Line(" ", shown, shown != written) for written, shown in pairs]


def _split(source: Source) -> list[str]:
    """Split a source into lines, keeping its byte order mark and line endings."""
    return re.findall(r"[^\n]*\n|[^\n]+", source.bom + source.text)


def _ended(line: str) -> str:
    """Add the diff marker "No newline at end of file" to a line that lacks a newline."""
    return line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _range(start: int, end: int) -> str:
    """Format a range of lines as `start,count` for a hunk header."""
    return f"{start + (end > start)},{end - start}"


def _file_name(side: str, name: str, folder: str) -> str:
    """Spell a name as git does. Neither tool writes through a link, so its target is named."""
    path = name if name == STDIN_NAME else os.path.relpath(os.path.realpath(name), folder)
    path = f"{side}/{path.replace(os.sep, '/')}"
    if path.isprintable() and not re.search(r'["\\]|\s$', path):
        return path + "\t" * (" " in path)  # the tab tells `patch` where the name ends
    plain = set(range(32, 127)) - set(b'"\\')
    return '"' + "".join(chr(b) if b in plain else f"\\{b:03o}" for b in os.fsencode(path)) + '"'
