"""Everything around one run of one workflow: its scenario, its clock and what it remembers."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import TypeVar

from tangle_lang.ir.program import Program
from tangle_lang.runtime.engine.clock import Clock
from tangle_lang.runtime.inbox import Inbox
from tangle_lang.runtime.meter import Meter
from tangle_lang.runtime.results import Run, StepResult
from tangle_lang.runtime.scenario import Answer, Cast, Delivery, Mock, Options, Scenario
from tangle_lang.runtime.storage import Artifacts, Memory

_T = TypeVar("_T")

_ROOT = "wf_local"


class World:
    def __init__(
        self, program: Program, scenario: Scenario, options: Options, memory: Memory
    ) -> None:
        self.scenario = scenario
        self.options = options
        self.clock = Clock(scenario.now)
        self.inbox = Inbox(scenario.events, self.clock)
        self.meter = Meter()
        self.lineage: tuple[str, ...] = ()
        """The ids of the workflows that led here, and of this one."""
        self._used: Counter[tuple[str, ...]] = Counter()
        """How many entries each list of mocks or answers has given."""
        self._memory = memory
        self._seeded: set[str] = set()
        own_ids = (name for name, child in scenario.children.items() if child.is_root)
        self._enter(next(own_ids, _ROOT), program, scenario.cast)
        self.outermost = self.new_run(scenario.trigger)

    def of_child(self, workflow_id: str) -> "World":
        """It shares the clock, the events, the Hub and the meter with its parent."""
        child, world = self.scenario.children[workflow_id], copy(self)
        world._enter(workflow_id, child.program, child.cast)
        return world

    def new_run(self, trigger: Delivery) -> Run:
        return Run(self.run_id, trigger, {name: StepResult() for name in self.step_ids})

    def mock(self, keys: Iterable[str]) -> Mock | None:
        """The next entry under the first of the keys that has any."""
        return self._next(self._cast.mocks, keys, self.lineage[-1], "mock")

    def hub_mock(self, tool: str) -> Mock | None:
        return self._next(self.scenario.hub, [tool], "hub")

    def answer(self, step: str) -> Answer | None:
        return self._next(self._cast.answers, [step], self.lineage[-1], "answer")

    def _next(self, lists: Mapping[str, Sequence[_T]], keys: Iterable[str], *of: str) -> _T | None:
        for key in keys:
            if entries := lists.get(key):
                self._used[*of, key] += 1
                return entries[min(self._used[*of, key], len(entries)) - 1]
        return None

    def _enter(self, workflow_id: str, program: Program, cast: Cast) -> None:
        self.program = program
        self.step_ids = [step.id for step in program.steps]
        self.lineage += (workflow_id,)
        self.run_id = self._memory.new_run_id()
        self.artifacts = Artifacts(self.run_id)
        self.store = self._memory.store_of(workflow_id if len(self.lineage) > 1 else _ROOT)
        self._cast = cast
        if workflow_id not in self._seeded:
            self._seeded.add(workflow_id)
            self.store.seed(cast.state, cast.snapshots)
