"""`tangle-lang explore`."""

import sys
from typing import TYPE_CHECKING

import click

from tangle_lang.cli import common, searching, showing

if TYPE_CHECKING:
    from tangle_lang.base.source import Source
    from tangle_lang.cli.report import Report
    from tangle_lang.explore.report import Explored
    from tangle_lang.fleet.members import ProjectFinding
    from tangle_lang.workspace.workspace import Workspace


@click.command("explore")
@click.argument("paths", nargs=-1, type=common.FILE)
@common.format_option
@common.strict_option
@searching.max_states_option
@common.only_ours_option
@common.dependents_option
@common.secrets_option
@common.rejudge_option
def command(
    paths: tuple[str, ...],
    style: str,
    strict: bool,
    max_states: int,
    only_ours: bool,
    dependents: bool,
    show_secrets: bool,
) -> None:
    """Search every run of each workflow, and report what can go wrong.

    PATHS are as for validate. A finding about one run comes with a scenario that shows it. It
    also finds the loops between workflows, and judges the project's [[require]] rules.
    """
    from tangle_lang.base.wording import plural
    from tangle_lang.cli.report import Report, nothing_found

    with common.open_workspace(show_secrets) as workspace:
        names = showing.workflow_names(workspace, paths, only_ours, dependents)
        report, entries = Report(len(names), style, show_secrets), []
        scenarios: dict[int, object] = {}  # Each is under the position of its finding.
        sources: list[Source] = []
        with searching.tracking("Exploring", plural(len(names), "file")) as track:
            for name in track(names):
                shown = len(report.findings)
                if explored := _explore(name, workspace, max_states, report):
                    report.add(explored.workflow.source, explored.diagnostics)
                    sources.append(explored.workflow.source)
                    entries.append(workspace.secrets.hide(explored.to_json()))
                    found = enumerate(map(explored.scenario_of, explored.diagnostics), shown)
                    scenarios |= {at: workspace.secrets.hide(each) for at, each in found if each}
                with searching.making_way():
                    if style == "annotated":
                        showing.print_annotated(report, shown, scenarios)
                    if style == "annotated" and explored and explored.summary:
                        showing.print_summary(
                            explored.workflow.source, explored.summary, workspace.secrets
                        )
        shown = len(report.findings)
        for source, diagnostic, scenario in _between_workflows(sources, workspace, max_states):
            scenarios |= (
                {len(report.findings): workspace.secrets.hide(scenario)} if scenario else {}
            )
            report.add(source, [diagnostic])
        if style == "annotated":
            showing.print_annotated(report, shown, scenarios)
    if style == "json":
        showing.print_json(report, entries, scenarios)
    elif style != "annotated":
        report.print()
    report.summarise("Explored")
    if not names:
        sys.exit(nothing_found(paths, only_ours))
    sys.exit(report.exit_status(strict))


def _explore(
    name: str, workspace: "Workspace", max_states: int, report: "Report"
) -> "Explored | None":
    """Explore one workflow file, or record in the report why it could not be explored."""
    from tangle_lang.base.errors import FileError
    from tangle_lang.explore.report import explore
    from tangle_lang.workspace.project import ConfigurationError

    try:
        workflow = workspace.workflow(name)
        if not workflow.compilation:
            raise FileError(f"{name}: an IR has no lines to report on; explore its workflow")
        with searching.progress(name) as progress:
            return explore(workflow, workspace, max_states, progress)
    except (FileError, ConfigurationError) as failure:
        report.add_failure(name, failure)
        return None


def _between_workflows(
    sources: "list[Source]", workspace: "Workspace", max_states: int
) -> "list[ProjectFinding]":
    """Return the project-level findings, which span workflows, for these sources."""
    from tangle_lang.workspace.fleets import project_findings

    with searching.tracking("Reading", "the project") as track:
        return project_findings(workspace, sources, max_states, track)
