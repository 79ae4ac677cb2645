"""The catalog file.

Schemas are most of a large catalog, and a workflow needs a few of them. So each is stored as a
string of JSON, and parsed when its tool is first asked for.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Literal, NotRequired, TypedDict, get_args

from tangle_lang.catalog.hub import Catalog, Connection, Policy, Provider, Tool, provider_of
from tangle_lang.source import BOM
from tangle_lang.values import Json, utf8_length
from tangle_lang.wording import quote

VERSION = 1
MAX_CATALOG_BYTES = 16 * 1024 * 1024

POLICIES: dict[str, Policy] = {policy: policy for policy in get_args(Policy)}
_REBUILD = "restore it, or delete it and run `tangle-lang catalog sync`"


class CatalogError(Exception):
    """A catalog, or a reply that should go into one, cannot be used. The message says why."""


class StoredTool(TypedDict, total=False):
    description: str
    policy: str
    inputSchema: str
    outputSchema: str
    connection: Literal["not required"]


class StoredProvider(TypedDict):
    tools: dict[str, StoredTool]
    toolCount: NotRequired[int]
    notFound: NotRequired[list[str]]


class StoredConnection(TypedDict):
    provider: str
    status: str


class Document(TypedDict):
    catalogVersion: int
    connections: NotRequired[dict[str, StoredConnection]]
    providers: dict[str, StoredProvider]


def empty_document() -> Document:
    return {"catalogVersion": VERSION, "providers": {}}


def render_document(document: Document) -> str:
    """The same facts always give the same text, so that a diff shows only what has changed."""
    text = json.dumps(document, indent=2, sort_keys=True) + "\n"
    _check_size(text, "the catalog")
    return text


def parse_catalog(text: str) -> Catalog:
    return catalog_of(parse_document(text))


def parse_document(text: str) -> Document:
    try:
        document = parse_json(text, "the catalog")
    except CatalogError as error:
        raise CatalogError(f"{error}; {_REBUILD}") from None
    version = document.get("catalogVersion") if isinstance(document, dict) else None
    if type(version) is not int:
        raise CatalogError(
            "the catalog has no `catalogVersion`; make it with `tangle-lang catalog sync`, or "
            "from saved replies with `tangle-lang catalog import`"
        )
    if version != VERSION:
        remedy = "upgrade tangle-lang" if version > VERSION else _REBUILD
        raise CatalogError(
            f"the catalog has version {version}, and this tangle-lang reads {VERSION}; {remedy}"
        )
    if damaged := next(_damaged_parts(document), None):
        raise CatalogError(f"the catalog is damaged at {quote(damaged)}; {_REBUILD}")
    checked: Document = document
    return checked


def parse_json(text: str, name: str) -> Json:
    _check_size(text, name)
    try:
        return json.loads(text.removeprefix(BOM))
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise CatalogError(f"{name} is not valid JSON (see {place})") from None
    except ValueError:
        raise CatalogError(f"{name} holds a number that is too long") from None
    except RecursionError:
        raise CatalogError(f"{name} is nested too deeply") from None


def catalog_of(document: Document) -> Catalog:
    providers = {
        name: Provider(_Tools(of["tools"]), of.get("toolCount"), of.get("notFound", ()))
        for name, of in document["providers"].items()
    }
    if "connections" not in document:
        return Catalog(providers)
    stored = document["connections"].items()
    return Catalog(providers, [Connection(id, of["provider"], of["status"]) for id, of in stored])


class _Tools(Mapping[str, Tool]):
    def __init__(self, stored: dict[str, StoredTool]) -> None:
        self._stored = stored
        self._built: dict[str, Tool] = {}

    def __getitem__(self, path: str) -> Tool:
        if path not in self._built:
            stored = self._stored[path]
            self._built[path] = Tool(
                path,
                provider_of(path),
                stored.get("description", ""),
                POLICIES.get(stored.get("policy", ""), "unknown"),
                _schema(stored.get("inputSchema", "null")),
                _schema(stored.get("outputSchema", "null")),
                needs_connection="connection" not in stored,
            )
        return self._built[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self._stored)

    def __len__(self) -> int:
        return len(self._stored)


def _schema(text: str) -> Json | None:
    """Like any malformed schema, one that is not JSON proves nothing."""
    try:
        return parse_json(text, "a schema")
    except CatalogError:
        return None


def _check_size(text: str, name: str) -> None:
    if utf8_length(text) > MAX_CATALOG_BYTES:
        raise CatalogError(f"{name} is larger than the limit of {MAX_CATALOG_BYTES >> 20} MiB")


def _damaged_parts(document: dict[str, Json]) -> Iterator[str]:
    connections, providers = document.get("connections", {}), document.get("providers")
    if not isinstance(connections, dict) or not all(map(_is_connection, connections.values())):
        yield "connections"
    if not isinstance(providers, dict):
        yield "providers"
        return
    yield from (f"providers.{name}" for name in providers if not _is_provider(providers[name]))


def _is_connection(stored: Json) -> bool:
    return isinstance(stored, dict) and all(
        isinstance(stored.get(name), str) for name in ("provider", "status")
    )


def _is_provider(stored: Json) -> bool:
    if not isinstance(stored, dict):
        return False
    tools, not_found = stored.get("tools"), stored.get("notFound", [])
    return (
        isinstance(stored.get("toolCount", 0), int)
        and isinstance(not_found, list)
        and isinstance(tools, dict)
        and {type(tool) for tool in tools.values()} <= {dict}
        and {type(text) for tool in tools.values() for text in tool.values()} <= {str}
        and {type(path) for path in not_found} <= {str}
    )
