"""Loads the workflows that `diff` and `run` name: from files, from git, or from the platform."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from tangle_lang.base.errors import FileError
from tangle_lang.base.paths import relative
from tangle_lang.base.redaction import Secrets
from tangle_lang.base.source import Source
from tangle_lang.cli.versions import (
    ids_of,
    load,
    version_of,
    workflows_among,
    workspace_at,
)
from tangle_lang.diff.sides import Version
from tangle_lang.ir.loaded import RefusedError
from tangle_lang.workspace.files import MAX_BYTES, read_stream
from tangle_lang.workspace.git import git
from tangle_lang.workspace.secrets import learn_from
from tangle_lang.workspace.workspace import Workspace

_COMMIT_AND_PATH = re.compile(r"((?:[^:{]|\{[^}]*\}?)*):(.*)", re.DOTALL)
"""A colon inside braces belongs to the commit, as in `main@{12:00}`."""


class Argument:
    """A workflow or its IR, `REV:path`, or `wf_ID[@REVISION]`."""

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
        elif not is_file and (fetched := _fetch(name, workspace.secrets)):
            mapped = workspace.project_of_folder(os.curdir).workflows
            source, self.path = fetched, mapped.get(name.partition("@")[0])
        else:
            source = workspace.read(name)
        learn_from(source, workspace.secrets)
        self.workflow = self.workspace.load(Source(source.bom + source.text, self.path or name))
        # An old revision may have lapsed or had faults of logic, so it need only be well formed.
        if not self.workflow.program:
            raise RefusedError(source, self.workflow.errors)
        self.version = version_of(self.workspace, self.workflow, self.path)


def parents(
    old: Argument, new: Argument, workspace: Workspace
) -> Iterator[tuple[str, Version, Version]]:
    """Yield each workflow that runs this one, as it is with the old child and with the new."""
    paths = [path for path in (new.path, old.path) if path]
    for path in paths:
        ids = ids_of(path, workspace)
        for parent in workflows_among(workspace, workspace.dependents(path)) if ids else ():
            before, after = (load(side.workspace, parent) for side in (old, new))
            if isinstance(before, Version) and isinstance(after, Version):
                yield parent, _with_child(before, ids, old), _with_child(after, ids, new)
        if ids:
            return


def _with_child(parent: Version, ids: list[str], child: Argument) -> Version:
    """Return a copy of a parent version in which these ids map to the given child."""
    return parent._replace(children={**parent.children, **dict.fromkeys(ids, child.workflow)})


def _fetch(name: str, secrets: Secrets) -> Source | None:
    """Fetch a deployed workflow from the platform, or return None if the name is not one."""
    from tangle_lang.platform import workflows
    from tangle_lang.platform.errors import PlatformError

    try:
        return workflows.fetch(name) if workflows.names_deployed(name) else None
    except PlatformError as error:
        reason = secrets.hide_text(f"{error.problem}; {error.remedy}")
        raise FileError(f"cannot read {name}: {reason}") from None


def _commit_and_path(name: str) -> tuple[str, str]:
    """Split `REV:path`, whose path counts from the repository's root or from `./`."""
    found = _COMMIT_AND_PATH.match(name)
    commit, path = found.groups() if found else ("", name)
    if not path.startswith(("./", "../")):
        path = os.fsdecode(git(os.curdir, "rev-parse", "--show-cdup")).strip() + path
    return commit, os.path.normpath(path)


def _read_blob(name: str) -> Source:
    """Read a file from git, given as `REVISION:PATH`."""
    if name.startswith("-"):
        raise FileError(f"cannot read {name}: a revision cannot start with `-`")
    try:
        blob = _behind_links(name)
        size = int(git(os.curdir, "cat-file", "-s", blob))
        # A file that is too large is not fetched, and `read_stream` refuses its stand-in.
        data = (
            git(os.curdir, "cat-file", "blob", blob) if size <= MAX_BYTES else bytes(MAX_BYTES + 1)
        )
    except FileError as error:
        raise FileError(f"cannot read {name}: {_reason(name, str(error))}") from None
    return Source(read_stream(io.BytesIO(data), name), name)


def _behind_links(name: str) -> str:
    """Return the id of the file that `REVISION:PATH` leads to, or else the name as it is."""
    options = "--batch-check", "--follow-symlinks"
    reply = git(os.curdir, "cat-file", *options, stdin=os.fsencode(name))
    found = re.match(rb"([0-9a-f]+) blob \d", reply)
    return found[1].decode() if found else name


def _reason(name: str, complaint: str) -> str:
    """Reword git's error about a revision's file, suggesting a `./` path if that exists."""
    if complaint.endswith("bad file"):
        return "it is not a file"
    commit, _, path = name.partition(":")
    with suppress(FileError):
        if os.path.isfile(path):
            local = f"{commit}:./{relative(path)}"
            git(os.curdir, "cat-file", "-e", local)
            return f"{complaint} (for a path from this folder, write {local})"
    return complaint
