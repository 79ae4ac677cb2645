"""Holds what the search says of a workflow against runs that really happened.

It knows only the search's public results. Where the manual leaves a word open, as whether a step
whose input fails was "called", a claim about all runs is held to the narrow sense, and a scenario
to the wide one. So either reading passes, and nothing else does.
"""

from collections import Counter
from typing import NamedTuple

from explore.generating import WRITE
from tangle_lang.expressions.conditions import Combination, condition_from
from tangle_lang.expressions.evaluator import Evaluator
from tangle_lang.runtime.engine.events import (
    CallStarted,
    EdgeSettled,
    IfJudged,
    StepEnded,
    StepStarted,
)

_FAN_OUTS = ("parallel", "foreach")


class Wrong(NamedTuple):
    """A verdict that a run disproves."""

    kind: str
    detail: str


def wrong_in_summary(summary, program, played):
    run = played.run
    if summary["complete"]:
        if run.status not in summary["endings"]:
            yield Wrong("endings", f"a run ends as {run.status}: {run.error}")
        for visit in run.timeline if run.status == "waiting" else ():
            is_parked = visit.status == "waiting" and visit.calls
            if is_parked and visit.step not in summary["waitsForEver"]:
                yield Wrong("waitsForEver", f"a run waits at {visit.step}")
    for step, claims in summary["steps"].items():
        if claims["reachable"] is False and _called(played, step):
            yield Wrong("reachable", f"a run calls {step}")
    for start in played.starts:
        if required := summary["steps"][start.step].get("requires"):
            yield from _unmet(required, start, program, played)
    yield from _past_bounds(summary, played)


def _unmet(required, start, program, played):
    outputs = start.roots["steps"]
    for decision, options in required["choices"].items():
        if outputs.get(decision, {}).get("choice") not in options:
            yield Wrong("requires.choices", f"{start.step} runs after {outputs.get(decision)}")
    for decision in required["answered"]:
        if outputs.get(decision, {}).get("timedOut") is not False:
            yield Wrong("requires.answered", f"{start.step} runs though {decision} had no answer")
    held = _guards_that_held(program, played.events[: start.position])
    for missing in set(required["conditions"]) - {str(p) for each in held for p in _parts(each)}:
        yield Wrong("requires.conditions", f"{start.step} runs though `{missing}` has not held")


def _guards_that_held(program, events):
    for event in events:
        if isinstance(event, EdgeSettled) and event.transition.guard:
            yield program.step_at[event.transition.target].needs[event.transition.position].when
        elif isinstance(event, IfJudged) and event.holds and event.call_id.part is None:
            yield program.step_at[event.call_id.step].action.condition


def _parts(condition):
    yield condition
    if isinstance(condition, Combination) and condition.combinator == "all":
        for part in condition.conditions:
            yield from _parts(part)


def _past_bounds(summary, played):
    run = played.run
    calls = [call for each in run.walk() for visit in each.timeline for call in visit.calls]
    seconds = float("inf") if run.status == "waiting" else (run.elapsed - played.untimed) / 1000
    reached = {
        "mostCalls": len(calls),
        "mostAgentCalls": sum(call.kind == "agent.run" for call in calls),
        "longestSeconds": seconds,
    }
    for bound, figure in reached.items():
        if summary[bound] is not None and figure > summary[bound]:
            yield Wrong(bound, f"it says {summary[bound]}, and a run reaches {figure}")


def wrong_in_finding(code, path, program, played):
    """Check a finding about all runs. `path` lists the keys down to where it is reported."""
    if code == "unreachable_step":
        is_wrong = _called(played, program.steps[path[1]].id)
    elif code in ("guard_never_holds", "guard_always_holds"):
        verdicts = _verdicts(program.steps[path[1]].id, path[2:], played.run)
        is_wrong = (code == "guard_never_holds") in verdicts
    elif code == "loop_never_repeats":
        edges = _transitions(program.steps[path[1]].id, path[3], played.run)
        is_wrong = program.max_node_visits > 1 and any(each.state == "satisfied" for each in edges)
    else:
        return
    if is_wrong:
        yield Wrong(code, f"a run disproves it at {'.'.join(map(str, path))}")


def _transitions(step, position, run):
    return [each for each in run.transitions if (each.target, each.position) == (step, position)]


def _verdicts(step, keys, run):
    """Return how the guard at these keys of a step has come out."""
    of_parts = [(part, holds) for name, part, holds in run.verdicts if name == step]
    match keys:
        case ["needs", position, *_]:
            return {each.guard for each in _transitions(step, position, run)}
        case ["parallel", "branches", branch, *_]:
            return {holds for part, holds in of_parts if part == branch}
        case ["foreach", "do", *_]:
            return {holds for part, holds in of_parts if part is not None}
        case ["if", *_]:
            return {holds for part, holds in of_parts if part is None}
    raise AssertionError(f"there is no guard at {keys} of {step}")


def breaks(written, program, played, surely):
    """Tell whether a run breaks a property: `surely` in every reading, or else in some.

    No single run breaks `possible: true`, so for that, tell whether it calls the step.
    """
    if not all(_obeys(each, played, surely) for each in written.get("given", ())):
        return False
    if "ends" in written:
        return played.run.status not in written["ends"]
    if "before" in written:
        ids, condition = list(played.run.steps), condition_from({"all": written["that"]})
        moments = played.starts if surely else played.tries
        starts = (each for each in moments if each.step == written["before"])
        return not all(Evaluator(each.roots, ids).holds(condition) for each in starts)
    if "after" in written:
        return _goes_unanswered(written["after"], written["eventually"], played, surely)
    if "possible" in written:
        return bool(_called(played, written["step"], surely))
    return _times(program.step_at[written["step"]], played, surely) > written["atMost"]


def _obeys(given, played, surely):
    """Tell whether the trigger, or each output of the step that it reads, meets a `given`."""
    condition, run = condition_from(given), played.run
    if condition.path.root == "trigger":
        return Evaluator({"trigger": run.trigger.as_trigger}).holds(condition)
    step, statuses = condition.path.segments[0], ("succeeded", "failed" if surely else None)
    outputs = (each.output for each in run.steps[step].timeline if each.status in statuses)
    return all(Evaluator({"steps": {step: each}}).holds(condition) for each in outputs)


def _goes_unanswered(after, eventually, played, surely):
    """Tell whether a run succeeds with no call since the step's first success, or its last."""
    successes = [
        at
        for at, event in enumerate(played.events)
        if isinstance(event, StepEnded)
        and (event.visit.step, event.visit.status) == (after, "succeeded")
    ]
    if played.run.status != "succeeded" or not successes:
        return False
    since = successes[0 if surely else -1]
    later = [each.visit for each in played.events[since:] if isinstance(each, StepStarted)]
    answers = {each.step for each in later if (each.ran if surely else each.calls)}
    if surely:  # A visit that began earlier may still make a call.
        answers |= {e.visit.step for e in played.events[since:] if isinstance(e, CallStarted)}
    return answers.isdisjoint(eventually)


def _times(step, played, surely):
    """Count what `atMost` limits: the attempts of one call that writes, or else the visits."""
    visits, calls = len(_called(played, step.id, surely)), played.run.steps[step.id].calls
    if not surely:
        return max([visits, *Counter(call.id.part for call in calls).values()])
    if not any(_writes(each.kind, each.config) for each in step.action.walk()):
        return visits
    sent = Counter((c.id.part, c.kind) for c in calls if _writes(c.kind, c.input))
    return max(sent.values(), default=0)


def _writes(kind, config):
    return kind == "notify" or config.get("path") == WRITE


def _called(played, step, surely=True):
    return [each for each in played.run.steps[step].timeline if _is_call(each, surely)]


def _is_call(visit, surely):
    if surely:
        return bool(visit.calls) or (visit.kind in _FAN_OUTS and visit.status == "succeeded")
    return visit.ran
