"""Runs the cases of one test file, and judges its properties."""

import time
from collections import Counter
from collections.abc import Iterator
from copy import copy
from datetime import datetime
from typing import NamedTuple

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import KeyPath, Source, dotted
from tangle_lang.base.values import Json
from tangle_lang.base.wording import did_you_mean, listing, quote, suggest
from tangle_lang.diagnostics.records import range_of
from tangle_lang.ir.loaded import LoadedWorkflow, RefusedError
from tangle_lang.runtime.engine.clock import Clock, timestamp
from tangle_lang.runtime.outcome import ABSENT
from tangle_lang.runtime.results import MockKey, Run
from tangle_lang.runtime.scenario import Options
from tangle_lang.runtime.storage import Memory
from tangle_lang.scenarios.checking import Checked
from tangle_lang.scenarios.records import following, layered, overlaps_of
from tangle_lang.scenarios.rules import UNUSABLE_WORKFLOW
from tangle_lang.scenarios.running import Runner, RunOf, start_of
from tangle_lang.schema.derivation import shape_of
from tangle_lang.schema.place import DocumentPlace
from tangle_lang.testing.checks import check_tests
from tangle_lang.testing.expectations import mismatches, total_mismatches
from tangle_lang.testing.mismatch import Mismatch
from tangle_lang.testing.misses import sort_misses
from tangle_lang.testing.misspelt_keys import misspelt_keys
from tangle_lang.testing.models import TestFile
from tangle_lang.testing.pins.book import PinBook, PinChange
from tangle_lang.testing.pins.records import PINNED_START
from tangle_lang.testing.pins.storing import TestLoader
from tangle_lang.testing.results import Case, CaseFailure, CaseResult, Kind, PlayedRun
from tangle_lang.testing.rules import UNUSABLE_PINS
from tangle_lang.testing.searcher import Searcher

_KINDS: dict[str, Kind] = {"cases": "case", "properties": "property"}
_STRICT_ADVICE = "this fails the case because of `--strict`"


class _Played(NamedTuple):
    """One of a case's runs."""

    where: KeyPath
    scenario: Json
    runs: list[RunOf]
    """The run, and then those of its children."""
    first: Run
    """The first of the runs that it overlaps, whose timeline shows them all."""
    started: datetime


class Suite:
    """The cases of a test file.

    Raises `RefusedError` if the file or its workflow has errors.

    With `updating`, a case that differs from its pin does not fail.
    """

    def __init__(
        self,
        checked: Checked,
        loader: TestLoader,
        options: Options,
        searcher: Searcher | None = None,
        updating: bool = False,
    ) -> None:
        source, root = checked.document.source, checked.document.root
        self.source = source
        self.runner = Runner(checked.require_valid(), source, loader, options)
        self._top = DocumentPlace(source, root, shape_of(TestFile), ())
        self.family = checked.family
        self.defaults: Json = root.value.get("defaults", {})
        self._searcher = searcher or Searcher(loader)
        self.cases = sorted(
            (
                Case(source.name, node.value["name"], source.position(node.start).line, at, kind)
                for key, kind in _KINDS.items()
                for at, node in enumerate(root.elements(key))
            ),
            key=lambda case: case.line,
        )
        self._updating = updating
        pinned = [each["name"] for each in root.value.get("cases", ()) if each.get("pinned")]
        try:
            self.pins = PinBook(source, pinned, self.family, loader, updating)
        except FileError as error:
            found = UNUSABLE_PINS.at(self._top.child("workflow").value_span, str(error))
            raise RefusedError(source, [found._replace(path=("workflow",))]) from None
        self.orphans = [Case(source.name, name, 1, 0, "pin") for name in self.pins.orphans]
        """The pins that have lost their case. Running one fails."""

    def run_by(self, runner: Runner, searcher: Searcher) -> "Suite":
        """Copy the suite, to run the same cases and pins on a variant of its workflow."""
        variant = copy(self)
        variant.runner, variant._searcher = runner, searcher
        return variant

    def scenario_of(self, case: Case) -> Json:
        """Lay a case over the file's `defaults`."""
        return layered(self.defaults, self._top.root.value["cases"][case.position])

    def run(self, case: Case, now: datetime, strict: bool) -> tuple[CaseResult, list[RunOf]]:
        """Run a case or a property, and return its result and every run, for the coverage.

        Raises `RefusedError` for a child's errors.
        """
        started = time.perf_counter()
        try:
            if case.kind == "property":
                result, runs = self.judge(case, strict), list[RunOf]()
            elif case.kind == "pin":
                result, runs = CaseResult(case, self.source, [], [], [], 0), []
                result = self._with_pin(result, self.pins.drop(case.name), ("workflow",))
            elif (scenario := self.scenario_of(case)).get("pinned"):
                result, runs = self._play(case, PINNED_START, strict)
                change = self.pins.compare(case.name, scenario, runs)
                result = self._with_pin(result, change, case.path)
            else:
                result, runs = self._play(case, now, strict)
        except FileError as error:  # `[workflows]` maps a child to a file that cannot be read
            found = UNUSABLE_WORKFLOW.at(self._top.child("workflow").value_span, str(error))
            raise RefusedError(self.source, [found._replace(path=("workflow",))]) from None
        return result._replace(duration=time.perf_counter() - started), runs

    def judge(self, case: Case, strict: bool = False) -> CaseResult:
        """Judge a property over every run."""
        from tangle_lang.testing import properties  # it loads the search

        written = self._top.child(*case.path)
        with self._searcher.exploring(self.runner.workflow) as exploration:
            outcome = properties.judge(exploration, written.node.value, self.defaults)
        mismatch, note, run, example = outcome
        for workflow in self.family if mismatch and not run else ():
            workflow.runnable()  # A child's errors stop the search, and this shows them.
        if note and strict:
            mismatch = Mismatch((), note, help=_STRICT_ADVICE)
        failures = [self._placed(mismatch, case.path, run)] if mismatch else []
        result = CaseResult(case, self.source, failures, [], [note] if note else [], 0, example)
        if run and example:
            family = self.runner.family_of(run, example.scenario)
            started = start_of(example.scenario, PINNED_START)
            result = result._replace(played=[PlayedRun("", started, family, failures)])
        return result

    def _with_pin(self, result: CaseResult, change: PinChange | None, where: KeyPath) -> CaseResult:
        """Attach a pin's change to a case's result, as failures unless pins are updating."""
        if not change:
            return result
        found = () if self._updating else _pin_mismatches(result.case.name, change)
        failures = [self._placed(each, where, None)._replace(is_of_pin=True) for each in found]
        return result._replace(failures=[*result.failures, *failures], pin=change)

    def _play(self, case: Case, now: datetime, strict: bool) -> tuple[CaseResult, list[RunOf]]:
        """Run a case's scenarios in order, and return its result and all its runs."""
        result, memory = CaseResult(case, self.source, [], [], [], 0), Memory()
        played: list[_Played] = []
        for position, (where, data) in enumerate(self._scenarios_of(case)):
            clock = Clock(start_of(data, now))
            if position and clock.start < now:
                result.failures.append(self._placed(_too_early(now), where, None))
                break
            world = self.runner.play(data, clock.start, memory)
            first = world[0][0].run
            written = [(where, data), *(((*where, *at), each) for at, each in overlaps_of(data))]
            played += (
                _Played(*pair, runs, first, clock.moment_at(runs[0].run.started))
                for pair, runs in zip(written, world, strict=True)
            )
            now = clock.moment_at(max(each.started + each.elapsed for each in first.with_meanwhile))
        else:
            result = result._replace(played=self._judge_runs(case, played, strict, result))
        return result, [run for each in played for run in each.runs]

    def _judge_runs(
        self, case: Case, played: list[_Played], strict: bool, result: CaseResult
    ) -> list[PlayedRun]:
        """Check each played run against its expectations, adding failures to the result."""
        outermost, judged = [each.runs[0].run for each in played], []
        for each in played:
            where, data, runs, first, started = each
            misses, notes = sort_misses(data.get("expect", {}), runs), _notes_of(runs)
            if data.get("pinned"):  # The pin shows all that came of these.
                result.missed.extend(misses.others)
                result.notes.extend(notes)
                misses, notes = misses._replace(others=[]), []
            if each is played[-1]:  # every run keeps the case's mocks, and may use them
                used = sum((run.used_mocks for run in outermost), Counter[MockKey]())
                notes += _unused_mocks(self._top.root.value["cases"][case.position], used)
            found = [*mismatches(data, runs[0].run), *total_mismatches(data, outermost)]
            found = _distinct([*found, *misses.failures, *misspelt_keys(data, runs[0])])
            if strict:
                found += (Mismatch((), text, help=_STRICT_ADVICE) for text in misses.others + notes)
            failures = [self._placed(mismatch, where, first) for mismatch in found]
            judged.append(PlayedRun(dotted(where[2:]), started, runs, failures))
            result.failures.extend(failures)
            result.missed.extend(misses.others)
            result.notes.extend(notes)
        return judged

    def _scenarios_of(self, case: Case) -> Iterator[tuple[KeyPath, Json]]:
        """Yield the key path and data of a case's first scenario and of each `then`."""
        first, where = self.scenario_of(case), case.path
        yield where, first
        for index, later in enumerate(first.get("then", ())):
            yield (*where, "then", index), following(first, later)

    def _placed(self, mismatch: Mismatch, where: KeyPath, run: Run | None) -> CaseFailure:
        """Turn a mismatch into a failure that points at its expectation, or else at the case."""
        path, message, expected, actual, advice, names = mismatch
        candidates = [(*where, *path), ("defaults", *path), (*where, "name"), where]
        written = (each for each in candidates[0 if path else 2 :] if self._top.root.find(*each))
        place = self._top.child(*next(written))
        span, at = place.value_span, range_of(self.source, place.value_span)
        return CaseFailure(message, expected, actual, advice, names, place.path, span, at, run)


def case_scenario(source: Source, name: str, loader: TestLoader) -> tuple[LoadedWorkflow, Json]:
    """Return the workflow, and a case's first scenario or the one that breaks a property.

    Raises `RefusedError` or `FileError`.
    """
    suite = Suite(check_tests(source, loader), loader, Options(), updating=True)
    cases = {case.name: case for case in suite.cases}
    if name not in cases:
        advice = did_you_mean(suggest(name, cases), f"it has {listing(cases)}")
        raise FileError(f"{source.name} has no case named {quote(name)}; {advice}")
    if cases[name].kind == "case":
        scenario = suite.scenario_of(cases[name])
        start = {"now": timestamp(PINNED_START)} if scenario.get("pinned") else {}
        return suite.runner.workflow, start | scenario
    if example := suite.judge(cases[name]).counterexample:
        return suite.runner.workflow, example.scenario
    raise FileError(
        f"no run was found that breaks the property {quote(name)}, so none can be shown"
    )


def _pin_mismatches(name: str, change: PinChange) -> Iterator[Mismatch]:
    """Yield mismatches for a pin that is orphaned, missing or different."""
    if change.status == "orphaned":
        message = f"the pin {quote(name)} has lost its case"
        yield Mismatch((), message, help="restore the case, or drop the pin with `test --update`")
    elif change.status == "missing":
        message = f"this case's pin is missing from {change.file}"
        yield Mismatch((), message, help="restore it, or write it with `test --update`")
    for each in {str(each): each for each in change.differences}.values():
        old, new = (None if side is ABSENT else side for side in (each.old, each.new))
        yield Mismatch((), str(each), old, new, "if that is meant, run `test --update`")


def _distinct(found: list[Mismatch]) -> list[Mismatch]:
    """Keep only the first mismatch at each expectation."""
    by_place: dict[object, Mismatch] = {}
    for each in found:
        by_place.setdefault(each.path or each.message, each)
    return list(by_place.values())


def _too_early(ended: datetime) -> Mismatch:
    """Build the mismatch for a run that starts before the previous one has ended."""
    message = f"this run starts before the run above it has ended, at {timestamp(ended)}"
    return Mismatch(
        ("now",), message, help="to play runs that overlap, move it to `meanwhile`, with `at`"
    )


def _unused_mocks(case: Json, used: Counter[MockKey]) -> Iterator[str]:
    """Yield a note for each of a case's own mocks that served no call.

    Those under `defaults` serve other cases too, so they are left out.
    """
    firsts = [case, *case.get("then", ())]
    for written in [*firsts, *(each for first in firsts for each in first.get("meanwhile", ()))]:
        for table in ("mocks", "hub", "fetch", "answers"):
            for key, entries in written.get(table, {}).items():
                if any(entries) and not used[MockKey(table, key)]:
                    noun = "answer to" if table == "answers" else "mock of"
                    yield f"the {noun} {quote(key)} served no call"


def _notes_of(runs: list[RunOf]) -> list[str]:
    """List the notes of some runs.

    Why no trigger fired and why an event was not taken are left out, as the case judges those.
    """
    outermost = runs[0].run
    if outermost.status == "not_triggered":
        return []
    judged = set(map(str, outermost.events))
    notes = [note for _, run in runs for visit in run.timeline for note in visit.notes]
    notes += (note for _, run in runs for note in run.notes)
    return [note for note in dict.fromkeys(notes) if note not in judged]
