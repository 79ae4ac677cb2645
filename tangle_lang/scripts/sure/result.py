"""The sure type of what a script returns, after its round trip through JSON."""

import re

from tangle_lang.base import types
from tangle_lang.base.types import ANY, Type, exactly, union
from tangle_lang.base.values import Json, number
from tangle_lang.expressions.templates import holes_in
from tangle_lang.scripts.analysis import analyze_script
from tangle_lang.scripts.modules import Module
from tangle_lang.scripts.node22 import BUNDLED_MODULES
from tangle_lang.scripts.scopes import Scopes
from tangle_lang.scripts.sure import values
from tangle_lang.scripts.sure.library import Arguments, may_vanish
from tangle_lang.scripts.sure.members import builtin
from tangle_lang.scripts.sure.statements import Statements
from tangle_lang.scripts.sure.values import (
    ABSENT,
    ANYTHING,
    UNDEFINED,
    AllocationSite,
    Atom,
    CannotFollowError,
    Tag,
    Value,
    value_of,
)
from tangle_lang.scripts.tree import FUNCTIONS, ScriptNode, Tree, key_of, member_name, string_of

_MAX_PASSES = 100
_MAX_DEPTH = 100
_REFLECTION = frozenset({"eval", "Function", "globalThis", "global", "Reflect", "arguments"})
_REFLECTIVE_MEMBERS = frozenset({"prototype", "constructor", "getPrototypeOf", "getBuiltinModule"})
_REFLECTIVE_MODULES = ("vm", "module", "inspector", "inspector/promises", "repl")
_OPERANDS = (
    *("identifier", "member_expression", "subscript_expression", "call_expression"),
    *("parenthesized_expression", "non_null_expression"),
)
_UNSEEN_LINE_BREAK = re.compile(r"\r(?!\n)|[\u2028\u2029]")
_AS_JSON: dict[Atom, Type] = {
    **dict.fromkeys((Tag.UNDEFINED, Tag.ABSENT, Tag.NULL, Tag.NOT_FINITE), types.NULL),
    **dict.fromkeys((Tag.BOUNDED, Tag.FINITE), types.NUMBER),
    Tag.TRUE: exactly(True),
    Tag.FALSE: exactly(False),
    Tag.STRING: types.STRING,
}


def sure_result(source: str, given: Json = None) -> Type:
    """Make a type that holds every result of a script.

    `given` is the step's `input` as it is written. With None, the input may be any JSON value.
    """
    if holes_in(source) or not analyze_script(source).is_parsed:
        return ANY
    try:
        result = _FixedPoint(Tree(source)).result(given)
    except CannotFollowError:
        return ANY
    return _Serializer().type_of(result) if result else ANY


class _FixedPoint:
    """One evaluation of a script, repeated until no set of values grows."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._scopes = Scopes(tree)
        self._statements = Statements(self._scopes)
        self._expressions = self._statements.expressions
        self._heap = self._expressions.heap
        self._library = self._expressions.library

    def result(self, given: Json) -> Value:
        """Return every value that the script can return for an input."""
        heap, entry = self._heap, self._entry_point()
        self._hoist()
        input = heap.parsed("input") | UNDEFINED if given is None else heap.configured(given)
        for _ in range(_MAX_PASSES):
            heap.has_grown = False
            result = heap.awaited(self._library.call(entry, Arguments((input,), ANYTHING), None))
            self._statements.run(self._tree.root, {})
            self._run_functions()
            heap.escape_contents()
            if not heap.has_grown:
                return result
        raise CannotFollowError

    def _entry_point(self) -> Value:
        """Return the function that the platform calls, or raise if it cannot be followed."""
        function = Module(self._tree, self._scopes).entry_point()
        if not function or not _can_follow(self._tree, self._scopes):
            raise CannotFollowError
        binding = self._scopes.binding(function.get("name") or function)
        if binding and binding.is_reassigned:
            raise CannotFollowError
        return value_of(self._library.function(function))

    def _hoist(self) -> None:
        """Give their values to the names that need no statement to run."""
        for node in self._tree.all(
            "identifier", "type_identifier", "shorthand_property_identifier_pattern"
        ):
            binding = self._scopes.binding(node)
            if not binding:
                continue
            if node.role == "name" and node.parent.type in FUNCTIONS:
                value = value_of(self._library.function(node.parent))
            elif node is binding.name and binding.kind in ("class", "function", "import"):
                value = _imported(node) if binding.kind == "import" else ANYTHING
            else:
                value = UNDEFINED if binding.kind == "var" else values.NEVER
            self._heap.grow(self._heap.cell(binding), value)

    def _run_functions(self) -> None:
        """Evaluate each function that is called or has escaped, once."""
        library = self._library
        for site, function in list(library.functions.items()):
            if site.has_escaped:
                library.call(value_of(site), Arguments((), ANYTHING), None)
            if site in library.called:
                self._statements.run_function(site, function)


def _imported(name: ScriptNode) -> Value:
    """Return the value of an imported name: the state, the Hub's client, or anything."""
    statement = next(each for each in name.ancestors() if each.type == "import_statement")
    module = _module_of(statement)
    exported = key_of(name.parent.children[0]) if name.parent.type == "import_specifier" else None
    if module == "../state.mjs" and name.parent.type == "namespace_import":
        return builtin("state")
    if module == "../state.mjs" and exported:
        return builtin(f"state.{exported.value}") or ANYTHING
    is_hub = module == "../hub.mjs" and exported and exported.value == "HubClient"
    return builtin("HubClient") if is_hub else ANYTHING


def _module_of(statement: ScriptNode) -> str:
    """Return the module that an import or export names, or ""."""
    source = statement.get("source")
    specifier = source and string_of(source)
    return specifier.value if specifier else ""


def _can_follow(tree: Tree, scopes: Scopes) -> bool:
    """Tell whether the script is free of reflection, and of forms that the grammar misreads."""
    names = tree.all("identifier", "property_identifier", "shorthand_property_identifier")
    members = map(member_name, tree.all("member_expression", "subscript_expression"))
    sources = (
        each for each in tree.all("import_statement", "export_statement") if each.get("source")
    )
    return not (
        max(node.depth for node in tree.nodes) > _MAX_DEPTH
        or _UNSEEN_LINE_BREAK.search(tree.code)
        or any(use.text in _REFLECTION for use in scopes.free)
        or any(name and name.value in _REFLECTIVE_MEMBERS for name in members)
        or any("\\" in name.text or name.text == "undefined" for name in names)
        or any(not each.is_erased for each in tree.all("import", "with_statement"))
        or not all(_is_plain_module(_module_of(each)) for each in sources)
        or any(_is_misresolved(name, scopes) for name in names)
        or any(map(_is_misread, tree.all("non_null_expression")))
    )


def _is_plain_module(name: str) -> bool:
    """Tell whether importing a module cannot change the script's own objects or built-ins."""
    is_path = name.startswith((".", "/")) or ":" in name.removeprefix("node:")
    return name in BUNDLED_MODULES or not (
        is_path or name.removeprefix("node:") in _REFLECTIVE_MODULES
    )


def _is_misresolved(name: ScriptNode, scopes: Scopes) -> bool:
    """Tell whether `Scopes` wrongly binds a name in a parameter list to the function's body."""
    binding = scopes.binding(name)
    lists = (each for each in name.ancestors() if each.type == "formal_parameters")
    return binding is not None and any(
        each.span[1] <= binding.name.span[0] < each.parent.span[1] for each in lists
    )


def _is_misread(assertion: ScriptNode) -> bool:
    """Tell whether the grammar misparses a `!`, as it reads `a + b!.c` as `(a + b)!.c`."""
    around = assertion.parent
    is_operand = around.span[0] == assertion.span[0] and around.type.endswith("_expression")
    return is_operand and assertion.children[0].type not in _OPERANDS


class _Serializer:
    """Turns values into the types that they have after `JSON.stringify` and `JSON.parse`."""

    def __init__(self) -> None:
        self._types: dict[AllocationSite, Type] = {}
        self._depth = 0

    def type_of(self, value: Value) -> Type:
        """Return the JSON type of a set of values."""
        members = [self._atom(atom) for atom in sorted(value, key=_order)]
        return ANY if ANY in members else union(members)

    def _atom(self, atom: Atom) -> Type:
        """Return the JSON type of one value."""
        if isinstance(atom, str | float):
            return exactly(atom if isinstance(atom, str) else number(atom))
        if not isinstance(atom, AllocationSite) or atom.has_escaped or self._depth > _MAX_DEPTH:
            return _AS_JSON.get(atom, ANY)
        if atom not in self._types:
            self._types[atom] = ANY  # It may hold others from the same place.
            self._depth += 1
            self._types[atom] = self._site(atom)
            self._depth -= 1
        return self._types[atom]

    def _site(self, site: AllocationSite) -> Type:
        """Return the JSON type of the objects of one allocation site."""
        if site.kind == "array":
            return types.array(self.type_of(site.items.value))
        if site.kind == "Date":
            return union([types.STRING, types.NULL])
        if site.kind != "object":
            return ANY
        held = {name: cell.value for name, cell in site.fields.items()}
        written = {name: value - UNDEFINED - ABSENT for name, value in held.items()}
        return types.record(
            {name: self.type_of(value) for name, value in written.items() if value},
            "open" if site.other_fields.value - UNDEFINED - ABSENT else "complete",
            [name for name, value in held.items() if value and not may_vanish(value)],
        )


def _order(atom: Atom) -> tuple[int, str]:
    """Return a key that sorts atoms the same way in every process."""
    return (atom.serial, "") if isinstance(atom, AllocationSite) else (-1, repr(atom))
