"""The expression that is being typed at a cursor, as far as it has come."""

import re
from typing import NamedTuple

from tangle_lang.expressions.functions import FUNCTIONS, Function
from tangle_lang.expressions.parser import MAX_LENGTH
from tangle_lang.ide.cursor import Cursor
from tangle_lang.ide.reads import CALL, STRING
from tangle_lang.model.markers import Role
from tangle_lang.schema.shape import shape_at
from tangle_lang.semantic.scope import Scope

_ARGUMENT = re.compile(rf'((?:{STRING}|[^,"()}}])*+),')
_STILL_OPEN = re.compile(rf'(?:{STRING}|[^"()}}])*+(?:"[^"]*+)?')


class Unfinished(NamedTuple):
    scope: Scope
    is_bare: bool
    """Whether it is a condition's path, with no `${`."""
    function: Function | None
    arguments: list[str]
    """Those before the cursor's own."""
    text: str
    """The path or argument that ends at the cursor."""


def unfinished_at(cursor: Cursor) -> Unfinished | None:
    if cursor.value_at is None or cursor.file.kind != "workflow":
        return None
    shape = shape_at(cursor.file.shape, cursor.value_at)
    role = shape and shape.role
    text = cursor.typed[-MAX_LENGTH:]
    if cursor.scalar.style == '"':
        text = text.replace('\\"', '"')
    if role is Role.PATH:
        scope = cursor.file.analysis.scope_at(cursor.value_at)
        return Unfinished(scope, True, None, [], re.sub(r"^[-+\d]*\r?\n", "", text).lstrip())
    if "${" not in text or role is Role.LITERAL:
        return None
    scope = cursor.file.analysis.scope_at(cursor.value_at)
    return _inside_hole(scope, text.rpartition("${")[2]) if scope.place == "config" else None


def _inside_hole(scope: Scope, text: str) -> Unfinished | None:
    function, arguments, at = None, [], 0
    if call := CALL.match(text):
        function, at = FUNCTIONS.get(call[1]), call.end()
        while argument := _ARGUMENT.match(text, at):
            arguments.append(argument[1].strip())
            at = argument.end()
    if not _STILL_OPEN.fullmatch(text, at):
        return None
    return Unfinished(scope, False, function, arguments, text[at:].lstrip())
