"""Sends to the real platform what the scenario does not mock, and no write without consent."""

import time
from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple

from tangle_lang.base.values import compact_json
from tangle_lang.catalog.conduct import tool_conduct
from tangle_lang.runtime.actions.notify import signed_request
from tangle_lang.runtime.engine.context import ActionContext
from tangle_lang.runtime.engine.requests import Invoke, Perform, Reply
from tangle_lang.runtime.hosts.live_agents import LiveAgent
from tangle_lang.runtime.hosts.platform import ApprovalRequired, Platform
from tangle_lang.runtime.hosts.terminal import Terminal, TerminalHost
from tangle_lang.runtime.placeholders import is_marked
from tangle_lang.runtime.results import Failure, dollars
from tangle_lang.semantic.tree import AgentRun, Notify, WaitEvent, WorkflowRun


class LiveOptions(NamedTuple):
    allowed_writes: Collection[str] = ()
    """The tools that are sent without asking."""
    deliver_to: str | None = None
    model: str | None = None
    """The model of each agent that names none."""


class LiveHost(TerminalHost):
    """A live call takes no time on the run's clock, so that a recording replays in its order."""

    def __init__(self, platform: Platform, terminal: Terminal, options: LiveOptions) -> None:
        super().__init__(terminal)
        self._platform = platform
        self._options = options
        self.tools_called: set[str] = set()

    def perform(self, request: Perform) -> Reply:
        action, call, context, _ = request
        match action:
            case AgentRun():
                note = partial(self._note, context)
                agent = LiveAgent(request, self._platform, self._options.model, note)
                return self._send(context, action.kind, agent.run)
            case Notify() if url := self._options.deliver_to:
                return self._send(context, f"notify to {url}", partial(self._deliver, request, url))
            case Notify():
                return self._withhold(context, "notify", "`--deliver-to URL` would post it there")
            case WaitEvent():
                return Reply()
            case WorkflowRun() if context.run.scenario.children.get(call.input["workflow"]):
                return Reply()
            case WorkflowRun():
                return self._withhold(context, action.kind, "map its file under `[workflows]`")
        return self._withhold(context, action.kind, "this kind of step cannot run live")

    def invoke(self, request: Invoke) -> Reply:
        tool, context = request.tool, request.context
        self.tools_called.add(tool)
        if _may_write(request):
            return self._write(request)
        if request.as_app:
            self._note(context, f"`{tool}` reads as you, since `tangle` cannot act as the App")
        return self._send(context, tool, partial(self._call_tool, request))

    def _write(self, request: Invoke) -> Reply:
        tool, context, terminal = request.tool, request.context, self._terminal
        terminal.tell(f"{context.id}: {tool} may write. Its input:", request.input)
        if request.as_app:
            return self._withhold(context, tool, "under `identity: app` it would go out as you")
        if is_marked(compact_json(request.input)):
            terminal.tell("That input holds a placeholder, which is not real data.")
        if tool not in self._options.allowed_writes and not terminal.confirm(f"Send {tool}?"):
            reason = f"it may write; say yes at a terminal, or pass `--allow-write {tool}`"
            return self._withhold(context, tool, reason)
        return self._send(context, tool, partial(self._call_tool, request))

    def _call_tool(self, request: Invoke) -> Reply:
        call = partial(self._platform.call_tool, request.tool, request.input, request.connection)
        try:
            return Reply("live", call(False))
        except ApprovalRequired as required:
            approval = required.approval or self._platform.pending_approvals(request.tool) or None
            self._terminal.tell(f"Your Hub policy wants an approval: {required.reason}", approval)
            if not self._terminal.confirm(f"Approve {request.tool} in the Hub, and send it?"):
                raise
        return Reply("live", call(True))

    def _deliver(self, request: Perform, url: str) -> Reply:
        """A receiver checks the age of a signature, so this one bears the real time."""
        sent = signed_request(request.call, request.context, self._platform.now()) | {"url": url}
        request.call.details["request"] = sent
        return Reply("live", {"status": self._platform.deliver(url, sent)})

    def _send(self, context: ActionContext, what: str, work: Callable[[], Reply]) -> Reply:
        self._terminal.tell(f"{context.id}: {what} started")
        started = time.monotonic()
        try:
            reply = work()
        except Failure as failure:
            reply = Reply("live", error=failure)
        except KeyboardInterrupt:
            self._terminal.tell(f"{context.id}: {what} was interrupted, and may have gone through")
            raise
        ending = f"failed with {reply.error.code}" if reply.error else "ended"
        cost = "no cost reported" if reply.cost is None else f"cost {dollars(reply.cost)}"
        took = time.monotonic() - started
        self._terminal.tell(f"{context.id}: {what} {ending} after {took:.1f} s, {cost}")
        return reply

    def _withhold(self, context: ActionContext, what: str, reason: str) -> Reply:
        self._terminal.tell(f"{context.id}: {what} was not sent: {reason}")
        return Reply(not_sent=reason)

    def _note(self, context: ActionContext, text: str) -> None:
        context.note(text)
        self._terminal.tell(f"{context.id}: {text}")


def _may_write(request: Invoke) -> bool:
    options = request.context.run.options
    return tool_conduct(request.tool, {}, options.catalog, options.effects).may_write
