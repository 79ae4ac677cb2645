"""Marks a script's statements, so that a run can say which of its lines it reached."""

from functools import lru_cache

from tangle_lang.diagnostics.findings import Edit, apply_edits
from tangle_lang.scripts.analysis import analyze_script
from tangle_lang.scripts.tree import ScriptNode, Tree

MARKER = "tangle$line"

_LISTS = ("statement_block", "switch_case", "switch_default")
_BODIES = ("consequence", "body")
_STATEMENTS = frozenset(
    f"{kind}_statement"
    for kind in "expression return throw break continue if for for_in while do try switch".split()  # noqa: SIM905
) | {"lexical_declaration", "variable_declaration"}


@lru_cache(maxsize=256)
def marked(source: str) -> str:
    """Put a call of the marker before each statement. No line moves."""
    insertions: list[tuple[int, str]] = []
    for node in _statements(source):
        (start, end), call = node.span, f"{MARKER}({_line_of(node)});"
        if node.parent.type in _LISTS:
            insertions.append((start, f";{call}"))
        else:
            insertions += [(start, "{" + call), (end, "}")]
    texts: dict[int, str] = {}
    for at, text in insertions:
        texts[at] = texts.get(at, "") + text
    return apply_edits(source, (Edit((at, at), text) for at, text in texts.items()))


def marked_lines(source: str) -> set[int]:
    """Return the numbers of a script's lines on which coverage is tracked."""
    return set(map(_line_of, _statements(source)))


def line_marked_for(node: ScriptNode) -> int | None:
    """Return the line that is marked before this code can run, or None at the top of a module."""
    statement = next(filter(_is_marked, (node, *node.ancestors())), None)
    return _line_of(statement) if statement else None


def _statements(source: str) -> list[ScriptNode]:
    """List the statements inside blocks and branches. A script that does not parse has none."""
    if not analyze_script(source).is_parsed:
        return []
    return list(filter(_is_marked, Tree(source).nodes))


def _is_marked(node: ScriptNode) -> bool:
    """Tell whether a node is a statement that gets a coverage marker."""
    return (
        node.type in _STATEMENTS
        and not node.is_erased
        and node.parent.type != "labeled_statement"
        and (node.parent.type in (*_LISTS, "else_clause") or node.role in _BODIES)
    )


def _line_of(node: ScriptNode) -> int:
    """Return the line number, from 1, on which a node starts."""
    return node.code.count("\n", 0, node.span[0]) + 1
