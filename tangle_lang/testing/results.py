"""These records hold what comes of running a test case."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from tangle_lang.base.redaction import Secrets, redact
from tangle_lang.base.source import KeyPath, Source, Span
from tangle_lang.base.values import Json
from tangle_lang.diagnostics.records import Range
from tangle_lang.expressions.conditions import MISSING
from tangle_lang.runtime.encoding import run_to_json
from tangle_lang.runtime.results import Run
from tangle_lang.scenarios.running import RunOf
from tangle_lang.testing.pins.book import PinChange

Kind = Literal["case", "property", "pin"]
"""A `pin` is one that has lost its case."""

_STARRED = "credentials are starred out, which may change the run; `--show-secrets` keeps them"


class Case(NamedTuple):
    """A case or a property, which are chosen and reported alike."""

    file: str
    name: str
    line: int
    position: int
    """Its index in `cases`, or in `properties`."""
    kind: Kind = "case"

    @property
    def path(self) -> KeyPath:
        """Return the key path of the case or property in its test file."""
        return "cases" if self.kind == "case" else "properties", self.position

    def hidden(self, secrets: Secrets) -> "Case":
        """Return the case with what looks like a credential hidden in its name.

        Nothing more is hidden, since tools choose a case by its name.
        """
        return self if secrets.show else self._replace(name=redact(self.name))

    def to_json(self) -> dict[str, Json]:
        return {"file": self.file, "name": self.name, "line": self.line, "kind": self.kind}


class CaseFailure(NamedTuple):
    """An expectation that a run did not meet, at its place in the test file."""

    message: str
    expected: Json
    """This is `MISSING` if there are no two values to compare."""
    actual: Json
    help: str | None
    names: tuple[str, str]
    """The keys of the expected and the actual value."""
    path: KeyPath
    span: Span
    range: Range
    run: Run | None
    """A property that could not be decided has none."""
    is_of_pin: bool = False

    def hidden(self, secrets: Secrets) -> "CaseFailure":
        """Return a copy of the failure with secrets hidden."""
        expected, actual = map(secrets.hide, (self.expected, self.actual), self.names)
        return self._replace(
            message=secrets.hide_text(self.message),
            expected=expected,
            actual=actual,
            help=self.help and secrets.hide_text(self.help),
        )

    def to_json(self) -> dict[str, Json]:
        expected, actual = (
            None if each is MISSING else each for each in (self.expected, self.actual)
        )
        head = {"message": self.message, "expected": expected, "actual": actual, "help": self.help}
        return head | self.range.to_json() | ({"isOfPin": True} if self.is_of_pin else {})


class Counterexample(NamedTuple):
    """A short run that breaks a property."""

    scenario: Json
    case: Json
    """The run as a test case that fails for the same reason, if one run can show the fault."""


class PlayedRun(NamedTuple):
    """One of the runs of a case, with the expectations that it did not meet."""

    label: str
    """Where the case writes it, such as `then.0`. The first run has none."""
    started: datetime
    family: Sequence[RunOf]
    """The run, and then those of its children."""
    failures: Sequence[CaseFailure] = ()


class CaseResult(NamedTuple):
    case: Case
    source: Source
    failures: list[CaseFailure]
    missed: list[str]
    """Sentences on the paths that read nothing, but do not fail the case unless it is strict."""
    notes: list[str]
    duration: float
    """The real time that it took, in seconds."""
    counterexample: Counterexample | None = None
    pin: PinChange | None = None
    played: Sequence[PlayedRun] = ()

    @property
    def failed_runs(self) -> list[Run]:
        """List the distinct runs in which the case's failures occurred."""
        return list({id(each.run): each.run for each in self.failures if each.run}.values())

    def hidden(self, secrets: Secrets) -> "CaseResult":
        """Copy the result without credentials, so that no format can show or disguise one."""
        if secrets.show:
            return self
        for run in self.failed_runs:  # a script may have made one that no file holds
            secrets.learn(run_to_json(run))
        example = self.counterexample and Counterexample(*map(secrets.hide, self.counterexample))
        starred = [] if example == self.counterexample else [_STARRED]
        return self._replace(
            counterexample=example,
            case=self.case.hidden(secrets),
            failures=[each.hidden(secrets) for each in self.failures],
            missed=list(map(secrets.hide_text, self.missed)),
            notes=[*map(secrets.hide_text, self.notes), *starred],
        )

    def to_json(self) -> dict[str, Json]:
        written = self.case.to_json() | {
            "status": "failed" if self.failures else "passed",
            "duration": round(self.duration, 6),
            "failures": [failure.to_json() for failure in self.failures],
            "missed": self.missed,
            "notes": self.notes,
        }
        written |= {"pin": self.pin.to_json()} if self.pin else {}
        return written | ({"scenario": self.counterexample.scenario} if self.counterexample else {})
