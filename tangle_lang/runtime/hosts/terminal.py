"""Asks the person at the terminal what a scenario does not say."""

from collections.abc import Sequence
from typing import Protocol

from tangle_lang.base.values import Json
from tangle_lang.runtime.engine.requests import Ask, Host
from tangle_lang.runtime.scenario import Answer


class Terminal(Protocol):
    def choose(self, title: str, detail: str, options: Sequence[str]) -> str | None:
        """Asks for one of the options, and gives None for no answer."""

    def ask_text(self, label: str) -> str: ...


class TerminalHost(Host):
    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal

    def ask(self, request: Ask) -> Answer:
        config: Json = request.call.input
        choice = self._terminal.choose(config["title"], config.get("prompt", ""), config["options"])
        return Answer(choice, self._terminal.ask_text("Note") or None) if choice else Answer()
