"""Listens to a trial, and keeps what its scripts did and what it sent."""

from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import unquote

from tangle_lang.base.values import Json
from tangle_lang.runtime.call_ids import caller_of
from tangle_lang.runtime.engine.context import ActionContext
from tangle_lang.runtime.engine.events import CallEnded, RunEvent, RunStarted, ScriptEnded
from tangle_lang.runtime.engine.requests import (
    Fetch,
    Invoke,
    Perform,
    Reply,
    RequestAnswered,
    UseState,
)
from tangle_lang.runtime.results import Call, Run, Visit
from tangle_lang.runtime.sandbox.jobs import ScriptEnding
from tangle_lang.scenarios.output_types import call_type
from tangle_lang.scenarios.realistic.ordinary import Ordinary, Samples
from tangle_lang.semantic import tree
from tangle_lang.semantic.effects import Effect, call_effect, outside_writes
from tangle_lang.semantic.tree import Action
from tangle_lang.simulate.guesses import Guess, Guesses, MadeUp


class ObservedScript(NamedTuple):
    action: Action
    call: Call
    ending: ScriptEnding
    run: Run
    guess: Guess

    @property
    def source(self) -> str:
        """Return the code that ran."""
        return str(self.call.input["source"])

    def code_at(self, line: int | None) -> str:
        """Return a line of the code by its number from 1, or empty text if there is none."""
        return "".join(self.source.split("\n")[line - 1 : line]) if line else ""

    @property
    def has_failed(self) -> bool:
        """Tell whether the script timed out or ended with an error."""
        return self.ending.timed_out or self.ending.error is not None


class Write(NamedTuple):
    """One attempt to change something outside. One that fails may have gone through."""

    effect: Effect
    target: str
    """The tool, or the URL."""
    input: Json
    context: ActionContext
    line: int | None
    """For a script's call, its line."""
    attempt: int
    has_failed: bool
    guess: Guess
    """Of all that its step has read so far."""

    @property
    def action(self) -> Action:
        """Return the action that made the write."""
        return self.effect.action

    @property
    def visit(self) -> Visit:
        """Return the visit during which the write was made."""
        return self.context.visit


class StateCall(NamedTuple):
    request: UseState
    action: Action
    at: int
    error: str | None
    """The code with which it failed."""

    @property
    def reads(self) -> bool:
        """Tell whether the call only reads the state."""
        return self.request.operation.startswith("get")

    @property
    def run(self) -> Run:
        """Return the run in which the call was made."""
        return self.request.context.run.result


class TrialObserver:
    """A listener that records a trial's scripts, writes and uses of the state.

    `scripts` and `state` are those of the workflow itself. `writes` include its children's.
    """

    def __init__(
        self, data: Ordinary, samples: Samples, trigger_of: Callable[[Run], MadeUp]
    ) -> None:
        self.guesses = Guesses()
        self.scripts: list[ObservedScript] = []
        self.writes: list[Write] = []
        self.state: list[StateCall] = []
        self._data = data
        self._samples = samples
        self._trigger_of = trigger_of
        self._children: dict[int, Action] = {}
        """The action of each call that starts a child, by the call's id."""
        self._own = set(data.workflow.runnable().actions)

    def listen(self, run: Run, event: RunEvent) -> None:
        """Record what one of the interpreter's events tells of scripts, writes and the state."""
        match event:
            case RunStarted():
                self.guesses.set_trigger(run, self._trigger_of(run))
            case RequestAnswered(Perform() as request, Reply() as reply):
                self._performed(run, request, reply)
            case RequestAnswered(Invoke() as request, Reply() as reply):
                self._invoked(run, request, reply)
            case RequestAnswered(Fetch() as request, Reply() as reply):
                self._fetched(run, request, reply)
            case RequestAnswered(UseState() as request, Reply() as reply):
                self._used_state(run, request, reply)
            case ScriptEnded(action, call, ending) if action in self._own:
                guess = self.guesses.of_step(run, action)
                self.scripts.append(ObservedScript(action, call, ending, run, guess))
            case CallEnded(call) if call.child:
                self.guesses.add(run, self._children[id(call)], self.guesses.within(call.child))

    def _performed(self, run: Run, request: Perform, reply: Reply) -> None:
        """Record an action's call: what it wrote, and how much of its output is a guess."""
        action, call, context, _ = request
        is_a_child = isinstance(action, tree.WorkflowRun)
        if reply.origin == "script" or (is_a_child and self._data.demands.child_of(action)):
            self._children[id(call)] = action
            self.guesses.add(run, action, self.guesses.read_by(run, action))
            return
        self._made_up(run, action, context, reply)
        if isinstance(action, tree.Notify | tree.LineSend | tree.WorkflowRun):
            target = call.input.get("url", action.kind)
            for effect in list(outside_writes(action, self._data.workflow.environment))[:1]:
                self._sent(effect, target, call.input, context, None, reply)

    def _invoked(self, run: Run, request: Invoke, reply: Reply) -> None:
        """Record a call of a Hub tool: what it wrote, and how much of its reply is a guess."""
        tool, context, action = request.tool, request.context, _action_of(request.context)
        effect = call_effect(action, tool, request.input, self._data.workflow.environment)
        if effect.is_outside_write:
            self._sent(effect, tool, request.input, context, request.line, reply)
        if isinstance(action, tree.IntegrationInvoke):
            self._made_up(run, action, context, reply, self._samples.outputs.get(tool))
        elif not request.id and not reply.error:
            demand = self._data.demands.tools.get(tool)
            if not demand or demand.is_structured or demand.root.hints or effect.kind == "read":
                made = MadeUp(
                    reply.output, self._data.tool_type(tool), self._samples.outputs.get(tool)
                )
                self.guesses.add(run, action, made.guess_at() if reply.origin else Guess.SHAPE)

    def _fetched(self, run: Run, request: Fetch, reply: Reply) -> None:
        """Record a script's `fetch`, as a write unless it only reads."""
        action = _action_of(request.context)
        effects = outside_writes(action, self._data.workflow.environment)
        effect = next((each for each in effects if each.via == "network"), None)
        if effect and request.method not in ("GET", "HEAD"):
            sent = {"url": unquote(request.url), "body": request.body, "headers": request.headers}
            self._sent(effect, request.url, sent, request.context, request.line, reply)
        self.guesses.add(run, action, Guess.SHAPE)

    def _used_state(self, run: Run, request: UseState, reply: Reply) -> None:
        """Record a script's use of the state, and pass guesses through it."""
        action, guesses = _action_of(request.context), self.guesses
        use = StateCall(
            request,
            action,
            request.context.run.clock.now,
            reply.error.code if reply.error else None,
        )
        if not use.reads:
            guesses.state = max(guesses.state, guesses.of_step(run, action))
        elif reply.output:
            guesses.add(run, action, guesses.state)
        if action in self._own:
            self.state.append(use)

    def _made_up(
        self, run: Run, action: Action, context: ActionContext, reply: Reply, sample: Json = None
    ) -> None:
        """Record how much of a mocked reply is a guess."""
        if reply.error:
            return
        is_typed = reply.origin and not isinstance(action, tree.AgentRun | tree.ScriptRun)
        if is_typed and action in self._own:
            shape = call_type(self._data.workflow, context.id)
            self.guesses.set_output(run, action, MadeUp(reply.output, shape, sample))
        else:
            self.guesses.add(run, action, Guess.SHAPE)

    def _sent(
        self,
        effect: Effect,
        target: str,
        given: Json,
        context: ActionContext,
        line: int | None,
        reply: Reply,
    ) -> None:
        """Record a write."""
        guess = self.guesses.of_step(context.run.result, effect.action)
        attempt = sum(call.id == context.id for call in context.visit.calls)
        self.writes.append(
            Write(effect, target, given, context, line, attempt, bool(reply.error), guess)
        )


def _action_of(context: ActionContext) -> Action:
    """Return the action that makes the context's call, or else its step's own action."""
    step = context.run.program.steps[context.step_index]
    return caller_of(step, context.id) or step.action
