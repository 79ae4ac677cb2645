"""`tangle-lang simulate`."""

import sys
from typing import TYPE_CHECKING

import click

from tangle_lang.cli import common, running, searching, showing

if TYPE_CHECKING:
    from tangle_lang.cli.report import Report
    from tangle_lang.simulate.report import Simulated
    from tangle_lang.workspace.workspace import Workspace


@click.command("simulate")
@click.argument("paths", nargs=-1, type=common.FILE)
@common.format_option
@common.strict_option
@click.option("--seed", type=int, default=0, show_default=True, help="One seed gives one result.")
@searching.trials_option
@common.only_ours_option
@common.dependents_option
@common.secrets_option
@common.rejudge_option
def command(
    paths: tuple[str, ...],
    style: str,
    strict: bool,
    seed: int,
    trials: int,
    only_ours: bool,
    dependents: bool,
    show_secrets: bool,
) -> None:
    """Play trials of each workflow on awkward data, with its scripts really running.

    PATHS are as for validate. Nothing is sent. Each finding comes with a scenario that shows it.
    """
    from tangle_lang.cli.report import Report, nothing_found

    with running.open_workspace(show_secrets) as workspace:
        names = showing.workflow_names(workspace, paths, only_ours, dependents)
        report, entries = Report(len(names), style, show_secrets), []
        scenarios: dict[int, object] = {}  # Each is under the position of its finding.
        for name in names:
            shown = len(report.findings)
            if simulated := _simulate(name, workspace, seed, trials, report):
                report.add(simulated.workflow.source, simulated.diagnostics)
                entries.append(workspace.secrets.hide(simulated.to_json()))
                found = enumerate(map(simulated.scenario_of, simulated.diagnostics), shown)
                scenarios |= {at: workspace.secrets.hide(each) for at, each in found if each}
            if style == "annotated":
                showing.print_annotated(report, shown, scenarios)
            if style == "annotated" and simulated and simulated.summary:
                showing.print_summary(
                    simulated.workflow.source, simulated.summary, workspace.secrets
                )
    if style == "json":
        showing.print_json(report, entries, scenarios)
    elif style != "annotated":
        report.print()
    report.summarise("Simulated", after="Trials say nothing of the runs that they did not play.")
    if not names:
        sys.exit(nothing_found(paths, only_ours))
    sys.exit(report.exit_status(strict))


def _simulate(
    name: str, workspace: "Workspace", seed: int, trials: int, report: "Report"
) -> "Simulated | None":
    """Simulate one workflow file, or record in the report why it could not be simulated."""
    from tangle_lang.base.errors import FileError
    from tangle_lang.diagnostics.findings import FaultyFileError
    from tangle_lang.simulate.report import simulate

    try:
        workflow = workspace.workflow(name)
        if not workflow.compilation:
            raise FileError(f"{name}: an IR has no lines to report on; simulate its workflow")
        with searching.progress(name, "Simulating", "trials") as progress:
            return simulate(workflow, workspace, seed, trials, progress)
    except (FileError, FaultyFileError) as failure:
        report.add_failure(name, failure)
        return None
