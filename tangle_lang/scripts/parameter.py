"""Collects what a script assumes about its input, from the parameter's type and from its uses."""

from collections.abc import Iterator

from tangle_lang.base.source import Span
from tangle_lang.base.types import ANY, BOOLEAN, NUMBER, Type
from tangle_lang.scripts.inference import TypeInference
from tangle_lang.scripts.records import How, InputPath, InputUse, Places
from tangle_lang.scripts.scopes import Scopes
from tangle_lang.scripts.tree import (
    FUNCTIONS,
    ScriptNode,
    arguments_of,
    call_around,
    callee_taking,
    is_assigned,
    is_truth_tested,
    key_of,
    member_around,
    member_name,
    parameters_of,
    string_of,
)

_MAX_PATH = 12
_MAX_CALLS = 200
_EXCUSES: dict[How, How] = {
    "tested": "tested",
    "converted": "converted",
    "parsed": "converted",
    "changed": "changed",
}
_CONVERTERS = (
    *("JSON.parse", "Number", "parseInt", "parseFloat", "Number.parseInt", "Number.parseFloat"),
    *("BigInt", "String"),
)
_TESTERS = ("Boolean", "Array.isArray")
_LITERALS = {"number": NUMBER, "true": BOOLEAN, "false": BOOLEAN}
_CHOICES = ("||", "&&", "??")
_COMPARISONS = ("==", "===", "!=", "!==")


def input_uses(function: ScriptNode, scopes: Scopes, inference: TypeInference) -> list[InputUse]:
    """List what a script's function declares about its input, and how it uses it."""
    parameter = next(iter(parameters_of(function)), None)
    return _Uses(scopes, inference).of(parameter) if parameter else []


def _declared(type: Type, path: InputPath, span: Span, places: Places) -> Iterator[InputUse]:
    """Yield a use for each part of the input that a declared type describes."""
    options = places.options(type)
    yield InputUse(path, span, "declared", type, any(each.kinds == {"null"} for each in options))
    shapes = [each for each in options if each.kinds & {"object", "array"}]
    if len(path) >= _MAX_PATH:
        return
    if len(shapes) == 1 and shapes[0].item:
        yield from _declared(shapes[0].item, (*path, None), span, places)
    for shape in shapes:
        for name, place in places.fields.get(shape, {}).items():
            if len(shapes) == 1:
                yield from _declared(shape.fields[name], (*path, name), place, places)
            else:  # With several shapes to choose from, no one key is required.
                yield InputUse((*path, name), place, "tested", is_optional=True)


class _Uses:
    """Follows the input through members, destructuring, constants and the script's own functions.

    Such a function may serve values of several shapes, so what it reads proves nothing. It counts
    only where it converts or tests a value.
    """

    def __init__(self, scopes: Scopes, inference: TypeInference) -> None:
        self._scopes = scopes
        self._inference = inference
        self._uses: list[InputUse] = []
        self._pending: list[tuple[ScriptNode, InputPath]] = []
        self._passed: list[tuple[ScriptNode, InputPath]] = []
        """The parameters of other functions, each with the part of the input that it is given."""

    def of(self, parameter: ScriptNode) -> list[InputUse]:
        """List the uses of a parameter, with the tests and conversions in functions it reaches."""
        self._follow_parameter(parameter, ())
        own = len(self._uses)
        for index, (other, path) in enumerate(self._passed):
            if index < _MAX_CALLS:
                self._follow_parameter(other, path)
            else:
                self._uses.append(InputUse(path, other.span, "changed", is_optional=True))
        excuses = [use for use in self._uses[own:] if use.how in _EXCUSES]
        return self._uses[:own] + [use._replace(how=_EXCUSES[use.how]) for use in excuses]

    def _follow_parameter(self, parameter: ScriptNode, path: InputPath) -> None:
        """Record a parameter's annotation, and follow each of its uses."""
        pattern = parameter.get("pattern") or parameter
        if pattern.type == "rest_pattern":
            return
        if parameter.get("value") or parameter.type == "optional_parameter":
            self._tested(path, pattern.span)
        self._declare(parameter.get("type"), path, pattern.span, "declared")
        self._bind(pattern, path)
        for node, at in self._pending:
            self._follow(node, at)
        self._pending.clear()

    def _declare(
        self, annotation: ScriptNode | None, path: InputPath, span: Span, how: How
    ) -> None:
        """Record the uses that a type annotation implies."""
        if annotation:
            type = self._inference.annotations.type_of(annotation, "complete")
            for use in _declared(type, path, span, self._inference.builder.places):
                self._uses.append(use._replace(how=how) if use.how == "declared" else use)

    def _tested(self, path: InputPath, span: Span) -> None:
        """Record that the script allows for a path's absence."""
        self._uses.append(InputUse(path, span, "tested", is_optional=True))

    def _bind(self, pattern: ScriptNode, path: InputPath) -> None:
        """Queue the uses of the names that a pattern binds to a part of the input."""
        if binding := self._scopes.binding(pattern):
            if binding.is_reassigned:
                self._uses.append(InputUse(path, pattern.span, "changed", is_optional=True))
            else:
                self._pending += ((use, path) for use in binding.references)
        elif pattern.type == "object_pattern" and len(path) < _MAX_PATH:
            for entry in pattern.children:
                target = entry.get("value") or entry
                default = target.get("right")
                target = target.get("left") or target
                if key := key_of(entry.get("key") or target):
                    self._uses.append(InputUse((*path, key.value), key.span, "read"))
                    if default:
                        self._tested((*path, key.value), key.span)
                    self._bind(target, (*path, key.value))

    def _follow(self, node: ScriptNode, path: InputPath) -> None:
        """Record how one expression for a part of the input is used."""
        outer = node.outer()
        around = outer.parent
        if node.parent.type == "as_expression":
            self._declare(node.parent.children[-1], path, node.span, "cast")
        if _is_tested(outer):
            self._tested(path, node.span)
        if is_truth_tested(node):
            self._uses.append(InputUse(path, node.span, "branched"))
        if _is_changed(node):
            self._uses.append(InputUse(path, node.span, "changed", is_optional=True))
        elif _is_converted(outer):
            self._uses.append(InputUse(path, node.span, _conversion_of(outer)))
        elif member := member_around(node):
            self._follow_member(member, path)
        elif around.type == "variable_declarator":
            self._declare(around.get("type"), path, around["name"].span, "cast")
            self._bind(around["name"], path)
        elif around.type == "for_in_statement" and "of" in around.tokens:
            self._uses.append(InputUse(path, node.span, "iterated"))
        elif around.type == "spread_element":
            self._uses.append(InputUse(path, node.span, "spread"))
        elif around.type == "binary_expression":
            self._follow_operand(outer, path)
        elif callee := callee_taking(node):
            self._follow_argument(outer, callee, path)

    def _follow_member(self, member: ScriptNode, path: InputPath) -> None:
        """Record a read of a member, and queue that member to be followed."""
        name, call = member_name(member), call_around(member)
        if name and name.value == "hasOwnProperty" and call:
            self._tested_for(arguments_of(call), path)
        elif name and len(path) < _MAX_PATH:
            self._uses.append(InputUse((*path, name.value), name.span, "read"))
            self._pending.append((member, (*path, name.value)))

    def _follow_operand(self, operand: ScriptNode, path: InputPath) -> None:
        """Record a use as the operand of `??`, `||`, `in`, `+` or a strict comparison."""
        operation = operand.parent
        if operation.operator in ("??", "||") and operand.role == "left":
            self._pending.append((operation, path))
        elif operation.operator == "in":
            self._tested_for([operation["left"]], path)
        elif operation.operator in ("+", "===", "!=="):
            other = operation["left" if operand.role == "right" else "right"]
            type = _LITERALS.get(other.type, ANY)
            if operation.operator == "+":
                is_number = self._inference.type_of(other).kinds == {"number"}
                self._uses.append(
                    InputUse(path, operation.span, "added", NUMBER if is_number else type)
                )
            elif type is not ANY:
                self._uses.append(InputUse(path, operation.span, "compared", type))

    def _follow_argument(self, argument: ScriptNode, callee: ScriptNode, path: InputPath) -> None:
        """Queue the parameter that receives an argument, or record an `Object.hasOwn` test."""
        given, function = argument.parent.children, self._scopes.constant(callee)
        if callee.text == "Object.hasOwn":
            self._tested_for(given, path)
        elif function.type in FUNCTIONS:
            for each, parameter in zip(given, parameters_of(function), strict=False):
                if each is argument and (parameter, path) not in self._passed[:_MAX_CALLS]:
                    self._passed.append((parameter, path))

    def _tested_for(self, keys: list[ScriptNode], path: InputPath) -> None:
        """Record that the script tests whether an object has each of some literal keys."""
        for key in filter(None, map(string_of, keys)):
            self._tested((*path, key.value), key.span)


def _is_tested(node: ScriptNode) -> bool:
    """Tell whether the script allows for this value being absent."""
    around = node.parent
    if callee := callee_taking(node):
        has_fallback = callee.text in _CONVERTERS and callee.parent.parent.operator == "||"
        return callee.text in _TESTERS or has_fallback
    if around.type == "binary_expression" and around.operator in _COMPARISONS:
        return any(side.type in ("null", "undefined", "true", "false") for side in around.children)
    if around.type == "binary_expression":
        return around.operator in _CHOICES
    is_chained = node.role == "object" and around.get("optional_chain") is not None
    is_unary = around.type == "unary_expression" and around.operator in ("!", "typeof")
    return is_chained or is_unary or node.role == "condition"


def _is_changed(node: ScriptNode) -> bool:
    """Tell whether the script replaces this value, or gives it keys that cannot be listed."""
    if member := member_around(node):
        return is_assigned(member) and member_name(member) is None
    callee = callee_taking(node)
    is_target = callee is not None and node.outer() is node.outer().parent.children[0]
    return is_assigned(node) or bool(callee and is_target and callee.text == "Object.assign")


def _conversion_of(node: ScriptNode) -> How:
    """Return "parsed" for an argument of `JSON.parse` outside a `try`, else "converted"."""
    callee = callee_taking(node)
    may_fail = any(each.type == "try_statement" for each in node.ancestors())
    return "parsed" if callee and callee.text == "JSON.parse" and not may_fail else "converted"


def _is_converted(node: ScriptNode) -> bool:
    """Tell whether the script treats this value as the text that an expression gives."""
    around = node.parent
    if callee := callee_taking(node):
        return callee.text in _CONVERTERS
    if around.type == "binary_expression" and around.operator in _COMPARISONS:
        return any(side.text[1:-1] in ("true", "false") for side in around.children)
    return around.type == "unary_expression" and around.operator in ("+", "typeof")
