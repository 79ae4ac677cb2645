"""Judges the properties of a test file over every run."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Literal, NamedTuple

from tangle_lang.base.values import Json
from tangle_lang.base.wording import listing, plural, quote
from tangle_lang.explore.exploration import Exploration
from tangle_lang.explore.facts import Fact
from tangle_lang.explore.machine import Event, Machine
from tangle_lang.explore.model import Watch
from tangle_lang.explore.paths import FOUND
from tangle_lang.explore.replay import Witness
from tangle_lang.explore.search import Answer, Goal
from tangle_lang.expressions.conditions import (
    Combination,
    Condition,
    comparisons_in,
    condition_from,
)
from tangle_lang.expressions.evaluator import Evaluator
from tangle_lang.runtime.conditions import judge
from tangle_lang.runtime.results import Run, Verdict
from tangle_lang.semantic.tree import Step


class Judgement(NamedTuple):
    """A property passes only if it `holds`."""

    status: Literal["holds", "broken", "undecided"]
    message: str = ""
    """What breaks it, why it is undecided, or why it holds without being put to the test."""
    scenario: Json = None
    """The shortest run that breaks it, as users write a scenario."""
    run: Run | None = None


def judge_property(exploration: Exploration, written: Json) -> Judgement:
    """`written` is an entry of `properties` that has passed its checks."""
    if "ends" in written:
        return _ends(exploration, written["ends"])
    step = exploration.program.step_at[written.get("before") or written["step"]]
    if "before" in written:
        return _before(exploration, step, [condition_from(each) for each in written["that"]])
    judgements = [_possible(exploration, step)] if written.get("possible") else []
    if written.get("possible") is False or "atMost" in written:
        most = 0 if written.get("possible") is False else written["atMost"]
        judgements.append(_at_most(exploration, step, most))
    return _worst(judgements)


def _worst(judgements: list[Judgement]) -> Judgement:
    order = ["broken", "undecided", "holds"]
    return min(judgements, key=lambda each: order.index(each.status), default=Judgement("holds"))


def _ends(exploration: Exploration, allowed: Sequence[str]) -> Judgement:
    judgements = []
    for ending in ("succeeded", "failed", "waiting"):
        if ending not in allowed:
            answer = exploration.example_of_ending(ending)
            message = answer.witness and _ending_text(answer.witness.run, allowed)
            judgements.append(_unless_found(exploration, answer, message))
    return _worst(judgements)


def _ending_text(run: Run, allowed: Sequence[str]) -> str:
    if run.status == "waiting":
        parked = (each.step for each in run.timeline if each.status == "waiting" and each.calls)
        return f"a run can wait for ever at {listing(parked)}"
    if run.error:
        return f"a run can fail: {run.error}"
    return f"a run can succeed, which is not {listing(allowed, 'or')}"


def _possible(exploration: Exploration, step: Step) -> Judgement:
    reachable = exploration.can(Fact("call", step.index))
    if reachable is None:
        return _undecided(exploration)
    if reachable:
        return Judgement("holds")
    example = next(iter(exploration.witnesses), None)
    message = f"no run calls {quote(step.id)}"
    return Judgement("broken", message, example and example.scenario, example and example.run)


def _at_most(exploration: Exploration, step: Step, most: int) -> Judgement:
    if most >= exploration.program.max_node_visits:
        return Judgement("holds", "`maxNodeVisits` allows no more")
    answer = exploration.example(Repeating(step, most + 1))
    times = answer.witness and answer.witness.run.steps[step.id].visits
    limit = f", and at most {most} may" if most else ""
    message = f"{plural(times or 0, 'visit')} of {quote(step.id)} can happen in one run{limit}"
    return _unless_found(exploration, answer, message)


def _before(exploration: Exploration, step: Step, conditions: list[Condition]) -> Judgement:
    goal = _Breaking(step, conditions, [each.id for each in exploration.program.steps])
    watch = Watch(step.index, Combination("all", tuple(conditions)))
    answer = exploration.example(goal, watch)
    verdict = answer.witness and next(goal.failures(answer.witness))
    judgement = _unless_found(exploration, answer, f"{quote(step.id)} can be called when {verdict}")
    paths = [each.path for each in comparisons_in(watch.condition)]
    unfollowed = [
        p for p in paths if p.root != "trigger" and not exploration.program.step_read_by(p)
    ]
    if judgement.status == "undecided" and unfollowed:
        reason = (
            f"the search follows only `trigger` and single steps, and not {quote(unfollowed[0])}"
        )
        return Judgement("undecided", reason)
    if judgement.status == "holds" and exploration.can(Fact("call", step.index)) is False:
        return Judgement("holds", f"no run calls {quote(step.id)}")
    return judgement


def _unless_found(exploration: Exploration, answer: Answer, message: str | None) -> Judgement:
    if answer.witness:
        return Judgement("broken", message or "", answer.witness.scenario, answer.witness.run)
    return Judgement("holds") if answer.is_never else _undecided(exploration)


def _undecided(exploration: Exploration) -> Judgement:
    reason = (
        exploration.limit or "the search found a path that it could neither replay nor rule out"
    )
    return Judgement("undecided", f"the search is incomplete: {reason}")


class Repeating(Goal):
    """A run that calls a step some number of times."""

    def __init__(self, step: Step, times: int) -> None:
        self._step = step
        self._times = times

    def advance(self, memory: Hashable, event: Event, machine: Machine) -> Hashable:
        if event.kind != "call" or event.subject != self._step.index:
            return memory
        count = memory + 1 if isinstance(memory, int) else 1
        return FOUND if count == self._times else count

    def is_shown_by(self, witness: Witness) -> bool:
        return witness.run.steps[self._step.id].visits >= self._times


class _Breaking(Goal):
    """A run that calls a step while one of some conditions is false."""

    def __init__(self, step: Step, conditions: list[Condition], step_ids: list[str]) -> None:
        self._step = step
        self._conditions = conditions
        self._step_ids = step_ids

    def advance(self, memory: Hashable, event: Event, machine: Machine) -> Hashable:
        """A fan-out makes a call only if one of its parts runs."""
        if event.subject != self._step.index or event.kind not in ("call", "finish"):
            return memory
        if event.kind == "call":
            return None if event.value else True if self._step.action.children else FOUND
        return FOUND if memory and any(p.way != "skipped" for p in event.value.parts) else None

    def is_shown_by(self, witness: Witness) -> bool:
        return any(True for _ in self.failures(witness))

    def failures(self, witness: Witness) -> Iterator[Verdict]:
        for call, roots, is_first in witness.moments:
            if is_first and call.id.step == self._step.id:
                evaluator = Evaluator(roots, self._step_ids)
                verdicts = (judge(each, evaluator) for each in self._conditions)
                yield from (each for each in verdicts if not each.holds)
