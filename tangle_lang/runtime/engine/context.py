"""What a run, and one action in it, can see and write to."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import partial

from tangle_lang.base.source import KeyPath
from tangle_lang.base.values import Json
from tangle_lang.expressions.conditions import Condition
from tangle_lang.expressions.evaluator import Evaluator
from tangle_lang.expressions.tree import Call as FunctionCall
from tangle_lang.expressions.tree import Path
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.runtime.conditions import evaluating, judge
from tangle_lang.runtime.engine.events import RunEvent
from tangle_lang.runtime.engine.misses import source_of
from tangle_lang.runtime.engine.world import World
from tangle_lang.runtime.meter import Meter
from tangle_lang.runtime.results import Miss, MockKey, Run, StepResult, Verdict, Visit
from tangle_lang.runtime.scenario import Delivery, Fixtures, Options, Scenario
from tangle_lang.runtime.storage import Artifacts
from tangle_lang.semantic.tree import Program, Template

_ROOT_ID = "wf_local"


class RunContext:
    """One run of one workflow. It shares its meter and its counts of mocks with its children."""

    def __init__(
        self, program: Program, scenario: Scenario, options: Options, world: World
    ) -> None:
        self.scenario = scenario
        self.options = options
        self.world = world
        self.clock = world.clock
        self.inbox = world.inbox
        self.meter = Meter()
        self.lineage: tuple[str, ...] = ()
        """The ids of the workflows that led here, and of this one."""
        self.started_by: ActionContext | None = None
        """For a child, the action of its parent that started it."""
        own_ids = (name for name, child in scenario.children.items() if child.is_root)
        self._enter(next(own_ids, _ROOT_ID), program, scenario.fixtures, scenario.trigger)
        self.outermost = self.result
        self.used_mocks: Counter[MockKey] = self.result.used_mocks

    @property
    def child_id(self) -> str | None:
        """Return the workflow's id, or None if this is the outermost run."""
        return self.workflow_id if len(self.lineage) > 1 else None

    def start_child(self, workflow_id: str, trigger: Delivery, by: "ActionContext") -> "RunContext":
        """Create the context for a run of a child workflow."""
        child, context = self.scenario.children[workflow_id], copy(self)
        context.started_by = by
        context._enter(workflow_id, child.program, child.fixtures, trigger)
        return context

    def emit(self, event: RunEvent) -> None:
        """Apply an event to the run's result, and pass it to the listeners."""
        event.apply(self.result)
        for listener in self.world.listeners:
            listener(self.result, event)

    def _enter(
        self, workflow_id: str, program: Program, fixtures: Fixtures, trigger: Delivery
    ) -> None:
        """Set up the ids, record and store of a new run of a workflow."""
        self.id = self.world.memory.new_run_id(self.scenario.run_id)
        self.workflow_id = workflow_id
        self.lineage += (workflow_id,)
        self.program = program
        self.fixtures = fixtures
        self.step_ids = [step.id for step in program.steps]
        self.result = Run(self.id, workflow_id, trigger, {s: StepResult() for s in self.step_ids})
        self.result.started = self.clock.now
        self.artifacts = Artifacts(self.id)
        self.store = self.world.memory.store_of(self.child_id or _ROOT_ID)
        if self.child_id not in self.world.seeded:
            self.world.seeded.update(filter(None, [self.child_id]))
            self.store.seed(fixtures.state, fixtures.snapshots)


@dataclass(slots=True)
class ActionContext:
    """One action in one visit of a step: the step's own, a branch, an item or a fallback."""

    run: RunContext
    visit: Visit
    id: CallId
    step_index: int
    roots: Mapping[str, Json]
    items_path: Path | None = None
    """Inside a `foreach`, the path of the list that `item` comes from."""

    def with_roots(self, **roots: Json) -> "ActionContext":
        """Return a copy of the context with more roots for expressions to read."""
        merged = {**self.roots, **roots}
        return ActionContext(
            self.run, self.visit, self.id, self.step_index, merged, self.items_path
        )

    def for_part(self, part: int) -> "ActionContext":
        """Return a copy of the context for one branch or item."""
        call_id = CallId(self.id.step, part)
        return ActionContext(
            self.run, self.visit, call_id, self.step_index, self.roots, self.items_path
        )

    def note(self, text: str) -> None:
        """Add a note to the current visit."""
        self.visit.notes.append(text)

    def judge(self, condition: Condition) -> Verdict:
        """Evaluate a condition, and record the verdict on the visit."""
        with self._evaluator() as evaluator:
            verdict = judge(condition, evaluator)
        self.visit.verdicts.append((self.id, verdict))
        return verdict

    def evaluate(self, expression: Path | FunctionCall) -> Json:
        """Evaluate an expression, and record its value on the visit."""
        with self._evaluator() as evaluator:
            value = evaluator.evaluate(expression)
        self.visit.values.append((self.id, expression, value))
        return value

    def expand(self, config: Json, templates: Iterable[Template]) -> Json:
        """Return a copy of a config in which these of its strings are expanded."""
        expanded = dict(config)
        copied: set[KeyPath] = set()
        with self._evaluator() as evaluator:
            for at, parts in templates:
                owner: Json = expanded
                for depth, key in enumerate(at[:-1], 1):
                    if at[:depth] not in copied:
                        copied.add(at[:depth])
                        owner[key] = owner[key].copy()
                    owner = owner[key]
                owner[at[-1]] = evaluator.expand(parts, partial(self._take, parts))
        return expanded

    def _take(self, parts: Iterable[str | Path | FunctionCall], values: Json) -> None:
        """Meter the values of a template's parts, and add those of its expressions to the visit."""
        self.run.meter.spend_on_text(values, self.visit.step)
        for part, value in zip(parts, values, strict=True):
            if not isinstance(part, str):
                is_root = any(value is root for root in self.roots.values())
                kept = copy(value) if is_root else value  # `steps` and `state` go on changing
                self.visit.values.append((self.id, part, kept))

    @contextmanager
    def _evaluator(self) -> Iterator[Evaluator]:
        """Provide an evaluator, and afterwards record on the visit the paths that read nothing."""
        evaluator = Evaluator(self.roots, self.run.step_ids)
        with evaluating():
            yield evaluator
        for path in evaluator.missed:
            read = self.items_path if path.root == "item" else path
            source = read and source_of(read, self.run.result)
            self.visit.misses.append(Miss(self.id, path, *source or ()))
