"""Runs one action with its `retry` and `onError`. Fan-outs and child workflows run more of them."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any, assert_never

from tangle_lang.base.values import Json
from tangle_lang.expressions.tree import paths_in
from tangle_lang.model.limits import MAX_ITEMS
from tangle_lang.runtime import meter
from tangle_lang.runtime.actions import calls, children, costs, decisions, hub, notify, waits
from tangle_lang.runtime.engine.context import ActionContext
from tangle_lang.runtime.engine.events import CallEnded, CallStarted
from tangle_lang.runtime.engine.outcomes import ActionOutcome, stopped_by_if
from tangle_lang.runtime.engine.processes import Pool
from tangle_lang.runtime.engine.requests import Process, Sleep
from tangle_lang.runtime.results import Call, Failure, brief
from tangle_lang.semantic import tree
from tangle_lang.semantic.attempts import attempts_of
from tangle_lang.semantic.lists import items_expression
from tangle_lang.semantic.tree import Action

_RESULTS_KEY = {tree.Parallel.kind: "branches", tree.Foreach.kind: "items"}


def run_action(action: Action, context: ActionContext) -> Process[ActionOutcome]:
    """Run an action whose `if` has held."""
    try:
        work = _fan_out if action.kind in _RESULTS_KEY else _attempt
        return ActionOutcome("succeeded", (yield from work(action, context)))
    except Failure as failure:
        return ActionOutcome.of(failure, absorbed=action.on_error == "continue")


def fan_out_output(action: Action, outcomes: Sequence[ActionOutcome]) -> Json:
    """Return the output of a `parallel` or `foreach`. Raises `Failure` if all its parts failed."""
    key = _RESULTS_KEY[action.kind]
    if outcomes and all(outcome.failure for outcome in outcomes):
        message = f"all of its {key} failed, the first with: {outcomes[0].failure}"
        raise Failure("ALL_CHILDREN_FAILED", message)
    return {key: [_part_result(outcome) for outcome in outcomes]}


_Performer = Callable[[Any, Call, ActionContext], Process[Json]]
"""Takes an action of its own kind. Gives the call's output, or raises `Failure`."""


def _performer(action: Action) -> _Performer:  # noqa: C901  (one case for each kind)
    """Return the function that performs this kind of action."""
    match action.variant:
        case tree.AgentRun():
            return calls.run_agent
        case tree.SandboxSpawn():
            return calls.spawn_sandbox
        case tree.SandboxSnapshot():
            return calls.take_snapshot
        case tree.TraceAnalyze():
            return calls.analyze_trace
        case tree.IntegrationInvoke():
            return hub.invoke_tool
        case tree.Notify():
            return notify.notify
        case tree.Decision():
            return decisions.decide
        case tree.WaitTimer():
            return waits.wait_for_timer
        case tree.WaitEvent():
            return waits.wait_for_event
        case tree.WorkflowRun():
            return partial(children.run_child, run_action)
        case tree.ScriptRun():
            return calls.run_script
        case tree.LineSend():
            return calls.perform
        case tree.Parallel() | tree.Foreach() | tree.Unknown():
            raise AssertionError(f"{action} makes no call of its own")
        case other:
            assert_never(other)


def _attempt(action: Action, context: ActionContext) -> Process[Json]:
    """Make an action's attempts until one succeeds. A failed fallback adds no error."""
    failures: list[Failure] = []
    for called, number, delay in attempts_of(action):
        if number > 1:
            yield Sleep(context.run.clock.now + delay)
        try:
            if called is action:
                return (yield from _call(action, context, number))
            return (yield from _fall_back(called, failures[-1], context))
        except Failure as failure:
            if called is action:
                failures.append(failure)
            else:
                context.note(f"the fallback of `{context.id}` failed too: {failure}")
    raise failures[-1]


def _fall_back(fallback: Action, failure: Failure, context: ActionContext) -> Process[Json]:
    """Run a fallback after its action has failed."""
    if context.id.part is None:  # A fallback may read the error of its own step.
        steps = {**context.roots["steps"], context.id.step: failure.as_output}
        context = context.with_roots(steps=steps)
    return _call(fallback, replace(context, id=context.id._replace(is_fallback=True)), 1)


def _call(action: Action, context: ActionContext, attempt: int) -> Process[Json]:
    """Expand an action's config, make one recorded call with it, and return the output."""
    costs.check_cap(action, context)
    if isinstance(action, tree.Decision):
        config = decisions.expand_question(action, context)
    else:
        config = context.expand(action.config, action.templates)
    call = Call(context.id, action.kind, config, context.run.clock.now, attempt)
    context.run.emit(CallStarted(context.visit, call, context.roots))
    try:
        call.output = yield from _performer(action)(action, call, context)
    except Failure as failure:
        call.status, call.error = "failed", failure.message
        _end_call(call, context)
        raise
    call.status = "succeeded"
    if call.cost is None:
        call.cost = costs.cost_in(action, call.output)
    _end_call(call, context)
    return call.output


def _end_call(call: Call, context: ActionContext) -> None:
    """Emit the event that a call ended, and count its data against the run's size limit."""
    context.run.emit(CallEnded(call))
    # Its input was metered as it was expanded.
    size = meter.CALL + meter.size_of([call.output, call.error, call.details])
    context.run.meter.spend(size, str(call.id))


def _fan_out(action: Action, context: ActionContext) -> Process[Json]:
    """Run every branch or item, even if others fail, and return their combined output."""
    context = context.with_roots(state=dict(context.roots["state"]))  # It is read once a step.
    parts = [(branch, context) for branch in action.children]
    if isinstance(action, tree.Foreach):
        expression = items_expression(action)
        context = replace(context, items_path=paths_in(expression)[0] if expression else None)
        parts = [
            (action.children[0], context.with_roots(item=item, index=index))
            for index, item in enumerate(_items(action, context))
        ]
    outcomes: dict[int, ActionOutcome] = {}

    def run_part(part: int, inner: Action, scope: ActionContext) -> Process[None]:
        """Run one branch or item unless its `if` stops it, and store the outcome."""
        scope = scope.for_part(part)
        outcomes[part] = stopped_by_if(inner, scope) or (yield from run_action(inner, scope))

    context.run.meter.spend(meter.ROW * len(parts), context.id.step)
    with closing(Pool(context.run.clock)) as pool:
        for part, (inner, scope) in enumerate(parts):
            while len(pool) >= action.config["maxConcurrency"]:
                yield from pool.advance()
            yield from pool.start(run_part(part, inner, scope))
        yield from pool.finish()
    return fan_out_output(action, [outcomes[part] for part in range(len(parts))])


def _items(action: tree.Foreach, context: ActionContext) -> list[Json]:
    """Return a `foreach`'s items. Only here does an expression give its real value, not text."""
    if not (expression := items_expression(action)):
        return list(context.expand(action.config, action.templates)["items"])
    items = context.evaluate(expression)
    if not isinstance(items, list):
        found = "missing or null" if items is None else brief(items)
        raise Failure("ITEMS_NOT_A_LIST", f"`items` needs a list, and {expression} is {found}")
    if len(items) > MAX_ITEMS:
        message = f"`items` may hold {MAX_ITEMS} items, and {expression} has {len(items):,}"
        raise Failure("TOO_MANY_ITEMS", message)
    return items


def _part_result(outcome: ActionOutcome) -> Json:
    """Convert the outcome of a branch or item to its entry in the step's output."""
    if outcome.status == "succeeded":
        return {"status": "succeeded", "output": outcome.output}
    return outcome.output or {"status": "skipped"}
