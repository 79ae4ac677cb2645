"""Operators and built-in functions that a script gives a value of the wrong kind."""

from tangle_lang.base.wording import quote
from tangle_lang.checks.scripts.code import MethodCall, ScriptCode, Spots
from tangle_lang.scripts.builtins import OFTEN_UNCALLED, RESPONSE_MEMBERS
from tangle_lang.scripts.tree import (
    ScriptNode,
    call_around,
    callee_taking,
    is_assigned,
    is_truth_tested,
    member_around,
    member_name,
)

_SERIALIZERS = ("JSON.stringify", "state.set", "state.cas")


def uncalled(code: ScriptCode) -> Spots:
    """Find a built-in method that is used as its result."""
    for member in code.tree.all("member_expression"):
        name, around = member["property"], member.outer().parent
        is_method = name.text in OFTEN_UNCALLED and code.kind_of(member["object"]) in (
            "string",
            "number",
            "date",
        )
        is_a_body = name.text in ("json", "text") and code.is_a_response(member["object"])
        if not (is_method or is_a_body or member.text in ("Date.now", "Math.random")):
            continue
        inner = member_around(member)
        is_bound = inner and inner.children[-1].text in ("call", "apply", "bind")
        may_be_passed = not (is_method or is_a_body) and around.type != "binary_expression"
        is_probed = is_truth_tested(member) or around.operator in ("typeof", "??", "||")
        if not (
            call_around(member) or is_assigned(member) or is_bound or may_be_passed or is_probed
        ):
            yield name, f"{quote(name.text)} is a function, and nothing calls it", "add `()`"


def unread_bodies(code: ScriptCode) -> Spots:
    """Find a field of the body that is read from the response itself."""
    for member in code.tree.all("member_expression"):
        name = member["property"]
        is_unknown = name.text not in RESPONSE_MEMBERS and not call_around(member)
        if is_unknown and code.is_a_response(member["object"]):
            advice = "read `status` or `ok`, or take the body with `await ….json()`"
            yield name, f"a response has no {quote(name.text)}", advice


def lists_as_values(code: ScriptCode) -> Spots:
    """Find a list that stands for its length or its elements, and `push` that stands for a list."""
    for node in code.tree.all("binary_expression"):
        left, right = node["left"], node["right"]
        if (
            node.operator == "in"
            and code.kind_of(right) == "array"
            and code.kind_of(left) == "string"
        ):
            yield node, "`in` looks among a list's positions, not its elements", "use `includes`"
        elif node.operator in ("<", "<=", ">", ">=") and code.kind_of(left) == "array":
            yield left, "this orders a whole list against a value", "compare its `length`"
    for call in code.method_calls("max", "min"):
        for given in call.arguments if call.owner.text == "Math" else ():
            if code.kind_of(given) == "array":
                yield given, "this gives `NaN` for a list of several", "spread it with `...`"
    for call in code.method_calls("push", "forEach"):
        around = call.node.outer().parent
        is_stored_back = (
            around.type == "assignment_expression" and around["left"].text == call.owner.text
        )
        is_kept = around.type in ("variable_declarator", "pair", "member_expression")
        if call.name.text == "push" and is_stored_back:
            yield call.name, "`push` gives the new length, and not the list", "do not assign it"
        elif call.name.text == "forEach" and is_kept:
            yield call.name, "`forEach` gives nothing", "use `map`"


def text_sums(code: ScriptCode) -> Spots:
    """Find a number that is added to the text of `toFixed`."""
    for node in code.tree.all("binary_expression"):
        sides = node["left"], node["right"]
        rounded = [each for each in sides if MethodCall.of(code.origin(each), "toFixed")]
        is_a_sum = all(each in rounded or code.kind_of(each) == "number" for each in sides)
        if rounded and is_a_sum and node.operator == "+":
            yield node, "`toFixed` gives text, so this joins the digits", "round after adding"
        elif len(rounded) == 2 and node.operator in ("<", "<=", ">", ">="):
            yield node, "`toFixed` gives text, so this orders words", "compare the numbers"


def unstarted(code: ScriptCode) -> Spots:
    """Find a variable or a table that is only ever added to, and so starts as `undefined`."""
    for declarator in code.tree.all("variable_declarator"):
        value, uses = declarator.get("value"), code.scopes.references(declarator["name"])
        if value is None:
            targets = [each for each in uses if is_assigned(each)]
        elif value.inner().text == "{}" and not any(map(is_assigned, uses)):
            is_handed_on = any(
                e and not e.text.startswith(("Object.k", "Object.e", "Object.v", "JSON"))
                for e in map(callee_taking, uses)
            )
            members = [] if is_handed_on else list(filter(None, map(member_around, uses)))
            targets = [each for each in members if is_assigned(each) or _is_pushed_to(each)]
        else:
            continue
        if targets and all(map(_adds_to_itself, targets)):
            advice = (
                "give it a first value, as with `?? 0` or `??= []`"
                if value
                else "give it a first value"
            )
            yield targets[0], "this starts as `undefined`, and is only ever added to", advice


def _is_pushed_to(node: ScriptNode) -> bool:
    """Tell whether a node is the object of `.push`, without optional chaining."""
    member = member_around(node)
    name = member and member_name(member)
    return bool(member and name and name.value == "push" and "?." not in member.text)


def _adds_to_itself(target: ScriptNode) -> bool:
    """Tell whether a target is updated from its own value, as by `+=`, `++` or `push`."""
    around = target.outer().parent
    is_spelt_out = around.operator == "=" and around.children[-1].text.startswith(
        f"{target.text} + "
    )
    return is_spelt_out or around.operator in ("+=", "-=", "++", "--") or _is_pushed_to(target)


def collections(code: ScriptCode) -> Spots:
    """Find a `Set` or a `Map` that is returned or stored, where it becomes `{}`."""
    for node in code.tree.all("new_expression"):
        if not code.scopes.is_global(node["constructor"], "Set", "Map"):
            continue
        for use in code.uses(node):
            callee = callee_taking(use)
            is_sent = callee and callee.text in _SERIALIZERS and use is use.parent.children[-1]
            if is_sent or code.is_in_output(use):
                copy = "[...it]" if node["constructor"].text == "Set" else "Object.fromEntries(it)"
                message = f"a {quote(node['constructor'].text)} becomes `{{}}` as JSON"
                yield use, message, f"convert it, as with {quote(copy)}"
