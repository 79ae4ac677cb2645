"""`tangle-lang simulate`."""

import sys
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import click

from tangle_lang.cli import common, running, searching, showing

if TYPE_CHECKING:
    from tangle_lang.base.errors import FileError
    from tangle_lang.base.source import Source
    from tangle_lang.base.values import Json
    from tangle_lang.diagnostics.findings import Diagnostic, FaultyFileError
    from tangle_lang.simulate.summary import TrialSummary
    from tangle_lang.workspace.workspace import Workspace


class _Result(NamedTuple):
    """What is printed of one workflow's trials, in a form that a worker can send."""

    source: "Source"
    diagnostics: "list[Diagnostic]"
    scenarios: "list[Json]"
    """One for each diagnostic, or None in its place."""
    entry: "Json"
    summary: "TrialSummary | None"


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
    from tangle_lang.cli.spreading import spread

    with running.open_workspace(show_secrets) as workspace:
        names = showing.workflow_names(workspace, paths, only_ours, dependents)
        report, entries = Report(len(names), style, show_secrets), []
        scenarios: dict[int, object] = {}  # Each is under the position of its finding.
        work, secrets = partial(_simulate, workspace, seed, trials), workspace.secrets
        with spread(work, names, workspace, "Simulating") as results:
            for name, result in zip(names, results, strict=True):
                shown = len(report.findings)
                if isinstance(result, _Result):
                    report.add(result.source, result.diagnostics)
                    entries.append(secrets.hide(result.entry))
                    found = enumerate(result.scenarios, shown)
                    scenarios |= {at: secrets.hide(each) for at, each in found if each}
                else:
                    report.add_failure(name, result)
                if style == "annotated":
                    with searching.making_way():
                        showing.print_annotated(report, shown, scenarios)
                        if isinstance(result, _Result) and result.summary:
                            showing.print_summary(result.source, result.summary, secrets)
    if style == "json":
        showing.print_json(report, entries, scenarios)
    elif style != "annotated":
        report.print()
    report.summarise("Simulated", after="Trials say nothing of the runs that they did not play.")
    if not names:
        sys.exit(nothing_found(paths, only_ours))
    sys.exit(report.exit_status(strict))


def _simulate(
    workspace: "Workspace", seed: int, trials: int, name: str
) -> "_Result | FileError | FaultyFileError":
    """Simulate one workflow file, or record in the report why it could not be simulated."""
    from tangle_lang.base.errors import FileError
    from tangle_lang.diagnostics.findings import FaultyFileError
    from tangle_lang.simulate.report import simulate

    try:
        workflow = workspace.workflow(name)
        if not workflow.compilation:
            raise FileError(f"{name}: an IR has no lines to report on; simulate its workflow")
        with searching.progress(name, "Simulating", "trials") as progress:
            made = simulate(workflow, workspace, seed, trials, progress)
    except (FileError, FaultyFileError) as failure:
        return failure
    scenarios = list(map(made.scenario_of, made.diagnostics))
    return _Result(workflow.source, made.diagnostics, scenarios, made.to_json(), made.summary)
