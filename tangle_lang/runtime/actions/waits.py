"""`wait.timer` and `wait.event`, and the matching of events that decisions share."""

from collections.abc import Callable
from typing import TypeVar

from tangle_lang.base.times import duration_text
from tangle_lang.base.values import Json
from tangle_lang.expressions.conditions import Condition
from tangle_lang.expressions.evaluator import Evaluator
from tangle_lang.runtime.actions.replies import wait_out
from tangle_lang.runtime.conditions import judge
from tangle_lang.runtime.engine.clock import NEVER
from tangle_lang.runtime.engine.context import ActionContext
from tangle_lang.runtime.engine.inbox import Arrival, NotTakenError, Taker
from tangle_lang.runtime.engine.requests import Await, Perform, Process, Reply, Sleep
from tangle_lang.runtime.results import Call, Failure
from tangle_lang.runtime.scenario import Delivery
from tangle_lang.runtime.triggers import hook_refusal
from tangle_lang.semantic.attempts import allowance_of
from tangle_lang.semantic.tree import Action, WaitEvent

_T = TypeVar("_T")


def wait_for_timer(_action: Action, call: Call, _context: ActionContext) -> Process[Json]:
    """Sleep for a timer action's seconds on the run's clock, and return its output."""
    yield Sleep(call.at + call.input["seconds"] * 1000)
    return {"waited": True, "seconds": call.input["seconds"]}


def wait_for_event(action: WaitEvent, call: Call, context: ActionContext) -> Process[Json]:
    """Wait for a matching event and return its body, or fail on timeout."""
    config, match = call.input, action.expanded_match(call.input)
    timeout = allowance_of(action).time_limit or NEVER
    reply: Reply = yield Perform(action, call, context)
    if reply != Reply() and reply.takes <= timeout and (yield from wait_out(reply, call, context)):
        return reply.output

    def take(delivery: Delivery) -> Delivery:
        """Return a delivery if its source and content match the wait, or else raise."""
        require_source(config.get("source"), delivery, context)
        if match:
            require_match(match, delivery, context)
        return delivery

    if taken := (yield from first_taken(call, context, call.at + timeout, take)):
        return taken.body
    waited = duration_text(timeout)
    raise Failure("WAIT_TIMEOUT", f"timed out after {waited} with no matching event")


def first_taken(
    call: Call, context: ActionContext, until: int, take: Callable[[Delivery], _T]
) -> Process[_T | None]:
    """Return what `take` makes of the first event that it accepts, or None at `until`."""
    inbox = context.run.inbox
    arrival: Arrival | None = None
    while arrival := (yield Await(call, context, until, arrival)):
        position, delivery = arrival
        with inbox.awaiting(arrival):
            yield Sleep(delivery.at)
        if position in inbox.taken_by:  # A step of another run was first.
            continue
        try:
            if delivery.kind == "webhook" and (refusal := hook_refusal(delivery)):
                raise NotTakenError(refusal)
            result = take(delivery)
        except NotTakenError as reason:
            inbox.reasons[position] = str(reason)
        else:
            inbox.taken_by[position] = Taker(context.run.outermost.run_id, context.id.step)
            return result
    yield Sleep(until)
    return None


def require_source(source: Json, delivery: Delivery, context: ActionContext) -> None:
    """Raise `NotTakenError` unless a delivery comes from `source`.

    With no `source`, a step listens on the workflow's own hook.
    """
    wanted = Delivery("webhook")
    if source:
        wanted = Delivery("provider_event", None, source["provider"], source["event"])
    if wanted != delivery._replace(body=None, at=0):
        raise NotTakenError(f"`{context.id}` was waiting for {wanted}")


def require_match(match: Condition, delivery: Delivery, context: ActionContext) -> None:
    """Raise `NotTakenError` unless a delivery meets `match`, as expanded when the run parked."""
    verdict = judge(match, Evaluator({"trigger": delivery.as_trigger}))
    if not verdict.holds:
        raise NotTakenError(f"in the `match` of `{context.id}`, {verdict}")
