"""Keys of the state, as the pieces that a script puts them together from."""

from typing import NamedTuple


class Piece(NamedTuple):
    """One operand of the `+` that makes a key."""

    text: str
    """The text itself, an expression of the workflow, or else the script's code."""
    is_text: bool = False
    is_expression: bool = False


Key = tuple[Piece, ...]


def may_be_equal(one: Key, other: Key) -> bool:
    """Tell whether two keys can be the same text."""
    variables = [[each for each in key if not each.is_text] for key in (one, other)]
    if variables[0] == variables[1] and all(each.is_expression for each in variables[0]):
        return one == other
    a, b = start_of(one), start_of(other)
    return bool(variables[0] and b.startswith(a)) or bool(variables[1] and a.startswith(b))


def start_of(key: Key) -> str:
    """Return the text that a key always begins with."""
    return key[0].text if key and key[0].is_text else ""
