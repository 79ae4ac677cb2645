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
from tangle_lang.ide.origins import Origin, origin_of, origins
from tangle_lang.ide.rename import FileEdits, RenameError
from tangle_lang.ide.scripts import script_at
from tangle_lang.ide.steps import read_at, segments_before
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import Parallel
from tangle_lang.syntax.editing import edit_value, set_text
from tangle_lang.syntax.nodes import Node, Scalar, descendants, key_at

FieldPath = tuple[str | None, ...]
"""The keys from the top of a script's result. None stands for each element of a list."""

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_ADDED_BY_THE_PLATFORM = ("logs", "status", "error")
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

    def is_given_by(self, workflow: File, action_path: KeyPath) -> bool:
        """Tell whether the action at a path in a workflow is the script with this field."""
        is_same_file = workflow.identity == self.workflow.identity
        return is_same_file and action_path == self.script.action.path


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
                if each.action is origin.action and path[-1] and each.script.field_spans(*path):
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


def _check_readable(file: File, field: ReturnedField) -> None:
    """Raise `RenameError` if the field's name occurs in text that could not be parsed."""
    for found in re.finditer(rf"\b{re.escape(field.name)}\b", file.source.text):
        if not file.is_as_written(found.start()):
            raise _refusal(file, found.start(), "cannot be read; fix it first")


def _in_script(field: ReturnedField, name: str) -> tuple[Edit, ...]:
    """Return the edits that rename a returned field within its script, or raise."""
    from tangle_lang.typescript import renaming
    from tangle_lang.typescript.modules import ScriptModule

    parsed = field.script
    keys = parsed.script.field_spans(*field.path)
    shared = (path for path, _ in _fields(parsed.script.returns) if path != field.path)
    if any(set(keys) & set(parsed.script.field_spans(*path)) for path in shared):
        raise RenameError("the script returns this object in two places")
    if sum(each.node is parsed.node for each in parsed_scripts(field.workflow.analysis)) > 1:
        raise RenameError("an alias repeats this script; write it out first")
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
        start = _start_of_result(file, read, field)
        if start is None:
            continue
        path, last = _general(read.path.segments[start:]), start + len(field.path) - 1
        if path[: len(field.path)] == field.path:
            changes[read.site.node].add(read.edit(last, last + 1, accessor(name)))
        elif path == field.path[: len(path)] and not _tests_presence(read):
            raise _refusal(file, read.span[0], "passes on the whole value that holds this field")
    for node, own in changes.items():
        yield from edit_value(file.document.source, node, own)


def _start_of_result(file: File, read: Read, field: ReturnedField) -> int | None:
    """Return where a path enters the script's result, which is its end if it takes in more."""
    segments, found = read.path.segments, list(origins(file, read))
    for workflow, action, start in found:
        if field.is_given_by(workflow, action.path):
            return start
    if file is field.workflow and read.path.root in ("steps", "history") and not segments:
        return 0
    if read.path.root == "calls" and read.step and segments[2:3] == ("output",):
        return 3 if field.is_given_by(file.subject or file, read.step.action.path) else None
    if found and _encloses(found[-1], field):
        names = set(_general(segments[found[-1].start :]))
        return len(segments) if names <= {"items", "branches", "steps", None} else None
    return None


def _encloses(origin: Origin, field: ReturnedField) -> bool:
    """Tell whether an action's output holds the script's, as a fan-out's or a parent's does."""
    if child := child_of(origin.workflow, origin.action):
        return child.identity == field.workflow.identity
    return any(field.is_given_by(origin.workflow, each.path) for each in origin.action.walk())


def _in_outputs(file: File, field: ReturnedField, name: str) -> Iterator[Edit]:
    """Rename the key in each output that a test or a scenario mocks or expects."""
    for path, _, output in fields_in(file.document.root, file.shape, None):
        if file.kind == "workflow" or path[-1] != "output":
            continue
        table, call = [each for each in path[:-1] if isinstance(each, str)][-2:]
        workflow = file.workflow_at(path)
        if table in ("mocks", "steps") and workflow and _is_call_of(workflow, call, field):
            yield from (set_text(key, name) for key in _keys_at(output, field.path))


def _is_call_of(workflow: File, call: str, field: ReturnedField) -> bool:
    """Tell whether a key such as `stats` or `fan.1` stands for the script."""
    action, (step_id, _, part) = field.script.action, call.partition(".")
    if workflow.identity != field.workflow.identity or step_id != action.step.id:
        return False
    if "onError" in action.path or "onError" in part:
        return "onError" in action.path and "onError" in part
    return not part or Parallel.kind not in action.path or part == str(action.path[-1])


def _keys_at(output: Node, wanted: FieldPath) -> Iterator[Scalar]:
    """Yield the key nodes of an output that lie at a field path."""
    for path, _ in descendants(output):
        if _general(path) == wanted and (key := key_at(output, path)):
            yield key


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
