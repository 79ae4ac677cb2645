"""Resolves each name in a script to its declaration."""

from collections.abc import Iterator, Sequence

from tangle_lang.scripts.records import SourceText
from tangle_lang.scripts.tree import (
    FUNCTIONS,
    ScriptNode,
    Tree,
    is_assigned,
    key_of,
    member_around,
    member_name,
)

_MAX_ALIASES = 16
_VAR_SCOPES = FUNCTIONS | {"program", "class_static_block"}
_SCOPES = _VAR_SCOPES | {
    *("statement_block", "for_statement", "for_in_statement", "catch_clause", "switch_body"),
    "class",
}
_NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
_DECLARATIONS = {
    "function_declaration": "function",
    "generator_function_declaration": "function",
    "class_declaration": "class",
    "abstract_class_declaration": "class",
    "enum_declaration": "var",
}


class Binding:
    """A declared name, and every use of it that remains when types are stripped."""

    def __init__(self, name: ScriptNode, kind: str) -> None:
        self.name = name
        self.kind = kind
        """One of `const`, `let`, `var`, `function`, `class`, `import` and `parameter`."""
        self.references: list[ScriptNode] = []
        self.is_reassigned = False
        self.is_redeclared = False

    @property
    def value(self) -> ScriptNode | None:
        """Return the expression or function that the name always stands for."""
        declaration = self.name.parent
        if self.is_reassigned or self.name.role != "name":
            return None
        if declaration.type in FUNCTIONS:
            return declaration
        return declaration.get("value") if declaration.type == "variable_declarator" else None


class Scopes:
    """The declaration of each name in a script."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._scope_of: dict[ScriptNode, ScriptNode] = {}
        self._declared: dict[tuple[ScriptNode, str], Binding] = {}
        self._bindings: dict[ScriptNode, Binding] = {}
        self.redeclared: list[ScriptNode] = []
        """The names whose second declaration JavaScript refuses."""
        self.free: list[ScriptNode] = []
        """The uses of names that the script does not declare."""
        self._find_scopes()
        for name, kind, scope in sorted(self._declarations(), key=lambda each: each[0].span):
            self._declare(name, kind, scope)
        self._declare_own_names()
        for name in sorted(tree.all(*_NAMES), key=lambda node: node.span):
            if name not in self._bindings and _is_reference(name):
                self._resolve(name)

    def binding(self, name: ScriptNode) -> Binding | None:
        """Return the binding that a name declares or refers to."""
        return self._bindings.get(name)

    def is_global(self, node: ScriptNode, *names: str) -> bool:
        """Tell whether a node is one of these identifiers, with no local binding."""
        return node.type == "identifier" and node not in self._bindings and node.text in names

    def constant(self, node: ScriptNode) -> ScriptNode:
        """Follow names that are never reassigned to the expression that they stand for."""
        node = node.inner()
        for _ in range(_MAX_ALIASES):
            binding = self.binding(node)
            if not binding or not binding.value:
                break
            node = binding.value.inner()
        return node

    def references(self, name: ScriptNode) -> Sequence[ScriptNode]:
        """Return the uses of the variable that a name declares or refers to."""
        binding = self.binding(name)
        return binding.references if binding else ()

    def aliases(self, values: Sequence[ScriptNode]) -> list[ScriptNode]:
        """Return these expressions, and the uses of each constant that holds one of them."""
        found = list(values)
        for value in found:
            if binding := self.constant_holding(value):
                found += binding.references
        return found

    def constant_holding(self, value: ScriptNode) -> Binding | None:
        """Return the variable that is declared with an expression, unless it is reassigned."""
        around = value.outer().parent
        binding = self.binding(around["name"]) if around.type == "variable_declarator" else None
        return binding if binding and binding.value else None

    def are_only_opened(self, owners: Sequence[ScriptNode]) -> bool:
        """Tell whether `members_read` finds all that is done with some objects."""
        return all(self.constant_holding(each) or _is_opened(each) for each in self.aliases(owners))

    def members_read(
        self, owners: Sequence[ScriptNode]
    ) -> Iterator[tuple[SourceText, Sequence[ScriptNode]]]:
        """Yield each name read or destructured from the owners, with its expressions."""
        for owner in self.aliases(owners):
            member, around = member_around(owner), owner.outer().parent
            if member and (name := member_name(member)):
                yield name, [member]
            elif around.type == "variable_declarator" and around["name"].type == "object_pattern":
                for entry in around["name"].children:
                    name, target = _picked_by(entry)
                    if name:
                        yield name, self.references(target)

    def _find_scopes(self) -> None:
        """Record the scope around each node. A function and its body are one scope."""
        scope_of = self._scope_of
        for node in self._tree.nodes:
            around = node.parent
            is_body = around.type == "statement_block" and around.parent.type in _VAR_SCOPES
            is_scope = around.type in _SCOPES and not (is_body and around.role == "body")
            is_key = node.type == "computed_property_name"
            scope_of[node] = around if is_scope and not is_key else scope_of[around]

    def _declarations(self) -> Iterator[tuple[ScriptNode, str, ScriptNode]]:
        """Yield each declared name, with its kind and its scope."""
        tree, scope_of = self._tree, self._scope_of
        for node in tree.all(*_DECLARATIONS):
            yield node["name"], _DECLARATIONS[node.type], scope_of[node]
        for node in tree.all("import_clause", "namespace_import", "import_specifier"):
            if not is_type_only(node):
                for name in node.children[-1:] if node.get("name") else node.children:
                    if name.type == "identifier":
                        yield name, "import", tree.root
        for pattern, kind in _patterns(tree):
            scope = scope_of[pattern]
            while kind == "var" and scope.type not in _VAR_SCOPES:
                scope = scope_of[scope]
            for name in names_in(pattern):
                yield name, kind, scope

    def _declare(self, name: ScriptNode, kind: str, scope: ScriptNode) -> None:
        """Add a name to a scope, and note it if JavaScript refuses it as a redeclaration."""
        if name.is_erased:
            return
        binding = Binding(name, kind)
        first = self._bindings[name] = self._declared.setdefault((scope, name.text), binding)
        if first is not binding:
            first.is_reassigned = first.is_redeclared = True
            may_repeat = {"var", "parameter", "function"} if scope.depth else {"var"}
            if not {first.kind, kind} <= may_repeat or first.kind == kind == "parameter":
                self.redeclared.append(name)

    def _declare_own_names(self) -> None:
        """Declare the name of each function or class expression, within that expression.

        There it may be shadowed.
        """
        for node in self._tree.all("function_expression", "generator_function", "class"):
            if name := node.get("name"):
                self._bindings[name] = Binding(name, "function")
                self._declared.setdefault((node, name.text), self._bindings[name])

    def _resolve(self, name: ScriptNode) -> None:
        """Link a use of a name to its nearest declaration, or record it as free."""
        scope, text = self._scope_of[name], name.text
        while (scope, text) not in self._declared:
            if not scope.depth:
                self.free.append(name)
                return
            scope = self._scope_of[scope]
        binding = self._bindings[name] = self._declared[scope, text]
        binding.references.append(name)
        binding.is_reassigned |= is_assigned(name)


def _is_opened(owner: ScriptNode) -> bool:
    """Tell whether an object is asked for a fixed member, or destructured into plain names."""
    if member := member_around(owner):
        return member_name(member) is not None
    around = owner.outer().parent
    if around.type != "variable_declarator" or around["name"].type != "object_pattern":
        return False
    picked = map(_picked_by, around["name"].children)
    return all(name and target.type in _NAMES for name, target in picked)


def _picked_by(entry: ScriptNode) -> tuple[SourceText | None, ScriptNode]:
    """Return the fixed key of an entry in an object pattern, and what its value is bound to."""
    target = entry.get("value") or entry
    target = target.get("left") or target
    return key_of(entry.get("key") or target), target


def _patterns(tree: Tree) -> Iterator[tuple[ScriptNode, str]]:
    """Yield every pattern that declares variables or parameters, with their kind."""
    for node in tree.all("variable_declarator"):
        yield node["name"], node.parent.operator
    for node in tree.all("for_in_statement"):
        for kind in {"const", "let", "var"} & node.tokens.keys():
            yield node["left"], kind
    for node in tree.all("required_parameter", "optional_parameter"):
        if pattern := node.get("pattern"):
            yield pattern, "parameter"
    for node in tree.all("arrow_function", "catch_clause"):
        if pattern := node.get("parameter"):
            yield pattern, "parameter"


def names_in(pattern: ScriptNode) -> Iterator[ScriptNode]:
    """Yield the names that a destructuring pattern binds."""
    pending = [pattern]
    while pending:
        node = pending.pop()
        if node.type in _NAMES:
            yield node
        elif node.type.endswith("pattern"):
            pending += (part for part in node.children if part.role not in ("key", "right"))


def is_type_only(node: ScriptNode) -> bool:
    """Tell whether part of an import or export is marked `type`, itself or by its statement."""
    for part in (node, *node.ancestors()):
        if "type" in part.tokens or part.type.endswith("_statement"):
            return "type" in part.tokens
    return False


def _is_reference(name: ScriptNode) -> bool:
    """Tell whether a name is a use of a value that remains when types are stripped."""
    around = name.parent
    if around.type == "export_specifier":
        is_local = around.parent.parent.get("source") is None
        return name.role == "name" and is_local and not (name.is_erased or is_type_only(around))
    is_declaration = around.type.startswith(("import_", "namespace_", "nested_identifier"))
    return not (name.is_erased or is_declaration or around.type in ("internal_module", "module"))
