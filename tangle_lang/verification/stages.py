"""Takes one workflow, with its tests, through every stage."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.findings import Diagnostic, FaultyFileError
from tangle_lang.diagnostics.reporting import finished
from tangle_lang.explore.exploration import Exploration
from tangle_lang.explore.limits import MOST_STATES
from tangle_lang.explore.report import Explored
from tangle_lang.expressions.conditions import MISSING
from tangle_lang.fleet.members import Fleet, FleetWorkflow
from tangle_lang.fleet.requirements import Requirements
from tangle_lang.ir.loaded import LoadedWorkflow, RefusedError
from tangle_lang.runtime.results import ScriptsUnavailableError
from tangle_lang.runtime.scenario import Options
from tangle_lang.simulate.limits import TRIALS
from tangle_lang.simulate.report import Simulated, simulate
from tangle_lang.testing.batches import Batch
from tangle_lang.testing.mismatch import shown
from tangle_lang.testing.results import CaseFailure, CaseResult
from tangle_lang.testing.searcher import Searcher
from tangle_lang.verification.results import FileResult, Stage, StagedFinding
from tangle_lang.verification.rules import FAILED_TEST
from tangle_lang.workspace.files import STDIN_NAME
from tangle_lang.workspace.kinds import kind_of
from tangle_lang.workspace.workspace import TEXT_NAME, Workspace

_MOST_SEARCHES_KEPT = 8
_WIDEST_VALUE = 120


class Limits(NamedTuple):
    """How far the stages go."""

    now: datetime
    max_states: int = MOST_STATES
    seed: int = 0
    trials: int = TRIALS
    allow_egress: bool = False


class Unit(NamedTuple):
    """A workflow with its test files, or a test file or a scenario that stands alone."""

    source: Source
    is_workflow: bool
    tests: Sequence[Source] = ()


class Stages:
    """The stages of `check`.

    Each workflow is searched once, for its findings, its properties and the project's rules.
    """

    def __init__(self, workspace: Workspace, limits: Limits, fleets: list[Fleet]) -> None:
        self._workspace = workspace
        self._limits = limits
        self._search = lru_cache(_MOST_SEARCHES_KEPT)(self._new_search)
        ruled = [(each, Requirements(each)) for each in fleets if each.settings.requirements]
        self._ruled = {one.file: (one, *each) for each in ruled for one in each[0].chosen}

    def run(self, unit: Unit) -> FileResult:
        """Validate, explore, simulate and test one file, as applies, and return the result."""
        result = FileResult(unit.source.name, unit.is_workflow, has_tests=bool(unit.tests))
        with self._attempt(result, "it was not checked"):
            for source in dict.fromkeys([unit.source, *unit.tests]):
                found = self._workspace.check(source, self._limits.now)
                result.problems += (StagedFinding(source, each, "validate") for each in found)
            if unit.is_workflow:
                self._run_workflow(unit, result)
            else:
                self._test(unit.tests, None, result)
        hide = self._workspace.secrets.hide
        result.problems = [each._replace(scenario=hide(each.scenario)) for each in result.problems]
        result.search, result.trials = hide(result.search), hide(result.trials)
        result.not_run = hide(result.not_run)
        return result

    def _new_search(self, workflow: LoadedWorkflow) -> Exploration:
        """Create an exploration of a workflow, within the limit on states."""
        return Exploration(workflow, self._workspace, self._limits.max_states)

    def _run_workflow(self, unit: Unit, result: FileResult) -> None:
        """Explore, simulate and test a workflow, unless it has errors."""
        source, workflow = unit.source, self._loaded(unit.source)
        if workflow.errors:
            self._add_errors(source, workflow.errors, result)
            result.skip("it has errors, so it was not explored, simulated or tested")
            return
        self._explore(source, workflow, result)
        with self._attempt(result, "it was not simulated"):
            self._simulate(source, workflow, result)
        self._test(unit.tests, self._search(workflow), result)

    def _loaded(self, source: Source) -> LoadedWorkflow:
        """Load a source's workflow, through the workspace's files if it is one of them."""
        is_file = source.name not in (STDIN_NAME, TEXT_NAME)
        return self._workspace.workflow(source.name) if is_file else self._workspace.load(source)

    def _explore(self, source: Source, workflow: LoadedWorkflow, result: FileResult) -> None:
        """Explore a workflow and check the project's rules, adding findings to the result."""
        explored = Explored(workflow, self._search(workflow))
        _add(result, source, explored.diagnostics, "explore", explored)
        assert explored.summary
        result.search = explored.summary.to_json()
        if reason := explored.summary.why_incomplete:
            result.skip(f"the search is incomplete, as {reason}")
        result.not_run += (
            f"{result.file}: the child of {quote(step)}, which `[workflows]` does not map"
            for step in explored.summary.unfollowed
        )
        if source.name in self._ruled:
            self._judge_rules(workflow, *self._ruled[source.name], result)

    def _judge_rules(
        self,
        own: LoadedWorkflow,
        member: FleetWorkflow,
        fleet: Fleet,
        rules: Requirements,
        result: FileResult,
    ) -> None:
        """Check a workflow against the project's rules, and record any violations."""

        def search(other: FleetWorkflow) -> Exploration | None:
            """Return a fleet workflow's exploration, or None if it has errors."""
            loaded = own if other is member else self._loaded(other.source)
            return None if loaded.errors else self._search(loaded)

        breaches = list(rules.findings([member], search))
        result.problems += (
            StagedFinding(b.source, b.diagnostic, "explore", b.scenario) for b in breaches
        )
        if any(rule.is_for(member.file) for rule in fleet.settings.requirements):
            result.keeps_rules = not breaches

    def _simulate(self, source: Source, workflow: LoadedWorkflow, result: FileResult) -> None:
        """Simulate a workflow, adding the findings and summary to the result."""
        seed, trials = self._limits.seed, self._limits.trials
        simulated = simulate(workflow, self._workspace, seed, trials)
        _add(result, source, simulated.diagnostics, "simulate", simulated)
        assert simulated.summary
        result.trials = simulated.summary.to_json()
        result.not_run += (
            f"{result.file}: in trials, {each}" for each in simulated.summary.not_run
        )

    def _test(
        self, tests: Sequence[Source], search: Exploration | None, result: FileResult
    ) -> None:
        """Run a workflow's tests, adding failures and counts to the result."""
        options, secrets = Options(allow_egress=self._limits.allow_egress), self._workspace.secrets
        with self._attempt(result, "its tests did not all run"):
            searcher = Searcher(self._workspace, self._limits.max_states)
            if search:
                searcher.reusing(search)
            batch = Batch(tests, self._workspace, options, secrets=secrets, searcher=searcher)
            for each in batch.run(self._limits.now):
                tally = result.properties if each.case.kind == "property" else result.cases
                tally.failed += bool(each.failures)
                tally.passed += not each.failures
                result.problems += _failures(each, result.problems)
            for test, error in batch.refusals.values():
                self._add_errors(error.source, error.diagnostics, result)
                result.skip(f"errors in {error.source.name} keep {test} from running")

    def _add_errors(self, source: Source, errors: list[Diagnostic], result: FileResult) -> None:
        """Add the errors that keep a file from running, even those that a comment silences."""
        compilation = self._loaded(source).compilation if is_workflow(source) else None
        if compilation:
            document = compilation.analysis.document
            fatal = [finished(document, each) for each in compilation.structural_errors]
        else:
            fatal = errors
        result.problems += (StagedFinding(source, each, "validate") for each in errors)
        result.problems += (
            StagedFinding(source, each, "validate", is_fatal=True) for each in fatal
        )

    @contextmanager
    def _attempt(self, result: FileResult, consequence: str) -> Iterator[None]:
        """Note what stops a stage, and go on with the next."""
        try:
            yield
        except RefusedError as error:
            self._add_errors(error.source, error.diagnostics, result)
            result.skip(f"{consequence}, as {error.source.name} has errors")
        except (FileError, FaultyFileError, ScriptsUnavailableError) as error:
            result.obstacles.append((result.file, error))
            is_deno = isinstance(error, ScriptsUnavailableError)
            result.skip(consequence + ", as scripts cannot run here" * is_deno)


def is_workflow(source: Source) -> bool:
    """Tell whether a source is a workflow, as text given directly always is."""
    return source.name == TEXT_NAME or kind_of(source) == "workflow"


def _add(
    result: FileResult,
    source: Source,
    diagnostics: list[Diagnostic],
    stage: Stage,
    runs: Explored | Simulated,
) -> None:
    """Add a stage's diagnostics to a file's result, each with its scenario."""
    result.problems += (
        StagedFinding(source, each, stage, runs.scenario_of(each)) for each in diagnostics
    )


def _failures(result: CaseResult, told: list[StagedFinding]) -> list[StagedFinding]:
    """Turn a case's failures into findings. A change that several pins show is told once."""
    said = {each.diagnostic.message for each in told if each.stage == "test"}
    scenario = result.counterexample and result.counterexample.scenario
    found = (_failed_test(result, each) for each in result.failures)
    return [
        StagedFinding(result.source, each, "test", scenario)
        for each in found
        if each.message not in said
    ]


def _failed_test(result: CaseResult, failure: CaseFailure) -> Diagnostic:
    """Convert a test failure to a diagnostic."""
    if failure.is_of_pin:
        message = f"the cases and their pins differ: {failure.message}"
    else:
        message = f"{quote(result.case.name)} fails: {failure.message}{_comparison(failure)}"
    advice = failure.help or "`tangle-lang test -v` shows the run"
    return FAILED_TEST.at(failure.span, message, advice, path=failure.path)


def _comparison(failure: CaseFailure) -> str:
    """Format a failure's expected and actual values in parentheses, if it has them."""
    if failure.expected is MISSING:
        return ""
    expected, actual = (_cut(shown(each)) for each in (failure.expected, failure.actual))
    return f" (expected {expected}, got {actual})"


def _cut(text: str) -> str:
    """Truncate a long value's text with an ellipsis."""
    return text if len(text) <= _WIDEST_VALUE else f"{text[:_WIDEST_VALUE]}..."
