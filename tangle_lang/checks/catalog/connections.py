"""Providers and connections that the user's catalog lacks."""

from collections.abc import Iterator, Sequence

from tangle_lang.base.source import KeyPath, Span
from tangle_lang.base.wording import near_miss, quote
from tangle_lang.catalog.hub import BUILTIN, Catalog, Connection
from tangle_lang.catalog.providers import PROVIDERS
from tangle_lang.checks.preconditions import grants_connections, has_provider_to_check, when
from tangle_lang.checks.suggestions import Writer, offer, over_value
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.hub_uses import providers_named
from tangle_lang.semantic.source_map import Placed
from tangle_lang.semantic.tree import Decision, WaitEvent

MISSING_CONNECTION = Rule(
    "missing_connection",
    "error",
    "catalog",
    """Your catalog has no active connection for this provider or id. The platform refuses such a
    trigger when the workflow is saved, and such a step fails. It is a warning if a step's
    connection was only unhealthy when the catalog was synced, since it may recover.""",
    needs="catalog",
)
UNHEALTHY_CONNECTION = MISSING_CONNECTION.with_severity("warning").formerly("unhealthy_connection")
SUSPECT_PROVIDER = Rule(
    "suspect_provider",
    "warning",
    "catalog",
    """A provider's name nearly spells a well-known one. With a catalog of your connections,
    `missing_connection` takes this rule's place.""",
    """
    on:
      provider_event: { connection: [-githbu-]{+github+}, event: push }
    """,
    needs="catalog",
)

_WELL_KNOWN = sorted({*BUILTIN.providers(), *PROVIDERS})
_SYNC = "`tangle-lang catalog sync`"
_STATES = {"revoked": "was revoked", "reconnect_required": "must be connected again"}


@when(has_provider_to_check, grants_connections, Decision, WaitEvent)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report each provider or connection that a trigger or step names but cannot use."""
    catalog = analysis.environment.catalog
    pins = dict(_pinned_connections(analysis))
    for path, name in providers_named(analysis):
        pinned = pins.get(path)
        if pinned and pinned.value and "${" not in pinned.value and catalog.connections:
            own = [each for each in catalog.connections if each.provider == name.value]
            write = over_value(pinned.node)
            found = _connection(own, pinned.value, pinned.span, write, name.value)
        else:
            found = provider_finding(catalog, name.value, name.span, over_value(name))
        is_unhealthy = found and found.code == MISSING_CONNECTION.code and found.severity != "error"
        if found and is_unhealthy and path[0] == "on":
            message = f"{found.message}, and a trigger needs an active one"
            found = MISSING_CONNECTION.at(found.span, message, found.help)
        if found:
            yield found


def _pinned_connections(analysis: Analysis) -> Iterator[tuple[KeyPath, Placed | None]]:
    """Yield the connection that each wait names, under the path of its provider."""
    for wait, config in analysis.configs_of(WaitEvent):
        if source := config.get("source"):
            pin = analysis.source_map.place(wait, source.get("connection"), "source", "connection")
            yield (*wait.path, wait.kind, "source", "provider"), pin


def provider_finding(catalog: Catalog, name: str, span: Span, write: Writer) -> Diagnostic | None:
    """Say why a provider or a connection's id cannot be used, if it cannot."""
    if catalog.connections is not None:
        return _connection(catalog.connections, name, span, write)
    if not is_provider(catalog, name) and (meant := near_miss(name, _WELL_KNOWN)):
        finding = SUSPECT_PROVIDER.at(span, f"we know no provider {quote(name)}")
        return offer(finding, meant, (), write)
    return None


def is_provider(catalog: Catalog, name: str) -> bool:
    """Tell whether a name is a well-known provider, or one in the catalog."""
    return name in _WELL_KNOWN or name in catalog.providers()


def _connection(
    connections: Sequence[Connection], name: str, span: Span, write: Writer, provider: str = ""
) -> Diagnostic | None:
    """Report a provider or connection id that has no active connection.

    `provider` is given when the name is an id that must be one of that provider's.
    """
    found = [each for each in connections if name in (each.provider, each.id)]
    statuses = {each.status for each in found}
    if "active" in statuses:
        return None
    if not found:
        names = [known for each in connections for known in (each.provider, each.id)]
        meant = None if name in _WELL_KNOWN else near_miss(name, names)
        message = (
            f"your catalog has no {provider + ' ' if provider else ''}connection {quote(name)}"
        )
        provider = provider or ("PROVIDER" if name.startswith("hubconn_") else name.split(":")[0])
        return offer(MISSING_CONNECTION.at(span, message, _connect(provider)), meant, (), write)
    if "unhealthy" in statuses:
        message = f"the connection {quote(name)} was unhealthy at the last sync"
        return UNHEALTHY_CONNECTION.at(span, message, f"if it has recovered, run {_SYNC}")
    status = min(statuses)
    message = f"the connection {quote(name)} {_STATES.get(status, f'is {quote(status)}')}"
    return MISSING_CONNECTION.at(span, message, _connect(found[0].provider))


def _connect(provider: str) -> str:
    """Return the advice on how to connect a provider."""
    return f"run {quote(f'tangle hub connect {provider}')}, then {_SYNC}"
