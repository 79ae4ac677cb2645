"""Searches each mapped child on its own, and sums up for its parent how the child can end."""

from collections.abc import Hashable

from tangle_lang.base.errors import FileError
from tangle_lang.base.wording import quote
from tangle_lang.explore.events import FAILS, SUCCEEDS, ModelEvent
from tangle_lang.explore.goals import On
from tangle_lang.explore.limits import Budget, LimitError
from tangle_lang.explore.model import StateModel
from tangle_lang.explore.outline import Outline
from tangle_lang.explore.reach import Move
from tangle_lang.explore.search import Search
from tangle_lang.explore.state import StepState
from tangle_lang.expressions.conditions import Comparison, conjunction, negation
from tangle_lang.expressions.tree import Path
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.semantic.tree import MAX_CHILD_DEPTH, Action
from tangle_lang.solver import logic
from tangle_lang.solver.logic import Assignment, Formula, constant


class FollowedChild:
    """A child workflow as one step starts it.

    It has no search if it is too deep, or its own ancestor.
    """

    def __init__(self, search: Search | None, parent: StepState, asked: list[Comparison]) -> None:
        self.search = search
        self._formulas = [parent.value.holds(each) for each in asked]
        self._questions = list(map(_as_the_child_asks, asked))

    def ends(self, way: str, likely: bool) -> Formula:
        """Make the formula that the parent's output agrees with some run that ends in a way."""
        if not self.search:
            return constant(way == "error")
        if way != "output":
            return constant(self.search.has_path([On(self._last_events(way))], likely))
        state, endings = (
            self.search.model.state,
            self.search.states(likely) & self.search.model.turns.is_over,
        )
        for answer, question in zip(state.answers, self._questions, strict=True):
            endings &= state.decides(answer.is_set, question)
        kept = logic.bits_of(state.answers)
        answers = endings.exists(logic.bit_set([bit for bit in state.bits if bit not in kept]))
        bits = (answer.bits[0] for answer in state.answers)
        return logic.substituted(answers, dict(zip(bits, self._formulas, strict=True)))

    def moves(self, way: str, parent: Assignment) -> list[Move]:
        """Find a run of the child that ends as it does in a state of the parent."""
        assert self.search
        pairs = zip(self._formulas, self._questions, strict=True)
        verdicts = (each if parent.satisfies(own) else negation(each) for own, each in pairs)
        last = On(self._last_events(way), conjunction(*verdicts) if way == "output" else None)
        path = self.search.path([last], likely=True) or self.search.path([last], likely=False)
        assert path
        return self.search.completed(path)

    def _last_events(self, way: str) -> list[ModelEvent]:
        """List the events with which the child's run ends in some way."""
        assert self.search
        if way == "silence":
            return [
                ModelEvent("wait", step.index) for step in self.search.model.outline.program.steps
            ]
        return [SUCCEEDS if way == "output" else FAILS]


class Family:
    """The searches of one workflow's children, and of theirs in turn."""

    def __init__(self, loader: WorkflowLoader, budget: Budget) -> None:
        self._loader = loader
        self._budget = budget
        self._lineage: list[LoadedWorkflow] = []
        self._known: dict[Hashable, Search] = {}
        self.searches: dict[Action, Search | None] = {}
        """The search of the child that each action starts, if that is mapped."""

    def follow(self, parent: Outline, own: StepState) -> FollowedChild | None:
        """Search the child that a step starts, or return None if it is not mapped."""
        if not (child := self._child(parent.workflow, own.action)):
            return None
        asked = [each for each in own.value.comparisons if _can_be_asked(each)]
        self._lineage.append(parent.workflow)
        try:
            can_start = child not in self._lineage and len(self._lineage) <= MAX_CHILD_DEPTH
            search = self._search(child, parent, own.action, asked) if can_start else None
        finally:
            self._lineage.pop()
        self.searches[own.action] = search
        return FollowedChild(search, own, asked)

    def _child(self, parent: LoadedWorkflow, action: Action) -> LoadedWorkflow | None:
        """Load the child that an action starts. Raises `LimitError` if it cannot be searched."""
        name = action.child_id
        try:
            child = self._loader.child_workflow(parent, name) if name else None
        except FileError as error:
            raise LimitError(f"the child {quote(name)} cannot be read: {error}") from None
        if child and child.errors:
            raise LimitError(f"the child {quote(name)} has errors")
        return child

    def _search(
        self, child: LoadedWorkflow, parent: Outline, call: Action, asked: list[Comparison]
    ) -> Search:
        """Return the search of a child for one call's input and questions. It is cached."""
        passed = call.config.get("input", {})
        key = child, repr(passed), repr(asked), tuple(self._lineage)
        if key not in self._known:
            questions = list(map(_as_the_child_asks, asked))
            model = StateModel(Outline(child, parent.now, passed), self.follow, questions)
            self._known[key] = Search(model, self._budget)
        if self._known[key].limit:
            raise LimitError(f"the child of {quote(call.step.id)} has too many states")
        return self._known[key]


def _can_be_asked(comparison: Comparison) -> bool:
    """Tell whether a comparison on a child's result reads one step, as the child itself could.

    A skipped step is missing in the child and null in the parent, which an equality can tell.
    """
    segments = comparison.path.segments
    tells_null = len(segments) == 2 and comparison.op in ("eq", "neq", "in")
    is_in_step = len(segments) > 1 and segments[0] == "steps" and isinstance(segments[1], int)
    return is_in_step and not tells_null


def _as_the_child_asks(comparison: Comparison) -> Comparison:
    """Rewrite a comparison on a child's result as one on the child's own steps."""
    return comparison._replace(path=Path("steps", comparison.path.segments[1:]))
