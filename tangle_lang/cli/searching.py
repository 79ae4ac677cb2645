"""What the commands that search every run share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from tangle_lang.cli.printing import printable
from tangle_lang.explore.limits import MOST_STATES, Progress

_QUIET_STATES = 2000

max_states_option = click.option(
    "--max-states",
    type=click.IntRange(min=1),
    default=MOST_STATES,
    show_default=True,
    help="Stop a search after this many states.",
)


@contextmanager
def progress(name: str) -> Iterator[Progress]:
    """Counts the states of a long search on a terminal, in one line that it clears in the end."""
    total, is_terminal = 0, sys.stderr.isatty()

    def show(more: int) -> None:
        nonlocal total
        total += more
        if more and total >= _QUIET_STATES and is_terminal:
            click.echo(f"\rExploring {printable(name)}: {total:,} states\x1b[K", nl=False, err=True)

    try:
        yield show
    finally:
        if total >= _QUIET_STATES and is_terminal:
            click.echo("\r\x1b[K", nl=False, err=True)
