"""Findings, their fixes, and the rules that they come from."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from tangle_lang.base.source import KeyPath, Source, Span

Severity = Literal["error", "warning", "hint"]
Category = Literal[
    "syntax", "schema", "expression", "graph", "data", "logic", "security", "catalog", "tooling"
]
Requirement = Literal["clock", "catalog", "tool types", "children", "guards judged once"]
"""What a rule needs, besides the file, to find all of its faults."""
FaultKind = Literal[
    "fixed outcome",  # A condition comes out the same in every run.
    "dead step",  # The edges into a step do not release it.
    "early read",  # A read may come before the step that it reads has ended.
    "no second round",  # No loop of the workflow can repeat.
    "refused value",  # The platform does not accept what is written at this place.
]
"""A kind of fault that several rules can find, by different means."""


class Edit(NamedTuple):
    span: Span
    text: str


class Fix(NamedTuple):
    """A titled set of edits that repairs a fault.

    A safe fix has one plausible reading. An unsafe one guesses at what the author meant.
    """

    title: str
    edits: tuple[Edit, ...]
    safe: bool


class Related(NamedTuple):
    span: Span
    message: str
    source: Source | None = None
    """The file that it points into, if that is not the finding's own."""


class Diagnostic(NamedTuple):
    code: str
    severity: Severity
    category: Category
    span: Span
    message: str
    help: str | None = None
    fix: Fix | None = None
    related: tuple[Related, ...] = ()
    path: KeyPath | None = None
    """None until the compiler derives it from the span."""
    alternatives: tuple[Fix, ...] = ()
    """Further fixes for the author to choose among. None of them is applied unasked."""
    former_code: str | None = None
    """The retired code that such a finding once had, which `[severity]` may still name."""


class FaultyFileError(Exception):
    """A file cannot be used, for the `diagnostics` that point into `source`."""

    def __init__(self, source: Source, diagnostics: list[Diagnostic]) -> None:
        super().__init__(source, diagnostics)
        self.source = source
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        lines = ((self.source.position(d.span[0]).line, d.message) for d in self.diagnostics)
        return "\n".join(f"{self.source.name}:{line}: {message}" for line, message in lines)


class Rule:
    """One kind of finding, declared beside the code that reports it.

    `explanation` is Markdown whose first sentence sums the rule up. `example` is a workflow, or
    only its steps, in which `[-this-]` is in the faulty version alone and `{+this+}` in the
    fixed one. The tests check both versions.

    Where its `needs` is lacking, a comment that ignores the rule does not count as unused. Of two
    findings whose rules share one of `explains`, `registry.same_fault` picks the one to show. With
    `fails_only_the_call`, the platform saves the workflow despite the error, so it can be run.
    """

    def __init__(
        self,
        code: str,
        severity: Severity,
        category: Category,
        explanation: str,
        example: str = "",
        *,
        needs: Requirement | None = None,
        explains: Iterable[FaultKind] = (),
        fails_only_the_call: bool = False,
    ) -> None:
        self.code = code
        self.severity = severity
        self.category = category
        self.explanation = explanation
        self.example = example
        self.needs = needs
        self.explains = frozenset(explains)
        self.fails_only_the_call = fails_only_the_call
        self.former_code: str | None = None

    def with_severity(self, severity: Severity) -> "Rule":
        """Return the same rule, for the findings that are more or less serious than is usual."""
        return self._variant(severity=severity)

    def formerly(self, code: str) -> "Rule":
        """Return the same rule, for the findings that had a code of their own in `MERGED`."""
        return self._variant(former_code=code)

    def _variant(self, **changes: str) -> "Rule":
        variant = object.__new__(Rule)
        vars(variant).update(vars(self), **changes)
        return variant

    def at(
        self,
        span: Span,
        message: str,
        help: str | None = None,
        fix: Fix | None = None,
        related: Iterable[Related] = (),
        path: KeyPath | None = None,
        alternatives: Iterable[Fix] = (),
    ) -> Diagnostic:
        """Make a diagnostic of this rule at a span."""
        return Diagnostic(
            self.code,
            self.severity,
            self.category,
            span,
            message,
            help,
            fix,
            (*related,),
            path,
            (*alternatives,),
            self.former_code,
        )


def replace(span: Span, text: str, title: str, *, safe: bool) -> Fix:
    """Make a fix that replaces one span with a text."""
    return Fix(title, (Edit(span, text),), safe)


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits that do not overlap to a text."""
    pieces, done = [], 0
    for (start, end), new in sorted(edits, key=lambda edit: edit.span):
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]])
