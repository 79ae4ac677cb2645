"""Inputs that go out empty, because the step that they come from was skipped or failed."""

from collections.abc import Iterator

from tangle_lang.base.source import KeyPath, dotted
from tangle_lang.base.values import Json
from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.findings import Related, Rule
from tangle_lang.diagnostics.registry import declare_check
from tangle_lang.explore.events import ModelEvent, call_of, ends_of
from tangle_lang.explore.findings.inspection import Inspection, SearchFinding
from tangle_lang.explore.findings.sources import OF_FAILURE, OutputPart, passes_a_failure
from tangle_lang.explore.goals import Goal, On
from tangle_lang.explore.replay import Witness
from tangle_lang.expressions.conditions import conjunction
from tangle_lang.expressions.tree import Call, Literal, Path, paths_in
from tangle_lang.runtime.call_ids import caller_of
from tangle_lang.semantic.effects.needs import needs_value
from tangle_lang.semantic.endings import SUCCESSES
from tangle_lang.semantic.script_outputs import script_of
from tangle_lang.semantic.tree import Action, Foreach, Parallel, ScriptRun, Step

EMPTY_INPUT = Rule(
    "empty_input",
    "warning",
    "data",
    """A required input, a recipient or a whole message can go out empty, because the step that it
    comes from was skipped or failed. An `if` skips only its own step, and `onError: continue` lets
    the next ones run. In a prompt or a longer text, a value is reported if it is empty in every
    run, or if a message tells of a write that did not happen.""",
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


@declare_check()
def check(inspection: Inspection) -> Iterator[SearchFinding]:
    """Report each input that can go out empty, once for each step that it comes from."""
    blamed: set[Step] = set()
    for step in inspection.called:
        if always := next(_always_empty(inspection, step, blamed), None):
            yield always
            continue
        goals = (goal for action in step.action.walk() for goal in _suspects(inspection, action))
        for goal in goals:
            steps = {source.step for source in goal.sources}
            if not steps <= blamed and (witness := inspection.example(goal)):
                blamed |= steps
                yield _finding(inspection, goal, witness)
                break


def _always_empty(inspection: Inspection, step: Step, blamed: set[Step]) -> Iterator[SearchFinding]:
    """Find the reads of a step above that has given no output in any run that gets here."""
    for action in step.action.walk():
        for read in (r for site in inspection.analysis.templates_of(action) for r in site.reads):
            source = read.step
            if not source or source in blamed or source.may_repeat or read.expects_a_miss:
                continue
            if source not in inspection.called or not inspection.leads(source, step):
                continue
            if read.resolution.missing is not None:
                continue  # `validate` reports it.
            branch = OutputPart(source, read.fields).branch
            is_a_branch = branch is not None and isinstance(source.action, Parallel)
            if read.fields[:1] in OF_FAILURE or (source.action.children and not is_a_branch):
                continue
            if inspection.rules_out(
                Goal(On([call_of(action)], after=[ends_of(source, SUCCESSES, branch)]))
            ):
                blamed.add(source)
                name = f"branch {branch} of " * is_a_branch + quote(source.id)
                found = EMPTY_INPUT.at(
                    read.span,
                    f"this is always empty: {name} has not succeeded in any run that gets here",
                    f"read a step on the route to {quote(step.id)}",
                    related=[Related(inspection.source_map.step(source), "the step that is read")],
                )
                yield SearchFinding(step, found)


def _is_parsed(action: Action, at: KeyPath) -> bool:
    """Tell whether a script hands an input straight to `JSON.parse`, which throws on `""`."""
    script = script_of(action)
    ways = {use.how for use in script.input_uses if ("input", *use.path) == at} if script else ()
    return ways in ({"parsed", "read"}, {"parsed", "read", "declared"})


def _does_work(inspection: Inspection, step: Step) -> bool:
    """Tell whether a step's output is the receipt of a write, such as a ticket or a payment."""
    return any(
        "commitment" in each.traits
        or (each.via == "tool" and not each.span and "message" not in each.traits)
        for each in inspection.writes(step.action)
    )


def _checks_another_branch(action: Action, source: OutputPart) -> bool:
    """Tell whether a step is guarded on the branches of a fan-out, but on none that it reads."""
    own = [each for each in action.step.references() if each.step is source.step]
    tested = {each.fields[:2] for each in own if each.place != "config"}
    read = {each.fields[:2] for each in own if each.place == "config"}
    return source.branch is not None and bool(tested) and tested.isdisjoint(read)


def _is_guarded_in_vain(action: Action, source: OutputPart) -> bool:
    """Tell whether an action tests that a step gave something, and never looks at its failure."""
    own = [each for each in action.references if each.step is source.step]
    looks = any(each.fields[:1] in OF_FAILURE for each in own if each.place == "config")
    return not looks and any(passes_a_failure(each, source.step) for each in own)


def _suspects(inspection: Inspection, action: Action) -> Iterator["_Empty"]:
    """Yield the goal of a run in which an input of an action is empty, for each that could be."""
    is_message = any(
        "message" in each.traits and not each.span for each in inspection.writes(action)
    )
    for at, parts in action.templates:
        expressions = [part for part in parts if not isinstance(part, str)]
        sources = [_sources(inspection, each) for each in expressions]
        flat = [source for each in sources for source in each]
        has_words = any(isinstance(part, str) and part.strip() for part in parts)
        is_needed = needs_value(action, at, inspection.environment) or _is_parsed(action, at)
        is_needed = is_needed or any(_checks_another_branch(action, each) for each in flat)
        if not has_words and all(sources) and is_needed:
            yield _Empty(action, at, flat, is_whole=True)
        elif is_message:
            told = {each.step for each in action.references if each.fields[:1] in OF_FAILURE}
            own = (each for each in flat if each.child_step is None)
            receipts = [each for each in own if _does_work(inspection, each.step)]
            if unguarded := [each for each in flat if _is_guarded_in_vain(action, each)]:
                yield _Empty(action, at, unguarded[:1], is_whole=False)
            if receipts and not any(each.step in told for each in receipts):
                yield _Empty(action, at, receipts, is_whole=False)


def _sources(inspection: Inspection, expression: Path | Call) -> list[OutputPart]:
    """List the outputs that must all be lost for an expression to be empty, if it ever is."""
    if isinstance(expression, Call) and expression.name == "default":
        fallback = expression.arguments[1]
        if isinstance(fallback, Literal):  # Even an empty one is the author's choice.
            return []
    paths = paths_in(expression)
    steps = [inspection.program.step_read_by(p) if p.root == "steps" else None for p in paths]
    found = [OutputPart(s, p.segments[1:]) for s, p in zip(steps, paths, strict=True) if s]
    is_unfollowed = any(
        each.child_step is not None and not inspection.exploration.child_of(each.step.action)
        for each in found
    )
    found = [each._replace(fields=each.fields[:1]) for each in found] if is_unfollowed else found
    return found if len(found) == len(paths) else []


class _Empty(Goal):
    """A run that calls an action when each source of one of its inputs is lost."""

    def __init__(
        self, action: Action, at: KeyPath, sources: list[OutputPart], is_whole: bool
    ) -> None:
        absences = [condition for each in sources if (condition := each.absence())]
        lost = [each.losses() for each in sources]
        super().__init__(On([call_of(action)], conjunction(*absences) if absences else None, lost))
        self.action = action
        self.at = at
        self.sources = sources
        self.is_whole = is_whole
        """If not, the input is a longer text that quotes them."""

    def is_shown_by(self, witness: Witness) -> bool:
        """Tell whether a replayed run shows the action getting an empty input."""
        if not super().is_shown_by(witness):
            return False
        step = self.action.step
        visits = witness.run.steps[step.id].timeline
        if isinstance(self.action, Foreach):
            return any(visit.status == "failed" and not visit.calls for visit in visits)
        calls = [c for visit in visits for c in visit.calls if caller_of(step, c.id) is self.action]
        if self.is_whole:
            return any(not _at(call.input, self.at).strip() for call in calls)
        missed = (miss.path for visit in visits for miss in visit.misses)
        return bool(calls) and self.sources[0].fields in (path.segments[1:] for path in missed)

    def fate_of(self, source: OutputPart, witness: Witness) -> str:
        """Say why a source gave no value in a run, such as "failed" or "was skipped"."""
        is_current = next(self.moments_in(witness)).is_current
        if any(map(is_current, source.failures())):
            return "failed"
        if is_current(ModelEvent("end", source.step.index, "empty")):
            return "had no items"
        is_inside = source.absence() and is_current(ModelEvent("end", source.step.index, "output"))
        return f"skipped its `steps[{source.child_step}]`" if is_inside else "was skipped"


def _at(value: Json, keys: KeyPath) -> Json:
    """Return the part of a value at a path."""
    for key in keys:
        value = value[key]
    return value


def _finding(inspection: Inspection, goal: _Empty, witness: Witness) -> SearchFinding:
    """Make the finding for an input that goes out empty."""
    action, source = goal.action, goal.sources[0]
    name, fate = quote(source.step.id), goal.fate_of(source, witness)
    part = "item" if source.needs_items else "branch"
    is_whole_step = source.branch is None or fate == "had no items"
    origin = name if is_whole_step else f"{part} {source.branch} of {name}"
    key = quote(dotted(goal.at[goal.at[0] == "input" :]))
    if isinstance(action, ScriptRun):
        message = f"{key} is empty, so `JSON.parse` throws, when {origin} {fate}"
    elif not goal.is_whole:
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
    return SearchFinding(action.step, found, witness)
