"""`script.run`: runs the module in a sandbox, and serves what its bundled modules ask for."""

import base64
import zlib
from collections.abc import Callable

from tangle_lang.base.values import Json, as_text
from tangle_lang.base.wording import quote
from tangle_lang.catalog.hub import Tool, provider_of
from tangle_lang.runtime import placeholders
from tangle_lang.runtime.actions import hub
from tangle_lang.runtime.engine.context import ActionContext
from tangle_lang.runtime.engine.requests import Host, Invoke, Perform, Reply, answer, timed_out
from tangle_lang.runtime.results import Call, Failure
from tangle_lang.runtime.sandbox import process as sandbox
from tangle_lang.runtime.sandbox.jobs import Job
from tangle_lang.runtime.storage import MAX_ARTIFACT_BYTES
from tangle_lang.scripts.grants import grants_for
from tangle_lang.semantic.tree import Action

_INLINE_LOG_BYTES = 64 * 1024
_MOST_SEARCH_RESULTS = 20
_MOST_RECORDED_CALLS = 1000


def run_script(request: Perform, host: Host) -> Reply:
    """Runs a script, whose Hub calls go to `host`. On the run's clock only those take time."""
    action, call, context, _ = request
    services, job = _Services(call, context, host), _job(call, context)
    ending = sandbox.execute(job, services.serve)
    _keep_logs(ending.logs, call, context)
    for name in ending.refused_hosts:
        context.note(f"`fetch` got 403, because `egress.allowDomains` does not list {quote(name)}")
    if ending.timed_out:
        return Reply("script", error=timed_out(job.timeout_ms), takes=job.timeout_ms)
    if ending.error is None:
        return Reply("script", ending.output, takes=services.time_taken)
    if ending.line:
        call.details["sourceLine"] = _authored_line(action, ending.line, context)
    return Reply("script", error=Failure("SCRIPT_FAILED", ending.error), takes=services.time_taken)


def _job(call: Call, context: ActionContext) -> Job:
    run, config = context.run, call.input
    hosts = config.get("egress", {}).get("allowDomains", [])
    which_call = run.id, len(run.result.timeline), str(call.id), call.attempt
    return Job(
        source=config["source"],
        timeout_ms=config["timeoutMs"],
        hosts=hosts if run.options.allow_egress else [],
        seed=zlib.crc32(repr(which_call).encode()),
        settings={
            **({"input": config["input"]} if "input" in config else {}),
            "now": int(run.clock.moment.timestamp() * 1000),
            "hasConnections": bool(config.get("connections")),
            "maxArtifactBytes": MAX_ARTIFACT_BYTES,
        },
        declared_hosts=hosts,
    )


def _keep_logs(logs: bytes, call: Call, context: ActionContext) -> None:
    call.details["logs"] = logs[:_INLINE_LOG_BYTES].decode(errors="replace")
    if len(logs) > _INLINE_LOG_BYTES:
        try:
            reference = context.run.artifacts.emit("logs.txt", logs, "text/plain")
            call.details["logsArtifact"] = reference
        except Failure as failure:
            context.note(f"only the first 64 KiB of the logs were kept: {failure}")


def _authored_line(action: Action, line: int, context: ActionContext) -> int:
    """Maps a line of the expanded source to its line in `source`. Values may hold line breaks."""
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

    def __init__(self, call: Call, context: ActionContext, host: Host) -> None:
        self._call = call
        self._context = context
        self._host = host
        self._catalog = context.run.options.catalog
        self._artifacts = artifacts = context.run.artifacts
        store = context.run.store
        self.time_taken = 0
        """The time on the run's clock that the script's Hub calls have taken."""
        self._handlers: dict[str, Callable[..., Json]] = {
            "state.getEntry": lambda key: store.entry(_key(key)),
            "state.set": lambda key, value: store.set(_key(key), value),
            "state.cas": lambda key, *rest: store.compare_and_swap(_key(key), *rest),
            "state.delete": lambda key: store.delete(_key(key)),
            "artifacts.emit": self._emit,
            "artifacts.read": lambda ref: base64.b64encode(artifacts.read(ref)).decode(),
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
        reference = self._artifacts.emit(name, base64.b64decode(content), content_type)
        self._call.details.setdefault("artifacts", []).append(reference)
        return reference

    def _invoke(self, path: str, given: Json) -> Json:
        record = {"path": path, "input": given}
        if len(recorded := self._call.details.setdefault("hub", [])) < _MOST_RECORDED_CALLS:
            recorded.append(record)
        connection = self._granted_connection(provider_of(path))
        hub.admit(path, given, self._catalog)
        request = Invoke(path, given, self._context, connection=connection)
        reply: Reply = answer(self._host, request)
        self.time_taken += reply.takes
        record |= reply.marks
        if reply.error and reply.error.code == "STEP_FAILED":  # It is a mock that gives no code.
            raise hub.refusal("HUB_PROVIDER_FAILURE", reply.error.message)
        if reply.error:
            raise reply.error
        if reply.origin is None:
            return {"result": placeholders.tool_result(path, path, self._catalog)}
        return {"result": reply.output}

    def _granted_connection(self, provider: str) -> str | None:
        """Gives the id that the step's grant pins, if any. Raises `Failure` with no grant."""
        grants = grants_for(provider, self._call.input.get("connections", []), self._catalog)
        if not grants:
            raise hub.refusal("HUB_FORBIDDEN", f"`connections` does not grant `{provider}`")
        return None if grants[0] == provider else grants[0]

    def _describe(self, path: str) -> Json:
        catalog = self._catalog
        if catalog.rules_out(path):
            raise hub.refusal("HUB_NOT_FOUND", f"the Hub has no tool `{path}`")
        tool = catalog.tool(path) or Tool(path, provider_of(path))
        schemas = {"inputSchema": tool.input_schema, "outputSchema": tool.output_schema}
        return {"tool": _summary(tool) | schemas}

    def _search(self, query: str, provider: str | None) -> Json:
        catalog, words = self._catalog, query.lower().split()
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
