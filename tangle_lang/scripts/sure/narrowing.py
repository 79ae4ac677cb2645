"""What is known of variables at one point of a function, from assignments and conditions."""

from collections.abc import Callable, Iterable, Mapping

from tangle_lang.scripts.scopes import Binding, Scopes
from tangle_lang.scripts.sure import values
from tangle_lang.scripts.sure.heap import Heap
from tangle_lang.scripts.sure.values import (
    NULLISH,
    AllocationSite,
    Atom,
    Builtin,
    Tag,
    Value,
    value_of,
)
from tangle_lang.scripts.tree import (
    FUNCTIONS,
    ScriptNode,
    arguments_of,
    is_assigned,
    member_name,
)

Place = tuple[Binding, *tuple[str, ...]]
"""A variable, and the fields that are read from it."""
Facts = Mapping[Place, Value]
"""What some places hold right now. Any other may hold all that it is ever given."""
Branches = tuple[Facts, Facts]
"""The facts where a condition holds, and where it does not."""

_FINITE_TESTS = ("Number.isFinite", "Number.isInteger", "Number.isSafeInteger")


def joined(branches: Iterable[Facts]) -> Facts:
    """Merge the facts of several branches, keeping what holds whichever was taken."""
    first, *others = branches
    shared = (place for place in first if all(place in each for each in others))
    return {place: first[place].union(*(each[place] for each in others)) for place in shared}


class Narrowing:
    """The rules by which conditions and assignments narrow what a variable can hold."""

    def __init__(
        self, scopes: Scopes, heap: Heap, evaluate: Callable[[ScriptNode, Facts], Value]
    ) -> None:
        self._scopes = scopes
        self._heap = heap
        self._evaluate = evaluate
        self._assignments: dict[Binding, list[ScriptNode] | None] = {}

    def place_of(self, node: ScriptNode) -> Place | None:
        """Return the variable and fields that an expression reads, if they can be narrowed.

        They can if only the statements around the expression can change them.
        """
        node = node.inner()
        if name := member_name(node):
            owner = self.place_of(node["object"])
            return owner and (*owner, name.value)
        binding = self._scopes.binding(node)
        if not binding or (assignments := self._assignments_to(binding)) is None:
            return None
        is_local = not assignments or _body_around(node) is _body_around(binding.name)
        return (binding,) if is_local else None

    def _assignments_to(self, binding: Binding) -> list[ScriptNode] | None:
        """List a variable's assignments, or give None if their order cannot be followed."""
        if binding not in self._assignments:
            found = list(filter(is_assigned, binding.references))
            is_plain = binding.kind in ("const", "let", "parameter") and not binding.is_redeclared
            is_plain = is_plain and all(_is_in_order(each, binding) for each in found)
            self._assignments[binding] = found if is_plain else None
        return self._assignments[binding]

    def after_assigning(self, name: ScriptNode, value: Value, facts: Facts) -> Facts:
        """Return the facts that hold after a variable is given a value."""
        place = self.place_of(name)
        if not place or len(place) > 1:
            return facts
        return {**{each: facts[each] for each in facts if each[0] is not place[0]}, place: value}

    def anywhere_in(self, statement: ScriptNode, facts: Facts) -> Facts:
        """Return the facts that hold throughout a statement, since it cannot change them."""
        start, end = statement.span

        def is_kept(place: Place) -> bool:
            """Tell whether a variable is not assigned anywhere within the range."""
            return not any(
                start <= each.span[0] < end for each in self._assignments[place[0]] or ()
            )

        return {place: value for place, value in facts.items() if is_kept(place)}

    def split(self, condition: ScriptNode, facts: Facts) -> Branches:
        """Return the facts where a condition holds, and those where it does not."""
        node = condition.inner()
        if node.type == "unary_expression" and node.operator == "!":
            return self.split(node["argument"], facts)[::-1]
        if node.type == "binary_expression":
            return self._split_binary(node, facts)
        if node.type == "call_expression":
            return self._split_call(node, facts)
        return self._narrowed(node, values.truthy, facts), self._narrowed(node, values.falsy, facts)

    def _split_binary(self, node: ScriptNode, facts: Facts) -> Branches:
        """Split the facts by an `&&`, an `||` or a test of equality."""
        left, right, operator = node["left"], node["right"], node.operator
        if operator == "&&":
            held, failed = self.split(left, facts)
            both, second_failed = self.split(right, held)
            return both, joined([failed, second_failed])
        if operator == "||":
            held, failed = self.split(left, facts)
            second_held, neither = self.split(right, failed)
            return joined([held, second_held]), neither
        if operator not in ("==", "===", "!=", "!=="):
            return facts, facts
        if left.inner().type in ("string", "number", "null", "undefined"):
            left, right = right, left
        branches = self.split_equal(left, self._evaluate(right, facts), facts, len(operator) == 2)
        return branches[::-1] if operator.startswith("!") else branches

    def split_equal(
        self, node: ScriptNode, other: Value, facts: Facts, loosely: bool = False
    ) -> Branches:
        """Split the facts by whether an expression equals a value."""
        node = node.inner()
        if node.type == "unary_expression" and node.operator == "typeof":
            if len(other) > 1 or not all(isinstance(atom, str) for atom in other):
                return facts, facts
            return self._split_by(
                node["argument"],
                lambda atom: not other.isdisjoint(values.type_names(atom)),
                lambda atom: not other.issuperset(values.type_names(atom)),
                facts,
            )
        if (loosely and not other <= NULLISH) or not all(map(values.is_single, other)):
            return facts, facts
        equal = NULLISH if loosely else other
        ruled_out = equal if loosely or len(other) == 1 else values.NEVER
        return (
            self._narrowed(node, lambda _: equal, facts),
            self._narrowed(node, lambda value: value - ruled_out, facts),
        )

    def _split_call(self, call: ScriptNode, facts: Facts) -> Branches:
        """Split the facts by a test such as `list.includes(x)` or `Array.isArray(x)`."""
        given, callee = arguments_of(call), call["function"].inner()
        if len(given) != 1 or not self.place_of(given[0]):
            return facts, facts
        if (name := member_name(callee)) and name.value in ("includes", "has"):
            lists = self._evaluate(callee["object"], facts)
            if all(_is_collection(each, name.value, self._heap) for each in lists):
                return self.split_equal(given[0], self._heap.iterated(lists), facts)[0], facts
            return facts, facts
        function = self._evaluate(callee, facts)
        if function <= set(map(Builtin, _FINITE_TESTS)):
            return self._split_by(given[0], values.is_finite, lambda _: True, facts)
        if function == {Builtin("Array.isArray")}:
            return self._split_by(given[0], _may_be_array, lambda _: True, facts)
        return facts, facts

    def _split_by(
        self,
        node: ScriptNode,
        passes: Callable[[Atom], bool],
        fails: Callable[[Atom], bool],
        facts: Facts,
    ) -> Branches:
        """Split an expression's values into those that may pass a test and those that may fail."""
        return (
            self._narrowed(node, lambda value: value_of(*filter(passes, value)), facts),
            self._narrowed(node, lambda value: value_of(*filter(fails, value)), facts),
        )

    def _narrowed(self, node: ScriptNode, keep: Callable[[Value], Value], facts: Facts) -> Facts:
        """Return the facts with an expression's value narrowed by `keep`, if that is sound."""
        place = self.place_of(node)
        if not place or not self._reads_the_same(node.inner(), facts):
            return facts
        return {**facts, place: keep(self._evaluate(node, facts))}

    def _reads_the_same(self, node: ScriptNode, facts: Facts) -> bool:
        """Tell whether a chain of members gives the same value each time it is read."""
        while owner := node.get("object"):
            if not self._heap.is_constant(self._evaluate(owner, facts)):
                return False
            node = owner.inner()
        return True


def _is_collection(atom: Atom, method: str, heap: Heap) -> bool:
    """Tell whether this is an array or a set that still has its built-in method."""
    if (
        not isinstance(atom, AllocationSite)
        or atom.kind not in ("array", "Set")
        or atom.has_escaped
    ):
        return False
    return not values.may_be_callable(heap.own_field(atom, method))


def _may_be_array(atom: Atom) -> bool:
    """Tell whether an abstract value is an array, or is foreign and so could be one."""
    return atom is Tag.FOREIGN or (isinstance(atom, AllocationSite) and atom.kind == "array")


def _is_in_order(assigned: ScriptNode, binding: Binding) -> bool:
    """Tell whether an assignment is a statement of the variable's own function.

    One in a `finally` does not count, since it also runs between a `break` and its target.
    """
    assignment = assigned.outer().parent
    is_statement = (
        assignment.parent.type == "expression_statement" or assignment.role == "increment"
    )
    return (
        assignment.type.endswith(("assignment_expression", "update_expression"))
        and is_statement
        and _body_around(assigned) is _body_around(binding.name)
        and not any(each.type == "finally_clause" for each in assigned.ancestors())
    )


def _body_around(node: ScriptNode) -> ScriptNode | None:
    """Find the function or class whose code runs this node."""
    around = (
        each for each in node.ancestors() if each.type in FUNCTIONS or each.type == "class_body"
    )
    return next(around, None)
