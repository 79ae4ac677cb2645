"""Runs the cases of many test files, and gathers what came of them."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from tangle_lang.base.redaction import Secrets
from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.diagnostics.records import finding
from tangle_lang.ir.loaded import LoadedWorkflow, RefusedError
from tangle_lang.runtime.scenario import Options
from tangle_lang.testing.checks import check_tests
from tangle_lang.testing.coverage import Coverage
from tangle_lang.testing.pins.book import PinBook
from tangle_lang.testing.pins.changes import Cause, causes_of
from tangle_lang.testing.pins.storing import TestLoader
from tangle_lang.testing.results import Case, CaseResult
from tangle_lang.testing.searcher import Searcher
from tangle_lang.testing.suites import Suite


class Refusal(NamedTuple):
    """Why a test file could not run. The errors may be in its workflow, or in a child."""

    test: str
    error: RefusedError


class Batch:
    """The cases of many test files.

    A file with errors is set aside, so that the others still run.
    """

    def __init__(
        self,
        sources: Iterable[Source],
        loader: TestLoader,
        options: Options,
        wanted: Callable[[str], bool] = lambda _: True,
        secrets: Secrets | None = None,
        searcher: Searcher | None = None,
        updating: bool = False,
    ) -> None:
        self.secrets = secrets or Secrets(show=True)
        self.refusals: dict[tuple[str, str], Refusal] = {}
        self.results: list[CaseResult] = []
        self.coverage: dict[LoadedWorkflow, Coverage] = {}
        self.all_names: set[str] = set()
        """The names of the cases in all valid files, also those that are not wanted."""
        self._workflows: dict[str, str | None] = {}
        self._started: set[Suite] = set()
        self._chosen: list[tuple[Suite, Case]] = []
        self._loader, self._options, self._wanted = loader, options, wanted
        self._searcher = searcher or Searcher(loader)
        self.updating = updating
        self.pins: list[PinBook] = []
        for source in sources:
            self.add(source)

    def add(self, source: Source) -> None:
        """Check a test file, and queues the cases that are wanted."""
        checked = check_tests(source, self._loader)
        self._workflows[source.name] = checked.workflow.source.name if checked.workflow else None
        try:
            suite = Suite(checked, self._loader, self._options, self._searcher, self.updating)
        except RefusedError as error:
            self.refuse(source.name, error)
            return
        cases = [*suite.cases, *suite.orphans]
        self.pins.append(suite.pins)
        self.all_names.update(case.name for case in cases)
        self._chosen += [(suite, case) for case in cases if self._wanted(case.name)]

    @property
    def cases(self) -> list[Case]:
        """List the selected cases and properties, with secrets hidden."""
        return [case.hidden(self.secrets) for _, case in self._chosen if case.kind != "pin"]

    @property
    def causes(self) -> list[Cause]:
        """List how the cases that have run differ from their pins."""
        changed = ((each.case, each.pin) for each in self.results)
        return causes_of((case.file, case.name, pin.differences) for case, pin in changed if pin)

    @property
    def failed(self) -> int:
        """Count the cases that failed."""
        return sum(bool(result.failures) for result in self.results)

    @property
    def has_passed(self) -> bool:
        """Tell whether some case has run, none has failed, and no file was set aside."""
        return bool(self.results) and not (self.failed or self.refusals)

    @property
    def refused_tests(self) -> set[str]:
        """Return the names of the test files that errors kept from running."""
        return {each.test for each in self.refusals.values()}

    def refuse(self, test: str, error: RefusedError) -> None:
        """Set a test file aside."""
        self._workflows.setdefault(test, None)
        self.refusals.setdefault((test, error.source.name), Refusal(test, error))

    def run(self, now: datetime, strict: bool = False) -> Iterator[CaseResult]:
        """Run the queued cases, and yield each result.

        With `strict`, a case also fails on any note, and on any path that reads nothing.
        """
        for suite, case in self._chosen:
            try:
                result, runs = suite.run(case, now, strict)
            except RefusedError as error:
                self.refuse(suite.source.name, error)
                continue
            if suite not in self._started:
                self._started.add(suite)
                for workflow in suite.family:  # a child counts even if no case starts it
                    if not workflow.errors:
                        self._coverage_of(workflow)
            for workflow, run in runs:
                self._coverage_of(workflow).add(run)
            if not result.failures and len(self._chosen) > 1:  # Many runs take much memory.
                result = result._replace(played=())
            self.results.append(result.hidden(self.secrets))
            yield self.results[-1]

    def to_json(self) -> dict[str, Json]:
        refused = self.refused_tests
        return {
            "passed": len(self.results) - self.failed,
            "failed": self.failed,
            "files": [
                {"file": name, "workflow": workflow, "refused": name in refused}
                for name, workflow in self._workflows.items()
            ],
            "cases": [result.to_json() for result in self.results],
            "changes": [each.to_json() for each in self.causes],
            "diagnostics": [
                self.secrets.hide(finding(error.source, each).to_json()) | {"test": test}
                for test, error in self.refusals.values()
                for each in error.diagnostics
            ],
            "coverage": [each.to_json() for each in self.coverage.values()],
        }

    def _coverage_of(self, workflow: LoadedWorkflow) -> Coverage:
        """Return a workflow's coverage record, creating it on first use."""
        if workflow not in self.coverage:
            self.coverage[workflow] = Coverage(workflow.source.name, workflow.runnable())
        return self.coverage[workflow]
