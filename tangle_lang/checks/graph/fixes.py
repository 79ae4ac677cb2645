"""Fixes that change the edges of the graph."""

from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.findings import Edit, Fix
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.tree import Step
from tangle_lang.syntax.editing import insert_entry
from tangle_lang.syntax.nodes import Mapping, Sequence
from tangle_lang.syntax.scalars import as_scalar


def add_need(analysis: Analysis, reader: Step, step: Step) -> Fix | None:
    """Return the fix that makes `reader` wait for `step` too, or None if there is none.

    Under a join other than `all`, adding a need would not help.
    """
    edit = _edit(analysis, reader, step) if reader.join == "all" and reader.action.kind else None
    return edit and Fix(f"Wait for {quote(step.id)}", (edit,), safe=False)


def _edit(analysis: Analysis, reader: Step, step: Step) -> Edit | None:
    """Return the edit that adds `step` to the `needs` of `reader`, if they can be edited."""
    node = analysis.source_map.node(reader)
    source, needs, name = analysis.source, node.get("needs"), as_scalar(step.id, flow=True)
    if needs is None and isinstance(node, Mapping):
        names = [*(as_scalar(edge.source.id, flow=True) for edge in reader.needs), name]
        return insert_entry(source, node, reader.action.kind, f"needs: [{', '.join(names)}]")
    # A list that is an alias, or has an anchor, belongs to other steps too.
    if not isinstance(needs, Sequence) or needs.start < node.start:
        return None
    start = needs.start
    if source.text[start] == "[":
        return Edit((start + 1, start + 1), name + (", " if needs.items else ""))
    if source.text[start] == "-":
        indent = " " * (source.position(start).column - 1)
        return Edit((start, start), f"- {name}{source.newline}{indent}")
    return None
