"""Turns TypeScript's annotations into types of JSON values."""

from collections.abc import Iterator

from tangle_lang.base.types import (
    ANY,
    BOOLEAN,
    NOTHING,
    NULL,
    NUMBER,
    OPEN_OBJECT,
    STRING,
    Coverage,
    Type,
    array,
    one_of,
)
from tangle_lang.scripts.tree import ScriptNode, Tree, key_of, string_of
from tangle_lang.scripts.type_builder import Field, TypeBuilder

_SIMPLE = {
    **dict.fromkeys(("true", "false", "boolean"), BOOLEAN),
    **dict.fromkeys(("null", "undefined", "void"), NULL),
    "string": STRING,
    "number": NUMBER,
    "never": NOTHING,
}
_TRANSPARENT = ("type_annotation", "parenthesized_type", "readonly_type")


class Annotations:
    """A script's declared types.

    Node checks no annotation, so the caller says how far to trust an object's list of fields.
    """

    def __init__(self, tree: Tree, builder: TypeBuilder) -> None:
        self._builder = builder
        self._declared: dict[str, list[ScriptNode]] = {}
        for node in tree.all("type_alias_declaration", "interface_declaration", "type_parameter"):
            self._declared.setdefault(node["name"].text, []).append(node)

    def type_of(self, node: ScriptNode | None, coverage: Coverage) -> Type:
        """Convert a TypeScript type to a JSON type, whose objects get the given `coverage`."""
        if node is None:
            return ANY
        with self._builder.visiting(node) as may_go_on:
            return self._convert(node, coverage) if may_go_on else ANY

    def _convert(self, node: ScriptNode, coverage: Coverage) -> Type:
        """Convert one type node, according to its kind."""
        match node.type:
            case kind if kind in _TRANSPARENT:
                return self.type_of(node.children[0], coverage)
            case "predefined_type" | "literal_type":
                return _literal(node)
            case "array_type":
                return array(self.type_of(node.children[0], coverage))
            case "tuple_type":
                return array()
            case "union_type":
                return self._builder.either(self.type_of(each, coverage) for each in _options(node))
            case "intersection_type":
                return self._merged([self.type_of(each, coverage) for each in node.children])
            case "object_type" | "interface_body":
                return self._object(node, coverage)
            case "type_identifier":
                return self._named(node.text, coverage)
            case "generic_type":
                return self._generic(node, coverage)
        return ANY

    def _object(self, node: ScriptNode, coverage: Coverage) -> Type:
        """Convert an object type or an interface's body."""
        fields: dict[str, Field] = {}
        for member in node.children:
            key = key_of(member["name"]) if member.type == "property_signature" else None
            if key is None:
                coverage = "open"
                continue
            type = self.type_of(member.get("type"), coverage)
            if "?" in member.tokens:
                type = self._builder.either([type, NULL])
            fields[key.value] = type, key.span
        return self._builder.record(fields, coverage) if node.children else ANY

    def _named(self, name: str, coverage: Coverage) -> Type:
        """Convert the alias or interface of this name.

        A name that is declared twice may be merged or shadowed, so it gives `ANY`.
        """
        declarations = self._declared.get(name, [])
        if len(declarations) != 1 or declarations[0].type == "type_parameter":
            return ANY
        (declaration,) = declarations
        if declaration.type == "type_alias_declaration":
            return self.type_of(declaration["value"], coverage)
        clauses = [each for each in declaration.children if each.type == "extends_type_clause"]
        parts = [*(base for each in clauses for base in each.children), declaration["body"]]
        return self._merged([self.type_of(part, coverage) for part in parts])

    def _generic(self, node: ScriptNode, coverage: Coverage) -> Type:
        """Convert a generic type, such as `Promise<T>` or `Array<T>`."""
        name, first = node["name"].text, node["type_arguments"].children[0]
        if name in self._declared:
            return self._named(name, coverage)
        if name in ("Promise", "Awaited", "Readonly", "Required"):
            return self.type_of(first, coverage)
        if name == "Partial":
            return self._partial(self.type_of(first, coverage))
        if name in ("Array", "ReadonlyArray"):
            return array(self.type_of(first, coverage))
        return OPEN_OBJECT if name == "Record" else ANY

    def _partial(self, type: Type) -> Type:
        """Return an object type with every field optional, as `Partial<T>` does."""
        if type.kinds != {"object"} or type in self._builder.places.members:
            return ANY
        fields = self._builder.fields_of(type).items()
        changed = {name: (self._builder.either([it, NULL]), span) for name, (it, span) in fields}
        return self._builder.record(changed, type.coverage)

    def _merged(self, parts: list[Type]) -> Type:
        """Return the intersection of some types."""
        if branded := [part for part in parts if part.kinds in ({"string"}, {"number"})]:
            return branded[0]
        objects = [part for part in parts if part.kinds == {"object"}]
        if len(parts) == 1 or not objects:
            return parts[0] if len(parts) == 1 else ANY
        if any(part in self._builder.places.members for part in objects):
            return OPEN_OBJECT
        fields = {n: f for part in objects for n, f in self._builder.fields_of(part).items()}
        coverages = {part.coverage for part in parts}
        is_whole = len(objects) == len(parts) and len(coverages) == 1
        return self._builder.record(fields, coverages.pop() if is_whole else "open")


def _literal(node: ScriptNode) -> Type:
    """Convert a predefined or literal type, such as `string` or `"ok"`."""
    value = node.children[0] if node.children else node
    if text := string_of(value):
        return one_of(text.value)
    return NUMBER if value.type == "number" else _SIMPLE.get(node.text, ANY)


def _options(union: ScriptNode) -> Iterator[ScriptNode]:
    """Yield the members of `a | b | c`, which the grammar nests to the left."""
    pending = [union]
    while pending:
        node = pending.pop()
        if node.type == "union_type":
            pending += reversed(node.children)
        else:
            yield node
