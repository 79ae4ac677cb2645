"""Picks, from TypeScript's errors, those that can go wrong when the script runs.

Node checks no type, so most errors are harmless: untyped code adds keys to objects, leaves out
arguments and lets JavaScript convert values. An error counts only if its code is listed here.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from tangle_lang.base.source import Span
from tangle_lang.base.wording import did_you_mean, near_miss, quote, suggest
from tangle_lang.scripts.tree import (
    HOLE,
    ScriptNode,
    call_around,
    callee_taking,
    is_assigned,
    key_of,
    member_name,
)
from tangle_lang.typescript.modules import ScriptModule

_MISSING = re.compile(
    r"Property '(.+?)' does not exist on type '(.+?)'\.(?: Did you mean '(.+)'\?)?"
)
_TYPES = re.compile(r"'(.+?)' and '(.+?)'(?: have no overlap)?\.$")
_CASE = re.compile(r"Type '(.+)' is not comparable to type '(.+?)'\.")
_ARGUMENT = re.compile(r"Argument of type '(.+)' is not assignable to parameter of type '(.+)'\.")
_OPTION = re.compile(r"but '(.+?)' does not exist in type '.+'\. Did you mean to write '(.+?)'\?")
_VAGUE = re.compile(r"[Tt]ype '(?:\{\}|unknown|never|object|Object|Function|null|undefined)'")
_BUILT_IN = re.compile(
    r"string|number|boolean|bigint|void|true|false|\"[^|]*\"|-?[\d.]+|.*\[\]|typeof import\(.*"
    r"|(?:Map|Set|Promise|\w+Iterator|Uint8Array|Buffer)<.*>|\w+Constructor|RegExp\w*"
    r"|`.*`|TextEncoder|TextDecoder|Date|Math|JSON|Console|URL|URLSearchParams|Response|Headers|Hash|Hmac"
)
_EXTENSIBLE = re.compile(r".*Error|\(.*=>.*")
_NOT_A_VALUE = re.compile(r".*\[\]|Promise<.*>|\(.*\) => .*")
_NOT_BYTES = re.compile(r"\{ .* \}(?:\[\])?|string\[\]")
_KEYS = ("pair", "method_definition", "shorthand_property_identifier", "public_field_definition")
_CERTAIN = {
    *(1005, 1499, 1500, 1507, 1517),  # Bad syntax, above all in a regular expression.
    1308,  # `await` in a function that is not async.
    2348,  # A class that is called without `new`.
    *(2448, 2449),  # A name that is used before its declaration.
    *(2839, 2845),  # A comparison with a new object or with NaN.
    6234,  # A getter that is called.
}
_MISUSES = {
    *(2349, 2351),  # It cannot be called, or constructed.
    *(2461, 2488),  # It cannot be iterated.
}


class Complaint(NamedTuple):
    """One of TypeScript's errors."""

    code: int
    span: Span
    message: str


class TypeFault(NamedTuple):
    """An error of TypeScript's that can go wrong at run time, in our words."""

    span: Span
    message: str
    help: str | None = None
    replacement: str | None = None
    is_proved: bool = True
    """False if only an annotation, which may be incomplete, speaks against the code."""


class Triage:
    """A filter that keeps those of TypeScript's errors in one script which matter at run time."""

    def __init__(self, module: ScriptModule) -> None:
        self._module = module
        self._tree = module.tree
        self._nodes = {node.span: node for node in module.tree.nodes}  # the innermost at each

    def fault(self, complaint: Complaint) -> TypeFault | None:
        """Return the fault that one of TypeScript's errors shows, or None if it is harmless."""
        if HOLE in complaint.message:
            return None
        if not self._module.parsed.script.is_parsed:
            return _misspelling(complaint)
        node = self._nodes.get(complaint.span)
        if node and node.is_erased:
            return None
        if complaint.code in _CERTAIN:
            return None if self._is_near_hole(complaint.span) else _as_said(complaint)
        judges: dict[int, Callable[[Complaint, ScriptNode], TypeFault | None]] = {
            **dict.fromkeys((2339, 2551), self._missing_member),
            **dict.fromkeys(_MISUSES, self._misuse),
            **dict.fromkeys((2345, 2561, 2769), self._argument),
            2365: self._operands,
            2367: self._comparison,
            2678: self._case,
            2554: self._too_few_arguments,
        }
        judge = judges.get(complaint.code)
        return judge(complaint, node) if judge and node else None

    def causes(self, span: Span) -> Iterator[Span]:
        """Yield the places where a plain check would report the same mistake."""
        yield span
        node = self._nodes.get(span)
        if node and self._module.parsed.script.is_parsed:
            whole = node.parent if node.role == "property" else node
            value = _owner(node) or node
            yield from (whole.span, self._module.scopes.constant(value).span)

    def _missing_member(self, complaint: Complaint, node: ScriptNode) -> TypeFault | None:
        """Return the fault for a member that a type lacks, unless the script may supply it."""
        first, _, details = complaint.message.partition("\n")
        found = _MISSING.fullmatch(first)
        if not found or _VAGUE.search(first):
            return None
        name, type_, meant = found.groups()
        owner, use = _owner(node), node.parent if node.role == "property" else node
        is_built_in = bool(_BUILT_IN.fullmatch(type_)) and not details
        if (use is not node and _is_only_written(use)) or name in self._assigned_names:
            return None
        if not is_built_in and (self._is_input_key(node) or self._is_given(name, node)):
            return None
        is_typo = bool(meant and near_miss(name, [meant]))
        is_open = details or _EXTENSIBLE.fullmatch(type_) or self._may_differ(owner)
        if not is_typo and (is_open or self._is_tested(use)):
            return None
        meant = meant and suggest(name, [meant])
        is_proved = is_typo or is_built_in
        fallback = "check its name, and what the value is" if is_built_in else None
        advice = did_you_mean(meant, fallback or "correct the name, or add it to the type")
        return TypeFault(complaint.span, _lacks(type_, name), advice, meant, is_proved)

    def _misuse(self, complaint: Complaint, node: ScriptNode) -> TypeFault | None:
        """Return the fault for a value that cannot be called, constructed or iterated, if sure."""
        value = node.parent if node.role == "property" else node
        is_unclear = re.search(r"constituents|Each member|' ?[^']* \| ", complaint.message)
        if is_unclear or _VAGUE.search(complaint.message) or self._may_differ(value):
            return None
        return _as_said(complaint)

    def _argument(self, complaint: Complaint, node: ScriptNode) -> TypeFault | None:
        """Return the fault for a misspelt option, or an argument that JavaScript cannot convert."""
        if option := _OPTION.search(complaint.message):
            name, meant = option.groups()
            if node.text != name or not near_miss(name, [meant]):
                return None
            return TypeFault(
                node.span, f"there is no option {quote(name)}", did_you_mean(meant), meant
            )
        found, callee = _ARGUMENT.match(complaint.message), callee_taking(node)
        if not found or not callee or self._may_differ(node):
            return None
        given, wanted = found.groups()
        if given.startswith("Promise<") and "Promise" not in wanted:
            return _as_said(complaint, "add `await`")
        if callee.text in ("Math.max", "Math.min") and given.endswith("[]"):
            return _as_said(complaint, "spread the list with `...`")
        if wanted == "ArtifactRef" and given == "string":
            return _as_said(complaint, "pass the whole ref, after `JSON.parse` if it is an input")
        return _as_said(complaint) if _cannot_convert(callee, given, wanted) else None

    def _operands(self, complaint: Complaint, node: ScriptNode) -> TypeFault | None:
        """Return the fault for an operator between a number and a list, promise or function."""
        types = _TYPES.search(complaint.message)
        if not types or any(map(self._may_differ, node.children)):
            return None
        is_odd = any(map(_NOT_A_VALUE.fullmatch, types.groups())) and "number" in types.groups()
        return _as_said(complaint) if is_odd else None

    def _comparison(self, complaint: Complaint, node: ScriptNode) -> TypeFault | None:
        """Return the fault for a `===` or `!==` whose sides are never equal."""
        types = _TYPES.search(complaint.message)
        if not types or node.operator not in ("===", "!=="):
            return None
        if any(map(self._may_differ, node.children)):
            return None
        kinds = {_kind_of(each) for each in types.groups()}
        is_proved = len(kinds) > 1 and None not in kinds and not self._is_one_of_several(node)
        if not is_proved and not any(self._is_stray(each, types) for each in node.children):
            return None
        one, other = map(quote, types.groups())
        message = f"{one} never equals {other}, so this comparison always comes out the same"
        return TypeFault(node.span, message, "correct the value, or its type", is_proved=is_proved)

    def _case(self, complaint: Complaint, node: ScriptNode) -> TypeFault | None:
        """Return the fault for a `case` that is never taken."""
        types = _CASE.match(complaint.message)
        if not types or not self._is_stray(node, types):
            return None
        message = f"{quote(types[2])} never equals {quote(types[1])}, so this case is never taken"
        return TypeFault(node.span, message, "correct the value, or its type", is_proved=False)

    def _is_stray(self, value: ScriptNode, types: re.Match[str]) -> bool:
        """Tell whether a string is written only here, and meets a type that lists its choices."""
        has_choices = any('" | "' in each or each[0].isupper() for each in types.groups())
        is_alone = (
            sum(each.text[1:-1] == value.text[1:-1] for each in self._tree.all("string")) == 1
        )
        return value.type == "string" and has_choices and is_alone

    def _too_few_arguments(self, complaint: Complaint, node: ScriptNode) -> TypeFault | None:
        """Return the fault for too few arguments in a call of the platform's modules.

        Elsewhere an argument may be optional.
        """
        callee = node.parent if node.role == "property" else node
        if not (call := call_around(callee) or (node if node.get("function") else None)):
            return None
        root = call["function"]
        binding = self._module.scopes.binding(root.get("object") or root)
        is_imported = binding is not None and binding.kind == "import"
        return _as_said(complaint) if is_imported else None

    def _may_differ(self, value: ScriptNode | None) -> bool:
        """Tell whether the script changes a value, so that its type may no longer hold."""
        part: ScriptNode | None
        for part in (value.inner(), self._module.scopes.constant(value)) if value else ():
            while part:
                if part.text in self._changed or self._is_typed_by_default(part):
                    return True
                part = part.get("object")
        return False

    def _is_typed_by_default(self, value: ScriptNode) -> bool:
        """Tell whether its type is only that of a default value, or of a base class."""
        binding = self._module.scopes.binding(value)
        if binding and binding.kind == "parameter":
            value = binding.name.parent.get("value") or value
        is_default = value.role == "value" and value.parent.type.endswith("_parameter")
        is_typed = value.parent.get("type") or value.parent is self._module.parameter
        return value.type == "this" or (is_default and not is_typed)

    def _is_tested(self, use: ScriptNode) -> bool:
        """Tell whether the script allows for a member's absence, here or elsewhere."""
        alike = (each for each in self._tree.all("member_expression") if each.text == use.text)
        return any(map(_allows_absence, (use, *alike)))

    def _is_one_of_several(self, comparison: ScriptNode) -> bool:
        """Tell whether its operand is compared again nearby, as in `x === 1 || x === "1"`."""
        whole = comparison.outer()
        while whole.parent.type == "binary_expression":
            whole = whole.parent.outer()
        operands = (each for each in comparison.children if each.type != "string")
        return any(whole.text.count(f"{each.text} {comparison.operator}") > 1 for each in operands)

    def _is_input_key(self, node: ScriptNode) -> bool:
        """Tell whether it names a key of the input, which the plain checks know better."""
        return any(use.span == node.span for use in self._module.parsed.script.input_uses)

    def _is_given(self, name: str, read: ScriptNode) -> bool:
        """Tell whether some object of the script has this key, other than as a copy of the read."""
        return any(each is not read and each not in read.ancestors() for each in self._keys[name])

    def _is_near_hole(self, span: Span) -> bool:
        """Tell whether a span's line holds a `${…}`."""
        start = self._module.code.rfind("\n", 0, span[0]) + 1
        return HOLE in self._module.code[start:].partition("\n")[0]

    @cached_property
    def _keys(self) -> dict[str, list[ScriptNode]]:
        """Return the entries of the script's objects and classes, by name."""
        found = defaultdict(list)
        for entry in self._tree.all(*_KEYS):
            if key := key_of(entry.get("key") or entry.get("name") or entry):
                found[key.value].append(entry)
        return found

    @cached_property
    def _written(self) -> list[ScriptNode]:
        """Return the expressions that the script assigns to, other than in a declaration."""
        targets = self._tree.all("identifier", "member_expression", "subscript_expression")
        bindings = filter(None, map(self._module.scopes.binding, targets))
        declared = {each.name for each in bindings}
        return [each for each in targets if each not in declared and _is_only_written(each)]

    @cached_property
    def _assigned_names(self) -> set[str]:
        """Return the names of the properties that the script assigns to."""
        return {name.value for name in map(member_name, self._written) if name}

    @cached_property
    def _changed(self) -> set[str]:
        """Return the text of each expression that is reassigned, or gains unknown keys."""
        indexed = (each["object"] for each in self._written if each.get("index"))
        calls = self._tree.all("call_expression")
        merges = (each for each in calls if each["function"].text == "Object.assign")
        targets = (target for call in merges for target in call["arguments"].children[:1])
        return {each.text for each in (*self._written, *indexed, *targets)}


def _cannot_convert(callee: ScriptNode, given: str, wanted: str) -> bool:
    """Tell whether a built-in function needs another kind of argument, and converts none."""
    if callee.text == "JSON.parse":
        return given.startswith("Uint8Array") or (given.startswith("{ ") and given.endswith("}"))
    if wanted.startswith("string | Uint8Array"):  # It is the content of a file.
        return bool(_NOT_BYTES.fullmatch(given))
    is_search = callee.text.endswith((".includes", ".indexOf", ".has"))
    needs_object = wanted.startswith("{ ") and wanted.endswith("}")
    is_scalar = given in ("string", "number", "boolean")
    return is_scalar and ("=>" in wanted or (is_search and needs_object))


def _misspelling(complaint: Complaint) -> TypeFault | None:
    """Return the fault for a misspelt member, in a script that our own parser cannot read."""
    found = _MISSING.fullmatch(complaint.message)
    if not found or not found[3] or not near_miss(found[1], [found[3]]):
        return None
    name, type_, meant = found.groups()
    return TypeFault(complaint.span, _lacks(type_, name), did_you_mean(meant), meant)


def _lacks(type_: str, name: str) -> str:
    """Word the message that a type or module has no such member."""
    module = re.match(r'typeof import\("(.+?)"', type_)
    owner = f"the module {quote(module[1])}" if module else f"the type {quote(type_)}"
    return f"{owner} has no {quote(name)}"


def _as_said(complaint: Complaint, advice: str | None = None) -> TypeFault:
    """Make a fault from TypeScript's own message."""
    lines = (line.strip().rstrip(".") for line in complaint.message.splitlines()[:2])
    message = ": ".join(line[:1].lower() + line[1:] for line in lines)
    return TypeFault(
        complaint.span, re.sub(r"'(.+?)'(?!\w)", lambda f: quote(f[1]), message), advice
    )


def _owner(name: ScriptNode) -> ScriptNode | None:
    """Return the value that a member's name is read from, after a dot or in a pattern."""
    if name.role == "property":
        return name.parent.get("object")
    pattern = next((each for each in name.ancestors() if each.type == "object_pattern"), None)
    return pattern and pattern.parent.get("value")


def _is_only_written(node: ScriptNode) -> bool:
    """Tell whether a target is written without its old value being needed, unlike in `+=`."""
    around = node.outer().parent
    if around.type == "augmented_assignment_expression":
        return is_assigned(node) and around.operator in ("??=", "||=", "&&=")
    return is_assigned(node) and around.type != "update_expression"


def _allows_absence(use: ScriptNode) -> bool:
    """Tell whether the script tests a member, or has a fallback for it."""
    use = use.outer()
    around = use.parent
    if around.type in ("object_assignment_pattern", "unary_expression"):
        return True
    if around.type == "pair_pattern":
        return around["value"].type == "assignment_pattern"
    if around.type == "binary_expression":
        is_checked = any(each.type in ("null", "undefined") for each in around.children)
        return is_checked or around.operator in ("??", "||", "&&")
    is_chained = around.get("optional_chain") is not None or "?." in around.tokens
    return is_chained or use.role == "condition"


def _kind_of(type_: str) -> str | None:
    """Return the kind of all the values of a type, as TypeScript prints it, if it has one."""
    if type_ in ("string", "number", "boolean"):
        return type_
    return "object" if _NOT_A_VALUE.fullmatch(type_) else None
