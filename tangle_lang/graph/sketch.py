"""Draws a workflow while it is being edited, from as much of a program as can be read."""

from collections import defaultdict
from collections.abc import Iterator

from tangle_lang.base.source import Span
from tangle_lang.base.wording import plural
from tangle_lang.graph.drawing import (
    Drawing,
    Mark,
    draw,
    fallback_key,
    step_key,
    trigger_key,
)
from tangle_lang.ir.compiler import Compilation
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.source_map import Syntax


def draw_as_written(compilation: Compilation) -> Drawing:
    """Draw a file as it stands, with each error marked on the box that it lies in."""
    entries = {key: entry.node.span for key, entry in _entries(compilation.analysis)}
    errors: dict[str, list[str]] = defaultdict(list)
    for error in compilation.errors:
        owners = [key for key, (start, end) in entries.items() if start <= error.span[0] <= end]
        errors[owners[-1] if owners else ""].append(error.message)
    marks = {key: _error_mark(messages) for key, messages in errors.items()}
    drawing = draw(compilation.tree, marks=marks, environment=compilation.analysis.environment)
    return drawing.with_note(f"{marks[''].note} outside the steps") if "" in marks else drawing


def _error_mark(messages: list[str]) -> Mark:
    """Build a box's mark that counts and lists its errors."""
    count = plural(len(messages), "error")
    return Mark("error", count, "; ".join(messages), count)


def places(analysis: Analysis) -> dict[str, Span]:
    """Return the span of the name of each box, by the box's key."""
    keys = {key: entry.key.span for key, entry in _entries(analysis)}
    return keys | {
        step_key(step.index): analysis.source_map.step(step) for step in analysis.program.steps
    }


def _entries(analysis: Analysis) -> Iterator[tuple[str, Syntax]]:
    """Yield the box id and source-map entry of each trigger, step and fallback."""
    for entry, trigger in enumerate(analysis.program.on):
        yield trigger_key(entry), analysis.source_map[trigger]
    for step in analysis.program.steps:
        yield step_key(step.index), analysis.source_map[step.action]
        if step.action.fallback:
            yield fallback_key(step.index), analysis.source_map[step.action.fallback]
