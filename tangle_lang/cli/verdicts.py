"""Test results as people read them."""

import operator
from itertools import takewhile

import click

from tangle_lang.base.redaction import redact
from tangle_lang.base.wording import plural, series
from tangle_lang.cli.annotated import annotate
from tangle_lang.cli.common import printable, wants_colour
from tangle_lang.cli.timeline import Timeline
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.testing.batches import Batch
from tangle_lang.testing.coverage import TOPICS, Coverage
from tangle_lang.testing.expectations import shown
from tangle_lang.testing.suites import CaseResult, Unmet

_WIDEST = 400
_LEAD = 80


def show_case(result: CaseResult, verbose: bool) -> None:
    if not result.failures and not verbose:
        return
    word, colour = ("FAILED", "red") if result.failures else ("passed", "green")
    case = result.case
    _echo(f"{click.style(word, fg=colour)} {printable(f'{case.file}:{case.line}: {case.name}')}")
    for failure in result.failures:
        _show_failure(result, failure)
    for run in {id(failure.run): failure.run for failure in result.failures}.values():
        if verbose:
            Timeline().show(run)
            _echo("")
        else:
            _echo("\n".join([*Timeline().ending(run), ""]))


def _show_failure(result: CaseResult, failure: Unmet) -> None:
    message = redact(failure.message)
    fault = Diagnostic("expect", "error", "tooling", failure.span, message, path=failure.path)
    margin = " " * len(str(failure.range.line))
    texts = [printable(redact(shown(value))) for value in (failure.expected, failure.actual)]
    # Long values are shown from just before where they part.
    alike = sum(1 for _ in takewhile(bool, map(operator.eq, *texts)))
    start = max(0, alike - _LEAD)
    lines = [annotate(result.source, fault).rstrip("\n")]
    for label, text in zip(("expected:", "actual:  "), texts, strict=True):
        if len(text) > _WIDEST:
            rest = "..." if len(text) > start + _WIDEST else ""
            text = f"{'...' if start else ''}{text[start : start + _WIDEST]}{rest}"
        lines.append(f"{margin} = {label} {text}")
    _echo("\n".join(lines) + "\n")


def show_list(batch: Batch) -> None:
    _show_refusals(batch)
    for case in batch.cases:
        _echo(printable(f"{case.file}:{case.line}: {case.name}"))


def show_summary(batch: Batch, with_coverage: bool) -> None:
    _show_refusals(batch)
    for coverage in batch.coverage.values() if with_coverage else ():
        _show_coverage(coverage)
    passed, refused = len(batch.results) - batch.failed, len(batch.refusals)
    parts = [f"{passed:,} passed", *([f"{batch.failed:,} failed"] if batch.failed else [])]
    sentences = (
        [f"Ran {plural(len(batch.results), 'case')}: {series(parts)}."] if batch.results else []
    )
    sentences += [f"Could not run {plural(refused, 'file')} with errors."] if refused else []
    if sentences:
        _echo(" ".join(sentences))


def _show_refusals(batch: Batch) -> None:
    for source, diagnostic in batch.diagnostics:
        _echo(annotate(source, diagnostic))


def _show_coverage(coverage: Coverage) -> None:
    figures = [
        f"{topic} {total - len(coverage.missing(topic))}/{total}"
        for topic in TOPICS
        if (total := coverage.total(topic))
    ]
    _echo(f"{printable(coverage.file)}: {', '.join(figures)}")
    for topic in TOPICS:
        for goal in coverage.missing(topic):
            _echo(f"    {printable(str(goal))}")


def _echo(text: str) -> None:
    click.echo(text, color=wants_colour())
