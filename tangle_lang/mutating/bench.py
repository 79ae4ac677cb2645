"""Plays the chosen cases and properties with a mutant in place of its workflow."""

from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import KeyPath, Source
from tangle_lang.base.wording import quote
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.mutating.reach import UnmutatedCase
from tangle_lang.mutating.sandbox import WatchedSandbox
from tangle_lang.runtime.scenario import Options
from tangle_lang.scenarios.running import Runner, RunOf
from tangle_lang.testing.batches import Batch
from tangle_lang.testing.checks import check_tests
from tangle_lang.testing.pins.storing import TestLoader
from tangle_lang.testing.results import Case, CaseResult
from tangle_lang.testing.searcher import Searcher
from tangle_lang.testing.suites import Suite


class Plan(NamedTuple):
    """All that a process needs in order to judge mutants."""

    tests: list[tuple[Source, set[KeyPath]]]
    """Each test file, with the places of the cases and properties that were chosen."""
    now: datetime
    strict: bool
    allow_egress: bool
    most_states: int


def plan_of(
    batch: Batch, now: datetime, strict: bool, allow_egress: bool, most_states: int
) -> Plan:
    """Plan to test mutants with the cases and properties that a batch has run."""
    chosen: dict[Source, set[KeyPath]] = {}
    for result in batch.results:
        chosen.setdefault(result.source, set()).add(result.case.path)
    return Plan(list(chosen.items()), now, strict, allow_egress, most_states)


class _SwappingLoader:
    """A loader that hands out a mutant wherever a test file or a parent names its workflow."""

    def __init__(self, loader: TestLoader) -> None:
        self._loader = loader
        self.files = loader.files
        self.read = loader.read
        self.swaps: dict[LoadedWorkflow, LoadedWorkflow] = {}

    def workflow_named(self, holder: Source, name: str) -> LoadedWorkflow:
        """Load a workflow by file name, substituting its mutant if it has one."""
        return self.swapped(self._loader.workflow_named(holder, name))

    def child_workflow(self, parent: LoadedWorkflow, workflow_id: str) -> LoadedWorkflow | None:
        """Load a child workflow by id, substituting its mutant if it has one."""
        child = self._loader.child_workflow(parent, workflow_id)
        return child and self.swapped(child)

    def swapped(self, workflow: LoadedWorkflow) -> LoadedWorkflow:
        """Return a workflow's substitute, or the workflow itself if it has none."""
        return self.swaps.get(workflow, workflow)


class Bench:
    """The suites, which are read once and then played with one workflow replaced."""

    def __init__(self, plan: Plan, loader: TestLoader) -> None:
        self.plan = plan
        self.loader = loader
        self.sandbox = WatchedSandbox()
        self._swapping = _SwappingLoader(loader)
        self._options = Options(
            allow_egress=plan.allow_egress, is_mutating=True, sandbox=self.sandbox.converse
        )
        self.suites = [
            Suite(check_tests(source, loader), loader, self._options) for source, _ in plan.tests
        ]
        self.chosen = [
            (suite, case)
            for suite, (_, paths) in zip(self.suites, plan.tests, strict=True)
            for case in suite.cases
            if case.path in paths
        ]
        self._variants: dict[Suite, Suite] = {}

    @cached_property
    def baselines(self) -> list[UnmutatedCase]:
        """Play each case unchanged, and return what it does.

        Raises `FileError` if one fails, as it would kill every mutant.
        """
        found = []
        for suite, case in self.chosen:
            if case.kind == "case":
                result, runs = suite.run(case, self.plan.now, self.plan.strict)
                if result.failures:
                    name = f"the case {quote(case.name)} of {case.file}"
                    raise FileError(f"{name} passed once and then failed, so it can judge nothing")
                found.append(UnmutatedCase(suite, case, runs, self.sandbox.take_lines()))
        self.sandbox.enforce()
        return found

    def swap(self, workflow: LoadedWorkflow, changed: LoadedWorkflow) -> None:
        """Substitute a changed workflow for the original in the runs that follow."""
        self._swapping.swaps = {workflow: changed}
        self._variants = {}

    def play(self, suite: Suite, case: Case) -> tuple[CaseResult, list[RunOf]]:
        """Run a case or a property on the mutant. Raises `RefusedError` as `Suite.run` does."""
        return self.mutated(suite).run(case, self.plan.now, self.plan.strict)

    def mutated(self, suite: Suite) -> Suite:
        """Return a copy of a test suite that runs against the current mutant."""
        if suite not in self._variants:
            loader = self._swapping
            workflow = loader.swapped(suite.runner.workflow)
            runner = Runner(workflow, suite.source, loader, self._options)
            self._variants[suite] = suite.run_by(runner, Searcher(loader, self.plan.most_states))
        return self._variants[suite]
