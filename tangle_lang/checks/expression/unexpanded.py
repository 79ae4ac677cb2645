"""Text that was meant as an expression, but stays as it is."""

import re
from collections.abc import Iterator

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import KeyPath
from tangle_lang.base.wording import quote
from tangle_lang.checks.preconditions import has_stray_path, when
from tangle_lang.diagnostics.findings import Diagnostic, Edit, Fix
from tangle_lang.diagnostics.registry import rule_named
from tangle_lang.expressions.functions import FUNCTIONS
from tangle_lang.expressions.parser import parse_path
from tangle_lang.expressions.templates import holes_in
from tangle_lang.expressions.tree import Call, Literal, Path, paths_in
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.scope import Scope
from tangle_lang.semantic.sites import Site
from tangle_lang.syntax.editing import edit_value
from tangle_lang.syntax.nodes import Scalar, descendants
from tangle_lang.syntax.offsets import span_in

_PATH = r"(?:trigger|steps|history|item)(?:\.\w+|\[[^\]\n]{0,80}\])+"
_BODY = rf"{_PATH}|(?:{'|'.join(FUNCTIONS)})\( *{_PATH}[^{{}}\n]{{0,200}}?\)"
_LOOKALIKE = lazy_pattern(
    rf"(?<!\$)\{{\{{ *((?:trigger|steps)[.\[][^{{}}\n]{{0,200}}?|{_BODY}) *\}}\}}"
    rf"|(?:\$ |[#%@]|(?<![${{]))\{{ *\$?({_BODY}) *\}}"
    rf"|\$\(({_BODY})\)"
    rf"|(?<![\w$])\$({_BODY})"
    rf"|\A({_PATH})\Z"
)
"""Other languages' placeholders, a `${…}` that lacks its `$` or its braces, and a bare path."""
_FILE_TYPES = ("json", "yml", "yaml", "md", "txt", "csv", "ts", "js", "py", "sh", "html")


@when(has_stray_path)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report paths in a config that are outside any `${…}`, or in quotes inside one."""
    for path, node in descendants(analysis.root):
        is_text = isinstance(node, Scalar) and isinstance(node.value, str)
        if is_text and path[:1] == ("do",) and path not in analysis.validation.faulty:
            assert isinstance(node, Scalar)
            yield from _lookalikes(analysis, path, node)
    for site in analysis.sites.values():
        yield from _quoted_paths(analysis, site)


def _lookalikes(analysis: Analysis, path: KeyPath, node: Scalar) -> Iterator[Diagnostic]:
    """Report each part of a string that would read data if it were written as `${…}`."""
    if not (lookalikes := list(_LOOKALIKE.finditer(node.value))):
        return
    scope, holes = analysis.scope_at(path), holes_in(node.value)
    if scope.place != "config" or path[-1] == "source":
        return
    for found in lookalikes:
        meant = "${" + found[found.lastindex or 0] + "}"
        if any(each.start <= found.start() < each.end for each in holes):
            continue
        if found[1] or _is_meant(analysis, scope, path, found):
            edits = edit_value(analysis.source, node, [Edit(found.span(), meant)])
            if found[5] and node.flow and not node.style:  # Bare braces would end the value.
                edits = (Edit(node.span, f"'{meant}'"),)
            yield rule_named("not_expanded").at(
                span_in(analysis.source, node, *found.span()),
                "`{{ … }}` is plain text" if found[1] else "this is plain text without `${…}`",
                f"write {quote(meant)}",
                Fix(f"Write {quote(meant)}", edits, safe=False),
            )


def _is_meant(analysis: Analysis, scope: Scope, at: KeyPath, found: re.Match[str]) -> bool:
    """Tell whether a lookalike names data that this place can read."""
    expression = holes_in("${" + found[found.lastindex or 0] + "}")[0].expression
    paths = paths_in(expression) if expression else []
    if found[5]:  # A match's `value` has a check of its own, and `trigger.json` may be a file.
        is_data = "match" not in at and not {"input", "payload"}.isdisjoint(at)
        is_file = len(paths) == 1 and paths[0].segments[-1] in _FILE_TYPES
        if not is_data or is_file or at[-1] == "path":  # as in a misplaced `if`
            return False
    return bool(paths) and all(_is_readable(analysis, scope, each) for each in paths)


def _is_readable(analysis: Analysis, scope: Scope, path: Path) -> bool:
    """Tell whether a path's root is in scope, and any step that it names exists."""
    names_a_step = path.root in ("steps", "history")
    return path.root in scope.roots and (
        not names_a_step or bool(analysis.program.step_read_by(path))
    )


def _quoted_paths(analysis: Analysis, site: Site) -> Iterator[Diagnostic]:
    """Report each argument of a function that is a path in quotes."""
    for hole in site.holes:
        for argument in hole.expression.arguments[1:] if isinstance(hole.expression, Call) else ():
            text = argument.value if isinstance(argument, Literal) else None
            if not isinstance(text, str) or not re.fullmatch(_PATH, text):
                continue
            if isinstance(path := parse_path(text), Path) and _is_readable(
                analysis, site.scope, path
            ):
                span = (argument.span[0] + hole.inner, argument.span[1] + hole.inner)
                fix = site.fix("Remove the quotes", Edit(span, text), safe=False)
                message = "in quotes, this is plain text and not the value at that path"
                yield rule_named("not_expanded").at(
                    site.span(span), message, "remove the quotes", fix
                )
