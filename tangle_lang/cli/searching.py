"""What the commands that search every run share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

import click

from tangle_lang.cli.printing import printable
from tangle_lang.explore.limits import MOST_STATES, Progress
from tangle_lang.simulate.limits import TRIALS

_SECONDS_ON_A_TERMINAL = 0.5
_SECONDS_IN_A_LOG = 10

max_states_option = click.option(
    "--max-states",
    type=click.IntRange(min=1),
    default=MOST_STATES,
    show_default=True,
    help="Stop a search when its diagram of states has this many nodes.",
)
trials_option = click.option(
    "--trials",
    type=click.IntRange(min=1),
    default=TRIALS,
    show_default=True,
    help="The most trials of each workflow.",
)


@contextmanager
def progress(
    name: str, verb: str = "Exploring", unit: str = "states", delay: float = _SECONDS_IN_A_LOG
) -> Iterator[Progress]:
    """Count the states of a long search: in one line of a terminal, or now and then in a log.

    It first shows after `delay` seconds at most.
    """
    is_terminal = sys.stderr.isatty()
    pause = _SECONDS_ON_A_TERMINAL if is_terminal else _SECONDS_IN_A_LOG
    total, due, has_shown = 0, monotonic() + min(pause, delay), False

    def show(more: int) -> None:
        """Add to the progress count, and print it if an update is due."""
        nonlocal total, due, has_shown
        total += more
        if monotonic() >= due:
            due, has_shown = monotonic() + pause, True
            line = f"{verb} {printable(name)}: {total:,} {unit}"
            click.echo(f"\r{line}\x1b[K" if is_terminal else line, nl=not is_terminal, err=True)

    try:
        yield show
    finally:
        if has_shown and is_terminal:
            click.echo("\r\x1b[K", nl=False, err=True)
