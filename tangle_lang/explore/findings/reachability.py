"""Steps that no run calls, and conditions that always come out the same way."""

from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.source import Span
from tangle_lang.base.wording import listing, quote
from tangle_lang.diagnostics.findings import Related, Rule
from tangle_lang.diagnostics.registry import declare_check
from tangle_lang.explore.events import ModelEvent
from tangle_lang.explore.findings.inspection import Inspection, SearchFinding, handles_failure
from tangle_lang.explore.goals import doing
from tangle_lang.expressions.conditions import Condition, comparisons_in
from tangle_lang.expressions.tree import Path
from tangle_lang.semantic.tree import Decision, Listener, ScriptRun, Step
from tangle_lang.semantic.typer import follow

UNREACHABLE_STEP = Rule(
    "unreachable_step",
    "warning",
    "logic",
    """No run calls this step. It needs routes that exclude each other, or it handles a failure
    that cannot happen. The steps that only it leads to are not reported too.""",
    """
    - id: paid
      wait.event:
        match: { path: trigger.invoice, op: eq, value: "${trigger.invoice}" }{+
        timeoutSeconds: 86400+}
    - join: any_failed
      notify: { url: "https://example.com/remind", secret: wns_billing }
    """,
    explains=["fixed outcome", "dead step"],
)
GUARD_NEVER_HOLDS = Rule(
    "guard_never_holds",
    "warning",
    "logic",
    """An `if` or an edge's `when` is false in every run that reaches it. Often it tests for a
    failure that ends the run first, or for something that an earlier guard has ruled out.""",
    """
    - id: review
      agent.run: { profile: reviewer, prompt: Review the release. }{+
      onError: continue+}
    - if: { path: steps.review.status, op: eq, value: failed }
      notify: { url: "https://example.com/alert", secret: wns_alerts }
    """,
    explains=["fixed outcome", "dead step"],
)
GUARD_ALWAYS_HOLDS = Rule(
    "guard_always_holds",
    "warning",
    "logic",
    """An `if` or an edge's `when` is true in every run that reaches it, so it guards nothing. The
    same goes for `gte 0` on a count, and for `exists` on a boolean, which `false` passes.""",
    """
    - id: ask
      decision: { title: Tell the team?, options: [tell, hold] }
    - if: { path: steps.ask.choice, op: [-exists-]{+eq, value: tell+} }
      notify: { url: "https://example.com/team", secret: wns_team }
    """,
    explains=["fixed outcome", "dead step"],
)


@declare_check()
def check(inspection: Inspection) -> Iterator[SearchFinding]:
    """Report the steps that no run calls, and the guards that always or never hold."""
    for step in inspection.program.steps:
        guards = list(_guards_of(inspection, step))
        is_told = any(each.step is step for each in inspection.reported)
        for guard in (each for each in guards if not _reads_a_stub(inspection, each.test)):
            for outcome in (False,) if is_told else (False, True):
                yield from _fixed_outcome(inspection, step, guard, outcome)
        is_blocked = any(_is_fixed(inspection, each, outcome=False) for each in guards)
        if not is_blocked and _is_first_unreachable(inspection, step):
            yield _unreachable(inspection, step)


def _is_fixed(inspection: Inspection, guard: "_Guard", outcome: bool) -> bool:
    """Tell whether a guard has this outcome in some run, and the other in none."""
    can, event = inspection.exploration.can, guard.event
    return (
        bool(can(event._replace(value=outcome))) and can(event._replace(value=not outcome)) is False
    )


def _fixed_outcome(
    inspection: Inspection, step: Step, guard: "_Guard", outcome: bool
) -> Iterator[SearchFinding]:
    """Yield a finding if a guard always has this outcome, by proof or with likely values."""
    is_proved = _is_fixed(inspection, guard, outcome)
    if not is_proved and inspection.is_likely(doing(guard.event._replace(value=not outcome))):
        return
    why = _why_always if outcome else _why_never
    advice = _other_step(inspection, step, guard.test) or why(inspection, guard.test)
    if outcome:
        message = f"this holds {guard.when}, so it never stops {guard.name}"
        found = GUARD_ALWAYS_HOLDS.at(guard.span, message, advice)
    else:
        message = f"this is false {guard.when}, so {guard.never}"
        found = GUARD_NEVER_HOLDS.at(guard.span, message, advice)
    yield SearchFinding(step, found, is_proved=is_proved)


class _Guard(NamedTuple):
    """An `if` or a forward edge's `when`, with the phrases that a message needs."""

    test: Condition
    event: ModelEvent
    span: Span
    name: str
    when: str
    never: str


def _guards_of(inspection: Inspection, step: Step) -> Iterator[_Guard]:
    """Yield the conditions that gate a step: its edges' guards and its `if`s."""
    name = quote(step.id)
    for edge in inspection.rules.joining[step.index]:
        if (need := step.needs[edge.position]).when:
            event, span = ModelEvent("guard", edge.number), inspection.guard_of(need)
            when = f"each time that {quote(need.id)} completes"
            yield _Guard(need.when, event, span, name, when, f"it never leads to {name}")
    for part, action in [(None, step.action), *enumerate(step.action.children)]:
        if action.condition:
            event = ModelEvent("if", step.index, None, part)
            span = inspection.key_of(action, "if") or inspection.kind_of(action)
            own = name if part is None else f"this {action.placement}"
            when = "in every run that gets here"
            yield _Guard(action.condition, event, span, own, when, f"{own} never runs")


def _reads_a_stub(inspection: Inspection, condition: Condition) -> bool:
    """Tell whether a condition reads a script that returns one fixed text, as a stand-in does."""
    for path, _, _ in comparisons_in(condition):
        step = inspection.program.step_read_by(path)
        if step and isinstance(step.action, ScriptRun):
            returned = inspection.exploration.outline.endings[step.action][0].output
            if len(follow(returned, path.segments[1:]).result.values or ()) == 1:
                return True
    return False


def _other_step(inspection: Inspection, step: Step, condition: Condition) -> str | None:
    """Suggest a step above that has the same field and that no condition reads."""
    references = inspection.program.references()
    tested = {each.step for each in references if each.place in ("if", "guard")}
    untested = [s for s in inspection.called if inspection.leads(s, step) and s not in tested]
    for path, _, _ in comparisons_in(condition):
        read, fields = inspection.program.step_read_by(path), path.segments[1:]
        for other in reversed(untested) if read else ():
            is_of_failure = fields in (("status",), ("error",))
            is_alike = (
                read and other.action.kind == read.action.kind and inspection.leads(read, other)
            )
            if other.action.on_error == "continue" if is_of_failure else is_alike:
                meant = Path("steps", (other.id, *fields))
                return f"no condition tests {quote(other.id)}: did you mean `{meant}`?"
    return None


def _why_never(inspection: Inspection, condition: Condition) -> str:
    """Word the help for a condition that never holds."""
    if not (step := _tested_for_failure(inspection, condition)):
        return "compare it with the guards on the way here, and with what its paths can hold"
    if _never_fails(inspection, step):
        return f"{quote(step.id)} never fails: give it a timeout"
    if isinstance(step.action, Decision) or step.action.children:
        return f"a failure of {quote(step.id)} never gets here: use `join: all_done`"
    return (
        f"a failure of {quote(step.id)} never gets here: "
        "give it `onError: continue`, or use `join: all_done`"
    )


def _why_always(inspection: Inspection, condition: Condition) -> str:
    """Word the help for a condition that always holds."""
    if step := _tested_for_failure(inspection, condition):
        return f"a failure of {quote(step.id)} never gets here: to let it, use `onError: continue`"
    return "test for the value that should stop it, on the step that gives that value"


def _tested_for_failure(inspection: Inspection, condition: Condition) -> Step | None:
    """Return a step whose failure a condition tests for, though none can reach it."""
    for path, _, _ in comparisons_in(condition):
        step = inspection.program.step_read_by(path)
        is_about_failure = path.segments[1:] in (("status",), ("error",))
        if (
            step
            and is_about_failure
            and (step.action.on_error != "continue" or _never_fails(inspection, step))
        ):
            return step
    return None


def _never_fails(inspection: Inspection, step: Step) -> bool:
    """Tell whether a step is a decision or a wait that no timeout fails."""
    ways = {each.way for each in inspection.exploration.outline.endings[step.action]}
    return isinstance(step.action, Listener) and "timeout" not in ways


def _is_first_unreachable(inspection: Inspection, step: Step) -> bool:
    """Tell whether no run calls it, and that is not just because of a step above it."""
    can = inspection.exploration.can
    if can(ModelEvent("call", step.index)) is not False:
        return False
    sources = [need.source.index for need in step.needs if not need.back]
    never = [can(ModelEvent("call", at)) is False for at in sources]
    return not (any(never) if step.join == "all" else bool(never) and all(never))


def _unreachable(inspection: Inspection, step: Step) -> SearchFinding:
    """Make the finding for a step that no run calls."""
    sources = [need.source for need in step.needs if not need.back]
    span, name = inspection.source_map.step(step), quote(step.id)
    related = []
    if handles_failure(step):
        span = inspection.key_of(step.action, "join") or span
        message = (
            f"no run calls {name}, since no failure of {listing(s.id for s in sources)} gets here"
        )
        timeless = [each for each in sources if _never_fails(inspection, each)]
        related = [Related(inspection.kind_of(s.action), "this never times out") for s in timeless]
        advice = "give that a timeout which fails" if timeless else "remove `onError: continue`"
    elif len(sources) > 1 and step.join == "all":
        span = inspection.key_of(step.action, "needs") or span
        message = f"no run calls {name}, since none satisfies all of these"
        advice = "add `join: any` to run it after whichever route is taken"
    else:
        message = f"no run calls {name}"
        advice = "every run fails or waits for ever before it gets here"
    found = UNREACHABLE_STEP.at(span, message, advice, related=related)
    return SearchFinding(step, found)
