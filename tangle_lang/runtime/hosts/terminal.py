"""Asks at the terminal what the scenario does not say: decisions, and agents' verdicts."""

from collections.abc import Sequence
from typing import Protocol

from tangle_lang.base.values import Json
from tangle_lang.runtime.actions.replies import placeholder_for
from tangle_lang.runtime.engine.requests import Ask, Host, Perform, Reply
from tangle_lang.runtime.hosts.verdicts import verdicts_of, with_verdict
from tangle_lang.runtime.scenario import Answer
from tangle_lang.semantic.tree import AgentRun


class Terminal(Protocol):
    """The user's terminal. If nobody is at the terminal, each question gets no answer."""

    def choose(self, title: str, detail: str, options: Sequence[str]) -> str | None:
        """Ask for one of the options."""

    def ask_text(self, label: str) -> str:
        """Prompt the user for a line of text."""

    def confirm(self, question: str) -> bool:
        """Ask the user a yes-or-no question."""

    def tell(self, line: str, value: Json = None) -> None:
        """Print a line, and below it a value in full."""


class TerminalHost(Host):
    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal

    def ask(self, request: Ask) -> Answer:
        """Prompt the user for a decision's choice and an optional note."""
        config = request.call.input
        choice = self._terminal.choose(config["title"], config.get("prompt", ""), config["options"])
        return Answer(choice, self._terminal.ask_text("Note") or None) if choice else Answer()

    def perform(self, request: Perform) -> Reply:
        """Ask which verdict an agent gives, if a guard or an `if` looks for one."""
        action, call, context, _ = request
        verdicts = verdicts_of(context.run.program, call.id) if isinstance(action, AgentRun) else {}
        title = f"What does the agent `{call.id}` say?"
        if not verdicts or not (choice := self._terminal.choose(title, "", list(verdicts))):
            return Reply()
        return Reply("mock", with_verdict(placeholder_for(call, context), verdicts[choice]))
