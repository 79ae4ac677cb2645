"""Runs the cases of many test files, and gathers what came of them."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime

from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.diagnostics.records import finding
from tangle_lang.ir.loaded import LoadedWorkflow, RefusedError
from tangle_lang.runtime.scenario import Options
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.testing.coverage import Coverage
from tangle_lang.testing.suites import Case, CaseResult, Suite
from tangle_lang.workspace.files import read_source


class Batch:
    """A file with errors is set aside, so that the others still run."""

    def __init__(
        self,
        files: Iterable[Source | str],
        loader: WorkflowLoader,
        options: Options,
        wanted: Callable[[str], bool] = lambda _: True,
    ) -> None:
        self.refusals: list[RefusedError] = []
        self.results: list[CaseResult] = []
        self.coverage: dict[LoadedWorkflow, Coverage] = {}
        self._chosen: list[tuple[Suite, Case]] = []
        for name in files:
            try:
                suite = Suite(read_source(name) if isinstance(name, str) else name, loader, options)
            except RefusedError as refusal:
                self._refuse(refusal)
            else:
                self._chosen += [(suite, case) for case in suite.cases if wanted(case.name)]

    @property
    def cases(self) -> list[Case]:
        return [case for _, case in self._chosen]

    @property
    def failed(self) -> int:
        return sum(bool(result.failures) for result in self.results)

    @property
    def diagnostics(self) -> list[tuple[Source, Diagnostic]]:
        return [(each.source, fault) for each in self.refusals for fault in each.diagnostics]

    def run(self, now: datetime) -> Iterator[CaseResult]:
        for suite, case in self._chosen:
            try:
                result, runs = suite.run(case, now)
            except RefusedError as refusal:  # of a child workflow
                self._refuse(refusal)
                continue
            workflow = suite.runner.workflow
            if workflow not in self.coverage:
                self.coverage[workflow] = Coverage(workflow.source.name, suite.runner.program)
            for run in runs:
                self.coverage[workflow].add(run)
            self.results.append(result)
            yield result

    def to_json(self) -> dict[str, Json]:
        return {
            "passed": len(self.results) - self.failed,
            "failed": self.failed,
            "cases": [result.to_json() for result in self.results],
            "diagnostics": [finding(*each).to_json() for each in self.diagnostics],
            "coverage": [each.to_json() for each in self.coverage.values()],
        }

    def _refuse(self, refusal: RefusedError) -> None:
        if not any(known.source is refusal.source for known in self.refusals):
            self.refusals.append(refusal)
