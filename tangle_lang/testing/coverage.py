"""Which steps, guards and decision options a workflow's tests have exercised."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from tangle_lang.base.values import Json
from tangle_lang.ir.program import Program
from tangle_lang.runtime.results import Run

Topic = Literal["steps", "guards", "options"]
TOPICS: tuple[Topic, ...] = ("steps", "guards", "options")


class Goal(NamedTuple):
    """Something that a run can do. A guard has two: to hold, and not to."""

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
        self._kinds = {step.id: step.action.kind for step in program.steps}
        self._goals = list(dict.fromkeys(self._goals_of(program)))
        self._reached: set[Goal] = set()

    def add(self, run: Run) -> None:
        for visit in run.timeline:
            if visit.status != "skipped":
                self._reached.add(Goal("steps", visit.step))
            if visit.kind == "decision" and visit.status == "succeeded":
                self._reached.add(Goal("options", visit.step, visit.output["choice"]))
        self._reached.update(self._if(*verdict) for verdict in run.verdicts)
        judged = (each for each in run.crossings if each.guard is not None)
        self._reached.update(_edge(each.source, each.target, bool(each.guard)) for each in judged)

    def total(self, topic: Topic) -> int:
        return sum(goal.topic == topic for goal in self._goals)

    def missing(self, topic: Topic) -> list[Goal]:
        return [goal for goal in self._goals if goal.topic == topic and goal not in self._reached]

    def to_json(self) -> dict[str, Json]:
        return {"file": self.file} | {
            topic: {
                "covered": self.total(topic) - len(self.missing(topic)),
                "total": self.total(topic),
                "missing": [str(goal) for goal in self.missing(topic)],
            }
            for topic in TOPICS
        }

    def _goals_of(self, program: Program) -> Iterator[Goal]:
        for step in program.steps:
            yield Goal("steps", step.id)
            parts = [(None, step.action), *enumerate(step.action.children)]
            for outcome in (True, False):
                yield from (self._if(step.id, at, outcome) for at, of in parts if of.condition)
                yield from (_edge(need.id, step.id, outcome) for need in step.needs if need.when)
            options = step.action.config["options"] if step.action.kind == "decision" else ()
            yield from (Goal("options", step.id, each) for each in options if "${" not in each)

    def _if(self, step: str, part: int | None, outcome: bool) -> Goal:
        inner = f"in branch {part} of" if self._kinds[step] == "parallel" else "on the items of"
        return Goal("guards", step, f"the `if` {'of' if part is None else inner}", outcome)


def _edge(source: str, target: str, outcome: bool) -> Goal:
    return Goal("guards", target, f"the guard from `{source}` to", outcome)
