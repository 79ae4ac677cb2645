"""The terminal of a run: its questions, and the progress of its live calls."""

import json
import os
import select
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

import click

from tangle_lang.base.redaction import Secrets
from tangle_lang.base.values import Json
from tangle_lang.cli.common import printable, wants_colour
from tangle_lang.runtime.engine.events import CallEnded, RunEvent, RunStarted
from tangle_lang.runtime.engine.requests import Reply, RequestAnswered
from tangle_lang.runtime.results import Run

_INDENT = "    "
_STATUS_QUESTION, _STATUS_ANSWER = b"\x1b[5n", b"\x1b[0n"
_PATIENCE_SECONDS = 30


class Console:
    """The user's terminal during a run.

    With `err` it writes to standard error, so that the output of a live run can be piped.
    """

    def __init__(
        self, secrets: Secrets, is_attended: bool, before_choice: Callable[[], None], err: bool
    ) -> None:
        self._secrets = secrets
        self.is_attended = is_attended
        self._before_choice = before_choice
        self._err = err

    def listen(self, run: Run, event: RunEvent) -> None:
        """Learn the credentials that a run meets, before a question or an input shows one."""
        match event:
            case RunStarted():
                self._secrets.learn(run.trigger.body)
            case CallEnded(call):
                self._secrets.learn(call.output)
            case RequestAnswered(_, Reply() as reply):
                self._secrets.learn(reply.output)

    def choose(self, title: str, detail: str, options: Sequence[str]) -> str | None:
        """Ask the user to pick an option by name or number; return None if none is picked."""
        if not self.is_attended:
            return None
        self._before_choice()
        self._echo("\n" + click.style(self._safe(title), bold=True))
        for line in self._secrets.hide_text(detail).splitlines():
            self._echo(_INDENT + printable(line))
        by_number = {str(number): option for number, option in enumerate(options, 1)}
        by_name = {option.lower(): option for option in options}
        listed = [f"{number}) {self._safe(option)}" for number, option in by_number.items()]
        self._echo(("  " if sum(map(len, listed)) < 70 else "\n").join(listed))
        while reply := self.ask_text("Option (Enter for no answer)"):
            if reply in options:
                return reply
            if choice := by_name.get(reply.lower()) or by_number.get(reply):
                return choice
            self._echo(f"Type an option, or its number from 1 to {len(options)}.")
        return None

    def ask_text(self, label: str) -> str:
        """Prompt for a line of text, or return an empty string if nobody is there."""
        if not self.is_attended:
            return ""
        # `click.prompt` would put a blank on standard output, in front of the JSON.
        click.echo(f"{self._safe(label)}: ", nl=False, err=self._err)
        if not (line := sys.stdin.buffer.readline()):
            raise click.Abort
        return line.decode(sys.stdin.encoding, errors="replace").strip()

    def confirm(self, question: str) -> bool:
        """Ask a yes-or-no question, with no as the default."""
        return self.ask_text(f"{question} [y/N]").lower() in ("y", "yes")

    def tell(self, line: str, value: Json = None) -> None:
        """Print a line and an optional JSON value, with secrets hidden."""
        hidden = self._secrets.hide(value)
        self._echo(self._safe(line))
        if value is not None:
            for each in json.dumps(hidden, indent=2, ensure_ascii=False).split("\n"):
                self._echo(_INDENT + printable(each))

    def _safe(self, text: str) -> str:
        """Hide secrets in text, and make it printable."""
        return printable(self._secrets.hide_text(text))

    def _echo(self, text: str) -> None:
        """Print text to the console's stream, in colour where allowed."""
        click.echo(text, err=self._err, color=wants_colour(self._err))


def wait_until_shown() -> None:
    """Wait until the terminal has read all of our output, by asking it for its status.

    VS Code's terminal drops what it has not read 200 ms after its program ends.
    """
    if sys.platform == "win32" or not (os.isatty(0) and os.isatty(1)):
        return
    import termios
    import tty

    sys.stdout.flush()
    with suppress(OSError, termios.error):  # The terminal may have been closed.
        settings, heard = termios.tcgetattr(0), b""
        tty.setcbreak(0)
        try:
            os.write(1, _STATUS_QUESTION)
            while _STATUS_ANSWER not in heard and select.select([0], [], [], _PATIENCE_SECONDS)[0]:
                heard += os.read(0, 1024) or _STATUS_ANSWER
        finally:
            termios.tcsetattr(0, termios.TCSANOW, settings)
