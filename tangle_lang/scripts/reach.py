"""Finds what a script does to the state and on the network, and whether that is all it does."""

from collections.abc import Iterator
from typing import Literal

from tangle_lang.scripts.calls import Calls
from tangle_lang.scripts.modules import Module
from tangle_lang.scripts.mutation import arrives_unchanged
from tangle_lang.scripts.records import FetchUse, ScriptReach, StateUse
from tangle_lang.scripts.scopes import Scopes
from tangle_lang.scripts.tree import (
    FUNCTIONS,
    HOLE,
    ScriptNode,
    Tree,
    arguments_of,
    call_around,
    key_of,
    member_name,
    string_of,
)

_STATE = "../state.mjs"
_STATE_FUNCTIONS: dict[str, Literal["read", "write", "delete"]] = {
    "get": "read",
    "getEntry": "read",
    "set": "write",
    "cas": "write",
    "delete": "delete",
}
_BRANCHES = (
    *("if_statement", "switch_statement", "ternary_expression", "catch_clause"),
    *("for_statement", "for_in_statement", "while_statement"),
)
_SENDING_MODULES = ("http", "https", "http2", "net", "tls", "dgram", "../sdk.mjs", "../loops.mjs")
_CODE_RUNNING_MODULES = ("child_process", "cluster", "worker_threads", "vm", "module")
_CODE_RUNNING_GLOBALS = ("eval", "Function")
_GLOBAL_OBJECTS = ("globalThis", "global")


def reach_of(tree: Tree, scopes: Scopes, module: Module, calls: Calls) -> ScriptReach:
    """Collect a script's uses of the state and of `fetch`, and whether those are all."""
    imported = {each.value.removeprefix("node:") for each in module.specifiers}
    used = _globals(scopes)
    is_opaque = (
        module.imports_unseen_code
        or not imported.isdisjoint(_CODE_RUNNING_MODULES)
        or any(name in _CODE_RUNNING_GLOBALS or HOLE in name for name in used)
        or _uses_reflection(tree, scopes)
    )
    sends_otherwise = "WebSocket" in used or not imported.isdisjoint(_SENDING_MODULES)
    return ScriptReach(
        tuple(sorted(_state_uses(module, calls), key=lambda use: use.span)),
        tuple(_fetch(use, scopes, calls, "Request" in used) for use in used.get("fetch", ())),
        calls_are_known=not is_opaque and calls.are_known,
        state_is_known=not is_opaque and not module.is_passed_on(_STATE),
        fetches_are_known=not is_opaque and not sends_otherwise,
        straight_until=_first_branch(tree, module),
    )


def _globals(scopes: Scopes) -> dict[str, list[ScriptNode]]:
    """Map each global that a script names, also as a member of `globalThis`, to its uses."""
    found: dict[str, list[ScriptNode]] = {}
    for use in scopes.free:
        found.setdefault(use.text, []).append(use)
    for name, uses in scopes.members_read(_global_objects(scopes)):
        found.setdefault(name.value, []).extend(uses)
    return found


def _global_objects(scopes: Scopes) -> list[ScriptNode]:
    return [use for use in scopes.free if use.text in _GLOBAL_OBJECTS]


def _uses_reflection(tree: Tree, scopes: Scopes) -> bool:
    """Tell whether a script may get at a global, a module or `Function` without naming it."""
    members = tree.all("member_expression", "subscript_expression")
    constructors = [e for e in members if (name := member_name(e)) and name.value == "constructor"]
    return (
        not scopes.are_only_opened(_global_objects(scopes))
        or any(e.outer().role in ("function", "constructor") for e in scopes.aliases(constructors))
        or "getBuiltinModule" in tree.code
    )


def _first_branch(tree: Tree, module: Module) -> int:
    """Return the offset of a script's first branch, loop or helper function."""
    entry_point = module.entry_point()
    branches = [each for each in tree.all(*_BRANCHES, *FUNCTIONS) if each is not entry_point]
    branches += (e for e in tree.all("binary_expression") if e.operator in ("&&", "||", "??"))
    starts = [each.span[0] for each in branches]
    return min(starts, default=tree.root.span[1]) if entry_point else 0


def _state_uses(module: Module, calls: Calls) -> Iterator[StateUse]:
    """Yield each call of a function of `../state.mjs`, with its key."""
    for name, how in _STATE_FUNCTIONS.items():
        for use in module.uses_of(_STATE, name):
            given = _arguments(use)
            start, rest = calls.start_of(given[0]) if given else ("", "")
            is_prefix = bool(rest) or not given
            yield StateUse(start, given[0].span if given else use.span, how, is_prefix, rest)


def _fetch(use: ScriptNode, scopes: Scopes, calls: Calls, has_request: bool) -> FetchUse:
    """Describe a use of `fetch`. In a script that makes a `Request`, any may be given one."""
    given = _arguments(use)
    if not given or given[0].type == "spread_element":
        return FetchUse("", use.span, only_reads=False, is_prefix=True)
    only_reads = not has_request and all(_is_get(each, scopes) for each in given[1:])
    start, rest = calls.start_of(_address(given[0], scopes))
    return FetchUse(start, use.span, only_reads, bool(rest))


def _address(written: ScriptNode, scopes: Scopes) -> ScriptNode:
    """Return what a `URL` or a `Request` is made from, if it stays so, or else the expression."""
    made = scopes.constant(written)
    is_made = made.type == "new_expression" and len(arguments_of(made)) == 1
    if is_made and scopes.is_global(made["constructor"], "URL", "Request"):
        return arguments_of(made)[0] if arrives_unchanged(written, scopes) else written
    return written


def _is_get(written: ScriptNode, scopes: Scopes) -> bool:
    """Tell whether the options of a request leave its method as one that only reads."""
    options = scopes.constant(written)
    if options.type != "object" or not arrives_unchanged(written, scopes):
        return False
    for entry in options.children:
        key = key_of(entry.get("key") or entry)
        if key is None or key.value in ("body", "__proto__"):
            return False
        if key.value == "method":
            method = string_of(scopes.constant(entry.get("value") or entry))
            if not method or method.value.upper() not in ("GET", "HEAD"):
                return False
    return True


def _arguments(function: ScriptNode) -> list[ScriptNode]:
    """Return the arguments that a function expression is called with, if it is called."""
    call = call_around(function)
    return list(arguments_of(call)) if call else []
