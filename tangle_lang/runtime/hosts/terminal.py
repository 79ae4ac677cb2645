"""Asks at the terminal what the scenario does not say: decisions, and agents' verdicts."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from tangle_lang.base.values import Json, compact_json
from tangle_lang.expressions.conditions import Comparison
from tangle_lang.runtime.actions.replies import placeholder_for
from tangle_lang.runtime.engine.requests import Ask, Host, Perform, Reply
from tangle_lang.runtime.scenario import Answer
from tangle_lang.semantic.tree import AgentRun

_TEXT_FIELDS = [("text",), ("finalMessage",)]


class Terminal(Protocol):
    """If nobody is at the terminal, each question gets no answer."""

    def choose(self, title: str, detail: str, options: Sequence[str]) -> str | None:
        """Asks for one of the options."""

    def ask_text(self, label: str) -> str: ...

    def confirm(self, question: str) -> bool: ...

    def tell(self, line: str, value: Json = None) -> None:
        """Prints a line, and below it a value in full."""


class TerminalHost(Host):
    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal

    def ask(self, request: Ask) -> Answer:
        config = request.call.input
        choice = self._terminal.choose(config["title"], config.get("prompt", ""), config["options"])
        return Answer(choice, self._terminal.ask_text("Note") or None) if choice else Answer()

    def perform(self, request: Perform) -> Reply:
        """Asks which verdict an agent gives, if a guard or an `if` looks for one."""
        verdicts = dict(_verdicts(request)) if isinstance(request.action, AgentRun) else {}
        title = f"What does the agent `{request.call.id}` say?"
        if not verdicts or not (choice := self._terminal.choose(title, "", list(verdicts))):
            return Reply()
        output = placeholder_for(request.call, request.context)
        return Reply("mock", _merged(output, verdicts[choice]))


def _verdicts(request: Perform) -> Iterator[tuple[str, Json]]:
    """Yields each value that a condition looks for in the agent's output, with its label."""
    call_id = request.call.id
    for reference in request.context.run.program.references():
        if not (reference.comparison and reference.step and reference.step.id == call_id.step):
            continue
        fields = reference.fields
        if call_id.part is not None:  # It is read as `branches[1].output.text`.
            fields = (
                fields[3:] if fields[1:3] in [(call_id.part, "output"), (None, "output")] else ()
            )
        if not fields or fields[0] in ("status", "error"):
            continue
        for value in _wanted(reference.comparison):
            if fields in _TEXT_FIELDS and isinstance(value, str):
                yield value, {"text": value, "finalMessage": value}
            elif fields not in _TEXT_FIELDS and all(isinstance(key, str) for key in fields):
                yield (
                    f"{'.'.join(map(str, fields))} = {compact_json(value)}",
                    _nested(fields, value),
                )


def _wanted(comparison: Comparison) -> list[Json]:
    if comparison.op == "in":
        return list(comparison.value)
    if comparison.op == "truthy":
        return [True]
    return [comparison.value] if comparison.op in ("eq", "neq", "contains", "gte", "lte") else []


def _nested(keys: Sequence[Json], value: Json) -> Json:
    return {keys[0]: _nested(keys[1:], value)} if keys else value


def _merged(base: Json, part: Json) -> Json:
    if not (isinstance(base, dict) and isinstance(part, dict)):
        return part
    return base | {key: _merged(base.get(key), value) for key, value in part.items()}
