"""Reads a scenario, and checks it against the workflow that it is for."""

import math
from collections.abc import Iterable
from itertools import chain, islice
from typing import NamedTuple

from tangle_lang.base.source import Source
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.diagnostics.reporting import MOST_DIAGNOSTICS, distinct, report
from tangle_lang.ir.loaded import LoadedWorkflow, RefusedError
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.scenarios.models import Scenario
from tangle_lang.scenarios.references import ScenarioChecker
from tangle_lang.schema.derivation import shape_of
from tangle_lang.schema.rules import INVALID_VALUE
from tangle_lang.schema.shape import Shape
from tangle_lang.schema.validation import Validation
from tangle_lang.syntax.loader import Document, load
from tangle_lang.syntax.nodes import Mapping, Node, Scalar


class Checked(NamedTuple):
    """A scenario or a test file, with what its checks found."""

    document: Document
    workflow: LoadedWorkflow | None
    diagnostics: list[Diagnostic]
    """What `validate` shows."""
    errors: list[Diagnostic]
    """What stands in the way of running. An ignore comment does not remove one."""
    family: list[LoadedWorkflow]
    """The workflow, and every child that a run of this file may start."""

    def require_valid(self) -> LoadedWorkflow:
        """Return the workflow that the file is for. Raises `RefusedError` if it has errors."""
        if self.errors or not self.workflow:
            raise RefusedError(self.document.source, self.errors)
        return self.workflow


def check_scenario(
    source: Source, workflow: LoadedWorkflow | None, loader: WorkflowLoader
) -> Checked:
    """Parse a scenario, and check it against its workflow.

    With no workflow, only the scenario's own keys and the files that it names are checked.
    """
    document = load(source)
    if document.root.value is None and not document.diagnostics:  # every key is optional
        document = document._replace(root=Mapping(0, False))
    drop_blank_keys(document.root, shape_of(Scenario))
    validation = Validation(document, shape_of(Scenario))
    checker = ScenarioChecker(
        source, workflow, loader, with_meanwhile(document.root), is_test=False
    )
    return checked(document, checker, validation.diagnostics)


def with_meanwhile(scenario: Node) -> list[Node]:
    """List a scenario and the runs under its `meanwhile`."""
    return [scenario, *scenario.elements("meanwhile")]


def checked(document: Document, checker: ScenarioChecker, others: Iterable[Diagnostic]) -> Checked:
    """Gather a file's findings, and apply the severities of its workflow's project."""
    workflow, findings = checker.workflow, chain(others, checker.findings())
    found = distinct(chain(data_faults(document), islice(findings, 2 * MOST_DIAGNOSTICS + 1)))
    shown = report(document, found, workflow.environment.severities if workflow else {})
    errors = [each for each in found if each.severity == "error"]
    return Checked(document, workflow, shown, errors, checker.family)


def data_faults(document: Document) -> list[Diagnostic]:
    """List the errors that keep a document from being JSON."""
    endless = (
        INVALID_VALUE.at(each.span, "JSON has no such number", "put it in quotes")
        for each in document.numbers
        if isinstance(each.value, float) and not math.isfinite(each.value)
    )
    errors = (each for each in document.diagnostics if each.severity == "error")
    return [*errors, *islice(endless, MOST_DIAGNOSTICS)]


def drop_blank_keys(node: Node, shape: Shape) -> None:
    """Remove each optional key that has no value, such as `mocks:` above comments.

    Null keeps its meaning in data, and under `expect`, where dropping it would drop a check.
    """
    shape = shape.choose(node.value)
    for key, value in list(node.children()):
        inner = shape.child(key)
        if key == "expect" or not inner or not (inner.kind or inner.options):
            continue
        if not isinstance(value, Scalar):
            drop_blank_keys(value, inner)
        elif value.value is None and isinstance(node, Mapping):
            field = shape.fields.get(str(key))
            if not (field and field.required):
                del node.entries[key], node.keys[str(key)], node.value[key]
