"""The shapes in a script's code that call for a closer look. Each is cheap to see."""

from collections.abc import Iterator
from functools import lru_cache

from tangle_lang.checks.scripts.parsed import ParsedScript
from tangle_lang.scripts.analysis import names_of, parse
from tangle_lang.scripts.builtins import OFTEN_UNCALLED
from tangle_lang.scripts.scopes import Scopes
from tangle_lang.scripts.tree import FUNCTIONS, ScriptNode, Tree, is_truth_tested

_ORDERINGS = ("<", "<=", ">", ">=")
_FUNCTIONS = frozenset({*OFTEN_UNCALLED, "json", "text", "now", "random"})


def signs_in(parsed: ParsedScript) -> set[str]:
    """Return a script's operators, its global and member names, and the names of its shapes."""
    signs = set(_of_the_code(parsed.config["source"]))
    passed = [text for at, text, _ in parsed.action.texts if at[0] == "input"]
    folds = "".join((*passed, *signs & {"toLowerCase", "toUpperCase"})).lower()
    if "upper" in folds or ("lower" in folds and "capital letter" in signs):
        signs.add("other case")
    if len(set(passed)) < len(passed):
        signs.add("twins")
    return signs


@lru_cache(maxsize=256)  # The editor checks an unchanged script again at every edit of its file.
def _of_the_code(source: str) -> frozenset[str]:
    """Return the signs that a script shows whatever its `input` is."""
    tree = parse(source)
    scopes, _ = names_of(tree)
    signs = {each.text for each in (*tree.all("property_identifier"), *scopes.free)}
    for node in tree.all("binary_expression"):
        signs.update(_of_an_operation(node, scopes))
    return frozenset(signs | {name for name, holds in _shapes(tree, scopes).items() if holds})


def _of_an_operation(node: ScriptNode, scopes: Scopes) -> Iterator[str]:
    """Yield the signs that one binary operation shows."""
    operator, left, right = node.operator, scopes.constant(node["left"]), node["right"]
    yield operator
    is_a_count = left.text.endswith((".length", ".status"))
    if left.text == right.text or node["left"].text == right.text:
        yield "twins"
    if operator in ("===", "!==", "==", "!="):
        is_made = left.type in ("call_expression", "unary_expression", "new_expression")
        if right.type != "string" or is_a_count or is_made or left.operator in ("-", "*", "/", "%"):
            yield "open equality"
        if node.outer().parent.type == node.type:
            yield "joined equality"
    elif operator in _ORDERINGS:
        function = node.outer().parent.get("parameters")
        yield from ["ordered pair"] if function and function.children[1:] else ()
        yield from () if is_a_count else ["open ordering"]
    elif operator == "??" and node["left"].inner().type in ("identifier", "member_expression"):
        yield "fallback of a name"


def _shapes(tree: Tree, scopes: Scopes) -> dict[str, bool]:
    """Tell for each of some shapes whether the code has it."""
    calls, assignments = tree.all("call_expression"), tree.all("assignment_expression")
    inner = (each for each in tree.all(*FUNCTIONS) if each.parent.type != "export_statement")
    members = (each.parent for each in tree.all("property_identifier") if each.text in _FUNCTIONS)
    texts = (each.text for each in tree.all("string_fragment", "regex_pattern"))
    return {
        "capital letter": any(each != each.lower() for each in texts),
        "tested value": any(map(is_truth_tested, scopes.aliases([*calls, *assignments]))),
        "two bounds": sum(each.operator in _ORDERINGS for each in tree.all("binary_expression"))
        > 1,
        "inner block": any("async" in e.tokens or e["body"].text.startswith("{") for e in inner),
        "call as a statement": any(each.parent.type == "expression_statement" for each in calls),
        "bare sort": "sort()" in tree.code or "toSorted()" in tree.code,
        "for in": any("in" in each.tokens for each in tree.all("for_in_statement")),
        "index at an end": "length]" in tree.code or "[-1]" in tree.code,
        "uncalled": any(each.role != "function" for each in members),
        "accumulation": bool(tree.all("augmented_assignment_expression", "update_expression"))
        or any(each["right"].text.startswith(each["left"].text) for each in assignments),
    }
