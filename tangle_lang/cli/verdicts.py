"""Shows test results to people."""

import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import takewhile

import click

from tangle_lang.base.redaction import Secrets
from tangle_lang.base.wording import plural, quote, series
from tangle_lang.cli.annotated import annotate
from tangle_lang.cli.common import printable, wants_colour
from tangle_lang.cli.timeline import Timeline
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.expressions.conditions import MISSING
from tangle_lang.testing.batches import Batch
from tangle_lang.testing.coverage import TOPICS, Coverage
from tangle_lang.testing.mismatch import as_case, shown
from tangle_lang.testing.results import CaseFailure, CaseResult

_WIDEST = 400
_LEAD = 80


def show_case(result: CaseResult, verbose: bool, secrets: Secrets) -> None:
    """Print a test case's result if it failed, is a property with notes, or if verbose."""
    if result.pin and not verbose:  # The summary tells each change once.
        own = [each for each in result.failures if not each.is_of_pin]
        result = result._replace(failures=own)
    is_vacuous = result.case.kind == "property" and result.notes
    if not (result.failures or verbose or is_vacuous):
        return
    word, colour = ("FAILED", "red") if result.failures else ("passed", "green")
    case = result.case
    _echo(f"{click.style(word, fg=colour)} {printable(f'{case.file}:{case.line}: {case.name}')}")
    if not result.failures:  # the timeline of a failing case shows these
        for remark in result.missed + result.notes:
            _echo(f"    note: {printable(remark)}")
    for failure in result.failures:
        _show_failure(result, failure, secrets)
    _explain(result, verbose, secrets, _echo)


def explanation(result: CaseResult, secrets: Secrets) -> str:
    """Return what the terminal says below a case's failures, as plain text."""
    lines: list[str] = []
    _explain(result, False, secrets, lines.append)
    return click.unstyle("\n".join(lines)).strip()


def _explain(
    result: CaseResult, verbose: bool, secrets: Secrets, write: Callable[[str], None]
) -> None:
    """Tell how the failed runs ended. The run that breaks a property is shown whole."""
    example = result.counterexample
    if example:
        write("A run that breaks it:\n" if example.case else "One of the runs:\n")
    for run in result.failed_runs:
        timeline = Timeline(secrets, write=write)
        if verbose or example:
            timeline.show(run)
            write("")
        else:
            write("\n".join([*timeline.ending(run), ""]))
    if example and example.case:
        write("To keep this run as a test, paste it under `cases`:\n")
        write("\n".join(map(printable, as_case(example.case).split("\n"))))
        for note in result.notes:
            write(f"note: {printable(note)}\n")


def _show_failure(result: CaseResult, failure: CaseFailure, secrets: Secrets) -> None:
    """Print a test failure with its source excerpt and the compared values."""
    span, message, advice = failure.span, failure.message, failure.help
    code = "expect" if result.case.kind == "case" else "property"
    code = "pin" if failure.is_of_pin else code
    fault = Diagnostic(code, "error", "tooling", span, message, advice, path=failure.path)
    margin = " " * len(str(failure.range.line))
    excerpt = annotate(result.source, fault, secrets).rstrip("\n")
    _echo("\n".join([excerpt, *(f"{margin} = {line}" for line in _comparison(failure)), ""]))


def _comparison(failure: CaseFailure) -> Iterator[str]:
    """Yield the expected and actual values. Long ones start just before where they differ."""
    if failure.expected is MISSING:
        return
    expected, actual = (printable(shown(each)) for each in (failure.expected, failure.actual))
    alike = sum(1 for _ in takewhile(bool, map(operator.eq, expected, actual)))
    start = max(0, alike - _LEAD)
    yield f"expected: {_cut(expected, start)}"
    yield f"actual:   {_cut(actual, start)}"
    if expected == actual and "***" in actual:
        yield "note: they differ in a credential, which `--show-secrets` shows"


def _cut(text: str, start: int) -> str:
    """Clip long text to a window from an offset, marking the cuts with ellipses."""
    if len(text) <= _WIDEST:
        return text
    rest = "..." if len(text) > start + _WIDEST else ""
    return f"{'...' if start else ''}{text[start : start + _WIDEST]}{rest}"


def show_list(batch: Batch) -> None:
    """Print the refused files, then each test case's file, line and name."""
    _show_refusals(batch)
    for case in batch.cases:
        _echo(printable(f"{case.file}:{case.line}: {case.name}"))


def show_summary(batch: Batch, with_coverage: bool) -> None:
    """Print a test batch's refusals, pins, coverage and totals."""
    _show_refusals(batch)
    _show_pins(batch)
    for coverage in batch.coverage.values() if with_coverage else ():
        _show_coverage(coverage)
    passed, refused = len(batch.results) - batch.failed, len(batch.refused_tests)
    parts = [f"{passed:,} passed", *([f"{batch.failed:,} failed"] if batch.failed else [])]
    sentences = []
    if batch.results:
        kinds = Counter(result.case.kind for result in batch.results)
        counts = [plural(count, kind) for kind, count in sorted(kinds.items())]
        sentences.append(f"Ran {series(counts)}: {series(parts)}.")
    if refused:
        sentences.append(f"Could not run {plural(refused, 'file')} with errors.")
    if sentences:
        _echo(" ".join(sentences))


def _show_pins(batch: Batch) -> None:
    """Show each change once, with the pins that are missing or have lost their case."""
    lines = defaultdict(list)
    for cause in batch.causes:
        lines[cause.file].append(batch.secrets.hide_text(str(cause)))
    for result in batch.results:
        if result.pin and result.pin.status != "changed":
            fault = "has no pin" if result.pin.status == "missing" else "has a pin, and no case"
            lines[result.case.file].append(f"{quote(result.case.name)} {fault}")
    word, colour = ("CHANGED", "yellow") if batch.updating else ("FAILED", "red")
    for file, own in lines.items():
        _echo(f"{click.style(word, fg=colour)} {printable(file)}: its cases and their pins differ")
        _echo("".join(f"    {printable(line)}\n" for line in own))
    if lines and not batch.updating:
        _echo(
            "If that is meant, `tangle-lang test --update` rewrites the pins. `-v` names the cases."
        )


def _show_refusals(batch: Batch) -> None:
    """Show each file's errors once, however many test files they kept from running."""
    for error in {each.source.name: each for _, each in batch.refusals.values()}.values():
        for diagnostic in error.diagnostics:
            _echo(annotate(error.source, diagnostic, batch.secrets))


def _show_coverage(coverage: Coverage) -> None:
    """Print a workflow's coverage figures and what the tests missed."""
    figures = [
        f"{topic} {total - len(coverage.missing(topic))}/{total}"
        for topic in TOPICS
        if (total := coverage.total(topic))
    ]
    _echo(f"{printable(coverage.file)}: {', '.join(figures)}")
    for topic in TOPICS:
        for goal in coverage.missing(topic):
            _echo(f"    {printable(str(goal))}")
    for call in coverage.only_mocked:
        _echo(f"    `{call}` was only mocked, so its own code never ran")


def _echo(text: str) -> None:
    """Print text, in colour where allowed."""
    click.echo(text, color=wants_colour())
