"""What a live run needs of the platform. `tangle_lang.platform` provides it."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from tangle_lang.base.values import Json
from tangle_lang.runtime.results import Failure


class ApprovalRequired(Failure):
    """The user's Hub policy wants a tool call approved, and so has not made it."""

    def __init__(self, code: str, message: str, reason: str, approval: Json) -> None:
        super().__init__(code, message)
        self.reason = reason
        self.approval = approval
        """What the Hub's error says of the approval, which may be nothing."""


class Inference(NamedTuple):
    """One call of a model, with no sandbox."""

    model: str
    prompt: str
    system_prompt: str | None
    time_limit: int
    max_tokens: int | None = None
    reasoning_effort: str | None = None


class Sandbox(NamedTuple):
    """What a sandbox is made with."""

    git_url: str | None
    git_ref: str | None
    image: str | None
    env: Mapping[str, str]
    size: str | None
    resources: Mapping[str, float]
    """By the keys of a step's `resources`."""
    snapshot: str | None
    profile_id: str | None


class AgentTask(NamedTuple):
    """One pass of an agent in a sandbox."""

    prompt: str
    model: str | None
    harness: str
    profile: Json
    skills: Sequence[str]
    connections: Sequence[str]
    sandbox: Sandbox
    time_limit: int


class ModelAnswer(NamedTuple):
    """What a model or an agent gave. An agent that fails may still have a cost."""

    text: str
    usage: Json = None
    cost: float | None = None
    model: str | None = None
    error: Failure | None = None


class Platform(Protocol):
    """The platform's services.

    Each method that sends something raises `Failure`, with a remedy in its message.
    """

    def call_tool(self, tool: str, given: Json, connection: str | None, approve: bool) -> Json:
        """Call a Hub tool, and return its result."""

    def pending_approvals(self, tool: str) -> list[Json]:
        """Fetch the Hub's pending approvals for a tool."""

    def infer(self, request: Inference, note: Callable[[str], None]) -> ModelAnswer:
        """Send an inference request to a model, and return the answer."""

    def run_agent(self, task: AgentTask, note: Callable[[str], None]) -> ModelAnswer:
        """Run an agent task in a sandbox, and return the answer."""

    def deliver(self, url: str, request: Json) -> int:
        """Send a notification's HTTP request to a URL."""

    def now(self) -> datetime:
        """Return the current time."""
