"""Finds the test files and configurations that a revision weakens, for `diff --base`."""

import os
from collections.abc import Iterator, Mapping, Sequence

from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.cli.versions import text_of
from tangle_lang.diff.changes import Change, weakening
from tangle_lang.diff.configuration import configuration_changes
from tangle_lang.diff.files import FileChanges, Status
from tangle_lang.diff.suites import changes_of_tests
from tangle_lang.scenarios.checking import drop_blank_keys
from tangle_lang.schema.validation import Validation
from tangle_lang.syntax.loader import load
from tangle_lang.workspace.configuration import read_configuration
from tangle_lang.workspace.workspace import Workspace

_UNREADABLE = "it has errors, so it was not compared"


def weakened_files(
    base: Workspace, current: Workspace, paths: Sequence[str], workflows: Sequence[FileChanges]
) -> Iterator[FileChanges]:
    """Yield the files under some paths that now check less. `workflows` are those that changed."""
    found = [
        each
        for side in (base, current)
        for each in side.find([path for path in paths if side.files.status(path)]).found
    ]
    projects = (side.projects.of_file(e.path) for e in found for side in (base, current))
    for name in dict.fromkeys(os.path.relpath(each.configuration.name) for each in projects):
        if changes := _configuration_changes(name, text_of(base, name), text_of(current, name)):
            yield FileChanges(name, _status(name, base, current), changes, kind="configuration")
    tests = [os.path.relpath(each.path) for each in found if each.kind == "test"]
    tests += _tests_of([each.path for each in found if not each.kind], base)
    added = [name for name in tests if not base.files.status(name)]
    for name in dict.fromkeys(each for each in tests if each not in added):
        if changes := _test_changes(name, base, current, added, workflows):
            yield FileChanges(name, _status(name, base, current), changes, kind="test")


def _tests_of(named: list[str], base: Workspace) -> list[str]:
    """List the test files among some files that a user named, and those of such workflows."""
    related = dict.fromkeys([*named, *(base.dependents(*named) if named else ())])
    sources = (Source(text_of(base, name) or "", name) for name in related)
    return [os.path.relpath(each.name) for each in sources if base.recognise(each) == "test"]


def _configuration_changes(name: str, old: str | None, new: str | None) -> list[Change]:
    """Compare two texts of the configuration file, and list what the new one weakens."""
    if old == new:
        return []
    before, after = (_settings(Source(text or "", name)) for text in (old, new))
    if after is None:
        return [weakening(_UNREADABLE)]
    return list(configuration_changes(before or {}, after))


def _settings(source: Source) -> Json:
    """Parse a configuration file's settings, or return None if it has errors."""
    root, faults = read_configuration(source)
    return None if any(each.severity == "error" for each in faults) else root.value


def _test_changes(
    name: str, base: Workspace, current: Workspace, added: list[str], edits: Sequence[FileChanges]
) -> list[Change]:
    """List the ways in which a test file was weakened since the base revision."""
    if (text := text_of(current, name)) == text_of(base, name):
        return []
    if not (old := _tests_in(base, name)):
        return []
    workflow = _workflow_of(name, old)
    edit = next((each for each in edits if workflow == (each.moved_from or each.file)), None)
    if text is None and edit and edit.status == "removed":
        return []
    if text is not None and not _tests_in(current, name):
        return [weakening(_UNREADABLE)]
    # Its entries may have moved to a new file, as long as that tests the same workflow.
    now = {each: _tests_in(current, each) for each in (name, *added)}
    target = edit.file if edit else workflow
    heirs = [own for each, own in now.items() if own and _workflow_of(each, own) == target]
    new = {key: [e for own in heirs for e in own.get(key, ())] for key in ("cases", "properties")}
    return list(changes_of_tests(old, new, _renames(edit)))


def _tests_in(workspace: Workspace, name: str) -> Json:
    """Read a test file's value. Give None if it is missing or malformed."""
    from tangle_lang.schema.derivation import shape_of
    from tangle_lang.testing.models import TestFile  # It loads pydantic.

    document = load(Source(text_of(workspace, name) or "", name))
    drop_blank_keys(document.root, shape_of(TestFile))
    faults = [*document.diagnostics, *Validation(document, shape_of(TestFile)).diagnostics]
    return None if any(each.severity == "error" for each in faults) else document.root.value


def _workflow_of(name: str, tests: Json) -> str:
    """Return the relative path of the workflow that a test file tests."""
    return os.path.relpath(os.path.join(os.path.dirname(name), tests["workflow"]))


def _renames(edit: FileChanges | None) -> Mapping[str, str]:
    """Map the old name to the new for each rename among a file's changes."""
    changes = edit.changes if edit else ()
    return {each.old: each.new for each in changes if each.kind == "renamed"}


def _status(name: str, base: Workspace, current: Workspace) -> Status:
    """Tell whether a file was added, changed or removed since the base revision."""
    if not base.files.status(name):
        return "added"
    return "changed" if current.files.status(name) else "removed"
