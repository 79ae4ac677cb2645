"""The real platform, as the host of a live run sees it."""

from collections.abc import Callable
from datetime import UTC, datetime

from tangle_lang.base.values import Json
from tangle_lang.platform import agents, deliveries, hub
from tangle_lang.platform.router import Router
from tangle_lang.runtime.hosts.platform import AgentTask, Inference, ModelAnswer


class RealPlatform:
    def __init__(self, router: Router) -> None:
        self._router = router

    def call_tool(self, tool: str, given: Json, connection: str | None, approve: bool) -> Json:
        return hub.call_tool(tool, given, connection, approve)

    def pending_approvals(self, tool: str) -> list[Json]:
        return hub.pending_approvals(tool)

    def infer(self, request: Inference, note: Callable[[str], None]) -> ModelAnswer:
        return self._router.infer(request, note)

    def run_agent(self, task: AgentTask, note: Callable[[str], None]) -> ModelAnswer:
        return agents.run_agent(task, note)

    def deliver(self, url: str, request: Json) -> int:
        return deliveries.deliver(url, request)

    def now(self) -> datetime:
        return datetime.now(UTC)
