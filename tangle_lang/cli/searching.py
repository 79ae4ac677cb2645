"""What the commands that take a while share: the limits of a search, and showing progress."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from typing import TypeVar

import click

from tangle_lang.base.wording import plural
from tangle_lang.cli.printing import printable
from tangle_lang.explore.limits import MOST_STATES, Progress
from tangle_lang.simulate.limits import TRIALS

_Item = TypeVar("_Item")

_SECONDS_BEFORE_A_LOG = 1.5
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


class _Display:
    """The progress of all work under way: one line of a terminal, or now and then a log's line.

    A thread writes it, so it also shows while the work reports nothing. A forked worker has no such
    thread, and stays silent.
    """

    def __init__(self) -> None:
        self.tasks: list[Callable[[], str]] = []
        """Each says how far it has come. The outermost is first."""
        self.lock = threading.RLock()
        self._is_drawn = False
        self._due_in_a_log = monotonic() + _SECONDS_BEFORE_A_LOG

    def keep_showing(self, has_ended: threading.Event) -> None:
        with suppress(OSError):  # Nobody reads standard error any more.
            while not has_ended.wait(_SECONDS_ON_A_TERMINAL):
                with self.lock:
                    self.show()

    def show(self) -> None:
        line = printable("; ".join(task() for task in self.tasks))
        if line and sys.stderr.isatty():
            # A line that wraps could not be cleared. A terminal that has no size reports 0.
            columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            click.echo(f"\r{line[: columns - 1]}\x1b[K", nl=False, err=True)
            self._is_drawn = True
        elif line and monotonic() >= self._due_in_a_log:
            click.echo(line, err=True)
            self._due_in_a_log = monotonic() + _SECONDS_IN_A_LOG

    def clear(self) -> bool:
        """Take the line off the terminal, and tell whether it was there."""
        was_drawn, self._is_drawn = self._is_drawn, False
        if was_drawn:
            click.echo("\r\x1b[K", nl=False, err=True)
        return was_drawn

    def fall_silent(self) -> None:
        """Leave the line to the parent, after a fork."""
        self._is_drawn = False
        self.lock = threading.RLock()


_display = _Display()
if hasattr(os, "register_at_fork"):  # A fork must not come in the middle of a write.
    os.register_at_fork(
        before=lambda: _display.lock.acquire(),
        after_in_parent=lambda: _display.lock.release(),
        after_in_child=_display.fall_silent,
    )


@contextmanager
def progress(name: str, verb: str = "Exploring", unit: str = "states") -> Iterator[Progress]:
    """Show on standard error how far some work has come, if it lasts. Such blocks may nest."""
    total, has_ended = 0, threading.Event()

    def advance(more: int) -> None:
        nonlocal total
        total += more

    if not _display.tasks and not os.environ.get("TANGLE_LANG_NO_PROGRESS"):
        with suppress(RuntimeError):  # The work matters more than a thread that cannot start.
            threading.Thread(target=_display.keep_showing, args=[has_ended], daemon=True).start()
    with _display.lock:
        _display.tasks.append(lambda: f"{verb} {name}" + (f": {total:,} {unit}" if total else ""))
    try:
        yield advance
    finally:
        has_ended.set()
        with _display.lock:
            _display.tasks.pop()
            if not _display.tasks:
                _display.clear()


@contextmanager
def counting(verb: str, count: int, noun: str) -> Iterator[Progress]:
    """Show how many of some things are done."""
    with progress(plural(count, noun), verb, "done") as advance:
        yield advance


@contextmanager
def tracking(verb: str, name: str) -> Iterator[Callable[[list[_Item]], Iterator[_Item]]]:
    """Provide a function that hands back items one by one, and counts those that are done."""
    with progress(name, verb, "done") as advance:

        def track(items: list[_Item]) -> Iterator[_Item]:
            for item in items:
                yield item
                advance(1)

        yield track


@contextmanager
def making_way() -> Iterator[None]:
    """Keep the progress out of the way while something else is printed."""
    with _display.lock:
        was_drawn = _display.clear()
        yield
        if was_drawn:
            _display.show()
