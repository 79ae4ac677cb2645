"""Evaluates expressions, and the patterns that take their values apart."""

from collections.abc import Callable
from itertools import pairwise

from tangle_lang.scripts.scopes import Scopes
from tangle_lang.scripts.sure import values
from tangle_lang.scripts.sure.heap import Heap
from tangle_lang.scripts.sure.library import Arguments, Library
from tangle_lang.scripts.sure.members import builtin
from tangle_lang.scripts.sure.narrowing import Facts, Narrowing
from tangle_lang.scripts.sure.values import (
    ABSENT,
    ANYTHING,
    BOOLEAN,
    NEVER,
    NULL,
    NULLISH,
    STRING,
    UNDEFINED,
    CannotFollowError,
    Tag,
    Value,
    either,
    value_of,
)
from tangle_lang.scripts.tree import (
    FUNCTIONS,
    WRAPPERS,
    ScriptNode,
    arguments_of,
    key_of,
    string_of,
)

_MAX_STEPS = 400_000
_MEMBERS = ("member_expression", "subscript_expression")
_NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
_CONSTANTS = {
    "true": value_of(Tag.TRUE),
    "false": value_of(Tag.FALSE),
    "null": NULL,
    "undefined": UNDEFINED,
}
_MODULE_NAMES = ("state", "hub", "HubClient")


class Expressions:
    """The abstract interpreter of expressions."""

    def __init__(self, scopes: Scopes, run_block: Callable[[ScriptNode], object]) -> None:
        self.heap = Heap()
        self.library = Library(self.heap)
        self.narrowing = Narrowing(scopes, self.heap, self.evaluate)
        self._scopes = scopes
        self._run_block = run_block
        self._steps = 0
        self._rules: dict[str, Callable[[ScriptNode, Facts], Value]] = {
            **dict.fromkeys(_NAMES, self._name),
            **dict.fromkeys(_MEMBERS, self._member),
            **dict.fromkeys(WRAPPERS, lambda node, facts: self.evaluate(node.children[0], facts)),
            **dict.fromkeys(FUNCTIONS, self._function),
            **dict.fromkeys(("string", "template_string"), self._string),
            "number": lambda node, _: values.number_literal(node.text),
            "regex": lambda node, _: self.heap.container("RegExp", node),
            "object": self._object,
            "array": self._array,
            "unary_expression": self._unary,
            "binary_expression": self._binary,
            "ternary_expression": self._ternary,
            "sequence_expression": self._sequence,
            "await_expression": self._await,
            "call_expression": self._call,
            "new_expression": self._new,
            "assignment_expression": self._assignment,
            "augmented_assignment_expression": self._assignment,
            "update_expression": self._assignment,
        }

    def evaluate(self, node: ScriptNode, facts: Facts) -> Value:
        """Return every value that an expression can give, and apply its effects to the heap."""
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise CannotFollowError
        return _CONSTANTS.get(node.type) or self._rules.get(node.type, self._other)(node, facts)

    def _other(self, node: ScriptNode, _: Facts) -> Value:
        """Evaluate a node that has no rule, such as a class, by letting all in it escape."""
        if node.type == "statement_block":
            self._run_block(node)
            return ANYTHING
        parts = (self.evaluate(part, {}) for part in node.children if not part.is_erased)
        return self.heap.escape(either(parts))

    def _name(self, node: ScriptNode, facts: Facts) -> Value:
        """Return what a variable or a global can hold here."""
        binding = self._scopes.binding(node)
        if not binding:
            return ANYTHING if node.text in _MODULE_NAMES else builtin(node.text) or ANYTHING
        return facts[binding,] if (binding,) in facts else self.heap.cell(binding).value

    def _function(self, node: ScriptNode, facts: Facts) -> Value:
        """Return the value that stands for a function expression."""
        if (name := node.get("name")) and name.type == "computed_property_name":
            self.key(name, facts)
        return value_of(self.library.function(node))

    def _string(self, node: ScriptNode, facts: Facts) -> Value:
        """Evaluate a string or a template literal."""
        for part in node.children:
            if part.type == "template_substitution":
                self.evaluate(part.children[0], facts)
        text = string_of(node)
        return value_of(text.value) if text and "\r" not in node.text else STRING

    def _array(self, node: ScriptNode, facts: Facts) -> Value:
        """Evaluate an array literal."""
        items = self._arguments(node.children, facts).since()
        return self.heap.container("array", node, items | ABSENT if _has_hole(node) else items)

    def _object(self, node: ScriptNode, facts: Facts) -> Value:
        """Evaluate an object literal, with its spreads and computed keys."""
        fields: dict[str, Value] = {}
        others = NEVER
        for entry in node.children:
            if entry.type == "spread_element":
                if not (spread := self.evaluate(entry.children[0], facts)):
                    return NEVER
                named, unnamed = self.heap.spread(spread)
            else:
                key = self.key(entry.get("key") or entry.get("name") or entry, facts)
                value = self.evaluate(entry.get("value") or entry, facts)
                if not key:
                    return NEVER
                named, unnamed = _under(key, value)
            for name in fields.keys() - named.keys():
                fields[name] |= unnamed
            for name, value in named.items():
                before = fields.get(name, others | ABSENT) if Tag.ABSENT in value else NEVER
                fields[name] = value - ABSENT | before
            others |= unnamed
        made = self.heap.record(node, fields, others)
        return self.heap.escape(made) if "__proto__" in fields else made

    def key(self, node: ScriptNode, facts: Facts) -> Value:
        """Evaluate the name of a property."""
        if node.type == "computed_property_name":
            return self.evaluate(node.children[0], facts)
        name = key_of(node)
        return value_of(name.value) if name else STRING

    def _target(self, member: ScriptNode, facts: Facts) -> tuple[Value, Value]:
        """Evaluate the object and the key of `a.b` or `a[b]`."""
        owner, index = self.evaluate(member["object"], facts), member.get("index")
        return owner, self.evaluate(index, facts) if index else self.key(member["property"], facts)

    def _member(self, node: ScriptNode, facts: Facts) -> Value:
        """Evaluate `a.b` or `a[b]`."""
        if facts and (place := self.narrowing.place_of(node)) and place in facts:
            return facts[place]
        owner, key = self._target(node, facts)
        return self.heap.read(owner, key) | _if_skipped(node, owner)

    def _unary(self, node: ScriptNode, facts: Facts) -> Value:
        """Evaluate a unary operation, `delete` included."""
        argument = node["argument"].inner()
        if node.operator != "delete":
            return values.unary(node.operator, self.evaluate(argument, facts))
        if argument.type in _MEMBERS:
            self.heap.write(*self._target(argument, facts), ABSENT)
        else:
            self.evaluate(argument, facts)
        return BOOLEAN

    def _binary(self, node: ScriptNode, facts: Facts) -> Value:
        """Evaluate a binary expression."""
        return self._apply(node.operator, node["left"], node["right"], facts)

    def _apply(self, operator: str, left: ScriptNode, right: ScriptNode, facts: Facts) -> Value:
        """Apply a binary operator, with the short circuits of `&&`, `||` and `??`."""
        value = self.evaluate(left, facts)
        if operator == "??":
            return value - NULLISH | (self.evaluate(right, facts) if value & NULLISH else NEVER)
        if operator not in ("&&", "||"):
            return values.binary(operator, value, self.evaluate(right, facts))
        held, failed = self.narrowing.split(left, facts)
        if operator == "&&":
            return values.falsy(value) | self.evaluate(right, held)
        return values.truthy(value) | self.evaluate(right, failed)

    def _ternary(self, node: ScriptNode, facts: Facts) -> Value:
        """Evaluate `a ? b : c`, with each branch narrowed by the condition."""
        held, failed = self.test(node["condition"], facts)
        return self.evaluate(node["consequence"], held) | self.evaluate(node["alternative"], failed)

    def test(self, condition: ScriptNode, facts: Facts) -> tuple[Facts, Facts]:
        """Evaluate a condition, and give the facts where it holds and where it does not."""
        self.evaluate(condition, facts)
        return self.narrowing.split(condition, facts)

    def _sequence(self, node: ScriptNode, facts: Facts) -> Value:
        """Evaluate `a, b`, and return the last value."""
        *_, last = (self.evaluate(part, facts) for part in node.children)
        return last

    def _await(self, node: ScriptNode, facts: Facts) -> Value:
        """Evaluate an `await`."""
        return self.heap.awaited(self.evaluate(node.children[0], facts))

    def _arguments(self, nodes: list[ScriptNode], facts: Facts) -> Arguments:
        """Evaluate a list of arguments or elements, some of which may be spreads."""
        first_spread = next((at for at, each in enumerate(nodes) if _is_spread(each)), len(nodes))
        given = [
            self.heap.iterated(self.evaluate(each.children[0], facts))
            if _is_spread(each)
            else self.evaluate(each, facts)
            for each in nodes
        ]
        return Arguments(tuple(given[:first_spread]), either(given[first_spread:]))

    def _call(self, node: ScriptNode, facts: Facts) -> Value:
        """Evaluate a call expression."""
        if node["arguments"].type != "arguments":  # It is a tagged template.
            raise CannotFollowError
        callee = node["function"]
        if callee.type == "await_expression":  # The grammar reads `await f<T>()` like this.
            return self.heap.awaited(self._call_of(callee.children[0], node, facts))
        return self._call_of(callee, node, facts)

    def _call_of(self, callee: ScriptNode, call: ScriptNode, facts: Facts) -> Value:
        """Evaluate a call of a function or a method, given its callee."""
        given = self._arguments(arguments_of(call), facts)
        if callee.inner().type in _MEMBERS:
            owner, key = self._target(callee.inner(), facts)
            found = self.library.call_method(owner, key, given, call)
            skipped = _if_skipped(callee.inner(), owner)
            return found | (UNDEFINED if "?." in call.tokens else skipped)
        function = self.evaluate(callee, facts)
        return self.library.call(function, given, call) | _if_skipped(call, function)

    def _new(self, node: ScriptNode, facts: Facts) -> Value:
        """Evaluate a `new` expression."""
        callee = self.evaluate(node["constructor"], facts)
        return self.library.construct(callee, self._arguments(arguments_of(node), facts), node)

    def _assignment(self, node: ScriptNode, facts: Facts) -> Value:
        """Evaluate an assignment, and return the new value. For `x++` it includes the old."""
        target, operator = node.children[0], node.operator
        if node.type == "update_expression":
            old = values.unary("-", values.unary("-", self.evaluate(target, facts)))
            value = old | values.binary("-", old, values.BOUNDED | old & values.FOREIGN)
        elif operator == "=":
            value = self.evaluate(node["right"], facts)
        else:
            value = self._apply(operator.removesuffix("="), target, node["right"], facts)
        self.assign(target, value, facts)
        return value

    def assign(self, pattern: ScriptNode, value: Value, facts: Facts) -> None:
        """Give a value to a name, a field or a destructuring pattern."""
        heap, pattern = self.heap, pattern.inner()
        if pattern.type in _MEMBERS:
            heap.write(*self._target(pattern, facts), value)
        elif pattern.type.endswith("assignment_pattern"):
            self.assign(pattern["left"], self.or_default(value, pattern["right"], facts), facts)
        elif pattern.type == "rest_pattern":
            self.assign(pattern.children[0], value, facts)
        elif pattern.type == "object_pattern":
            for entry in pattern.children:
                self.assign(entry.get("value") or entry, self._picked(entry, value, facts), facts)
        elif pattern.type == "array_pattern":
            items = heap.iterated(value)
            for entry in pattern.children:
                is_rest = entry.type == "rest_pattern"
                taken = heap.container("array", entry, items) if is_rest else items | UNDEFINED
                self.assign(entry, taken, facts)
        elif binding := self._scopes.binding(pattern):
            heap.grow(heap.cell(binding), value)
        else:
            raise CannotFollowError

    def _picked(self, entry: ScriptNode, owner: Value, facts: Facts) -> Value:
        """Return what one entry of an object pattern takes from an object."""
        if entry.type != "rest_pattern":
            key = entry.get("key") or entry.get("left") or entry
            return self.heap.read(owner, self.key(key, facts))
        named, others = self.heap.spread(owner)
        return self.heap.record(
            entry, {name: each | ABSENT for name, each in named.items()}, others
        )

    def or_default(self, value: Value, default: ScriptNode | None, facts: Facts) -> Value:
        """Replace `undefined` in a value by its default, if it has one."""
        if default is None or Tag.UNDEFINED not in value:
            return value
        return value - UNDEFINED | self.evaluate(default, facts)


def _under(key: Value, value: Value) -> tuple[dict[str, Value], Value]:
    """Return the fields that `[key]: value` adds, in the form of `Heap.spread`."""
    names = [atom for atom in key if isinstance(atom, str)]
    if len(names) < len(key):
        return {}, value
    return dict.fromkeys(names, value if len(names) == 1 else value | ABSENT), NEVER


def _is_spread(node: ScriptNode) -> bool:
    """Tell whether a node is a `...` spread element."""
    return node.type == "spread_element"


def _has_hole(array: ScriptNode) -> bool:
    """Tell whether an array literal may skip an element, as `[1, , 2]` does."""
    start, end = array.span
    spans = [(start, start), *(each.span for each in array.children), (end, end)]
    commas = [array.code.count(",", left[1], right[0]) for left, right in pairwise(spans)]
    return commas[0] > 0 or max(commas) > 1


def _if_skipped(link: ScriptNode, owner: Value) -> Value:
    """Return `undefined` if a `?.` at or before this link of a chain may skip it."""
    node: ScriptNode | None = link
    while node and owner & NULLISH:
        if "?." in node.tokens or node.get("optional_chain"):
            return UNDEFINED
        is_link = node.type in (*_MEMBERS, "call_expression", "non_null_expression")
        node = node.children[0] if is_link else None
    return NEVER
