"""What the subcommands share: options, exit statuses, and the workspace."""

import json
import os
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import islice
from typing import TYPE_CHECKING, NoReturn, TypeVar

import click

from tangle_lang.base.redaction import Secrets, revealing
from tangle_lang.base.source import Source
from tangle_lang.base.times import instant
from tangle_lang.base.values import Json
from tangle_lang.cli.printing import printable as printable
from tangle_lang.workspace import files

if TYPE_CHECKING:
    from tangle_lang.diagnostics.findings import Diagnostic
    from tangle_lang.workspace.discovery import FileSearch
    from tangle_lang.workspace.kinds import FileKind
    from tangle_lang.workspace.workspace import Workspace

FAILED = 1
UNUSABLE = 2
STDIN = files.STDIN
FILE = click.Path(allow_dash=True, readable=False)
"""Lets shells complete a file's name, and leaves its faults to our own messages."""

FORMATS = ["annotated", "concise", "json", "sarif", "github"]

_Command = TypeVar("_Command", bound=Callable[..., None])
_PIECES_AT_ONCE = 20_000
_REJUDGE_KEY = "tangle_lang.rejudge_guards"


def _clock(_context: click.Context, _parameter: click.Parameter, text: str | None) -> datetime:
    """Parse a time option, defaulting to the current time."""
    moment = datetime.now(UTC) if text is None else instant(text)
    if moment is None or not 1970 <= moment.year <= 9000:
        raise click.BadParameter("write a time with an offset, such as 2027-01-04T09:00:00Z")
    return moment


def _reveal(context: click.Context, _parameter: click.Parameter, show: bool) -> bool:
    """Turn off the hiding of secrets for this command, if the flag is set."""
    if show:
        context.with_resource(revealing())
    return show


def _keep_rejudge_choice(
    context: click.Context, _parameter: click.Parameter, choice: bool | None
) -> None:
    context.meta[_REJUDGE_KEY] = choice


def rejudge_choice() -> bool | None:
    """Return what the command's `rejudge_option` says, or None if no running command has it."""
    context = click.get_current_context(silent=True)
    return context.meta.get(_REJUDGE_KEY) if context else None


def style_option(styles: Sequence[str], help: str) -> Callable[[_Command], _Command]:
    """Make a `--format` option whose default is the first of some styles."""
    choice = click.Choice(styles)
    return click.option(
        "--format", "style", type=choice, default=styles[0], show_default=True, help=help
    )


now_option = click.option(
    "--now", metavar="RFC3339", callback=_clock, help="Set the clock. The default is the real time."
)
rejudge_option = click.option(
    "--rejudge-guards/--no-rejudge-guards",
    default=None,
    expose_value=False,
    callback=_keep_rejudge_choice,
    help="Judge each edge's guard again every round (the default), or leave it dead once false.",
)
format_option = style_option(FORMATS, "How to print findings.")
typescript_option = click.option(
    "--typescript/--no-typescript",
    default=None,
    help="Also have TypeScript check each script. This beats the setting.",
)
strict_option = click.option("--strict/--no-strict", help="Fail on warnings as well as errors.")
only_ours_option = click.option(
    "--only-ours", is_flag=True, help="Pass over named files that a folder search would."
)
dependents_option = click.option(
    "--dependents", is_flag=True, help="Also take the files that depend on those that you name."
)
secrets_option = click.option(
    "--show-secrets",
    is_flag=True,
    callback=_reveal,
    help="Print credentials instead of starring them out.",
)


def complain(message: str) -> None:
    """Print an error message to standard error."""
    _tell(f"error: {message}")


def wants_colour(err: bool = False) -> bool:
    """Tell whether the output is a terminal on which colour is allowed."""
    stream = sys.stderr if err else sys.stdout
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def warn(message: str) -> None:
    """Print a warning to standard error."""
    _tell(f"warning: {message}")


def _tell(line: str) -> None:
    from tangle_lang.cli.searching import making_way

    with making_way():
        click.echo(printable(line), err=True)


def print_json(value: Json) -> None:
    """Print JSON in ASCII, which is the same in any locale, and in pieces, as it can be long."""
    pieces = json.JSONEncoder(indent=2).iterencode(value)
    while text := "".join(islice(pieces, _PIECES_AT_ONCE)):
        sys.stdout.write(text)
    click.echo()


def print_utf8(text: str) -> None:
    """Print a format that programs read: as UTF-8, with its line breaks as they are."""
    click.echo(files.encoded(text), nl=False)


def refuse(
    source: Source,
    diagnostics: "list[Diagnostic]",
    status: int = FAILED,
    secrets: Secrets | None = None,
) -> NoReturn:
    """Show diagnostics on standard error, and exit."""
    from tangle_lang.cli.annotated import annotate

    for diagnostic in diagnostics:
        text = annotate(source, diagnostic, secrets)
        click.echo(text, err=True, color=wants_colour(err=True))
    sys.exit(status)


@contextmanager
def open_workspace(show_secrets: bool = False) -> "Iterator[Workspace]":
    """Return a command its workspace. A file with errors is shown, and ends the command."""
    from tangle_lang.diagnostics.findings import FaultyFileError
    from tangle_lang.workspace.project import ConfigurationError
    from tangle_lang.workspace.workspace import Workspace

    workspace = Workspace(rejudge_guards=rejudge_choice(), secrets=Secrets(show=show_secrets))
    try:
        yield workspace
    except FaultyFileError as error:
        status = UNUSABLE if isinstance(error, ConfigurationError) else FAILED
        refuse(error.source, error.diagnostics, status, workspace.secrets)
    finally:
        for warning in workspace.warnings():
            warn(warning)


def find_files(
    workspace: "Workspace",
    paths: Sequence[str],
    kinds: "Collection[FileKind] | None" = None,
    only_ours: bool = False,
    dependents: bool = False,
) -> list[str]:
    """List the files that PATHS stand for. Of a folder's, only `kinds` are kept."""
    found = search(workspace, paths, only_ours, dependents).found
    return [path for path, kind in found if not kinds or not kind or kind in kinds]


def find_tests(workspace: "Workspace", paths: Sequence[str]) -> list[str]:
    """List the test files that PATHS stand for. A workflow stands for the tests that name it."""
    return workspace.test_files(search(workspace, paths))


def search(
    workspace: "Workspace", paths: Sequence[str], only_ours: bool = False, dependents: bool = False
) -> "FileSearch":
    """Search PATHS, or else the current folder, and warn of what was passed over."""
    result = workspace.find(paths or ["."], only_ours, dependents)
    for sentence in result.skipped:
        warn(sentence)
    return result
