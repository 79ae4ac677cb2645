"""Whoever types an example again is offered each of its keys, steps and fields."""

import pytest

from ide.cursors import at, offered
from support import EXAMPLES
from tangle_lang.ide.steps import read_at
from tangle_lang.schema.shape import field_at
from tangle_lang.syntax.nodes import descendants, key_at


def words(file):
    """The spans that completion should be able to fill."""
    root = file.document.root
    for path, _ in descendants(root):
        if field_at(file.shape, path) and (key := key_at(root, path)):
            yield key.start + len(key.style), key.end - len(key.style)
    for read in file.analysis.reads:
        yield read.root_span
        for position, segment in enumerate(read.path.segments):
            is_step = position == 0 and read.step
            if isinstance(segment, str) and (
                is_step or segment in read.resolution.types[position].fields
            ):
                yield read.segment_span(position)


def missed(text):
    """Each word is cut to its first letter: alone, with its line, and with the rest of the file."""
    file, _ = at(text)
    for start, end in sorted(set(words(file))):
        typed, line_end = text[: start + 1] + "$0", file.source.line_at(start)[1]
        read = read_at(file, start)
        reads_below = read and read.step and file.analysis.source_map.node(read.step).start > start
        for tail in (text[end:], text[line_end:], *([] if reads_below else [""])):
            if text[start:end] not in offered(typed + tail):
                yield typed[-60:] + tail[:20]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_retyping(example):
    assert list(missed(example.read_text())) == []
