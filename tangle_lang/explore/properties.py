"""Judges the properties of a test file over every run."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from tangle_lang.base.values import Json
from tangle_lang.base.wording import listing, plural, quote, series
from tangle_lang.explore.assumptions import Surprise, meeting, ruled_out_by, surprises_in
from tangle_lang.explore.demands import place_of
from tangle_lang.explore.events import FAILS, SUCCEEDS, ModelEvent, call_of, ends_of, first_calls_of
from tangle_lang.explore.exploration import RUN_ENDINGS, Exploration
from tangle_lang.explore.failing import Failing
from tangle_lang.explore.finder import SearchResult
from tangle_lang.explore.goals import Goal, On, doing
from tangle_lang.explore.replay import Witness
from tangle_lang.explore.resending import Resending, senders_of, sends_in_child
from tangle_lang.expressions.conditions import (
    comparisons_in,
    condition_from,
    conjunction,
    negation,
)
from tangle_lang.runtime.conditions import judge
from tangle_lang.runtime.results import Run
from tangle_lang.semantic.endings import SUCCESSES
from tangle_lang.semantic.tree import Action, Step

_MOST_ASSUMPTIONS = 8


class Judgement(NamedTuple):
    """A property passes only if it `holds`."""

    status: Literal["holds", "broken", "undecided", "vacuous"]
    """It is `vacuous` if no run meets its `given`."""
    message: str = ""
    """What breaks it, why it is undecided, or why it holds without being put to the test."""
    scenario: Json = None
    """A short run that breaks it, as users write a scenario."""
    run: Run | None = None
    surprises: Sequence[Surprise] = ()
    """The unlikely values without which that run would not break it."""
    given: Sequence[Json] = ()
    """Conditions that would make it hold by assuming such values away."""
    key: str | None = None
    """The part of the property that is broken, where it has several."""
    advice: str | None = None
    """What would decide it, where a larger search would not."""


def judge_property(exploration: Exploration, written: Json) -> Judgement:
    """Judge an entry of `properties` that has passed its checks."""
    judgement = latest = _PropertyJudge(exploration, written).judgement()
    assumed: list[Json] = []
    while len(assumed) < _MOST_ASSUMPTIONS:
        if not (new := [each.given for each in latest.surprises if each.given not in assumed]):
            break
        assumed += new
        given = [*written.get("given", ()), *assumed]
        latest = _PropertyJudge(exploration, {**written, "given": given}).judgement()
    return judgement._replace(given=assumed) if latest.status == "holds" else judgement


class _PropertyJudge:
    """A check of one property against every run."""

    def __init__(self, exploration: Exploration, written: Json) -> None:
        self._exploration = exploration
        self._written = written
        self._program = exploration.program
        self._given = [condition_from(each) for each in written.get("given", ())]
        self._forbidden = [ruled_out_by(each, self._program) for each in self._given]

    def judgement(self) -> Judgement:
        """Judge the property."""
        written, step_at = self._written, self._program.step_at
        if "ends" in written:
            found = _worst(self._ends(written["ends"]))
        elif "before" in written:
            found = self._before(step_at[written["before"]])
        elif "after" in written:
            found = self._eventually(step_at[written["after"]], written["eventually"])
        else:
            found = _worst(self._of_step(step_at[written["step"]]))
        return found if found.status == "broken" else self._unmet_assumption() or found

    def _unmet_assumption(self) -> Judgement | None:
        """Fail a property whose `given` no run meets, since it would pass whatever it says."""
        for condition in self._given:
            if self._is_never(Goal(meeting(condition, self._program))):
                others = ", with all else that is given" * (len(self._given) > 1)
                return Judgement("vacuous", f"no run meets `{condition}`{others}", key="given")
        return None

    def _ends(self, allowed: Sequence[str]) -> Iterator[Judgement]:
        """Yield a judgement on each ending that an `ends` property forbids."""
        for ending in (each for each in RUN_ENDINGS if each not in allowed):
            events = self._exploration.events_of(ending)
            goal = Failing(self._program) if events == [FAILS] else doing(*events)
            yield self._unless_found(goal, lambda witness: _ending_text(witness.run, allowed))

    def _before(self, step: Step) -> Judgement:
        """Judge that the property's `that` holds whenever a step is called."""
        conditions = [condition_from(each) for each in self._written["that"]]
        goal = Goal(On(first_calls_of(step), negation(conjunction(*conditions))))

        def describe(witness: Witness) -> str:
            """Describe the false condition under which a run calls the step."""
            evaluator = next(goal.moments_in(witness)).evaluator()
            verdict = next(v for each in conditions if not (v := judge(each, evaluator)).holds)
            return f"{quote(step.id)} can be called when {verdict}"

        found = self._unless_found(goal, describe)
        paths = (each.path for each in comparisons_in(conjunction(*conditions)))
        unfollowed = next((each for each in paths if not place_of(each, self._program)), None)
        if found.status == "undecided" and unfollowed:
            only = "the search follows only `trigger` and single steps"
            return Judgement("undecided", f"{only}, and not {quote(unfollowed)}")
        if found.status == "holds" and self._is_never(doing(ModelEvent("call", step.index))):
            return Judgement("holds", f"no run calls {quote(step.id)}")
        return found

    def _eventually(self, first: Step, names: Sequence[str]) -> Judgement:
        """Judge that a run which succeeds calls one of some steps after `first` has succeeded."""
        calls = [each for name in names for each in first_calls_of(self._program.step_at[name])]
        succeeds = On(ends_of(first, SUCCESSES))
        wanted = listing(names, "or")
        message = f"a run can succeed with no call of {wanted} after {quote(first.id)}"
        found = self._unless_found(
            Goal(succeeds, On([SUCCEEDS], avoiding=calls)), lambda _: message
        )
        if found.status == "holds" and self._is_never(Goal(succeeds, On([SUCCEEDS]))):
            return Judgement("holds", f"no run succeeds once {quote(first.id)} has")
        return found

    def _of_step(self, step: Step) -> Iterator[Judgement]:
        """Yield the judgements of a step's `possible` and `atMost`."""
        possible = self._written.get("possible")
        if possible:
            yield self._possible(step)
        if possible is False or "atMost" in self._written:
            most = 0 if possible is False else self._written["atMost"]
            key = "possible" if possible is False else "atMost"
            yield from (each._replace(key=key) for each in self._at_most(step, most))

    def _possible(self, step: Step) -> Judgement:
        """Judge that some run calls a step."""
        event = ModelEvent("call", step.index)
        if not self._given and self._exploration.can(event):
            return Judgement("holds")
        answer = self._find(doing(event))
        if not answer.is_never:
            return Judgement("holds") if answer.witness else self._undecided()
        example = next(iter(self._exploration.witnesses), None)
        scenario, run = (example.scenario, example.run) if example else (None, None)
        return Judgement("broken", f"no run calls {quote(step.id)}", scenario, run, key="possible")

    def _at_most(self, step: Step, most: int) -> Iterator[Judgement]:
        """Judge how often a step is visited, and how often each of its writes can be sent."""
        limit = f", and at most {most} may" if most else ""
        most_visits = self._program.max_node_visits

        def visits(witness: Witness) -> str:
            """Describe how many visits of the step a counterexample makes."""
            times = plural(witness.run.steps[step.id].visits, "visit")
            return f"{times} of {quote(step.id)} can happen in one run{limit}"

        if most < most_visits:
            yield self._unless_found(
                Goal(*[On([ModelEvent("call", step.index)])] * (most + 1)), visits
            )
        else:
            yield Judgement("holds", "`maxNodeVisits` allows no more visits" * step.may_repeat)
        for action in step.action.walk():
            yield self._resent(action, most, limit)
        yield self._resent_by_child(step, most)

    def _resent(self, action: Action, most: int, limit: str) -> Judgement:
        """Judge how often `retry` and a fallback can send an action's write."""
        senders = senders_of(action, self._exploration.workflow.environment)
        if len(senders) < 2 or not (visits := self._visits_past(most, len(senders), action)):
            return Judgement("holds")
        goal = Resending(senders, visits, most + 1)
        means = ["`retry`"] * bool(action.retry) + ["its fallback"] * (senders[-1] is not action)

        def describe(witness: Witness) -> str:
            """Describe how many times a counterexample sends one call."""
            call, times = goal.most_sent(witness)
            return (
                f"{quote(call)} can be sent {times} times in one run, with {series(means)}{limit}"
            )

        return self._unless_found(goal, describe)

    def _resent_by_child(self, step: Step, most: int) -> Judgement:
        """Judge how often a step's mapped child may send one write. That is only a bound."""
        finder = self._exploration.finder
        children = finder.family.searches if finder else {}
        sends = self._exploration.attempt(lambda: list(sends_in_child(step.action, children)))
        if sends is None:
            return self._undecided()
        times, write = max(sends, key=lambda each: each[0], default=(1, step.action))
        visits = self._visits_past(most, times, step.action)
        if times == 1 or not visits or self._is_never(Goal(*visits)):
            return Judgement("holds")
        message = f"the child of {quote(step.id)} may send {quote(write.step.id)} {times} times"
        advice = "raise the number, or keep the child from sending it again"
        return Judgement("undecided", message, advice=advice)

    def _visits_past(self, most: int, each: int, action: Action) -> list[On]:
        """List the visits that pass `most` sends at `each` a visit, or none if no run has room."""
        needed = most // each + 1
        return [On([call_of(action)])] * needed if needed <= self._program.max_node_visits else []

    def _find(self, goal: Goal) -> SearchResult:
        """Search for a run that reaches a goal and avoids what is forbidden."""
        goal.forbidden = self._forbidden
        return self._exploration.example(goal)

    def _is_never(self, goal: Goal) -> bool:
        """Tell whether the search proves that no run within the assumptions meets a goal."""
        goal.forbidden, finder = self._forbidden, self._exploration.finder
        return (
            self._exploration.attempt(lambda: not finder or finder.has_path(goal, False)) is False
        )

    def _unless_found(self, goal: Goal, describe: Callable[[Witness], str]) -> Judgement:
        """Judge the property broken if a run meets a goal, and to hold if none can."""
        answer = self._find(goal)
        if witness := answer.witness:
            surprises = list(surprises_in(answer, self._program))
            return Judgement("broken", describe(witness), witness.scenario, witness.run, surprises)
        return Judgement("holds") if answer.is_never else self._undecided()

    def _undecided(self) -> Judgement:
        """Build the judgement that the search was too incomplete to decide."""
        unsure = "the search found a path that it could neither replay nor rule out"
        return Judgement(
            "undecided", f"the search is incomplete: {self._exploration.limit or unsure}"
        )


def _worst(judgements: Iterator[Judgement]) -> Judgement:
    """Return the first judgement that is broken, or else an undecided one, or else the first."""
    others = []
    for each in judgements:
        if each.status == "broken":
            return each
        others.append(each)
    return min(others, key=lambda each: each.status == "holds", default=Judgement("holds"))


def _ending_text(run: Run, allowed: Sequence[str]) -> str:
    """Word how a run can end in a way that the property forbids."""
    if run.status == "waiting":
        parked = (each.step for each in run.timeline if each.status == "waiting" and each.calls)
        return f"a run can wait for ever at {listing(parked)}"
    if run.error:
        return f"a run can fail: {run.error}"
    return f"a run can succeed, which is not {listing(allowed, 'or')}"
