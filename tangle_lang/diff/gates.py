"""Tells when a step can run in cases that a decision or a guard used to rule out.

`explore` searches the runs of both revisions, so a gate counts as lost however that came about:
by a removed edge, another join, a new option or another default.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

from tangle_lang.base.wording import series
from tangle_lang.diff.changes import Change, code, kind_of
from tangle_lang.diff.conditions import ALWAYS, Domains, admits_more, all_of, can_hold
from tangle_lang.diff.powers import may_write
from tangle_lang.diff.searches import HAS_ERRORS, Runs, search
from tangle_lang.diff.sides import Side, Sides
from tangle_lang.explore.requirements import Requirements
from tangle_lang.explore.wording import is_refusal
from tangle_lang.expressions.conditions import Combination, Comparison, Condition, comparisons_in
from tangle_lang.expressions.evaluator import MISSING
from tangle_lang.expressions.tree import Path
from tangle_lang.semantic.tree import Action, Decision, Need, ScriptRun, Step


class Gates:
    def __init__(self, sides: Sides) -> None:
        self._sides = sides

    @cached_property
    def runs(self) -> tuple[Runs, Runs]:
        return search(self._sides.old.version), search(self._sides.new.version)

    def changes(self) -> Iterator[Change]:
        """Report each write that has lost a gate, or else why the search could not tell."""
        if gap := self._gap():
            yield gap
            return
        before, after = (runs.requirements for runs in self.runs)
        for old, new in sorted(self._sides.successor.items(), key=lambda pair: pair[1].index):
            if old.id in before and new.id in after and may_write(self._sides.new, new):
                yield from self._lost_gates(new, before[old.id], after[new.id])

    def if_risk(self, old: Action, new: Action) -> str | None:
        """Say what follows from a change of an action's `if`."""
        if not old.condition:
            return None
        return self._guard_risk(old.condition, old, new, [new.step])

    def edge_risk(self, old: Need) -> str | None:
        """Say what follows when an edge or its guard has changed or gone."""
        target = self._sides.successor.get(old.target)
        if not (target and old.when) or old.back:
            return None
        guarded = [target, *self._sides.new.graph.downstream(target)]
        return self._guard_risk(old.when, old.target.action, target.action, guarded)

    def route_risk(self, new: Step) -> str | None:
        """Say what follows from a new way into a step: an unguarded edge, or another join."""
        needs = old.needs if (old := self._sides.origin.get(new)) else ()
        return next(filter(None, map(self.edge_risk, needs)), None)

    def failure_risk(self, old: Action, new: Action) -> str | None:
        """A script that throws is a check, so it is a gate for the writes that follow it."""
        if not (
            isinstance(new, ScriptRun) and (old.on_error, new.on_error) == ("fail", "continue")
        ):
            return None
        side = self._sides.new
        for step in (step for step in side.graph.downstream(new.step) if may_write(side, step)):
            tested = map(
                side.program.step_read_by, (c.path for c in comparisons_in(self._known(step)))
            )
            if new.step not in tested:
                return f"its failure no longer stops {code(step.id)}"
        return None

    def _gap(self) -> Change | None:
        old, new = self.runs
        if not (old.gap or new.gap):
            return None
        where = f"in the {'new' if new.gap else 'old'} revision, {new.gap or old.gap}"
        message = f"gates and costs were not compared: {where}"
        # A revision with errors could not be deployed, so it had no gate to lose.
        return Change("gate", "changed", message, needs_attention=old.gap != HAS_ERRORS)

    def _lost_gates(self, write: Step, old: Requirements, new: Requirements) -> list[Change]:
        """A write that has lost a decision has lost the guards before it too, which go unsaid."""
        losses = [*self._lost_decisions(old, new)] or [*self._lost_conditions(write, old, new)]
        prefix = f"{code(write.id)} has lost a gate: it "
        return [
            loss._replace(message=prefix + loss.message, step=write.id, needs_attention=True)
            for loss in losses
        ]

    def _lost_decisions(self, old: Requirements, new: Requirements) -> Iterator[Change]:
        for was in (step for step in self._sides.old.program.steps if step.id in old.choices):
            if loss := self._lost_decision(was, old, new):
                now = self._sides.successor.get(was)
                after = sorted(new.choices[now.id]) if now and now.id in new.choices else None
                before = sorted(old.choices[was.id])
                yield Change("gate", kind_of(before, after), loss, old=before, new=after)

    def _lost_decision(self, was: Step, old: Requirements, new: Requirements) -> str | None:
        decision = self._sides.successor.get(was)
        renamed = self._sides.old.renamed_options.get(was, {})
        allowed = {renamed.get(option, option) for option in old.choices[was.id]}
        if not decision or decision.id not in new.choices:
            return f"can run without an answer to {code((decision or was).id)}"
        was_choosy = allowed < {renamed.get(each, each) for each in was.action.strings("options")}
        options = decision.action.strings("options")
        gained = [each for each in options if each in new.choices[decision.id] - allowed]
        if gained and was_choosy:
            return f"can run after {code(decision.id)} = {series(list(map(code, gained)), 'or')}"
        # What runs only on a refusal is meant to run when silence refuses.
        is_meant = is_refusal(decision.action.get("default") or "") and len(allowed) < len(options)
        if was.id in old.answered and decision.id not in new.answered and not is_meant:
            return f"can run when nobody answers {code(decision.id)}"
        return None

    def _lost_conditions(
        self, write: Step, old: Requirements, new: Requirements
    ) -> Iterator[Change]:
        """A guard that was replaced by another is not lost. It is judged where it stood."""
        before, after = self._sides.old, self._sides.new
        had = _tests(before, old.conditions)
        if any(test not in had for test in _tests(after, new.conditions)):
            return
        kept = after.normal_condition(self._known(write))
        lost = [
            c
            for c in old.conditions
            if admits_more(kept, before.normal_condition(c), self._domains)
        ]
        if lost:
            text = str(all_of(*lost) if lost[1:] else lost[0])
            yield Change("gate", "removed", f"no longer requires {code(text)}", old=text)

    def _guard_risk(
        self, guard: Condition, old: Action, new: Action, guarded: list[Step]
    ) -> str | None:
        sides, domains = self._sides, self._domains
        before, after = _entry(sides.old, old), _entry(sides.new, new)
        if not admits_more(after, before, domains):
            return None
        # The guard may have moved to an earlier step, where it still holds for this one.
        certain = all_of(after, sides.new.normal_condition(self._known(new.step)))
        if not admits_more(certain, all_of(before), domains) or not admits_more(
            certain, sides.old.normal_condition(guard), domains
        ):
            return None
        read = (sides.old.program.step_read_by(each.path) for each in comparisons_in(guard))
        if decision := next((s for s in read if s and isinstance(s.action, Decision)), None):
            name = sides.successor.get(decision, decision).id
            return f"{code(new.step.id)} can run in cases that {code(name)} ruled out"
        # Any other guard that merely tests something else is an ordinary edit.
        is_weaker = not admits_more(before, after, domains) or not can_hold(all_of(before, after))
        write = next((step for step in guarded if may_write(sides.new, step)), None)
        return (
            f"{code(write.id)} can run in cases that were ruled out"
            if write and is_weaker
            else None
        )

    def _known(self, step: Step) -> Condition:
        """Return what the search has shown to hold whenever a step of the new revision runs."""
        if not (required := self.runs[1].requirements.get(step.id)):
            return ALWAYS
        choices = (
            Comparison(_choice(name), "in", sorted(options))
            for name, options in required.choices.items()
        )
        answered = (
            Comparison(Path("steps", (name, "timedOut")), "eq", False) for name in required.answered
        )
        return all_of(*choices, *answered, *required.conditions)

    @cached_property
    def _domains(self) -> Domains:
        side = self._sides.new
        return {
            side.normal_path(_choice(step.id)): [*step.action.config["options"], MISSING]
            for step in side.program.steps
            if isinstance(step.action, Decision)
        }


def _tests(side: Side, conditions: Iterable[Condition]) -> list[Comparison]:
    return list(comparisons_in(side.normal_condition(all_of(*conditions))))


def _choice(decision: str) -> Path:
    return Path("steps", (decision, "choice"))


def _entry(side: Side, action: Action) -> Condition:
    """Return the normal form of an action's `if`, joined with the guards that lead to its step."""
    step = action.step
    guards = tuple(need.when or ALWAYS for need in step.needs if not need.back)
    edges = Combination("all" if step.join == "all" or not guards else "any", guards)
    own = step.action.condition if action is not step.action else None
    return side.normal_condition(all_of(action.condition, own, edges))
