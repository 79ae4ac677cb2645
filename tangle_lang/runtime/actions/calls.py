"""The actions that a host performs in one go: agents, scripts, sandboxes and the trace analyst."""

from collections.abc import Iterable

from tangle_lang.base.values import Json, as_text, utf16_length
from tangle_lang.model.markers import Vocabulary
from tangle_lang.runtime.actions.replies import placeholder_for, wait_out
from tangle_lang.runtime.engine.context import ActionContext
from tangle_lang.runtime.engine.requests import Perform, Process
from tangle_lang.runtime.placeholders import is_marked
from tangle_lang.runtime.results import Call, Failure
from tangle_lang.schema.language import AGENT_RUN, TRACE_ANALYZE
from tangle_lang.semantic.attempts import allowance_of
from tangle_lang.semantic.tree import Action

MAX_PROMPT = 100_000


def perform(action: Action, call: Call, context: ActionContext, **known: Json) -> Process[Json]:
    """Return the host's output for a call, or else a placeholder that has the `known` fields."""
    time_limit = allowance_of(action).time_limit
    reply = yield Perform(action, call, context, time_limit)
    if (yield from wait_out(reply, call, context, time_limit)):
        return reply.output
    return placeholder_for(call, context, **known)


def run_script(action: Action, call: Call, context: ActionContext) -> Process[Json]:
    """Run a script's code, unless the host answers for it. A mock's `takes` comes on top."""
    time_limit = call.input["timeoutMs"]
    reply = yield Perform(action, call, context, time_limit)
    if reply.origin == "script":
        from tangle_lang.runtime.actions import scripts  # The sandbox is slow to import.

        call.origin = "script"
        ended = yield from scripts.run_code(action, call, context)
        reply = ended._replace(takes=reply.takes + ended.takes)
    if (yield from wait_out(reply, call, context, time_limit)):
        return reply.output
    return placeholder_for(call, context)


def run_agent(action: Action, call: Call, context: ActionContext) -> Process[Json]:
    """Run an agent action, checking its prompt's length and restoring any snapshot."""
    if (length := utf16_length(call.input["prompt"])) > MAX_PROMPT:
        message = f"a prompt may expand to {MAX_PROMPT:,} characters, and this has {length:,}"
        raise Failure("PROMPT_TOO_LONG", message)
    _restore_snapshot(call, context)
    output = yield from perform(action, call, context)
    if harness := call.input.get("harness"):
        _require_known(call, [harness], AGENT_RUN.fields["harness"].shape.vocabulary)
    return output


def spawn_sandbox(action: Action, call: Call, context: ActionContext) -> Process[Json]:
    """Run an action that spawns a sandbox, restoring any snapshot first."""
    _restore_snapshot(call, context)
    return perform(action, call, context)


def take_snapshot(action: Action, call: Call, context: ActionContext) -> Process[Json]:
    """Take a snapshot, and store it under the step that `sandbox` points at, where
    `resume` looks.
    """
    stand_in = f"snap_{context.run.id}_{context.id}"
    output = yield from perform(action, call, context, snapshotId=stand_in)
    if owner := next((each.step for each in action.references if each.at and each.step), None):
        given = output.get("snapshotId") if isinstance(output, dict) else None
        context.run.store.snapshots[owner.id] = as_text(given) or stand_in
    else:
        context.note("`sandbox` points at no step, so no `resume` will find this snapshot")
    return output


def analyze_trace(action: Action, call: Call, context: ActionContext) -> Process[Json]:
    """Run a trace analysis action, and check that its kinds are known."""
    output = yield from perform(action, call, context, analyzedAt=context.run.clock.timestamp)
    _require_known(call, call.input["kinds"], TRACE_ANALYZE.fields["kinds"].shape.item.vocabulary)
    return output


def _require_known(call: Call, names: Iterable[str], known: Vocabulary | None) -> None:
    """Raise `Failure` if a placeholder would stand in for an unknown name. A mock may do so."""
    for name in names if call.origin == "placeholder" else ():
        if known and name not in known.names and not is_marked(name):
            message = f"tangle-lang does not know the {known.noun} `{name}`; mock this step"
            raise Failure("UNKNOWN_NAME", message)


def _restore_snapshot(call: Call, context: ActionContext) -> None:
    """Record the snapshot that the sandbox starts from. It is null for a cold start."""
    if call.input.get("resume"):
        call.details["restored"] = context.run.store.snapshots.get(context.id.step)
    elif "fromSnapshot" in call.input:
        call.details["restored"] = call.input["fromSnapshot"]
