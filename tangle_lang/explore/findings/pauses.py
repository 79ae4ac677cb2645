"""Events that arrive while nothing waits for them, and pauses that hold each other up."""

from collections.abc import Iterator
from itertools import chain, islice, permutations, product

from tangle_lang.base.times import written_duration
from tangle_lang.base.values import Json
from tangle_lang.base.wording import quote
from tangle_lang.catalog.hub import provider_of
from tangle_lang.diagnostics.findings import Related, Rule
from tangle_lang.diagnostics.registry import declare_check
from tangle_lang.explore.delays import slowed
from tangle_lang.explore.events import ModelEvent, call_of
from tangle_lang.explore.findings.inspection import Inspection, SearchFinding, handles_failure
from tangle_lang.explore.goals import Goal, On, both_called
from tangle_lang.explore.replay import Witness
from tangle_lang.explore.timing import TICK
from tangle_lang.expressions.conditions import conjunction, terms_in
from tangle_lang.expressions.tree import Path
from tangle_lang.runtime.engine.scheduler import is_pause
from tangle_lang.semantic.attempts import allowance_of
from tangle_lang.semantic.tree import Action, AgentRun, Decision, ScriptRun, Step, WaitEvent
from tangle_lang.solver.solving import solve

MISSED_EVENT = Rule(
    "missed_event",
    "warning",
    "logic",
    """The event that a wait needs can arrive while the run is parked on another step, or busy with
    an agent. A delivery that no parked wait takes is not kept, so the wait then times out or lasts
    for ever. On the workflow's own hook it starts a run instead, which should tell it from a
    request. That is a hint unless the run plans for the timeout. A wait also lacks its event if an
    `if` has skipped the step that asks for it.""",
    """
    - [-wait.timer: { seconds: 3600 }
    - -]wait.event:
        source: { provider: stripe, event: invoice.paid }
        match: { path: trigger.payload.id, op: eq, value: "${trigger.invoice}" }
        timeoutSeconds: 86400
    """,
)
OVERLAPPING_WAITS = Rule(
    "overlapping_waits",
    "warning",
    "logic",
    """Two decisions or waits lie on parallel branches, but a run parks on only one at a time. The
    second is not asked, and its timer does not start, until the first has ended.""",
    """
    - id: legal
      decision: { title: Legal sign-off?, options: [yes, no] }
    - id: finance
      needs: [{+legal+}]
      decision: { title: Finance sign-off?, options: [yes, no] }
    """,
)


@declare_check()
def check(inspection: Inspection) -> Iterator[SearchFinding]:
    """Report the events that a wait can miss, and the pauses that hold each other up."""
    pairs = list(permutations((step for step in inspection.called if is_pause(step.action)), 2))
    reported: set[Step] = set()
    agents = (step for step in inspection.called if isinstance(step.action, AgentRun))
    waits = [step for step in inspection.called if isinstance(step.action, WaitEvent)]
    for pause, wait in chain(pairs, product(agents, waits)):
        is_due = isinstance(wait.action, WaitEvent) and wait not in reported
        has_gap = is_due and _is_unguarded_gap(inspection, pause, wait)
        if has_gap and (finding := _missed(inspection, pause, wait)):
            reported.add(wait)
            yield finding
    for wait in (each for each in waits if each not in reported):
        yield from islice(
            chain(_never_asked_for(inspection, wait), _starts_a_run(inspection, wait)), 1
        )
    # One finding is enough to tell how pauses on parallel branches take turns.
    rivals = [
        pair for pair in pairs if inspection.are_concurrent(*pair) and pair[1] not in reported
    ]
    lost = (_missed(inspection, *pair) for pair in rivals if isinstance(pair[1].action, WaitEvent))
    held_up = (_overlap(inspection, *pair) for pair in rivals)
    yield from islice(filter(None, chain(lost, held_up)), 1)


def _missed(inspection: Inspection, pause: Step, wait: Step) -> SearchFinding | None:
    """Return a finding if a wait's event can be lost during another pause, or else None."""
    is_beside = inspection.are_concurrent(pause, wait)
    if not (witness := inspection.example(_Missed(pause, wait))):
        return None
    name, other = quote(wait.id), quote(pause.id)
    state = "parked on" if is_pause(pause.action) else "busy with"
    found = MISSED_EVENT.at(
        inspection.kind_of(wait.action),
        f"the event that {name} needs is lost if it arrives while the run is {state} {other}",
        "a run parks on one step at a time: let one wait take both"
        if is_beside
        else "a delivery is not kept: wait right after the step that causes it",
        related=[Related(inspection.kind_of(pause.action), f"the run may be {state} this")],
    )
    return SearchFinding(wait, found, witness)


def _never_asked_for(inspection: Inspection, wait: Step) -> Iterator[SearchFinding]:
    """Yield a finding if a run waits for the reply to a request that an `if` has skipped."""
    matched = {each.path for each in wait.action.references if each.place == "config"}
    asking = [
        step
        for step in inspection.called
        if inspection.leads(step, wait) and inspection.writes(step.action)
        if any(each.path in matched for each in step.action.references if each.place == "config")
    ]
    for step in (need.source for need in wait.needs if need.source in asking):
        skipped, calls = ModelEvent("if", step.index, False), [call_of(s.action) for s in asking]
        goal = Goal(On([call_of(wait.action)], after=[[skipped]], unless=calls))
        if _is_the_request(inspection, step, wait) and (witness := inspection.example(goal)):
            found = MISSED_EVENT.at(
                inspection.kind_of(wait.action),
                f"this waits for a reply to {quote(step.id)} even when that was skipped",
                f"move the `if` of {quote(step.id)} into an edge's `when`, to stop what follows",
                related=[Related(inspection.source_map.step(step), "this was skipped")],
            )
            yield SearchFinding(wait, found, witness)


def _is_the_request(inspection: Inspection, step: Step, wait: Step) -> bool:
    """Tell whether a wait's event can only be the reply to a step's write.

    A provider may send its event unasked, unless a person has refused to create its subject.
    """
    if not (provider := _provider(wait)):
        return True
    tested = (each.step for each in step.references() if each.place == "if" and each.step)
    tools = (
        each.tool
        for each in inspection.writes(step.action)
        if each.tool and "creates" in each.traits
    )
    is_decided = any(isinstance(each.action, Decision) for each in tested)
    return is_decided and provider in map(provider_of, tools)


def _starts_a_run(inspection: Inspection, wait: Step) -> Iterator[SearchFinding]:
    """Yield a finding if a delivery for a wait on the hook starts a run that gets to that wait."""
    assert isinstance(wait.action, WaitEvent)
    terms = (
        each.comparison
        for each in terms_in(wait.action.match)
        if each.decisive and not each.negated
    )
    marks = [each for each in terms if each.op == "eq" and "${" not in str(each.value)]
    if _provider(wait) or not marks or _may_tell_apart(inspection, {each.path for each in marks}):
        return
    if witness := inspection.example(Goal(On([call_of(wait.action)], conjunction(*marks)))):
        path = quote(marks[0].path)
        # A late delivery is an everyday matter only where the run plans for the timeout.
        handlers = (s for s in inspection.called if handles_failure(s) and len(s.needs) == 1)
        is_planned = wait.action.on_error == "continue" or any(
            each.needs[0].source is wait for each in handlers
        )
        found = (MISSED_EVENT if is_planned else MISSED_EVENT.with_severity("hint")).at(
            inspection.kind_of(wait.action),
            f"a delivery for {quote(wait.id)} that comes early or late starts a run of its own",
            f"test {path} in an edge's `when`, before the first step that acts",
        )
        yield SearchFinding(wait, found, witness)


def _may_tell_apart(inspection: Inspection, marks: set[Path]) -> bool:
    """Tell whether a workflow may know a request from a reply in a way that the search cannot."""
    tested = {each.step for each in inspection.program.references() if each.comparison}
    for step in inspection.program.steps:
        reads = [each for each in step.references() if each.path.root == "trigger"]
        if any(each.place in ("if", "guard") and each.expects_a_miss for each in reads):
            return True
        if isinstance(step.action, ScriptRun) and reads:
            is_strict = step in tested or "throw" in step.action.config["source"]
            if is_strict or any(each.path in marks for each in reads):
                return True
    return False


def _is_unguarded_gap(inspection: Inspection, pause: Step, wait: Step) -> bool:
    """Tell whether the cause of a wait's event lies before a pause that comes first."""
    if not inspection.leads(pause, wait) or _may_cause(inspection, pause.action, wait):
        return False
    if isinstance(pause.action, WaitEvent) and _provider(pause) == _provider(wait):
        return False  # One sender's events may well come in this order.
    between = inspection.between(pause, wait)
    reads = {each.place for each in wait.references() if each.step in (pause, *between)}
    if reads - {"if", "guard"}:
        return False  # The event cannot be matched any earlier.
    earlier = inspection.before(pause)
    was_asked_for = any(map(inspection.writes_in, earlier))
    if not was_asked_for and (reads or not is_pause(pause.action)):
        return False
    return not any(
        _may_cause(inspection, each, wait) for step in between for each in step.action.walk()
    )


def _provider(step: Step) -> str | None:
    """Return the provider whose event a step waits for, or None."""
    source = step.action.event_source
    return source["provider"] if source else None


def _may_cause(inspection: Inspection, action: Action, wait: Step) -> bool:
    """Tell whether an action may cause a wait's event. Any sandbox can call a hook."""
    is_inference = isinstance(action, AgentRun) and action.topology == "inference"
    has_sandbox = allowance_of(action).is_billed and not is_inference
    return bool(inspection.writes(action)) or (has_sandbox and not _provider(wait))


class _Missed(Goal):
    """A run in which a wait's event comes during another pause."""

    def __init__(self, pause: Step, wait: Step) -> None:
        super().__init__(both_called(pause, wait))
        self._pause = pause
        self._wait = wait

    def is_shown_by(self, witness: Witness) -> bool:
        """Tell whether a replay loses an event that came during the earlier pause."""
        events, calls = witness.run.events, witness.run.steps[self._wait.id].calls
        if not events or events[0].taken_by or not calls:
            return False
        at, parked = events[0].delivery.at, witness.run.steps[self._pause.id].calls
        return bool(parked) and parked[0].at <= at < calls[0].at and calls[0].status != "succeeded"

    def variants(self, witness: Witness) -> Iterator[Json]:
        """Yield a scenario that prolongs the pause and delivers the event during it."""
        pauses, waits = (witness.run.steps[step.id].calls for step in (self._pause, self._wait))
        if pauses and waits and (event := _event_for(self._wait.action, waits[0].input)):
            scenario = slowed(witness.scenario, self._pause, 60 * TICK)
            mocks = {k: v for k, v in scenario.get("mocks", {}).items() if k != self._wait.id}
            at = written_duration(pauses[0].at + TICK // 2)
            yield {**scenario, "mocks": mocks, "events": [{"at": at, **event}]}


def _event_for(wait: Action, config: Json) -> Json:
    """Write an event that a wait would take, given its expanded config, if there is one."""
    assert isinstance(wait, WaitEvent)
    source = config.get("source")
    sender = {key: source[key] for key in ("provider", "event")} if source else {}
    start = {"trigger": {**sender, "payload": {}} if source else {}}
    if not (roots := solve(conjunction(wait.expanded_match(config)), start=start)):
        return None
    return (
        {**sender, "payload": roots["trigger"]["payload"]}
        if source
        else {"webhook": roots["trigger"]}
    )


def _overlap(inspection: Inspection, first: Step, second: Step) -> SearchFinding | None:
    """Return a finding if one pause can keep another from starting, or else None."""
    if not (witness := inspection.example(_HeldUp(first, second))):
        return None
    found = OVERLAPPING_WAITS.at(
        inspection.kind_of(second.action),
        f"this cannot start while {quote(first.id)} is parked: pauses take turns",
        f"add {quote(first.id)} to its `needs`, to say which comes first",
        related=[Related(inspection.kind_of(first.action), "the other pause")],
    )
    return SearchFinding(second, found, witness)


class _HeldUp(Goal):
    """A run in which the second pause waits for its turn while the first is parked."""

    def __init__(self, first: Step, second: Step) -> None:
        super().__init__(both_called(first, second))
        self._first = first
        self._second = second

    def is_shown_by(self, witness: Witness) -> bool:
        """Tell whether a replay shows the second step waiting for the first to end."""
        return any(
            first.calls[0].at <= second.at < (first.ended or 0) <= second.calls[0].at
            for first in witness.run.steps[self._first.id].timeline
            for second in witness.run.steps[self._second.id].timeline
            if first.calls and second.calls
        )

    def variants(self, witness: Witness) -> Iterator[Json]:
        """Yield the scenario with the first step slowed down."""
        yield slowed(witness.scenario, self._first, 60 * TICK)
