"""Parses TypeScript with tree-sitter into a small tree whose positions count characters."""

from collections.abc import Iterator, Sequence
from functools import cache

import tree_sitter
import tree_sitter_typescript

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Span
from tangle_lang.scripts.grammar_gaps import respelled
from tangle_lang.scripts.records import SourceText

HOLE = "\u02ad"
"""Stands for each character of a `${…}`. It is a letter, so it is legal in code and in text."""

FUNCTIONS = frozenset(
    {
        *("function_declaration", "function_expression", "arrow_function", "method_definition"),
        *("generator_function_declaration", "generator_function"),
    }
)
LOOPS = ("for_statement", "for_in_statement", "while_statement", "do_statement")
CASTS = frozenset({"as_expression", "satisfies_expression"})
WRAPPERS = CASTS | {"parenthesized_expression", "non_null_expression"}
"""These leave the value inside them as it is."""

_ERASED = frozenset(
    {
        *("type_annotation", "type_arguments", "type_parameters", "type_alias_declaration"),
        *("interface_declaration", "ambient_declaration", "implements_clause", "index_signature"),
        *("function_signature", "method_signature", "abstract_method_signature"),
        *("asserts_annotation", "type_predicate_annotation"),
    }
)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", **{char: char for char in "\\'\"`/$"}}
_SURROGATE_OR_NUL = lazy_pattern("[\0\ud800-\udfff]")


class ScriptNode:
    """A named node of the syntax tree. Comments are left out, and keywords are in `tokens`."""

    __slots__ = (
        "children",
        "code",
        "depth",
        "is_erased",
        "parent",
        "role",
        "span",
        "tokens",
        "type",
    )

    def __init__(
        self, type: str, span: Span, code: str, parent: "ScriptNode | None", role: str | None
    ) -> None:
        self.type = type
        self.span = span
        self.code = code
        self.parent: ScriptNode = parent or self
        """The root is its own parent."""
        self.role = role
        """The grammar's name for this part of the parent, such as `left` or `body`."""
        self.children: list[ScriptNode] = []
        self.tokens: dict[str, Span] = {}
        self.depth: int = parent.depth + 1 if parent else 0
        self.is_erased: bool = parent is not None and (
            parent.is_erased or type in _ERASED or (parent.type in CASTS and bool(parent.children))
        )
        """Whether type stripping removes it."""

    @property
    def text(self) -> str:
        """Return the node's source code."""
        return self.code[self.span[0] : self.span[1]]

    @property
    def operator(self) -> str:
        """Return the node's first keyword or punctuation, such as its operator."""
        return next(iter(self.tokens), "")

    def get(self, role: str) -> "ScriptNode | None":
        """Return the child with a role, such as `left` or `body`, or None."""
        return next((child for child in self.children if child.role == role), None)

    def __getitem__(self, role: str) -> "ScriptNode":
        """Return the child with a role that the grammar requires."""
        return next(child for child in self.children if child.role == role)

    def ancestors(self) -> Iterator["ScriptNode"]:
        """Yield the node's parents, from the nearest to the root."""
        node = self
        while node.depth:
            node = node.parent
            yield node

    def inner(self) -> "ScriptNode":
        """Return the expression without the parentheses and casts around it."""
        node = self
        while node.type in WRAPPERS:
            node = node.children[0]
        return node

    def outer(self) -> "ScriptNode":
        """Return the expression with the parentheses and casts around it."""
        node = self
        while node.parent.type in WRAPPERS:
            node = node.parent
        return node


class Tree:
    """One parse of a script. `nodes` lists every node in the order of the text."""

    def __init__(self, code: str) -> None:
        self.code = code
        self._parse(code)
        if self.raw.has_error and (bridged := respelled(code)) != code:
            self._parse(bridged)
        self._offsets = _character_offsets(self.data)
        self.root = ScriptNode("program", (0, len(code)), code, None, None)
        self.nodes = [self.root]
        self.comments: list[Span] = []
        self.stray_commas: list[Span] = []
        """Those with no value before them, which the grammar allows and only an array does."""
        self._previous = ""
        self._by_type: dict[str, list[ScriptNode]] = {}
        self._convert()

    def all(self, *types: str) -> list[ScriptNode]:
        """List the nodes of these types."""
        return [node for type in types for node in self._by_type.get(type, ())]

    def span_of(self, raw: tree_sitter.Node) -> Span:
        """Return the span of a tree-sitter node, in characters."""
        return self._offsets[raw.start_byte], self._offsets[raw.end_byte]

    def offset_of(self, byte: int) -> int:
        """Convert an offset in UTF-8 bytes to one in characters."""
        return self._offsets[min(byte, len(self.data))]

    def _parse(self, code: str) -> None:
        """Parse code with tree-sitter, replacing NULs and surrogates first."""
        is_plain = code.isascii() and "\0" not in code
        self.data = (code if is_plain else _SURROGATE_OR_NUL.sub("\ufffd", code)).encode()
        self.raw = new_parser().parse(self.data).root_node

    def _convert(self) -> None:
        """Copy tree-sitter's tree into `ScriptNode`s.

        This uses a cursor, since a script may nest deeper than Python recurses.
        """
        cursor, parent = self.raw.walk(), self.root
        if not cursor.goto_first_child():
            return
        while raw := cursor.node:
            node = self._add(raw, parent, cursor.field_name)
            if node and cursor.goto_first_child():
                parent = node
                continue
            while not cursor.goto_next_sibling():
                if not cursor.goto_parent():
                    return
                parent = parent.parent

    def _add(
        self, raw: tree_sitter.Node, parent: ScriptNode, role: str | None
    ) -> ScriptNode | None:
        """Add a tree-sitter node as a child, a token or a comment, and return it if a child."""
        type, span = raw.type, self.span_of(raw)
        if type == "comment":
            self.comments.append(span)
            return None
        previous, self._previous = self._previous, type
        if not raw.is_named:
            parent.tokens.setdefault(type, span)
            if type == "," and previous in (",", "(", "{") and not parent.type.startswith("array"):
                self.stray_commas.append(span)
            return None
        node = ScriptNode(type, span, self.code, parent, role)
        parent.children.append(node)
        self.nodes.append(node)
        self._by_type.setdefault(type, []).append(node)
        return node


def new_parser() -> tree_sitter.Parser:
    """Create a tree-sitter parser for TypeScript."""
    return tree_sitter.Parser(_language())


@cache
def _language() -> tree_sitter.Language:
    """Load tree-sitter's TypeScript grammar."""
    return tree_sitter.Language(tree_sitter_typescript.language_typescript())


def _character_offsets(data: bytes) -> Sequence[int]:
    """Return the offset in characters of each offset in UTF-8 bytes."""
    if data.isascii():
        return range(len(data) + 1)
    offsets = [0]
    for byte in data:
        offsets.append(offsets[-1] + (byte & 0xC0 != 0x80))
    return offsets


def string_of(node: ScriptNode) -> SourceText | None:
    """Return a string literal's value, unless part of it is known only when the script runs."""
    if node.type not in ("string", "template_string") or HOLE in node.text:
        return None
    pieces = []
    for part in node.children:
        if part.type == "string_fragment":
            pieces.append(part.text)
        elif part.type == "escape_sequence" and part.text[1:] in _ESCAPES:
            pieces.append(_ESCAPES[part.text[1:]])
        else:
            return None
    return SourceText("".join(pieces), (node.span[0] + 1, node.span[1] - 1))


def key_of(node: ScriptNode) -> SourceText | None:
    """Return the name that a property, or a name in an import or export, spells out."""
    if node.type == "computed_property_name":
        return string_of(node.children[0])
    if node.type.endswith(("identifier", "identifier_pattern")) or node.text.isdigit():
        return None if HOLE in node.text else SourceText(node.text, node.span)
    return string_of(node)


def member_name(node: ScriptNode) -> SourceText | None:
    """Return the `b` of `a.b` or `a["b"]`."""
    if node.type == "member_expression":
        return key_of(node["property"])
    return string_of(node["index"]) if node.type == "subscript_expression" else None


def member_around(node: ScriptNode) -> ScriptNode | None:
    """Return the `a.b` or `a[b]` in which this expression is the `a`."""
    outer = node.outer()
    return outer.parent if outer.role == "object" else None


def call_around(node: ScriptNode) -> ScriptNode | None:
    """Return the call in which this expression is the function."""
    outer = node.outer()
    return outer.parent if outer.role == "function" else None


def arguments_of(call: ScriptNode) -> list[ScriptNode]:
    """List the argument nodes of a call."""
    given = call.get("arguments")
    return given.children if given and given.type == "arguments" else []


def without_set(node: ScriptNode) -> ScriptNode:
    """Return the `list` of `new Set(list)`, or else the node itself."""
    is_a_set = node.type == "new_expression" and node["constructor"].text == "Set"
    return next(iter(arguments_of(node)), node) if is_a_set else node


def callee_taking(node: ScriptNode) -> ScriptNode | None:
    """Return the function that this expression is an argument of."""
    around = node.outer().parent
    return around.parent.children[0].inner() if around.type == "arguments" else None


def is_assigned(node: ScriptNode) -> bool:
    """Tell whether a name or a member is written to, by any operator or pattern."""
    outer = node.outer()
    around = outer.parent.type
    if outer.role == "left":
        return around != "binary_expression"
    return (
        around in ("update_expression", "array_pattern", "rest_pattern", "object_pattern")
        or (around == "pair_pattern" and outer.role == "value")
        or (around == "unary_expression" and outer.parent.operator == "delete")
    )


def is_truth_tested(node: ScriptNode) -> bool:
    """Tell whether all that is asked of an expression is whether it is truthy."""
    node = node.outer()
    while node.parent.type == "binary_expression" and node.parent.operator in ("&&", "||"):
        if (node.parent.operator, node.role) == ("&&", "left"):
            return True
        node = node.parent.outer()
    around = node.parent
    if callee := callee_taking(node):
        return callee.text == "Boolean"
    if (around.type, node.role) == ("arrow_function", "body") and (callee := callee_taking(around)):
        return callee.text.endswith((".filter", ".find", ".some", ".every"))
    return node.role == "condition" or (around.type, around.operator) == ("unary_expression", "!")


def function_around(node: ScriptNode) -> ScriptNode | None:
    """Return the function whose parameters or body hold this node."""
    child = node
    for around in node.ancestors():
        if around.type in FUNCTIONS and child.role != "name":
            return around
        child = around
    return None


def parameters_of(function: ScriptNode) -> list[ScriptNode]:
    """List the parameter nodes of a function, without `this`."""
    if only := function.get("parameter"):
        return [only]
    return [each for each in function["parameters"].children if each.children[0].type != "this"]
