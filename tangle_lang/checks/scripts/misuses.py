"""Lists and their methods, used in ways that JavaScript allows and that cannot be meant."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.checks.scripts.code import MethodCall, ScriptCode, Spots
from tangle_lang.diagnostics.findings import Rule
from tangle_lang.scripts.builtins import STRING_MEMBERS
from tangle_lang.scripts.tree import (
    ScriptNode,
    call_around,
    function_around,
    is_assigned,
    member_around,
    member_name,
    parameters_of,
)

SCRIPT_MISTAKE = Rule(
    "script_mistake",
    "warning",
    "logic",
    """A script runs, and cannot give what is meant. A callback returns nothing, a result is thrown
    away, `reduce` starts from an object, `for…in` gives a list's positions, numbers are sorted as
    words, an index passes the end of its list, or a whole match is taken for a number. A method
    is not called, a sum starts as `undefined`, or a `Set` is returned or stored. With the
    state, `cas` is given a value for a version, a counter is stored unchanged, or the first run
    uses a key that is not yet set.""",
    """
    - script.run:
        input: { sizes: [3, 40, 500] }
        source: |
          export default ({ sizes }) => sizes.filter((size) => { {+return +}size > 10; });
    """,
)

_TESTING = ("filter", "find", "findLast", "findIndex", "some", "every")
_SORTING = ("sort", "toSorted")
_COPYING = (
    *("trim", "toLowerCase", "toUpperCase", "replaceAll", "replace", "toFixed", "slice"),
    *("concat", "filter", "toSorted", "toReversed"),
)
_ARITHMETIC = ("+", "-", "*", "/")


def _with_callbacks(code: ScriptCode, *names: str) -> Iterator[tuple[MethodCall, ScriptNode]]:
    """Yield the calls of some methods whose first argument is a function of the script."""
    for call in code.method_calls(*names):
        if call.arguments and (callback := code.function(call.arguments[0])):
            yield call, callback


def _is_statement(node: ScriptNode) -> bool:
    """Tell whether an expression is a statement by itself, so its value is unused."""
    return node.outer().parent.type == "expression_statement"


def callbacks(code: ScriptCode) -> Spots:
    """Find a callback whose result is needed, and that returns nothing or only a promise."""
    returns = (each for each in code.tree.all("return_statement") if each.children)
    giving = set(map(function_around, returns))
    for call, callback in _with_callbacks(code, *_TESTING, *_SORTING, "map", "flatMap", "reduce"):
        name, body = call.name.text, callback["body"]
        # The grammar reads `=> { a: 1 }` as an object, but it is a block.
        gives_nothing = body.type in ("statement_block", "object") and callback not in giving
        is_needed = name in _SORTING or not _is_statement(call.node)
        if "async" in callback.tokens:
            if name in _TESTING:
                message = f"an `async` callback gives {quote(name)} a promise, which is truthy"
                yield call.name, message, "await each test in a `for … of` loop"
        elif gives_nothing and is_needed:
            advice = "write `return`, or put an object in parentheses"
            yield call.name, f"the callback of {quote(name)} returns nothing", advice


def lost_returns(code: ScriptCode) -> Spots:
    """Find a result that is returned from the callback of `forEach`, where nothing gets it."""
    own = {
        callback
        for call, callback in _with_callbacks(code, "forEach")
        if callback is call.arguments[0]
    }
    for statement in code.tree.all("return_statement"):
        gives_a_result = any(
            each.type in ("object", "true", "string") for each in statement.children
        )
        if gives_a_result and function_around(statement) in own:
            yield statement, "this leaves only the callback of `forEach`", "use a `for … of` loop"


def discarded(code: ScriptCode) -> Spots:
    """Find a statement that makes a changed copy, and keeps nothing of it."""
    for call in code.method_calls(*_COPYING):
        name, given = call.name.text, call.arguments
        # A callback may do the work, and other objects have a `replace` or a `filter` too.
        if name.startswith("replace"):
            may_act = len(given) != 2 or code.kind_of(given[1]) != "string"
        else:
            may_act = name == "filter" and (
                code.kind_of(call.node) != "array"
                or any(e in call.node.text for e in ("{", ".push"))
            )
        if _is_statement(call.node) and not may_act:
            message = f"{quote(call.name.text)} changes nothing, and its result is not used"
            yield call.name, message, "assign the result"


def sums(code: ScriptCode) -> Spots:
    """Find a `reduce` that adds up fields of objects, and so starts from the first object."""
    for call, callback in _with_callbacks(code, "reduce", "reduceRight"):
        names = [each.get("pattern") or each for each in parameters_of(callback)]
        if len(call.arguments) > 1 or len(names) < 2:
            continue
        total, element = (code.scopes.references(each) for each in names[:2])
        is_a_number = any(each.outer().parent.operator in _ARITHMETIC for each in total)
        is_an_object = names[1].type == "object_pattern" or any(map(_field_of, element))
        if is_a_number and is_an_object and not any(map(member_around, total)):
            message = "with no start, the sum begins as the first object of the list"
            yield call.name, message, "pass `0` after the callback"


def _field_of(use: ScriptNode) -> str | None:
    """Return the member that is read from a value, if neither a text nor a number has it."""
    member = member_around(use)
    name = member_name(member) if member and not call_around(member) else None
    return name.value if name and name.value not in STRING_MEMBERS else None


def sorts(code: ScriptCode) -> Spots:
    """Find numbers that are sorted as words, and a comparison that cannot say "before"."""
    for call in code.method_calls(*_SORTING):
        if not call.arguments:
            element = code.type_of(call.owner).element()
            is_converted = code.origin(call.owner).text.endswith(".map(Number)")
            if is_converted or (element and element.kinds == {"number"}):
                message = "this sorts numbers as words, so that 100 comes before 9"
                yield call.name, message, "pass `(a, b) => a - b`"
        elif callback := code.function(call.arguments[0]):
            body = callback["body"].inner()
            if body.type == "binary_expression" and body.operator in ("<", "<=", ">", ">="):
                message = "a boolean is never negative, so this leaves the order as it is"
                yield body, message, "subtract the two, or use `localeCompare`"


def positions(code: ScriptCode) -> Spots:
    """Find a `for…in` whose variable is used as an element, though it is a key."""
    for loop in code.tree.all("for_in_statement"):
        binding = code.scopes.binding(loop["left"])
        if "in" not in loop.tokens or not binding or binding.is_reassigned:
            continue
        uses, listed = binding.references, code.origin(loop["right"])
        has_fallback = listed.operator in ("??", "||") and listed["right"].text == "[]"
        is_a_list = has_fallback or code.type_of(listed).kinds == {"array"}
        is_a_list |= isinstance(code.passed(listed), list)
        is_an_index = any(each.outer().role == "index" for each in uses) or "Number(" in loop.text
        if any(map(_field_of, uses)) or (is_a_list and uses and not is_an_index):
            message = "`for…in` gives each position or key as text, and not the element"
            yield loop["left"], message, "write `of` in place of `in`"


def past_the_end(code: ScriptCode) -> Spots:
    """Find a read at a list's length or at -1, where there is never an element."""
    for member in code.tree.all("subscript_expression"):
        index, length = member["index"], f"{member['object'].text}.length"
        if is_assigned(member):
            continue
        is_a_table = code.origin(member["object"]).type == "object"
        if index.text in (length, "-1") and not is_a_table:
            yield index, "a list has no element here", "read its last one with `.at(-1)`"
        loops = (each for each in member.ancestors() if each.type == "for_statement")
        for test in filter(None, (each.get("condition") for each in loops)):
            is_inclusive = test.text.rstrip(";") == f"{index.text} <= {length}"
            if (
                is_inclusive
                and member_around(member)
                and f"{member.text}?." not in test.parent.text
            ):
                yield test, "the last round reads past the end of the list", "write `<`"


def unawaited_lists(code: ScriptCode) -> Spots:
    """Find the promises of an `async` `map` that never reach `Promise.all` or the like."""
    for call, callback in _with_callbacks(code, "map"):
        is_lost = all(_waits_for_none(code, each) for each in code.uses(call.node))
        if "async" in callback.tokens and is_lost:
            message = "this gives a list of promises, and nothing waits for them"
            yield call.name, message, "put `await Promise.all(…)` around it"


def _waits_for_none(code: ScriptCode, use: ScriptNode) -> bool:
    """Tell whether a use of a list of promises surely awaits none of them."""
    if member := member_around(use):
        name = member_name(member)
        return name is not None and name.value in (*_TESTING, "length", "join", "includes")
    is_dropped = use.parent.type in ("expression_statement", "await_expression")
    return is_dropped or code.is_in_output(use)
