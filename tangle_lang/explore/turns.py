"""When a step is released or skipped, a loop starts a round, and a run is over.

These are the rules of `runtime/engine/graph_rules` and the scheduler, for sets of states.
"""

from tangle_lang.explore.precedence import bit_set
from tangle_lang.explore.state import IDLE, RELEASED, State
from tangle_lang.runtime.engine.graph_rules import Edge, Fate, Settled, indices
from tangle_lang.runtime.engine.scheduler import MOST_AT_ONCE, is_pause
from tangle_lang.semantic.tree import Action, WorkflowRun
from tangle_lang.solver.logic import FALSE, TRUE, Formula, all_of, any_of, fewer_than


class Turns:
    """Scheduling rules that let whatever is due come next.

    That allows every order of a real run, and a few more.
    """

    def __init__(self, state: State) -> None:
        self._state = state
        self._rules = state.outline.rules
        self.skipping = [self._is_fated(own.step.index, "skip") for own in state.steps]
        """For each step, that no edge can release it, and it is not yet skipped."""
        self.released = [
            self._is_fated(own.step.index, "release")
            | own.turn.among(range(RELEASED, own.turn.size))
            for own in state.steps
        ]
        at_rest = {head: self._is_at_rest(head) for head in self._rules.bodies}
        self.due = {
            edge.number: state.verdicts[edge.number].is_set & at_rest[edge.target]
            for edge in self._rules.back_edges
        }
        """For each back-edge, that it is satisfied and its loop is at rest."""
        repeats = any_of(state.verdicts[number].is_set for number in self.due)
        self.is_over = all_of(own.has_ended for own in state.steps) & ~repeats

    def may_begin(self, step: int) -> Formula:
        """Return the formula that a step is released, and so may begin."""
        return self.released[step]

    def may_park(self, step: int) -> Formula:
        """Return the formula that a step is queued, and so may start to wait."""
        return self._state.steps[step].at("queued")

    def may_start_round(self, edge: Edge) -> Formula:
        """Return the formula that a back edge is due to start another round."""
        return self.due[edge.number]

    def may_succeed(self, step: int) -> Formula:
        """Make the formula that a step which is running may be the next to end with an output."""
        return TRUE

    def _is_fated(self, step: int, fate: Fate) -> Formula:
        """Make the formula that the edges have decided a step, and that is still to be acted on."""
        edges, join = self._rules.joining[step], self._rules.joins[step]
        is_idle = self._state.steps[step].turn.equals(IDLE)
        if not edges:
            return is_idle & ~self._state.start.equals(0) if fate == "release" else FALSE
        at_once = any_of(self._is_settled(edge, each) for edge in edges for each in join.decisive)
        in_the_end = ~at_once & all_of(self._state.steps[edge.source].has_ended for edge in edges)
        ways = ((at_once, join.at_once), (in_the_end, join.in_the_end))
        return is_idle & any_of(formula for formula, own in ways if own == fate)

    def _is_settled(self, edge: Edge, wanted: Settled) -> Formula:
        """Make the formula that an edge's source has ended, and left the edge in some state."""
        source, verdict = self._state.steps[edge.source], self._state.verdicts.get(edge.number)
        satisfied = source.has_completed & (verdict.is_set if verdict else TRUE)
        states = {"satisfied": satisfied, "failed": source.has_failed}
        return source.has_ended & states.get(wanted, ~satisfied & ~source.has_failed)

    def _is_at_rest(self, head: int) -> Formula:
        """Make the formula that nothing in a loop is running or still to be acted on."""
        order, body = self._state.outline.order, self._rules.bodies[head]
        is_active = (self._state.steps[at].at("running", "queued") for at in body)
        is_busy = any_of(is_active) | any_of(self.released[at] for at in body)
        # A skip takes no time, and one further up may yet release a step that takes any outcome.
        patient = bit_set(at for at in body if not self._rules.joins[at].decisive)
        above = indices(order.with_all_above(patient) | order.bodies[head])
        is_unsettled = any_of(self.skipping[at] for at in above)
        return ~is_busy & ~is_unsettled


class ExactTurns(Turns):
    """Scheduling rules that give turns exactly as the scheduler does.

    Any step that is running may be the next to end.
    """

    def __init__(self, state: State) -> None:
        super().__init__(state)
        pauses = [own for own in state.steps if is_pause(own.action)]
        self._is_settled_for_now = ~any_of(self.skipping)
        self._has_no_round = self._is_settled_for_now & ~any_of(self.due.values())
        self._can_park = self._has_no_round & ~any_of(own.at("running") for own in pauses)
        working = (own.at("running") for own in state.steps if own not in pauses)
        must_park = self._can_park & any_of(own.at("queued") for own in pauses)
        self._can_begin = self._has_no_round & ~must_park & fewer_than(MOST_AT_ONCE, working)
        can_go_on = ~self._has_no_round | must_park | self._can_begin & any_of(self.released)
        self._is_time_to_end = ~can_go_on | state.just_ended.is_set

    def may_begin(self, step: int) -> Formula:
        """Return the formula that a step is next to begin, in the scheduler's order."""
        return super().may_begin(step) & self._can_begin & ~any_of(self.released[:step])

    def may_park(self, step: int) -> Formula:
        """Return the formula that a step may start to wait, in the scheduler's order."""
        return super().may_park(step) & self._can_park

    def may_start_round(self, edge: Edge) -> Formula:
        """Return the formula that a back edge is next to start a round."""
        earlier = any_of(each for number, each in self.due.items() if number < edge.number)
        return super().may_start_round(edge) & self._is_settled_for_now & ~earlier

    def may_succeed(self, step: int) -> Formula:
        """Make the formula that a step may end now: in its turn, or at once if it had no call."""
        own = self._state.steps[step]
        if isinstance(own.action, WorkflowRun) or any(map(_may_end_at_once, own.action.children)):
            return TRUE
        return self._is_time_to_end | (~own.has_part(0) if own.counts else FALSE)


def _may_end_at_once(part: Action) -> bool:
    """Tell whether a part has an `if`, handles its errors or runs a child workflow."""
    return bool(part.condition) or part.on_error != "fail" or isinstance(part, WorkflowRun)
