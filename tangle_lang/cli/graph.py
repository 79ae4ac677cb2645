"""`tangle-lang graph`."""

import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tangle_lang.cli import common, running
from tangle_lang.workspace.files import replace_text

if TYPE_CHECKING:
    from tangle_lang.graph.drawing import Drawing
    from tangle_lang.graph.svg import Theme

_FORMAT_OF_SUFFIX = {".svg": "svg", ".dot": "dot", ".gv": "dot", ".mmd": "mermaid"}


@click.command("graph")
@click.argument("file", type=common.FILE)
@click.option(
    "--format",
    "style",
    type=click.Choice(["mermaid", "dot", "svg"]),
    help="The default is what the suffix of --output suggests, or else mermaid.",
)
@click.option("-o", "--output", type=click.Path(dir_okay=False), help="Write to this file.")
@click.option("--scenario", type=common.FILE, help="Run on it, and colour the path taken.")
@click.option(
    "--theme",
    type=click.Choice(["auto", "light", "dark"]),
    default="auto",
    show_default=True,
    help="The colours of an SVG. auto follows whoever looks at it.",
)
@common.rejudge_option
@common.now_option
def command(
    file: str,
    style: str | None,
    output: str | None,
    scenario: str | None,
    theme: "Theme",
    rejudge_guards: bool,
    now: datetime,
) -> None:
    """Draw a workflow as Mermaid, DOT or SVG.

    FILE is a workflow or its compiled IR.
    """
    if file == scenario == common.STDIN:
        raise click.UsageError("only one file can be read from standard input")
    target = Path(output) if output and output != common.STDIN else None
    if target:
        if any(Path(name).resolve() == target.resolve() for name in (file, scenario) if name):
            raise click.UsageError("--output names a file that is being read")
        if not (style := style or _FORMAT_OF_SUFFIX.get(target.suffix.lower())):
            raise click.UsageError("end --output in .svg, .dot or .mmd, or give --format")
    text = _written(_drawing(file, scenario, rejudge_guards, now), style, theme)
    if target:
        replace_text(target, text)
    else:
        click.echo(text.encode(), nl=False)  # these formats are UTF-8 in any locale


def _drawing(file: str, scenario: str | None, rejudge_guards: bool, now: datetime) -> "Drawing":
    from tangle_lang.graph.drawing import draw

    with running.workflows(rejudge_guards) as subjects:
        subject = subjects.add(common.read_source(file))
        if not scenario:
            return draw(subject.runnable())
        from tangle_lang.graph.run_path import draw_run
        from tangle_lang.testing.running import Runner, read_scenario, start_of

        source = common.read_source(scenario)
        data = read_scenario(source, subject, subjects)
        runner, start = Runner(subject, source, subjects), start_of(data, now)
        return draw_run(runner.program, runner.run(data, start), start)


def _written(drawing: "Drawing", style: str | None, theme: "Theme") -> str:
    from tangle_lang.graph.dot import to_dot
    from tangle_lang.graph.mermaid import to_mermaid

    if style != "svg":
        return to_dot(drawing) if style == "dot" else to_mermaid(drawing)
    from tangle_lang.graph.svg import LayoutError, to_svg

    try:
        return to_svg(drawing, theme)
    except LayoutError as error:
        common.complain(str(error))
        sys.exit(common.UNUSABLE)
