"""Finds every place in one file that names a step: its own, its workflow's or a child's."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.source import Span
from tangle_lang.expressions.tree import Call, Literal, Path
from tangle_lang.ide.file import File
from tangle_lang.ide.fixtures import fields_in, step_names
from tangle_lang.ide.markdown import code, paragraphs
from tangle_lang.ide.origins import origins, steps_of_child_runs
from tangle_lang.model.kinds import KINDS
from tangle_lang.schema.language import STEP
from tangle_lang.semantic.sites import Read, Site
from tangle_lang.semantic.tree import Step
from tangle_lang.syntax.nodes import Node, Scalar, descendants
from tangle_lang.syntax.offsets import span_in

_NAME = re.compile(r"[\w-]+")
_IN_PLACEHOLDER = re.compile(r"(?<=<placeholder )[\w-]+")
_IN_ERROR = re.compile(r"(?<=`)[\w-]+(?=[`.])")
_ALL_STEPS = (Path("steps", ()), Path("history", ()))


class Target(NamedTuple):
    """A step, with the workflow that it belongs to."""

    workflow: File
    step: Step

    def is_same(self, other: "Target") -> bool:
        """Tell whether two targets are the same step.

        They are compared by place, since each file may hold its own analysis of the workflow.
        """
        is_same_file = self.workflow.identity == other.workflow.identity
        return self.step.index == other.step.index and is_same_file

    @property
    def span(self) -> Span:
        """Return where its id is written, or else the key of its kind."""
        source_map = self.workflow.analysis.source_map
        if written := source_map.id(self.step):
            return span_in(self.workflow.document.source, written, 0, len(self.step.id))
        return source_map.step(self.step)


class Mention(NamedTuple):
    target: Target
    node: Scalar
    """The string that holds it."""
    name: Span | None = None
    """Where it is in the string's value, unless it is a segment of a path."""
    read: Read | None = None
    position: int = 0
    """Which segment of the read's path it is."""

    @property
    def is_index(self) -> bool:
        """Tell whether the step is mentioned by its index rather than its id."""
        return bool(self.read and isinstance(self.read.path.segments[self.position], int))

    def span(self, file: File) -> Span:
        """Return where the id or index alone is."""
        if self.read:
            return self.read.segment_span(self.position)
        return span_in(file.document.source, self.node, *(self.name or (0, 0)))

    def whole_span(self, file: File) -> Span:
        """Return its span with the quotes and the closing bracket of a segment."""
        if not (read := self.read):
            return self.span(file)
        start, end = read.site.span(read.path.spans[self.position + 1], read.offset)
        return start + 1, end


def mentions(file: File, near: Span | None = None) -> Iterator[Mention]:
    """Yield each place in a file that names a step.

    With `near`, some of those that lie elsewhere are left out, which is quicker.
    """
    yield from _in_steps(file) if file.kind == "workflow" else _in_fixtures(file, near)
    for site in file.sites:
        yield from _picked(file, site)
    for read in file.reads_near(near) if near else file.reads:
        if read.step:
            yield Mention(Target(file.subject or file, read.step), read.site.node, read=read)
            yield from _of_children(file, read)


def mention_at(file: File, offset: int) -> Mention | None:
    """Return the mention of a step at an offset, or None."""
    for mention in mentions(file, (offset, offset)):
        if mention.node.start <= offset <= mention.node.end:
            start, end = mention.whole_span(file)
            if start <= offset <= end:
                return mention
    return None


def step_at(file: File, offset: int) -> Target | None:
    """Return the step that is named at an offset. One with no id goes by the key of its kind."""
    if mention := mention_at(file, offset):
        return mention.target
    for step in file.program.steps if file.kind == "workflow" else ():
        source_map = file.analysis.source_map
        start, end = source_map.step(step)
        if step.action.kind and not source_map.id(step) and start <= offset <= end:
            return Target(file, step)
    return None


def read_at(file: File, offset: int) -> Read | None:
    """Return the expression path that is read at an offset, or None."""
    near = file.reads_near((offset, offset))
    return next((read for read in near if read.span[0] <= offset <= read.span[1]), None)


def segments_before(read: Read, offset: int) -> int:
    """Count the segments of a path that start at or before an offset."""
    return sum(read.site.span(span, read.offset)[0] <= offset for span in read.path.spans[1:])


def describe_step(step: Step) -> str:
    """Describe a step in Markdown: its id, index, kind, needs and output."""
    kind = KINDS.get(step.action.kind)
    title = f"Step {code(step.id)}, which is `steps[{step.index}]`"
    needs = ", ".join(code(edge.source.id) for edge in step.needs)
    return paragraphs(
        f"{title}: `{kind.name}`" if kind else title,
        STEP.fields[kind.name].doc if kind else None,
        f"Needs {needs}." if needs else None,
        f"Output: {kind.output_in_words()}." if kind else None,
    )


def _in_steps(file: File) -> Iterator[Mention]:
    """Yield the mentions of steps in a workflow's `id` and `needs` keys."""
    source_map = file.analysis.source_map
    for step in file.program.steps:
        if written := source_map.id(step):
            yield Mention(Target(file, step), written, (0, len(step.id)))
        for node in _needed(source_map.node(step)):
            for name in _NAME.finditer(node.value):
                yield from _named(file, node, name.span())


def _needed(step: Node) -> Iterator[Scalar]:
    """Yield the strings of a step's `needs` that name steps.

    The mistake `needs: a` counts, since it is what is left of a `needs: [a` that is never closed.
    """
    entries = step.elements("needs")
    names = [step.text("needs"), *(entry.text() or entry.text("id") for entry in entries)]
    return filter(None, names)


def _in_fixtures(file: File, near: Span | None) -> Iterator[Mention]:
    """Yield the mentions of steps in the fields of a test or scenario file."""
    from tangle_lang.runtime.call_ids import step_named_in

    for path, field, value in fields_in(file.document.root, file.shape, near):
        if (names := step_names(field, value)) and (workflow := file.workflow_at(path)):
            for node in names:
                yield from _named(workflow, node, (0, len(step_named_in(node.value))))
        elif field.key == "expect" and file.subject:
            yield from _in_expected_texts(file.subject, value)


def _in_expected_texts(workflow: File, expect: Node) -> Iterator[Mention]:
    """Yield the ids that a run writes into its texts: in a placeholder, and in its error."""
    for path, node in descendants(expect):
        if isinstance(node, Scalar) and node.text():
            pattern = _IN_ERROR if path == ("error",) else _IN_PLACEHOLDER
            for name in pattern.finditer(node.value):
                yield from _named(workflow, node, name.span())


def _picked(file: File, site: Site) -> Iterator[Mention]:
    """Yield the keys of `pick(steps, "id")`."""
    for hole in site.holes:
        call = hole.expression
        if isinstance(call, Call) and call.name == "pick" and call.arguments:
            for key in call.arguments[1:] if call.arguments[0] in _ALL_STEPS else ():
                if isinstance(key, Literal) and isinstance(key.value, str):
                    start, end = (hole.inner + each for each in key.span)
                    yield from _named(file, site.node, (start + 1, end - 1))


def _of_children(file: File, read: Read) -> Iterator[Mention]:
    """Yield each step of a child workflow that a path names, by index or in the child's run."""
    for child, step, position in steps_of_child_runs(file, read):
        yield Mention(Target(child, step), read.site.node, None, read, position)
    for workflow, action, start in list(origins(file, read))[1:]:
        if action is action.step.action:
            yield Mention(Target(workflow, action.step), read.site.node, None, read, start - 1)


def sites_sending(target: Target) -> Iterator[Site]:
    """Yield the strings whose values hold a step's id as a key: `pick(steps, "id")` or `steps`."""
    workflow, step = target
    for site in workflow.sites:
        if any(each.target.step is step for each in _picked(workflow, site)):
            yield site
    for read in workflow.reads:
        is_whole = read.path in _ALL_STEPS and not (read.call and read.call.name == "pick")
        if (
            is_whole
            and not read.site.is_bare
            and read.site.scope.awaits(step, workflow.analysis.graph)
        ):
            yield read.site


def _named(workflow: File, node: Scalar, name: Span) -> Iterator[Mention]:
    """Yield a mention if a slice of a scalar is the id of one of the workflow's steps."""
    if step := workflow.program.step_at.get(node.value[name[0] : name[1]]):
        yield Mention(Target(workflow, step), node, name)
