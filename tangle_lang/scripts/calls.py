"""Finds a script's calls of the platform's modules, and the hosts that it fetches."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Span
from tangle_lang.base.values import number
from tangle_lang.base.wording import quote
from tangle_lang.scripts import node22
from tangle_lang.scripts.inference import TypeInference
from tangle_lang.scripts.modules import Module
from tangle_lang.scripts.promises import is_used_as_its_value
from tangle_lang.scripts.records import Problem, SourceText, StateKey, ToolArgument, ToolCall
from tangle_lang.scripts.scopes import Scopes
from tangle_lang.scripts.tree import (
    FUNCTIONS,
    HOLE,
    ScriptNode,
    Tree,
    arguments_of,
    call_around,
    callee_taking,
    is_only_opened,
    key_of,
    member_around,
    member_name,
    string_of,
)

_MAX_ARGUMENT_DEPTH = 16
_KEYWORDS = {"true": True, "false": False, "null": None}
_DECIMAL = lazy_pattern(r"-?\d{1,15}(?:\.\d+)?")
_URL = lazy_pattern(r"""https?://([a-zA-Z0-9.-]+\.[a-zA-Z]{2,})(?=(?::\d+)?(?:[/?#]|["'`]\Z))""")


class Calls:
    """A script's calls of the Hub, the state and `fetch`."""

    def __init__(
        self, tree: Tree, scopes: Scopes, module: Module, inference: TypeInference
    ) -> None:
        self._tree = tree
        self._scopes = scopes
        self._module = module
        self._inference = inference
        self._clients = _calls(self._members(module.uses_of("../hub.mjs", "HubClient"), "fromEnv"))
        self._tools = self._members(self._clients, "tools")
        self._fetches = _calls([use for use in scopes.free if use.text == "fetch"])

    def hub_clients(self) -> Iterator[Span]:
        """Yield the span of each call of `HubClient.fromEnv`."""
        return (call["function"].span for call in self._clients)

    def tool_calls(self) -> Iterator[ToolCall]:
        """Yield each call of `hub.tools.invoke` whose path is a literal."""
        for call, path, given in self._invocations:
            if text := string_of(path):
                argument = self._argument(given) if given else None
                yield ToolCall(*text, argument, call.span[0], self._is_searched(call, argument))

    def _is_searched(self, call: ScriptNode, given: ToolArgument | None) -> bool:
        """Tell whether the script searches a call's result, as if it were the whole list."""
        if given and (given.is_open or given.fields is None):
            return False  # It may ask for each page.
        lists = self._members([call], "result")
        lists += _calls(self._members(lists, "map", "filter"))
        return bool(self._members(lists, "some", "every", "find", "includes"))

    def rest_of(self, written: ScriptNode) -> str:
        """Return the code of a string that is put together, without the text at its start."""
        whole, first = self._scopes.constant(written), self._leftmost(written)
        return whole.text.replace(first.text, "", 1) if string_of(first) else whole.text

    @property
    def are_known(self) -> bool:
        """Tell whether `tool_calls` lists every call of a tool that the script can make."""
        mentions = self._tree.all("property_identifier", "shorthand_property_identifier_pattern")
        seen = {name.span for name, _ in self._reads(self._any_tools)}
        followed = self._scopes.aliases(self._invokes)
        members = filter(None, map(member_around, self._scopes.aliases(self._clients)))
        return (
            all(string_of(path) for _, path, _ in self._invocations)
            and all(call_around(each) or _is_named(each) for each in followed)
            and all(map(is_only_opened, self._scopes.aliases(self._any_tools)))
            and all(map(member_name, members))
            and all(each.span in seen for each in mentions if each.text == "invoke")
        )

    def start_of(self, written: ScriptNode) -> tuple[str, bool]:
        """Return how a string begins, and whether the script adds to that when it runs."""
        whole, first = self._scopes.constant(written), self._leftmost(written)
        if text := string_of(first):
            return text.value, first is not whole
        parts = first.children if first.type.endswith("string") else []
        is_text = parts and parts[0].type == "string_fragment"
        return parts[0].text.partition(HOLE)[0] if is_text else "", True

    @cached_property
    def _any_tools(self) -> list[ScriptNode]:
        """Return the uses of a client's `tools`, also of a client passed to a function."""
        members = self._tree.all("member_expression")
        named = (each for each in members if each["property"].text == "tools")
        called = (each for each in named if member_around(each) and not self._is_input(each))
        return list(dict.fromkeys([*self._tools, *called]))

    def _is_input(self, member: ScriptNode) -> bool:
        """Tell whether a member is read from the script's argument, which is only data."""
        binding = self._scopes.binding(member["object"])
        return bool(binding and binding.name.parent.parent.parent is self._module.entry_point())

    @cached_property
    def _invokes(self) -> list[ScriptNode]:
        """Return the uses of `tools.invoke`."""
        return self._members(self._any_tools, "invoke")

    @cached_property
    def _invocations(self) -> list[tuple[ScriptNode, ScriptNode, ScriptNode | None]]:
        """List each call of `invoke`, with each path that it may be given and that input."""
        return [
            (call, path, given[1] if len(given) > 1 else None)
            for call in _calls(self._scopes.aliases(self._invokes))
            for given in self._through_wrapper(arguments_of(call) or [call])
            for path in self._alternatives(given[0])
        ]

    def _through_wrapper(self, given: list[ScriptNode]) -> list[list[ScriptNode]]:
        """Replace a helper's parameters by the arguments of each call, if the path is one."""
        names = [binding.name if binding else None for binding in map(self._scopes.binding, given)]
        binding = self._scopes.binding(given[0].inner())
        if not binding or binding.is_reassigned or binding.name.role != "pattern":
            return [given]
        parameters = binding.name.parent.parent
        function = parameters.parent
        name = function.get("name") or function.outer().parent.get("name")
        uses = self._scopes.references(name) if name else ()
        is_exported = any(
            each.type == "export_statement" for each in islice(function.ancestors(), 3)
        )
        if is_exported or not uses or not all(map(call_around, uses)):
            return [given]
        patterns = [each.get("pattern") for each in parameters.children]
        passed = (dict(zip(patterns, arguments_of(c), strict=False)) for c in _calls(list(uses)))
        return [
            [
                each.get(name, node) if name else node
                for name, node in zip(names, given, strict=True)
            ]
            for each in passed
        ]

    def _alternatives(self, written: ScriptNode) -> list[ScriptNode]:
        """Return both branches of a ternary, or else the one expression."""
        node = self._scopes.constant(written)
        if node.type != "ternary_expression":
            return [node]
        return [self._scopes.constant(node[side]) for side in ("consequence", "alternative")]

    def state_keys(self) -> Iterator[StateKey]:
        """Yield each key that the script stores in the state, with its value's type."""
        for call in _calls(self._module.uses_of("../state.mjs", "set", "cas")):
            if len(given := arguments_of(call)) < 2:
                continue
            key, start = self._scopes.constant(given[0]), self._leftmost(given[0])
            text = string_of(start) or SourceText("", key.span)
            is_prefix = string_of(key) is None
            yield StateKey(*text, self._inference.type_of(given[-1]), is_prefix)

    def fetched_hosts(self) -> Iterator[SourceText]:
        """Yield each host that a `fetch` spells out."""
        for call in self._fetches:
            url = self._scopes.constant((arguments_of(call) or [call])[0])
            if url.type == "new_expression" and url["constructor"].text == "URL":
                given = arguments_of(url)
                url = self._scopes.constant(given[0]) if len(given) == 1 else url
            start = self._leftmost(url)
            found = _URL.match(start.text, 1) if start.type.endswith("string") else None
            # What is added to a string that ends at the host may lengthen the host.
            if found and (start is url or found.end() < len(start.text) - 1 or _adds_a_path(url)):
                at = start.span[0]
                yield SourceText(found[1].lower(), (at + found.start(1), at + found.end(1)))

    def problems(self) -> Iterator[Problem]:
        """Report missing `await`s, and replies of `invoke` that are used without `result`."""
        yield from self._missing_awaits()
        yield from self._unopened_replies()

    def _missing_awaits(self) -> Iterator[Problem]:
        """Report promises that are used as values, and platform calls that nothing awaits."""
        functions = self._members(self._tools, "invoke", "search", "describe")
        for module in ("../state.mjs", "../artifacts.mjs"):
            functions += self._module.uses_of(module, *node22.BUNDLED_MODULES[module])
        of_platform, entry_point = set(_calls(functions)), self._module.entry_point()
        for call in (*of_platform, *self._other_promises()):
            name = call["function"]
            if call in of_platform and call.outer().parent.type == "expression_statement":
                message = f"nothing waits for {quote(name.text)}, so the step may end before it"
            elif is_used_as_its_value(call, self._scopes, entry_point):
                message = f"{quote(name.text)} gives a promise, which is used here as the value"
            else:
                continue
            yield Problem("missing_await", name.span, message, "put `await` before the call")

    def _other_promises(self) -> Iterator[ScriptNode]:
        """Yield the calls of `fetch`, of a response's body, and of own `async` functions."""
        yield from self._fetches
        responses = [each for call in self._fetches if (each := _awaited(call)) is not call]
        yield from _calls(self._members(responses, "json", "text"))
        for call in self._tree.all("call_expression"):
            callee = self._scopes.constant(call["function"])
            is_async = "async" in callee.tokens and "*" not in callee.tokens
            if is_async and call["function"].type == "identifier":
                yield call

    def _unopened_replies(self) -> Iterator[Problem]:
        """Report a reply of `invoke` that is used as the tool's answer, which is its `result`."""
        for call in _calls(self._members(self._tools, "invoke")):
            reply = _awaited(call)
            uses = [] if reply is call else self._scopes.aliases([reply])
            names = [name for name, _ in self._reads([reply])] if uses else []
            callees = [self._scopes.constant(each) for each in map(callee_taking, uses) if each]
            may_be_opened = any(each.type in FUNCTIONS for each in callees)
            if may_be_opened or any(name.value == "result" for name in names):
                continue
            faults = [(name.span, f"has no {quote(name.value)}") for name in names]
            faults += [(use.span, "is not a list") for use in uses if _is_looped_over(use)]
            for span, fault in faults[:1]:
                advice = "write `const { result } = await …`, and read it from `result`"
                message = f"`invoke` gives `{{ result }}`, which {fault}"
                yield Problem("reply_not_opened", span, message, advice)

    def _members(self, owners: list[ScriptNode], *names: str) -> list[ScriptNode]:
        """Return the uses of the named members of some objects."""
        return [use for name, uses in self._reads(owners) if name.value in names for use in uses]

    def _reads(self, owners: list[ScriptNode]) -> Iterator[tuple[SourceText, Sequence[ScriptNode]]]:
        """Yield each member read from some values, awaited or not, with its uses."""
        return self._scopes.members_read([_awaited(each) for each in owners])

    def _leftmost(self, node: ScriptNode) -> ScriptNode:
        """Return the first operand of a chain of `+`."""
        node, seen = self._scopes.constant(node), set()
        while node.type == "binary_expression" and node.operator == "+" and node not in seen:
            seen.add(node)
            node = self._scopes.constant(node["left"])
        return node

    def _argument(self, written: ScriptNode, depth: int = 0) -> ToolArgument:
        """Describe an argument as far as it is written out: a literal, an object or an array."""
        node = written.inner()
        if depth > _MAX_ARGUMENT_DEPTH or written.type == "spread_element":
            return ToolArgument(written.span)
        argument = ToolArgument(node.span, self._inference.type_of(node))
        if node.type == "object":
            return self._with_fields(argument, node, depth)
        if node.type == "array" and all(each.type != "spread_element" for each in node.children):
            items = tuple(self._argument(each, depth + 1) for each in node.children)
            return argument._replace(items=items)
        if text := string_of(node):
            return argument._replace(is_literal=True, value=text.value)
        if node.type in _KEYWORDS:
            return argument._replace(is_literal=True, value=_KEYWORDS[node.type])
        if node.type in ("number", "unary_expression") and _DECIMAL.fullmatch(node.text):
            return argument._replace(is_literal=True, value=number(float(node.text)))
        return argument

    def _with_fields(self, argument: ToolArgument, node: ScriptNode, depth: int) -> ToolArgument:
        """Add the entries of an object literal to an argument."""
        fields: dict[str, ToolArgument] = {}
        is_open = False
        for entry in node.children:
            if key := key_of(entry.get("key") or entry):
                value = self._argument(entry.get("value") or entry, depth + 1)
                fields[key.value] = value._replace(key_span=key.span)
            else:  # It may replace any value before it.
                is_open = True
                fields = {n: ToolArgument(a.span, key_span=a.key_span) for n, a in fields.items()}
        return argument._replace(fields=fields, is_open=is_open)


def _calls(functions: list[ScriptNode]) -> list[ScriptNode]:
    """Return the calls of some function expressions, in the order of the text."""
    return sorted(filter(None, map(call_around, functions)), key=lambda call: call.span)


def _is_named(node: ScriptNode) -> bool:
    """Tell whether an expression is stored in a variable's declaration."""
    return node.outer().parent.type == "variable_declarator"


def _awaited(node: ScriptNode) -> ScriptNode:
    """Return the `await` around an expression, or the expression if there is none."""
    around = node.outer().parent
    return around if around.type == "await_expression" else node


def _is_looped_over(node: ScriptNode) -> bool:
    return node.outer().role == "right" and "of" in node.outer().parent.tokens


def _adds_a_path(url: ScriptNode) -> bool:
    """Tell whether the second operand in a chain of `+` is a string that begins with `/`."""
    while url.type == "binary_expression" and url["left"].type == "binary_expression":
        url = url["left"]
    return url.type == "binary_expression" and url["right"].text[1:2] == "/"
