"""Finds the expectations that could never look at anything, and so might pass whatever happens."""

from collections.abc import Iterator
from itertools import chain

from tangle_lang.base.source import Source, Span
from tangle_lang.base.types import Type, array
from tangle_lang.base.values import KIND_NAMES, KIND_OF, as_text
from tangle_lang.base.wording import did_you_mean, listing, near_miss, plural, quote, suggest
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.expressions.conditions import COMBINATORS
from tangle_lang.expressions.parser import parse_path
from tangle_lang.expressions.tree import Path, Segment, accessor
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.scenarios.references import Findings, check_step_name, entries, unknown_step
from tangle_lang.scenarios.rules import UNKNOWN_TEST_STEP
from tangle_lang.semantic.operands import suits
from tangle_lang.syntax.editing import respell
from tangle_lang.syntax.nodes import Broken, Node, Scalar
from tangle_lang.syntax.offsets import span_in
from tangle_lang.testing.result_types import BY_STEP, ROOTS, ResultTypes
from tangle_lang.testing.rules import INVALID_EXPECTATION

_PROPERTY_ROOTS = ("steps", "trigger")


class ExpectationChecker:
    """Checks the expectations and properties of one file. With no program, it checks syntax."""

    def __init__(self, source: Source, workflow: LoadedWorkflow | None) -> None:
        self._source = source
        self._workflow = workflow if workflow and workflow.program else None
        self._declared = ResultTypes(self._workflow) if self._workflow else None

    def findings(self, runs: list[Node], defaults: list[Node]) -> Findings:
        """Yield the diagnostics for the `expect` of each run."""
        for expect in filter(None, (run.get("expect") for run in runs)):
            found = list(self._expectation(expect, self._declared))
            if found and self._workflow:  # the case's own data may hold what the types lack
                given = [each.value for each in [*defaults, *runs]]
                found = list(self._expectation(expect, ResultTypes(self._workflow, given)))
            yield from found

    def findings_of_property(self, written: Node) -> Findings:
        """Yield the diagnostics for a property's step names and conditions."""
        types = self._declared
        names = [*map(written.text, ("before", "step", "after")), *written.texts("eventually")]
        for name in filter(None, names):
            yield from check_step_name(name, types.steps if types else ())
        conditions = [*written.elements("that"), *written.elements("given")]
        for comparison in chain.from_iterable(map(_comparisons, conditions)):
            yield from list(self._undecidable(comparison)) or self._comparison(comparison, types)

    def _undecidable(self, comparison: Node) -> Findings:
        """Report a property's path that the search cannot follow.

        It follows only the trigger and the latest output of each step.
        """
        written = comparison.text("path")
        if not written or not isinstance(path := parse_path(written.value), Path):
            return
        if path.root not in _PROPERTY_ROOTS:
            otherwise = f"read {listing(_PROPERTY_ROOTS, 'or')}"
            otherwise += ", or test this in a case" if path.root in ROOTS else ""
            advice = did_you_mean(suggest(path.root, _PROPERTY_ROOTS), otherwise)
            message = f"a property cannot read {quote(path.root)}"
            yield INVALID_EXPECTATION.at(self._at(written, path.spans[0]), message, advice)
        elif path.root == "steps" and path.segments[:1] in ((), (None,)):
            message = "a property cannot read all the steps at once"
            yield INVALID_EXPECTATION.at(written.span, message, "name one step by its id")

    def _expectation(self, expect: Node, types: ResultTypes | None) -> Findings:
        """Yield the diagnostics for the paths, conditions and steps in one `expect`."""
        for name in expect.texts("missed"):
            if not isinstance(fault := parse_path(name.value), Path):
                yield INVALID_EXPECTATION.at(self._at(name, fault.span), fault.message, fault.help)
        for comparison in chain.from_iterable(map(_comparisons, expect.elements("that"))):
            yield from self._comparison(comparison, types)
        if not types:
            return
        keys = (key for table in ("snapshots", "total") for key, _ in entries(expect, table))
        for name in [*expect.texts("ran"), *keys]:
            yield from check_step_name(name, types.steps)
        for name, wanted in entries(expect, "steps"):
            yield from check_step_name(name, types.steps)
            if name.value in types.steps:
                yield from _step(name.value, wanted, types)

    def _comparison(self, comparison: Node, types: ResultTypes | None) -> Findings:
        """Yield diagnostics for a comparison's invalid path or impossible value."""
        if not (written := comparison.text("path")):
            return
        path = parse_path(written.value)
        if not isinstance(path, Path):
            yield INVALID_EXPECTATION.at(self._at(written, path.span), path.message, path.help)
        elif path.root not in ROOTS:
            advice = did_you_mean(suggest(path.root, ROOTS), f"read {listing(ROOTS, 'or')}")
            message = f"a test cannot read {quote(path.root)}"
            yield INVALID_EXPECTATION.at(self._at(written, path.spans[0]), message, advice)
        elif types:
            found = _type_at(path, types)
            if isinstance(found, Type):
                yield from _impossible_values(comparison, path, found)
            else:
                yield found._replace(span=self._at(written, found.span))

    def _at(self, written: Scalar, span: Span) -> Span:
        """Convert a span within a scalar's value to a span in the file."""
        return span_in(self._source, written, *span)


def _comparisons(condition: Node) -> Iterator[Node]:
    """Yield a condition and all that are nested in it, however malformed they are."""
    yield condition
    for part in filter(None, map(condition.get, COMBINATORS)):
        for each in part.elements() or [part]:
            yield from _comparisons(each)


def _type_at(path: Path, types: ResultTypes) -> Type | Diagnostic:
    """Return the type that a path reads, or else a finding whose span is within the path."""
    segments, owner = list(path.segments), types.roots[path.root]
    if path.root in BY_STEP and segments:
        if fault := _step_fault(path, list(types.steps)):
            return fault
        if segments[0] is None:
            return array()
        if isinstance(segments[0], int):
            segments[0] = list(types.steps)[segments[0]]
    for position, segment in enumerate(segments):
        if not (inner := _inner(owner, segment)):
            message, advice = _lack(path.prefix(position), owner, segment)
            return INVALID_EXPECTATION.at(path.spans[position + 1], message, advice)
        owner = inner
    for _ in range(segments.count(None)):
        owner = array(owner)
    return owner


def _step_fault(path: Path, steps: list[str]) -> Diagnostic | None:
    """Return a diagnostic if a path does not validly name a step, or else None."""
    step, span = path.segments[0], path.spans[1]
    if isinstance(step, str):
        return None if step in steps else unknown_step(span, step, steps)
    if path.root == "calls":
        return INVALID_EXPECTATION.at(span, "`calls` is not a list", "name the step by its id")
    if step is not None and step >= len(steps):
        message = f"the workflow has {plural(len(steps), 'step')}, counted from 0"
        return UNKNOWN_TEST_STEP.at(span, message, "name it by its id")
    return None


def _inner(owner: Type, segment: Segment) -> Type | None:
    """Return the type at one segment of a value, or None if there is nothing there.

    Where a type lists only some of its fields, a name that nearly spells one counts as a typo.
    """
    if not isinstance(segment, str):
        return owner.element(segment)
    is_unlisted = owner.coverage == "partial" and segment not in owner.fields
    return None if is_unlisted and near_miss(segment, owner.fields) else owner.field(segment)


def _lack(prefix: str, owner: Type, segment: Segment) -> tuple[str, str]:
    """Say why a value has nothing at a segment, and what to write instead."""
    subject, written = quote(prefix), quote(accessor(segment))
    if isinstance(segment, str) and "object" in owner.kinds:
        offer = f"it has {listing(owner.fields)}" if owner.fields else "it is always empty"
        advice = did_you_mean(suggest(segment, owner.fields)) or offer
        return f"{subject} has no field {quote(segment)}", advice
    if isinstance(segment, str) and "array" in owner.kinds:
        advice = f"write {quote(prefix + '[0]')} for the first, or {quote(prefix + '[]')} for all"
        return f"{subject} is a list, so it has no field {quote(segment)}", advice
    if owner.positions is not None:
        count = plural(len(owner.positions), "entry")
        return f"{subject} has {count}, so there is no {written}", "indices count from 0"
    return f"{subject} is {owner.in_words()}, so it has no {written}", "end the path before it"


def _impossible_values(comparison: Node, path: Path, found: Type) -> Findings:
    """Report a comparison whose operator or value cannot suit its path's type."""
    op, value = comparison.text("op"), comparison.get("value")
    if not op or not value or isinstance(value, Broken):
        return
    if op.value == "contains" and found.kinds.isdisjoint(("string", "array")):
        yield INVALID_EXPECTATION.at(op.span, *contains_nothing(path, found.in_words()))
        return
    for each in value.elements() if op.value == "in" else [value]:
        if suits(op.value, found, each.value):
            continue
        if found.values and isinstance(each.value, str):
            message = f"{quote(path)} is never {quote(each.value)}"
            options = f"it can be {listing(found.values, 'or')}"
            advice = did_you_mean(suggest(each.value, found.values), options)
        else:
            kind = KIND_NAMES[KIND_OF[type(each.value)]]
            message = f"{quote(path)} is of type {quote(found)}, and this is {kind}"
            advice = 'nothing is coerced, and an expression gives text: `"7"` is not `7`'
        yield INVALID_EXPECTATION.at(each.span, message, advice)


def contains_nothing(path: Path, kind: str) -> tuple[str, str]:
    """Return the message and help for `contains` on a value that is no text or list."""
    message = f"`contains` looks in a text or a list, and {quote(path)} is {kind}"
    return message, "name the field that holds the text"


def _step(name: str, wanted: Node, types: ResultTypes) -> Findings:
    """Check the keys of a step's expected input and output against their types."""
    for key, value in entries(wanted):
        where = f"steps{accessor(name)}.{key.value}"
        if key.value == "output":
            yield from _keys(value, types.output(name), where)
        elif key.value == "input":
            yield from _keys(value, types.input(name), where)
        elif key.value == "inputs":
            yield from _keys(value, array(types.input(name)), where)


def _keys(expected: Node, owner: Type, where: str) -> Findings:
    """Report the expected keys that a type cannot have, since such a key would match `null`.

    A value of another kind fails the case anyway.
    """
    for index, item in enumerate(expected.elements()):
        if inner := owner.element(index):
            yield from _keys(item, inner, f"{where}[{index}]")
    for key, value in entries(expected) if "object" in owner.kinds else ():
        name = as_text(key.value)
        if inner := _inner(owner, name):
            yield from _keys(value, inner, where + accessor(name))
        else:
            fix = respell(key, suggest(name, owner.fields), safe=False)
            yield INVALID_EXPECTATION.at(key.span, *_lack(where, owner, name), fix)
