"""One call of a leaf action: what the platform checks first, then the mock or a stand-in."""

from collections.abc import Callable

from tangle_lang.base.times import duration_text, milliseconds
from tangle_lang.base.values import Json, as_text, utf16_length
from tangle_lang.expressions.tree import Path
from tangle_lang.ir.program import Action
from tangle_lang.model.calls import ANALYST_KINDS
from tangle_lang.model.profile import HARNESSES
from tangle_lang.model.sandboxes import Topology
from tangle_lang.runtime import hub, notify, placeholders
from tangle_lang.runtime.context import Context
from tangle_lang.runtime.engine.clock import Process
from tangle_lang.runtime.results import Call, Failure
from tangle_lang.runtime.scenario import Mock

MAX_PROMPT = 100_000

_Hook = Callable[[Action, Call, Context], None]


def perform(action: Action, call: Call, context: Context) -> Process[Json]:
    world = context.world
    if before := _BEFORE.get(action.kind):
        before(action, call, context)
    mock = world.mock(context.mock_keys)
    if mock is None and action.kind == "integration.invoke":
        mock = world.hub_mock(call.input["path"])
    if (yield from play(mock, call, context)):
        assert mock
        call.output = mock.output
    elif action.kind == "script.run":
        from tangle_lang.runtime.sandbox.script_run import run_script

        call.output = yield from run_script(action, call, context)
    else:
        _refuse_unknown_names(call)
        call.output, call.placeholder = placeholders.output_of(call, world), True
    if after := _AFTER.get(action.kind):
        after(action, call, context)
    return call.output


def play(mock: Mock | None, call: Call, context: Context) -> Process[bool]:
    """Lets a mock's time pass and raises its error. Tells whether it has an output."""
    takes, budget = mock.takes if mock else 0, _budget(call)
    if budget is not None and takes > budget:
        yield context.world.clock.now + budget
        raise timed_out(budget)
    yield context.world.clock.now + takes
    if mock and mock.error is not None:
        raise Failure("STEP_FAILED", mock.error)
    return bool(mock and mock.has_output)


def timed_out(budget: int) -> Failure:
    return Failure("STEP_TIMEOUT", f"timed out after {duration_text(budget)}")


def _budget(call: Call) -> int | None:
    key = {"agent.run": "timeout", "script.run": "timeoutMs"}.get(call.kind)
    return milliseconds(call.input[key]) if key else None


def _refuse_unknown_names(call: Call) -> None:
    """Nothing can stand in for what we do not know. A mock can."""
    config = call.input
    named: list[tuple[str, Json, Json]] = []
    if call.kind == "agent.run":
        named = [
            ("harness", [config["harness"]], HARNESSES.names),
            ("topology", config.get("topology", ()), Topology.one_of),
        ]
    elif call.kind == "trace.analyze":
        named = [("analyst kind", config["kinds"], ANALYST_KINDS.names)]
    for noun, names, known in named:
        for name in names:
            if name not in known and not placeholders.is_marked(name):
                message = f"tangle-lang does not know the {noun} `{name}`; mock this step"
                raise Failure("UNKNOWN_NAME", message)


def _start_agent(action: Action, call: Call, context: Context) -> None:
    if (length := utf16_length(call.input["prompt"])) > MAX_PROMPT:
        message = f"a prompt may expand to {MAX_PROMPT:,} characters, and this has {length:,}"
        raise Failure("PROMPT_TOO_LONG", message)
    _restore(action, call, context)


def _restore(_action: Action, call: Call, context: Context) -> None:
    """`restored` is null for a cold start."""
    if call.input.get("resume"):
        call.details["restored"] = context.world.store.snapshots.get(context.visit.step)
    elif "fromSnapshot" in call.input:
        call.details["restored"] = call.input["fromSnapshot"]


def _record_snapshot(action: Action, call: Call, context: Context) -> None:
    """Under the step that its `sandbox` points at, which is where `resume` looks."""
    world = context.world
    paths = (part for each in action.templates for part in each.parts if isinstance(part, Path))
    owner = next((path.segments[0] for path in paths if path.root == "steps" and path.segments), "")
    if isinstance(owner, int):
        owner = world.step_ids[owner] if owner < len(world.step_ids) else ""
    if owner not in world.step_ids:
        context.note("`sandbox` points at no step, so no `resume` will find this snapshot")
        return
    given = call.output.get("snapshotId") if isinstance(call.output, dict) else None
    world.store.snapshots[owner] = as_text(given) or f"snap_{world.run_id}_{context.key}"


def _admit(action: Action, call: Call, context: Context) -> None:
    hub.admit_step(call.input, (each.at for each in action.templates), context.world)


_BEFORE: dict[str, _Hook] = {
    "agent.run": _start_agent,
    "sandbox.spawn": _restore,
    "integration.invoke": _admit,
    "notify": notify.record_request,
}
_AFTER: dict[str, _Hook] = {
    "sandbox.snapshot": _record_snapshot,
    "notify": notify.check_response,
}
