"""Collects what a script's code takes for granted about the values that `Flow` can follow."""

import re
from collections.abc import Iterator

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.types import Type
from tangle_lang.base.values import Json
from tangle_lang.scripts.input_flow import Flow
from tangle_lang.scripts.records import Arrived, Assumption, Parsed, SourceText
from tangle_lang.scripts.scopes import Scopes
from tangle_lang.scripts.tree import (
    ScriptNode,
    Tree,
    arguments_of,
    is_assigned,
    key_of,
    member_name,
    string_of,
    without_set,
)

_SEARCHES = ("includes", "startsWith", "endsWith", "indexOf", "lastIndexOf")
_LABEL = lazy_pattern(r"\^?(?:\\b|\\s\*)?([A-Z][A-Z_]{2,}:)")
"""How a pattern that looks for a labelled line begins."""
_ANCHORED = lazy_pattern(r"\^(?:\\s\*)?((?:[\w !-]|\\[/.])+)(?![?*{])")
"""The plain characters that a pattern needs at the start of a text."""


def assumptions_in(tree: Tree, scopes: Scopes, flow: Flow) -> Iterator[Assumption]:
    """Yield what a script assumes of its values: their fields, constants and contents."""
    yield from _members(tree, flow)
    yield from _comparisons(tree, scopes, flow)
    yield from _searches(tree, scopes, flow)


def _members(tree: Tree, flow: Flow) -> Iterator[Assumption]:
    """Yield an assumption for each field that the script reads or destructures."""

    def has(owner: Type | None, name: SourceText | None, is_optional: bool) -> Iterator[Assumption]:
        """Yield the assumption that a value has a field, unless the script may set it."""
        if owner and owner is not flow.given and name and flow.may_lack(name.value):
            yield Assumption("has", owner, name.value, name.span, is_optional)

    for member in tree.all("member_expression", "subscript_expression"):
        if not is_assigned(member):
            yield from has(
                flow.type_of(member["object"]), member_name(member), _allows_another_shape(member)
            )
    for pattern in tree.all("object_pattern"):
        for entry in pattern.children:
            key = key_of(entry.get("key") or entry)
            yield from has(flow.owner_of(pattern), key, is_optional=False)


def _allows_another_shape(member: ScriptNode) -> bool:
    """Tell whether the script allows for another shape, as in `row.id ?? row.key`."""
    around = member.outer().parent
    if around.type == "binary_expression" and around.operator in ("??", "||", "&&"):
        return all(each.inner().type.endswith("_expression") for each in around.children)
    return member.outer().role == "condition" and around.type == "ternary_expression"


def _comparisons(tree: Tree, scopes: Scopes, flow: Flow) -> Iterator[Assumption]:
    """Yield an assumption for each comparison with a literal, and each ordering of inputs."""

    def equals(subject: ScriptNode, other: ScriptNode) -> Iterator[Assumption]:
        """Yield the assumption that a value can equal a literal."""
        found, literal = flow.type_of(subject), _literal(scopes.constant(other))
        if found and literal:
            is_tolerant = _has_alternative(other.parent, subject)
            yield Assumption("equals", found, literal[0], other.span, is_tolerant)

    for node in tree.all("binary_expression"):
        left, right = node["left"], node["right"]
        if node.operator in ("===", "!=="):
            yield from (*equals(left, right), *equals(right, left))
        elif node.operator in ("==", "!="):  # These convert, unless both sides are text.
            loose = (*equals(left, right), *equals(right, left))
            yield from (a for a in loose if isinstance(a.value, str) and "string" in a.type.kinds)
        elif node.operator in ("<", "<=", ">", ">="):
            sides = [each for each in map(flow.type_of, (left, right)) if isinstance(each, Arrived)]
            if len(sides) == 2 and all(each.is_whole for each in sides):
                yield from (Assumption("orders", each, None, node.span) for each in sides)
    for switch in tree.all("switch_statement"):
        for case in switch["body"].children:
            if value := case.get("value"):
                yield from equals(switch["value"], value)


def _has_alternative(comparison: ScriptNode, subject: ScriptNode) -> bool:
    """Tell whether a comparison is one of several with the same value, joined by `||` or `&&`."""
    whole = comparison
    while whole.parent.type == "binary_expression" and whole.parent.operator in ("||", "&&"):
        whole = whole.parent
    return comparison.type == "binary_expression" and whole.text.count(subject.text) > 1


def _literal(node: ScriptNode) -> tuple[Json] | None:
    """Return a literal's value in a tuple, or None if the node is no literal.

    Empty text is left out, since anything may arrive so.
    """
    if text := string_of(node):
        return (text.value,) if text.value else None
    if node.type == "number" and node.text.isdecimal():
        return (int(node.text[:15]),)
    return (node.type == "true",) if node.type in ("true", "false") else None


def _searches(tree: Tree, scopes: Scopes, flow: Flow) -> Iterator[Assumption]:
    """Yield an assumption for each search in an input's text, by a string or a pattern."""
    for call in tree.all("call_expression"):
        callee, given = call["function"], arguments_of(call)
        if not given or not (method := member_name(callee)):
            continue
        owner, argument = callee["object"], given[0]
        if method.value in ("test", "exec"):
            owner, argument = argument, owner
        found, sought = flow.type_of(owner), scopes.constant(argument)
        if method.value in ("includes", "has"):
            yield from _memberships(flow.type_of(argument), scopes.constant(owner), scopes)
        if not isinstance(found, Arrived | Parsed):
            element = found.element() if found and found.kinds == {"array"} else None
            is_of_objects = element and element.kinds <= {"object", "null"}
            if (
                element
                and is_of_objects
                and method.value in _SEARCHES
                and (value := _literal(sought))
            ):
                yield Assumption("equals", element, value[0], argument.span)
            continue
        if method.value in ("startsWith", "test", "exec", "match"):
            yield from _start(found, sought)
        if method.value in _SEARCHES and (text := string_of(sought)) and text.value.strip():
            is_tolerant = call.parent.operator == "||" or call.parent.parent.operator == "&&"
            yield Assumption("contains", found, text.value, argument.span, is_tolerant)
        elif sought.type == "regex" and "|" not in sought.text.partition(":")[0]:
            flags = sought.get("flags")
            if (label := _LABEL.match(sought["pattern"].text)) and method.value != "replace":
                ignores_case = bool(flags and "i" in flags.text)
                yield Assumption("labelled", found, label[1], sought.span, ignores_case)


def _memberships(found: Type | None, listed: ScriptNode, scopes: Scopes) -> Iterator[Assumption]:
    """Yield each word of the list or set in which a script looks up an input's text."""
    listed = scopes.constant(without_set(listed))
    if isinstance(found, Arrived) and listed.type == "array":
        for word in filter(None, map(string_of, listed.children)):
            yield Assumption("equals", found, word.value, word.span, is_tolerant=True)


def _start(found: Type, sought: ScriptNode) -> Iterator[Assumption]:
    """Yield the text that a prefix or an anchored pattern needs a value to begin with.

    It is empty for a pattern that may take any start.
    """
    if text := string_of(sought):
        yield Assumption("begins", found, text.value, sought.span)
    elif sought.type == "regex":
        pattern, flags = sought["pattern"].text, sought.get("flags")
        has_choice = "|" in re.sub(r"\([^()]*\)", "", pattern)
        start = None if has_choice else _ANCHORED.match(pattern)
        prefix = start[1].replace("\\", "") if start else ""
        yield Assumption("begins", found, prefix, sought.span, bool(flags and "i" in flags.text))
