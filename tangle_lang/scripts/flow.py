"""Finds what a value in a script is made from."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from tangle_lang.base.source import Span
from tangle_lang.scripts.analysis import parse
from tangle_lang.scripts.modules import Module
from tangle_lang.scripts.scopes import Binding, Scopes
from tangle_lang.scripts.tree import (
    ScriptNode,
    Tree,
    arguments_of,
    call_around,
    function_around,
    key_of,
    member_around,
    member_name,
    string_of,
)

_MOST_PIECES = 200
_ASSIGNMENTS = ("assignment_expression", "augmented_assignment_expression")
_VALUE_OF = {"variable_declarator": "value", "for_in_statement": "right"}


class Ingredients(NamedTuple):
    """What a value in a script is computed from."""

    keys: frozenset[str | None]
    """The keys of the script's input. None stands for all of it."""
    code: tuple[Span, ...]
    """The expressions and functions."""

    def include(self, offset: int) -> bool:
        """Tell whether the code at an offset contributes to the value."""
        return any(start <= offset < end for start, end in self.code)


@lru_cache(maxsize=256)
def ingredients_of(text: str, value: Span) -> Ingredients:
    """Find the input keys and the code that a value in a script is computed from.

    This follows its names back through declarations, assignments and helper functions.
    """
    tree, scopes, entry_point = _parsed(text)
    waiting = [node for node in tree.nodes if node.span == value][:1]
    code, keys, seen = [], set(), set[Binding]()
    for node in waiting:  # The list grows on the way.
        code.append(node.span)
        for use in _within(node):
            if not (binding := scopes.binding(use)) or use is binding.name:
                continue
            if binding.kind == "parameter" and function_around(binding.name) is entry_point:
                keys |= {_key_read(binding.name, use)}
            elif binding not in seen:
                seen.add(binding)
                key = _destructured_input(binding, scopes, entry_point)
                keys |= {key} if key else set()
                waiting += () if key else _values_of(binding, scopes)
    return Ingredients(frozenset(keys), tuple(code))


def pieces_of(text: str, value: Span, given: Mapping[str, str]) -> Iterator[str | None]:
    """Yield the pieces of text that a script joins into a value, and None for each unknown one.

    `given` has the text under each key of the script's input.
    """
    tree, scopes, entry_point = _parsed(text)
    waiting = [node for node in tree.nodes if node.span == value][:1]
    for _ in range(_MOST_PIECES):
        if not waiting:
            return
        node = scopes.constant(waiting.pop())
        if node.type == "binary_expression" and node.operator == "+":
            waiting += node["right"], node["left"]
        elif literal := string_of(node):
            yield literal.value
        else:
            yield given.get(_input_key(node, scopes, entry_point) or "")
    yield None


@lru_cache(maxsize=16)
def _parsed(text: str) -> tuple[Tree, Scopes, ScriptNode | None]:
    """Return a script's tree, its scopes and its entry point."""
    tree = parse(text)
    scopes = Scopes(tree)
    return tree, scopes, Module(tree, scopes).entry_point()


def _input_key(node: ScriptNode, scopes: Scopes, entry_point: ScriptNode | None) -> str | None:
    """Return the key of the script's input that an expression is, as `input.repo` or `repo`."""
    is_member = node.type == "member_expression"
    use = node["object"] if is_member else node
    binding = scopes.binding(use)
    if not binding or binding.is_reassigned:
        return None
    is_destructured = _outermost_key(binding.name) is not None
    if is_member == is_destructured:
        return None
    if binding.kind == "parameter" and function_around(binding.name) is entry_point:
        return _key_read(binding.name, use)
    return _destructured_input(binding, scopes, entry_point)


def _within(node: ScriptNode) -> Iterator[ScriptNode]:
    """Yield a node and all of its descendants."""
    waiting = [node]
    for each in waiting:
        waiting += each.children
        yield each


def _key_read(parameter: ScriptNode, use: ScriptNode) -> str | None:
    """Return the key of the input that a use of the entry point's parameter reads."""
    if parameter.parent.type.endswith(("parameter", "function")):
        member = member_around(use)
        name = member and member_name(member)
        return name.value if name else None
    return _outermost_key(parameter)


def _outermost_key(name: ScriptNode) -> str | None:
    """Return the top-level key from which a name is destructured: `a` in `{ a: { name } }`."""
    entries = [each for each in (name, *name.ancestors()) if each.parent.type == "object_pattern"]
    if not entries or entries[-1].type == "rest_pattern":
        return None
    key = key_of(entries[-1].get("key") or entries[-1].get("left") or entries[-1])
    return key.value if key else None


def _destructured_input(
    binding: Binding, scopes: Scopes, entry_point: ScriptNode | None
) -> str | None:
    """Return the key that a name stands for, as `a` does in `const { a } = input`."""
    declared = _declared_value(binding)
    whole = scopes.binding(declared.inner()) if declared else None
    is_input = whole and whole.kind == "parameter" and function_around(whole.name) is entry_point
    if not (whole and is_input) or binding.is_reassigned or _outermost_key(whole.name):
        return None
    return _outermost_key(binding.name)


def _declared_value(binding: Binding) -> ScriptNode | None:
    """Return the expression that a variable's declaration or `for` loop takes it from."""
    if binding.kind not in ("const", "let", "var"):
        return None
    declaration = next((each for each in binding.name.ancestors() if each.type in _VALUE_OF), None)
    return declaration and declaration.get(_VALUE_OF[declaration.type])


def _values_of(binding: Binding, scopes: Scopes) -> Iterator[ScriptNode]:
    """Yield each expression whose value may end up in a variable."""
    if value := binding.value or _declared_value(binding):
        yield value
    if binding.kind == "parameter" and (function := function_around(binding.name)):
        yield from _passed_to(function, scopes)
    for use in binding.references:
        target = use
        while member := member_around(target):
            target = member
        around = target.outer().parent
        if around.type in _ASSIGNMENTS and target.outer().role == "left":
            yield around["right"]
        elif (call := call_around(target)) and call.outer().parent.type == "expression_statement":
            yield from arguments_of(call) if target is not use else ()  # as in `lines.push(text)`


def _passed_to(function: ScriptNode, scopes: Scopes) -> Iterator[ScriptNode]:
    """Yield the expressions that a function may be given as arguments."""
    holder = function.outer().parent
    if holder.type == "arguments":  # A callback gets what its call is made on.
        yield holder.parent.children[0]
    elif name := function.get("name") or holder.get("name"):
        calls = filter(None, map(call_around, scopes.references(name)))
        yield from (each for call in calls for each in arguments_of(call))
