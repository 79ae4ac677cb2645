"""Loads the sides of a comparison: from files, from git, or from the platform."""

import io
import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from tangle_lang.base.errors import FileError
from tangle_lang.base.redaction import Secrets
from tangle_lang.base.source import Source
from tangle_lang.cli import common
from tangle_lang.diff.files import Broken
from tangle_lang.diff.sides import Version
from tangle_lang.ir.loaded import LoadedWorkflow, RefusedError
from tangle_lang.semantic.tree import Program, WorkflowRun
from tangle_lang.workspace.files import MAX_BYTES, read_source, read_stream
from tangle_lang.workspace.git import Revision, git
from tangle_lang.workspace.project import upward
from tangle_lang.workspace.secrets import learn_from
from tangle_lang.workspace.workspace import Workspace

_COMMIT_AND_PATH = re.compile(r"((?:[^:{]|\{[^}]*\}?)*):(.*)", re.DOTALL)
"""A colon inside braces belongs to the commit, as in `main@{12:00}`."""


class Argument:
    """OLD or NEW: a workflow or its IR, `REV:path`, or `wf_ID[@REVISION]`."""

    def __init__(self, name: str, workspace: Workspace) -> None:
        self.workspace = workspace
        """The files that belong with it: those of its commit, or else those on disk."""
        self.path: str | None = name
        """Where the file lies on disk, or would lie."""
        is_file = os.path.lexists(name)
        if not is_file and ":" in os.path.splitdrive(name)[1]:
            source = _read_blob(name)
            commit, self.path = _commit_and_path(name)
            self.workspace = workspace_at(commit, workspace) if commit else workspace
        elif (
            not is_file and name.startswith("wf_") and (fetched := _fetch(name, workspace.secrets))
        ):
            mapped = workspace.project_of_folder(os.curdir).workflows
            source, self.path = fetched, mapped.get(name.partition("@")[0])
        else:
            source = workspace.read(name)
        learn_from(source, workspace.secrets)
        self.workflow = self.workspace.load(Source(source.bom + source.text, self.path or name))
        # An old revision may have lapsed or had faults of logic, so it need only be well formed.
        if not (program := self.workflow.program):
            raise RefusedError(source, self.workflow.errors)
        self.version = Version(program, self.workflow, _children(self.workspace, self.workflow))


def workspace_at(commit: str, current: Workspace, folder: str = os.curdir) -> Workspace:
    """Open the repository as it was in a commit, whose configuration may no longer be valid."""
    return Workspace(Revision(commit, folder), secrets=current.secrets, forgiving=True)


def parents(
    old: Argument, new: Argument, workspace: Workspace
) -> Iterator[tuple[str, Version, Version]]:
    """Yield each workflow that runs this one, as it is with the old child and with the new."""
    paths = [path for path in (new.path, old.path) if path]
    for path in paths:
        ids = _ids_of(path, workspace)
        for parent in _workflows(workspace, workspace.dependents(path)) if ids else ():
            before, after = (load(side.workspace, parent) for side in (old, new))
            if isinstance(before, Version) and isinstance(after, Version):
                yield parent, _with_child(before, ids, old), _with_child(after, ids, new)
        if ids:
            return


def changed_workflows(
    commit: str, paths: Sequence[str], workspace: Workspace
) -> tuple[dict[str, Version | Broken], dict[str, Version | Broken]]:
    """Load, as of a commit and as they are now, the workflows that may differ between the two."""
    paths = paths or [os.curdir]
    try:
        base = workspace_at(commit, workspace, _existing_folder(paths[0]))
    except FileError as error:
        raise FileError(f"cannot read the revision {commit}: {error}") from None
    if missing := [p for p in paths if not (base.files.status(p) or workspace.files.status(p))]:
        raise FileError(f"there is no {missing[0]}, neither here nor in {commit}")
    # What either side finds is read on both, so that a new `exclude` cannot hide a change.
    found = dict.fromkeys([*_found(workspace, paths, warns=True), *_found(base, paths)])
    if not found:
        raise FileError(f"no workflow was found, neither here nor in {commit}")
    edited = [path for path in found if _text(base, path) != _text(workspace, path)]
    names = dict.fromkeys([*edited, *_parents(workspace, found, edited)])
    old, new = (
        {name: load(side, name) for name in names if side.files.status(name)}
        for side in (base, workspace)
    )
    return old, new


def load(workspace: Workspace, path: str) -> Version | Broken:
    try:
        workflow = workspace.workflow(path)
    except FileError as error:
        return Broken(str(error))
    if not workflow.program:
        fault = workflow.errors[0]
        return Broken(f"line {workflow.source.position(fault.span[0]).line}: {fault.message}")
    return Version(workflow.program, workflow, _children(workspace, workflow))


def _children(workspace: Workspace, parent: LoadedWorkflow) -> dict[str, LoadedWorkflow]:
    """Load the mapped workflows that one runs, at any depth."""
    children: dict[str, LoadedWorkflow] = {}
    waiting = [parent]
    while waiting:
        workflow = waiting.pop()
        for name in _child_ids(workflow.program) - children.keys():
            with suppress(FileError):  # `validate` reports a child that is missing.
                if (child := workspace.child_workflow(workflow, name)) and child.program:
                    children[name] = child
                    waiting.append(child)
    return children


def _child_ids(program: Program | None) -> set[str]:
    actions = program.actions if program else ()
    return {each.config["workflow"] for each in actions if isinstance(each, WorkflowRun)}


def _ids_of(path: str, workspace: Workspace) -> list[str]:
    real = workspace.files.real_path
    mapped = workspace.project(path).workflows
    return [name for name, file in mapped.items() if real(file) == real(path)]


def _with_child(parent: Version, ids: list[str], child: Argument) -> Version:
    return parent._replace(children={**parent.children, **dict.fromkeys(ids, child.workflow)})


def _found(workspace: Workspace, paths: Sequence[str], warns: bool = False) -> list[str]:
    search = workspace.find([path for path in paths if workspace.files.status(path)])
    for sentence in search.skipped if warns else ():
        common.warn(sentence)
    named = _workflows(workspace, [path for path, kind in search.found if not kind])
    searched = [path for path, kind in search.found if kind == "workflow"]
    return [os.path.relpath(path) for path in (*searched, *named)]


def _workflows(workspace: Workspace, paths: Sequence[str]) -> Iterator[str]:
    """Leave out test files and scenarios. A file that cannot be read stays, to be reported."""
    for path in paths:
        if workspace.recognise(Source(_text(workspace, path) or "", path)) in ("workflow", None):
            yield path


def _parents(workspace: Workspace, found: Collection[str], edited: list[str]) -> Iterator[str]:
    """Yield the workflows whose children may differ, although their own text is the same."""
    for path in found:
        if workspace.project(path).workflows and WorkflowRun.kind in (_text(workspace, path) or ""):
            yield path
    if children := [path for path in edited if _ids_of(path, workspace)]:
        yield from map(os.path.relpath, _workflows(workspace, workspace.dependents(*children)))


def _text(workspace: Workspace, path: str) -> str | None:
    """Return None for a file that is not there, and the reason for one that cannot be read."""
    try:
        return (
            read_source(path, files=workspace.files).text if workspace.files.status(path) else None
        )
    except FileError as error:
        return str(error)


def _existing_folder(path: str) -> str:
    return next(folder for folder in upward(path) if os.path.isdir(folder))


def _fetch(name: str, secrets: Secrets) -> Source | None:
    from tangle_lang.platform import workflows
    from tangle_lang.platform.errors import PlatformError

    try:
        return workflows.fetch(name) if workflows.names_deployed(name) else None
    except PlatformError as error:
        raise FileError(
            secrets.hide_text(f"cannot read {name}: {error.problem}; {error.remedy}")
        ) from None


def _commit_and_path(name: str) -> tuple[str, str]:
    """Split `REV:path`, whose path counts from the repository's root or from `./`."""
    found = _COMMIT_AND_PATH.match(name)
    commit, path = found.groups() if found else ("", name)
    if not path.startswith(("./", "../")):
        path = os.fsdecode(git(os.curdir, "rev-parse", "--show-cdup")).strip() + path
    return commit, os.path.normpath(path)


def _read_blob(name: str) -> Source:
    if name.startswith("-"):
        raise FileError(f"cannot read {name}: a revision cannot start with `-`")
    try:
        size = int(git(os.curdir, "cat-file", "-s", name))
        data = (
            bytes(MAX_BYTES + 1) if size > MAX_BYTES else git(os.curdir, "cat-file", "blob", name)
        )
    except FileError as error:
        raise FileError(f"cannot read {name}: {_reason(name, str(error))}") from None
    return Source(read_stream(io.BytesIO(data), name), name)


def _reason(name: str, complaint: str) -> str:
    if complaint.endswith("bad file"):
        return "it is not a file"
    commit, _, path = name.partition(":")
    with suppress(FileError):
        if os.path.isfile(path):
            local = f"{commit}:./{os.path.relpath(path)}"
            git(os.curdir, "cat-file", "-e", local)
            return f"{complaint} (for a path from this folder, write {local})"
    return complaint
