"""Writes changes as text, Markdown or JSON."""

import difflib
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from rapidfuzz.distance import Postfix, Prefix

from tangle_lang.base.redaction import Secrets
from tangle_lang.base.values import Json
from tangle_lang.base.wording import plural, series
from tangle_lang.diff.changes import Change, Kind, code, value_text
from tangle_lang.diff.files import FileChanges
from tangle_lang.graph.labels import one_line

NO_CHANGE = "No change in meaning."

_ATTENTION = "Needs attention"
_HEADINGS = {
    "gate": "Gates",
    "power": "Powers",
    "outcome": "Outcomes",
    "safeguard": "Safeguards",
    "cost": "Cost",
    "workflow": "Workflow",
    "trigger": "Triggers",
    "step": "Steps",
    "edge": "Edges",
    "guard": "Guards",
}
_SIGNS: dict[Kind, str] = {"added": "+", "removed": "-"}
_SHORT = 40
_LONG = 240
_CONTEXT = 40


class Formatter:
    """A writer of changes as text, Markdown or JSON.

    In Markdown, users' text is all in code spans and blocks, where it cannot link or mention.
    """

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets

    def text(self, changes: list[Change]) -> Iterator[str]:
        """Yield the changes as lines of plain text.

        Headings are not indented, and every other line starts with its sign.
        """
        if not changes:
            yield NO_CHANGE
        for number, (heading, members) in enumerate(_sections(changes)):
            yield from ["", heading] if number else [heading]
            for change in members:
                sign = "!" if change.needs_attention else _SIGNS.get(change.kind, "~")
                headline, details = self._described(change)
                yield f"  {sign} {headline}"
                yield from (f"      {line}" for line in details)

    def markdown(self, changes: list[Change], name: str) -> Iterator[str]:
        """Yield one file's changes as lines of Markdown."""
        yield f"### Changes to {self._line(code(name))}"
        if not changes:
            yield from ("", NO_CHANGE)
        yield from self._markdown_sections(changes)

    def json(self, changes: list[Change]) -> list[Json]:
        """Return the changes as JSON, with credentials hidden."""
        hide = self._secrets.hide
        return [
            {
                "topic": change.topic,
                "kind": change.kind,
                "attention": change.needs_attention,
                "step": hide(change.step),
                "message": self._described(change, with_details=False)[0],
                "old": hide(change.old, change.key),
                "new": hide(change.new, change.key),
                **({} if change.example is None else {"scenario": hide(change.example)}),
            }
            for change in changes
        ]

    def text_of_files(self, files: Sequence[FileChanges]) -> Iterator[str]:
        """Yield the text report of each file's changes, then the totals."""
        for each in files:
            yield f"=== {one_line(each.file, self._secrets)} ({each.status})"
            yield from (*self.text(each.changes), "")
        yield _tally(files)

    def markdown_of_files(self, files: Sequence[FileChanges]) -> Iterator[str]:
        """Yield the changes of several files as lines of Markdown.

        What needs attention in any file comes first, since a reader may stop there.
        """
        yield from ("## Workflow changes", "", _tally(files))
        urgent = [each for each in files if each.needs_attention]
        yield from ("", f"### {_ATTENTION}") if urgent else ()
        for each in urgent:
            yield from ("", self._line(code(each.file)), "")
            for change in (change for change in each.changes if change.needs_attention):
                yield from self._bullet(change)
        for each in files:
            if others := [change for change in each.changes if not change.needs_attention]:
                yield from ("", f"### {self._line(code(each.file))} ({each.status})")
                yield from self._markdown_sections(others)

    def json_of_files(self, files: Sequence[FileChanges]) -> list[Json]:
        """Return each file's status and changes as JSON data."""
        return [
            {
                "file": each.file,
                "kind": each.kind,
                "status": each.status,
                "movedFrom": each.moved_from,
                "attention": each.needs_attention,
                "changes": self.json(each.changes),
            }
            for each in files
        ]

    def _markdown_sections(self, changes: list[Change]) -> Iterator[str]:
        """Yield the changes as Markdown bullets under bold headings."""
        for heading, members in _sections(changes):
            yield from ("", f"**{heading}**", "")
            for change in members:
                yield from self._bullet(change)

    def _bullet(self, change: Change) -> Iterator[str]:
        """Yield one change as an item of a Markdown list."""
        headline, details = self._described(change)
        # Other messages are whole sentences, which say themselves what was added or removed.
        is_bare = headline.startswith("`") and change.topic != "power" and change.kind in _SIGNS
        label = f"{change.kind.capitalize()}: " if is_bare and not change.needs_attention else ""
        yield f"- {label}{headline}"
        if details:  # Each line starts with a sign, so none can close the fence.
            yield from (f"  {line}" for line in ("```diff", *details, "```"))

    def _described(self, change: Change, with_details: bool = True) -> tuple[str, list[str]]:
        """Return a change's headline, and the lines of the values that are too long for it."""
        headline = self._line(change.message)
        if not change.shows_values:
            return headline, []
        old, new = (self._secrets.hide(value, change.key) for value in (change.old, change.new))
        if old == new and change.old != change.new:
            return f"{headline}: a credential in it has changed", []
        values = {"added": [new], "removed": [old]}.get(change.kind, [old, new])
        is_prose = change.topic == "guard" or change.key.endswith(("when", "match"))
        texts = [str(value) if is_prose else value_text(value) for value in values]
        if all(len(text) <= _SHORT for text in texts):
            return f"{headline}: {' -> '.join(self._line(code(text)) for text in texts)}", []
        before = [] if change.kind == "added" else _lines(old)
        after = [] if change.kind == "removed" else _lines(new)
        if before == after:  # They differ only in type.
            before, after = [value_text(old)], [value_text(new)]
        lines = _differing(before, after) if with_details else ()
        return headline, [one_line(line, self._secrets, len(line)) for line in lines]

    def _line(self, message: str) -> str:
        """Return a message as one line. If it is cut inside a code span, the span is closed."""
        line = one_line(message, self._secrets)
        return line + "`" * (line.count("`") % 2)


def _tally(files: Sequence[FileChanges]) -> str:
    """Return the sentence that counts the files by status, and those that need attention."""
    if not files:
        return NO_CHANGE
    counts = Counter(each.status for each in files)
    statuses = series([f"{count:,} {status}" for status, count in counts.items()])
    urgent = sum(each.needs_attention for each in files)
    verdict = f"{urgent:,} {'needs' if urgent == 1 else 'need'}" if urgent else "None needs"
    noun = "workflow" if all(each.kind == "workflow" for each in files) else "file"
    return f"{plural(len(files), noun)}: {statuses}. {verdict} attention."


def _sections(changes: list[Change]) -> Iterator[tuple[str, Iterator[Change]]]:
    """Group changes under headings, with those that need attention first."""
    ordered = sorted(changes, key=lambda change: not change.needs_attention)
    return groupby(ordered, lambda c: _ATTENTION if c.needs_attention else _HEADINGS[c.topic])


def _lines(value: Json) -> list[str]:
    """Split a string into lines, or format any other value as one line of JSON."""
    return value.split("\n") if isinstance(value, str) else [value_text(value)]


def _differing(old: list[str], new: list[str]) -> Iterator[str]:
    """Yield the lines that differ between two texts, each after `-` or `+`."""
    for tag, a, a_end, b, b_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if tag != "equal":
            lost, found = old[a:a_end], new[b:b_end]
            yield from (f"- {_excerpt(line, found[at : at + 1])}" for at, line in enumerate(lost))
            yield from (f"+ {_excerpt(line, lost[at : at + 1])}" for at, line in enumerate(found))


def _excerpt(line: str, counterpart: list[str]) -> str:
    """Shorten a very long line by the start and the end that it shares with its counterpart."""
    if counterpart and line.split() == counterpart[0].split():  # quotes show up their blanks
        line, counterpart = value_text(line), [value_text(counterpart[0])]
    if counterpart and len(line) > _LONG:
        start = Prefix.similarity(line, counterpart[0])
        tail = Postfix.similarity(line[start:], counterpart[0][start:]) - _CONTEXT
        line = line[:-tail] + "…" if tail > _CONTEXT else line
        line = "…" + line[start - _CONTEXT :] if start > 2 * _CONTEXT else line
    return line or "(line break)"
