"""One action from start to end: `if`, then `retry`, then `onError`. Fan-outs hold more of them."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from tangle_lang.base.values import Json
from tangle_lang.ir.program import Action
from tangle_lang.model.workflow import MAX_ITEMS
from tangle_lang.runtime import decisions, leaves, meter, waits
from tangle_lang.runtime.context import Context
from tangle_lang.runtime.engine.clock import Pool, Process
from tangle_lang.runtime.results import Call, Failure, Reason, StepStatus, brief

Performer = Callable[[Action, Call, Context], Process[Json]]
"""Gives the call's output, or raises `Failure`."""

PAUSES: dict[str, Performer] = {
    "decision": decisions.decide,
    "wait.timer": waits.timer,
    "wait.event": waits.event,
    "workflow.run": waits.child_workflow,
}
_RESULTS_KEY = {"parallel": "branches", "foreach": "items"}


class Outcome(NamedTuple):
    status: StepStatus
    output: Json = None
    failure: Failure | None = None
    """None too when `onError` absorbed it."""

    @staticmethod
    def of(failure: Failure, absorbed: bool = False) -> "Outcome":
        return Outcome("failed", failure.as_output, None if absorbed else failure)


def stopped_by_guard(action: Action, context: Context) -> Outcome | None:
    """None if the action has no `if`, or that holds."""
    try:
        verdict = action.condition and context.judge(action.condition)
    except Failure as failure:
        return Outcome.of(failure)
    if verdict is None:
        return None
    context.run.verdicts.add((context.visit.step, context.part, verdict.holds))
    if verdict.holds:
        return None
    if context.part is None:
        context.visit.skipped_because.append(Reason("its `if`", verdict))
    else:
        context.note(f"`{context.key}` was skipped by its `if`: {verdict}")
    return Outcome("skipped")


def carry_out(action: Action, context: Context) -> Process[Outcome]:
    try:
        work = _fan_out if action.kind in _RESULTS_KEY else _with_retries
        return Outcome("succeeded", (yield from work(action, context)))
    except Failure as caught:
        failure = caught
    if isinstance(action.on_error, Action):
        try:
            return Outcome("succeeded", (yield from _fall_back(action.on_error, failure, context)))
        except Failure as second:
            context.note(f"the fallback of `{context.key}` failed too: {second}")
    return Outcome.of(failure, absorbed=action.on_error == "continue")


def _with_retries(action: Action, context: Context) -> Process[Json]:
    attempts, backoff, delay = action.retry or (1, "fixed", 0)
    for attempt in range(1, attempts):
        try:
            return (yield from _call(action, context, attempt))
        except Failure:
            yield context.world.clock.now + delay
            delay *= 2 if backoff == "exponential" else 1
    return (yield from _call(action, context, attempts))


def _fall_back(fallback: Action, failure: Failure, context: Context) -> Process[Json]:
    if context.part is None:  # it may read the error of its own step
        steps = {**context.roots["steps"], context.visit.step: failure.as_output}
        context = context.with_roots(steps=steps)
    return _call(fallback, replace(context, is_fallback=True), 1)


def _call(action: Action, context: Context, attempt: int) -> Process[Json]:
    if action.kind == "decision":
        config = decisions.question(action, context)
    else:
        config = context.expand(action.config, action.templates)
    call = context.begin_call(action.kind, config, attempt)
    try:
        call.output = yield from PAUSES.get(action.kind, leaves.perform)(action, call, context)
    except Failure as failure:
        call.status, call.error = "failed", failure.message
        _charge(call, context)
        raise
    call.status = "succeeded"
    _charge(call, context)
    return call.output


def _charge(call: Call, context: Context) -> None:
    """Its input was charged as it was expanded."""
    size = meter.CALL + meter.size_of([call.output, call.error, call.details])
    context.world.meter.spend(size, call.key)


def _fan_out(action: Action, context: Context) -> Process[Json]:
    """Best effort: every child is attempted, and only the failure of all fails the step."""
    context = context.with_roots(state=dict(context.roots["state"]))  # read once for the step
    if action.kind == "parallel":
        children = [(child, context) for child in action.children]
    else:
        children = [
            (action.children[0], context.with_roots(item=item, index=index))
            for index, item in enumerate(_items(action, context))
        ]
    outcomes: dict[int, Outcome] = {}

    def run_child(part: int, child: Action, scope: Context) -> Process[None]:
        outcomes[part] = stopped_by_guard(child, scope) or (yield from carry_out(child, scope))

    pool = Pool(context.world.clock)
    context.world.meter.spend(meter.ROW * len(children), context.key)
    for part, (child, scope) in enumerate(children):
        while len(pool) >= action.config["maxConcurrency"]:
            yield from pool.advance()
        pool.start(run_child(part, child, replace(scope, part=part)))
    while pool:
        yield from pool.advance()
    ordered = [outcomes[part] for part in range(len(children))]
    if ordered and all(outcome.failure for outcome in ordered):
        message = f"all of its {_RESULTS_KEY[action.kind]} failed, the first with: "
        raise Failure("ALL_CHILDREN_FAILED", message + str(ordered[0].failure))
    return {_RESULTS_KEY[action.kind]: [_child_result(outcome) for outcome in ordered]}


def _items(action: Action, context: Context) -> list[Json]:
    """The one place where an expression gives its real value, and not text."""
    if isinstance(action.config["items"], list):
        return list(context.expand(action.config, action.templates)["items"])
    expression = action.templates[0].parts[0]
    assert not isinstance(expression, str)
    items = context.evaluate(expression)
    if not isinstance(items, list):
        found = "missing or null" if items is None else brief(items)
        raise Failure("ITEMS_NOT_A_LIST", f"`items` needs a list, and {expression} is {found}")
    if len(items) > MAX_ITEMS:
        context.note(f"the platform may limit `items` to {MAX_ITEMS}; all ran here")
    return items


def _child_result(outcome: Outcome) -> Json:
    if outcome.status == "succeeded":
        return {"status": "succeeded", "output": outcome.output}
    return outcome.output or {"status": "skipped"}
