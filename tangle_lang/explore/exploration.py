"""All that can happen in the runs of one workflow."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property
from typing import Literal, TypeVar

from tangle_lang.base.wording import listing, quote
from tangle_lang.explore.bounds import Bounds, bounds_of
from tangle_lang.explore.events import FAILS, SUCCEEDS, ModelEvent
from tangle_lang.explore.finder import Finder, SearchResult
from tangle_lang.explore.goals import Goal
from tangle_lang.explore.limits import MOST_STATES, Budget, LimitError, Progress
from tangle_lang.explore.outline import Outline
from tangle_lang.explore.reach import TooManyStatesError, memory_limit
from tangle_lang.explore.replay import Witness
from tangle_lang.explore.requirements import Requirements, requirements_of
from tangle_lang.explore.survey import Survey, goal_of
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.semantic.tree import Action, Program, Step, WorkflowRun

_T = TypeVar("_T")
RunEnding = Literal["succeeded", "failed", "waiting"]
RUN_ENDINGS: tuple[RunEnding, ...] = ("succeeded", "failed", "waiting")

_ANY_TIME = datetime(2027, 1, 4, 9, tzinfo=UTC)


class Exploration:
    """A search of one workflow's runs, made at once, which replays runs as questions need them.

    Raises `RefusedError` if the workflow has errors. `progress` hears of new states, in later
    questions too, and may raise to cancel.
    """

    def __init__(
        self,
        workflow: LoadedWorkflow,
        loader: WorkflowLoader,
        most_states: int = MOST_STATES,
        progress: Progress | None = None,
    ) -> None:
        self.workflow = workflow
        self.outline = Outline(workflow, workflow.environment.now or _ANY_TIME)
        self.program = self.outline.program
        self.limit: str | None = None
        """What cut a search short, and where."""
        self._budget = Budget(most_states, progress)
        self._requirements: dict[Step, Requirements | None] = {}
        self.finder = self.attempt(lambda: Finder(self.outline, loader, self._budget))
        """None if no search could even start."""
        if self.finder:
            self._note(self.finder.first.limit)
        self._saw_every_state = self.limit is None

    @property
    def states(self) -> int:
        """Count the reachable states that the search found."""
        return self.finder.first.reach.size if self.finder else 0

    @property
    def complete(self) -> bool:
        """Tell whether each step, guard outcome, option and ending was replayed or ruled out."""
        return self.why_incomplete is None

    @property
    def why_incomplete(self) -> str | None:
        """Explain why the search is incomplete, or return None if it is complete."""
        survey = self._survey
        if self.limit or not survey:
            return self.limit
        undecided = [each for each in survey.undecided if each.kind != "end"]
        if not undecided:
            return None
        edges, steps = self.outline.rules.edges, self.program.steps
        places = {
            edges[event.subject].target if event.kind == "guard" else event.subject
            for event in undecided
            if event.kind != "stop"
        }
        where = listing(steps[at].id for at in sorted(places)) or "the end of a run"
        return f"a path to {where} could be neither replayed nor ruled out"

    @property
    def witnesses(self) -> list[Witness]:
        """Return a few real runs that together do all that `can` says a run can do."""
        return self._survey.witnesses if self._survey else []

    def can(self, event: ModelEvent) -> bool | None:
        """Tell whether a run can have a surveyed event, or return None if that is unknown.

        True comes from a real run.
        """
        return self._survey.can(event) if self._survey else None

    def witness_of(self, event: ModelEvent) -> Witness | None:
        """Return one of the `witnesses` that has an event."""
        return self._survey.shown.get(event) if self._survey else None

    def unfollowed_children(self) -> list[str]:
        """List the steps whose child is not mapped to a file, and so may do anything."""
        followed = self.finder.family.searches if self.finder else {}
        steps = (step for step in self.program.steps if isinstance(step.action, WorkflowRun))
        return [step.id for step in steps if step.action not in followed]

    def child_of(self, action: Action) -> Program | None:
        """Return the mapped workflow that an action starts."""
        search = self.finder and self.finder.family.searches.get(action)
        return search.model.outline.program if search else None

    def reachable(self) -> dict[str, bool | None]:
        """Map each step's id to whether a run can call it, or to None if that is unknown."""
        return {step.id: self.can(ModelEvent("call", step.index)) for step in self.program.steps}

    def endings(self) -> list[RunEnding]:
        """List how real runs have ended. There are no others if the exploration is complete."""
        return [each for each in RUN_ENDINGS if any(map(self.can, self.events_of(each)))]

    def events_of(self, ending: RunEnding) -> list[ModelEvent]:
        """List the events with which a run has some ending."""
        if ending == "waiting":
            return [ModelEvent("wait", step.index) for step in self.program.steps]
        return [SUCCEEDS if ending == "succeeded" else FAILS]

    def waits_for_ever(self) -> list[str]:
        """List the ids of the steps at which a run can wait indefinitely."""
        return [step.id for step in self.program.steps if self.can(ModelEvent("wait", step.index))]

    def requirements(self, step: Step) -> Requirements | None:
        """Find what a step requires. None if no run calls it, or a limit cut the search short."""
        if step not in self._requirements and self.finder and self._saw_every_state:
            search = self.finder.first
            self._requirements[step] = self.attempt(lambda: requirements_of(step, search))
        return self._requirements.get(step)

    def bounds(self) -> Bounds | None:
        """Work out the most that a run can do. None if a limit cut the search short."""
        finder = self.finder
        if not (finder and self._saw_every_state):
            return None
        return self.attempt(lambda: bounds_of(finder.first, finder.family.searches))

    def reaching(self, step: str) -> SearchResult:
        """Find a short run that calls a step."""
        if not self.finder:
            return SearchResult(None)
        event = ModelEvent("call", self.program.step_at[step].index)
        answer = self.example(goal_of(event, self.finder.first.model))
        # The shortest path may fail its replay where a longer one does not.
        return answer if answer.witness or answer.is_never else SearchResult(self.witness_of(event))

    def example(self, goal: Goal, thorough: bool = True) -> SearchResult:
        """Find a run that meets a goal, and cut its scenario down for people to read."""
        if not self.finder:
            return SearchResult(None)
        if thorough:
            self._budget.renew()
        answer = self.finder.find(goal, thorough)
        self._note(answer.limit)
        if not answer.witness:
            return answer
        shortened = self.finder.replayer.shortened(answer.witness, goal.is_shown_by)
        return answer._replace(witness=shortened)

    def attempt(self, work: Callable[[], _T]) -> _T | None:
        """Return the result of some work on the search, or None if a limit stops it.

        The limit is noted.
        """
        try:
            with memory_limit():
                return work()
        except LimitError as limit:
            self._note(limit)
            return None

    @cached_property
    def _survey(self) -> Survey | None:
        """Survey which events can happen, on a fresh budget, or return None without a finder."""
        if not self.finder:
            return None
        self._budget.renew()
        survey = Survey(self.finder)
        self._note(survey.limit)
        self._budget.renew()
        return survey

    def _note(self, limit: LimitError | None) -> None:
        """Record the first limit that cut a search short."""
        if limit and not self.limit:
            step = limit.step if isinstance(limit, TooManyStatesError) else None
            near = "" if step is None else f", near {quote(self.program.steps[step].id)}"
            self.limit = f"{limit}{near}"
