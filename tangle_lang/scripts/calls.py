"""Finds a script's calls of the platform's modules, and the hosts that it fetches."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, takewhile

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Span
from tangle_lang.base.values import number
from tangle_lang.base.wording import quote
from tangle_lang.scripts import node22
from tangle_lang.scripts.inference import TypeInference
from tangle_lang.scripts.modules import Module
from tangle_lang.scripts.mutation import arrives_unchanged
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
    key_of,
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
        self._classes = module.uses_of("../hub.mjs", "HubClient")
        self._factories = self._members(self._classes, "fromEnv")
        self._clients = _calls(self._factories)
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

    @property
    def are_known(self) -> bool:
        """Tell whether `tool_calls` lists every call of a tool that the script can make."""
        scopes = self._scopes
        invokes = scopes.aliases(self._invokes)
        return (
            all(string_of(path) for _, path, _ in self._invocations)
            and all(call_around(each) or scopes.constant_holding(each) for each in invokes)
            and scopes.are_only_opened(self._any_tools)
            and (self._follows_clients or self._names_each_call())
        )

    def start_of(self, written: ScriptNode) -> tuple[str, str]:
        """Return the text that a string begins with, and the code of what is added to it."""
        operands = self._operands(written)
        texts = [each.value for each in takewhile(bool, map(string_of, operands)) if each]
        rest = operands[len(texts) :]
        parts = rest[0].children if rest and rest[0].type.endswith("string") else []
        if parts and parts[0].type == "string_fragment":
            texts.append(parts[0].text.partition(HOLE)[0])
        return "".join(texts), " + ".join(each.text for each in rest)

    @cached_property
    def _follows_clients(self) -> bool:
        """Tell whether no client is handed on to where it is out of sight."""
        return (
            len(self._clients) == len(self._factories)
            and not (self._module.has_unfollowed_import or self._module.is_passed_on("../hub.mjs"))
            and self._scopes.are_only_opened([*self._classes, *map(_awaited, self._clients)])
        )

    def _names_each_call(self) -> bool:
        """Tell whether a client that is handed on is used only as `….tools.invoke(…)`."""
        seen = {name.span for name, _ in self._reads([*self._clients, *self._any_tools])}
        seen |= {name.span for each in self._any_tools if (name := member_name(each))}
        names = self._tree.all("property_identifier", "shorthand_property_identifier_pattern")
        mentions = [(each, key_of(each)) for each in (*names, *self._tree.all("string"))]
        computed = [
            each for each in self._tree.all("subscript_expression") if not member_name(each)
        ]
        return not any(map(call_around, self._scopes.aliases(computed))) and all(
            name.span in seen or self._is_input(node.parent) or node.parent.type == "pair"
            for node, name in mentions
            if name and name.value in ("tools", "invoke")
        )

    @cached_property
    def _any_tools(self) -> list[ScriptNode]:
        """Return the uses of a client's `tools`. Those of one that is handed on go by the name."""
        if self._clients and self._follows_clients:
            return self._tools
        members = self._tree.all("member_expression", "subscript_expression")
        named = (each for each in members if (name := member_name(each)) and name.value == "tools")
        return list(dict.fromkeys([*self._tools, *(e for e in named if not self._is_input(e))]))

    def _is_input(self, member: ScriptNode) -> bool:
        """Tell whether a member is read from the script's argument, which is only data."""
        binding = self._scopes.binding(member.get("object") or member)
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
        path = self._scopes.binding(given[0].inner())
        if not path or path.is_reassigned or path.name.role != "pattern":
            return [given]
        parameters = path.name.parent.parent
        patterns = [each.get("pattern") for each in parameters.children]
        names = [path.name, *map(self._unchanged_variable, given[1:])]
        found = []
        for call in self._all_calls_of(parameters.parent):
            written = takewhile(lambda each: each.type != "spread_element", arguments_of(call))
            passed = {name: node for name, node in zip(patterns, written, strict=False) if name}
            pairs = zip(names, given, strict=True)
            found.append([passed.get(name, node) if name else node for name, node in pairs])
        return found or [given]

    def _unchanged_variable(self, argument: ScriptNode) -> ScriptNode | None:
        """Return the declared name of a variable that a call is given as it was, or None."""
        binding = self._scopes.binding(argument.inner())
        return binding.name if binding and arrives_unchanged(argument, self._scopes) else None

    def _all_calls_of(self, function: ScriptNode) -> list[ScriptNode]:
        """List the calls of one of the script's functions, or none if others may call it too."""
        own_name, holder = function.get("name"), self._scopes.constant_holding(function)
        uses = [*(self._scopes.references(own_name) if own_name else ())]
        uses += holder.references if holder else ()
        is_declared = holder or function.type == "function_declaration"
        around = islice(function.ancestors(), 3)
        is_exported = any(each.type == "export_statement" for each in around)
        is_private = is_declared and not is_exported and all(map(call_around, uses))
        return _calls(uses) if is_private else []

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
            key, start = self._scopes.constant(given[0]), self._operands(given[0])[0]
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
            start = self._operands(url)[0]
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

    def _operands(self, node: ScriptNode) -> list[ScriptNode]:
        """List the operands of a chain of `+`, with the value of each constant."""
        node, seen, later = self._scopes.constant(node), set(), []
        while node.type == "binary_expression" and node.operator == "+" and node not in seen:
            seen.add(node)
            right = self._scopes.constant(node["right"])
            later.append(right if string_of(right) else node["right"])
            node = self._scopes.constant(node["left"])
        return [node, *reversed(later)]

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
