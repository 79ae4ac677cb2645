"""Finds the syntax that Node 22 refuses, because it only strips types and compiles nothing."""

from collections.abc import Iterator

from tangle_lang.base.source import Span
from tangle_lang.scripts.records import Problem
from tangle_lang.scripts.tree import ScriptNode, Tree

_MESSAGE = "Node only strips types, so it cannot run {}"
_NAMESPACES = ("internal_module", "module")
_PARAMETER_MODIFIERS = ("accessibility_modifier", "override_modifier")


def unsupported_syntax(tree: Tree) -> Iterator[Problem]:
    """Report the syntax that Node 22 cannot run by stripping types."""
    for node in _kept(tree, "enum_declaration"):
        message = _MESSAGE.format("an `enum`")
        yield Problem("enum", node.tokens["enum"], message, "use an object `as const`")
    for span, what, advice in (*_typescript_features(tree), *_newer_javascript(tree)):
        yield Problem("needs_compiler", span, _MESSAGE.format(what), advice)


def _typescript_features(tree: Tree) -> Iterator[tuple[Span, str, str]]:
    """Yield each TypeScript form that needs a compiler, as its span, name and advice."""
    for node in _kept(tree, "internal_module"):
        if _has_values(node):
            yield node.tokens["namespace"], "a `namespace` that holds values", "use an object"
    for node in tree.all("module"):
        if node["name"].type != "string":
            yield node.tokens["module"], "a `module` block", "write `namespace`, or use an object"
    for node in _kept(tree, "required_parameter", "optional_parameter"):
        modifiers = [part.span for part in node.children if part.type in _PARAMETER_MODIFIERS]
        if span := next(iter(modifiers), node.tokens.get("readonly")):
            advice = "declare the field in the class, and assign it in the constructor"
            yield span, "a parameter property", advice
    for node in _kept(tree, "type_assertion"):
        yield node.children[0].span, "a cast in angle brackets", "write `value as Type`"
    for node in _kept(tree, "import_require_clause", "import_alias"):
        if "type" not in node.parent.tokens:
            yield node.span, "`import … =`", "write `import … from`, or a `const`"
    for node in _kept(tree, "export_statement"):
        if "=" in node.tokens:
            yield (node.span[0], node.tokens["="][1]), "`export =`", "write `export default`"


def _newer_javascript(tree: Tree) -> Iterator[tuple[Span, str, str]]:
    """Yield each decorator, `accessor` field and `using`, as its span, name and advice."""
    for node in _kept(tree, "decorator"):
        yield node.span, "a decorator", "call the function yourself"
    for node in _kept(tree, "public_field_definition"):
        if "accessor" in node.tokens and "abstract" not in node.tokens:
            yield node.tokens["accessor"], "an `accessor` field", "write a getter and a setter"
    for node in _kept(tree, "assignment_expression"):
        if "using" in node.tokens:
            yield node.tokens["using"], "a `using` declaration", "use `try` and `finally`"


def _kept(tree: Tree, *types: str) -> list[ScriptNode]:
    """List the nodes of some types that type stripping does not remove."""
    return [node for node in tree.all(*types) if not node.is_erased]


def _has_values(namespace: ScriptNode) -> bool:
    """Tell whether a namespace holds values, apart from those in nested namespaces."""
    body = namespace.get("body")
    for statement in body.children if body else ():
        is_wrapper = statement.type in ("export_statement", "expression_statement")
        for part in statement.children if is_wrapper else [statement]:
            if not part.is_erased and part.type not in _NAMESPACES:
                return True
    return False
