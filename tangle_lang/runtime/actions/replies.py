"""Turns a host's reply into a call's output, or into a placeholder if the host has no answer."""

from tangle_lang.base.values import Json
from tangle_lang.runtime import placeholders
from tangle_lang.runtime.engine.context import ActionContext
from tangle_lang.runtime.engine.requests import Process, Reply, Sleep, timed_out
from tangle_lang.runtime.results import Call


def wait_out(
    reply: Reply, call: Call, context: ActionContext, time_limit: int | None = None
) -> Process[bool]:
    """Sleep for as long as a reply takes, raise its error, and tell whether it has an output."""
    now = context.run.clock.now
    call.origin, call.cost = reply.origin, reply.cost
    if reply.not_sent:
        call.details["notSent"] = reply.not_sent
    if time_limit is not None and now + reply.takes > call.at + time_limit:
        yield Sleep(call.at + time_limit)
        raise timed_out(time_limit)
    yield Sleep(now + reply.takes)
    if reply.error:
        raise reply.error
    return reply.origin is not None


def placeholder_for(call: Call, context: ActionContext, **known: Json) -> Json:
    """Return the call's placeholder, with the fields that the interpreter knows better."""
    run = context.run
    output = placeholders.stand_in(call.kind, call.input, str(call.id), run.options.catalog)
    output = output | known if known else output
    call.origin = "placeholder"
    fill = run.options.fill_placeholder
    return fill(run.program, call.id, output) if fill else output
