"""Lists what may be written at a cursor. The editor narrows the list by what is typed."""

import re

from tangle_lang.ide.completion.items import Completion, Completions
from tangle_lang.ide.completion.keys import key_completions
from tangle_lang.ide.completion.paths import path_completions
from tangle_lang.ide.completion.values import value_completions
from tangle_lang.ide.cursor import Cursor, cursor_at
from tangle_lang.ide.file import File
from tangle_lang.ide.unfinished import unfinished_at

__all__ = ["Completion", "Completions", "complete", "may_become_ours"]

_TOP_LEVEL_LINE = re.compile(r"^(?:([\w-]+):|- )", re.MULTILINE)


def complete(file: File, offset: int) -> Completions:
    """Return the path, value and key completions at an offset."""
    cursor = cursor_at(file, offset)
    if not cursor or _precedes_a_value(cursor):
        return Completions([])
    if typed := unfinished_at(cursor):
        return Completions(list(path_completions(cursor, typed)))
    values = value_completions(cursor)
    return values._replace(items=[*values.items, *key_completions(cursor)])


def may_become_ours(file: File) -> bool:
    """Tell whether a file that is not yet ours has no top-level key but those of its kind."""
    return all(line[1] in file.shape.fields for line in _TOP_LEVEL_LINE.finditer(file.source.text))


def _precedes_a_value(cursor: Cursor) -> bool:
    """Tell whether the cursor is just before a value's quote or bracket, where nothing fits."""
    is_outside = not cursor.scalar.style and not cursor.typed and cursor.key_in is None
    return is_outside and cursor.rest_of_line.lstrip().startswith(("'", '"', "[", "{"))
