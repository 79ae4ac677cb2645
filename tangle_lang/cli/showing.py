"""What the commands share whose findings come with a scenario that shows them."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Protocol

import click

from tangle_lang.cli import common

if TYPE_CHECKING:
    from tangle_lang.base.redaction import Secrets
    from tangle_lang.base.source import Source
    from tangle_lang.cli.report import Report
    from tangle_lang.workspace.workspace import Workspace

_HEADING_WIDTH = 14


class Summary(Protocol):
    def headline(self) -> str:
        """Return the one-line summary that follows the file's name."""

    def rows(self) -> Iterable[tuple[str, Sequence[str]]]:
        """Return the summary's rows, each a heading and its lines."""


def workflow_names(
    workspace: "Workspace", paths: tuple[str, ...], only_ours: bool, dependents: bool
) -> list[str]:
    """Find the workflow files under the paths, leaving out tests and scenarios."""
    names = common.find_files(workspace, paths, ["workflow"], only_ours, dependents)
    return [name for name in names if not _is_test_or_scenario(name, workspace)]


def _is_test_or_scenario(name: str, workspace: "Workspace") -> bool:
    """Tell whether a file is a test or a scenario, which a shell's `*.yml` also names.

    A file that cannot be read is reported later.
    """
    from tangle_lang.base.errors import FileError
    from tangle_lang.workspace.kinds import kind_of

    try:
        return name != common.STDIN and kind_of(workspace.read(name)) != "workflow"
    except FileError:
        return False


def print_annotated(report: "Report", first: int, scenarios: dict[int, object]) -> None:
    """Print the findings from an index on, each with its excerpt and any scenario."""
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


def print_summary(source: "Source", summary: Summary, secrets: "Secrets") -> None:
    """Print a file's name, headline and summary rows, with secrets hidden."""
    from tangle_lang.cli.printing import printable

    name = click.style(printable(source.name), bold=True)
    lines = [f"{name}: {summary.headline()}"]
    for heading, texts in summary.rows():
        for at, text in enumerate(texts):
            label = click.style(("" if at else heading).ljust(_HEADING_WIDTH), dim=True)
            lines.append(f"  {label}{printable(secrets.hide_text(text))}")
    click.echo("\n".join(lines) + "\n", color=common.wants_colour())


def print_json(report: "Report", entries: list[object], scenarios: dict[int, object]) -> None:
    """Print the report as JSON, with each workflow's entry and each finding's scenario."""
    from tangle_lang.diagnostics.records import finding

    diagnostics = [
        finding(*each).to_json() | ({"scenario": scenarios[at]} if at in scenarios else {})
        for at, each in enumerate(report.findings)
    ]
    common.print_json({"files": report.files, "workflows": entries, "diagnostics": diagnostics})
