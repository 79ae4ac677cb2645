"""Tells whether an edit of a script changes its logic, and which critical write rests on that."""

import re
from collections.abc import Hashable, Iterator

from tangle_lang.diff.sides import Side
from tangle_lang.diff.writes import critical_writes
from tangle_lang.scripts.analysis import parse
from tangle_lang.scripts.scopes import Binding, Scopes
from tangle_lang.scripts.tree import HOLE, WRAPPERS, ScriptNode
from tangle_lang.semantic.effects.calls import is_prose_input
from tangle_lang.semantic.tree import Step

_LAYOUT = {";", ",", '"', "'", "(", ")", "const", "let", "?", "type"}
"""Tokens that the shape of the tree already implies, or that do not change what runs."""
_TRANSPARENT = WRAPPERS | {"formal_parameters", "required_parameter", "empty_statement"}
_SHORTHANDS = {
    "shorthand_property_identifier": "pair",
    "shorthand_property_identifier_pattern": "pair_pattern",
}
_PROSE = re.compile(r"\w\W*\s|\s\W*\w")
_HOLES = re.compile(f"{HOLE}+")


def has_same_logic(old: str, new: str) -> bool:
    """Tell whether two scripts differ only in layout, comments, types, local names and prose."""
    return list(_logic(old)) == list(_logic(new))


def dependent_write(side: Side, script: Step, source: str) -> Step | None:
    """Find a critical write that a script makes, can stop, or feeds with a value or a verdict."""
    can_stop = bool(parse(source).all("throw_statement"))
    writes = (s for s in (script, *side.graph.downstream(script)) if critical_writes(side, s))
    return next((w for w in writes if w is script or can_stop or script in _sources(side, w)), None)


def _logic(source: str) -> Iterator[Hashable]:
    """Yield a script's syntax as tokens, without layout, comments, types, local names or prose."""
    tree = parse(source)
    scopes, numbers = Scopes(tree), dict[Binding, int]()
    for node in (each for each in tree.nodes if not each.is_erased):
        if node.type in _TRANSPARENT:
            continue
        binding = scopes.binding(node)
        if node.type in _SHORTHANDS:  # `{ n }` is `{ n: n }`.
            yield from ((_SHORTHANDS[node.type], 2, (":",)), ("property_identifier", node.text))
        if binding and binding.kind != "import":
            yield numbers.setdefault(binding, len(numbers))
        elif node.children:
            kept = sum(not e.is_erased and e.type != "empty_statement" for e in node.children)
            yield node.type, kept, tuple(each for each in node.tokens if each not in _LAYOUT)
        else:
            yield node.type, _leaf(node)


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


def _sources(side: Side, write: Step) -> set[Step]:
    """Collect the steps whose outputs reach a write's data or the guards on the way to it."""
    above = [each for each in side.program.steps if write in side.graph.downstream(each)]
    guards = [need.when for step in (write, *above) for need in step.needs]
    guards += (action.condition for step in (write, *above) for action in step.action.walk())
    found = {t.identity for each in guards if each for t in side.condition(each).targets.values()}
    waiting = [*_read_by(side, write), *(side.program.steps[each[0]] for each in found if each)]
    sources: set[Step] = set()
    while waiting:
        if (step := waiting.pop()) not in sources:
            sources.add(step)
            waiting += _read_by(side, step)
    return sources


def _read_by(side: Side, step: Step) -> Iterator[Step]:
    """Yield the steps whose outputs a step reads, other than in prose."""
    settings = (each for action in step.action.walk() for each in side.settings(action).items())
    data = (setting for key, setting in settings if not is_prose_input(key))
    targets = (target for setting in data for target in setting.targets.values())
    return (side.program.steps[each.identity[0]] for each in targets if each.identity)
