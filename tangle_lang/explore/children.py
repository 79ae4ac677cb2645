"""Follows a `workflow.run` into its child, and sums up each way in which the child can end."""

from collections.abc import Hashable, Iterator, Sequence
from datetime import datetime

from tangle_lang.base.errors import FileError
from tangle_lang.base.types import STRING, Type, array, record
from tangle_lang.base.values import Json
from tangle_lang.base.wording import quote
from tangle_lang.explore.classes import exactly, holds_on, present, rooted, with_fields
from tangle_lang.explore.limits import Budget
from tangle_lang.explore.model import Model, Parent
from tangle_lang.explore.outcomes import Outcome, Status
from tangle_lang.explore.paths import FOUND, Paths
from tangle_lang.explore.schedules import ReducedMachine
from tangle_lang.explore.shapes import FAILED
from tangle_lang.explore.space import LimitError, Move, Space
from tangle_lang.explore.variables import Knowledge
from tangle_lang.explore.writing import ChildRun, Writer
from tangle_lang.expressions.conditions import Comparison, Condition
from tangle_lang.expressions.evaluator import Evaluator
from tangle_lang.expressions.tree import Path, Segment
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.semantic.tree import MAX_CHILD_DEPTH, WorkflowRun

_SUCCESS = {"status": "succeeded", "steps": []}


class Family:
    """Searches the children of one workflow, and theirs in turn."""

    def __init__(self, loader: WorkflowLoader, now: datetime, budget: Budget) -> None:
        self._loader = loader
        self._now = now
        self._budget = budget
        self._lineage: list[LoadedWorkflow] = []
        self._known: dict[Hashable, Space] = {}
        self.spaces: dict[WorkflowRun, Space] = {}
        """The space of the child that each step starts."""

    def follow(self, model: Model, action: WorkflowRun) -> list[Outcome] | None:
        if not (child := self._child(model.workflow, action)):
            return None
        index = action.step.index
        failed: Status = "completed" if action.on_error == "continue" else "failed"
        lineage = [*self._lineage, model.workflow]
        if child in lineage or len(lineage) > MAX_CHILD_DEPTH:
            return [model.outcomes.of_shape(index, failed, "error", FAILED)]
        questions = [each for each in model.variables.comparisons_on(index) if _reads_a_step(each)]
        questions += _quoted_steps(model, action)
        self._lineage.append(model.workflow)
        try:
            space = self.spaces[action] = self._search(child, action, questions)
        finally:
            self._lineage.pop()
        outcomes = []
        for move, run in self._endings(space):
            if move.ending == "succeeded":
                verdicts = dict(zip(map(str, questions), move.events[-1].value, strict=True))
                outcome = Outcome("completed", "output", _knowledge(model, index, verdicts))
            elif move.ending == "failed":
                outcome = model.outcomes.of_shape(index, failed, "error", FAILED)
            else:
                outcome = Outcome("waiting", "silence", Knowledge())
            outcome.child = run
            outcomes.append(outcome)
        if space.model.program.max_run_cost_usd and not any(o.way == "error" for o in outcomes):
            outcomes.append(model.outcomes.of_shape(index, failed, "error", FAILED))
        return outcomes

    def _child(self, parent: LoadedWorkflow, action: WorkflowRun) -> LoadedWorkflow | None:
        name = action.setting("workflow")
        try:
            child = self._loader.child_workflow(parent, name) if name else None
        except FileError as error:
            raise LimitError(f"the child {quote(name)} cannot be read: {error}") from None
        if child and child.errors:
            raise LimitError(f"the child {quote(name)} has errors")
        return child

    def _search(
        self, child: LoadedWorkflow, action: WorkflowRun, questions: list[Comparison]
    ) -> Space:
        passed = action.config.get("input", {})
        key = child, repr(passed), repr(questions), tuple(self._lineage)
        if key not in self._known:
            asked = [_as_the_child_asks(each) for each in questions]
            model = Model(child, self.follow, parent=Parent(_shape_of(passed), asked))
            space = Space(ReducedMachine(model), self._budget)
            if model.rules.back_edges and all(m.ending != "failed" for m in space.all_moves()):
                counting = ReducedMachine(model, counts_visits=True)  # It may run out of visits.
                space = Space(counting, self._budget)
            if not space.complete:
                raise LimitError(f"the child of {quote(action.step.id)} has too many states")
            self._known[key] = space
        return self._known[key]

    def _endings(self, space: Space) -> Iterator[tuple[Move, ChildRun]]:
        """A shortest run for each ending that the parent can tell from the others."""
        paths, writer = Paths(space, self._budget), Writer(space.machine, self._now)
        endings = dict.fromkeys(_ending_of(move) for move in space.all_moves() if move.ending)
        for ending in sorted(endings, key=lambda ending: ending[0] != "succeeded"):

            def monitor(_: Hashable, move: Move, wanted: Hashable = ending) -> Hashable:
                return FOUND if move.ending and _ending_of(move) == wanted else None

            if not (moves := paths.shortest(monitor)):
                raise LimitError("a child has too many ways to end")
            yield moves[-1], ChildRun(writer, paths.whole_run(moves))


def child_step_read_by(fields: Sequence[Segment]) -> int | None:
    """The step of a child that some fields of its result lead into."""
    is_in_step = len(fields) > 1 and fields[0] == "steps"
    return fields[1] if is_in_step and isinstance(fields[1], int) else None


def _quoted_steps(model: Model, action: WorkflowRun) -> list[Comparison]:
    """An input that quotes a step of the child depends on whether that is skipped."""
    reads = (r for r in model.program.references() if r.step is action.step and r.place == "config")
    quoted = {at for each in reads if (at := child_step_read_by(each.fields)) is not None}
    return [Comparison(rooted(("steps", at)), "exists") for at in sorted(quoted)]


def _ending_of(move: Move) -> tuple[str | None, Hashable]:
    return move.ending, move.events[-1].value if move.ending == "succeeded" else None


def _reads_a_step(comparison: Comparison) -> bool:
    segments = comparison.path.segments
    return segments[:1] == ("steps",) and not any(isinstance(s, str) for s in segments[1:2])


def _as_the_child_asks(question: Comparison) -> Comparison:
    """A skipped step is missing in the child and null in the parent. The root `state` is open."""
    segments = question.path.segments[1:]
    tells_null = len(segments) == 1 and question.op in ("eq", "neq", "in")
    return question._replace(path=Path("state" if tells_null else "steps", segments))


def _shape_of(passed: Json) -> Type:
    """An expression arrives as text, and anything else as it is written."""
    if isinstance(passed, dict):
        return with_fields(record({}), {key: _shape_of(each) for key, each in passed.items()})
    if "${" not in str(passed):
        return exactly(passed)
    return present(STRING if isinstance(passed, str) else array())


def _knowledge(model: Model, step: int, verdicts: dict[str, bool]) -> Knowledge:
    truth = 0
    for variable in model.variables.of_source[step]:
        reader = _AnswerReader(variable.stem, verdicts)
        truth |= sum(bit for bit, test in variable.tests if reader.holds(test))
    return Knowledge(truth)


class _AnswerReader(Evaluator):
    """Judges a test on a child's result, given how each comparison on its steps came out."""

    def __init__(self, stem: tuple[str, ...], verdicts: dict[str, bool]) -> None:
        super().__init__({})
        self._stem = stem
        self._verdicts = verdicts

    def holds(self, condition: Condition) -> bool:
        if not isinstance(condition, Comparison):
            return super().holds(condition)
        whole = condition._replace(path=rooted((*self._stem, *condition.path.segments)))
        return self._verdicts[str(whole)] if _reads_a_step(whole) else holds_on(whole, _SUCCESS)
