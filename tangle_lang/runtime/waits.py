"""Timers, correlated events and child workflows."""

from tangle_lang.base.times import duration_text
from tangle_lang.base.values import Json
from tangle_lang.expressions.conditions import condition_from
from tangle_lang.expressions.evaluator import Evaluator
from tangle_lang.ir.program import Action
from tangle_lang.runtime import leaves, meter, placeholders
from tangle_lang.runtime.context import Context, judge
from tangle_lang.runtime.engine.clock import NEVER, Process
from tangle_lang.runtime.inbox import PassedOver
from tangle_lang.runtime.results import Call, Failure
from tangle_lang.runtime.scenario import Delivery

MAX_DEPTH = 8


def timer(_action: Action, call: Call, context: Context) -> Process[Json]:
    yield context.world.clock.now + call.input["seconds"] * 1000
    return {"waited": True, "seconds": call.input["seconds"]}


def event(_action: Action, call: Call, context: Context) -> Process[Json]:
    world, config = context.world, call.input
    timeout = config.get("timeoutSeconds", NEVER) * 1000
    mock = world.mock(context.mock_keys)
    if mock and mock.takes <= timeout and (yield from leaves.play(mock, call, context)):
        return mock.output

    def take(delivery: Delivery) -> Delivery:
        require_source(config.get("source"), delivery, context)
        if "match" in config:
            require_match(config["match"], delivery, context)
        return delivery

    if taken := (yield from world.inbox.wait(call.at + timeout, take)):
        return taken.body
    waited = duration_text(timeout)
    raise Failure("WAIT_TIMEOUT", f"timed out after {waited} with no matching event")


def require_source(source: Json, delivery: Delivery, context: Context) -> None:
    """With no `source`, a step listens on the workflow's own hook."""
    wanted = Delivery("webhook")
    if source:
        wanted = Delivery("provider_event", None, source["provider"], source["event"])
    if wanted != delivery._replace(body=None, at=0):
        raise PassedOver(f"`{context.key}` was waiting for {wanted}")


def require_match(match: Json, delivery: Delivery, context: Context) -> None:
    """`match` was expanded when the run parked. Its paths read the delivery."""
    verdict = judge(condition_from(match), Evaluator({"trigger": delivery.as_trigger}))
    if not verdict.holds:
        raise PassedOver(f"in the `match` of `{context.key}`, {verdict}")


def child_workflow(_action: Action, call: Call, context: Context) -> Process[Json]:
    # A child is a whole run, so this module and the scheduler need each other.
    from tangle_lang.runtime.engine.scheduler import Scheduler

    world, name = context.world, call.input["workflow"]
    mock = world.mock(context.mock_keys)
    known = world.scenario.children.get(name)
    if not (mock and mock.has_output) and (name in world.lineage or (known and known.is_root)):
        chain = " -> ".join((*world.lineage, name))
        raise Failure("WORKFLOW_CYCLE", f"a workflow may not start its own ancestor: {chain}")
    if len(world.lineage) > MAX_DEPTH:
        raise Failure("WORKFLOW_TOO_DEEP", f"child workflows may go {MAX_DEPTH} deep")
    if (yield from leaves.play(mock, call, context)):
        return mock and mock.output
    if not known:
        call.placeholder = True
        return placeholders.output_of(call, world)
    world.meter.spend(meter.ROW * len(known.program.steps), context.key)
    inner = world.of_child(name)
    run = call.child = inner.new_run(Delivery("webhook", call.input.get("input", {})))
    yield from Scheduler(inner, run).process()
    if run.error:
        raise Failure(run.error.code, f"the child workflow `{name}` failed: {run.error}")
    return {"status": "succeeded", "steps": [step.output for step in run.steps.values()]}
