"""One difference in meaning between two revisions of a workflow."""

import json
from typing import Literal, NamedTuple, get_args

from tangle_lang.base.values import Json

Topic = Literal[
    "gate",
    "power",
    "outcome",
    "finding",
    "safeguard",
    "reference",
    "snapshot",
    "cost",
    "workflow",
    "trigger",
    "step",
    "edge",
    "guard",
]
"""Changes are shown in this order of topics."""
Kind = Literal["added", "removed", "changed", "renamed", "moved"]

_WORDING = ("name", "description", "prompt", "title", "model", "profile.prompt.systemPrompt")


class Change(NamedTuple):
    topic: Topic
    kind: Kind
    message: str
    """Everything in it that a user wrote is inside a code span."""
    step: str | None = None
    """The step's id in the new revision, or in the old one if it is gone."""
    old: Json = None
    new: Json = None
    shows_values: bool = False
    """Whether the message leaves it to `old` and `new` to say what changed."""
    key: str = ""
    """The key that holds those values, since its name may show them to be credentials."""
    needs_attention: bool = False
    """Whether it widens what a run can do or cost, or is seldom meant."""
    example: Json = None
    """The shortest scenario that shows it."""
    gains_reads: bool = False
    """Whether a step's setting has an expression that it lacked."""
    loses_reads: bool = False
    """Whether it lacks one that it had."""
    is_shift_in_child: bool = False
    """Whether an unchanged index into a child's steps now names another step."""

    @property
    def changes_reads(self) -> bool:
        """Tell whether a step's setting has other expressions than it had."""
        return self.gains_reads or self.loses_reads

    @property
    def is_wording(self) -> bool:
        """Tell whether it only renames or rewords, which changes no run's route."""
        return self.kind == "renamed" or self.key in _WORDING

    def with_risk(self, risk: str | None) -> "Change":
        """Mark the change for attention, and add its consequence to the message, if it has one."""
        if not risk:
            return self
        return self._replace(
            message=f"{self.message} is {self.kind}, so {risk}", needs_attention=True
        )


def value_change(topic: Topic, place: str, step: str | None, old: Json, new: Json) -> Change:
    """Describe a setting by its two values. None stands for a setting that is absent."""
    return Change(topic, kind_of(old, new), place, step, old, new, shows_values=True)


def weakening(message: str, old: Json = None, new: Json = None) -> Change:
    """Describe an edit after which less is checked."""
    kind: Kind = "removed" if old is not None and new is None else "changed"
    return Change("safeguard", kind, message, None, old, new, needs_attention=True)


def by_topic(changes: list[Change]) -> list[Change]:
    """Sort changes by topic."""
    return sorted(changes, key=lambda change: get_args(Topic).index(change.topic))


def code(text: object) -> str:
    """Put text in a code span, which the text itself cannot close."""
    return "`" + (str(text).replace("`", "\u02cb") or '""') + "`"


def value_text(value: Json) -> str:
    """Format a value as JSON text."""
    return json.dumps(value, ensure_ascii=False)


def kind_of(old: object, new: object) -> Kind:
    """Classify a change as added, removed or changed from its old and new values."""
    return "added" if old is None else "removed" if new is None else "changed"
