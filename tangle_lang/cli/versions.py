"""Loads workflows in the form that `diff` compares, from the disk or from a commit."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.diff.files import BrokenWorkflow
from tangle_lang.diff.sides import Version, WrittenTests
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.semantic.tree import Program, WorkflowRun
from tangle_lang.workspace.commits import Checkout, Revision
from tangle_lang.workspace.files import read_source
from tangle_lang.workspace.workspace import Workspace


def workspace_at(commit: str, current: Workspace, folder: str = os.curdir) -> Workspace:
    """Open the repository as it was in a commit, whose configuration may no longer be valid."""
    return Workspace(Revision(commit, folder), secrets=current.secrets, forgiving=True)


def whole_checkout(current: Workspace, base: Workspace) -> Workspace:
    """Add to the files on disk those that a sparse checkout of the base's repository leaves out."""
    assert isinstance(base.files, Revision)
    files = Checkout(base.files.root)
    return Workspace(files, secrets=current.secrets) if files.is_sparse else current


def load(workspace: Workspace, path: str) -> Version | BrokenWorkflow:
    """Load a workflow as a version to compare, or return why it is broken."""
    try:
        workflow = workspace.workflow(path)
    except FileError as error:
        return BrokenWorkflow(str(error))
    if not workflow.program:
        fault = workflow.errors[0]
        return BrokenWorkflow(
            f"line {workflow.source.position(fault.span[0]).line}: {fault.message}"
        )
    return version_of(workspace, workflow, path)


def version_of(workspace: Workspace, workflow: LoadedWorkflow, path: str | None) -> Version:
    """Gather what belongs with a well-formed workflow, which lies or would lie at `path`."""
    assert workflow.program
    children = children_of(workspace, workflow)
    tests, samples = partial(_tests_of, workspace, path), partial(workspace.samples, workflow)
    return Version(workflow.program, workflow, children, cache(tests), samples)


def _tests_of(workspace: Workspace, path: str | None) -> WrittenTests:
    """Collect a workflow's test cases with their defaults, and its unreadable test files."""
    from tangle_lang.scenarios.records import layered
    from tangle_lang.testing.checks import check_tests

    cases: list[tuple[str, Json]] = []
    unreadable = []
    for name in workspace.dependencies.tests_by_workflow([path])[path] if path else ():
        checked = check_tests(workspace.read(name), workspace)
        tests = {} if checked.errors else checked.document.root.value
        unreadable += [name] if checked.errors else []
        cases += (
            (e["name"], layered(tests.get("defaults", {}), e)) for e in tests.get("cases", ())
        )
    return WrittenTests(cases, unreadable)


def children_of(workspace: Workspace, parent: LoadedWorkflow) -> dict[str, LoadedWorkflow]:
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
    """Return the ids of the child workflows that a program runs."""
    actions = program.actions if program else ()
    return {each.config["workflow"] for each in actions if isinstance(each, WorkflowRun)}


def ids_of(path: str, workspace: Workspace) -> list[str]:
    """Return the workflow ids that the project maps to a file."""
    real = workspace.files.real_path
    mapped = workspace.project(path).workflows
    return [name for name, file in mapped.items() if real(file) == real(path)]


def workflows_among(workspace: Workspace, paths: Sequence[str]) -> Iterator[str]:
    """Yield the paths that are not tests or scenarios.

    A file that cannot be read stays, to be reported.
    """
    for path in paths:
        if workspace.recognise(Source(text_of(workspace, path) or "", path)) in ("workflow", None):
            yield path


def text_of(workspace: Workspace, path: str) -> str | None:
    """Return a file's text, or None if it is not there, or the reason if it cannot be read."""
    files = workspace.files
    try:
        return read_source(path, files=files).text if files.status(path) else None
    except FileError as error:
        return str(error)
