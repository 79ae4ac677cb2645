"""Follows values through a script, to learn what it asks of its input and of each reply.

The analysis ignores order and merges freely. It guides made-up data, and proves nothing.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from tangle_lang.diagnostics.findings import Edit, apply_edits
from tangle_lang.expressions.templates import holes_in
from tangle_lang.scenarios.realistic.demand import Demand, Hint
from tangle_lang.scenarios.realistic.patterns import examples_of
from tangle_lang.scripts.analysis import analyze_script
from tangle_lang.scripts.modules import Module
from tangle_lang.scripts.scopes import Scopes
from tangle_lang.scripts.tree import (
    FUNCTIONS,
    HOLE,
    LOOPS,
    WRAPPERS,
    ScriptNode,
    Tree,
    arguments_of,
    call_around,
    function_around,
    key_of,
    member_name,
    parameters_of,
    string_of,
)

_TOOL = re.compile(r"[a-z][\w-]*(?:\.[\w-]+)+")
_LITERALS = ("string", "number", "array", "object", "true", "false", "null", "undefined")
_NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
_TRANSPARENT = (*WRAPPERS, "await_expression", "required_parameter", "optional_parameter")
_GIVE_THE_LIST = ("filter", "sort", "toSorted", "reverse", "toReversed", "splice")
_GIVE_AN_ITEM = ("find", "findLast", "at", "pop", "shift")
_TEST_ITEMS = ("filter", "find", "findLast", "findIndex", "some", "every")
_VISIT_ITEMS = (*_TEST_ITEMS, "map", "flatMap", "forEach")
_KEEP_THE_TEXT = (
    *("trim", "trimStart", "trimEnd", "toLowerCase", "toUpperCase", "substring", "substr"),
    *("replace", "replaceAll", "normalize", "padStart", "padEnd", "localeCompare"),
)
_COUNTERS = ("i", "j", "n", "idx", "index")
_CLASSES = ("class", "class_declaration")
_CONVERTERS: dict[str, tuple[Hint, ...]] = {
    **dict.fromkeys(("Number", "parseInt", "parseFloat", "BigInt"), ("number",)),
    **dict.fromkeys(("Number.parseInt", "Number.parseFloat"), ("number",)),
    **dict.fromkeys(("String", "Promise.all", "Promise.resolve", "Array.from"), ()),
    "structuredClone": (),
    "Set": ("unique",),
    "JSON.parse": ("parsed",),
    **dict.fromkeys(("decodeURI", "decodeURIComponent"), ("encoded",)),
}
"""These give their first argument in another form."""


class Outside(NamedTuple):
    """The demands on all that scripts get from outside."""

    tools: dict[str, Demand]
    urls: dict[str, Demand]
    """On the body, by the pattern that mocks the URL."""
    state: Demand


def follow_script(source: str, given: Demand, output: Demand, outside: Outside) -> None:
    """Add a script's demands to those on its input, its output and what lies outside."""
    if analyze_script(source).is_parsed:
        _Flow(source, outside).follow(given, output)


class _Flow:
    """A pass over one script that merges the demands of values which flow into each other.

    A method named after a type of node handles that type.
    """

    def __init__(self, source: str, outside: Outside) -> None:
        holes = (hole for hole in holes_in(source) if hole.expression)
        edits = (Edit((hole.start, hole.end), HOLE * (hole.end - hole.start)) for hole in holes)
        self._tree = Tree(apply_edits(source, edits))
        self._scopes = Scopes(self._tree)
        self._fetches = analyze_script(source).reach.fetches
        self._outside = outside
        self._of: dict[ScriptNode, Demand] = defaultdict(Demand)
        self._returns: dict[ScriptNode, Demand] = defaultdict(Demand)
        self._methods = {each["name"].text: each for each in self._tree.all("method_definition")}
        self._callers: dict[ScriptNode, list[ScriptNode]] = defaultdict(list)
        self._repeated: dict[ScriptNode, bool] = {}
        self._lists: list[Demand] = []
        """The lists that are read or written by position."""
        self._later: list[Callable[[], object]] = []
        """What can be done only once constants have reached their uses."""

    def follow(self, given: Demand, output: Demand) -> None:
        """Follow the script from its input to its output."""
        if entry := Module(self._tree, self._scopes).entry_point():
            output.merge(self._called(entry, [given]))
        for node in self._tree.nodes:
            if not node.is_erased:
                self._visit(node)
        for each in self._lists:
            _join_positions(each.root)
        for task in self._later:
            task()

    def _visit(self, node: ScriptNode) -> None:
        """Merge the demands that one node of the syntax tree relates."""
        own = self._of[node]
        if node.role == "condition" or node.parent.operator == "!":
            own.hint("tested")
        if node.type in _NAMES and (binding := self._scopes.binding(node)):
            own.merge(self._of[binding.name])
        elif node.type == "this":
            own.merge(*(self._of[each] for each in node.ancestors() if each.type in _CLASSES))
        elif node.type in _TRANSPARENT:
            own.merge(self._of[node.get("pattern") or node.children[0]])
        elif text := string_of(node):
            own.merge(Demand.of(text.value))
        elif node.type in ("number", "true", "false"):
            with suppress(ValueError):
                own.merge(Demand.of(json.loads(node.text.replace("_", ""))))
        elif visit := getattr(self, f"_{node.type}", None):
            visit(node, own)

    # Declarations and statements

    def _variable_declarator(self, node: ScriptNode, _: Demand) -> None:
        """Merge the demands on a declared variable and its initial value."""
        if value := node.get("value"):
            self._of[node["name"]].merge(self._of[value])

    def _assignment_expression(self, node: ScriptNode, own: Demand) -> None:
        """Merge the demands on an assignment and both of its sides."""
        own.merge(self._of[node["left"]], self._of[node["right"]])

    def _assignment_pattern(self, node: ScriptNode, own: Demand) -> None:
        """Merge the demands on a pattern and its default value, and mark it optional."""
        own.merge(self._of[node["left"]], self._of[node["right"]]).hint("optional")

    _object_assignment_pattern = _assignment_pattern

    def _return_statement(self, node: ScriptNode, _: Demand) -> None:
        """Merge the demands on a returned value and its function's result."""
        if node.children and (function := function_around(node)):
            self._returns[function].merge(self._of[node.children[0]])

    def _yield_expression(self, node: ScriptNode, _: Demand) -> None:
        """Treat a generator's result as the list of what it yields."""
        if node.children and (function := function_around(node)):
            given = self._of[node.children[0]]
            self._returns[function].merge(given if "*" in node.tokens else given.in_a_list())

    def _arrow_function(self, node: ScriptNode, _: Demand) -> None:
        """Merge the demands on an arrow function's body and its result."""
        self._returns[node].merge(self._of[node["body"]])

    def _for_in_statement(self, node: ScriptNode, _: Demand) -> None:
        """Merge the demands on a `for...of` variable and the list's elements."""
        if "of" in node.tokens:
            self._of[node["right"]].element().merge(self._of[node["left"]])

    def _switch_case(self, node: ScriptNode, _: Demand) -> None:
        """Record that a `switch` compares its subject with this case's value."""
        self._of[node.parent.parent["value"]].root.peers.append(self._of[node["value"]])

    # Expressions and patterns

    def _object(self, node: ScriptNode, own: Demand) -> None:
        """Merge the demands on an object's fields with those on its entries and spreads."""
        for entry in node.children:
            if entry.type == "spread_element":
                own.merge(self._of[entry.children[0]])
            elif key := key_of(entry.get("key") or entry.get("left") or entry):
                own.field(key.value).merge(self._of[entry.get("value") or entry])

    _object_pattern = _object

    def _array(self, node: ScriptNode, own: Demand) -> None:
        """Merge the demands on an array's elements with those on its entries and spreads."""
        own.element()
        spreads = [e for e in node.children if e.type in ("spread_element", "rest_pattern")]
        own.merge(*(self._of[each.children[0]] for each in spreads))
        entries = [each for each in node.children if each not in spreads]
        is_mixed = entries[1:] and any(each.type not in _LITERALS for each in entries)
        if node.type == "array" and is_mixed:
            own.hint("tuple")
        for at, entry in _positions(node):
            if entry in entries:
                self._at(own, at).merge(self._of[entry])

    _array_pattern = _array

    def _at(self, owner: Demand, position: int) -> Demand:
        """Return the demand on a list's element at a position."""
        self._lists.append(owner)
        owner.element()
        return owner.part(position)

    def _spread_element(self, node: ScriptNode, own: Demand) -> None:
        """Merge the demands on a spread argument and the elements of its list."""
        if node.parent.type == "arguments":
            own.merge(self._of[node.children[0]].element())

    def _member_expression(self, node: ScriptNode, own: Demand) -> None:
        """Record that a property access needs a field, or a length, of its object."""
        owner, name = self._of[node["object"]], member_name(node)
        if node.get("optional_chain"):
            owner.hint("optional")
        if name and name.value in ("length", "size"):
            owner.hint("sized").lengths.append(own)
        elif name and not call_around(node):
            own.merge(owner.field(name.value))

    def _subscript_expression(self, node: ScriptNode, own: Demand) -> None:
        """Record that an index expression needs a field, element or key of its object."""
        owner, index = self._of[node["object"]], node["index"]
        if member_name(node):
            self._member_expression(node, own)
        elif index.text.isdecimal():
            own.merge(self._at(owner, int(index.text)))
        elif index.text in _COUNTERS or _is_arithmetic(index):
            own.merge(owner.element())
        else:
            own.merge(owner.part())
            self._later.append(lambda: _looked_up(owner, self._of[index]))

    def _ternary_expression(self, node: ScriptNode, own: Demand) -> None:
        """Merge the demands on a conditional expression and both of its branches."""
        own.merge(self._of[node["consequence"]], self._of[node["alternative"]])

    def _binary_expression(self, node: ScriptNode, own: Demand) -> None:
        """Record what a binary operator implies about its operands and result."""
        left, right, operator = self._of[node["left"]], self._of[node["right"]], node.operator
        if operator == "??" or (operator == "||" and node["right"].inner().type in _LITERALS):
            own.merge(left.hint("optional"), right)
        elif operator in ("&&", "||"):
            left.hint("tested")
            own.merge(right)
        elif operator in ("===", "!==", "==", "!="):
            left.root.peers.append(right)
            right.root.peers.append(left)
            if node["right"].type in ("null", "undefined"):
                left.hint("optional")
        elif operator in ("<", "<=", ">", ">="):
            left.hint("ordered").bounds.append(right)
            right.hint("ordered").bounds.append(left)
        elif operator in ("-", "*", "/", "%"):
            for each in (left, right, own):
                each.hint("number")

    def _augmented_assignment_expression(self, node: ScriptNode, _: Demand) -> None:
        """Mark a compound assignment's right side as a number if its left side is one."""
        left, right = self._of[node["left"]], self._of[node["right"]]
        self._later.append(lambda: left.scalar_kind == "number" and right.hint("number"))

    def _new_expression(self, node: ScriptNode, own: Demand) -> None:
        """Record the demands of making an object of a local or a global class."""
        binding = self._scopes.binding(node["constructor"])
        if not binding or binding.kind != "class":
            self._global_call(node["constructor"].text, node, own)
            return
        made = binding.name.parent
        own.merge(self._of[made])
        for member in made["body"].children:
            if member.type == "method_definition" and member["name"].text == "constructor":
                self._called(member, [self._of[each] for each in arguments_of(node)])

    def _call_expression(self, node: ScriptNode, own: Demand) -> None:
        """Record the demands of a call to a local function, the state, a method or a global."""
        callee, given = node["function"].inner(), [self._of[each] for each in arguments_of(node)]
        name = member_name(callee)
        if function := self._function(callee):
            self._local_call(function, node, own)
        elif given and self._is_of_state(callee):
            self._state_call(name.value if name else callee.text, given, own)
        elif name and name.value in self._methods and name.value not in _VISIT_ITEMS:
            self._local_call(self._methods[name.value], node, own)
        elif name and not self._scopes.is_global(callee["object"], callee["object"].text):
            self._method_call(name.value, node, own)
        else:
            self._global_call(callee.text, node, own)

    # Calls

    def _function(self, node: ScriptNode) -> ScriptNode | None:
        """Return the function that a node is or names, or None."""
        found = self._scopes.constant(node.inner())
        return found if found.type in FUNCTIONS else None

    def _called(self, function: ScriptNode | None, given: list[Demand]) -> Demand:
        """Bind a function's parameters to some demands, and return the demand on its result."""
        for parameter, each in zip(
            parameters_of(function) if function else (), given, strict=False
        ):
            self._of[parameter].merge(each)
        return self._returns[function] if function else Demand()

    def _local_call(self, function: ScriptNode, call: ScriptNode, own: Demand) -> None:
        """Follow a call of one of the script's own functions.

        A helper that invokes any tool must not merge all their replies.
        """
        written = arguments_of(call)
        self._callers[function].append(call)
        texts = filter(None, (string_of(self._scopes.constant(each)) for each in written))
        tool = next((each.value for each in texts if _TOOL.fullmatch(each.value)), None)
        if tool and ".invoke" in function.text:
            reply = own if "result" in function.text else own.field("result")
            self._outside.tools.setdefault(tool, Demand()).merge(reply)
            self._note_polling(call, reply)
        elif not self._wraps_a_callback(written, own):
            own.merge(self._called(function, [self._of[each] for each in written]))

    def _wraps_a_callback(self, written: list[ScriptNode], own: Demand) -> bool:
        """Follow a helper such as `withRetry(task)` or `mapLimit(list, 4, task)`, if it is one."""
        task = next(filter(None, map(self._function, written)), None)
        if task and not parameters_of(task):
            own.merge(self._returns[task])
            return True
        if task and not self._function(written[0]):
            self._called(task, [self._of[written[0]].element()])
        return False

    def _note_polling(self, call: ScriptNode, reply: Demand) -> None:
        """Mark a reply that is read, if its call is in a loop which only a reply may end."""

        def note() -> None:
            if (reply.is_structured or reply.root.hints) and self._is_repeated(call, set()):
                reply.hint("polled")

        self._later.append(note)

    def _is_repeated(self, call: ScriptNode, seen: set[ScriptNode]) -> bool:
        """Tell whether a call is in an open-ended loop or a recursion, also through its callers."""
        if call in seen or any(map(_is_open_ended, call.ancestors())):
            return True
        callers = (each for around in call.ancestors() for each in self._callers.get(around, ()))
        known = self._repeated.get(call)
        if known is None:
            known = self._repeated[call] = any(self._is_repeated(e, seen | {call}) for e in callers)
        return known

    def _is_of_state(self, callee: ScriptNode) -> bool:
        """Tell whether a function comes from the module `state.mjs`."""
        binding = self._scopes.binding(callee.get("object") or callee)
        around = binding.name.ancestors() if binding else ()
        return any(each.type == "import_statement" and "state.mjs" in each.text for each in around)

    def _state_call(self, name: str, given: list[Demand], own: Demand) -> None:
        """Merge a value that a script reads or stores with the demand on that key of the state."""
        value = {"get": own, "getEntry": own.field("value") if name == "getEntry" else own}
        stored, state = value.get(name, given[-1]), self._outside.state
        if name != "delete":
            self._for_each_text(given[0], lambda key: state.field(key).merge(stored))

    def _for_each_text(self, demand: Demand, task: Callable[[str], object]) -> None:
        """Call `task` later with each text that the demand's value can be."""
        self._later.append(lambda: [task(e) for e in [*demand.root.literals] if isinstance(e, str)])

    def _global_call(self, name: str, node: ScriptNode, own: Demand) -> None:
        """Record what a global function, such as `Number` or `fetch`, asks of its arguments."""
        written = arguments_of(node)
        given = [self._of[each] for each in written]
        first = given[0] if given else Demand()
        callback = self._function(written[1]) if written[1:] else None
        if name == "Array.from" and callback:
            own.element().merge(self._called(callback, [first.element()]))
        elif name.startswith("Object.") or name in ("Map", "Map.groupBy"):
            self._called(callback, [first.element()] if callback else [])
            self._table_call(name, first, given[1:], own)
        elif name == "atob" or (name == "Buffer.from" and "base64" in node["arguments"].text):
            first.hint("string", "encoded", "base64").part().merge(own)
        elif name in _CONVERTERS:
            own.merge(first).hint(*_CONVERTERS[name])
        elif name in ("Date", "Date.parse"):
            first.hint("time")
        elif name == "Array.isArray":
            first.element()
        elif name == "Promise.allSettled":
            own.element().field("value").merge(first.element())
        elif name == "fetch":
            own.field("body").merge(self._outside.urls.setdefault(self._url(node), Demand()))
            self._note_polling(node, own.field("body"))
        elif name.startswith(("Math.", "Number.")):
            for each in given:
                each.hint("number")

    def _table_call(self, name: str, first: Demand, others: list[Demand], own: Demand) -> None:
        """Follow the values through a function that makes or opens an object or a `Map`."""
        if name.endswith(".groupBy"):
            own.part().merge(first)
        elif name in ("Map", "Object.fromEntries"):
            own.part().merge(self._at(first.element(), 1))
        elif name in ("Object.entries", "Object.values", "Object.keys"):
            _listed(first.hint("keyed"), name.removeprefix("Object."), own)
        elif name in ("Object.assign", "Object.freeze"):
            own.merge(first, *others)
        if name.startswith("Map"):
            _listed(own, "entries", own)

    def _url(self, call: ScriptNode) -> str:
        """Return the pattern that mocks a `fetch`: as much of its URL as is written out."""
        start, end = call.span
        inside = (each for each in self._fetches if start <= each.span[0] < end)
        fetch = next(inside, self._fetches[0] if len(self._fetches) == 1 else None)
        return f"{fetch.url if fetch else ''}*"

    def _method_call(self, name: str, node: ScriptNode, own: Demand) -> None:
        """Record what a method's call asks of its owner and its arguments."""
        receiver, written = node["function"].inner()["object"], arguments_of(node)
        owner, first = self._of[receiver], self._of[written[0]] if written else Demand()
        callback = self._function(written[0]) if written else None
        if name in ("slice", "substring") and len(written) == 2:
            owner.root.cuts.append(self._of[written[1]])
        if name in ("split", "replace", "replaceAll") and written:
            self._separated(owner, written[0], own if name == "split" else Demand())
        if name == "invoke":
            tools, result = self._outside.tools, own.field("result")
            self._for_each_text(first, lambda path: tools.setdefault(path, Demand()).merge(result))
            self._note_polling(node, result)
        elif name in ("get", "set", "values", "entries"):
            _map_call(name, owner, self._of[written[-1]] if written else Demand(), own)
        elif name in ("json", "text"):
            own.merge(owner.field("body"))
        elif name == "then":
            own.merge(self._called(callback, [owner]))
        elif name in ("slice", "concat", "toString", "catch", "finally"):
            own.merge(owner, first if name == "concat" else own)
        elif name in ("test", "exec") and written:
            self._matched(first, receiver, own)
        elif name in ("match", "matchAll") and written:
            self._matched(owner, written[0], own if name == "match" else own.element())
        elif name in ("includes", "has", "indexOf", "startsWith", "endsWith"):
            self._later.append(lambda: _searched(owner, first, name))
        elif not self._list_call(name, owner, first, callback, own):
            _text_call(name, owner, own)

    def _separated(self, text: Demand, separator: ScriptNode, parts: Demand) -> None:
        """Record that a text is split at a separator, or has it replaced."""
        for mark in self._examples(separator)[:1]:
            text.root.marks.append((mark, parts.element()))
            self._later.append(partial(_split, text, mark, parts))

    def _list_call(
        self, name: str, owner: Demand, first: Demand, callback: ScriptNode | None, own: Demand
    ) -> bool:
        """Follow a method of lists, and tell whether it is one."""
        if name in _VISIT_ITEMS or name in _GIVE_THE_LIST:
            result = self._called(callback, [owner.element()] * (2 if "ort" in name else 1))
            if name in _TEST_ITEMS:
                result.hint("tested")
            elif name.lower().endswith("map"):
                own.merge(result.in_a_list() if name == "map" else result)
        elif name == "reduce":
            self._called(callback, [own, owner.element()])
            self._later.append(lambda: self._summed(callback))
        elif name in ("push", "unshift", "add"):
            owner.element().merge(first)
        elif name == "flat":
            own.merge(owner.element())
        elif name not in (*_GIVE_AN_ITEM, "join"):
            return False
        item = owner.element()
        own.merge(owner if name in _GIVE_THE_LIST else item if name in _GIVE_AN_ITEM else own)
        return True

    def _examples(self, node: ScriptNode) -> list[str]:
        """List texts that a string or a regular expression in the script stands for."""
        node = self._scopes.constant(node.inner())
        if node.type == "regex":
            return examples_of(node["pattern"].text)
        return [text.value] if (text := string_of(node)) else []

    def _summed(self, callback: ScriptNode | None) -> None:
        """Mark the right side of a `reduce` callback's `+` as a number."""
        body = callback["body"].inner() if callback else None
        if body and body.type == "binary_expression" and body.operator == "+":
            self._of[body["right"]].hint("number")

    def _matched(self, text: Demand, pattern: ScriptNode, captures: Demand) -> None:
        """Record that a string is matched against a regular expression literal."""
        if (regex := self._scopes.constant(pattern.inner())).type == "regex":
            text.hint("string").patterns.append((regex["pattern"].text, captures.element()))


def _text_call(name: str, owner: Demand, own: Demand) -> None:
    """Record what a method of strings or numbers asks of its owner."""
    if name in _KEEP_THE_TEXT:
        own.merge(owner.hint("trimmed" if name == "trim" else "string", "string"))
        owner.hint("cased" if name.endswith("Case") else "string")
    elif name == "split":
        lines = [parts for mark, parts in owner.hint("string").marks if "\n" in mark]
        owner.merge(*lines)  # What is asked of a line is asked of a text of one line.
    elif name == "toFixed":
        owner.hint("number")


def _map_call(name: str, table: Demand, last: Demand, own: Demand) -> None:
    """Follow the values through a method of a `Map`, given its last argument."""
    if name in ("get", "set"):
        table.part().merge(own if name == "get" else last)
    else:
        _listed(table, name, own)


def _searched(whole: Demand, part: Demand, method: str) -> None:
    """Record that a list or a text is searched for a part."""
    if whole.root.item:
        part.root.peers.append(whole.element())
        whole.element().peers.append(part)
    else:
        whole.root.pieces.append((method, part))


def _split(text: Demand, mark: str, parts: Demand) -> None:
    """Record that a text must hold a separator, if a part after the first is read."""
    if any(parts.root.parts) and mark.strip("\n"):
        text.root.pieces.append(("split", Demand.of(mark)))


def _listed(table: Demand, what: str, listing: Demand) -> None:
    """Record that a list holds a table's `values` or `entries`. Its `keys` ask nothing."""
    if what == "values":
        listing.element().merge(table.part())
    elif what == "entries":
        listing.element().hint("tuple").part(1).merge(table.part())


def _looked_up(table: Demand, key: Demand) -> None:
    """Relate a computed key to its table: the known fields suggest keys, or known keys fields."""
    if table.root.fields:
        key.root.peers.append(Demand().merge(*map(Demand.of, table.root.fields)))
    elif table.root.item and "tuple" not in table.element().hints:
        table.element().merge(table.part())
    else:
        for name in [each for each in key.root.literals if isinstance(each, str)]:
            table.field(name).merge(table.part())


def _join_positions(items: Demand) -> None:
    """Merge the demands on a list's positions, unless it is a tuple that nothing goes through."""
    item = items.element()
    if "tuple" not in items.hints or item.is_structured or item.peers or _are_known(items):
        item.merge(*(each for at, each in items.root.parts.items() if at is not None))


def _are_known(items: Demand) -> bool:
    """Tell whether each position of a list holds a constant."""
    return all(each.root.literals for each in items.root.parts.values())


def _positions(array: ScriptNode) -> Iterator[tuple[int, ScriptNode]]:
    """Yield an array's entries with their positions, which count holes as in `[, a]`."""
    position, end = 0, array.span[0]
    for entry in array.children:
        position += array.code.count(",", end, entry.span[0])
        end = entry.span[1]
        yield position, entry


def _is_arithmetic(index: ScriptNode) -> bool:
    """Tell whether an index is a number or a sum, and not a key with a fallback."""
    is_sum = index.type == "binary_expression" and index.operator not in ("??", "||")
    return is_sum or index.type == "number" or index.text.startswith("Math.")


def _is_open_ended(loop: ScriptNode) -> bool:
    """Tell whether a node is a loop that does not just go through a list."""
    is_loop = loop.type in LOOPS and loop.type != "for_in_statement"
    test = loop.get("condition") if loop.type == "for_statement" else None
    return is_loop and not (test and test.text.endswith((".length", ".length;")))
