"""Follows made-up data through a run, so that a live run does not send it unasked."""

import re
from collections.abc import Iterator, Sequence

from tangle_lang.base.redaction import STAND_IN
from tangle_lang.base.values import Json, compact_json
from tangle_lang.base.wording import quote
from tangle_lang.runtime.engine.context import ActionContext, RunContext
from tangle_lang.runtime.placeholders import is_marked
from tangle_lang.runtime.results import Call, Run
from tangle_lang.semantic.effects import effects_of
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.tree import Action, Notify, Parallel, Reference, Step

_STAND_IN = re.compile(rf"(?<![\w.])(?:{STAND_IN})(?![\w.])")


class MadeUpData:
    """A tracer of where a call's input comes from, since a made-up number looks like any other."""

    def __init__(self) -> None:
        self._child_triggers: dict[tuple[str, ...], str] = {}
        """By a child's lineage, the made-up data in the input that its parent gave it."""

    def source_in(self, context: ActionContext, sent: Json) -> str | None:
        """Name some made-up data that a call's input may hold, or return None if it holds none."""
        run = context.run
        step = run.program.steps[context.step_index]
        own_calls = (each for each in context.visit.calls if each.id == context.id)
        if any(map(_lacked_a_reply, own_calls)):
            return "the placeholder for an earlier call of this script"
        return self._read_by(_actions(step, context.id.part), run, set()) or _written_in(sent)

    def hand_to_child(self, context: ActionContext, workflow_id: str) -> None:
        """Note whether the child that a step starts gets made-up data as its trigger."""
        if source := self.source_in(context, None):
            self._child_triggers[*context.run.lineage, workflow_id] = source

    def _read_by(self, actions: Sequence[Action], run: RunContext, seen: set[Step]) -> str | None:
        """Name the first source of made-up data that the actions read, or return None."""
        reads_trigger = any(each.path.root == "trigger" for each in _reads(actions))
        if reads_trigger and (source := self._in_trigger(run)):
            return source
        for step in _steps_read_by(actions, run):
            if step not in seen:
                seen.add(step)
                if source := self._in_output(step, run, seen):
                    return source
        return None

    def _in_trigger(self, run: RunContext) -> str | None:
        """Name the source of made-up data in a run's trigger, or return None."""
        if run.child_id:
            return self._child_triggers.get(run.lineage)
        is_made_up = run.scenario.is_trigger_made_up and run.result.trigger.kind != "schedule"
        return "the made-up trigger" if is_made_up else None

    def _in_output(self, step: Step, run: RunContext, seen: set[Step]) -> str | None:
        """Name made-up data in a step's output. A mock or an answer is the user's own."""
        calls = run.result.steps[step.id].calls
        if any(map(_gave_a_placeholder, calls)):
            return f"the placeholder output of {quote(step.id)}"
        if any(each.origin in ("live", "script", "child") for each in calls):
            return self._read_by(list(step.action.walk()), run, seen)
        return None


def _actions(step: Step, part: int | None) -> list[Action]:
    """List the actions whose expressions can feed a call: all but its sibling branches."""
    action = step.action
    is_branch = part is not None and isinstance(action, Parallel)
    return list((action.children[part or 0] if is_branch else action).walk())


def _reads(actions: Sequence[Action]) -> Iterator[Reference]:
    """Yield the references in the actions' configs."""
    return (read for each in actions for read in each.references if read.place == "config")


def _steps_read_by(actions: Sequence[Action], run: RunContext) -> Iterator[Step]:
    """Yield the steps whose outputs some actions read, or whose writes to the state they may."""
    for read in _reads(actions):
        if read.path.root in ("steps", "history"):
            yield from [read.step] if read.step else run.program.steps
    if any(map(_uses_state, actions)):
        yield from (each.step for each in run.program.actions if _uses_state(each, writing=True))


def _uses_state(action: Action, writing: bool = False) -> bool:
    """Tell whether an action uses the state, or may write it if `writing` is set."""
    uses = (each for each in effects_of(action, Environment()) if each.via == "state")
    return any(each.may_write or not writing for each in uses)


def _gave_a_placeholder(call: Call) -> bool:
    """Tell whether a call, or one in its child run, used a placeholder for a reply."""
    if call.child:
        return any(map(_gave_a_placeholder, _calls_in(call.child)))
    return (call.origin == "placeholder" and call.kind != Notify.kind) or _lacked_a_reply(call)


def _calls_in(run: Run) -> Iterator[Call]:
    """Yield every call in a run's timeline."""
    return (call for visit in run.timeline for call in visit.calls)


def _lacked_a_reply(script: Call) -> bool:
    """Tell whether any of a script's Hub calls was not sent."""
    return any("notSent" in each for each in script.details.get("hub", ()))


def _written_in(sent: Json) -> str | None:
    """Name made-up data that shows in the text, as when a recording supplies it."""
    text = compact_json(sent)
    if is_marked(text):
        return "a placeholder"
    return "the stand-in for a hidden credential" if _STAND_IN.search(text) else None
