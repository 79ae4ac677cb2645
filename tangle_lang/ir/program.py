"""The IR's records. They hold no positions, so reformatting a workflow leaves them equal."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tangle_lang.base.source import KeyPath
from tangle_lang.base.values import Json
from tangle_lang.expressions.conditions import Condition
from tangle_lang.expressions.tree import Call, Path


class TriggerRow(NamedTuple):
    """One subscription. A trigger with several sub-actions has one row for each."""

    entry: int
    """The position in `on` that it comes from."""
    kind: str
    enabled: bool
    provider: str | None = None
    event: str | None = None
    action: str | None = None
    repo: str | None = None
    when: Condition | None = None
    scope: Json = None
    cron: str | None = None
    timezone: str | None = None
    until: str | None = None


class Template(NamedTuple):
    at: KeyPath
    """The string in the action's config that this is the parsed form of."""
    parts: tuple[str | Path | Call, ...]


class Retry(NamedTuple):
    max_attempts: int
    backoff: str
    delay_ms: int


@dataclass(frozen=True)
class Action:
    kind: str
    config: dict[str, Json]
    """As written, with defaults filled in, and without the actions in `children`."""
    templates: tuple[Template, ...]
    condition: Condition | None
    """Its `if`."""
    retry: Retry | None
    on_error: "Literal['fail', 'continue'] | Action"
    children: "tuple[Action, ...]"
    """The branches of a `parallel`, or the one action of a `foreach`."""

    def walk(self) -> "Iterator[Action]":
        """This action and all those nested in it, fallbacks included."""
        yield self
        for child in self.children:
            yield from child.walk()
        if isinstance(self.on_error, Action):
            yield self.on_error


class Need(NamedTuple):
    id: str
    when: Condition | None
    back: bool
    """Whether it restarts a loop, and so takes no part in the join."""
    implicit: bool
    """Whether it stands for an omitted `needs`."""


class Step(NamedTuple):
    id: str
    join: str
    needs: tuple[Need, ...]
    action: Action


class Program(NamedTuple):
    name: str
    description: str | None
    enabled: bool
    max_node_visits: int
    triggers: tuple[TriggerRow, ...]
    steps: tuple[Step, ...]
