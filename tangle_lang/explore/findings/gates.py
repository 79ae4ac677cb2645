"""Decisions that are not obeyed, and grave writes that go ahead without a yes."""

from collections.abc import Hashable, Iterator
from typing import Literal

from tangle_lang.base.values import Json
from tangle_lang.base.wording import listing, quote
from tangle_lang.diagnostics.findings import Related, Rule
from tangle_lang.explore.findings.inspection import (
    Finding,
    Inspection,
    handles_failure,
    makes_call,
    runs_in,
)
from tangle_lang.explore.machine import Event, Machine
from tangle_lang.explore.paths import FOUND
from tangle_lang.explore.replay import Witness
from tangle_lang.explore.search import Goal
from tangle_lang.explore.space import Move
from tangle_lang.explore.wording import is_commitment, is_grave, is_message, is_refusal
from tangle_lang.expressions.tree import Path
from tangle_lang.semantic.effects import writes
from tangle_lang.semantic.tree import Action, Decision, Reference, Step, WaitEvent

UNUSED_CHOICE = Rule(
    "choice_gates_nothing",
    "warning",
    "logic",
    """Steps that write follow a decision, and every option leads to the same ones. A decision only
    records the answer, and printing the choice in a message is not obeying it.""",
    """
    - id: ask
      decision: { title: Tell the team?, options: [tell, hold] }
    - {+if: { path: steps.ask.choice, op: eq, value: tell }
      +}notify: { url: "https://example.com/team", secret: wns_team }
    """,
)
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

_MOST_SHOWN = 3
_TEXT_KEYS = ("text", "message", "msg", "body", "content", "title", "subject", "note", "summary")

_Stance = Literal["agreed", "refused", "skipped", "unanswered"]


def check(inspection: Inspection) -> Iterator[Finding]:
    reported: list[Step] = []
    for gate in inspection.called:
        if not isinstance(gate.action, Decision | WaitEvent):
            continue
        found = list(_unapproved_writes(inspection, gate, reported))
        yield from found
        is_new = not found and not any(inspection.leads(gate, step) for step in reported)
        if is_new and isinstance(gate.action, Decision):
            yield from _unused_choice(inspection, gate)


def _unapproved_writes(
    inspection: Inspection, gate: Step, reported: list[Step]
) -> Iterator[Finding]:
    """Only the first write of a route is reported."""
    for step in inspection.called:
        if step in reported or any(inspection.leads(each, step) for each in reported):
            continue
        suspects = (
            _PassedAnyway(gate, action, stance, is_after=inspection.leads(gate, step))
            for action in step.action.walk()
            if action.placement != "fallback" and not handles_failure(step)
            for stance in _stances_to_try(inspection, gate, action)
        )
        for goal in suspects:
            if witness := inspection.example(goal):
                reported.append(step)
                yield _unapproved(inspection, goal, witness)
                break


def _stances_to_try(inspection: Inspection, gate: Step, write: Action) -> list[_Stance]:
    step = write.step
    if isinstance(gate.action, WaitEvent):
        is_due = is_commitment(write) and inspection.leads(gate, step)
        return ["unanswered"] if is_due and _follows_a_yes(inspection, gate, write) else []
    if inspection.are_concurrent(gate, step):
        return ["refused"] if is_grave(write) and not _readers(inspection, gate) else []
    if not inspection.leads(gate, step) or not _must_obey(inspection, gate, write):
        return []
    if not _follows_a_yes(inspection, gate, write):
        return []  # It is what a refusal is meant to lead to.
    stances: list[_Stance] = ["refused"]
    if is_grave(write) and not _has_own_bypass(inspection, gate, step):
        stances.append("skipped")
    return [*stances, "unanswered"] if is_commitment(write) else stances


def _must_obey(inspection: Inspection, gate: Step, write: Action) -> bool:
    """A write that is not grave must obey only if its own guard tries to."""
    if not write.step.action.children and _is_passed(write, gate):
        return False
    own = inspection.requirements.get(write.step.id)
    narrowed = {
        name
        for name, options in (own.choices if own else {}).items()
        if len(options) < len(inspection.program.step_at[name].action.config["options"])
    }
    if narrowed - {gate.id} and _readers(inspection, gate):
        return False  # Another decision has the last word.
    if _may_be_stopped_by_a_script(inspection, gate, write.step):
        return False
    is_plain_write = writes(write) and not _choice_reads(write, gate)
    return is_grave(write) or (is_plain_write and gate.id in narrowed and _is_approval(gate, own))


def _is_approval(gate: Step, own: Json) -> bool:
    """Whether a write runs on a decision's first option, which by custom is its yes."""
    first = gate.action.config["options"][0]
    return first in own.choices[gate.id] and not is_refusal(first)


def _may_be_stopped_by_a_script(inspection: Inspection, gate: Step, step: Step) -> bool:
    """The search cannot see what a script, an agent or a child makes of the choice."""
    informed = [s for s in inspection.between(gate, step) if _is_told(s, gate)]
    asked = {each.step for each in _conditions_reads(inspection, gate, step)}
    return any(each in asked or "throw" in (each.action.get("source") or "") for each in informed)


def _is_told(step: Step, gate: Step) -> bool:
    return any(_choice_reads(action, gate) for action in step.action.walk())


def _follows_a_yes(inspection: Inspection, gate: Step, write: Action) -> bool:
    goal = _PassedAnyway(gate, write, "agreed", is_after=True)
    machine = inspection.space.machine
    return inspection.has_path(lambda memory, event: goal.advance(memory, event, machine))


def _has_own_bypass(inspection: Inspection, gate: Step, step: Step) -> bool:
    """Whether the author has said that the write may do without the decision."""
    if not inspection.order.awaits(step.index, gate.index):
        return True
    to_ask = {each.path for each in gate.references() if each.place in ("if", "guard")}
    reads = _conditions_reads(inspection, gate, step)
    tests_absence = any(
        each.step is gate and each.comparison and each.comparison.op in ("exists", "truthy")
        for each in reads
    )
    return tests_absence or any(each.path in to_ask for each in reads)


def _conditions_reads(inspection: Inspection, gate: Step, step: Step) -> list[Reference]:
    steps = [*inspection.between(gate, step), step]
    return [each for s in steps for each in s.references() if each.place in ("if", "guard")]


def _readers(inspection: Inspection, gate: Step) -> list[Reference]:
    return [each for each in inspection.program.references() if _is_choice(each, gate)]


def _is_choice(reference: Reference, gate: Step) -> bool:
    return reference.step is gate and reference.fields[:1] in ((), ("choice",), ("timedOut",))


def _choice_reads(action: Action, gate: Step) -> list[Reference]:
    return [each for each in action.references if each.place == "config" and _is_choice(each, gate)]


def _is_passed(action: Action, gate: Step) -> bool:
    """Whether an action gets the choice as data that it may act on, and not as words to print."""
    texts = {each.at: each.parts for each in action.templates}
    reads = _choice_reads(action, gate)
    if not writes(action) or action.kind == "agent.run":
        return bool(reads)
    is_printed = is_message(action)
    return not is_printed and any(
        len(texts[each.at]) == 1 and not _is_text_key(each.at[-1]) for each in reads
    )


def _is_text_key(key: str | int) -> bool:
    return str(key).lower().endswith(_TEXT_KEYS)


class _PassedAnyway(Goal):
    """A run that calls a write while the latest visit of a gate has ended in a certain way."""

    def __init__(self, gate: Step, write: Action, stance: _Stance, is_after: bool) -> None:
        self.gate = gate
        self.write = write
        self.stance = stance
        self._is_after = is_after

    def advance(self, memory: Hashable, event: Event, machine: Machine) -> Hashable:
        """It remembers the gate's stance, or that a concurrent write came first."""
        if runs_in(self.write, event):
            return FOUND if memory == self.stance else memory if self._is_after else "written"
        if event.subject != self.gate.index or event.kind not in ("skip", "begin", "finish"):
            return memory
        stance = None if event.value else "skipped"
        if event.kind == "finish":
            stance = _stance(event.value.choice, event.value.way not in ("answer", "output"))
        if memory == "written":
            return FOUND if stance == self.stance else memory
        return stance

    def is_shown_by(self, witness: Witness) -> bool:
        return self.output_in(witness) is not False

    def output_in(self, witness: Witness) -> Json:
        """The gate's output when the write went ahead. It is False if the run shows none."""
        gate = witness.run.steps[self.gate.id]
        for call, roots, _ in witness.moments:
            if call.id.step == self.write.step.id and makes_call(self.write, *call.id[1:]):
                output = roots["steps"].get(self.gate.id) if self._is_after else gate.output
                if self._stance_of(output, gate.timeline) == self.stance:
                    return output
        return False

    def _stance_of(self, output: Json, visits: Json) -> _Stance | None:
        if output is None:
            return "skipped" if any(each.status == "skipped" for each in visits) else None
        has_failed = any(each.status == "failed" and each.output is output for each in visits)
        if isinstance(self.gate.action, WaitEvent):
            return _stance(None, has_failed)
        return _stance(output.get("choice"), has_failed or output["timedOut"])


def _stance(choice: str | None, timed_out: bool) -> _Stance:
    if choice and is_refusal(choice):
        return "refused"
    return "unanswered" if timed_out else "agreed"


def _unapproved(inspection: Inspection, goal: _PassedAnyway, witness: Witness) -> Finding:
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
        yes = next((each for each in gate.action.config["options"] if not is_refusal(each)), "…")
        advice = f"run it only if `{Path('steps', (gate.id, 'choice'))}` equals {quote(yes)}"
        advice += "" if inspection.leads(gate, write.step) else f", and add {name} to its `needs`"
    found = UNAPPROVED_WRITE.at(
        inspection.kind_of(write),
        f"{quote(write.step.id)} can run though {why}",
        advice,
        related=[Related(inspection.kind_of(gate.action), "it should depend on this")],
    )
    return Finding(write.step, found, witness)


def _unused_choice(inspection: Inspection, gate: Step) -> Iterator[Finding]:
    later = [step for step in inspection.called if inspection.leads(gate, step)]
    actions = [action for step in later for action in step.action.walk()]
    ignoring = [
        action
        for action in actions
        if writes(action) and action.placement != "fallback" and not handles_failure(action.step)
        if not _choice_reads(action, gate)
    ]
    if not ignoring or any(_is_passed(action, gate) for action in actions):
        return
    if not inspection.space.complete or _changes_a_call(inspection, gate):
        return
    options = gate.action.config["options"]
    goals = (
        _PassedAnyway(gate, ignoring[0], each, is_after=True) for each in ("refused", "agreed")
    )
    if witness := next(filter(None, map(inspection.example, goals)), None):
        found = UNUSED_CHOICE.at(
            inspection.kind_of(gate.action),
            f"{listing(options)} all lead to the same writes after {quote(gate.id)}",
            f"give each write an `if` that tests `{Path('steps', (gate.id, 'choice'))}`",
            related=[
                Related(inspection.kind_of(each), "this writes anyway")
                for each in ignoring[:_MOST_SHOWN]
            ],
        )
        yield Finding(gate, found, witness)


def _changes_a_call(inspection: Inspection, gate: Step) -> bool:
    """Whether, at some point where a decision is asked, two of its endings have other futures."""
    for own in inspection.requirements.values():
        if len(own.choices.get(gate.id, ())) not in (0, len(gate.action.config["options"])):
            return True
    for moves in inspection.space.moves:
        endings = [move for move in moves if _is_choice_of(gate, move.events[0])]
        futures = (_future(inspection, gate, move) for move in endings)
        if len({(move.target, move.events[1:]) for move in endings}) > 1 and len(set(futures)) > 1:
            return True
    return False


def _is_choice_of(gate: Step, event: Event) -> bool:
    return event.kind == "finish" and event.subject == gate.index and bool(event.value.choice)


def _future(inspection: Inspection, gate: Step, first: Move) -> frozenset[Hashable]:
    """The calls, skips and rounds that can follow a move, until the decision is asked again."""
    found: set[Hashable] = set()
    pending, seen = [first], {-1}
    while pending:
        move = pending.pop()
        for event in move.events:
            kind, subject, value, _ = event
            if kind in ("call", "skip", "round") or (kind == "begin" and not value):
                found.add((kind.replace("begin", "skip"), subject))
            elif kind == "finish" and value.parts:
                found.add((subject, tuple(part.way == "skipped" for part in value.parts)))
        if move.target not in seen and not any(runs_in(gate.action, e) for e in move.events):
            seen.add(move.target)
            pending += (m for m in inspection.space.moves[move.target] if not _is_mishap(m))
    return frozenset(found)


def _is_mishap(move: Move) -> bool:
    first = move.events[0]
    return first.kind == "finish" and first.value.status == "failed" and first.value.way == "error"
