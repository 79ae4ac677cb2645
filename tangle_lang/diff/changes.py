"""One difference in meaning between two revisions."""

import json
from typing import Literal, NamedTuple

from tangle_lang.base.values import Json

Topic = Literal[
    "power", "reference", "snapshot", "cost", "workflow", "trigger", "step", "edge", "guard"
]
"""In the order in which they are shown."""
Kind = Literal["added", "removed", "changed", "renamed", "moved"]


class Change(NamedTuple):
    topic: Topic
    kind: Kind
    message: str
    """Everything that a user wrote is inside a `code`."""
    step: str | None = None
    """By its new id, if it has one."""
    old: Json = None
    new: Json = None
    shows_values: bool = False
    """Whether the message leaves it to `old` and `new` to say what changed."""
    key: str = ""
    """The key that holds those values, since its name may show them to be credentials."""

    @property
    def needs_attention(self) -> bool:
        """Whether it widens what a run can do or cost, or is seldom meant."""
        if self.topic == "cost":
            return any(self.new[key] > self.old[key] for key in self.new)
        is_new_power = self.topic == "power" and self.kind == "added"
        return is_new_power or self.topic in ("reference", "snapshot")


def code(text: object) -> str:
    """In backticks, which the text itself cannot close."""
    return "`" + (str(text).replace("`", "\u02cb") or '""') + "`"


def value_text(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


def kind_of(old: object, new: object) -> Kind:
    return "added" if old is None else "removed" if new is None else "changed"
