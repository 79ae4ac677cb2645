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
        """Call a Hub tool, and return its result."""
        return hub.call_tool(tool, given, connection, approve)

    def pending_approvals(self, tool: str) -> list[Json]:
        """Fetch the Hub's pending approvals for a tool."""
        return hub.pending_approvals(tool)

    def infer(self, request: Inference, note: Callable[[str], None]) -> ModelAnswer:
        """Send an inference request to the model router, and return the answer."""
        return self._router.infer(request, note)

    def run_agent(self, task: AgentTask, note: Callable[[str], None]) -> ModelAnswer:
        """Run an agent task in a platform sandbox, and return the answer."""
        return agents.run_agent(task, note)

    def deliver(self, url: str, request: Json) -> int:
        """Send a notification's HTTP request to a URL."""
        return deliveries.deliver(url, request)

    def now(self) -> datetime:
        """Return the current time in UTC."""
        return datetime.now(UTC)
