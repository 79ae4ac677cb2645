"""Sends to the real platform what the scenario does not mock, and no write without consent."""

import time
from collections.abc import Callable
from copy import copy
from functools import partial

from tangle_lang.base.wording import quote
from tangle_lang.runtime.actions.notify import signed_request
from tangle_lang.runtime.engine.context import ActionContext
from tangle_lang.runtime.engine.made_up import made_up_cause
from tangle_lang.runtime.engine.requests import Invoke, Perform, Reply
from tangle_lang.runtime.hosts.consent import Allowances, Consent, granted_connection
from tangle_lang.runtime.hosts.live_agents import LiveAgent
from tangle_lang.runtime.hosts.platform import ApprovalRequired, Platform
from tangle_lang.runtime.hosts.terminal import Terminal, TerminalHost
from tangle_lang.runtime.results import Failure, dollars
from tangle_lang.semantic.effects import Effect, call_effect, effects_of
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.tree import AgentRun, Notify, WaitEvent, WorkflowRun


class LiveHost(TerminalHost):
    """A host that sends calls to the platform.

    A live call takes no time on the run's clock, so that a recording replays in its order.

    An action's kind says how it is sent, and its effects whether it may be. `model` serves each
    agent that names none.
    """

    def __init__(
        self, platform: Platform, terminal: Terminal, allowed: Allowances, model: str | None
    ) -> None:
        super().__init__(terminal)
        self._platform = platform
        self._deliver_to = allowed.deliver_to or ""
        self._model = model
        self.consent = Consent(terminal, allowed)

    def perform(self, request: Perform) -> Reply:
        """Run an action live if that is possible and allowed, or else withhold it."""
        action, call, context, _ = request
        match action:
            case AgentRun():
                return self._run_agent(request)
            case Notify():
                what = f"notify to {self._deliver_to}" if self._deliver_to else action.kind
                deliver = partial(self._deliver, request, self._deliver_to)
                return self._send_if_allowed(context, what, _effects(request), deliver)
            case WaitEvent():
                return Reply()
            case WorkflowRun() if context.run.scenario.children.get(call.input["workflow"]):
                return Reply()
            case WorkflowRun():
                return self._withhold(context, action.kind, "map its file under `[workflows]`")
        return self._withhold(context, action.kind, "this kind of step cannot run live")

    def invoke(self, request: Invoke) -> Reply:
        """Call a Hub tool live, if the user allows it."""
        tool, context = request.tool, request.context
        action = context.run.program.steps[context.step_index].action
        call = call_effect(action, tool, request.input, _environment(context))
        call = call._replace(inputs=request.input, as_app=request.as_app)
        if call.as_app and not call.may_write:
            self._note(context, f"`{tool}` reads as you, since `tangle` cannot act as the App")
        return self._send_if_allowed(context, tool, (call,), partial(self._call_tool, request))

    def _run_agent(self, request: Perform) -> Reply:
        """Run an agent without whichever of its powers are refused."""
        context, connections = request.context, []
        made_up = made_up_cause(context, request.call.input)
        for effect in _effects(request):
            is_grant = effect.via == "grant"
            if reason := self.consent.refusal(effect, str(context.id), made_up):
                keys = ".".join(key for key in effect.at if isinstance(key, str))
                power = granted_connection(effect) if is_grant else keys
                self._note(context, f"the agent runs without {quote(power)}: {reason}")
            elif is_grant:
                connections.append(granted_connection(effect))
        note = partial(self._note, context)
        agent = LiveAgent(request, self._platform, self._model, connections, note)
        return self._send(context, request.action.kind, agent.run)

    def _send_if_allowed(
        self,
        context: ActionContext,
        what: str,
        effects: tuple[Effect, ...],
        work: Callable[[], Reply],
    ) -> Reply:
        """Make a live call if all its effects are allowed, or else withhold it."""
        for effect in effects:
            made_up = made_up_cause(context, effect.inputs)
            if reason := self.consent.refusal(effect, str(context.id), made_up):
                return self._withhold(context, what, reason)
        return self._send(context, what, work)

    def _call_tool(self, request: Invoke) -> Reply:
        """Call a Hub tool, asking the user to approve it if the Hub's policy requires that."""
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
        """Post a `notify` to `url`.

        It is signed with the real time, since a receiver checks its age.
        """
        sent = signed_request(request.call, request.context, self._platform.now()) | {"url": url}
        request.call.details["request"] = sent
        return Reply("live", {"status": self._platform.deliver(url, sent)})

    def _send(self, context: ActionContext, what: str, work: Callable[[], Reply]) -> Reply:
        """Make a live call, telling the user of its start, ending, duration and cost."""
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
        """Tell the user that a call was not sent, and return a reply that says why."""
        self._terminal.tell(f"{context.id}: {what} was not sent: {reason}")
        return Reply(not_sent=reason)

    def _note(self, context: ActionContext, text: str) -> None:
        """Add a note to the visit, and show it on the terminal."""
        context.note(text)
        self._terminal.tell(f"{context.id}: {text}")


def _effects(request: Perform) -> tuple[Effect, ...]:
    """List what a call does, now that its expressions are expanded."""
    expanded = copy(request.action)
    expanded.config = request.call.input
    return effects_of(expanded, _environment(request.context))


def _environment(context: ActionContext) -> Environment:
    """Build an environment from the run's catalog and declared effects."""
    options = context.run.options
    return Environment(catalog=options.catalog, effects=options.effects)
