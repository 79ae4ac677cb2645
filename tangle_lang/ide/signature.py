"""Signature help for the function whose arguments are being typed."""

from typing import NamedTuple

from tangle_lang.ide.cursor import cursor_at
from tangle_lang.ide.file import File
from tangle_lang.ide.unfinished import unfinished_at


class Signature(NamedTuple):
    label: str
    doc: str
    parameters: list[str]
    """Each is spelt as in the label."""
    active: int


def signature_at(file: File, offset: int) -> Signature | None:
    """Return the signature and active parameter of the call at an offset, or None."""
    cursor = cursor_at(file, offset)
    typed = cursor and unfinished_at(cursor)
    if not typed or not (function := typed.function):
        return None
    parameter = function.parameter(len(typed.arguments))
    active = function.parameters.index(parameter) if parameter else len(function.parameters)
    return Signature(function.signature, function.doc, [*map(str, function.parameters)], active)
