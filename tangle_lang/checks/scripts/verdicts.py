"""Tests in a script that give the same verdict whatever the data is."""

import re
from collections.abc import Iterator
from itertools import takewhile

from tangle_lang.base.values import KIND_NAMES
from tangle_lang.base.wording import quote
from tangle_lang.checks.scripts.code import MethodCall, ScriptCode, Spots, script_codes
from tangle_lang.expressions.tree import Call
from tangle_lang.scripts.tree import (
    ScriptNode,
    arguments_of,
    is_truth_tested,
    string_of,
    without_set,
)
from tangle_lang.semantic.analysis import Analysis

_STRICT = ("===", "!==")
_EQUALITY = (*_STRICT, "==", "!=")
_COMPARISONS = (*_EQUALITY, "<", "<=", ">", ">=")
_SEARCHES = ("includes", "startsWith", "endsWith", "indexOf", "lastIndexOf", "has")
_FOLDS = {"toLowerCase": "lower", "toUpperCase": "upper"}
_KEEP_THE_CASE = ("trim", "trimStart", "trimEnd", "slice", "substring", "split", "at", "pop")
_WHEN_ABSENT = {"match": "null", "exec": "null", "find": "undefined", "findLast": "undefined"}
_TYPE_NAMES = ("bigint", "boolean", "function", "number", "object", "string", "symbol", "undefined")
_LITERALS = ("string", "number", "true", "false")
_KIND_NAMES: dict[str, str] = {**{str(k): v for k, v in KIND_NAMES.items()}, "date": "a date"}
_MOST_LINKS = 16


def wrong_cases(code: ScriptCode) -> Spots:
    """Find text in one case that is tested for letters of the other."""
    for subject, sought in _text_tests(code):
        literal = code.origin(sought)
        if (text := _letters(literal)) and (case := _case_of(code, subject)):
            folded = text.lower() if case == "lower" else text.upper()
            # A script that also tests for the right spelling works.
            if folded != text and not re.search(f"[\"']{re.escape(folded)}[\"']", code.tree.code):
                advice = "add the flag `i`" if literal.type == "regex" else f"write {quote(folded)}"
                yield literal, f"text in {case} case never holds {quote(text)}", advice


def _text_tests(code: ScriptCode) -> Iterator[tuple[ScriptNode, ScriptNode]]:
    """Yield each tested value, with what it is compared with or searched for."""
    for node in code.tree.all("binary_expression"):
        if node.operator in _EQUALITY:
            yield from ((node["left"], node["right"]), (node["right"], node["left"]))
    for case in code.tree.all("switch_case"):
        yield case.parent.parent["value"], case["value"]
    for _, owner, name, given in code.method_calls(*_SEARCHES, "match", "test", "exec"):
        for argument in given[:1]:
            yield (argument, owner) if name.text in ("test", "exec") else (owner, argument)
            listed = code.origin(without_set(code.origin(owner)))
            yield from ((argument, each) for each in listed.children if listed.type == "array")


def _letters(literal: ScriptNode) -> str | None:
    """Return a string's text, or the words that a pattern starts with and needs as written."""
    if literal.type != "regex":
        return text.value if (text := string_of(literal)) else None
    pattern, flags = literal["pattern"].text, literal.get("flags")
    start = re.match(r"(?:\^|\\b)*([A-Za-z ]+)(?![?*{])", pattern)
    return start[1] if start and "|" not in pattern and not (flags and "i" in flags.text) else None


def _case_of(code: ScriptCode, node: ScriptNode) -> str | None:
    """Return "lower" or "upper" if a text, or each text of a list, has been put in that case."""
    for _ in range(_MOST_LINKS):
        node = code.origin(node)
        call = MethodCall.of(node, *_FOLDS, *_KEEP_THE_CASE, "map")
        if not call:
            break
        if call.name.text in _FOLDS:
            return _FOLDS[call.name.text]
        node = call.owner
        if call.name.text == "map":
            callback = code.function(call.arguments[0]) if call.arguments else None
            node = callback["body"] if callback else call.name
    match code.passed_parts(node):
        case [Call(name="lower" | "upper" as case)]:
            return case
    return None


def comparisons(code: ScriptCode) -> Spots:
    """Find the comparisons whose two sides settle the verdict."""
    for node in code.tree.all("binary_expression"):
        if node.operator in (*_COMPARISONS, "-"):
            yield from _with_itself(code, node)
        for test in (_never_equal, _out_of_range) if node.operator in _COMPARISONS else ():
            yield from test(code, node["left"], node["right"], node.operator)


def _with_itself(code: ScriptCode, node: ScriptNode) -> Spots:
    """Find two inputs that are compared or subtracted, though one expression gives both."""
    sides = [code.origin(node[side], loosely=True) for side in ("left", "right")]
    has_fallback = any(each in node.text for each in ("??", "||"))
    left, right = map(code.passed, sides)
    if left == right and code.passed_parts(sides[0]) and not has_fallback:
        is_one_name = node["left"].text == node["right"].text
        is_converted = sides != [code.origin(node[side]) for side in ("left", "right")]
        if not (is_one_name and is_converted):  # `n !== n` tests for NaN.
            yield node, f"both sides are {quote(left)}", "pass or read the other value on one side"


def _never_equal(code: ScriptCode, left: ScriptNode, right: ScriptNode, operator: str) -> Spots:
    """Find a value that is compared with a literal which JavaScript never makes it equal."""
    if operator not in _EQUALITY:
        return
    made, other, literal = code.origin(left), right.inner(), string_of(right.inner())
    is_strict = operator in _STRICT
    if code.scopes.is_global(other, "NaN"):
        yield right, "nothing equals `NaN`", "test it with `Number.isNaN(…)`"
    elif is_strict and other.type in ("array", "object"):
        yield right, "nothing equals a new list or object", "compare its length or its fields"
    elif made.type == "unary_expression" and made.operator == "typeof" and literal:
        if literal.value not in _TYPE_NAMES:
            advice = "write a type in lower case, or use `Array.isArray(…)` or `=== null`"
            yield right, f"`typeof` never gives {quote(literal.value)}", advice
    elif is_strict and other.type in ("null", "undefined"):
        absent = _when_absent(code, made)
        if (
            absent not in (None, other.type)
            and not _is_compared_with(code, made, absent)
            and not _has_alternative(left.parent)
        ):
            message = f"this is {quote(absent)} when there is none, and never {quote(other.type)}"
            yield right, message, f"write {quote(absent)}"
    elif is_strict and not _has_alternative(left.parent):
        kinds = code.kind_of(left), code.kind_of(right)
        is_reported = code.passed_parts(left) and other.type in _LITERALS  # as `wrong_input_type`
        if kinds == ("date", "date") and made is not code.origin(right):
            yield left.parent, "two dates are never the same object", "compare their `getTime()`"
        elif kinds[0] and kinds[1] and kinds[0] != kinds[1] and not is_reported:
            one, another = (_KIND_NAMES[each] for each in kinds if each)
            yield (
                right,
                f"this compares {one} with {another}, which it never equals",
                "convert one side",
            )


def _has_alternative(comparison: ScriptNode) -> bool:
    """Tell whether the same value is compared again in a chain of `||` or `&&`."""
    chain = takewhile(lambda each: each.operator in ("||", "&&", "("), comparison.ancestors())
    joined = [each for each in chain if each.type == "binary_expression"]
    return bool(joined) and joined[-1].text.count(comparison["left"].text) > 1


def numbers_as_text(code: ScriptCode) -> Spots:
    """Find `Number.isInteger` and the like on text, which they do not convert."""
    for call in code.method_calls("isInteger", "isSafeInteger", "isFinite", "isNaN"):
        for given in call.arguments[:1] if call.owner.text == "Number" else ():
            is_converted_too = f"Number({given.text})" in call.node.parent.text
            if code.kind_of(given) == "string" and not is_converted_too:
                message = f"this is text, so {quote(call.node['function'].text)} is always false"
                yield given, message, "convert it with `Number(…)` first"


def needless_fallbacks(code: ScriptCode) -> Spots:
    """Find `??` after an input that may be missing, and so arrives as empty text."""
    for node in code.tree.all("binary_expression"):
        fallback = node["right"]
        is_felt = fallback.type in _LITERALS and fallback.text.strip("\"'") not in (
            "",
            "0",
            "false",
        )
        was = code.arriving(node["left"]) if node.operator == "??" and is_felt else None
        if was and "null" in was.kinds and not isinstance(code.passed_parts(node["left"])[0], Call):
            message = "a missing value arrives as empty text, so this fallback is never used"
            yield fallback, message, "write `||` in place of `??`"


def _when_absent(code: ScriptCode, made: ScriptNode) -> str | None:
    """Return what stands for no value: `null`, `undefined` or, for an input, empty text."""
    if code.passed_parts(made):
        return '""'
    if made in code.state_calls("get"):
        may_store_null = any("null" in arguments_of(c)[-1].text for c in _writes(code.analysis))
        return None if may_store_null else "undefined"
    call = next((each for each in code.method_calls(*_WHEN_ABSENT) if each.node is made), None)
    return _WHEN_ABSENT[call.name.text] if call and "?." not in made["function"].text else None


def _writes(analysis: Analysis) -> Iterator[ScriptNode]:
    """Yield every state `set` and `cas` call in the workflow's scripts."""
    return (call for each in script_codes(analysis) for call in each.state_calls("set", "cas"))


def _is_compared_with(code: ScriptCode, made: ScriptNode, literal: str | None) -> bool:
    """Tell whether a script also tests a value for the right literal, or in another way."""
    tests = [use.parent for use in code.uses(made)]
    return any(
        each.operator in ("!", "typeof") or each.children[-1].text == literal for each in tests
    )


def _out_of_range(code: ScriptCode, left: ScriptNode, right: ScriptNode, operator: str) -> Spots:
    """Find a length that is tested for being negative, and a day or month that does not exist."""
    made = code.origin(left)
    if right.text == "0" and operator in (">=", "<") and made.text.endswith(".length"):
        if made.type == "member_expression":
            advice = "write `> 0`" if operator == ">=" else "write `=== 0`"
            yield left.parent, "a length is never below 0", advice
    elif operator in _EQUALITY and right.text in ("7", "12"):
        names = ("getDay", "getUTCDay") if right.text == "7" else ("getMonth", "getUTCMonth")
        is_hedged = re.search(rf"{re.escape(left.text)} *{operator} *0", code.tree.code)
        if (call := MethodCall.of(made, *names)) and not (is_hedged and right.text == "7"):
            first, last = ("Sunday", 6) if right.text == "7" else ("January", 11)
            message = f"{quote(call.name.text)} gives 0 to {last}"
            yield right, message, f"count from 0, which is {first}"


def alternatives(code: ScriptCode) -> Spots:
    """Find `x === "a" || "b"`, `x !== "a" || x !== "b"` and `x === "a" && x === "b"`."""
    for node in code.tree.all("binary_expression"):
        if node.operator not in ("||", "&&"):
            continue
        left, right = node["left"].inner(), node["right"].inner()
        left = left["right"].inner() if left.operator == node.operator else left
        if not (first := _equality(left)):
            continue
        second, excluding = _equality(right), "!" if node.operator == "||" else "="
        if node.operator == "||" and string_of(right):
            message = "this text is not compared, and is always truthy"
            yield right, message, f"write {quote(f'{first[0]} {left.operator} {right.text}')}"
        elif (
            second
            and first[0] == second[0]
            and first[1] != second[1]
            and left.operator[0] == right.operator[0] == excluding
        ):
            verdict, other = ("always", "&&") if excluding == "!" else ("never", "||")
            message = f"{quote(first[0])} cannot be both, so this {verdict} holds"
            yield node, message, f"join the two with {quote(other)}"


def _equality(node: ScriptNode) -> tuple[str, str] | None:
    """Return the code of a value, and the text that a node compares it with."""
    if node.type != "binary_expression" or node.operator not in _STRICT:
        return None
    text = string_of(node["right"])
    is_pure = not re.search(r"\b(shift|pop|next)\(|\+\+|--", node["left"].text)
    return (node["left"].text, text.value) if text and is_pure else None


def always_truthy(code: ScriptCode) -> Spots:
    """Find a list, an index or an assignment that stands where a boolean should."""
    for node in code.tree.all("call_expression"):
        search = MethodCall.of(node, "indexOf", "lastIndexOf", "findIndex", "search")
        uses = code.uses(node)
        # A script may guard against a list's absence before it uses it, or after parsing it.
        guards = filter(_guards_a_use, uses)
        is_guarded = not search and (any(guards) or node["function"].text == "JSON.parse")
        tested = [] if is_guarded else [each for each in uses if is_truth_tested(each)]
        if not tested or any(_is_examined(each) for each in uses):
            continue
        if code.kind_of(node) == "array":
            yield tested[0].inner(), "a list is truthy even when it is empty", "test its `length`"
        elif (
            search and node.parent.type != "await_expression" and not _tests_a_prefix(code, search)
        ):
            message = f"{quote(search.name.text)} gives -1, which is truthy, when it finds none"
            yield search.name, message, "compare it with -1"
    for node in code.tree.all("assignment_expression"):
        is_a_step = node.outer().parent.type == "binary_expression"  # as in `ok && (n = 1)`
        if node["right"].type in _LITERALS and is_truth_tested(node) and not is_a_step:
            yield node, "this assigns, and does not compare", "write `===`"


def _guards_a_use(use: ScriptNode) -> bool:
    """Tell whether a value is tested before it is used, as in `a && a.b` or `a ? a[0] : b`."""
    around = use.parent
    if around.type == "ternary_expression":
        return around["consequence"].text.startswith(f"{use.text}[")
    return around.operator == "&&" and around.text.count(use.text) > 1


def _is_examined(use: ScriptNode) -> bool:
    """Tell whether a script compares a value or reads its length, and so knows what it is."""
    around = use.parent
    return around.operator in _COMPARISONS or around.text == f"{use.text}.length"


def _tests_a_prefix(code: ScriptCode, call: MethodCall) -> bool:
    """Tell whether a call may be `!text.indexOf(start)`, the old way to write `startsWith`."""
    is_a_list = code.type_of(call.owner).kinds == {"array"} or isinstance(
        code.passed(call.owner), list
    )
    return call.node.parent.operator == "!" and call.name.text == "indexOf" and not is_a_list
