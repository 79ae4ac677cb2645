"""Everything outside a file that bears on its meaning."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from tangle_lang.base.types import OPEN_OBJECT, Type
from tangle_lang.catalog import github
from tangle_lang.catalog.hub import BUILTIN, Catalog, Tool
from tangle_lang.diagnostics.findings import Severity

WEBHOOK = "webhook"
"""Takes the place of a provider in `Environment.payloads`."""


class Environment(NamedTuple):
    now: datetime | None = None
    """None leaves out the checks that need a clock."""
    rejudge_guards: bool = False
    """Whether an edge's guard is judged afresh each round, or stays dead once it was false."""
    catalog: Catalog = BUILTIN
    payloads: Mapping[tuple[str, str | None], Type] = {}
    """The user's own types by provider and event. An event of None serves all the others."""
    severities: Mapping[str, Severity | Literal["off"]] = {}

    def payload_type(self, provider: str, event: str | None, actions: Sequence[str] = ()) -> Type:
        """Of a provider's event, or of the body of a `WEBHOOK`."""
        payload = self.payloads.get((provider, event)) or self.payloads.get((provider, None))
        if not payload and provider == "github" and event:
            payload = github.payload_type(event, tuple(actions))
        return payload or OPEN_OBJECT

    def tool(self, path: str) -> Tool | None:
        return self.catalog.tool(path) or BUILTIN.tool(path)
