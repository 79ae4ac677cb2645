"""`tangle-lang compile`."""

from datetime import datetime
from pathlib import Path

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
    from tangle_lang.workspace.project import Projects

    source = common.read_source(file)
    path = Path(source.name)
    with common.configuration_errors():
        compilation = Projects().of_file(path).compile(source, path, now)
    if compilation.errors or not compilation.program:
        common.refuse(source, compilation.errors)
    common.print_json(to_json(compilation.program))
