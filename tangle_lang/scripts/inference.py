"""Infers the likely type that a script's values have as JSON, with its annotations believed.

Null also stands for `undefined`, since an expression reads a missing field as it reads null.
"""

from collections.abc import Callable

from tangle_lang.base.types import (
    ANY,
    BOOLEAN,
    NOTHING,
    NULL,
    NUMBER,
    STRING,
    Coverage,
    Type,
    array,
    one_of,
)
from tangle_lang.scripts import builtins
from tangle_lang.scripts.annotations import Annotations
from tangle_lang.scripts.input_flow import Flow
from tangle_lang.scripts.mutation import Changes, changes_to, has_indirect_writes
from tangle_lang.scripts.records import WORDED, Arrived, Parsed
from tangle_lang.scripts.scopes import Binding, Scopes
from tangle_lang.scripts.tree import (
    FUNCTIONS,
    WRAPPERS,
    ScriptNode,
    Tree,
    arguments_of,
    function_around,
    key_of,
    member_name,
    string_of,
)
from tangle_lang.scripts.type_builder import Field, TypeBuilder

_CONSTANTS = {"number": NUMBER, "true": BOOLEAN, "false": BOOLEAN, "null": NULL, "undefined": NULL}


class TypeInference:
    """The likely types of a script's expressions.

    With a `flow`, the values that come from the input have the types that the step passes.
    """

    def __init__(
        self, tree: Tree, scopes: Scopes, entry_point: ScriptNode | None, flow: Flow | None = None
    ) -> None:
        self._flow = flow
        self.builder = TypeBuilder()
        self.annotations = Annotations(tree, self.builder)
        self._scopes = scopes
        self._entry_point = entry_point
        self._changes: dict[Binding, Changes] = {}
        self._has_indirect_writes = has_indirect_writes(tree, scopes)
        self._returns: dict[ScriptNode | None, list[ScriptNode]] = {}
        for statement in tree.all("return_statement"):
            self._returns.setdefault(function_around(statement), []).append(statement)
        self._own_methods = {
            name.text
            for name in tree.all("property_identifier")
            if name.role == "name"
            or (name.role == "key" and name.parent.children[-1].type in FUNCTIONS)
        }
        self._rules: dict[str, Callable[[ScriptNode], Type]] = {
            **dict.fromkeys(("identifier", "shorthand_property_identifier"), self._name),
            **dict.fromkeys(("string", "template_string"), _string),
            **dict.fromkeys(("member_expression", "subscript_expression"), self._member),
            **dict.fromkeys(("binary_expression", "augmented_assignment_expression"), self._binary),
            **dict.fromkeys(("unary_expression", "update_expression"), _unary),
            **dict.fromkeys(
                ("parenthesized_expression", "non_null_expression", "await_expression"), self._inner
            ),
            **dict.fromkeys(("as_expression", "satisfies_expression"), self._cast),
            "assignment_expression": lambda node: self.type_of(node["right"]),
            "ternary_expression": self._choice,
            "object": self._object,
            "array": lambda node: array(self._elements(node.children)),
            "call_expression": self._call,
        }

    def type_of(self, node: ScriptNode) -> Type:
        """Infer the type of an expression, or return `ANY`."""
        if passed := self._passed(node):
            return passed
        rule = self._rules.get(node.type)
        if rule is None:
            return _CONSTANTS.get(node.type, ANY)
        with self.builder.visiting(node) as may_go_on:
            return rule(node) if may_go_on else ANY

    def _passed(self, node: ScriptNode) -> Type | None:
        """Return the type of a value from the input, unless the script may have changed it."""
        found = self._flow and self._flow.type_of(node)
        if not found or isinstance(found, Parsed) or (self._flow and found is self._flow.given):
            return None
        if isinstance(found, Arrived):  # A cast may tell more of it.
            return None if node.type in WRAPPERS else STRING
        return None if self._has_indirect_writes and found.kinds & {"object", "array"} else found

    def _choice(self, node: ScriptNode) -> Type:
        """Infer the type of `a ? b : c`.

        In `KNOWN.includes(x) ? x : y`, the first `x` is one of `KNOWN`.
        """
        test, chosen, other = node["condition"].inner(), node["consequence"], node["alternative"]
        callee = test["function"] if test.type == "call_expression" else test
        name, given = member_name(callee), [each.inner().text for each in arguments_of(test)]
        if name and name.value == "includes" and given == [chosen.inner().text]:
            listed = self._element(self.type_of(callee["object"]))
            if listed.values:
                return self.builder.either([listed, self.type_of(other)])
        return self._either(chosen, other)

    def result_of(self, function: ScriptNode) -> Type:
        """Infer what a function returns.

        Its annotation fills in what its `return`s leave unknown.
        """
        if "*" in function.tokens:
            return ANY
        body = function["body"]
        if body.type == "statement_block":
            statements = self._returns.get(function, [])
            results = [self._inner(each) if each.children else NULL for each in statements]
            results += [] if _always_leaves(body) else [NULL]
        else:  # The grammar reads `=> { a: 1 }` as an object, but it is a block.
            results = [NULL if body.type == "object" else self.type_of(body)]
        declared = self.annotations.type_of(function.get("return_type"), "complete")
        return self.builder.either(self._refined(each, declared) for each in results)

    def _refined(self, inferred: Type, declared: Type) -> Type:
        """Fill the unknown parts of an inferred type from a declared one.

        Nothing checks an annotation, so what the code shows comes first.
        """
        if declared is ANY or inferred is ANY:
            return inferred if declared is ANY else declared
        options = self.builder.places.options(inferred)
        if len(options) > 1:
            return self.builder.either(self._refined(each, declared) for each in options)
        if self._flow and inferred is STRING and declared.kinds == {"string"}:
            return declared
        if inferred.kinds == {"array"} and (item := declared.element()):
            return array(self._refined(inferred.element() or ANY, item))
        if inferred.kinds != {"object"} or "object" not in declared.kinds:
            return inferred
        is_open = inferred.coverage != "complete"
        fields = self.builder.fields_of(declared) if is_open else {}
        for name, (type, span) in self.builder.fields_of(inferred).items():
            fields[name] = self._refined(type, declared.fields.get(name, ANY)), span
        return self.builder.record(fields, declared.coverage if is_open else "complete")

    def _inner(self, node: ScriptNode) -> Type:
        """Infer the type of a node's first child."""
        return self.type_of(node.children[0])

    def _either(self, *nodes: ScriptNode) -> Type:
        """Return the union of the types of some expressions."""
        return self.builder.either(map(self.type_of, nodes))

    def _cast(self, node: ScriptNode) -> Type:
        """Infer the type of an `as` or `satisfies`.

        The cast's fields count as partial, since data from outside often has more.
        """
        declared = self.annotations.type_of(node.children[-1], "partial")
        return self._refined(self._inner(node), declared)

    def _binary(self, node: ScriptNode) -> Type:
        """Infer the type of a binary operation."""
        operator = node.operator
        if operator in builtins.OPERATORS:
            return builtins.OPERATORS[operator]
        right, left = self.type_of(node["right"]), self.type_of(node["left"])
        if operator not in ("+", "+="):
            return self.builder.either([left, right])
        if {"string"} in (left.kinds, right.kinds):
            is_worded = any(each is WORDED or _has_words(each) for each in (left, right))
            return WORDED if is_worded else STRING
        sides = {left.kinds, right.kinds}
        if self._flow and len(sides) == 2:  # The input's text is known, so `stored + 1` is a sum.
            sides.discard(ANY.kinds)
        return NUMBER if sides == {NUMBER.kinds} else Type(["string", "number"])

    def _object(self, node: ScriptNode) -> Type:
        """Infer the type of an object literal."""
        fields: dict[str, Field] = {}
        coverage: Coverage = "complete"
        for entry in node.children:
            key = key_of(entry.get("key") or entry.get("name") or entry)
            if key and key.value in ("toJSON", "__proto__", "then"):
                return ANY
            if key:
                fields[key.value] = self.type_of(entry.get("value") or entry), key.span
                continue
            spread = self._inner(entry) if entry.type == "spread_element" else ANY
            if not self._spread_into(fields, spread):
                coverage = "open"
        return self.builder.record(fields, coverage)

    def _spread_into(self, fields: dict[str, Field], spread: Type) -> bool:
        """Add the fields of a spread value, and tell whether those are all that it has."""
        is_known = spread.coverage == "complete" and not spread.kinds & {"array", "string"}
        if not is_known:
            fields.update({name: (ANY, span) for name, (_, span) in fields.items()})
        is_certain = len(self.builder.places.options(spread)) == 1
        for name, (type, span) in self.builder.fields_of(spread).items():
            kept = [fields[name][0]] if name in fields and not is_certain else []
            fields[name] = self.builder.either([*kept, type]), span
        return is_known

    def _elements(self, nodes: list[ScriptNode]) -> Type:
        """Return the union of the types of an array's elements, spreads included."""
        types = [
            self._element(self._inner(each))
            if each.type == "spread_element"
            else self.type_of(each)
            for each in nodes
        ]
        return self.builder.either(types) if types else ANY

    def _element(self, type: Type) -> Type:
        """Return the element type of an array type, or `ANY` for any other type."""
        return (type.element() or ANY) if type.kinds == {"array"} else ANY

    def _member(self, node: ScriptNode) -> Type:
        """Infer the type of `a.b` or `a[b]`."""
        owner, name = self.type_of(node["object"]), member_name(node)
        if name and name.value == "length" and not self._is_parameter(node["object"]):
            return self.builder.field(owner, "length") if owner.kinds == {"object"} else NUMBER
        if name and owner.kinds <= {"object", "null"} and name.value in owner.fields:
            return self.builder.field(owner, name.value)
        return ANY

    def _is_parameter(self, node: ScriptNode) -> bool:
        """Tell whether a name refers to a function parameter."""
        binding = self._scopes.binding(node)
        return binding is not None and binding.kind == "parameter"

    def _call(self, node: ScriptNode) -> Type:
        """Infer the type of a call's result."""
        callee, given = self._scopes.constant(node["function"]), arguments_of(node)
        if callee.type in FUNCTIONS:
            return self.result_of(callee)
        root = callee.get("object") or callee
        if self._scopes.is_global(root, root.text):
            if callee.text in ("Promise.resolve", "Object.freeze", "Promise.all") and given:
                return self.type_of(given[0])
            return builtins.FUNCTIONS.get(callee.text, ANY)
        name = member_name(callee)
        if name is None or name.value in self._own_methods:
            return ANY
        if name.value == "toFixed" and given and given[0].text in ("1", "2", "3", "4"):
            return Type(["string"], examples=(f"{12.5:.{given[0].text}f}",))
        return builtins.METHODS.get(name.value) or self._array_method(name.value, root, given)

    def _array_method(self, name: str, owner: ScriptNode, given: list[ScriptNode]) -> Type:
        """Infer the result of `map`, or of a method that keeps an array's elements."""
        if name == "map" and given:
            callback = self._scopes.constant(given[0])
            return array(self.result_of(callback) if callback.type in FUNCTIONS else ANY)
        if name not in builtins.SAME_ELEMENTS:
            return ANY
        type = self.type_of(owner)
        if type.kinds == {"array"}:
            return type
        return ANY if name == "slice" else array()

    def _name(self, node: ScriptNode) -> Type:
        """Infer the type of a name, if it is a declared variable."""
        binding = self._scopes.binding(node)
        if binding is None or binding.name.parent.type != "variable_declarator":
            return ANY
        with self.builder.visiting(binding, len(binding.references)) as may_go_on:
            return self._variable(binding) if may_go_on else ANY

    def _variable(self, binding: Binding) -> Type:
        """Return the union of all that a variable is ever given, in whatever order."""
        if binding not in self._changes:
            self._changes[binding] = changes_to(binding, self._entry_point)
        changes, declarator = self._changes[binding], binding.name.parent
        if binding.kind == "var" and binding.is_reassigned:  # It may be declared twice.
            return ANY
        value = declarator.get("value")
        first = self.type_of(value) if value else NULL
        if value and value.type == "array" and not value.children and changes.pushes:
            first = array(NOTHING)
        type = self.builder.either(
            [first, *(self._assigned(each, first) for each in changes.assignments)]
        )
        if changes.escapes and self._has_indirect_writes:
            type = self.builder.opened(type)
        options = self.builder.places.options(type)
        type = self.builder.either(self._changed(each, changes) for each in options)
        return self._refined(type, self.annotations.type_of(declarator.get("type"), "partial"))

    def _assigned(self, assignment: ScriptNode, before: Type) -> Type:
        """Infer the type that an assignment or `delete` leaves in its target."""
        if assignment.operator == "+=":
            if before.kinds == {"string"}:
                return STRING
            is_sum = before.kinds == self.type_of(assignment["right"]).kinds == {"number"}
            return NUMBER if is_sum else Type(["string", "number"])
        return NULL if assignment.operator == "delete" else self.type_of(assignment)

    def _changed(self, type: Type, changes: Changes) -> Type:
        """Apply a variable's pushes and field writes to its type."""
        if type.kinds == {"array"} and changes.pushes:
            return array(self.builder.either([self._element(type), self._elements(changes.pushes)]))
        if type.kinds != {"object"} or not (changes.writes or changes.loose_fields):
            return type
        fields = self.builder.fields_of(type)
        for name, assignment in changes.writes:
            before, span = fields.get(name.value, (type.field(name.value) or NOTHING, name.span))
            fields[name.value] = (
                self.builder.either([before, self._assigned(assignment, before)]),
                span,
            )
        for loose in changes.loose_fields & fields.keys() if self._has_indirect_writes else ():
            fields[loose] = self.builder.opened(fields[loose][0]), fields[loose][1]
        return self.builder.record(fields, type.coverage)


def _has_words(text: Type) -> bool:
    """Tell whether a type is of known strings, none of which could be part of a number."""
    return bool(text.values) and all(each.strip("0123456789.-+e \n") for each in text.values or ())


def _string(node: ScriptNode) -> Type:
    """Return the type of a string literal: its exact text, if that is known."""
    text = string_of(node)
    return one_of(text.value) if text else STRING


def _unary(node: ScriptNode) -> Type:
    """Return the type of a unary operation."""
    return builtins.OPERATORS.get(node.operator, NUMBER if node.operator == "+" else NULL)


def _has_no_way_out(switch: ScriptNode) -> bool:
    """Tell whether every value enters a `switch` and runs on to the end of its last case."""
    cases = switch["body"].children
    has_default = any(case.type == "switch_default" for case in cases)
    return has_default and bool(cases[-1].get("body")) and "break" not in switch.text


def _always_leaves(block: ScriptNode) -> bool:
    """Tell whether every way through a block ends in a `return` or a `throw`."""
    pending = [block]
    while pending:
        node = pending.pop()
        if node.type in ("statement_block", "else_clause", "catch_clause") and node.children:
            pending.append(node.children[-1])
        elif node.type == "if_statement" and node.get("alternative"):
            pending += node.children[1:]
        elif node.type == "switch_statement" and _has_no_way_out(node):
            pending.append(node["body"].children[-1].children[-1])
        elif node.type == "try_statement":
            pending += (part for part in node.children if part.role != "finalizer")
        elif node.type not in ("return_statement", "throw_statement"):
            return False
    return True
