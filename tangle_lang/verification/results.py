"""What `check` learns of each workflow, and of all of them."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.diagnostics.findings import Diagnostic, FaultyFileError
from tangle_lang.diagnostics.records import finding
from tangle_lang.runtime.results import ScriptsUnavailableError

Stage = Literal["validate", "explore", "simulate", "test", "baseline"]
Obstacle = FileError | FaultyFileError | ScriptsUnavailableError
"""A fault of the set-up, such as a file that cannot be read or a missing Deno."""


class StagedFinding(NamedTuple):
    """A finding, with the first stage that found it."""

    source: Source
    diagnostic: Diagnostic
    stage: Stage
    scenario: Json = None
    """A run that shows it."""
    is_fatal: bool = False
    """Whether it makes a file malformed, so that the file cannot run whoever accepts it."""

    def to_json(self) -> dict[str, Json]:
        shown = finding(self.source, self.diagnostic).to_json() | {"stage": self.stage}
        return shown | ({"scenario": self.scenario} if self.scenario else {})


@dataclass
class Tally:
    passed: int = 0
    failed: int = 0


@dataclass
class FileResult:
    """The result of a workflow with its tests, or of a lone test file or scenario."""

    file: str
    is_workflow: bool
    problems: list[StagedFinding] = field(default_factory=list)
    obstacles: list[tuple[str, Obstacle]] = field(default_factory=list)
    """Each with the name of the file that met it."""
    search: dict[str, Json] | None = None
    """The summary of `explore`."""
    trials: dict[str, Json] | None = None
    """The summary of `simulate`."""
    keeps_rules: bool | None = None
    """None if no `[[require]]` was judged."""
    cases: Tally = field(default_factory=Tally)
    properties: Tally = field(default_factory=Tally)
    has_tests: bool = False
    not_run: list[str] = field(default_factory=list)
    """A sentence for each thing that could not run."""
    is_whole: bool = True
    """Whether every stage ran to its end, so that a finding which is missing is really gone."""

    def skip(self, reason: str) -> None:
        """Record why a stage did not run to its end."""
        self.is_whole = False
        if (sentence := f"{self.file}: {reason}") not in self.not_run:
            self.not_run.append(sentence)

    def to_json(self) -> dict[str, Json]:
        return {
            "file": self.file,
            "explore": self.search,
            "simulate": self.trials,
            "keepsRules": self.keeps_rules,
            "cases": vars(self.cases),
            "properties": vars(self.properties),
        }
