"""`tangle-lang check`."""

import sys
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING

import click

from tangle_lang.cli import common, running, searching, showing

if TYPE_CHECKING:
    from tangle_lang.cli.report import Report
    from tangle_lang.verification.results import FileResult, StagedFinding
    from tangle_lang.verification.stages import Unit
    from tangle_lang.verification.verifying import Verification

_MOST_LINES = 8
_HEADING_WIDTH = 15


@click.command("check")
@click.argument("paths", nargs=-1, type=common.FILE)
@common.format_option
@common.strict_option
@click.option("--baseline", type=common.FILE, help="Fail only on findings that this file lacks.")
@click.option("--write-baseline", type=common.FILE, help="Accept today's findings in this file.")
@click.option("--hints", is_flag=True, help="Print hints too. JSON always has them.")
@common.typescript_option
@searching.max_states_option
@click.option("--seed", type=int, default=0, show_default=True, help="The seed of the trials.")
@searching.trials_option
@running.egress_option
@common.only_ours_option
@common.dependents_option
@common.secrets_option
@common.rejudge_option
@common.now_option
def command(
    paths: tuple[str, ...],
    style: str,
    strict: bool,
    baseline: str | None,
    write_baseline: str | None,
    hints: bool,
    typescript: bool | None,
    max_states: int,
    seed: int,
    trials: int,
    allow_egress: bool,
    only_ours: bool,
    dependents: bool,
    show_secrets: bool,
    now: datetime,
) -> None:
    """Validate, explore, simulate and test, and give one verdict.

    PATHS are files, folders, or - for standard input; the default is the current folder. A
    workflow brings its tests along, and having none is no error.
    """
    from tangle_lang.base.redaction import Secrets
    from tangle_lang.cli.report import Report, nothing_found
    from tangle_lang.verification.accepting import Acceptance, AcceptingWorkspace
    from tangle_lang.verification.encoding import verification_to_json
    from tangle_lang.verification.stages import Limits
    from tangle_lang.verification.verifying import Verification

    if baseline is not None and write_baseline is not None:
        raise click.UsageError("give either --baseline or --write-baseline")
    if write_baseline is not None and show_secrets:
        raise click.UsageError("a baseline holds no credential, so leave out --show-secrets")
    name = baseline if write_baseline is None else write_baseline
    acceptance = None if name is None else Acceptance(name, is_writing=baseline is None)
    workspace = AcceptingWorkspace(acceptance, common.rejudge_choice(), Secrets(show=show_secrets))
    limits = Limits(now, max_states, seed, trials, allow_egress)
    verification = Verification(workspace, limits, typescript)
    for each in common.search(workspace, paths, only_ours, dependents).found:
        verification.add_file(each.path)
    _run(verification)
    for warning in workspace.warnings():
        common.warn(warning)
    accepted = acceptance.settle(verification) if acceptance and verification.files else 0

    report = Report(verification.files, style, show_secrets)
    problems = _gather(verification, report, hints or style == "json")
    status = report.exit_status(strict) if report.files else nothing_found(paths, only_ours)
    if style == "json":
        common.print_json(verification_to_json(verification, problems, accepted, not status))
    elif style == "annotated":
        scenarios = {at: each.scenario for at, each in enumerate(problems) if each.scenario}
        showing.print_annotated(report, 0, scenarios)
    else:
        report.print()
    if style != "json":
        _print_verdict(verification, err=style != "annotated")
    report.summarise()
    if acceptance and report.files:
        click.echo(_on_baseline(write_baseline, accepted, status == common.FAILED), err=True)
    sys.exit(status)


def _run(verification: "Verification") -> None:
    """Run the stages on all cores, and count the workflows that are done."""
    from tangle_lang.cli.parallel import forked_map

    with searching.counting("Checking", verification.files, "file") as show:

        def spread(
            work: "Callable[[Unit], FileResult]", units: "list[Unit]"
        ) -> "Iterator[FileResult]":
            """Yield the result of each unit from worker processes, updating the progress."""
            for unit, result in zip(units, forked_map(work, units), strict=True):
                show(len({unit.source, *unit.tests}))
                yield result

        verification.run(spread)


def _gather(verification: "Verification", report: "Report", hints: bool) -> "list[StagedFinding]":
    """Fill the report, and return its findings with their stages and scenarios."""
    from itertools import groupby

    from tangle_lang.base.errors import FileError
    from tangle_lang.diagnostics.findings import FaultyFileError
    from tangle_lang.verification.results import StagedFinding

    for name, error in (each for result in verification.results for each in result.obstacles):
        report.add_failure(
            name, error if isinstance(error, FaultyFileError) else FileError(str(error))
        )
    obstacles = [StagedFinding(*each, "validate") for each in report.findings]
    shown = [
        each
        for each in verification.problems
        if hints or each.diagnostic.severity != "hint" or each.stage == "baseline"
    ]
    for source, own in groupby(shown, lambda each: each.source):
        related = verification.workspace.workflows_named_in(source)
        report.add(source, [each.diagnostic for each in own], related)
    pairs = zip(report.findings, [*obstacles, *shown], strict=True)
    return [StagedFinding(*hidden, each.stage, each.scenario) for hidden, each in pairs]


def _print_verdict(verification: "Verification", err: bool) -> None:
    """Print what was proved, what was only tried and what could not run."""
    from tangle_lang.verification.verdict import verdict_of

    headings = ("Proved", "Only tried", "Could not run")
    for heading, lines in zip(headings, verdict_of(verification.results), strict=True):
        if len(lines) > _MOST_LINES + 1:
            rest = f"and {len(lines) - _MOST_LINES:,} more, which `--format json` lists"
            lines = [*lines[:_MOST_LINES], rest]
        for at, line in enumerate(lines):
            label = click.style(("" if at else heading).ljust(_HEADING_WIDTH), bold=True)
            click.echo(label + common.printable(line), err=err, color=common.wants_colour(err))


def _on_baseline(written: str | None, accepted: int, has_failed: bool) -> str:
    """Return a sentence on how many findings the baseline accepts."""
    from tangle_lang.base.wording import plural

    findings = plural(accepted, "finding")
    if written is None:
        return f"The baseline accepts {findings}."
    rest = " A baseline cannot accept those above." if has_failed else ""
    return f"Wrote {common.printable(written)}, which accepts {findings}.{rest}"
