"""Steps that no run calls, and conditions that always come out the same way."""

from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.source import Span
from tangle_lang.base.wording import listing, quote
from tangle_lang.diagnostics.findings import Related, Rule
from tangle_lang.explore.facts import Fact
from tangle_lang.explore.findings.inspection import Finding, Inspection, handles_failure
from tangle_lang.expressions.conditions import Condition, comparisons_in
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.scenarios.output_types import call_type
from tangle_lang.semantic.tree import Decision, ScriptRun, Step, WaitEvent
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
)
GUARD_ALWAYS_HOLDS = Rule(
    "guard_always_holds",
    "warning",
    "logic",
    """An `if` or an edge's `when` is true in every run that reaches it, so it guards nothing.""",
    """
    - id: ask
      decision: { title: Tell the team?, options: [tell, hold] }
    - if: { path: steps.ask.choice, op: [-exists-]{+eq, value: tell+} }
      notify: { url: "https://example.com/team", secret: wns_team }
    """,
)

_IMPOSSIBLE = (
    "contradictory_condition",
    "impossible_comparison",
    "unknown_field",
    "step_not_run",
    "error_of_success",
    "guessed_status",
    "guarded_loop_exit",
    "join_never_releases",
    "index_out_of_range",
    "input_arrives_as_text",
)


def check(inspection: Inspection) -> Iterator[Finding]:
    for step in inspection.program.steps:
        is_told = any(each.step is step for each in inspection.reported)
        never_holds = False
        for guard in _guards_of(inspection, step):
            holds, fails = (
                inspection.exploration.can(guard.fact._replace(value=each))
                for each in (True, False)
            )
            never_holds |= (holds, fails) == (False, True)
            if _reads_a_stub(inspection, guard.test):
                continue
            if (holds, fails) == (False, True):
                message = f"this is false {guard.when}, so {guard.never}"
                found = GUARD_NEVER_HOLDS.at(
                    guard.span, message, _why_never(inspection, guard.test)
                )
                yield Finding(step, found, same_as=_IMPOSSIBLE)
            elif (holds, fails) == (True, False) and not is_told:
                message = f"this holds {guard.when}, so it never stops {guard.name}"
                found = GUARD_ALWAYS_HOLDS.at(
                    guard.span, message, _why_always(inspection, guard.test)
                )
                yield Finding(step, found, same_as=_IMPOSSIBLE)
        if not never_holds and _is_first_unreachable(inspection, step):
            yield _unreachable(inspection, step)


class _Guard(NamedTuple):
    """An `if` or a forward edge's `when`, with the phrases that a message needs."""

    test: Condition
    fact: Fact
    span: Span
    name: str
    when: str
    never: str


def _guards_of(inspection: Inspection, step: Step) -> Iterator[_Guard]:
    name = quote(step.id)
    for edge in inspection.model.rules.joining[step.index]:
        if (need := step.needs[edge.position]).when:
            fact, span = Fact("guard", edge.number), inspection.guard_of(need)
            when = f"each time that {quote(need.id)} completes"
            yield _Guard(need.when, fact, span, name, when, f"it never leads to {name}")
    for part, action in [(None, step.action), *enumerate(step.action.children)]:
        if action.condition:
            fact = Fact("if", step.index, None, part)
            span = inspection.key_of(action, "if") or inspection.kind_of(action)
            own = name if part is None else f"this {action.placement}"
            when = "in every run that gets here"
            yield _Guard(action.condition, fact, span, own, when, f"{own} never runs")


def _reads_a_stub(inspection: Inspection, condition: Condition) -> bool:
    """A script that returns one fixed text is a stand-in, and its guards are for the real one."""
    for path, _, _ in comparisons_in(condition):
        step = inspection.program.step_read_by(path)
        if step and isinstance(step.action, ScriptRun):
            returned = call_type(inspection.model.workflow, CallId(step.id))
            if len(follow(returned, path.segments[1:]).result.values or ()) == 1:
                return True
    return False


def _why_never(inspection: Inspection, condition: Condition) -> str:
    if not (step := _tested_for_failure(inspection, condition)):
        return "compare it with the guards on the way here, and with what its paths can hold"
    if _never_fails(step):
        return f"{quote(step.id)} never fails: give it a timeout"
    if isinstance(step.action, Decision) or step.action.children:
        return f"a failure of {quote(step.id)} never gets here: use `join: any_failed`"
    return (
        f"a failure of {quote(step.id)} never gets here: "
        "give it `onError: continue`, or use `join: any_failed`"
    )


def _why_always(inspection: Inspection, condition: Condition) -> str:
    if step := _tested_for_failure(inspection, condition):
        return f"a failure of {quote(step.id)} never gets here, so this can go"
    return "test for the value that should stop it, or remove the condition"


def _tested_for_failure(inspection: Inspection, condition: Condition) -> Step | None:
    for path, _, _ in comparisons_in(condition):
        step = inspection.program.step_read_by(path)
        is_about_failure = path.segments[1:] in (("status",), ("error",))
        if step and is_about_failure and (step.action.on_error != "continue" or _never_fails(step)):
            return step
    return None


def _never_fails(step: Step) -> bool:
    action = step.action
    if isinstance(action, Decision):
        return "timeout" not in action.config or action.config["onTimeout"] != "fail"
    return isinstance(action, WaitEvent) and "timeoutSeconds" not in action.config


def _is_first_unreachable(inspection: Inspection, step: Step) -> bool:
    """Whether no run calls it, and that is not just because of a step above it."""
    can = inspection.exploration.can
    if can(Fact("call", step.index)) is not False:
        return False
    sources = [need.source.index for need in step.needs if not need.back]
    never = [can(Fact("call", at)) is False for at in sources]
    return not (any(never) if step.join == "all" else bool(never) and all(never))


def _unreachable(inspection: Inspection, step: Step) -> Finding:
    sources = [need.source for need in step.needs if not need.back]
    span, name = inspection.source_map.step(step), quote(step.id)
    related = []
    if handles_failure(step):
        span = inspection.key_of(step.action, "join") or span
        message = (
            f"no run calls {name}, since no failure of {listing(s.id for s in sources)} gets here"
        )
        timeless = [each for each in sources if _never_fails(each)]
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
    return Finding(step, found, same_as=_IMPOSSIBLE)
