"""Where a cursor stands in a document, however unfinished the text around it is.

A mark is typed at the cursor, and the line is finished in one way after another until YAML can
read it. The mark's place in the tree then says what is being written. The trials read only the
step that holds the cursor.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.events import CollectionEndEvent, CollectionStartEvent, ScalarEvent

from tangle_lang.base.source import KeyPath, Source, Span
from tangle_lang.diagnostics.limits import MAX_CHARACTERS
from tangle_lang.ide.file import File
from tangle_lang.ide.recovery import CLOSERS, recover
from tangle_lang.syntax.events import parser_events
from tangle_lang.syntax.loader import Document, load
from tangle_lang.syntax.masking import mask
from tangle_lang.syntax.nodes import Mapping, Scalar, key_at, locate
from tangle_lang.syntax.recovery import region_around

MARK = "_z_"

_TOP_KEY = re.compile(r"^[^\s#:-][^\n:]*:", re.MULTILINE)
_LONE_WORD = re.compile(rf"( *(?:- +)*)([\w.-]*?{MARK}[\w.-]*)(?=\s*$|\s+#)")
_AFTER_COLON = re.compile(r"(?:^ *(?:- +)*|[{,] *)[\w.-]++:$")
_EXPRESSION = re.compile(r"\$\{[^{}]*+\}?|\b(?:steps|trigger)[\w.]*+\[[^\s{},]*+")
_PROSE_AND_EXPRESSION = re.compile(r"( *+(?:- +)*+[\w.-]++: +).*\$\{")
_PUNCTUATION = re.compile(r'[{}\[\],"\\]')


class Cursor(NamedTuple):
    source: Source
    offset: int
    file: File
    """The text as it was finished, with the mark in it. It may hold only one step or case."""
    key_in: KeyPath | None
    """The mapping of which this may be a key."""
    value_at: KeyPath | None
    """The place of which this may be the value. A word alone on a line may be either."""
    scalar: Scalar
    """The key or value with the mark."""
    start: int
    """Where its text starts, after any quote."""
    lead: str
    """What must come first for it to stand there: `- `, or a space after a colon."""

    @property
    def typed(self) -> str:
        """Return the text typed so far, from the start of the scalar to the cursor."""
        return self.source[self.start, self.offset]

    @property
    def rest_of_line(self) -> str:
        return self.source[self.offset, self.source.line_at(self.offset)[1]]

    def reach(self, pattern: str) -> int:
        """Return the end of the text after the cursor that a pattern matches."""
        found = re.match(pattern, self.rest_of_line)
        return self.offset + (found.end() if found else 0)


class _Trial(NamedTuple):
    """One way to finish the cursor's line, so that YAML may read it."""

    before: str
    """The text up to the mark."""
    after: str
    lead: str = ""
    adds_colon: bool = False


def cursor_at(file: File, offset: int) -> Cursor | None:
    """Work out what is being written at an offset.

    Return None in a comment, and where nothing makes the line readable.
    """
    text = file.source.text
    if len(text) > MAX_CHARACTERS:
        return None
    start, end = _surroundings(file.source, offset)
    line_start, line_end = file.source.line_at(offset)
    if offset > line_end:
        return None
    parent = "_:\n" if start and text.startswith((" ", "-"), start) else ""
    line = text[line_start:offset], text[offset:line_end]
    for above in _as_is_or_recovered(parent + text[start:line_start]):
        for trial in _trials(above, *line, text[line_end:end]):
            part = _read(trial.before + MARK + trial.after, (0, len(trial.before)))
            if not part.blanked:
                finished = part.source.text[len(parent) :]
                near = parent and _in_part(file, offset, start, finished, trial)
                whole, kept = text[:start] + finished + text[end:], (start, offset)
                return near or _cursor(file, offset, _read(whole, kept), trial)
    return None


def _in_part(file: File, offset: int, start: int, part: str, trial: _Trial) -> Cursor | None:
    """Read only the cursor's step or case where no other matters: for a key, and in a test."""
    above = _TOP_KEY.findall(file.source.text, 0, start)
    if not above:
        return None
    cursor = _cursor(file, offset, load(Source(f"{above[-1].ljust(start - 1)}\n{part}")), trial)
    is_key = cursor and cursor.key_in and cursor.value_at is None
    return cursor if is_key or file.kind != "workflow" else None


def _surroundings(source: Source, offset: int) -> Span:
    """Return the whole lines of the step, or of the top-level value, that holds an offset."""
    region = region_around(source.text[:offset] + "_" + source.text[offset:], offset)
    if region is None:
        return 0, len(source.text)
    first, last = min(region[0], offset), max(region[1] - 1, offset)
    return source.line_at(first)[0], source.line_at(last)[1]


def _read(text: str, keep: Span) -> Document:
    """Parse YAML text, recovering from syntax errors."""
    return recover(load(Source(text)), keep)


def _as_is_or_recovered(text: str) -> Iterator[str]:
    """Yield the text, then its error-recovered version if that differs."""
    yield text
    if (recovered := recover(load(Source(text))).source.text) != text:
        yield recovered


def _trials(above: str, before: str, after: str, below: str) -> Iterator[_Trial]:
    """Yield ways to finish the cursor's line, the least intrusive first."""
    word = _LONE_WORD.match(before + MARK + after)
    as_key = ""
    if word and word.start(2) <= len(before) < word.end():
        size = word.end() - len(before) - len(MARK)
        as_key = f"{after[:size]}:{after[size:]}{below}"
        yield _Trial(above + before, as_key, adds_colon=True)
    lead = " " if _AFTER_COLON.search(before) else ""
    yield _Trial(above + before + lead, after + below, lead)
    hidden = _EXPRESSION.sub(lambda found: _PUNCTUATION.sub("_", found[0]), before)
    for head in dict.fromkeys([above + before + lead, above + hidden + lead]):
        yield from (_Trial(head, ending, lead) for ending in _endings(head, after, below))
    if prose := _PROSE_AND_EXPRESSION.match(before):  # which needs quotes that it lacks
        yield _Trial(above + prose[1].ljust(len(before), "_"), below)
    if word and as_key and "-" not in word[1]:
        yield _Trial(f"{above}{word[1]}- {before[len(word[1]) :]}", as_key, "- ", adds_colon=True)


def _endings(head: str, after: str, below: str) -> Iterator[str]:
    """Yield ways to close the quote and the brackets that are open at the end of `head`."""
    for quote in ("", '"', "'", ":", '":', "':"):
        opened = _open_brackets(head + MARK + quote, len(head))
        if opened is not None:
            closers = [CLOSERS[head[at]] for at in reversed(opened)]
            on_this_line = sum(at > head.rfind("\n") for at in opened)
            own, every = quote + "".join(closers[:on_this_line]), quote + "".join(closers)
            kept = [quote + after + below, quote + after + own[len(quote) :] + below]
            yield from dict.fromkeys([*kept, own + below, every + below, every])
            return


def _open_brackets(text: str, mark: int) -> list[int] | None:
    """List where the brackets around the mark open, if the parser gets that far."""
    if not text.isascii():  # the parser refuses half a character
        text = text.encode(errors="replace").decode()
    events = parser_events(mask(text.replace("\0", " ")))
    stack: list[int] = []
    with suppress(MarkedYAMLError):
        while (event := next(events, None)) is not None and len(stack) < 100:
            start, end = event.start_mark.index, event.end_mark.index
            if isinstance(event, ScalarEvent) and end > mark:
                return [at for at in stack if at >= 0]
            if isinstance(event, CollectionStartEvent):
                stack.append(end - 1 if start < end and text[end - 1] in CLOSERS else -1)
            elif isinstance(event, CollectionEndEvent):
                stack.pop()
    return None


def _cursor(file: File, offset: int, document: Document, trial: _Trial) -> Cursor | None:
    """Build the cursor from a trial parse, or return None if it is not in a scalar."""
    at = offset + len(trial.lead)
    path, node = locate(document.root, at + 1)
    if not isinstance(node, Scalar) or not node.start <= at < node.end:
        return None
    key_in, value_at = None, None
    if node is not key_at(document.root, path):
        value_at = path
    elif isinstance(mapping := document.root.find(*path[:-1]), Mapping):
        is_bare = trial.adds_colon and mapping.start == node.start and len(mapping.keys) == 1
        key_in = None if is_bare and node.flow else path[:-1]
        value_at = path[:-1] if is_bare else None
    lead = trial.lead if trial.adds_colon or node.start == at else ""
    start = node.start + len(node.style) - len(lead)
    return Cursor(file.source, offset, file.reading(document), key_in, value_at, node, start, lead)
