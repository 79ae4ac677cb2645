"""Completes roots, steps, fields and functions, inside `${…}` and in a condition's path."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.expressions.functions import FUNCTIONS
from tangle_lang.expressions.parser import parse_path
from tangle_lang.expressions.tree import Path, accessor
from tangle_lang.ide.completion.items import Completion, CompletionKind
from tangle_lang.ide.cursor import Cursor
from tangle_lang.ide.markdown import prose
from tangle_lang.ide.readable import Readable
from tangle_lang.ide.steps import describe_step
from tangle_lang.ide.unfinished import Unfinished
from tangle_lang.syntax.scalars import can_be_plain, escaped, quoted

_AFTER_DOT = re.compile(r"(.+)\.([\w$-]*)")
_IN_BRACKET = re.compile(r'(.+)\[ *("?)[^"\[\]\r\n]*')
_IN_STRING = re.compile(r'"([^"]*)')
# In an expression that is never closed, the word after the cursor may be the text that follows.
_REST_OF_NAME = r"[\w$-]*(?=[.\[(,)]|\s*[}\"']|\s*$)"
_REST_OF_BRACKET = r'[\w$-]*\\?"?\s*\]'


class _Member(NamedTuple):
    """A segment that may follow a path, as the editor describes it."""

    segment: str | int
    kind: CompletionKind
    detail: str
    doc: str


def path_completions(cursor: Cursor, typed: Unfinished) -> Iterator[Completion]:
    """Yield completions for the partly typed expression at the cursor."""
    parameter = typed.function and typed.function.parameter(len(typed.arguments))
    if typed.function and not (parameter and parameter.takes.startswith("path")):
        if parameter and parameter.name == "key":
            yield from _keys_of_argument(cursor, typed)
    elif re.fullmatch(r"\w*", typed.text):
        yield from _roots(cursor, typed)
    elif found := _IN_BRACKET.fullmatch(typed.text):
        yield from _in_bracket(cursor, typed.readable, found[1], is_quoted=bool(found[2]))
    elif found := _AFTER_DOT.fullmatch(typed.text):
        yield from _after_dot(cursor, typed.readable, found[1], len(found[2]))


def _roots(cursor: Cursor, typed: Unfinished) -> Iterator[Completion]:
    """Yield completions for the roots and functions that may start an expression."""
    span = cursor.offset - len(typed.text), cursor.reach(_REST_OF_NAME)
    for root, doc in typed.readable.roots.items():
        yield Completion(root, "root", span, cursor.lead + root, doc=doc)
    is_called = cursor.source.text.startswith("(", span[1])
    for name, function in {} if typed.is_bare or typed.function else FUNCTIONS.items():
        snippet = None if is_called else f"{name}($0)"
        yield Completion(name, "function", span, name, function.signature, function.doc, snippet)


def _after_dot(cursor: Cursor, readable: Readable, owner: str, typed: int) -> Iterator[Completion]:
    """Yield completions for the members of a path, after a dot."""
    start, end = cursor.offset - typed, cursor.reach(_REST_OF_NAME)
    for member in _members(readable, owner):
        written = accessor(member.segment)
        if written.startswith("."):
            yield Completion(written[1:], member.kind, (start, end), written[1:], *member[2:])
        elif isinstance(member.segment, str) or member.kind != "step":
            yield _bracketed(cursor, member, (start - 1, end), f".{member.segment}")


def _in_bracket(
    cursor: Cursor, readable: Readable, owner: str, is_quoted: bool
) -> Iterator[Completion]:
    """Yield completions for the members of a path, inside square brackets."""
    start = cursor.source.text.rfind("[", 0, cursor.offset)
    opening = cursor.source[start, cursor.offset].partition('"')[0] + '"' if is_quoted else "["
    span = start, cursor.reach(_REST_OF_BRACKET)
    for member in _members(readable, owner):
        if isinstance(member.segment, str) or not is_quoted:
            yield _bracketed(cursor, member, span, f"{opening}{member.segment}")


def _bracketed(cursor: Cursor, member: _Member, span: tuple[int, int], match: str) -> Completion:
    """Write `["my-id"]` or `[0]` for its string, and add quotes where `[` would end the value."""
    scalar, source = cursor.scalar, cursor.source
    text = escaped(f"[{json.dumps(member.segment, ensure_ascii=False)}]", scalar.style)
    if not scalar.style and "\n" not in cursor.typed:
        end = max(span[1], cursor.reach(r"[^\s,\]}]*" if scalar.flow else r".*?(?=\s+#|\s*$)"))
        before = source[cursor.start, span[0]]
        whole = before + text + source[span[1], end]
        can_quote = not scalar.flow or "${" not in before
        if can_quote and not can_be_plain(whole, scalar.flow):
            span, text, match = (cursor.start, end), quoted(whole), before + match
    label, (kind, detail, doc) = str(member.segment), member[1:]
    return Completion(label, kind, span, text, detail, doc, match=match, rewrites_rest=True)


def _keys_of_argument(cursor: Cursor, typed: Unfinished) -> Iterator[Completion]:
    """Complete the `key` of a function such as `pick` or `pluck`."""
    path = parse_path(typed.arguments[0])
    subject = typed.readable.type_after(path) if isinstance(path, Path) else None
    inside = _IN_STRING.fullmatch(typed.text)
    if not subject or (typed.text and not inside) or "\n" in typed.text:
        return
    span = cursor.offset - len(inside[1] if inside else ""), cursor.reach(_REST_OF_NAME)
    for name, field in (subject if subject.fields else subject.element() or subject).fields.items():
        text = json.dumps(name, ensure_ascii=False)
        if text not in typed.arguments:
            text = escaped(text[1:-1] if inside else text, cursor.scalar.style)
            yield Completion(name, "field", span, text, str(field), prose(field.doc))


def _members(readable: Readable, owner: str) -> Iterator[_Member]:
    """Yield the steps or fields that can be read directly below a path."""
    if not isinstance(path := parse_path(owner), Path):
        return
    if readable.lists_steps(path):
        steps = [(step, describe_step(step)) for step in readable.steps()]
        yield from (_Member(step.id, "step", step.action.kind, doc) for step, doc in steps)
        yield from (_Member(step.index, "step", step.id, doc) for step, doc in steps)
    else:
        for segment, found in readable.members(path):
            yield _Member(segment, "field", str(found), prose(found.doc))
