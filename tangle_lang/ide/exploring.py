"""Explores a workflow for an editor. This is slow to import, and may be slow to run."""

from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.explore.replay import Witness
from tangle_lang.explore.report import INCOMPLETE_SEARCH, explore
from tangle_lang.ide.cases import Explored, Finding
from tangle_lang.ide.file import File
from tangle_lang.scenarios.records import written_events
from tangle_lang.workspace.workspace import Workspace

_MOST_STATES = 20_000
"""This takes a few seconds at worst. The command goes further."""


def explore_file(workspace: Workspace, source: Source) -> Explored:
    explored = explore(workspace.load(source), workspace, _MOST_STATES)
    if not explored.exploration:
        return Explored()
    findings = tuple(_finding(each, explored.witness_of(each)) for each in explored.diagnostics)
    if not any(each.case for each in findings):
        return Explored(findings)
    file = File.open(workspace, source, "workflow")
    tests, usual = workspace.dependencies.tests_of(source.name), file.test_path()
    tests.sort(key=lambda path: path != usual)
    vacant = [
        path for path in (usual, file.test_path(".explored")) if not workspace.files.status(path)
    ]
    return Explored(findings, (*tests, *vacant))


def _finding(diagnostic: Diagnostic, witness: Witness | None) -> Finding:
    if diagnostic.code == INCOMPLETE_SEARCH.code:  # the command may yet find that all is well
        advice = "`tangle-lang explore` searches further than the editor does"
        return Finding(diagnostic._replace(severity="hint", help=advice))
    if not witness:
        return Finding(diagnostic)
    return Finding(diagnostic, witness.scenario, _case(diagnostic, witness))


def _case(diagnostic: Diagnostic, witness: Witness) -> Json:
    """Expect what happens today, for the author to change to what should."""
    scenario, run, _ = witness
    case = {"name": diagnostic.message.replace("`", ""), **scenario}
    if "events" in scenario:
        case["events"] = written_events(scenario["events"], run)
    ran = [name for name, step in run.steps.items() if step.visits]
    return case | {"expect": {"status": run.status, "ran": ran}}
