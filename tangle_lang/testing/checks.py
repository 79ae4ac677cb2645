"""Reads a scenario or a test file, and checks it against the workflow that it is for."""

import math
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from tangle_lang.base.source import Source
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.diagnostics.reporting import MOST_DIAGNOSTICS, distinct, report
from tangle_lang.model.markers import Role
from tangle_lang.schema.rules import INVALID_VALUE
from tangle_lang.schema.shape import Shape, shape_of
from tangle_lang.schema.validation import Validation
from tangle_lang.syntax.loader import Document, load
from tangle_lang.syntax.nodes import Mapping, Node, Scalar
from tangle_lang.testing.models import Scenario, TestFile
from tangle_lang.testing.references import Checker, named_workflow
from tangle_lang.testing.subjects import RefusedError, Subject, Subjects


class Checked(NamedTuple):
    document: Document
    subject: Subject | None
    diagnostics: list[Diagnostic]
    """What `validate` shows."""
    errors: list[Diagnostic]
    """What stands in the way of running. Silencing one does not mend it."""

    def require_sound(self) -> Subject:
        if self.errors or not self.subject:
            raise RefusedError(self.document.source, self.errors)
        return self.subject


def check_scenario(source: Source, subject: Subject, subjects: Subjects) -> Checked:
    document = load(source)
    if document.root.value is None and not document.diagnostics:  # every key is optional
        document = document._replace(root=Mapping(0, False))
    _drop_blank_keys(document.root, shape_of(Scenario))
    own = Checker(source, subject, subjects, allows_idle_mocks=True).scenario(document.root)
    return _checked(document, subject, Validation(document, Scenario), own)


def check_tests(source: Source, subjects: Subjects) -> Checked:
    document = load(source)
    _drop_blank_keys(document.root, shape_of(TestFile))
    validation = Validation(document, TestFile)
    subject, faults = named_workflow(source, document.root.text("workflow"), subjects)
    checker = Checker(source, subject, subjects)
    paths = (spot.node for spot in validation.marked if spot.shape.role is Role.PATH)
    own = chain(
        faults,
        checker.scenario(document.root.get("defaults")),
        checker.cases(document.root.elements("cases"), validation),
        chain.from_iterable(checker.path(node) for node in paths if isinstance(node, Scalar)),
    )
    return _checked(document, subject, validation, own)


def data_faults(document: Document) -> list[Diagnostic]:
    """What keeps a document from being JSON."""
    endless = (
        INVALID_VALUE.at(each.span, "JSON has no such number", "put it in quotes")
        for each in document.numbers
        if isinstance(each.value, float) and not math.isfinite(each.value)
    )
    errors = (each for each in document.diagnostics if each.severity == "error")
    return [*errors, *islice(endless, MOST_DIAGNOSTICS)]


def _drop_blank_keys(node: Node, shape: Shape) -> None:
    """An optional key with no value, such as `mocks:` above comments, counts as left out.

    Null keeps its meaning in data, and under `expect`, where dropping it would drop a check.
    """
    shape = shape.choose(node.value)
    for key, value in list(node.children()):
        inner = shape.child(key)
        if key == "expect" or not inner or not (inner.kind or inner.options):
            continue
        is_required = key in shape.fields and shape.fields[str(key)].required
        if isinstance(node, Mapping) and isinstance(value, Scalar) and value.value is None:
            if not is_required:
                del node.entries[key], node.keys[str(key)], node.value[key]
        else:
            _drop_blank_keys(value, inner)


def _checked(
    document: Document, subject: Subject | None, validation: Validation, own: Iterator[Diagnostic]
) -> Checked:
    others = islice(own, MOST_DIAGNOSTICS + 1)
    found = distinct(chain(data_faults(document), validation.diagnostics, others))
    shown = report(document, found, subject.environment.severities if subject else {})
    return Checked(document, subject, shown, [each for each in found if each.severity == "error"])
