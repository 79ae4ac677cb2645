"""Tells when a script takes a promise for the value that it resolves to."""

from itertools import takewhile

from tangle_lang.scripts.scopes import Scopes
from tangle_lang.scripts.tree import (
    FUNCTIONS,
    WRAPPERS,
    ScriptNode,
    callee_taking,
    function_around,
    is_assigned,
    member_around,
    member_name,
    parameters_of,
)

_TAKE_NO_PROMISE = (
    *("JSON.stringify", "JSON.parse", "Number", "String", "Boolean", "parseInt", "parseFloat"),
    *("Date", "Set", "Map", "Math.max", "Math.min", "Array.isArray", "Array.from"),
    *("Object.keys", "Object.values", "Object.entries", "state.set", "state.cas", "emitFile"),
)
_CONTAINERS = ("pair", "object", "array")


def is_used_as_its_value(call: ScriptNode, scopes: Scopes, entry_point: ScriptNode | None) -> bool:
    """Tell whether a call's promise is used as if it were the value that it resolves to."""
    uses = scopes.aliases([call])
    around = call.outer().parent
    if around.type == "variable_declarator" and (binding := scopes.binding(around["name"])):
        uses += takewhile(lambda use: not is_assigned(use), binding.references)
        # A script that awaits the variable knows what it holds, and may test or compare it.
        if any(map(_is_awaited, binding.references)):
            uses = [use for use in uses if member_around(use)]
    uses += [each for use in uses for each in _as_a_parameter(use, scopes)]
    return any(_needs_the_value(use) or _is_in_output(use, scopes, entry_point) for use in uses)


def _as_a_parameter(promise: ScriptNode, scopes: Scopes) -> list[ScriptNode]:
    """List the reads of a promise's members in the script's own function that it is passed to."""
    callee = callee_taking(promise)
    function = scopes.constant(callee) if callee else promise
    if not callee or function.type not in FUNCTIONS:
        return []
    for given, each in zip(promise.outer().parent.children, parameters_of(function), strict=False):
        binding = scopes.binding(each.get("pattern") or each)
        if given is promise.outer() and binding and not binding.is_reassigned:
            uses = binding.references
            return [] if any(map(_is_awaited, uses)) else list(filter(member_around, uses))
    return []


def _is_awaited(node: ScriptNode) -> bool:
    """Tell whether a promise is awaited, or passed in a list to `Promise.all` or the like."""
    around = node.outer().parent
    callee = callee_taking(around) if around.type == "array" else None
    return callee.text.startswith("Promise.") if callee else around.type == "await_expression"


def _needs_the_value(promise: ScriptNode) -> bool:
    """Tell whether a use of a promise makes sense only for its resolved value."""
    node = promise.outer()
    around = node.parent
    if member := member_around(node):
        name = member_name(member)
        is_method = name is not None and name.value in ("then", "catch", "finally")
        return not is_method and not is_assigned(member)
    if callee := callee_taking(node):
        return callee.text in _TAKE_NO_PROMISE
    if around.type == "variable_declarator":
        return around["name"].type != "identifier"
    if around.type == "binary_expression":
        is_passed_on = node.role == "right" and around.operator in ("&&", "||", "??")
        return not is_passed_on and around.operator != "instanceof"
    if around.type == "unary_expression":
        return around.operator != "void"
    is_iterated = around.type == "for_in_statement" and node.role == "right"
    return is_iterated or node.role == "condition" or around.type == "spread_element"


def _is_in_output(promise: ScriptNode, scopes: Scopes, entry_point: ScriptNode | None) -> bool:
    """Tell whether a promise lies in a returned object or list, where it becomes `{}`."""
    node, is_inside = promise, False
    while node.parent.type in (*_CONTAINERS, *WRAPPERS, "ternary_expression"):
        node = node.parent
        is_inside = is_inside or node.type in _CONTAINERS
    is_named = node.parent.type == "variable_declarator"
    uses = scopes.references(node.parent["name"]) if is_named else [node]
    return is_inside and bool(uses) and all(_is_returned(use, entry_point) for use in uses)


def _is_returned(node: ScriptNode, function: ScriptNode | None) -> bool:
    """Tell whether an expression is what the given function returns."""
    is_result = node.outer().parent.type in ("return_statement", "arrow_function")
    return is_result and function_around(node) is function
