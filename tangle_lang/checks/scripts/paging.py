"""Loops over a tool's pages that never ask for the next one, or that stop too early."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.catalog.keys import words
from tangle_lang.checks.scripts.code import MethodCall, ScriptCode, Spots
from tangle_lang.checks.scripts.fan_outs import ends_on_a_short_page, page_sizes
from tangle_lang.scripts.tree import LOOPS, ScriptNode, is_assigned, member_around

_POSITIONS = frozenset({"page", "cursor", "offset"})


def faulty_loops(code: ScriptCode) -> Spots:
    """Find the faults in each loop around a call of a tool."""
    calls: dict[ScriptNode, list[MethodCall]] = {}
    for call in code.method_calls("invoke"):
        for loop in (each for each in call.node.ancestors() if each.type in LOOPS):
            calls.setdefault(loop, []).append(call)
    for loop, (first, *others) in calls.items():
        if not others:  # Another call may change what the first one lists.
            yield from _unsent_position(code, first, loop)
        yield from _full_page_as_last(code, first, loop)


def _unsent_position(code: ScriptCode, call: MethodCall, loop: ScriptNode) -> Spots:
    """Find a page's number or cursor that steers a loop, and that nothing in the loop reads."""
    names = (e for e in _within(loop.get("condition"), code, "identifier") if not member_around(e))
    for name in (each for each in names if not _POSITIONS.isdisjoint(words(each.text))):
        uses = [each for each in code.scopes.references(name) if _is_within(each, loop)]
        is_read = any(_is_within(each, loop["body"]) and not is_assigned(each) for each in uses)
        if any(map(is_assigned, uses)) and not is_read and _is_always_the_same(code, call, loop):
            message = f"the call is not given {quote(name.text)}, so it reads the same page again"
            yield name, message, "pass it to the tool"


def _is_always_the_same(code: ScriptCode, call: MethodCall, loop: ScriptNode) -> bool:
    """Tell whether nothing in a loop can change a call's arguments, or what the call lists."""
    if any(code.function(each["function"]) for each in _within(loop, code, "call_expression")):
        return False
    given = call.node["arguments"]
    for name in _within(given, code, "identifier", "shorthand_property_identifier"):
        binding = code.scopes.binding(name)
        uses = (binding.name, *binding.references) if binding else ()
        if any(_is_within(e, loop) and (is_assigned(e) or not _is_within(e, given)) for e in uses):
            return False
    return True


def _full_page_as_last(code: ScriptCode, call: MethodCall, loop: ScriptNode) -> Spots:
    """Find a loop that ends on a page which is shorter than a length that no page has."""
    for size, _ in page_sizes(code, call):
        for limit in _lengths_that_end(code, call, loop):
            if 0 < size < (code.number(limit) or 0):
                message = f"a page has at most {size:.0f} entries, so the first counts as the last"
                yield limit, message, f"compare with {size:.0f}, the size that is asked for"


def _lengths_that_end(code: ScriptCode, call: MethodCall, loop: ScriptNode) -> Iterator[ScriptNode]:
    """Yield the `N` of each `if (page.length < N) break`, where a call gives the page."""
    declarator = next((e for e in call.node.ancestors() if e.type == "variable_declarator"), None)
    for test in filter(ends_on_a_short_page, _within(loop, code, "binary_expression")):
        page = code.scopes.binding(_root_of(test["left"]))
        if page and _is_within(page.name, declarator):
            yield test["right"]


def _root_of(node: ScriptNode) -> ScriptNode:
    """Return the `a` of `a.b.c`."""
    while node.type == "member_expression":
        node = node["object"]
    return node


def _within(outer: ScriptNode | None, code: ScriptCode, *types: str) -> Iterator[ScriptNode]:
    """Yield the nodes of some types inside another node."""
    return (each for each in code.tree.all(*types) if _is_within(each, outer))


def _is_within(node: ScriptNode, outer: ScriptNode | None) -> bool:
    return outer is not None and outer.span[0] <= node.span[0] < outer.span[1]
