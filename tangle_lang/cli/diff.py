"""`tangle-lang diff`."""

import os
import sys
from typing import TYPE_CHECKING

import click

from tangle_lang.cli import common, running

if TYPE_CHECKING:
    from tangle_lang.ir.program import Program

_COLOURS = {"!": "yellow", "+": "green", "-": "red"}


@click.command("diff")
@click.argument("old", type=common.FILE)
@click.argument("new", type=common.FILE)
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "markdown", "json"]),
    default="text",
    show_default=True,
)
@click.option("--exit-code", is_flag=True, help="Exit with 1 if the meaning differs.")
def command(old: str, new: str, style: str, exit_code: bool) -> None:
    """Say what a revision changes in meaning.

    OLD and NEW are each a workflow, its IR, or REV:path for a file in git, such as main:review.yml.
    """
    from tangle_lang.diff import summary
    from tangle_lang.diff.comparison import diff

    if old == new == common.STDIN:
        raise click.UsageError("only one of OLD and NEW can be standard input")
    before, after = _program(old), _program(new)
    changes = diff(before, after)
    if style == "json":
        common.print_json({"changes": summary.as_json(changes)})
    elif style == "markdown":
        click.echo("\n".join(summary.as_markdown(changes, after.name)))
    else:
        text = "\n".join(map(_coloured, summary.as_lines(changes))) or summary.NO_CHANGE
        click.echo(text, color=common.wants_colour())
    sys.exit(common.FAILED if exit_code and changes else 0)


def _program(name: str) -> "Program":
    """An old revision may have lapsed or had faults of logic, so it need only be well formed."""
    from tangle_lang.cli.revisions import read_revision

    is_revision = ":" in os.path.splitdrive(name)[1] and not os.path.lexists(name)
    source = read_revision(name) if is_revision else common.read_source(name)
    with running.workflows(rejudge_guards=False) as subjects:
        subject = subjects.add(source)
        return subject.program or subject.runnable()


def _coloured(line: str) -> str:
    if not line.startswith(" "):
        return click.style(line, bold=True)
    return click.style(line, fg=_COLOURS.get(line.lstrip()[:1]))
