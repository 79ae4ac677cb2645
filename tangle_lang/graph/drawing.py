"""What a picture of a workflow holds, in no particular format. All its text is safe to print."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from tangle_lang.graph import labels
from tangle_lang.graph.labels import shown
from tangle_lang.ir.program import Action, Need, Program, Step, TriggerRow

Family = Literal["trigger", "agent", "code", "call", "decision", "wait", "fan", "unknown"]
Link = Literal["start", "implicit", "declared", "back", "failure"]
State = Literal["succeeded", "failed", "waiting", "idle", "error"]

_FAMILIES: dict[str, Family] = {
    "agent.run": "agent",
    "trace.analyze": "agent",
    "script.run": "code",
    "sandbox.spawn": "code",
    "sandbox.snapshot": "code",
    "integration.invoke": "call",
    "notify": "call",
    "line.send": "call",
    "decision": "decision",
    "wait.timer": "wait",
    "wait.event": "wait",
    "workflow.run": "wait",
    "parallel": "fan",
    "foreach": "fan",
}
_BOX_WIDTH = 36
_GUARD_WIDTH = 30
_MOST_LINES = 4


class Mark(NamedTuple):
    """What a run or the checker has to say about a box."""

    state: State
    note: str = ""
    detail: str = ""


class Box(NamedTuple):
    key: str
    """Ours, never a user's text: see `step_key`."""
    family: Family
    title: str
    lines: tuple[str, ...]
    parts: tuple[tuple[Family, tuple[str, ...]], ...] = ()
    """The actions inside a fan-out, each with its lines."""
    tooltip: str = ""
    mark: Mark | None = None


class Arrow(NamedTuple):
    source: str
    target: str
    link: Link
    lines: tuple[str, ...] = ()
    tooltip: str = ""
    taken: bool | None = None
    """Whether a run went this way. None when no run is shown."""


class Drawing(NamedTuple):
    title: str
    boxes: tuple[Box, ...]
    arrows: tuple[Arrow, ...]
    notes: tuple[str, ...] = ()
    """For below the title."""

    def noting(self, note: str) -> "Drawing":
        return self._replace(notes=(*self.notes, shown(note, 100)))


def step_key(index: int) -> str:
    return f"s{index}"


def trigger_key(entry: int) -> str:
    return f"t{entry}"


def fallback_key(index: int) -> str:
    return f"f{index}"


def draw(program: Program) -> Drawing:
    ids = [step.id for step in program.steps]
    entries = groupby(program.triggers, key=lambda row: row.entry)
    boxes = [_trigger_box(list(rows)) for _, rows in entries]
    arrows = [
        Arrow(trigger.key, step_key(index), "start")
        for index, step in enumerate(program.steps)
        if all(need.back for need in step.needs)
        for trigger in boxes
    ]
    for index, step in enumerate(program.steps):
        boxes.append(_step_box(index, step, ids))
        arrows += [_arrow(need, index, step, ids) for need in step.needs]
        if isinstance(fallback := step.action.on_error, Action):
            lines = _wrapped(labels.action_summary(fallback))
            boxes.append(Box(fallback_key(index), _family(fallback), "fallback", lines))
            arrows.append(Arrow(step_key(index), fallback_key(index), "failure", ("on error",)))
    drawing = Drawing(shown(program.name, 100), tuple(boxes), tuple(arrows))
    return drawing if program.enabled else drawing.noting("switched off")


def marked(drawing: Drawing, marks: Mapping[str, Mark]) -> Drawing:
    """`marks` go by the boxes' keys."""
    safe = {
        key: Mark(mark.state, shown(mark.note, _BOX_WIDTH), shown(mark.detail))
        for key, mark in marks.items()
    }
    return drawing._replace(boxes=tuple(b._replace(mark=safe.get(b.key)) for b in drawing.boxes))


def _family(action: Action) -> Family:
    return _FAMILIES.get(action.kind, "unknown")


def _wrapped(text: str, width: int = _BOX_WIDTH) -> tuple[str, ...]:
    line = shown(text, width * (_MOST_LINES + 1))
    if len(line) <= width:
        return (line,) if line.strip() else ()
    # A name may run over a little, which reads better than breaking it.
    longest = min(max(map(len, line.split()), default=0), 2 * width)
    lines = textwrap.wrap(
        line, max(width, longest), max_lines=_MOST_LINES, placeholder=" …", break_on_hyphens=False
    )
    return tuple(lines)


def _trigger_box(rows: list[TriggerRow]) -> Box:
    row = rows[0]
    facts = [
        ", ".join(each.action for each in rows if each.action),
        row.repo,
        labels.schedule_words(row),
        row.until and f"until {row.until}",
        row.when and f"when {labels.condition_words(row.when, ())}",
        None if row.enabled else "switched off",
    ]
    lines = tuple(line for fact in facts if fact for line in _wrapped(fact))
    title = shown(labels.trigger_name(row), 64)
    tooltip = shown(f"when {row.when}") if row.when else ""
    return Box(trigger_key(row.entry), "trigger", title, lines, tooltip=tooltip)


def _step_box(index: int, step: Step, ids: Sequence[str]) -> Box:
    action = step.action
    joins = step.join != "all" or sum(not need.back for need in step.needs) > 1
    lines = _action_lines(action, ids, [f"join: {step.join}"] if joins else [])
    tooltip = shown(f"if {action.condition}") if action.condition else ""
    parts = tuple(_parts(action, ids))
    return Box(step_key(index), _family(action), shown(step.id, 64), lines, parts, tooltip)


def _action_lines(action: Action, ids: Sequence[str], traits: list[str]) -> tuple[str, ...]:
    summary = labels.action_summary(action)
    facts = [
        *(summary.split(" · ", 1) if len(summary) > _BOX_WIDTH else [summary]),
        " · ".join(traits + labels.action_traits(action)),
        action.condition and f"if {labels.condition_words(action.condition, ids)}",
    ]
    return tuple(line for fact in facts if fact for line in _wrapped(fact))


def _parts(action: Action, ids: Sequence[str]) -> Iterator[tuple[Family, tuple[str, ...]]]:
    """Neighbours that would look the same are drawn once, with their number."""

    def part(child: Action) -> tuple[Family, tuple[str, ...]]:
        lines = _action_lines(child, ids, [])
        if isinstance(child.on_error, Action):
            lines += _wrapped(f"on error: {labels.action_summary(child.on_error)}")
        return _family(child), lines

    for (family, lines), alike in groupby(map(part, action.children)):
        count = len(list(alike))
        yield family, (f"{count} \u00d7 {lines[0]}", *lines[1:]) if count > 1 else lines


def _arrow(need: Need, index: int, step: Step, ids: Sequence[str]) -> Arrow:
    source = index - 1 if need.implicit else ids.index(need.id)  # a broken file may repeat an id
    link: Link = "implicit" if need.implicit else "declared"
    link = "back" if need.back else "failure" if step.join == "any_failed" else link
    words = labels.condition_words(need.when, ids, need.id) if need.when else ""
    tooltip = f"{need.id} → {step.id}" + (f" when {need.when}" if need.when else "")
    lines = _wrapped(words, _GUARD_WIDTH)
    return Arrow(step_key(source), step_key(index), link, lines, shown(tooltip))
