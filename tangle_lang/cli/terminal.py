"""The terminal of a run: its questions, and the progress of its live calls."""

import json
import sys
from collections.abc import Callable, Sequence

import click

from tangle_lang.base.redaction import Secrets
from tangle_lang.base.values import Json
from tangle_lang.cli.common import printable, wants_colour
from tangle_lang.runtime.engine.events import CallEnded, RunEvent, RunStarted
from tangle_lang.runtime.engine.requests import Reply, RequestAnswered
from tangle_lang.runtime.results import Run

_INDENT = "    "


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
