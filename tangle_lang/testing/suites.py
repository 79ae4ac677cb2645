"""A test file's cases, and what comes of running each."""

import time
from datetime import datetime
from typing import NamedTuple

from tangle_lang.base.source import KeyPath, Source, Span
from tangle_lang.base.values import Json
from tangle_lang.diagnostics.records import Range, range_of
from tangle_lang.expressions.evaluator import MISSING
from tangle_lang.runtime.engine.clock import Clock
from tangle_lang.runtime.results import Run
from tangle_lang.runtime.scenario import Options
from tangle_lang.runtime.storage import Memory
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.scenarios.running import Runner, start_of
from tangle_lang.schema.derivation import shape_of
from tangle_lang.schema.place import Place
from tangle_lang.testing.checks import check_tests
from tangle_lang.testing.expectations import mismatches
from tangle_lang.testing.models import TestFile

_MERGED = ("state", "snapshots", "mocks", "hub", "answers", "workflows", "signingKeys")
_OF_ONE_RUN = ("now", "state", "snapshots", "events", "expect")


class Case(NamedTuple):
    file: str
    name: str
    line: int
    position: int
    """In `cases`."""

    def to_json(self) -> dict[str, Json]:
        return {"file": self.file, "name": self.name, "line": self.line}


class Unmet(NamedTuple):
    """An expectation that a run did not meet, at its place in the test file."""

    message: str
    expected: Json
    actual: Json
    path: KeyPath
    span: Span
    range: Range
    run: Run

    def to_json(self) -> dict[str, Json]:
        actual = None if self.actual is MISSING else self.actual
        head = {"message": self.message, "expected": self.expected, "actual": actual}
        return head | self.range.to_json()


class CaseResult(NamedTuple):
    case: Case
    source: Source
    failures: list[Unmet]
    duration: float
    """Real seconds."""

    def to_json(self) -> dict[str, Json]:
        return self.case.to_json() | {
            "status": "failed" if self.failures else "passed",
            "duration": round(self.duration, 6),
            "failures": [failure.to_json() for failure in self.failures],
        }


class Suite:
    """Raises `RefusedError` if the test file or its workflow has errors."""

    def __init__(self, source: Source, loader: WorkflowLoader, options: Options) -> None:
        checked = check_tests(source, loader)
        self.source = source
        self.runner = Runner(checked.require_valid(), source, loader, options)
        root = checked.document.root
        self._top = Place(source, root, shape_of(TestFile), ())
        self.cases = [
            Case(source.name, node.value["name"], source.position(node.start).line, position)
            for position, node in enumerate(root.elements("cases"))
        ]

    def run(self, case: Case, now: datetime) -> tuple[CaseResult, list[Run]]:
        started, memory = time.perf_counter(), Memory()
        written = self._top.root.value["cases"][case.position]
        first = _layered(self._top.root.value.get("defaults", {}), written)
        kept = {key: value for key, value in first.items() if key not in _OF_ONE_RUN}
        scenarios: list[tuple[KeyPath, Json]] = [((), first)]
        scenarios += [
            (("then", at), _layered(kept, later)) for at, later in enumerate(first.get("then", ()))
        ]
        runs, failures = [], []
        for where, data in scenarios:
            clock = Clock(start_of(data, now))
            runs.append(run := self.runner.run(data, clock.start, memory))
            clock.now = run.elapsed
            now = clock.moment
            for path, message, expected, actual in mismatches(data.get("expect", {}), run):
                place = self._top.child("cases", case.position, *where, "expect", *path)
                span = place.value_span
                at = range_of(self.source, span)
                failures.append(Unmet(message, expected, actual, place.path, span, at, run))
        return CaseResult(case, self.source, failures, time.perf_counter() - started), runs


def _layered(base: Json, own: Json) -> Json:
    return base | own | {key: base[key] | own[key] for key in _MERGED if key in base and key in own}
