"""Decisions whose answer changes nothing."""

from collections.abc import Hashable, Iterator

from tangle_lang.base.wording import listing, quote
from tangle_lang.diagnostics.findings import Related, Rule
from tangle_lang.explore.findings.gates import PassedAnyway, choice_in_config, is_passed_choice
from tangle_lang.explore.findings.inspection import (
    Finding,
    Inspection,
    handles_failure,
    is_error,
    runs_in,
)
from tangle_lang.explore.machine import Event
from tangle_lang.explore.space import Move
from tangle_lang.explore.wording import is_refusal
from tangle_lang.expressions.tree import Path
from tangle_lang.semantic.effects import writes
from tangle_lang.semantic.tree import Decision, Step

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

_MOST_SHOWN = 3


def check(inspection: Inspection) -> Iterator[Finding]:
    """A decision is left alone if a finding in a step after it tells the same story."""
    told = [each.step for each in inspection.reported if each.diagnostic.category == "logic"]
    for gate in inspection.called:
        if isinstance(gate.action, Decision) and not any(inspection.leads(gate, s) for s in told):
            yield from _unused_choice(inspection, gate)


def _unused_choice(inspection: Inspection, gate: Step) -> Iterator[Finding]:
    later = [step for step in inspection.called if inspection.leads(gate, step)]
    actions = [action for step in later for action in step.action.walk()]
    options = gate.action.config["options"]
    planned = [
        action
        for action in actions
        if writes(action) and action.placement != "fallback" and not handles_failure(action.step)
    ]
    ignoring = [action for action in planned if not choice_in_config(action, gate)]
    if not ignoring and any(map(is_refusal, options)):  # A poll may do no more than announce.
        ignoring = planned
    if not ignoring or any(is_passed_choice(action, gate) for action in actions):
        return
    if not inspection.space.complete or _changes_a_call(inspection, gate):
        return
    goals = (PassedAnyway(gate, ignoring[0], each) for each in ("refused", "agreed"))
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
            pending += (m for m in inspection.space.moves[move.target] if not is_error(m.events[0]))
    return frozenset(found)
