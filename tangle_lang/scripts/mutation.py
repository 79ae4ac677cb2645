"""Finds out what may happen to the object in a variable, since `const` does not freeze it."""

from typing import NamedTuple

from tangle_lang.scripts.records import SourceText
from tangle_lang.scripts.scopes import Binding, Scopes
from tangle_lang.scripts.tree import (
    WRAPPERS,
    ScriptNode,
    Tree,
    arguments_of,
    call_around,
    callee_taking,
    function_around,
    is_assigned,
    member_around,
    member_name,
)

_READERS = ("console.log", "console.error", "JSON.stringify", "Object.keys", "Array.isArray")
_READING_METHODS = ("join", "includes", "indexOf")
_WRITING_METHODS = (
    *("unshift", "splice", "fill", "assign", "defineProperty", "defineProperties"),
    "setPrototypeOf",
)
_PASS_ON = WRAPPERS | {
    *("pair", "object", "array", "spread_element", "ternary_expression", "await_expression"),
}
_ONLY_READ = (
    *("unary_expression", "if_statement", "while_statement", "template_substitution"),
    "expression_statement",
)


class Changes(NamedTuple):
    """All that the script does to one variable after it is declared."""

    assignments: list[ScriptNode]
    """Each expression that gives the variable a new value."""
    writes: list[tuple[SourceText, ScriptNode]]
    """Each `variable.name = value`, as the name and the whole assignment."""
    pushes: list[ScriptNode]
    """The arguments of `variable.push`."""
    loose_fields: set[str]
    """The fields whose own contents may change."""
    escapes: list[ScriptNode]
    """The uses after which anything may have changed."""


def changes_to(binding: Binding, entry_point: ScriptNode | None) -> Changes:
    """Collect the assignments, writes, pushes and escapes of a variable."""
    changes = Changes([], [], [], set(), [])
    # What is returned from the variable's own function is the caller's to follow.
    exits = {function_around(binding.name), entry_point}
    for use in binding.references:
        if is_assigned(use):
            changes.assignments.append(assignment := use.outer().parent)
            if not _is_harmless(assignment, exits):  # Its value is the object too.
                changes.escapes.append(use)
        elif member := member_around(use):
            _note_member(member, changes, exits)
        elif not _is_harmless(use, exits):
            changes.escapes.append(use)
    return changes


def arrives_unchanged(argument: ScriptNode, scopes: Scopes) -> bool:
    """Tell whether no variable on the way to a call lets an object's own fields change.

    The function that takes the argument is trusted not to change it.
    """
    node, taker, seen = argument.inner(), callee_taking(argument), set()
    while (binding := scopes.binding(node)) and binding not in seen:
        seen.add(binding)
        changes = changes_to(binding, None)
        takers = (callee_taking(each) for each in changes.escapes if each is not node)
        is_kept = all(each and taker and each.text == taker.text for each in takers)
        if binding.is_reassigned or changes.writes or not is_kept:
            return False
        node = (binding.value or node).inner()
    return True


def has_indirect_writes(tree: Tree, scopes: Scopes) -> bool:
    """Tell whether an object may change other than by a named write to its own variable.

    If none can, it is harmless for an object to reach a callback or another variable.
    """
    for member in tree.all("member_expression", "subscript_expression"):
        name, owner = member_name(member), member["object"].inner()
        if owner.text == "Reflect" or (name and name.value in _WRITING_METHODS):
            return True
        if is_assigned(member) or (name and name.value == "push"):
            binding = scopes.binding(owner)
            made = binding.value if binding else None
            is_named_write = name and (is_assigned(member) or call_around(member))
            if not (is_named_write and made and made.inner().type in ("object", "array")):
                return True
    return False


def _note_member(member: ScriptNode, changes: Changes, exits: set[ScriptNode | None]) -> None:
    """Record what one use of a variable's member may change."""
    name, call = member_name(member), call_around(member)
    if name is None:
        changes.escapes.append(member)
    elif call and name.value == "push":
        changes.pushes.extend(arguments_of(call))
    elif call:
        if name.value not in _READING_METHODS:
            changes.escapes.append(member)
    elif is_assigned(member):
        changes.writes.append((name, member.outer().parent))
    elif not _is_harmless(member, exits):
        changes.loose_fields.add(name.value)


def _is_harmless(use: ScriptNode, exits: set[ScriptNode | None]) -> bool:
    """Tell whether the value is only looked at, or leaves through a `return` as it is."""
    node = use
    while node.parent.type in _PASS_ON or _is_choice(node.parent):
        if node.role == "condition":
            return True
        node = node.parent
    around = node.parent
    if around.type == "return_statement" or (around.type, node.role) == ("arrow_function", "body"):
        return function_around(node) in exits
    if callee := callee_taking(node):
        return callee.text in _READERS
    return around.type == "binary_expression" or around.type in _ONLY_READ


def _is_choice(node: ScriptNode) -> bool:
    """Tell whether a node is a `||`, `&&` or `??`."""
    return node.type == "binary_expression" and node.operator in ("||", "&&", "??")
