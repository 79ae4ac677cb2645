"""Puts a run's questions to the person at the terminal."""

from collections.abc import Sequence

import click

from tangle_lang.cli.timeline import Timeline


class Prompts:
    """Before each question, it prints the steps that have ended since the last one."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline

    def choose(self, title: str, detail: str, options: Sequence[str]) -> str | None:
        self._timeline.catch_up()
        self._timeline.pose(title, detail, options)
        by_number = {str(number): option for number, option in enumerate(options, 1)}
        by_name = {option.lower(): option for option in options}
        while reply := self.ask_text("Option (Enter for no answer)"):
            if reply in options:
                return reply
            if choice := by_name.get(reply.lower()) or by_number.get(reply):
                return choice
            click.echo(f"Type an option, or its number from 1 to {len(options)}.")
        return None

    def ask_text(self, label: str) -> str:
        return str(click.prompt(label, "", show_default=False)).strip()
