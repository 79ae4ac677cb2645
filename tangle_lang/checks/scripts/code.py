"""A script's syntax tree within its step, for the checks that follow a value to its origin."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from tangle_lang.base.source import KeyPath
from tangle_lang.base.types import ANY, Type, record
from tangle_lang.base.values import KIND_OF, Json
from tangle_lang.checks.scripts.parsed import ParsedScript, parsed_scripts
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.expressions.tree import Call, Path
from tangle_lang.scripts import builtins
from tangle_lang.scripts.analysis import names_of, parse
from tangle_lang.scripts.inference import TypeInference
from tangle_lang.scripts.input_flow import Flow
from tangle_lang.scripts.records import Arrived
from tangle_lang.scripts.tree import (
    FUNCTIONS,
    ScriptNode,
    arguments_of,
    call_around,
    function_around,
    member_name,
)
from tangle_lang.semantic.analysis import Analysis

Part = str | Path | Call
Spots = Iterator[tuple[ScriptNode, str, str]]
"""The place, the message and the help of each finding."""

_MOST_LINKS = 16
_LITERALS = {
    "string": "string",
    "template_string": "string",
    "number": "number",
    "true": "boolean",
    "false": "boolean",
    "array": "array",
}
TO_NUMBER = ("Number", "parseInt", "parseFloat", "Number.parseInt", "Number.parseFloat")


class MethodCall(NamedTuple):
    node: ScriptNode
    owner: ScriptNode
    name: ScriptNode
    arguments: list[ScriptNode]

    @staticmethod
    def of(node: ScriptNode, *names: str) -> "MethodCall | None":
        """Take a node apart, if it calls a method with one of these names."""
        callee = node["function"].inner() if node.type == "call_expression" else node
        if callee is node or callee.type != "member_expression":
            return None
        name = callee["property"]
        found = MethodCall(node, callee["object"], name, arguments_of(node))
        return found if name.text in names else None


class ScriptCode:
    """One step's script, with its names resolved and its input at hand."""

    def __init__(self, analysis: Analysis, parsed: ParsedScript) -> None:
        self.analysis = analysis
        self.parsed = parsed
        self.action = parsed.action
        self.tree = parse(parsed.config["source"])
        self.scopes, self.module = names_of(self.tree)

    def report(self, rule: Rule, node: ScriptNode, message: str, advice: str) -> Diagnostic:
        """Build a rule's diagnostic at a script node's position in the workflow file."""
        return rule.at(self.parsed.in_file(node.span), message, advice)

    def method_calls(self, *names: str) -> Iterator[MethodCall]:
        """Yield the calls of methods with these names, unless the script defines such a method."""
        named = (each for each in self.tree.all("property_identifier") if each.text in names)
        calls = (MethodCall.of(call, *names) for e in named if (call := call_around(e.parent)))
        return (each for each in calls if each and each.name.text not in self._own_names)

    def state_calls(self, *names: str) -> list[ScriptNode]:
        """List the calls of these functions of the state that are given a key."""
        calls = map(call_around, self.module.uses_of("../state.mjs", *names))
        return [each for each in calls if each and arguments_of(each)]

    def origin(self, node: ScriptNode, *, loosely: bool = False) -> ScriptNode:
        """Follow constants and `await` to the expression that makes a value.

        `loosely` also looks through a fallback after `??` or `||`, and a conversion to a number.
        """
        for _ in range(_MOST_LINKS):
            node = self.scopes.constant(node)
            if node.type == "await_expression":
                node = node.children[0]
            elif loosely and node.type == "binary_expression" and node.operator in ("??", "||"):
                node = node["left"]
            elif loosely and is_call_of(node, *TO_NUMBER):
                node = arguments_of(node)[0]
            else:
                break
        return node

    def uses(self, value: ScriptNode) -> list[ScriptNode]:
        """List where a value ends up, awaited or through constants, with its parentheses."""
        if value.outer().parent.type == "await_expression":
            value = value.outer().parent
        aliases = self.scopes.aliases([value])
        return [each.outer() for each in aliases if not self._names_a_constant(each.outer())]

    def function(self, node: ScriptNode) -> ScriptNode | None:
        """Return the function that an expression stands for, if the script writes it out."""
        found = self.scopes.constant(node)
        return found if found.type in FUNCTIONS else None

    def number(self, node: ScriptNode) -> float | None:
        """Return the value of a number that the script or its `input` writes out."""
        node = self.origin(node)
        if node.type != "number":
            value = self.passed(node)
            return value if type(value) in (int, float) else None
        try:
            return float(node.text)
        except ValueError:
            return None

    def type_of(self, node: ScriptNode) -> Type:
        """Return the inferred type of a script node."""
        return self._inference.type_of(node)

    def kind_of(self, written: ScriptNode) -> str | None:
        """Return the kind that a value has by the way it is made: one of JSON's, or "date"."""
        node = self.origin(written)
        if (passed := self.passed(node)) is not None:
            return KIND_OF[type(passed)]
        if node.type == "new_expression":
            return "date" if self.scopes.is_global(node["constructor"], "Date") else None
        if node.type == "member_expression":
            name, owner = node["property"].text, node["object"]
            is_counted = name == "length" and self.type_of(node).kinds == {"number"}
            return (
                "number" if is_counted or (name == "status" and self.is_a_response(owner)) else None
            )
        if node.type == "call_expression":
            return self._kind_of_result(node)
        is_computed = node.type in ("binary_expression", "unary_expression")
        gives = builtins.OPERATORS.get(node.operator) if is_computed else None
        return min(gives.kinds) if gives else _LITERALS.get(node.type)

    def is_a_response(self, node: ScriptNode) -> bool:
        """Tell whether an expression is what `fetch` resolves to."""
        made = self.origin(node)
        is_fetched = is_call_of(made, "fetch") and self.scopes.is_global(made["function"], "fetch")
        return is_fetched and made.outer().parent.type == "await_expression"

    def is_in_output(self, node: ScriptNode) -> bool:
        """Tell whether an expression is a field of the object that the script returns."""
        holder = (node.parent.parent if node.parent.type == "pair" else node.parent).outer()
        is_returned = holder.parent.type in ("return_statement", "arrow_function")
        return (
            holder.inner().type == "object"
            and is_returned
            and function_around(holder) is self.module.entry_point()
        )

    def arriving(self, node: ScriptNode) -> Type | None:
        """Return the type that an input had before it became text, if one expression gives it."""
        keys = self._input_keys(node)
        site = self.analysis.template_at(self.action, "input", *keys) if keys else None
        expression = site.holes[0].expression if site and site.is_one_expression else None
        return self.analysis.typer.type_of(site.scope, expression) if site and expression else None

    def passed(self, node: ScriptNode) -> Json:
        """Return what the step's `input` writes for an expression, or None if it is no input."""
        keys = self._input_keys(node)
        value: Json = self.parsed.config.get("input") if keys else None
        for key in keys:
            value = value[key]
        return value

    def passed_parts(self, node: ScriptNode) -> Sequence[Part]:
        """Return the texts and expressions that an input is put together from."""
        at = ("input", *self._input_keys(node))
        return next((each.parts for each in self.action.templates if each.at == at and at[1:]), ())

    def _kind_of_result(self, call: ScriptNode) -> str | None:
        """Return the JSON kind that a call is known to return, or None."""
        if is_call_of(call, "JSON.parse"):
            was = self.arriving(arguments_of(call)[0])
            return "array" if was and was.kinds == {"array"} else None
        method = MethodCall.of(call, *builtins.METHODS, "map", "flatMap", "filter")
        if not method:
            gives = builtins.FUNCTIONS.get(call["function"].text)
            return min(gives.kinds) if gives and self.type_of(call).kinds == gives.kinds else None
        if method.name.text in self._own_names or "?." in call["function"].text:
            return None
        if gives := builtins.METHODS.get(method.name.text):
            return min(gives.kinds)
        given = method.arguments[:1]
        return "array" if any(self.function(e) or e.text == "Boolean" for e in given) else None

    def _input_keys(self, node: ScriptNode) -> KeyPath:
        """Return the key path of the script input that a node holds unchanged, if it does."""
        found = self._inputs.type_of(node)
        return found.keys if isinstance(found, Arrived) and found.is_whole else ()

    def _names_a_constant(self, node: ScriptNode) -> bool:
        """Tell whether a node initialises a variable whose value stays fixed."""
        is_declared = node.parent.type == "variable_declarator"
        binding = self.scopes.binding(node.parent["name"]) if is_declared else None
        return bool(binding and binding.value)

    @cached_property
    def _own_names(self) -> set[str]:
        """Return the names of the methods and members that the script defines itself."""
        keys = (each for each in self.tree.all("property_identifier") if each.role != "property")
        return {e.text for e in keys if e.role == "name" or e.parent.children[-1].type in FUNCTIONS}

    @cached_property
    def _inputs(self) -> Flow:
        """Return the analysis of how the step's input flows through the script."""
        given = _traced(self.parsed.config.get("input"), ())
        return Flow(self.tree, self.scopes, self.module.entry_point(), given)

    @cached_property
    def _inference(self) -> TypeInference:
        """Return the script's type inference."""
        return TypeInference(self.tree, self.scopes, self.module.entry_point())


def script_codes(analysis: Analysis, *words: str) -> Iterator[ScriptCode]:
    """Yield the readable scripts of a workflow, or only those that hold one of some words."""
    for parsed in parsed_scripts(analysis, faultless=True):
        is_wanted = not words or any(each in parsed.config["source"] for each in words)
        if is_wanted and parsed.script.is_parsed:
            yield ScriptCode(analysis, parsed)


def returned_at(analysis: Analysis, part: Part) -> tuple[ScriptCode, ScriptNode] | None:
    """Find the one expression of a script that gives what `steps.ID.FIELD` reads."""
    if not isinstance(part, Path) or part.root != "steps" or len(part.segments) != 2:
        return None
    step = analysis.program.step_read_by(part)
    code = next((e for e in script_codes(analysis) if step and e.action is step.action), None)
    spans = code.parsed.script.field_spans(part.segments[1]) if code else []
    if not code or len(spans) != 1:
        return None
    for entry in code.tree.all("pair", "shorthand_property_identifier"):
        if (entry.get("key") or entry).span == spans[0]:
            return code, entry.get("value") or entry
    return None


def is_call_of(node: ScriptNode, *functions: str) -> bool:
    """Tell whether a node passes an argument to a function that is written in one of these ways."""
    is_call = node.type == "call_expression" and node["function"].text in functions
    return is_call and bool(arguments_of(node))


def field_read(node: ScriptNode, *names: str) -> ScriptNode | None:
    """Return the `a` of `a.b`, if `b` is one of some names."""
    name = member_name(node)
    return node["object"] if name and name.value in names else None


def _traced(value: Json, keys: KeyPath) -> Type:
    """Type an `input` so that each value in it tells its own keys."""
    if isinstance(value, dict):
        return record({key: _traced(each, (*keys, key)) for key, each in value.items()}, "open")
    return Arrived(keys, ANY)
