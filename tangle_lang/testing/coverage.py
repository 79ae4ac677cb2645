"""Counts the steps, guards and decision options that a workflow's tests have exercised."""

from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from tangle_lang.base.values import Json
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.runtime.results import Call, Run
from tangle_lang.semantic.tree import ACTIONS, Decision, Foreach, Parallel, Program
from tangle_lang.testing.result_types import RUN_OFFLINE

Topic = Literal["steps", "guards", "options"]
TOPICS: tuple[Topic, ...] = ("steps", "guards", "options")


class CoverageGoal(NamedTuple):
    """Something that a run can cover. A guard has two goals: to be true, and to be false."""

    topic: Topic
    step: str
    subject: str = ""
    outcome: bool = True

    def __str__(self) -> str:
        if self.topic == "guards":
            return f"{self.subject} `{self.step}` was never {str(self.outcome).lower()}"
        if self.topic == "options":
            return f"`{self.step}` never chose `{self.subject}`"
        return f"`{self.step}` never ran"


class Coverage:
    def __init__(self, file: str, program: Program) -> None:
        self.file = file
        self._actions = {step.id: step.action for step in program.steps}
        self._goals = list(dict.fromkeys(self._goals_of(program)))
        self.reached: set[CoverageGoal] = set()
        self._has_run_for_real: dict[CallId, bool] = {}
        """This has an entry for each script and child that some run has called."""

    def add(self, run: Run) -> None:
        """Record the steps, options and guard outcomes that a run reached."""
        for visit in run.timeline:
            for call in visit.calls:
                self._add_call(call)
            if visit.ran:
                self.reached.add(CoverageGoal("steps", visit.step))
            if visit.kind == Decision.kind and visit.status == "succeeded":
                self.reached.add(CoverageGoal("options", visit.step, visit.output["choice"]))
        self.reached.update(self._if(*verdict) for verdict in run.verdicts)
        judged = (each for each in run.transitions if each.guard is not None)
        self.reached.update(_edge(each.source, each.target, bool(each.guard)) for each in judged)

    @property
    def only_mocked(self) -> list[str]:
        """List the scripts and children that were called, but whose own code never ran."""
        return [str(call_id) for call_id, is_real in self._has_run_for_real.items() if not is_real]

    def total(self, topic: Topic) -> int:
        """Count the coverage goals of a topic."""
        return sum(goal.topic == topic for goal in self._goals)

    def missing(self, topic: Topic) -> list[CoverageGoal]:
        """List the coverage goals of a topic that no run reached."""
        return [goal for goal in self._goals if goal.topic == topic and goal not in self.reached]

    def to_json(self) -> dict[str, Json]:
        return {"file": self.file, "onlyMocked": self.only_mocked} | {
            topic: {
                "covered": self.total(topic) - len(self.missing(topic)),
                "total": self.total(topic),
                "missing": [str(goal) for goal in self.missing(topic)],
            }
            for topic in TOPICS
        }

    def _add_call(self, call: Call) -> None:
        """Record whether a script or child workflow call really ran, rather than a mock."""
        if issubclass(ACTIONS[call.kind], RUN_OFFLINE):
            is_item = isinstance(self._actions[call.id.step], Foreach)
            call_id = call.id._replace(part=None) if is_item else call.id
            is_real = call.origin in ("script", "child")
            self._has_run_for_real[call_id] = is_real or self._has_run_for_real.get(call_id, False)

    def _goals_of(self, program: Program) -> Iterator[CoverageGoal]:
        """Yield a workflow's coverage goals: steps, condition outcomes and options."""
        for step in program.steps:
            yield CoverageGoal("steps", step.id)
            parts = [(None, step.action), *enumerate(step.action.children)]
            for outcome in (True, False):
                yield from (self._if(step.id, at, outcome) for at, of in parts if of.condition)
                yield from (_edge(need.id, step.id, outcome) for need in step.needs if need.when)
            options = step.action.config["options"] if isinstance(step.action, Decision) else ()
            yield from (
                CoverageGoal("options", step.id, each) for each in options if "${" not in each
            )

    def _if(self, step: str, part: int | None, outcome: bool) -> CoverageGoal:
        """Build the coverage goal for one outcome of an `if`."""
        is_branch = isinstance(self._actions[step], Parallel)
        inner = f"in branch {part} of" if is_branch else "on the items of"
        return CoverageGoal("guards", step, f"the `if` {'of' if part is None else inner}", outcome)


def percentage(coverages: Collection[Coverage]) -> float:
    """Return the share of all the goals of some workflows that their tests reached."""
    total = sum(each.total(topic) for each in coverages for topic in TOPICS)
    missing = sum(len(each.missing(topic)) for each in coverages for topic in TOPICS)
    return 100 * (total - missing) / total if total else 0


def _edge(source: str, target: str, outcome: bool) -> CoverageGoal:
    """Build the coverage goal for one outcome of an edge's guard."""
    return CoverageGoal("guards", target, f"the guard from `{source}` to", outcome)
