"""A diagnostic in lines and columns, as programs and the machine-readable formats get it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from tangle_lang.base.source import Source, Span, dotted
from tangle_lang.base.values import Json
from tangle_lang.diagnostics.findings import Category, Diagnostic, Severity


class Range(NamedTuple):
    """Lines and columns start at 1 and count code points. The end is exclusive."""

    line: int
    column: int
    end_line: int
    end_column: int

    def to_json(self) -> dict[str, Json]:
        return dict(zip(("line", "column", "endLine", "endColumn"), self, strict=True))


class Note(NamedTuple):
    range: Range
    message: str
    file: str | None = None
    """None stands for the finding's own file."""

    def to_json(self) -> dict[str, Json]:
        file = {"file": self.file} if self.file else {}
        return {"message": self.message, **file, **self.range.to_json()}


class Replacement(NamedTuple):
    range: Range
    text: str


class Suggestion(NamedTuple):
    title: str
    safe: bool
    edits: tuple[Replacement, ...]


class Finding(NamedTuple):
    file: str
    code: str
    severity: Severity
    category: Category
    message: str
    path: str
    range: Range
    help: str | None
    related: tuple[Note, ...]
    fix: Suggestion | None

    def to_json(self) -> dict[str, Json]:
        record = self._asdict() | self.range.to_json()
        del record["range"]
        record["related"] = [note.to_json() for note in self.related]
        if self.fix:
            edits = [{"text": edit.text, **edit.range.to_json()} for edit in self.fix.edits]
            record["fix"] = self.fix._asdict() | {"edits": edits}
        return record


def range_of(source: Source, span: Span) -> Range:
    """Convert a span of offsets to a range of lines and columns."""
    return Range(*source.position(span[0]), *source.position(span[1]))


def finding(source: Source, diagnostic: Diagnostic) -> Finding:
    """Convert a diagnostic to a `Finding`, with lines and columns in place of offsets."""
    fix = diagnostic.fix
    edits = tuple(
        Replacement(range_of(source, span), text) for span, text in (fix.edits if fix else ())
    )
    return Finding(
        file=source.name,
        code=diagnostic.code,
        severity=diagnostic.severity,
        category=diagnostic.category,
        message=diagnostic.message,
        path=dotted(diagnostic.path or ()),
        range=range_of(source, diagnostic.span),
        help=diagnostic.help,
        related=tuple(
            Note(range_of(other or source, span), text, other.name if other else None)
            for span, text, other in diagnostic.related
        ),
        fix=Suggestion(fix.title, fix.safe, edits) if fix else None,
    )


def findings_to_json(
    source: Source, diagnostics: Iterable[Diagnostic], scenario_of: Callable[[Diagnostic], Json]
) -> list[dict[str, Json]]:
    """Write a file's findings as JSON, each with the scenario that shows it, if it has one."""
    return [
        finding(source, each).to_json()
        | ({"scenario": scenario} if (scenario := scenario_of(each)) else {})
        for each in diagnostics
    ]
