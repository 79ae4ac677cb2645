"""A list of changes as text, Markdown or JSON."""

import difflib
from collections.abc import Iterator
from itertools import groupby

from rapidfuzz.distance import Postfix, Prefix

from tangle_lang.base.redaction import redact_value
from tangle_lang.base.values import Json
from tangle_lang.diff.changes import Change, Kind, code, value_text
from tangle_lang.graph.labels import shown

NO_CHANGE = "No change in meaning."

_ATTENTION = "Needs attention"
_HEADINGS = {
    "power": "Powers",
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


def as_lines(changes: list[Change]) -> Iterator[str]:
    """Headings are not indented, and every other line starts with its sign."""
    for number, (heading, members) in enumerate(_sections(changes)):
        yield from ["", heading] if number else [heading]
        for change in members:
            sign = "!" if change.needs_attention else _SIGNS.get(change.kind, "~")
            headline, details = _described(change)
            yield f"  {sign} {headline}"
            yield from (f"      {line}" for line in details)


def as_markdown(changes: list[Change], name: str) -> Iterator[str]:
    """Users' text is all in code spans and blocks, where it cannot link, mention or embed."""
    yield f"### Changes to {_closed(shown(code(name)))}"
    if not changes:
        yield from ("", NO_CHANGE)
    for heading, members in _sections(changes):
        yield from ("", f"**{heading}**", "")
        for change in members:
            headline, details = _described(change)
            is_bare = change.kind in _SIGNS and change.topic not in ("power", "snapshot")
            yield f"- {f'{change.kind.capitalize()}: ' if is_bare else ''}{headline}"
            if details:  # each starts with a sign, so none can close the fence
                yield from (f"  {line}" for line in ("```diff", *details, "```"))


def as_json(changes: list[Change]) -> list[Json]:
    return [
        {
            "topic": change.topic,
            "kind": change.kind,
            "attention": change.needs_attention,
            "step": redact_value(change.step),
            "message": _described(change, with_details=False)[0],
            "old": redact_value(change.old, change.key),
            "new": redact_value(change.new, change.key),
        }
        for change in changes
    ]


def _sections(changes: list[Change]) -> Iterator[tuple[str, Iterator[Change]]]:
    ordered = sorted(changes, key=lambda change: not change.needs_attention)
    return groupby(ordered, lambda c: _ATTENTION if c.needs_attention else _HEADINGS[c.topic])


def _described(change: Change, with_details: bool = True) -> tuple[str, list[str]]:
    """One line, and below it the values that are too long for that line."""
    headline = _closed(shown(change.message))
    if not change.shows_values:
        return headline, []
    old, new = (redact_value(value, change.key) for value in (change.old, change.new))
    if old == new and change.old != change.new:
        return f"{headline}: a credential in it has changed", []
    values = {"added": [new], "removed": [old]}.get(change.kind, [old, new])
    is_prose = change.topic == "guard"
    texts = [str(value) if is_prose else value_text(value) for value in values]
    if all(len(text) <= _SHORT for text in texts):
        return f"{headline}: {' -> '.join(shown(code(text)) for text in texts)}", []
    before = [] if change.kind == "added" else _lines(old)
    after = [] if change.kind == "removed" else _lines(new)
    if before == after:  # they differ only in type
        before, after = [value_text(old)], [value_text(new)]
    return headline, list(_differing(before, after)) if with_details else []


def _closed(message: str) -> str:
    """A long message may have been cut inside a code span."""
    return message + "`" * (message.count("`") % 2)


def _lines(value: Json) -> list[str]:
    return value.split("\n") if isinstance(value, str) else [value_text(value)]


def _differing(old: list[str], new: list[str]) -> Iterator[str]:
    for tag, a, a_end, b, b_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if tag != "equal":
            lost, found = old[a:a_end], new[b:b_end]
            yield from (f"- {_excerpt(line, found[at : at + 1])}" for at, line in enumerate(lost))
            yield from (f"+ {_excerpt(line, lost[at : at + 1])}" for at, line in enumerate(found))


def _excerpt(line: str, counterpart: list[str]) -> str:
    """A very long line loses the start and the end that it shares with its counterpart."""
    if counterpart and line.split() == counterpart[0].split():  # quotes show up their blanks
        line, counterpart = value_text(line), [value_text(counterpart[0])]
    if counterpart and len(line) > _LONG:
        start = Prefix.similarity(line, counterpart[0])
        tail = Postfix.similarity(line[start:], counterpart[0][start:]) - _CONTEXT
        line = line[:-tail] + "…" if tail > _CONTEXT else line
        line = "…" + line[start - _CONTEXT :] if start > 2 * _CONTEXT else line
    return shown(line, len(line)) or "(line break)"
