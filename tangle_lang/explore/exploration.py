"""All that can happen in the runs of one workflow."""

from datetime import UTC, datetime
from functools import cached_property

from tangle_lang.base.wording import listing
from tangle_lang.explore.bounds import Bounds, bounds_of
from tangle_lang.explore.children import Family
from tangle_lang.explore.classes import TooManyClassesError
from tangle_lang.explore.facts import Fact
from tangle_lang.explore.limits import MOST_CANDIDATES, MOST_STATES, Budget, Progress
from tangle_lang.explore.machine import Ending
from tangle_lang.explore.model import Model, Watch
from tangle_lang.explore.replay import Replayer, Witness
from tangle_lang.explore.requirements import Requirements, requirements_in
from tangle_lang.explore.search import Answer, Goal, Search
from tangle_lang.explore.space import LimitError
from tangle_lang.explore.survey import Survey
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.engine.graph_rules import indices
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.semantic.tree import Action, Program, WorkflowRun

_ANY_TIME = datetime(2027, 1, 4, 9, tzinfo=UTC)
_ENDINGS: tuple[Ending, ...] = ("succeeded", "failed", "waiting")


class Exploration:
    """Searches a workflow at once, and replays runs as questions need them.

    Raises `RefusedError` if the workflow has errors. `progress` hears of each few dozen states,
    in later questions too, and may raise to cancel.
    """

    def __init__(
        self,
        workflow: LoadedWorkflow,
        loader: WorkflowLoader,
        most_states: int = MOST_STATES,
        progress: Progress | None = None,
    ) -> None:
        self.workflow = workflow
        self.program = workflow.runnable()
        self._now = workflow.environment.now or _ANY_TIME
        self._budget = Budget(most_states, progress)
        self._family = Family(loader, self._now, self._budget)
        self._replayer = Replayer(workflow, loader, self._now, self._budget)
        self.limit: str | None = None
        """What cut a search short, and where."""
        self.search = self._searched(None)
        """None if no search could even start."""
        self._is_overworked = False
        self._saw_every_state = self.limit is None

    @property
    def states(self) -> int:
        return len(self.search.first.space.states) if self.search else 0

    @property
    def complete(self) -> bool:
        """Whether each step, guard outcome, option and ending was either replayed or ruled out."""
        return self.why_incomplete is None

    @property
    def why_incomplete(self) -> str | None:
        if not self._saw_every_state or not self._survey:
            return self.limit
        if self._is_overworked or self._budget.is_spent:
            self._note_overwork()
            return self.limit
        undecided = [fact for fact in self._survey.undecided if fact.kind != "timeout"]
        if not undecided:
            return None
        edges, steps = self.model.rules.edges, self.program.steps
        places = {
            edges[fact.subject].target if fact.kind == "guard" else fact.subject
            for fact in undecided
            if fact.kind != "end"
        }
        where = listing(steps[at].id for at in sorted(places)) or "the end of a run"
        return f"a path to {where} could be neither replayed nor ruled out"

    @property
    def model(self) -> Model:
        assert self.search
        return self.search.model

    @property
    def witnesses(self) -> list[Witness]:
        """A few real runs that together do all that `can` says a run can do."""
        return self._survey.witnesses if self._survey else []

    def can(self, fact: Fact) -> bool | None:
        """True comes from a real run, and False from a complete search. None is undecided."""
        return self._survey.can(fact) if self._survey else None

    def witness_of(self, fact: Fact) -> Witness | None:
        """One of the `witnesses` that does this."""
        return self._survey.shown.get(fact) if self._survey else None

    def unfollowed_children(self) -> list[str]:
        """The steps whose child is not mapped to a file, and so may give anything or fail."""
        steps = (step for step in self.program.steps if isinstance(step.action, WorkflowRun))
        return [step.id for step in steps if step.action not in self._family.spaces]

    def child_of(self, action: Action) -> Program | None:
        """The mapped workflow that an action starts."""
        space = self._family.spaces.get(action) if isinstance(action, WorkflowRun) else None
        return space.model.program if space else None

    def reachable(self) -> dict[str, bool | None]:
        return {step.id: self.can(Fact("call", step.index)) for step in self.program.steps}

    def endings(self) -> list[Ending]:
        """How real runs have ended. There are no others if the exploration is complete."""
        return [each for each in _ENDINGS if any(map(self.can, self._facts_of_ending(each)))]

    def waits_for_ever(self) -> list[str]:
        return [step.id for step in self.program.steps if self.can(Fact("wait", step.index))]

    def requirements(self) -> dict[str, Requirements] | None:
        """What each step that may be called requires, or None if a limit cut the search short."""
        if not (self.search and self._saw_every_state):
            return None
        return requirements_in(self.search.first.space)

    def bounds(self) -> Bounds | None:
        """It is None if a limit cut the search short."""
        if not (self.search and self._saw_every_state):
            return None
        return bounds_of(self.search.first.space, self._family.spaces)

    def reaching(self, step: str) -> Answer:
        """A short run that calls a step."""
        return self.example_of(Fact("call", self.program.step_at[step].index))

    def example_of(self, fact: Fact) -> Answer:
        if not self.search:
            return Answer(None)
        answer = self.example(Survey.goal_of(fact, self.model))
        # The shortest path may fail its replay where a longer one does not.
        return answer if answer.witness or answer.is_never else Answer(self.witness_of(fact))

    def example_of_ending(self, ending: Ending) -> Answer:
        is_never = True
        for fact in self._facts_of_ending(ending):
            answer = self.example_of(fact)
            if answer.witness:
                return answer
            is_never &= answer.is_never
        return Answer(None, is_never)

    def example(self, goal: Goal, watch: Watch | None = None, thorough: bool = True) -> Answer:
        """A short run that meets a goal. A `watch` needs a search of its own."""
        if thorough:
            self._budget.for_a_new_question()
        search = self._searched(watch) if watch else self.search
        answer = search.example(goal, thorough) if search else Answer(None)
        self._note_overwork()
        return answer

    @cached_property
    def _survey(self) -> Survey | None:
        self._budget.for_a_new_question()
        survey = Survey(self.search) if self.search else None
        self._note_overwork()
        return survey

    def _note_overwork(self) -> None:
        if self._budget.is_spent:
            self._is_overworked = True
            self.limit = self.limit or "it took too long to replay all that the search found"

    def _facts_of_ending(self, ending: Ending) -> list[Fact]:
        if ending != "waiting":
            return [Fact("end", 0, ending)]
        return [Fact("wait", step.index) for step in self.program.steps if not step.action.children]

    def _searched(self, watch: Watch | None) -> Search | None:
        try:
            model = Model(self.workflow, self._family.follow, watch)
            search = Search(model, self._replayer, self._now, self._budget)
        except LimitError as error:
            self.limit = str(error)
            return None
        except TooManyClassesError:
            self.limit = f"the conditions on one value tell over {MOST_CANDIDATES:,} cases apart"
            return None
        if not (space := search.first.space).complete:
            where = listing(self.program.steps[at].id for at in indices(space.unfinished_steps))
            self.limit = f"it stopped at {len(space.states):,} states" + (
                where and f", near {where}"
            )
        return search
