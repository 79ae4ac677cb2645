"""Judges `[[require]]`. A rule holds only where the search proves it."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

from tangle_lang.base.source import Span
from tangle_lang.base.values import Json
from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.diagnostics.reporting import finished
from tangle_lang.explore.events import call_of
from tangle_lang.explore.exploration import Exploration
from tangle_lang.explore.goals import Goal, On
from tangle_lang.fleet.exposure.intake import KEEP_OUT, Origin
from tangle_lang.fleet.exposure.spreading import Exposure
from tangle_lang.fleet.gates import ungated_call
from tangle_lang.fleet.links import children_first
from tangle_lang.fleet.members import Fleet, FleetWorkflow, ProjectFinding, ProjectRule
from tangle_lang.fleet.spending import Spending
from tangle_lang.fleet.subjects import match
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.tree import Action

BROKEN_REQUIREMENT = Rule(
    "broken_requirement",
    "error",
    "security",
    """A workflow breaks a `[[require]]` of `tangle-lang.toml`, or `explore` cannot prove that it
    keeps it. A call whose tool is not known, and a child that is not mapped, may be the call in
    question. No comment silences this: list the file under the rule's `except`.""",
)

Explorer = Callable[[FleetWorkflow], Exploration | None]
"""Searches a workflow, or gives None for one with errors."""

_MOST_NOTES = 24
_ADVICE = {
    "never": "remove the call, or list this file under the rule's `except`",
    "after": "ask a `decision` first, and make the call only on an answer that a person gave",
    "outside-text": KEEP_OUT,
}
_ADVICE_ON_UNKNOWN = {
    "child": "map the child under `[workflows]`, or say what it does under `[[effects]]`",
    "grant": "drop the connection, or make each call with its tool's path written out",
    "tool": "write the tool's path and its input out",
}


class _Breach(NamedTuple):
    effect: Effect
    what: str
    """A sentence on what the effect does wrong."""
    advice: str
    notes: tuple[Related, ...] = ()
    scenario: Json = None
    is_by_trigger: bool = False
    """Whether it takes outside text in `trigger`, which in a child is what its parent passes."""


class Requirements:
    """The rules of one project, with what all its workflows' verdicts share."""

    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._rules = fleet.settings.requirements
        self._exposure = Exposure(fleet)
        self._parents: dict[FleetWorkflow, list[FleetWorkflow]] = {}
        for parent in fleet.workflows:
            for _, child in fleet.children_of(parent):
                self._parents.setdefault(child, []).append(parent)

    def findings(
        self, workflows: Sequence[FleetWorkflow], explore: Explorer
    ) -> Iterator[ProjectFinding]:
        """Yield a finding for each breach of a rule by one of some chosen workflows."""
        judges = [
            _RuleJudge(self._fleet, rule, demand, self._exposure, explore)
            for rule, demand in product(self._rules, _ADVICE)
            if rule.get(demand) is not None
        ]
        asked = set(workflows)
        # With children first, no question goes more than one call deep.
        for workflow, judge in product(children_first(self._fleet, workflows), judges):
            if workflow in self._parents:
                judge.breaches_of(workflow)
            if workflow in asked and self._is_judged(workflow, judge):
                yield from judge.findings(workflow)
        for rule, workflow in product(self._rules, workflows):
            is_capped = rule.get("max-run-cost-usd") and rule.is_for(workflow.file)
            if is_capped and self._spending.of_run(workflow) != 0:
                yield from self._over_budget(rule, workflow)

    def _over_budget(self, rule: ProjectRule, workflow: FleetWorkflow) -> Iterator[ProjectFinding]:
        """Yield a finding for a cap that is missing or too high, also below a call of a child."""
        advice = f"set `maxRunCostUsd` to at most {rule.get('max-run-cost-usd'):g}"
        if what := _excess(rule, workflow):
            found = _broken(self._fleet, rule, workflow, _cap_span(workflow), what, advice)
            yield ProjectFinding(workflow.source, found)
        for call, child in self._fleet.children_of(workflow):
            # Those that the rule is for get their own finding.
            family = () if rule.is_for(child.file) else children_first(self._fleet, [child])
            for each in (e for e in family if not rule.is_for(e.file)):
                if self._spending.of_run(each) != 0 and (what := _excess(rule, each)):
                    span, note = workflow.span_of(call), each.note(_cap_span(each), what)
                    what = f"this leads to {quote(each.program.name)}, and {what}"
                    found = _broken(self._fleet, rule, workflow, span, what, advice, (note,))
                    yield ProjectFinding(workflow.source, found)
                    break

    def _is_judged(self, workflow: FleetWorkflow, judge: "_RuleJudge") -> bool:
        """Tell whether a workflow must keep a rule by itself.

        A child that nothing else starts may rely on a decision of its parents.
        """
        callers, is_for = self._parents.get(workflow, []), judge.rule.is_for
        may_rely = callers and not workflow.starts and judge.demand == "after"
        return is_for(workflow.file) and not (may_rely and all(is_for(e.file) for e in callers))

    @cached_property
    def _spending(self) -> Spending:
        return Spending(self._fleet)


class _RuleJudge:
    """A check of one demand (`never`, `after` or `outside-text`) of one rule."""

    def __init__(
        self, fleet: Fleet, rule: ProjectRule, demand: str, exposure: Exposure, explore: Explorer
    ) -> None:
        self.rule = rule
        self.demand = demand
        self._fleet = fleet
        self._exposure = exposure
        self._explore = explore
        self._breaches: dict[FleetWorkflow, list[_Breach]] = {}

    def findings(self, workflow: FleetWorkflow) -> Iterator[ProjectFinding]:
        """Yield a finding for each of a workflow's breaches of the rule."""
        breaches = self.breaches_of(workflow)
        # A workflow with errors fails for those, and what it does is not known.
        for breach in breaches if breaches and self._explore(workflow) else ():
            span = workflow.span_of(breach.effect)
            found = _broken(self._fleet, self.rule, workflow, span, *breach[1:4])
            yield ProjectFinding(workflow.source, found, breach.scenario)

    def breaches_of(self, workflow: FleetWorkflow) -> list[_Breach]:
        """Return a workflow's confirmed violations of the rule, at most one per action."""
        if workflow not in self._breaches:
            self._breaches[workflow] = []  # The platform refuses a child that is its own ancestor.
            found: dict[Action, _Breach] = {}
            suspects = filter(None, (self._suspect(workflow, each) for each in workflow.effects))
            for suspect in suspects:
                action = suspect.effect.action
                if action not in found and (breach := self._confirmed(workflow, suspect)):
                    found[action] = breach
            self._breaches[workflow] = list(found.values())
        return self._breaches[workflow]

    def _suspect(self, workflow: FleetWorkflow, effect: Effect) -> _Breach | None:
        """Describe an effect that the rule is about, or return None. No run is searched yet."""
        step, advice = quote(effect.action.step.id), _ADVICE[self.demand]
        child = self._fleet.child_of(workflow, effect)
        found = match(self.rule, effect, workflow.environment)
        if child and not (found == "is" and effect.basis == "declared"):
            for inner in self._of_child(workflow, effect, child):
                notes = (child.note(child.span_of(inner.effect), inner.what), *inner.notes)
                there = "a child makes the call" if inner.effect.inner else inner.what
                what = f"{step} runs {quote(child.program.name)}, where {there}"
                return _Breach(effect, what, inner.advice, notes[:_MOST_NOTES])
            if self._explore(child):
                return None
            what = f"{step} runs {quote(child.program.name)}, whose errors may hide such a call"
            return _Breach(effect, what, f"mend the errors in {child.file}")
        if not found:
            return None
        if found == "is":
            return _Breach(effect, f"{step} {effect.text}", advice)
        advice = _ADVICE_ON_UNKNOWN.get(effect.via, advice)
        return _Breach(effect, f"{step} {effect.text}, which may be such a call", advice)

    def _of_child(self, parent: FleetWorkflow, call: Effect, child: FleetWorkflow) -> list[_Breach]:
        """List the child's calls that count against its parent."""
        # Outside text at the call may decide that the child runs at all.
        is_steered = self.demand == "outside-text" and self._text_at(parent, call)
        breaches = (self._any_call if is_steered else self).breaches_of(child)
        return [each for each in breaches if not each.is_by_trigger]

    @cached_property
    def _any_call(self) -> "_RuleJudge":
        """Return a judge for the same rule that forbids every matching call."""
        return _RuleJudge(self._fleet, self.rule, "never", self._exposure, self._explore)

    def _confirmed(self, workflow: FleetWorkflow, suspect: _Breach) -> _Breach | None:
        """Return a suspected breach, with any scenario, unless the search rules it out."""
        action = suspect.effect.action
        if self.demand == "outside-text":
            if origin := self._text_at(workflow, suspect.effect):
                what = f"{suspect.what}, and outside text may reach it from {quote(origin.name)}"
                notes, by_trigger = (*origin.way, *suspect.notes), origin.is_trigger
                suspect = _Breach(suspect.effect, what, origin.advice, notes, None, by_trigger)
            elif not suspect.notes:
                return None
        if not (exploration := self._explore(workflow)):
            return suspect._replace(what=f"{suspect.what}, and its errors keep it from a search")
        own = next(each for each in exploration.program.actions if each.path == action.path)
        is_gated = self.demand == "after"
        moment = ungated_call(own, exploration) if is_gated else On([call_of(own)])
        answer = exploration.example(Goal(moment))
        if answer.is_never:
            return None
        if not answer.witness:
            reason = exploration.limit or "a path could be neither replayed nor ruled out"
            return suspect._replace(what=f"{suspect.what}, and the search cannot decide: {reason}")
        unasked = ", with no person's answer to stop it" * (is_gated and not suspect.notes)
        return suspect._replace(what=suspect.what + unasked, scenario=answer.witness.scenario)

    def _text_at(self, workflow: FleetWorkflow, effect: Effect) -> Origin | None:
        """Return some outside text that may reach an effect, from a trigger only if all is."""
        origins = self._exposure.at(workflow, effect)
        return min(origins, key=lambda each: each.is_trigger, default=None)


def _excess(rule: ProjectRule, workflow: FleetWorkflow) -> str | None:
    """Say how a workflow's `maxRunCostUsd` is missing or above the rule's, if it is."""
    if (cap := workflow.program.max_run_cost_usd) is None:
        return "its runs have no cap"
    return f"a run may spend ${cap:g}" if cap > rule.get("max-run-cost-usd") else None


def _cap_span(workflow: FleetWorkflow) -> Span:
    """Return where a workflow's cap is, or else its name."""
    root = workflow.analysis.root
    return (root.get("maxRunCostUsd") or root.get("name") or root).span


def _broken(
    fleet: Fleet,
    rule: ProjectRule,
    workflow: FleetWorkflow,
    span: Span,
    what: str,
    advice: str,
    notes: tuple[Related, ...] = (),
) -> Diagnostic:
    """Make the diagnostic for a broken rule, with a note that points at the rule."""
    written = Related((rule.node.get("name") or rule.node).span, "the rule", fleet.settings.source)
    message = f"this breaks the rule {quote(rule.get('name'))}: {what}"
    found = BROKEN_REQUIREMENT.at(
        span, message, advice, related=workflow.localised([*notes, written])
    )
    return finished(workflow.analysis.document, found)
