"""`tangle-lang compile`."""

from datetime import datetime

import click

from tangle_lang.cli import common


@click.command("compile")
@click.argument("file", type=common.FILE)
@common.now_option
def command(file: str, now: datetime) -> None:
    """Print a workflow's IR as JSON.

    Defaults, implicit edges, trigger rows and parsed expressions are all explicit in it.
    """
    from tangle_lang.ir.encoding import to_json

    with common.open_workspace() as workspace:
        common.print_json(to_json(workspace.program(workspace.read(file), now)))
