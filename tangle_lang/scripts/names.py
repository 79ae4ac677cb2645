"""Finds names that throw when the script reaches them."""

from collections.abc import Iterator

from tangle_lang.base.wording import did_you_mean, near_miss, quote
from tangle_lang.scripts import node22
from tangle_lang.scripts.records import Problem
from tangle_lang.scripts.scopes import Scopes
from tangle_lang.scripts.tree import HOLE, ScriptNode, Tree, is_assigned, member_around, member_name

_MOST_SUGGESTIONS = 20
_IN_A_BROWSER = "it exists only in a browser"
_ADVICE = {
    "Deno": "the platform runs Node: use `node:fs` and the other `node:` modules",
    "Bun": "the platform runs Node: use `node:fs` and the other `node:` modules",
    "self": "write `globalThis`",
    "window": "write `globalThis`",
    "require": "a script is an ES module: use `import`",
    "module": "a script is an ES module: use `export default`",
    "exports": "a script is an ES module: use `export default`",
    "__dirname": "write `import.meta.dirname`",
    "__filename": "write `import.meta.filename`",
    "XMLHttpRequest": "use `fetch`",
    "localStorage": "keep values between runs with `../state.mjs`",
    "Temporal": "Node 22 does not have it: use `Date` and `Intl`",
    "document": _IN_A_BROWSER,
    "DOMParser": _IN_A_BROWSER,
    "input": "name it as the function's parameter: `run(input)`",
    "trigger": "pass what the script needs through the step's `input`",
    "steps": "pass what the script needs through the step's `input`",
    "state": 'add `import * as state from "../state.mjs"`',
    "hub": "add `const hub = HubClient.fromEnv()`, with `HubClient` from `../hub.mjs`",
    **{name: f'add `import {name} from "node:{name}"`' for name in ("fs", "path", "os")},
    **{
        name: f'add `import {{ {name} }} from "{module}"`'
        for module, names in node22.BUNDLED_MODULES.items()
        for name in names
        if module != "../state.mjs"
    },
}


def name_problems(tree: Tree, scopes: Scopes) -> Iterator[Problem]:
    """Report undefined names, built-ins that Node 22 lacks, and assignments to constants."""
    yield from _undefined_names(tree, scopes)
    yield from _newer_members(scopes)
    for name in tree.all("identifier"):
        binding = scopes.binding(name)
        is_constant = binding and binding.kind in ("const", "import") and name is not binding.name
        if is_constant and is_assigned(name):
            message = f"{quote(name.text)} is a constant, so this assignment throws"
            yield Problem("constant_assigned", name.span, message, "declare it with `let`")


def _undefined_names(tree: Tree, scopes: Scopes) -> Iterator[Problem]:
    """Report names that neither the script nor Node 22 defines."""
    # An expression that stands as a statement may declare anything.
    if any(each.text.startswith(HOLE) for each in tree.all("expression_statement")):
        return
    known = {*node22.global_names(), "arguments", *_provided_or_tested(scopes)}
    unknown = {use.text: use for use in reversed(scopes.free) if use.text not in known}
    declared = {name.text for name in tree.all("identifier") if scopes.binding(name)}
    for count, (name, use) in enumerate(unknown.items()):
        if HOLE in name:
            continue
        if use.parent.type == "export_specifier":
            message = f"{quote(name)} is exported, but the script declares no such value"
            yield Problem("syntax", use.span, message, "declare it, or mark a type with `type`")
            continue
        may_guess = name not in _ADVICE and count < _MOST_SUGGESTIONS
        meant = near_miss(name, declared | known) if may_guess else None
        advice = _ADVICE.get(name) or did_you_mean(meant, "declare or import it")
        message = f"{quote(name)} is not defined in the script or by Node 22"
        yield Problem("undefined_name", use.span, message, advice, meant)


def _provided_or_tested(scopes: Scopes) -> Iterator[str]:
    """Yield the globals that the script tests with `typeof`, or uses through `globalThis`."""
    for use in scopes.free:
        if _is_tested(use):
            yield use.text
        elif use.text in ("globalThis", "global"):
            member = member_around(use)
            if member and (name := member_name(member)):
                yield name.value
            else:  # The object is used as a whole, so it may gain any name.
                yield from (each.text for each in scopes.free)
                return


def _is_tested(node: ScriptNode) -> bool:
    """Tell whether an expression is the operand of `typeof`."""
    around = node.outer().parent
    return around.type == "unary_expression" and around.operator == "typeof"


def _newer_members(scopes: Scopes) -> Iterator[Problem]:
    """Report calls of built-ins that Node 22 lacks, such as `Promise.try(…)`.

    One that the script also tests for or adds is not reported.
    """
    members = node22.members()
    calls, excused = {}, set()
    for use in scopes.free:
        member = member_around(use) if use.text in members and use.text != "globalThis" else None
        name = member and member_name(member)
        if not member or not name or name.value in members[use.text] or use.text == "Uint8Array":
            continue
        is_inherited = name.value in ("call", "apply", "bind", "toString", "hasOwnProperty")
        if member.role == "function" and "?." not in member.parent.tokens and not is_inherited:
            calls[use.text, name.value] = name.span
        else:
            excused.add((use.text, name.value))
    for (owner, missing), span in calls.items():
        if (owner, missing) not in excused:
            meant = near_miss(missing, members[owner])
            message = f"Node 22 has no {quote(f'{owner}.{missing}')}"
            yield Problem("undefined_name", span, message, did_you_mean(meant), meant)
