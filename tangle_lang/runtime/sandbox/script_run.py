"""`script.run`: runs the module in a sandbox, and serves what its bundled modules ask for."""

import base64
import zlib
from collections.abc import Callable

from tangle_lang.base.values import Json, as_text
from tangle_lang.catalog.hub import Tool, provider_of
from tangle_lang.ir.program import Action
from tangle_lang.runtime import hub, placeholders
from tangle_lang.runtime.context import Context
from tangle_lang.runtime.engine.clock import Process
from tangle_lang.runtime.leaves import timed_out
from tangle_lang.runtime.results import Call, Failure
from tangle_lang.runtime.sandbox import process as sandbox
from tangle_lang.runtime.sandbox.protocol import Job
from tangle_lang.runtime.storage import MAX_ARTIFACT_BYTES

_INLINE_LOG_BYTES = 64 * 1024
_MOST_SEARCH_RESULTS = 20
_MOST_RECORDED_CALLS = 1000


def run_script(action: Action, call: Call, context: Context) -> Process[Json]:
    """On the run's clock it takes only what the Hub's mocks take, unless it times out."""
    world, config = context.world, call.input
    services = _Services(call, context)
    hosts = config.get("egress", {}).get("allowDomains", [])
    which_call = world.run_id, len(context.run.timeline), call.key, call.attempt
    job = Job(
        source=config["source"],
        timeout_ms=config["timeoutMs"],
        hosts=hosts if world.options.allow_egress else [],
        seed=zlib.crc32(repr(which_call).encode()),
        settings={
            **({"input": config["input"]} if "input" in config else {}),
            "now": int(world.clock.moment.timestamp() * 1000),
            "declaredHosts": hosts,
            "hasConnections": bool(config.get("connections")),
            "maxArtifactBytes": MAX_ARTIFACT_BYTES,
        },
    )
    ending = sandbox.execute(job, services.serve)
    _keep_logs(ending.logs, call, context)
    if ending.timed_out or services.time_taken > job.timeout_ms:
        yield world.clock.now + job.timeout_ms
        raise timed_out(job.timeout_ms)
    yield world.clock.now + services.time_taken
    if ending.error is not None:
        if ending.line:
            call.details["sourceLine"] = _authored_line(action, ending.line, context)
        raise Failure("SCRIPT_FAILED", ending.error)
    return ending.output


def _keep_logs(logs: bytes, call: Call, context: Context) -> None:
    call.details["logs"] = logs[:_INLINE_LOG_BYTES].decode(errors="replace")
    if len(logs) > _INLINE_LOG_BYTES:
        try:
            reference = context.world.artifacts.emit("logs.txt", logs, "text/plain")
            call.details["logsArtifact"] = reference
        except Failure as failure:
            context.note(f"only the first 64 KiB of the logs were kept: {failure}")


def _authored_line(action: Action, line: int, context: Context) -> int:
    """A line of the expanded source as a line of `source`, for values may hold line breaks."""
    parts = next((each.parts for each in action.templates if each.at == ("source",)), ())
    added, seen = 0, 1
    for part in parts:
        text = part if isinstance(part, str) else as_text(context.evaluate(part))
        breaks = min(text.count("\n"), line - seen)
        seen += breaks
        added += 0 if isinstance(part, str) else breaks
    return line - added


class _Services:
    """The other side of `../state.mjs`, `../artifacts.mjs` and `../hub.mjs`."""

    def __init__(self, call: Call, context: Context) -> None:
        self._call = call
        self._world = world = context.world
        self.time_taken = 0
        """By the Hub's mocks."""
        self._handlers: dict[str, Callable[..., Json]] = {
            "state.getEntry": lambda key: world.store.entry(_key(key)),
            "state.set": lambda key, value: world.store.set(_key(key), value),
            "state.cas": lambda key, *rest: world.store.compare_and_swap(_key(key), *rest),
            "state.delete": lambda key: world.store.delete(_key(key)),
            "artifacts.emit": self._emit,
            "artifacts.read": lambda ref: base64.b64encode(world.artifacts.read(ref)).decode(),
            "hub.invoke": self._invoke,
            "hub.describe": self._describe,
            "hub.search": self._search,
        }

    def serve(self, name: str, arguments: list[Json]) -> Json:
        try:
            return self._handlers[name](*arguments)
        except (LookupError, TypeError, ValueError, AttributeError):
            raise Failure("INVALID_ARGUMENT", f"`{name}` cannot take these arguments") from None

    def _emit(self, name: str, content: str, content_type: str) -> Json:
        reference = self._world.artifacts.emit(name, base64.b64decode(content), content_type)
        self._call.details.setdefault("artifacts", []).append(reference)
        return reference

    def _invoke(self, path: str, given: Json) -> Json:
        recorded = self._call.details.setdefault("hub", [])
        if len(recorded) < _MOST_RECORDED_CALLS:
            recorded.append({"path": path, "input": given})
        self._require_grant(provider_of(path))
        hub.admit(path, given, self._world)
        if mock := self._world.hub_mock(path):
            self.time_taken += mock.takes
            if mock.error is not None:
                raise hub.refusal("HUB_PROVIDER_FAILURE", mock.error)
            if mock.has_output:
                return {"result": mock.output}
        return {"result": placeholders.tool_result(path, path, self._world.options.catalog)}

    def _require_grant(self, provider: str) -> None:
        granted = self._call.input.get("connections", [])
        known = {each.id: each.provider for each in self._world.options.catalog.connections or ()}
        # A connection's id that no catalog explains may be for any provider.
        unexplained = any(name.startswith("hubconn_") and name not in known for name in granted)
        if not unexplained and provider not in [known.get(name, name) for name in granted]:
            raise hub.refusal("HUB_FORBIDDEN", f"`connections` does not grant `{provider}`")

    def _describe(self, path: str) -> Json:
        catalog = self._world.options.catalog
        if catalog.rules_out(path):
            raise hub.refusal("HUB_NOT_FOUND", f"the Hub has no tool `{path}`")
        tool = catalog.tool(path) or Tool(path, provider_of(path))
        schemas = {"inputSchema": tool.input_schema, "outputSchema": tool.output_schema}
        return {"tool": _summary(tool) | schemas}

    def _search(self, query: str, provider: str | None) -> Json:
        catalog, words = self._world.options.catalog, query.lower().split()
        providers = [provider] if provider else catalog.providers()
        tools = filter(None, (catalog.tool(p) for n in providers for p in catalog.tool_paths(n)))

        def score(tool: Tool) -> int:
            return sum(word in f"{tool.path} {tool.description}".lower() for word in words)

        found = sorted(filter(score, tools), key=score, reverse=True)
        return {"tools": [_summary(tool) for tool in found[:_MOST_SEARCH_RESULTS]]}


def _key(key: Json) -> str:
    if not isinstance(key, str) or not key:
        raise Failure("KV_INVALID_KEY", "a state key must be text, and not empty")
    return key


def _summary(tool: Tool) -> dict[str, Json]:
    return {
        "path": tool.path,
        "providerId": tool.provider,
        "description": tool.description,
        "policyState": tool.policy,
    }
