"""Lists the calls of the state, and follows each key through `input` and earlier scripts."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from tangle_lang.checks.scripts.code import Part, ScriptCode, returned_at, script_codes
from tangle_lang.checks.scripts.keys import Key, Piece
from tangle_lang.scripts.tree import ScriptNode, arguments_of, string_of
from tangle_lang.semantic.analysis import Analysis

_MOST_STEPS = 64


class StateCall(NamedTuple):
    """A script's call of a function of the state."""

    code: ScriptCode
    function: str
    node: ScriptNode
    key: Key

    @property
    def arguments(self) -> list[ScriptNode]:
        """Return the argument nodes of the call."""
        return arguments_of(self.node)


def state_calls(analysis: Analysis) -> list[StateCall]:
    """List every call of the state in a workflow's scripts, with its key."""
    return [
        StateCall(code, function, call, _key(code, arguments_of(call)[0]))
        for code in script_codes(analysis, "state.mjs")
        for function in ("get", "getEntry", "set", "cas", "delete")
        for call in code.state_calls(function)
    ]


def _key(code: ScriptCode, node: ScriptNode) -> Key:
    """Split a key into pieces, with no two texts side by side."""
    key: list[Piece] = []
    for is_text, group in groupby(_pieces(code, node), lambda each: each.is_text):
        pieces = list(group)
        key += [Piece("".join(each.text for each in pieces), True)] if is_text else pieces
    return tuple(each for each in key if each.text)


def _pieces(code: ScriptCode, node: ScriptNode) -> Iterator[Piece]:
    """Yield the operands of a chain of `+`, each followed to where it comes from."""
    pending: list[tuple[ScriptCode, ScriptNode | Part]] = [(code, node)]
    for _ in range(_MOST_STEPS):
        if not pending:
            return
        code, each = pending.pop()
        if isinstance(each, str):
            yield Piece(each, is_text=True)
        elif not isinstance(each, ScriptNode):
            source = returned_at(code.analysis, each)
            if source and source[0].origin(source[1]).operator == "+":
                pending.append(source)
            else:
                yield Piece(str(each), is_expression=True)
        elif parts := _parts(code, code.origin(each)):
            pending += ((code, part) for part in reversed(parts))
        else:
            yield Piece(code.origin(each).text)
    yield Piece("…")


def _parts(code: ScriptCode, node: ScriptNode) -> list[ScriptNode | Part]:
    """List what an expression is put together from, or nothing if that is unknown."""
    if text := string_of(node):
        return [text.value]
    if node.type == "binary_expression" and node.operator == "+":
        return [node["left"], node["right"]]
    passed = code.passed(node)
    return list(code.passed_parts(node) or ([passed] if isinstance(passed, str) else []))
