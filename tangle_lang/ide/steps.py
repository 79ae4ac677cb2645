"""Every place that names a step, for definition, references, highlight and rename."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.source import Span
from tangle_lang.ide.file import File
from tangle_lang.ide.markdown import code, paragraphs
from tangle_lang.model.kinds import KINDS
from tangle_lang.schema.language import STEP
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import Step
from tangle_lang.syntax.nodes import Node, Scalar
from tangle_lang.syntax.offsets import span_in

_NAME = re.compile(r"[\w-]+")


class Mention(NamedTuple):
    step: Step
    node: Scalar
    """The string that holds it."""
    name: Span | None = None
    """Within the string's value, if it is in `id` or `needs`."""
    read: Read | None = None

    @property
    def is_index(self) -> bool:
        return bool(self.read and isinstance(self.read.path.segments[0], int))

    def span(self, file: File) -> Span:
        """Of the id or index alone."""
        if self.read:
            return self.read.segment_span(0)
        return span_in(file.document.source, self.node, *(self.name or (0, 0)))


def mentions(file: File) -> Iterator[Mention]:
    program, source_map = file.analysis.program, file.analysis.source_map
    for step in program.steps:
        if written := source_map.id(step):
            yield Mention(step, written, (0, len(step.id)))
        for node in _needed(source_map.node(step)):
            for name in _NAME.finditer(node.value):
                if needed := program.step_at.get(name[0]):
                    yield Mention(needed, node, name.span())
    yield from (Mention(read.step, read.site.node, read=read) for read in file.reads if read.step)


def _needed(step: Node) -> Iterator[Scalar]:
    """`needs: a` is a mistake, and also what is left of a `needs: [a` that is never closed."""
    entries = step.elements("needs")
    names = [step.text("needs"), *(entry.text() or entry.text("id") for entry in entries)]
    return filter(None, names)


def mention_at(file: File, offset: int) -> Mention | None:
    for mention in mentions(file):
        if mention.node.start <= offset <= mention.node.end:
            start, end = mention.span(file) if mention.name else _whole_segment(mention)
            if start <= offset <= end:
                return mention
    return None


def step_at(file: File, offset: int) -> Step | None:
    """The step that is named at an offset. The key of its kind stands for one that has no id."""
    if mention := mention_at(file, offset):
        return mention.step
    source_map = file.analysis.source_map
    for step in file.analysis.program.steps:
        start, end = source_map.step(step)
        if step.action.kind and not source_map.id(step) and start <= offset <= end:
            return step
    return None


def name_span(file: File, step: Step) -> Span:
    written = file.analysis.source_map.id(step)
    if not written:
        return file.analysis.source_map.step(step)
    return Mention(step, written, (0, len(step.id))).span(file)


def definition(file: File, offset: int) -> Span | None:
    """Of a step. `item` leads to its list."""
    if step := _step_behind(file, offset):
        return name_span(file, step)
    read = read_at(file, offset)
    action = read.site.scope.action if read and read.path.root in ("item", "index") else None
    items = action and action.loop and file.analysis.source_map[action.loop].config.get("items")
    return items.span if items else None


class Occurrence(NamedTuple):
    span: Span
    is_definition: bool


def occurrences(file: File, offset: int) -> list[Occurrence]:
    """Of the step that is named or read at an offset, in the order of the text."""
    step = _step_behind(file, offset)
    if not step:
        return []
    own = name_span(file, step)
    spans = {own, *(each.span(file) for each in mentions(file) if each.step is step)}
    return [Occurrence(span, span == own) for span in sorted(spans)]


def read_at(file: File, offset: int) -> Read | None:
    near = (read for read in file.reads if read.site.node.start <= offset <= read.site.node.end)
    return next((read for read in near if read.span[0] <= offset <= read.span[1]), None)


def describe_step(step: Step) -> str:
    kind = KINDS.get(step.action.kind)
    title = f"Step {code(step.id)}, which is `steps[{step.index}]`"
    needs = ", ".join(code(edge.source.id) for edge in step.needs)
    return paragraphs(
        f"{title}: `{kind.name}`" if kind else title,
        STEP.fields[kind.name].doc if kind else None,
        f"Needs {needs}." if needs else None,
        f"Output: {kind.output_in_words()}." if kind else None,
    )


def _step_behind(file: File, offset: int) -> Step | None:
    """Anywhere on a path that reads a step counts as that step."""
    read = read_at(file, offset)
    return read.step if read else step_at(file, offset)


def _whole_segment(mention: Mention) -> Span:
    """With its brackets and quotes, but not its dot."""
    assert mention.read
    read = mention.read
    start, end = read.site.span(read.path.spans[1], read.offset)
    return start + 1, end
