"""Runs the cases of one test file."""

import time
from collections.abc import Iterator
from datetime import datetime

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import KeyPath, Source
from tangle_lang.base.values import Json
from tangle_lang.base.wording import did_you_mean, listing, quote, suggest
from tangle_lang.diagnostics.records import range_of
from tangle_lang.ir.loaded import LoadedWorkflow, RefusedError
from tangle_lang.runtime.engine.clock import Clock
from tangle_lang.runtime.results import MockKey, Run
from tangle_lang.runtime.scenario import Options
from tangle_lang.runtime.storage import Memory
from tangle_lang.scenarios.checking import Checked
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.scenarios.rules import UNUSABLE_WORKFLOW
from tangle_lang.scenarios.running import Runner, RunOf, start_of
from tangle_lang.schema.derivation import shape_of
from tangle_lang.schema.place import Place
from tangle_lang.testing.checks import check_tests
from tangle_lang.testing.expectations import mismatches
from tangle_lang.testing.mismatch import Mismatch
from tangle_lang.testing.misses import sort_misses
from tangle_lang.testing.models import TestFile
from tangle_lang.testing.results import Case, CaseFailure, CaseResult
from tangle_lang.testing.slips import misspelt_keys

_MERGED = ("state", "snapshots", "mocks", "hub", "answers", "workflows", "signingKeys")
_OF_ONE_RUN = ("now", "state", "snapshots", "events", "expect")
_STRICT_ADVICE = "this fails the case because of `--strict`"


class Suite:
    """Raises `RefusedError` if the test file or its workflow has errors."""

    def __init__(self, checked: Checked, loader: WorkflowLoader, options: Options) -> None:
        source, root = checked.document.source, checked.document.root
        self.source = source
        self.runner = Runner(checked.require_valid(), source, loader, options)
        self._top = Place(source, root, shape_of(TestFile), ())
        self.cases = [
            Case(source.name, node.value["name"], source.position(node.start).line, position)
            for position, node in enumerate(root.elements("cases"))
        ]

    def scenario_of(self, case: Case) -> Json:
        """Lays a case over the file's `defaults`."""
        written = self._top.root.value
        return _layered(written.get("defaults", {}), written["cases"][case.position])

    def run(self, case: Case, now: datetime, strict: bool) -> tuple[CaseResult, list[RunOf]]:
        """Also gives every run, for the coverage. Raises `RefusedError` for a child's errors."""
        started, memory = time.perf_counter(), Memory()
        result, all_runs = CaseResult(case, self.source, [], [], [], 0), []
        for where, data in self._scenarios_of(case):
            clock = Clock(start_of(data, now))
            runs = self._run(data, clock.start, memory)
            all_runs += runs
            run = runs[0].run
            now = clock.moment_at(run.elapsed)
            misses, notes = sort_misses(data.get("expect", {}), runs), _notes_of(runs)
            notes += _unused_tools(self._top.child(*where, "hub").node.value or {}, run)
            found = _distinct(
                [*mismatches(data, run), *misses.failures, *misspelt_keys(data, runs[0])]
            )
            if strict:
                found += (Mismatch((), text, help=_STRICT_ADVICE) for text in misses.others + notes)
            result.failures.extend(self._placed(each, where, run) for each in found)
            result.missed.extend(misses.others)
            result.notes.extend(notes)
        return result._replace(duration=time.perf_counter() - started), all_runs

    def _scenarios_of(self, case: Case) -> Iterator[tuple[KeyPath, Json]]:
        first, where = self.scenario_of(case), ("cases", case.position)
        yield where, first
        kept = {key: value for key, value in first.items() if key not in _OF_ONE_RUN}
        for index, later in enumerate(first.get("then", ())):
            yield (*where, "then", index), _layered(kept, later)

    def _run(self, data: Json, now: datetime, memory: Memory) -> list[RunOf]:
        try:
            return self.runner.run_with_children(data, now, memory)
        except FileError as error:  # `[workflows]` maps a child to a file that cannot be read
            found = UNUSABLE_WORKFLOW.at(self._top.child("workflow").value_span, str(error))
            raise RefusedError(self.source, [found._replace(path=("workflow",))]) from None

    def _placed(self, mismatch: Mismatch, where: KeyPath, run: Run) -> CaseFailure:
        """Points at the expectation, or at the case where it has no text of its own."""
        path, message, expected, actual, advice, name = mismatch
        candidates = [(*where, *path), ("defaults", *path), (*where, "name"), where]
        written = (each for each in candidates[0 if path else 2 :] if self._top.root.find(*each))
        place = self._top.child(*next(written))
        span, at = place.value_span, range_of(self.source, place.value_span)
        return CaseFailure(message, expected, actual, advice, name, place.path, span, at, run)


def case_scenario(source: Source, name: str, loader: WorkflowLoader) -> tuple[LoadedWorkflow, Json]:
    """Gives the workflow and the first scenario of a case. Raises `RefusedError` or `FileError`."""
    suite = Suite(check_tests(source, loader), loader, Options())
    cases = {case.name: case for case in suite.cases}
    if name not in cases:
        advice = did_you_mean(suggest(name, cases), f"it has {listing(cases)}")
        raise FileError(f"{source.name} has no case named {quote(name)}; {advice}")
    return suite.runner.workflow, suite.scenario_of(cases[name])


def _distinct(found: list[Mismatch]) -> list[Mismatch]:
    """Keeps the first that was found at each expectation."""
    by_place: dict[object, Mismatch] = {}
    for each in found:
        by_place.setdefault(each.path or each.message, each)
    return list(by_place.values())


def _layered(base: Json, own: Json) -> Json:
    return base | own | {key: base[key] | own[key] for key in _MERGED if key in base and key in own}


def _unused_tools(own_mocks: Json, run: Run) -> Iterator[str]:
    """Those under `defaults` serve other cases too, so only a case's own mocks are noted."""
    for tool in own_mocks:
        if own_mocks[tool] and not run.used_mocks[MockKey("hub", tool)]:
            yield f"the mock of {quote(tool)} served no call"


def _notes_of(runs: list[RunOf]) -> list[str]:
    """Leaves out why no trigger fired and why an event was not taken, as the case judges those."""
    outermost = runs[0].run
    if outermost.status == "not_triggered":
        return []
    judged = set(map(str, outermost.events))
    notes = [note for _, run in runs for visit in run.timeline for note in visit.notes]
    notes += (note for _, run in runs for note in run.notes)
    return [note for note in dict.fromkeys(notes) if note not in judged]
