"""Renames a field of a script's result within the script, where that cannot change its meaning."""

from collections.abc import Iterator, Sequence

from tangle_lang.base.source import Span
from tangle_lang.diagnostics.findings import Edit
from tangle_lang.scripts.modules import Module
from tangle_lang.scripts.records import SourceText
from tangle_lang.scripts.tree import (
    ScriptNode,
    Tree,
    call_around,
    function_around,
    key_of,
    member_around,
    member_name,
)
from tangle_lang.typescript.modules import ScriptModule

_MOST_STEPS = 500
_HARMLESS = ("length", "push", "unshift")
"""The members of a list that hand out none of its elements."""


class UnfollowedError(Exception):
    """The field is used at `span` in a way that a rename could break."""

    def __init__(self, span: Span) -> None:
        super().__init__(span)
        self.span = span


def rename_field(script: ScriptModule, keys: Sequence[Span], name: str) -> list[Edit]:
    """Rename the keys of object literals, with their reads and the result's declared type."""
    old = script.code[keys[0][0] : keys[0][1]]
    follower = _Follower(script, old)
    entries = {key.span: each for each in _entries(script.tree) if (key := _key(each))}
    edits = set()
    for span in keys:
        if not (entry := entries.get(span)):  # Only a type has it, so it comes from elsewhere.
            raise UnfollowedError(span)
        edits.add(Edit(span, name if entry.type == "pair" else f"{name}: {old}"))
        edits.update(Edit(read, name) for read in follower.reads(entry.parent, 0))
    return sorted({*edits, *(Edit(span, name) for span in follower.signatures())})


def _entries(tree: Tree) -> list[ScriptNode]:
    """Return every property of the object literals in a script."""
    return tree.all("pair", "shorthand_property_identifier")


def _key(entry: ScriptNode) -> SourceText | None:
    """Return the key of an object's entry."""
    return key_of(entry.get("key") or entry.get("name") or entry)


class _Follower:
    """A walk that follows an object from its literal to the entry point's `return`."""

    def __init__(self, script: ScriptModule, field: str) -> None:
        self._tree = script.tree
        self._field = field
        self._scopes = script.scopes
        self._entry = Module(script.tree, script.scopes).entry_point()
        self._annotations = [self._entry.get("return_type")] if self._entry else []
        self._steps = 0

    def reads(self, node: ScriptNode, depth: int) -> Iterator[Span]:
        """Yield the field's reads, from a value that holds the object `depth` levels down."""
        self._steps += 1
        value = node.outer()
        around = value.parent
        if self._steps > _MOST_STEPS:
            raise UnfollowedError(node.span)
        if member := member_around(value):
            yield from self._member(member, depth)
        elif around.type == "variable_declarator":
            self._annotations.append(around.get("type"))
            yield from self._variable(around["name"], depth)
        elif around.type == "return_statement" or value.role == "body":
            yield from self._returned(function_around(value), value, depth)
        elif step := self._next(value):
            yield from self.reads(step[0], depth + step[1])
        elif target := _list_pushed_to(value):
            yield from self._variable(target, depth + 1)
        else:
            raise UnfollowedError(node.span)

    def signatures(self) -> Iterator[Span]:
        """Yield the field in the annotations that were met, and in the types that they name."""
        declared = self._tree.all("interface_declaration", "type_alias_declaration")
        types = list(filter(None, self._annotations))
        for each in types:
            inside = [node for node in self._tree.nodes if each in node.ancestors()]
            names = {node.text for node in inside if node.type == "type_identifier"}
            types += (one for one in declared if one["name"].text in names and one not in types)
            keys = (_key(node) for node in inside if node.type == "property_signature")
            yield from (key.span for key in keys if key and key.value == self._field)

    def _next(self, value: ScriptNode) -> tuple[ScriptNode, int] | None:
        """Return the expression that takes a value in, and how many levels it adds."""
        around = value.parent
        if value.type == "shorthand_property_identifier" or around.type == "array":
            return around, 1
        if around.type == "pair":
            return around.parent, 1
        if around.type == "spread_element" and around.parent.type != "arguments":
            return around.parent, 0
        is_choice = around.type == "ternary_expression" and value.role != "condition"
        return (around, 0) if is_choice or around.type == "await_expression" else None

    def _member(self, member: ScriptNode, depth: int) -> Iterator[Span]:
        """Yield a member access if it reads the field, or raise if it could leak the object."""
        name = member_name(member)
        if not name or (name.value not in _HARMLESS if depth else call_around(member)):
            raise UnfollowedError(member.span)
        if not depth and name.value == self._field:
            yield name.span

    def _variable(self, name: ScriptNode, depth: int) -> Iterator[Span]:
        """Yield the field's reads through each use of a variable."""
        binding = self._scopes.binding(name)
        if not binding or not binding.value:
            raise UnfollowedError(name.span)
        for use in binding.references:
            yield from self.reads(use, depth)

    def _returned(
        self, function: ScriptNode | None, value: ScriptNode, depth: int
    ) -> Iterator[Span]:
        """Yield the field's reads through each call of a function that returns the object."""
        if not function:
            raise UnfollowedError(value.span)
        if function is self._entry:
            return
        self._annotations.append(function.get("return_type"))
        around = function.outer().parent
        callee = around.parent.get("function") if around.type == "arguments" else None
        if callee and (method := member_name(callee)) and method.value == "map":
            yield from self.reads(around.parent, depth + 1)
            return
        holder = around if around.type == "variable_declarator" else function
        name = holder.get("name")
        if not name or not self._scopes.binding(name):
            raise UnfollowedError(value.span)
        for use in self._scopes.references(name):
            if not (call := call_around(use)):
                raise UnfollowedError(use.span)
            yield from self.reads(call, depth)


def _list_pushed_to(value: ScriptNode) -> ScriptNode | None:
    """Return the array that a value is passed to with `push` or `unshift`, or None."""
    callee = value.parent.parent.get("function") if value.parent.type == "arguments" else None
    method = callee and member_name(callee)
    return callee["object"] if callee and method and method.value in ("push", "unshift") else None
