"""What scripts read from the state, against what they store in it."""

from collections.abc import Iterator
from itertools import chain, islice

from tangle_lang.base.types import ANY, record, union
from tangle_lang.base.wording import near_miss, quote
from tangle_lang.checks.scripts.code import MethodCall, ScriptCode, field_read
from tangle_lang.checks.scripts.keys import may_be_equal
from tangle_lang.checks.scripts.misuses import SCRIPT_MISTAKE
from tangle_lang.checks.scripts.state_calls import StateCall, state_calls
from tangle_lang.checks.scripts.values import missing_member
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.diagnostics.registry import rule_named
from tangle_lang.scripts.records import Assumption
from tangle_lang.scripts.tree import (
    ScriptNode,
    callee_taking,
    function_around,
    is_truth_tested,
    member_around,
    without_set,
)
from tangle_lang.semantic.analysis import Analysis

_OF_AN_ENTRY = ("value", "version")
_ARITHMETIC = ("+", "-", "*", "/", "%")
_ORDERINGS = ("<", "<=", ">", ">=")
_ALLOWING = ("??", "||", "&&", "typeof", "===", "!==", "==", "!=", "instanceof")
"""With these, a script can tell that a value is absent or of another type."""


def findings(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report each call of the state that is at odds with its own use, or with the other calls."""
    calls = state_calls(analysis)
    for call in calls:
        if "get" in call.function and call.node.outer().parent.type != "await_expression":
            continue
        others = [each for each in calls if may_be_equal(call.key, each.key)]
        writes = [e for e in others if e.function in ("set", "cas") and e.arguments[1:]]
        reads = [each for each in others if each.function in ("get", "getEntry")]
        if call.function == "get":
            first = _unset_at_first(call, writes) if reads == [call] else ()
            found = chain(_misread(call, writes), first, _unbounded_index(call, writes))
        elif call.function == "getEntry":
            found = chain(_unopened(call), _unbounded_index(call, writes))
        else:
            found = chain(_swapped(call), _unchanged(call, reads, writes), _newest_cut(call))
        yield from islice(found, 1)


def _with_fallbacks(code: ScriptCode, value: ScriptNode) -> list[ScriptNode]:
    """List the uses of a value, also once it has been given a fallback."""
    uses = code.uses(value)
    fallbacks = (e.parent for e in uses if e.role == "left" and e.parent.operator in ("??", "||"))
    return [*uses, *(use for each in fallbacks for use in code.uses(each))]


def _misread(read: StateCall, writes: list[StateCall]) -> Iterator[Diagnostic]:
    """Report a value of `get` that is taken for an entry, or for text that is yet to be parsed."""
    code, uses = read.code, _with_fallbacks(read.code, read.node)
    if not writes or any(each.parent.operator == "typeof" for each in uses):
        return
    stored = union(each.code.type_of(each.arguments[-1]) for each in writes)
    names = {name.value for name, _ in code.scopes.members_read(uses)}
    # Whatever is stored, only an entry has a `version` that the state takes back.
    versions = (code.origin(e.arguments[1], loosely=True) for e in writes if e.function == "cas")
    owners = filter(None, (field_read(each, "version") for each in versions))
    is_an_entry = any(code.origin(each, loosely=True) is read.node for each in owners)
    parsed = [each for each in uses if _is_given_to(each, "JSON.parse")]
    if is_an_entry or ("object" not in stored.kinds and not names.isdisjoint(_OF_AN_ENTRY)):
        message = "`get` gives the bare value, which has no `value` and no `version`"
        yield code.report(
            rule_named("unknown_field"), read.node["function"], message, "call `getEntry`"
        )
    elif parsed and stored.kinds <= {"object", "array"}:
        message = "the state gives back the list or object that was stored, so `JSON.parse` throws"
        yield code.report(SCRIPT_MISTAKE, parsed[0], message, "use the value as it is")
    elif all(each.key == read.key for each in writes):
        yield from _mistyped(code, uses, writes)


def _mistyped(
    code: ScriptCode, uses: list[ScriptNode], writes: list[StateCall]
) -> Iterator[Diagnostic]:
    """Report a use of a stored value that does not suit what every write stores."""
    kinds = {each.code.kind_of(each.arguments[-1]) for each in writes}
    for use in uses if kinds in ({"string"}, {"number"}) else ():
        around = use.parent
        other = next((code.kind_of(e) for e in around.children if e is not use), None)
        is_unequal = around.operator in ("===", "!==") and {other, *kinds} == {"string", "number"}
        if is_unequal or (around.operator == "+" and (other, *kinds) == ("number", "string")):
            stored = "text" if "string" in kinds else "a number"
            message = f"this key is stored as {stored}, and the other side is not"
            yield code.report(SCRIPT_MISTAKE, around, message, "convert one of them")
    # An earlier revision may have stored other fields, so only a near miss counts.
    fields = {n: ANY for each in writes for n in each.code.type_of(each.arguments[-1]).fields}
    for name, _ in code.scopes.members_read(uses) if fields else ():
        assumed = Assumption("has", record(fields, "partial"), name.value, name.span)
        yield from filter(None, [missing_member(assumed.type, assumed, code.parsed)])


def _is_given_to(argument: ScriptNode, function: str) -> bool:
    """Tell whether a node is an argument of a call to the named function."""
    callee = callee_taking(argument)
    return callee is not None and callee.text == function


def _unopened(read: StateCall) -> Iterator[Diagnostic]:
    """Report an entry of `getEntry` that is used as its value."""
    code, uses = read.code, _with_fallbacks(read.code, read.node)
    names = {name.value for name, _ in code.scopes.members_read(uses)}
    is_computed = any(
        each.parent.operator in (*_ARITHMETIC, *_ORDERINGS) or _is_given_to(each, "Number")
        for each in uses
    )
    is_opened = any(each in _OF_AN_ENTRY or near_miss(each, _OF_AN_ENTRY) for each in names)
    if is_computed or (names and not is_opened):
        message = "`getEntry` gives `{ value, version }`, which is used here as the value"
        advice = "read its `value`, or call `get`"
        yield code.report(rule_named("unknown_field"), read.node["function"], message, advice)


def _swapped(write: StateCall) -> Iterator[Diagnostic]:
    """Report a `cas` whose second argument is not the version that was read."""
    code, given = write.code, write.arguments
    if write.function != "cas" or len(given) != 3:
        return
    expected, value = (code.origin(each, loosely=True) for each in given[1:])
    if _part_of_entry(code, value, "version") and not _part_of_entry(code, expected, "version"):
        advice = "swap the last two: `cas(key, version, value)`"
    elif _part_of_entry(code, expected, "value") or expected in code.state_calls("get"):
        advice = "pass the `version` that `getEntry` gives"
    elif expected.type == "binary_expression" and _part_of_entry(code, expected["left"], "version"):
        advice = "pass the version as it was read"
    else:
        return
    message = "`cas` takes the key's present version here, so this conflicts"
    yield code.report(SCRIPT_MISTAKE, given[1], message, advice)


def _part_of_entry(code: ScriptCode, node: ScriptNode, name: str) -> ScriptNode | None:
    """Return the call of `getEntry` whose `value` or `version` an expression is."""
    node = code.origin(node, loosely=True)
    for call in code.state_calls("getEntry"):
        members = code.scopes.members_read(_with_fallbacks(code, call))
        if any(each.value == name and node in uses for each, uses in members):
            return call
    return None


def _read_behind(code: ScriptCode, node: ScriptNode) -> ScriptNode | None:
    """Return the call of the state whose value an expression is, with or without a fallback."""
    made = code.origin(node, loosely=True)
    return made if made in code.state_calls("get") else _part_of_entry(code, made, "value")


def _unchanged(
    write: StateCall, reads: list[StateCall], writes: list[StateCall]
) -> Iterator[Diagnostic]:
    """Report a counter that is stored as it was read, if no other write moves it on."""
    code, value = write.code, write.arguments[-1]
    made = code.origin(value)
    is_a_counter = made.operator in ("??", "||") and made["right"].type == "number"
    is_own = any(e.node is _read_behind(code, value) and e.key == write.key for e in reads)
    rest = (each for each in writes if each is not write)
    if is_a_counter and is_own and all(e.arguments[-1].type == "number" for e in rest):
        message = "this stores the number that was just read, so it never changes"
        yield code.report(SCRIPT_MISTAKE, value, message, "store the next one")


def _newest_cut(write: StateCall) -> Iterator[Diagnostic]:
    """Report a stored list that is trimmed at the end where its new entry is added.

    A list that has any other use may be sorted first, or be meant to fill up.
    """
    code = write.code
    cut = MethodCall.of(code.origin(write.arguments[-1]), "slice") if write.arguments else None
    if not cut or any(not _is_stored(code, each) for each in code.uses(cut.node)):
        return
    whole = code.origin(cut.owner)
    made = without_set(whole.children[0].children[0]) if _is_a_copy(whole) else whole
    if made.type != "array" or code.uses(whole)[1:]:
        return
    spreads = (
        each.children[0] if each.type == "spread_element" else None for each in made.children
    )
    match [bool(e and _read_behind(code, e)) for e in spreads], [e.text for e in cut.arguments]:
        case [True, False], ["0", most]:
            meant = f"slice(-{most})"
        case [False, True], [start] if start.startswith("-"):
            meant = f"slice(0, {start[1:]})"
        case _:
            return
    message = "once the list is full, this cuts off each new entry and keeps the oldest"
    yield code.report(SCRIPT_MISTAKE, cut.name, message, f"write {quote(meant)}")


def _is_stored(code: ScriptCode, use: ScriptNode) -> bool:
    """Tell whether a use of a value is an argument of a write to the state."""
    return use.parent.parent in code.state_calls("set", "cas")


def _is_a_copy(node: ScriptNode) -> bool:
    """Tell whether a node is a list with one spread and nothing else, as `[...new Set(all)]` is."""
    return node.type == "array" and [each.type for each in node.children] == ["spread_element"]


def _unbounded_index(read: StateCall, writes: list[StateCall]) -> Iterator[Diagnostic]:
    """Report a counter that only grows, and that indexes a list of fixed length."""
    code = read.code

    def is_the_count(node: ScriptNode) -> bool:
        """Tell whether a node is the stored count that was read, or a sum that starts with it."""
        made = code.origin(node)
        is_next = made.operator == "+" and made.type == "binary_expression"
        return _read_behind(code, made["left"] if is_next else made) is read.node

    steps = [each for each in writes if each.arguments[-1].text != "1"]
    values = [code.origin(each.arguments[-1]) for each in steps if each.code is code]
    grows = len(values) == len(steps) and all(e.operator == "+" and is_the_count(e) for e in values)
    for member in code.tree.all("subscript_expression") if steps and grows else ():
        listed = code.origin(member["object"])
        is_fixed = listed.type == "array" or isinstance(code.passed(listed), list)
        is_bounded = any(
            each.parent.operator in (*_ORDERINGS, *_ALLOWING) or is_truth_tested(each)
            for each in (*code.uses(member), *code.scopes.references(member["index"]))
        )
        if is_fixed and is_the_count(member["index"]) and not is_bounded:
            message = "each run adds to this number, so it passes the end of the list"
            advice = f"wrap it around with {quote('% ' + member['object'].text + '.length')}"
            yield code.report(SCRIPT_MISTAKE, member["index"], message, advice)


def _unset_at_first(read: StateCall, writes: list[StateCall]) -> Iterator[Diagnostic]:
    """Report a value of `get` that is needed as it is, though only later code sets its key."""
    code, uses = read.code, read.code.uses(read.node)
    is_allowed_for = any(
        is_truth_tested(each)
        or each.parent.operator in _ALLOWING
        or _is_given_to(each, "Array.isArray")
        for each in uses
    )
    is_caught = any(each.type == "try_statement" for each in read.node.ancestors())
    is_tested_outside = any(each.path.root == "state" for each in code.analysis.reads)
    if is_allowed_for or is_caught or is_tested_outside:
        return
    if writes and all(_comes_after(each, read) for each in writes) and any(map(_needs_it, uses)):
        message = (
            "in the first run this key is not set, and the script uses `undefined` as its value"
        )
        advice = "give it a fallback with `??`"
        yield code.report(SCRIPT_MISTAKE, read.node, message, advice)


def _comes_after(write: StateCall, read: StateCall) -> bool:
    """Tell whether a run can get to a write only by way of a read's script, and not before it."""
    if write.code is read.code:
        is_one_function = function_around(write.node) is function_around(read.node)
        return is_one_function and write.node.span[1] > read.node.span[1]
    return read.code.action.step in read.code.analysis.graph.certainly_before(
        write.code.action.step
    )


def _needs_it(use: ScriptNode) -> bool:
    """Tell whether `undefined` throws at a use, or makes a `NaN` that is passed on."""
    around = use.parent
    if member := member_around(use):
        return not member.get("optional_chain") and "?." not in member.tokens
    if around.type == "binary_expression" and around.operator in _ARITHMETIC:
        tests = (each for each in use.ancestors() if each.type == "binary_expression")
        return all(each.operator in _ARITHMETIC for each in tests)
    if around.type == "spread_element":
        return around.parent.type != "object"
    is_taken_apart = around.type == "variable_declarator" and around["name"].type != "identifier"
    return is_taken_apart or _is_given_to(use, "JSON.parse") or "of" in around.tokens
