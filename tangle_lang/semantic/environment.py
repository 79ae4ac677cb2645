"""Everything outside a file that bears on its meaning."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from tangle_lang.base.source import Source
from tangle_lang.base.types import OPEN_OBJECT, STRING, LazyFields, Type, record
from tangle_lang.catalog import github
from tangle_lang.catalog.hub import BUILTIN, Catalog, Tool
from tangle_lang.diagnostics.findings import Severity

if TYPE_CHECKING:
    from tangle_lang.catalog.conduct import Declaration

WEBHOOK = "webhook"
"""This takes the place of a provider in `Environment.payloads`."""
MANUAL = "manual"
"""So does this, for the inputs of a run that is started by hand."""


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
    distrusts_hook: bool = False
    """Whether the project says `trusted = false` of those who hold the webhook's token."""
    effects: "Sequence[Declaration]" = ()
    """What the project says of tools, URLs and workflows that we cannot judge."""
    relatives: Relatives | None = None
    """The workflows that run this one and that it runs, if the project names any."""
    severities: Mapping[str, Severity | Literal["off"]] = {}

    def payload_type(self, provider: str, event: str | None, actions: Sequence[str] = ()) -> Type:
        """Return the type of a provider's event, or of the body of a `WEBHOOK`."""
        keys = [(provider, event), (provider, None)]
        own = next((self.payloads[key] for key in keys if key in self.payloads), None)
        known = _described(provider, event, tuple(actions)) if event else None
        if not own:
            return known or OPEN_OBJECT
        return _own_payload(own, known or OPEN_OBJECT, any(key in self.trusted for key in keys))

    @property
    def manual_inputs(self) -> Type | None:
        """Return the type of `trigger` in a manual run, if the project declares such runs."""
        declared = self.payloads.get((MANUAL, None))
        return declared and _manual_inputs(declared)

    def tool(self, path: str) -> Tool | None:
        """Look a tool up in the user's catalog, and then in the built-in one."""
        return self.catalog.tool(path) or BUILTIN.tool(path)


@lru_cache(maxsize=256)
def _manual_inputs(declared: Type) -> Type:
    """Return the type of declared manual inputs, which arrive as text and are never sure."""
    if not declared.fields:
        return OPEN_OBJECT
    return _with_text_leaves(declared).with_sure(OPEN_OBJECT, declared.origin)


def _with_text_leaves(found: Type) -> Type:
    """Return a type with every value that is not an object made a string."""
    if "object" not in found.kinds:
        return found if found.kinds == {"string"} else STRING.documented(found.doc)
    fields = LazyFields(found.fields, lambda name: _with_text_leaves(found.fields[name]))
    return record(fields, found.coverage).documented(found.doc)


def _described(provider: str, event: str, actions: tuple[str, ...]) -> Type | None:
    """Return the type of a payload that its provider describes."""
    if provider not in ("slack", "stripe"):
        return github.payload_type(event, actions) if provider == "github" else None
    from tangle_lang.catalog.provider_payloads import payload_type

    return payload_type(provider, event)


@lru_cache(maxsize=256)
def _own_payload(own: Type, known: Type, is_trusted: bool) -> Type:
    """Return the user's type for a payload, which is sure only if its sender is trusted."""
    if not is_trusted or own is OPEN_OBJECT:
        return own.with_sure(known)
    return own.with_sure(lambda: known if own.sure is OPEN_OBJECT else own)
