"""Calls: of the script's own functions, of built-in ones, and of those that are not followed."""

from collections.abc import Hashable
from typing import NamedTuple

from tangle_lang.scripts.builtins import ROUNDERS, SEARCHING_METHODS
from tangle_lang.scripts.sure import members, values
from tangle_lang.scripts.sure.heap import Heap
from tangle_lang.scripts.sure.values import (
    ABSENT,
    ANYTHING,
    BOUNDED,
    FINITE,
    FOREIGN,
    NEVER,
    NULL,
    NUMBER,
    STRING,
    UNDEFINED,
    AllocationSite,
    Atom,
    Builtin,
    Tag,
    Value,
    as_read,
    either,
    is_foreign,
    may_be_callable,
    value_of,
)
from tangle_lang.scripts.tree import ScriptNode, parameters_of


class Arguments(NamedTuple):
    """The values of a call's arguments."""

    listed: tuple[Value, ...]
    spread: Value = NEVER
    """What may follow `listed`, in any number."""

    def at(self, position: int) -> Value:
        """Return what the argument at a position can be."""
        return self.listed[position] if position < len(self.listed) else self.spread | UNDEFINED

    def since(self, position: int = 0) -> Value:
        """Return what any argument from a position on can be."""
        return either(self.listed[position:]) | self.spread


class Library:
    """The rules for the result of each call. `place` tells apart the objects that calls create."""

    def __init__(self, heap: Heap) -> None:
        self._heap = heap
        self.functions: dict[AllocationSite, ScriptNode] = {}
        self.called: set[AllocationSite] = set()

    def function(self, node: ScriptNode) -> AllocationSite:
        """Register one of the script's functions, and return its site."""
        site = self._heap.site("function", node)
        self.functions[site] = node
        return site

    def call(self, callee: Value, given: Arguments, place: Hashable) -> Value:
        """Return every result of calling a value with some arguments."""
        return either(self._call(atom, given, place) for atom in callee)

    def _call(self, callee: Atom, given: Arguments, place: Hashable) -> Value:
        """Return the result of calling one function: built-in, the script's own, or unknown."""
        if isinstance(callee, Builtin):
            return self._builtin(callee.name, given, place)
        if isinstance(callee, AllocationSite) and callee.kind == "function":
            return self._own_function(callee, given)
        return self._heap.escape(given.since()) if is_foreign(callee) else NEVER

    def _own_function(self, function: AllocationSite, given: Arguments) -> Value:
        """Pass arguments to one of the script's functions, and return its results so far."""
        heap = self._heap
        if function not in self.called:
            self.called.add(function)
            heap.has_grown = True
        for position, parameter in enumerate(parameters_of(self.functions[function])):
            value = given.at(position)
            if (parameter.get("pattern") or parameter).type == "rest_pattern":
                value = heap.container("array", parameter, given.since(position))
            heap.grow(heap.cell(parameter), value)
        return function.items.value

    def construct(self, callee: Value, given: Arguments, place: Hashable) -> Value:
        """Return the result of `new`."""
        heap, found = self._heap, NEVER
        for atom in callee:
            match atom:
                case Builtin("Date"):
                    found |= heap.container("Date", place)
                case Builtin("RegExp"):
                    found |= heap.container("RegExp", place)
                case Builtin("HubClient"):
                    found |= members.builtin("hub")
                case Builtin("Set"):
                    found |= heap.container("Set", place, heap.iterated(given.at(0)))
                case Builtin("Error" | "TypeError" | "RangeError") if not given.since(1):
                    found |= FOREIGN
                case _:
                    heap.escape(given.since() | {atom})
                    found |= FOREIGN
        return found

    def _builtin(self, name: str, given: Arguments, place: Hashable) -> Value:
        """Return the result of a built-in function. One with no rule lets its arguments escape."""
        heap, first = self._heap, given.at(0)
        if name in members.READERS:
            return members.READERS[name]
        if name in members.REQUESTS:
            return heap.promise(place, heap.parsed(place) | UNDEFINED)
        if name in ROUNDERS:
            return FINITE if all(map(values.is_finite, first | given.since())) else NUMBER
        match name:
            case "Number":
                return values.to_number(first)
            case "JSON.parse" if not may_be_callable(given.at(1)):
                return heap.parsed(place)
            case "JSON.stringify" if not may_be_callable(given.at(1)):
                return STRING | UNDEFINED if may_vanish(first) else STRING
            case "Object.keys" | "Object.values" | "Object.entries":
                return heap.container("array", place, self._listed(name, first, place))
            case "Object.freeze":
                return first
            case "Array.from":
                return heap.container("array", place, self._taken_from(given))
            case "Promise.resolve":
                return heap.promise(place, first)
            case "Promise.all":
                results = heap.container("array", place, heap.awaited(heap.iterated(first)))
                return heap.promise(place, results)
        return heap.escape(given.since())

    def _listed(self, name: str, owner: Value, place: Hashable) -> Value:
        """Return the elements of what `Object.keys`, `values` or `entries` gives."""
        if name == "Object.keys":
            return STRING
        named, others = self._heap.spread(owner)
        held = either([*named.values(), others]) - ABSENT
        if name == "Object.values":
            return held
        return self._heap.container("array", (place, "entry"), STRING | held)

    def _taken_from(self, given: Arguments) -> Value:
        """Return the elements of what `Array.from` gives."""
        is_list = all(
            isinstance(each, AllocationSite) and each.kind in ("array", "Set")
            for each in given.at(0)
        )
        if is_list and given.at(1) == UNDEFINED:
            return self._heap.iterated(given.at(0))
        return self._heap.escape(given.since())

    def call_method(self, owner: Value, key: Value, given: Arguments, place: Hashable) -> Value:
        """Return every result of `owner[key](…)`."""
        found = NEVER
        for atom in owner:
            for name in key:
                known = self._method(atom, name, given, place) if isinstance(name, str) else None
                found |= self._member(atom, name, given, place) if known is None else known
        return found

    def _member(self, owner: Atom, name: Atom, given: Arguments, place: Hashable) -> Value:
        """Call whatever a field holds. A foreign function gets the owner as `this`."""
        callee = self._heap.read(value_of(owner), value_of(name))
        if may_be_callable(callee) and not isinstance(owner, Builtin):
            self._heap.escape(value_of(owner))
        return self.call(callee, given, place)

    def _method(self, owner: Atom, name: str, given: Arguments, place: Hashable) -> Value | None:
        """Return the result of a built-in method, or None if it has no rule."""
        if values.is_string(owner):
            return self._string_method(name, given, place)
        if values.is_number(owner):
            return members.METHODS["number"].get(name)
        if not isinstance(owner, AllocationSite) or owner.has_escaped:
            return None
        if may_be_callable(self._heap.own_field(owner, name)):
            return None
        if known := members.METHODS.get(owner.kind, {}).get(name):
            return known
        if (owner.kind, name) == ("RegExp", "exec"):
            return self._match(place)
        if (owner.kind, name) == ("Set", "add"):
            self._heap.add(owner, given.at(0))
            return value_of(owner)
        return self._array_method(owner, name, given, place) if owner.kind == "array" else None

    def _string_method(self, name: str, given: Arguments, place: Hashable) -> Value | None:
        """Return the result of a string's method, or None if it has no rule."""
        if name.startswith(("replace", "split", "match", "search")):
            if may_be_callable(given.at(0)):  # Such a pattern may do the work itself.
                return None
            self.call(given.at(1), Arguments((STRING,), ANYTHING), place)
        if name == "split":
            return self._heap.container("array", (place, name), STRING | _groups(given.at(0)))
        return self._match(place) if name == "match" else members.METHODS["string"].get(name)

    def _match(self, place: Hashable) -> Value:
        """Return what matching a regular expression gives: an array of groups, or null."""
        found = self._heap.container("array", (place, "match"), STRING | UNDEFINED)
        self._heap.write(found, value_of("index", "input", "groups", "indices"), ANYTHING)
        return found | NULL

    def _array_method(
        self, array: AllocationSite, name: str, given: Arguments, place: Hashable
    ) -> Value | None:
        """Apply an array's method and return its result, or None if it has no rule."""
        heap, items = self._heap, array.items.value
        match name:
            case "push" | "unshift":
                heap.add(array, given.since())
                return BOUNDED
            case "pop" | "shift" | "at":
                if name != "at":
                    heap.add(array, NEVER)
                return as_read(items) | UNDEFINED
            case "slice" | "toReversed":
                return heap.container("array", place, items)
            case "concat":
                return heap.container("array", place, items | self._flattened(given.since()))
            case "sort" | "reverse" | "toSorted":
                self.call(given.at(0), Arguments((as_read(items),) * 2), (place, "callback"))
                if name == "toSorted":
                    return heap.container("array", place, items)
                heap.add(array, NEVER)
                return value_of(array)
            case "reduce":
                return self._reduce(array, given, place)
        return self._visit(array, name, given, place) if name in _VISITORS else None

    def _visit(self, array: AllocationSite, name: str, given: Arguments, place: Hashable) -> Value:
        """Apply a method that calls a function on each element."""
        heap, items = self._heap, as_read(array.items.value)
        heap.escape(given.since(1))
        passed = Arguments((items, BOUNDED, value_of(array)))
        results = self.call(given.at(0), passed, (place, "callback"))
        match name:
            case "map":
                return heap.container("array", place, results | array.items.value & ABSENT)
            case "flatMap":
                return heap.container("array", place, self._flattened(results))
            case "filter":
                keeps_truthy = given.at(0) == {Builtin("Boolean")}
                return heap.container(
                    "array", place, values.truthy(items) if keeps_truthy else items
                )
            case "find" | "findLast":
                return items | UNDEFINED
        return _VISITORS[name]

    def _reduce(self, array: AllocationSite, given: Arguments, place: Hashable) -> Value:
        """Return every value that the accumulator of a `reduce` can take."""
        heap, items = self._heap, as_read(array.items.value)
        total = heap.cell((place, "total"))
        heap.grow(total, given.listed[1] if len(given.listed) > 1 else items | given.spread)
        passed = Arguments((total.value, items, BOUNDED, value_of(array)))
        heap.grow(total, self.call(given.at(0), passed, (place, "callback")))
        return total.value

    def _flattened(self, value: Value) -> Value:
        """Replace each array in a value by its elements."""
        arrays = {
            each for each in value if isinstance(each, AllocationSite) and each.kind == "array"
        }
        foreign = ANYTHING | ABSENT if any(map(is_foreign, value)) else NEVER
        return value - arrays | either(each.items.value for each in arrays) | foreign


_VISITORS = {
    **dict.fromkeys(("map", "flatMap", "filter", "find", "findLast"), NEVER),
    **members.values_of(SEARCHING_METHODS),
    "forEach": UNDEFINED,
}


def may_vanish(value: Value) -> bool:
    """Tell whether JSON may leave a value out, as it does `undefined` and functions."""
    return Tag.UNDEFINED in value or Tag.ABSENT in value or may_be_callable(value)


def _groups(separator: Value) -> Value:
    """Return `undefined` if `split` by this separator may put it among the pieces.

    A pattern's group that takes no part in a match does so.
    """
    return NEVER if all(map(values.is_string, separator)) else UNDEFINED
