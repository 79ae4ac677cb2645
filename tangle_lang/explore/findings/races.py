"""Results that depend on which of two concurrent steps ends first."""

from collections.abc import Iterator
from itertools import islice, pairwise, permutations

from tangle_lang.base.values import Json
from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.findings import Related, Rule
from tangle_lang.diagnostics.registry import declare_check
from tangle_lang.explore.delays import slowed
from tangle_lang.explore.events import SUCCEEDS, ModelEvent, call_of, ends_of
from tangle_lang.explore.findings.inspection import Inspection, SearchFinding, handles_failure
from tangle_lang.explore.goals import Goal, On
from tangle_lang.explore.replay import Witness
from tangle_lang.explore.timing import TICK
from tangle_lang.runtime.engine.scheduler import is_pause
from tangle_lang.runtime.results import Run
from tangle_lang.semantic.endings import SUCCESSES
from tangle_lang.semantic.tree import Action, Need, Reference, Step

RACE = Rule(
    "race",
    "warning",
    "logic",
    """A guard or an input reads a step that may still be running. Two runs in which every step
    gives the same output then differ, only by which step was quicker. The scenario is the run in
    which the step that is read is the slower. A write under `join: any` is reported too if all of
    its `needs` run together, or if one of them always releases it before another can.""",
    """
    - id: tests
      agent.run: { profile: tester, prompt: Run the tests. }
    - id: docs
      needs: []
      agent.run: { profile: writer, prompt: Check the docs. }
    - needs: [tests, docs][-
      join: any-]
      notify:
        url: https://example.com/report
        secret: wns_report
        payload: { kind: report, tests: "${steps.tests.text}" }
    """,
    explains=["early read"],
)

_SLOW = 30 * TICK


@declare_check()
def check(inspection: Inspection) -> Iterator[SearchFinding]:
    """Report each guard or input whose result depends on which step ends first."""
    told = inspection.blamed
    for step in inspection.program.steps:
        found = list(_early_reads(inspection, step))
        yield from found
        if step.join == "any" and step in inspection.called and not found and step not in told:
            yield from islice(_early_release(inspection, step), 1)


def _early_reads(inspection: Inspection, step: Step) -> Iterator[SearchFinding]:
    """Yield a finding for each step that is read by a guard or an input while it may be running."""
    for need in step.needs:
        for read in _rivals(inspection, need.source, need.references):
            yield from _race(inspection, need, read)
    if step in inspection.called and not handles_failure(step):
        for action in step.action.walk():
            for read in _rivals(inspection, step, _plain_reads(action)):
                yield from _race(inspection, action, read)


def _early_release(inspection: Inspection, step: Step) -> Iterator[SearchFinding]:
    """Find an edge of a `join: any` that lets a step start while another of its needs runs."""
    for quick, slow in permutations((each for each in step.needs if not each.back), 2):
        first, other = quick.source, slow.source
        if quick.when or handles_failure(other):
            continue
        if inspection.leads(first, other):
            span, advice = (
                inspection.source_map.need(quick),
                "give this edge a `when`, or remove it",
            )
        elif _are_both_needed(inspection, step, first, other):
            span = inspection.key_of(step.action, "join") or inspection.kind_of(step.action)
            advice = "remove `join: any`, so that it waits for all of them"
        else:
            continue
        goal = Goal(
            On([call_of(step.action)]), On(ends_of(other, SUCCESSES), avoiding=inspection.rounds())
        )
        if witness := inspection.example(goal):
            name, late = quote(step.id), quote(other.id)
            message = f"{name} starts when {quote(first.id)} ends, without waiting for {late}"
            yield SearchFinding(step, RACE.at(span, message, advice), witness)


def _are_both_needed(inspection: Inspection, step: Step, one: Step, other: Step) -> bool:
    """Tell whether two steps always run side by side, and are no rivals for the first result."""
    if not inspection.are_concurrent(one, other) or is_pause(one.action) or is_pause(other.action):
        return False
    reads = [each for each in step.action.references if each.step in (one, other)]
    if _takes_either(step.action, reads) or not (reads or inspection.writes_in(step)):
        return False
    skips = [*ends_of(one, ["skipped"]), *ends_of(other, ["skipped"])]
    return not inspection.is_likely(Goal(On([SUCCEEDS], after=[[call_of(step.action)], skips])))


def _takes_either(action: Action, reads: list[Reference]) -> bool:
    """Tell whether an action is written to make do with whichever of some outputs it gets."""
    if all(each.expects_a_miss for each in reads):
        return bool(reads)
    texts = [parts for at, parts in action.templates if any(each.at == at for each in reads)]
    are_adjacent = any(
        type(one) is not str and type(other) is not str
        for parts in texts
        for one, other in pairwise(each for each in parts if each != " ")
    )
    return are_adjacent or any(each in action.config.get("source", "") for each in ("||", "??"))


def _plain_reads(action: Action) -> list[Reference]:
    """List an action's reads, but for those that take the first route or have a default."""
    reads = [each for each in action.references if each.place == "config"]
    sources = {need.source for need in action.step.needs if not need.back}
    expected = sources if sources <= {each.step for each in reads} else set()
    return [
        each
        for each in reads
        if each.step not in expected and not (each.call and each.call.name == "default")
    ]


def _rivals(inspection: Inspection, reader: Step, references: list[Reference]) -> list[Step]:
    """List the steps that are read and may still be running when the reader starts."""
    read = dict.fromkeys(each.step for each in references if each.path.root == "steps")
    return [
        step
        for step in inspection.called
        if step in read and step is not reader and not inspection.leads(reader, step)
        if not inspection.order.awaits(reader.index, step.index)
    ]


def _race(inspection: Inspection, owner: Need | Action, read: Step) -> Iterator[SearchFinding]:
    """Yield a finding if a guard or an input differs when a step that it reads is slow."""
    reader = owner.source if isinstance(owner, Need) else owner.step
    for scenario in _scenarios(inspection, owner, reader, read):
        if inspection.finder.budget.is_spent:
            return
        late = inspection.finder.replayer.play(slowed(scenario, read, _SLOW))
        if not _overlap(late.run, reader, read):
            continue
        for step in inspection.program.steps:
            is_on_route = inspection.leads(step, reader) and not inspection.leads(step, read)
            if (is_on_route or step is reader) and step is not read:
                scenario = slowed(scenario, step, TICK)
        early = inspection.finder.replayer.play(slowed(scenario, read, 0))
        results = [_results(each.run, owner) for each in (early, late)]
        if any(one != other for one, other in zip(*results, strict=False)):
            yield _finding(inspection, owner, read, late)
            return


def _scenarios(
    inspection: Inspection, owner: Need | Action, reader: Step, read: Step
) -> Iterator[Json]:
    """Yield runs that call both steps. A guard needs one for each of its verdicts."""
    exploration = inspection.exploration
    if isinstance(owner, Need):
        edges = inspection.rules.leaving[owner.source.index]
        number = next(edge.number for edge in edges if inspection.need_of(edge) is owner)
        found = (
            exploration.witness_of(ModelEvent("guard", number, each)) for each in (True, False)
        )
        yield from (each.scenario for each in found if each)
        return
    call, ends = ModelEvent("call", reader.index), ends_of(read, SUCCESSES)
    goal = Goal(On([call, *ends], after=[[call], ends]))
    if witness := next(filter(goal.is_shown_by, exploration.witnesses), None) or inspection.example(
        goal
    ):
        yield witness.scenario


def _overlap(run: Run, reader: Step, read: Step) -> bool:
    """Tell whether the reader began before a visit of the other step had ended."""
    begun = [visit.at for visit in run.steps[reader.id].timeline]
    return bool(begun) and any(begun[0] < (v.ended or 0) for v in run.steps[read.id].timeline[:1])


def _results(run: Run, owner: Need | Action) -> list[Json]:
    """Return a guard's first outcome in a run, or the inputs of an action's first visit."""
    if isinstance(owner, Need):
        edge = owner.target.id, owner.target.needs.index(owner)
        judged = (each for each in run.transitions if each.guard is not None)
        return [each.guard for each in judged if (each.target, each.position) == edge][:1]
    visits = run.steps[owner.step.id].timeline[:1]
    return [call.input for visit in visits for call in visit.calls]


def _finding(
    inspection: Inspection, owner: Need | Action, read: Step, late: Witness
) -> SearchFinding:
    """Make the finding for a race with the step that is read."""
    name = quote(read.id)
    if isinstance(owner, Need):
        step, span = owner.target, inspection.guard_of(owner)
        message = f"whether this holds depends on whether {name} ends before {quote(owner.id)}"
        advice = f"add {name} to the `needs` of {quote(step.id)}, and test it in an `if`"
    else:
        step, at = owner.step, next(each.at for each in owner.references if each.step is read)
        value = inspection.source_map.value(owner, *at)
        span = value.span if value else inspection.kind_of(owner)
        message = f"this reads nothing from {name} if that is still running"
        advice = f"make {quote(step.id)} wait for {name}, through `needs` and `join: all`"
    related = [Related(inspection.source_map.step(read), "this may still be running")]
    return SearchFinding(step, RACE.at(span, message, advice, related=related), late)
