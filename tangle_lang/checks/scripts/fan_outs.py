"""Lists that a script or a tool hands to a `foreach`, against the most items that it takes."""

from collections.abc import Iterator

from tangle_lang.checks.scripts.code import MethodCall, ScriptCode, returned_at
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.diagnostics.registry import rule_named
from tangle_lang.model.limits import MAX_ITEMS
from tangle_lang.scripts.tree import LOOPS, ScriptNode
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.effects.calls import plain_name
from tangle_lang.semantic.lists import items_expression
from tangle_lang.semantic.tree import Foreach

_NO_LONGER = ("map", "filter", "sort", "toSorted", "reverse", "toReversed", "slice")
_PAGE_SIZES = ("perpage", "limit", "maxresults", "pagesize")
_MOST_LINKS = 24


def findings(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report a list whose own bound, a `slice` or a page's size, is too high for its `foreach`."""
    for loop in analysis.actions(Foreach):
        items = items_expression(loop)
        if not (source := items and returned_at(analysis, items)):
            continue
        code, made = source
        bounds = sorted(_bounds(code, made), key=lambda each: each[0])
        if bounds and bounds[0][0] > MAX_ITEMS and not _is_counted(code):
            most, node = bounds[0]
            message = f"this allows {most:,.0f} items, and a `foreach` fails above {MAX_ITEMS}"
            yield code.report(
                rule_named("tool_limit"), node, message, f"write {MAX_ITEMS} or fewer"
            )


def _bounds(code: ScriptCode, node: ScriptNode | None) -> Iterator[tuple[float, ScriptNode]]:
    """Yield each bound on a list's length, with where it is written. An unknown one is 0."""
    for _ in range(_MOST_LINKS):
        if not node:
            return
        node = code.origin(node, loosely=True)
        if call := MethodCall.of(node, *_NO_LONGER):
            if call.name.text == "slice" and call.arguments:
                yield _length_of_slice(code, call.arguments), call.arguments[-1]
            node = call.owner
        elif call := MethodCall.of(node, "invoke"):
            yield from page_sizes(code, call)
            return
        else:
            node = _taken_from(code, node)


def _length_of_slice(code: ScriptCode, given: list[ScriptNode]) -> float:
    """Return the length that the constant arguments of `slice` select, or 0 if unknown."""
    if given[1:]:
        start, end = map(code.number, given[:2])
        return end - start if start is not None and end is not None else 0
    return (code.number(given[0].children[0]) or 0) if given[0].operator == "-" else 0


def page_sizes(code: ScriptCode, call: MethodCall) -> Iterator[tuple[float, ScriptNode]]:
    """Yield the size of the page that a call of a tool asks for."""
    for given in call.arguments[1:2]:
        for pair in (each for each in code.origin(given).children if each.type == "pair"):
            if plain_name(pair["key"].text) in _PAGE_SIZES:
                yield code.number(pair["value"]) or 0, pair["value"]


def _taken_from(code: ScriptCode, node: ScriptNode) -> ScriptNode | None:
    """Return the reply that a list is a field of, or the list that one loop fills it from."""
    if node.type == "member_expression":
        return node["object"] if node["property"].text != "length" else None
    if binding := code.scopes.binding(node):  # as in `const { result } = …`
        around = binding.name.parent
        pattern = around.parent if around.type == "pair_pattern" else around
        is_field = pattern.type == "object_pattern" and not binding.is_reassigned
        return pattern.parent.get("value") if is_field else None
    pushes = [each for each in code.method_calls("push") if code.origin(each.owner) is node]
    loops = [each for push in pushes for each in push.node.ancestors() if each.type in LOOPS]
    is_filled = node.text == "[]" and len(loops) == 1 and "break" not in loops[0].text
    return loops[0].get("right") if is_filled else None


def ends_on_a_short_page(test: ScriptNode) -> bool:
    """Tell whether a comparison is that of `if (page.length < N) break`."""
    around = test.outer().parent
    is_short = test.operator == "<" and test["left"].text.endswith(".length")
    return (
        is_short
        and around.type == "if_statement"
        and around["consequence"].text.strip("{}; \n") == "break"
    )


def _is_counted(code: ScriptCode) -> bool:
    """Tell whether a script, or a condition on its output, may refuse a long list."""
    lengths = (e for e in code.tree.all("binary_expression") if e["left"].text.endswith(".length"))
    caps = (each for each in lengths if each.operator[0] in "<>" and not ends_on_a_short_page(each))
    limits = [code.number(each["right"]) for each in caps]
    tests = (each.comparison for each in code.analysis.reads if each.step is code.action.step)
    limits += [each.value for each in tests if each and each.op in ("lt", "lte", "gt", "gte")]
    return any(not isinstance(each, int | float) or each > 1 for each in limits)
