"""Colours a drawing by the path that a run took."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import groupby

from tangle_lang.base.redaction import Secrets
from tangle_lang.graph.drawing import (
    Arrow,
    Drawing,
    Mark,
    State,
    draw,
    fallback_key,
    step_key,
    trigger_key,
)
from tangle_lang.graph.labels import one_line
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.runtime.results import Failure, Run, StepStatus, Visit
from tangle_lang.runtime.triggers import why_not_fired
from tangle_lang.semantic.tree import Decision, Program, Step

_STATES: dict[StepStatus, State] = {
    "succeeded": "succeeded",
    "failed": "failed",
    "waiting": "waiting",
    "cancelled": "waiting",
}
_MOST_CHOICES = 4


def draw_run(workflow: LoadedWorkflow, run: Run, started: datetime, secrets: Secrets) -> Drawing:
    program = workflow.runnable()
    marks = dict(_trigger_marks(program, run, started))
    for step in program.steps:
        marks[step_key(step.index)] = _step_mark(step, run.steps[step.id].timeline)
        marks[fallback_key(step.index)] = _fallback_mark(step, run)
    settled = {
        (step_key(program.step_at[each.target].index), each.position, each.state)
        for each in run.transitions
    }

    def is_taken(arrow: Arrow) -> bool:
        if arrow.link == "start":
            return marks[arrow.source].state == "succeeded"
        target_ran = marks[arrow.target].state != "idle"
        if arrow.position is None:  # It leads to a fallback.
            return target_ran
        edge = arrow.target, arrow.position
        is_satisfied = arrow.link != "failure" and (*edge, "satisfied") in settled
        return is_satisfied or (target_ran and (*edge, "failed") in settled)

    drawing = draw(program, secrets, marks, workflow.environment)
    arrows = tuple(arrow._replace(taken=is_taken(arrow)) for arrow in drawing.arrows)
    outcome = run.status.replace("_", " ") + (f" with {run.error.code}" if run.error else "")
    return drawing._replace(arrows=arrows).with_note(one_line(f"this run: {outcome}", secrets, 100))


def _trigger_marks(program: Program, run: Run, started: datetime) -> Iterator[tuple[str, Mark]]:
    for entry, rows in groupby(program.triggers, key=lambda row: row.entry):
        mark = Mark("failed", "failed")
        with suppress(Failure):
            reasons = why_not_fired(program._replace(triggers=tuple(rows)), run.trigger, started)
            mark = Mark("idle", "did not fire", *reasons) if reasons else Mark("succeeded", "fired")
        if run.trigger.passes_triggers_by:
            mark = Mark("idle", "did not fire", f"{run.trigger} needs no trigger")
        yield trigger_key(entry), mark


def _step_mark(step: Step, visits: list[Visit]) -> Mark:
    mark = _mark([visit.status for visit in visits])
    if visits and mark.state == "idle":
        return Mark("idle", "skipped", "; ".join(map(str, visits[-1].skipped_because)))
    if isinstance(step.action, Decision) and (choices := _choices(visits)):
        ending = "" if mark.state == "succeeded" else f", then {mark.state}"
        return Mark(mark.state, f"chose {choices}{ending}")
    return mark


def _choices(visits: list[Visit]) -> str:
    """List the options that a decision took, in order. A long list keeps its end."""
    choices = [
        visit.output["choice"] + (" at the timeout" if visit.output.get("timedOut") else "")
        for visit in visits
        if visit.status == "succeeded"
    ]
    return ", ".join(["…", *choices[-_MOST_CHOICES:]] if choices[_MOST_CHOICES:] else choices)


def _fallback_mark(step: Step, run: Run) -> Mark:
    fallback = CallId(step.id, is_fallback=True)
    return _mark([call.status for call in run.steps[step.id].calls if call.id == fallback])


def _mark(statuses: list[StepStatus]) -> Mark:
    """A step that ran in an early round is on the path, even if it was skipped in the last."""
    ran = [status for status in statuses if status in _STATES]
    if not ran:
        return Mark("idle")
    return Mark(_STATES[ran[-1]], f"ran {len(ran)} times, {ran[-1]}" if ran[1:] else ran[-1])
