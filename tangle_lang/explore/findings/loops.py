"""Loops that cannot repeat or cannot end, and writes that repeat with them."""

from collections.abc import Hashable, Iterator

from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.findings import Related, Rule
from tangle_lang.explore.facts import Fact
from tangle_lang.explore.findings.inspection import (
    Finding,
    Inspection,
    handles_failure,
    is_error,
    runs_in,
)
from tangle_lang.explore.machine import Event, Machine
from tangle_lang.explore.paths import FOUND, REFUSED, Monitor
from tangle_lang.explore.replay import Witness
from tangle_lang.explore.search import Goal
from tangle_lang.explore.space import Move
from tangle_lang.explore.wording import creates, is_commitment, is_grave, is_message
from tangle_lang.runtime.engine.graph_rules import Edge
from tangle_lang.runtime.engine.scheduler import is_pause
from tangle_lang.semantic.effects import writes
from tangle_lang.semantic.tree import Action, AgentRun, IntegrationInvoke, Need, Reference, Step

LOOP_NEVER_REPEATS = Rule(
    "loop_never_repeats",
    "warning",
    "logic",
    """No run starts a second round of this loop. The guard of its back-edge is false whenever it is
    judged, or `maxNodeVisits` leaves no room.""",
    """
    - id: draft
      needs: [{ id: retry, when: { path: steps.draft.text, op: contains, value: UNSURE } }]
      agent.run: { profile: writer, prompt: Answer and end with DONE or UNSURE. }
    - id: retry
      needs: [[-{ id: draft, when: { not: { path: steps.draft.text, op: contains, value: UNSURE } } }-]{+draft+}]
      wait.timer: { seconds: 60 }
    """,  # noqa: E501
)
ENDLESS_LOOP = Rule(
    "endless_loop",
    "warning",
    "logic",
    """Once this loop goes round, nothing can end it but a failure or `maxNodeVisits`. Its guard
    reads nothing that a round changes, or it holds whatever the round gives.""",
    """
    - id: ask
      needs: [{ id: ask, when: { path: [-trigger.choice-]{+steps.ask.choice+}, op: eq, value: later } }]
      decision: { title: Done?, options: [done, later] }
    """,  # noqa: E501
)
WRITES_EVERY_ROUND = Rule(
    "writes_every_round",
    "warning",
    "logic",
    """A step that writes does not wait for the loop above it to end, so it runs in every round. A
    message that quotes each round's verdict is taken to be meant that way.""",
    """
    - id: ask
      needs: [{ id: ask, when: { path: steps.ask.choice, op: eq, value: later } }]
      decision: { title: Tell the team?, options: [tell, later] }
    - {+if: { path: steps.ask.choice, op: eq, value: tell }
      +}notify: { url: "https://example.com/team", secret: wns_team }
    """,
)

_STATIC = (
    "loop_cannot_repeat",
    "contradictory_condition",
    "impossible_comparison",
    "unknown_field",
)


def check(inspection: Inspection) -> Iterator[Finding]:
    repeating: list[Edge] = []
    endless_heads: set[int] = set()
    for edge in inspection.model.rules.back_edges:
        if finding := _never_repeats(inspection, edge):
            yield finding
        elif edge.target in endless_heads or inspection.space.budget.is_spent:
            continue
        elif finding := _endless(inspection, edge):
            endless_heads.add(edge.target)
            yield finding
        else:
            repeating.append(edge)
    reported: list[Step] = []
    for step in inspection.called if repeating else ():
        if not any(inspection.leads(each, step) for each in reported):
            found = (
                _repeated_write(inspection, edge, action)
                for edge in repeating
                for action in step.action.walk()
                if _should_run_once(inspection, edge, action)
            )
            if finding := next(filter(None, found), None):
                reported.append(step)
                yield finding


def _need_of(inspection: Inspection, edge: Edge) -> Need:
    return inspection.program.steps[edge.target].needs[edge.position]


def _never_repeats(inspection: Inspection, edge: Edge) -> Finding | None:
    can, need = inspection.exploration.can, _need_of(inspection, edge)
    holds, source = can(Fact("guard", edge.number, True)), quote(need.id)
    if holds and inspection.program.max_node_visits == 1 and need.target in inspection.called:
        message = "a second round needs a second visit, and `maxNodeVisits` is 1"
        advice = "raise `maxNodeVisits` to the number of rounds that you allow"
    elif holds is False and can(Fact("guard", edge.number, False)):
        message = f"this is false each time that {source} completes, so the loop never repeats"
        advice = f"compare it with the guards on the way to {source}"
    else:
        return None
    found = LOOP_NEVER_REPEATS.at(inspection.guard_of(need), message, advice)
    return Finding(need.target, found, same_as=_STATIC)


def _endless(inspection: Inspection, edge: Edge) -> Finding | None:
    space, trapped = inspection.space, set()
    for members in space.components if space.complete else ():
        inside, moves = set(members), [move for state in members for move in space.moves[state]]
        if all(move.target in inside or not _is_a_way_out(move) for move in moves):
            rounds = (m for m in moves if m.events[0] == Event("round", edge.number))
            trapped |= {id(move) for move in rounds if move.target in inside}
    if not (witness := trapped and inspection.example(_Trapped(trapped))):
        return None
    need = _need_of(inspection, edge)
    found = ENDLESS_LOOP.at(
        inspection.guard_of(need),
        f"once {quote(need.target.id)} repeats, only a failure or `maxNodeVisits` ends the loop",
        "test something that a round can change",
    )
    return Finding(need.target, found, witness, _STATIC)


def _is_a_way_out(move: Move) -> bool:
    """A timeout may be the planned end of a loop. An error or a silence is not."""
    first = move.events[0]
    return first.kind != "hold" and move.ending != "waiting" and not is_error(first)


class _Trapped(Goal):
    """A run that takes some moves of the first space again and again."""

    runs_on = True

    def __init__(self, moves: set[int]) -> None:
        self._moves = moves

    def monitor(self, machine: Machine) -> Monitor:
        return lambda seen, move: (FOUND if seen else True) if id(move) in self._moves else seen

    def is_shown_by(self, witness: Witness) -> bool:
        return bool(witness.run.error and witness.run.error.code == "CYCLE_BUDGET_EXCEEDED")


def _should_run_once(inspection: Inspection, edge: Edge, action: Action) -> bool:
    step, body = action.step, inspection.order.bodies[edge.target]
    if not body >> step.index & 1 or not writes(action) or isinstance(action, AgentRun):
        return False
    if action.placement == "fallback" or handles_failure(step):
        return False
    if _is_retried(inspection, edge, step):
        return False
    fresh = {r.step for r in action.references if r.place == "config" and r.step}
    fresh = {each for each in fresh if each.may_repeat}
    reports_the_round = any(each.step in {step, *fresh} for each in _verdicts(inspection, edge))
    cycle = _cycle(inspection, edge)
    if step not in cycle:
        return is_grave(action) or creates(action) or not reports_the_round
    # The loop is meant to go through it, as it is through a reminder or a poll.
    is_same_again = not fresh and (creates(action) or _pays_or_merges(action))
    is_paced = any(is_pause(each.action) for each in cycle)
    is_stray = (creates(action) or is_message(action)) and not (reports_the_round or is_paced)
    return is_same_again or is_stray or action.get("path") == "github.pulls.create"


def _is_retried(inspection: Inspection, edge: Edge, step: Step) -> bool:
    """Whether the loop goes round on the step's own failure, to try it again."""
    reads = (each for each in _verdicts(inspection, edge) if each.step is step)
    is_about_failure = any(each.fields[:1] in (("status",), ("error",)) for each in reads)
    return (
        is_about_failure and step.action.on_error == "continue" and step in _cycle(inspection, edge)
    )


def _cycle(inspection: Inspection, edge: Edge) -> list[Step]:
    need = _need_of(inspection, edge)
    return [need.target, *inspection.between(need.target, need.source), need.source]


def _pays_or_merges(action: Action) -> bool:
    return isinstance(action, IntegrationInvoke) and is_commitment(action)


def _verdicts(inspection: Inspection, edge: Edge) -> list[Reference]:
    """The reads that decide whether the loop goes round."""
    route, own = _cycle(inspection, edge)[1:], _need_of(inspection, edge).references
    reads = [*own, *(each for step in route for each in step.references())]
    return [each for each in reads if each.place in ("if", "guard")]


def _repeated_write(inspection: Inspection, edge: Edge, action: Action) -> Finding | None:
    def round_without_it(has_run: Hashable, event: Event) -> Hashable:
        if event == Event("round", edge.number):
            return None if has_run else FOUND
        return REFUSED if is_error(event) else has_run or runs_in(action, event) or None

    def last_round_with_it(has_run: Hashable, event: Event) -> Hashable:
        if event.kind in ("round", "end"):
            return FOUND if has_run and event.kind == "end" else None
        return has_run or runs_in(action, event) or None

    if not inspection.rules_out(round_without_it) or not inspection.has_path(last_round_with_it):
        return None
    if not (witness := inspection.example(_Twice(action))):
        return None
    need = _need_of(inspection, edge)
    is_inside = action.step in _cycle(inspection, edge)
    found = WRITES_EVERY_ROUND.at(
        inspection.source_map.step(action.step),
        f"{quote(action.step.id)} writes in every round of the loop, and not only once",
        "move it out of the loop" if is_inside else "add an `if` that holds only in the last round",
        related=[Related(inspection.source_map.need(need), "this edge starts another round")],
    )
    return Finding(action.step, found, witness)


class _Twice(Goal):
    """A run in which an action's step succeeds twice."""

    def __init__(self, action: Action) -> None:
        self._step = action.step

    def advance(self, memory: Hashable, event: Event, machine: Machine) -> Hashable:
        if event.kind != "finish" or event.subject != self._step.index or event.value.has_failure:
            return memory
        has_called = event.value.parts or not self._step.action.children
        return (FOUND if memory else True) if has_called else memory

    def is_shown_by(self, witness: Witness) -> bool:
        visits = witness.run.steps[self._step.id].timeline
        return sum(visit.status == "succeeded" and bool(visit.calls) for visit in visits) > 1
