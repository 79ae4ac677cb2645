"""`tangle-lang init`."""

import json
import os
import re
import shlex
from pathlib import Path

import click

from tangle_lang.base.errors import FileError
from tangle_lang.cli import common
from tangle_lang.workspace.files import read_text
from tangle_lang.workspace.writing import create_file

_STARTERS = Path(__file__).with_name("starters")
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}")


def _starters() -> list[str]:
    """Return the sorted names of the starter templates."""
    return sorted(path.name.removesuffix(".test.yml") for path in _STARTERS.glob("*.test.yml"))


@click.command("init")
@click.argument("starter", type=click.Choice(_starters()), default="hello")
@click.option("--name", help="Of the workflow and its files. The default is the starter's.")
@click.option(
    "--dir",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default=".tangle/workflows",
    show_default=True,
    help="Where to write.",
)
@click.option("--list", "only_list", is_flag=True, help="Describe the starters, and write nothing.")
def command(starter: str, name: str | None, folder: Path, only_list: bool) -> None:
    """Write a starter workflow and its test. No file is ever overwritten.

    The default starter is hello.
    """
    if only_list:
        for each in _starters():
            click.echo(f"{each:10}{_description(each)}")
        return
    name = starter if name is None else name
    if not _NAME.fullmatch(name):
        raise click.BadParameter("use up to 100 letters, digits, - and _", param_hint="--name")
    workflow, test = folder / f"{name}.yml", folder / f"{name}.test.yml"
    # Quoted, since YAML would read a name such as `123` or `null` as something else.
    quoted = name if name == starter else json.dumps(name)
    _create_all(
        {
            workflow: _with_first_line(f"{starter}.yml", f"name: {quoted}"),
            test: _with_first_line(f"{starter}.test.yml", f"workflow: {workflow.name}"),
        }
    )
    click.echo(common.printable(f"Wrote {workflow} and {test}.") + "\n\nNext:")
    for action in ("check", "run", "graph"):
        click.echo(common.printable(f"  tangle-lang {action} {shlex.quote(str(workflow))}"))


def _description(starter: str) -> str:
    """Read the description of a starter template."""
    lines = read_text(_STARTERS / f"{starter}.yml").splitlines()
    return lines[1].removeprefix("description: ")


def _with_first_line(file: str, line: str) -> str:
    """Return the text of a starter file with its first line replaced."""
    return line + "\n" + read_text(_STARTERS / file).partition("\n")[2]


def _create_all(files: dict[Path, str]) -> None:
    """Create all of the files, or none of them."""
    for path in files:
        if os.path.lexists(path):
            raise FileError(f"{path} already exists, so nothing was written; choose another --name")
    created: list[Path] = []
    try:
        for path, text in files.items():
            create_file(str(path), text)
            created.append(path)
    except FileError:
        for path in created:
            path.unlink()
        raise
