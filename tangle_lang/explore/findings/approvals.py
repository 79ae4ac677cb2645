"""Critical writes that go ahead without a yes."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.findings import Related, Rule
from tangle_lang.diagnostics.registry import declare_check
from tangle_lang.explore.findings.gates import (
    PassedAnyway,
    Stance,
    choice_in_config,
    conditions_between,
    is_passed_choice,
    reads_of_choice,
)
from tangle_lang.explore.findings.inspection import Inspection, SearchFinding, handles_failure
from tangle_lang.explore.findings.news import news_of
from tangle_lang.explore.replay import Witness
from tangle_lang.expressions.tree import Path
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.options import (
    is_refusal,
    may_follow_refusal,
    options_naming,
    options_refusing,
)
from tangle_lang.semantic.tree import AgentRun, Decision, ScriptRun, Step, WaitEvent

UNAPPROVED_WRITE = Rule(
    "unapproved_write",
    "warning",
    "logic",
    """A merge, payment, deployment, deletion or the like can happen though the decision before it
    was refused, skipped or left unanswered, or though the wait before it timed out. An `if` covers
    only its own step, and a skipped decision passes a guard that only rules out a refusal. A write
    that sends a reviewer's verdict in place of the text that was approved is reported too.""",
    """
    - id: ask
      if: { path: trigger.risky, op: truthy }
      decision: { title: Merge it?, options: [merge, reject] }
    - if: [-{ not: { path: steps.ask.choice, op: eq, value: reject } }-]{+{ path: steps.ask.choice, op: eq, value: merge }+}
      integration.invoke:
        path: github.pulls.merge
        input: { owner: acme, repo: api, pull_number: 7 }
    """,  # noqa: E501
)


@declare_check()
def check(inspection: Inspection) -> Iterator[SearchFinding]:
    """Report the first unapproved write of each route."""
    gates = [step for step in inspection.called if isinstance(step.action, Decision | WaitEvent)]
    reported: list[Step] = []
    for step in inspection.called if gates else ():
        if inspection.follows(step, reported):
            continue
        writes = [
            each for each in inspection.writes_in(step) if each.action.placement != "fallback"
        ]
        goals = (
            g for each in writes for gate in gates[::-1] for g in _suspects(inspection, gate, each)
        )
        for goal in goals:
            if witness := inspection.example(goal):
                reported.append(step)
                yield _unapproved(inspection, goal, witness)
                break
        else:
            yield from (f for gate in gates for w in writes for f in _unseen(inspection, gate, w))


def _unseen(inspection: Inspection, gate: Step, write: Effect) -> Iterator[SearchFinding]:
    """Yield a finding if a yes to a text sends out the review of that text instead."""
    step = write.action.step
    if not isinstance(gate.action, Decision) or not inspection.leads(gate, step):
        return
    shown = {e.step for e in gate.action.references if e.place == "config" and e.step}
    later = inspection.after(gate)
    unsent = shown - {e.step for s in later for e in s.action.references if e.place == "config"}
    tested = {each.step for each in inspection.program.references() if each.comparison}
    for read in (r for site in inspection.analysis.templates_of(write.action) for r in site.reads):
        review = read.step
        if not review or review in shown or review not in tested or read.fields != ("text",):
            continue
        drafts = (e.step for e in review.action.references if e.step and e.step in unsent)
        draft = next((each for each in drafts if isinstance(each.action, AgentRun)), None)
        if draft and inspection.leads(review, gate) and _always_agrees(inspection, gate, write):
            found = UNAPPROVED_WRITE.at(
                read.span,
                f"this sends {quote(review.id)}, but {quote(gate.id)} approved {quote(draft.id)}",
                f"send `{Path('steps', (draft.id, 'text'))}`, or show this text in the decision",
            )
            yield SearchFinding(step, found)


def _suspects(inspection: Inspection, gate: Step, write: Effect) -> list[PassedAnyway]:
    """List the goals of the runs in which a write would wrongly get past a gate."""
    step, is_decision = write.action.step, isinstance(gate.action, Decision)
    early = PassedAnyway(gate, write, "refused", rounds=inspection.rounds())
    if handles_failure(step):
        # A handler may undo things, but silence is no reason to merge or pay.
        is_wrong = is_decision and inspection.leads(gate, step) and not may_follow_refusal(write)
        return [PassedAnyway(gate, write, "unanswered")] if is_wrong else []
    if inspection.are_concurrent(gate, step):
        is_ignored = (
            is_decision and write.kind == "critical" and not reads_of_choice(inspection, gate)
        )
        return [early, PassedAnyway(gate, write, "refused")] if is_ignored else []
    if not inspection.leads(gate, step) or not _must_obey(inspection, gate, write):
        return []
    # Where the guards consult several decisions, another may have the last word.
    consulted = {each.step for each in conditions_between(inspection, gate, step)}
    others = [s for s in consulted if s and s is not gate and isinstance(s.action, Decision)]
    others = others if gate in consulted else []
    if any(_always_agrees(inspection, each, write) for each in [gate, *others]):
        return []
    is_critical = _is_critical(inspection, write)
    may_be_early = (
        is_critical and not others and not inspection.order.awaits(step.index, gate.index)
    )
    stances = _wrong_stances(inspection, gate, write)
    return [PassedAnyway(gate, write, each, others) for each in stances] + [early] * (
        may_be_early and "refused" in stances
    )


def _wrong_stances(inspection: Inspection, gate: Step, write: Effect) -> list[Stance]:
    """List the outcomes of a gate after which a write below it must not run."""
    if not inspection.is_likely(PassedAnyway(gate, write, "agreed")):
        # It may be just what a refusal or a timeout is meant to lead to.
        options = gate.action.options
        is_inverted = options and (options_naming(options, write) or not may_follow_refusal(write))
        return ["refused"] if is_inverted else []
    if isinstance(gate.action, WaitEvent):
        return ["unanswered"]
    stances: list[Stance] = ["refused"]
    needs_a_yes = _is_critical(inspection, write) or _is_the_last_check(inspection, gate, write)
    if needs_a_yes and not _has_own_bypass(inspection, gate, write.action.step):
        stances.append("skipped")
    return [*stances, "unanswered"] if "commitment" in write.traits else stances


def _is_critical(inspection: Inspection, write: Effect) -> bool:
    """Tell whether a write is critical. A mapped child that asks someone has its own gate."""
    child = inspection.exploration.child_of(write.action)
    asks = child and any(isinstance(each, Decision) for each in child.actions)
    return write.kind == "critical" and (not asks or write.basis == "declared")


def _always_agrees(inspection: Inspection, gate: Step, write: Effect) -> bool:
    """Tell whether every run that makes a write has had a person's yes at a gate."""
    required = inspection.exploration.requirements(write.action.step)
    if not required or gate.id not in required.answered:
        return False
    return required.choices[gate.id].isdisjoint(options_refusing(gate.action.options, write))


def _must_obey(inspection: Inspection, gate: Step, write: Effect) -> bool:
    """Tell whether a gate is about a write: it is critical, or plainly what was asked for."""
    if isinstance(gate.action, WaitEvent):
        return "commitment" in write.traits
    is_about_it = (
        _is_critical(inspection, write)
        or _is_guarded_for_a_yes(inspection, gate, write)
        or _is_the_last_check(inspection, gate, write)
        or ("mail" in write.traits and _is_all_there_is_to_approve(inspection, gate, write))
    )
    is_handed_on = is_passed_choice(inspection, write.action, gate)
    return is_about_it and not is_handed_on and not _is_left_to_a_step(inspection, gate, write)


def _is_guarded_for_a_yes(inspection: Inspection, gate: Step, write: Effect) -> bool:
    """Tell whether a write is kept from some options, and runs on the first, by custom the yes."""
    required, options = inspection.exploration.requirements(write.action.step), gate.action.options
    passing = required.choices.get(gate.id, ()) if required else ()
    is_narrowed = options[0] in passing and len(passing) < len(options)
    return is_narrowed and not is_refusal(options[0]) and not choice_in_config(write.action, gate)


def _is_the_last_check(inspection: Inspection, gate: Step, write: Effect) -> bool:
    """Tell whether a decision is skipped on bad news, and guards keep a write to its yes."""
    reads = conditions_between(inspection, gate, write.action.step)
    if news_of(gate.action.condition) is not True or all(each.step is not gate for each in reads):
        return False
    agreed, refused = (PassedAnyway(gate, write, each) for each in ("agreed", "refused"))
    return inspection.is_likely(agreed) and not inspection.is_likely(refused)


def _is_all_there_is_to_approve(inspection: Inspection, gate: Step, write: Effect) -> bool:
    """Tell whether the only steps that depend on a choice just think, or tell of a refusal.

    `choice_gates_nothing` covers a choice that no condition reads.
    """
    options, narrowed = frozenset(gate.action.options), {}
    for step in inspection.after(gate):
        required = inspection.exploration.requirements(step)
        if required and (passing := required.choices.get(gate.id, options)) < options:
            narrowed[step] = passing
    read = {gate, *narrowed}
    if not narrowed or read & {write.action.step, *(each.step for each in write.action.references)}:
        return False

    def is_harmless(step: Step) -> bool:
        """Tell whether a step only runs agents without writing, or only messages a refusal."""
        writes = inspection.writes_in(step)
        if not writes:
            return all(isinstance(each, AgentRun) for each in step.action.walk())
        return all("message" in e.traits for e in writes) and all(map(is_refusal, narrowed[step]))

    return all(map(is_harmless, narrowed))


def _is_left_to_a_step(inspection: Inspection, gate: Step, write: Effect) -> bool:
    """Tell whether a step on the way gets the choice, and may stop the write by its own logic."""
    step = write.action.step
    asked = {each.step for each in conditions_between(inspection, gate, step)}
    asked |= {each.step for each in write.action.references if write.is_conditional}
    return any(
        between in asked or (isinstance(action, ScriptRun) and "throw" in action.config["source"])
        for between in inspection.between(gate, step)
        for action in between.action.walk()
        if choice_in_config(action, gate)
    )


def _has_own_bypass(inspection: Inspection, gate: Step, step: Step) -> bool:
    """Tell whether the author has said that the write may do without the decision."""
    if not inspection.order.awaits(step.index, gate.index):
        return True
    to_ask = {each.path for each in gate.references() if each.place in ("if", "guard")}
    reads = conditions_between(inspection, gate, step)
    tests_absence = any(each.step is gate and each.expects_a_miss for each in reads)
    return tests_absence or any(each.path in to_ask for each in reads)


def _unapproved(inspection: Inspection, goal: PassedAnyway, witness: Witness) -> SearchFinding:
    """Make the finding for a write that got past a gate without a yes."""
    gate, write, step = goal.gate, goal.write, goal.write.action.step
    name, output = quote(gate.id), next(goal.moments_in(witness)).roots["steps"].get(gate.id)
    if isinstance(gate.action, WaitEvent):
        why = f"{name} timed out"
        advice = f"run it only if `{Path('steps', (gate.id, 'status'))}` is not `failed`"
    elif goal.stance == "unanswered":
        why = f"nobody answered {name}"
        advice = "make `default` an option that does nothing, or require `timedOut` to be false"
    else:
        why = f"{name} was " + (f"answered {quote(output['choice'])}" if output else "skipped")
        refusals = options_refusing(gate.action.options, write)
        yes = next((each for each in gate.action.options if each not in refusals), "…")
        advice = f"run it only if `{Path('steps', (gate.id, 'choice'))}` equals {quote(yes)}"
        if not inspection.leads(gate, step):
            advice += f", and add {name} to its `needs`"
        elif goal.is_early:
            advice = f"make it wait for {name}: now another of its `needs` releases it first"
    does = f"call {quote(write.tool)}" if write.span and write.tool else "run"
    found = UNAPPROVED_WRITE.at(
        inspection.kind_of(write.action),
        f"{quote(step.id)} can {does} though {why}",
        advice,
        related=[Related(inspection.kind_of(gate.action), "it should depend on this")],
    )
    return SearchFinding(step, found, witness)
