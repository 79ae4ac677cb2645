"""Recognizes a script that uses nothing of Node, which the sandbox can start much faster."""

from tangle_lang.scripts.modules import Module
from tangle_lang.scripts.scopes import Scopes
from tangle_lang.scripts.tree import ScriptNode, Tree, member_around, member_name

# None of these reaches a global by another name, or waits for anything but a promise.
_GLOBALS = frozenset(
    """Array BigInt Boolean Date Error Infinity Intl JSON Map Math NaN Number Object Promise
    RangeError RegExp Set String Symbol SyntaxError TypeError WeakMap WeakSet decodeURI
    decodeURIComponent encodeURI encodeURIComponent isFinite isNaN parseFloat
    parseInt""".split()  # noqa: SIM905
)
_CONSOLE_METHODS = ("log", "info", "debug", "warn", "error")
_MODULES = ("../state.mjs", "../hub.mjs")


def is_plain(tree: Tree, scopes: Scopes, module: Module) -> bool:
    """Tell whether a script uses only JavaScript's own objects, the console, state and Hub."""
    members = (each["property"] for each in tree.all("member_expression"))
    return (
        not tree.all("import", "meta_property", "import_attribute")
        and not any(name.text == "constructor" for name in members)
        and all(specifier.value in _MODULES for specifier in module.specifiers)
        and all(use.text in _GLOBALS or _prints(use) for use in scopes.free)
    )


def _prints(use: ScriptNode) -> bool:
    """Tell whether a use of a global is `console.log` or the like."""
    member = member_around(use) if use.text == "console" else None
    name = member_name(member) if member else None
    return name is not None and name.value in _CONSOLE_METHODS
