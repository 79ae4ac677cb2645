"""The boxes and arrows of a workflow's picture, in no particular format.

All the text in a drawing is safe to print: it holds no credentials and no control characters.
"""

import textwrap
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Literal, NamedTuple, assert_never

from tangle_lang.base.redaction import Secrets
from tangle_lang.graph import labels
from tangle_lang.semantic import tree
from tangle_lang.semantic.effects import effects_of
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.tree import Action, Need, Program, Step, TriggerRow

Family = Literal["trigger", "agent", "code", "call", "decision", "wait", "fan", "unknown"]
Link = Literal["start", "implicit", "declared", "back", "failure", "possible", "endless"]
"""The last two join workflows: one that may start another, and those that never stop."""
State = Literal["succeeded", "failed", "waiting", "idle", "error"]
Part = tuple[Family, tuple[str, ...]]
"""An action inside a fan-out, with its lines of text."""

_BOX_WIDTH = 36
_GUARD_WIDTH = 30
_MOST_LINES = 4


class Mark(NamedTuple):
    """What a run or the checker has to say about a box. `detail` shows on hover."""

    state: State
    note: str = ""
    detail: str = ""
    gist: str = ""
    """The little that still shows when an editor has zoomed far out."""


class Box(NamedTuple):
    key: str
    """The shape's id, such as `s0`. It never holds a user's text."""
    family: Family
    title: str
    lines: tuple[str, ...]
    parts: tuple[Part, ...] = ()
    tooltip: str = ""
    mark: Mark | None = None


class Arrow(NamedTuple):
    source: str
    target: str
    link: Link
    lines: tuple[str, ...] = ()
    tooltip: str = ""
    position: int | None = None
    """Its place in the target's `needs`. An arrow from a trigger or to a fallback has none."""
    taken: bool | None = None
    """Whether a run went this way. It is None when no run is shown."""


class Drawing(NamedTuple):
    title: str
    boxes: tuple[Box, ...]
    arrows: tuple[Arrow, ...]
    notes: tuple[str, ...] = ()
    """These stand below the title."""
    is_sideways: bool = False
    """Whether it runs from left to right, which stacks boxes that no arrow joins."""

    def with_note(self, note: str) -> "Drawing":
        """Return a copy of the drawing with a note added."""
        return self._replace(notes=(*self.notes, note))


def step_key(index: int) -> str:
    """Return the id of a step's box in a drawing."""
    return f"s{index}"


def trigger_key(entry: int) -> str:
    """Return the id of a trigger's box in a drawing."""
    return f"t{entry}"


def fallback_key(index: int) -> str:
    """Return the id of the box for a step's fallback in a drawing."""
    return f"f{index}"


def draw(
    program: Program,
    secrets: Secrets | None = None,
    marks: Mapping[str, Mark] | None = None,
    environment: Environment | None = None,
) -> Drawing:
    """Draw a workflow. `marks` are given by the keys of the boxes that they belong to."""
    return _Builder(program, secrets or Secrets(), environment or Environment()).build(marks or {})


class _Builder:
    def __init__(self, program: Program, secrets: Secrets, environment: Environment) -> None:
        self._environment = environment
        self._program = program
        self._secrets = secrets

    def build(self, marks: Mapping[str, Mark]) -> Drawing:
        """Build the workflow's drawing: boxes for triggers and steps, and their arrows."""
        program = self._program
        entries = groupby(program.triggers, key=lambda row: row.entry)
        boxes = [self._trigger_box(list(rows)) for _, rows in entries]
        starts = [step for step in program.steps if all(need.back for need in step.needs)]
        arrows = [Arrow(box.key, step_key(step.index), "start") for step in starts for box in boxes]
        for step in program.steps:
            boxes.append(self._step_box(step))
            arrows += [self._arrow(need, position) for position, need in enumerate(step.needs)]
            if fallback := step.action.fallback:
                key, lines = fallback_key(step.index), self._action_lines(fallback)
                boxes.append(Box(key, _family(fallback), "fallback", lines))
                arrows.append(Arrow(step_key(step.index), key, "failure", ("on error",)))
        boxes = [self._marked(box, marks[box.key]) if box.key in marks else box for box in boxes]
        notes = () if program.enabled else ("switched off",)
        return Drawing(self._line(program.name, 100), tuple(boxes), tuple(arrows), notes)

    def _trigger_box(self, rows: list[TriggerRow]) -> Box:
        """Build the box that describes a trigger."""
        row = rows[0]
        facts = [
            ", ".join(each.action for each in rows if each.action),
            row.repo,
            labels.schedule_words(row),
            row.until and f"until {row.until}",
            row.when and f"when {labels.condition_words(row.when, self._program)}",
            None if row.enabled else "switched off",
        ]
        lines = tuple(line for fact in facts if fact for line in self._wrapped(fact))
        title = self._line(labels.trigger_name(row), 64)
        tooltip = self._line(f"when {row.when}") if row.when else ""
        return Box(trigger_key(row.entry), "trigger", title, lines, tooltip=tooltip)

    def _step_box(self, step: Step) -> Box:
        """Build the box that describes a step."""
        action, title = step.action, self._line(step.id, 64)
        joins = step.join != "all" or sum(not need.back for need in step.needs) > 1
        lines = self._action_lines(action, f"join: {step.join}" if joins else "")
        tooltip = self._line(f"if {action.condition}") if action.condition else ""
        parts = tuple(self._parts(action))
        return Box(step_key(step.index), _family(action), title, lines, parts, tooltip)

    def _action_lines(self, action: Action, join: str = "") -> tuple[str, ...]:
        """Return the wrapped lines that describe an action in its box."""
        summary, effects = labels.action_summary(action), effects_of(action, self._environment)
        facts = [
            *(summary.split(" · ", 1) if len(summary) > _BOX_WIDTH else [summary]),
            ", ".join(labels.script_writes(effects)),
            labels.timeout_words(action),
            " · ".join(filter(None, [join, *labels.action_traits(action, effects)])),
            action.condition and f"if {labels.condition_words(action.condition, self._program)}",
        ]
        return tuple(line for fact in facts if fact for line in self._wrapped(fact))

    def _parts(self, action: Action) -> Iterator[Part]:
        """Yield the parts of a fan-out.

        Neighbours that look the same come once, with their number.
        """
        for (family, lines), alike in groupby(map(self._part, action.children)):
            count = len(list(alike))
            yield family, (f"{count} \u00d7 {lines[0]}", *lines[1:]) if count > 1 else lines

    def _part(self, child: Action) -> Part:
        """Return the colour family and the lines for a nested action."""
        lines = self._action_lines(child)
        if child.fallback:
            lines += self._wrapped(f"on error: {labels.action_summary(child.fallback)}")
        return _family(child), lines

    def _arrow(self, need: Need, position: int) -> Arrow:
        """Build the arrow for a dependency, labelled with its guard."""
        source, target, when = need.source, need.target, need.when
        link: Link = "implicit" if need.implicit else "declared"
        link = "back" if need.back else "failure" if target.join == "any_failed" else link
        words = labels.condition_words(when, self._program, source) if when else ""
        tooltip = self._line(f"{source.id} → {target.id}" + (f" when {when}" if when else ""))
        lines = self._wrapped(words, _GUARD_WIDTH)
        return Arrow(step_key(source.index), step_key(target.index), link, lines, tooltip, position)

    def _marked(self, box: Box, mark: Mark) -> Box:
        """Return a box with a mark attached, its texts shortened and secrets hidden."""
        note, detail = self._line(mark.note, 100), self._line(mark.detail)
        return box._replace(mark=Mark(mark.state, note, detail, self._line(mark.gist, 30)))

    def _line(self, text: str, *most: int) -> str:
        """Shorten text to one line, with secrets hidden."""
        return labels.one_line(text, self._secrets, *most)

    def _wrapped(self, text: str, width: int = _BOX_WIDTH) -> tuple[str, ...]:
        """Wrap text into a few lines of a given width, with secrets hidden."""
        line = self._line(text, width * (_MOST_LINES + 1))
        if len(line) <= width:
            return (line,) if line.strip() else ()
        # A name may run over a little, which reads better than breaking it.
        width = max(width, min(max(map(len, line.split()), default=0), 2 * width))
        return tuple(
            textwrap.wrap(
                line, width, max_lines=_MOST_LINES, placeholder=" …", break_on_hyphens=False
            )
        )


def _family(action: Action) -> Family:
    """Classify an action into the family that decides how its box is drawn."""
    match action.variant:
        case tree.AgentRun() | tree.TraceAnalyze():
            return "agent"
        case tree.ScriptRun() | tree.SandboxSpawn() | tree.SandboxSnapshot():
            return "code"
        case tree.IntegrationInvoke() | tree.Notify() | tree.LineSend():
            return "call"
        case tree.Decision():
            return "decision"
        case tree.WaitTimer() | tree.WaitEvent() | tree.WorkflowRun():
            return "wait"
        case tree.Parallel() | tree.Foreach():
            return "fan"
        case tree.Unknown() as faulty:
            repaired = faulty.repaired()
            return _family(repaired) if repaired else "unknown"
        case other:
            assert_never(other)
