"""Loops over a tool's pages that never ask for the next one, or that stop too early."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.catalog.keys import words
from tangle_lang.checks.scripts.code import MethodCall, ScriptCode, Spots
from tangle_lang.checks.scripts.fan_outs import page_sizes
from tangle_lang.scripts.tree import LOOPS, ScriptNode, is_assigned

_POSITIONS = frozenset({"page", "cursor", "offset"})


def faulty_loops(code: ScriptCode) -> Spots:
    """Find the faults in each loop around a call of a tool."""
    for call in code.method_calls("invoke"):
        if loop := next((each for each in call.node.ancestors() if each.type in LOOPS), None):
            yield from _unsent_position(code, loop)
            yield from _full_page_as_last(code, call, loop)


def _unsent_position(code: ScriptCode, loop: ScriptNode) -> Spots:
    """Find a page's number or cursor that steers a loop, and that nothing in the loop reads."""
    condition, body = loop.get("condition"), loop["body"]
    names = (each for each in code.tree.all("identifier") if _is_within(each, condition))
    for name in (each for each in names if not _POSITIONS.isdisjoint(words(each.text))):
        uses = [each for each in code.scopes.references(name) if _is_within(each, loop)]
        is_read = any(_is_within(each, body) and not is_assigned(each) for each in uses)
        if any(map(is_assigned, uses)) and not is_read and _is_repeated_as_it_is(code, loop):
            message = f"no call is given {quote(name.text)}, so each round reads the same page"
            yield name, message, "pass it to the tool"


def _is_repeated_as_it_is(code: ScriptCode, loop: ScriptNode) -> bool:
    """Tell whether the calls in a loop get only values that are the same in each round."""
    calls = (each for each in code.method_calls("invoke") if _is_within(each.node, loop))
    given = [argument for each in calls for argument in each.arguments]
    names = code.tree.all("identifier", "shorthand_property_identifier")
    for name in (each for each in names if any(_is_within(each, own) for own in given)):
        binding = code.scopes.binding(name)
        uses = (binding.name, *binding.references) if binding else ()
        others = (e for e in uses if not any(_is_within(e, own) for own in given))
        if any(_is_within(each, loop) for each in others):
            return False
    return True


def _full_page_as_last(code: ScriptCode, call: MethodCall, loop: ScriptNode) -> Spots:
    """Find a loop that ends on a page which is shorter than a length that no page has."""
    for size, _ in page_sizes(code, call):
        for limit in _lengths_that_end(code, loop):
            if 0 < size < (code.number(limit) or 0):
                message = f"a page has at most {size:.0f} entries, so the first counts as the last"
                yield limit, message, f"compare with {size:.0f}, the size that is asked for"


def _lengths_that_end(code: ScriptCode, loop: ScriptNode) -> Iterator[ScriptNode]:
    """Yield the `N` of each `if (page.length < N) break`, for a page that the loop declares."""
    for test in code.tree.all("binary_expression"):
        around, left = test.outer().parent, test["left"]
        if (
            test.operator != "<"
            or around.type != "if_statement"
            or not left.text.endswith(".length")
        ):
            continue
        page = code.scopes.binding(left["object"]) if left.type == "member_expression" else None
        is_an_exit = around["consequence"].text.strip("{}; \n") == "break"
        if is_an_exit and page and _is_within(page.name, loop):
            yield test["right"]


def _is_within(node: ScriptNode, outer: ScriptNode | None) -> bool:
    return outer is not None and outer.span[0] <= node.span[0] < outer.span[1]
