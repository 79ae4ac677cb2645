"""The catalog file.

A workflow needs a few tools of a catalog that may hold thousands, so we parse little of it. If its
checksum shows that the file is as we wrote it, a provider is found by its indentation and parsed
when it is first asked for. A file that was reformatted or edited is parsed and checked whole. That
is still quick, because each schema is stored as a string of JSON, which is parsed only on demand.
"""

import json
import re
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache
from typing import Literal, NotRequired, TypedDict, TypeVar, get_args

from tangle_lang.base.source import BOM
from tangle_lang.base.values import Json, utf8_length
from tangle_lang.base.wording import quote
from tangle_lang.catalog.hub import Catalog, Connection, Policy, Provider, Tool, provider_of

VERSION = 1
MAX_CATALOG_BYTES = 16 * 1024 * 1024

POLICIES: dict[str, Policy] = {policy: policy for policy in get_args(Policy)}
_REBUILD = "restore it, or delete it and run `tangle-lang catalog sync`"
_MOST_CONTAINERS = 1_000_000
"""A real catalog of the largest size has a quarter of this. Many more take seconds to parse."""

_HEAD = f'{{\n  "catalogVersion": {VERSION},\n  "checksum": "'
_CONNECTIONS, _PROVIDERS = '\n  "connections": ', '\n  "providers": '
_PROVIDER = re.compile(r'\n    (".*"): ')

_T = TypeVar("_T")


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
    outputs: NotRequired[dict[str, str]]


class StoredConnection(TypedDict):
    provider: str
    status: str


class StoredCatalog(TypedDict):
    connections: NotRequired[dict[str, StoredConnection]]
    providers: dict[str, StoredProvider]


def empty_document() -> StoredCatalog:
    """Return a catalog document with no providers."""
    return {"providers": {}}


def stored_provider(document: StoredCatalog, name: str) -> StoredProvider:
    """Return a provider's entry, and add it first if the document has none."""
    return document["providers"].setdefault(name, {"tools": {}})


def render_document(document: StoredCatalog) -> str:
    """Return the text of the catalog file, with its checksum.

    The same facts always give the same text, so that a diff shows only what has changed.
    """
    body = '",' + json.dumps(document, indent=2, sort_keys=True).removeprefix("{") + "\n"
    text = _HEAD + _checksum(body) + body
    _check_size(text, "the catalog")
    return text


def parse_catalog(text: str) -> Catalog:
    """Parse the text of a catalog file, lazily if it is as we wrote it."""
    if not _is_as_written(text):
        return catalog_of(parse_document(text))
    decode = json.JSONDecoder().raw_decode
    providers_at = text.index(_PROVIDERS)
    starts = {json.loads(found[1]): found.end() for found in _PROVIDER.finditer(text, providers_at)}
    providers = _LazyMapping(starts, lambda name: _provider(decode(text, starts[name])[0]))
    connections_at = text.find(_CONNECTIONS, 0, providers_at)
    if connections_at < 0:
        return Catalog(providers)
    return Catalog(providers, _connections(decode(text, connections_at + len(_CONNECTIONS))[0]))


def parse_document(text: str) -> StoredCatalog:
    """Parse and check a whole catalog file. Raises `CatalogError`."""
    try:
        document = parse_json(text, "the catalog")
    except CatalogError as error:
        raise CatalogError(f"{error}; {_REBUILD}") from None
    version = document.get("catalogVersion") if isinstance(document, dict) else None
    if type(version) is not int:
        raise CatalogError(
            "the catalog has no valid `catalogVersion`; make it with `tangle-lang catalog sync`, "
            "or from saved replies with `tangle-lang catalog import`"
        )
    if version != VERSION:
        remedy = "upgrade tangle-lang" if version > VERSION else _REBUILD
        raise CatalogError(
            f"the catalog has version {version}, and this tangle-lang reads {VERSION}; {remedy}"
        )
    if damaged := next(_damaged_parts(document), None):
        raise CatalogError(f"the catalog is damaged at {quote(damaged)}; {_REBUILD}")
    checked: StoredCatalog = {"providers": document["providers"]}
    if "connections" in document:
        checked["connections"] = document["connections"]
    return checked


def parse_json(text: str, name: str) -> Json:
    """Parse JSON within the limits on size.

    Raises `CatalogError`, which names the text by `name`.
    """
    _check_size(text, name)
    if len(text) > 3 * _MOST_CONTAINERS and text.count("[") + text.count("{") > _MOST_CONTAINERS:
        raise CatalogError(f"{name} holds more than {_MOST_CONTAINERS:,} lists and objects")
    try:
        return json.loads(text.removeprefix(BOM))
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise CatalogError(f"{name} is not valid JSON (see {place})") from None
    except ValueError:
        raise CatalogError(f"{name} holds a number that is too long") from None
    except RecursionError:
        raise CatalogError(f"{name} is nested too deeply") from None


def catalog_of(document: StoredCatalog) -> Catalog:
    """Build a catalog from its stored document, loading providers lazily."""
    stored = document["providers"]
    connections = _connections(document["connections"]) if "connections" in document else None
    return Catalog(_LazyMapping(stored, lambda name: _provider(stored[name])), connections)


class _LazyMapping(Mapping[str, _T]):
    """A mapping that builds each value on first use."""

    def __init__(self, names: Collection[str], build: Callable[[str], _T]) -> None:
        self._names = names
        self._build = cache(build)

    def __getitem__(self, name: str) -> _T:
        return self._build(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def _checksum(body: str) -> str:
    """Return the text's CRC-32 as eight hex digits."""
    return f"{zlib.crc32(body.encode(errors='replace')):08x}"


def _is_as_written(text: str) -> bool:
    """Tell whether the checksum shows that the file is as we wrote it."""
    body_at = len(_HEAD) + len(_checksum(""))
    return text.startswith(_HEAD) and text.startswith(_checksum(text[body_at:]), len(_HEAD))


def _connections(stored: dict[str, StoredConnection]) -> list[Connection]:
    """Convert stored connections to `Connection` records."""
    return [Connection(id, of["provider"], of["status"]) for id, of in stored.items()]


def _provider(stored: StoredProvider) -> Provider:
    """Build a `Provider` from its stored form."""
    tools = _LazyMapping(stored["tools"], lambda path: _tool(path, stored["tools"][path]))
    shapes = stored.get("outputs", {})
    outputs = _LazyMapping(shapes, lambda path: parse_stored(shapes[path]))
    return Provider(tools, stored.get("toolCount"), stored.get("notFound", ()), outputs)


def _tool(path: str, stored: StoredTool) -> Tool:
    """Build a `Tool` from its stored form."""
    return Tool(
        path,
        provider_of(path),
        stored.get("description", ""),
        POLICIES.get(stored.get("policy", ""), "unknown"),
        parse_stored(stored.get("inputSchema", "null")),
        parse_stored(stored.get("outputSchema", "null")),
        needs_connection="connection" not in stored,
    )


def parse_stored(text: str) -> Json | None:
    """Parse a stored schema or shape, or return None if it is not JSON."""
    try:
        return parse_json(text, "a schema")
    except CatalogError:
        return None


def _check_size(text: str, name: str) -> None:
    """Raise `CatalogError` if a text is larger than the catalog's size limit."""
    if utf8_length(text) > MAX_CATALOG_BYTES:
        raise CatalogError(f"{name} is larger than the limit of {MAX_CATALOG_BYTES >> 20} MiB")


def _damaged_parts(document: dict[str, Json]) -> Iterator[str]:
    """Yield the path of each part of a catalog that is malformed."""
    connections, providers = document.get("connections", {}), document.get("providers")
    if not isinstance(connections, dict) or not all(map(_is_connection, connections.values())):
        yield "connections"
    if not isinstance(providers, dict):
        yield "providers"
        return
    yield from (f"providers.{name}" for name in providers if not _is_provider(providers[name]))


def _is_connection(stored: Json) -> bool:
    """Tell whether stored data is a connection, with a provider and a status."""
    return isinstance(stored, dict) and all(
        isinstance(stored.get(name), str) for name in ("provider", "status")
    )


def _is_provider(stored: Json) -> bool:
    """Tell whether stored data has the structure of a catalog's provider."""
    if not isinstance(stored, dict):
        return False
    tools, not_found = stored.get("tools"), stored.get("notFound", [])
    outputs = stored.get("outputs", {})
    return (
        isinstance(stored.get("toolCount", 0), int)
        and isinstance(not_found, list)
        and isinstance(tools, dict)
        and {type(tool) for tool in tools.values()} <= {dict}
        and {type(text) for tool in tools.values() for text in tool.values()} <= {str}
        and isinstance(outputs, dict)
        and {type(text) for text in (*not_found, *outputs.values())} <= {str}
    )
