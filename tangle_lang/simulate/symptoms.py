"""What an oracle sees in a trial."""

from collections.abc import Hashable
from typing import NamedTuple

from tangle_lang.base.source import KeyPath
from tangle_lang.base.values import Json
from tangle_lang.diagnostics.findings import Rule
from tangle_lang.semantic.tree import Action


class Symptom(NamedTuple):
    rule: Rule
    action: Action | None
    """None for the workflow's `maxNodeVisits`."""
    at: int | KeyPath
    """A line of the action's script, or keys of its config."""
    message: str
    help: str
    is_guessed: bool = False
    """Whether it may come from data that we only guessed."""
    is_handled: bool = False
    """Whether the run went on, as the workflow allows for the step's failure."""

    @property
    def place(self) -> Hashable:
        """Return the rule, action and position that identify the symptom across trials."""
        return self.rule.code, self.action, self.at


class Fault(NamedTuple):
    """A symptom that is blamed on the workflow, with a scenario that shows it."""

    symptom: Symptom
    scenario: Json
