"""Reads a test file, and checks it against the workflow that it is for."""

from itertools import chain

from tangle_lang.base.source import KeyPath, Source
from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.findings import Related
from tangle_lang.scenarios.checking import Checked, checked, drop_blank_keys, with_meanwhile
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.scenarios.references import Findings, ScenarioChecker, entries, load_named
from tangle_lang.schema.derivation import shape_of
from tangle_lang.schema.validation import Validation
from tangle_lang.syntax.loader import load
from tangle_lang.syntax.nodes import Node, Scalar
from tangle_lang.testing import rules
from tangle_lang.testing.expectation_checks import ExpectationChecker
from tangle_lang.testing.models import TestFile


def check_tests(source: Source, loader: WorkflowLoader) -> Checked:
    """Validate a test file against its schema and its workflow."""
    document = load(source)
    root = document.root
    drop_blank_keys(root, shape_of(TestFile))
    validation = Validation(document, shape_of(TestFile))
    workflow, faults = load_named(source, root.text("workflow"), loader)
    cases, defaults = root.elements("cases"), list(filter(None, [root.get("defaults")]))
    properties = root.elements("properties")
    scenarios = list(chain.from_iterable(map(_runs_of, [*defaults, *cases])))
    expectations = ExpectationChecker(source, workflow)
    findings = chain(
        validation.diagnostics,
        faults,
        _duplicates(cases, properties),
        _empty_cases(cases, validation.faulty),
        *(expectations.findings(_runs_of(case), defaults) for case in cases),
        *map(expectations.findings_of_property, properties),
    )
    checker = ScenarioChecker(source, workflow, loader, scenarios, is_test=True)
    return checked(document, checker, findings)


def _runs_of(case: Node) -> list[Node]:
    """List the nodes of all a case's runs, including `then` and `meanwhile`."""
    return [run for each in (case, *case.elements("then")) for run in with_meanwhile(each)]


def _duplicates(cases: list[Node], properties: list[Node]) -> Findings:
    """Report each case or property whose name is already taken."""
    named = [
        (name, kind)
        for kind, nodes in (("case", cases), ("property", properties))
        for node in nodes
        if (name := node.text("name"))
    ]
    firsts: dict[str, tuple[Scalar, str]] = {}
    for name, kind in sorted(named, key=lambda each: each[0].start):
        first, first_kind = firsts.setdefault(name.value, (name, kind))
        if first is not name:
            message = f"there is already a {first_kind} named {quote(name.value)}"
            related = [Related(first.span, "the first is here")]
            yield rules.DUPLICATE_CASE.at(name.span, message, "rename one", related=related)


def _empty_cases(cases: list[Node], faulty: set[KeyPath]) -> Findings:
    """Report each case that is not pinned and expects nothing."""
    malformed = {path[1] for path in faulty if len(path) > 1 and path[0] == "cases"}
    for index, case in enumerate(cases):
        name = case.text("name")
        if not name or index in malformed or case.value.get("pinned"):
            continue
        if not any(map(_expects_something, _runs_of(case))):
            advice = "add `expect: { status: succeeded }`, or whatever must hold"
            yield rules.EMPTY_CASE.at(name.span, "this case expects nothing", advice)


def _expects_something(run: Node) -> bool:
    """Tell whether a run's `expect` holds at least one assertion."""
    for key, value in entries(run, "expect"):
        if key.value == "steps":
            if any(step.value for _, step in entries(value)):
                return True
        elif key.value not in ("that", "missed", "total") or value.value:
            return True
    return False
