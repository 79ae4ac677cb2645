"""Definition and references, across a workflow, its tests, scenarios, parents and children."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tangle_lang.base.source import Source, Span
from tangle_lang.ide.file import File
from tangle_lang.ide.fixtures import names_a_workflow
from tangle_lang.ide.inputs import child_of, input_key_at, passed_inputs
from tangle_lang.ide.origins import origin_of
from tangle_lang.ide.steps import Target, mentions, read_at, segments_before, step_at
from tangle_lang.semantic.scope import action_at
from tangle_lang.semantic.script_outputs import field_spans, state_keys
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import Action, WorkflowRun
from tangle_lang.syntax.nodes import Scalar, locate
from tangle_lang.syntax.offsets import span_in


class Location(NamedTuple):
    source: Source
    span: Span
    is_definition: bool = True


def definitions(file: File, offset: int) -> list[Location]:
    """Find a step, another workflow, or the place that gives a segment of a path its value."""
    if target := step_at(file, offset):
        return [Location(target.workflow.source, target.span)]
    if read := read_at(file, offset):
        if found := list(_of_segment(file, read, segments_before(read, offset) - 1)):
            return found
        target = _step_behind(file, offset)
        return [Location(target.workflow.source, target.span)] if target else []
    if passed := input_key_at(file, offset):
        last = len(passed.keys) - 1
        return [Location(passed.child.source, each.segment_span(last)) for each in passed.reads]
    workflow = workflow_named_at(file, offset)
    return [Location(workflow.source, (0, 0))] if workflow else []


def highlights(file: File, offset: int) -> list[Location]:
    """List the places in this file that name the step at an offset, in the order of the text."""
    target = _step_behind(file, offset)
    return _occurrences(file, target) if target else []


def references(file: File, offset: int) -> list[Location]:
    """Find a step's mentions in all files. Its own workflow comes first."""
    target = _step_behind(file, offset)
    if not target:
        return []
    return [found for each in files_around(file, target) for found in _occurrences(each, target)]


def files_around(file: File, target: Target) -> list[File]:
    """List the files that may name a step. `file` is among them, even if a search passes it by."""
    files: dict[str, File] = {}
    # The text tells which files need not be parsed.
    marks = re.compile(rf"{re.escape(target.step.id)}|\[\s*{target.step.index}\s*\]")
    others = (each for each in target.workflow.dependents() if marks.search(each.source.text))
    for each in (target.workflow, file, *others):
        files.setdefault(each.identity, each)
    return list(files.values())


def workflow_named_at(file: File, offset: int) -> File | None:
    """Return the workflow whose id or file is written at an offset."""
    path, node = locate(file.document.root, offset)
    if not isinstance(node, Scalar):
        return None
    if file.kind == "workflow":
        call = action_at(file.program.steps, path)
        if call and path == (*call.path, WorkflowRun.kind, "workflow"):
            return child_of(file, call)
        return None
    return file.workflow_at(path) if names_a_workflow(file.shape, path) else None


def _step_behind(file: File, offset: int) -> Target | None:
    """Return the step that is named at an offset, or that the path there reads."""
    if (target := step_at(file, offset)) or not (read := read_at(file, offset)):
        return target
    if origin := origin_of(file, read, segments_before(read, offset) - 1):
        return Target(origin.workflow, origin.action.step)
    return Target(file.subject or file, read.step) if read.step else None


def _occurrences(file: File, target: Target) -> list[Location]:
    """List the places in a file that define or mention a step."""
    own = target.span if file.identity == target.workflow.identity else None
    spans = {own, *(each.span(file) for each in mentions(file) if each.target.is_same(target))}
    return [Location(file.source, span, span == own) for span in sorted(filter(None, spans))]


def _of_segment(file: File, read: Read, position: int) -> Iterator[Location]:
    """Yield the locations that define one segment of a path."""
    root, segments, action = read.path.root, read.path.segments, read.site.scope.action
    if origin := origin_of(file, read, position):
        fields = segments[origin.start : position + 1]
        yield from _in_script(origin.workflow, origin.action, field_spans(origin.action, *fields))
    elif root == "state" and segments:
        workflow = file.subject or file
        for script, key in state_keys(workflow.program):
            if key.name == segments[0] and not key.is_prefix:
                yield from _in_script(workflow, script, [key.span])
    elif root == "trigger" and read.site.scope.place != "delivery" and position >= 0:
        keys = tuple(each or 0 for each in segments[: position + 1])  # `[]` counts as `[0]`
        for parent, span in passed_inputs(file.subject or file, keys):
            yield Location(parent.source, span)
    elif root in ("item", "index") and action and action.loop:
        yield Location(file.source, file.analysis.source_map.span(action.loop, "items"))


def _in_script(workflow: File, script: Action, spans: Iterable[Span]) -> Iterator[Location]:
    """Yield the workflow file's location for each span in a script's source."""
    if text := workflow.analysis.source_map[script].config.text("source"):
        for span in spans:
            yield Location(workflow.source, span_in(workflow.document.source, text, *span))
