"""Inlay hints show what the text leaves unsaid."""

from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base import cron
from tangle_lang.ide.file import File
from tangle_lang.ide.steps import mentions
from tangle_lang.syntax.nodes import Mapping


class Hint(NamedTuple):
    offset: int
    label: str


def hints(file: File) -> list[Hint]:
    """Return a file's inlay hints, for step indices, defaults and schedules, in order."""
    return sorted({*_indices(file), *_defaults(file), *_schedules(file)})


def _indices(file: File) -> Iterator[Hint]:
    """Yield an inlay hint with the step's id after each reference to a step by index."""
    for mention in mentions(file):
        if mention.is_index:
            yield Hint(mention.whole_span(file)[1], mention.target.step.id)


def _defaults(file: File) -> Iterator[Hint]:
    """Yield hints for the `id` and `needs` that steps leave out.

    They go at the end of a step's first line, where they push no text out of its column.
    """
    for step in file.program.steps:
        node = file.analysis.source_map.node(step)
        if isinstance(node, Mapping):
            unsaid = [] if "id" in node.keys else [f"id: {step.id}"]
            unsaid += [f"needs: [{edge.source.id}]" for edge in step.needs if edge.implicit]
            line_end = file.source.line_at(node.start)[1]
            offset = min(line_end, node.end) if node.flow else line_end
            yield from (Hint(offset, label) for label in unsaid)


def _schedules(file: File) -> Iterator[Hint]:
    """Yield an inlay hint that puts each valid cron expression into words."""
    for trigger in file.program.on:
        fields = file.analysis.source_map[trigger].config.text("cron")
        if fields and not cron.fault_in(fields.value):
            yield Hint(fields.end, cron.in_words(fields.value))
