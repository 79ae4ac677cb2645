"""Mutants of a script's operators and constants."""

from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.source import Span
from tangle_lang.base.wording import quote
from tangle_lang.mutating.mutants import Kind, Mutant, MutationSite
from tangle_lang.mutating.values import replacement
from tangle_lang.runtime.sandbox.lines import line_marked_for
from tangle_lang.scripts.analysis import parse
from tangle_lang.scripts.tree import HOLE, ScriptNode
from tangle_lang.semantic.source_map import SourceMap
from tangle_lang.semantic.tree import Action, ScriptRun
from tangle_lang.syntax.offsets import span_in

_OTHER_OPERATORS = {
    "<": ("<=", ">="),
    "<=": ("<", ">"),
    ">": (">=", "<="),
    ">=": (">", "<"),
    "===": ("!==",),
    "!==": ("===",),
    "==": ("!=",),
    "!=": ("==",),
    "&&": ("||",),
    "||": ("&&",),
    "??": ("&&",),
    "+": ("-",),
    "-": ("+",),
    "*": ("/",),
    "/": ("*",),
    "%": ("*",),
    "**": ("*",),
    "+=": ("-=",),
    "-=": ("+=",),
    "*=": ("/=",),
    "/=": ("*=",),
    "++": ("--",),
    "--": ("++",),
}
_WITH_OPERATORS = ("binary_expression", "augmented_assignment_expression", "update_expression")
_LONGEST_SHOWN = 50


class _Edit(NamedTuple):
    kind: Kind
    span: Span
    text: str


def script_mutants(action: Action, places: SourceMap, name: str) -> Iterator[Mutant]:
    """Yield the mutants of a script action's code."""
    scalar = places.text(action, "source")
    if not (isinstance(action, ScriptRun) and scalar):
        return
    code, path = scalar.value, (*action.path, action.kind, "source")
    for node in parse(code).nodes:
        edits = list(_edits_of(node))
        if not edits or node.is_erased or any(map(_is_only_for_people, node.ancestors())):
            continue
        first, last = node.span
        for kind, (start, end), text in edits:
            new = code[first:start] + text + code[end:last]
            change = replacement(code[first:last], new)
            if last - first > _LONGEST_SHOWN:
                change = replacement(code[start:end], text)
            yield Mutant(
                kind,
                f"the script of {name}: {change}",
                span_in(places.source, scalar, start, end),
                {path: code[:start] + text + code[end:]},
                MutationSite("code", action, script_line=line_marked_for(node)),
                _wanted(node, code[start:end], text),
            )


def _edits_of(node: ScriptNode) -> Iterator[_Edit]:
    """Yield the edits that mutate one syntax node, such as its operator or constant."""
    if node.type in _WITH_OPERATORS:
        for other in _OTHER_OPERATORS.get(node.operator, ()):
            yield _Edit("operator", node.tokens[node.operator], other)
    elif node.type == "unary_expression" and node.operator in ("!", "-"):
        yield _Edit("operator", node.tokens[node.operator], " ")
    elif node.type in ("true", "false"):
        yield _Edit("constant", node.span, "true" if node.type == "false" else "false")
    elif node.type == "number" and node.role != "key":
        yield _Edit("constant", node.span, _next_number(node.text))
    elif node.type == "string" and node.role not in ("key", "source") and HOLE not in node.text:
        is_directive = node.parent.type == "expression_statement"
        other = f"{node.text[:-1]}-other{node.text[-1]}"
        yield from [_Edit("constant", node.span, other)] * (not is_directive)


def _next_number(text: str) -> str:
    """Add one to a JavaScript number literal, and return the new literal."""
    if text.endswith("n"):
        return f"{int(text[:-1], 0) + 1}n"
    number = int(text, 0) if text[:2].lower() in ("0x", "0o", "0b") else float(text)
    return f"{number + 1:.15g}"


def _is_only_for_people(node: ScriptNode) -> bool:
    """Tell whether code only words a log line or an error, which no outcome holds."""
    is_log = node.type == "call_expression" and node["function"].text.startswith("console.")
    return is_log or (node.type == "new_expression" and node["constructor"].text.endswith("Error"))


def _wanted(node: ScriptNode, old: str, new: str) -> str:
    """Describe the test case that would catch a change to a script."""
    if node.type == "binary_expression" and {old, new} in ({"<", "<="}, {">", ">="}):
        return f"in which {quote(node['left'].text)} equals {quote(node['right'].text)}"
    return "whose input makes the changed code give another result"
