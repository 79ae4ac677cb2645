"""Which questions to put to the Hub, so that the catalog covers a project's workflows."""

from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tangle_lang.base.wording import quote
from tangle_lang.catalog.hub import provider_of
from tangle_lang.catalog.replies import NAME, HubError, HubReply, record_not_found, record_replies
from tangle_lang.catalog.store import CatalogError, StoredCatalog

Ask = Callable[[list[str]], HubReply]
"""Runs `tangle hub` with these arguments."""

_AT_ONCE = 4


def sync(
    document: StoredCatalog, ask: Ask, providers: Collection[str], paths: Collection[str]
) -> list[str]:
    """Bring the document up to date for these providers and tools. It keeps its other tools.

    Returns those of the tools that the Hub does not know. On an error the document is left half
    done, and must not be saved.
    """
    connections = _expect("connections", ask(["connections"]))
    sources = _expect("sources", ask(["tools", "sources"]))
    used = {*providers, *map(provider_of, paths)}
    offered = [
        entry for entry in sources.entries if sources.identifier(entry, "providerId") in used
    ]
    record_replies(document, [connections, sources._replace(entries=offered)])
    names = sorted({entry["providerId"] for entry in offered})
    wanted = sorted(path for path in paths if provider_of(path) in names and NAME.fullmatch(path))

    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        searches = list(pool.map(partial(_search, ask), names))
        described = list(pool.map(partial(_describe, ask), wanted))
        policies = list(pool.map(partial(_policies, ask), _live_connections(document, names)))
    finally:
        pool.shutdown(wait=False)  # an error or an interrupt need not wait for the other calls

    for name, search in zip(names, searches, strict=True):
        _forget_what_is_gone(document, name, search)
    record_replies(document, [*searches, *filter(None, described)])
    not_found = [path for path, reply in zip(wanted, described, strict=True) if reply is None]
    for path in not_found:
        record_not_found(document, path)
    record_replies(document, policies)
    return sorted({*paths} - {*wanted} | {*not_found})


def _search(ask: Ask, provider: str) -> HubReply:
    """Ask the Hub for a provider's tools."""
    # The CLI has no command that lists tools, but every path holds its provider's name.
    return _expect("tools", ask(["tools", "search", provider, "--provider", provider]))


def _describe(ask: Ask, path: str) -> HubReply | None:
    """Ask the Hub to describe a tool, or return None if it has no such tool.

    That is a workflow's fault, for `validate` to show.
    """
    try:
        return _expect("tools", ask(["tools", "describe", path]))
    except HubError as error:
        if error.code == "HUB_NOT_FOUND":
            return None
        raise


def _policies(ask: Ask, connection: str) -> HubReply:
    """Ask the Hub for a connection's permission policies."""
    return _expect("policies", ask(["permissions", "list", "--connection", connection]))


def _live_connections(document: StoredCatalog, providers: Collection[str]) -> Iterator[str]:
    """Yield the ids of the providers' connections that are not revoked."""
    for id, connection in document["connections"].items():
        if connection["provider"] in providers and connection["status"] != "revoked":
            yield id


def _forget_what_is_gone(document: StoredCatalog, name: str, search: HubReply) -> None:
    """Drop a provider's tools that a complete search no longer lists, and its `notFound` paths."""
    provider = document["providers"][name]
    provider.pop("notFound", None)
    listed = {search.identifier(entry, "path") for entry in search.entries}
    if len(listed) == provider.get("toolCount"):
        provider["tools"] = {path: of for path, of in provider["tools"].items() if path in listed}


def _expect(kind: str, reply: HubReply) -> HubReply:
    """Return the reply, or raise `CatalogError` if it is of another kind."""
    if reply.kind != kind:
        raise CatalogError(f"{reply.name} has no {quote(kind)}")
    return reply
