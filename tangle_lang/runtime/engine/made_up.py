"""Follows made-up data through a run, so that no flag sends it to a real service."""

import re
from collections.abc import Iterator, Sequence

from tangle_lang.base.redaction import STAND_IN
from tangle_lang.base.values import Json, compact_json
from tangle_lang.base.wording import quote
from tangle_lang.runtime.engine.context import ActionContext, RunContext
from tangle_lang.runtime.placeholders import is_marked
from tangle_lang.runtime.results import Call, EdgeState, Run
from tangle_lang.semantic.effects import effects_of
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.tree import Action, Need, Notify, Parallel, Place, Reference, Step

_STAND_IN = re.compile(rf"(?<![\w.])(?:{STAND_IN})(?![\w.])")


def made_up_source(context: ActionContext, sent: Json = None) -> str | None:
    """Name some made-up data that a call may depend on, or return None if there is none.

    It traces where the input comes from, since a made-up number looks like any other.
    """
    run = context.run
    if run.options.is_mutating:
        return "a mutant"
    if run.scenario.is_made_up:
        return "a scenario that has `madeUp: true`"
    if any(each.lacks_a_reply for each in context.visit.calls if each.id == context.id):
        return "the placeholder for an earlier call of this script"
    actions = _actions(run.program.steps[context.step_index], context.id.part)
    return _read_by(actions, run, set()) or _written_in(sent)


def made_up_cause(context: ActionContext, sent: Json = None) -> str | None:
    """Name some made-up data that a call may hold, or that decided that it is made."""
    return made_up_source(context, sent) or _in_route(context)


def _in_route(context: ActionContext) -> str | None:
    """Name made-up data in a call's `if`, or in a guard or a failure on the way to it."""
    run, step = context.run, context.run.program.steps[context.step_index]
    reads = list(_reads(_actions(step, context.id.part), "if"))
    failed = []
    for need, state in _edges_taken_to(step, run):
        if state == "failed":
            failed.append(need.source)
        else:
            reads += need.references
    uses_state = any(each.path.root == "state" for each in reads)
    sources = (_in_output(each, run, set()) for each in failed)
    source = _behind(reads, uses_state, run, set()) or next(filter(None, sources), None)
    return source or (_in_route(run.started_by) if run.started_by else None)


def _edges_taken_to(step: Step, run: RunContext) -> Iterator[tuple[Need, EdgeState]]:
    """Yield each edge by which the run came to a step, from however far back, and its state."""
    steps = {each.id: each for each in run.program.steps}
    reached = {step.id}
    for edge in reversed(run.result.transitions):
        if edge.target in reached and edge.state != "dead":
            reached.add(edge.source)
            yield steps[edge.target].needs[edge.position], edge.state


def _read_by(actions: Sequence[Action], run: RunContext, seen: set[Step]) -> str | None:
    """Name the first source of made-up data that the actions read, or return None."""
    return _behind(list(_reads(actions, "config")), any(map(_uses_state, actions)), run, seen)


def _behind(
    reads: Sequence[Reference], uses_state: bool, run: RunContext, seen: set[Step]
) -> str | None:
    """Name the first source of made-up data that some reads lead to, or return None."""
    if any(each.path.root == "trigger" for each in reads) and (source := _in_trigger(run)):
        return source
    for step in _steps_behind(reads, uses_state, run):
        if step not in seen:
            seen.add(step)
            if source := _in_output(step, run, seen):
                return source
    return None


def _in_trigger(run: RunContext) -> str | None:
    """Name the source of made-up data in a run's trigger, or return None."""
    if run.started_by:
        return made_up_source(run.started_by)
    is_made_up = run.scenario.is_trigger_made_up and run.result.trigger.kind != "schedule"
    return "the made-up trigger" if is_made_up else None


def _in_output(step: Step, run: RunContext, seen: set[Step]) -> str | None:
    """Name made-up data in a step's output. A mock or an answer is the user's own."""
    calls = run.result.steps[step.id].calls
    if any(map(_gave_a_placeholder, calls)):
        return f"the placeholder output of {quote(step.id)}"
    if any(each.origin in ("live", "script", "child") for each in calls):
        return _read_by(list(step.action.walk()), run, seen)
    return None


def _actions(step: Step, part: int | None) -> list[Action]:
    """List the actions whose expressions can feed a call: all but its sibling branches."""
    action = step.action
    is_branch = part is not None and isinstance(action, Parallel)
    return list((action.children[part or 0] if is_branch else action).walk())


def _reads(actions: Sequence[Action], place: Place) -> Iterator[Reference]:
    """Yield the references in the actions' configs, or in their `if`s."""
    return (read for each in actions for read in each.references if read.place == place)


def _steps_behind(reads: Sequence[Reference], uses_state: bool, run: RunContext) -> Iterator[Step]:
    """Yield the steps whose outputs are read, and with `uses_state` those that may write it."""
    for read in reads:
        if read.path.root in ("steps", "history"):
            yield from [read.step] if read.step else run.program.steps
    if uses_state:
        yield from (each.step for each in run.program.actions if _uses_state(each, writing=True))


def _uses_state(action: Action, writing: bool = False) -> bool:
    """Tell whether an action uses the state, or may write it if `writing` is set."""
    uses = (each for each in effects_of(action, Environment()) if each.via == "state")
    return any(each.may_write or not writing for each in uses)


def _gave_a_placeholder(call: Call) -> bool:
    """Tell whether a call, or one in its child run, used a placeholder for a reply."""
    if call.child:
        return any(map(_gave_a_placeholder, _calls_in(call.child)))
    return (call.origin == "placeholder" and call.kind != Notify.kind) or call.lacks_a_reply


def _calls_in(run: Run) -> Iterator[Call]:
    """Yield every call in a run's timeline."""
    return (call for visit in run.timeline for call in visit.calls)


def _written_in(sent: Json) -> str | None:
    """Name made-up data that shows in the text, as when a recording supplies it."""
    text = compact_json(sent)
    if is_marked(text):
        return "a placeholder"
    return "the stand-in for a hidden credential" if _STAND_IN.search(text) else None
