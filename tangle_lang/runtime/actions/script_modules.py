"""The implementation of a script's `fetch` and its bundled state, artifacts and Hub modules."""

import base64
import re
from contextlib import suppress
from urllib.parse import urlsplit

from tangle_lang.base.values import Json, compact_json
from tangle_lang.base.wording import quote
from tangle_lang.catalog.hub import Tool, provider_of
from tangle_lang.runtime import placeholders
from tangle_lang.runtime.actions import egress, hub
from tangle_lang.runtime.engine.context import ActionContext
from tangle_lang.runtime.engine.requests import Fetch, Invoke, Process, Reply, UseState
from tangle_lang.runtime.results import Call, Failure
from tangle_lang.runtime.sandbox.jobs import ModuleCall
from tangle_lang.scripts import node22
from tangle_lang.scripts.grants import grants_for

_MOST_SEARCH_RESULTS = 20
_MOST_RECORDED_CALLS = 1000
_MOST_REFUSED_HOSTS = 20


class Modules:
    """The modules that serve one call of a script. What lies outside the run goes to the host."""

    def __init__(self, call: Call, context: ActionContext) -> None:
        self._call = call
        self._context = context
        self._catalog = context.run.options.catalog
        self._artifacts = context.run.artifacts
        self._refused_hosts: set[str] = set()

    def answer(self, asked: ModuleCall) -> Process[Reply]:
        """Serve a script's call to a platform module, and return the result or error."""
        try:
            match asked.name, *asked.arguments:
                case name, key, *rest if name.startswith("state."):
                    operation = name.removeprefix("state.")
                    reply: Reply = yield UseState(
                        operation, _key(key), rest, self._context, asked.line
                    )
                    return reply
                case "hub.invoke", str(path), given:
                    return (yield from self._invoke(path, given, asked.line))
                case "fetch", str(method), str(url), dict(headers), str() | None as body:
                    request = Fetch(method, url, headers, body, self._context, asked.line)
                    return (yield from self._fetch(request))
            return Reply(output=self._answer_locally(asked))
        except Failure as failure:
            return Reply(error=failure)

    def _answer_locally(self, asked: ModuleCall) -> Json:
        """Serve a script's call that needs no host: artifacts, or Hub describe and search."""
        with suppress(ValueError):  # It is not base64.
            match asked.name, *asked.arguments:
                case "artifacts.emit", str(name), str(content), str(content_type):
                    return self._emit(name, content, content_type)
                case "artifacts.read", reference:
                    return base64.b64encode(self._artifacts.read(reference)).decode()
                case "hub.describe", str(path):
                    return self._describe(path)
                case "hub.search", str(query), str() | None as provider:
                    return self._search(query, provider)
        raise Failure("INVALID_ARGUMENT", f"`{asked.name}` cannot take these arguments")

    def _record(self, kind: str, record: Json) -> None:
        """Append a record to the call's details, up to a limit."""
        if len(recorded := self._call.details.setdefault(kind, [])) < _MOST_RECORDED_CALLS:
            recorded.append(record)

    def _emit(self, name: str, content: str, content_type: str) -> Json:
        """Store a script's base64 artifact, and return a reference to it."""
        reference = self._artifacts.emit(name, base64.b64decode(content), content_type)
        self._call.details.setdefault("artifacts", []).append(reference)
        return reference

    def _invoke(self, path: str, given: Json, line: int | None) -> Process[Reply]:
        """Call a Hub tool for a script, recording the call, and return the reply."""
        record = {"path": path, "input": given}
        self._record("hub", record)
        connection = self._granted_connection(provider_of(path))
        hub.admit(path, given, self._catalog)
        reply: Reply = yield Invoke(path, given, self._context, connection=connection, line=line)
        record |= reply.marks
        if reply.error and reply.error.code == "STEP_FAILED":  # It is a mock that gives no code.
            return reply._replace(error=hub.refusal("HUB_PROVIDER_FAILURE", reply.error.message))
        result = reply.output
        if reply.origin is None:
            self._call.lacks_a_reply = True
            result = placeholders.tool_result(path, path, self._catalog)
        return reply._replace(output={"result": result})

    def _fetch(self, request: Fetch) -> Process[Reply]:
        """Return the response, or no output if the request may really go out."""
        hostname, with_port = _host_of(request.url)
        declared = self._call.input.get("egress", {}).get("allowDomains", [])
        is_declared = hostname in declared or with_port in declared
        if not is_declared and not node22.may_be_default_host(hostname):
            return self._forbid(hostname)
        body = {} if request.body is None else {"body": request.body}
        self._record("fetch", {"method": request.method, "url": request.url, **body})
        reply: Reply = yield request
        if reply.error:
            return Reply(output={"error": reply.error.message}, takes=reply.takes)
        if reply.origin:
            return reply._replace(output=_response(reply.output))
        if is_declared and self._context.run.options.allow_egress:
            return reply._replace(error=egress.fetch_refusal(request))
        return reply._replace(error=_closed(hostname, is_declared))

    def _forbid(self, hostname: str) -> Reply:
        """Return the 403 that the platform's proxy gives for a host that is not allowed."""
        if hostname not in self._refused_hosts and len(self._refused_hosts) < _MOST_REFUSED_HOSTS:
            self._refused_hosts.add(hostname)
            why = f"`egress.allowDomains` does not list {quote(hostname)}"
            self._context.note(f"`fetch` got 403, because {why}")
        body = f"{hostname} is not in `egress.allowDomains`"
        return Reply(output={"status": 403, "statusText": "Forbidden", "body": body})

    def _granted_connection(self, provider: str) -> str | None:
        """Return the id that the step's grant pins, if any. Raises `Failure` with no grant."""
        grants = grants_for(provider, self._call.input.get("connections", []), self._catalog)
        if not grants:
            raise hub.refusal("HUB_FORBIDDEN", f"`connections` does not grant `{provider}`")
        return None if grants[0] == provider else grants[0]

    def _describe(self, path: str) -> Json:
        """Return a Hub tool's summary and schemas, or fail if there is no such tool."""
        catalog = self._catalog
        if catalog.rules_out(path):
            raise hub.refusal("HUB_NOT_FOUND", f"the Hub has no tool `{path}`")
        tool = catalog.tool(path) or Tool(path, provider_of(path))
        schemas = {"inputSchema": tool.input_schema, "outputSchema": tool.output_schema}
        return {"tool": _summary(tool) | schemas}

    def _search(self, query: str, provider: str | None) -> Json:
        """Return the catalog's tools that best match the words of a query."""
        catalog, words = self._catalog, query.lower().split()
        providers = [provider] if provider else catalog.providers()
        tools = filter(None, (catalog.tool(p) for n in providers for p in catalog.tool_paths(n)))

        def score(tool: Tool) -> int:
            """Count the query's words that occur in a tool's path or description."""
            return sum(word in f"{tool.path} {tool.description}".lower() for word in words)

        found = sorted(filter(score, tools), key=score, reverse=True)
        return {"tools": [_summary(tool) for tool in found[:_MOST_SEARCH_RESULTS]]}


def _host_of(url: str) -> tuple[str, str]:
    """Return a URL's host without its port, and with it."""
    try:
        parts = urlsplit(url)
    except ValueError:
        raise Failure("INVALID_ARGUMENT", "`fetch` cannot take this URL") from None
    with_port = parts.netloc.rpartition("@")[2]
    return re.sub(r":\d+$", "", with_port), with_port


def _response(mocked: Json) -> Json:
    """Write a mock's response for the script. A body that is not text goes as JSON."""
    headers = {name.lower(): value for name, value in mocked.get("headers", {}).items()}
    if not isinstance(body := mocked.get("body", ""), str):
        body, headers = compact_json(body), {"content-type": "application/json"} | headers
    return {"status": mocked.get("status", 200), "headers": headers, "body": body}


def _closed(hostname: str, is_declared: bool) -> Failure:
    """Build the failure for a `fetch` to a host that the local sandbox cannot reach."""
    message = f"scripts have no network here; pass --allow-egress to reach {hostname}"
    if not is_declared:
        message = (
            f"the platform may allow {hostname} as a default host, but it is closed here; "
            "list it in `egress.allowDomains` and pass --allow-egress"
        )
    return Failure("NETWORK_CLOSED", f"{message}, or mock the step, or its URL under `fetch`")


def _key(key: Json) -> str:
    """Return a state key, or fail if it is not a non-empty string."""
    if not isinstance(key, str) or not key:
        raise Failure("KV_INVALID_KEY", "a state key must be text, and not empty")
    return key


def _summary(tool: Tool) -> dict[str, Json]:
    """Return a tool's path, provider, description and policy as JSON."""
    return {
        "path": tool.path,
        "providerId": tool.provider,
        "description": tool.description,
        "policyState": tool.policy,
    }
