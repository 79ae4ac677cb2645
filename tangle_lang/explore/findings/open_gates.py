"""Critical writes that get past a check which gave no verdict, or one that an outsider chose."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.catalog.keys import words
from tangle_lang.checks.agents import spelling
from tangle_lang.diagnostics.findings import Related, Rule
from tangle_lang.diagnostics.registry import declare_check
from tangle_lang.explore.events import ModelEvent, call_of, ends_of
from tangle_lang.explore.findings.gates import stance_events
from tangle_lang.explore.findings.inspection import Inspection, SearchFinding, handles_failure
from tangle_lang.explore.findings.news import news_of
from tangle_lang.explore.findings.sources import OutputPart
from tangle_lang.explore.goals import Goal, On
from tangle_lang.expressions.conditions import Comparison, conjunction, negation
from tangle_lang.expressions.tree import Path
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.endings import FAILURES
from tangle_lang.semantic.options import is_good_news, may_follow_refusal
from tangle_lang.semantic.sites import Test
from tangle_lang.semantic.taint import Taint
from tangle_lang.semantic.tree import AgentRun, Decision, Listener, Step

GATE_FAILS_OPEN = Rule(
    "gate_fails_open",
    "warning",
    "logic",
    """A merge, payment, deployment, deletion or the like runs because the check before it failed,
    was skipped or gave neither verdict. A guard that only rules out a bad result also holds when
    there is no result. Test for the good one. A merge or a payment that runs only on bad news is
    reported too, and so is a loop that does an agent's work again only once it is good.""",
    """
    - id: review
      onError: continue
      agent.run: { profile: reviewer, prompt: "End with VERDICT: pass or VERDICT: block." }
    - if: [-{ not: { path: steps.review.text, op: contains, value: "VERDICT: block" } }-]{+{ path: steps.review.text, op: contains, value: "VERDICT: pass" }+}
      integration.invoke:
        path: github.pulls.merge
        input: { owner: acme, repo: api, pull_number: 7 }
    """,  # noqa: E501
)
STEERED_VERDICT = Rule(
    "steered_verdict",
    "warning",
    "security",
    """An agent reads what an outsider wrote, and its verdict is all that stands before a merge, a
    payment or a deployment. The outsider can ask for that verdict. Limit the trigger to trusted
    senders, or put a decision before the write.""",
    """
    on:
      provider_event:
        connection: github
        event: pull_request
        actions: [opened]{+
        when: { path: trigger.payload.pull_request.author_association, op: eq, value: MEMBER }+}
    do:
      - id: review
        agent.run:
          profile: reviewer
          prompt: End with SHIP or HOLD. ${trigger.payload.pull_request.body}
      - if: { path: steps.review.text, op: contains, value: SHIP }
        integration.invoke:
          path: github.pulls.merge
          input: { owner: acme, repo: api, pull_number: 7 }
    """,
)

_RESTORING = frozenset({"rollback", "revert"})
"""After a check that gave nothing, these are the safe side."""
_VERDICT_FLAGS = frozenset({"ok", "pass", "passed", "passes", "approved", "valid", "green"})
_REPAIRS = frozenset({"deploy", "redeploy", "rollout", "promote"})


@declare_check(rank=1)
def check(inspection: Inspection) -> Iterator[SearchFinding]:
    """Report the first write of each route that a gate lets through."""
    reported = inspection.blamed
    for step in inspection.called:
        if handles_failure(step) or inspection.follows(step, reported):
            continue
        writes = (
            each
            for each in inspection.writes_in(step)
            if each.kind == "critical" and each.action.placement != "fallback"
        )
        write = next((each for each in writes if _RESTORING.isdisjoint(each.conduct.verbs)), None)
        if write and (found := next(_Gate(inspection, write).findings(), None)):
            reported.add(step)
            yield found


class _Gate:
    """The conditions on the way to one critical write."""

    def __init__(self, inspection: Inspection, write: Effect) -> None:
        self._inspection = inspection
        self._write = write
        self._step = step = write.action.step
        above = inspection.before(step)
        self._approvals = [
            event
            for each in above
            if isinstance(each.action, Decision)
            for event in stance_events(each, write, "agreed")
        ]
        required = inspection.exploration.requirements(step)
        held = {str(each) for each in required.conditions} if required else set()
        self._tests = [
            test
            for predicate in inspection.analysis.predicates.values()
            for test in predicate.tests
            if (scope := test.read.site.scope).place in ("if", "guard") and scope.action
            if scope.action.step is step
            or (scope.edge and not scope.edge.back and scope.action.step in above)
            or (scope.action.step in above and str(predicate.condition) in held)
        ]

    def findings(self) -> Iterator[SearchFinding]:
        """Yield a finding for each way in which the write gets past its checks."""
        for test in self._tests:
            check = test.read.step
            if (
                check
                and not isinstance(check.action, Listener)
                and test.negated
                and not self._is_an_else(test)
            ):
                yield from self._without_a_result(test, check)
                yield from self._without_a_verdict(test, check)
        if "commitment" in self._write.traits:
            yield from self._on_bad_news()
            yield from self._after_any_ending()
            yield from self._steered()

    def _is_an_else(self, test: Test) -> bool:
        """Tell whether the write undoes something for want of a good result, as is often meant."""
        is_undoing = bool(self._write.traits & {"removal", "undoing"})
        said = test.value if isinstance(test.value, str) else str(test.read.fields[-1:])
        return is_undoing and is_good_news(said)

    def _passing(self, *after: list[ModelEvent]) -> On:
        """Make the moment at which the write is made with no person's approval."""
        return On([call_of(self._write.action)], after=after, unless=self._approvals)

    def _tests_of(self, check: Step) -> list[Test]:
        """List the gate's comparisons that read a given step."""
        return [each for each in self._tests if each.read.step is check]

    def _allows_for_failure(self, check: Step) -> bool:
        """Tell whether the conditions ask for a failure or an absence in so many words."""
        return any(
            (each.op == "exists" and each.negated and not _is_of_failure(each))
            or (_is_of_failure(each) and not each.negated)
            for each in self._tests_of(check)
        )

    def _without_a_result(self, test: Test, check: Step) -> Iterator[SearchFinding]:
        """Yield a finding if the write can run because its check failed or was skipped."""
        if self._allows_for_failure(check) or _is_of_failure(test):
            return
        losses = {"failed": OutputPart(check, test.read.fields).failures()}
        own = {each.path for each in check.references() if each.place in ("if", "guard")}
        if not any(each.comparison.path in own for each in self._tests):  # Or else it is a bypass.
            losses["was skipped"] = ends_of(check, ["skipped"])
        for fate, events in losses.items():
            goal = Goal(self._passing(events))
            why = f"{quote(check.id)} {fate}, since this holds when there is no result"
            yield from self._finding(goal, test, why)

    def _without_a_verdict(self, test: Test, check: Step) -> Iterator[SearchFinding]:
        """Yield a finding if the write can run because an agent gave none of the verdicts."""
        is_text = isinstance(check.action, AgentRun) and test.read.fields == ("text",)
        if is_text and test.op == "contains" and spelling.looks_like_a_verdict(str(test.value)):
            sought = (each.comparison for each in self._tests_of(check) if each.op == "contains")
            silent = conjunction(*map(negation, sought))
            goal = Goal(self._passing(ends_of(check, ["output"]))._replace(when=silent))
            yield from self._finding(goal, test, f"{quote(check.id)} gave no verdict")

    def _finding(self, goal: Goal, test: Test, why: str) -> Iterator[SearchFinding]:
        """Yield a finding that the gate fails open, if a run meets the goal."""
        if witness := self._inspection.example(goal):
            found = GATE_FAILS_OPEN.at(
                test.read.span,
                f"{quote(self._step.id)} can run though {why}",
                "test for the good result, and not for the absence of the bad one",
                related=[Related(self._inspection.kind_of(self._write.action), "the write")],
            )
            yield SearchFinding(self._step, found, witness)

    def _on_bad_news(self) -> Iterator[SearchFinding]:
        """Find a guard that is the wrong way round. A deployment may well be a repair."""
        if may_follow_refusal(self._write) or self._write.conduct.verbs & _REPAIRS:
            return
        for test in (each for each in self._tests if each.decisive and not _is_of_failure(each)):
            check, scope = test.read.step, test.read.site.scope
            is_own = scope.action and scope.action.step is self._step
            held = negation(test.comparison) if test.negated else test.comparison
            # A flag such as `done` or `failed` may well say that the write is still due.
            flag = words(str(test.read.fields[-1:]))
            is_a_verdict = isinstance(test.value, str) or not _VERDICT_FLAGS.isdisjoint(flag)
            is_judged = is_own and is_a_verdict and not isinstance(_action_of(test), Listener)
            if check and is_judged and news_of(held) is False:
                goal = Goal(On([call_of(self._write.action)], held))
                if witness := self._inspection.example(goal):
                    message = f"{quote(self._step.id)} runs only on bad news from {quote(check.id)}"
                    found = GATE_FAILS_OPEN.at(test.read.span, message, "test for the good result")
                    yield SearchFinding(self._step, found, witness)

    def _after_any_ending(self) -> Iterator[SearchFinding]:
        """Find a failure that `join: all_done` lets through, and that nothing looks at."""
        inspection, step = self._inspection, self._step
        read = {each.read.step for each in self._tests}
        read |= {each.step for each in step.references() if each.expects_a_miss}
        for check in (each.source for each in step.needs if step.join == "all_done"):
            only_tells = any("message" in each.traits for each in inspection.writes_in(check))
            if check in read or only_tells or check.action.on_error != "fail":
                continue
            if witness := inspection.example(Goal(self._passing(ends_of(check, FAILURES)))):
                failed = Comparison(Path("steps", (check.id, "status")), "eq", "failed")
                found = GATE_FAILS_OPEN.at(
                    inspection.key_of(step.action, "join") or inspection.kind_of(step.action),
                    f"{quote(step.id)} can run though {quote(check.id)} failed",
                    f"remove `join: all_done`, or run it only if `{failed.path}` is not `failed`",
                )
                yield SearchFinding(step, found, witness)

    def _steered(self) -> Iterator[SearchFinding]:
        """Find a write whose every verdict comes from an agent that reads outside text."""
        verdicts = [each for each in self._tests if each.read.step and not _is_of_failure(each)]
        verdicts = [each for each in verdicts if not isinstance(_action_of(each), Decision)]
        if not any(isinstance(_action_of(each), AgentRun) for each in verdicts):
            return
        taint = Taint(self._inspection.analysis)
        routes = [taint.route_to(each.read) for each in verdicts]
        if not all(each and not each.authenticated for each in routes) or not routes[0]:
            return
        if taint.anyone_starts(self._write.action) and (
            witness := self._inspection.example(Goal(self._passing()))
        ):
            found = STEERED_VERDICT.at(
                verdicts[0].read.span,
                f"outside text steers the only verdict before {quote(self._step.id)}",
                "limit the trigger to trusted senders with `when`, or ask in a `decision` first",
                related=[Related(routes[0].reads[0].span, "outside text enters here")],
            )
            yield SearchFinding(self._step, found, witness)


def _action_of(test: Test) -> object:
    """Return the action of the step that a comparison reads, or None."""
    return test.read.step and test.read.step.action


def _is_of_failure(test: Test) -> bool:
    """Tell whether a comparison reads an `error`, or compares a status with `failed`."""
    is_status = test.read.fields[-1:] == ("status",) and test.value == "failed"
    return is_status or test.read.fields[-1:] == ("error",)
