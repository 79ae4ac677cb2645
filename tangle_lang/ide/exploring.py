"""Explores a workflow for an editor. This is slow to import, and may be slow to run."""

from collections.abc import Iterator
from contextlib import suppress

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.explore.replay import Witness
from tangle_lang.explore.report import INCOMPLETE_SEARCH, explore
from tangle_lang.ide.cases import Draft, ExploredFinding, defaults_of
from tangle_lang.ide.file import File
from tangle_lang.testing.checks import check_tests
from tangle_lang.testing.replaying import replaying
from tangle_lang.workspace.fleets import project_findings
from tangle_lang.workspace.workspace import Workspace

_MOST_STATES = 20_000
"""This takes a few seconds at worst. The command goes further."""


def explore_file(workspace: Workspace, source: Source) -> list[ExploredFinding]:
    """Explore a workflow for the editor, and return its own and its project's findings."""
    try:
        explored = explore(workspace.load(source), workspace, _MOST_STATES)
    except FileError as error:  # such as a child that is gone
        return [
            ExploredFinding(INCOMPLETE_SEARCH.at((0, 0), f"its runs were not searched: {error}"))
        ]
    if not explored.exploration:
        return []
    witnesses = [explored.witness_of(each) for each in explored.diagnostics]
    tests = dict(_test_files(workspace, source)) if any(witnesses) else {}
    own = [_finding(*each, tests) for each in zip(explored.diagnostics, witnesses, strict=True)]
    shared = project_findings(workspace, [source], _MOST_STATES)
    return [
        *own,
        *(ExploredFinding(e.diagnostic, e.scenario) for e in shared if e.source is source),
    ]


def _test_files(workspace: Workspace, source: Source) -> Iterator[tuple[str, Json]]:
    """Yield each sound test file of a workflow with its `defaults`, then paths for a new one."""
    file = File.open(workspace, source, "workflow")
    usual = file.test_path()
    for path in sorted(workspace.dependencies.tests_of(source.name), key=lambda p: p != usual):
        with suppress(FileError):
            if not (checked := check_tests(workspace.read(path), workspace)).errors:
                yield path, defaults_of(checked.document.root)
    for path in (usual, file.test_path(".explored")):
        if not workspace.files.status(path):
            yield path, {}


def _finding(
    diagnostic: Diagnostic, witness: Witness | None, tests: dict[str, Json]
) -> ExploredFinding:
    """Wrap a diagnostic for the editor, with its witness scenario and draft test cases."""
    if diagnostic.code == INCOMPLETE_SEARCH.code:  # the command may yet find that all is well
        advice = "`tangle-lang explore` searches further than the editor does"
        return ExploredFinding(diagnostic._replace(severity="hint", help=advice))
    if not witness:
        return ExploredFinding(diagnostic)
    drafts = (Draft(path, each, _case(diagnostic, witness, each)) for path, each in tests.items())
    return ExploredFinding(diagnostic, witness.scenario, tuple(drafts))


def _case(diagnostic: Diagnostic, witness: Witness, defaults: Json) -> Json:
    """Write a witness as a test case.

    It expects what happens today, for the author to change to what should.
    """
    ran = [name for name, step in witness.run.steps.items() if step.visits]
    return {
        "name": diagnostic.message.replace("`", ""),
        **replaying(witness.scenario, witness.run, defaults),
        "expect": {"status": witness.run.status, "ran": ran},
    }
