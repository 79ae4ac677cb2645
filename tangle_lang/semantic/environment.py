"""Everything outside a file that bears on its meaning."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Literal, NamedTuple, Protocol

from tangle_lang.base.source import Source
from tangle_lang.base.types import OPEN_OBJECT, Type
from tangle_lang.catalog import github
from tangle_lang.catalog.hub import BUILTIN, Catalog, Tool
from tangle_lang.diagnostics.findings import Severity

WEBHOOK = "webhook"
"""This takes the place of a provider in `Environment.payloads`."""


class Relative(NamedTuple):
    """Another workflow, with the settings of its own project."""

    source: Source
    environment: "Environment"


class Relatives(Protocol):
    """Finds the workflows around one workflow, through `[workflows]` in the configuration."""

    def ids(self) -> Collection[str]:
        """Return the platform's ids for this workflow itself. Most workflows have none."""

    def child(self, workflow_id: str) -> Relative | None:
        """Return the workflow that an id names, unless it names none that can be read."""

    def parents(self) -> Sequence[Relative]:
        """Return the workflows whose text mentions one of `ids`. They need not really run it."""


class Environment(NamedTuple):
    now: datetime | None = None
    """None leaves out the checks that need a clock."""
    rejudge_guards: bool = True
    """Whether an edge's guard is judged afresh each round, or stays dead once it was false."""
    catalog: Catalog = BUILTIN
    payloads: Mapping[tuple[str, str | None], Type] = {}
    """The user's own types by provider and event. An event of None serves all the others."""
    outputs: Mapping[str, Type] = {}
    """The user's own types for the outputs of tools, by tool path."""
    trusted: Collection[tuple[str, str | None]] = ()
    """The keys of `payloads` whose sender is the user's own, so that they hold no outside text."""
    relatives: Relatives | None = None
    """The workflows that run this one and that it runs, if the project names any."""
    severities: Mapping[str, Severity | Literal["off"]] = {}

    def payload_type(self, provider: str, event: str | None, actions: Sequence[str] = ()) -> Type:
        """Return the type of a provider's event, or of the body of a `WEBHOOK`."""
        payload = self.payloads.get((provider, event)) or self.payloads.get((provider, None))
        if not payload and provider == "github" and event:
            payload = github.payload_type(event, tuple(actions))
        return payload or OPEN_OBJECT

    def tool(self, path: str) -> Tool | None:
        return self.catalog.tool(path) or BUILTIN.tool(path)
