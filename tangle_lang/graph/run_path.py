"""A drawing coloured by the path that a run took."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import groupby

from tangle_lang.graph.drawing import (
    Arrow,
    Drawing,
    Mark,
    State,
    draw,
    fallback_key,
    marked,
    step_key,
    trigger_key,
)
from tangle_lang.ir.program import Program
from tangle_lang.runtime.results import Failure, Run, StepStatus
from tangle_lang.runtime.triggers import why_not_fired

_STATES: dict[StepStatus, State] = {
    "succeeded": "succeeded",
    "failed": "failed",
    "waiting": "waiting",
    "cancelled": "waiting",
}


def draw_run(program: Program, run: Run, started: datetime) -> Drawing:
    marks = dict(_trigger_marks(program, run, started)) | dict(_step_marks(program, run))
    keys = {step.id: step_key(index) for index, step in enumerate(program.steps)}
    settled = {(keys[each.source], keys[each.target], each.state) for each in run.crossings}

    def is_taken(arrow: Arrow) -> bool:
        if arrow.link == "start":
            return marks[arrow.source].state == "succeeded"
        target_ran = marks[arrow.target].state != "idle"
        if arrow.target not in keys.values():  # a fallback
            return target_ran
        ends = arrow.source, arrow.target
        is_satisfied = arrow.link != "failure" and (*ends, "satisfied") in settled
        return is_satisfied or (target_ran and (*ends, "failed") in settled)

    drawing = marked(draw(program), marks)
    arrows = tuple(arrow._replace(taken=is_taken(arrow)) for arrow in drawing.arrows)
    outcome = run.status.replace("_", " ") + (f" with {run.error.code}" if run.error else "")
    return drawing._replace(arrows=arrows).noting(f"this run: {outcome}")


def _trigger_marks(program: Program, run: Run, started: datetime) -> Iterator[tuple[str, Mark]]:
    for entry, rows in groupby(program.triggers, key=lambda row: row.entry):
        mark = Mark("failed", "failed")
        with suppress(Failure):
            reasons = why_not_fired(program._replace(triggers=tuple(rows)), run.trigger, started)
            mark = Mark("idle", "did not fire", *reasons) if reasons else Mark("succeeded", "fired")
        yield trigger_key(entry), mark


def _step_marks(program: Program, run: Run) -> Iterator[tuple[str, Mark]]:
    for index, step in enumerate(program.steps):
        visits = [visit for visit in run.timeline if visit.step == step.id]
        mark = _mark([visit.status for visit in visits])
        if visits and mark.state == "idle":
            mark = Mark("idle", "skipped", "; ".join(map(str, visits[-1].skipped_because)))
        yield step_key(index), mark
        fallbacks = [call for call in run.steps[step.id].calls if call.key == f"{step.id}.onError"]
        yield fallback_key(index), _mark([call.status for call in fallbacks])


def _mark(statuses: list[StepStatus]) -> Mark:
    """What ran in an early round is on the path, even if it was skipped in the last."""
    ran = [status for status in statuses if status in _STATES]
    if not ran:
        return Mark("idle")
    return Mark(_STATES[ran[-1]], f"ran {len(ran)} times, {ran[-1]}" if ran[1:] else ran[-1])
