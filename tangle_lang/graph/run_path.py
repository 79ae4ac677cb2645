"""Colours a drawing by the path that a run took."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import groupby

from tangle_lang.base.redaction import Secrets
from tangle_lang.base.values import Json
from tangle_lang.base.wording import plural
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
    """Draw a workflow with a run's step statuses and the edges that it took."""
    program = workflow.runnable()
    marks = dict(_trigger_marks(program, run, started))
    for step in program.steps:
        marks[step_key(step.index)] = _step_mark(step, run)
        marks[fallback_key(step.index)] = _fallback_mark(step, run)
    settled = {
        (step_key(program.step_at[each.target].index), each.position, each.state)
        for each in run.transitions
    }

    def is_taken(arrow: Arrow) -> bool:
        """Tell whether the run followed this arrow."""
        if arrow.link == "start":
            return marks[arrow.source].state == "succeeded"
        target_ran = marks[arrow.target].state != "idle"
        if arrow.position is None:  # It leads to a fallback.
            return target_ran
        edge = arrow.target, arrow.position
        is_satisfied = arrow.link != "failure" and (*edge, "satisfied") in settled
        return target_ran and (is_satisfied or (*edge, "failed") in settled)

    drawing = draw(program, secrets, marks, workflow.environment)
    arrows = tuple(arrow._replace(taken=is_taken(arrow)) for arrow in drawing.arrows)
    outcome = run.status.replace("_", " ") + (f" with {run.error.code}" if run.error else "")
    outcome += f" at {run.failed_step}" if run.failed_step else ""
    return drawing._replace(arrows=arrows).with_note(one_line(f"this run: {outcome}", secrets, 100))


def path_to_json(drawing: Drawing) -> Json:
    """Write what a run has added to a drawing, for `with_path` to add to another."""
    marks = [[box.key, *box.mark] for box in drawing.boxes if box.mark]
    return {"marks": marks, "taken": [arrow.taken for arrow in drawing.arrows]}


def with_path(drawing: Drawing, marks: Iterable[Json], taken: Iterable[bool]) -> Drawing:
    """Colour the plain drawing of the workflow that has run."""
    by_key = {key: Mark(*fields) for key, *fields in marks}
    boxes = (box._replace(mark=by_key.get(box.key)) for box in drawing.boxes)
    arrows = (arrow._replace(taken=was) for arrow, was in zip(drawing.arrows, taken, strict=False))
    return drawing._replace(boxes=tuple(boxes), arrows=tuple(arrows))


def _trigger_marks(program: Program, run: Run, started: datetime) -> Iterator[tuple[str, Mark]]:
    """Yield each trigger's box id, with a mark for whether it fired."""
    for entry, rows in groupby(program.triggers, key=lambda row: row.entry):
        mark = Mark("failed", "failed")
        with suppress(Failure):
            reasons = why_not_fired(program._replace(triggers=tuple(rows)), run.trigger, started)
            mark = Mark("idle", "did not fire", *reasons) if reasons else Mark("succeeded", "fired")
        if run.trigger.passes_triggers_by:
            mark = Mark("idle", "did not fire", f"{run.trigger} needs no trigger")
        yield trigger_key(entry), mark


def _step_mark(step: Step, run: Run) -> Mark:
    """Build the mark that shows how a step ended in a run, and how often it ran."""
    result = run.steps[step.id]
    mark = _mark_of_visits(step, result.timeline)
    if run.error and run.failed_step == step.id and result.status != "failed":
        is_spent = run.error.code == "CYCLE_BUDGET_EXCEEDED"
        ending = "out of visits" if is_spent else "failed the run"
        note = f"ran {plural(result.visits, 'time')}, then {ending}"
        mark = Mark("failed", note, run.error.message, ending)
    count = f"\u00d7{result.visits}" if result.visits > 1 else ""
    return mark._replace(gist=f"{count} {mark.gist}".strip())


def _mark_of_visits(step: Step, visits: list[Visit]) -> Mark:
    """Summarise a step's visits as a mark, with why it was skipped or what it chose."""
    mark = _mark([visit.status for visit in visits])
    if visits and mark.state == "idle":
        return Mark("idle", "skipped", "; ".join(map(str, visits[-1].skipped_because)))
    if isinstance(step.action, Decision) and (choices := _choices(visits)):
        ending = "" if mark.state == "succeeded" else f", then {mark.state}"
        gist = mark.gist or choices.rpartition(", ")[2]
        return Mark(mark.state, f"chose {choices}{ending}", gist=gist)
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
    """Build the mark that shows how a step's fallback ended in a run."""
    fallback = CallId(step.id, is_fallback=True)
    return _mark([call.status for call in run.steps[step.id].calls if call.id == fallback])


def _mark(statuses: list[StepStatus]) -> Mark:
    """Sum up a step's statuses as one mark.

    A step that ran in an early round is on the path, even if it was skipped in the last.
    """
    ran = [status for status in statuses if status in _STATES]
    if not ran:
        return Mark("idle")
    note = f"ran {len(ran)} times, {ran[-1]}" if ran[1:] else ran[-1]
    return Mark(_STATES[ran[-1]], note, gist="" if ran[-1] == "succeeded" else ran[-1])
