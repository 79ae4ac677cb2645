"""Judges one edit of a guard, a join or an `onError`, at the place where it was made."""

from math import inf

from tangle_lang.diff.changes import code
from tangle_lang.diff.conditions import ALWAYS, admits_more
from tangle_lang.diff.gates import Gates, now_continues
from tangle_lang.diff.powers import may_write
from tangle_lang.diff.sides import Side, Sides
from tangle_lang.diff.writes import critical_writes, first_critical_step
from tangle_lang.explore.events import ends_of, first_calls_of
from tangle_lang.explore.goals import Goal, On
from tangle_lang.expressions.conditions import Combination, Condition, comparisons_in, conjunction
from tangle_lang.semantic.attempts import allowance_of
from tangle_lang.semantic.tree import Action, Decision, Need, Step
from tangle_lang.solver.solving import can_hold


class Guards:
    """A judge of edits to guards.

    Each method returns an edit's consequence if it needs attention, and otherwise None.
    """

    def __init__(self, sides: Sides, gates: Gates) -> None:
        self._sides = sides
        self._gates = gates

    def if_risk(self, old: Action, new: Action) -> str | None:
        """Say what follows from a change of an action's `if`."""
        if not old.condition:
            return None
        return self._guard_risk(old.condition, old, new, [new.step])

    def edge_risk(self, old: Need) -> str | None:
        """Return why a changed or removed guard on an edge needs attention, or None."""
        target = self._sides.successor.get(old.target)
        if not (target and old.when) or old.back:
            return None
        guarded = [target, *self._sides.new.graph.downstream(target)]
        return self._guard_risk(old.when, old.target.action, target.action, guarded)

    def route_risk(self, new: Step) -> str | None:
        """Return why a step's new unguarded edge or changed join needs attention, or None."""
        needs = old.needs if (old := self._sides.origin.get(new)) else ()
        return next(filter(None, map(self.edge_risk, needs)), None)

    def failure_risk(self, old: Action, new: Action) -> str | None:
        """Say what follows when an action's failure no longer stops the run.

        A script that throws, or a wait that times out, is a gate for the writes after it.
        """
        if not now_continues(old, new):
            return None
        side = self._sides.new
        for step in side.graph.downstream(new.step):
            if may_write(side, step) and new.step not in _tested(side, self._gates.known_at(step)):
                return f"its failure no longer stops {code(step.id)}"
        return None

    def haste_risk(self, old: Action, new: Action) -> str | None:
        """Say which critical write comes sooner because a wait gives up sooner, or return None."""
        before, after = (allowance_of(each).time_limit or inf for each in (old, new))
        if after >= before or not (exploration := self._gates.runs[1].exploration):
            return None
        side, gives_up = self._sides.new, On(ends_of(new.step, ["timeout"]))
        for step in side.graph.downstream(new.step):
            goal = Goal(gives_up, On(first_calls_of(step)))
            if critical_writes(side, step) and exploration.example(goal, thorough=False).witness:
                return f"silence leads to {code(step.id)} sooner"
        return None

    def _guard_risk(
        self, guard: Condition, old: Action, new: Action, guarded: list[Step]
    ) -> str | None:
        """Say which step can run in cases that an old guard ruled out, or return None."""
        sides, types = self._sides, self._gates.types
        before, after = _entry(sides.old, old), _entry(sides.new, new)
        if not admits_more(after, before, types):
            return None
        # The guard may have moved to an earlier step, where it still holds for this one.
        certain = conjunction(after, sides.new.normal_condition(self._gates.known_at(new.step)))
        promises = before, sides.old.normal_condition(guard)
        if not all(admits_more(certain, each, types) for each in promises):
            return None
        for step in _tested(sides.old, guard):
            if isinstance(step.action, Decision):
                name = sides.successor.get(step, step).id
                return f"{code(new.step.id)} can run in cases that {code(name)} ruled out"
        write = first_critical_step(sides.new, guarded)
        # Before any lesser write, a guard that merely tests something else is an ordinary edit.
        if not (admits_more(before, after, types) and can_hold(conjunction(before, after))):
            write = write or next((step for step in guarded if may_write(sides.new, step)), None)
        return f"{code(write.id)} can run in cases that were ruled out" if write else None


def _tested(side: Side, condition: Condition) -> list[Step]:
    """List the steps whose outputs a condition reads."""
    steps = (side.program.step_read_by(each.path) for each in comparisons_in(condition))
    return [step for step in steps if step]


def _entry(side: Side, action: Action) -> Condition:
    """Return the normal form of an action's `if`, joined with the guards that lead to its step."""
    step = action.step
    guards = tuple(need.when or ALWAYS for need in step.needs if not need.back)
    edges = Combination("all" if step.join == "all" or not guards else "any", guards)
    own = step.action.condition if action is not step.action else None
    return side.normal_condition(conjunction(action.condition, own, edges))
