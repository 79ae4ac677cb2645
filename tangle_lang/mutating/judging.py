"""Runs on each mutant the cases that reach it and the properties, until one fails."""

from collections.abc import Iterable, Iterator, Sequence

from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.records import range_of
from tangle_lang.explore.replay import Witness
from tangle_lang.ir.loaded import LoadedWorkflow, RefusedError
from tangle_lang.mutating.advice import Advice, for_existing_case, for_new_case
from tangle_lang.mutating.bench import Bench
from tangle_lang.mutating.listing import analysis_of, mutants_of
from tangle_lang.mutating.mutants import Mutant, MutantBuilder
from tangle_lang.mutating.proofs import Prover
from tangle_lang.mutating.reach import UnmutatedCase, reaching
from tangle_lang.mutating.results import MutantResult, Status
from tangle_lang.runtime.outcome import differences, outcome_of
from tangle_lang.scenarios.records import layered
from tangle_lang.scenarios.running import RunOf, start_of
from tangle_lang.testing.pins.records import PINNED_START
from tangle_lang.testing.properties import is_undecided
from tangle_lang.testing.replaying import replaying
from tangle_lang.testing.results import Case
from tangle_lang.testing.suites import Suite


class Judge:
    """The judge of one workflow's mutants."""

    def __init__(self, workflow: LoadedWorkflow, bench: Bench) -> None:
        self.mutants = mutants_of(workflow)
        self._workflow = workflow
        self._bench = bench
        self._builder = MutantBuilder(workflow, analysis_of(workflow).root.value)
        self._prover = Prover(workflow, bench.loader, bench.plan.most_states)
        self._suite = next(each for each in bench.suites if each.runner.workflow is workflow)

    def judge(self, mutant: Mutant) -> MutantResult:
        """Run the tests against a mutant, and return its status, with advice if it lives."""
        if not (changed := self._builder.build(mutant)):
            return self._result(mutant, "invalid")
        cases = reaching(mutant, self._workflow, self._bench.baselines)
        self._bench.swap(self._workflow, changed)
        trial = _Trial(self._bench)
        if trial.fails_any(self._tests(cases)):
            return trial.noted_in(self._result(mutant, "killed"))
        # A search costs more than all the cases, and one that has run differently spares it.
        advice = trial.advice(cases)
        if not advice:
            inquiry = self._prover.inquire(mutant, changed.runnable())
            if inquiry.is_equivalent:
                return self._result(mutant, "equivalent")
            advice = self._new_case(mutant, bool(cases), inquiry.witness)
        if trial.obstacle:
            return trial.noted_in(self._result(mutant, "unjudged"))._replace(help=trial.obstacle)
        result = trial.noted_in(self._result(mutant, "survived" if cases else "uncovered"))
        return result._replace(help=advice.text, expect=advice.expect, case=advice.case)

    def _tests(self, cases: Sequence[UnmutatedCase]) -> Iterator[tuple[Suite, Case]]:
        """Yield the cases, then what fails without reaching a mutant: settings and properties."""
        yield from ((each.suite, each.case) for each in cases)
        firsts: dict[Suite, UnmutatedCase] = {}
        for each in self._bench.baselines:
            if each.is_pinned and each.suite.runner.workflow is self._workflow:
                firsts.setdefault(each.suite, each)
        yield from ((each.suite, each.case) for each in firsts.values() if each not in cases)
        for suite, case in self._bench.chosen:
            if case.kind == "property" and self._workflow in suite.family:
                yield suite, case

    def _new_case(self, mutant: Mutant, is_reached: bool, witness: Witness | None) -> Advice:
        """Describe the missing case, and write it out if the search's run tells the two apart."""
        advice, suite = for_new_case(mutant, is_reached, witness and witness.run), self._suite
        if not witness:
            return advice
        written = replaying(witness.scenario, witness.run, suite.defaults)
        scenario = layered(suite.defaults, written)
        start = start_of(scenario, PINNED_START)
        runners = suite.runner, self._bench.mutated(suite).runner
        old, new = (outcome_of(each.run_with_children(scenario, start)) for each in runners)
        if not differences(old, new):
            return advice
        line, column = self._workflow.source.position(mutant.span[0])
        name = f"notices {mutant.change.replace('`', '')} ({line}:{column})"
        return advice._replace(case={"name": name, "pinned": True, **written})

    def _result(self, mutant: Mutant, status: Status) -> MutantResult:
        """Build a mutant's result with the given status."""
        source = self._workflow.source
        place = range_of(source, mutant.span)
        return MutantResult(source.name, place, mutant.kind, mutant.change, status)


class _Trial:
    """The cases and properties that have been run on one mutant."""

    def __init__(self, bench: Bench) -> None:
        self.obstacle: str | None = None
        """Why one of them neither passed nor failed."""
        self._bench = bench
        self._timeouts = bench.sandbox.timeouts
        self._runs: dict[Case, list[RunOf]] = {}
        self._killer: str | None = None

    def fails_any(self, cases: Iterable[tuple[Suite, Case]]) -> bool:
        """Run cases until one fails, record it as the killer, and return whether one did."""
        self._killer = next((case.name for suite, case in cases if self._fails(suite, case)), None)
        return self._killer is not None

    def advice(self, cases: Sequence[UnmutatedCase]) -> Advice | None:
        """Return the first advice on making a played case kill the mutant, or None."""
        played = (each for each in cases if each.case in self._runs)
        found = (for_existing_case(each, self._runs[each.case]) for each in played)
        return next(filter(None, found), None)

    def noted_in(self, result: MutantResult) -> MutantResult:
        """Return the result with this trial's killer, timeout flag and count of cases run."""
        return result._replace(
            killed_by=self._killer,
            is_cut_off=self._bench.sandbox.timeouts > self._timeouts,
            cases_run=len(self._runs),
        )

    def _fails(self, suite: Suite, case: Case) -> bool:
        """Run a case on the mutant and return whether it fails, noting what prevents a verdict."""
        name = f"the {case.kind} {quote(case.name)}"
        try:
            result, self._runs[case] = self._bench.play(suite, case)
        except RefusedError as error:
            self.obstacle = f"{name} cannot run, as {error.source.name} has errors"
            return False
        if result.failures and is_undecided(result.failures[0]):
            self.obstacle = f"{name}: {result.failures[0].message}; raise `--max-states`"
            return False
        return bool(result.failures)
