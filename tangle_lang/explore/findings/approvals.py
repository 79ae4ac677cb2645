"""Grave writes that go ahead without a yes."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.findings import Related, Rule
from tangle_lang.explore.findings.gates import (
    PassedAnyway,
    Stance,
    choice_in_config,
    conditions_between,
    is_passed_choice,
    reads_of_choice,
)
from tangle_lang.explore.findings.inspection import (
    Finding,
    Inspection,
    handles_failure,
)
from tangle_lang.explore.replay import Witness
from tangle_lang.explore.wording import (
    can_follow_a_no,
    is_commitment,
    is_grave,
    is_mail,
    is_message,
    is_refusal,
    naming,
    refusals,
)
from tangle_lang.expressions.tree import Path
from tangle_lang.semantic.effects import writes
from tangle_lang.semantic.tree import Action, AgentRun, Decision, ScriptRun, Step, WaitEvent

UNAPPROVED_WRITE = Rule(
    "unapproved_write",
    "warning",
    "logic",
    """A merge, payment, deployment, deletion or the like can happen though the decision before it
    was refused, skipped or left unanswered, or though the wait before it timed out. An `if` covers
    only its own step, and a skipped decision passes a guard that only rules out a refusal.""",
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


def check(inspection: Inspection) -> Iterator[Finding]:
    """Only the first write of a route is reported."""
    gates = [step for step in inspection.called if isinstance(step.action, Decision | WaitEvent)]
    reported: list[Step] = []
    for step in inspection.called if gates else ():
        if any(inspection.leads(each, step) for each in reported):
            continue
        own = [action for action in step.action.walk() if action.placement != "fallback"]
        goals = (
            goal
            for each in own
            for gate in gates[::-1]
            for goal in _suspects(inspection, gate, each)
        )
        for goal in goals:
            if witness := inspection.example(goal):
                reported.append(step)
                yield _unapproved(inspection, goal, witness)
                break


def _suspects(inspection: Inspection, gate: Step, write: Action) -> list[PassedAnyway]:
    if handles_failure(write.step):
        # A handler may undo things, but silence is no reason to merge or pay.
        is_its_own = isinstance(gate.action, Decision) and inspection.leads(gate, write.step)
        is_wrong = is_its_own and not can_follow_a_no(write)
        return [PassedAnyway(gate, write, "unanswered")] if is_wrong else []
    if inspection.are_concurrent(gate, write.step):
        is_ignored = isinstance(gate.action, Decision) and not reads_of_choice(inspection, gate)
        goal = PassedAnyway(gate, write, "refused", is_after=False)
        return [goal] if is_ignored and is_grave(write) else []
    if not inspection.leads(gate, write.step) or not _must_obey(inspection, gate, write):
        return []
    # Where the guards consult several decisions, another may have the last word.
    consulted = {each.step for each in conditions_between(inspection, gate, write.step)}
    others = [s for s in consulted if s and s is not gate and isinstance(s.action, Decision)]
    others = others if gate in consulted else []
    if any(_always_agrees(inspection, each, write) for each in [gate, *others]):
        return []
    is_serious = _is_grave_in_effect(inspection, write)
    may_be_early = not others and not inspection.order.awaits(write.step.index, gate.index)
    early = [PassedAnyway(gate, write, "refused", is_after=False)] * (is_serious and may_be_early)
    if not _follows_a_yes(inspection, gate, write):
        # It may be just what a refusal or a timeout is meant to lead to.
        options = gate.action.strings("options")
        is_inverted = options and (naming(options, write) or not can_follow_a_no(write))
        return [PassedAnyway(gate, write, "refused"), *early] if is_inverted else []
    if isinstance(gate.action, WaitEvent):
        return [PassedAnyway(gate, write, "unanswered")]
    stances: list[Stance] = ["refused"]
    if is_serious and not _has_own_bypass(inspection, gate, write.step):
        stances.append("skipped")
    if is_commitment(write):
        stances.append("unanswered")
    return [*(PassedAnyway(gate, write, each, other_gates=others) for each in stances), *early]


def _is_grave_in_effect(inspection: Inspection, write: Action) -> bool:
    """A mapped child is as grave as its writes, unless it asks someone itself."""
    child = inspection.exploration.child_of(write)
    actions = child.actions if child else ()
    asks = any(isinstance(each, Decision) for each in actions)
    return is_grave(write) or (not asks and any(map(is_grave, actions)))


def _always_agrees(inspection: Inspection, gate: Step, write: Action) -> bool:
    required = inspection.requirements.get(write.step.id)
    if not required or gate.id not in required.answered:
        return False
    return required.choices[gate.id].isdisjoint(refusals(gate.action.config["options"], write))


def _must_obey(inspection: Inspection, gate: Step, write: Action) -> bool:
    """A write that is not grave must obey only if the decision is plainly about it."""
    if isinstance(gate.action, WaitEvent):
        return is_commitment(write)
    if not (
        _is_grave_in_effect(inspection, write)
        or (writes(write) and _is_guarded_for_a_yes(inspection, gate, write))
        or (is_mail(write) and _is_all_there_is_to_approve(inspection, gate, write))
    ):
        return False
    return not is_passed_choice(write, gate) and not _is_left_to_a_step(
        inspection, gate, write.step
    )


def _is_guarded_for_a_yes(inspection: Inspection, gate: Step, write: Action) -> bool:
    """Whether it is kept from some options, and runs on the first, which by custom is the yes."""
    required, options = inspection.requirements.get(write.step.id), gate.action.config["options"]
    passing = required.choices.get(gate.id, ()) if required else ()
    is_narrowed = options[0] in passing and len(passing) < len(options)
    return is_narrowed and not is_refusal(options[0]) and not choice_in_config(write, gate)


def _is_all_there_is_to_approve(inspection: Inspection, gate: Step, write: Action) -> bool:
    """Whether the choice is read, yet only steps that tell of a refusal or just think depend on it.

    `choice_gates_nothing` covers a choice that no condition reads.
    """
    options = set(gate.action.config["options"])
    narrowed = [
        (inspection.program.step_at[name], passing)
        for name, required in inspection.requirements.items()
        if len(passing := required.choices.get(gate.id, options)) < len(options)
    ]
    read = {gate, *(step for step, _ in narrowed)}
    if not narrowed or any(each.step in read for each in write.references):
        return False
    return write.step not in read and all(
        _only_thinks(action) or (is_message(action) and all(map(is_refusal, passing)))
        for step, passing in narrowed
        for action in step.action.walk()
    )


def _only_thinks(action: Action) -> bool:
    return isinstance(action, AgentRun) and not (action.pushes or action.get("connections"))


def _is_left_to_a_step(inspection: Inspection, gate: Step, step: Step) -> bool:
    """The search cannot see what a script, an agent or a child makes of the choice."""
    asked = {each.step for each in conditions_between(inspection, gate, step)}
    return any(
        between in asked or (isinstance(action, ScriptRun) and "throw" in action.config["source"])
        for between in inspection.between(gate, step)
        for action in between.action.walk()
        if choice_in_config(action, gate)
    )


def _follows_a_yes(inspection: Inspection, gate: Step, write: Action) -> bool:
    goal = PassedAnyway(gate, write, "agreed")
    machine = inspection.space.machine
    return inspection.has_path(lambda memory, event: goal.advance(memory, event, machine))


def _has_own_bypass(inspection: Inspection, gate: Step, step: Step) -> bool:
    """Whether the author has said that the write may do without the decision."""
    if not inspection.order.awaits(step.index, gate.index):
        return True
    to_ask = {each.path for each in gate.references() if each.place in ("if", "guard")}
    reads = conditions_between(inspection, gate, step)
    tests_absence = any(
        each.step is gate and each.comparison and each.comparison.op in ("exists", "truthy")
        for each in reads
    )
    return tests_absence or any(each.path in to_ask for each in reads)


def _unapproved(inspection: Inspection, goal: PassedAnyway, witness: Witness) -> Finding:
    gate, write = goal.gate, goal.write
    name, output = quote(gate.id), goal.output_in(witness)
    if isinstance(gate.action, WaitEvent):
        why = f"{name} timed out"
        advice = f"run it only if `{Path('steps', (gate.id, 'status'))}` is not `failed`"
    elif goal.stance == "unanswered":
        why = f"nobody answered {name}"
        advice = "make `default` an option that does nothing, or require `timedOut` to be false"
    else:
        why = f"{name} was " + (f"answered {quote(output['choice'])}" if output else "skipped")
        options = gate.action.config["options"]
        yes = next((each for each in options if each not in refusals(options, write)), "…")
        advice = f"run it only if `{Path('steps', (gate.id, 'choice'))}` equals {quote(yes)}"
        if not inspection.leads(gate, write.step):
            advice += f", and add {name} to its `needs`"
        elif not goal.is_after:
            advice = f"make it wait for {name}: now another of its `needs` releases it first"
    found = UNAPPROVED_WRITE.at(
        inspection.kind_of(write),
        f"{quote(write.step.id)} can run though {why}",
        advice,
        related=[Related(inspection.kind_of(gate.action), "it should depend on this")],
    )
    return Finding(write.step, found, witness)
