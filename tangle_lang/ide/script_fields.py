"""Renames a field that a script returns, with every path and mock that names it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.source import KeyPath, Span, spans_touch
from tangle_lang.base.types import Type
from tangle_lang.base.wording import quote
from tangle_lang.checks.scripts.parsed import ParsedScript, parsed_scripts
from tangle_lang.diagnostics.findings import Edit
from tangle_lang.expressions.tree import Segment, accessor
from tangle_lang.ide.file import File
from tangle_lang.ide.fixtures import fields_in
from tangle_lang.ide.inputs import child_of
from tangle_lang.ide.origins import Origin, followed, origin_of, outputs_read
from tangle_lang.ide.rename import FileEdits, RenameError
from tangle_lang.ide.scripts import script_at
from tangle_lang.ide.steps import read_at, segments_before
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import Action
from tangle_lang.syntax.editing import edit_value, set_text
from tangle_lang.syntax.nodes import Scalar, descendants, key_at

FieldPath = tuple[str | None, ...]
"""The keys from the top of a script's result. None stands for each element of a list."""

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_ADDED_BY_THE_PLATFORM = ("logs", "status", "error")
_AROUND_OUTPUTS = {"items", "branches", "steps", None}
_DEEPEST = 8


class ReturnedField(NamedTuple):
    workflow: File
    script: ParsedScript
    path: FieldPath
    span: Span
    """Where it was found, in the file that was asked about."""

    @property
    def name(self) -> str:
        """Return the field's own key, which is the last of its path."""
        return str(self.path[-1])

    def is_given_by(self, workflow: File, action: Action) -> bool:
        """Tell whether an action's output is the script's. A fallback stands in for its action."""
        is_same_file = workflow.identity == self.workflow.identity
        return is_same_file and _primary(action).path == _primary(self.script.action).path


def field_at(file: File, offset: int) -> ReturnedField | None:
    """Return the field of a script's result that is written or read at an offset."""
    if parsed := script_at(file, offset):
        for path, _ in _fields(parsed.script.returns):
            for span in map(parsed.in_file, parsed.script.field_spans(*path)):
                if spans_touch(span, (offset, offset)):
                    return ReturnedField(file, parsed, path, span)
    elif read := read_at(file, offset):
        position = segments_before(read, offset) - 1
        if origin := origin_of(file, read, position):
            path = _general(read.path.segments[origin.start : position + 1])
            for each in parsed_scripts(origin.workflow.analysis):
                is_origin = _primary(each.action) is origin.action
                if is_origin and path[-1] and each.script.field_spans(*path):
                    return ReturnedField(origin.workflow, each, path, read.segment_span(position))
    return None


def rename_field(file: File, field: ReturnedField, name: str) -> list[FileEdits]:
    """Rename a field everywhere, or raise `RenameError` where that could change the meaning."""
    _check_name(field, name)
    files = {each.identity: each for each in (*field.workflow.dependents(), file, field.workflow)}
    changes = []
    for each in files.values():
        _check_readable(each, field)
        edits = [*_in_paths(each, field, name), *_in_outputs(each, field, name)]
        edits += _in_script(field, name) if each is field.workflow else ()
        changes += [FileEdits(each.source, sorted(set(edits)))] if edits else []
    return changes


def _check_name(field: ReturnedField, name: str) -> None:
    """Raise `RenameError` if a script's returned field cannot safely take a new name."""
    if not _NAME.fullmatch(name):
        raise RenameError("a field's name must be letters, digits and `_`, and start with no digit")
    holder = dict(_fields(field.script.script.returns))[field.path]
    if name in holder.fields and name != field.name:
        raise RenameError(f"the script already returns {quote(name)}")
    if holder.coverage != "complete":
        raise RenameError(f"{quote(field.name)} may also come from data that the script passes on")
    for each in (field.name, name) if len(field.path) == 1 else ():
        if each in _ADDED_BY_THE_PLATFORM:
            raise RenameError(f"the platform also gives a step {quote(each)}; change this by hand")
    action = field.script.action
    if other := action.parent if action.placement == "fallback" else action.fallback:
        for path in (field.path, (*field.path[:-1], name)):
            if _may_give(field.workflow, other, path):
                role = "this script's fallback" if action.fallback else "the action before it"
                raise RenameError(f"{role} may also give {quote(str(path[-1]))}")


def _check_readable(file: File, field: ReturnedField) -> None:
    """Raise `RenameError` if the field's name occurs in text that could not be parsed."""
    for found in re.finditer(rf"\b{re.escape(field.name)}\b", file.source.text):
        if not file.is_as_written(found.start()):
            raise _refusal(file, found.start(), "cannot be read; fix it first")


def _in_script(field: ReturnedField, name: str) -> tuple[Edit, ...]:
    """Return the edits that rename a returned field within its script, or raise."""
    from tangle_lang.typescript import renaming
    from tangle_lang.typescript.modules import ScriptModule
    from tangle_lang.typescript.script_files import file_comments

    parsed = field.script
    keys = parsed.script.field_spans(*field.path)
    shared = (path for path, _ in _fields(parsed.script.returns) if path != field.path)
    if any(set(keys) & set(parsed.script.field_spans(*path)) for path in shared):
        raise RenameError("the script returns this object in two places")
    if sum(each.node is parsed.node for each in parsed_scripts(field.workflow.analysis)) > 1:
        raise RenameError("an alias repeats this script; write it out first")
    key, _ = field.workflow.analysis.source_map.key(parsed.action, "source")
    for comment in file_comments(field.workflow.source):
        start, end = field.workflow.document.subject_of_comment(comment.start())
        if start <= key <= end:
            raise RenameError(f"this script is a copy of {quote(comment[1])}; change it there")
    try:
        changes = renaming.rename_field(ScriptModule(parsed), keys, name)
    except renaming.UnfollowedError as error:
        at = parsed.in_file(error.span)[0]
        raise _refusal(field.workflow, at, "may depend on this field's name") from None
    return edit_value(parsed.source, parsed.node, changes)


def _in_paths(file: File, field: ReturnedField, name: str) -> Iterator[Edit]:
    """Yield the edits that rename a script's field in the paths that read it, or raise."""
    changes: dict[Scalar, set[Edit]] = defaultdict(set)
    for read in file.reads:
        outputs, segments = outputs_read(file, read), read.path.segments
        if (position := _position_of(field, outputs, segments)) is not None:
            _check_sole_giver(file, read.span[0], outputs, field)
            changes[read.site.node].add(read.edit(position, position + 1, accessor(name)))
        elif _takes_whole(file, read, field) and not _tests_presence(read):
            raise _refusal(file, read.span[0], "passes on the whole value that holds this field")
    for node, own in changes.items():
        yield from edit_value(file.document.source, node, own)


def _in_outputs(file: File, field: ReturnedField, name: str) -> Iterator[Edit]:
    """Yield the edits that rename the key in each output that is mocked or expected."""
    for path, _, output in fields_in(file.document.root, file.shape, None):
        outputs = _outputs_at(file, path) if file.kind != "workflow" else []
        for inner, _ in descendants(output) if outputs else ():
            is_field = _position_of(field, outputs, inner) == len(inner) - 1
            if is_field and (key := key_at(output, inner)):
                _check_sole_giver(file, key.start, outputs, field)
                yield set_text(key, name)


def _outputs_at(file: File, path: KeyPath) -> list[Origin]:
    """List the actions that the `output` of a mock or of an expected step may stand for."""
    from tangle_lang.runtime.call_ids import CallId, served_actions

    match [each for each in path if isinstance(each, str)]:
        case [*_, "mocks" | "steps" as table, key, "output"]:
            workflow, call = file.workflow_at(path), CallId.parse(key)
            if workflow and call and (step := workflow.program.step_at.get(call.step)):
                actions = served_actions(step, call) if table == "mocks" else [step.action]
                return [Origin(workflow, each, 0) for each in actions]
    return []


def _position_of(
    field: ReturnedField, outputs: list[Origin], segments: tuple[Segment, ...]
) -> int | None:
    """Return which segment of a path into some outputs is the field, if one is."""
    for workflow, action, start in (each for at in outputs for each in followed(at, segments)):
        end = start + len(field.path)
        if field.is_given_by(workflow, action) and _general(segments[start:end]) == field.path:
            return end - 1
    return None


def _takes_whole(file: File, read: Read, field: ReturnedField) -> bool:
    """Tell whether a path ends at a value that holds the field."""
    segments = read.path.segments
    if read.path.root in ("steps", "history") and not segments:
        workflow = file.subject or file
        return any(_encloses(workflow, each.action, field) for each in workflow.program.steps)
    for output in outputs_read(file, read):
        *_, (workflow, action, start) = followed(output, segments)
        rest = _general(segments[start:])
        if field.is_given_by(workflow, action):
            if rest == field.path[: len(rest)]:
                return True
        elif set(rest) <= _AROUND_OUTPUTS and _encloses(workflow, action, field):
            return True
    return False


def _encloses(workflow: File, action: Action, field: ReturnedField) -> bool:
    """Tell whether an action's output holds the script's, as a fan-out's or a parent's does."""
    pending, seen = [(workflow, action)], set()
    for holder, outer in pending:
        if any(field.is_given_by(holder, each) for each in outer.walk()):
            return True
        if (child := child_of(holder, outer)) and child.identity not in seen:
            seen.add(child.identity)
            pending += ((child, step.action) for step in child.program.steps)
    return False


def _check_sole_giver(file: File, offset: int, outputs: list[Origin], field: ReturnedField) -> None:
    """Raise `RenameError` if a place may also mean the same field of another branch."""
    for workflow, action, _ in outputs if len(outputs) > 1 else ():
        if not field.is_given_by(workflow, action) and _may_give(workflow, action, field.path):
            raise _refusal(file, offset, f"may also mean another branch's {quote(field.name)}")


def _may_give(workflow: File, action: Action, path: FieldPath) -> bool:
    """Tell whether an action's own output can hold a field."""
    found: Type | None = workflow.typer.success(action)
    for name in path:
        found = found and (found.element() if name is None else found.field(name))
    return found is not None


def _primary(action: Action) -> Action:
    """Return the action that a fallback stands in for, or else the action itself."""
    return action.parent if action.parent and action.placement == "fallback" else action


def _fields(type: Type, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Type]]:
    """Yield the path of each field of a result, with the type of the object that holds it."""
    if len(path) < _DEEPEST:
        for name, part in type.fields.items():
            yield (*path, name), type
            yield from _fields(part, (*path, name))
        if (item := type.element()) and (item.fields or item.item):
            yield from _fields(item, (*path, None))


def _general(segments: tuple[Segment, ...]) -> FieldPath:
    """Return a path's segments with None in place of each index."""
    return tuple(each if isinstance(each, str) else None for each in segments)


def _tests_presence(read: Read) -> bool:
    """Tell whether a read is only tested with `exists` or `truthy`."""
    return read.comparison is not None and read.comparison.op in ("exists", "truthy")


def _refusal(file: File, offset: int, reason: str) -> RenameError:
    """Build a `RenameError` that names the file and line at fault."""
    name, line = os.path.basename(file.source.name), file.source.position(offset).line
    return RenameError(f"line {line} of {name} {reason}")
