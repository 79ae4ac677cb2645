"""Collects what a script assumes about its input, from the parameter's type and from its uses."""

from collections.abc import Iterator

from tangle_lang.base.source import Span
from tangle_lang.base.types import Type
from tangle_lang.scripts.inference import Inference
from tangle_lang.scripts.records import InputPath, InputUse, Places
from tangle_lang.scripts.scopes import Scopes
from tangle_lang.scripts.tree import (
    Node,
    callee_taking,
    is_assigned,
    key_of,
    member_around,
    member_name,
    parameters_of,
    string_of,
)

_MAX_PATH = 12
_CONVERTERS = (
    *("JSON.parse", "Number", "parseInt", "parseFloat", "Number.parseInt", "Number.parseFloat"),
    "BigInt",
)
_TESTS = ("||", "&&", "??", "==", "===", "!=", "!==")


def input_uses(function: Node, scopes: Scopes, inference: Inference) -> Iterator[InputUse]:
    parameter = next(iter(parameters_of(function)), None)
    pattern = parameter and (parameter.get("pattern") or parameter)
    if not parameter or not pattern or pattern.type == "rest_pattern":
        return
    if parameter.get("value") or parameter.type == "optional_parameter":
        yield InputUse((), pattern.span, "read", is_optional=True)
    if annotation := parameter.get("type"):
        declared = inference.annotations.type_of(annotation, "complete")
        yield from _declared(declared, (), pattern.span, inference.builder.places)
    yield from _Reads(scopes).of(pattern)


def _declared(type: Type, path: InputPath, span: Span, places: Places) -> Iterator[InputUse]:
    options = places.options(type)
    yield InputUse(path, span, "declared", type, any(each.kinds == {"null"} for each in options))
    # With several shapes to choose from, no one key is required.
    shapes = [each for each in options if each.kinds & {"object", "array"}]
    if len(shapes) != 1 or len(path) >= _MAX_PATH:
        return
    if shapes[0].item:
        yield from _declared(shapes[0].item, (*path, None), span, places)
    for name, place in places.fields.get(shapes[0], {}).items():
        yield from _declared(shapes[0].fields[name], (*path, name), place, places)


class _Reads:
    """Follows the input through members, destructuring and constants."""

    def __init__(self, scopes: Scopes) -> None:
        self._scopes = scopes
        self._uses: list[InputUse] = []
        self._pending: list[tuple[Node, InputPath]] = []

    def of(self, pattern: Node) -> list[InputUse]:
        self._bind(pattern, ())
        for node, path in self._pending:
            self._follow(node, path)
        return self._uses

    def _bind(self, pattern: Node, path: InputPath) -> None:
        if binding := self._scopes.binding(pattern):
            if binding.is_reassigned:
                self._uses.append(InputUse(path, pattern.span, "converted", is_optional=True))
            else:
                self._pending += ((use, path) for use in binding.references)
        elif pattern.type == "object_pattern" and len(path) < _MAX_PATH:
            for entry in pattern.children:
                target = entry.get("value") or entry
                default = target.get("right")
                target = target.get("left") or target
                if key := key_of(entry.get("key") or target):
                    inner = (*path, key.value)
                    self._uses.append(InputUse(inner, key.span, "read", is_optional=bool(default)))
                    self._bind(target, inner)

    def _follow(self, node: Node, path: InputPath) -> None:
        outer, member = node.outer(), member_around(node)
        around = outer.parent
        if _is_tested(outer) or is_assigned(node):
            self._uses.append(InputUse(path, node.span, "read", is_optional=True))
        if _is_converted(outer) or is_assigned(node):
            self._uses.append(InputUse(path, node.span, "converted"))
        elif member and (name := member_name(member)) and len(path) < _MAX_PATH:
            self._uses.append(InputUse((*path, name.value), name.span, "read"))
            self._pending.append((member, (*path, name.value)))
        elif around.type == "variable_declarator":
            self._bind(around["name"], path)
        elif around.type == "for_in_statement" and "of" in around.tokens:
            self._uses.append(InputUse(path, node.span, "iterated"))
        elif around.type == "binary_expression":
            self._follow_operand(outer, path)

    def _follow_operand(self, operand: Node, path: InputPath) -> None:
        operation = operand.parent
        if operation.operator in ("??", "||") and operand.role == "left":
            self._pending.append((operation, path))
        elif operation.operator == "in" and (key := string_of(operation["left"])):
            self._uses.append(InputUse((*path, key.value), key.span, "read", is_optional=True))


def _is_tested(node: Node) -> bool:
    """Whether the script allows for this value being absent."""
    around = node.parent
    if around.type == "binary_expression":
        return around.operator in _TESTS[:3] or (around.operator in _TESTS and _is_nullish(around))
    is_chained = node.role == "object" and around.get("optional_chain") is not None
    is_unary = around.type == "unary_expression" and around.operator in ("!", "typeof")
    return is_chained or is_unary or node.role == "condition"


def _is_nullish(comparison: Node) -> bool:
    return any(side.type in ("null", "undefined") for side in comparison.children)


def _is_converted(node: Node) -> bool:
    """Whether the script treats this value as the text that an expression gives."""
    around = node.parent
    if callee := callee_taking(node):
        return callee.text in _CONVERTERS
    if around.type == "binary_expression" and around.operator in _TESTS[3:]:
        return any(side.text[1:-1] in ("true", "false") for side in around.children)
    return around.type == "unary_expression" and around.operator in ("+", "typeof")
