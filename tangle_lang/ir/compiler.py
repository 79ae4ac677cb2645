"""The pipeline: text, document, analysis, findings, program. It reads no file and no clock."""

import json
from functools import cached_property
from itertools import chain

from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.checks import CHECKS
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.diagnostics.reporting import distinct, finished, report
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.lowering import Lowering
from tangle_lang.semantic.tree import Program
from tangle_lang.syntax.loader import load

_STRUCTURAL = ("syntax", "schema", "expression", "graph")
_DEFAULTS = Environment()


class Compilation:
    def __init__(self, source: Source, environment: Environment = _DEFAULTS) -> None:
        self.source = source
        document = load(source)
        self.analysis = Analysis(document, environment)
        checked = (check(self.analysis) for check in CHECKS)
        self._findings = distinct(
            chain(document.diagnostics, self.analysis.validation.diagnostics, *checked)
        )

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        """What to show, in the order of the text."""
        return report(self.analysis.document, self._findings, self.analysis.environment.severities)

    @cached_property
    def errors(self) -> list[Diagnostic]:
        """What stands in the way of a program. Silencing a malformed step does not mend it."""
        shown = [each for each in self.diagnostics if each.severity == "error"]
        return shown or [finished(self.analysis.document, each) for each in self._structural_errors]

    @cached_property
    def program(self) -> Program | None:
        """None if the workflow is malformed. Faults of logic, or against a catalog, still lower."""
        return None if self._structural_errors else self.tree

    @cached_property
    def tree(self) -> Program:
        """The tree of any text, with `Unknown` nodes where it has faults."""
        return Lowering(self.analysis.document, self.analysis.validation).program

    @property
    def _structural_errors(self) -> list[Diagnostic]:
        errors = (each for each in self._findings if each.severity == "error")
        return [each for each in errors if each.category in _STRUCTURAL]


class InvalidIRError(Exception):
    """Text is not an IR that this release can load. The message says why."""


def is_ir(text: str) -> bool:
    return text.lstrip("\ufeff \t\r\n").startswith("{") and '"irVersion"' in text


def load_program(written: str | dict[str, Json]) -> Program:
    """The program of an IR: the text that `compile` printed, or that text parsed."""
    from tangle_lang.ir.encoding import IR_VERSION, to_json, to_workflow

    try:
        ir = json.loads(Source(written).text) if isinstance(written, str) else written
        if ir["irVersion"] != IR_VERSION:
            raise InvalidIRError(
                f"this is IR version {ir['irVersion']}, and this release reads version {IR_VERSION}"
            )
        compilation = Compilation(Source(json.dumps(to_workflow(ir), ensure_ascii=False, indent=0)))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InvalidIRError("this is not the output of `tangle-lang compile`") from None
    if compilation.program is None:
        raise InvalidIRError(f"the IR is not a valid program: {compilation.errors[0].message}")
    if to_json(compilation.program) != ir:
        raise InvalidIRError("the IR contradicts itself; edit the workflow and compile it again")
    return compilation.program
