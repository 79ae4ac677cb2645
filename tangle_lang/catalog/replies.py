"""The replies of `tangle hub … --json`, and what the catalog keeps of each.

Fields are copied by name, so that no token or account name can reach the file.
"""

import json
import re
from collections.abc import Iterable
from typing import NamedTuple

from tangle_lang.base.redaction import redact
from tangle_lang.base.values import Json
from tangle_lang.base.wording import quote
from tangle_lang.catalog.hub import provider_of
from tangle_lang.catalog.store import (
    POLICIES,
    CatalogError,
    StoredCatalog,
    StoredTool,
    parse_json,
    stored_provider,
)

MOST_ENTRIES = 50_000
NAME = re.compile(r"\w[\w.:/@+-]*")
"""An id or a path. It is safe as a command's argument: no option, blank or shell syntax."""

_RECONNECT = "connect the provider with `tangle hub connect PROVIDER`"
_RENEW = "unset any capability token, so that `tangle` signs in with your API key, and try again"
REMEDIES = {
    "HUB_UNAUTHENTICATED": "set `TANGLE_API_KEY` to a valid API key",
    "HUB_FORBIDDEN": "use an API key of the connection's owner, or ask to join their team",
    "HUB_INVALID_INPUT": "update `tangle`, and check the tool paths in your workflows",
    "HUB_PROVIDER_MISSING": _RECONNECT,
    "HUB_CONNECTION_MISSING": _RECONNECT,
    "HUB_CONNECTION_REVOKED": "connect the provider again with `tangle hub connect PROVIDER`",
    "HUB_TOKEN_EXPIRED": f"the token has expired: {_RENEW}",
    "HUB_TOKEN_REPLAYED": f"the token was already used: {_RENEW}",
    "HUB_TOKEN_REVOKED": f"the token was revoked: {_RENEW}",
    "HUB_TOKEN_ACTION_MISMATCH": f"the token is for another action: {_RENEW}",
    "HUB_POLICY_DENIED": "change the policy with `tangle hub permissions set`",
    "HUB_APPROVAL_REQUIRED": "approve the request with `tangle hub approvals approve`",
    "HUB_EXECUTOR_FAILURE": "try again; `tangle hub tools sources` shows each source's health",
    "HUB_PROVIDER_FAILURE": "try again when the provider has recovered",
    "HUB_NOT_FOUND": "check the spelling of the provider, tool or connection",
    "HUB_NOT_IMPLEMENTED": "save the replies that this Hub does give, and use `catalog import`",
}
OTHER_REMEDY = "`tangle hub status` shows whether you can reach the Hub"

_LISTS = {"connections", "sources", "tools", "policies"}
_SINGLES = {"tool": "tools", "policy": "policies"}
_WITHOUT_FACTS = {"principal", "redirectUrl", "result", "approvals", "approval", "tokens"}


class HubError(Exception):
    """The Hub refused, or could not be asked."""

    def __init__(self, message: str, remedy: str, code: str = "") -> None:
        super().__init__(message)
        self.remedy = remedy
        self.code = code


class HubReply(NamedTuple):
    name: str
    """The file or command that it came from."""
    kind: str | None
    """One of `_LISTS`, or None for a reply that holds nothing for a catalog."""
    entries: list[dict[str, Json]]

    def identifier(self, entry: dict[str, Json], field: str) -> str:
        """Return an entry's field, or raise `CatalogError` if it is not a valid id or path."""
        value = entry.get(field)
        if not isinstance(value, str) or not NAME.fullmatch(value):
            raise CatalogError(f"one of the {self.kind} in {self.name} has no valid `{field}`")
        return value


def parse_reply(text: str, name: str) -> HubReply:
    """Parse a Hub command's JSON reply, raising if it is an error or is not recognised."""
    body = parse_json(text, name)
    if isinstance(body, dict) and body.get("success") is True:  # the SDK's envelope
        body = body.get("data")
    for key, value in body.items() if isinstance(body, dict) else ():
        if key == "error" and isinstance(value, dict):
            raise _refusal(value, name)
        entries = [value] if key in _SINGLES else value if key in _LISTS else None
        if isinstance(entries, list) and len(entries) > MOST_ENTRIES:
            raise CatalogError(f"{name} has more than the limit of {MOST_ENTRIES:,} entries")
        if isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries):
            return HubReply(name, _SINGLES.get(key, key), entries)
    if isinstance(body, dict) and _WITHOUT_FACTS & body.keys():
        return HubReply(name, None, [])
    raise CatalogError(f"{name} holds no connections, sources, tools or policies of the Hub")


def cause_in(error: dict[str, Json]) -> str:
    """Return what went wrong, from any of the three shapes of the CLI's errors."""
    return ": ".join(str(error[key]) for key in ("message", "what", "cause") if error.get(key))


def advice_in(error: dict[str, Json]) -> list[str]:
    """List the remedies that one of the CLI's errors offers."""
    fix = error.get("fix")
    command = fix.get("command") if isinstance(fix, dict) else None
    offered = (error.get("nextStep"), command and f"run `{command}`")
    return [str(each).rstrip(". \n") for each in offered if each]


def _refusal(error: dict[str, Json], name: str) -> HubError:
    """Turn the Hub's error reply into a `HubError` with a remedy."""
    code, said = str(error.get("code", "an error")), " ".join(cause_in(error).split())
    advice = " ".join("; ".join(filter(None, [REMEDIES.get(code), *advice_in(error)])).split())
    message = f"{name}: the Hub answered {quote(code)}" + (f" ({said[:200]})" if said else "")
    return HubError(redact(message), redact(advice)[:600] or OTHER_REMEDY, code)


def record_replies(document: StoredCatalog, replies: Iterable[HubReply]) -> None:
    """Add the replies' facts to the document. Of two on the same thing, the later holds."""
    decisions: dict[str, dict[str, str]] = {}
    for reply in replies:
        if reply.kind == "connections":
            _record_connections(document, reply)
        elif reply.kind == "sources":
            _record_sources(document, reply)
        elif reply.kind == "tools":
            for entry in reply.entries:
                _record_tool(document, reply, entry)
        elif reply.kind == "policies":
            for entry in reply.entries:
                of_path = decisions.setdefault(reply.identifier(entry, "actionPath"), {})
                of_path[reply.identifier(entry, "connectionId")] = _policy(entry.get("decision"))
    for path, by_connection in decisions.items():
        _record_decisions(document, path, by_connection)


def record_not_found(document: StoredCatalog, path: str) -> None:
    """Store that the Hub has no tool at a path."""
    provider = stored_provider(document, provider_of(path))
    provider["tools"].pop(path, None)
    provider["notFound"] = sorted({*provider.get("notFound", ()), path})


def _record_connections(document: StoredCatalog, reply: HubReply) -> None:
    """Replace a catalog document's connections with those in a Hub reply."""
    document["connections"] = {
        reply.identifier(entry, "id"): {
            "provider": reply.identifier(entry, "providerId"),
            "status": reply.identifier(entry, "status"),
        }
        for entry in reply.entries
    }


def _record_sources(document: StoredCatalog, reply: HubReply) -> None:
    """Store how many tools each provider has, by the Hub's sources."""
    counts: dict[str, list[Json]] = {}
    for entry in reply.entries:
        counts.setdefault(reply.identifier(entry, "providerId"), []).append(entry.get("toolCount"))
    for name, of_sources in counts.items():
        provider = stored_provider(document, name)
        provider.pop("toolCount", None)
        if all(type(count) is int for count in of_sources):
            provider["toolCount"] = sum(of_sources)


def _record_tool(document: StoredCatalog, reply: HubReply, entry: dict[str, Json]) -> None:
    """Store a tool from a Hub reply in a catalog document."""
    path = reply.identifier(entry, "path")
    provider = stored_provider(document, provider_of(path))
    # A search gives no schemas, so it leaves alone those that were described before.
    tool: StoredTool = {} if "inputSchema" in entry else provider["tools"].get(path, {})
    tool["policy"] = _policy(entry.get("policyState"))
    if isinstance(description := entry.get("description") or entry.get("title"), str):
        tool["description"] = description
    tool.pop("connection", None)
    if entry.get("connectionRequired") is False:
        tool["connection"] = "not required"
    for field in ("inputSchema", "outputSchema"):
        if entry.get(field) is not None:
            tool[field] = _schema_text(entry[field], reply)
    provider["tools"][path] = tool
    if path in provider.get("notFound", ()):
        provider["notFound"].remove(path)


def _schema_text(schema: Json, reply: HubReply) -> str:
    """Serialise a schema as compact JSON, raising `CatalogError` if it nests too deeply."""
    try:
        return json.dumps(schema, separators=(",", ":"))
    except RecursionError:
        raise CatalogError(f"{reply.name} is nested too deeply") from None


def _record_decisions(document: StoredCatalog, path: str, by_connection: dict[str, str]) -> None:
    """Store a tool's policy, which is known only if all its connections agree.

    A step names a provider, not a connection.
    """
    name, connections = provider_of(path), document.get("connections", {})
    revoked = {id for id, of in connections.items() if of["status"] == "revoked"}
    if by_connection.keys() <= revoked:
        return
    provider = stored_provider(document, name)
    if path not in provider["tools"] and (
        path in provider.get("notFound", ()) or len(provider["tools"]) == provider.get("toolCount")
    ):
        return  # a policy can outlive its tool
    tool = provider["tools"].setdefault(path, {})
    ids = {id for id, of in connections.items() if of["provider"] == name} | by_connection.keys()
    policies = {by_connection.get(id, tool.get("policy", "unknown")) for id in ids - revoked}
    tool["policy"] = policies.pop() if len(policies) == 1 else "unknown"


def _policy(value: Json) -> str:
    """Convert the Hub's policy state to our name for it, or to `unknown`."""
    return POLICIES.get(value, "unknown") if isinstance(value, str) else "unknown"
