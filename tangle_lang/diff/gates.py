"""Tells when a write can run in cases that a decision or a guard used to rule out.

`explore` searches the runs of both revisions, so a gate counts as lost however that came about:
by a removed edge, another join, a new option or another default.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

from tangle_lang.base.types import Type, one_of, record
from tangle_lang.base.wording import series
from tangle_lang.diff.changes import Change, code, kind_of
from tangle_lang.diff.conditions import ALWAYS, admits_more
from tangle_lang.diff.powers import may_write
from tangle_lang.diff.searches import HAS_ERRORS, Runs
from tangle_lang.diff.sides import Side, Sides
from tangle_lang.diff.writes import critical_writes
from tangle_lang.explore.requirements import Requirements
from tangle_lang.expressions.conditions import Comparison, Condition, comparisons_in, conjunction
from tangle_lang.expressions.tree import Path
from tangle_lang.semantic.options import is_refusal
from tangle_lang.semantic.tree import Action, Decision, ScriptRun, Step, WaitEvent, WaitTimer


class Gates:
    """A comparison of what must happen before each write, by a search of both revisions.

    The search runs at most once, and only when it is needed.
    """

    def __init__(self, sides: Sides) -> None:
        self._sides = sides

    @cached_property
    def runs(self) -> tuple[Runs, Runs]:
        """Return the `Runs` of the old and the new version."""
        return Runs(self._sides.old.version), Runs(self._sides.new.version)

    def changes(self) -> Iterator[Change]:
        """Report each write that has lost a gate, or else why the search could not tell."""
        if gap := self._gap():
            yield gap
            return
        before, after = (runs.searched.requirements for runs in self.runs)
        for old, new in sorted(self._sides.successor.items(), key=lambda pair: pair[1].index):
            if old.id in before and new.id in after and may_write(self._sides.new, new):
                yield from self._lost_gates(new, before[old.id], after[new.id])
                yield from self._more_visits(old, new)

    def _gap(self) -> Change | None:
        """Return the change which says that a revision could not be searched, or None."""
        old, new = (each.searched for each in self.runs)
        if not (old.gap or new.gap):
            return None
        where = f"in the {'new' if new.gap else 'old'} revision, {new.gap or old.gap}"
        message = f"gates and costs were not compared: {where}"
        # Errors in the old revision are no reason to hold up the new one.
        return Change("gate", "changed", message, needs_attention=old.gap != HAS_ERRORS)

    def _lost_gates(self, write: Step, old: Requirements, new: Requirements) -> list[Change]:
        """List the decisions, or else the conditions or checks, that a write no longer requires.

        A write that has lost a decision has lost the guards before it too, which go unsaid.
        """
        losses = [*self._lost_decisions(old, new)] or [*self._lost_conditions(write, old, new)]
        if not losses and critical_writes(self._sides.new, write):
            losses = [*self._lost_checks(old, new)]
        prefix = f"{code(write.id)} has lost a gate: it "
        return [
            loss._replace(message=prefix + loss.message, step=write.id, needs_attention=True)
            for loss in losses
        ]

    def _more_visits(self, old: Step, new: Step) -> Iterator[Change]:
        """Yield a change if a critical write can run more often in one run."""
        if new.may_repeat and critical_writes(self._sides.new, new):
            before, after = self.runs[0].most_visits(old), self.runs[1].most_visits(new)
            if after > before:
                message = f"{code(new.id)} can run {after:,} times in a run, up from {before:,}"
                yield Change(
                    "gate", "changed", message, new.id, before, after, needs_attention=True
                )

    def _lost_checks(self, old: Requirements, new: Requirements) -> Iterator[Change]:
        """Yield each check or wait that no longer comes first, or that waits less."""
        for was in self._sides.old.program.steps:
            if was.id not in old.passed or not _is_check(self._sides.old, was):
                continue
            now = self._sides.successor.get(was)
            if not now or (now.id not in new.passed and not now_continues(was.action, now.action)):
                name = code((now or was).id)
                yield Change("gate", "removed", f"can run before {name} has succeeded", old=was.id)
            elif (after := _seconds(now)) < (before := _seconds(was)):
                message = f"waits less in {code(now.id)}"
                yield Change("gate", "changed", message, old=before, new=after)

    def _lost_decisions(self, old: Requirements, new: Requirements) -> Iterator[Change]:
        """Yield a change for each decision that no longer gates a write as it did."""
        for was in (step for step in self._sides.old.program.steps if step.id in old.choices):
            if loss := self._lost_decision(was, old, new):
                now = self._sides.successor.get(was)
                after = sorted(new.choices[now.id]) if now and now.id in new.choices else None
                before = sorted(old.choices[was.id])
                yield Change("gate", kind_of(before, after), loss, old=before, new=after)

    def _lost_decision(self, was: Step, old: Requirements, new: Requirements) -> str | None:
        """Say how a write has escaped a decision that used to gate it, or return None."""
        decision = self._sides.successor.get(was)
        renamed = self._sides.old.renamed_options.get(was, {})
        allowed = {renamed.get(option, option) for option in old.choices[was.id]}
        if not decision or decision.id not in new.choices:
            return f"can run without an answer to {code((decision or was).id)}"
        ruled_some_out = allowed < {renamed.get(each, each) for each in was.action.options}
        options = decision.action.options
        gained = [each for each in options if each in new.choices[decision.id] - allowed]
        if gained and ruled_some_out:
            return f"can run after {code(decision.id)} = {series(list(map(code, gained)), 'or')}"
        # What runs only on a refusal is meant to run when silence refuses.
        config = decision.action.config_of(Decision)
        is_meant = config and is_refusal(config.get("default", "")) and len(allowed) < len(options)
        if was.id in old.answered and decision.id not in new.answered and not is_meant:
            return f"can run when nobody answers {code(decision.id)}"
        return None

    def _lost_conditions(
        self, write: Step, old: Requirements, new: Requirements
    ) -> Iterator[Change]:
        """Yield a change if a write no longer requires some conditions.

        A guard that was replaced by another is not lost. It is judged where it stood.
        """
        before, after = self._sides.old, self._sides.new
        had = _tests(before, old.conditions)
        if any(test not in had for test in _tests(after, new.conditions)):
            return
        kept = after.normal_condition(self.known_at(write))
        lost = [
            each
            for each in old.conditions
            if admits_more(kept, before.normal_condition(each), self.types)
        ]
        if lost:
            text = str(conjunction(*lost) if lost[1:] else lost[0])
            yield Change("gate", "removed", f"no longer requires {code(text)}", old=text)

    def known_at(self, step: Step) -> Condition:
        """Return what the search has shown to hold whenever a step of the new revision runs."""
        if not (required := self.runs[1].searched.requirements.get(step.id)):
            return ALWAYS
        choices = (
            Comparison(_choice(name), "in", sorted(options))
            for name, options in required.choices.items()
        )
        answered = (
            Comparison(Path("steps", (name, "timedOut")), "eq", False) for name in required.answered
        )
        return conjunction(*choices, *answered, *required.conditions)

    @cached_property
    def types(self) -> dict[str, Type]:
        """Return the type of `steps` in normal paths.

        It lists only the options of each decision.
        """
        side, decisions = self._sides.new, {}
        for step in side.program.steps:
            if isinstance(step.action, Decision):
                name = str(side.normal_path(_choice(step.id)).segments[0])
                decisions[name] = record({"choice": one_of(*step.action.options)}, "open")
        return {"steps": record(decisions, "open")}


def now_continues(old: Action, new: Action) -> bool:
    """Tell whether a script or a wait, whose failure used to stop the run, now lets it go on."""
    was_fatal = (old.on_error, new.on_error) == ("fail", "continue")
    return was_fatal and isinstance(new, ScriptRun | WaitEvent)


def _is_check(side: Side, step: Step) -> bool:
    """Tell whether a step may be there to hold a run back. A plain call or message is not."""
    effects = side.effects(step)
    is_plain = effects and all(each.via in ("tool", "notify", "line") for each in effects)
    return isinstance(step.action, ScriptRun) or not (is_plain or step.action.options)


def _seconds(step: Step) -> float:
    """Return how many seconds a timer step waits, or 0 for any other step."""
    config = step.action.config_of(WaitTimer)
    return config["seconds"] if config else 0


def _tests(side: Side, conditions: Iterable[Condition]) -> list[Comparison]:
    """List the comparisons in these conditions, once normalised."""
    return list(comparisons_in(side.normal_condition(conjunction(*conditions))))


def _choice(decision: str) -> Path:
    """Build the path that reads a decision step's choice."""
    return Path("steps", (decision, "choice"))
