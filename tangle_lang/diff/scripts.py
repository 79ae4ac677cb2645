"""Tells whether an edit of a script changes its logic, and which critical write rests on that."""

import re
from collections.abc import Hashable, Iterator

from tangle_lang.diff.reads import sources
from tangle_lang.diff.sides import Side
from tangle_lang.diff.writes import critical_writes
from tangle_lang.scripts.analysis import parse
from tangle_lang.scripts.scopes import Binding, Scopes
from tangle_lang.scripts.tree import HOLE, WRAPPERS, ScriptNode
from tangle_lang.semantic.tree import Step

_LAYOUT = {";", ",", '"', "'", "(", ")", "const", "let", "?", "type"}
"""Tokens that the shape of the tree already implies, or that do not change what runs."""
_TRANSPARENT = WRAPPERS | {"formal_parameters", "required_parameter", "empty_statement"}
_SHORTHANDS = {
    "shorthand_property_identifier": "pair",
    "shorthand_property_identifier_pattern": "pair_pattern",
}
_PROSE = re.compile(r"\w\W*\s|\s\W*\w")
_ACTIONS = (
    "call_expression",
    "new_expression",
    "await_expression",
    "assignment_expression",
    "augmented_assignment_expression",
    "update_expression",
    "unary_expression",
)
_LOGS = re.compile(r"(?:console\.\w+|JSON\.stringify)")
_HOLES = re.compile(f"{HOLE}+")


def has_same_logic(old: str, new: str) -> bool:
    """Tell whether scripts differ only in layout, comments, types, local names, logs and prose."""
    return list(_logic(old)) == list(_logic(new))


def dependent_write(side: Side, script: Step, source: str) -> Step | None:
    """Find a critical write that a script makes, can stop, or feeds with a value or a verdict."""
    can_stop = bool(parse(source).all("throw_statement"))
    writes = (s for s in (script, *side.graph.downstream(script)) if critical_writes(side, s))
    return next((w for w in writes if w is script or can_stop or script in sources(side, w)), None)


def _logic(source: str) -> Iterator[Hashable]:
    """Yield a script's syntax as tokens, without all that `has_same_logic` passes over."""
    tree = parse(source)
    scopes, numbers = Scopes(tree), dict[Binding, int]()
    logs = {each for each in tree.all("expression_statement") if _only_logs(each)}
    left_out = {each for each in tree.nodes if each.is_erased}
    left_out.update(node for log in logs for node in _within(log))
    for node in (each for each in tree.nodes if each not in left_out):
        if node.type in _TRANSPARENT:
            continue
        binding = scopes.binding(node)
        if node.type in _SHORTHANDS:  # `{ n }` is `{ n: n }`.
            yield from ((_SHORTHANDS[node.type], 2, (":",)), ("property_identifier", node.text))
        if binding and binding.kind != "import":
            yield numbers.setdefault(binding, len(numbers))
        elif node.children:
            kept = sum(e not in left_out and e.type != "empty_statement" for e in node.children)
            yield node.type, kept, tuple(each for each in node.tokens if each not in _LAYOUT)
        else:
            yield node.type, _leaf(node)


def _only_logs(statement: ScriptNode) -> bool:
    """Tell whether a statement of a block calls `console`, and does nothing else on the way."""
    actions = [each for each in _within(statement) if each.type in _ACTIONS]
    return (
        statement.parent.type in ("program", "statement_block")
        and statement.text.startswith("console.")
        and all(
            e.type == "call_expression" and _LOGS.fullmatch(e["function"].text) for e in actions
        )
    )


def _within(node: ScriptNode) -> Iterator[ScriptNode]:
    """Yield a node and all that it holds."""
    waiting = [node]
    while waiting:
        yield (each := waiting.pop())
        waiting += each.children


def _leaf(node: ScriptNode) -> str:
    """Return the text of a leaf of the syntax tree, or "" for prose."""
    if node.type == "string_fragment":
        is_prose = _PROSE.search(node.text) and not _is_tested(node.parent.outer())
        return "" if is_prose else _HOLES.sub(HOLE, node.text)
    return "" if node.type == "string" else "".join(node.text.split())


def _is_tested(text: ScriptNode) -> bool:
    """Tell whether a string is compared or searched for, so that its exact words count."""
    around = text.parent
    if around.type == "arguments":
        return around.parent.type != "new_expression"
    return around.type in ("switch_case", "array") or (
        around.type == "binary_expression" and around.operator not in ("+", "??", "||")
    )
