"""The pipeline: text, document, analysis, findings, program. It reads no file and no clock."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import assert_never

from tangle_lang.base.source import Source
from tangle_lang.checks import findings
from tangle_lang.diagnostics.findings import Diagnostic, Requirement
from tangle_lang.diagnostics.registry import codes_in, rule_named
from tangle_lang.diagnostics.reporting import at_aliases, distinct, finished, report
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.tree import IntegrationInvoke, Program
from tangle_lang.syntax.loader import Document, load

_STRUCTURAL = ("syntax", "schema", "expression", "graph")
_DEFAULTS = Environment()


class Compilation:
    """A workflow's text, with its analysis, its findings and its program.

    `errors_only` saves time, and may leave out any finding that is not an error.
    """

    def __init__(
        self, source: Source, environment: Environment = _DEFAULTS, errors_only: bool = False
    ) -> None:
        self.source = source
        document = load(source)
        self.analysis = Analysis(document, environment)
        self.tree = self.analysis.program
        """The tree of any text, with `Unknown` nodes where it has faults."""
        found = chain(document.diagnostics, _findings_of(self.analysis, errors_only))
        if self.analysis.validation.misspelt:
            found = chain(found, _under_misspelt_keys(self.analysis))
        self.findings = distinct(found)
        """All that was found, before ignore comments and configured severities apply."""

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        """Return the findings to show, in the order of the text."""
        return self._report(hints=True)

    @cached_property
    def problems(self) -> list[Diagnostic]:
        """Return the errors and warnings alone, which is quicker than `diagnostics`."""
        return self._report(hints=False)

    def _report(self, hints: bool) -> list[Diagnostic]:
        """Apply ignore comments and configured severities to the findings."""
        analysis = self.analysis
        severities, ran = analysis.environment.severities, self._ran_fully
        return report(analysis.document, self.findings, severities, ran, hints=hints)

    def _ran_fully(self, code: str) -> bool:
        """Tell whether a rule was fully checked, so that an unused ignore of it can be reported."""
        if any(code in codes_in(each) for each in ("typescript", "explore", "simulate", "fleet")):
            return False
        needs = rule_named(code).needs
        return needs is None or _provides(self.analysis, needs)

    @cached_property
    def errors(self) -> list[Diagnostic]:
        """Return the errors that are shown, or else the structural ones that are silenced."""
        shown = [each for each in self.problems if each.severity == "error"]
        return shown or [finished(self.analysis.document, each) for each in self.structural_errors]

    @cached_property
    def program(self) -> Program | None:
        """Return the program, or None if the workflow is malformed.

        One with faults of logic, or against a catalog, still has a program.
        """
        return None if self.structural_errors else self.tree

    @property
    def structural_errors(self) -> list[Diagnostic]:
        """Return the errors that make a workflow malformed, whether or not they are silenced."""
        errors = (each for each in self.findings if each.severity == "error")
        return [each for each in errors if each.category in _STRUCTURAL]


def _provides(analysis: Analysis, requirement: Requirement) -> bool:
    """Tell whether the environment has what a rule needs in order to run."""
    environment = analysis.environment
    match requirement:
        case "clock":
            return environment.now is not None
        case "catalog":
            return not environment.catalog.builtin
        case "tool types":
            return not (environment.catalog.builtin and analysis.written_as(IntegrationInvoke))
        case "children":
            return environment.relatives is not None
        case "guards judged once":
            return not analysis.program.rejudges_guards
        case _:
            assert_never(requirement)


def _findings_of(analysis: Analysis, errors_only: bool = False) -> Iterator[Diagnostic]:
    """Yield the faults of a workflow's shape, and then the findings of its checks."""
    checked = findings(analysis, errors_only)
    if analysis.document.aliases:
        checked = at_aliases(analysis.document, checked)
    return chain(analysis.diagnostics, checked)


def _under_misspelt_keys(analysis: Analysis) -> Iterator[Diagnostic]:
    """Yield the findings inside the values of misspelt keys."""
    from tangle_lang.schema.respelling import Misspelt, hidden_findings

    def check(document: Document) -> tuple[Iterator[Diagnostic], Misspelt]:
        """Analyse a respelt document, and return its findings and remaining misspelt keys."""
        respelt = Analysis(document, analysis.environment)
        return _findings_of(respelt), respelt.validation.misspelt

    return hidden_findings(analysis.document, analysis.validation.misspelt, check)
