"""Help that several checks give: names to choose from, each with its quick fix, and advice."""

from collections.abc import Callable, Collection
from itertools import islice

from tangle_lang.base.types import Type
from tangle_lang.base.wording import did_you_mean, quote, suggest
from tangle_lang.diagnostics.findings import Diagnostic, Fix, Rule
from tangle_lang.expressions.tree import accessor
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.source_map import Placed
from tangle_lang.syntax.editing import respell
from tangle_lang.syntax.nodes import Scalar

Writer = Callable[[str], Fix | None]
"""Makes the fix that writes a name in place of the wrong one. Such a fix is never safe."""

_MOST_OFFERED = 14  # `listing` names no more than this.


def over_value(node: Scalar) -> Writer:
    """Return a function that makes the fix which writes a name in place of a scalar."""
    return lambda name: respell(node, name, safe=False)


def over_segment(read: Read, position: int) -> Writer:
    """Return a function that makes the fix which writes a name in place of a path's segment."""

    def write(name: str) -> Fix:
        """Build an unsafe fix that replaces the path's segment with a name."""
        change = read.edit(position, position + 1, accessor(name))
        return read.site.fix(f"Write {quote(name)}", change, safe=False)

    return write


def offer(
    finding: Diagnostic, meant: str | None, candidates: Collection[str], write: Writer
) -> Diagnostic:
    """Give a finding the likely name as its help and fix, or else each candidate to choose from."""
    if meant:
        return finding._replace(help=did_you_mean(meant), fix=write(meant))
    fixes = filter(None, map(write, islice(candidates, _MOST_OFFERED)))
    return finding._replace(alternatives=tuple(fixes))


def parsing_advice(analysis: Analysis, found: Type) -> str | None:
    """Explain a value that is text only because a parent passed it through an expression."""
    if not analysis.typer.inputs:
        return None
    from tangle_lang.semantic.family import arrived_as_text

    advice = "a parent's `${…}` always arrives as text, so parse it in a `script.run`"
    return advice if arrived_as_text(found) else None


def resting_on(found: Type, is_allowed: Callable[[Type], bool]) -> str:
    """Return ", according to …" if a finding depends on where a type came from, or else "".

    It does if the sure type, which trusts no such source, would allow the value.
    """
    return f", according to {found.origin}" if found.origin and is_allowed(found.sure) else ""


def not_one_of(
    rule: Rule, text: Placed, message: str, candidates: Collection[str], otherwise: str
) -> Diagnostic:
    """Report a value that is none of the candidates. `otherwise` is the help if none is near."""
    meant = suggest(text.value, candidates)
    return offer(rule.at(text.span, message, otherwise), meant, candidates, over_value(text.node))
