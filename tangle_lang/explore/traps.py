"""Finds a run that goes round a loop which only an error or `maxNodeVisits` can end."""

from tangle_lang.explore.events import ModelEvent, ends_of
from tangle_lang.explore.finder import Finder
from tangle_lang.explore.goals import Goal, On
from tangle_lang.explore.replay import Witness
from tangle_lang.explore.search import Search
from tangle_lang.runtime.engine.graph_rules import Edge
from tangle_lang.solver.logic import TRUE, Formula, all_of, any_of, can_both_hold


class _OutOfVisits(Goal):
    runs_on = True

    def is_shown_by(self, witness: Witness) -> bool:
        """Tell whether a replay fails by exceeding `maxNodeVisits`."""
        return bool(witness.run.error and witness.run.error.code == "CYCLE_BUDGET_EXCEEDED")


def endless_run(finder: Finder, edge: Edge) -> Witness | None:
    """Return a run that is trapped in a loop until `maxNodeVisits` stops it, or None."""
    search, round_ = finder.first, ModelEvent("round", edge.number)
    if search.limit:
        return None
    can_succeed = next(search.completions()).states
    if not can_both_hold(search.states_after(round_), ~can_succeed):
        return None
    goal = _OutOfVisits(*[On([round_])] * 3)
    path = search.path(goal.stages, likely=True, among=~_can_leave(search, edge))
    witness = path and finder.replayed(search, path, goal)
    return witness and finder.replayer.shortened(witness, goal.is_shown_by)


def _can_leave(search: Search, edge: Edge) -> Formula:
    """Return the states from which a loop can come to rest. A timeout may be its planned end."""
    state, rules = search.model.state, search.model.outline.rules
    body = [state.steps[at] for at in rules.bodies[edge.target]]
    again = (each for each in rules.back_edges if each.target == edge.target)
    is_left = all_of(own.has_ended for own in body) & ~any_of(
        state.verdicts[e.number].is_set for e in again
    )
    strict = [own.step for own in state.steps if own.action.on_error != "continue"]
    errors = [event for step in strict for event in ends_of(step, ["error"])]
    gives_up = any_of(
        each.only_into(each.being(ends_of(own.step, ["timeout"]))).backward(TRUE)
        for own in body
        for each in search.transitions
        if each.is_last and each.step == own.step.index
    )
    return search.leading_to(is_left | gives_up, search.moving(False, errors)).states
