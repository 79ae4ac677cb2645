"""Inputs that go out empty, because the step that they come from was skipped or failed."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from tangle_lang.base.source import KeyPath, dotted
from tangle_lang.base.values import Json
from tangle_lang.base.wording import quote
from tangle_lang.catalog.keys import words
from tangle_lang.diagnostics.findings import Related, Rule
from tangle_lang.explore.children import child_step_read_by
from tangle_lang.explore.findings.inspection import Finding, Inspection, makes_call, runs_in
from tangle_lang.explore.machine import Event, Machine
from tangle_lang.explore.outcomes import part_read_by
from tangle_lang.explore.paths import FOUND
from tangle_lang.explore.replay import Witness
from tangle_lang.explore.search import Goal
from tangle_lang.explore.wording import is_commitment, is_message
from tangle_lang.explore.writing import ChildRun
from tangle_lang.expressions.tree import Call, Literal, Path, Segment, paths_in
from tangle_lang.semantic.tree import (
    Action,
    AgentRun,
    Decision,
    Foreach,
    IntegrationInvoke,
    Notify,
    SandboxSnapshot,
    Step,
    TraceAnalyze,
    WorkflowRun,
)

EMPTY_INPUT = Rule(
    "empty_input",
    "warning",
    "data",
    """A required input, a recipient or a whole message can go out empty, because the step that it
    comes from was skipped or failed. An `if` skips only its own step, and `onError: continue` lets
    the next ones run. Reading such a step in a prompt or in a longer text is not reported, unless
    a message quotes the result of a payment or a merge that failed.""",
    """
    - id: draft
      if: { path: trigger.urgent, op: truthy }
      agent.run: { profile: writer, prompt: Write the notice. }
    - {+if: { path: steps.draft.text, op: exists }
      +}integration.invoke:
        path: gmail.send
        input: { to: team@example.com, subject: Notice, body: "${steps.draft.text}" }
    """,
)

_NEEDED: dict[str, list[KeyPath]] = {
    SandboxSnapshot.kind: [("sandbox",)],
    TraceAnalyze.kind: [("trace",)],
    WorkflowRun.kind: [("workflow",)],
    Foreach.kind: [("items",)],
    Decision.kind: [("line", "id"), ("line", "member")],
    AgentRun.kind: [("source", "repo")],
}
_RECIPIENTS = ("to", "recipient", "recipients", "email", "channel", "phone")
_MESSAGE_TEXTS = ("text", "body", "message", "content")
_OF_FAILURE = (("error",), ("status",), ())


class _Source(NamedTuple):
    """A step's output that an input is made of."""

    step: Step
    fields: tuple[Segment, ...]

    @property
    def branch(self) -> int | None:
        return part_read_by(self.fields)

    @property
    def needs_items(self) -> bool:
        return isinstance(self.step.action, Foreach) and len(self.fields) > 1

    @property
    def child_step(self) -> int | None:
        is_child = isinstance(self.step.action, WorkflowRun)
        return child_step_read_by(self.fields) if is_child else None

    def is_lost_by(self, event: Event) -> bool:
        """For an event that ends a visit of the step."""
        if event.kind != "finish":
            return True
        outcome = event.value
        if outcome.way in ("error", "timeout", "refused"):
            return self.fields[:1] not in _OF_FAILURE
        if self.child_step is not None and isinstance(outcome.child, ChildRun):
            own = (e for e in outcome.child.events if e.kind in ("skip", "begin"))
            visits = [each.value for each in own if each.subject == self.child_step]
            return bool(visits) and not visits[-1]
        if self.needs_items and not outcome.parts:
            return True
        ways = [part.way for at, part in enumerate(outcome.parts) if at == self.branch]
        return (ways or [outcome.way])[0] in ("error", "skipped", "fallback")


def check(inspection: Inspection) -> Iterator[Finding]:
    blamed: set[Step] = set()
    for step in inspection.called:
        goals = (goal for action in step.action.walk() for goal in _suspects(inspection, action))
        for goal in goals:
            steps = {source.step for source in goal.sources}
            if not steps <= blamed and (witness := inspection.example(goal)):
                blamed |= steps
                yield _finding(inspection, goal, witness)
                break


def _suspects(inspection: Inspection, action: Action) -> Iterator["_Empty"]:
    for at, parts in action.templates:
        expressions = [part for part in parts if not isinstance(part, str)]
        sources = [_sources(inspection, each) for each in expressions]
        flat = [source for each in sources for source in each]
        has_words = any(isinstance(part, str) and part.strip() for part in parts)
        if not has_words and all(sources) and _is_needed(inspection, action, at):
            yield _Empty(action, at, flat, is_whole=True)
        elif is_message(action):
            told = {each.step for each in action.references if each.fields[:1] in _OF_FAILURE}
            for source in flat:
                if is_commitment(source.step.action) and source.step not in told:
                    yield _Empty(action, at, [source], is_whole=False)


def _sources(inspection: Inspection, expression: Path | Call) -> list[_Source]:
    """The outputs that must all be lost for an expression to be empty, or none if it never is."""
    if isinstance(expression, Call) and expression.name == "default":
        fallback = expression.arguments[1]
        if isinstance(fallback, Literal):  # Even an empty one is the author's choice.
            return []
    paths = paths_in(expression)
    steps = [inspection.program.step_read_by(p) if p.root == "steps" else None for p in paths]
    found = [_Source(s, p.segments[1:]) for s, p in zip(steps, paths, strict=True) if s]
    return found if len(found) == len(paths) else []


def _is_needed(inspection: Inspection, action: Action, at: KeyPath) -> bool:
    if isinstance(action, Notify) and at[0] == "payload":
        is_all = len(at) == 2 and len(action.config["payload"]) == 1
        return is_all or (at[-1] in _RECIPIENTS)
    if not isinstance(action, IntegrationInvoke) or at[0] != "input":
        return at in _NEEDED.get(action.kind, ())
    if len(at) != 2 and not (len(at) == 3 and isinstance(at[2], int)):
        return False
    key, tool = str(at[1]), inspection.model.workflow.environment.tool(action.config["path"])
    if key in _RECIPIENTS or (key in _MESSAGE_TEXTS and is_message(action)):
        return True
    if tool and isinstance(tool.input_schema, dict):
        return key in tool.input_schema.get("required", ())
    return words(key)[-1:] in (["id"], ["number"], ["amount"])


class _Empty(Goal):
    """A run that calls an action when each source of one of its inputs is lost."""

    def __init__(self, action: Action, at: KeyPath, sources: list[_Source], is_whole: bool) -> None:
        self.action = action
        self.at = at
        self.sources = sources
        self.is_whole = is_whole
        """If not, the input is a longer text, and only a failure of its source counts."""

    def advance(self, memory: Hashable, event: Event, machine: Machine) -> Hashable:
        """It remembers which sources are lost. One that has not run yet is not."""
        lost = memory if isinstance(memory, int) else 0
        if runs_in(self.action, event) and lost + 1 == 1 << len(self.sources):
            return FOUND
        if event.kind in ("skip", "finish") or (event.kind == "begin" and not event.value):
            for at, source in enumerate(self.sources):
                if source.step.index == event.subject:
                    counts = self.is_whole or (event.kind == "finish" and event.value.has_failure)
                    lost = lost & ~(1 << at) | (counts and source.is_lost_by(event)) << at
        return lost or None

    def is_shown_by(self, witness: Witness) -> bool:
        if not all(self.fate_of(source, witness) for source in self.sources):
            return False
        visits = witness.run.steps[self.action.step.id].timeline
        if isinstance(self.action, Foreach):
            return any(visit.status == "failed" and not visit.calls for visit in visits)
        calls = [c for visit in visits for c in visit.calls if makes_call(self.action, *c.id[1:])]
        if self.is_whole:
            return any(not _at(call.input, self.at).strip() for call in calls)
        missed = (miss.path for visit in visits for miss in visit.misses)
        return bool(calls) and self.sources[0].fields in (path.segments[1:] for path in missed)

    def fate_of(self, source: _Source, witness: Witness) -> str | None:
        for visit in witness.run.steps[source.step.id].timeline:
            calls = [call for call in visit.calls if source.branch in (None, call.id.part)]
            if visit.status == "failed" or any(call.status == "failed" for call in calls):
                return "failed"
            if (at := source.child_step) is not None and visit.status == "succeeded":
                if visit.output.get("steps", [])[at : at + 1] == [None]:
                    return f"skipped its `steps[{at}]`"
                continue
            if source.needs_items and visit.status == "succeeded" and not visit.output["items"]:
                return "had no items"
            if visit.status == "skipped" or (source.branch is not None and not calls):
                return "was skipped"
        return None


def _at(value: Json, keys: KeyPath) -> Json:
    for key in keys:
        value = value[key]
    return value


def _finding(inspection: Inspection, goal: _Empty, witness: Witness) -> Finding:
    action, source = goal.action, goal.sources[0]
    name, fate = quote(source.step.id), goal.fate_of(source, witness)
    part = "item" if source.needs_items else "branch"
    is_whole_step = source.branch is None or fate == "had no items"
    origin = name if is_whole_step else f"{part} {source.branch} of {name}"
    key = quote(dotted(goal.at[goal.at[0] == "input" :]))
    if not goal.is_whole:
        message = f"this message reports the result of {name} even when that {fate}"
    elif isinstance(action, Foreach):
        message = f"{key} is missing, which fails the step, when {origin} {fate}"
    else:
        message = f"{key} goes out empty when {origin} {fate}"
    path = Path("steps", (source.step.id, *source.fields))
    value = inspection.source_map.value(action, *goal.at)
    found = EMPTY_INPUT.at(
        value.span if value else inspection.kind_of(action),
        message,
        f"run this only if `{path}` exists" + (", or give it a `default`" if goal.is_whole else ""),
        related=[Related(inspection.source_map.step(source.step), f"this {fate}")],
    )
    return Finding(action.step, found, witness)
