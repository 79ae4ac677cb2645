"""What came of each mutant, and the score."""

from collections import Counter
from typing import Literal, NamedTuple, get_args

from tangle_lang.base.redaction import Secrets
from tangle_lang.base.values import Json
from tangle_lang.diagnostics.records import Range

Status = Literal["killed", "survived", "uncovered", "unjudged", "invalid", "equivalent"]
SCORED: tuple[Status, ...] = ("killed", "survived", "uncovered")


class MutantResult(NamedTuple):
    file: str
    range: Range
    kind: str
    change: str
    status: Status
    killed_by: str | None = None
    """The name of the case or property."""
    is_cut_off: bool = False
    """Whether a script went on so long that it was made to time out early."""
    cases_run: int = 0
    help: str | None = None
    """What would kill it, or why it could not be judged."""
    expect: Json = None
    case: Json = None

    def hidden(self, secrets: Secrets) -> "MutantResult":
        """Return a copy of the result with secrets hidden."""
        return self._replace(
            change=secrets.hide_text(self.change),
            killed_by=self.killed_by and secrets.hide_text(self.killed_by),
            help=self.help and secrets.hide_text(self.help),
            expect=secrets.hide(self.expect),
            case=secrets.hide(self.case),
        )

    def to_json(self) -> dict[str, Json]:
        return {
            "file": self.file,
            **self.range.to_json(),
            "kind": self.kind,
            "change": self.change,
            "status": self.status,
            "killedBy": self.killed_by,
            "cutOff": self.is_cut_off,
            "casesRun": self.cases_run,
            "help": self.help,
            "expect": self.expect,
            "case": self.case,
        }


class MutationReport(NamedTuple):
    results: list[MutantResult]

    @property
    def counts(self) -> Counter[Status]:
        """Count the mutants by status."""
        return Counter(each.status for each in self.results)

    @property
    def scored(self) -> list[MutantResult]:
        """Return the results that count towards the mutation score."""
        return [each for each in self.results if each.status in SCORED]

    @property
    def unjudged(self) -> list[MutantResult]:
        """Return the results of the mutants that could not be judged."""
        return [each for each in self.results if each.status == "unjudged"]

    @property
    def score(self) -> float | None:
        """Return the percentage of the scored mutants that were killed, if there are any."""
        return 100 * self.counts["killed"] / len(self.scored) if self.scored else None


def mutation_to_json(report: MutationReport | None) -> dict[str, Json]:
    """Return the keys that mutation adds to a test report. They are null if no mutant was tried."""
    if not report:
        return dict.fromkeys(("mutants", "unjudgedMutants", "mutation"))
    counts = {each: report.counts[each] for each in get_args(Status)}
    return {
        "mutants": [each.to_json() for each in report.scored],
        "unjudgedMutants": [each.to_json() for each in report.unjudged],
        "mutation": {"score": report.score, **counts},
    }
