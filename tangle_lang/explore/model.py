"""One workflow as the search sees it: its rules, variables, outcomes and races."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from tangle_lang.base.types import Type
from tangle_lang.explore.ordering import Precedence, Races, bit_set
from tangle_lang.explore.outcomes import Outcome, Outcomes, assumption, inner_conditions
from tangle_lang.explore.variables import Variables
from tangle_lang.expressions.conditions import Condition
from tangle_lang.expressions.evaluator import MISSING
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.engine.graph_rules import GraphRules
from tangle_lang.runtime.engine.scheduler import is_pause
from tangle_lang.semantic.tree import TriggerRow, WorkflowRun


class Watch(NamedTuple):
    """A condition that is judged each time that a step is called, and changes nothing."""

    step: int
    condition: Condition


class Parent(NamedTuple):
    """What a parent passes to the workflow as its child, and asks of its steps in the end."""

    body: Type
    questions: Sequence[Condition]


class Read(NamedTuple):
    """A condition that a step judges: as it begins, while it runs, or on an edge as it ends."""

    step: int
    when: Literal["begin", "run", "end"]
    condition: Condition
    edge: int = -1


ChildFollower = Callable[["Model", WorkflowRun], list[Outcome] | None]
"""Gives the outcomes of a `workflow.run`, or None if its workflow is not mapped to a file."""


class Model:
    def __init__(
        self,
        workflow: LoadedWorkflow,
        follow_child: ChildFollower,
        watch: Watch | None = None,
        parent: Parent | None = None,
    ) -> None:
        self.workflow = workflow
        self.program = workflow.runnable()
        self.watch = watch
        self.questions = parent.questions if parent else ()
        self.actions = [step.action for step in self.program.steps]
        self.rules = GraphRules(self.program)
        self.order = Precedence(self.rules)
        self.pauses = bit_set(at for at, action in enumerate(self.actions) if is_pause(action))
        self.inner = [inner_conditions(action) for action in self.actions]
        self.reads = self._reads()
        rows = [TriggerRow(0, "webhook", True)] if parent else _live_rows(self.program.triggers)
        assumed = [assumption(action) for action in self.actions]
        conditions = [*(read.condition for read in self.reads), *self.questions, *assumed]
        self.variables = Variables(
            [step.id for step in self.program.steps],
            filter(None, [*conditions, *(row.when for row in rows)]),
        )
        self.outcomes = Outcomes(workflow, self.variables)
        self.triggers = [
            outcome
            for row in rows
            for outcome in self.outcomes.of_trigger(row, parent and parent.body)
        ]
        self._known: dict[tuple[int, tuple[bool, ...]], list[Outcome]] = {}
        for at, action in enumerate(self.actions):
            if not action.children:
                followed = follow_child(self, action) if isinstance(action, WorkflowRun) else None
                self._known[at, ()] = followed or self.outcomes.of_action(action, assumed[at])
        self.when_absent = [self.variables.truth_for(at, MISSING) for at in range(len(assumed))]
        """For each step, the tests that hold while it has no output."""
        self.races = Races(self.rules, self.order, self._steps_read())

    def outcomes_of(self, step: int, verdicts: tuple[bool, ...]) -> list[Outcome]:
        """`verdicts` says how the step's `inner` conditions came out."""
        if (step, verdicts) not in self._known:
            self._known[step, verdicts] = self.outcomes.of_fan_out(self.actions[step], verdicts)
        return self._known[step, verdicts]

    def _reads(self) -> list[Read]:
        reads = [Read(e.source, "end", e.guard, e.number) for e in self.rules.edges if e.guard]
        for at, action in enumerate(self.actions):
            reads += [Read(at, "begin", action.condition)] if action.condition else []
            reads += (Read(at, "run", condition) for condition in self.inner[at])
        return [*reads, Read(self.watch.step, "run", self.watch.condition)] if self.watch else reads

    def _steps_read(self) -> list[tuple[int, int]]:
        return [
            (read.step, variable.source)
            for read in self.reads
            for _, variable in self.variables.tests_in(read.condition)
            if variable.source is not None and variable.source != self.variables.trigger
        ]


def _live_rows(rows: Sequence[TriggerRow]) -> Sequence[TriggerRow]:
    """If every trigger is switched off, the workflow is explored as it would be with them on."""
    return [row for row in rows if row.enabled] or rows
