"""Reads half-typed text by blanking as little of it as will do.

The loader leaves out a whole step for one syntax error, so that no check misjudges it. An editor
wants the rest of that step too. Every character keeps its offset.
"""

import re

from tangle_lang.base.source import Source, Span
from tangle_lang.syntax.loader import Document, load
from tangle_lang.syntax.rules import TAB_INDENTATION, YAML_SYNTAX

CLOSERS = {"[": "]", "{": "}"}

_MOST_ROUNDS = 16
_BUDGET = 1_000_000  # characters, over all rounds
_LINE = re.compile(r"(?P<indent> *)(?P<dashes>(?:- +)*)(?:(?P<key>[\w.$-]+:) +)?(?P<rest>.*)")
_WORD = re.compile(r"[\w.-]+\s*")
_NEXT_INDENT = re.compile(r"\s*\n( *)[^\s#]")


def recover(document: Document, keep: Span = (-1, -1)) -> Document:
    """Read as much as can be read. The lines that `keep` touches stay, even if at fault."""
    for _ in range(min(_MOST_ROUNDS, _BUDGET // (len(document.source.text) + 1))):
        source, text = document.source, document.source.text
        for offset in _faults(document):
            start, end = source.line_at(offset)
            if keep[1] < start or end < keep[0]:
                text = text[:start] + _simpler(source, offset).ljust(end - start) + text[end:]
        if text == source.text:
            break
        document = load(Source(source.bom + text, source.name))
    return document


def _faults(document: Document) -> list[int]:
    """Return the offsets of the YAML syntax errors that lie in blanked text."""
    return [
        fault.span[0]
        for fault in document.diagnostics
        if fault.code in (YAML_SYNTAX.code, TAB_INDENTATION.code)
        and any(start <= fault.span[0] <= end for start, end in document.blanked)
    ]


def _simpler(source: Source, fault: int) -> str:
    """Drop the faulty line's opening quote or last entry, or else its value, or else all of it."""
    start, end = source.line_at(fault)
    line = _LINE.match(source[start, end])
    assert line
    head, rest = line[0][: line.start("rest")], line["rest"]
    in_value = rest and fault - start >= len(head)
    if in_value and rest[0] in "\"'[":
        return f"{head} {rest[1:]}"
    if in_value and rest[0] == "{" and (shorter := _without_last_entry(rest)):
        return head + shorter
    if not line["key"] and _WORD.fullmatch(rest) and _has_children(source, (start, end), len(head)):
        return f"{head}{rest.rstrip()[:-1]}:"
    return head if in_value else ""


def _without_last_entry(flow: str) -> str | None:
    """Drop a flow mapping's last entry, and close its open brackets in the room that this frees."""
    kept, closers = flow.rpartition(",")[0], []
    for bracket in re.findall(r"[][{}]", kept):
        if bracket in CLOSERS:
            closers.append(CLOSERS[bracket])
        elif closers:
            closers.pop()
    shorter = kept + "".join(reversed(closers))
    return shorter if len(shorter) <= len(flow) and not flow.startswith(shorter) else None


def _has_children(source: Source, line: Span, column: int) -> bool:
    """Tell whether the next line is nested under this one.

    Below a stray word at the margin, a list goes on that is not the word's.
    """
    below = _NEXT_INDENT.match(source.text, line[1])
    if not below or len(below[1]) <= column:
        return False
    entry = f"\n{below[1]}- "
    return bool(column) or not (below[0].endswith("-") and entry in source[0, line[0]])
