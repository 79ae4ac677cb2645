"""Loops that cannot repeat or cannot end, and writes that repeat with them."""

import re
from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.findings import Related, Rule
from tangle_lang.diagnostics.registry import declare_check
from tangle_lang.explore.events import SUCCEEDS, ModelEvent, call_of, ends_of
from tangle_lang.explore.findings.inspection import Inspection, SearchFinding, handles_failure
from tangle_lang.explore.findings.news import message_of, news_of, statements_in
from tangle_lang.explore.findings.open_gates import GATE_FAILS_OPEN
from tangle_lang.explore.goals import Goal, On
from tangle_lang.explore.traps import endless_run
from tangle_lang.expressions.conditions import Comparison
from tangle_lang.runtime.engine.graph_rules import Edge
from tangle_lang.runtime.engine.scheduler import is_pause
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.tree import AgentRun, Decision, Reference, ScriptRun, Step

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
    explains=["fixed outcome", "no second round"],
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
    explains=["fixed outcome", "no second round"],
)
WRITES_EVERY_ROUND = Rule(
    "writes_every_round",
    "warning",
    "logic",
    """A step that writes does not wait for the loop above it to end, so it runs in every round. A
    message that quotes each round's verdict is taken to be meant that way, unless it says
    that the loop has given up.""",
    """
    - id: ask
      needs: [{ id: ask, when: { path: steps.ask.choice, op: eq, value: later } }]
      decision: { title: Tell the team?, options: [tell, later] }
    - {+if: { path: steps.ask.choice, op: eq, value: tell }
      +}notify: { url: "https://example.com/team", secret: wns_team }
    """,
)

_GIVING_UP = re.compile(
    r"\b(gave up|giving up|exhausted|out of (attempts|tries|retries))", re.IGNORECASE
)


@declare_check()
def check(inspection: Inspection) -> Iterator[SearchFinding]:
    """Report the loops that never repeat or never end, and the writes that repeat by mistake."""
    repeating: list[Edge] = []
    endless_heads: set[int] = set()
    for edge in inspection.rules.back_edges:
        if finding := _never_repeats(inspection, edge) or _inverted(inspection, edge):
            yield finding
        elif edge.target in endless_heads:
            continue
        elif finding := _endless(inspection, edge):
            endless_heads.add(edge.target)
            yield finding
        else:
            repeating.append(edge)
    reported: list[Step] = []
    for step in inspection.called if repeating else ():
        if not inspection.follows(step, reported):
            found = (
                _repeated_write(inspection, edge, write)
                for edge in repeating
                for write in inspection.writes_in(step)
                if _should_run_once(inspection, edge, write)
            )
            if finding := next(filter(None, found), None) or _early_end(inspection, step):
                reported.append(step)
                yield finding


def _never_repeats(inspection: Inspection, edge: Edge) -> SearchFinding | None:
    """Return a finding if a loop can never start a second round, or else None."""
    can, need = inspection.exploration.can, inspection.need_of(edge)
    holds, source = can(ModelEvent("guard", edge.number, True)), quote(need.id)
    if holds and inspection.program.max_node_visits == 1 and need.target in inspection.called:
        message = "a second round needs a second visit, and `maxNodeVisits` is 1"
        advice = "raise `maxNodeVisits` to the number of rounds that you allow"
    elif holds is False and can(ModelEvent("guard", edge.number, False)):
        message = f"this is false each time that {source} completes, so the loop never repeats"
        advice = f"compare it with the guards on the way to {source}"
    else:
        return None
    return SearchFinding(
        need.target, LOOP_NEVER_REPEATS.at(inspection.guard_of(need), message, advice)
    )


def _inverted(inspection: Inspection, edge: Edge) -> SearchFinding | None:
    """Return a finding if an agent's work is done again just when it is good, or else None."""
    need = inspection.need_of(edge)
    if len(need.references) != 1 or not isinstance(need.target.action, AgentRun):
        return None
    judge = need.references[0].step
    if not judge or isinstance(judge.action, Decision) or news_of(need.when) is not True:
        return None
    # A loop that works through a list goes on after good news, once it has delivered.
    if any(map(inspection.writes_in, _cycle(inspection, edge))):
        return None
    found = GATE_FAILS_OPEN.at(
        inspection.guard_of(need),
        f"this holds on good news, so {quote(need.target.id)} is repeated only when it did well",
        "test for the result that calls for another round",
    )
    return SearchFinding(need.target, found)


def _endless(inspection: Inspection, edge: Edge) -> SearchFinding | None:
    """Return a finding if a run can be trapped in a loop, or else None."""
    if not (
        witness := inspection.exploration.attempt(lambda: endless_run(inspection.finder, edge))
    ):
        return None
    need = inspection.need_of(edge)
    found = ENDLESS_LOOP.at(
        inspection.guard_of(need),
        f"once {quote(need.target.id)} repeats, only a failure or `maxNodeVisits` ends the loop",
        "test something that a round can change",
    )
    return SearchFinding(need.target, found, witness)


def _early_end(inspection: Inspection, step: Step) -> SearchFinding | None:
    """Return a finding if a message says that a loop gave up, and the loop can then go on."""
    if not any(map(_GIVING_UP.search, statements_in(message_of(inspection, step)))):
        return None
    # A script may never set a flag such as `gaveUp` together with the one that repeats.
    tests = [each for each in step.references() if each.place != "config"]
    if any(
        isinstance(e.step and e.step.action, ScriptRun) and not _is_of_success(e) for e in tests
    ):
        return None
    for edge in inspection.rules.back_edges:
        goal = Goal(On([call_of(step.action)]), On([ModelEvent("round", edge.number)]))
        if step.index in inspection.rules.bodies[edge.target] and (
            witness := inspection.example(goal)
        ):
            span = inspection.source_map.need(inspection.need_of(edge))
            found = WRITES_EVERY_ROUND.at(
                inspection.source_map.step(step),
                f"{quote(step.id)} says that the loop gave up, but another round can follow",
                "run it only if the guard of the back-edge is false",
                related=[Related(span, "this edge starts another round")],
            )
            return SearchFinding(step, found, witness)
    return None


def _is_of_success(test: Reference) -> bool:
    """Tell whether a test is of a flag such as `ok`, which says nothing of the rounds left."""
    return news_of(Comparison(test.path, "truthy")) is True


def _should_run_once(inspection: Inspection, edge: Edge, write: Effect) -> bool:
    """Tell whether a write in a loop's body is probably meant to happen only once."""
    action, step = write.action, write.action.step
    # An agent's work is what a loop repeats, and a script may pass its own call by.
    is_plain = write.via not in ("push", "grant", "network") and not write.is_conditional
    if not is_plain or step.index not in inspection.rules.bodies[edge.target]:
        return False
    if (
        action.placement == "fallback"
        or handles_failure(step)
        or _is_retried(inspection, edge, step)
    ):
        return False
    fresh = {r.step for r in action.references if r.place == "config" and r.step}
    fresh = {each for each in fresh if each.may_repeat}
    reports_the_round = any(each.step in {step, *fresh} for each in _verdicts(inspection, edge))
    cycle, creates = _cycle(inspection, edge), "creates" in write.traits
    if step not in cycle:
        return write.kind == "critical" or creates or not reports_the_round
    # The loop is meant to go through it, as it is through a reminder or a poll.
    is_same_again = not fresh and (
        creates or (write.via == "tool" and "commitment" in write.traits)
    )
    is_paced = any(is_pause(each.action) for each in cycle)
    is_stray = (creates or "message" in write.traits) and not (reports_the_round or is_paced)
    return is_same_again or is_stray


def _is_retried(inspection: Inspection, edge: Edge, step: Step) -> bool:
    """Tell whether the loop goes round on the step's own failure, to try it again."""
    reads = (each for each in _verdicts(inspection, edge) if each.step is step)
    is_about_failure = any(each.fields[:1] in (("status",), ("error",)) for each in reads)
    return (
        is_about_failure and step.action.on_error == "continue" and step in _cycle(inspection, edge)
    )


def _cycle(inspection: Inspection, edge: Edge) -> list[Step]:
    """List the steps of the loop that a back edge closes."""
    need = inspection.need_of(edge)
    return [need.target, *inspection.between(need.target, need.source), need.source]


def _verdicts(inspection: Inspection, edge: Edge) -> list[Reference]:
    """List the reads that decide whether the loop goes round."""
    route, own = _cycle(inspection, edge)[1:], inspection.need_of(edge).references
    reads = [*own, *(each for step in route for each in step.references())]
    return [each for each in reads if each.place in ("if", "guard")]


def _repeated_write(inspection: Inspection, edge: Edge, write: Effect) -> SearchFinding | None:
    """Return a finding if a write happens in every round of a loop, or else None."""
    call, step = call_of(write.action), write.action.step
    strict = (each for each in inspection.called if each.action.on_error != "continue")
    errors = [event for each in strict for event in ends_of(each, ["error"])]
    round_without_it = Goal(On([ModelEvent("round", edge.number)], unless=[call, *errors]))
    last_round_with_it = Goal(On([SUCCEEDS], after=[[call]]))
    if inspection.is_likely(round_without_it) or not inspection.is_likely(last_round_with_it):
        return None
    succeeds = On(ends_of(step, ["output"]), after=[[call]])
    if not (witness := inspection.example(Goal(succeeds, succeeds))):
        return None
    need, is_inside = inspection.need_of(edge), step in _cycle(inspection, edge)
    found = WRITES_EVERY_ROUND.at(
        inspection.source_map.step(step),
        f"{quote(step.id)} writes in every round of the loop, and not only once",
        "move it out of the loop" if is_inside else "add an `if` that holds only in the last round",
        related=[Related(inspection.source_map.need(need), "this edge starts another round")],
    )
    return SearchFinding(step, found, witness)
