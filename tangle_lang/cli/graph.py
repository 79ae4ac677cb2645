"""`tangle-lang graph`."""

import os
import sys
from datetime import datetime
from typing import TYPE_CHECKING

import click

from tangle_lang.cli import common, running, searching

if TYPE_CHECKING:
    from tangle_lang.base.redaction import Secrets
    from tangle_lang.graph.drawing import Drawing
    from tangle_lang.graph.svg import Theme
    from tangle_lang.workspace.workspace import Workspace

_FORMAT_OF_SUFFIX = {".svg": "svg", ".dot": "dot", ".gv": "dot", ".mmd": "mermaid"}


@click.command("graph")
@click.argument("file", type=common.FILE)
@click.option(
    "--format",
    "style",
    type=click.Choice(["mermaid", "dot", "svg"]),
    help="The default is what the suffix of --output suggests, or else mermaid.",
)
@click.option("-o", "--output", type=common.FILE, default=common.STDIN, help="Write to this file.")
@click.option("--scenario", type=common.FILE, help="Run on it, and colour the path taken.")
@click.option(
    "--case", metavar="NAME|:LINE", help="Play this test case, and colour the path taken."
)
@click.option(
    "--theme",
    type=click.Choice(["auto", "light", "dark"]),
    default="auto",
    show_default=True,
    help="The colours of an SVG. auto follows whoever looks at it.",
)
@common.rejudge_option
@common.secrets_option
@common.now_option
def command(
    file: str,
    style: str | None,
    output: str,
    scenario: str | None,
    case: str | None,
    theme: "Theme",
    show_secrets: bool,
    now: datetime,
) -> None:
    """Draw a workflow, or a folder of them, as Mermaid, DOT or SVG.

    FILE is a workflow or its compiled IR, or with --case also a test file. A folder is drawn as
    its workflows and the links between them.
    """
    from tangle_lang.graph.drawing import draw

    style = style or _format_of(output)
    with running.open_workspace(show_secrets) as workspace:
        target = workspace.output(output)
        if scenario or case is not None:
            setup = running.set_up(workspace, file, now, scenario, case)
            drawing = _draw_run(setup, workspace.secrets)
        elif os.path.isdir(file):
            drawing = _draw_folder(file, workspace)
        else:
            workflow = workspace.workflow(file)
            drawing = draw(workflow.runnable(), workspace.secrets, None, workflow.environment)
        with searching.progress(file, "Laying out"):
            text = _written(drawing, style, theme)
        target.write(text)


def _format_of(output: str) -> str:
    """Choose the graph format from the output file's extension."""
    from tangle_lang.workspace.writing import is_stream

    style = _FORMAT_OF_SUFFIX.get(os.path.splitext(output)[1].lower())
    if not (style or is_stream(output)):
        raise click.UsageError("end --output in .svg, .dot or .mmd, or give --format")
    return style or "mermaid"


def _draw_folder(folder: str, workspace: "Workspace") -> "Drawing":
    """Draw an overview of the workflows in a folder and their links."""
    from tangle_lang.cli.projects import fleets_at
    from tangle_lang.graph.overview import draw_fleets

    title = os.path.basename(os.path.abspath(folder))
    fleets = fleets_at(workspace, [folder])
    with searching.progress(folder, "Drawing"):
        return draw_fleets(title, fleets, workspace.secrets)


def _draw_run(setup: running.Setup, secrets: "Secrets") -> "Drawing":
    """Run a scenario, and draw the workflow with the path that the run took."""
    from tangle_lang.graph.run_path import draw_run

    run = setup.runner.run(setup.scenario, setup.now)
    return draw_run(setup.runner.workflow, run, setup.now, secrets)


def _written(drawing: "Drawing", style: str, theme: "Theme") -> str:
    """Render a drawing as DOT, Mermaid or SVG text."""
    from tangle_lang.graph.dot import to_dot
    from tangle_lang.graph.mermaid import to_mermaid, why_mermaid_refuses

    if style == "dot":
        return to_dot(drawing)
    if style == "mermaid":
        text = to_mermaid(drawing)
        if reason := why_mermaid_refuses(drawing, text):
            common.warn(f"{reason}; use --format svg or --format dot")
        return text
    from tangle_lang.graph.svg import LayoutError, to_svg

    try:
        return to_svg(drawing, theme)
    except LayoutError as error:
        common.complain(str(error))
        sys.exit(common.UNUSABLE)
