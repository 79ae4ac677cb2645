"""`tangle-lang explore`."""

import sys
from typing import TYPE_CHECKING

import click

from tangle_lang.cli import common, searching

if TYPE_CHECKING:
    from tangle_lang.base.redaction import Secrets
    from tangle_lang.base.source import Source
    from tangle_lang.cli.report import Report
    from tangle_lang.explore.report import Explored
    from tangle_lang.fleet.members import ProjectFinding
    from tangle_lang.workspace.workspace import Workspace

_HEADING_WIDTH = 14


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
    from tangle_lang.cli.report import Report, nothing_found

    with common.open_workspace(show_secrets) as workspace:
        names = common.find_files(workspace, paths, ["workflow"], only_ours, dependents)
        names = [name for name in names if not _is_test_or_scenario(name, workspace)]
        report, entries = Report(len(names), style, show_secrets), []
        scenarios: dict[int, object] = {}  # Each is under the position of its finding.
        sources: list[Source] = []
        for name in names:
            shown = len(report.findings)
            if explored := _explore(name, workspace, max_states, report):
                report.add(explored.workflow.source, explored.diagnostics)
                sources.append(explored.workflow.source)
                entries.append(workspace.secrets.hide(explored.to_json()))
                found = enumerate(map(explored.scenario_of, explored.diagnostics), shown)
                scenarios |= {at: workspace.secrets.hide(each) for at, each in found if each}
            if style == "annotated":
                _print_annotated(report, shown, scenarios)
                _print_summary(explored, workspace.secrets)
        shown = len(report.findings)
        for source, diagnostic, scenario in _between_workflows(sources, workspace, max_states):
            scenarios |= (
                {len(report.findings): workspace.secrets.hide(scenario)} if scenario else {}
            )
            report.add(source, [diagnostic])
        if style == "annotated":
            _print_annotated(report, shown, scenarios)
    if style == "json":
        _print_json(report, entries, scenarios)
    elif style != "annotated":
        report.print()
    report.summarise("Explored")
    if not names:
        sys.exit(nothing_found(paths, only_ours))
    sys.exit(report.exit_status(strict))


def _is_test_or_scenario(name: str, workspace: "Workspace") -> bool:
    """A shell's `*.yml` names those too. A file that cannot be read is reported later."""
    from tangle_lang.base.errors import FileError
    from tangle_lang.workspace.kinds import kind_of

    try:
        return name != common.STDIN and kind_of(workspace.read(name)) != "workflow"
    except FileError:
        return False


def _explore(
    name: str, workspace: "Workspace", max_states: int, report: "Report"
) -> "Explored | None":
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
    from tangle_lang.cli.projects import tracked
    from tangle_lang.workspace.fleets import project_findings

    return project_findings(workspace, sources, max_states, tracked("Reading the project"))


def _print_annotated(report: "Report", first: int, scenarios: dict[int, object]) -> None:
    if first == len(report.findings):
        return
    from tangle_lang.base.redaction import Secrets
    from tangle_lang.cli.annotated import annotate
    from tangle_lang.cli.printing import printable
    from tangle_lang.syntax.dumping import to_yaml

    for at, (source, diagnostic) in enumerate(report.findings[first:], first):
        text = annotate(source, diagnostic, Secrets(show=True))  # The report has hidden them.
        if at in scenarios:
            margin = " " * len(str(source.position(diagnostic.span[0]).line))
            lines = [f"    {line}" for line in to_yaml(scenarios[at]).rstrip("\n").split("\n")]
            heading = f"{click.style('=', fg='blue', bold=True)} `run --scenario` shows it with:"
            text += "".join(f"{margin} {line}\n" for line in [heading, *map(printable, lines)])
        click.echo(text, color=common.wants_colour())


def _print_summary(explored: "Explored | None", secrets: "Secrets") -> None:
    from tangle_lang.cli.printing import printable

    if not (explored and explored.summary):
        return
    name = click.style(printable(explored.workflow.source.name), bold=True)
    lines = [f"{name}: {explored.summary.headline()}"]
    for heading, texts in explored.summary.rows():
        for at, text in enumerate(texts):
            label = click.style(("" if at else heading).ljust(_HEADING_WIDTH), dim=True)
            lines.append(f"  {label}{printable(secrets.hide_text(text))}")
    click.echo("\n".join(lines) + "\n", color=common.wants_colour())


def _print_json(report: "Report", entries: list[object], scenarios: dict[int, object]) -> None:
    from tangle_lang.diagnostics.records import finding

    diagnostics = [
        finding(*each).to_json() | ({"scenario": scenarios[at]} if at in scenarios else {})
        for at, each in enumerate(report.findings)
    ]
    common.print_json({"files": report.files, "workflows": entries, "diagnostics": diagnostics})
