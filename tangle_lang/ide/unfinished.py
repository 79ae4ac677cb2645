"""The expression that is being typed at a cursor, as far as it has come."""

import re
from typing import NamedTuple

from tangle_lang.expressions.functions import FUNCTIONS, Function
from tangle_lang.expressions.parser import MAX_LENGTH
from tangle_lang.ide.cursor import Cursor
from tangle_lang.ide.fixtures import field_holding, holds_paths
from tangle_lang.ide.readable import Readable, readable_at
from tangle_lang.ide.reads import CALL, STRING
from tangle_lang.model.markers import Role
from tangle_lang.schema.shape import shape_at

_ARGUMENT = re.compile(rf'((?:{STRING}|[^,"()}}])*+),')
_STILL_OPEN = re.compile(rf'(?:{STRING}|[^"()}}])*+(?:"[^"]*+)?')


class Unfinished(NamedTuple):
    readable: Readable
    is_bare: bool
    """Whether it is a condition's path, with no `${`."""
    function: Function | None
    arguments: list[str]
    """The arguments before the one that holds the cursor."""
    text: str
    """The path or argument that ends at the cursor."""


def unfinished_at(cursor: Cursor) -> Unfinished | None:
    """Return the partly typed expression at the cursor, or None if there is none."""
    file, path = cursor.file, cursor.value_at
    if path is None:
        return None
    text = cursor.typed[-MAX_LENGTH:]
    if cursor.scalar.style == '"':
        text = text.replace('\\"', '"')
    shape, field = shape_at(file.shape, path), field_holding(file.shape, path)
    if field and holds_paths(field) and shape and shape.kind != "array":
        text = re.sub(r"^[-+\d]*\r?\n", "", text).lstrip()
        return Unfinished(readable_at(file, path), True, None, [], text)
    if file.kind != "workflow" or "${" not in text or (shape and shape.role is Role.LITERAL):
        return None
    if file.analysis.scope_at(path).place != "config":
        return None
    return _inside_hole(readable_at(file, path), text.rpartition("${")[2])


def _inside_hole(readable: Readable, text: str) -> Unfinished | None:
    """Parse the text typed after `${` into its function, arguments and last part."""
    function, arguments, at = None, [], 0
    if call := CALL.match(text):
        function, at = FUNCTIONS.get(call[1]), call.end()
        while argument := _ARGUMENT.match(text, at):
            arguments.append(argument[1].strip())
            at = argument.end()
    if not _STILL_OPEN.fullmatch(text, at):
        return None
    return Unfinished(readable, False, function, arguments, text[at:].lstrip())
