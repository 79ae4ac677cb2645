"""Searches folders for our files. All other YAML is left alone."""

import os
from collections.abc import Collection
from typing import NamedTuple

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.workspace import kinds
from tangle_lang.workspace.entries import FolderEntry
from tangle_lang.workspace.file_systems import FileSystem
from tangle_lang.workspace.files import MAX_BYTES, is_yaml, read_source
from tangle_lang.workspace.kinds import FileKind
from tangle_lang.workspace.project import CONFIGURATION_FILE, ProjectFinder, repository_of, upward

_FOREIGN_FOLDERS = {".git", "node_modules", "site-packages"}
_EDITOR_LOCK = ".#"
"""Emacs marks a file that is being edited with a dangling link of this name."""


class Found(NamedTuple):
    """A file that a search found."""

    path: str
    kind: FileKind | None
    """None for a file that a user named, or that cannot be read. Reading it tells more."""


def recognise(source: Source, files: FileSystem) -> FileKind | None:
    """Return the kind of a file, or None if nothing shows that it is ours."""
    is_ours = (
        kinds.is_ours_by_name(source.name)
        or kinds.is_ours_by_content(source)
        or _accompanies_a_workflow(source, files)
    )
    return kinds.kind_of(source) if is_ours else None


def _accompanies_a_workflow(source: Source, files: FileSystem) -> bool:
    """Tell whether a file is named as the test or scenario of a workflow beside it."""
    if not (kinds.kind_by_ending(source.name) and namesake_workflow(source.name, files)):
        return False
    return not kinds.has_only_foreign_keys(source)


def kind_at(path: str, files: FileSystem) -> FileKind | None:
    """Return the kind of the file at a path, or None if it is not ours or cannot be read."""
    try:
        return recognise(read_source(path, files=files), files) if is_file(path, files) else None
    except FileError:
        return None


def namesake_workflow(path: str, files: FileSystem) -> str | None:
    """Find the workflow that a test file or a scenario is named after."""
    return next(
        (each for each in kinds.namesakes(path) if kind_at(each, files) == "workflow"), None
    )


class FileSearch:
    """One search, which finds each file once, in a stable order."""

    def __init__(self, files: FileSystem, projects: ProjectFinder) -> None:
        self.found: list[Found] = []
        self.skipped: list[str] = []
        """A sentence for each thing that was passed over, and that the user should know of."""
        self.ignores_workflows = False
        """Whether git ignores YAML under `.tangle/workflows`, which `skipped` then names."""
        self.unreadable: dict[str, str] = {}
        """Why some of the paths in `found` cannot be read."""
        self._files = files
        self._projects = projects
        self._seen: set[tuple[object, ...]] = set()
        self._ignored_by_repository: dict[str, Collection[str]] = {}

    def add_folder(self, folder: str) -> None:
        """Search a folder that a user named, even one that git ignores."""
        self._walk(folder, (), is_named=True)

    def add_named(self, path: str) -> None:
        """Take a file that a user named, whatever it holds."""
        if self._is_new(os.path.abspath(path), self._projects.of_file(path)):
            self.found.append(Found(path, None))

    def add_file(self, path: str) -> None:
        """Add a file if a search of its folder would find it."""
        is_missing = not (self._files.status(path) or self._files.is_link(path))
        if not is_yaml(path):
            if is_missing and not os.path.splitext(path)[1]:  # it may be a mistyped folder
                self.skipped.append(f"{path} was passed over, because it does not exist")
        elif is_missing:
            self.add_named(path)
        elif self._is_ignored(path):
            self._note_ignored(path)
        else:
            self._judge(path)

    def _walk(self, folder: str, ignored: Collection[str], is_named: bool = False) -> None:
        """Search a folder and those below it, once each."""
        is_ours = kinds.in_workflows_folder(folder)
        # A folder is searched again for each project that links to it from among its workflows.
        owner = is_ours and os.path.abspath(folder).rpartition(kinds.WORKFLOWS_FOLDER)[0]
        if not self._is_new(self._files.real_path(folder), owner):
            return
        try:
            entries = sorted(self._files.entries(folder), key=lambda e: (e.is_folder, e.name))
        except OSError as error:
            self._refuse(folder, error.strerror, is_folder=True)
            return
        names = {entry.name for entry in entries}
        is_project = is_named or is_ours or names & {".tangle", CONFIGURATION_FILE, ".git"}
        if "pyvenv.cfg" in names and not is_project:
            return
        if ".git" in names or (is_named and repository_of(folder, self._files)):
            ignored = self._files.ignored(folder)
        for entry in entries:
            self._visit(_joined(folder, entry.name), entry, ignored, is_ours)

    def _visit(
        self, path: str, entry: FolderEntry, ignored: Collection[str], is_ours: bool
    ) -> None:
        """Search, add or skip one entry of a folder."""
        if not (entry.is_folder or entry.is_link or is_yaml(path)):
            return
        if ignored and os.path.abspath(path) in ignored:
            self._note_ignored(path, entry.is_folder)
        elif entry.is_folder:
            if self._should_enter(path, entry, is_ours):
                self._walk(path, ignored)
        elif entry.name.startswith(_EDITOR_LOCK):
            return
        elif is_yaml(path):
            self._judge(path)
        elif _holds_workflows(path) and not self._files.status(path):  # it may have been a folder
            self._refuse(path, "it is a link to nothing", is_folder=True)

    def _note_ignored(self, path: str, is_folder: bool = False) -> None:
        """Name the workflows that git ignores in their own folder, where they may be deployed."""
        if is_folder and os.path.basename(path) == ".tangle":
            path = os.path.join(path, "workflows")
        if not kinds.in_workflows_folder(path) or self._projects.excludes(path, is_folder):
            return
        if self._has_yaml(path) if is_folder else is_yaml(path):
            self.ignores_workflows = True
            advice = "name it to check it, or list it under `exclude`"
            self.skipped.append(f"{path} was passed over, because git ignores it; {advice}")

    def _has_yaml(self, folder: str) -> bool:
        """Tell whether a folder holds YAML files at any depth, or cannot be listed."""
        if os.path.basename(folder) in _FOREIGN_FOLDERS:
            return False
        try:
            entries = self._files.entries(folder)
        except OSError:
            return bool(self._files.status(folder))
        inner = (_joined(folder, e.name) for e in entries if e.is_folder and not e.is_link)
        return any(is_yaml(e.name) for e in entries) or any(map(self._has_yaml, inner))

    def _should_enter(self, folder: str, entry: FolderEntry, is_ours: bool) -> bool:
        """Tell whether to search a folder. Dependencies and most links are passed over."""
        if entry.name in _FOREIGN_FOLDERS and not is_ours:
            return False
        if not entry.is_link:
            return True
        above = map(self._files.real_path, upward(os.path.dirname(folder)))
        if self._files.real_path(folder) in above:  # the link leads in a circle
            return False
        workflows = os.path.join(folder, kinds.WORKFLOWS_FOLDER)
        return _holds_workflows(folder) or bool(self._files.status(workflows))

    def _judge(self, path: str) -> None:
        """Add a YAML file if it is ours, or may be but cannot be read."""
        if self._projects.excludes(path):
            return
        status = self._files.status(path)
        if status and status.kind != "file":  # reading a pipe could wait for ever
            if kinds.is_ours_by_name(path):
                self._refuse(path, "it is not a regular file")
            else:
                self.skipped.append(f"{path} was passed over, because it is not a regular file")
            return
        try:
            if kind := recognise(read_source(path, files=self._files), self._files):
                self._add(Found(path, kind))
        except FileError as error:
            if self._may_be_ours(path):
                self._add(Found(path, None))
            else:
                self.skipped.append(f"{error}. It was passed over, as nothing shows it to be ours")

    def _may_be_ours(self, path: str) -> bool:
        """Tell whether an unreadable file may be ours, by its ASCII or else by its name."""
        try:
            data = self._files.read(path, MAX_BYTES)
        except PermissionError:  # it may hold anything
            return True
        except OSError:
            return kinds.is_ours_by_name(path) or bool(kinds.kind_by_ending(path))
        text = data.replace(b"\0", b"").decode("ascii", "ignore")
        return bool(recognise(Source(text, path), self._files))

    def _refuse(self, path: str, reason: str | None, is_folder: bool = False) -> None:
        """Add a path as unreadable, with the reason, unless it is excluded."""
        if not self._projects.excludes(path, is_folder):
            self.unreadable[path] = f"{reason}; to pass over it, list it under `exclude`"
            self._add(Found(path, None))

    def _add(self, found: Found) -> None:
        """Add a file once for each project, since two that link to it may differ in settings."""
        if self._is_new(self._files.real_path(found.path), self._projects.of_file(found.path)):
            self.found.append(found)

    def _is_new(self, *identity: object) -> bool:
        """Tell whether something is seen for the first time, and remember it."""
        is_new = identity not in self._seen
        self._seen.add(identity)
        return is_new

    def _is_ignored(self, path: str) -> bool:
        """Tell whether git ignores a path or a folder above it."""
        path = os.path.abspath(path)
        if not (root := repository_of(os.path.dirname(path), self._files)):
            return False
        if root not in self._ignored_by_repository:
            self._ignored_by_repository[root] = self._files.ignored(root)
        ignored = self._ignored_by_repository[root]
        return any(each in ignored for each in upward(path))


def _holds_workflows(path: str) -> bool:
    """Tell whether a path is `.tangle` or lies in a workflows folder."""
    return os.path.basename(path) == ".tangle" or kinds.in_workflows_folder(path)


def is_file(path: str, files: FileSystem) -> bool:
    status = files.status(path)
    return bool(status and status.kind == "file")


def _joined(folder: str, name: str) -> str:
    """Join a folder and a name into a normalised path."""
    return os.path.normpath(os.path.join(folder, name))
