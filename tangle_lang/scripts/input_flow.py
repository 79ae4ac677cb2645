"""Follows the types of a step's `input` through its script.

It knows only the values that come from the input: through members, destructuring, constants,
`JSON.parse`, loops, list methods and the script's own functions. Of any other it says None.
"""

from collections.abc import Callable

from tangle_lang.base.types import ANY, STRING, Type
from tangle_lang.scripts import builtins
from tangle_lang.scripts.records import Arrived, Parsed, Recased
from tangle_lang.scripts.scopes import Binding, Scopes
from tangle_lang.scripts.tree import (
    FUNCTIONS,
    ScriptNode,
    Tree,
    arguments_of,
    call_around,
    is_assigned,
    key_of,
    member_around,
    member_name,
    parameters_of,
)

_MAX_DEPTH = 40
_ELEMENT_PARAMETERS = {
    **dict.fromkeys(("map", "flatMap", "filter", "forEach", "some", "every"), (0,)),
    **dict.fromkeys(("find", "findLast", "findIndex"), (0,)),
    **dict.fromkeys(("sort", "toSorted"), (0, 1)),
    "reduce": (1,),
}
"""The methods of a list, each with the parameters of its callback that get an element."""
_ONE_ELEMENT = ("find", "findLast", "at", "pop", "shift")
_ADDING = ("push", "unshift", "splice", "fill")
_PART_OF_TEXT = ("slice", "substring", "replace", "replaceAll")


class Flow:
    """The types of the values that come from a script's input.

    With `infer`, it also follows the objects, lists and choices of words that a script makes.
    """

    def __init__(
        self,
        tree: Tree,
        scopes: Scopes,
        entry_point: ScriptNode | None,
        given: Type,
        infer: Callable[[ScriptNode], Type] | None = None,
    ) -> None:
        self._infer = infer
        self._scopes = scopes
        self._entry_point = entry_point
        self.given = given
        self._types: dict[ScriptNode, Type | None] = {}
        self._depth = 0
        members = tree.all("member_expression", "subscript_expression")
        names = (member_name(each) for each in members if is_assigned(each))
        self._written = {each.value for each in names if each}
        """The names of the fields that the script sets, on any object."""
        computed = (each for each in members if is_assigned(each) and not member_name(each))
        self._merges = "Object.assign" in tree.code or "defineProperty" in tree.code
        self._merges |= not all(self._is_a_table(each["object"]) for each in computed)

    def _is_a_table(self, owner: ScriptNode) -> bool:
        """Tell whether an object that gains computed keys is no part of another value."""
        binding = self._scopes.binding(owner.inner())
        made = binding.value.inner() if binding and binding.value else None
        if made and made.type == "binary_expression":  # as in `(await state.get("k")) ?? {}`
            made = made["left"].inner()
        return bool(made and made.type in ("object", "array", "await_expression"))

    def type_of(self, written: ScriptNode) -> Type | None:
        """Return the type of an expression that comes from the input, or None if it is unknown."""
        node = written.inner()
        if node not in self._types and self._depth < _MAX_DEPTH:
            self._types[node] = None  # It may be defined by itself.
            self._depth += 1
            found = self._type_of(node) or self._made(node)
            self._types[node] = None if found is ANY else found
            self._depth -= 1
        return self._types.get(node)

    def may_lack(self, name: str) -> bool:
        """Tell whether a field is as the input has it, since the script sets none of that name."""
        return name not in self._written and not self._merges

    def field(self, owner: Type | None, name: str) -> Type | None:
        """Return the type of a field, or None if it is unknown or the script may set it."""
        if not owner or not self.may_lack(name):
            return None
        if isinstance(owner, Parsed):
            return Parsed(owner.keys, (*owner.path, name))
        return owner.fields.get(name)

    def _type_of(self, node: ScriptNode) -> Type | None:
        """Work out an expression's type by its kind, without the cache."""
        match node.type:
            case "identifier" | "shorthand_property_identifier":
                binding = self._scopes.binding(node)
                return self._held(binding) if binding and not _gains_entries(binding) else None
            case "member_expression" | "subscript_expression":
                owner, name = self.type_of(node["object"]), member_name(node)
                return self.field(owner, name.value) if name else _element(owner)
            case "call_expression":
                return self._call(node)
            case "binary_expression" if node.operator in ("??", "||") and _is_empty(node["right"]):
                return self.type_of(node["left"])
            case "array" if [each.type for each in node.children] == ["spread_element"]:
                spread = self.type_of(node.children[0].children[0])
                return spread if _element(spread) else None
        return None

    def _made(self, node: ScriptNode) -> Type | None:
        """Infer a value that the script makes. A lone constant may be a switch, and is left out."""
        binding = self._scopes.binding(node)
        is_variable = binding is not None and binding.is_reassigned
        is_made = node.type in ("object", "array", "call_expression", "ternary_expression")
        if not self._infer or not (is_made or is_variable):
            return None
        found = self._infer(node)
        is_choice = found.kinds == {"string"} and len(found.values or ()) > 1
        is_structure = is_made and found.kinds in ({"object"}, {"array"})
        return found if is_choice or is_structure else None

    def _held(self, binding: Binding) -> Type | None:
        """Return a variable's type, also if it starts empty and is then given one structure."""
        if not binding.is_reassigned:
            return self._bound(binding.name)
        assignments = [each.outer().parent for each in binding.references if is_assigned(each)]
        filled = [each for each in assignments if not _is_emptied(each)]
        declarator = binding.name.parent
        first = declarator.get("value") if declarator.type == "variable_declarator" else declarator
        if (
            len(filled) != 1
            or filled[0].type != "assignment_expression"
            or (first and not _is_empty(first))
        ):
            return None
        found = self.type_of(filled[0]["right"])
        # It may still be empty, which matters less to the fields of a structure.
        is_structure = found and (isinstance(found, Parsed) or found.kinds <= {"object", "array"})
        return found if is_structure else None

    def _bound(self, pattern: ScriptNode) -> Type | None:
        """Return the type of the value that a name or a destructuring pattern is given."""
        around = pattern.parent
        if around.type == "variable_declarator":
            value = around.get("value")
            return self.type_of(value) if value else None
        if around.type == "for_in_statement":
            return _element(self.type_of(around["right"])) if "of" in around.tokens else None
        if around.type in ("object_pattern", "pair_pattern"):
            entry = around if around.type == "pair_pattern" else pattern
            key = key_of(entry.get("key") or entry)
            return self.field(self._bound(entry.parent), key.value) if key else None
        if around.type == "arrow_function":
            return self._argument(around, 0)
        if around.type in ("required_parameter", "optional_parameter"):
            function = around.parent.parent
            listed = parameters_of(function) if function.type in FUNCTIONS else []
            return self._argument(function, listed.index(around)) if around in listed else None
        return None

    def owner_of(self, pattern: ScriptNode) -> Type | None:
        """Return the type of the object that a destructuring pattern takes apart."""
        return self._bound(pattern)

    def _argument(self, function: ScriptNode, position: int) -> Type | None:
        """Return a parameter's type, in the entry point, a callback or a function used once."""
        if function is self._entry_point:
            return None if position else self.given
        name = function.get("name") or function.outer().parent.get("name")
        uses = self._scopes.references(name) if name else [function]
        if len(uses) != 1:
            return None
        use = uses[0].outer()
        if call := call_around(use):
            given = arguments_of(call)[: position + 1]
            is_plain = len(given) > position and all(a.type != "spread_element" for a in given)
            return self.type_of(given[position]) if is_plain else None
        callee = use.parent.parent.get("function") if use.parent.type == "arguments" else None
        method = callee and member_name(callee)
        if callee and method and position in _ELEMENT_PARAMETERS.get(method.value, ()):
            return _element(self.type_of(callee["object"]))
        return None

    def _call(self, call: ScriptNode) -> Type | None:
        """Return the type that `JSON.parse`, `String` or a method gives for an input value."""
        callee, given = call["function"], arguments_of(call)
        if callee.text in ("JSON.parse", "String") and len(given) == 1:
            text = self.type_of(given[0])
            if not isinstance(text, Arrived) or isinstance(text, Recased):
                return None
            if callee.text == "String":
                return text
            return Parsed(text.keys) if "string" in text.was.kinds else text.was
        method = member_name(callee)
        owner = self.type_of(callee["object"]) if method else None
        if not method or not owner:
            return None
        if isinstance(owner, Arrived):
            if method.value == "trim":
                return owner
            if method.value in ("toLowerCase", "toUpperCase"):
                return Recased(owner.keys, STRING, is_whole=False)
            part = type(owner)(owner.keys, STRING, is_whole=False)
            if method.value == "split":
                return Type(["array"], item=part)
            return part if method.value in _PART_OF_TEXT else None
        if method.value in _ONE_ELEMENT:
            return _element(owner)
        is_same = method.value in builtins.SAME_ELEMENTS and (element := _element(owner))
        return Type(["array"], item=element) if is_same else None


def _element(type: Type | None) -> Type | None:
    """Return the element type of a list type, or None for any other type."""
    return type.element() if type and type.kinds - {"null"} == {"array"} else None


def _is_empty(node: ScriptNode) -> bool:
    """Tell whether a node is null, an empty list, object or string, or the JSON text of one."""
    return node.text in ("null", "[]", "{}", '""', "''", '"[]"', "'[]'", '"{}"', "'{}'")


def _is_emptied(assignment: ScriptNode) -> bool:
    """Tell whether an assignment gives its variable an empty value, as a `catch` may."""
    return assignment.type == "assignment_expression" and _is_empty(assignment["right"])


def _gains_entries(binding: Binding) -> bool:
    """Tell whether a variable's value gains elements or computed keys."""
    for member in filter(None, map(member_around, binding.references)):
        name = member_name(member)
        if name.value in _ADDING if name else is_assigned(member):
            return True
    return False
