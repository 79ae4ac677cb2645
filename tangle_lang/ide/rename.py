"""Renames a step in every file that names it, and turns a reference by index into one by id."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from tangle_lang.base.source import KeyPath, Source, dotted
from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.findings import Edit
from tangle_lang.expressions.tree import accessor
from tangle_lang.ide.file import File
from tangle_lang.ide.fixtures import field_holding, names_steps
from tangle_lang.ide.navigation import files_around
from tangle_lang.ide.pins import relabel
from tangle_lang.ide.steps import Mention, Target, mentions, sites_sending, step_at
from tangle_lang.model.limits import STEP_ID
from tangle_lang.semantic.sites import Site
from tangle_lang.semantic.tree import ScriptRun, Step, WorkflowRun
from tangle_lang.syntax.editing import edit_value, insert_entry
from tangle_lang.syntax.nodes import Mapping, Scalar, descendants
from tangle_lang.syntax.scalars import as_scalar

_SENDING = {ScriptRun.kind: "hands a script", WorkflowRun.kind: "hands a child"}


class RenameError(Exception):
    """A rename is refused. The message says why."""


class FileEdits(NamedTuple):
    """The edits of one file."""

    source: Source
    edits: list[Edit]


def rename(file: File, offset: int, name: str) -> list[FileEdits]:
    """Rename a step everywhere, or nowhere. References by index stay, since they still hold."""
    if not (target := step_at(file, offset)):
        raise RenameError("only a step can be renamed")
    workflow, step = target
    if not STEP_ID.allows(name):
        raise RenameError(f"a step's id {STEP_ID.complaint(name)}")
    if workflow.program.step_at.get(name, step) is not step:
        raise RenameError(f"another step is already called {quote(name)}")
    if name != step.id:
        _refuse_changed_keys(target)
    changes = []
    for each in files_around(file, target):
        try:
            changes.append(FileEdits(each.source, _edits(each, target, name)))
        except RenameError as refusal:
            place = "" if each is file else f"in {os.path.basename(each.source.name)}, "
            raise RenameError(f"{place}{refusal}") from None
    tests = {each.identity: each for each in workflow.dependents() if each.kind == "test"}
    for test in tests.values():
        if pins := test.pins():
            changes.append(FileEdits(pins, relabel(pins, test, target, name)))
    return [each for each in changes if each.edits]


def rename_warning(file: File, offset: int) -> str | None:
    """Say what a rename loses besides the name."""
    if (target := step_at(file, offset)) and target.step.action.resumes:
        name = quote(target.step.id)
        return f"snapshots are kept by id, so this step no longer resumes those of {name}"
    return None


def respell(file: File, places: Iterable[Mention], name: str) -> list[Edit]:
    """Write an id at each place. In a path, it becomes `.id` or `["id"]`."""
    changes: dict[Scalar, set[Edit]] = defaultdict(set)  # an alias repeats its anchor's places
    for place in places:
        if place.read:
            at = place.position
            changes[place.node].add(place.read.edit(at, at + 1, accessor(name)))
        elif place.name:
            changes[place.node].add(Edit(place.name, name))
    source = file.document.source
    for node in changes:
        if source[node.span] != file.source[node.span]:  # it has run on over what was blanked
            line = source.position(node.start).line
            raise RenameError(f"fix the syntax error below line {line} first")
    return [edit for node, own in changes.items() for edit in edit_value(source, node, own)]


def give_id(file: File, step: Step, name: str) -> list[Edit]:
    """Write the `id` of a step that has none."""
    if file.analysis.source_map.id(step):
        return []
    own = file.analysis.source_map.node(step)
    if sum(node is own for _, node in descendants(file.document.root)) > 1:
        raise RenameError("an alias repeats this step, and would repeat its id; write it out first")
    if not isinstance(own, Mapping) or not own.keys or "id" in own.keys:
        raise RenameError("fix this step first: it has no place for an id")
    entry = f"id: {as_scalar(name, own.flow)}"
    return [insert_entry(file.source, own, next(iter(own.keys)), entry)]


def _refuse_changed_keys(target: Target) -> None:
    """Refuse if the step's id is sent as a key, since a rename cannot follow it to its reader."""
    if site := next(sites_sending(target), None):
        name, action = target.step.id, site.scope.action
        verb = _SENDING.get(action.kind if action else "", "sends")
        raise RenameError(
            f"{_place(site)} {verb} the key {quote(name)}, which would change; "
            f"first pass `${{steps{accessor(name)}}}` under a key of its own"
        )


def _place(site: Site) -> str:
    """Format a site's location as `file:line`."""
    return f"{os.path.basename(site.source.name)}:{site.source.position(site.node.start).line}"


def _edits(file: File, target: Target, name: str) -> list[Edit]:
    """Return the edits that rename a step in one file, or raise if that is unsafe."""
    step, is_own = target.step, file is target.workflow
    if file.kind == "workflow" and not is_own:  # a parent reads a child's steps only by index
        return []
    if line := _unreadable_mention(file, step):
        raise RenameError(f"fix line {line} first: it cannot be read, and names {quote(step.id)}")
    named = [each for each in mentions(file) if each.target.is_same(target) and not each.is_index]
    if path := _other_use(file, {each.node for each in named if each.name and not each.name[0]}):
        raise RenameError(f"an alias shares this id with `{dotted(path)}`; write it out first")
    return sorted([*(give_id(file, step, name) if is_own else ()), *respell(file, named, name)])


def _unreadable_mention(file: File, step: Step) -> int | None:
    """Find the first line that holds a step's id where a rename would miss it or garble it."""
    for found in re.finditer(rf"(?<![\w-]){re.escape(step.id)}(?![\w-])", file.source.text):
        if not file.is_as_written(found.start()):
            return file.source.position(found.start()).line
    return None


def _other_use(file: File, names: set[Scalar]) -> KeyPath | None:
    """Find a place that names no step, and that an alias gives one of these strings."""
    for path, node in descendants(file.document.root) if file.document.aliases else ():
        if node in names and not _names_steps(file, path):
            return path
    return None


def _names_steps(file: File, path: KeyPath) -> bool:
    """Tell whether the value at a path holds step ids."""
    if file.kind == "workflow":
        return path[0] == "do" and path[2:3] in (("id",), ("needs",))
    field = field_holding(file.shape, path)
    return bool(field and names_steps(field))
