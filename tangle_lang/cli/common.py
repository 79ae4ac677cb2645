"""What the subcommands share: options, exit statuses, and reading a workflow."""

import io
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NoReturn

import click

from tangle_lang.base.source import Source
from tangle_lang.base.times import instant
from tangle_lang.base.values import Json
from tangle_lang.workspace import files

if TYPE_CHECKING:
    from tangle_lang.diagnostics.findings import Diagnostic

FAILED = 1
UNUSABLE = 2
STDIN = "-"
FILE = click.Path(allow_dash=True, readable=False)
"""Lets shells complete a file's name, and leaves its faults to our own messages."""

_PIECE = 64 * 1024
# What would move the cursor, recolour a terminal or reorder its text.
_UNPRINTABLE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def _clock(_context: click.Context, _parameter: click.Parameter, text: str | None) -> datetime:
    moment = datetime.now(UTC) if text is None else instant(text)
    if moment is None or not 1970 <= moment.year <= 9000:
        raise click.BadParameter("write a time with an offset, such as 2027-01-04T09:00:00Z")
    return moment


now_option = click.option(
    "--now", metavar="RFC3339", callback=_clock, help="Set the clock. The default is the real time."
)
rejudge_option = click.option(
    "--rejudge-guards/--no-rejudge-guards",
    default=None,
    help="Judge each edge's guard again every round (the default), or leave it dead once false.",
)
secrets_option = click.option(
    "--show-secrets", is_flag=True, help="Print credentials instead of starring them out."
)


def printable(text: str) -> str:
    """One line that is safe to show: each control character becomes one visible character."""
    return _UNPRINTABLE.sub("\ufffd", text)


def complain(message: str) -> None:
    click.echo(f"error: {printable(message)}", err=True)


def wants_colour(err: bool = False) -> bool:
    stream = sys.stderr if err else sys.stdout
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def print_json(value: Json) -> None:
    """ASCII only, so that it is the same JSON in any locale. In pieces, as a run's can be long."""
    text = io.StringIO()
    for piece in json.JSONEncoder(indent=2).iterencode(value):
        text.write(piece)
        if text.tell() > _PIECE:
            sys.stdout.write(text.getvalue())
            text = io.StringIO()
    click.echo(text.getvalue())


def read_source(name: str) -> Source:
    """A file, or standard input for `-`."""
    if name == STDIN:
        return Source(files.read_stream(sys.stdin.buffer, "<stdin>"), "<stdin>")
    return files.read_source(name)


def refuse(source: Source, diagnostics: "list[Diagnostic]", status: int = FAILED) -> NoReturn:
    """Shows diagnostics on standard error, and exits."""
    from tangle_lang.cli.annotated import annotate

    for diagnostic in diagnostics:
        click.echo(annotate(source, diagnostic), err=True, color=wants_colour(err=True))
    sys.exit(status)


@contextmanager
def configuration_errors() -> Iterator[None]:
    """Shows a mistake in `tangle-lang.toml` at its place, and exits."""
    from tangle_lang.workspace.project import ConfigurationError

    try:
        yield
    except ConfigurationError as error:
        refuse(error.source, error.diagnostics, UNUSABLE)
